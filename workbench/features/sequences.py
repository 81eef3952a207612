"""Texts as rows of word ids, for the sequence models."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from workbench.cache import stage
from workbench.corpora.preparation import thesis_tokens
from workbench.features.tokens import FEW, Tokenizer

SPECIAL = ["<padding>", "<unknown>"]
PADDING, UNKNOWN = 0, 1


def _thesis_words(texts: list[str], max_length: int) -> list[list[str]]:
    # No token holds a space, so the rest of a long text need not be read. One contraction may span two pieces.
    return [thesis_tokens(" ".join(text.split()[: 2 * max_length]))[:max_length] for text in texts]


_cached_words = stage(version=1)(_thesis_words)


def word_lists(texts: Sequence[str], max_length: int, tokenizer: Tokenizer | None = None) -> list[list[str]]:
    """The first `max_length` tokens of each text, by the thesis' rules unless a tokeniser is given."""
    if tokenizer is not None:
        return [list(map(str, tokenizer(text)))[:max_length] for text in texts]
    return (_thesis_words if len(texts) < FEW else _cached_words)(list(texts), max_length)


def build_vocabulary(documents: list[list[str]], floor: int, size: int) -> list[str]:
    counts = Counter(word for document in documents for word in document if word not in SPECIAL)
    return SPECIAL + [word for word, count in counts.most_common(size) if count >= floor]


def to_ids(documents: list[list[str]], vocabulary: list[str]) -> np.ndarray:
    """Documents × longest length, padded on the right. An empty document is one unknown word."""
    index = {word: i for i, word in enumerate(vocabulary) if i > UNKNOWN}
    ids = np.full((len(documents), max([1, *map(len, documents)])), PADDING, np.int32)
    ids[:, 0] = UNKNOWN
    for row, document in zip(ids, documents, strict=True):
        row[: len(document)] = [index.get(word, UNKNOWN) for word in document]
    return ids
