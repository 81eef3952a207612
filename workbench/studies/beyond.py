"""Beyond the papers: the ladder of methods, self-training round by round, and plain estimates against the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench import progress
from workbench.advice import advising as advice
from workbench.advice.evidence import evidence
from workbench.analysis import shift
from workbench.analysis.vocabulary import leaning_words
from workbench.experiments.plans import Block, Names, Study, Tables
from workbench.experiments.worker import Result
from workbench.methods.self_training import SelfTraining
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies.benchmark import REVIEW_PAIRS, headline, pair_means
from workbench.studies.controls import contrasts
from workbench.studies.thesis import SHIFT_SHARES

ACCURACY_ESTIMATORS = {
    "corrected confidence": shift.corrected_confidence,
    "mean confidence": shift.mean_confidence,
    "thresholded confidence": shift.thresholded_confidence,
}
SHARE_ESTIMATORS = {"EM": shift.em_shares, "black-box": shift.black_box_shares}


def ladder(pretrained: bool = False) -> pd.DataFrame:
    """Stored means over the 12 pairs and five folds, at default settings. The pretrained methods stand apart."""
    table = headline(*(stored("beyond" if pretrained else "defaults", part) for part in ("scores", "intervals")))
    table = table[table.method.str.startswith("pretrained") == pretrained]
    return table.drop(columns="published").sort_values("accuracy", ignore_index=True)


def against_teacher() -> pd.DataFrame:
    table = pair_means(stored("defaults"))[["pivot-profiles", "self-training"]]
    return table.assign(gain=table["self-training"] - table["pivot-profiles"]).reset_index()


def small_pools() -> pd.DataFrame:
    """Pools of 2,000 reviews, 85% positive, scored on the balanced test sets."""
    return stored("small-pool").groupby("method")[["accuracy", "auc", "predicted positive"]].mean().reset_index()


def several_sources() -> pd.DataFrame:
    """All three other domains as the source, against the mean and the best of the three alone, on the first fold."""
    alone = stored("defaults").query("fold == 0").groupby(["method", "target"]).accuracy
    table = stored("multi-source").set_index(["method", "target"]).accuracy.rename("three sources").to_frame()
    return (
        table.join(alone.agg(**{"one source, mean": "mean", "one source, best": "max"}))
        .groupby("method")
        .mean()
        .reset_index()
    )


def rounds(pair: Pair, model: SelfTraining) -> pd.DataFrame:
    """What each round changed and, for display only, the target accuracy after it, and that of each teacher."""
    table = pd.DataFrame(model.history_)
    if pair.target.texts:
        staged = model.staged_predict_proba(pair.target.texts).values()
        table["accuracy"] = [np.mean(model.classes_[stage.argmax(axis=1)] == pair.answers) for stage in staged]
        for teacher in pair.models.get_all(model.teachers(model._seed())):
            table[f"teacher: {teacher.title}"] = pair.correct(teacher).mean()
    return table


def learned_words(model: SelfTraining, number: int, top: int = 10) -> pd.DataFrame:
    """The n-grams that weigh most after a round, among those on which the source's own classifier had no opinion."""
    anchor, *students = model.rounds_[number - 1]
    weights = np.sum([expert["weights"] for expert in students], axis=0)
    table = pd.DataFrame(weights, model.features_, model.classes_)[~anchor["weights"].any(axis=1)]
    return leaning_words(table, top, ("n-gram", "weight"))


def check_advice(
    pairs: Sequence[tuple[str, str]] = REVIEW_PAIRS, methods: Sequence[str] = advice.CANDIDATES[:4]
) -> pd.DataFrame:
    """Every plain estimate beside the truth, on the first fold.

    Accuracy is estimated from the pool. Shares are estimated on 1,000 test texts drawn at each share, by models that
    were fitted on the whole pool.
    """
    rows: list[tuple] = []
    for done, names in enumerate(pairs):
        progress.announce("Checking the advice", done, len(pairs))
        pair = Pair(*names)
        sample = shift.sample(pair.target.unlabeled)
        distance = shift.proxy_a_distance(shift.domain_error(pair.training[0], sample))
        rows.append((*names, "", "distance", "proxy A-distance", distance, np.nan))
        seen = {method: evidence(pair, pair.model(method), sample) for method in methods}
        for method, estimate in shift.estimated_accuracies(seen).items():
            model = pair.model(method)
            source, y, pool = seen[method]
            test = model.predict_proba(pair.target.texts)
            positive = pair.answers == model.classes_[-1]
            truth = np.mean(test.argmax(axis=1) == positive)
            rows += [
                (*names, method, "accuracy", name, f(source, y, pool), truth) for name, f in ACCURACY_ESTIMATORS.items()
            ]
            rows.append((*names, method, "accuracy", advice.ESTIMATOR, estimate, truth))
            rng = np.random.default_rng(0)
            size = len(test) // 2
            for share in SHIFT_SHARES:
                counts = {True: round(share * size), False: size - round(share * size)}
                drawn = np.vstack([rng.permutation(test[positive == side])[:count] for side, count in counts.items()])
                rows += [
                    (*names, method, "share", name, f(source, y, drawn)[-1], share)
                    for name, f in SHARE_ESTIMATORS.items()
                ]
    return pd.DataFrame(rows, columns=["source", "target", "method", "estimate", "estimator", "value", "truth"])


def advice_errors(estimates: pd.DataFrame) -> pd.DataFrame:
    """In points: each estimator's mean absolute error, and what following each recommendation loses."""
    errors = estimates.assign(points=100 * (estimates.value - estimates.truth).abs()).dropna(subset="truth")
    table = errors.groupby(["estimate", "estimator"]).points.mean().reset_index()
    used = errors[errors.estimator == advice.ESTIMATOR]
    picked = used.loc[used.groupby(["source", "target"]).value.idxmax()].set_index(["source", "target"])
    shares = errors[errors.estimator == "EM"].merge(picked.method.reset_index())
    nearest = estimates[estimates.estimate == "distance"].sort_values("value").drop_duplicates("target")
    best_source = picked.truth.groupby("target").max().mean()
    more = [
        ("accuracy", "of the recommended method", picked.points.mean()),
        ("share", "EM, by the recommended method", shares.points.mean()),
        (
            "loss against the best method",
            advice.ESTIMATOR,
            100 * (used.groupby(["source", "target"]).truth.max() - picked.truth).mean(),
        ),
        (
            "loss against the best source",
            "proxy A-distance",
            100 * (best_source - picked.truth[list(zip(nearest.source, nearest.target, strict=True))].mean()),
        ),
    ]
    return pd.concat([table, pd.DataFrame(more, columns=table.columns)], ignore_index=True)


_CATEGORIES = ["kindle-store", "baby", "video-games", "pet-supplies", "cds-and-vinyl", "office-products"]
DEVELOPMENT = [(f"amazon/{a}", f"amazon/{b}") for a, b in zip(_CATEGORIES, _CATEGORIES[1:] + _CATEGORIES, strict=False)]
SHORT_TEXTS = ("amazon/apps-for-android", "amazon/automotive")  # a larger encoder takes minutes for each domain


IDEAS: dict[str, dict[str, dict[str, Any]]] = {
    "self-training": {
        "negation is not marked": {"tokenizer": "words"},
        "AE-SCL-SR teaches": {"teacher": "ae-scl-sr"},
        "character n-grams teach too": {"teacher": ["pivot-profiles", "char-ngrams"]},
    },
    "pretrained": {"e5-base-v2": {"model": "intfloat/e5-base-v2"}},
}


def _blocks(method: str, pairs: list[Names]) -> list[Block]:
    """A method with its defaults, and then with each idea."""
    settings: dict[str, dict[str, Any]] = {"default": {}} | IDEAS[method]
    return [
        Block([method], pairs, grids={method: [own]}, conditions={"variant": f"{method}: {name}"})
        for name, own in settings.items()
    ]


def _measure(results: list[Result]) -> Tables:
    compared = [(idea, "default") for ideas in IDEAS.values() for idea in ideas]
    return {"contrasts": contrasts(results, compared)}


def _tables(data: Tables) -> Tables:
    return {"Each idea minus the default": data.get("contrasts", pd.DataFrame())}


_TRIALS = _blocks("self-training", DEVELOPMENT) + _blocks("pretrained", [SHORT_TEXTS, SHORT_TEXTS[::-1]])
STUDIES = {"beyond-trials": Study(_TRIALS, _tables, _measure)}
