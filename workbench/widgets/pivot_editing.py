"""The pivot editor: a list of pivots, and the pivot profiles that follow every edit of it."""

import itertools
import warnings
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import pandas as pd
import traitlets as t

from workbench.analysis.pivot_checks import try_pivots, with_list
from workbench.analysis.pivot_importance import refitter
from workbench.analysis.pivots import in_use
from workbench.analysis.shift import sample
from workbench.analysis.vocabulary import as_written, leads, log_rates
from workbench.charts import word_figures
from workbench.charts.theme import shades
from workbench.features.pivots import RULES, TooFewPivots, candidates, hold_a_pivot, listed
from workbench.features.text import excerpt, is_one_word
from workbench.methods.pivot_profiles import PivotProfiles
from workbench.pair.kept import Edits
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.panel import checkbox, text_box
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker, as_picker
from workbench.widgets.pivots import has_pivots
from workbench.widgets.showing import hearing_warnings
from workbench.widgets.stills import Live
from workbench.widgets.training import check_free
from workbench.widgets.words import tokeniser_choice

EMPTY = "an empty list"
MOST_PIVOTS = 300  # on the slider, and among which one is suggested
N_WORDS = 10  # of the lexicon, for each class
N_TEXTS = 3
SHOWN = 6  # of the lists that were handed on, the latest


class PivotList(anywidget.AnyWidget):
    """The list beside what it does. The browser sends the name of one of the edits below, and gets a new `view`."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    view: t.Dict = t.Dict().tag(sync=True)
    suggested = t.Unicode().tag(sync=True)

    def __init__(self, pair: Pair, named: NamedModel, start: list[str] | None, ranked: list[str]) -> None:
        """The list starts from `start` or, with None, from as many of the `ranked` candidates as the slider says."""
        super().__init__()
        self.pair = pair
        self.start = start
        self.ranked = tuple(ranked[:MOST_PIVOTS])
        self.edits = Edits.read(str(pair))
        self.refits = refitter(pair, named)
        self.selected = ""
        self.texts = pair.target.texts or sample(pair.target.unlabeled)
        self.terms = named.part.linear_terms(self.texts)
        self.first = self.refits.fit(start or ranked[: PivotProfiles.n_pivots])  # what changes are measured from
        words = self.refits.beliefs(self.first).words
        self.is_listed = (words.domains([]) == "target") & list(map(is_one_word, words.names))
        self.refits.profiler.columns(self.ranked)
        self.on_msg(self._edited)
        self.refresh()

    @property
    def unedited(self) -> list[str]:
        return list(self.ranked[: self.edits.n_pivots]) if self.start is None else self.start

    @property
    def pivots(self) -> list[str]:
        return self.edits.applied_to(self.unedited)

    # The edits

    def strike(self, name: str) -> None:
        """Strike a pivot out, or put it back."""
        self.edits.struck = sorted(set(self.edits.struck) ^ {name})

    def add(self, typed: str) -> None:
        names = listed(self.refits.profiler.problem, [name.strip() for name in typed.split(",") if name.strip()])
        self.edits.added = list(dict.fromkeys(self.edits.added + names))
        self.edits.struck = [name for name in self.edits.struck if name not in names]

    def resize(self, n_pivots: int) -> None:
        self.edits.n_pivots = n_pivots

    def select(self, name: str) -> None:
        self.selected = "" if name == self.selected else name

    def undo(self, _: object) -> None:
        self.edits = Edits()

    def _edited(self, _: object, message: list[Any], buffers: object) -> None:
        self.edit(*message)

    def edit(self, what: str, value: Any = None) -> None:
        """Make one of the edits, store it, and show what it does."""
        edits = {one.__name__: one for one in (self.strike, self.add, self.resize, self.select, self.undo)}
        with hearing_warnings() as said:
            try:
                edits[what](value)
                self.edits.write(str(self.pair))
            except (ValueError, OSError) as error:
                warnings.warn(str(error), stacklevel=1)
        self.refresh(" ".join(said))

    # What is shown

    def refresh(self, remark: str = "") -> None:
        pivots = self.pivots
        model = self.refits.fit(pivots) if pivots else None
        classes = list(map(str, self.first.classes_))
        view = {
            "number": self.view.get("number", 0) + 1,  # so that every edit gets an answer
            "remark": remark or ("" if model else "The list is empty. Add a pivot."),
            "slider": [self.edits.n_pivots, len(self.ranked)] if self.start is None else None,
            "classes": list(zip(classes, shades(classes), strict=True)),
            "rows": self._rows(model),
            "selected": self.selected,
        }
        if model:
            view |= {"scores": self._scores(model), "lexicon": self._lexicon(model), "texts": self._texts(model)}
        self.view = view
        self.suggested = (model and self.refits.suggestion(model, self.ranked)) or ""  # slower, so it comes after

    def _rows(self, model: PivotProfiles | None) -> list[tuple[str, str, int, float | None]]:
        """Each pivot, as it is written, with the class that it leans to in the source and its coefficient's size."""
        names = [name for name in self.edits.added[::-1] if name not in self.unedited] + self.unedited
        if not names:
            return []
        problem = self.refits.profiler.problem
        leans = log_rates(problem.labeled_ngrams.binary(names), problem.y).argmax(axis=1).tolist()
        counts = dict(zip(model.pivots_, np.ptp(model.coef_, axis=1).tolist(), strict=True)) if model else {}
        return list(zip(names, as_written(self.pair, names), leans, map(counts.get, names), strict=True))

    def _scores(self, model: PivotProfiles) -> list[tuple[str, float, float]]:
        titles = {"source": "Source, held out", "target": "Target (for analysis only)"}
        before = self.refits.right(self.first)
        now = self.refits.right(model)
        return [(titles[side], now[side].mean(), now[side].mean() - before[side].mean()) for side in now]

    def _lexicon(self, model: PivotProfiles) -> dict[str, object]:
        """The target's own sure words that hold no pivot: the most telling, or those of a selected pivot."""
        beliefs = self.refits.beliefs(model)
        rows = beliefs.order[(self.is_listed & beliefs.is_sure)[beliefs.order]]
        title = "The target's most telling words"
        if self.selected in model.pivots_:
            rows = rows[rows < len(model.names_)]
            column = model.pivots_.index(self.selected)
            goes_with = model.profiles_[rows, column]
            rows = rows[np.argsort(-goes_with, kind="stable")[: min(2 * N_WORDS, np.sum(goes_with > 0))]]
            title = f"The target's words that go most with “{self.selected}”"
        rows = rows[~hold_a_pivot([beliefs.words.names[row] for row in rows], model.pivots_)]
        lists = []
        for number in range(len(model.classes_)):
            own = rows[beliefs.winners[rows] == number][:N_WORDS]
            names = as_written(self.pair, [beliefs.words.names[row] for row in own])
            lists.append(list(zip(names, leads(beliefs.weights[own]).tolist(), strict=True)))
        return {"title": title, "lists": lists}

    def _texts(self, model: PivotProfiles) -> dict[str, object]:
        """The target's texts whose class has changed, or else a selected pivot in use."""
        if self.selected:
            uses = in_use(self.pair, self.selected, 2, 45, tokenizer=model.tokenizer)
            lines = [(row[0], "".join(row[1:])) for row in uses.itertuples(index=False)]
            return {"title": f"“{self.selected}” in use", "lines": lines}
        before, now = (self.refits.logits(one, self.terms).argmax(axis=1) for one in (self.first, model))
        changed = np.flatnonzero(before != now)
        labels = self.pair.target.labels
        lines = []
        for row in sorted(changed, key=lambda row: len(self.texts[row]))[:N_TEXTS]:
            answer = model.classes_[now[row]]
            verdict = "" if not labels else ", rightly" if answer == labels[row] else ", wrongly"
            lines.append((f"now {answer}{verdict}", excerpt(self.texts[row], 110)))
        return {"title": f"{len(changed):,} of {len(now):,} target texts have changed class", "lines": lines}

    def still(self) -> str:
        scores = "; ".join(f"{title}: {accuracy:.3f}" for title, accuracy, _ in self.view.get("scores", []))
        names = ", ".join(itertools.islice(as_written(self.pair, self.pivots), 30))
        return f"<p>{len(self.pivots)} pivots. {scores}</p><p>{escape(names)}…</p>"


class PivotEditor(Live):
    """`pivots` is the list as it stands, for `pivots=`, and `results` the table of the last model that got it.

    The edits are stored for each pair, so they outlive the kernel.
    """

    def __init__(self, picker: PairPicker | Pair) -> None:
        picker = as_picker(picker)
        self.list: PivotList | None = None
        self.tried: dict[tuple[str, str], dict[str, list[str]]] = {}  # by pair and model
        self.results: pd.DataFrame | None = None
        self.model = picker.models("Hand the list to", "ae-scl-sr", has_pivots)
        self.trainer = picker.follow(self._train, {"model": self.model}, button="Train")
        naming = {"name": text_box("Keep that model as", "edited"), "replace": checkbox("Replace one of that name")}
        self.keeper = picker.follow(self._keep, naming, button="Keep")
        starts = [(name, name) for name in [*RULES, EMPTY]]
        self.controls = {
            "start": picker.models("Start from", "mutual-information", has_pivots, starts),
            "tokenizer": tokeniser_choice(),
        }
        self.panel = picker.follow(self._draw, self.controls)
        super().__init__([self.panel, self.trainer, self.keeper])

    @property
    def pivots(self) -> list[str]:
        self.panel.catch_up()
        return self.list.pivots if self.list else []

    def _draw(self, pair: Pair, start: str, tokenizer: str) -> Iterator[object]:
        self.list = None
        own: list[str] | None = [] if start == EMPTY else None
        self.settings: dict[str, object] = {"tokenizer": tokenizer} if tokenizer else {}
        if start not in (*RULES, EMPTY):
            origin = pair.models.with_pivots(start, **self.settings)
            own = origin.pivots
            self.settings = {"tokenizer": origin.tokenizer} if origin.tokenizer else {}
        with warnings.catch_warnings(action="ignore", category=TooFewPivots):  # the slider shows how many there are
            named = pair.models.get("pivot-profiles", **self.settings)
        ranked = candidates(pair.problem(named.tokenizer), named.part.floor, start if start in RULES else None)
        self.list = PivotList(pair, named, own, ranked)
        self.list.observe(self._list_changed, "view")
        self.trainer.revise("the list has changed")
        yield self.list

    def _list_changed(self, _: object) -> None:
        self.trainer.revise("the list has changed")
        self.panel.update_stills()

    def _base(self, pair: Pair) -> NamedModel:
        if not self.pivots:
            raise ValueError("There is no list to train with. List at least one pivot.")
        return pair.models.with_pivots(self.model.value, **self.settings)

    def _train(self, pair: Pair, model: str) -> Iterator[object]:
        base = self._base(pair)
        tried = self.tried.setdefault((str(pair), base.title), {})
        new_name = f"list {len(tried) + 1} ({len(self.pivots)} pivots)"
        name = next((name for name, old in tried.items() if old == self.pivots), new_name)
        earlier = [(other, old) for other, old in tried.items() if other != name][1 - SHOWN :]
        self.results = table = try_pivots(pair, {"as fitted": base.pivots, **dict(earlier), name: self.pivots}, base)
        tried[name] = self.pivots
        for row in table[table.list == name].to_dict("records"):
            yield (
                f"{base.title} with {name}. On the {row['tested on']}: {row['accuracy']:.3f}, a change of "
                f"{row['change']:+.3f} ({row['change low']:+.3f} to {row['change high']:+.3f})."
            )
        yield from (word_figures.try_pivots(table), table)
        lines = [
            f"pivots = {self.pivots!r}",
            f"fitted = list(wb.pivot_table(pair, {base.code})['n-gram'])",
            f"table = wb.try_pivots(pair, {{'as fitted': fitted, 'edited': pivots}}, {base.code})",
            "wb.word_figures.try_pivots(table)",
        ]
        yield Code(pair, "\n".join(lines), base)

    def _keep(self, pair: Pair, name: str, replace: bool) -> Iterator[str]:
        base = self._base(pair)
        earlier = check_free(pair, name, replace)
        if base.part is base.model and not callable(base.tokenizer):
            pair.keep(name, self.model.value, pivots=self.pivots, **self.settings)
        else:  # a search or a pipeline, or one that holds code
            pair.add(name, with_list(base, self.pivots))
        yield f"{base.title} with {len(self.pivots):,} listed pivots is now “{name}” in every menu of models{earlier}."


pivot_editor = PivotEditor
