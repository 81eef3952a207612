"""Train any model with any of its settings, and keep it under a name."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import ipywidgets as w
from sklearn.pipeline import Pipeline

from workbench.aliases import Classifier, Fields
from workbench.analysis.autoencoder import by_epoch
from workbench.charts import figures
from workbench.charts.theme import TITLES, Chart
from workbench.features.pivots import RULES
from workbench.features.text import TOKENIZERS
from workbench.methods import METHODS, available_methods
from workbench.pair.models import NamedModel, ignored_by
from workbench.pair.pair import Pair
from workbench.widgets.menus import Menu
from workbench.widgets.panel import WIDE, Panel, checkbox, choice, text_box
from workbench.widgets.parts import Code, pair_code
from workbench.widgets.picker import Follower, PairPicker

NAMES = {"n_pivots": "Pivots", "pivots": "Pivot rule", "dim": "Dimensions", "random_state": "Seed", "C": "C"}
LABELS = {"h_tilde": "wʰx (h-tilde)", "decoded": "wʳh", "adam": "batched Adam", "paper": "the paper's (slow)"}
MAIN = ("method", "n_pivots", "dim", "C", "name")  # the controls that are in view; the rest are folded away
USUAL = ""  # a menu's value for a parameter that is None, since a menu with the value None shows no entry


def check_free(pair: Pair, name: str, replace: bool) -> str:
    """Refuse a name that is taken, unless the user asked to replace it. Returns the end of a sentence that says so."""
    if name not in pair.own_names():
        return ""
    if not replace:
        raise ValueError(f"{pair} has a model called “{name}”. Type another name, or tick “Replace one of that name”.")
    return ", in place of the earlier one"


def _entries(name: str, model: Classifier) -> list[tuple[str, Any]]:
    """For a parameter that takes one of a few names. The first of each of these is what None stands for."""
    named: Fields = {"tokenizer": TOKENIZERS, "pivots": RULES, "vectors": ("word2vec", "shuffled", "random")}
    if name in named:
        return [(entry, entry if i else USUAL) for i, entry in enumerate(named[name])]
    values = getattr(model, "choices", {}).get(name, available_methods() if name == "teacher" else ())
    return [(TITLES[value] if name == "teacher" else LABELS.get(value, str(value)), value) for value in values]


def _control(name: str, value: object, model: Classifier) -> Any:
    """One that starts at `value`. There is none for a list, a function or another such thing."""
    label = NAMES.get(name) or name.replace("_", " ").capitalize()
    if not isinstance(value, str | int | float | None) or name == "device":
        return None
    entries = _entries(name, model)
    if entries:
        value = USUAL if value is None else value
        if value not in dict(entries).values():
            entries.append((str(value), value))
        return choice(label, entries, value)
    if isinstance(value, bool):
        return checkbox(label, value)
    if isinstance(value, int | float):
        kind = w.IntText if isinstance(value, int) else w.FloatText
        return kind(value, description=label, style=WIDE, layout={"width": f"{len(label) + 13}ch"})
    return None if value is None else text_box(label, value, f"{len(label) + len(value) + 12}ch")


def settings_of(model: Classifier) -> Fields:
    """A control for each plain parameter of an estimator or, in a pipeline, of its last step."""
    prefix = ""
    if isinstance(model, Pipeline):
        prefix = f"{model.steps[-1][0]}__"
        model = model[-1]
    given = sorted(model.get_params(deep=False).items(), key=lambda item: item[0] not in NAMES)
    controls = {prefix + name: _control(name, value, model) for name, value in given if name not in ignored_by(model)}
    return {name: control for name, control in controls.items() if control}


def changed_settings(model: Classifier, values: dict[str, object]) -> dict[str, object]:
    """Of the values of its `settings_of`, those that are not the model's own."""
    own = model.get_params()
    values = {key: None if value == USUAL else value for key, value in values.items()}
    return {key: value for key, value in values.items() if value != own[key]}


class Trainer(Follower):
    """`model` is the model that it shows, or None if there is none or it is out of date."""

    def __init__(self, picker: PairPicker) -> None:
        self.shown: NamedModel | None = None
        self.trained: list[str] = []
        self.method = picker.models("Method", "ae-scl-sr")
        self.name = text_box("Keep as", width="260px")
        self.replace = checkbox("Replace one of that name")
        self.name.placeholder = "its settings, if changed"
        self.method.observe(lambda _: None if self.method.is_refilling else self._adjust(), "value")
        super().__init__(
            picker, self._train, {"method": self.method}, button="Train", curves=True, main=(*MAIN, "replace")
        )
        self._adjust()

    @property
    def model(self) -> Any:
        if self.shown is None or not self.made_with or self.picker.pair is not self.on or self.is_stale:
            return None
        return self.on.model(self.shown)

    def _adjust(self) -> None:
        """The controls of the chosen method. What the user changed stays changed, wherever it applies."""
        old = {name: control for name, control in self.controls.items() if name not in ("method", "name", "replace")}
        for name in old:
            if old[name].value == self.usual[name]:
                self.memory.pop(name, None)
        new = settings_of(self.picker.chosen.models.blank(self.method.value)) if self.picker.chosen else {}
        self.set_controls({"method": self.method, **new, "name": self.name, "replace": self.replace})
        kept = [control.description for name, control in new.items() if control.value != self.usual[name]]
        unused = [control.description for name, control in old.items() if name in self.memory and name not in new]
        self.carried: list[str] = []
        if kept:
            self.carried.append(f"Kept your {', '.join(kept)}; the other settings are those of {self.method.label}.")
        if unused:
            self.carried.append(f"{self.method.label} has no {', '.join(unused)}.")
        for control in old.values():
            control.close()

    def revise(self, lapsed: str = "") -> None:
        if lapsed and not self.is_drawing:
            self._adjust()
        self.remarks += self.carried
        self.carried = []
        super().revise(lapsed)

    def reset(self, *_: object, why: str = "") -> None:
        self.trained = []
        self._adjust()
        super().reset(why=why)

    def _train(self, pair: Pair, method: str, name: str, replace: bool, **values: Any) -> Iterator[object]:
        self.shown = None
        own = pair.models.blank(method).get_params()
        changed = changed_settings(pair.models.blank(method), values)
        name = name.strip() or (pair.models.get(method, **changed).title if changed else "")
        earlier = ""
        is_same = name in pair.own_names() and pair.models.blank(name).get_params() == own | changed
        if name and not is_same:
            earlier = check_free(pair, name, replace)
            pair.keep(name, method, **changed)
        named = pair.models.get(name or method)
        self.trained = [one for one in dict.fromkeys([*self.trained, named.name]) if one in pair.names()]
        table = pair.accuracies(*dict.fromkeys(["no-da", *self.trained]))
        last = table[table.method == named.name].iloc[-1]
        yield f"Trained {named.title} on {pair}: {last['tested on']} accuracy {last.accuracy:.3f}."
        if name:
            later = ", also in later notebooks" if pair_code(pair, named) else ""
            yield f"Kept as “{name}”{earlier}, for every view of this pair{later}."
        yield (figures.accuracies(table, pair), *_curves(pair, named))
        yield table
        settings = "".join(f", {key}={value!r}" for key, value in changed.items())
        lines = f"model = pair.model({method!r}{settings})\ntable = pair.accuracies('no-da', model)"
        yield Code(pair, lines, *([] if method in METHODS else [pair.models.get(method)]))
        self.shown = named
        self.on = pair
        if pair.own_names():
            yield _forgetter(pair)


def _curves(pair: Pair, named: NamedModel) -> list[Chart]:
    """An autoencoder's accuracies and measures beside its losses, and any other network's losses alone."""
    with suppress(ValueError):  # only the autoencoders can be followed epoch by epoch
        return [figures.by_epoch(by_epoch(pair, named))]
    history = [epoch for epoch in getattr(named.model, "history_", []) if "validation" in epoch]
    return [figures.training(history[-int(history[-1]["epoch"]) :], f"Loss of {named.title}")] if history else []


def _forgetter(pair: Pair) -> Panel:
    def forget(name: str) -> Iterator[str]:
        pair.remove(name)
        menu.refill(pair.own_names(), next(iter(pair.own_names()), None))
        yield f"“{name}” is no longer in the menus of {pair}."

    menu = Menu("Model")
    menu.refill(pair.own_names(), pair.own_names()[0])
    panel = Panel(forget, {"name": menu}, button="Forget")
    panel.is_headed = False
    return panel


def trainer(picker: PairPicker) -> Trainer:
    """Train any model with any of its settings, watch its loss, and keep it under a name."""
    return Trainer(picker)
