"""What a method may learn from: labeled texts and two pools, checked and counted."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.aliases import Label
from workbench.corpora.domain import MAX_CHARACTERS
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.text import Tokenizer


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


def as_labels(labels: Iterable[Label]) -> list[Label]:
    """One label a text. A table of one column, or a list of one label for each text, is unwrapped."""
    rows = list(labels.to_numpy(object) if isinstance(labels, pd.DataFrame) else labels)
    for number, label in enumerate(rows):
        if isinstance(label, list | set | dict | np.ndarray):
            if len(label) != 1 or isinstance(label, dict):
                raise ValueError(
                    f"labels[{number}] is {label!r}. Give each text exactly one label: "
                    "multi-label and one-hot data are not supported."
                )
            [rows[number]] = label
    return rows


def check_spelling(known: Iterable[Label], new: Iterable[Label]) -> None:
    """A target example may bring a class that the source lacks, but not a source class spelled another way."""
    spelled = {str(label).strip().casefold(): label for label in set(known)}
    unknown = sorted(set(new) - set(known), key=str)
    for label in unknown:
        twin = spelled.get(str(label).strip().casefold())
        if twin is not None:
            raise ValueError(
                f"target_examples has the label {label!r} where the source has {twin!r}. Spell them alike."
            )
    if unknown and spelled:
        warnings.warn(f"target_examples adds classes that the source lacks: {unknown}.", stacklevel=3)


def label_array(labels: Sequence[Label]) -> np.ndarray:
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
        lack = f"only one class ({classes[0]!r})" if classes else "no labeled texts"
        raise ValueError(f"The source has {lack}. A classifier needs labeled examples of two or more classes.")
    position = {label: i for i, label in enumerate(classes)}
    return label_array(classes), np.array([position[label] for label in labels])


@dataclass
class Problem:
    """All that a method may learn from. `y` numbers the classes from 0."""

    texts: list[str]
    y: np.ndarray
    source_unlabeled: list[str]
    target: list[str]
    tokenizer: Tokenizer
    classes: np.ndarray | None = None  # the labels that `y` numbers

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

    def in_pools(self, names: Sequence[str]) -> sparse.csr_array:
        """Unlabeled texts × `names`, the source's first: 1 where a text holds the n-gram."""
        return sparse.vstack([pool.binary(names) for pool in (self.source_ngrams, self.target_ngrams)], format="csr")

    def original_features(self, min_df: int) -> list[str]:
        """The n-grams that an unadapted classifier reads: those of at least `min_df` labeled texts."""
        names = self.labeled_ngrams.frequent(min_df)
        if not names:
            raise ValueError(f"No word occurs in {min_df} or more labeled texts. Add labeled texts, or lower min_df.")
        return names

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
