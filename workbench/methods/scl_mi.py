"""SCL-MI: structural correspondence learning with mutual-information pivots (Blitzer, Dredze & Pereira 2007)."""

import numpy as np
from scipy import linalg, sparse

from workbench.cache import stage
from workbench.features.ngrams import NGrams
from workbench.methods.base import Problem
from workbench.methods.pivot_based import PivotBased

SHARED_DIM = 150  # one decomposition serves every dimension of the paper's grid


def scaled_left_vectors(weights: np.ndarray, dim: int) -> np.ndarray:
    """U·Σ of the truncated SVD, which is W·V; V comes from the small pivots × pivots matrix WᵀW."""
    right = linalg.eigh((weights.T @ weights).astype(float))[1][:, ::-1][:, :dim]
    return weights @ right.astype(weights.dtype)


@stage(version=1)
def _projection(
    inputs: sparse.csr_array, pivots: sparse.csr_array, dim: int, penalty: float, max_epochs: int, seed: int
) -> np.ndarray:
    from workbench.methods.networks.pivot_predictor import fit_linear_predictors

    return scaled_left_vectors(fit_linear_predictors(inputs, pivots, penalty, max_epochs, seed), dim)


class SCLMI(PivotBased):
    """Predict each pivot linearly from the non-pivots, and project onto the main directions of those predictors.

    `scale` is the mean length of the training texts' projections. It decides how much the classifier leans on them.
    """

    title = "SCL-MI"

    n_pivots: int = 500
    dim: int = 50
    scale: float = 5.0
    penalty: float = 1e-3
    max_epochs: int = 10

    def _learn(self, problem: Problem, seed: int) -> None:
        task = self._auxiliary_task(problem)
        projection = _projection(*task, max(self.dim, SHARED_DIM), self.penalty, self.max_epochs, seed)[:, : self.dim]
        lengths = np.linalg.norm(problem.labeled_ngrams.binary(self.non_pivots_) @ projection, axis=1)
        self.projection_ = projection * np.float32(self.scale / max(lengths.mean(), 1e-12))

    def _encode(self, counts: NGrams) -> np.ndarray:
        return counts.binary(self.non_pivots_) @ self.projection_
