"""DANN (Ganin & Lempitsky 2015), built as in appendix B of Bakker (2019)."""

from typing import Any

import numpy as np

from workbench.methods.sequence import SIZES, SequenceMethod


class DANN(SequenceMethod):
    """The reversed gradient is weighed by `adaptation` · (2 / (1 + exp(−γp)) − 1), as p goes from 0 to 1.

    p is the share of `max_epochs` done. The first third, in which the adversary is still weak, is never kept.
    """

    title = "DANN"
    may_be_zero = ("adaptation",)

    adaptation: float = 1.0
    gamma: float = 10.0
    max_epochs: int = 8

    def _build(self) -> Any:
        from torch import nn

        from workbench.methods.networks.reader import Reader, SequenceClassifier

        size = SIZES[self.size]
        reader = Reader(size.m, size.lstm, size.dense, nn.Tanh())
        reader.dense.extend([nn.Linear(size.dense, size.dann_features), nn.Tanh()])
        network = SequenceClassifier(len(self.vocabulary_), size.m, reader, size.dann_features, len(self.classes_))
        network.adversary = nn.Sequential(
            *(nn.Linear(size.dann_features, size.dense), nn.Tanh(), nn.Dropout(0.5)),
            *(nn.Linear(size.dense, size.dense), nn.Tanh(), nn.Dropout(0.5)),
            nn.Linear(size.dense, 1),
        )
        return network

    def _train(self, network: Any, lesson: Any, rng: np.random.Generator) -> list[dict[str, float]]:
        from torch import Tensor
        from torch.nn import functional as F

        from workbench.methods.networks.alignment import domain_loss, ramp
        from workbench.methods.networks.supervised import fit_classifier

        def objective(source: Tensor, y: Tensor, target: Tensor, epochs: float) -> Tensor:
            features, strength = network.features(source), self.adaptation * ramp(self.gamma * epochs / self.max_epochs)
            confusion = domain_loss(network.adversary, features, network.features(target), strength)
            return F.cross_entropy(network.head(features), y) + confusion

        return fit_classifier("Adversarial network", network, lesson, rng, objective, warm_up=self.max_epochs // 3)
