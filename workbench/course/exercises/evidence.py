"""Exercises: scoring and comparing classifiers."""

import math

import numpy as np

from workbench.course.checking import Exercise


def only_first_right(labels: list[str], first: list[str], second: list[str]) -> dict[str, int]:
    """For every class in `labels`: how many of its texts the predictions `first` get right and `second` wrong."""
    counts = dict.fromkeys(labels, 0)
    for label, one, other in zip(labels, first, second, strict=True):
        counts[label] += one == label and other != label
    return counts


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value. Each array is True for the texts that its method gets right."""
    from math import comb

    wins, losses = int(np.sum(first_right & ~second_right)), int(np.sum(second_right & ~first_right))
    tail = sum(comb(wins + losses, k) for k in range(min(wins, losses) + 1)) / 2 ** (wins + losses)
    return min(1.0, 2 * tail)


def auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """Of all pairs of a positive and a negative text, the share in which the positive scores higher. A tie is half."""
    margins = scores[positive][:, None] - scores[~positive]
    return float(np.mean(margins > 0) + np.mean(margins == 0) / 2)


def _split(wins: int, losses: int, both: int = 0, neither: int = 0) -> tuple[np.ndarray, np.ndarray]:
    counts = [wins, losses, both, neither]
    return np.repeat([True, False, True, False], counts), np.repeat([False, True, True, False], counts)


def _chances(first: np.ndarray, second: np.ndarray, n: int | None = None) -> np.ndarray:
    """Of 0, 1, … heads, up to the smaller count of the disagreements, in `n` tosses."""
    wins, losses = int(np.sum(first & ~second)), int(np.sum(second & ~first))
    n = n or wins + losses
    return np.array([math.comb(n, k) / 2**n for k in range(min(wins, losses) + 1)])


def _chi_squared(first: np.ndarray, second: np.ndarray, correction: int) -> float:
    statistic = (abs(first.sum() - second.sum()) - correction) ** 2 / np.sum(first != second)
    return math.erfc(math.sqrt(statistic / 2))


APPROXIMATE = "the χ² approximation{}, which is poor for few disagreements. Sum the binomial's tail."

EXERCISES = [
    Exercise(
        only_first_right,
        notebook="03",
        difficulty=1,
        minutes=5,
        examples=[(["good"], ["good"], ["bad"]), (["good"], ["good"], ["good"]), (["good"], ["bad"], ["good"])],
        draw=lambda rng, n: tuple(rng.choice(["good", "bad", "mixed"], (3, n)).tolist()),
        hints=[
            "Start every class at 0, with `dict.fromkeys(labels, 0)`.",
            "Walk over `zip(labels, first, second)`, and compare each prediction with the label.",
        ],
        mistakes={
            "leaving out a class whose count is 0.": lambda *lists: {
                label: count for label, count in only_first_right(*lists).items() if count
            },
            "counting texts that the second gets right too.": lambda y, a, b: only_first_right(y, a, [""] * len(y)),
            "counting every disagreement, whoever is right.": lambda y, a, b: {
                label: sum(row[0] == label and row[1] != row[2] for row in zip(y, a, b, strict=True)) for label in y
            },
            "swapping the two methods.": lambda y, a, b: only_first_right(y, b, a),
        },
    ),
    Exercise(
        mcnemar,
        notebook="03",
        difficulty=2,
        minutes=15,
        examples=[_split(2, 0), _split(0, 3), _split(1, 1), _split(3, 0, 1), _split(4, 1), _split(0, 0, 2, 1)],
        draw=lambda rng, n: _split(*rng.integers(1, n, 4)),
        hints=[
            "Count b, the texts that only the first gets right, and c, those that only the second does.",
            "The chance of k heads in n tosses is `math.comb(n, k) / 2**n`. Add it up for k from 0 to min(b, c).",
            "Double that for the other tail. When b = c the tails overlap, so cap the result at 1.",
        ],
        mistakes={
            "taking one tail. Either method could have been the better, so double it.": lambda a, b: _chances(
                a, b
            ).sum(),
            "forgetting that a probability is at most 1.": lambda a, b: 2 * _chances(a, b).sum(),
            "tossing a coin for every text. Only the disagreements count.": lambda a, b: min(
                1, 2 * _chances(a, b, len(a)).sum()
            ),
            "taking the chance of exactly this split. Add the more uneven ones.": lambda a, b: min(
                1, 2 * _chances(a, b)[-1]
            ),
            "ending the sum one short: `range(k)` leaves out k.": lambda a, b: min(1, 2 * _chances(a, b)[:-1].sum()),
            APPROXIMATE.format(""): lambda a, b: _chi_squared(a, b, 0),
            APPROXIMATE.format(" with a continuity correction"): lambda a, b: _chi_squared(a, b, 1),
        },
    ),
    Exercise(
        auc,
        notebook="10",
        difficulty=2,
        minutes=10,
        examples=[(np.array(scores), np.array([False, True])) for scores in ([0.1, 0.3], [0.4, 0.4], [0.9, 0.6])],
        draw=lambda rng, n: (rng.integers(1, 8, n) / 8, rng.permutation(n) < n // 2),
        hints=[
            "`scores[positive]` and `scores[~positive]` are the two groups.",
            "Loop over both, and add 1 for a win and 0.5 for a tie. Divide by the number of such pairs.",
        ],
        mistakes={
            "counting a tie as a loss.": lambda scores, positive: auc(scores - 1e-9 * positive, positive),
            "counting a tie as a win.": lambda scores, positive: auc(scores + 1e-9 * positive, positive),
            "swapping the classes.": lambda scores, positive: auc(scores, ~positive),
            "accuracy at a threshold of 0.5. AUC has no threshold.": lambda s, positive: np.mean((s > 0.5) == positive),
        },
    ),
]
