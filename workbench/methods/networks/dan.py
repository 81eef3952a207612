"""The shallow domain-adversarial network of Ganin et al. (2016, section 5.1)."""

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional as F

from workbench.methods.networks.alignment import domain_loss
from workbench.methods.networks.pivot_predictor import product
from workbench.methods.networks.training import History, Weights, batches, hold_out, seeded, train, weights_of

Inputs = tuple[sparse.csr_array, np.ndarray]  # the original features, and mSDA's


class DAN(nn.Module):
    def __init__(self, n_sparse: int, n_dense: int, hidden: int, n_classes: int) -> None:
        super().__init__()
        start = nn.init.xavier_uniform_(torch.empty(n_sparse + n_dense, hidden))
        self.original, self.induced = (nn.Parameter(part.clone()) for part in start.split([n_sparse, n_dense]))
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.label = nn.Linear(hidden, n_classes)
        self.domain = nn.Linear(hidden, 1)

    def forward(self, inputs: Inputs, rows: np.ndarray) -> torch.Tensor:
        dense = torch.as_tensor(inputs[1][rows]).to(self.induced)
        return torch.sigmoid(product(inputs[0][rows], self.original) + dense @ self.induced + self.bias)

    def loss(self, source: torch.Tensor, y: torch.Tensor, target: torch.Tensor, strength: float) -> torch.Tensor:
        """Of the hidden layers of a source and a target batch. Each domain's term counts in full, as in the paper."""
        return F.cross_entropy(self.label(source), y) + 2 * domain_loss(self.domain, source, target, strength)


def fit_dan(
    source: Inputs,
    y: np.ndarray,
    target: Inputs,
    hidden: int,
    strength: float,
    learning_rate: float,
    max_epochs: int,
    seed: int,
    device: str,
) -> tuple[Weights, History]:
    with seeded(seed) as rng:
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
