"""Pivots, and the words that they tie together."""

from collections.abc import Iterator

import ipywidgets as w
import pandas as pd

from workbench.aliases import Classifier, Fields
from workbench.analysis import pivot_checks, pivots
from workbench.analysis.correspondences import counterparts as counterparts_of
from workbench.analysis.vocabulary import as_written
from workbench.charts import figures
from workbench.charts import word_figures as charts
from workbench.features.pivots import RULES
from workbench.features.text import TOKENIZERS, Tokenizer, excerpt
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.panel import Panel, checkbox, choice, drill_down, slider, text_box
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker
from workbench.widgets.words import call, retokenised, tokeniser_choice

IMPORT = "from workbench.analysis import pivots\n"
LONGEST = 600  # characters of an example


def has_pivots(method: Classifier) -> bool:
    return "pivots" in method.get_params()


def _has_decoder(method: Classifier) -> bool:
    return hasattr(method, "predict_pivots")


def _pivot_choice(pair: Pair, model: NamedModel) -> w.Dropdown:
    table = pivots.pivot_table(pair, model)
    return choice("Pivot", list(zip(table.written, table["n-gram"], strict=True)))


def examples(picker: PairPicker) -> Panel:
    """A text of each domain, as the models get them: the source's with its label, and the target's without."""

    def draw(pair: Pair, number: int) -> Iterator[object]:
        texts, labels = pair.training
        pool = pair.target.unlabeled or pair.target.texts
        row = number % len(texts)
        yield f"From {pair.source.name}, labeled {labels[row]}: “{excerpt(texts[row], LONGEST)}”"
        yield f"From {pair.target.name}, with no label: “{excerpt(pool[number % len(pool)], LONGEST)}”"

    return picker.follow(draw, {"number": slider("Example", 1, 1, 100)})


def pivot_explorer(picker: PairPicker) -> Panel:
    """The pivots that a rule would choose, or those of a model."""

    def draw(pair: Pair, model: str, n_pivots: int, floor: int, rule: str, tokenizer: Tokenizer) -> Iterator[object]:
        for name in ("n_pivots", "floor", "rule", "tokenizer"):
            controls[name].layout.display = "none" if model else None
        models = [pair.models.get(model)] if model else []
        if models:
            table = pivots.pivot_table(pair, models[0])
            failed = pivots.failed_pivots(pair, model=models[0])
            shared = f"model={models[0].code}"
            tokenizer = models[0].tokenizer
            chosen = shared
        else:
            table = pivots.pivot_table(pair, n_pivots=n_pivots, floor=floor, pivots=rule, tokenizer=tokenizer)
            failed = pivots.failed_pivots(pair, floor, tokenizer=tokenizer)
            shared = f"floor={floor}, tokenizer={tokenizer!r}"
            chosen = f"n_pivots={n_pivots}, pivots={rule!r}, {shared}"
            if len(table) < n_pivots:
                yield f"Only {len(table)} n-grams reach this floor in both domains."
        yield _readable(pair, table, tokenizer)
        yield "These say much about the label, but are too rare in one domain to be pivots:"
        yield failed
        lines = f"table = wb.pivot_table(pair, {chosen})\nfailed = pivots.failed_pivots(pair, {shared})"
        yield Code(pair, IMPORT + lines, *models)

    controls = {
        "model": picker.models("Pivots of", "", has_pivots, [("no model, by rule", "")]),
        "n_pivots": slider("Pivots", 100, 10, 1000, 10),
        "floor": slider("Floor", 10, 1, 200),
        "rule": choice("Rule", RULES),
        "tokenizer": choice("Tokeniser", TOKENIZERS),
    }
    return picker.follow(draw, controls, main=("model", "n_pivots", "floor"))


def neighbour_explorer(picker: PairPicker) -> Panel:
    """The pivots whose rows in the decoder are nearest to a chosen pivot's."""

    def draw(pair: Pair, model: str) -> Iterator[object]:
        def nearest(pivot: str) -> Iterator[object]:
            table = pivots.neighbours(named.model, pivot)
            table["pivot"] = as_written(pair, list(table["pivot"]))
            yield pair.about(table, f"Pivots nearest to “{pivot}”", named)
            yield Code(pair, f"{IMPORT}table = pivots.neighbours(pair.model({model!r}), {pivot!r})", named)

        named = pair.models.get(model)
        yield Panel(nearest, {"pivot": _pivot_choice(pair, named)})

    return picker.follow(draw, {"model": picker.models("Model", "ae-scl-sr", _has_decoder)})


def correspondences(picker: PairPicker) -> Panel:
    """Each domain's own words that predict a pivot, and a word's counterparts in the other domain."""

    def draw(pair: Pair, method: str) -> Iterator[object]:
        def predictors(pivot: str, giveaways: bool) -> Iterator[object]:
            table = pivots.predictors(pair, named, pivot, 8, giveaways)
            yield figures.predictors(table, pivot), table
            call = f"pivots.predictors(pair, {named.code}, {pivot!r}, 8, giveaways={giveaways})"
            yield Code(pair, f"{IMPORT}table = {call}", named)

        def counterparts(word: str) -> Iterator[object]:
            yield counterparts_of(pair, named, word)
            yield Code(pair, f"table = wb.counterparts(pair, {named.code}, {word!r})", named)

        named = pair.models.get(method)
        giveaways = checkbox("Include bigrams that hold a pivot")
        yield Panel(predictors, {"pivot": _pivot_choice(pair, named), "giveaways": giveaways})
        yield Panel(counterparts, {"word": text_box("Counterparts of", pivots.telling_word(pair, named))})

    return picker.follow(draw, {"method": picker.models("Model", "ae-scl-sr", _has_decoder)})


def _readable(pair: Pair, table: pd.DataFrame, tokenizer: Tokenizer) -> w.VBox:
    def uses(row: Fields) -> list[pd.DataFrame]:
        return [pivots.in_use(pair, row["n-gram"], tokenizer=tokenizer)]

    return drill_down(table, uses, "Click a pivot to read it in both domains.")


def pivot_checker(picker: PairPicker) -> Panel:
    """A model's pivots against other rules, other folds, and the target's labels."""

    def draw(pair: Pair, model: str, tokenizer: str, check: str) -> Iterator[object]:
        settings = retokenised(pair, tokenizer, model)
        named = pair.models.with_pivots(model, **settings)
        table = getattr(pivot_checks, check)(pair, named)
        yield getattr(charts, check)(table)
        yield _readable(pair, table, named.tokenizer) if "n-gram" in table else table
        yield Code(pair, f"table = {call(check, model, **settings)}\nwb.word_figures.{check}(table)", named)

    checks = [
        ("overlap between rules", "rule_overlap"),
        ("stability over folds", "pivot_stability"),
        ("polarity in each domain (uses the target's labels)", "pivot_polarity"),
    ]
    models = picker.models("Model", "ae-scl", has_pivots)
    return picker.follow(draw, {"model": models, "tokenizer": tokeniser_choice(), "check": choice("Check", checks)})
