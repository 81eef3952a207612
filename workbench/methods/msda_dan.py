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
from workbench.methods.logistic import logits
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
BATCH_SIZE = 64
Features = tuple[sparse.csr_array, np.ndarray]  # the original features, and mSDA's


class DAN(nn.Module):
    """One hidden layer, with a head for the label and a head for the domain."""

    def __init__(self, n_sparse: int, n_dense: int, hidden: int, n_classes: int) -> None:
        super().__init__()
        start = nn.init.xavier_uniform_(torch.empty(n_sparse + n_dense, hidden))
        self.original = nn.Parameter(start[:n_sparse].clone())
        self.induced = nn.Parameter(start[n_sparse:].clone())
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.label = nn.Linear(hidden, n_classes)
        self.domain = nn.Linear(hidden, 1)

    def forward(self, inputs: Features, rows: np.ndarray) -> torch.Tensor:
        """Rows × hidden units."""
        original, induced = inputs
        dense = torch.as_tensor(induced[rows]).to(self.induced)
        return torch.sigmoid(product(original[rows], self.original) + dense @ self.induced + self.bias)

    def loss(self, source: torch.Tensor, y: torch.Tensor, target: torch.Tensor, strength: float) -> torch.Tensor:
        """Of the hidden layers of a source and a target batch. Each domain's term counts in full, as in the paper."""
        return F.cross_entropy(self.label(source), y) + 2 * domain_loss(self.domain, source, target, strength)


class MSDADAN(MSDA):
    """mSDA's features and the n-grams, under a small network whose hidden layer must also hide the domain.

    The network is the classifier, so mSDA's `C` cannot be set.

    Parameters
    ----------
    hidden : int
        The width of the hidden layer, which is the representation.
    adaptation : float
        λ, the constant weight of the adversary's reversed gradient.
    learning_rate : float
        Of the network.
    max_epochs : int
        Of the network. It stops early when its loss on held-out source texts no longer falls.
    """

    may_be_zero = ("adaptation",)

    hidden: int = 50
    adaptation: float = 0.1
    learning_rate: float = 1e-3
    max_epochs: int = 30

    def _inputs(self, counts: NGrams) -> Features:
        return counts.binary(self.features_), super()._encode(counts)

    def _fit(self, problem: Problem, seed: int) -> None:
        if self.C != MSDA.C:
            raise ValueError("mSDA-DAN classifies with its own network, which has no C. Leave C out.")
        self.features_ = problem.original_features(self.min_df)
        self._fit_layers(problem, seed)
        rows = np.random.default_rng(seed).permutation(len(problem.target))[:MAX_TARGET]
        source = self._inputs(problem.labeled_ngrams)
        target = self._inputs(ngrams([problem.target[row] for row in rows], self.tokenizer))
        self.weights_, self.history_ = self._train(source, problem.y, target, seed)
        self.coef_ = self.weights_["label.weight"].T
        self.intercept_ = self.weights_["label.bias"]

    def _train(self, source: Features, y: np.ndarray, target: Features, seed: int) -> tuple[Weights, History]:
        device = pick_device(self.device)
        n_sparse, n_dense = (part.shape[1] for part in source)
        with seeded(seed, device) as rng:
            training, validation = hold_out(y, 0.1, rng)
            network = DAN(n_sparse, n_dense, self.hidden, y.max() + 1).to(device)
            labels = torch.as_tensor(y, device=device)

            def loss(rows: np.ndarray) -> torch.Tensor:
                target_rows = rng.integers(len(target[1]), size=len(rows))
                return network.loss(network(source, rows), labels[rows], network(target, target_rows), self.adaptation)

            history = train(
                "Adversarial network",
                network,
                torch.optim.Adam(network.parameters(), lr=self.learning_rate, fused=True),
                lambda epoch: map(loss, batches(training, BATCH_SIZE, rng)),
                lambda: F.cross_entropy(network.label(network(source, validation)), labels[validation]),
                max_epochs=self.max_epochs,
                patience=3,
            )
        return weights_of(network), history

    def _encode(self, counts: NGrams) -> np.ndarray:
        weights = np.vstack([self.weights_["original"], self.weights_["induced"]], dtype=float)
        return expit(logits(list(self._inputs(counts)), weights, self.weights_["bias"]))

    def _joined(self, counts: NGrams) -> list[Matrix]:
        return [self._encode(counts)]
