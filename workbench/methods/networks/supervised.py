"""Train a sequence classifier on source labels, with whatever a method adds to that loss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from workbench.methods.networks.reader import bucketed, in_batches, trimmed
from workbench.methods.networks.training import History, batches, hold_out, train

# (source ids, their labels, target ids, epochs done so far, with the fraction) → loss
Objective = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, float], torch.Tensor]


@dataclass
class Lesson:
    """Word ids and labels, and how to train on them."""

    source: np.ndarray
    y: np.ndarray
    target: np.ndarray
    learning_rate: float
    batch_size: int
    max_epochs: int
    patience: int
    seed: int
    device: str

    def __post_init__(self) -> None:
        self.training, self.validation = hold_out(self.y, 0.1, np.random.default_rng(self.seed))

    def labels(self, rows: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(self.y[rows], device=self.device)


def fit_classifier(
    task: str,
    network: nn.Module,
    lesson: Lesson,
    rng: np.random.Generator,
    objective: Objective | None = None,
    warm_up: int = 0,
) -> History:
    """Only parameters that require a gradient change. Early stopping looks at held-out source labels alone."""
    source, device = lesson.source, lesson.device

    def losses(epoch: int) -> Iterator[torch.Tensor]:
        if objective is None:
            for rows in bucketed(source, lesson.training, lesson.batch_size, rng):
                yield F.cross_entropy(network(trimmed(source[rows], device)), lesson.labels(rows))
            return
        # Not bucketed: batches that each hold one length would differ in more than their domain.
        parts = batches(lesson.training, lesson.batch_size, rng)
        for step, rows in enumerate(parts):
            others = trimmed(lesson.target[rng.integers(len(lesson.target), size=len(rows))], device)
            yield objective(trimmed(source[rows], device), lesson.labels(rows), others, epoch - 1 + step / len(parts))

    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    return train(
        task,
        network,
        torch.optim.Adam(learned, lr=lesson.learning_rate, fused=True),
        losses,
        lambda: F.cross_entropy(
            in_batches(network, source[lesson.validation], device), lesson.labels(lesson.validation)
        ),
        max_epochs=lesson.max_epochs,
        patience=lesson.patience,
        warm_up=warm_up,
        clip=1.0,
    )
