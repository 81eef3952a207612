"""Every figure of the series, by name."""

from collections.abc import Callable
from typing import Any

from workbench.advice.advising import ESTIMATOR
from workbench.analysis import cosine, explain, gains, pivots, projection
from workbench.charts import diagrams, figures
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies import benchmark, beyond, thesis

Gallery = dict[str, Callable[[], Any]]
LIVE = {thesis.OURS: {"max_length": 30}}  # the small live run of notebook 07
EXAMPLE = "The lid cracked and the motor died within a month, so I returned it for a refund."


def from_stored_scores() -> Gallery:
    def headline() -> Any:
        return benchmark.headline(stored("standard"), stored("standard", "intervals"))

    def curve(preset: str, setting: str) -> Any:
        return figures.gain_curve(benchmark.gain_curve(stored(preset), setting, stored("defaults")), setting)

    return {
        "02-model": diagrams.autoencoder,
        "06-means": lambda: figures.headline(headline()),
        "06-published": lambda: figures.against_published(benchmark.against_published(stored("standard")), "ae-scl-sr"),
        "06-gains": lambda: figures.gain_matrix(benchmark.gains(stored("standard"), "ae-scl-sr"), "ae-scl-sr"),
        "06-pivots": lambda: curve("sensitivity", "n_pivots"),
        "06-dimensions": lambda: curve("sensitivity", "dim"),
        "06-pool-size": lambda: curve("pool-size", "pool_size"),
        "06-time": lambda: figures.accuracy_against_time(headline().query("method != 'target-labels'")),
        "07-model": diagrams.prediction_propagation,
        "07-gain": lambda: figures.paired_differences(thesis.paired_differences(stored("thesis"))),
        "08-auc": lambda: figures.label_shift(stored("label-shift")),
        "08-accuracy": lambda: figures.label_shift(stored("label-shift"), "accuracy"),
        "08-bound": lambda: figures.error_floor(thesis.error_floor()),
        "09-ladder": lambda: figures.headline(beyond.ladder(), "From No-DA to self-training, over the 12 pairs"),
        "09-time": lambda: figures.accuracy_against_time(beyond.ladder()),
        "09-target-labels": lambda: figures.target_labels(stored("target-labels")),
        "09-accuracy-estimates": lambda: figures.estimates(stored("advice", "estimates"), ESTIMATOR),
        "09-share-estimates": lambda: figures.estimates(stored("advice", "estimates"), "EM"),
    }


def from_models(pair: Pair) -> Gallery:
    def correspondence() -> Any:
        pivot = (model := pair.model("ae-scl-sr")).pivots_[0]
        return figures.predictors(pivots.predictors(pair, model, pivot), pivot)

    def umap(method: str, by: str) -> Any:
        return figures.umap(projection.umap_table(pair, pair.model(method, **LIVE.get(method, {}))), by)

    def polarity() -> Any:
        table = thesis.target_only_polarity(pair, pair.model(thesis.OURS, **LIVE[thesis.OURS]))
        return figures.polar_words(table, "The polarity learned for words that only the target has")

    def learned() -> Any:
        table = beyond.learned_words(model := pair.model("self-training"), model.rounds)
        return figures.polar_words(table, "What self-training learned that the source could not teach")

    return {
        "00-problem": lambda: figures.accuracies(pair.accuracies("no-da"), pair),
        "00-adapted": lambda: figures.accuracies(pair.accuracies("no-da", "tfidf", "ae-scl-sr"), pair),
        "01-pivots": lambda: figures.pivots(pivots.pivot_table(pair, 20), pair),
        "02-loss": lambda: figures.training(pair.model("ae-scl-sr").history_, f"Loss of AE-SCL-SR, {pair}"),
        "02-correspondence": correspondence,
        "03-class-gains": lambda: figures.class_gains(
            gains.class_gains(gains.outcomes(pair, "ae-scl-sr", "ae-scl")), pair
        ),
        "04-ranks": lambda: figures.rank_differences(cosine.histogram(cosine.compare(pair)), pair),
        "05-domains": lambda: umap("ae-scl-sr", "domain"),
        "05-classes": lambda: umap("ae-scl-sr", "class"),
        "07-polarity": polarity,
        "07-features": lambda: umap(thesis.OURS, "class"),
        "09-rounds": lambda: figures.rounds(beyond.rounds(pair, pair.model("self-training")), pair),
        "09-words": learned,
        "10-explanation": lambda: figures.word_effects(explain.word_effects(pair.model("ae-scl-sr"), EXAMPLE)),
    }
