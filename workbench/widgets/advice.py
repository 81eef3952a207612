"""Which method and which source to use, and the predictions."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import ipywidgets as w
import pandas as pd

from workbench.advice.advising import ESTIMATE, SHARE, advise, is_vague, rank_sources
from workbench.aliases import Classifier
from workbench.charts.theme import TITLES
from workbench.corpora.catalogue import load_domain
from workbench.features.hub import ENGLISH
from workbench.methods import registered_name
from workbench.methods.base import Method
from workbench.methods.blend import Blend
from workbench.methods.saving import save
from workbench.methods.shares import parse_shares
from workbench.pair.pair import Pair
from workbench.reading.joining import with_spellings
from workbench.widgets.panel import WIDE, Panel, checkbox, choice, text_box
from workbench.widgets.parts import WARNING, Code, caption, paragraph
from workbench.widgets.picker import PairPicker
from workbench.widgets.save import Save, save_buttons
from workbench.widgets.table import Table

ENCODERS = [
    ("one that suits the language", "auto"),
    ("English", ENGLISH),
    ("multilingual", "multilingual"),
    ("none", ""),
]


def _model_download(model: Classifier, pair: Pair) -> Iterator[Save]:
    """A button, if the model is one that can be saved."""

    def file(*_: object) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            save(with_spellings(model, pair.source), Path(folder) / "model")
            return (Path(folder) / "model").read_bytes()

    if registered_name(model) or isinstance(model, Blend):
        yield Save("model", file, ["zip"], label="Download the model, for wb.load, as")


def prediction_downloads(table: pd.DataFrame, model: Classifier, pair: Pair) -> Iterator[w.Widget]:
    """The predictions are what the user came for, so their buttons stand open above them, and not in a Save menu."""
    buttons = save_buttons(table, label="Download the predictions as")
    buttons.add_class("wb-main")
    yield w.VBox([caption(table), buttons, Table(table)], layout={"max_width": "100%"})
    yield from _model_download(model, pair)


def _without_false_precision(table: pd.DataFrame, estimate: str) -> pd.DataFrame:
    """A wide range is shown alone, and to one decimal."""
    shown = table.drop(columns="typical error", errors="ignore")
    vague = is_vague(table)
    shown[estimate] = table[estimate].mask(vague)
    for end in ("low", "high"):
        figures = [f"{figure:.{1 if wide else 2}f}" for figure, wide in zip(table[end], vague, strict=True)]
        shown[end] = pd.Series(figures).mask(table[end].isna(), "")
    return shown.dropna(axis=1, how="all")


def adapter(picker: PairPicker) -> Panel:
    """Ranks the usual methods and every model of yours without target labels, and gives the best one's predictions."""

    def draw(pair: Pair, shares: str, encoder: str) -> Iterator[object]:
        told = parse_shares(shares) or None
        advice = advise(pair, class_shares=told, encoder=encoder or None)
        yield advice.verdict
        yield from (w.HTML(paragraph(warning, WARNING)) for warning in advice.warnings)
        yield _without_false_precision(advice.ranking, ESTIMATE)
        yield advice.domains, _without_false_precision(advice.shares, SHARE)
        lines = f"advice = wb.advise(pair, class_shares={told}, encoder={encoder or None!r})"

        def predict(correct: bool = False) -> Iterator[object]:
            what = f"Predictions of {TITLES[advice.ranking.method[0]]}"
            if correct:
                what += ", corrected for the class shares"
            yield from prediction_downloads(pair.about(advice.predict_target(correct), what), advice.model, pair)
            if correct and isinstance(advice.model, Method):
                yield "The correction is in these predictions only. To have shares in the model, type them above."
            table = f"table = advice.predict_target(correct_shares={correct})"
            yield Code(pair, f"{lines}\n{table}", *map(pair.models.get, pair.own_names()))

        is_built_in = told and any(told.values()) and isinstance(advice.model, Method)
        yield Panel(predict, {} if is_built_in else {"correct": checkbox("Correct for the class shares")})

    controls = {
        "shares": text_box("Class shares, if known", width="420px"),
        "encoder": choice("Pretrained encoder", ENCODERS),
    }
    controls["shares"].placeholder = "spam=10%, ham=90%"
    return picker.follow(draw, controls, button="Adapt")


def source_ranker(picker: PairPicker) -> Panel:
    """Other domains as the source for the picker's target, the nearest first."""

    def draw(pair: Pair, others: tuple[str, ...], model: str) -> Iterator[object]:
        names = [name for name in others if name not in (pair.source.name, pair.target.name)]
        named = pair.models.get(model)
        table = rank_sources([pair.source, *map(load_domain, names)], pair.target, named.model)
        nearest = list(table.source[table["rank"] == 1])
        if len(nearest) > 1:
            yield f"{' and '.join(nearest)} tie as the nearest: the distance cannot tell which is the better source."
        elif names and nearest:
            yield f"The nearest source is {nearest[0]}."
        yield f"The accuracy on {pair.target.name} is that of {named.title}."
        yield _without_false_precision(table, ESTIMATE)
        sources = f"sources = [pair.source, *map(wb.load_domain, {names})]"
        yield Code(pair, f"{sources}\ntable = wb.rank_sources(sources, pair.target, pair.model({model!r}))", named)

    others = w.SelectMultiple(description="Compare with", rows=6, style=WIDE)

    def offer(*_: object) -> None:
        """A domain that was just kept is among them, and the choice stays."""
        chosen = others.value
        others.options = picker.source.options
        others.value = tuple(name for name in chosen if name in others.options)

    picker.source.observe(offer, "options")
    offer()
    return picker.follow(draw, {"others": others, "model": picker.models("Model", "tfidf")}, button="Rank")
