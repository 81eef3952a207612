"""Figures of words and pivots. Each takes the data frame that its namesake in `analysis` returns."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from workbench.analysis.regions import NO_LABEL, all_texts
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
from workbench.charts.maps import HALO, HIDDEN, cloud, label_layer
from workbench.charts.theme import TARGET_FOR_ANALYSIS, Chart, in_order
from workbench.pair.pair import Pair

N_COMMON = 1000  # words, whose rates in the two domains are drawn
RAREST = 0.001  # the share of a domain's texts at which its axis starts
ENOUGH_TEXTS = 10  # of each domain, for a pivot's polarity to be worth a label
# A point with a label stands out, or that might seem its neighbour's. So does a pivot whose polarity differs.
STRONG = "datum.wb_marked || datum.wb_align || datum.verdict == 'differs' || datum['is pivot']"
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


def describe(table: pd.DataFrame, pair: Pair) -> Chart:
    """Of `wb.describe(pair)`: each word's rate in the target against that in the source, in the manner of Scattertext
    (Kessler 2017). Beside it stand the lengths of the texts, and the shares of the classes.
    """
    shares = table[["source share", "target share"]]
    commonest = shares[~table.written.str.contains(" ")].max(axis=1).nlargest(N_COMMON).index
    words = table.assign(kind=table.domain.mask(table["is pivot"], "pivot"), wb_marked=False, wb_most=45)
    words[["wb_x", "wb_y"]] = np.log10(shares.clip(RAREST))
    words = words[table["is pivot"] | table.index.isin(commonest)]
    turn = words.groupby("kind").cumcount().where(words.kind != "both")  # each kind's clearest are named first
    words = with_roles(words.loc[turn.sort_values().index], word="n-gram", series="kind")
    ticks = {"values": [-3, -2, -1, 0], "labelExpr": "format(pow(10, datum.value), '~%')"}
    axes = number(alt.X, "wb_x", "source texts that hold it", ticks), number(alt.Y, "wb_y", "target texts", ticks)
    rates = finish(_word_cloud(words, axes, height=380), "The words")
    rates.layer.insert(1, HALO)

    texts = all_texts(pair).table
    lengths = texts.groupby("domain").length.describe().rename(columns={"25%": "low", "75%": "high"}).reset_index()
    lengths = dots(lengths, "domain", "50%", "domain", "Their length", axis="words: median and quartiles")
    classes = texts[texts["class"] != NO_LABEL].groupby("domain")["class"].value_counts(normalize=True).reset_index()
    classes = bars(classes, "class", "proportion", "domain", "Their classes", "share of the labeled texts")
    note = f"The pivots and the {len(commonest):,} commonest words. Rates under {RAREST:.1%} are drawn at the edge"
    return finish(alt.concat(rates, lengths & classes), table.attrs["about"], note)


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
