"""A word's vector under a pretrained encoder: the mean of the encoder's last states wherever the word stands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from workbench import progress
from workbench.features import sentences
from workbench.features.text import WORD, lower_case

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

CHUNK = 64


def in_context(
    encoder: "SentenceTransformer", texts: Sequence[str], words: Sequence[str], prefix: str, max_tokens: int
) -> np.ndarray:
    """Words × width, less the mean of all these words' uses. A word that the texts lack gets zeros."""
    row_of = {word: row for row, word in enumerate(words)}
    sums = np.zeros((len(words), encoder[0].get_embedding_dimension()))
    uses = np.zeros(len(words))
    texts = sorted((prefix + text for text in texts), key=len)
    for start in range(0, len(texts), CHUNK):
        progress.announce("Words in context", start, len(texts))
        chunk = texts[start : start + CHUNK]
        for text, offsets, states in zip(chunk, *sentences.token_states(encoder, chunk, max_tokens), strict=True):
            starts, ends = np.array(offsets).T
            for word in WORD.finditer(text, len(prefix), int(ends.max())):
                row = row_of.get(lower_case(word[0]))
                inside = (starts < word.end()) & (ends > word.start())
                if row is not None and inside.any():
                    sums[row] += states[: len(inside)][inside].mean(axis=0)
                    uses[row] += 1
    overall = sums.sum(axis=0) / max(uses.sum(), 1)
    return ((sums - np.outer(uses, overall)) / np.maximum(uses, 1)[:, None]).astype(np.float32)
