"""Counts of character n-grams, which keep the punctuation, emoji and spelling that word features drop."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import regex
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

READ = 3000  # characters, from the start of each text
_CHUNK = regex.compile(r"(?V1)[\S--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S")


def chunks(text: str) -> list[str]:
    """What stands between spaces, in lower case, with every digit as 0. A Chinese or Japanese character is a chunk.

    >>> chunks("WIN £250 :)")
    ['win', '£000', ':)']
    """
    return _CHUNK.findall(regex.sub(r"\d", "0", unicodedata.normalize("NFKC", text[:READ]).lower()))


def character_counts(
    texts: Sequence[str], longest: int, names: Sequence[str] | None = None
) -> tuple[list[str], sparse.csr_array]:
    """The n-grams within each text's chunks, or those of `names`, and their counts (texts × n-grams).

    A chunk is cut up once however often it occurs, which is several times faster than cutting up each text.
    """
    by_chunk = CountVectorizer(analyzer=chunks, dtype=np.float32)
    occurrences = by_chunk.fit_transform([*texts, "."])[:-1]  # the dot spares it an empty vocabulary
    by_ngram = CountVectorizer(analyzer="char_wb", ngram_range=(1, longest), vocabulary=names, dtype=np.float32)
    counts = occurrences @ by_ngram.fit_transform(by_chunk.get_feature_names_out())
    return by_ngram.get_feature_names_out().tolist(), sparse.csr_array(counts).sorted_indices()
