"""The course's own charts."""

import itertools

import altair as alt
import numpy as np
import pandas as pd

from workbench.charts.theme import WIDTH, Chart, colour, finish
from workbench.course.plane import REMEDIES, Scene

SHOWN, REACH, SIDE = 400, 5, 280  # points of each domain; the end of each axis; a panel's pixels
STROKES = dict(
    zip(REMEDIES, [("#000000", [1, 0]), ("#009E73", [8, 3]), ("#CC79A7", [3, 2]), ("#666666", [1, 2])], strict=True)
)
TERMS = ["source error", "½ distance", "joint error λ"]


def _ends(line: np.ndarray) -> np.ndarray:
    """Two far-apart points on the line."""
    normal, length = line[:2], np.linalg.norm(line[:2])
    return -line[2] * normal / length**2 + np.outer([-3, 3], [-normal[1], normal[0]]) * REACH / length


def scene_chart(scene: Scene) -> Chart:
    """The source beside the target, with the same lines in both. A point's area is its weight."""
    x, y = (alt.X("x1:Q", title="x₁"), alt.Y("x2:Q", title="x₂"))
    x, y = (axis.scale(domain=[-REACH, REACH]).axis(grid=False, tickCount=5) for axis in (x, y))
    ends = pd.DataFrame([(name, *end) for name, line in scene.lines.items() for end in _ends(line)])
    shades, dashes = zip(*(STROKES.get(name, STROKES[REMEDIES[0]]) for name in scene.lines), strict=True)
    legend = alt.Legend(title=None, columns=2, symbolType="stroke", symbolSize=400)
    lines = (
        alt.Chart(ends.set_axis(["line", "x1", "x2"], axis=1))
        .mark_line(clip=True, strokeWidth=2)
        .encode(
            x,
            y,
            alt.Stroke("line:N", scale=alt.Scale(domain=list(scene.lines), range=shades), legend=legend),
            alt.StrokeDash("line:N", scale=alt.Scale(domain=list(scene.lines), range=dashes), legend=legend),
        )
    )
    panels = []
    sides = [("source", scene.source, scene.weights), ("target", scene.target, None)]
    for (side, (points, classes), weights), border in itertools.zip_longest(sides, scene.borders):
        table = pd.DataFrame(points.round(2), columns=["x1", "x2"])
        table["class"] = np.array(["negative", "positive"])[classes]
        table["area"] = 16.0 if weights is None else np.clip(16 * weights / weights.mean(), 2, 900)
        dots = (
            alt.Chart(table.head(SHOWN))
            .mark_point(filled=True, opacity=0.55, clip=True)
            .encode(
                x,
                y,
                colour("class", ["negative", "positive"]),
                alt.Shape("class:N", scale=alt.Scale(domain=["negative", "positive"]), legend=alt.Legend(title=None)),
                alt.Size("area:Q", scale=None),
            )
        )
        if border is not None:
            curve = alt.Chart(pd.DataFrame(border.round(2), columns=["x1", "x2"]).reset_index())
            dots = curve.mark_line(clip=True, color="#DDDDDD", strokeWidth=6).encode(x, y, order="index:Q") + dots
        heading = alt.Title(side, fontSize=12, fontWeight="normal")
        panels.append(alt.layer(dots, lines).properties(width=SIDE, height=SIDE, title=heading))
    note = f"{SHOWN} of each domain's {len(scene.source[1]):,} points" + ". Grey: the true border" * bool(scene.borders)
    return finish(alt.hconcat(*panels), scene.title, note)


def bound_chart(table: pd.DataFrame) -> Chart:
    """The three terms end to end for each `case`, and a mark at the target's true error."""
    y = alt.Y("case:N", sort=None, title=None)
    parts = table.melt("case", TERMS, "term").assign(order=lambda rows: rows.term.map(TERMS.index))
    bars = (
        alt.Chart(parts)
        .mark_bar()
        .encode(alt.X("value:Q", title="error").axis(tickCount=6), y, colour("term", TERMS), order="order:Q")
    )
    truth = alt.Chart(table).mark_point(
        shape="diamond", filled=True, color="black", stroke="white", size=110, opacity=1
    )
    chart = bars + truth.encode(alt.X("target error:Q", title="error"), y)
    note = "Diamonds: the true target error. A bound above 0.5 promises less than a coin does."
    return finish(chart.properties(width=WIDTH, height=26 * len(table)), table.attrs["about"], note)
