"""Texts as sparse counts of their n-grams. An n-gram is named by its words: "good", "very good"."""

import functools
import itertools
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
        all_words = " ".join(names).split(" ")
        digits = np.fromiter(map(digit_of.get, all_words, itertools.repeat(0)), np.int64)  # 0 for an unknown word
        lengths = np.fromiter(map(str.count, names, itertools.repeat(" ")), np.int64) + 1
        starts = lengths.cumsum() - lengths
        codes = np.zeros_like(lengths)
        is_known = np.ones(len(lengths), bool)
        for place in range(lengths.max(initial=0)):
            goes_on = is_known & (lengths > place)
            digit = digits[starts[goes_on] + place]
            is_known[goes_on] = (digit > 0) & (base ** (place + 1) < 2**63)
            codes[goes_on] = codes[goes_on] * base + digit
        columns = np.searchsorted(self.codes, codes)
        is_counted = np.append(self.codes, -1)[columns] == codes
        return np.where(is_known & is_counted, columns, len(self.codes))

    def frequency(self, names: Sequence[str]) -> np.ndarray:
        """The number of texts that hold each n-gram."""
        return self.frequencies[self._columns(names)]

    def tally(self, names: Sequence[str]) -> sparse.csr_array:
        """Texts × `names`: how often each occurs."""
        return self.counts[:, self._columns(names)].tocsr()

    def binary(self, names: Sequence[str]) -> sparse.csr_array:
        """Texts × `names`: 1 where it occurs."""
        counts = self.tally(names)
        counts.data[:] = 1
        return counts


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


def _count(tokens: Tokens, longest: int) -> NGrams:
    """Write down every mention of an n-gram as (code, text), and sort them. Equal neighbours are then one cell."""
    base = len(tokens.vocabulary) + 1
    n_texts = len(tokens.offsets) - 1
    if base**longest >= 2**63:
        raise ValueError(f"These texts have {base - 1:,} different words, which is too many to count. Use a sample.")
    text_at = np.repeat(np.arange(n_texts, dtype=np.int32), np.diff(tokens.offsets))
    code_at = np.zeros(len(text_at) + 1, np.int64)
    column_codes, column_sizes, cell_rows, cell_counts = [], [], [], []
    for n in range(longest):
        code_at = code_at[:-1] * base + (tokens.ids[n:] + 1)  # of the n + 1 words from each position on
        in_one_text = text_at[: len(code_at)] == text_at[n:]
        codes, rows = _in_order(code_at[in_one_text], text_at[n:][in_one_text])
        is_new_code = _differs_from_previous(codes)
        cells = np.flatnonzero(is_new_code | _differs_from_previous(rows))  # an n-gram's first mention in a text
        columns = np.flatnonzero(is_new_code[cells])  # an n-gram's first cell
        column_codes.append(codes[cells[columns]])
        column_sizes.append(np.diff(columns, append=len(cells)))
        cell_rows.append(rows[cells])
        cell_counts.append(np.diff(cells, append=len(codes)).astype(np.float32))
    frequencies = np.concatenate([*column_sizes, [0]])
    column_starts = np.append(0, frequencies.cumsum()).astype(np.int32)
    layout = (np.concatenate(cell_counts), np.concatenate(cell_rows), column_starts)
    counts = sparse.csc_array(layout, shape=(n_texts, len(frequencies)))
    return NGrams(tokens.vocabulary, np.concatenate(column_codes), counts, frequencies)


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
