"""Editing a model's pivots, and checking them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import ipywidgets as w
from sklearn.base import clone

from workbench.analysis import pivot_checks, pivots
from workbench.charts import word_figures as charts
from workbench.features.pivots import RULES
from workbench.features.text import split_text
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.menus import ModelMenu
from workbench.widgets.panel import Panel, checkbox, choice, drill_down, slider, text_box
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker, as_picker
from workbench.widgets.stills import Live
from workbench.widgets.training import check_free
from workbench.widgets.words import call, retokenised, tokeniser_choice

OWN, EMPTY = "its own list", "an empty list"
SHOWN = 6  # of the lists that were tried, the latest


def _models(picker: PairPicker) -> ModelMenu:
    return picker.models("Model", "ae-scl", lambda method: hasattr(method, "pivots"))


def _readable(pair: Pair, table: Any, model: NamedModel) -> w.VBox:
    def uses(row: dict[str, Any]) -> list[Any]:
        return [pivots.in_use(pair, row["n-gram"], tokenizer=model.tokenizer)]

    return drill_down(table, uses, "Click a pivot to read it in both domains.")


@dataclass
class Edits:
    struck: set[str] = field(default_factory=set)
    added: list[str] = field(default_factory=list)


_edits: dict[PairPicker, Edits] = defaultdict(Edits)


class PivotEditor(Live):
    """`pivots` is the list as it stands, for `pivots=`, and `results` the table of the last retraining.

    What was struck out or added stays so when the model, the rule or the pair changes.
    """

    def __init__(self, picker: PairPicker | Pair) -> None:
        picker = as_picker(picker)
        self.pivots: list[str] = []
        self.edits = _edits[picker]  # they outlive this widget, so running its cell again loses none
        self.base: NamedModel | None = None
        self.tried: dict[tuple[str, str], dict[str, list[str]]] = {}  # by pair and model
        self.results: Any = None
        self.trainer = picker.follow(self._retrain, button="Retrain")
        self.keeper = picker.follow(
            self._keep,
            {"name": text_box("Name this model", "edited"), "replace": checkbox("Replace one of that name")},
            button="Keep",
        )
        self.controls = {
            "model": _models(picker),
            "tokenizer": tokeniser_choice(),
            "rule": choice("Start from", [OWN, *RULES, EMPTY]),
            "n_pivots": slider("Pivots", 100, 5, 500, 5),
        }
        self.panel = picker.follow(self._draw, self.controls)
        super().__init__([self.panel, self.trainer, self.keeper])

    def _draw(self, pair: Pair, model: str, tokenizer: str, rule: str, n_pivots: int) -> Iterator[object]:
        self.base, self.pivots = None, []
        self.controls["n_pivots"].layout.display = None if rule in RULES else "none"
        self.trainer.revise("the model or its list has changed")
        self.settings = retokenised(pair, tokenizer, model)
        self.base = base = pair.models.with_pivots(model, **self.settings)
        own = list(base.model.pivots_) if rule == OWN else []
        start = pivot_checks.by_rule(pair, base.model, rule, n_pivots) if rule in RULES else own

        def edited() -> list[str]:
            return list(dict.fromkeys([*(name for name in start if name not in self.edits.struck), *self.edits.added]))

        def describe() -> Iterator[object]:
            struck = [name for name in start if name not in self.pivots]
            added = [name for name in self.pivots if name not in start]
            edits = {"struck out": struck, "added": added}
            self.label = ", ".join([rule, *(f"{len(names)} {how}" for how, names in edits.items() if names)])
            told = [f"{how.capitalize()}: {', '.join(names)}." for how, names in edits.items() if names]
            yield " ".join([f"{len(self.pivots):,} in the list.", *told])
            if self.pivots:
                yield _readable(pair, pivots.pivot_table(pair, pivots=self.pivots, tokenizer=base.tokenizer), base)

        def changed(_: object) -> None:
            names = list(self.tags.value)
            self.pivots = names
            self.edits.struck = self.edits.struck.union(start).difference(names)
            self.edits.added = [name for name in names if name not in start or name in self.edits.added]
            self.trainer.revise("the list has changed")
            summary.refresh()

        def add(_: object) -> None:
            typed, self.adder.value = [name.strip() for name in self.adder.value.split(",")], ""
            spelled = (" ".join(split_text(name, base.tokenizer)) or name for name in typed if name)
            self.tags.value = list(dict.fromkeys([*self.pivots, *spelled]))

        def undo(_: object) -> None:
            self.edits.struck = set()
            self.edits.added = []
            self.tags.value = edited()

        self.pivots = edited()
        self.tags = w.TagsInput(value=self.pivots, allow_duplicates=False)
        self.tags.observe(changed, "value")
        self.undo, summary = w.Button(description="Undo the edits"), Panel(describe)
        self.undo.on_click(undo)
        self.adder = text_box("Add pivots", width="420px")
        self.adder.placeholder = "words or pairs of words, between commas"
        self.adder.observe(add, "value")
        yield from (self.tags, (self.adder, self.undo), summary)

    def _ready(self) -> NamedModel:
        if self.base is None or not self.pivots:
            raise ValueError("There is no list to train with. Choose a model that has pivots, and list at least one.")
        return self.base

    def _retrain(self, pair: Pair) -> Iterator[object]:
        base, model = self._ready(), self.controls["model"].value
        tried = self.tried.setdefault((str(pair), base.title), {})
        name = next((name for name, old in tried.items() if old == self.pivots), f"{len(tried) + 1}: {self.label}")
        earlier = [(other, old) for other, old in tried.items() if other != name][1 - SHOWN :]
        lists = {"as fitted": list(base.model.pivots_), **dict(earlier), name: self.pivots}
        self.results = table = pivot_checks.try_pivots(pair, lists, base)
        tried[name] = list(self.pivots)
        for row in table[table.list == name].to_dict("records"):
            yield (
                f"{base.title} with list {name}. On the {row['tested on']}: {row['accuracy']:.3f}, a change of "
                f"{row['change']:+.3f} ({row['change low']:+.3f} to {row['change high']:+.3f})."
            )
        yield from (charts.try_pivots(table), table)
        settings = "".join(f", {key}={value!r}" for key, value in self.settings.items())
        lines = [
            f"pivots = {self.pivots!r}",
            f"fitted = list(wb.pivot_table(pair, {model!r}{settings})['n-gram'])",
            f"table = wb.try_pivots(pair, {{'as fitted': fitted, 'edited': pivots}}, {model!r}{settings})",
            "wb.word_figures.try_pivots(table)",
        ]
        yield Code(pair, "\n".join(lines), base)

    def _keep(self, pair: Pair, name: str, replace: bool) -> Iterator[str]:
        base = self._ready()
        model = self.controls["model"].value
        n = len(self.pivots)
        earlier = check_free(pair, name, replace)
        if "pivots" in pair.models.blank(model).get_params():
            pair.keep(name, model, pivots=self.pivots, **self.settings)
        else:  # a search, which stays as it chose
            pair.add(name, clone(base.model).set_params(pivots=self.pivots))
        yield f"{base.title} with {n:,} listed pivots is now “{name}” in every menu of models{earlier}."


pivot_editor = PivotEditor


def pivot_checker(picker: PairPicker | Pair) -> Panel:
    """A model's pivots against other rules, other folds, and the target's labels."""

    def draw(pair: Pair, model: str, tokenizer: str, check: str) -> Iterator[object]:
        settings = retokenised(pair, tokenizer, model)
        named = pair.models.with_pivots(model, **settings)
        table = getattr(pivot_checks, check)(pair, named)
        yield getattr(charts, check)(table)
        yield _readable(pair, table, named) if "n-gram" in table else table
        yield Code(pair, f"table = {call(check, model, **settings)}\nwb.word_figures.{check}(table)", named)

    checks = [
        ("overlap between rules", "rule_overlap"),
        ("stability over folds", "pivot_stability"),
        ("polarity in each domain (uses the target's labels)", "pivot_polarity"),
    ]
    picker = as_picker(picker)
    return picker.follow(
        draw, {"model": _models(picker), "tokenizer": tokeniser_choice(), "check": choice("Check", checks)}
    )
