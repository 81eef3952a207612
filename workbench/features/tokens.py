"""Texts as integer word ids, tokenised once."""

import array
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from workbench.cache import stage

Tokenizer = Callable[[str], Iterable[str]]
FEW = 100  # so few texts are quicker to process again than to look up
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"(?V1)[\w--[{_UNSPACED}]]+|[{_UNSPACED}]")
_ASCII_WORD = regex.compile(r"[a-z0-9_]+")


def words(text: str) -> list[str]:
    """Lower-cased runs of word characters. In a script without spaces, each character is a word."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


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


def _tokens(texts: list[str], split: bool) -> Tokens:
    index: defaultdict[str, int] = defaultdict()
    index.default_factory = index.__len__
    ids, offsets = array.array("i"), [0]
    for text in texts:
        ids.extend(map(index.__getitem__, text.split() if split else words(text)))
        offsets.append(len(ids))
    return Tokens(list(index), np.array(ids, np.int32), np.array(offsets))


_cached_tokens = stage(version=1)(_tokens)


def tokenize(texts: Sequence[str], tokenizer: Tokenizer | None = None) -> Tokens:
    if tokenizer is not None:  # a notebook may redefine a function, so the cache is keyed by what it returned
        texts = [" ".join("_".join(str(token).split()) for token in tokenizer(text)) for text in texts]
    return (_tokens if len(texts) < FEW else _cached_tokens)(list(texts), tokenizer is not None)
