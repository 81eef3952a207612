"""Exercises: measuring a shift, and undoing it, with no target labels."""

from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.course.checking import Exercise


def self_training_round(train: Callable, texts: list[str], labels: list[str], pool: list[str], keep: int) -> Any:
    """Train a teacher, let it label the pool, and return a student trained on the source and some of the pool.

    Of the pool texts that the teacher puts in each class, the student gets the `keep` that it is surest of.
    `train(texts, labels)` returns a fitted classifier, with `predict_proba(texts)` and `classes_`.
    """
    teacher = train(texts, labels)
    probabilities = teacher.predict_proba(pool)
    for column, label in enumerate(teacher.classes_):
        rows = np.flatnonzero(probabilities.argmax(axis=1) == column)
        surest = rows[np.argsort(-probabilities[rows, column])[:keep]]
        texts, labels = texts + [pool[row] for row in surest], labels + [label] * len(surest)
    return train(texts, labels)


def em_shares(probabilities: np.ndarray, source_shares: np.ndarray, steps: int) -> np.ndarray:
    """The target's class shares after `steps` rounds of EM, starting from the source's.

    `probabilities` is target texts × classes, from a classifier that was trained under `source_shares`.
    """
    shares = source_shares
    for _ in range(steps):
        joint = probabilities * shares / source_shares
        shares = (joint / joint.sum(axis=1, keepdims=True)).mean(axis=0)
    return shares


def importance_weights(p_target: np.ndarray, n_source: int, n_target: int) -> np.ndarray:
    """p_T(x) / p_S(x) for each point, from a domain classifier's probability that it comes from the target.

    That classifier was trained on `n_source` and `n_target` points.
    """
    return p_target / (1 - p_target) * n_source / n_target


def effective_size(weights: np.ndarray) -> float:
    """How many equally weighted points these are worth: the square of their sum, over the sum of their squares."""
    return float(weights.sum() ** 2 / np.sum(weights**2))


def divergence(on_source: np.ndarray, on_target: np.ndarray) -> float:
    """The HΔH distance of a few classifiers. Row h of each array is classifier h's predictions on that domain."""
    gaps = [
        abs(np.mean(on_source[h] != on_source[g]) - np.mean(on_target[h] != on_target[g]))
        for h in range(len(on_source))
        for g in range(len(on_source))
    ]
    return float(2 * max(gaps))


class _Classifier:
    """It remembers what it was trained on, and reads its opinion of a text from the text."""

    def __init__(self, texts: list[str], labels: list[str]) -> None:
        self.lesson = sorted([str(text), str(label)] for text, label in zip(texts, labels, strict=True))
        self.classes_ = np.unique(labels)

    def predict_proba(self, texts: list[str]) -> np.ndarray:
        good = np.array([float(text.split("%")[0]) / 100 for text in texts])
        return np.column_stack([1 - good, good])

    def predict(self, texts: list[str]) -> np.ndarray:
        return self.classes_[self.predict_proba(texts).argmax(axis=1)]


def _lesson(function: Callable, texts: list[str], labels: list[str], pool: list[str], keep: int) -> dict[str, object]:
    student = function(_Classifier, texts, labels, pool, keep)
    return {"the student's training set": getattr(student, "lesson", student)}


def _pool(percents: list[int], keep: int) -> tuple:
    return ["dull", "fine"], ["bad", "good"], [f"{percent}% good" for percent in percents], keep


def _surest(train: Callable, texts: list[str], labels: list[str], pool: list[str], n: int) -> Any:
    teacher = train(texts, labels)
    chosen = [pool[row] for row in np.argsort(-teacher.predict_proba(pool).max(axis=1))[:n]]
    return train(texts + chosen, [*labels, *teacher.predict(chosen)])


def _by_column(train: Callable, texts: list[str], labels: list[str], pool: list[str], keep: int) -> Any:
    ordered = sorted(pool, key=lambda text: float(text.split("%")[0]))
    n = min(keep, len(pool))
    return train(texts + ordered[:n] + ordered[-n:], labels + ["bad"] * n + ["good"] * n)


def _without_source(train: Callable, texts: list[str], *rest: Any) -> Any:
    student = self_training_round(train, texts, *rest)
    student.lesson = [row for row in student.lesson if row[0] not in texts]
    return student


def _compounded(probabilities: np.ndarray, source_shares: np.ndarray, steps: int) -> np.ndarray:
    shares = source_shares
    for _ in range(steps):
        joint = probabilities * shares / source_shares
        probabilities = joint / joint.sum(axis=1, keepdims=True)
        shares = probabilities.mean(axis=0)
    return shares


def _undivided(probabilities: np.ndarray, source_shares: np.ndarray, steps: int) -> np.ndarray:
    return em_shares(probabilities * source_shares, source_shares, steps)


def _unnormalised(probabilities: np.ndarray, source_shares: np.ndarray, steps: int) -> np.ndarray:
    return source_shares * (probabilities.mean(axis=0) / source_shares) ** steps


def _disagreements(predictions: np.ndarray) -> np.ndarray:
    return (predictions[:, None] != predictions).mean(axis=2)


EXERCISES = [
    Exercise(
        self_training_round,
        notebook="11",
        difficulty=3,
        minutes=20,
        examples=[_pool([90], 1), _pool([20, 90], 1), _pool([70, 40, 90], 1), _pool([70, 10, 95, 30, 80], 2)],
        draw=lambda rng, n: _pool(rng.choice([3, 12, 24, 33, 45, 58, 64, 71, 82, 99], n, replace=False).tolist(), 2),
        hints=[
            "`probabilities.argmax(axis=1)` is each pool text's column, and `teacher.classes_` names the columns.",
            "For each column, take the rows that it wins, sort them by their probability, and keep the top ones.",
            "Add those texts and their labels to the source's, and call `train` again.",
        ],
        mistakes={
            "returning the teacher.": lambda train, texts, labels, pool, keep: train(texts, labels),
            "keeping the surest overall, which lets one class crowd out the other.": _surest,
            "keeping the whole pool.": lambda train, x, y, pool, keep: self_training_round(
                train, x, y, pool, len(pool)
            ),
            "taking each column's top texts, even those that the teacher puts in another class.": _by_column,
            "training the student without the source's texts.": _without_source,
        },
        observe=_lesson,
        setting="The teacher gives the text “90% good” a probability of 0.9 for the class good.",
    ),
    Exercise(
        em_shares,
        notebook="11",
        difficulty=3,
        minutes=15,
        examples=[
            (np.array([[0.2, 0.8], [0.4, 0.6]]), np.array(shares), steps)
            for shares in ([0.5, 0.5], [0.75, 0.25])
            for steps in (1, 2, 3)
        ],
        draw=lambda rng, n: (rng.multinomial(17, [1 / 3] * 3, n) / 20 + 0.05, np.array([0.5, 0.3, 0.2]), n),
        hints=[
            "E step: multiply each column by its new share over its source share, and make each row add up to 1.",
            "M step: the new shares are the mean of those rows. Start every E step from the original probabilities.",
        ],
        mistakes={
            "never feeding the new shares back, which leaves the mean probability.": lambda p, s, steps: p.mean(axis=0),
            "not dividing by the source's shares, which the probabilities already hold.": _undivided,
            "not making each row add up to 1 again.": _unnormalised,
            "correcting the corrected probabilities again. Start from the original ones each time.": _compounded,
            "taking one step too few.": lambda p, shares, steps: em_shares(p, shares, steps - 1),
        },
    ),
    Exercise(
        importance_weights,
        notebook="08",
        difficulty=2,
        minutes=10,
        examples=[(np.array([0.8]), 100, 100), (np.array([0.5]), 100, 400)],
        draw=lambda rng, n: (rng.integers(1, 10, n) / 10, *(100 * rng.integers(1, 6, 2)).tolist()),
        hints=[
            "By Bayes' rule, p(target | x) / p(source | x) = n_T · p_T(x) / (n_S · p_S(x)).",
            "So take the classifier's odds, and cancel the factor n_T / n_S.",
        ],
        mistakes={
            "ignoring the two sample sizes, which are part of the odds.": lambda p, s, t: importance_weights(p, 1, 1),
            "turning the sample sizes upside down.": lambda p, s, t: importance_weights(p, t, s),
            "p_S / p_T, which favours the points that are least like the target.": lambda p, s, t: (1 - p) / p * s / t,
            "using the probability, and not the odds.": lambda p, s, t: p * s / t,
        },
    ),
    Exercise(
        effective_size,
        notebook="08",
        difficulty=1,
        minutes=5,
        examples=[(np.array([2.0, 2.0]),), (np.array([3.0, 1.0]),)],
        draw=lambda rng, n: (rng.integers(1, 9, n) / 2,),
        hints=["It is (Σ w)² / Σ w². Equal weights give the number of points, and one huge weight gives 1."],
        mistakes={
            "not squaring the sum.": lambda w: w.sum() / np.sum(w**2),
            "assuming that the weights add up to 1.": lambda w: 1 / np.sum(w**2),
            "using means, which gives a share and not a number of points.": lambda w: effective_size(w) / len(w),
        },
    ),
    Exercise(
        divergence,
        notebook="08",
        difficulty=3,
        minutes=15,
        examples=[
            (np.array([[0, 1], [1, 1]]), np.array([[0, 1], [0, 1]])),
            (np.array([[0, 1], [0, 1]]), np.array([[0, 1], [1, 0]])),
        ],
        draw=lambda rng, n: (rng.integers(2, size=(3 + n // 6, n)), rng.integers(2, size=(3 + n // 6, n + 1))),
        hints=[
            "For two classifiers h and g, `np.mean(on_source[h] != on_source[g])` is how often they disagree there.",
            "Do the same on the target, and take the absolute difference. Return twice the largest over all h and g.",
        ],
        mistakes={
            "leaving out the factor 2.": lambda s, t: divergence(s, t) / 2,
            "leaving out the absolute value.": lambda s, t: 2 * (_disagreements(s) - _disagreements(t)).max(),
            "comparing one classifier's predictions across the domains. Compare two, within each.": lambda s, t: (
                2 * abs(s.mean(axis=1) - t.mean(axis=1)).max()
            ),
        },
    ),
]
