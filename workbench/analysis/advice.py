"""Advice for a target with no labels, each figure beside the error that it had on the benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.analysis import shift
from workbench.analysis.explain import predictions
from workbench.analysis.pivots import pivot_table
from workbench.corpora.domain import Domain
from workbench.features.text import ngrams
from workbench.methods.base import Method
from workbench.pair import Pair
from workbench.results import stored

# Away from its source a model is surer than it is right. On pairs of Amazon categories outside the benchmark, the
# excess was about this share of its error on the source.
OVERCONFIDENCE = 0.35
WORTHWHILE = 0.01  # the least gain over No-DA that counts as help
ESTIMATOR = "the surest model"  # the name of `estimated_accuracies` in the stored checks
METHODS = ("no-da", "tfidf", "ae-scl-sr", "self-training")
Evidence = tuple[np.ndarray, np.ndarray, np.ndarray]


def evidence(pair: Pair, model: Method, target: Sequence[str]) -> Evidence:
    """A model's probabilities on held-out source texts, their classes, and its probabilities on the target."""
    texts, labels = pair.development
    classes = model.classes_.tolist()
    return model.predict_proba(texts), np.array(list(map(classes.index, labels))), model.predict_proba(target)


def corrected_confidence(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> float:
    excess = OVERCONFIDENCE * float(np.mean(source.argmax(axis=1) != y))
    return max(shift.mean_confidence(source, y, target) - excess, 1 / source.shape[1])


def estimated_accuracies(found: dict[str, Evidence]) -> dict[str, float]:
    """The surest model is judged by its corrected confidence, and the others by its belief in their predictions."""
    judge = max(found.values(), key=lambda evidence: shift.mean_confidence(*evidence))
    beliefs = shift.calibrate(*judge)
    rows, chance = np.arange(len(beliefs)), 1 / beliefs.shape[1]
    scale = (corrected_confidence(*judge) - chance) / max(beliefs.max(axis=1).mean() - chance, 1e-9)
    return {name: chance + scale * (beliefs[rows, e[2].argmax(axis=1)].mean() - chance) for name, e in found.items()}


def pool_needed(method: str) -> int | None:
    """The smallest measured pool from which on a method beat No-DA by a point, on average. None if not measured."""
    scores = stored("pool-size").dropna(subset="pool_size").pivot_table("accuracy", "pool_size", "method")
    if method not in scores or method in ("no-da", "tfidf"):
        return None
    helps = (scores[method] - scores["no-da"] >= WORTHWHILE)[::-1].cummin()
    return int(helps[helps].index.min() if helps.any() else 2 * scores.index.max())


@dataclass
class Advice:
    domains: pd.DataFrame  # how far apart they are
    ranking: pd.DataFrame  # the methods, the most promising first
    shares: pd.DataFrame  # the target's estimated class shares
    warnings: list[str]
    pair: Pair
    model: Method  # the first of the ranking

    def predict(self, texts: Sequence[str], correct_shares: bool = False) -> pd.DataFrame:
        """The recommended model's predictions, on request corrected for the estimated class shares."""
        source, y, probabilities = evidence(self.pair, self.model, texts)
        if correct_shares:
            assumed, shares = np.bincount(y) / len(y), self.shares["estimated share"].to_numpy()
            probabilities = shift.reweighted(shift.calibrate(source, y, probabilities), assumed, shares)
        return predictions(self.model, texts, probabilities)


def _known_error(estimate: str, estimator: str) -> pd.Series:
    errors = stored("advice", "estimates").query("estimate == @estimate and estimator == @estimator")
    return (errors.value - errors.truth).abs().groupby(errors.method).mean()


def distance(pair: Pair) -> dict[str, float]:
    pool = shift.sample(pair.target.unlabeled)
    pivots = list(pivot_table(pair, floor=min(10, max(1, len(pair.target.unlabeled) // 20)))["n-gram"])
    return {
        "proxy A-distance (0 to 2)": shift.proxy_a_distance(shift.domain_error(pair.training[0], pool)),
        "target texts with a pivot": float(np.mean(ngrams(pool).binary(pivots).sum(axis=1) > 0)),
    }


def advise(
    source: Pair | Domain, target: Domain | None = None, methods: Sequence[str] | dict[str, Method] = METHODS
) -> Advice:
    """Judge methods on the target's pool alone. Give two domains, or a Pair whose models are to be reused.

    `methods` are names, or fitted models by name, which must not have been trained on the pair's development texts.
    """
    pair = source if isinstance(source, Pair) else Pair(source, target or source)
    domains, pool, warnings = distance(pair), shift.sample(pair.target.unlabeled), []
    models: dict[str, Any] = dict(methods) if isinstance(methods, dict) else {}
    for name in [] if models else methods:
        try:
            models[name] = pair.model(name)
        except ValueError as error:
            warnings.append(f"{name} could not be fitted. {error}")
    if not models:
        raise ValueError(" ".join(warnings) or "Name at least one method to judge.")
    found = {name: evidence(pair, model, pool) for name, model in models.items()}
    estimates = estimated_accuracies(found)
    ranking = pd.DataFrame(
        [(name, np.mean(e[0].argmax(axis=1) == e[1]), estimates[name]) for name, e in found.items()],
        columns=["method", "source accuracy", "estimated target accuracy"],
    ).sort_values("estimated target accuracy", ascending=False, ignore_index=True)
    ranking["typical error"] = ranking.method.map(_known_error("accuracy", ESTIMATOR))
    best, size = ranking.method[0], len(pair.target.unlabeled)
    shares = pd.DataFrame({"class": models[best].classes_, "estimated share": shift.em_shares(*found[best])})
    shares["typical error"] = _known_error("share", "EM").get(best, np.nan)
    warnings += [
        f"The pool of {size:,} texts may be too small for {name} to help: on the benchmark it took {needed:,}."
        for name in models
        if (needed := pool_needed(name)) and size < needed
    ]
    return Advice(pd.DataFrame([domains]), ranking, shares, warnings, pair, models[best])


def rank_sources(sources: Sequence[Domain], target: Domain, method: str = "tfidf") -> pd.DataFrame:
    """Candidate sources for a target, the nearest first, with the accuracy to expect from each."""
    rows = []
    for pair in (Pair(source, target) for source in sources):
        estimate = corrected_confidence(*evidence(pair, pair.model(method), shift.sample(target.unlabeled)))
        rows.append({"source": pair.source.name, **distance(pair), "estimated target accuracy": estimate})
    return pd.DataFrame(rows).sort_values("proxy A-distance (0 to 2)", ignore_index=True)
