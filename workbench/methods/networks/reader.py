"""The BiLSTM and attention network that Bakker (2019) classifies with, and batches of padded word ids."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import nn

from workbench.features.sequences import PADDING

BUCKET = 16  # batches are drawn from this many batches' worth of rows, sorted by length


def trimmed(ids: np.ndarray, device: str) -> torch.Tensor:
    """A batch, without the columns that are all padding."""
    return torch.as_tensor(ids[:, : (ids != PADDING).sum(axis=1).max()], device=device).long()


def bucketed(ids: np.ndarray, rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One pass over `rows`, in random batches of texts of about the same length."""
    lengths, shuffled = (ids != PADDING).sum(axis=1), rng.permutation(rows)
    buckets = np.array_split(shuffled, -(-len(rows) // (size * BUCKET)))
    ordered = np.concatenate([bucket[np.argsort(lengths[bucket], kind="stable")] for bucket in buckets])
    batches = np.array_split(ordered, -(-len(rows) // size))
    return [batches[i] for i in rng.permutation(len(batches))]


def stream(ids: np.ndarray, rows: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from bucketed(ids, rows, size, rng)


@torch.no_grad()
def in_batches(function: Callable[[torch.Tensor], torch.Tensor], ids: np.ndarray, device: str) -> torch.Tensor:
    """`function` of every row, computed on batches of similar length and returned in the rows' order."""
    order = np.argsort((ids != PADDING).sum(axis=1), kind="stable")
    parts = [function(trimmed(ids[rows], device)) for rows in np.array_split(order, -(-len(ids) // 128))]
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
        self.embedding, self.reader = embedding(n_words, width), reader
        self.head = nn.Linear(n_features, n_classes)

    def features(self, ids: torch.Tensor) -> torch.Tensor:
        return self.reader(self.embedding(ids), ids != PADDING)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.features(ids))
