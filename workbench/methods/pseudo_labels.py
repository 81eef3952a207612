"""Self-training on cross-fitted pseudo-labels, for any kind of student."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench import progress
from workbench.methods.logistic import standardised
from workbench.methods.shares import bias_for_shares, none_ruled_out, predicted_shares

N_PARTS = 3
ENOUGH = 20  # pool texts for each class: fewer say nothing of the target's words or class shares
DAMPING = 0.4  # the teachers' say in every round's labels; without it the student wanders from the task to the topics

# (pool rows, their pseudo-labels, their weights) → a model, and its logits for the whole pool
Student = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[Any, np.ndarray]]


@dataclass
class Round:
    students: list[Any]  # one for each part of the pool, trained on the other parts
    scores: np.ndarray  # pool × classes, each row from the student that did not train on it
    labels: np.ndarray  # what the students were taught


def balancing_weights(labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A weight for each row, so that the classes weigh as their `shares`."""
    return len(labels) * shares[labels] / np.bincount(labels)[labels]


def most_confident(scores: np.ndarray, keep: float) -> np.ndarray:
    """A mask of the surest rows of each predicted class, so that no class crowds out another."""
    labels = scores.argmax(axis=1)
    ordered = np.sort(scores, axis=1)
    margins = ordered[:, -1] - ordered[:, -2]
    floors = {label: np.quantile(margins[labels == label], 1 - keep) for label in np.unique(labels)}
    return margins >= np.array([floors[label] for label in labels])


def one_round(
    scores: np.ndarray, student: Student, class_weights: np.ndarray, keep: float, rng: np.random.Generator
) -> Round:
    """Label the pool by its `scores`. Each part of it is then scored anew by a student of the other parts."""
    labels = scores.argmax(axis=1)
    sure = most_confident(scores, keep)
    parts = rng.permutation(len(labels)) % N_PARTS
    held_out = np.zeros_like(scores)
    students = []
    for part in range(N_PARTS):
        rows = np.flatnonzero(sure & (parts != part))
        model, logits = student(rows, labels[rows], balancing_weights(labels[rows], class_weights))
        held_out[parts == part] = logits[parts == part]
        students.append(model)
    return Round(students, held_out, labels)


def self_train(
    teachers: np.ndarray, student: Student, source_shares: np.ndarray, rounds: int, keep: float, seed: int
) -> Iterator[Round]:
    """Nothing here assumes a balanced pool, and nothing lets its majority grow.

    The pseudo-labeled classes are weighted to the source's shares, and every round gives each class as much of the
    pool as the `teachers`' logits did.
    """
    rng = np.random.default_rng(seed)
    scores = teachers
    shares = none_ruled_out(predicted_shares(teachers))
    for done in range(rounds):
        progress.announce("Self-training", done, rounds)
        result = one_round(scores, student, source_shares, keep, rng)
        yield result
        scores = standardised(result.scores + bias_for_shares(result.scores, shares)) + DAMPING * standardised(teachers)
