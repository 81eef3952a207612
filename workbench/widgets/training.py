"""Train any model with any of its settings, and keep it under a name."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as w
from sklearn.pipeline import Pipeline

from workbench.charts import figures
from workbench.features.pivots import RULES
from workbench.features.text import TOKENIZERS
from workbench.methods import METHODS, available_methods
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.panel import WIDE, Panel, checkbox, choice, text_box
from workbench.widgets.parts import Code
from workbench.widgets.picker import Follower, PairPicker

NAMES = {"n_pivots": "Pivots", "pivots": "Pivot rule", "dim": "Dimensions", "random_state": "Seed", "C": "C"}
LABELS = {"h_tilde": "wʰx (h-tilde)", "decoded": "wʳh", "adam": "batched Adam", "paper": "the paper's (slow)"}


def _entries(name: str, model: Any) -> list[tuple[str, Any]]:
    """For a parameter that takes one of a few names. The first of each of these is what None stands for."""
    named: dict[str, Any] = {"tokenizer": TOKENIZERS, "pivots": RULES, "vectors": ("word2vec", "shuffled", "random")}
    if name in named:
        return [(entry, entry if i else None) for i, entry in enumerate(named[name])]
    values = getattr(model, "choices", {}).get(name, available_methods() if name == "teacher" else ())
    return [(LABELS.get(value, str(value)), value) for value in values]


def _control(name: str, value: Any, model: Any) -> Any:
    """One that starts at `value`. There is none for a list, a function or another such thing."""
    label = NAMES.get(name) or name.replace("_", " ").capitalize()
    if not isinstance(value, str | int | float | None) or name == "device":
        return None
    if entries := _entries(name, model):
        menu = choice(label, entries + [(str(value), value)] * (value not in dict(entries).values()))
        menu.value = value
        return menu
    if isinstance(value, bool):
        return checkbox(label, value)
    if isinstance(value, int | float):
        kind = w.IntText if isinstance(value, int) else w.FloatText
        return kind(value, description=label, style=WIDE, layout={"width": f"{len(label) + 13}ch"})
    return None if value is None else text_box(label, value, f"{len(label) + len(value) + 12}ch")


def settings_of(model: Any) -> dict[str, Any]:
    """A control for each plain parameter of an estimator or, in a pipeline, of its last step."""
    prefix, model = (f"{model.steps[-1][0]}__", model[-1]) if isinstance(model, Pipeline) else ("", model)
    given = sorted(model.get_params(deep=False).items(), key=lambda item: item[0] not in NAMES)
    return {prefix + name: control for name, value in given if (control := _control(name, value, model))}


class Trainer(Follower):
    """`model` is the model that it shows, or None if there is none or it is out of date."""

    def __init__(self, picker: PairPicker) -> None:
        self.shown: NamedModel | None = None
        self.trained: list[str] = []
        self.method, self.name = picker.models("Method", "ae-scl-sr"), text_box("Keep as", width="260px")
        self.name.placeholder = "its settings, if changed"
        self.method.observe(lambda _: None if self.method.is_refilling else self._adjust(), "value")
        super().__init__(picker, self._train, {"method": self.method}, button="Train", curves=True)
        self._adjust()

    @property
    def model(self) -> Any:
        is_true = self.shown and self.made_with and self.picker.pair is self.on and not self.is_stale
        return self.on.model(self.shown) if is_true else None

    def _adjust(self) -> None:
        """The controls of the chosen method. What the user changed stays changed, wherever it applies."""
        old = {name: control for name, control in self.controls.items() if name not in ("method", "name")}
        for name in old:
            if old[name].value == self.usual[name]:
                self.memory.pop(name, None)
        new = settings_of(self.picker.chosen.models.blank(self.method.value)) if self.picker.chosen else {}
        self.set_controls({"method": self.method, **new, "name": self.name})
        kept = [control.description for name, control in new.items() if control.value != self.usual[name]]
        unused = [control.description for name, control in old.items() if name in self.memory and name not in new]
        self.carried = [
            *[f"Kept your {', '.join(kept)}; the other settings are those of {self.method.label}."] * bool(kept),
            *[f"{self.method.label} has no {', '.join(unused)}."] * bool(unused),
        ]
        for control in old.values():
            control.close()

    def revise(self, lapsed: str = "") -> None:
        if lapsed and not self.is_drawing:
            self._adjust()
        self.remarks, self.carried = self.remarks + self.carried, []
        super().revise(lapsed)

    def reset(self, *_: Any, why: str = "") -> None:
        self.trained = []
        self._adjust()
        super().reset(why=why)

    def _train(self, pair: Pair, method: str, name: str, **values: Any) -> Iterator[Any]:
        self.shown = None
        own = pair.models.blank(method).get_params()
        changed = {key: value for key, value in values.items() if value != own[key]}
        name = name.strip() or (pair.models.get(method, **changed).title if changed else "")
        is_replacing = name in pair.own_names()
        if name:
            pair.keep(name, method, **changed)
        found = pair.models.get(name or method)
        self.trained = [one for one in dict.fromkeys([*self.trained, found.name]) if one in pair.names()]
        table = pair.accuracies(*dict.fromkeys(["no-da", *self.trained]))
        last = table[table.method == found.name].iloc[-1]
        yield f"Trained {found.title} on {pair}: {last['tested on']} accuracy {last.accuracy:.3f}."
        if name:
            where = "every view of this pair" + ", also in later notebooks" * bool(pair.code(found))
            yield f"Kept as “{name}”{', in place of the earlier one' * is_replacing}, for {where}."
        yield (figures.accuracies(table, pair), *_losses(found))
        yield table
        settings = "".join(f", {key}={value!r}" for key, value in changed.items())
        lines = f"model = pair.model({method!r}{settings})\ntable = pair.accuracies('no-da', model)"
        yield Code(pair, lines, *([] if method in METHODS else [pair.models.get(method)]))
        self.shown, self.on = found, pair
        if pair.own_names():
            yield Panel(lambda name: _forget(pair, name), {"name": choice("Model", pair.own_names())}, button="Forget")


def _losses(found: NamedModel) -> list[Any]:
    history = [epoch for epoch in getattr(found.model, "history_", []) if "validation" in epoch]
    return [figures.training(history[-int(history[-1]["epoch"]) :], f"Loss of {found.title}")] if history else []


def _forget(pair: Pair, name: str) -> Iterator[str]:
    pair.remove(name)
    yield f"“{name}” is no longer in the menus of {pair}."


def trainer(picker: PairPicker) -> Trainer:
    return Trainer(picker)
