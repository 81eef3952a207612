"""Prediction Propagation: its network, its five phases, and the method (Bakker 2019, sections 3.2 and 3.3)."""

import math
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from torch import nn
from torch.nn import functional as F

from workbench import progress
from workbench.features.problem import Problem, as_texts
from workbench.features.sequences import PADDING, UNKNOWN, to_ids, word_lists
from workbench.methods.sequence import (
    SIZES,
    Reader,
    SequenceClassifier,
    SourceOnly,
    WordIds,
    bucketed,
    fit_classifier,
    stream,
    trimmed,
)
from workbench.methods.training import History, Weights, hold_out, load_weights, seeded, train, weights_of

PHASES = (1, 2, 3, 4, 5)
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
        words = self.embedding(ids)
        real = ids != PADDING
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


def target_split(data: WordIds) -> tuple[np.ndarray, np.ndarray]:
    share = min(0.1, 500 / len(data.target))
    return hold_out(np.zeros(len(data.target)), share, np.random.default_rng(data.seed))


def _chunks(ids: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """The same few held-out batches every time."""
    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)
    words_so_far = (ids[rows] != PADDING).sum(axis=1).cumsum()
    enough = 1 + np.searchsorted(words_so_far, VALIDATION_WORDS)
    return bucketed(ids, rows[:enough], 32, rng)


@torch.no_grad()
def word_accuracy(network: Propagator, data: WordIds, uninformed: bool) -> float:
    """On held-out texts of the target pool. Before there is a classifier, ŷ is `uninformed`: every class equal.

    The guess is one of that pool's words, since the sampled softmax never ranks the others against them.
    """
    words = torch.as_tensor(np.setdiff1d(data.target, [PADDING]), device=data.device)
    right = []
    for rows in _chunks(data.target, target_split(data)[1]):
        ids = trimmed(data.target[rows], data.device)
        n_classes = network.head.out_features
        y_hat = torch.full((len(rows), n_classes), 1 / n_classes, device=data.device) if uninformed else None
        logits = network.decode(network.codes(ids, y_hat))[:, words.long()]
        right.append(words[logits.argmax(dim=1)] == ids[ids != PADDING])
    return torch.cat(right).float().mean().item()


def run_phase(
    network: Propagator,
    phase: int,
    data: WordIds,
    sampled: bool,
    stop_gradient: bool,
    rng: np.random.Generator,
    keep_labels: bool = False,
) -> History:
    """Train the parameters that Table 3.1 names for this phase, on its losses, until held-out loss stops falling."""
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(name.split(".")[0] in TRAINED[phase])
    if phase == 2:
        return fit_classifier("Phase 2", network, data, rng)
    if phase == 5 and stop_gradient:
        return []  # nothing reaches ω
    domains = [(data.source, data.training, data.validation)]
    if phase >= 4:
        domains.append((data.target, *target_split(data)))
    n_words = len(network.word_bias)
    frequencies = [word_frequencies(ids[rows], n_words, data.device) if sampled else None for ids, rows, _ in domains]
    streams = [stream(ids, rows, data.batch_size, rng) for ids, rows, _ in domains]

    def loss(domain: int, rows: np.ndarray, sampling: torch.Tensor | None) -> torch.Tensor:
        ids = trimmed(domains[domain][0][rows], data.device)
        labels = F.one_hot(data.labels(rows), network.head.out_features).float() if phase == 1 else None
        words = network.word_loss(network.codes(ids, labels, stop_gradient), ids[ids != PADDING], sampling)
        is_held = keep_labels and phase == 5 and domain == 0
        return words + F.cross_entropy(network(ids), data.labels(rows)) if is_held else words

    def losses(epoch: int) -> Iterator[torch.Tensor]:
        for _ in range(math.ceil(len(data.epoch) / data.batch_size)):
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
        torch.optim.Adam(learned, lr=data.learning_rate, fused=True),
        losses,
        validate,
        max_epochs=data.max_epochs,
        patience=1,  # an average over thousands of words falls smoothly
        tolerance=TOLERANCE,
        clip=1.0,
    )


class PredictionPropagation(SourceOnly):
    """Reconstruct each word from its neighbours, the predicted class ŷ and a summary of the whole text.

    The gradient of that loss teaches the classifier about the target. Each finished phase is cached, so an interrupted
    fit resumes after the last one.

    Parameters
    ----------
    k
        The neighbours on either side of a word.
    global_dim
        The width of the summary, which the thesis calls l.
    softmax
        "sampled" scores only the words of a batch, which is far quicker than "full".
    stop_gradient
        The ablation of section 4.3: the reconstruction loss no longer passes through ŷ.
    keep_labels
        Whether phase 5 also has the source's label loss. Without it, ŷ is free to drift from the class to whatever
        predicts words. False is the thesis' own method.
    """

    choices = SourceOnly.choices | {"softmax": ("sampled", "full")}
    adapts = True
    may_be_zero = ("global_dim", "epoch_steps")

    k: int = 3
    global_dim: int = 8
    softmax: str = "sampled"
    stop_gradient: bool = False
    keep_labels: bool = True

    def _build(self) -> nn.Module:
        size = SIZES[self.size]
        shape = (len(self.vocabulary_), len(self.classes_))
        return Propagator(*shape, self.k, size.m, self.global_dim, size.lstm, size.dense, size.filters)

    def _phase(self, phase: int, data: WordIds) -> tuple[Weights, History, float]:
        with seeded(data.seed * len(PHASES) + phase, data.device) as rng:  # so resuming changes nothing
            network = self._untrained(data)
            if phase == 1:
                frequencies = word_frequencies(data.source, len(self.vocabulary_), data.device)
                network.word_bias.data.copy_((frequencies + 1e-5).log())
            else:
                load_weights(network, self.phase_weights_[-1])
            is_sampled = self.softmax == "sampled"
            history = run_phase(network, phase, data, is_sampled, self.stop_gradient, rng, self.keep_labels)
            return weights_of(network), history, word_accuracy(network, data, uninformed=phase == 1)

    def _fit(self, problem: Problem, seed: int) -> None:
        data = self._word_ids(problem, seed)
        self.phase_weights_: list[dict[str, np.ndarray]] = []
        self.history_ = []
        self.measurements_ = {}
        for phase in PHASES:
            compute = partial(self._phase, phase, data)
            unread = {"keep_labels": None} if phase < 5 else {}
            self.weights_, history, words = self._remember(f"phase {phase}", data, compute, **unread)
            self.phase_weights_.append(self.weights_)
            self.history_ += [{"phase": phase, **epoch} for epoch in history]
            self.measurements_[f"word accuracy after phase {phase}"] = words
            progress.announce("Phases", phase, len(PHASES), model=self)

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        texts = as_texts(texts)
        return {
            f"phase {phase}": softmax(self._apply("forward", texts, weights), axis=1)
            for phase, weights in enumerate(self.phase_weights_[1:], start=2)  # phase 1 has no classifier
        }

    def fill_blank(self, before: str, after: str, y_hat: Iterable[float]) -> pd.Series:
        """The probability of each word between `before` and `after`, were the classifier to say `y_hat`."""
        left, right = word_lists([before, after], self.max_length, self.tokenizer)
        network, device = self._restore(self.weights_)
        ids = torch.as_tensor(to_ids([[*left, "", *right]], self.vocabulary_), device=device).long()
        with torch.no_grad():
            codes = network.codes(ids, torch.tensor([list(y_hat)], dtype=torch.float32, device=device))
            logits = network.decode(codes[len(left)]).cpu().numpy()
        return pd.Series(softmax(logits), self.vocabulary_).iloc[UNKNOWN + 1 :].sort_values(ascending=False)
