"""The sequence classifier of Bakker (2019): a BiLSTM with attention on word ids, and how it is trained.

Alone it is "Source only", the control that the thesis omits. The adapting sequence models extend it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from torch import nn
from torch.nn import functional as F

from workbench.features.problem import Problem
from workbench.features.sequences import PADDING, SPECIAL, build_vocabulary, to_ids, word_lists
from workbench.features.text import Tokenizer, Tokens
from workbench.features.vectors import embedding_start
from workbench.methods.base import Method
from workbench.methods.training import (
    History,
    Weights,
    batches,
    hold_out,
    load_weights,
    pick_device,
    predicting_device,
    seeded,
    train,
    weights_of,
)
from workbench.storage.cache import remember
from workbench.storage.identity import identity

GLOBAL_DIM = 8  # Prediction Propagation's default, so that its control has embeddings as wide
START_SPREAD = 0.3  # of word2vec's embeddings
START_LENGTH = 300  # the tokens of a text that word2vec reads
BUCKET = 16  # batches are drawn from this many batches' worth of rows, sorted by length
# (source ids, their labels, target ids, epochs done so far, with the fraction) → loss
Objective = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, float], torch.Tensor]


@dataclass(frozen=True)
class Size:
    m: int  # the width of a neighbourhood encoding, and of DANN's embedding
    lstm: int
    dense: int
    filters: int
    dann_features: int
    aan_embedding: int
    aan_filters: int
    vocabulary: int
    learning_rate: float


SIZES = {
    "compact": Size(32, 16, 64, 96, 32, 50, 64, 6_000, 5e-3),
    "paper": Size(64, 512, 1024, 2048, 128, 100, 150, 50_000, 1e-3),
}


def trimmed(ids: np.ndarray, device: str) -> torch.Tensor:
    """A batch, without the columns that are all padding."""
    return torch.as_tensor(ids[:, : (ids != PADDING).sum(axis=1).max()], device=device).long()


def as_tokens(ids: np.ndarray, n_words: int) -> Tokens:
    """Padded rows as one stream, in which each word is named by its id."""
    real = ids != PADDING
    return Tokens(list(map(str, range(n_words))), ids[real], np.append(0, real.sum(axis=1).cumsum()))


def bucketed(ids: np.ndarray, rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One pass over `rows`, in random batches of texts of about the same length."""
    lengths = (ids != PADDING).sum(axis=1)
    buckets = batches(rows, size * BUCKET, rng)
    ordered = np.concatenate([bucket[np.argsort(lengths[bucket], kind="stable")] for bucket in buckets])
    parts = np.array_split(ordered, math.ceil(len(rows) / size))
    return [parts[i] for i in rng.permutation(len(parts))]


def stream(ids: np.ndarray, rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from bucketed(ids, rows, size, rng)


@torch.no_grad()
def in_batches(function: Callable[[torch.Tensor], torch.Tensor], ids: np.ndarray, device: str) -> torch.Tensor:
    """`function` of every row, computed on batches of similar length and returned in the rows' order."""
    order = np.argsort((ids != PADDING).sum(axis=1), kind="stable")
    parts = [function(trimmed(ids[rows], device)) for rows in np.array_split(order, math.ceil(len(ids) / 128))]
    return torch.cat(parts)[np.argsort(order)]


def embedding(n_words: int, width: int) -> nn.Embedding:
    return nn.Embedding.from_pretrained(0.1 * torch.randn(n_words, width), freeze=False)


class Reader(nn.Module):
    """Embedded words → BiLSTM → attention over its states and the embeddings, as in DeepMoji → one dense layer."""

    def __init__(self, width: int, lstm: int, dense: int, activation: nn.Module) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, lstm, batch_first=True)
        self.backwards = nn.LSTM(width, lstm, batch_first=True)
        self.attention = nn.Linear(width + 2 * lstm, 1, bias=False)
        self.dense = nn.Sequential(nn.Linear(width + 2 * lstm, dense), activation)

    def forward(self, words: torch.Tensor, real: torch.Tensor) -> torch.Tensor:
        """(texts × positions × width, texts × positions) → texts × dense."""
        # Each text is reversed within its own length, so padding comes last in both directions. On a CPU this is
        # much faster than a packed sequence.
        positions = torch.arange(real.shape[1], device=real.device)
        mirror = torch.where(real, real.sum(dim=1, keepdim=True) - 1 - positions, positions)
        flat = (mirror + real.shape[1] * torch.arange(len(real), device=real.device)[:, None]).flatten()

        def reverse(sequence: torch.Tensor) -> torch.Tensor:
            return sequence.flatten(0, 1).index_select(0, flat).view(sequence.shape)

        states = torch.cat([words, self.forwards(words)[0], reverse(self.backwards(reverse(words))[0])], dim=2)
        weights = self.attention(states).squeeze(2).masked_fill(~real, -torch.inf).softmax(dim=1)
        return self.dense((weights[:, :, None] * states).sum(dim=1))


class SequenceClassifier(nn.Module):
    """Word ids → features → class logits."""

    def __init__(self, n_words: int, width: int, reader: Reader, n_features: int, n_classes: int) -> None:
        super().__init__()
        self.embedding = embedding(n_words, width)
        self.reader = reader
        self.head = nn.Linear(n_features, n_classes)

    def features(self, ids: torch.Tensor) -> torch.Tensor:
        return self.reader(self.embedding(ids), ids != PADDING)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(ids))


@dataclass
class WordIds:
    """A problem as padded rows of word ids, with the settings that every phase of training needs."""

    source: np.ndarray
    y: np.ndarray
    target: np.ndarray
    corpus: np.ndarray  # what word2vec reads, if the embeddings start from it
    learning_rate: float
    batch_size: int
    epoch_steps: int
    max_epochs: int
    patience: int
    seed: int
    device: str

    def __post_init__(self) -> None:
        self.training, self.validation = hold_out(self.y, 0.1, np.random.default_rng(self.seed))
        passes = math.ceil(self.epoch_steps * self.batch_size / len(self.training))
        self.epoch = np.tile(self.training, max(1, passes))

    def labels(self, rows: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(self.y[rows], device=self.device)


def fit_classifier(
    task: str,
    network: nn.Module,
    data: WordIds,
    rng: np.random.Generator,
    objective: Objective | None = None,
    warm_up: int = 0,
) -> History:
    """Only parameters that require a gradient change. Early stopping looks at held-out source labels alone."""
    source = data.source
    device = data.device

    def losses(epoch: int) -> Iterator[torch.Tensor]:
        if objective is None:
            for rows in bucketed(source, data.epoch, data.batch_size, rng):
                yield F.cross_entropy(network(trimmed(source[rows], device)), data.labels(rows))
            return
        # Not bucketed: batches that each hold one length would differ in more than their domain.
        parts = batches(data.epoch, data.batch_size, rng)
        for step, rows in enumerate(parts):
            others = trimmed(data.target[rng.integers(len(data.target), size=len(rows))], device)
            yield objective(trimmed(source[rows], device), data.labels(rows), others, epoch - 1 + step / len(parts))

    learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
    return train(
        task,
        network,
        torch.optim.Adam(learned, lr=data.learning_rate, fused=True),
        losses,
        lambda: F.cross_entropy(in_batches(network, source[data.validation], device), data.labels(data.validation)),
        max_epochs=data.max_epochs,
        patience=data.patience,
        warm_up=warm_up,
        clip=1.0,
    )


class SourceOnly(Method):
    """A BiLSTM with attention, trained on the source's labels alone: the control for the adapting networks.

    A subclass writes `_build`, which gives a network with `features` and `forward`, and `_train`.

    Parameters
    ----------
    size
        "compact" suits a laptop. "paper" has the thesis' widths, and needs a GPU.
    max_length
        Texts are cut after this many tokens.
    min_count
        Words seen fewer times are unknown.
    start
        Of the embeddings: "random", or "word2vec" on the labeled texts and both pools.
    learning_rate
        None takes the size's own.
    batch_size
        Texts of each domain in a step.
    epoch_steps
        An epoch is as many passes over the source as come to so many steps, and at least one.
    max_epochs
        The most epochs to train for.
    patience
        Epochs without a gain on held-out source texts before training stops.
    tokenizer
        A function from a text to its tokens, or "words" or "social". By default, the thesis' own.
    """

    adapts = False
    choices = {"size": tuple(SIZES), "start": ("random", "word2vec")}
    may_be_zero: ClassVar[tuple[str, ...]] = ("epoch_steps",)

    size: str = "compact"
    max_length: int = 60
    min_count: int = 3
    start: str = "random"
    learning_rate: float | None = None
    batch_size: int = 32
    epoch_steps: int = 0
    max_epochs: int = 40
    patience: int = 2
    device: str = "auto"
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _build(self) -> nn.Module:
        size = SIZES[self.size]
        width = size.m + len(self.classes_) + GLOBAL_DIM
        reader = Reader(width, size.lstm, size.dense, nn.ReLU())
        return SequenceClassifier(len(self.vocabulary_), width, reader, size.dense, len(self.classes_))

    def _untrained(self, data: WordIds) -> nn.Module:
        network = self._build().to(data.device)
        if self.start == "word2vec":
            n_words, width = network.embedding.weight.shape
            vectors = embedding_start(as_tokens(data.corpus, n_words), width, data.seed)
            network.embedding.weight.data.copy_(torch.tensor(START_SPREAD * vectors))
        return network

    def _train(self, network: nn.Module, data: WordIds, rng: np.random.Generator) -> History:
        return fit_classifier("Source classifier", network, data, rng)

    def _word_ids(self, problem: Problem, seed: int) -> WordIds:
        source = word_lists(problem.texts, self.max_length, self.tokenizer)
        reads_pools = self.start == "word2vec"
        target = word_lists(problem.target if self.adapts or reads_pools else [], self.max_length, self.tokenizer)
        corpus = problem.texts + problem.target + problem.source_unlabeled if reads_pools else []
        self.vocabulary_ = build_vocabulary(source + target, self.min_count, SIZES[self.size].vocabulary)
        return WordIds(
            to_ids(source, self.vocabulary_),
            problem.y,
            to_ids(target, self.vocabulary_),
            to_ids(word_lists(corpus, START_LENGTH, self.tokenizer), self.vocabulary_),
            self.learning_rate or SIZES[self.size].learning_rate,
            self.batch_size,
            self.epoch_steps,
            self.max_epochs,
            self.patience,
            seed,
            pick_device(self.device),
        )

    def _remember(self, step: str, data: WordIds, compute: Callable[[], Any], **unread: None) -> Any:
        parameters = self.get_params() | unread | {"tokenizer": None}  # its work is in the word ids
        inputs = type(self), parameters, asdict(SIZES[self.size]), self.vocabulary_, vars(data)
        return remember(step, identity(step, *inputs), compute)

    def _fit(self, problem: Problem, seed: int) -> None:
        data = self._word_ids(problem, seed)

        def fit() -> tuple[Weights, History]:
            with seeded(seed, data.device) as rng:
                network = self._untrained(data)
                history = self._train(network, data, rng)
            return weights_of(network), history

        self.weights_, self.history_ = self._remember("network", data, fit)

    def _restore(self, weights: Weights) -> tuple[Any, str]:
        """A network with these weights, and its device. A model trained on a GPU also predicts without one."""
        device = predicting_device(self.device)
        with seeded(0):
            return load_weights(self._build(), weights).to(device).eval(), device

    def _apply(self, part: str, texts: list[str], weights: Weights) -> np.ndarray:
        network, device = self._restore(weights)
        ids = to_ids(word_lists(texts, self.max_length, self.tokenizer), self.vocabulary_)
        return in_batches(getattr(network, part), ids, device).cpu().numpy().astype(float)

    def word_rows(self, pools: list[list[str]]) -> tuple[list[str], np.ndarray]:
        return self.vocabulary_[len(SPECIAL) :], self.weights_["embedding.weight"][len(SPECIAL) :]

    def words_in(self, texts: list[str], words: list[str]) -> sparse.csr_array:
        finder = CountVectorizer(analyzer=list, vocabulary=words, binary=True, lowercase=False)
        return sparse.csr_array(finder.transform(word_lists(texts, self.max_length, self.tokenizer)))

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(self._apply("forward", texts, self.weights_), axis=1)

    def _represent(self, texts: list[str]) -> np.ndarray:
        return self._apply("features", texts, self.weights_)
