"""Figures of words and pivots. Each takes the data frame that its namesake in `analysis` returns."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from workbench.analysis.word_comparison import gathering_summary
from workbench.analysis.word_space import NO_CLASS
from workbench.charts.basic import (
    ZERO_LINE,
    bars,
    colour,
    dots,
    finish,
    layer,
    lines,
    matrix,
    number,
    plot,
    shape,
    with_roles,
)
from workbench.charts.maps import HIDDEN, cloud, label_layer
from workbench.charts.theme import TARGET_FOR_ANALYSIS, Chart, in_order, styled, zoom

ENOUGH_TEXTS = 10  # of each domain, for a pivot's polarity to be worth a label
# A point with a label stands out, or that might seem its neighbour's. So does a pivot whose polarity differs.
STRONG = "datum.wb_marked || datum.wb_align || datum.verdict == 'differs'"
POINTS = {
    "filled": True,
    "size": f"datum.wb_marked ? 55 : {STRONG} ? 24 + datum.wb_area / 2 : 0.7 * datum.wb_area",
    "opacity": f"{STRONG} ? 1 : 0.3",
    "stroke": "datum.wb_ring ? 'black' : null",
}


def _word_cloud(table: pd.DataFrame, axes: Sequence[object], **size: int) -> Chart:
    present = in_order(table.wb_series)
    facts = [alt.Tooltip(field=name, type="nominal") for name in table if not name.startswith("wb_")]
    points = layer("point", shape(present), facts, alt.Order("wb_marked:Q"), **POINTS)
    names = label_layer(opacity="datum.wb_marked ? 1 : 0.6" if any(table.wb_marked) else 1)
    return plot(table.round(4), [points, names], *axes, colour(present), drawing=cloud, **size)


def word_map(
    table: pd.DataFrame,
    by: str = "domain",
    highlight: Sequence[str] = (),
    ring: str | None = None,
    labels: int = 60,
    size: tuple[int, int] = (680, 460),
) -> Chart:
    """Coloured by "domain" or "polarity". The word `ring` and those in `highlight` stand out, and are labeled first."""
    if by not in ("domain", "polarity"):
        raise ValueError(f'A word map is coloured by "domain" or "polarity", not {by!r}.')
    about = table.attrs
    first = [ring, *([highlight] if isinstance(highlight, str) else highlight)]
    rank = table["n-gram"].map({word: i for i, word in enumerate(dict.fromkeys(first))})
    table = table.assign(
        wb_marked=rank.notna(), wb_ring=rank == 0, wb_most=labels, leans=table.leans.where(table.sure, NO_CLASS)
    )
    column = "domain" if by == "domain" else "leans"
    table = with_roles(table.loc[rank.sort_values(kind="stable").index], x="x", y="y", word="n-gram", series=column)
    across, up = about["axes"]
    ticks = HIDDEN if across.startswith("UMAP") else {"grid": False}
    axes = number(alt.X, "x", across, ticks), number(alt.Y, "y", up, ticks)
    chart = _word_cloud(table, axes, width=size[0], height=size[1])
    return finish(chart, f"Words of {about['pair']} under {about['models'][0]}, by {by}", about["note"])


def selectable(chart: Chart, box: dict[str, list[float]]) -> Chart:
    """A word map for `alt.JupyterChart`. The wheel zooms it, with Shift held down.

    The selections "clicked" and "named" are a word whose point or label was clicked, and "brush" starts as `box`.
    """
    clicked, named = (alt.selection_point(name, fields=["n-gram"], toggle=False) for name in ("clicked", "named"))
    chart = chart.add_params(alt.selection_interval("brush", box or alt.Undefined, zoom=False), clicked, zoom("zoom"))
    chart.layer[-1] = chart.layer[-1].add_params(named)
    return styled(chart)


def word_overlap(table: pd.DataFrame) -> Chart:
    """Of `wb.word_overlap`: how many words share so many of their neighbours under two models."""
    about = table.attrs
    top = table[f"nearest: {about['models'][0]}"].iloc[0].count(", ") + 1
    counts = pd.crosstab(round(table.overlap * top), table.domain).stack().reset_index(name="words")
    title = f"How far {' and '.join(about['models'])} agree on a word's neighbours, {about['pair']}"
    return lines(
        counts, "overlap", "words", "domain", title, about["note"], (f"neighbours in common, of {top}", "words")
    )


def pivot_gathering(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_gathering`: how close the non-pivots of similar pivots lie, under each model."""
    summary = gathering_summary(table)
    lead = summary.query("model == 'difference'").iloc[0]
    means = summary.query("model != 'difference'")
    note = (
        f"Means and 95% intervals. With the most similar pivot, {' less '.join(table.attrs['models'][::-1])} is "
        f"{lead.percentile:+.1f} ({lead.low:+.1f} to {lead.high:+.1f})"
    )
    title = f"How close a pivot's non-pivots lie to those of another, {table.attrs['pair']}"
    return dots(means, "group", "percentile", "model", title, note, "percentile among all pairs (50: chance)")


def try_pivots(table: pd.DataFrame) -> Chart:
    """Of `wb.try_pivots`: the accuracy with each list of pivots."""
    title = f"Accuracy of {table.attrs['models'][0]} with each list of pivots, {table.attrs['pair']}"
    return dots(table, "list", "accuracy", "tested on", title, "95% intervals over the test texts")


def pivot_importance(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_importance`: the accuracy with only the first so many pivots."""
    side = table["tested on"].iloc[0]
    scores = table["up to here"].to_numpy()
    sides = {"source up to here": "source", "up to here": TARGET_FOR_ANALYSIS if side == "target" else side}
    curves = table.filter(sides).rename(columns=sides).assign(pivots=range(1, len(table) + 1))
    curves = curves.melt("pivots", var_name="tested on", value_name="accuracy")
    enough = np.argmax(scores >= scores[-1] - 0.01) + 1
    note = f"On the {side}, one pivot gives {scores[0]:.3f}, and {enough} come within a point of all {len(table)}"
    return lines(
        curves, "pivots", "accuracy", "tested on", f"How many pivots are needed, {table.attrs['pair']}", note, log=True
    )


def pivot_polarity(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_polarity`: each pivot's polarity in the target against that in the source."""
    about = table.attrs
    towards = f"“{table['class'].iloc[0]}”" if table["class"].nunique() == 1 else "its class"
    table = with_roles(table, x="source polarity", y="target polarity", word="n-gram", series="verdict")
    table = table.assign(wb_marked=table.verdict == "flips", wb_most=20)
    is_rare = table[["source texts", "target texts"]].min(axis=1) < ENOUGH_TEXTS
    table.loc[is_rare & ~table.wb_marked, "wb_word"] = ""
    axes = [
        number(channel, f"{side} polarity", f"{side}: log2 odds ratio for {towards}", ZERO_LINE)
        for channel, side in [(alt.X, "source"), (alt.Y, "target")]
    ]
    chart = _word_cloud(table, axes, height=320)
    return finish(
        chart, f"The polarity of the pivots of {about['models'][0]} in each domain, {about['pair']}", about["note"]
    )


def rule_overlap(table: pd.DataFrame) -> Chart:
    """Of `wb.rule_overlap`: the pivots that each two rules share."""
    chart = matrix(table, "other", "rule", "shared", "d")
    return finish(chart, f"Pivots that two rules share, {table.attrs['pair']}", table.attrs["note"])


def pivot_stability(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_stability`: on how many folds the model's pivots are picked."""
    counts = table.folds[table["in this model"]].map("on {} of 5 folds".format).value_counts(sort=False)
    title = f"How often each pivot of {table.attrs['models'][0]} is picked, {table.attrs['pair']}"
    return bars(
        counts.reset_index(name="pivot").assign(of="pivot"),
        "folds",
        "pivot",
        "of",
        title,
        "pivots",
        subtitle=table.attrs["note"],
    )
