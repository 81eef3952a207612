"""What each n-gram adds to a model's scores: exactly if the model is linear, and otherwise by deleting words."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax

from workbench import progress
from workbench.aliases import Classifier
from workbench.analysis import pipelines, spans
from workbench.methods import estimators
from workbench.methods.linear import Term

CHECKED = 16  # texts on which a model's terms are checked against its own scores
TOLERANCE = 5e-5
MAX_WORDS = 300  # distinct words that are deleted, from the start of a text
BATCH = 2000  # shortened texts that are scored at a time
NOT_EXACT = "estimated by deleting words, so not exact"


@dataclass(frozen=True)
class Contributions:
    """What n-grams add to the scores of some texts. There is an entry for each n-gram that a text has.

    Attributes
    ----------
    names : list of str
        The n-grams. A run of characters is written as `spans.character_name` writes it.
    rows, columns : arrays of int
        For each entry, the position of its text and of its n-gram. They are in the order of the texts.
    direct, adapted : arrays, entries × classes
        The two parts of each entry. Deletion cannot tell them apart, and counts everything as direct.
    intercepts : array, texts × classes
        What is left of each text's scores. For a linear model it is the same in every text.
    exact : bool
        False if the entries come from deletion.
    unit : str
        "log-odds", or "margin" if the scores are a decision function.
    """

    names: list[str]
    rows: np.ndarray
    columns: np.ndarray
    direct: np.ndarray
    adapted: np.ndarray
    intercepts: np.ndarray
    exact: bool
    unit: str

    @property
    def totals(self) -> np.ndarray:
        """Entries × classes."""
        return self.direct + self.adapted

    def of_text(self, row: int) -> pd.DataFrame:
        """One text's n-grams × classes, with the classes numbered."""
        entries = slice(*np.searchsorted(self.rows, [row, row + 1]))
        names = [self.names[column] for column in self.columns[entries]]
        return pd.DataFrame(self.direct[entries] + self.adapted[entries], index=names)


@dataclass(frozen=True)
class LinearScores:
    """A linear model's scores of some texts, as `intercept` plus its `terms`.

    `names` lists the n-grams of all the terms once, and `places` says where each term's own stand in that list.
    """

    terms: list[Term]
    names: list[str]
    places: list[np.ndarray]
    intercept: np.ndarray
    unit: str

    def scores(self) -> np.ndarray:
        """Texts × classes."""
        return self.intercept + sum(term.values @ term.weights for term in self.terms)

    def values(self) -> list[sparse.csr_array]:
        """Each term's values, as texts × `names`."""
        matrices = []
        for term, places in zip(self.terms, self.places, strict=True):
            parts = (term.values.data, places[term.values.indices], term.values.indptr)
            matrices.append(sparse.csr_array(parts, shape=(term.values.shape[0], len(self.names))))
        return matrices

    def presence(self) -> sparse.csr_array:
        """Texts × `names`: 1 where a text has the n-gram."""
        first, *others = [abs(matrix.copy()) for matrix in self.values()]
        present = sum(others, first)
        present.eliminate_zeros()
        return present.sign()

    def contributions(self) -> Contributions:
        """The entries of all the terms, added up for each text and n-gram."""
        present = self.presence()
        n_texts = present.shape[0]
        rows = np.repeat(np.arange(n_texts), np.diff(present.indptr))
        direct = np.zeros((present.nnz, len(self.intercept)))
        adapted = np.zeros_like(direct)
        for term, places, values in zip(self.terms, self.places, self.values(), strict=True):
            weights = np.zeros((len(self.names), len(self.intercept)))
            weights[places] = term.weights
            part = adapted if term.adapted else direct
            part += _at_entries(values, present)[:, None] * weights.take(present.indices, axis=0)
        intercepts = np.tile(self.intercept, (n_texts, 1))
        return Contributions(self.names, rows, present.indices, direct, adapted, intercepts, True, self.unit)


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


def effective_weights(model: Classifier, texts: list[str] | None = None) -> pd.DataFrame | None:
    """What one unit of each n-gram adds to each class's score, directly and through the representation together.

    Parameters
    ----------
    model : fitted classifier
    texts : list of str, optional
        A few texts on which to check that the model is linear.

    Returns
    -------
    DataFrame or None
        N-grams × `model.classes_`. None if the model is not linear in the n-grams.
    """
    linear = linear_scores(model, texts or [""])
    if linear is None:
        return None
    weights = np.zeros((len(linear.names), len(linear.intercept)))
    for term, places in zip(linear.terms, linear.places, strict=True):
        weights[places] += term.weights
    return pd.DataFrame(weights, index=pd.Index(linear.names, name="n-gram"), columns=class_columns(model))


def class_columns(model: Classifier) -> pd.Index:
    """The model's labels as column names, whatever their type."""
    return pd.Index(model.classes_.tolist(), dtype=object, tupleize_cols=False)


# Linear models


def linear_scores(model: Classifier, texts: list[str]) -> LinearScores | None:
    """The model's scores of one or more texts as a sum over n-grams, or None if they are no such sum.

    The sum is checked against the model's own answers, so a subclass that scores in its own way is never misread.
    """
    try:
        terms = pipelines.linear_terms(model, texts)
    except pipelines.NotLinear:
        return None
    checked = np.unique(np.linspace(0, len(texts) - 1, CHECKED).astype(int))
    sums = sum(term.values[checked] @ term.weights for term in terms)
    asked = ["", *(texts[row] for row in checked)]  # an empty text has no n-gram, so its scores are the intercept

    if hasattr(model, "predict_proba"):
        probabilities = np.asarray(model.predict_proba(asked), float)
        intercept = _centred(np.log(np.maximum(probabilities[0], 1e-300)))
        if np.allclose(softmax(intercept + sums, axis=1), probabilities[1:], rtol=0, atol=TOLERANCE):
            centred = [replace(term, weights=_centred(term.weights)) for term in terms]
            return LinearScores(centred, *_all_names(terms), intercept, "log-odds")
    if hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(asked))
        if margins.ndim == 1:
            margins = np.outer(margins, [-0.5, 0.5])
        if margins[1:].shape == np.shape(sums) and np.allclose(margins[0] + sums, margins[1:], atol=TOLERANCE):
            return LinearScores(terms, *_all_names(terms), margins[0], "margin")
    return None


def _centred(scores: np.ndarray) -> np.ndarray:
    """Less their mean over the classes, which changes no probability."""
    n_classes = scores.shape[-1]
    return scores @ (np.eye(n_classes) - 1 / n_classes)


def _all_names(terms: list[Term]) -> tuple[list[str], list[np.ndarray]]:
    """The n-grams of all the terms, and where each term's own stand among them."""
    if len(terms) == 1 and not terms[0].characters:
        return list(terms[0].names), [np.arange(len(terms[0].names))]
    lists = {id(term.names): term for term in terms}  # terms often share one list
    spelled: list[str] = []
    ranges = {}
    for key, term in lists.items():
        ranges[key] = slice(len(spelled), len(spelled) + len(term.names))
        spelled.extend(map(spans.character_name, term.names) if term.characters else term.names)
    places, names = pd.factorize(np.array(spelled, dtype=object))
    return names.tolist(), [places[ranges[id(term.names)]] for term in terms]


# Any other model


def scores_in_batches(model: Classifier, texts: list[str], task: str = "Deleting words") -> np.ndarray:
    """Texts × classes: centred log-probabilities, or else margins. A repeated text is scored once."""
    rows, distinct = pd.factorize(np.array(texts, dtype=object))
    batches = []
    for start in range(0, len(distinct), BATCH):
        progress.announce(task, start, len(distinct))
        batches.append(estimators.scores(model, distinct[start : start + BATCH].tolist()))
    return _centred(np.vstack(batches))[rows]


def by_deletion(model: Classifier, texts: list[str]) -> Contributions:
    """What each text's scores lose when one of its words is deleted, wherever it stands."""
    rows = []
    words = []
    shortened = []
    for row, text in enumerate(texts):
        pieces = spans.cut(text)
        for word in spans.distinct_words(pieces)[:MAX_WORDS]:
            rows.append(row)
            words.append(word)
            shortened.append(spans.without(pieces, word))
    scores = scores_in_batches(model, texts + shortened)
    whole = scores[: len(texts)]
    lost = whole[rows] - scores[len(texts) :]

    is_word = np.array([word[0].isalnum() for word in words], dtype=bool)
    kept = is_word | (np.abs(lost).max(axis=1) > 1e-6)  # a sign that the model ignores is left out
    kept_rows = np.array(rows, dtype=int)[kept]
    intercepts = whole.copy()
    np.subtract.at(intercepts, kept_rows, lost[kept])
    columns, names = pd.factorize(np.array(words, dtype=object)[kept])
    unit = "log-odds" if hasattr(model, "predict_proba") else "margin"
    no_part = np.zeros_like(lost[kept])
    return Contributions(names.tolist(), kept_rows, columns, lost[kept], no_part, intercepts, False, unit)
