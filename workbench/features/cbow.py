"""word2vec's continuous bag of words with negative sampling (Mikolov et al. 2013), compiled, on arrays of word ids.

The mean of the `inputs` vectors of a word's neighbours should score high against its own `outputs` vector, and low
against those of a few random words. The steps are gensim's, so the vectors have the same scale.
"""

import numba
import numpy as np

from workbench import progress
from workbench.features.compiling import kept

WINDOW = 5
RATE = 0.05  # at the start of training
LAST_RATE = 1e-4
SAMPLE = 1e-3  # words that make up more of the text than about this are thinned out
NEAR = 3 * WINDOW  # further from an added token, a word seldom shares a window with it, even after the thinning
BLOCK = 500  # texts between two reports of progress, and chances to interrupt


@numba.njit(inline="always")
def _step(label: int, score: np.float32, rate: np.float32) -> np.float32:
    """rate × (label − σ(score)). As in gensim, nothing for a score beyond ±6."""
    one = np.float32(1)
    return rate * (np.float32(label) - one / (one + np.exp(-score))) if abs(score) < 6 else np.float32(0)


@kept
@numba.njit(nogil=True, fastmath=True, error_model="numpy")
def descend(
    ids: np.ndarray,  # the tokens, text after text
    first: np.ndarray,  # token i is predicted from the others in ids[first[i]:last[i]]
    last: np.ndarray,
    negatives: np.ndarray,  # tokens × three random words
    rate: np.float32,
    inputs: np.ndarray,
    outputs: np.ndarray,
    frozen: int,  # if above zero, only the inputs from this row on are changed
) -> None:
    """One step of gradient descent for each token."""
    dim = inputs.shape[1]
    mean, change = np.empty(dim, np.float32), np.empty(dim, np.float32)
    for i in range(len(ids)):
        learners = 0
        for j in range(first[i], last[i]):
            learners += j != i and ids[j] >= frozen
        if not learners or ids[i] >= len(outputs):
            continue
        share = np.float32(1 / (last[i] - first[i] - 1))
        for d in range(dim):
            mean[d] = 0
        for j in range(first[i], last[i]):
            if j != i:
                word = ids[j]
                for d in range(dim):
                    mean[d] += share * inputs[word, d]
        # The four words share each loop, so that the processor fetches their vectors from memory at the same time.
        word, a, b, c = ids[i], negatives[i, 0], negatives[i, 1], negatives[i, 2]
        g_word = g_a = g_b = g_c = np.float32(0)
        for d in range(dim):
            g_word += mean[d] * outputs[word, d]
            g_a += mean[d] * outputs[a, d]
            g_b += mean[d] * outputs[b, d]
            g_c += mean[d] * outputs[c, d]
        g_word = _step(1, g_word, rate)
        g_a, g_b, g_c = (
            _step(0, g_a, rate) * (a != word),
            _step(0, g_b, rate) * (b != word),
            _step(0, g_c, rate) * (c != word),
        )
        for d in range(dim):
            change[d] = g_word * outputs[word, d] + g_a * outputs[a, d] + g_b * outputs[b, d] + g_c * outputs[c, d]
        for row, step in ((word, g_word), (a, g_a), (b, g_b), (c, g_c)):
            if step and not frozen:
                for d in range(dim):
                    outputs[row, d] += step * mean[d]
        for j in range(first[i], last[i]):
            if j != i and ids[j] >= frozen:
                word = ids[j]
                for d in range(dim):
                    inputs[word, d] += change[d]


def _train(
    texts: list[np.ndarray], counts: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, passes: int, seed: int
) -> None:
    """Words whose count is zero are skipped. If `inputs` has more rows than `outputs`, only those rows are trained."""
    rng, frozen = np.random.default_rng(seed), len(outputs) * (len(inputs) > len(outputs))
    rarity = SAMPLE * counts.sum() / np.maximum(counts, 1)
    chance = ((np.sqrt(rarity) + rarity) * (counts > 0)).astype(np.float32)
    odds = counts[: len(outputs)] ** 0.75
    noise = np.repeat(np.arange(len(odds), dtype=np.int32), np.round(odds).astype(int))
    n_blocks = min(max(len(texts) // BLOCK, 50), len(texts))  # enough for the rate to fall smoothly
    blocks = [rows for _ in range(passes) for rows in np.array_split(rng.permutation(len(texts)), n_blocks)]
    for done, rows in enumerate(blocks):
        if not frozen and done % n_blocks == 0:
            progress.announce("Word vectors", done // n_blocks, passes)
        ids = np.concatenate([texts[row] for row in rows])
        kept = np.flatnonzero(rng.random(len(ids), np.float32) < chance[ids])
        bounds = np.searchsorted(kept, np.cumsum([0, *(len(texts[row]) for row in rows)]))
        positions, reach = np.arange(len(kept)), rng.integers(1, WINDOW + 1, len(kept))
        first = np.maximum(positions - reach, np.repeat(bounds[:-1], np.diff(bounds)))
        last = np.minimum(positions + reach + 1, np.repeat(bounds[1:], np.diff(bounds)))
        negatives = noise[rng.integers(len(noise), size=(len(kept), 3))]
        rate = np.float32(RATE - (RATE - LAST_RATE) * done / len(blocks))
        descend(ids[kept], first, last, negatives, rate, inputs, outputs, frozen)


def _counts(ids: np.ndarray, floor: int) -> np.ndarray:
    counts = np.bincount(ids)
    return counts * (counts >= floor)


def fit_words(
    ids: np.ndarray, offsets: np.ndarray, dim: int, floor: int, passes: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The inputs and the outputs, each ids × `dim`. Those of a word seen fewer than `floor` times stay zero."""
    counts = _counts(ids, floor)
    if not counts.any():
        raise ValueError(f"No word occurs {floor} times, so word2vec has nothing to learn from. Add unlabeled text.")
    inputs, outputs = np.zeros((2, len(counts), dim), np.float32)
    inputs[counts > 0] = np.random.default_rng([seed, 1]).uniform(-1, 1, (np.count_nonzero(counts), dim)) / dim
    _train(np.split(ids, offsets[1:-1]), counts, inputs, outputs, passes, seed)
    return inputs, outputs


def fit_added(
    ids: np.ndarray, offsets: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, floor: int, passes: int, seed: int
) -> np.ndarray:
    """`inputs`, and a row for each higher id in the texts, fitted while every word's vectors stay as they are."""
    if not len(added := np.flatnonzero(ids >= len(inputs))):
        return inputs
    counts, owner = _counts(ids, floor), np.searchsorted(offsets, added, "right")
    starts, ends = np.maximum(added - NEAR, offsets[owner - 1]), np.minimum(added + NEAR + 1, offsets[owner])
    apart = starts[1:] >= ends[:-1]  # stretches that overlap are read as one
    texts = list(map(ids.__getitem__, map(slice, starts[np.append(True, apart)], ends[np.append(apart, True)])))
    inputs = np.pad(inputs, [(0, len(counts) - len(inputs)), (0, 0)])
    _train(texts, counts, inputs, outputs, passes, seed)
    return inputs
