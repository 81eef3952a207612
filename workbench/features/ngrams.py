"""Texts as sparse counts of their n-grams. An n-gram is named by its words: "good", "very good"."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from workbench.features.text import FEW, Tokenizer, Tokens, tokenize, worth_caching
from workbench.storage.cache import stage


@dataclass
class NGrams:
    """Every n-gram of some texts. Column j of `counts` is the n-gram `codes[j]`; the last column is empty.

    A code is a number with a digit for each word: one more than its id, in base `len(vocabulary) + 1`.
    Numbers are far quicker to sort and count than strings.
    """

    vocabulary: list[str]
    codes: np.ndarray
    counts: sparse.csc_array
    frequencies: np.ndarray  # the number of texts that each column is found in

    def frequent(self, floor: int) -> list[str]:
        """The n-grams found in at least `floor` texts, in alphabetical order."""
        base = len(self.vocabulary) + 1
        word_of = np.array(["", *self.vocabulary], object)
        rest, digits = np.divmod(self.codes[self.frequencies[:-1] >= floor], base)
        names = word_of[digits]  # each n-gram's last word
        while rest.any():
            has_more = rest > 0
            rest, digits = np.divmod(rest, base)
            names[has_more] = word_of[digits[has_more]] + " " + names[has_more]
        return sorted(names.tolist())

    def _columns(self, names: Sequence[str]) -> np.ndarray:
        """The column of each name. One that these texts lack gets the empty column."""
        base = len(self.vocabulary) + 1
        digit_of = dict(zip(self.vocabulary, range(1, base), strict=True))
        words, places, lengths = _words_of(tuple(names))
        digits = np.fromiter(map(digit_of.get, words, itertools.repeat(0)), np.int64)[places]  # 0 for an unknown word
        starts = lengths.cumsum() - lengths
        codes = np.zeros_like(lengths)
        is_known = np.ones(len(lengths), bool)
        for place in range(lengths.max(initial=0)):
            goes_on = is_known & (lengths > place)
            digit = digits[starts[goes_on] + place]
            is_known[goes_on] = (digit > 0) & (base ** (place + 1) < 2**63)
            codes[goes_on] = codes[goes_on] * base + digit
        columns = np.searchsorted(self.codes, codes)
        is_counted = columns < len(self.codes)
        is_counted[is_counted] = self.codes[columns[is_counted]] == codes[is_counted]
        return np.where(is_known & is_counted, columns, len(self.codes))

    def frequency(self, names: Sequence[str]) -> np.ndarray:
        """The number of texts that hold each n-gram."""
        return self.frequencies[self._columns(names)].astype(np.int64)

    def tally(self, names: Sequence[str]) -> sparse.csr_array:
        """Texts × `names`: how often each occurs."""
        return self.counts[:, self._columns(names)].tocsr()

    def binary(self, names: Sequence[str]) -> sparse.csr_array:
        """Texts × `names`: 1 where it occurs."""
        counts = self.tally(names)
        counts.data[:] = 1
        return counts


@functools.lru_cache(maxsize=8)  # a model asks for the same names at every prediction
def _words_of(names: tuple[str, ...]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The names' distinct words, the place among those of each word of each name in turn, and the names' lengths."""
    place_of = defaultdict[str, int](itertools.count().__next__)
    places = np.fromiter(map(place_of.__getitem__, " ".join(names).split(" ")), np.int64)
    lengths = np.fromiter(map(str.count, names, itertools.repeat(" ")), np.int64) + 1
    return list(place_of), places, lengths


def _in_order(codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both, by code and then by row. Sorting them as one number, where that fits, is ten times quicker."""
    row_bits = int(rows.max(initial=0)).bit_length()
    code_bits = int(codes.max(initial=0)).bit_length()
    if code_bits + row_bits > 64:
        order = np.lexsort((rows, codes))
        return codes[order], rows[order]
    packed = codes.view(np.uint64) << row_bits
    packed |= rows.view(np.uint32)
    packed.sort()
    row_mask = (1 << row_bits) - 1
    return (packed >> row_bits).view(np.int64), (packed & row_mask).astype(np.int32)


def _differs_from_previous(values: np.ndarray) -> np.ndarray:
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs


def _cells(codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Sort the mentions of n-grams, each a code and a text's row. Equal neighbours are then one cell of a column.

    Returns each column's code and number of cells, and each cell's row and count.
    """
    codes, rows = _in_order(codes, rows)
    is_new_code = _differs_from_previous(codes)
    cells = np.flatnonzero(is_new_code | _differs_from_previous(rows)).astype(np.int32)  # first mentions in a text
    columns = np.flatnonzero(is_new_code[cells]).astype(np.int32)  # each n-gram's first cell
    sizes = np.diff(columns, append=np.int32(len(cells)))
    counts = np.diff(cells, append=np.int32(len(codes))).astype(np.float32)
    return codes[is_new_code], sizes, rows[cells], counts


def _mentions(tokens: Tokens, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The code of every run of `length` words that lies within one text, and that text's row."""
    base = len(tokens.vocabulary) + 1
    text_at = np.repeat(np.arange(len(tokens.offsets) - 1, dtype=np.int32), np.diff(tokens.offsets))
    n_runs = max(len(text_at) - length + 1, 0)
    codes = np.zeros(n_runs, np.int64)
    for place in range(length):
        codes *= base
        codes += tokens.ids[place : place + n_runs] + 1
    rows = text_at[:n_runs]
    in_one_text = rows == text_at[length - 1 :]
    return codes[in_one_text], rows[in_one_text]


def _count(tokens: Tokens, longest: int) -> NGrams:
    n_words = len(tokens.vocabulary)
    if (n_words + 1) ** longest >= 2**63:
        raise ValueError(f"These texts have {n_words:,} different words, which is too many to count. Use a sample.")
    by_length = [_cells(*_mentions(tokens, length)) for length in range(1, longest + 1)]
    codes, sizes, rows, counts = map(np.concatenate, zip(*by_length, strict=True))
    frequencies = np.append(sizes, np.int32(0))
    column_starts = np.insert(frequencies.cumsum(dtype=np.int32), 0, 0)
    table = sparse.csc_array((counts, rows, column_starts), shape=(len(tokens.offsets) - 1, len(frequencies)))
    return NGrams(tokens.vocabulary, codes, table, frequencies)


@stage
def _counted(texts: list[str], tokenizer: Tokenizer, longest: int) -> NGrams:
    return _count(tokenize(texts, tokenizer), longest)


@functools.lru_cache(maxsize=4)
def _counted_in_memory(texts: tuple[str, ...], tokenizer: str | None, longest: int) -> NGrams:
    """For predicting: a notebook scores many models on the same few lists of texts."""
    return _count(tokenize(texts, tokenizer), longest)


def ngrams(texts: Sequence[str], tokenizer: Tokenizer = None, longest: int = 2) -> NGrams:
    """Count the n-grams of one to `longest` words in each text."""
    if worth_caching(texts, tokenizer):
        return _counted(list(texts), tokenizer, longest)
    if len(texts) < FEW or callable(tokenizer):
        return _count(tokenize(texts, tokenizer), longest)
    return _counted_in_memory(tuple(texts), tokenizer, longest)


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """The smoothed idf of each column of texts × n-grams, as scikit-learn defines it."""
    n_texts, n_columns = counts.shape
    frequencies = np.bincount(counts.indices, minlength=n_columns)
    return (np.log((1 + n_texts) / (1 + frequencies)) + 1).astype(np.float32)


def tfidf(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """(1 + log count) × the column's weight, in rows of unit length."""
    values = (1 + np.log(counts.data)) * weights.take(counts.indices)
    rows = sparse.csr_array((values * values, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    lengths = np.maximum(np.sqrt(rows.sum(axis=1)), 1e-12)
    rows.data = values / np.repeat(lengths, np.diff(rows.indptr))
    return rows


def beyond_length(holds: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Each text's `values`, less those of a typical text of its length. `holds` is texts × n-grams, 1 where present.

    Typical is a least-squares parabola in the logarithm of the text's number of n-grams.
    """
    logarithm = np.log1p(holds.sum(axis=1), dtype=float)
    basis = np.column_stack([np.ones_like(logarithm), logarithm, logarithm**2])
    return values - basis.astype(values.dtype) @ (np.linalg.pinv(basis).astype(values.dtype) @ values)
