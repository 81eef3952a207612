"""A guess at the class shares of a pool that has no labels, from a classifier's scores of it."""

from typing import NamedTuple

import numpy as np

from workbench.methods.pseudo_labels import bias_for_shares, fit_clusters, none_ruled_out, predicted_shares

SELDOM = 0.7  # of the share that is expected: a class that is predicted less often than this may be absent


class Guess(NamedTuple):
    shares: np.ndarray
    is_doubted: np.ndarray  # for each class, whether the target may lack it


def doubted_classes(predicted: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """Which classes are predicted so seldom that the target may lack them. Of two classes, neither is doubted."""
    expected = np.minimum(source_shares, 1 / len(predicted))
    is_doubted = predicted < SELDOM * expected
    if len(predicted) - is_doubted.sum() < 2:  # the classifier has fallen back on one class, which proves nothing
        is_doubted[np.argsort(predicted)[-2:]] = False
    return is_doubted


def first_guess(scores: np.ndarray, source_shares: np.ndarray) -> Guess:
    """Away from its source a classifier favours one class, so its shares are moved half-way to equal ones.

    That would force an absent class on the target. So a doubted class gets half of its predicted share instead.

    >>> scores = np.eye(3)[[0] * 14 + [1] * 6]
    >>> first_guess(scores, np.full(3, 1 / 3)).shares.round(2).tolist()
    [0.6, 0.4, 0.0]
    """
    predicted = predicted_shares(scores)
    is_doubted = doubted_classes(predicted, source_shares)
    shares = np.where(is_doubted, predicted / 2, 0)
    others = predicted[~is_doubted]
    half_way = (others / others.sum() + 1 / len(others)) / 2
    shares[~is_doubted] = (1 - shares.sum()) * half_way
    return Guess(none_ruled_out(shares), is_doubted)


def towards_clusters(scores: np.ndarray, guess: Guess, step: float) -> Guess:
    """A guess, moved by the share `step` of the way to the sizes of the scores' clusters. Doubted classes stay."""
    biased = scores + bias_for_shares(scores, guess.shares)
    is_kept = ~guess.is_doubted
    sizes, _ = fit_clusters(biased[is_kept[biased.argmax(axis=1)]][:, is_kept])
    shares = guess.shares.copy()
    shares[is_kept] = (1 - step) * shares[is_kept] + step * sizes * shares[is_kept].sum()
    return Guess(shares, guess.is_doubted)
