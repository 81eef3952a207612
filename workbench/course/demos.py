"""The course's own charts, and the demonstrations that move them."""

import itertools
from collections.abc import Callable, Iterator

import altair as alt
import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.charts.basic import BLACK, ROWS, Drawn, colour, finish, for_width, layer, number, plot, shape, with_roles
from workbench.charts.theme import Chart, Font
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
INSIDE = f"max(abs(datum.x1), abs(datum.x2)) <= {REACH}"  # far quicker to draw than marks that are clipped
CLASSES = ["negative", "positive"]
TERMS = ["source error", "½ distance", "joint error λ"]


def _ends(line: np.ndarray) -> np.ndarray:
    """The two points at which the line leaves the plot, if it crosses it."""
    normal, length = line[:2], np.linalg.norm(line[:2])
    steps = np.linspace(-2 * REACH, 2 * REACH, 1000)
    points = -line[2] * normal / length**2 + np.outer(steps, [-normal[1], normal[0]]) / length
    inside = points[np.abs(points).max(axis=1) <= REACH]
    return inside[[0, -1]] if len(inside) else inside


@for_width
def _areas(points: pd.DataFrame, width: float, height: float, font: Font) -> Drawn:
    return points.assign(wb_area=(16 * points.weight).clip(2, 900) * min(width / SIDE, 1) ** 1.5), height


def scene_chart(scene: Scene) -> Chart:
    """The source beside the target, with the same lines in both. A point's area is its weight."""
    x = number(alt.X, "x1", "x₁", {"grid": False}, domain=[-REACH, REACH], padding=0)
    y = number(alt.Y, "x2", "x₂", {"grid": False}, domain=[-REACH, REACH], padding=0)
    ends = [(name, *end) for name, line in scene.lines.items() for end in _ends(line)]
    shades, dashes = zip(*(STROKES.get(name, STROKES[REMEDIES[0]]) for name in scene.lines), strict=True)
    key = {"field": "wb_series", "type": "nominal", "legend": {"title": None, "symbolSize": 400, "clipHeight": 10}}
    stroke = alt.Stroke(**key, scale={"domain": list(scene.lines), "range": list(shades)})
    dash = alt.StrokeDash(**key, scale={"domain": list(scene.lines), "range": list(dashes)})
    lines = layer("line", stroke, dash, BLACK, strokeWidth=1.6)
    lines.data = with_roles(pd.DataFrame(ends, columns=["line", "x1", "x2"]), series="line")
    dots = layer("point", shape(CLASSES), where=INSIDE, size="datum.wb_area", filled=True, opacity=0.55)

    plots = []
    sides = [("source", scene.source, scene.weights), ("target", scene.target, None)]
    for (side, (points, classes), weights), border in itertools.zip_longest(sides, scene.borders):
        table = pd.DataFrame(points.round(2), columns=["x1", "x2"])
        table["class"] = np.array(CLASSES)[classes]
        table["weight"] = 1.0 if weights is None else weights / weights.mean()
        layers = [dots, lines]
        if border is not None:
            curve = layer("line", alt.Order("wb_order:Q"), alt.ColorValue("#DDDDDD"), where=INSIDE, strokeWidth=6)
            curve.data = pd.DataFrame(border.round(2), columns=["x1", "x2"]).reset_index(names="wb_order")
            layers.insert(0, curve)
        table = with_roles(table.head(SHOWN), series="class")
        plots.append(finish(plot(table, layers, x, y, colour(CLASSES), width=SIDE, height=SIDE, drawing=_areas), side))
    note = f"{SHOWN} of each domain's {len(scene.source[1]):,} points" + ". Grey: the true border" * bool(scene.borders)
    return finish(alt.concat(*plots), scene.title, note)


def bound_chart(table: pd.DataFrame) -> Chart:
    """The three terms end to end for each `case`, and a mark at the target's true error."""
    parts = with_roles(table.melt(["case", "target error"], TERMS, "term"), row="case", series="term")
    parts["wb_order"] = parts.term.map(TERMS.index)
    style = {"shape": "diamond", "filled": True, "stroke": "white", "size": 110, "opacity": 1}
    truth = layer("point", alt.X("target error:Q"), BLACK, where="datum.wb_order == 0", **style)
    x = number(alt.X, "value", "error", zero=True, padding=0, nice=True)
    chart = plot(parts, [layer("bar", alt.Order("wb_order:Q")), truth], x, ROWS, colour(TERMS), height=26 * len(table))
    note = "Diamonds: the true target error. A bound above 0.5 promises less than a coin does."
    return finish(chart, table.attrs["about"], note)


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
