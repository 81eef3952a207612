"""Find copies of a text, including those that lost a title or were re-punctuated."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from scipy.sparse.csgraph import connected_components

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
MIN_SHARED = 6
# For bytes.translate: letters become lower case, digits stay, and all else becomes a space.
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() else " ") for c in map(chr, range(128))).ljust(256)


def _words(text: str) -> list[str]:
    """The lower-cased runs of letters and digits."""
    if text.isascii():  # the same words, several times sooner
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return WORD.findall(text.lower())


def essence(text: str) -> str:
    """A text's lower-cased letters and digits; the text itself if it has none."""
    return "".join(_words(text)) or text.strip()


def exact_groups(texts: Sequence[str]) -> np.ndarray:
    """A group number for each text, shared by texts with the same essence."""
    return pd.factorize(np.array([essence(text) for text in texts], dtype=object))[0]


def _four_grams(texts: Sequence[str]) -> sparse.csr_array:
    """Texts × word 4-grams, with the columns ordered from the rarest to the most common."""
    words = [np.fromiter(map(hash, _words(text)), np.int64) for text in texts]  # far smaller than the strings
    ids = pd.factorize(np.concatenate([np.arange(0), *words]))[0].astype(np.int64)
    owner = np.repeat(np.arange(len(texts)), [len(text) for text in words])
    pairs = pd.factorize(ids[:-1] << 32 | ids[1:])[0].astype(np.int64)
    inside = owner[:-3] == owner[3:]
    grams = pd.factorize((pairs[:-2] << 32 | pairs[2:])[inside])[0]
    rank = np.argsort(np.argsort(np.bincount(grams), kind="stable"))
    matrix = sparse.csr_array(
        (np.ones(len(grams), bool), (owner[:-3][inside], rank[grams])), shape=(len(texts), len(rank))
    )
    return matrix.astype(np.int32)


def copy_groups(texts: Sequence[str]) -> np.ndarray:
    """A group number for each text, shared by its copies.

    Two texts are copies if they have the same essence, or share at least six word 4-grams that make up half of
    the shorter one's.
    """
    exact = exact_groups(texts)
    distinct = [texts[row] for row in np.unique(exact, return_index=True)[1]]
    grams = _four_grams(distinct)
    sizes = np.diff(grams.indptr)
    # A text that shares half of its 4-grams shares one of its rarer half, and those match next to nothing else.
    rare = grams.copy()
    position = np.arange(grams.nnz) - np.repeat(grams.indptr[:-1], sizes)
    rare.data[position > np.repeat(sizes // 2, sizes)] = 0
    rare.eliminate_zeros()
    short, long = (rare @ grams.T).nonzero()
    plausible = (short != long) & (sizes[short] <= sizes[long]) & (sizes[short] >= MIN_SHARED)
    short, long = short[plausible], long[plausible]
    shared = np.zeros(len(short))
    for start in range(0, len(short), 20_000):
        block = slice(start, start + 20_000)
        shared[block] = grams[short[block]].multiply(grams[long[block]]).sum(axis=1)
    copies = (shared >= MIN_SHARED) & (2 * shared >= sizes[short])
    links = sparse.coo_array((np.ones(copies.sum()), (short[copies], long[copies])), shape=(len(distinct),) * 2)
    return connected_components(links, directed=False)[1][exact]


def first_copies(groups: np.ndarray) -> np.ndarray:
    """A mask that keeps the first member of each group."""
    return ~pd.Series(groups).duplicated().to_numpy()
