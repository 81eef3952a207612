"""Every figure of the series, by name."""

from collections.abc import Callable
from typing import Any

from workbench.advice.advising import ESTIMATOR
from workbench.analysis import cosine, explain, explained_gain, gains, lexicon, pivots, projection, slices
from workbench.charts import diagrams, figures
from workbench.charts.theme import Chart
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies import benchmark, beyond, controls, scale, thesis

Gallery = dict[str, Callable[[], Any]]
LIVE = {thesis.OURS: {"max_length": 30}}  # the small live run of the notebook on Prediction Propagation
EXAMPLE = "The lid cracked and the motor died within a month, so I returned it for a refund."


def from_stored_scores() -> Gallery:
    def headline() -> Chart:
        return benchmark.headline(stored("standard"), stored("standard", "intervals"))

    def curve(preset: str, setting: str) -> Chart:
        return figures.gain_curve(benchmark.gain_curve(stored(preset), setting, stored("defaults")), setting)

    return {
        "02-model": diagrams.autoencoder,
        "02-decoders": lambda: figures.decoder_leads(controls.leads(stored("controls", "contrasts"))),
        "07-means": lambda: figures.headline(headline()),
        "07-published": lambda: figures.against_published(benchmark.against_published(stored("standard")), "ae-scl-sr"),
        "07-gains": lambda: figures.gain_matrix(benchmark.gains(stored("standard"), "ae-scl-sr"), "ae-scl-sr"),
        "07-pivots": lambda: curve("sensitivity", "n_pivots"),
        "07-dimensions": lambda: curve("sensitivity", "dim"),
        "07-pool-size": lambda: curve("pool-size", "pool_size"),
        "07-time": lambda: figures.accuracy_against_time(headline().query("method != 'target-labels'")),
        "10-model": diagrams.prediction_propagation,
        "10-gain": lambda: figures.paired_differences(thesis.paired_differences(stored("thesis"))),
        "10-scale": lambda: figures.scale_curve(scale.curve(stored("thesis-scale"), "goods"), "goods"),
        "09-auc": lambda: figures.label_shift(stored("label-shift")),
        "09-accuracy": lambda: figures.label_shift(stored("label-shift"), "accuracy"),
        "09-bound": lambda: figures.error_floor(thesis.error_floor()),
        "11-ladder": lambda: figures.headline(beyond.ladder(), "From No-DA to self-training, over the 12 pairs"),
        "11-time": lambda: figures.accuracy_against_time(beyond.ladder()),
        "11-target-labels": lambda: figures.target_labels(stored("target-labels")),
        "11-accuracy-estimates": lambda: figures.estimates(stored("advice", "estimates"), ESTIMATOR),
        "11-share-estimates": lambda: figures.estimates(stored("advice", "estimates"), "EM"),
    }


def from_models(pair: Pair) -> Gallery:
    def correspondence() -> Chart:
        model = pair.model("ae-scl-sr")
        pivot = model.pivots_[0]
        return figures.predictors(pivots.predictors(pair, model, pivot), pivot)

    def word_paths() -> Chart:
        words = lexicon.lexicon(pair).query("domain == 'target'")["n-gram"].head(6)
        return figures.paths(lexicon.word_paths(pair, "ae-scl-sr", list(words)))

    def umap(method: str, by: str) -> Chart:
        return figures.umap(projection.text_map(pair, pair.model(method, **LIVE.get(method, {}))), by)

    def polarity() -> Chart:
        table = thesis.target_only_polarity(pair, pair.model(thesis.OURS, **LIVE[thesis.OURS]))
        return figures.polar_words(table, "The polarity learned for words that only the target has")

    def learned() -> Chart:
        model = pair.model("self-training")
        table = beyond.learned_words(model, model.rounds)
        return figures.polar_words(table, "What self-training learned that the source could not teach")

    return {
        "00-problem": lambda: figures.accuracies(pair.accuracies("no-da"), pair),
        "00-adapted": lambda: figures.accuracies(pair.accuracies("no-da", "tfidf", "ae-scl-sr"), pair),
        "00-lexicon": lambda: figures.lexicon(lexicon.lexicon(pair)),
        "01-pivots": lambda: figures.pivots(pivots.pivot_table(pair, n_pivots=20), pair),
        "02-loss": lambda: figures.training(pair.model("ae-scl-sr").history_, f"Loss of AE-SCL-SR, {pair}"),
        "02-correspondence": correspondence,
        "03-class-gains": lambda: figures.class_gains(
            gains.class_gains(gains.outcomes(pair, "ae-scl-sr", "ae-scl")), pair
        ),
        "03-gain-words": lambda: explained_gain.explain_gain(pair).chart,
        "03-paths": word_paths,
        "03-slices": lambda: figures.slices(slices.slices(pair, by="length")),
        "04-ranks": lambda: figures.rank_differences(
            cosine.histogram(cosine.cosine_pairs(pair, "ae-scl", "ae-scl-sr")), pair
        ),
        "05-domains": lambda: umap("ae-scl-sr", "domain"),
        "05-classes": lambda: umap("ae-scl-sr", "class"),
        "10-polarity": polarity,
        "10-features": lambda: umap(thesis.OURS, "class"),
        "11-rounds": lambda: figures.rounds(beyond.rounds(pair, pair.model("self-training")), pair),
        "11-words": learned,
        "14-explanation": lambda: figures.highlighted_text(explain.explain_text(pair, "ae-scl-sr", EXAMPLE)),
    }
