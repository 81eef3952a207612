"""The network of Prediction Propagation, and its five phases (Bakker 2019, sections 3.2 and 3.3)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from workbench.features.sequences import PADDING
from workbench.methods.networks.reader import Reader, SequenceClassifier, bucketed, stream, trimmed
from workbench.methods.networks.supervised import Lesson, fit_classifier
from workbench.methods.networks.training import History, hold_out, train

# Table 3.1. The embedding is both τ and, being tied, the decoder's ψ; the neighbourhood encoder is φ.
GENERATIVE = ("embedding", "word_bias", "convolution", "projection", "global_reader", "global_head")  # τ ψ φ δ
CLASSIFIER = ("reader", "head")  # ω
TRAINED = {1: GENERATIVE, 2: CLASSIFIER, 3: GENERATIVE, 4: GENERATIVE, 5: CLASSIFIER}
TOLERANCE = 0.002
VALIDATION_WORDS = 5000  # of each domain; the full softmax makes them dear


class Propagator(SequenceClassifier):
    """Reconstructs each word from its neighbours c, the text's predicted class ŷ and a global summary g."""

    def __init__(
        self, n_words: int, n_classes: int, k: int, m: int, global_dim: int, lstm: int, dense: int, filters: int
    ) -> None:
        width = m + n_classes + global_dim
        super().__init__(n_words, width, Reader(width, lstm, dense, nn.ReLU()), dense, n_classes)
        self.word_bias = nn.Parameter(torch.zeros(n_words))
        self.convolution = nn.Conv1d(width, filters, 2 * k + 1)
        self.register_buffer("centre_mask", (torch.arange(2 * k + 1) != k).float(), persistent=False)
        self.projection = nn.Linear(filters, m)
        self.global_reader = Reader(width, lstm, dense, nn.ReLU()) if global_dim else None
        self.global_head = nn.Linear(dense, global_dim) if global_dim else None

    def neighbourhoods(self, words: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        """c: texts × positions × m. Beyond either end of a text there are only zeros."""
        inputs = (words * real[:, :, None]).transpose(1, 2)
        filtered = F.conv1d(inputs, self.convolution.weight * self.centre_mask, self.convolution.bias, padding="same")
        return F.relu(self.projection(F.relu(filtered.transpose(1, 2))))

    def codes(self, ids: torch.Tensor, y_hat: torch.Tensor | None = None, stop_gradient: bool = False) -> torch.Tensor:
        """[c, ŷ, g] for each word that is not padding. ŷ is the classifier's unless it is given."""
        words, real = self.embedding(ids), ids != PADDING
        if y_hat is None:
            y_hat = self.head(self.reader(words, real)).softmax(dim=1)
        shared = [y_hat.detach() if stop_gradient else y_hat]
        if self.global_reader and self.global_head:
            shared.append(torch.tanh(self.global_head(self.global_reader(words, real))))
        repeated = torch.cat(shared, dim=1)[:, None].expand(-1, ids.shape[1], -1)
        codes = torch.cat([self.neighbourhoods(words, real), repeated], dim=2)
        return codes.flatten(0, 1).index_select(0, real.flatten().nonzero().squeeze(1))

    def decode(self, codes: torch.Tensor) -> torch.Tensor:
        return F.linear(codes, self.embedding.weight, self.word_bias)

    def word_loss(self, codes: torch.Tensor, words: torch.Tensor, frequencies: torch.Tensor | None) -> torch.Tensor:
        """Cross-entropy over the vocabulary or, given the words' `frequencies`, over those in the batch.

        Each of those logits is then lowered by the log of the word's chance of being in a batch of this size.
        """
        if frequencies is None:
            return F.cross_entropy(self.decode(codes), words)
        present, positions = words.unique(return_inverse=True)
        chance = -torch.expm1(len(words) * torch.log1p(-frequencies[present]))
        return F.cross_entropy(
            F.linear(codes, self.embedding(present), self.word_bias[present] - chance.log()), positions
        )


def word_frequencies(ids: np.ndarray, n_words: int, device: str) -> torch.Tensor:
    counts = np.bincount(ids[ids != PADDING], minlength=n_words)
    return torch.tensor(counts / counts.sum(), dtype=torch.float32, device=device)


def target_split(lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
    share = min(0.1, 500 / len(lesson.target))
    return hold_out(np.zeros(len(lesson.target)), share, np.random.default_rng(lesson.seed))


def _chunks(ids: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """The same few held-out batches every time."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)
    return bucketed(
        ids, rows[: 1 + np.searchsorted((ids[rows] != PADDING).sum(axis=1).cumsum(), VALIDATION_WORDS)], 32, rng
    )


@torch.no_grad()
def word_accuracy(network: Propagator, lesson: Lesson, uninformed: bool) -> float:
    """On held-out texts of the target pool. Before there is a classifier, ŷ is `uninformed`: every class equal."""
    right = []
    for rows in _chunks(lesson.target, target_split(lesson)[1]):
        ids, n_classes = trimmed(lesson.target[rows], lesson.device), network.head.out_features
        y_hat = torch.full((len(rows), n_classes), 1 / n_classes, device=lesson.device) if uninformed else None
        right.append(network.decode(network.codes(ids, y_hat)).argmax(dim=1) == ids[ids != PADDING])
    return torch.cat(right).float().mean().item()


def run_phase(
    network: Propagator, phase: int, lesson: Lesson, sampled: bool, stop_gradient: bool, rng: np.random.Generator
) -> History:
    """Train the parameters that Table 3.1 names for this phase, on its losses, until held-out loss stops falling."""
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(name.split(".")[0] in TRAINED[phase])
    if phase == 2:
        return fit_classifier("Phase 2", network, lesson, rng)
    if phase == 5 and stop_gradient:
        return []  # nothing reaches ω
    domains = [(lesson.source, lesson.training, lesson.validation)]
    if phase >= 4:
        domains.append((lesson.target, *target_split(lesson)))
    n_words = len(network.word_bias)
    frequencies = [word_frequencies(ids[rows], n_words, lesson.device) if sampled else None for ids, rows, _ in domains]
    streams = [stream(ids, rows, lesson.batch_size, rng) for ids, rows, _ in domains]

    def loss(domain: int, rows: np.ndarray, sampling: torch.Tensor | None) -> torch.Tensor:
        ids = trimmed(domains[domain][0][rows], lesson.device)
        labels = F.one_hot(lesson.labels(rows), network.head.out_features).float() if phase == 1 else None
        return network.word_loss(network.codes(ids, labels, stop_gradient), ids[ids != PADDING], sampling)

    def losses(epoch: int) -> Iterator[torch.Tensor]:  # an epoch is one pass over the source
        for _ in range(-(-len(lesson.training) // lesson.batch_size)):
            yield sum(loss(domain, next(rows), frequencies[domain]) for domain, rows in enumerate(streams))

    def validate() -> float:
        total = 0.0
        for domain, (ids, _, held) in enumerate(domains):
            chunks = _chunks(ids, held)
            sizes = [(ids[rows] != PADDING).sum() for rows in chunks]
            total += np.average([loss(domain, rows, None).item() for rows in chunks], weights=sizes)
        return total

    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    return train(
        f"Phase {phase}",
        network,
        torch.optim.Adam(learned, lr=lesson.learning_rate, fused=True),
        losses,
        validate,
        max_epochs=lesson.max_epochs,
        patience=1,  # an average over thousands of words falls smoothly
        tolerance=TOLERANCE,
        clip=1.0,
    )
