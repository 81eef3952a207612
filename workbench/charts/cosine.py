"""The figure of the cosine pairs."""

import pandas as pd

from workbench.analysis.cosine import GROUPS
from workbench.charts.basic import lines
from workbench.charts.theme import Chart, titles


def rank_differences(histogram: pd.DataFrame, pair: object, first: str = "", second: str = "") -> Chart:
    """The models are those that the table names. A column `median` gives each group a dashed line."""
    own = histogram.attrs.get("models", ["ae-scl", "ae-scl-sr"])
    first, second = titles([first or own[0], second or own[1]])
    axes = f"rank difference, % of all pairs (right of 0: closer under {second})", "share of the group's pairs"
    title = f"Cosine rank under {first} minus that under {second}, {pair}"
    medians = dict(zip(histogram.group, histogram.get("median", []), strict=False))
    groups = [group for group in dict.fromkeys([*GROUPS, *histogram.group]) if group in set(histogram.group)]
    names = {group: f"{group} (median {medians[group]:+z.1f})" if group in medians else group for group in groups}
    table = histogram.set_index("group").loc[groups].rename(names).reset_index()
    marks = pd.DataFrame([(names[g], medians[g]) for g in groups if g in medians], columns=["group", "percent"])
    note = "Vertical lines: the medians" if len(marks) else ""
    return lines(table, "percent", "share", "group", title, note, axes, marks=marks)
