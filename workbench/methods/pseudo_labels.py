"""Self-training on cross-fitted pseudo-labels, for any kind of student."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from workbench import progress

N_PARTS = 3
DAMPING = 0.4  # the teachers' say in every round's labels; without it the student wanders from the task to the topics

# (pool rows, their pseudo-labels, their weights) → a model, and its logits for the whole pool
Student = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[Any, np.ndarray]]


@dataclass
class Round:
    students: list[Any]  # one for each part of the pool, trained on the other parts
    scores: np.ndarray  # pool × classes, each row from the student that did not train on it
    labels: np.ndarray  # what the students were taught


def centred(logits: np.ndarray) -> np.ndarray:
    return logits - logits.mean(axis=1, keepdims=True)


def spread(logits: np.ndarray) -> float:
    return max(float(np.sqrt(centred(logits).var(axis=0).mean())), 1e-9)


def standardised(logits: np.ndarray) -> np.ndarray:
    """On one scale, so that models can be added. No prediction changes."""
    return centred(logits) / spread(logits)


def predicted_shares(logits: np.ndarray) -> np.ndarray:
    return np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) / len(logits)


def bias_for_shares(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The bias with which each class wins its share of the rows."""
    bias, temperature, floor = np.zeros(len(shares)), spread(logits) / 10, 0.5 / len(logits)
    for _ in range(300):
        won = softmax((logits + bias) / temperature, axis=1).mean(axis=0)
        bias += temperature * np.log((shares + floor) / (won + floor))
    return bias - bias.mean()


def most_confident(scores: np.ndarray, keep: float) -> np.ndarray:
    """A mask of the surest rows of each predicted class, so that no class crowds out another."""
    ordered, labels = np.sort(scores, axis=1), scores.argmax(axis=1)
    margins = ordered[:, -1] - ordered[:, -2]
    floors = {label: np.quantile(margins[labels == label], 1 - keep) for label in np.unique(labels)}
    return margins >= np.array([floors[label] for label in labels])


def self_train(
    teachers: np.ndarray, student: Student, source_shares: np.ndarray, rounds: int, keep: float, seed: int
) -> Iterator[Round]:
    """Nothing here assumes a balanced pool, and nothing lets its majority grow.

    The pseudo-labeled classes are weighted to the source's shares, and every round gives each class as much of the
    pool as the `teachers`' logits did.
    """
    rng, scores, shares = np.random.default_rng(seed), teachers, predicted_shares(teachers)
    for done in range(rounds):
        progress.announce("Self-training", done, rounds)
        labels, sure = scores.argmax(axis=1), most_confident(scores, keep)
        parts, held_out, students = rng.permutation(len(labels)) % N_PARTS, np.zeros_like(teachers), []
        for part in range(N_PARTS):
            rows = np.flatnonzero(sure & (parts != part))
            taught = labels[rows]
            model, logits = student(rows, taught, len(rows) * source_shares[taught] / np.bincount(taught)[taught])
            held_out[parts == part] = logits[parts == part]
            students.append(model)
        yield Round(students, held_out, labels)
        scores = standardised(held_out + bias_for_shares(held_out, shares)) + DAMPING * standardised(teachers)


def shift_to_shares(wanted: dict[Any, float] | None, classes: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """What to add to the logits to assume the `wanted` class shares instead of the source's."""
    if wanted is None:
        return np.zeros(len(classes))
    if set(wanted) != set(classes.tolist()) or min(wanted.values()) <= 0:
        raise ValueError(f"class_shares needs a positive share for each of {classes.tolist()}, not {wanted}.")
    return np.log([wanted[label] for label in classes.tolist()]) - np.log(source_shares)
