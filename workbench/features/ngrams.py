"""Sparse counts of n-grams. A feature is named by its words: "good", "very good"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from workbench.cache import stage
from workbench.features.tokens import FEW, Tokenizer, Tokens, tokenize


@dataclass
class NGrams:
    """Every n-gram of some texts. Column j of `counts` is the n-gram `codes[j]`; the last column is empty.

    A code is a number with a digit for each word: one more than its id, in base `len(vocabulary) + 1`.
    """

    vocabulary: list[str]
    codes: np.ndarray
    counts: sparse.csr_array
    frequencies: np.ndarray  # the number of documents that each column is found in

    def frequent(self, floor: int) -> list[str]:
        """The n-grams found in at least `floor` documents, in alphabetical order."""
        base = len(self.vocabulary) + 1

        def name(code: int) -> str:
            word = self.vocabulary[code % base - 1]
            return f"{name(code // base)} {word}" if code >= base else word

        return sorted(map(name, self.codes[self.frequencies[:-1] >= floor].tolist()))

    def _columns(self, names: Sequence[str]) -> np.ndarray:
        digits, base = {word: i + 1 for i, word in enumerate(self.vocabulary)}, len(self.vocabulary) + 1

        def code(name: str) -> int:
            number = 0
            for word in name.split(" "):
                if word not in digits:
                    return 0
                number = number * base + digits[word]
            return number

        codes = np.array(list(map(code, names)), np.int64)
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


def _count(vocabulary: list[str], ids: np.ndarray, offsets: np.ndarray, longest: int) -> NGrams:
    base = len(vocabulary) + 1
    if base**longest >= 2**63:
        raise ValueError(f"These texts have {base - 1:,} different words, which is too many to count. Use a sample.")
    owner = np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))
    starts = Tokens(vocabulary, ids, offsets).pair_starts()
    grams, rows = [ids.astype(np.int64) + 1], [owner]
    for n in range(1, longest):
        starts = starts[starts + n < offsets[owner[starts] + 1]]
        grams.append(sum((grams[0][starts + i] * base ** (n - i) for i in range(n)), start=grams[0][starts + n]))
        rows.append(owner[starts])
    codes, columns = np.unique(np.concatenate(grams), return_inverse=True)
    counts = sparse.csr_array(
        (np.ones(len(columns), np.int32), (np.concatenate(rows), columns.astype(np.int32))),
        shape=(len(offsets) - 1, len(codes) + 1),
    )
    return NGrams(vocabulary, codes, counts, np.bincount(counts.indices, minlength=len(codes) + 1))


_cached_count = stage(version=2)(_count)


def ngrams(texts: Sequence[str], tokenizer: Tokenizer | None = None, longest: int = 2) -> NGrams:
    """The n-grams of one to `longest` words."""
    tokens = tokenize(texts, tokenizer)
    return (_count if len(texts) < FEW else _cached_count)(tokens.vocabulary, tokens.ids, tokens.offsets, longest)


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
