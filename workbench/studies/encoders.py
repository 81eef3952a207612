"""What do pivots add to a pretrained encoder, and what does a larger encoder add? Accuracy, and its cost in time.

`encoders` sets `AdaptedEncoder` against the frozen MiniLM and against controls. `encoder-size` compares two frozen E5s.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.experiments import scores as scoring
from workbench.experiments.plans import Block, Names, Study, Tables
from workbench.experiments.worker import Result
from workbench.features.folds import N_FOLDS
from workbench.features.languages import ENGLISH
from workbench.features.pivots import mutual_information
from workbench.methods.adapted_encoder import AdaptedEncoder
from workbench.studies.benchmark import REVIEW_PAIRS, RING
from workbench.studies.controls import contrasts

N_TELLING = 500  # n-grams that say so much about the label that they are no controls


def like_frequency(
    features: sparse.csr_array, labels: np.ndarray, source: sparse.csr_array, target: sparse.csr_array
) -> np.ndarray:
    """A pivot rule that picks, for each of the usual pivots, an n-gram as frequent that says little about the label."""
    by_information = np.argsort(-mutual_information(features, labels), kind="stable")
    frequency = np.log(source.sum(axis=0) + target.sum(axis=0))
    is_free = np.ones(len(frequency), bool)
    is_free[by_information[: min(N_TELLING, len(frequency) // 2)]] = False
    scores = np.zeros(len(frequency))
    for pivot in by_information[: AdaptedEncoder.n_pivots]:
        twin = np.where(is_free, np.abs(frequency - frequency[pivot]), np.inf).argmin()
        is_free[twin] = False
        scores[twin] = 1
    return scores


def shuffled_labels(features: sparse.csr_array, labels: np.ndarray, seed: int) -> np.ndarray:
    """The usual pivot rule, on source labels that are shuffled. The classifier still gets the true ones."""
    return mutual_information(features, np.random.default_rng(seed).permutation(labels))


def _block(variant: str, method: str, pairs: Sequence[Names], n_folds: int = 1, **settings: object) -> Block:
    return Block([method], pairs, range(n_folds), grids={method: [settings]}, conditions={"variant": variant})


ADAPTING = [
    _block("MiniLM: frozen", "pretrained", REVIEW_PAIRS, model=AdaptedEncoder.model),
    _block("MiniLM: words", "adapted-encoder", REVIEW_PAIRS, mask="words"),
    _block("MiniLM: pivots", "adapted-encoder", REVIEW_PAIRS),
    _block("MiniLM: non-pivots of like frequency", "adapted-encoder", RING, pivots=like_frequency),
    _block("MiniLM: pivots of shuffled labels", "adapted-encoder", RING, pivots=shuffled_labels),
]
SIZES = [
    _block("Frozen E5: small", "pretrained", REVIEW_PAIRS, N_FOLDS, model=ENGLISH),
    _block("Frozen E5: base", "pretrained", REVIEW_PAIRS, N_FOLDS, model="intfloat/e5-base-v2"),
]
CONTRASTS = [
    ("words", "frozen"),
    ("pivots", "frozen"),
    ("pivots", "words"),
    ("pivots", "non-pivots of like frequency"),
    ("pivots", "pivots of shuffled labels"),
    ("base", "small"),
]


def _measure(results: list[Result]) -> Tables:
    rows = []
    for block in ADAPTING + SIZES:
        variant = block.conditions["variant"]
        own = [result for result in results if result.job["variant"] == variant]
        if own:
            n_pairs = len({scoring.pair_of(result) for result in own})
            scores = scoring.scores(own)
            rows.append((variant, n_pairs, *scoring.mean_accuracy(own)[:3], scores.auc.mean(), scores.seconds.median()))
    means = pd.DataFrame(rows, columns=["variant", "pairs", "accuracy", "low", "high", "auc", "seconds"])
    return {"means": means, "contrasts": contrasts(results, CONTRASTS)}


def _tables(data: Tables) -> Tables:
    return {"Means": data["means"], "Differences": data.get("contrasts", pd.DataFrame())}


STUDIES = {"encoders": Study(ADAPTING, _tables, _measure), "encoder-size": Study(SIZES, _tables, _measure)}
