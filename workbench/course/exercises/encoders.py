"""Exercises: a text's vector from a transformer's states, and the task that adapts it."""

import numpy as np

from workbench.course.checking import Exercise


def mean_pool(states: np.ndarray, is_token: np.ndarray) -> np.ndarray:
    """Texts × width: the mean of each text's states, without its padding.

    `states` is texts × positions × width. `is_token` is texts × positions, with 1 for a token and 0 for padding.
    """
    sums = (states * is_token[:, :, None]).sum(axis=1)
    lengths = is_token.sum(axis=1, keepdims=True)
    return sums / lengths


def mask_pivots(words: list[str], pivots: list[str]) -> tuple[list[str], list[int]]:
    """The words with each pivot replaced by "[MASK]", and each mask's answer: its pivot's position in `pivots`."""
    masked = ["[MASK]" if word in pivots else word for word in words]
    answers = [pivots.index(word) for word in words if word in pivots]
    return masked, answers


def _padded_batch(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    lengths = rng.integers(1, n + 1, size=(2, 1))
    return rng.normal(size=(2, n, 2)).round(1), (np.arange(n) < lengths).astype(int)


def _places(words: list[str], pivots: list[str]) -> tuple[list[str], list[int]]:
    masked, _ = mask_pivots(words, pivots)
    return masked, [position for position, word in enumerate(words) if word in pivots]


def _once(words: list[str], pivots: list[str]) -> tuple[list[str], list[int]]:
    masked, answers = mask_pivots(words, pivots)
    return masked, list(dict.fromkeys(answers))


EXERCISES = [
    Exercise(
        mean_pool,
        notebook="12",
        difficulty=2,
        minutes=10,
        examples=[(np.array([[[1.0], [3.0], [8.0]]]), np.array([[1, 1, 0]]))],
        draw=_padded_batch,
        hints=[
            "Multiply the states by `is_token[:, :, None]`, which sets those of the padding to zero.",
            "Sum over the positions, and divide each text's sum by its own number of tokens.",
        ],
        mistakes={
            "averaging over the padding too.": lambda states, is_token: states.mean(axis=1),
            "dividing by the padded length.": lambda states, is_token: (states * is_token[:, :, None]).mean(axis=1),
            "summing without dividing.": lambda states, is_token: (states * is_token[:, :, None]).sum(axis=1),
        },
    ),
    Exercise(
        mask_pivots,
        notebook="12",
        difficulty=1,
        minutes=10,
        examples=[(["a", "great", "pan"], ["great"]), (["awful", "just", "awful"], ["great", "awful"])],
        draw=lambda rng, n: (rng.choice(["a", "great", "pan", "awful"], n).tolist(), ["great", "awful"]),
        hints=[
            "Build two lists in one walk over the words. The first is as long as the text.",
            "The second has an entry for each mask, and `pivots.index(word)` gives it.",
        ],
        mistakes={
            "leaving the pivots in the text, where the encoder can read them.": lambda words, pivots: (
                words,
                mask_pivots(words, pivots)[1],
            ),
            "answering with the place in the text. The encoder must say which pivot it was.": _places,
            "giving a repeated pivot one answer. Each mask needs its own.": _once,
        },
    ),
]
