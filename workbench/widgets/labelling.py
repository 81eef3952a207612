"""Labelling by keyboard or by spreadsheet, and a simulation of it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as w
import pandas as pd
import traitlets as t

from workbench.analysis.label_curves import worth
from workbench.charts.figures import label_curves
from workbench.export import saving as export
from workbench.labelling.loop import BUDGETS, LabelLoop, simulate_labels
from workbench.pair.pair import Pair
from workbench.widgets.advice import prediction_downloads
from workbench.widgets.own_data import ENCODINGS
from workbench.widgets.panel import WIDE, Panel, choice, slider, text_box
from workbench.widgets.parts import Code, paragraph
from workbench.widgets.picker import PairPicker
from workbench.widgets.save import Save, sentence
from workbench.widgets.upload import Upload, uploaded

BATCH = 10  # labels between two refits
ASKS_FOR_ENCODING = re.compile(r"[A-Z][^.]*encoding=.*")  # the last sentence of such an error


class Card(anywidget.AnyWidget):
    """The text to label now. `audit` says which kind is asked for, and `changes` counts what was done to the labels."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    card = t.Any().tag(sync=True)
    audit = t.Bool()
    changes = t.Int()

    def __init__(self, loop: LabelLoop) -> None:
        super().__init__()
        self.loop = loop
        self.queue: list[int] = []
        self.turn = 0
        self.on_msg(lambda _, message, buffers: self.act(**message))
        self.observe(lambda _: self.restart(), "audit")
        self.restart()

    def still(self) -> str:
        return paragraph(self.loop.tally())

    def restart(self, status: str = "Click the text, then use the keys.") -> None:
        self.queue = []
        self._advance(status)

    def act(self, turn: int, action: str, value: object = None) -> None:
        try:
            if turn != self.turn:
                raise ValueError("The text changed just before that key, so it was not taken.")
            self._advance(self._undo() if action == "undo" else self._answer(action, value))
        except (Exception, KeyboardInterrupt) as error:
            self._show(sentence(error), problem=True)

    def _answer(self, action: str, value: Any) -> str:
        if not self.queue:
            raise ValueError("There is no text to label.")
        self.loop.label({self.queue[0]: self.classes[value] if action == "label" else value})
        row = self.queue.pop(0)
        self.changes += 1
        if action == "skip":
            return f"Skipped row {self._in_file(row)}."
        return f"Row {self._in_file(row)} is {self.loop.labels.label[row]}. Saved."

    def _in_file(self, row: int) -> int:
        return self.loop.file_rows([row])[0]

    def _undo(self) -> str:
        before = self.loop.labels
        rows = self.loop.undo()
        if not rows:
            return "There is nothing to undo."
        self.changes += 1
        if len(rows) == 1 and before.audit[rows[0]] == self.audit and rows[0] not in self.loop.labels.index:
            self.queue.insert(0, rows[0])
        return (
            f"Took back the answer for row {self._in_file(rows[0])}."
            if len(rows) == 1
            else f"Took back {len(rows)} answers."
        )

    def _advance(self, status: str) -> None:
        answered = self.loop.labels.index
        self.queue = [row for row in self.queue if row not in answered]
        self.queue = self.queue or self.loop.next(1 if self.audit else BATCH, self.audit).index.tolist()
        self._show(status)

    def _show(self, status: str, problem: bool = False) -> None:
        self.turn += 1
        self.classes = self.loop.classes
        place = (
            f"{'Audit text' if self.audit else 'Chosen text'}, row {self._in_file(self.queue[0])}"
            if self.queue
            else "Done"
        )
        text = self.loop.target.unlabeled[self.queue[0]] if self.queue else "No text of this kind is left."
        self.card = {
            "turn": self.turn,
            "heading": f"{place} · {self.loop.tally()}",
            "text": text,
            "classes": list(map(str, self.classes)),
            "status": status,
            "problem": problem,
        }


def _card(card: Card) -> Iterator[object]:
    """Which kind of text to ask for, the card, and the same by spreadsheet."""

    def kind(audit: bool) -> Iterator[str]:
        card.audit = audit
        yield "Audit labels measure the model, and never train it." if audit else "Chosen labels train the model."

    def batch(size: int) -> Iterator[Save]:
        def file(kind: str, _: object) -> bytes:
            return export.table_bytes(card.loop.sheet(size, card.audit), kind)

        yield Save("batch", file, ["xlsx", "csv"], label="Download them, to fill in the column “label”, as")

    def take(upload: tuple, encoding: str) -> Iterator[str]:
        if not upload:
            return
        with uploaded(upload, "Upload it in parts.") as file:
            try:
                count = card.loop.read_sheet(file, encoding or None)
            except ValueError as error:  # the file stays, and another encoding reads it again
                raise ValueError(ASKS_FOR_ENCODING.sub("Try the entries of the “Encoding” box.", str(error))) from error
        uploader.value = ()  # or the same file could not come twice
        card.changes += 1
        card.restart("Undo takes back the whole sheet.")
        yield f"Took {count} labels from {file.name}."

    kinds = [("Chosen texts, to train on", False), ("Random texts, to audit", True)]
    uploader = Upload("Upload the filled-in batch")
    yield Panel(kind, {"audit": w.ToggleButtons(options=kinds, style={**WIDE, "button_width": "auto"})})
    yield card
    yield Panel(batch, {"size": slider("Or label in a spreadsheet. Texts", 50, 10, 300, 10)})
    yield Panel(take, {"upload": uploader, "encoding": choice("Encoding", ENCODINGS)})


def labeller(picker: PairPicker) -> Panel:
    """Label the picker's target. The labels are kept under the target's name, or under another that you type."""

    def draw(pair: Pair, name: str) -> Iterator[object]:
        name = name.strip() or pair.target.name
        loop = LabelLoop(pair.source, pair.target, name=name)
        card = Card(loop)

        def results() -> Iterator[object]:
            labels = loop.labels
            by_file_row = labels.set_axis(pd.Index(loop.file_rows(labels.index), name="row"))
            yield pair.about(by_file_row.iloc[::-1], "Your labels")
            lines = f"loop = wb.LabelLoop(pair.source, pair.target, name={name!r})"
            if labels.query("audit").label.notna().any():
                yield loop.estimate()
                lines += "\ntable = loop.estimate()"
            else:
                yield "There are no audit labels yet, so nothing is known of how good this model is."
            predictions = pair.about(loop.predictions(), "Predictions, with your own labels where you gave any")
            yield from prediction_downloads(predictions, loop.model, pair)
            yield Code(pair, f"{lines}\npredictions = loop.predictions()")

        outcome = Panel(results, button="Estimate and predict", subject=lambda: f"{pair}: {loop.tally()}")
        card.observe(lambda _: outcome.revise("the labels have changed"), "changes")
        yield f"Each label is saved at once, in {loop.path}. {loop.about_encoder}"
        yield from (*_card(card), outcome)

    name = text_box("Keep the labels as", width="380px")
    name.placeholder = "the target's name"
    return picker.follow(draw, {"name": name}, button="Start or resume")


def label_simulator(picker: PairPicker) -> Panel:
    """What labels would be worth on the picker's pair, played against the target's known labels."""

    def draw(pair: Pair, most: int, seeds: int) -> Iterator[object]:
        budgets = [budget for budget in BUDGETS if budget <= most]
        curves = simulate_labels(pair.source, pair.target, budgets, range(seeds))
        call = f"table = wb.simulate_labels(pair.source, pair.target, {budgets}, seeds=range({seeds}))"

        def plot(measure: str) -> Iterator[object]:
            yield from (label_curves(curves, measure), worth(curves, measure), curves)
            chart = f"wb.figures.label_curves(table, {measure!r})"
            yield Code(pair, f"{call}\n{chart}")

        yield Panel(plot, {"measure": choice("Measure", ["accuracy", "macro-F1"])})

    controls = {"most": choice("Labels, up to", BUDGETS[2:], 100), "seeds": slider("Seeds", 2, 1, 5)}
    return picker.follow(draw, controls, button="Simulate")
