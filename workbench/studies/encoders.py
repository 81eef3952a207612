"""What do pivots add to a pretrained encoder? `AdaptedEncoder` against the frozen encoder, and against controls."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.experiments import scores as scoring
from workbench.experiments.plans import Block, Study, Tables
from workbench.experiments.worker import Result
from workbench.features.pivots import mutual_information
from workbench.methods.adapted_encoder import AdaptedEncoder
from workbench.studies.benchmark import REVIEW_PAIRS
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


ENCODER = AdaptedEncoder.model
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "frozen": ("pretrained", {"model": ENCODER}),
    "pivots": ("adapted-encoder", {}),
    "non-pivots of like frequency": ("adapted-encoder", {"pivots": like_frequency}),
    "words": ("adapted-encoder", {"mask": "words"}),
    "pivots of shuffled labels": ("adapted-encoder", {"pivots": shuffled_labels}),
}


def _measure(results: list[Result]) -> Tables:
    others = [name for name in VARIANTS if name != "pivots"]
    rows = []
    for variant in dict.fromkeys(result.job["variant"] for result in results):
        own = [result for result in results if result.job["variant"] == variant]
        rows.append((variant, len(own), *scoring.mean_accuracy(own)[:3], scoring.scores(own).seconds.median()))
    means = pd.DataFrame(rows, columns=["variant", "pairs", "accuracy", "low", "high", "seconds"])
    return {"means": means, "contrasts": contrasts(results, [("words", "frozen"), *(("pivots", b) for b in others)])}


def _tables(data: Tables) -> Tables:
    order = [f"MiniLM: {name}" for name in VARIANTS]
    means = data["means"].sort_values("variant", key=lambda names: names.map(order.index), ignore_index=True)
    return {"Means": means, "Differences": data.get("contrasts", pd.DataFrame())}


STUDIES = {
    "encoders": Study(
        [
            Block([method], REVIEW_PAIRS, grids={method: [settings]}, conditions={"variant": f"MiniLM: {name}"})
            for name, (method, settings) in VARIANTS.items()
        ],
        _tables,
        _measure,
    )
}
