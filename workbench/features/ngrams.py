"""Sparse counts of unigrams and bigrams. A feature is named by its words: "good", "very good"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from workbench.cache import stage
from workbench.features.tokens import FEW, Tokenizer, Tokens, tokenize


@dataclass
class NGrams:
    """Every n-gram of some texts. Column j of `counts` is the n-gram `codes[j]`; the last column is empty.

    A code holds the first word's id in its upper half, and in its lower half one more than the second's, or 0.
    """

    vocabulary: list[str]
    codes: np.ndarray
    counts: sparse.csr_array
    frequencies: np.ndarray  # the number of documents that each column is found in

    def frequent(self, floor: int) -> list[str]:
        """The n-grams found in at least `floor` documents, in alphabetical order."""
        codes = self.codes[self.frequencies[:-1] >= floor]
        word = self.vocabulary
        pairs = zip((codes >> 32).tolist(), (codes & 0xFFFFFFFF).tolist(), strict=True)
        return sorted(f"{word[first]} {word[second - 1]}" if second else word[first] for first, second in pairs)

    def _columns(self, names: Sequence[str]) -> np.ndarray:
        index, unknown = {word: i for i, word in enumerate(self.vocabulary)}, len(self.vocabulary)
        parts = (name.partition(" ") for name in names)
        codes = np.array(
            [index.get(a, unknown) << 32 | (index.get(b, unknown) + 1 if b else 0) for a, _, b in parts], np.int64
        )
        columns = np.searchsorted(self.codes, codes)
        return np.where(np.append(self.codes, -1)[columns] == codes, columns, len(self.codes))

    def frequency(self, names: Sequence[str]) -> np.ndarray:
        """The number of documents that hold each n-gram."""
        return self.frequencies[self._columns(names)]

    def tally(self, names: Sequence[str]) -> sparse.csr_array:
        """Documents × `names`: how often each occurs."""
        return self.counts[:, self._columns(names)].astype(np.float32).sorted_indices()

    def binary(self, names: Sequence[str]) -> sparse.csr_array:
        """Documents × `names`: 1 where it occurs."""
        return self.tally(names).sign()


def _count(vocabulary: list[str], ids: np.ndarray, offsets: np.ndarray) -> NGrams:
    owner = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    starts = Tokens(vocabulary, ids, offsets).pair_starts()
    unigrams = ids.astype(np.int64) << 32
    codes, columns = np.unique(np.concatenate([unigrams, unigrams[starts] | ids[starts + 1] + 1]), return_inverse=True)
    counts = sparse.csr_array(
        (np.ones(len(columns), np.int32), (np.concatenate([owner, owner[starts]]), columns.astype(np.int32))),
        shape=(len(offsets) - 1, len(codes) + 1),
    )
    return NGrams(vocabulary, codes, counts, np.bincount(counts.indices, minlength=len(codes) + 1))


_cached_count = stage(version=1)(_count)


def ngrams(texts: Sequence[str], tokenizer: Tokenizer | None = None) -> NGrams:
    tokens = tokenize(texts, tokenizer)
    return (_count if len(texts) < FEW else _cached_count)(tokens.vocabulary, tokens.ids, tokens.offsets)


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """Smoothed idf, as scikit-learn defines it."""
    found = np.bincount(counts.indices, minlength=counts.shape[1])
    return (np.log((1 + counts.shape[0]) / (1 + found)) + 1).astype(np.float32)


def tfidf(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """(1 + log count) × weight, in rows of unit length."""
    rows = counts.copy()
    rows.data = (1 + np.log(rows.data)) * weights[rows.indices]
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1))
    rows.data /= np.repeat(np.maximum(lengths, 1e-12), np.diff(rows.indptr))
    return rows
