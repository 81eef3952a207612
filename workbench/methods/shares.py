"""Class shares: the thresholds that give them, those that the user knows, and a guess where they do not.

Everywhere in the workbench, `class_shares={label: share}` means that the fitted model gives each class that share of
the target's pool. The thresholds are set once, on the pool, so a text's prediction never depends on other texts.
"""

import copy
import re
import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.mixture import GaussianMixture

from workbench.aliases import Label
from workbench.features.problem import as_texts
from workbench.methods.base import Method
from workbench.methods.logistic import spread

ClassShares: TypeAlias = Mapping[Any, float]
NEVER = -1e4  # the bias of a class that the target lacks: its probability is exactly 0
MOST_PASSES = 30  # over the classes, in search of their thresholds
SELDOM = 0.7  # of the share that is expected: a class that is predicted less often than this may be absent
ROUNDING = 0.0101  # how far from 1 the sum may be: three shares of 33% are a third each
_TYPED_SHARE = re.compile(r"\s*(?P<label>.+?)\s*[=:]\s*(?P<number>\d+\.?\d*|\.\d+)\s*(?P<percent>%?)\s*")


# Thresholds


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
    If some shares are NaN, the classes are only ruled out.

    >>> logits = np.array([[0.0, 1], [0, 2], [0, 3], [0, 4]])
    >>> (logits + bias_for_shares(logits, np.array([0.75, 0.25]))).argmax(axis=1)
    array([0, 0, 0, 1])
    """
    present = np.flatnonzero(shares)
    bias = np.where(shares == 0, NEVER, 0.0)
    if len(present) == 1 or np.isnan(shares).any():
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


# Shares that the user knows


def _position(label: Label, classes: list[Label]) -> int:
    """Which class a label means. It may be that class written as text, in any letter case."""
    if label in classes:
        return classes.index(label)
    spellings = [str(known).casefold() for known in classes]
    spelling = str(label).casefold()
    if spellings.count(spelling) != 1:
        raise ValueError(f"class_shares names {label!r}, which is not one of the classes {classes}.")
    return spellings.index(spelling)


def share_vector(shares: ClassShares, classes: np.ndarray) -> np.ndarray:
    """Check class shares, and put them in the order of the classes.

    Parameters
    ----------
    shares : mapping
        {label: share}. Each is from 0 to 1, and they add up to 1. One class may be left out, and gets the rest.
        Several may be left out if nothing is left for them, or if the others are all ruled out with a share of 0.
    classes : ndarray
        The labels of the source.

    Returns
    -------
    ndarray
        A share for each class. It is NaN for those that remain when others are only ruled out.

    Examples
    --------
    >>> share_vector({"Spam": 0.25}, np.array(["ham", "spam"]))
    array([0.75, 0.25])
    """
    labels = classes.tolist()
    if not hasattr(shares, "items"):
        raise TypeError(f"class_shares is a share for each label, such as {{{labels[0]!r}: 0.1}}, not {shares!r}.")
    vector = np.full(len(labels), np.nan)
    for label, share in shares.items():
        position = _position(label, labels)
        if not np.isnan(vector[position]):
            raise ValueError(f"class_shares names the class {labels[position]!r} twice.")
        if not isinstance(share, Real) or not 0 <= float(share) <= 1:
            raise ValueError(f"class_shares gives {label!r} the share {share!r}. A share is from 0 to 1 (0% to 100%).")
        vector[position] = share

    left_out = np.isnan(vector)
    total = np.nansum(vector)
    if total == 0 and 1 < left_out.sum() < len(labels):
        return vector
    if left_out.sum() == 1:
        vector[left_out] = max(1 - total, 0)
    else:
        vector[left_out] = 0
    if abs(vector.sum() - 1) > ROUNDING:
        raise ValueError(
            f"class_shares must add up to 100%, and these add up to {total:.0%}. "
            f"Give a share for each of {labels}, or leave one class out to give it the rest."
        )
    return vector / vector.sum()


def parse_shares(text: str) -> dict[str, float]:
    """Read class shares as they are typed in a box or after --shares.

    >>> parse_shares("spam=10%, ham: 0.9")
    {'spam': 0.1, 'ham': 0.9}
    """
    shares: dict[str, float] = {}
    for part in re.split("[,;]", text):
        if not part.strip():
            continue
        match = _TYPED_SHARE.fullmatch(part)
        if not match or match["label"] in shares:
            raise ValueError(f"{part.strip()!r} is no class share, or repeats one. Write them as: spam=10%, ham=90%")
        number = float(match["number"])
        shares[match["label"]] = number / 100 if match["percent"] else number
    return shares


def check_shares(shares: ClassShares | None, classes: np.ndarray) -> np.ndarray | None:
    """`share_vector`, or None if no shares are given. A method calls it first, to refuse bad shares before any work."""
    return None if shares is None else share_vector(shares, classes)


def hold_shares(model: Method, pool: list[str]) -> None:
    """Make a model obey its parameter `class_shares`. A method with that parameter ends its `_fit` with this call."""
    shares = model.get_params(deep=False)["class_shares"]
    if shares is not None:
        _set_thresholds(model, pool, shares)


def _set_thresholds(model: Method, pool: list[str], shares: ClassShares) -> None:
    wanted = share_vector(shares, model.classes_)
    if not pool:
        raise ValueError("Class shares are set on the target's texts, and there are none. Give its pool.")
    model.__dict__.pop("share_bias_", None)
    logits = np.log(model.predict_proba(pool).astype(float) + 1e-300)
    model.share_bias_ = bias_for_shares(logits, wanted)


def with_shares(model: Method, pool: Iterable[str], shares: ClassShares) -> Method:
    """Move a fitted model's thresholds so that each class gets its share of the pool.

    Parameters
    ----------
    model : Method
        Any fitted method of the workbench. It is left as it is.
    pool : list of str
        Unlabeled texts of the target.
    shares : mapping
        {label: share}, adding up to 1. One class may be left out, and gets the rest. A class with a share of 0 is
        never predicted.

    Returns
    -------
    Method
        A copy with the new thresholds, which are saved with it.
    """
    if not isinstance(model, Method):
        raise TypeError(f"Only the workbench's methods can hold class shares, and a {type(model).__name__} is not one.")
    model = copy.copy(model)
    _set_thresholds(model, as_texts(pool, "pool"), shares)
    if "class_shares" in model.get_params(deep=False):
        model.set_params(class_shares=dict(shares))
    return model


# Shares that are guessed from a classifier's scores of the pool


def none_ruled_out(shares: np.ndarray) -> np.ndarray:
    """For shares that are only estimated: a class that wins no text of the pool may still win another text."""
    return np.maximum(shares, 1e-9)


class _TiedMixture(GaussianMixture):
    """scikit-learn whitens the points again for each cluster. When all have one spread, once is enough."""

    def _estimate_log_prob(self, points: np.ndarray, **_: object) -> np.ndarray:
        whitening = self.precisions_cholesky_
        distances = euclidean_distances(points @ whitening, self.means_ @ whitening, squared=True)
        return np.log(whitening.diagonal() / np.sqrt(2 * np.pi)).sum() - distances / 2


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
    mixture = _TiedMixture(len(shares), covariance_type="tied", tol=1e-4, max_iter=200)
    mixture.set_params(weights_init=shares, means_init=means, precisions_init=np.linalg.inv(within))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(points)
    return mixture.weights_, mixture.predict_proba(points)


def shares_between_clusters(scores: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """How much of the pool each class wins if the thresholds lie between clusters of the source's sizes."""
    sizes, membership = fit_clusters(scores)
    return predicted_shares(membership * source_shares / np.maximum(sizes, 1e-9))


class Guess(NamedTuple):
    shares: np.ndarray
    is_fixed: np.ndarray  # for each class, whether its share was given, or the target may lack it


def doubted_classes(predicted: np.ndarray, source_shares: np.ndarray) -> np.ndarray:
    """Which classes are predicted so seldom that the target may lack them. Of two classes, neither is doubted."""
    expected = np.minimum(source_shares, 1 / len(predicted))
    is_doubted = predicted < SELDOM * expected
    if len(predicted) - is_doubted.sum() < 2:  # the classifier has fallen back on one class, which proves nothing
        is_doubted[np.argsort(predicted)[-2:]] = False
    return is_doubted


def first_guess(scores: np.ndarray, source_shares: np.ndarray, given: np.ndarray | None = None) -> Guess:
    """Away from its source a classifier favours one class, so its shares are moved half-way to equal ones.

    That would force an absent class on the target. So a doubted class gets half of its predicted share instead.
    `given` is from `share_vector`: only its NaNs are guessed.

    >>> scores = np.eye(3)[[0] * 14 + [1] * 6]
    >>> first_guess(scores, np.full(3, 1 / 3)).shares.round(2).tolist()
    [0.6, 0.4, 0.0]
    """
    if given is not None:
        is_open = np.isnan(given)
        guess = Guess(given.copy(), ~is_open)
        if is_open.any():
            guess.shares[is_open], guess.is_fixed[is_open] = first_guess(scores[:, is_open], source_shares[is_open])
        return guess
    predicted = predicted_shares(scores)
    is_doubted = doubted_classes(predicted, source_shares)
    shares = np.where(is_doubted, predicted / 2, 0)
    others = predicted[~is_doubted]
    half_way = (others / others.sum() + 1 / len(others)) / 2
    shares[~is_doubted] = (1 - shares.sum()) * half_way
    return Guess(none_ruled_out(shares), is_doubted)


def towards_clusters(scores: np.ndarray, guess: Guess, step: float) -> Guess:
    """A guess, moved by the share `step` of the way to the sizes of the scores' clusters. Fixed ones stay."""
    if guess.is_fixed.all():
        return guess
    biased = scores + bias_for_shares(scores, guess.shares)
    is_kept = ~guess.is_fixed
    sizes, _ = fit_clusters(biased[is_kept[biased.argmax(axis=1)]][:, is_kept])
    shares = guess.shares.copy()
    shares[is_kept] = (1 - step) * shares[is_kept] + step * sizes * shares[is_kept].sum()
    return Guess(shares, guess.is_fixed)
