"""Every figure of the series, by name, as the lines that a user would type. The last line of each gives the chart.

`workbench figures` runs these lines, docs/gallery.md prints them, and one test measures what they draw.
"""

from collections.abc import Callable
from functools import partial

import workbench as wb
from workbench.advice.advising import ESTIMATOR
from workbench.charts.theme import Chart
from workbench.pair.pair import Pair
from workbench.studies import thesis

LIVE = {thesis.OURS: {"max_length": 30}}  # the small live run of the notebook on Prediction Propagation
EXAMPLE = "The lid cracked and the motor died within a month, so I returned it for a refund."

_MEANS = 'means = wb.studies.reports.stored_report("standard").tables["Means"]'
_ESTIMATES = 'estimates = wb.results.stored("advice", "estimates")'
_PROPAGATION = f'model = pair.model("{thesis.OURS}", max_length={LIVE[thesis.OURS]["max_length"]})'


def _gain_curve(preset: str, setting: str) -> list[str]:
    return [
        f'scores, defaults = wb.results.stored("{preset}"), wb.results.stored("defaults")',
        f'table = wb.studies.benchmark.gain_curve(scores, "{setting}", defaults)',
        f'wb.figures.gain_curve(table, "{setting}")',
    ]


def _paths(model: str) -> list[str]:
    return [
        f'words = wb.lexicon(pair, "{model}")',
        'own = words[(words.domain == "target") & words.sure & ~words["holds pivot"]]',
        'chosen = list(own.groupby("leans").head(2)["n-gram"])',
        f'wb.figures.paths(wb.word_paths(pair, "{model}", chosen))',
    ]


STORED = {
    "02-model": ["wb.charts.diagrams.autoencoder()"],
    "02-decoders": [
        'table = wb.studies.controls.leads(wb.results.stored("controls", "contrasts"))',
        "wb.figures.decoder_leads(table)",
    ],
    "02-sweep": [
        'curve = wb.results.stored("controls", "curve")',
        'wb.figures.sweep_curve(curve, "Target accuracy of AE-SCL-SR")',
    ],
    "07-means": [_MEANS, "wb.figures.headline(means)"],
    "07-published": [
        'table = wb.studies.benchmark.against_published(wb.results.stored("standard"))',
        'wb.figures.against_published(table, "ae-scl-sr")',
    ],
    "07-gains": [
        'table = wb.studies.benchmark.gains(wb.results.stored("standard"), "ae-scl-sr")',
        'wb.figures.gain_matrix(table, "ae-scl-sr")',
    ],
    "07-pivots": _gain_curve("sensitivity", "n_pivots"),
    "07-dimensions": _gain_curve("sensitivity", "dim"),
    "07-pool-size": _gain_curve("pool-size", "pool_size"),
    "07-time": [_MEANS, 'wb.figures.accuracy_against_time(means[means.method != "target-labels"])'],
    "08-shift": ["wb.course.scene_chart(wb.course.weighted(amount=0.7))"],
    "08-bound": ["wb.course.bound_chart(wb.course.alignment_terms(move=2))"],
    "09-auc": ['wb.figures.label_shift(wb.results.stored("label-shift"))'],
    "09-accuracy": ['wb.figures.label_shift(wb.results.stored("label-shift"), "accuracy")'],
    "09-bound": ["wb.figures.error_floor(wb.studies.thesis.error_floor())"],
    "10-model": ["wb.charts.diagrams.prediction_propagation()"],
    "10-gain": [
        'table = wb.studies.thesis.paired_differences(wb.results.stored("thesis"))',
        "wb.figures.paired_differences(table)",
    ],
    "10-pools": [
        'table = wb.studies.competent.curve(wb.results.stored("thesis-competent"))',
        "wb.figures.pool_gains(table, wb.studies.competent.BASELINE)",
    ],
    "10-scale": [
        'table = wb.studies.scale.curve(wb.results.stored("thesis-scale"), "goods")',
        'wb.figures.scale_curve(table, "goods")',
    ],
    "11-ladder": [
        "ladder = wb.studies.beyond.ladder()",
        'wb.figures.headline(ladder, "From No-DA to self-training, over the 12 pairs")',
    ],
    "11-time": ["wb.figures.accuracy_against_time(wb.studies.beyond.ladder())"],
    "11-target-labels": ['wb.figures.target_labels(wb.results.stored("target-labels"))'],
    "11-accuracy-estimates": [_ESTIMATES, f'wb.figures.estimates(estimates, "{ESTIMATOR}")'],
    "11-share-estimates": [_ESTIMATES, 'wb.figures.estimates(estimates, "EM")'],
    "15-ranges": [
        'ranges = wb.studies.beyond_reviews.held_out_ranges().query("advised")',
        'wb.figures.advice_ranges(ranges.groupby("family").head(2))',
    ],
    "15-labels": ['wb.figures.label_curves(wb.results.stored("advice", "label-curves"), "macro-F1")'],
}
OF_A_PAIR = {
    "00-problem": [
        "home = wb.Pair(pair.target, pair.source)",
        'wb.figures.domain_gap(pair.accuracies("no-da"), home.accuracies("no-da"))',
    ],
    "00-adapted": ['wb.figures.accuracies(pair.accuracies("no-da", "tfidf", "pivot-profiles"), pair)'],
    "00-lexicon": ['wb.figures.lexicon(wb.lexicon(pair, "pivot-profiles"))'],
    "00-domains": ["wb.figures.describe(wb.describe(pair), pair)"],
    "01-pivots": ["wb.figures.pivots(wb.pivot_table(pair, n_pivots=20), pair)"],
    "01-importance": ["wb.figures.pivot_importance(wb.pivot_importance(pair))"],
    "01-lists": [
        'best = list(wb.pivot_table(pair, n_pivots=20)["n-gram"])',
        'table = wb.try_pivots(pair, {"twenty": best, "five": best[:5]}, "pivot-profiles")',
        "wb.word_figures.try_pivots(table)",
    ],
    "01-rules": ["wb.word_figures.rule_overlap(wb.rule_overlap(pair))"],
    "01-stability": ["wb.word_figures.pivot_stability(wb.pivot_stability(pair))"],
    "02-loss": ['wb.figures.training(pair.model("ae-scl-sr").history_, f"Loss of AE-SCL-SR, {pair}")'],
    "02-epochs": ['wb.figures.by_epoch(wb.by_epoch(pair, "ae-scl-sr"))'],
    "02-units": ['wb.figures.hidden_units(wb.hidden_units(pair, "ae-scl-sr"))'],
    "02-correspondence": [
        'pivot = pair.model("ae-scl-sr").pivots_[0]',
        'wb.figures.predictors(wb.analysis.pivots.predictors(pair, "ae-scl-sr", pivot), pivot)',
    ],
    "03-class-gains": ['wb.figures.class_gains(wb.class_gains(pair, "ae-scl-sr", "ae-scl"), pair)'],
    "03-gain-parts": ['wb.figures.gain_parts(wb.explain_gain(pair, "ae-scl-sr", "no-da").parts)'],
    "03-gain-words": ['wb.figures.gain_words(wb.explain_gain(pair, "ae-scl-sr", "no-da").words)'],
    "03-paths": _paths("ae-scl-sr"),
    "03-parts": _paths("pivot-profiles"),
    "03-slices": ['wb.figures.slices(wb.slices(pair, by="length"))'],
    "03-worst-slices": ['wb.figures.slices(wb.slices(pair, by="worst"))'],
    "04-ranks": [
        'pairs = wb.cosine_pairs(pair, "ae-scl", "ae-scl-sr")',
        "wb.figures.rank_differences(wb.analysis.cosine.histogram(pairs), pair)",
    ],
    "05-domains": ['wb.figures.umap(wb.text_map(pair, "ae-scl-sr"), by="domain")'],
    "05-classes": ['wb.figures.umap(wb.text_map(pair, "ae-scl-sr"), by="class")'],
    "05-errors": ['wb.figures.umap(wb.text_map(pair, "ae-scl-sr"), by="outcome")'],
    "05-atlas": ['wb.figures.atlas(wb.text_map(pair, "ae-scl-sr", points=None), by="domain")'],
    "05-moved": ['wb.figures.what_moved(wb.what_moved(wb.text_map(pair, "ae-scl-sr", points=None)))'],
    "06-words": ['wb.word_figures.word_map(wb.word_map(pair, "ae-scl-sr", "pca"))'],
    "06-overlap": ['wb.word_figures.word_overlap(wb.word_overlap(pair, "ae-scl", "ae-scl-sr"))'],
    "06-gathering": ['wb.word_figures.pivot_gathering(wb.pivot_gathering(pair, "ae-scl", "ae-scl-sr"))'],
    "06-polarity": ['wb.word_figures.pivot_polarity(wb.pivot_polarity(pair, "ae-scl"))'],
    "10-polarity": [
        _PROPAGATION,
        "words = wb.studies.thesis.target_only_polarity(pair, model)",
        'wb.figures.polar_words(words, "Which class makes a word likelier")',
    ],
    "10-features": [_PROPAGATION, 'wb.figures.umap(wb.text_map(pair, model), by="class")'],
    "11-rounds": ['wb.figures.rounds(wb.studies.beyond.rounds(pair, pair.model("self-training")), pair)'],
    "11-words": [
        'model = pair.model("self-training")',
        "words = wb.studies.beyond.learned_words(model, model.rounds)",
        'words["written"] = wb.analysis.vocabulary.as_written(pair, words["n-gram"])',
        'wb.figures.polar_words(words, "What self-training learned that the source could not teach")',
    ],
    "13-panels": [
        "pivots = wb.figures.pivots(wb.pivot_table(pair, n_pivots=8), pair)",
        'words = wb.figures.lexicon(wb.lexicon(pair, "pivot-profiles"), top=4)',
        "wb.figures.panels(pivots, words)",
    ],
    "14-explanation": [f'text = "{EXAMPLE}"', 'wb.figures.highlighted_text(wb.explain_text(pair, "ae-scl-sr", text))'],
}


def _run(lines: list[str], pair: Pair | None = None) -> Chart:
    names = {"wb": wb, "pair": pair}
    exec("\n".join(lines[:-1]), names)
    return eval(lines[-1], names)


def from_stored_scores() -> dict[str, Callable[[], Chart]]:
    return {name: partial(_run, lines) for name, lines in STORED.items()}


def from_models(pair: Pair) -> dict[str, Callable[[], Chart]]:
    return {name: partial(_run, lines, pair) for name, lines in OF_A_PAIR.items()}
