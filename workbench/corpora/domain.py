"""A domain: labeled texts, and a pool of unlabeled ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench.corpora.origin import Origin

MAX_CHARACTERS = 1_000_000  # in one document
BY_VALUES = "labels guessed by their values alone"  # how the note of such a guess starts


@dataclass(repr=False)
class Domain:
    """One kind of text: some labeled texts, and a pool of unlabeled ones.

    Parameters
    ----------
    name : str
        What tables and charts call it.
    texts, labels : lists, arrays or pandas Series
        The labeled rows, matched by position. Both are kept as lists.
    unlabeled : list, array or pandas Series
        The pool. It should hold no copy of a labeled text.
    notes : dict
        How many rows reading dropped or merged, for each reason.
    origin : Origin, optional
        The table that it was read from. `read_domain` sets it.
    """

    name: str
    texts: list[str]
    labels: list[Any]
    unlabeled: list[str] = field(default_factory=list)
    notes: dict[str, int] = field(default_factory=dict)
    origin: Origin | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self.texts = _as_list(self.texts, "texts")
        self.labels = _as_list(self.labels, "labels")
        self.unlabeled = _as_list(self.unlabeled, "unlabeled")
        if len(self.texts) != len(self.labels):
            raise ValueError(f"{self.name} has {len(self.texts)} texts but {len(self.labels)} labels: give one each.")

    def __repr__(self) -> str:
        return f"Domain({self.name!r}: {len(self.texts):,} labeled, {len(self.unlabeled):,} unlabeled)"

    def summary(self) -> pd.DataFrame:
        """Documents of each class, the size of the pool, and what was dropped or merged."""
        classes = sorted(Counter(map(str, self.labels)).items())
        counts = {f"labeled: {label}": count for label, count in classes}
        return pd.DataFrame({self.name: {**counts, "unlabeled": len(self.unlabeled), **self.notes}})


def _as_list(values: Any, name: str) -> list[Any]:
    """A Series loses its index here, so that a position means the same everywhere."""
    if isinstance(values, str | pd.DataFrame):
        raise TypeError(f"A domain's {name} must be a list or one column, not a {type(values).__name__}.")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def as_target(domain: Domain) -> Domain:
    """Without any labels that were guessed by their values alone: 0 and 1 may as well mean "is a reply".

    Their texts go to the end of the pool, so that a position in it keeps its meaning.
    """
    if domain.origin is None or not any(note.startswith(BY_VALUES) for note in domain.notes):
        return domain
    n_labeled = len(domain.texts)
    origin = replace(domain.origin, rows=domain.origin.rows[n_labeled:] + domain.origin.rows[:n_labeled])
    return replace(domain, texts=[], labels=[], unlabeled=domain.unlabeled + domain.texts, origin=origin)


def combine(domains: Sequence[Domain]) -> Domain:
    """Several source domains as one, for a method to learn from all of them at once.

    Parameters
    ----------
    domains : list of Domain
        They must have the same classes. The result's name joins theirs with "+".
    """
    if not domains:
        raise ValueError("There is nothing to combine: give at least one domain.")
    classes = {frozenset(domain.labels) for domain in domains if domain.labels}
    if len(classes) > 1:
        listed = "; ".join(f"{domain.name}: {sorted(map(str, set(domain.labels)))}" for domain in domains)
        raise ValueError(f"These domains name their classes differently ({listed}). Give them the same labels.")
    texts = [text for domain in domains for text in domain.texts]
    labeled = set(texts)
    return Domain(
        "+".join(domain.name for domain in domains),
        texts,
        [label for domain in domains for label in domain.labels],
        [text for domain in domains for text in domain.unlabeled if text not in labeled],
    )
