"""A hundred labels well spent: which target texts to label, the model that they give, and how good it is."""

import copy
import os
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.features.problem import as_texts, encode_labels
from workbench.labelling import audit as figures
from workbench.labelling.batches import read_batch
from workbench.labelling.book import LabelBook
from workbench.methods.base import checksums
from workbench.methods.char_ngrams import CharNGrams
from workbench.methods.pseudo_labels import balancing_weights
from workbench.storage.folders import user_path

RESERVED = 500  # texts, or a third of the pool, are kept for audits and not proposed for training
N_GROUPS = 40  # of similar texts
FIRST, EVERY = 10, 5  # the first ten labels explore a new group, and then every fifth
TARGET_WEIGHT = 10  # of a label in the target
SHARPEN = 3  # the teacher is less sure than it is right, so its scores are scaled by this to estimate the class shares
SOURCE_WEIGHT = 1000  # of all the source's labels together, at most; one of them weighs a half at most


def _plain(label: Any) -> str:
    return unicodedata.normalize("NFKC", str(label)).casefold()


class LabelLoop:
    """Label the texts that `next` proposes, and `model` learns from them and from the source.

    With a `name` or a `path`, each label is on disk as soon as it is given, and a loop with the same one resumes.

    >>> loop = LabelLoop("synthetic/novels", "synthetic/gadgets")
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
    ) -> None:
        self.source, self.target = (load_domain(side) if isinstance(side, str) else side for side in (source, target))
        self.seed, self._pool = seed, as_texts(self.target.unlabeled, "target.unlabeled")
        if not self._pool:
            raise ValueError(f"{self.target.name} has no unlabeled texts to label. Read it with label=False.")
        if name is not None and (path is not None or not name.strip()):
            raise ValueError("Give the labels either a name that is not blank, or a path.")
        self.path = user_path("labels", name, ".json") if name else Path(path).expanduser().resolve() if path else None
        self._book = LabelBook(self._pool, self.path, name or self.target.name)
        # Audits follow one random order, fixed in advance. So they are a fair sample whatever else is labeled.
        self._order: list[int] = np.random.default_rng(seed).permutation(len(self._pool)).tolist()
        self._reserved = min(RESERVED, len(self._pool) // 3)
        self._sample = self._order[self._reserved :][: CharNGrams.max_pool]  # the rows that are read and proposed
        self._fitted: tuple[dict[int, Any], CharNGrams] | None = None

    def __repr__(self) -> str:
        return f"LabelLoop({self.source.name} → {self.target.name}: {self.tally()})"

    def tally(self) -> str:
        return f"{len(self._given(audit=False))} chosen labels, {len(self._given(audit=True))} audit labels"

    # Asking

    def next(self, n: int = 10, audit: bool = False) -> pd.DataFrame:
        """The `n` texts most worth labelling, or `n` random ones for an `audit`, by position in `target.unlabeled`.

        A text comes again until it is labeled or skipped. The model's guess is not shown, lest it sway the label.
        """
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n is a number of texts, such as 10, not {n!r}.")
        answered = self._book.answers()
        if audit:
            with self._book.editing():
                rows = [row for row in dict.fromkeys(self._book.audit + self._order) if row not in answered][:n]
                self._book.audit = list(dict.fromkeys(self._book.audit + rows))
        else:
            rows = self._choose(n, {*answered, *self._book.audit})
        return pd.DataFrame({"text": [self._pool[row] for row in rows]}, pd.Index(rows, int, name="row"))

    def _choose(self, n: int, taken: set[int]) -> list[int]:
        """Mostly the texts that the model is least sure of, from different groups. But it cannot doubt a class that it
        has never met, so some are the most typical text of a group that has no label yet."""
        given = self._given(audit=False)
        table = self._groups.assign(text=[self._pool[row] for row in self._sample], margin=0.0)
        if len({*self.source.labels, *given.values()}) > 1:
            scores = np.sort(self._teacher(given)[1], axis=1)
            table["margin"] = scores[:, -1] - scores[:, -2]
        visited = table.group[table.index.isin(given)]
        table = table[~table.text.isin({self._pool[row] for row in taken})].drop_duplicates("text")
        unvisited = table[~table.group.isin(visited)].sort_values(["size", "distance"], ascending=[False, True])
        turns = sum(turn < FIRST or turn % EVERY == 0 for turn in range(len(given), len(given) + n))
        exploring = unvisited.drop_duplicates("group").index[:turns]
        doubtful = table.drop(exploring).nsmallest(5 * n, "margin")
        varied = doubtful.groupby("group").cumcount().sort_values(kind="stable").index
        rest = (row for row in reversed(self._order) if row not in taken)  # when the sample runs out
        return list(dict.fromkeys([*exploring.tolist(), *varied.tolist(), *rest]))[:n]

    @cached_property
    def _groups(self) -> pd.DataFrame:
        """For each row of the sample: its k-means group, that group's size, and the distance to its centre."""
        reader, _, pool = self._read
        vectors = normalize(randomized_svd(reader.weighted(pool), 30, n_iter=2, random_state=self.seed)[0])
        with warnings.catch_warnings(action="ignore"):  # repeated texts may leave some groups empty
            distances = KMeans(min(N_GROUPS, len(vectors)), n_init=1, random_state=self.seed).fit_transform(vectors)
        group = distances.argmin(axis=1)
        columns = {"group": group, "size": np.bincount(group)[group], "distance": distances.min(axis=1)}
        return pd.DataFrame(columns, self._sample)

    # Answering

    def label(self, labels: Mapping[int, Any] | pd.Series) -> None:
        """Take {row: label}. A label may be a new class, or correct an earlier one. None skips the row."""
        step: dict[int, Any] = {}
        classes = self.classes
        for row, label in dict(labels).items():
            if not isinstance(row, Integral) or not 0 <= int(row) < len(self._pool):
                raise ValueError(f"{row!r} is not a row of the pool, which has rows 0 to {len(self._pool) - 1:,}.")
            step[int(row)] = self._as_class(label, classes)
        with self._book.editing():
            self._book.steps += [step] * bool(step)

    def _as_class(self, label: Any, classes: list[Any]) -> Any:
        """The class that a label means, in whatever case it was typed. A new one is added to `classes`."""
        label = label.item() if isinstance(label, np.generic) else label.strip() if isinstance(label, str) else label
        if pd.isna(label) is True or label == "":
            return None
        if label in set(classes):
            return classes[classes.index(label)]
        spellings = self.source.origin.spellings if self.source.origin else {}
        for known in classes:
            if _plain(label) in (_plain(known), _plain(spellings.get(known, known))):
                return known
        classes.append(label)
        return label

    def skip(self, rows: int | Iterable[int]) -> None:
        """Leave rows without a label, and do not propose them again."""
        self.label(dict.fromkeys(rows if isinstance(rows, Iterable) else [rows]))

    def undo(self) -> list[int]:
        """Take back the last call of `label`, `skip` or `read_sheet`, and return its rows."""
        with self._book.editing():
            return list(self._book.steps.pop()) if self._book.steps else []

    def sheet(self, n: int = 50, audit: bool = False) -> pd.DataFrame:
        """`next`, with an empty column for the labels: a table for `save_table`, and later for `read_sheet`."""
        return self.next(n, audit).assign(label="").reset_index()

    def read_sheet(self, path: str | os.PathLike) -> int:
        """Take the labels from a filled-in `sheet`, and return their number. An empty cell leaves its row open."""
        before = self.classes
        self.label(labels := read_batch(Path(path).expanduser(), self._pool))
        if new := ", ".join(repr(label) for label in self.classes if label not in before):
            warnings.warn(f"The sheet has new classes: {new}. If those are slips of the pen, undo it.", stacklevel=2)
        return len(labels)

    def _given(self, audit: bool) -> dict[int, Any]:
        answers, drawn = self._book.answers(), set(self._book.audit)
        return {row: label for row, label in sorted(answers.items()) if label is not None and (row in drawn) == audit}

    @property
    def labels(self) -> pd.DataFrame:
        """Every row that was answered, in order: its `text`, its `label` (None if skipped), and if it is an `audit`."""
        answers, drawn = self._book.answers(), set(self._book.audit)
        rows = [(self._pool[row], label, row in drawn) for row, label in answers.items()]
        index = pd.Index(list(answers), int, name="row")
        return pd.DataFrame(rows, index, ["text", "label", "audit"], object).astype({"audit": bool})

    @property
    def classes(self) -> list[Any]:
        """The source's classes, then any new ones in the order in which they were found."""
        found = [label for label in self._book.answers().values() if label is not None]
        return list(dict.fromkeys([*sorted(set(self.source.labels), key=str), *found]))

    # Learning

    @cached_property
    def _read(self) -> tuple[CharNGrams, sparse.csr_array, sparse.csr_array]:
        reader = CharNGrams(random_state=self.seed)
        return reader, *reader.read(as_texts(self.source.texts), [self._pool[row] for row in self._sample])

    def _teacher(self, given: dict[int, Any]) -> tuple[CharNGrams, np.ndarray]:
        """A classifier of the source and the `given` labels, and its scores of the sample."""
        reader, source, pool = self._read
        model, n = copy.copy(reader), len(self.source.texts)
        model.classes_, y = encode_labels([*self.source.labels, *given.values()])
        equal = np.full(len(model.classes_), 1 / len(model.classes_))
        weights = np.append(
            min(SOURCE_WEIGHT / max(n, 1), 0.5) * balancing_weights(y[:n], equal),
            TARGET_WEIGHT * np.sqrt(balancing_weights(y[n:], equal)),
        )
        counts = sparse.vstack([source, model.count([self._pool[row] for row in given])], format="csr")
        return model, model.learn_labels(counts, y, weights, pool, n_target=len(given))

    @property
    def model(self) -> CharNGrams:
        """NamedModel on the source, the pool and the chosen labels so far. It has never seen an audit label."""
        given = self._given(audit=False)
        if self._fitted is None or self._fitted[0] != given:
            if len({*self.source.labels, *given.values()}) < 2:
                raise ValueError("A model needs labels of two classes. Label some more texts first.")
            (model, scores), pool = self._teacher(given), self._read[2]
            if len(given) < FIRST:  # too few to tell the class shares
                model.adapt(pool, scores, None, self.seed)
            else:
                model.adapt(pool, scores, softmax(SHARPEN * scores, axis=1).mean(axis=0), self.seed)
            model.trained_on_ = checksums([*self.source.texts, *(self._pool[row] for row in given)])
            self._fitted = given, model
        return copy.copy(self._fitted[1])

    def estimate(self) -> pd.DataFrame:
        """How good `model` is on the target, and the class shares, with 95% intervals, from the audit labels alone."""
        if not (given := self._given(audit=True)):
            raise ValueError("An estimate takes audit labels, and there are none yet. Label next(100, audit=True).")
        predicted = self.model.predict([self._pool[row] for row in given]).tolist()
        table = figures.estimates(list(given.values()), predicted, self.classes)
        about = f"From {len(given)} audit labels, with 95% intervals: {self.source.name} → {self.target.name}"
        about += f", after {len(self._given(audit=False))} chosen labels."
        asked = self._book.audit[: max(map(self._book.audit.index, given))]
        if passed := len(set(asked) - set(given)):
            about += f" Audit texts passed over: {passed}. If those were the hard ones, these figures are too good."
        table.attrs["about"] = about
        return table
