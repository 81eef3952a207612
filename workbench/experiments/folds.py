"""Five folds with the same class shares, in which the copies of a text stay together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workbench.cache import stage
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import copy_groups
from workbench.methods.base import encode_labels

N_FOLDS = 5


@stage(version=1)
def _assign(texts: list[str], y: np.ndarray) -> np.ndarray:
    groups = copy_groups(texts)
    sizes = np.zeros((groups.max() + 1, y.max() + 1), int)  # groups × classes
    np.add.at(sizes, (groups, y), 1)
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    held, fold_of = np.zeros((N_FOLDS, sizes.shape[1]), int), np.zeros(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled].sum(axis=1), kind="stable")]:  # single texts level things last
        fold_of[group] = np.argmin(held @ sizes[group])
        held[fold_of[group]] += sizes[group]
    return fold_of[groups]


def split(domain: Domain, fold: int) -> tuple[np.ndarray, np.ndarray]:
    """The training and the development rows of a fold: 1,600 and 400 of the paper's 2,000."""
    if fold not in range(N_FOLDS):
        raise ValueError(f"The folds are numbered 0 to {N_FOLDS - 1}; there is no fold {fold}.")
    classes, y = encode_labels(domain.labels)
    folds = _assign(domain.texts, y)
    for index, label in enumerate(classes.tolist()):
        if len(set(folds[y == index])) < N_FOLDS:
            raise ValueError(
                f"{domain.name} has too few distinct documents of the class {label!r} for {N_FOLDS} folds. "
                f"Label at least {N_FOLDS} of each class, or merge the rare classes."
            )
    return np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def take(domain: Domain, rows: Sequence[int] | np.ndarray) -> tuple[list[str], list[Any]]:
    return [domain.texts[row] for row in rows], [domain.labels[row] for row in rows]
