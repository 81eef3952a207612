"""Two models' reasons for one prediction."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as w

from workbench.analysis import explain
from workbench.charts import figures
from workbench.methods import estimators
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.studies.gallery import EXAMPLE
from workbench.widgets.panel import WIDE, Panel, text_box
from workbench.widgets.parts import Code, as_widget, note
from workbench.widgets.picker import PairPicker


def _reasons(found: NamedModel, text: str) -> w.Widget:
    """If one model cannot be explained, the other still is."""
    try:
        parts = [figures.word_effects(explain.word_effects(found.model, text, title=found.title))]
    except ValueError as error:
        return note(str(error), problem=True)
    if hasattr(model := estimators.chosen(found.model), "predict_pivots"):
        parts.append(explain.inferred_pivots(model, text))
    return w.VBox(list(map(as_widget, parts)))


def explainer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, text: str, number: int, first: str, second: str) -> Iterator[Any]:
        texts = pair.target.texts + pair.target.unlabeled
        if number > len(texts):
            raise ValueError(f"{pair.target.name} has only {len(texts):,} texts. Pick a lower number.")
        if number:
            yield (text := texts[number - 1])
        models = pair.models.get_all([first, second])
        yield tuple(_reasons(found, text) for found in models)
        written = f"(pair.target.texts + pair.target.unlabeled)[{number - 1}]" if number else repr(text)
        tables = f"[explain.word_effects(pair.model(name), text) for name in {[first, second]}]"
        yield Code(pair, f"from workbench.analysis import explain\ntext = {written}\ntables = {tables}", *models)

    controls = {
        "text": text_box("Type a text", EXAMPLE, "96%"),
        "number": w.BoundedIntText(
            0, max=10**7, description="or pick target text no.", style=WIDE, layout={"width": "230px"}
        ),
        "first": picker.models("First", "no-da"),
        "second": picker.models("Second", "ae-scl-sr"),
    }
    controls["text"].observe(lambda _: setattr(controls["number"], "value", 0), "value")
    return picker.follow(draw, controls)
