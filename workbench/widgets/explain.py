"""Two models' reasons for one prediction."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as w

from workbench.analysis import explain
from workbench.charts import figures
from workbench.methods.ae_scl import AESCL
from workbench.pair import Pair
from workbench.studies.gallery import EXAMPLE
from workbench.widgets.panel import WIDE, Panel, method_choice, text_box
from workbench.widgets.parts import Table, as_widget
from workbench.widgets.picker import PairPicker


def explainer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, text: str, number: int, first: str, second: str) -> Iterator[Any]:
        texts = pair.target.texts + pair.target.unlabeled
        if number:
            yield (text := texts[(number - 1) % len(texts)])
        models = [pair.model(first), pair.model(second)]
        yield tuple(
            w.VBox(
                [
                    as_widget(figures.word_effects(explain.word_effects(model, text))),
                    *([Table(explain.inferred_pivots(model, text))] if isinstance(model, AESCL) else []),
                ]
            )
            for model in models
        )

    controls = {
        "text": text_box("Type a text", EXAMPLE, "96%"),
        "number": w.BoundedIntText(
            0,
            max=10**7,
            description="or pick target text no.",
            style=WIDE,
            layout={"width": "230px"},
        ),
        "first": method_choice("First", "no-da"),
        "second": method_choice("Second", "ae-scl-sr"),
    }
    controls["text"].observe(lambda _: setattr(controls["number"], "value", 0), "value")
    return picker.follow(draw, controls)
