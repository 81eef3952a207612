"""Logistic regression, kept as two plain arrays: the weights (columns × classes) and a bias for each class."""

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from workbench.aliases import Matrix


def fit_logistic(
    blocks: list[Matrix], y: np.ndarray, C: float, sample_weight: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and biases for the blocks of features laid side by side."""
    model = LogisticRegression(C=C, solver="newton-cg", max_iter=200)
    dense_blocks = [block for block in blocks if isinstance(block, np.ndarray)]
    if sum(block.shape[1] for block in dense_blocks) > len(y):
        return _fit_wide(model, blocks, y, sample_weight)
    if len(dense_blocks) == len(blocks):
        joined = np.hstack(dense_blocks)
    else:
        joined = sparse.hstack([sparse.csr_array(block) for block in blocks])
    return as_arrays(model.fit(joined.astype(float), y, sample_weight))


def _fit_wide(
    model: LogisticRegression, blocks: list[Matrix], y: np.ndarray, sample_weight: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """With more dense columns than rows, a square root of the Gram matrix poses the same problem, and is smaller."""
    gram = np.zeros((len(y), len(y)))
    for block in blocks:
        gram += block @ block.T
    jitter = 1e-5 * gram.diagonal().max()
    root = linalg.cholesky(gram + jitter * np.eye(len(y)), lower=True)
    weights, bias = as_arrays(model.fit(root, y, sample_weight))
    dual = linalg.solve_triangular(root.T, weights)
    return np.vstack([block.T @ dual for block in blocks]), bias


def as_arrays(model: LogisticRegression) -> tuple[np.ndarray, np.ndarray]:
    """A column of weights and a bias for every class, even when there are just two."""
    if len(model.coef_) == 1:
        return model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5]
    return model.coef_.T, model.intercept_


def logits(blocks: list[Matrix], weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Texts × classes, for the blocks of features laid side by side."""
    total = bias
    start = 0
    for block in blocks:
        end = start + block.shape[1]
        total = total + block @ weights[start:end]
        start = end
    return total


def probabilities(blocks: list[Matrix], weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return softmax(logits(blocks, weights, bias), axis=1)


def centred(logits: np.ndarray) -> np.ndarray:
    return logits - logits.mean(axis=1, keepdims=True)


def spread(logits: np.ndarray) -> float:
    return max(float(np.sqrt(centred(logits).var(axis=0).mean())), 1e-9)


def standardised(logits: np.ndarray) -> np.ndarray:
    """On one scale, so that models can be added. No prediction changes."""
    return centred(logits) / spread(logits)
