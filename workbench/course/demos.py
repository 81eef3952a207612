"""The course's own charts, and the demonstrations that move them."""

import itertools
from collections.abc import Callable, Iterator

import altair as alt
import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.charts.theme import WIDTH, Chart, colour, finish
from workbench.course import measures, plane
from workbench.course.plane import REMEDIES, Scene
from workbench.pair.pair import Pair
from workbench.widgets.gains import _other_pairs
from workbench.widgets.panel import Panel, checkbox, choice, slider
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker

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


def _scene(function: Callable[..., plane.Scene], **settings: object) -> Iterator[object]:
    scene, arguments = function(**settings), ", ".join(f"{name}={value!r}" for name, value in settings.items())
    yield scene_chart(scene)
    yield scene.accuracies()
    lines = f"scene = wb.course.{function.__name__}({arguments})\ntable = scene.accuracies()"
    yield Code(None, f"{lines}\nwb.course.scene_chart(scene)")


def shift_demo() -> Panel:
    def draw(kind: str, amount: float) -> Iterator[object]:
        return _scene(plane.shifted, kind=kind, amount=round(amount, 1))

    return Panel(draw, {"kind": choice("Shift", plane.KINDS, "label"), "amount": slider("Amount", 0.7, 0.0, 1.0, 0.1)})


def weighting_demo() -> Panel:
    def draw(amount: float, power: float, seed: int) -> Iterator[object]:
        return _scene(plane.weighted, amount=round(amount, 1), power=round(power, 1), seed=seed)

    controls = {"amount": slider("Amount", 0.7, 0.0, 1.0, 0.1), "power": slider("Power", 0.5, 0.0, 1.0, 0.1)}
    return Panel(draw, controls | {"seed": choice("Sample", range(10), 0)})


def alignment_demo() -> Panel:
    def draw(move: float, share: float, turn: int, align: bool) -> Iterator[object]:
        yield bound_chart(plane.alignment_terms(move, share := round(share, 1), turn))
        yield from _scene(plane.aligned, move=move, share=share, turn=turn, align=align)

    controls = {
        "move": slider("Move", 2.0, 0.0, 3.0, 0.5),
        "share": slider("Positives", 0.5, 0.1, 0.9, 0.1),
        "turn": slider("Turn", 0, 0, 180, 15),
        "align": checkbox("Align"),
    }
    return Panel(draw, controls)


def bound_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, model: str, every_pair: bool) -> Iterator[object]:
        fitted = pair.models.get(model)
        own = {side.name: side for side in pair.domains}
        others = (Pair(own.get(a, a), own.get(b, b)) for a, b in _other_pairs(pair) if every_pair)
        rows = [measures.bound(pair, fitted).assign(case=str(pair))]
        rows += [measures.bound(other, clone(fitted.model)).assign(case=str(other)) for other in others]
        table = pd.concat(rows, ignore_index=True)
        table.attrs = {"about": f"Ben-David's bound on the representation of {fitted.title}"}
        yield bound_chart(table)
        yield table
        yield Code(
            pair, f"table = wb.course.bound(pair, {fitted.code})" + "  # and so for each pair" * every_pair, fitted
        )

    scope = choice("Pairs", [("this pair", False), ("all pairs of these domains", True)], True)
    return picker.follow(draw, {"model": picker.models("Model", "no-da"), "every_pair": scope}, button="Measure")
