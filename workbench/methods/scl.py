"""SCL-MI: structural correspondence learning with mutual-information pivots (Blitzer, Dredze & Pereira 2007).

1. For each pivot, a linear predictor from the non-pivots. Their weights are the columns of W.
2. W ≈ U Σ Vᵀ, cut to `dim` directions. A text's representation is x_np U Σ.
3. Logistic regression on the original features joined to it.
"""

import numpy as np
import torch
from scipy import linalg, sparse
from torch import nn
from torch.nn import functional as F

from workbench import progress
from workbench.features.ngrams import NGrams
from workbench.features.pivots import Pivots, split_features
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer
from workbench.methods.base import Encoding
from workbench.methods.training import batches, hold_out, product, seeded, train
from workbench.storage.cache import stage

SHARED_DIM = 150  # one decomposition serves every dimension of the paper's grid


def modified_huber(scores: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
    """With margin z: 0 above 1, (1 − z)² down to −1, and −4z below."""
    shortfall = F.relu(1 - scores * (2 * present - 1))
    return 2 * F.huber_loss(shortfall, torch.zeros_like(shortfall), delta=2.0, reduction="none")


def fit_linear_predictors(
    inputs: sparse.csr_array, pivots: sparse.csr_array, penalty: float, max_epochs: int, seed: int
) -> np.ndarray:
    """Non-pivots × pivots. Each column minimises its mean modified Huber loss plus penalty · ‖w‖² / 2."""
    with seeded(seed) as rng:
        training, validation = hold_out(np.zeros(inputs.shape[0]), 0.1, rng)
        weights = nn.Parameter(torch.zeros(inputs.shape[1], pivots.shape[1]))
        bias = nn.Parameter(torch.tensor(2 * pivots.mean(axis=0) - 1))
        groups = [{"params": [weights], "weight_decay": penalty}, {"params": [bias]}]
        optimizer = torch.optim.Adam(groups, lr=2e-3, fused=True)

        def loss(rows: np.ndarray) -> torch.Tensor:
            scores = product(inputs[rows], weights) + bias
            return modified_huber(scores, torch.as_tensor(pivots[rows].toarray())).sum() / len(rows)

        train(
            "Pivot predictors",
            nn.ParameterList([weights, bias]),
            optimizer,
            lambda epoch: map(loss, batches(training, 1024, rng)),
            lambda: loss(validation),
            max_epochs=max_epochs,
            patience=1,
            tolerance=0.01,
        )
    return weights.detach().numpy()


def scaled_left_vectors(weights: np.ndarray, dim: int) -> np.ndarray:
    """U·Σ of the truncated SVD, which is W·V; V comes from the small pivots × pivots matrix WᵀW."""
    right = linalg.eigh((weights.T @ weights).astype(float))[1][:, ::-1][:, :dim]
    return weights @ right.astype(weights.dtype)


@stage
def _projection(
    inputs: sparse.csr_array, pivots: sparse.csr_array, dim: int, penalty: float, max_epochs: int, seed: int
) -> np.ndarray:
    return scaled_left_vectors(fit_linear_predictors(inputs, pivots, penalty, max_epochs, seed), dim)


class SCLMI(Encoding):
    """Predict each pivot linearly from the non-pivots, and project onto the main directions of those predictors.

    This is Structural Correspondence Learning (Blitzer et al. 2007), with pivots chosen by mutual information.

    Parameters
    ----------
    dim
        The directions kept: at most one for each pivot.
    scale
        The mean length of the training texts' projections. It decides how much the classifier leans on them.
    penalty
        The weight decay of the pivot predictors.
    max_epochs
        The most passes that they make over the pools.
    """

    pivots: Pivots = None
    n_pivots: int = 500
    floor: int = 10
    pivot_bigrams: bool = True
    dim: int = 50
    scale: float = 5.0
    penalty: float = 1e-3
    max_epochs: int = 10
    C: float = 0.1
    min_df: int = 5
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _fit(self, problem: Problem, seed: int) -> None:
        progress.announce("Pivots")
        self.pivots_, self.non_pivots_ = split_features(problem, self, seed)
        task = problem.in_pools(self.non_pivots_), problem.in_pools(self.pivots_)
        projection = _projection(*task, max(self.dim, SHARED_DIM), self.penalty, self.max_epochs, seed)[:, : self.dim]
        lengths = np.linalg.norm(problem.labeled_ngrams.binary(self.non_pivots_) @ projection, axis=1)
        self.projection_ = projection * np.float32(self.scale / max(lengths.mean(), 1e-12))
        self._fit_classifier(problem, self.C, self.min_df)

    def _encode(self, counts: NGrams) -> np.ndarray:
        return counts.binary(self.non_pivots_) @ self.projection_

    def _rows(self) -> np.ndarray:
        return self.projection_
