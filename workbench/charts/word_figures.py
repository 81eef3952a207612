"""Figures of words and pivots. Each takes the data frame that its namesake in `analysis` returns."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from workbench.analysis.pivot_checks import VERDICTS
from workbench.analysis.word_comparison import gathering_summary
from workbench.analysis.word_space import NO_CLASS
from workbench.charts.basic import bars, dots, titled
from workbench.charts.labels import GAP, place_labels
from workbench.charts.theme import HEIGHT, SHAPES, WIDTH, Chart, colour, finish, printable, styled, zoom

MAP_WIDTH = 680
MAP_HEIGHT = 460
DOMAINS = ("source", "target", "pivot", "both")


def _range(values: pd.Series) -> list[float]:
    margin = 0.04 * (values.max() - values.min()) or 1
    return [float(values.min() - margin), float(values.max() + margin)]


def _labeled_points(
    table: pd.DataFrame, axes: Sequence[alt.Axis], by: str, order: Sequence[str], size: tuple[int, int], labels: int
) -> tuple[Chart, Chart]:
    """Points at x and y, and as many of their n-grams as fit, in the table's order."""
    ranges = np.array([_range(table.x), _range(table.y)])
    pixels = (table[["x", "y"]].to_numpy() - ranges[:, 0]) / np.ptp(ranges, axis=1) * size
    table = titled(table).round(4).assign(align=place_labels(list(table["n-gram"]), pixels, size, labels))
    # What is marked stands out or, if nothing is, what has a label: then no label seems to be its neighbour's.
    marked = table.pop("marked") if "marked" in table else table["align"].notna() & False
    table["strong"] = marked if marked.any() else table["align"].notna()
    strong = alt.when(alt.datum.strong).then
    place = [
        channel(f"{name}:Q", axis=axis, scale=alt.Scale(domain=list(ends), nice=False, zero=False))
        for channel, name, axis, ends in zip((alt.X, alt.Y), "xy", axes, ranges, strict=True)
    ]
    present = [name for name in order if name in set(table[by])]
    shapes = [SHAPES[order.index(name) % len(SHAPES)] for name in present]
    tooltip = [name for name in table if name not in ("x", "y", "align", "strong")]
    points = (
        alt.Chart(table[::-1].drop(columns="align"), width=size[0], height=size[1])  # the first rows are drawn on top
        .mark_point(filled=True)
        .encode(*place, colour(by, present), alt.Shape(f"{by}:N", title=None).scale(domain=present, range=shapes))
        .encode(
            opacity=strong(alt.value(1)).otherwise(alt.value(0.4)),
            size=strong(alt.value(50)).otherwise(alt.value(26)),
            tooltip=[alt.Tooltip(field=name, type="nominal") for name in tooltip],
        )
    )
    beside = {"align": alt.expr("datum.align"), "dx": alt.expr(f"datum.align == 'left' ? {GAP} : -{GAP}")}
    named = alt.Chart(table.dropna(subset="align")).mark_text(style="label", color="#111111", **beside)
    return points, named.encode(*place, text="n-gram:N", opacity=strong(alt.value(1)).otherwise(alt.value(0.55)))


def word_map(
    table: pd.DataFrame,
    by: str = "domain",
    highlight: Sequence[str] = (),
    ring: str | None = None,
    labels: int = 60,
    size: tuple[int, int] = (MAP_WIDTH, MAP_HEIGHT),
) -> Chart:
    """Coloured by "domain" or "polarity". The word `ring` and those in `highlight` stand out, and are labeled first."""
    if by not in ("domain", "polarity"):
        raise ValueError(f'A word map is coloured by "domain" or "polarity", not {by!r}.')
    about = table.attrs
    first = [ring, *([highlight] if isinstance(highlight, str) else highlight)]
    rank = table["n-gram"].map({word: i for i, word in enumerate(dict.fromkeys(first))})
    table = table.assign(marked=rank.notna()).loc[rank.sort_values(kind="stable").index]
    table = table.assign(leans=table.leans.where(table.sure, NO_CLASS))
    ringed = table["n-gram"] == ring
    hidden = {"labels": False, "ticks": False} if about["axes"][0].startswith("UMAP") else {"tickCount": 5}
    axes = [alt.Axis(title=printable(name), grid=False, **hidden) for name in about["axes"]]
    classes = [*sorted(set(table.leans) - {NO_CLASS}), NO_CLASS]
    column, order = ("domain", DOMAINS) if by == "domain" else ("leans", classes)
    points, named = _labeled_points(table, axes, column, order, size, labels)
    circle = alt.Chart(table.loc[ringed, ["x", "y"]]).mark_point(size=90, color="black", strokeWidth=1.2, opacity=1)
    circles = [circle.encode(points.encoding.x, points.encoding.y)] if ringed.any() else []
    chart = alt.layer(points, *circles, named)
    return finish(chart, f"Words of {about['pair']} under {about['models'][0]}, by {by}", about["note"])


def selectable(chart: Chart, box: dict[str, list[float]]) -> Chart:
    """A word map for `alt.JupyterChart`. The wheel zooms it, with Shift held down.

    The selections "clicked" and "named" are a word whose point or label was clicked, and "brush" starts as `box`.
    """
    brush = alt.selection_interval(name="brush", zoom=False, **({"value": box} if box else {}))
    clicked = alt.selection_point(name="clicked", fields=["n-gram"], toggle=False)
    named = alt.selection_point(name="named", fields=["n-gram"], toggle=False)
    points, *circles, labels = (layer.copy() for layer in chart.layer)
    for layer in (points, *circles, labels):
        layer.mark.clip = True
    layers = [points.add_params(brush, clicked, zoom("zoom")), *circles, labels.add_params(named)]
    return styled(alt.layer(*layers, title=chart.title).properties(width=MAP_WIDTH, height=MAP_HEIGHT))


def word_overlap(table: pd.DataFrame) -> Chart:
    """Of `wb.word_overlap`: how many words share so many of their neighbours under two models."""
    about = table.attrs
    top = len(table[f"nearest: {about['models'][0]}"].iloc[0].split(", "))
    counts = titled(table).groupby(["overlap", "domain"]).size().reset_index(name="words")
    counts["shared"] = (counts.overlap * top).round().astype(int)
    x = alt.X("shared:O", title=f"neighbours in common, of {top}", axis=alt.Axis(labelAngle=0))
    chart = alt.Chart(counts, width=WIDTH, height=HEIGHT - 60).mark_bar()
    chart = chart.encode(
        x.scale(domain=list(range(top + 1))),
        alt.Y("words:Q"),
        colour("domain", [name for name in DOMAINS if name in set(counts.domain)]),
    )
    title = f"How far {' and '.join(about['models'])} agree on a word's neighbours, {about['pair']}"
    return finish(chart, title, about["note"])


def pivot_gathering(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_gathering`: how close the non-pivots of similar pivots lie, under each model."""
    summary = gathering_summary(table)
    lead = summary[summary.model == "difference"].iloc[0]
    means = summary[summary.model != "difference"]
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


def pivot_polarity(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_polarity`: each pivot's polarity in the target against that in the source."""
    about = table.attrs
    classes = set(table["class"])
    towards = printable(f"“{classes.pop()}”") if len(classes) == 1 else "its class"
    table = table.assign(x=table["source polarity"], y=table["target polarity"])
    axes = [alt.Axis(title=f"{side}: log2 odds ratio for {towards}", grid=False) for side in ("source", "target")]
    labels = max(12, int((table.verdict != VERDICTS[0]).sum()))
    points, named = _labeled_points(table, axes, "verdict", VERDICTS, (WIDTH, HEIGHT + 60), labels)
    zero = [alt.Chart().mark_rule(color="#CCCCCC", clip=True).encode(**{side: alt.datum(0)}) for side in "xy"]
    title = f"The polarity of the pivots of {about['models'][0]} in each domain, {about['pair']}"
    return finish(alt.layer(*zero, points, named), title, about["note"])


def rule_overlap(table: pd.DataFrame) -> Chart:
    """Of `wb.rule_overlap`: the pivots that each two rules share."""
    about = table.attrs
    table = titled(table)
    base = alt.Chart(table[["rule", "other", "shared"]]).encode(
        alt.X("rule:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, labelExpr="split(datum.label, '-')")),
        alt.Y("other:N", sort=None, title=None),
    )
    scale = alt.Scale(scheme="blues", domain=[0, 1.8 * max(int(table.shared.max()), 1)])  # light enough to write on
    chart = base.mark_rect().encode(alt.Color("shared:Q", scale=scale, legend=None))
    chart = (chart + base.mark_text().encode(text="shared:Q")).properties(width=WIDTH - 100, height=130)
    return finish(chart, f"Pivots that two rules share, {about['pair']}", about["note"])


def pivot_stability(table: pd.DataFrame) -> Chart:
    """Of `wb.pivot_stability`: on how many folds the model's pivots are picked."""
    counts = table.groupby(["folds", "in this model"]).size().reset_index(name="n-grams")
    counts = counts[counts["in this model"]].sort_values("folds", ascending=False)
    counts = counts.assign(folds=counts.folds.map("on {} of 5 folds".format), kind="pivot")
    title = f"How often each pivot of {table.attrs['models'][0]} is picked, {table.attrs['pair']}"
    chart = bars(counts, "folds", "n-grams", "kind", title, "pivots")
    return finish(chart.encode(colour("kind", ["pivot"], legend=False)), title, table.attrs["note"])
