"""Self-training on cross-fitted pseudo-labels, for any kind of student."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from workbench import progress

N_PARTS = 3
ENOUGH = 20  # pool texts for each class: fewer say nothing of the target's words or class shares
NEVER = -1e4  # the bias of a class that the target lacks: its probability is exactly 0
MOST_PASSES = 30  # over the classes, in search of their thresholds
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


def _threshold(margins: np.ndarray, share: float) -> float:
    """A value that `share` of the margins exceed, as nearly as ties allow. It lies half-way between two of them."""
    values, counts = np.unique(margins, return_counts=True)
    padded = np.concatenate([[values[0] - 0.1], values, [values[-1] + 0.1]])
    candidates = (padded[:-1] + padded[1:]) / 2
    share_above = 1 - np.append(0, counts.cumsum()) / len(margins)
    return float(candidates[np.abs(share_above - share).argmin()])


def bias_for_shares(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What to add to each class's logit so that it wins its share of the rows. A share of 0 gets the bias `NEVER`.

    Each class in turn gets the bias that is exactly right while the others stay as they are, until none has to move.

    >>> logits = np.array([[0.0, 1], [0, 2], [0, 3], [0, 4]])
    >>> (logits + bias_for_shares(logits, np.array([0.75, 0.25]))).argmax(axis=1)
    array([0, 0, 0, 1])
    """
    present = np.flatnonzero(shares)
    bias = np.where(shares > 0, 0.0, NEVER)
    if len(present) == 1:
        return bias
    biased = np.ascontiguousarray((logits + bias).T)  # classes × rows, over which NumPy's max is far quicker
    for _ in range(MOST_PASSES):
        for label in present:
            biased[label] = -np.inf
            margins = logits[:, label] - biased.max(axis=0)
            bias[label] = -_threshold(margins, shares[label])
            biased[label] = logits[:, label] + bias[label]
        if np.abs(predicted_shares(biased.T) - shares).max() < 0.001 + 1 / len(logits):
            break
    bias[present] -= bias[present].mean()
    return bias


def none_ruled_out(shares: np.ndarray) -> np.ndarray:
    """For shares that are only estimated: a class that wins no text of the pool may still win another text."""
    return np.maximum(shares, 1e-9)


def fit_clusters(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Model the scores as one Gaussian for each class, all of one spread, which start at the predicted classes.

    Returns the share of the rows in each cluster, and rows × classes: the probability that a row is in it.
    """
    labels = scores.argmax(axis=1)
    shares = predicted_shares(scores)
    if not shares.all() or len(scores) <= len(shares):  # there is no cluster to start from
        return shares, np.eye(len(shares))[labels]
    points = (scores[:, 1:] - scores[:, :1]) / spread(scores)
    means = np.array([points[labels == label].mean(axis=0) for label in range(len(shares))])
    within = np.atleast_2d(np.cov((points - means[labels]).T)) + 1e-3 * np.eye(points.shape[1])
    mixture = GaussianMixture(len(shares), covariance_type="tied", tol=1e-4, max_iter=200)
    mixture.set_params(weights_init=shares, means_init=means, precisions_init=np.linalg.inv(within))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(points)
    return mixture.weights_, mixture.predict_proba(points)


def shares_between_clusters(scores: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """How much of the pool each class wins if the thresholds lie between clusters of the source's sizes."""
    sizes, membership = fit_clusters(scores)
    return predicted_shares(membership * source_shares / np.maximum(sizes, 1e-9))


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
