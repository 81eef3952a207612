"""What every method shares: it is a scikit-learn estimator on raw strings, and declares what it offers the views."""

import copy
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import ClassVar, Self, dataclass_transform

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, check_random_state

from workbench import progress
from workbench.aliases import Label, Matrix
from workbench.corpora.domain import Domain
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.pivots import is_list
from workbench.features.problem import Problem, as_labels, as_texts, check_spelling, encode_labels
from workbench.features.text import Tokenizer, predicting
from workbench.features.vectors import CONTROLS
from workbench.methods import SHIPPED, entry_of, parameters
from workbench.methods.logistic import fit_logistic, probabilities


@dataclass(frozen=True)
class Term:
    """One product in a linear model's scores: `values @ weights`.

    Parameters
    ----------
    names : sequence of str
        The n-grams that this term reads. Other terms may read the same ones.
    values : sparse array, texts × n-grams
        What the model sees of each n-gram in each text: 1 if it is there, say, or its tf-idf.
    weights : array, n-grams × classes
        What one unit of each value adds to each class's logit.
    adapted : bool
        Whether the weights come through a learned representation or from the target's texts, and not directly from
        the source's labels.
    characters : bool
        Whether the names are runs of characters, and not of words.
    """

    names: Sequence[str]
    values: sparse.csr_array
    weights: np.ndarray
    adapted: bool = False
    characters: bool = False


def summed(terms: Sequence[Term]) -> np.ndarray:
    """Texts × classes."""
    return np.sum([term.values @ term.weights for term in terms], axis=0)


BLOCK = 10_000  # texts scored at a time, which bounds the memory of a wide representation
LARGE_PARAMETERS = ("vectors", "model")  # word vectors and encoders, which copies of a model share


def checksums(texts: list[str]) -> np.ndarray:
    """A number for each text, by which it can be recognised but not read."""
    return np.array([len(text) << 32 | zlib.crc32(text.encode(errors="replace")) for text in texts], np.int64)


def _pool(given: Iterable[str] | Domain | None, name: str) -> list[str]:
    return as_texts(given.unlabeled if isinstance(given, Domain) else given, name)


def _labeled(texts: Iterable[str], labels: Iterable[Label]) -> tuple[list[str], list[Label]]:
    texts = as_texts(texts)
    labels = as_labels(labels)
    if len(texts) != len(labels):
        raise ValueError(f"There are {len(texts)} texts but {len(labels)} labels: give one each.")
    return texts, labels


@dataclass_transform(kw_only_default=True, eq_default=False)
class Method(ClassifierMixin, BaseEstimator):
    """A subclass lists its parameters as annotated fields, and writes `_fit`.

    If that ends in `_fit_classifier`, it also writes `_encode`. Otherwise it writes `_probabilities` and `_represent`.
    Its fitted state, every attribute that ends in an underscore, must be data that `saving` can write.
    """

    title: ClassVar[str]  # in charts and menus; by default the name of the class
    adapts: ClassVar[bool] = True
    reads_words: ClassVar[bool] = True
    choices: ClassVar[dict[str, tuple]] = {}  # the values that a named option may take
    may_be_zero: ClassVar[tuple[str, ...]] = ()  # every other number must be positive
    paths: ClassVar[tuple[str, ...]] = LARGE_PARAMETERS  # the parameters that may name a file or a folder
    # With scikit-learn's metadata routing switched on, any wrapper hands the pools to `fit`.
    __metadata_request__fit = {"source_unlabeled": True, "target_unlabeled": True}

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        shipped = dict(SHIPPED.values()).get(entry_of(cls))
        cls.title = vars(cls).get("title", shipped or cls.__name__)
        if "__init__" not in vars(cls):
            cls.__init__ = parameters.constructor(cls)  # type: ignore[method-assign]
        cls.__doc__ = parameters.with_all_parameters(cls)

    def __sklearn_clone__(self) -> Self:
        """As scikit-learn's, except that word vectors and encoders are not copied: they may fill gigabytes."""
        settings = self.get_params(deep=False)
        for name, value in settings.items():
            if name not in LARGE_PARAMETERS or hasattr(value, "get_params"):
                settings[name] = clone(value, safe=False)
        return type(self)(**settings)

    def __identity__(self) -> object:
        """Its parameters and what it has learned. One of its `paths` counts by the content of that file or folder."""
        given = [getattr(self, name, None) for name in self.paths]
        files = [Path(value).expanduser() for value in given if isinstance(value, str) and value not in CONTROLS]
        return [dict(sorted(vars(self).items())), files]

    @classmethod
    def available(cls) -> bool:
        """Whether all that the method needs is installed."""
        return True

    def fit(
        self,
        texts: Iterable[str],
        labels: Iterable[Label],
        source_unlabeled: Iterable[str] | Domain | None = None,
        target_unlabeled: Iterable[str] | Domain | None = None,
        *,
        target_examples: tuple[Iterable[str], Iterable[Label]] | None = None,
    ) -> Self:
        """Learn from labeled source texts and unlabeled text. An error or an interrupt leaves the model as it was.

        Parameters
        ----------
        texts, labels : lists
            The source's labeled texts.
        source_unlabeled, target_unlabeled : list of str, or Domain
            The two pools. Of a Domain only the pool is read, and cross-validation never splits it.
        target_examples : (texts, labels), optional
            A few labeled target texts that join the training set. They must not be texts that you test on.
        """
        self._check_parameters()
        texts, labels = _labeled(texts, labels)
        example_texts, example_labels = _labeled(*(target_examples or ([], [])))
        classes, y = encode_labels(labels + example_labels)
        check_spelling(labels, example_labels)
        source_pool = _pool(source_unlabeled, "source_unlabeled")
        target_pool = _pool(target_unlabeled, "target_unlabeled")
        problem = Problem(texts + example_texts, y, source_pool, target_pool, tokenizer_of(self), classes)
        if self.adapts:
            problem.check_adaptable()
        if self.adapts and self.reads_words:
            problem.check_shared_vocabulary()

        draft = copy.copy(self)
        draft.__dict__.pop("share_bias_", None)  # it belongs to the earlier fit
        draft.classes_ = classes
        draft._fit(problem, self._seed())
        draft.trained_on_ = checksums(problem.texts)
        self.__dict__ = draft.__dict__
        return self

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Texts × classes: the probability of each class, in the order of `classes_`."""
        check_is_fitted(self)
        texts = as_texts(texts)
        if not texts:
            return np.zeros((0, len(self.classes_)))
        with predicting():
            blocks = [self._probabilities(texts[start : start + BLOCK]) for start in range(0, len(texts), BLOCK)]
        result = np.vstack(blocks)
        if hasattr(self, "share_bias_"):  # known class shares: see `shares`
            return softmax(np.log(result.astype(float) + 1e-300) + self.share_bias_, axis=1)
        return result

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        """The most probable class of each text."""
        winners = self.predict_proba(texts).argmax(axis=1)
        return self.classes_[winners]

    def transform(self, texts: Iterable[str]) -> Matrix:
        """Texts × dimensions: the method's representation. It is sparse where it has a column for each n-gram."""
        check_is_fitted(self)
        texts = as_texts(texts)
        with predicting():
            return self._represent(texts or [""])[: len(texts)]

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        """For a method that trains in phases or rounds, `predict_proba` as it stood after each. For display only."""
        return {}

    # What a method offers the views. One that has pivots also lists them in `pivots_`.

    def linear_terms(self, texts: list[str]) -> list[Term] | None:
        """Up to a constant for each class, the texts' logits are the sum of these. None if they are no such sum."""
        return None

    def representation_term(self, texts: list[str]) -> Term | None:
        """The same for `transform`, with a column of weights for each dimension."""
        return None

    def word_rows(self, pools: list[list[str]]) -> tuple[list[str], np.ndarray] | None:
        """The words that it has a vector for, and words × dimensions. `pools` are the source's and the target's."""
        return None

    def words_in(self, texts: list[str], words: list[str]) -> sparse.csr_array:
        """Texts × `words`: 1 where the method reads the word in the text."""
        return ngrams(texts, tokenizer_of(self)).binary(words)

    def ignored(self) -> dict[str, str]:
        """The parameters that its other settings leave without effect, each with the reason."""
        has_list = is_list(getattr(self, "pivots", None))
        return {"n_pivots": "its pivots are a list, which is taken whole"} if has_list else {}

    def _seed(self) -> int:
        seed = getattr(self, "random_state", 0)
        if isinstance(seed, Integral):
            return int(seed)
        return int(check_random_state(seed).randint(2**31))

    def _check_parameters(self) -> None:
        for name, allowed in self.choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        parameters.check_numbers(self, self.may_be_zero)

    def _fit(self, problem: Problem, seed: int) -> None:
        raise NotImplementedError

    # The rest is the second step of Ziser & Reichart, for a method that learns a representation of n-gram counts.

    def _encode(self, counts: NGrams) -> Matrix:
        raise NotImplementedError

    def _joined(self, counts: NGrams) -> list[Matrix]:
        return [counts.binary(self.features_), self._encode(counts)]

    def _fit_classifier(self, problem: Problem, C: float, min_df: int) -> None:
        """Logistic regression on the original features joined to the representation."""
        progress.announce("Classifier")
        self.features_ = problem.original_features(min_df)
        self.coef_, self.intercept_ = fit_logistic(self._joined(problem.labeled_ngrams), problem.y, C)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return probabilities(self._joined(ngrams(texts, tokenizer_of(self))), self.coef_, self.intercept_)

    def _represent(self, texts: list[str]) -> Matrix:
        return self._encode(ngrams(texts, tokenizer_of(self)))


class Encoding(Method):
    """A method whose representation is the sum of one row for each non-pivot in a text. That makes it linear."""

    def _rows(self) -> np.ndarray:
        """`non_pivots_` × dimensions."""
        raise NotImplementedError

    def word_rows(self, pools: list[list[str]]) -> tuple[list[str], np.ndarray]:
        return self.non_pivots_, self._rows()

    def representation_term(self, texts: list[str]) -> Term | None:
        return Term(self.non_pivots_, self.words_in(texts, self.non_pivots_), self._rows(), adapted=True)

    def linear_terms(self, texts: list[str]) -> list[Term] | None:
        """The scores are x·w + h̃·v, and h̃ = x·rows. So an n-gram's weight is its w, plus its row times v."""
        encoded = self.representation_term(texts)
        if encoded is None:
            return None
        w, v = np.split(self.coef_, [len(self.features_)])
        direct = Term(self.features_, self.words_in(texts, self.features_), w)
        return [direct, replace(encoded, weights=encoded.weights @ v)]


def tokenizer_of(model: object) -> Tokenizer:
    """The model's tokeniser, or None for the default."""
    return getattr(model, "tokenizer", None)
