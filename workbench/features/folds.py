"""Who trains and who tests: five folds of a source, with no copy of a text on both sides of a test."""

import warnings
from collections.abc import Sequence

import numpy as np

from workbench.aliases import Label
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import copy_groups, exact_groups
from workbench.features.problem import encode_labels
from workbench.storage.cache import stage

N_FOLDS = 5


@stage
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


def take(domain: Domain, rows: Sequence[int] | np.ndarray) -> tuple[list[str], list[Label]]:
    return [domain.texts[row] for row in rows], [domain.labels[row] for row in rows]


@stage
def _copied(texts: list[str], among: list[str], near: bool) -> np.ndarray:
    """A mask of the `texts` that have a copy `among` others."""
    groups = (
        (copy_groups if near else exact_groups)(among + texts) if texts and among else np.arange(len(among + texts))
    )
    return np.isin(groups[len(among) :], groups[: len(among)])


def apart(source: Domain, target: Domain) -> Domain:
    """The source without its copies of the target's test texts. A warning and its notes say how many there were."""
    labeled, pool = _copied(source.texts, target.texts, True), _copied(source.unlabeled, target.texts, False)
    if not target.texts and (seen := _copied(target.unlabeled, source.texts, False).sum()):
        warnings.warn(
            f"{seen:,} of the {len(target.unlabeled):,} texts of {target.name} are also labeled in {source.name}. "
            "Estimates made on them are too hopeful.",
            stacklevel=3,
        )
    if not labeled.any() and not pool.any():
        return source
    if labeled.all() and source.texts:
        raise ValueError(f"Every labeled text of {source.name} is a test text of {target.name}. Pick another source.")
    warnings.warn(
        f"{source.name} overlaps the test texts of {target.name}: {labeled.sum():,} of its labeled texts and "
        f"{pool.sum():,} unlabeled ones are copies of them, and were removed from the source.",
        stacklevel=3,
    )
    notes = source.notes | {"copies of the target's test texts, removed": int(labeled.sum() + pool.sum())}
    unlabeled = [source.unlabeled[row] for row in np.flatnonzero(~pool)]
    return Domain(source.name, *take(source, np.flatnonzero(~labeled)), unlabeled, notes)
