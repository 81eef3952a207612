"""Deep CORAL (Sun & Saenko 2016): train on the source, then match the covariances of the two domains' features."""

from typing import Any

import numpy as np

from workbench.methods.source_only import SourceOnly


class DeepCORAL(SourceOnly):
    """`adaptation` weighs the covariance term, which is tiny at 1."""

    title = "Deep CORAL"
    adapts = True
    may_be_zero = ("adaptation",)

    adaptation: float = 100.0

    def _train(self, network: Any, lesson: Any, rng: np.random.Generator) -> list[dict[str, float]]:
        from torch import Tensor
        from torch.nn import functional as F

        from workbench.methods.networks.alignment import coral_loss
        from workbench.methods.networks.supervised import fit_classifier

        def objective(source: Tensor, y: Tensor, target: Tensor, epochs: float) -> Tensor:
            features = network.features(source)
            alignment = coral_loss(features, network.features(target))
            return F.cross_entropy(network.head(features), y) + self.adaptation * alignment

        return super()._train(network, lesson, rng) + fit_classifier("Alignment", network, lesson, rng, objective)
