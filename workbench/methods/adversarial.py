"""Features that hide the domain. An adversary enforces that in DANN and AAN, and a penalty in Deep CORAL."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from workbench.features.sequences import PADDING
from workbench.features.vectors import rows_for, word2vec
from workbench.methods.sequence import (
    SIZES,
    Reader,
    SequenceClassifier,
    SourceOnly,
    WordIds,
    as_tokens,
    embedding,
    fit_classifier,
)
from workbench.methods.training import History


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The identity on the way forward; on the way back the gradient is multiplied by −strength."""
    return features.detach() - strength * (features - features.detach())


def ramp(position: float) -> float:
    """2 / (1 + exp(−position)) − 1: from 0, towards 1."""
    return math.tanh(position / 2)


def domain_loss(adversary: nn.Module, source: Tensor, target: Tensor, strength: float) -> Tensor:
    """The adversary learns to tell the domains apart, while the features learn to stop it."""
    scores = adversary(reverse_gradient(torch.cat([source, target]), strength)).squeeze(1)
    from_source, from_target = scores.split([len(source), len(target)])
    return (F.softplus(from_source).mean() + F.softplus(-from_target).mean()) / 2


def coral_loss(source: Tensor, target: Tensor) -> Tensor:
    """‖C_s − C_t‖²_F / 4d². One row has no covariance, and costs nothing."""
    if min(len(source), len(target)) < 2:
        return source.new_zeros(())
    return (source.T.cov() - target.T.cov()).square().sum() / (4 * source.shape[1] ** 2)


class DANN(SourceOnly):
    """Ganin & Lempitsky (2015), built as in appendix B of Bakker (2019).

    The name stands for domain-adversarial neural network. Let p be the share of `max_epochs` done. The first third,
    in which the adversary is still weak, is never kept.

    Parameters
    ----------
    adaptation
        The reversed gradient is weighed by `adaptation` · (2 / (1 + exp(−γp)) − 1).
    gamma
        γ: how soon that weight rises.
    """

    adapts = True
    may_be_zero = ("adaptation", "epoch_steps")

    adaptation: float = 1.0
    gamma: float = 10.0
    max_epochs: int = 8

    def _build(self) -> nn.Module:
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

    def _train(self, network: nn.Module, data: WordIds, rng: np.random.Generator) -> History:
        def objective(source: Tensor, y: Tensor, target: Tensor, epochs: float) -> Tensor:
            features, strength = network.features(source), self.adaptation * ramp(self.gamma * epochs / self.max_epochs)
            confusion = domain_loss(network.adversary, features, network.features(target), strength)
            return F.cross_entropy(network.head(features), y) + confusion

        return fit_classifier("Adversarial network", network, data, rng, objective, warm_up=self.max_epochs // 3)


class DeepCORAL(SourceOnly):
    """Sun & Saenko (2016): train on the source, then match the covariances of the two domains' features.

    Parameters
    ----------
    adaptation
        The weight of the covariance term, which is tiny at 1.
    """

    adapts = True
    may_be_zero = ("adaptation", "epoch_steps")

    adaptation: float = 100.0

    def _train(self, network: nn.Module, data: WordIds, rng: np.random.Generator) -> History:
        def objective(source: Tensor, y: Tensor, target: Tensor, epochs: float) -> Tensor:
            features = network.features(source)
            alignment = coral_loss(features, network.features(target))
            return F.cross_entropy(network.head(features), y) + self.adaptation * alignment

        return super()._train(network, data, rng) + fit_classifier("Alignment", network, data, rng, objective)


def _head(width: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Dropout(0.2), nn.Linear(width, width), nn.ReLU(), nn.Dropout(0.2), nn.Linear(width, outputs)
    )


class AspectNetwork(nn.Module):
    """The aspect-augmented adversarial network, with every sentence relevant."""

    def __init__(self, ends_sentence: list[bool], width: int, filters: int, n_classes: int) -> None:
        super().__init__()
        self.register_buffer("ends_sentence", torch.tensor(ends_sentence), persistent=False)
        self.embedding = embedding(len(ends_sentence), width)
        self.convolution = nn.Linear(3 * width, filters)  # over a word and its two neighbours
        self.norm = nn.BatchNorm1d(filters)
        self.reconstruction = nn.Linear(filters, width)
        self.transformation = nn.Parameter(torch.eye(filters))
        self.head, self.adversary = _head(filters, n_classes), _head(filters, 1)

    def encode(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Documents × filters, and words × filters for the words that are not padding."""
        document, position = (ids != PADDING).nonzero().T
        flat = ids[document, position]
        starts = (position == 0) | self.ends_sentence[flat].roll(1)
        words = self.embedding(flat)
        windows = [words.roll(1, 0) * ~starts[:, None], words, words.roll(-1, 0) * ~starts.roll(-1)[:, None]]
        states = F.relu(self.norm(self.convolution(torch.cat(windows, dim=1))))
        sentence = (starts.cumsum(0) - 1)[:, None].expand_as(states)
        sentences = states.new_zeros(int(starts.sum()), states.shape[1]).scatter_reduce(0, sentence, states, "amax")
        totals = states.new_zeros(len(ids), states.shape[1]).index_add(0, document[starts], sentences)
        return F.relu(totals / document[starts].bincount()[:, None] @ self.transformation), states

    def features(self, ids: Tensor) -> Tensor:
        return self.encode(ids)[0]

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.features(ids))

    def loss(
        self,
        source: Tensor,
        y: Tensor,
        target: Tensor,
        initial: Tensor,
        weight: float,
        rho: float,
    ) -> Tensor:
        """Labels, reconstruction of tanh of the `initial` embeddings, ‖W − I‖², and the adversary."""
        ids = nn.utils.rnn.pad_sequence([*source, *target], batch_first=True, padding_value=PADDING)
        features, states = self.encode(ids)
        from_source, from_target = features.split([len(source), len(target)])
        return (
            F.cross_entropy(self.head(from_source), y)
            + F.mse_loss(torch.tanh(self.reconstruction(states)), torch.tanh(initial[ids[ids != PADDING]]))
            + (self.transformation - torch.eye(len(self.transformation), device=ids.device)).square().sum()
            + weight * domain_loss(self.adversary, from_source, from_target, rho)
        )


class AAN(SourceOnly):
    """Zhang, Barzilay & Jaakkola (2017), with the defaults of its authors' script.

    A convolutional encoder, kept steady against its adversary by reconstructing each word's word2vec vector.
    Parameters
    ----------
    adaptation
        The weight of the domain loss.
    start
        Of the embeddings. By default a short word2vec on the texts that it trains on. Or "word2vec", or "random".
    """

    choices = SourceOnly.choices | {"start": ("short-word2vec", "word2vec", "random")}
    adapts = True
    may_be_zero = ("adaptation", "epoch_steps")

    adaptation: float = 0.4
    start: str = "short-word2vec"

    def _build(self) -> nn.Module:
        size = SIZES[self.size]
        ends = [not word.strip(".!?。") for word in self.vocabulary_]
        return AspectNetwork(ends, size.aan_embedding, size.aan_filters, len(self.classes_))

    def _train(self, network: nn.Module, data: WordIds, rng: np.random.Generator) -> History:
        if self.start == "short-word2vec":
            n_words, width = network.embedding.weight.shape
            corpora = [as_tokens(ids, n_words) for ids in (data.source, data.target)]
            vectors = rows_for(corpora[0].vocabulary, *word2vec(corpora, [], width, data.seed, floor=1))
            network.embedding.weight.data.copy_(torch.tensor(vectors))
        initial = network.embedding.weight.detach().clone()

        def objective(source: Tensor, y: Tensor, target: Tensor, epochs: float) -> Tensor:
            return network.loss(source, y, target, initial, self.adaptation, ramp(int(epochs) / 2))

        return fit_classifier("Adversarial network", network, data, rng, objective, warm_up=2)
