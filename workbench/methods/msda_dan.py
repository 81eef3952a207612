"""mSDA-DAN: a shallow domain-adversarial network on the original features and mSDA's (Ganin et al. 2016, 5.1)."""

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit
from torch import nn
from torch.nn import functional as F

from workbench.aliases import Matrix
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.problem import Problem
from workbench.methods.adversarial import domain_loss
from workbench.methods.base import logits
from workbench.methods.msda import MSDA
from workbench.methods.training import (
    History,
    Weights,
    batches,
    hold_out,
    pick_device,
    product,
    seeded,
    train,
    weights_of,
)

MAX_TARGET = 4000  # the adversary sees this many target texts; mSDA sees them all
Features = tuple[sparse.csr_array, np.ndarray]  # the original features, and mSDA's


class DAN(nn.Module):
    def __init__(self, n_sparse: int, n_dense: int, hidden: int, n_classes: int) -> None:
        super().__init__()
        start = nn.init.xavier_uniform_(torch.empty(n_sparse + n_dense, hidden))
        self.original, self.induced = (nn.Parameter(part.clone()) for part in start.split([n_sparse, n_dense]))
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.label = nn.Linear(hidden, n_classes)
        self.domain = nn.Linear(hidden, 1)

    def forward(self, inputs: Features, rows: np.ndarray) -> torch.Tensor:
        dense = torch.as_tensor(inputs[1][rows]).to(self.induced)
        return torch.sigmoid(product(inputs[0][rows], self.original) + dense @ self.induced + self.bias)

    def loss(self, source: torch.Tensor, y: torch.Tensor, target: torch.Tensor, strength: float) -> torch.Tensor:
        """Of the hidden layers of a source and a target batch. Each domain's term counts in full, as in the paper."""
        return F.cross_entropy(self.label(source), y) + 2 * domain_loss(self.domain, source, target, strength)


def fit_dan(
    source: Features,
    y: np.ndarray,
    target: Features,
    hidden: int,
    strength: float,
    learning_rate: float,
    max_epochs: int,
    seed: int,
    device: str,
) -> tuple[Weights, History]:
    with seeded(seed, device) as rng:
        training, validation = hold_out(y, 0.1, rng)
        network = DAN(source[0].shape[1], source[1].shape[1], hidden, y.max() + 1).to(device)
        labels = torch.as_tensor(y, device=device)

        def loss(rows: np.ndarray) -> torch.Tensor:
            others = rng.integers(len(target[1]), size=len(rows))
            return network.loss(network(source, rows), labels[rows], network(target, others), strength)

        history = train(
            "Adversarial network",
            network,
            torch.optim.Adam(network.parameters(), lr=learning_rate, fused=True),
            lambda epoch: map(loss, batches(training, 64, rng)),
            lambda: F.cross_entropy(network.label(network(source, validation)), labels[validation]),
            max_epochs=max_epochs,
            patience=3,
        )
    return weights_of(network), history


class MSDADAN(MSDA):
    """`adaptation` is the constant λ. The label head is the classifier, so `C` plays no part."""

    title = "mSDA-DAN"
    may_be_zero = ("adaptation",)

    hidden: int = 50
    adaptation: float = 0.1
    learning_rate: float = 1e-3
    max_epochs: int = 30
    device: str = "auto"

    def _inputs(self, counts: NGrams) -> Features:
        return counts.binary(self.features_), super()._encode(counts)

    def _fit(self, problem: Problem, seed: int) -> None:
        self.features_ = problem.original_features(self.min_df)
        self._fit_layers(problem, seed)
        rows = np.random.default_rng(seed).permutation(len(problem.target))[:MAX_TARGET]
        self.weights_, self.history_ = fit_dan(
            self._inputs(problem.labeled_ngrams),
            problem.y,
            self._inputs(ngrams([problem.target[row] for row in rows], self.tokenizer)),
            self.hidden,
            self.adaptation,
            self.learning_rate,
            self.max_epochs,
            seed,
            pick_device(self.device),
        )
        self.coef_, self.intercept_ = self.weights_["label.weight"].T, self.weights_["label.bias"]

    def _encode(self, counts: NGrams) -> np.ndarray:
        weights = np.vstack([self.weights_["original"], self.weights_["induced"]], dtype=float)
        return expit(logits(list(self._inputs(counts)), weights, self.weights_["bias"]))

    def _joined(self, counts: NGrams) -> list[Matrix]:
        return [self._encode(counts)]
