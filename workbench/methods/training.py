"""What every network shares: the one training loop, which knows no model, and a product with sparse rows."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional as F

from workbench import progress

Weights = dict[str, np.ndarray]
History = list[dict[str, float]]


def pick_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise ValueError('PyTorch finds no GPU here. Use device="auto" or device="cpu".')
    return device


def predicting_device(device: str) -> str:
    """As `pick_device`, except that a model which was trained on a GPU also predicts without one."""
    return pick_device("cpu" if device == "cpu" else "auto")


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[np.random.Generator]:
    """Repeatable randomness that leaves the caller's alone. Denormals, which slow a CPU manyfold, count as zero."""
    kind = torch.device(device).type
    number = torch.device(device).index or 0
    # Only the device in use is touched: asking for a GPU's random state would start CUDA.
    with torch.random.fork_rng([] if kind == "cpu" else [number], device_type=kind):
        (torch.default_generator if kind == "cpu" else torch).manual_seed(seed)
        torch.set_flush_denormal(True)
        try:
            yield np.random.default_rng(seed)
        finally:
            torch.set_flush_denormal(False)


def weights_of(network: nn.Module) -> Weights:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights) -> nn.Module:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One pass over `rows`, in random batches of at most `size`."""
    return np.array_split(rng.permutation(rows), math.ceil(len(rows) / size))


def hold_out(groups: np.ndarray, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Training rows, and `share` of each group for validation. With no row to spare, both are all rows."""
    members = [rng.permutation(np.flatnonzero(groups == group)) for group in np.unique(groups)]
    held = np.concatenate([rows[: round(share * len(rows))] for rows in members])
    training = np.setdiff1d(np.arange(len(groups)), held)
    return training, held if len(held) else training


def train(
    task: str,
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    losses: Callable[[int], Iterable[torch.Tensor]],
    validate: Callable[[], float],
    *,
    max_epochs: int,
    patience: int,
    tolerance: float = 0.0,
    warm_up: int = 0,
    clip: float | None = None,
    snapshots: list[Weights] | None = None,
) -> History:
    """Take a step on each of `losses(epoch)` until `validate()` stops falling, and keep the best weights.

    Training ends after `patience` epochs in a row that improve on the best by less than the fraction `tolerance`.
    The first `warm_up` epochs can neither be kept nor end it. Each epoch's weights are added to any `snapshots`.
    """
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    history: History = []
    best = np.inf
    best_weights = weights_of(network)
    waited = 0
    progress.announce(task, 0, max_epochs)
    for epoch in range(1, max_epochs + 1):
        network.train()
        total: torch.Tensor | float = 0.0  # a list of each step's loss would fragment gigabytes of memory
        n_steps = 0
        for loss in losses(epoch):
            optimizer.zero_grad()
            loss.backward()
            if clip:
                nn.utils.clip_grad_norm_(parameters, clip)
            optimizer.step()
            total += loss.detach()
            n_steps += 1
        network.eval()
        with torch.no_grad():
            scores = {"training": float(total) / n_steps, "validation": float(validate())}
        if not np.isfinite(scores["validation"]):
            raise ValueError(f"{task} diverged in epoch {epoch}. Lower the learning rate.")
        history.append({"epoch": epoch, **scores})
        progress.announce(task, epoch, max_epochs, **scores)
        if snapshots is not None:
            snapshots.append(weights_of(network))
        if epoch <= min(warm_up, max_epochs - 1):
            continue
        waited = 0 if scores["validation"] < best * (1 - tolerance) else waited + 1
        if scores["validation"] < best:
            best = scores["validation"]
            best_weights = weights_of(network)
        if waited >= patience:
            break
    load_weights(network, best_weights)
    return history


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
