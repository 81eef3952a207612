"""The figure of a sweep."""

import pandas as pd

from workbench.charts.basic import dots, lines
from workbench.charts.theme import Chart
from workbench.methods.estimators import brief


def sweep_curve(curve: pd.DataFrame, title: str, note: str = "") -> Chart:
    """Of `Sweep.curve`: accuracy over the first parameter, with a line for each value of a second.

    A first parameter that is no number gets a dot and an interval for each value.
    """
    first, *others = curve.columns[: curve.columns.get_loc("accuracy")]
    table = curve[[first, "accuracy", "low", "high"]].assign(series="target accuracy")
    if others:
        table["series"] = [f"{others[0]}={brief(value)}" for value in curve[others[0]]]
    note = f"With 95% intervals. {note}".strip()
    values = table[first]
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        table[first] = [f"{first}={brief(value)}" for value in values]
        return dots(table, first, "accuracy", "series", title, note)
    spans_magnitudes = bool(values.min() > 0 and values.max() >= 10 * values.min())
    return lines(table, first, "accuracy", "series", title, note, log=spans_magnitudes)
