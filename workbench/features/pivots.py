"""Pivots: frequent in both domains, and informative about the label (Ziser & Reichart 2017, section 4)."""

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from workbench.cache import stage
from workbench.features.ngrams import NGrams


class TooFewPivots(ValueError):
    """The domains share fewer frequent n-grams than there are to be pivots."""


def class_counts(features: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """Features × classes: the documents of each class that hold each binary feature."""
    return features.T @ np.eye(y.max() + 1)[y]


def mutual_information(features: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """Between each binary column and the label, in nats."""
    present = class_counts(features, y)
    joint = np.stack([present, np.bincount(y) - present]) / len(y)  # present or not × features × classes
    independent = joint.sum(axis=2, keepdims=True) * joint.sum(axis=0)
    return np.maximum((xlogy(joint, joint) - xlogy(joint, independent)).sum(axis=(0, 2)), 0)


@stage(version=1)
def _ranking(features: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    return np.argsort(-mutual_information(features, y).round(12), kind="stable")


def candidates(labeled: NGrams, y: np.ndarray, source: NGrams, target: NGrams, floor: int) -> list[str]:
    """The n-grams in at least `floor` documents of both domains, the most informative first."""
    shared = sorted(set(source.frequent(floor)) & set(target.frequent(floor)))
    return [shared[column] for column in _ranking(labeled.binary(shared), y)] if shared else []


def split_features(
    labeled: NGrams, y: np.ndarray, source: NGrams, target: NGrams, n_pivots: int, floor: int
) -> tuple[list[str], list[str]]:
    """The pivots, and the non-pivots: all other n-grams in at least `floor` documents of their own domain."""
    ranked = candidates(labeled, y, source, target, floor)
    if len(ranked) < n_pivots:
        raise TooFewPivots(
            f"Only {len(ranked)} n-grams occur in at least {floor} documents of both domains, fewer than the "
            f"{n_pivots} pivots asked for. Lower n_pivots or floor, or add unlabeled text."
        )
    pivots = ranked[:n_pivots]
    others = sorted({*source.frequent(floor), *target.frequent(floor)} - set(pivots))
    if not others:
        raise ValueError("Every frequent n-gram is a pivot, so nothing is left to predict them from. Lower n_pivots.")
    return pivots, others
