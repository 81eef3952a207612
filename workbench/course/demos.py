"""Things to move and watch. They only wire controls to `plane`, `measures` and `drawing`."""

from collections.abc import Callable, Iterator

import pandas as pd
from sklearn.base import clone

from workbench.course import measures, plane
from workbench.course.drawing import bound_chart, scene_chart
from workbench.pair.pair import Pair
from workbench.widgets.gains import _other_pairs
from workbench.widgets.panel import Panel, checkbox, choice, slider
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker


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
