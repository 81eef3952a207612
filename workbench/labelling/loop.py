"""A hundred labels well spent: which target texts to label, the model that they give, and how good it is.

`simulate_labels` plays the same loop against hidden labels.
"""

import copy
import hashlib
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from numbers import Integral
from pathlib import Path

import numpy as np
import pandas as pd

from workbench import progress
from workbench.aliases import Label
from workbench.corpora.catalogue import as_domain
from workbench.corpora.domain import Domain, as_target
from workbench.corpora.duplicates import essence, exact_groups, first_copies
from workbench.corpora.origin import file_rows
from workbench.features.folds import take
from workbench.features.problem import as_texts
from workbench.features.sentences import Encoder
from workbench.labelling.audit import confusions, estimates, macro_f1
from workbench.labelling.book import LabelBook, plain, read_batch
from workbench.labelling.learner import Learner
from workbench.methods.base import Method
from workbench.reading.joining import predict_table
from workbench.storage.folders import user_path

RESERVED = 500  # texts, or a third of the pool, are kept for audits and not proposed for training
FIRST = 10  # labels, each of which explores a new group of texts
EVERY = 5  # after those, every fifth does
BUDGETS = (0, 20, 50, 100, 300)


def _as_class(label: Label, classes: dict[Label, Label]) -> Label:
    """The class that a label means. `classes` has each under itself and its plain spellings, and gains a new one."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, str):
        label = label.strip()
    if pd.isna(label) is True or label == "":
        return None
    return classes[label] if label in classes else classes.setdefault(plain(label), label)


class LabelLoop:
    """Label the texts that `next` proposes, and `model` learns from them and from the source.

    Parameters
    ----------
    source, target : Domain or str
        The texts to label are those of the target's pool.
    name, path : str, optional
        With either, each label is on disk as soon as it is given, and a loop with the same one resumes. A label belongs
        to its text, so the target may be sorted or extended in between. Labels of another task, which is a source with
        other classes, are refused. Several people may share one `path`.
    seed : int
    encoder : optional
        As in `advise`.

    Examples
    --------
    >>> loop = LabelLoop("synthetic/novels", "synthetic/gadgets", encoder=None)
    >>> loop.label({row: "negative" for row in loop.next(2).index})
    >>> loop
    LabelLoop(synthetic/novels → synthetic/gadgets: 2 chosen labels, 0 audit labels)
    """

    def __init__(
        self,
        source: Domain | str,
        target: Domain | str,
        name: str | None = None,
        path: str | os.PathLike | None = None,
        seed: int = 0,
        *,
        encoder: Encoder | None = "auto",
    ) -> None:
        self.source = as_domain(source)
        self.target = as_target(as_domain(target))
        self.seed = seed
        self._pool = as_texts(self.target.unlabeled, "target.unlabeled")
        if not self._pool:
            raise ValueError(f"{self.target.name} has no unlabeled texts to label. Read it with label=False.")
        if name is not None and (path is not None or not name.strip()):
            raise ValueError("Give the labels either a name that is not blank, or a path.")
        self.path = Path(path).expanduser().resolve() if path else None
        if name:
            self.path = user_path("labels", name, ".json")
        self._book = LabelBook(self.source, self._pool, self.path, name or self.target.name, shared=not name)
        self._row_of = {text: row for row, text in reversed(list(enumerate(self._pool)))}  # its first, if it repeats
        # Audits follow one random order, fixed in advance. So they are a fair sample whatever else is labeled.
        self._order = sorted(self._row_of, key=lambda text: hashlib.sha256(f"{seed} {text!a}".encode()).digest())
        reserved = self._order[: min(RESERVED, len(self._order) // 3)]
        copies = {essence(text) for text in reserved}
        sample = [text for text in self._order if essence(text) not in copies] or self._order
        self._learner = Learner(self.source, self.target, sample, encoder, seed)

    def __repr__(self) -> str:
        return f"LabelLoop({self.source.name} → {self.target.name}: {self.tally()})"

    def tally(self) -> str:
        """How many labels of each kind there are."""
        return f"{len(self._given(audit=False))} chosen labels, {len(self._given(audit=True))} audit labels"

    @property
    def about_encoder(self) -> str:
        """Which encoder the model has, or why it has none."""
        return self._learner.choice.sentence

    # Asking

    def next(self, n: int = 10, audit: bool = False) -> pd.DataFrame:
        """The `n` texts most worth labelling, or `n` random ones for an `audit`, by position in `target.unlabeled`.

        A text comes again until it is labeled or skipped. The model's guess is not shown, lest it sway the label.
        """
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n is a number of texts, such as 10, not {n!r}.")
        texts = self._draw_audit(n) if audit else self._choose(n)
        return pd.DataFrame({"text": texts}, self._rows(texts))

    def _rows(self, texts: Iterable[str]) -> pd.Index:
        return pd.Index([self._row_of[text] for text in texts], int, name="row")

    def _draw_audit(self, n: int) -> list[str]:
        """No copy of a text that the model trains on is drawn."""
        with self._book.editing():
            answered = self._book.answers()
            trained_on = {essence(text) for text in (*self._given(audit=False), *self.source.texts)}
            waiting = (text for text in dict.fromkeys(self._book.audit + self._order) if text in self._row_of)
            fresh = (text for text in waiting if text not in answered and essence(text) not in trained_on)
            texts = list(islice(fresh, n))
            self._book.audit = list(dict.fromkeys(self._book.audit + texts))
        return texts

    def _choose(self, n: int) -> list[str]:
        """Mostly the texts that the model is least sure of, from different groups.

        But it cannot doubt a class that it has never met. So some are the most typical text of a group with no label.
        """
        given = self._given(audit=False)
        taken = {*self._book.answers(), *self._book.audit}
        table = self._learner.groups.assign(margin=0.0)
        if self._learner.can_learn(given):
            scores = np.sort(self._learner.teacher(tuple(given.items()))[1], axis=1)
            table["margin"] = scores[:, -1] - scores[:, -2]
        visited = table.group[table.text.isin(given)]
        table = table[~table.text.isin(taken)].set_index("text")

        unvisited = table[~table.group.isin(visited)].sort_values(["size", "distance"], ascending=[False, True])
        n_exploring = sum(turn < FIRST or turn % EVERY == 0 for turn in range(len(given), len(given) + n))
        exploring = unvisited.drop_duplicates("group").index[:n_exploring]
        unsure = table.drop(exploring).nsmallest(5 * n, "margin")
        varied = unsure.groupby("group").cumcount().sort_values(kind="stable").index
        rest = (text for text in reversed(self._order) if text not in taken)  # when the sample runs out

        audited = {essence(text) for text in self._book.audit}
        in_turn = dict.fromkeys([*exploring, *varied, *rest])
        return list(islice((text for text in in_turn if essence(text) not in audited), n))

    # Answering

    def label(self, labels: Mapping[int, Label] | pd.Series) -> None:
        """Take {row: label}. A label may be a new class, or correct an earlier one. None skips the row."""
        spellings = self.source.origin.spellings if self.source.origin else {}
        classes: dict[Label, Label] = {
            plain(name): label for label in self.classes for name in (label, spellings.get(label, label))
        }
        classes |= {label: label for label in self.classes}
        step = {}
        for row, label in dict(labels).items():
            if not isinstance(row, Integral) or row not in range(len(self._pool)):
                raise ValueError(f"{row!r} is not a row of the pool, which has rows 0 to {len(self._pool) - 1:,}.")
            step[self._pool[row]] = _as_class(label, classes)
        self._book.add(step)

    def skip(self, rows: int | Iterable[int]) -> None:
        """Leave rows without a label, and do not propose them again."""
        self.label(dict.fromkeys(rows if isinstance(rows, Iterable) else [rows]))

    def undo(self) -> list[int]:
        """Take back your last call of `label`, `skip` or `read_sheet`, and return its rows.

        A `path` may be a colleague's too. So there, only the calls on this very loop can be taken back.
        """
        return [self._row_of[text] for text in self._book.undo() if text in self._row_of]

    def file_rows(self, rows: Iterable[int]) -> list[int]:
        """Where these rows of the pool stand in your file, counted as a spreadsheet does."""
        numbers = file_rows(self.target)[len(self.target.texts) :]
        return [numbers[row] for row in rows]

    def sheet(self, n: int = 50, audit: bool = False) -> pd.DataFrame:
        """`next`, for `save_table` and later `read_sheet`: the `row` in your file, the `text`, an empty `label`."""
        asked = self.next(n, audit)
        return pd.DataFrame({"row": self.file_rows(asked.index), "text": list(asked.text), "label": ""})

    def read_sheet(self, path: str | os.PathLike, encoding: str | None = None) -> int:
        """Take the labels from a filled-in `sheet`, and return their number. An empty cell leaves its row open."""
        before = self.classes
        pool = dict(zip(map(str, self.file_rows(range(len(self._pool)))), self._pool, strict=True))
        labels = read_batch(Path(path).expanduser(), pool, encoding)
        self.label({self._row_of[text]: label for text, label in labels.items()})
        new = ", ".join(repr(label) for label in self.classes if label not in before)
        if new:
            warnings.warn(f"The sheet has new classes: {new}. If those are slips of the pen, undo it.", stacklevel=2)
        return len(labels)

    def _answers(self) -> dict[str, Label]:
        return {text: label for text, label in self._book.answers().items() if text in self._row_of}

    def _labeled(self) -> dict[str, Label]:
        return {text: label for text, label in self._answers().items() if label is not None}

    def _given(self, audit: bool) -> dict[str, Label]:
        """The labels of one kind. A label of a copy of an audit text is of neither: the model must not learn it."""
        labeled = sorted(self._labeled().items())
        drawn = set(self._book.audit)
        if audit:
            return {text: label for text, label in labeled if text in drawn}
        audited = set(map(essence, drawn))
        return {text: label for text, label in labeled if essence(text) not in audited}

    @property
    def labels(self) -> pd.DataFrame:
        """Every row that was answered, in order: its `text`, its `label` (None if skipped), and if it is an `audit`."""
        answers = self._answers()
        drawn = set(self._book.audit)
        rows = [(text, label, text in drawn) for text, label in answers.items()]
        return pd.DataFrame(rows, self._rows(answers), ["text", "label", "audit"], object).astype({"audit": bool})

    @property
    def classes(self) -> list[Label]:
        """The source's classes, then any new ones in the order in which they were given."""
        return list(dict.fromkeys([*sorted(set(self.source.labels), key=str), *self._labeled().values()]))

    # Learning

    @property
    def model(self) -> Method:
        """The advised model, improved by the chosen labels so far. It has never seen an audit label."""
        given = tuple(self._given(audit=False).items())
        return copy.copy(self._learner.model(given))

    def predictions(self) -> pd.DataFrame:
        """As `predict_table`, for the whole target. A row that you labeled has your label, and `labeled by` says so."""
        own = dict(zip(self.target.texts, self.target.labels, strict=True)) | self._labeled()
        return predict_table(self.model, self.target, self.source, labels=own)

    def estimate(self) -> pd.DataFrame:
        """How good `model` is on the target, and the class shares, from the audit labels alone.

        Returns
        -------
        DataFrame
            The `estimate` of each measure, with its 95% interval from `low` to `high`. The row "accuracy before any
            label" is that of the advised model on the same texts.
        """
        audited = self._given(audit=True)
        if not audited:
            raise ValueError("An estimate takes audit labels, and there are none yet. Label next(100, audit=True).")
        texts = list(audited)
        start = self._learner.start
        before = start and start.predict(texts).tolist()
        table = estimates(list(audited.values()), self.model.predict(texts).tolist(), self.classes, before)
        table.attrs["about"] = self._about_estimate(audited)
        return table

    def _about_estimate(self, audited: dict[str, Label]) -> str:
        about = f"From {len(audited)} audit labels, with 95% intervals: {self.source.name} → {self.target.name}"
        about += f", after {len(self._given(audit=False))} chosen labels. {self.about_encoder}"
        asked = self._book.audit[: max(map(self._book.audit.index, audited))]
        n_passed = len(set(asked) & set(self._row_of) - set(audited))
        if n_passed:
            about += f" Audit texts passed over: {n_passed}. If those were the hard ones, these figures are too good."
        if self._book.pool_has_changed:
            about += (
                " The pool has changed since the audit began. Its earlier labels are a fair sample of the texts that "
                "were there then, and say nothing of those added since."
            )
        return about


# The loop played against hidden labels: what choosing them is worth, and what the source is


def play(loop: LabelLoop, answers: Sequence[Label], budgets: Sequence[int], chosen: bool = True) -> Iterator[int]:
    """Label in batches of ten, larger after the first hundred, and pause at each budget that the pool allows."""
    order = np.random.default_rng([loop.seed, 1]).permutation(len(answers))
    done = 0
    for budget in (budget for budget in sorted(budgets) if budget <= len(answers)):
        while done < budget:
            size = min(10 if done < 100 else done // 3, budget - done)
            loop.label({row: answers[row] for row in (loop.next(size).index if chosen else order[done : done + size])})
            done += size
        yield budget


def simulate_labels(
    source: Domain,
    target: Domain,
    budgets: Sequence[int] = BUDGETS,
    seeds: Sequence[int] = (0, 1),
    answers: Sequence[Label] | None = None,
    *,
    encoder: Encoder | None = "auto",
) -> pd.DataFrame:
    """Accuracy and macro-F1 on the target's labeled texts after each budget of labels, for each of four strategies.

    Parameters
    ----------
    source, target : Domain
    budgets, seeds : lists of int
    answers : list, optional
        The labels of `target.unlabeled`. Without them, half of the labeled texts serve as the pool.
    encoder : optional
        As in `advise`.

    Returns
    -------
    DataFrame
        `strategy`, `seed`, the number of `labels`, `accuracy` and `macro-F1`.
    """
    name = f"{source.name} → {target.name}"
    if answers is None:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(first_copies(exact_groups(target.texts))))
        test_rows, pool_rows = np.split(rows, [len(rows) // 2])
        pool, answers = take(target, pool_rows)
        target = Domain(target.name, *take(target, test_rows), pool)
    if len(target.texts) < 20 or len(answers) != len(target.unlabeled):
        raise ValueError(
            f"A simulation needs 40 labeled texts of {target.name}, or an answer for each text of its pool."
        )
    scores = []
    runs = list(product(seeds, [source, Domain("nothing", [], [])]))
    for done, (seed, known) in enumerate(runs):
        progress.announce("Simulating labels", done, len(runs))
        loop = LabelLoop(known, target, seed=seed, encoder=encoder)
        for choice in ("chosen", "random"):
            strategy = f"{choice}, {'with the source' if known is source else 'target only'}"
            for budget in play(loop, answers, budgets, choice == "chosen"):
                classes = loop.classes
                if classes:
                    predicted = (
                        loop.model.predict(target.texts).tolist() if classes[1:] else classes * len(target.texts)
                    )
                    counts = confusions(target.labels, predicted, list(dict.fromkeys(classes + target.labels)))
                    scores.append((strategy, seed, budget, counts.trace() / counts.sum(), macro_f1(counts)))
            while loop.undo():  # it has read the texts already, and serves again
                pass
    table = pd.DataFrame(scores, columns=["strategy", "seed", "labels", "accuracy", "macro-F1"])
    table.attrs = {"pair": name, "about": f"Simulated labelling, {name}"}
    return table
