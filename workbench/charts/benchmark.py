"""Figures of the paper's benchmark."""

import altair as alt
import pandas as pd

from workbench.charts.basic import dots, lines
from workbench.charts.theme import HEIGHT, TITLES, WIDTH, Chart, finish


def decoder_leads(table: pd.DataFrame) -> Chart:
    """Of `controls.leads`: what word2vec's vectors gain over other decoders, with 95% intervals."""
    title, note = "AE-SCL-SR's word2vec decoder against three others", "95% intervals over the test texts and any seeds"
    return dots(table, "setting", "difference", "against", title, note, "lead in accuracy, mean over the review pairs")


def against_published(table: pd.DataFrame, method: str) -> Chart:
    """Of `benchmark.against_published`: one `method`'s accuracy on each pair, beside the paper's."""
    title = f"{TITLES[method]}: ours against the published accuracy"
    table = table[table.method == method].sort_values("published")
    return dots(table, "pair", "ours", "method", title, "Dots and lines: our mean and range over folds", "accuracy")


def gain_matrix(table: pd.DataFrame, method: str) -> Chart:
    """Of `benchmark.gains`: what a `method` gains over No-DA, for each source and target."""
    reach = float(table.gain.abs().max())
    base = alt.Chart(table).encode(alt.X("target:N", axis=alt.Axis(labelAngle=0)), alt.Y("source:N"))
    shade = alt.Color(
        "gain:Q", title="points", scale=alt.Scale(scheme="redblue", domain=[-1.6 * reach, 1.6 * reach]), legend=None
    )
    chart = base.mark_rect().encode(shade) + base.mark_text().encode(alt.Text("gain:Q", format="+.1f"))
    return finish(
        chart.properties(width=WIDTH, height=HEIGHT - 60), f"Points of accuracy that {TITLES[method]} gains over No-DA"
    )


def gain_curve(table: pd.DataFrame, setting: str) -> Chart:
    """Of `benchmark.gain_curve`: the gain against a `setting`, which is "n_pivots", "dim" or "pool_size"."""
    name = {"n_pivots": "pivots", "dim": "dimensions", "pool_size": "unlabeled texts of each domain"}[setting]
    note = f"Mean and standard error over {len(table.groupby(['source', 'target']))} pairs, first fold"
    return lines(
        table,
        setting,
        "gain",
        "method",
        f"Gain over No-DA against the number of {name}",
        note,
        (name, "points gained"),
        log=True,
    )
