"""How the two pools use a word: whose own it is, and what goes with it beyond chance."""

import numpy as np
from scipy import sparse

from workbench.features.pivots import class_counts

OWN = 3  # a word is one domain's own if its texts hold it over this many times as often as the other's do


def domains_of(pools: list[sparse.csr_array], is_pivot: np.ndarray) -> np.ndarray:
    """For each column of the source's and the target's texts × n-grams: "pivot", "source", "target" or "both"."""
    source, target = (pool.sum(axis=0) / max(pool.shape[0], 1) for pool in pools)
    return np.select([is_pivot, source > OWN * target, target > OWN * source], ["pivot", "source", "target"], "both")


def beyond_length(holds: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """What is left of each text's values after those of a typical text of its pool and its length."""
    lengths = holds.sum(axis=1)
    basis = np.column_stack([np.ones_like(lengths), lengths, np.log1p(lengths)]).astype(float)
    return values - basis.astype(values.dtype) @ (np.linalg.pinv(basis).astype(values.dtype) @ values)


def association(holds: sparse.sparray, surprise: np.ndarray) -> np.ndarray:
    """N-grams × columns: by how many standard errors each column of `surprise` is raised in an n-gram's texts."""
    support = holds.sum(axis=0)
    return holds.T @ surprise / np.sqrt(np.outer(support, surprise.var(axis=0)) + 1e-6).astype(surprise.dtype)


def log_rates(holds: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """N-grams × classes: log₂ of the share of each class's texts that have the n-gram.

    Every share is shrunk towards the n-gram's share of all the texts, by as much as half a text. Adding the same half
    to every class would favour the small ones: a word that no positive text has could seem positive.
    """
    counts = class_counts(holds, y)
    overall = np.maximum(counts.sum(axis=1, keepdims=True), 0.5) / len(y)
    return np.log2((counts + 0.5) / (np.bincount(y) + 0.5 / overall))
