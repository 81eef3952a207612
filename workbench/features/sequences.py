"""Texts as padded rows of word ids, for the models that read words in their order."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from workbench.features.text import Tokenizer, split_text, thesis_words, worth_caching
from workbench.storage.cache import stage

SPECIAL = ["<padding>", "<unknown>"]  # the first two words of every vocabulary
PADDING = 0
UNKNOWN = 1


def _thesis_words(texts: list[str], max_length: int) -> list[list[str]]:
    # No token holds a space, so the rest of a long text need not be read. One contraction may span two pieces.
    beginnings = [" ".join(text.split()[: 2 * max_length]) for text in texts]
    return [thesis_words(beginning)[:max_length] for beginning in beginnings]


_cached_words = stage(_thesis_words)


def word_lists(texts: Sequence[str], max_length: int, tokenizer: Tokenizer = None) -> list[list[str]]:
    """The first `max_length` tokens of each text, by the thesis' rules unless a tokeniser is given."""
    if callable(tokenizer):
        return [[str(token) for token in tokenizer(text)][:max_length] for text in texts]
    if tokenizer is not None:
        return [split_text(text, tokenizer)[:max_length] for text in texts]
    if worth_caching(texts, tokenizer):
        return _cached_words(list(texts), max_length)
    return _thesis_words(list(texts), max_length)


def build_vocabulary(documents: list[list[str]], floor: int, size: int) -> list[str]:
    """The special words, and then the `size` commonest of those that occur `floor` times.

    Unless `floor` is 1, a word that only one text has is left out: a saved model would give it away.
    """
    counts = Counter(word for document in documents for word in document if word not in SPECIAL)
    n_texts = Counter(word for document in documents for word in set(document))
    commonest = counts.most_common(size)
    return SPECIAL + [word for word, count in commonest if count >= floor and n_texts[word] >= min(floor, 2)]


def to_ids(documents: list[list[str]], vocabulary: list[str]) -> np.ndarray:
    """Texts × the longest text's length, padded on the right. An empty text is one unknown word."""
    id_of = {word: i for i, word in enumerate(vocabulary) if i > UNKNOWN}
    longest = max([1, *map(len, documents)])
    ids = np.full((len(documents), longest), PADDING, np.int32)
    ids[:, 0] = UNKNOWN
    for row, document in zip(ids, documents, strict=True):
        row[: len(document)] = [id_of.get(word, UNKNOWN) for word in document]
    return ids
