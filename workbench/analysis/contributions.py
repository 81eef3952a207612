"""What each n-gram adds to a model's scores: exactly if the model is linear, and otherwise by deleting words."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from workbench import progress
from workbench.aliases import Classifier
from workbench.analysis import spans
from workbench.features import sentences
from workbench.methods import estimators, sklearn_models
from workbench.methods.base import Term, summed
from workbench.methods.logistic import centred

INTERCEPT = "(intercept)"
BY_DELETION = "estimated by deleting words, so not exact"
LONGEST = 1000  # words of a text that is explained as a whole
PASSAGE = 50  # words at a time, in a longer one
BATCH = 1_000_000  # characters of shortened texts that are scored at a time


@dataclass(frozen=True)
class Contributions:
    """What n-grams add to the scores of some texts. Each text has an entry for its intercept, and one for each n-gram.

    Attributes
    ----------
    names : list of str
        `INTERCEPT`, and then the n-grams. A run of characters is written as `spans.character_name` writes it.
    rows, columns : arrays of int
        For each entry, the position of its text and of its name. They are in the order of the texts.
    amounts : array, entries × classes
        A text's amounts add up to its scores.
    unit : str
        "log-odds", or "margin" if the scores are a decision function.
    caveat : str
        Why the amounts are not exact. It is empty if they are.
    """

    names: list[str]
    rows: np.ndarray
    columns: np.ndarray
    amounts: np.ndarray
    unit: str
    caveat: str = ""

    def of_text(self, row: int) -> pd.DataFrame:
        """One text's n-grams × classes, with the classes numbered."""
        start, end = np.searchsorted(self.rows, [row, row + 1])
        names = [self.names[column] for column in self.columns[start + 1 : end]]
        return pd.DataFrame(self.amounts[start + 1 : end], index=names)


@dataclass(frozen=True)
class LinearScores:
    """A linear model's scores of some texts, as `intercept` plus its `terms`, which all have the same `names`."""

    terms: list[Term]
    intercept: np.ndarray
    unit: str

    @property
    def names(self) -> list[str]:
        return list(self.terms[0].names)

    def scores(self) -> np.ndarray:
        """Texts × classes."""
        return self.intercept + summed(self.terms)

    def presence(self) -> sparse.csr_array:
        """Texts × `names`: 1 where a text has the n-gram."""
        first, *others = [abs(term.values.copy()) for term in self.terms]
        present = sum(others, first)
        present.eliminate_zeros()
        return present.sign().astype(np.float32)

    def contributions(self) -> Contributions:
        """The entries of all the terms, added up for each text and n-gram."""
        present = self.presence()
        texts = np.arange(present.shape[0])
        starts = present.indptr[:-1]
        rows = np.repeat(texts, np.diff(present.indptr) + 1)
        columns = np.insert(present.indices + 1, starts, 0)
        values = np.array([_at_entries(term.values, present) for term in self.terms])
        by_class = np.zeros((len(self.intercept), len(rows)))  # it is filled a class at a time: it may have gigabytes
        for label, intercept in enumerate(self.intercept):
            weights = [term.weights[:, label].take(present.indices) for term in self.terms]
            by_class[label] = np.insert(np.sum(values * weights, axis=0, dtype=float), starts, intercept)
        return Contributions([INTERCEPT, *self.names], rows, columns, by_class.T, self.unit)


def _at_entries(values: sparse.csr_array, present: sparse.csr_array) -> np.ndarray:
    """The value, which may be 0, at each entry of `present`."""
    if np.array_equal(values.indptr, present.indptr) and np.array_equal(values.indices, present.indices):
        return values.data
    joined = values + 1j * present  # the imaginary part keeps the entries whose value is 0
    joined.sort_indices()
    return joined.data.real


def contributions(model: Classifier, texts: list[str]) -> Contributions:
    """What each n-gram adds to a fitted model's scores of the texts."""
    linear = linear_scores(model, texts)
    if linear is None:
        return by_deletion(model, texts)
    return linear.contributions()


def class_columns(model: Classifier) -> pd.Index:
    """The model's labels as column names, whatever their type."""
    return pd.Index(model.classes_.tolist(), dtype=object, tupleize_cols=False)


# Linear models


def linear_scores(model: Classifier, texts: list[str]) -> LinearScores | None:
    """The model's scores of one or more texts as a sum over n-grams, or None if they are not known to be one."""
    try:
        terms, unit = sklearn_models.linear_terms(model, texts)
    except sklearn_models.NotLinear:
        return None
    if unit == "log-odds":
        terms = [replace(term, weights=centred(term.weights)) for term in terms]
        whole = centred(estimators.scores(model, [""], floor=1e-300))
    else:
        whole = estimators.margins(model, [""])
    # An empty text's scores are the intercept, unless a step of the model puts words in it.
    of_empty_text = summed(sklearn_models.linear_terms(model, [""])[0])
    intercept = whole - (centred(of_empty_text) if unit == "log-odds" else of_empty_text)
    return LinearScores(_over_all_names(terms), intercept[0], unit)


def _over_all_names(terms: list[Term]) -> list[Term]:
    """The same terms, each widened to the n-grams of them all."""
    lists = {id(term.names): term for term in terms}  # terms often share one list
    if len(lists) == 1 and not terms[0].characters:
        return terms
    spelled: list[str] = []
    ranges = {}
    for key, term in lists.items():
        ranges[key] = slice(len(spelled), len(spelled) + len(term.names))
        spelled.extend(map(spans.character_name, term.names) if term.characters else term.names)
    all_places, distinct = pd.factorize(np.array(spelled, dtype=object))
    names = distinct.tolist()
    widened = []
    for term in terms:
        places = all_places[ranges[id(term.names)]].astype(term.values.indices.dtype)
        entries = (term.values.data, places[term.values.indices], term.values.indptr)
        weights = np.zeros((len(names), term.weights.shape[1]), term.weights.dtype)
        weights[places] = term.weights
        values = sparse.csr_array(entries, shape=(term.values.shape[0], len(names)))
        widened.append(Term(names, values, weights, term.adapted))
    return widened


# Any other model


def unit_by_deletion(model: Classifier) -> str:
    return "log-odds" if hasattr(model, "predict_proba") else "margin"


def _in_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        if size > BATCH:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text) + 1
    yield batch


def scores_in_batches(model: Classifier, texts: Iterable[str], n_texts: int) -> np.ndarray:
    """Texts × classes: centred log-probabilities, or else margins. Only one batch of the texts is made at a time.

    The model is not asked about a text of which nothing is left. That scores 0.
    """
    scores = np.zeros((n_texts, len(model.classes_)))
    done = 0
    for batch in _in_batches(texts):
        progress.announce("Deleting words", done, n_texts)
        rows = np.flatnonzero([bool(text.strip()) for text in batch])
        if len(rows):
            with sentences.without_storing():
                scores[done + rows] = estimators.scores(model, [batch[row] for row in rows])
        done += len(batch)
    return centred(scores)


def _passages(text: str) -> list[list[str]]:
    """A text as `spans.cut` cuts it or, if it is long, in passages: the work grows with the square of their length."""
    pieces = spans.cut(text)
    if len(pieces) <= 2 * LONGEST + 1:
        return [pieces]
    return [pieces[start : start + 2 * PASSAGE] for start in range(0, len(pieces), 2 * PASSAGE)]


def _as_far_as_read(model: Classifier, texts: list[str]) -> list[str]:
    cutter = getattr(estimators.chosen(model), "characters_read", None)
    return [text[:end] for text, end in zip(texts, cutter(texts), strict=True)] if cutter else texts


def by_deletion(model: Classifier, texts: list[str]) -> Contributions:
    """What each text's scores lose when one of its words is deleted, wherever it stands."""
    read = _as_far_as_read(model, texts)
    passages = [(row, pieces) for row, text in enumerate(read) for pieces in _passages(text)]
    trials = [(place, word) for place, (_, pieces) in enumerate(passages) for word in spans.distinct_words(pieces)]
    asked = itertools.chain(
        ("".join(pieces) for _, pieces in passages),
        (spans.without(passages[place][1], word) for place, word in trials),
    )
    whole = centred(estimators.scores(model, texts))
    of_passages, shortened = np.split(scores_in_batches(model, asked, len(passages) + len(trials)), [len(passages)])

    lost = pd.DataFrame(of_passages[[place for place, _ in trials]] - shortened)
    rows = np.array([passages[place][0] for place, _ in trials], int)
    lost = lost.groupby([rows, np.array([word for _, word in trials], object)], sort=False).sum()
    is_word = np.array([word[0].isalnum() for _, word in lost.index], bool)
    lost = lost[is_word | (lost.abs().max(axis=1) > 1e-6)]  # a sign that the model ignores is left out
    rows = lost.index.get_level_values(0).to_numpy(int)
    np.subtract.at(whole, rows, lost.to_numpy())  # what is left is the intercept

    columns, names = pd.factorize(lost.index.get_level_values(1))
    every_text = np.arange(len(texts))
    starts = np.searchsorted(rows, every_text)
    caveat = BY_DELETION
    if read != texts:
        caveat += "; the model stops reading at its limit of tokens, so the later words add nothing"
    if len(passages) > len(texts):
        caveat += f"; a text of over {LONGEST:,} words is read in passages of {PASSAGE}"
    return Contributions(
        [INTERCEPT, *names],
        np.insert(rows, starts, every_text),
        np.insert(columns + 1, starts, 0),
        np.insert(lost.to_numpy(), starts, whole, axis=0),
        unit_by_deletion(model),
        caveat,
    )
