"""Pretrained models: their accuracy, and its cost in time.

`encoders` sets `AdaptedEncoder` against the frozen MiniLM and against controls. `encoder-size` compares two frozen E5s.
`baselines` sets fine-tuning and prompting against the methods on n-grams, on reviews and on two other tasks.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.experiments import scores as scoring
from workbench.experiments.plans import Block, Names, Study, Tables
from workbench.experiments.worker import Result
from workbench.features.folds import N_FOLDS
from workbench.features.hub import ENGLISH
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
    """`pool_size` cuts both pools. Every other setting is the method's."""
    conditions = {"variant": variant, "pool_size": settings.pop("pool_size", None)}
    return Block([method], pairs, range(n_folds), grids={method: [settings]}, conditions=conditions)


def _baselines(task: str, pairs: Sequence[Names], **prompt: object) -> list[Block]:
    """To save time, every transformer reads 128 tokens of a text, and a prompted teacher labels 2,000 texts."""
    cut = {"max_tokens": 128}
    models: dict[str, tuple[str, dict]] = {
        "tf-idf": ("tfidf", {}),
        "pivot profiles": ("pivot-profiles", {}),
        "self-training": ("self-training", {}),
        "self-training, pools of 2,000": ("self-training", {"pool_size": 2000}),
        "frozen E5": ("pretrained", cut),
        "frozen": ("pretrained", cut | {"model": AdaptedEncoder.model}),
        "fine-tuned": ("adapted-encoder", cut | {"mask": None, "finetune": True}),
        "adapted and fine-tuned": ("adapted-encoder", cut | {"finetune": True}),
        "prompted": ("prompted", cut | prompt),
        "prompted and calibrated": ("prompted", cut | prompt | {"calibrate": True}),
        "prompted then self-trained": (
            "self-training",
            {"teacher": "prompted", "teacher_options": cut | prompt, "pool_size": 2000},
        ),
    }
    return [_block(f"{task}: {name}", method, pairs, **settings) for name, (method, settings) in models.items()]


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
BASELINES = [
    *_baselines("reviews", RING),
    *_baselines("spam", [("sms", "youtube")], question="Is this message spam?", answers={"spam": "yes", "ham": "no"}),
    *_baselines("tweets", [("airline", "semeval")]),
]
CONTRASTS = [
    ("words", "frozen"),
    ("pivots", "frozen"),
    ("pivots", "words"),
    ("pivots", "non-pivots of like frequency"),
    ("pivots", "pivots of shuffled labels"),
    ("base", "small"),
    ("fine-tuned", "frozen"),
    ("adapted and fine-tuned", "fine-tuned"),
    ("prompted", "self-training"),
    ("prompted then self-trained", "self-training, pools of 2,000"),
]


def _measure(results: list[Result]) -> Tables:
    rows = []
    for block in ADAPTING + SIZES + BASELINES:
        variant = block.conditions["variant"]
        own = [result for result in results if result.job["variant"] == variant]
        if own:
            scores = scoring.scores(own)
            n_pairs = len(set(map(scoring.pair_of, own)))
            rows.append((variant, n_pairs, *scoring.mean_accuracy(own)[:3], scores.auc.mean(), scores.seconds.median()))
    means = pd.DataFrame(rows, columns=["variant", "pairs", "accuracy", "low", "high", "auc", "seconds"])
    return {"means": means, "contrasts": contrasts(results, CONTRASTS)}


def _tables(data: Tables) -> Tables:
    return {"Means": data["means"], "Differences": data.get("contrasts", pd.DataFrame())}


def _by_task(data: Tables) -> Tables:
    """First, a row for each model: its accuracy on each task, and the seconds of a fit."""
    means = data["means"].join(data["means"].variant.str.extract("(?P<task>.+): (?P<model>.+)"))
    table = means.pivot_table(["accuracy", "seconds"], "model", "task", sort=False)
    table.columns = table.columns.map(", ".join)
    return {"Accuracy and time": table.reset_index()} | _tables(data)


STUDIES = {
    "encoders": Study(ADAPTING, _tables, _measure),
    "encoder-size": Study(SIZES, _tables, _measure),
    "baselines": Study(BASELINES, _by_task, _measure),
}
