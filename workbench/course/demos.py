"""Things to move and watch. They only wire controls to `plane`, `measures` and `drawing`."""

import itertools
from collections.abc import Iterator
from typing import Any

import ipywidgets as w
import pandas as pd
from sklearn.base import clone

from workbench.corpora.public import REVIEW_DOMAINS
from workbench.course import measures, plane
from workbench.course.drawing import bound_chart, scene_chart
from workbench.pair import Pair
from workbench.widgets.panel import Panel, choice, slider
from workbench.widgets.picker import PairPicker


def shift_demo() -> Panel:
    def draw(kind: str, amount: float) -> Iterator[Any]:
        scene = plane.shifted(kind, amount)
        yield scene_chart(scene)
        yield scene.accuracies()

    return Panel(draw, {"kind": choice("Shift", plane.KINDS, "label"), "amount": slider("Amount", 0.7, 0.0, 1.0, 0.1)})


def weighting_demo() -> Panel:
    def draw(amount: float, power: float, seed: int) -> Iterator[Any]:
        scene = plane.weighted(amount, power, seed)
        yield scene_chart(scene)
        yield scene.accuracies()

    controls = {"amount": slider("Amount", 0.7, 0.0, 1.0, 0.1), "power": slider("Power", 0.5, 0.0, 1.0, 0.1)}
    return Panel(draw, controls | {"seed": choice("Sample", range(10), 0)})


def alignment_demo() -> Panel:
    def draw(move: float, share: float, turn: int, align: bool) -> Iterator[Any]:
        yield scene_chart(plane.aligned(move, share, turn, align))
        yield bound_chart(plane.alignment_terms(move, share, turn))

    controls = {
        "move": slider("Move", 2.0, 0.0, 3.0, 0.5),
        "share": slider("Positives", 0.5, 0.1, 0.9, 0.1),
        "turn": slider("Turn", 0, 0, 180, 15),
        "align": w.Checkbox(description="Align", indent=False, layout={"width": "auto"}),
    }
    return Panel(draw, controls)


def bound_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, model: str, every_pair: bool) -> Iterator[Any]:
        names, fitted = (pair.source.name, pair.target.name), pair.fitted(model)
        group = REVIEW_DOMAINS if set(names) <= set(REVIEW_DOMAINS) else names
        others = (Pair(*both) for both in itertools.permutations(group, 2) if every_pair and both != names)
        rows = [measures.bound(pair, fitted).assign(case=str(pair))]
        rows += [measures.bound(other, clone(fitted.model)).assign(case=str(other)) for other in others]
        table = pd.concat(rows, ignore_index=True)
        table.attrs = {"about": f"Ben-David's bound on the representation of {fitted.title}"}
        yield bound_chart(table)
        yield table

    scope = choice("Pairs", [("this pair", False), ("all pairs of these domains", True)], True)
    return picker.follow(draw, {"model": picker.models("Model", "no-da"), "every_pair": scope}, button="Measure")
