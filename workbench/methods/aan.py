"""AAN (Zhang, Barzilay & Jaakkola 2017), with the defaults of its authors' script."""

from typing import Any

import numpy as np

from workbench.features.embeddings import word_vectors
from workbench.features.sequences import PADDING
from workbench.features.tokens import Tokens
from workbench.methods.sequence import SIZES, SequenceMethod


class AAN(SequenceMethod):
    """A convolutional encoder, kept steady against its adversary by reconstructing each word's word2vec vector."""

    title = "AAN"
    may_be_zero = ("adaptation",)

    adaptation: float = 0.4

    def _build(self) -> Any:
        from workbench.methods.networks.aspect import AspectNetwork

        size, ends = SIZES[self.size], [not word.strip(".!?。") for word in self.vocabulary_]
        return AspectNetwork(ends, size.aan_embedding, size.aan_filters, len(self.classes_))

    def _train(self, network: Any, lesson: Any, rng: np.random.Generator) -> list[dict[str, float]]:
        import torch

        from workbench.methods.networks.alignment import ramp
        from workbench.methods.networks.supervised import fit_classifier

        names = list(map(str, range(len(self.vocabulary_))))
        corpora = [
            Tokens(names, ids[ids != PADDING], np.append(0, (ids != PADDING).sum(axis=1).cumsum()))
            for ids in (lesson.source, lesson.target)
        ]
        vectors = word_vectors(corpora, names, SIZES[self.size].aan_embedding, lesson.seed, floor=1)
        initial = torch.tensor(vectors, device=lesson.device)
        network.embedding.weight.data.copy_(initial)

        def objective(source: torch.Tensor, y: torch.Tensor, target: torch.Tensor, epochs: float) -> torch.Tensor:
            return network.loss(source, y, target, initial, self.adaptation, ramp(int(epochs) / 2))

        return fit_classifier("Adversarial network", network, lesson, rng, objective, warm_up=2)
