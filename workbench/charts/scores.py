"""Figures of accuracies and losses."""

import altair as alt
import pandas as pd
from scipy import stats

from workbench.charts.basic import dots, lines, scatter
from workbench.charts.theme import Chart

FREE = alt.Scale(zero=False, padding=12)


def accuracies(table: pd.DataFrame, pair: object) -> Chart:
    """Of `pair.accuracies`, with exact 95% intervals, unless the table brings its own `low` and `high`."""
    if "low" not in table:
        counts = zip((table.accuracy * table.texts).round().astype(int), table.texts, strict=True)
        ends = [stats.binomtest(right, int(texts)).proportion_ci() for right, texts in counts]
        table = table.assign(low=[end.low for end in ends], high=[end.high for end in ends])
    sides = {"source": "on the source", "target": "on the target"}
    title = f"Accuracy {' and '.join(sides.get(side, side) for side in table['tested on'].unique())}, {pair}"
    return dots(table, "method", "accuracy", "tested on", title, "95% intervals over the test texts")


def training(history: list[dict[str, float]], title: str) -> Chart:
    """Of a model's `history_`: the loss on training and validation texts after each epoch."""
    table = pd.DataFrame(history).melt("epoch", ["training", "validation"], "texts", "loss")
    return lines(table, "epoch", "loss", "texts", title)


def headline(table: pd.DataFrame, title: str = "Mean accuracy over the review pairs") -> Chart:
    """Of a table with a `method`, its `accuracy`, `low` and `high` and, if there is one, the `published` figure."""
    return dots(table, "method", "accuracy", "method", title, "95% intervals over the test texts")


def accuracy_against_time(table: pd.DataFrame) -> Chart:
    """Of a table as for `headline` that also has each method's `seconds`."""
    x = alt.X(
        "seconds:Q",
        title="processor seconds for one fit, empty cache (median)",
        scale=alt.Scale(type="log", padding=12),
        axis=alt.Axis(values=[0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000], format="~g"),
    )
    y = alt.Y("accuracy:Q", title="accuracy", scale=FREE)
    errors = (
        alt.Chart(table)
        .mark_rule(color="#BBBBBB")
        .encode(x, alt.Y("low:Q", title="accuracy", scale=FREE), alt.Y2("high:Q"))
    )
    return scatter(table, x, y, "method", "Accuracy against time, over the review pairs", "95% intervals", errors)
