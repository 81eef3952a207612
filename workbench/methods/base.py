"""What every method shares: a scikit-learn estimator on raw strings, and the checks on its input."""

import copy
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from workbench.corpora.domain import MAX_CHARACTERS
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.tokens import Tokenizer


def as_texts(texts: Iterable[str] | None, what: str = "texts") -> list[str]:
    if isinstance(texts, str | pd.DataFrame):
        raise TypeError(f"{what} must be a list or a column of strings, not a {type(texts).__name__}.")
    checked = [] if texts is None else list(texts)
    for row, text in enumerate(checked):
        if not isinstance(text, str):
            raise TypeError(f"{what}[{row}] is {text!r}, not a string. Remove that row or fill it in.")
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"{what}[{row}] is longer than the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return checked


def label_array(labels: Sequence[Any]) -> np.ndarray:
    """Labels in an array that leaves them as they were given, even tuples and mixed types."""
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if {type(label) for label in plain} in ({str}, {int}, {float}, {bool}):
        return np.array(plain)
    return np.fromiter(plain, dtype=object, count=len(plain))


def encode_labels(labels: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's position among them."""
    if any(pd.isna(label) is True for label in labels):
        raise ValueError("Some labels are missing. Move those texts to source_unlabeled.")
    try:
        classes = sorted(set(labels))
    except TypeError:
        classes = sorted(set(labels), key=repr)
    if len(classes) < 2:
        found = f"only one class ({classes[0]!r})" if classes else "no labeled texts"
        raise ValueError(f"The source has {found}. A classifier needs labeled examples of two or more classes.")
    position = {label: i for i, label in enumerate(classes)}
    return label_array(classes), np.array([position[label] for label in labels])


@dataclass
class Problem:
    """All that a method may learn from. `y` numbers the classes from 0."""

    texts: list[str]
    y: np.ndarray
    source_unlabeled: list[str]
    target: list[str]
    tokenizer: Tokenizer | None

    @cached_property
    def source(self) -> list[str]:
        """The source's unlabeled text. The labeled texts join it only if it is the smaller of the two."""
        return self.source_unlabeled + (self.texts if len(self.source_unlabeled) < len(self.texts) else [])

    @cached_property
    def labeled_ngrams(self) -> NGrams:
        return ngrams(self.texts, self.tokenizer)

    @cached_property
    def source_ngrams(self) -> NGrams:
        return ngrams(self.source, self.tokenizer)

    @cached_property
    def target_ngrams(self) -> NGrams:
        return ngrams(self.target, self.tokenizer)

    def check_adaptable(self) -> None:
        if not self.target:
            raise ValueError(
                "The target pool is empty, so there is nothing to adapt to. "
                "Pass target_unlabeled=[...] with texts of the target domain, or use no-da or tfidf."
            )
        if set(self.target) in (set(self.source_unlabeled), set(self.texts)):
            warnings.warn(
                "The source and the target are the same domain. Pass another domain's texts as target_unlabeled.",
                stacklevel=4,
            )

    def check_shared_vocabulary(self) -> None:
        if set(self.labeled_ngrams.vocabulary).isdisjoint(self.target_ngrams.vocabulary):
            raise ValueError(
                "The source and the target have no shared vocabulary, so nothing can carry over. "
                "Check that they are in the same language, and that the tokeniser suits it."
            )


@dataclass_transform(kw_only_default=True, eq_default=False)
class Method(ClassifierMixin, BaseEstimator):
    """A subclass lists its parameters as annotated fields, and writes `_fit`, `_probabilities` and `_represent`.

    Its fitted state, every attribute that ends in an underscore, must be data that `saving` can write.
    """

    title: ClassVar[str]
    adapts: ClassVar[bool] = True
    reads_words: ClassVar[bool] = True
    choices: ClassVar[dict[str, tuple]] = {}  # the values that a named option may take
    may_be_zero: ClassVar[tuple[str, ...]] = ()  # every other number must be positive

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(cls, kw_only=True, eq=False, repr=False)  # a constructor that only stores

    @classmethod
    def available(cls) -> bool:
        """Whether all that the method needs is installed."""
        return True

    def fit(
        self,
        texts: Iterable[str],
        labels: Iterable[Any],
        source_unlabeled: Iterable[str] | None = None,
        target_unlabeled: Iterable[str] | None = None,
        *,
        target_examples: tuple[Iterable[str], Iterable[Any]] | None = None,
    ) -> Self:
        """Learn from labeled source texts and unlabeled text. An error or an interrupt leaves the model as it was.

        `target_examples` is a few labeled target texts, as (texts, labels), that join the training set.
        They must not come from the texts that you test on.
        """
        self._check_parameters()
        all_texts, all_labels = [], []
        for part_texts, part_labels in [(texts, labels), target_examples or ([], [])]:
            all_texts += as_texts(part_texts)
            all_labels += list(part_labels)
            if len(all_texts) != len(all_labels):
                raise ValueError(f"There are {len(all_texts)} texts but {len(all_labels)} labels: give one each.")
        draft = copy.copy(self)
        draft.classes_, y = encode_labels(all_labels)
        pools = as_texts(source_unlabeled, "source_unlabeled"), as_texts(target_unlabeled, "target_unlabeled")
        problem = Problem(all_texts, y, *pools, getattr(self, "tokenizer", None))
        if self.adapts:
            problem.check_adaptable()
        if self.adapts and self.reads_words:
            problem.check_shared_vocabulary()
        seed = self.random_state
        draft._fit(problem, int(seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31)))
        self.__dict__.update(vars(draft))
        return self

    def predict_proba(self, texts: Iterable[str]) -> np.ndarray:
        """Texts × classes, in the order of `classes_`."""
        check_is_fitted(self)
        texts = as_texts(texts)
        return self._probabilities(texts or [""])[: len(texts)]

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
        defaults = type(self)().get_params(deep=False)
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

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        raise NotImplementedError

    def _represent(self, texts: list[str]) -> Any:
        raise NotImplementedError
