"""A model's reasons: for one prediction, and for all its words."""

from collections.abc import Iterator

import ipywidgets as w

from workbench.aliases import Fields
from workbench.analysis import explain
from workbench.analysis.lexicon import lexicon, word_paths
from workbench.analysis.pivots import in_use
from workbench.charts import figures
from workbench.pair.pair import Pair
from workbench.studies.gallery import EXAMPLE
from workbench.widgets.highlighted import reasons
from workbench.widgets.panel import WIDE, Panel, choice, drill_down, text_box
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker

LISTED = 2000  # n-grams in the table of a lexicon


def explainer(picker: PairPicker) -> Panel:
    """A text that you type or pick, with its words highlighted under two models."""

    def draw(pair: Pair, text: str, number: int, first: str, second: str) -> Iterator[object]:
        texts = pair.target.texts + pair.target.unlabeled
        if number > len(texts):
            raise ValueError(f"{pair.target.name} has only {len(texts):,} texts. Pick a lower number.")
        if number:
            text = texts[number - 1]
        if not text.strip():
            raise ValueError("There are no words to explain. Type or pick a text.")
        models = pair.models.get_all([first, second])
        yield from reasons(pair, models, [text])
        for named in models:
            model = named.part
            if hasattr(model, "predict_pivots"):
                yield pair.about(
                    explain.inferred_pivots(model, text), "Pivots that the text implies, in the view", named
                )
        written = f"(pair.target.texts + pair.target.unlabeled)[{number - 1}]" if number else repr(text)
        tables = f"[wb.explain_text(pair, name, text) for name in {[first, second]}]"
        yield Code(pair, f"text = {written}\ntables = {tables}", *models)

    number = w.BoundedIntText(
        0, max=10**7, description="or pick target text no.", style=WIDE, layout={"width": "230px"}
    )
    controls = {
        "text": text_box("Type a text", EXAMPLE, "96%"),
        "number": number,
        "first": picker.models("First", "no-da"),
        "second": picker.models("Second", "ae-scl-sr"),
    }
    controls["text"].observe(lambda _: setattr(number, "value", 0), "value")
    return picker.follow(draw, controls)


def lexicon_explorer(picker: PairPicker) -> Panel:
    """What a model believes of each domain's n-grams. Click one for its pivots and its uses."""

    def draw(pair: Pair, model: str, domain: str) -> Iterator[object]:
        def about(row: Fields) -> Iterator[object]:
            if row["through"]:
                yield figures.paths(word_paths(pair, named, row["n-gram"]))
            yield in_use(pair, row["n-gram"], 3, 50, model=named)

        named = pair.models.get(model)
        words = lexicon(pair, named)
        yield figures.lexicon(words, domain, 8)
        yield drill_down(words[words.domain == domain].head(LISTED), about, "Click an n-gram for its pivots and uses.")
        yield Code(pair, f"table = wb.lexicon(pair, {model!r})\nwb.figures.lexicon(table, {domain!r}, 8)", named)

    domains = [("the target's own", "target"), ("the source's own", "source"), ("of both", "both"), ("pivots", "pivot")]
    return picker.follow(draw, {"model": picker.models("Model", "ae-scl-sr"), "domain": choice("N-grams", domains)})
