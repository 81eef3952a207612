"""What every method shares: a scikit-learn estimator on raw strings, and logistic regression as two plain arrays."""

import copy
import inspect
import sys
import traceback
import warnings
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted, check_random_state

from workbench import progress
from workbench.aliases import Matrix
from workbench.corpora.domain import Domain
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.problem import Problem, as_labels, as_texts, check_spelling, encode_labels
from workbench.features.text import Tokenizer

BLOCK = 10_000  # texts scored at a time, which bounds the memory of a wide representation


def checksums(texts: list[str]) -> np.ndarray:
    """A number for each text, by which it can be recognised but not read."""
    return np.array([len(text) << 32 | zlib.crc32(text.encode(errors="replace")) for text in texts], np.int64)


def _pool(given: Iterable[str] | Domain | None, name: str, n_labeled: int) -> list[str]:
    if isinstance(given, Domain):
        return as_texts(given.unlabeled, name)
    pool = as_texts(given, name)
    callers = (frame.f_code.co_name for frame, _ in traceback.walk_stack(sys._getframe()))
    if len(pool) == n_labeled and not {"_fit_and_score", "_fit_and_predict"}.isdisjoint(callers):
        warnings.warn(
            f"Cross-validation splits every list that is as long as the labeled set, and seems to have split {name}. "
            f"To keep the pool whole, pass its Domain: {name}=wb.Domain('pool', [], [], texts).",
            stacklevel=3,
        )
    return pool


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

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.title = vars(cls).get("title", cls.__name__)
        # `dim = 50` in a subclass is a new default, as `dim: int = 50` is.
        redefined = {name: Any for name in inspect.signature(cls.__base__ or cls).parameters if name in vars(cls)}
        cls.__annotations__ = redefined | inspect.get_annotations(cls)
        dataclass(cls, kw_only=True, eq=False, repr=False)  # a constructor that only stores

    def __sklearn_clone__(self) -> Self:
        """As scikit-learn's, except that word vectors are shared and not copied: they may fill gigabytes."""
        parameters = self.get_params(deep=False).items()
        return type(self)(**{name: v if name == "vectors" else clone(v, safe=False) for name, v in parameters})

    @classmethod
    def available(cls) -> bool:
        """Whether all that the method needs is installed."""
        return True

    def fit(
        self,
        texts: Iterable[str],
        labels: Iterable[Any],
        source_unlabeled: Iterable[str] | Domain | None = None,
        target_unlabeled: Iterable[str] | Domain | None = None,
        *,
        target_examples: tuple[Iterable[str], Iterable[Any]] | None = None,
    ) -> Self:
        """Learn from labeled source texts and unlabeled text. An error or an interrupt leaves the model as it was.

        Of a Domain, only the pool is read. `target_examples` is a few labeled target texts, as (texts, labels), that
        join the training set. They must not come from the texts that you test on.
        """
        self._check_parameters()
        source, target = ((as_texts(x), as_labels(y)) for x, y in [(texts, labels), target_examples or ([], [])])
        for x, y in (source, target):
            if len(x) != len(y):
                raise ValueError(f"There are {len(x)} texts but {len(y)} labels: give one each.")
        draft = copy.copy(self)
        draft.__dict__.pop("share_bias_", None)  # it belongs to the earlier fit
        draft.classes_, numbers = encode_labels(source[1] + target[1])
        check_spelling(source[1], target[1])
        problem = Problem(
            source[0] + target[0],
            numbers,
            _pool(source_unlabeled, "source_unlabeled", len(source[0])),
            _pool(target_unlabeled, "target_unlabeled", len(source[0])),
            tokenizer_of(self),
            draft.classes_,
        )
        if self.adapts:
            problem.check_adaptable()
        if self.adapts and self.reads_words:
            problem.check_shared_vocabulary()
        seed = getattr(self, "random_state", 0)
        draft._fit(problem, int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)))
        draft.trained_on_ = checksums(problem.texts)
        self.__dict__ = draft.__dict__
        return self

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Texts × classes, in the order of `classes_`."""
        check_is_fitted(self)
        texts = as_texts(texts)
        blocks = [texts[start : start + BLOCK] for start in range(0, len(texts), BLOCK)]
        found = np.vstack([self._probabilities(block) for block in blocks or [[""]]])[: len(texts)]
        if hasattr(self, "share_bias_"):  # known class shares: see `shares`
            return softmax(np.log(found.astype(float) + 1e-300) + self.share_bias_, axis=1)
        return found

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        winners = self.predict_proba(texts).argmax(axis=1)
        return self.classes_[winners]

    def transform(self, texts: Iterable[str]) -> Any:
        """Texts × dimensions: the method's representation. It is sparse where it has a column for each n-gram."""
        check_is_fitted(self)
        texts = as_texts(texts)
        return self._represent(texts or [""])[: len(texts)]

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        """For a method that trains in phases or rounds, `predict_proba` as it stood after each. For display only."""
        return {}

    def _check_parameters(self) -> None:
        defaults = {name: field.default for name, field in inspect.signature(type(self)).parameters.items()}
        for name, value in self.get_params(deep=False).items():
            if name in self.choices and value not in self.choices[name]:
                raise ValueError(f"{name} must be one of {self.choices[name]}, not {value!r}.")
            if type(defaults[name]) in (int, float) and name not in ("random_state", *self.choices):
                kind, noun = (Integral, "whole number") if type(defaults[name]) is int else (Real, "number")
                zero = name in self.may_be_zero
                if not isinstance(value, kind) or not (float(value) > 0 or (zero and value == 0)):
                    raise ValueError(f"{name} must be {'zero or ' * zero}a positive {noun}, not {value!r}.")

    def _fit(self, problem: Problem, seed: int) -> None:
        raise NotImplementedError

    # The rest is the second step of Ziser & Reichart, for a method that learns a representation of n-gram counts.

    def _encode(self, counts: NGrams) -> Any:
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

    def _represent(self, texts: list[str]) -> Any:
        return self._encode(ngrams(texts, tokenizer_of(self)))


def tokenizer_of(model: Any) -> Tokenizer:
    return getattr(model, "tokenizer", None)


def fit_logistic(
    blocks: list[Matrix], y: np.ndarray, C: float, sample_weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns × classes) and biases for the blocks of features laid side by side."""
    model = LogisticRegression(C=C, solver="newton-cg", max_iter=200)
    dense = [block for block in blocks if isinstance(block, np.ndarray)]
    if sum(block.shape[1] for block in dense) > len(y):
        # With more dense columns than rows, a square root of the Gram matrix poses the same problem, and is smaller.
        grams: list[Any] = [block @ block.T for block in blocks]
        gram: Any = np.sum([g.toarray() if sparse.issparse(g) else g for g in grams], axis=0, dtype=float)
        root = linalg.cholesky(gram + 1e-5 * gram.diagonal().max() * np.eye(len(y)), lower=True)
        weights, bias = as_arrays(model.fit(root, y, sample_weight))
        dual = linalg.solve_triangular(root.T, weights)
        return np.vstack([block.T @ dual for block in blocks]), bias
    joined = np.hstack(dense) if len(dense) == len(blocks) else sparse.hstack(list(map(sparse.csr_array, blocks)))
    return as_arrays(model.fit(joined.astype(float), y, sample_weight))


def as_arrays(model: LogisticRegression) -> tuple[np.ndarray, np.ndarray]:
    """A column of weights and a bias for every class, even when there are just two."""
    if len(model.coef_) == 1:
        return model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5]
    return model.coef_.T, model.intercept_


def logits(blocks: list[Matrix], weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    parts = np.split(weights, np.cumsum([block.shape[1] for block in blocks])[:-1])
    return sum((block @ part for block, part in zip(blocks, parts, strict=True)), bias)


def probabilities(blocks: list[Matrix], weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return softmax(logits(blocks, weights, bias), axis=1)
