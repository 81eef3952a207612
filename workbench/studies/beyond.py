"""Beyond the papers: the ladder of methods, self-training round by round, and plain estimates against the truth."""

import numpy as np
import pandas as pd

from workbench.advice import advising as advice
from workbench.aliases import Fields
from workbench.analysis.vocabulary import leaning_words
from workbench.experiments.plans import Block, Names, Study, Tables
from workbench.experiments.worker import Result
from workbench.methods.self_training import SelfTraining
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies.benchmark import headline, pair_means
from workbench.studies.controls import contrasts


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


IDEAS: dict[str, dict[str, Fields]] = {
    "self-training": {
        "negation is not marked": {"tokenizer": "words"},
        "AE-SCL-SR teaches": {"teacher": "ae-scl-sr"},
        "character n-grams teach too": {"teacher": ["pivot-profiles", "char-ngrams"]},
    },
    "pretrained": {"e5-base-v2": {"model": "intfloat/e5-base-v2"}},
}


def _blocks(method: str, pairs: list[Names]) -> list[Block]:
    """A method with its defaults, and then with each idea."""
    settings: dict[str, Fields] = {"default": {}} | IDEAS[method]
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
