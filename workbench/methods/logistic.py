"""Logistic regression as two plain arrays, so that it can be cached and saved."""

from typing import Any, TypeAlias

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

Matrix: TypeAlias = np.ndarray | sparse.csr_array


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
