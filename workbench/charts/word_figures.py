"""Figures of words and pivots. Each takes the data frame that its namesake in `analysis` returns."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from workbench.analysis.pivot_checks import VERDICTS
from workbench.analysis.word_comparison import gathering_summary
from workbench.analysis.word_space import NO_CLASS
from workbench.charts.basic import bars, dots, titled
from workbench.charts.theme import HEIGHT, SHAPES, WIDTH, colour, finish, printable, styled

MAP_WIDTH, MAP_HEIGHT = 620, 460
LETTER, LINE, GAP = 6.4, 13, 5  # pixels: a generous letter, a line of text, and from a point to its label
DOMAINS = ("source", "target", "pivot", "both")


def _range(values: pd.Series) -> list[float]:
    margin = 0.04 * (values.max() - values.min()) or 1
    return [float(values.min() - margin), float(values.max() + margin)]


def text_width(text: str) -> float:
    return LETTER * sum(2 if unicodedata.east_asian_width(c) in "WF" else 1.4 if c in "mwMW@" else 1 for c in text)


def place_labels(names: Sequence[str], points: np.ndarray, size: tuple[int, int], most: int) -> list[str | None]:
    """How to align each name beside its point, or None where it would touch an earlier label or leave the plot."""
    boxes, aligned = np.empty((0, 3)), list[str | None]()  # left, right, middle
    for name, (x, y) in zip(names, points, strict=True):
        aligned.append(None)
        width = text_width(name) + GAP  # the box holds the point too, so that no other label hides it
        for align, left, right in [("left", x - GAP, x + width), ("right", x - width, x + GAP)][
            : 2 * (len(boxes) < most)
        ]:
            touches = (boxes[:, 0] < right) & (left < boxes[:, 1]) & (abs(boxes[:, 2] - y) < LINE)
            if left >= 0 and right <= size[0] and not touches.any():
                aligned[-1], boxes = align, np.vstack([boxes, [left, right, y]])
                break
    return aligned


def _labeled_points(
    table: pd.DataFrame, axes: Sequence[alt.Axis], by: str, order: Sequence[str], size: tuple[int, int], labels: int
) -> tuple[Any, Any]:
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
) -> Any:
    """Coloured by "domain" or "polarity". The word `ring` and those in `highlight` stand out, and are labeled first."""
    if by not in ("domain", "polarity"):
        raise ValueError(f'A word map is coloured by "domain" or "polarity", not {by!r}.')
    about, first = table.attrs, [ring, *([highlight] if isinstance(highlight, str) else highlight)]
    rank = table["n-gram"].map({word: i for i, word in enumerate(dict.fromkeys(first))})
    table = table.assign(marked=rank.notna()).loc[rank.sort_values(kind="stable").index]
    ringed = table["n-gram"] == ring
    hidden = {"labels": False, "ticks": False} if about["axes"][0].startswith("UMAP") else {"tickCount": 5}
    axes = [alt.Axis(title=printable(name), grid=False, **hidden) for name in about["axes"]]
    classes = [*sorted(set(table.leans) - {NO_CLASS}), NO_CLASS]
    column, order = ("domain", DOMAINS) if by == "domain" else ("leans", classes)
    points, named = _labeled_points(table, axes, column, order, size, labels)
    circle = alt.Chart(table.loc[ringed, ["x", "y"]]).mark_point(size=90, color="black", strokeWidth=1.2, opacity=1)
    chart = alt.layer(points, *[circle.encode(points.encoding.x, points.encoding.y)] * int(ringed.any()), named)
    return finish(chart, f"Words of {about['pair']} under {about['model']}, by {by}", about["note"])


def selectable(chart: Any, box: dict[str, list[float]]) -> Any:
    """A word map for `alt.JupyterChart`: the selection "clicked" is a word, and "brush" a box that starts as `box`."""
    brush = alt.selection_interval(name="brush", **({"value": box} if box else {}))
    clicked = alt.selection_point(name="clicked", fields=["n-gram"], toggle=False)
    points, *rest = chart.layer
    return styled(
        alt.layer(points.add_params(brush, clicked), *rest, title=chart.title).properties(
            width=MAP_WIDTH, height=MAP_HEIGHT
        )
    )


def word_overlap(table: pd.DataFrame) -> Any:
    about, counts = table.attrs, titled(table).groupby(["overlap", "domain"]).size().reset_index(name="words")
    counts["shared"] = (counts.overlap * about["top"]).round().astype(int)
    x = alt.X("shared:O", title=f"neighbours in common, of {about['top']}", axis=alt.Axis(labelAngle=0))
    chart = alt.Chart(counts, width=WIDTH, height=HEIGHT - 60).mark_bar()
    chart = chart.encode(
        x.scale(domain=list(range(about["top"] + 1))),
        alt.Y("words:Q"),
        colour("domain", [name for name in DOMAINS if name in set(counts.domain)]),
    )
    title = f"How far {' and '.join(about['models'])} agree on a word's neighbours, {about['pair']}"
    return finish(chart, title, about["note"])


def pivot_gathering(table: pd.DataFrame) -> Any:
    summary = gathering_summary(table)
    lead, means = summary[summary.model == "difference"].iloc[0], summary[summary.model != "difference"]
    note = (
        f"Means and 95% intervals. With the most similar pivot, {' less '.join(table.attrs['models'][::-1])} is "
        f"{lead.percentile:+.1f} ({lead.low:+.1f} to {lead.high:+.1f})"
    )
    title = f"How close a pivot's non-pivots lie to those of another, {table.attrs['pair']}"
    return dots(means, "group", "percentile", "model", title, note, "percentile among all pairs (50: chance)")


def try_pivots(table: pd.DataFrame) -> Any:
    title = f"Accuracy of {table.attrs['model']} with each list of pivots, {table.attrs['pair']}"
    return dots(table, "list", "accuracy", "tested on", title, "95% intervals over the test texts")


def pivot_polarity(table: pd.DataFrame) -> Any:
    about, classes = table.attrs, set(table["class"])
    towards = printable(f"“{classes.pop()}”") if len(classes) == 1 else "its class"
    table = table.assign(x=table["source polarity"], y=table["target polarity"])
    axes = [alt.Axis(title=f"{side}: log2 odds ratio for {towards}", grid=False) for side in ("source", "target")]
    labels = max(12, int((table.verdict != VERDICTS[0]).sum()))
    points, named = _labeled_points(table, axes, "verdict", VERDICTS, (WIDTH, HEIGHT + 60), labels)
    zero = [alt.Chart().mark_rule(color="#CCCCCC", clip=True).encode(**{side: alt.datum(0)}) for side in "xy"]
    title = f"The polarity of the pivots of {about['model']} in each domain, {about['pair']}"
    return finish(alt.layer(*zero, points, named), title, about["note"])


def rule_overlap(table: pd.DataFrame) -> Any:
    about, table = table.attrs, titled(table)
    base = alt.Chart(table[["rule", "other", "shared"]]).encode(
        alt.X("rule:N", sort=None, title=None, axis=alt.Axis(labelAngle=0, labelExpr="split(datum.label, '-')")),
        alt.Y("other:N", sort=None, title=None),
    )
    scale = alt.Scale(scheme="blues", domain=[0, 1.8 * max(int(table.shared.max()), 1)])  # light enough to write on
    chart = base.mark_rect().encode(alt.Color("shared:Q", scale=scale, legend=None))
    chart = (chart + base.mark_text().encode(text="shared:Q")).properties(width=WIDTH - 100, height=130)
    return finish(chart, f"Pivots that two rules share, {about['pair']}", about["note"])


def pivot_stability(table: pd.DataFrame) -> Any:
    counts = table.groupby(["folds", "in this model"]).size().reset_index(name="n-grams")
    counts = counts[counts["in this model"]].sort_values("folds", ascending=False)
    counts = counts.assign(folds=counts.folds.map("on {} of 5 folds".format), kind="pivot")
    title = f"How often each pivot of {table.attrs['model']} is picked, {table.attrs['pair']}"
    chart = bars(counts, "folds", "n-grams", "kind", title, "pivots")
    return finish(chart.encode(colour("kind", ["pivot"], legend=False)), title, table.attrs["note"])
