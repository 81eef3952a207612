"""A domain: labeled texts, and a pool of unlabeled ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

MAX_CHARACTERS = 1_000_000  # in one document


@dataclass(eq=False)
class Origin:
    """The table that a domain was read from, with every cell as it was, so that results can be joined back."""

    table: pd.DataFrame
    text: int  # the position of its column of texts
    rows: list[int]  # the position of each of the domain's `texts + unlabeled`
    spellings: dict[Any, str]  # of the labels that reading changed, such as {"positive": "Positive"}


@dataclass(repr=False)
class Domain:
    """`texts` and `labels` are the labeled rows; `unlabeled` holds the rest. `notes` counts what reading left out."""

    name: str
    texts: list[str]
    labels: list[Any]
    unlabeled: list[str] = field(default_factory=list)
    notes: dict[str, int] = field(default_factory=dict)
    origin: Origin | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if len(self.texts) != len(self.labels):
            raise ValueError(f"{self.name} has {len(self.texts)} texts but {len(self.labels)} labels: give one each.")

    def __repr__(self) -> str:
        return f"Domain({self.name!r}: {len(self.texts):,} labeled, {len(self.unlabeled):,} unlabeled)"

    def summary(self) -> pd.DataFrame:
        """Documents of each class, the size of the pool, and what was dropped or merged."""
        classes = sorted(Counter(map(str, self.labels)).items())
        counts = {f"labeled: {label}": count for label, count in classes}
        return pd.DataFrame({self.name: {**counts, "unlabeled": len(self.unlabeled), **self.notes}})


def combine(domains: Sequence[Domain]) -> Domain:
    """Several source domains as one, for a method to learn from all of them at once."""
    if not domains:
        raise ValueError("There is nothing to combine: give at least one domain.")
    classes = {frozenset(domain.labels) for domain in domains if domain.labels}
    if len(classes) > 1:
        found = "; ".join(f"{domain.name}: {sorted(map(str, set(domain.labels)))}" for domain in domains)
        raise ValueError(f"These domains name their classes differently ({found}). Give them the same labels.")
    texts = [text for domain in domains for text in domain.texts]
    labeled = set(texts)
    return Domain(
        "+".join(domain.name for domain in domains),
        texts,
        [label for domain in domains for label in domain.labels],
        [text for domain in domains for text in domain.unlabeled if text not in labeled],
    )
