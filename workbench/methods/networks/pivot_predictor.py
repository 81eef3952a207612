"""Networks that predict a document's pivots from its non-pivots, on sparse rows."""

from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional as F

from workbench.cache import stage
from workbench.methods.networks.training import History, Weights, batches, hold_out, seeded, train, weights_of


def _summed(rows: sparse.csr_array, vectors: torch.Tensor) -> torch.Tensor:
    indices, offsets = (torch.as_tensor(part, device=vectors.device) for part in (rows.indices, rows.indptr))
    return F.embedding_bag(indices, vectors.detach().contiguous(), offsets, mode="sum", include_last_offset=True)


class SparseProduct(torch.autograd.Function):
    """rows @ weights for binary rows. The gradient is the same sum over the transpose: far quicker than PyTorch's."""

    @staticmethod
    def forward(context: Any, rows: sparse.csr_array, weights: torch.Tensor) -> torch.Tensor:
        context.rows = rows
        return _summed(rows, weights)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, _summed(context.rows.T.tocsr(), gradient)


product = SparseProduct.apply


class Autoencoder(nn.Module):
    """x_np → h = σ(w_h x_np + b_h) → w_r h + b_r, the logits of the pivots. A given `decoder` is frozen."""

    def __init__(self, n_inputs: int, base_rates: np.ndarray, dim: int, decoder: np.ndarray | None) -> None:
        super().__init__()
        self.encoder = nn.Parameter(nn.init.xavier_uniform_(torch.empty(n_inputs, dim)))
        self.encoder_bias = nn.Parameter(torch.zeros(dim))
        start = nn.init.xavier_uniform_(torch.empty(len(base_rates), dim)) if decoder is None else torch.tensor(decoder)
        self.decoder = nn.Parameter(start, requires_grad=decoder is None)
        # Each pivot starts at its base rate, given that h starts near one half.
        self.decoder_bias = nn.Parameter(torch.logit(torch.tensor(base_rates), eps=1e-5) - start.sum(dim=1) / 2)

    def forward(self, rows: sparse.csr_array) -> torch.Tensor:
        return F.linear(torch.sigmoid(product(rows, self.encoder) + self.encoder_bias), self.decoder, self.decoder_bias)


@stage(version=1)
def fit_autoencoder(
    inputs: sparse.csr_array,  # documents × non-pivots
    pivots: sparse.csr_array,  # documents × pivots
    domains: np.ndarray,
    decoder: np.ndarray | None,
    dim: int,
    schedule: str,
    learning_rate: float,
    batch_size: int,
    max_epochs: int,
    seed: int,
    device: str,
) -> tuple[Weights, History]:
    with seeded(seed) as rng:
        training, validation = hold_out(domains, 0.2, rng)
        network = Autoencoder(inputs.shape[1], pivots[training].mean(axis=0), dim, decoder).to(device)
        learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
        if schedule == "paper":
            optimizer, batch_size = torch.optim.SGD(learned, lr=0.1, momentum=0.9, weight_decay=1e-5, fused=True), 1
        else:
            optimizer = torch.optim.Adam(learned, lr=learning_rate, fused=True)

        def loss(rows: np.ndarray) -> torch.Tensor:
            wanted = torch.as_tensor(pivots[rows].toarray(), device=device)
            return F.binary_cross_entropy_with_logits(network(inputs[rows]), wanted)

        history = train(
            "Encoder",
            network,
            optimizer,
            lambda epoch: map(loss, batches(training, batch_size, rng)),
            lambda: loss(validation),
            max_epochs=max_epochs,
            patience=1,  # the paper stops at the first rise
        )
    return weights_of(network), history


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
