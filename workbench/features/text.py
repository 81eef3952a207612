"""Texts as numbers: tokens, sparse counts of n-grams, and rows of word ids.

An n-gram is named by its words: "good", "very good".
"""

import itertools
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from scipy import sparse

from workbench.corpora.preparation import SPLIT_CONTRACTION, thesis_tokens
from workbench.storage.cache import stage

Tokenizer = Callable[[str], Iterable[str]] | str | None  # a function, a name in TOKENIZERS, or the method's default
FEW = 100  # so few texts are quicker to process again than to look up
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]+|[{UNSPACED}]")
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() or c == "_" else " ") for c in map(chr, range(128))).ljust(256)
_SOCIAL = regex.compile(
    r"""(?V1) (?<![:/]) (?: [:;=]['\-^]?[()\[\]dpo/\\|*] | </?3+ | \^_*\^ | -_+- ) (?![\w/])   # emoticons
    | (?=[\p{Extended_Pictographic}\p{Regional_Indicator}]) \X                              # emoji, whole
    | [!?] """
    + rf"| [{UNSPACED}] | [\w--[{UNSPACED}]]+ (?:'\p{{L}}+)*",
    regex.VERBOSE,
)
SPECIAL = ["<padding>", "<unknown>"]
PADDING, UNKNOWN = 0, 1


def words(text: str) -> list[str]:
    """Lower-cased runs of word characters. In a script without spaces, each character is a word."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


def social_words(text: str) -> list[str]:
    """As `words`, but contractions stay whole, and emoji, emoticons, ! and ? are words too.

    >>> social_words("Don't buy it!? :-( 👎🏽")
    ["don't", 'buy', 'it', '!', '?', ':-(', '👎🏽']
    """
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _SOCIAL.findall(SPLIT_CONTRACTION.sub(r"\1", plain))


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {"words": words, "social": social_words, "thesis": thesis_tokens}


def split_text(text: str, tokenizer: Tokenizer = None) -> list[str]:
    """One text's tokens. None of them holds a space, which is what joins the words of an n-gram."""
    if not callable(tokenizer):
        if (tokenizer or "words") not in TOKENIZERS:
            raise ValueError(f"tokenizer must be a function or one of {tuple(TOKENIZERS)}, not {tokenizer!r}.")
        return TOKENIZERS[tokenizer or "words"](text)
    if isinstance(tokens := tokenizer(text), str):
        raise TypeError("The tokenizer returned one string. It must return a list of tokens.")
    return ["_".join(pieces) for token in tokens if (pieces := str(token).split())]


def excerpt(text: str, length: int = 200) -> str:
    """The start of a text, cut between words where it has spaces.

    >>> excerpt("It broke within days", 12)
    'It broke…'
    """
    return text if len(text) <= length else regex.sub(r"\s\S{0,20}$", "", text[: length + 1]) + "…"


@dataclass
class Tokens:
    """Document d is `ids[offsets[d]:offsets[d + 1]]`, and id i is the word `vocabulary[i]`."""

    vocabulary: list[str]
    ids: np.ndarray
    offsets: np.ndarray

    def pair_starts(self) -> np.ndarray:
        """The positions that have a next word in the same document."""
        is_last = np.zeros(len(self.ids) + 1, bool)
        is_last[self.offsets[1:] - 1] = True
        return np.flatnonzero(~is_last[:-1])


def _tokens(texts: list[str], tokenizer: Tokenizer) -> Tokens:
    index: defaultdict[str, int] = defaultdict()
    index.default_factory = index.__len__
    ids: list[int] = []
    offsets = [0]
    for text in texts:
        ids.extend(map(index.__getitem__, split_text(text, tokenizer)))
        offsets.append(len(ids))
    return Tokens(list(index), np.array(ids, np.int32), np.array(offsets))


_cached_tokens = stage(_tokens)


def tokenize(texts: Sequence[str], tokenizer: Tokenizer = None) -> Tokens:
    """A function is run every time, since a notebook may have redefined it. Later stages are keyed by its output."""
    return (_tokens if len(texts) < FEW or callable(tokenizer) else _cached_tokens)(list(texts), tokenizer)


@dataclass
class NGrams:
    """Every n-gram of some texts. Column j of `counts` is the n-gram `codes[j]`; the last column is empty.

    A code is a number with a digit for each word: one more than its id, in base `len(vocabulary) + 1`.
    """

    vocabulary: list[str]
    codes: np.ndarray
    counts: sparse.csc_array
    frequencies: np.ndarray  # the number of documents that each column is found in

    def frequent(self, floor: int) -> list[str]:
        """The n-grams found in at least `floor` documents, in alphabetical order."""
        rest, digits = np.divmod(self.codes[self.frequencies[:-1] >= floor], base := len(self.vocabulary) + 1)
        spelled = np.array(["", *self.vocabulary], object)
        names = spelled[digits]
        while (longer := rest > 0).any():
            rest, digits = np.divmod(rest, base)
            names[longer] = spelled[digits[longer]] + " " + names[longer]
        return sorted(names.tolist())

    def _columns(self, names: Sequence[str]) -> np.ndarray:
        base = len(self.vocabulary) + 1
        index = dict(zip(self.vocabulary, range(1, base), strict=True))
        digits = np.fromiter(map(index.get, " ".join(names).split(" "), itertools.repeat(0)), np.int64)
        lengths = np.fromiter(map(str.count, names, itertools.repeat(" ")), np.int64) + 1
        starts, codes, known = lengths.cumsum() - lengths, np.zeros_like(lengths), np.ones(len(lengths), bool)
        for place in range(lengths.max(initial=0)):
            going = known & (lengths > place)
            digit = digits[starts[going] + place]
            known[going] = (digit > 0) & (base ** (place + 1) < 2**63)
            codes[going] = codes[going] * base + digit
        columns = np.searchsorted(self.codes, codes)
        return np.where(known & (np.append(self.codes, -1)[columns] == codes), columns, len(self.codes))

    def frequency(self, names: Sequence[str]) -> np.ndarray:
        """The number of documents that hold each n-gram."""
        return self.frequencies[self._columns(names)]

    def tally(self, names: Sequence[str]) -> sparse.csr_array:
        """Documents × `names`: how often each occurs."""
        return self.counts[:, self._columns(names)].tocsr()

    def binary(self, names: Sequence[str]) -> sparse.csr_array:
        """Documents × `names`: 1 where it occurs."""
        found = self.tally(names)
        found.data[:] = 1
        return found


def _in_order(codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both, by code and then by row. Sorting them as one number, where that fits, is ten times quicker."""
    bits = int(rows.max(initial=0)).bit_length()
    if int(codes.max(initial=0)).bit_length() + bits > 64:
        order = np.lexsort((rows, codes))
        return codes[order], rows[order]
    packed = codes.view(np.uint64) << bits
    packed |= rows.view(np.uint32)
    packed.sort()
    return (packed >> bits).view(np.int64), (packed & (1 << bits) - 1).astype(np.int32)


def _count(tokens: Tokens, longest: int) -> NGrams:
    base, n_texts = len(tokens.vocabulary) + 1, len(tokens.offsets) - 1
    if base**longest >= 2**63:
        raise ValueError(f"These texts have {base - 1:,} different words, which is too many to count. Use a sample.")
    owner = np.repeat(np.arange(n_texts, dtype=np.int32), np.diff(tokens.offsets))
    grams, parts = np.zeros(len(owner) + 1, np.int64), []
    for n in range(longest):
        grams = grams[:-1] * base + (tokens.ids[n:] + 1)  # of the n + 1 words from each position on
        whole = owner[: len(grams)] == owner[n:]
        codes, rows = _in_order(grams[whole], owner[n:][whole])
        new_code, new_row = np.ones((2, len(codes)), bool)
        new_code[1:], new_row[1:] = codes[1:] != codes[:-1], rows[1:] != rows[:-1]
        cells = np.flatnonzero(new_code | new_row)  # the first mention of each n-gram in each text
        columns = np.flatnonzero(new_code[cells])
        mentions, found_in = np.diff(cells, append=len(codes)), np.diff(columns, append=len(cells))
        parts.append((codes[cells[columns]], rows[cells], mentions.astype(np.float32), found_in))
    codes, rows, mentions, found_in = map(np.concatenate, zip(*parts, strict=True))
    frequencies = np.append(found_in, 0)
    starts = np.append(0, frequencies.cumsum()).astype(np.int32)
    counts = sparse.csc_array((mentions, rows, starts), shape=(n_texts, len(frequencies)))
    return NGrams(tokens.vocabulary, codes, counts, frequencies)


@stage
def _counted(texts: list[str], tokenizer: Tokenizer, longest: int) -> NGrams:
    return _count(tokenize(texts, tokenizer), longest)


def ngrams(texts: Sequence[str], tokenizer: Tokenizer = None, longest: int = 2) -> NGrams:
    """The n-grams of one to `longest` words."""
    if len(texts) < FEW or callable(tokenizer):
        return _count(tokenize(texts, tokenizer), longest)
    return _counted(list(texts), tokenizer, longest)


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """Smoothed idf, as scikit-learn defines it."""
    found = np.bincount(counts.indices, minlength=counts.shape[1])
    return (np.log((1 + counts.shape[0]) / (1 + found)) + 1).astype(np.float32)


def tfidf(counts: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """(1 + log count) × weight, in rows of unit length."""

    values = (1 + np.log(counts.data)) * weights.take(counts.indices)
    rows = sparse.csr_array((values * values, counts.indices.copy(), counts.indptr.copy()), shape=counts.shape)
    rows.data = values / np.repeat(np.maximum(np.sqrt(rows.sum(axis=1)), 1e-12), np.diff(rows.indptr))
    return rows


def _thesis_words(texts: list[str], max_length: int) -> list[list[str]]:
    # No token holds a space, so the rest of a long text need not be read. One contraction may span two pieces.
    return [thesis_tokens(" ".join(text.split()[: 2 * max_length]))[:max_length] for text in texts]


_cached_words = stage(_thesis_words)


def word_lists(texts: Sequence[str], max_length: int, tokenizer: Tokenizer = None) -> list[list[str]]:
    """The first `max_length` tokens of each text, by the thesis' rules unless a tokeniser is given."""
    if tokenizer is not None:
        return [
            (list(map(str, tokenizer(text))) if callable(tokenizer) else split_text(text, tokenizer))[:max_length]
            for text in texts
        ]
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
