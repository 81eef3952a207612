"""Estimators that need no target labels. Classes are numbered; probabilities are texts × classes."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from workbench.aliases import Matrix
from workbench.features.ngrams import inverse_frequencies, ngrams, tfidf

SAMPLE = 2000
# Away from its source a model is surer than it is right. On pairs of Amazon categories outside the benchmark, the
# excess was about this share of its error on the source.
OVERCONFIDENCE = 0.35
Evidence = tuple[np.ndarray, np.ndarray, np.ndarray]  # the `source`, `y` and `target` that the estimators take


def sample(texts: Sequence[str], size: int = SAMPLE) -> list[str]:
    return [texts[row] for row in np.sort(np.random.default_rng(0).permutation(len(texts))[:size])]


def separability(features: Matrix, n_source: int) -> float:
    """The cross-validated error of a classifier that tells the first `n_source` rows from the rest."""
    domain = np.arange(features.shape[0]) >= n_source
    if min(n_source, domain.sum()) < 3:
        raise ValueError("Telling two domains apart takes at least three texts of each. Add more.")
    model, folds = LogisticRegression(C=10, solver="liblinear"), StratifiedKFold(3, shuffle=True, random_state=0)
    return 1 - float(cross_val_score(model, features, domain, cv=folds, scoring="balanced_accuracy").mean())


def domain_error(source: Sequence[str], target: Sequence[str]) -> float:
    """How often tf-idf mistakes one domain's text for the other's, on equal samples. Chance is 0.5."""
    size = min(len(source), len(target), SAMPLE)
    found = ngrams(sample(source, size) + sample(target, size))
    counts = found.tally(found.frequent(2))
    return separability(tfidf(counts, inverse_frequencies(counts)), size)


def proxy_a_distance(error: float) -> float:
    """Ben-David et al. (2007): 0 for domains that cannot be told apart, 2 for those that always can."""
    return max(0.0, 2 * (1 - 2 * error))


def black_box_shares(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Lipton et al. (2018): the class shares that, through the source's confusions, give the target's predictions."""
    votes = np.eye(source.shape[1])
    confusion = np.stack([votes[source[y == label].argmax(axis=1)].mean(axis=0) for label in range(len(votes))], axis=1)
    shares = optimize.nnls(confusion, votes[target.argmax(axis=1)].mean(axis=0))[0] + 1e-3
    return shares / shares.sum()


def calibrate(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The target's probabilities at the temperature that suits held-out source labels."""
    logits = np.log(source + 1e-12)

    def loss(scale: float) -> float:
        return -log_softmax(scale * logits, axis=1)[np.arange(len(y)), y].mean()

    return softmax(optimize.minimize_scalar(loss, bounds=(0.05, 20)).x * np.log(target + 1e-12), axis=1)


def reweighted(probabilities: np.ndarray, assumed: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Probabilities that were made under the `assumed` class shares, under others."""
    joint = probabilities * shares / assumed
    return joint / joint.sum(axis=1, keepdims=True)


def em_shares(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Saerens et al. (2002), on calibrated probabilities."""
    probabilities, assumed = calibrate(source, y, target), np.bincount(y) / len(y)
    shares = assumed
    for _ in range(200):
        shares = reweighted(probabilities, assumed, shares).mean(axis=0)
    return shares


def mean_confidence(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> float:
    """The mean calibrated confidence on the target."""
    return float(calibrate(source, y, target).max(axis=1).mean())


def corrected_confidence(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> float:
    excess = OVERCONFIDENCE * float(np.mean(source.argmax(axis=1) != y))
    return max(mean_confidence(source, y, target) - excess, 1 / source.shape[1])


def estimated_accuracies(found: dict[str, Evidence]) -> dict[str, float]:
    """The surest model is judged by its corrected confidence, and the others by its belief in their predictions."""
    judge = max(found.values(), key=lambda evidence: mean_confidence(*evidence))
    beliefs = calibrate(*judge)
    rows, chance = np.arange(len(beliefs)), 1 / beliefs.shape[1]
    scale = (corrected_confidence(*judge) - chance) / max(beliefs.max(axis=1).mean() - chance, 1e-9)
    return {name: chance + scale * (beliefs[rows, e[2].argmax(axis=1)].mean() - chance) for name, e in found.items()}
