"""The figures of the series, as `wb.figures`. Each takes the data frame that an analysis or a study returns."""

import altair as alt
import numpy as np
import pandas as pd
from scipy import stats

from workbench.charts.basic import bars as bars
from workbench.charts.basic import dots as dots
from workbench.charts.basic import (
    finish,
    layer,
    matrix,
    number,
    scatter,
)
from workbench.charts.basic import lines as lines
from workbench.charts.basic import panels as panels
from workbench.charts.basic import restyle as restyle
from workbench.charts.diagrams import highlighted_text as highlighted_text
from workbench.charts.diagrams import paths as paths
from workbench.charts.maps import atlas as atlas
from workbench.charts.maps import umap as umap
from workbench.charts.maps import what_moved as what_moved
from workbench.charts.theme import TARGET_FOR_ANALYSIS, TITLES, Chart, in_order, titles
from workbench.charts.word_figures import describe as describe
from workbench.charts.word_figures import pivot_importance as pivot_importance
from workbench.features.text import is_one_word
from workbench.methods.estimators import brief

INTERVALS = "95% intervals over the test texts"


def _about(table: pd.DataFrame) -> str:
    return table.attrs.get("about", "")


def _n_pairs(table: pd.DataFrame) -> int:
    return len(table.groupby(["source", "target"]))


def _with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """The exact interval of each `accuracy` on so many `texts`, unless the table has its own."""
    if "low" in table:
        return table
    ends = [stats.binomtest(round(row.accuracy * row.texts), row.texts).proportion_ci() for row in table.itertuples()]
    return table.assign(**pd.DataFrame(ends, table.index, ["low", "high"]))


# Accuracy


def accuracies(table: pd.DataFrame, pair: object) -> Chart:
    """Of `pair.accuracies`, with exact 95% intervals, unless the table brings its own `low` and `high`."""
    title = f"Accuracy on the {' and on the '.join(table['tested on'].unique())}, {pair}"
    return dots(_with_intervals(table), "method", "accuracy", "tested on", title, INTERVALS)


def domain_gap(away: pd.DataFrame, home: pd.DataFrame) -> Chart:
    """The accuracy on the target after training on the source, and after training on the target's own labels.

    `away` is `pair.accuracies(…)`, and `home` is the same for `wb.Pair(pair.target, pair.source)`.
    """
    source, _, target = away.attrs["pair"].partition(" → ")
    if home.attrs["pair"] != f"{target} → {source}":
        raise ValueError(f"The second table must be of the pair the other way round, {target} → {source}.")
    both = pd.concat({"source": away, "target": home}, names=["trained on"]).reset_index(0)
    table = _with_intervals(both.query("`trained on` != `tested on`"))  # in `home`, the target is the source
    chart = dots(
        table,
        "method",
        "accuracy",
        "trained on",
        f"The domain gap, {away.attrs['pair']}",
        INTERVALS,
        f"accuracy on {target}",
    )
    return restyle(chart, names={"source": f"trained on {source}", "target": f"trained on {target}"})


def headline(table: pd.DataFrame, title: str = "Mean accuracy over the review pairs") -> Chart:
    """Of a table with a `method`, its `accuracy`, `low` and `high` and, if there is one, the `published` figure."""
    return dots(table, "method", "accuracy", "method", title, INTERVALS)


def accuracy_against_time(table: pd.DataFrame) -> Chart:
    """Of a table as for `headline` that also has each method's `seconds`."""
    ticks = {"values": [step * 10.0**power for power in range(-2, 4) for step in (1, 2, 5)], "format": "~g"}
    x = number(alt.X, "seconds", "processor seconds for one fit, empty cache (median)", ticks, type="log")
    chart = scatter(
        table, x, number(alt.Y, "accuracy", "accuracy"), "method", layer("rule", alt.Y("low:Q"), alt.Y2("high:Q"))
    )
    return finish(chart, "Accuracy against time, over the review pairs", INTERVALS)


def sweep_curve(curve: pd.DataFrame, title: str, note: str = "") -> Chart:
    """Of `Sweep.curve`: accuracy over the first parameter, with a line for each value of a second.

    A first parameter that is no number gets a dot and an interval for each value.
    """
    first, *others = curve.columns[: curve.columns.get_loc("accuracy")]
    table = curve[[first, "accuracy", "low", "high"]].assign(series="target accuracy")
    if others:
        table["series"] = [f"{others[0]}={brief(value)}" for value in curve[others[0]]]
    note = f"With 95% intervals. {note}"
    values = table[first]
    if values.dtype.kind not in "iuf":
        table[first] = [f"{first}={brief(value)}" for value in values]
        return dots(table, first, "accuracy", "series", title, note)
    spans_magnitudes = 0 < 10 * min(values) <= max(values)
    return lines(table, first, "accuracy", "series", title, note, log=spans_magnitudes)


# Training


def training(history: list[dict[str, float]], title: str) -> Chart:
    """Of a model's `history_`: the loss on training and validation texts after each epoch."""
    table = pd.DataFrame(history).melt("epoch", ["training", "validation"], "texts", "loss")
    return lines(table, "epoch", "loss", "texts", title)


def by_epoch(table: pd.DataFrame) -> Chart:
    """Of `wb.by_epoch`: the losses, the accuracies and the map's measures, with a dashed line at the kept epoch."""
    kept = table.loc[table.kept, ["epoch"]].assign(measure="kept epoch")
    curves = table.rename(columns={"source accuracy": "source", "target accuracy": TARGET_FOR_ANALYSIS})
    parts = []
    for name, columns in {"loss": "loss", "accuracy": "source|target", "map's measures": "mix|classes"}.items():
        values = curves.melt("epoch", curves.filter(regex=columns).columns, "measure", name)
        parts.append(lines(values, "epoch", name, "measure", name.capitalize(), marks=kept))
    return finish(panels(*parts, columns=3), _about(table))


def hidden_units(table: pd.DataFrame) -> Chart:
    """Of `wb.hidden_units`: how far each unit follows a text's length, and how far its class."""
    x = number(alt.X, "length", "correlation with a text's length", zero=True)
    y = number(alt.Y, "class", "correlation with its class", zero=True)
    note = f"Units that mostly measure a text's length: {sum(table.follows == 'length')} of {len(table)}"
    return finish(scatter(table, x, y, "follows"), _about(table), note)


# Words


def pivots(table: pd.DataFrame, pair: object) -> Chart:
    """Of `wb.pivot_table`: each pivot's mutual information, coloured by its class. `pair` is for the title."""
    chart = bars(table, "n-gram", "mutual information", "leans", "", "mutual information (nats)")
    return finish(chart, f"The pivots of {pair}", _about(table).removesuffix(f", {pair}"))


def predictors(table: pd.DataFrame, pivot: str) -> Chart:
    """Of `pivots.predictors`: each domain's own words that predict a `pivot`."""
    title = f"Each domain's own words that predict “{pivot}”"
    return bars(table, "n-gram", "weight", "domain", title, "rise in its logit", subtitle=_about(table))


def polar_words(table: pd.DataFrame, title: str) -> Chart:
    """Of a table whose first two columns are words and their weights, and that has a column `leans`."""
    return bars(table, table.columns[0], table.columns[1], "leans", title, subtitle=_about(table))


def lexicon(
    table: pd.DataFrame,
    domain: str | None = "target",
    top: int = 10,
    *,
    unsure: bool = False,
    bigrams: bool = False,
    with_pivots: bool = False,
) -> Chart:
    """Of `wb.lexicon`: the `top` most telling n-grams of each class, from one `domain` or, with None, from all.

    They are single words whose sign is `sure`. `unsure=True` adds the other words, `bigrams=True` the bigrams that hold
    no pivot, and `with_pivots=True` all bigrams.
    """
    chosen = table.query("weight != 0" if unsure else "weight != 0 and sure").astype({"leans": str})
    if domain is not None:
        chosen = chosen.query("domain == @domain")
    if not with_pivots and domain != "pivot":
        is_wanted = np.array([bigrams or is_one_word(name) for name in chosen["n-gram"]], bool)
        chosen = chosen[is_wanted & ~chosen["holds pivot"]]
    chosen = chosen.groupby("leans").head(top).sort_values(["leans", "weight"], ascending=False)
    note = _about(table) + ("" if unsure else ". Only those whose sign is sure")
    if chosen.empty:
        note = "None of these words is sure. Add the others with unsure=True, and bigrams with bigrams=True"
    which = f"the {domain}'s own words" if domain in ("source", "target") else "its words"
    axis = f"weight ({table.attrs.get('unit', 'log-odds')})"
    return bars(chosen, "n-gram", "weight", "leans", f"What the model believes of {which}", axis, subtitle=note)


# Gains


def class_gains(table: pd.DataFrame, where: object) -> Chart:
    """Of `wb.class_gains`: a bar for each class and model. `where` names the pair or pairs in the title."""
    title = f"Texts that only one of two models gets right, by class, {where}"
    chart = bars(table, "class", "percent", "only right", title, "% of all distinct test texts")
    return restyle(chart, order=in_order(chart.data.wb_row))


def gain_parts(table: pd.DataFrame) -> Chart:
    """Of `explain_gain(...).parts`: the gain from a better ranking of the texts, and that from a moved threshold."""
    return dots(table.assign(of="gain"), "part", "gain", "of", _about(table), f"Paired {INTERVALS}", "gain in accuracy")


def gain_words(table: pd.DataFrame, top: int = 12) -> Chart:
    """Of `explain_gain(...).words`: the `top` n-grams that help the first model most, and half as many that harm it."""
    chosen = pd.concat([table.query("credit > 0").head(top), table.query("credit < 0").tail(top // 2)])
    chosen = chosen.assign(effect=np.where(chosen.credit > 0, "helps", "harms"))
    axis = "credit: added lead of the true class, summed over the changed texts"
    return bars(chosen, "n-gram", "credit", "effect", "The words behind the gain", axis, subtitle=_about(table))


def slices(table: pd.DataFrame) -> Chart:
    """Of `wb.slices`: the gain on each slice, with its paired 95% interval. The worst are drawn by their accuracy."""
    about = _about(table)
    table = table.assign(slice=table["slice"] + table.texts.map(" (n={:,})".format))
    if "accuracy where found" in table:
        both = table.melt(["slice", "texts"], table.columns[2:4], "method", "accuracy")
        return dots(
            _with_intervals(both), "slice", "accuracy", "method", "Where it fails most", f"{about}. {INTERVALS}"
        )
    axis = "gain in accuracy, with its paired 95% interval"
    return dots(table.assign(of="gain"), "slice", "gain", "of", "The gain on each slice of the test texts", about, axis)


def rank_differences(histogram: pd.DataFrame, pair: object, first: str = "", second: str = "") -> Chart:
    """The models are those that the table names. Each group has a dashed line at its `median`."""
    own = histogram.attrs.get("models", ["ae-scl", "ae-scl-sr"])
    first, second = titles([first or own[0], second or own[1]])
    axes = f"rank difference, % of all pairs (right of 0: closer under {second})", "share of the group's pairs"
    title = f"Cosine rank under {first} minus that under {second}, {pair}"
    table = histogram.assign(group=histogram.group + histogram["median"].map(" (median {:+z.1f})".format))
    marks = table.groupby("group")["median"].first().reset_index(name="percent")
    return lines(table, "percent", "share", "group", title, "Vertical lines: the medians", axes, marks=marks)


# The paper's benchmark


def decoder_leads(table: pd.DataFrame) -> Chart:
    """Of `controls.leads`: what word2vec's vectors gain over other decoders, with 95% intervals."""
    title, note = "AE-SCL-SR's word2vec decoder against three others", "95% intervals over the test texts and any seeds"
    return dots(table, "setting", "difference", "against", title, note, "lead in accuracy, mean over the review pairs")


def against_published(table: pd.DataFrame, method: str) -> Chart:
    """Of `benchmark.against_published`: one `method`'s accuracy on each pair, beside the paper's."""
    title = f"{TITLES[method]}: ours against the published accuracy"
    table = table.query("method == @method").sort_values("published")
    return dots(table, "pair", "ours", "method", title, "Dots and lines: our mean and range over folds", "accuracy")


def gain_matrix(table: pd.DataFrame, method: str) -> Chart:
    """Of `benchmark.gains`: what a `method` gains over No-DA, for each source and target."""
    chart = matrix(table.sort_values(["target", "source"]), "source", "target", "gain", "+.1f")
    return finish(chart, f"Points of accuracy that {TITLES[method]} gains over No-DA")


def gain_curve(table: pd.DataFrame, setting: str) -> Chart:
    """Of `benchmark.gain_curve`: the gain against a `setting`, which is "n_pivots", "dim" or "pool_size"."""
    name = {"n_pivots": "pivots", "dim": "dimensions", "pool_size": "unlabeled texts of each domain"}[setting]
    title = f"Gain over No-DA against the number of {name}"
    note = f"Mean and standard error over {_n_pairs(table)} pairs, first fold"
    return lines(table, setting, "gain", "method", title, note, (name, "points gained"), log=True)


# Label shift, and Prediction Propagation


def label_shift(scores: pd.DataFrame, measure: str = "auc") -> Chart:
    """Of the stored scores of `label-shift`: a `measure` ("auc" or "accuracy") against the pool's class shares."""
    name = "AUC" if measure == "auc" else measure
    pair = f"{scores.source.iloc[0]} → {scores.target.iloc[0]}".replace("amazon/", "")
    note = f"{pair}, balanced test set. Mean and standard error over {scores.seed.nunique()} seeds"
    axes = "share of positives in the target pool", f"target {name}"
    return lines(scores, "target_share", measure, "method", f"Target {name} under label shift", note, axes)


def error_floor(table: pd.DataFrame) -> Chart:
    """Of `thesis.error_floor`: the two bounds that label shift sets on features which hide the domain."""
    title = "With a balanced source, features cannot both hide the domain and keep the label"
    return lines(
        table, "share", "value", "bound", title, axes=("share of positives in the target", "error or accuracy")
    )


def paired_differences(table: pd.DataFrame) -> Chart:
    """Of `thesis.paired_differences`: the gain in AUC on each task, with its interval over seeds."""
    title = "AUC of Prediction Propagation after phase 5, minus Source only"
    note = "95% t-intervals over seeds, by the class shares of the target's pool"
    return dots(table, "task", "difference", "pool", title, note, "difference in AUC")


def scale_curve(table: pd.DataFrame, target: str) -> Chart:
    """Of `scale.curve`: each model's AUC on the `target`, against the number of training texts."""
    title = f"AUC from reviews of media to {target}, as the texts grow"
    note = "Mean and standard error over the seeds"
    return lines(table, "texts", "AUC", "model", title, note, ("texts of each domain, at most", "AUC"), log=True)


def pool_gains(table: pd.DataFrame, baseline: str) -> Chart:
    """Of `competent.curve`: each network's gain over the `baseline`, against the number of texts."""
    title, note = f"AUC minus that of {baseline}", "Amazon → Twitter. Mean and standard error over the seeds"
    return lines(table, "pool_size", "gain", "model", title, note, ("unlabeled texts of each domain", "gain"), log=True)


# Self-training, advice and labels


def rounds(table: pd.DataFrame, pair: object) -> Chart:
    """Of `beyond.rounds`. Each teacher is a dashed line at its accuracy."""
    measure = "accuracy" if "accuracy" in table else table.columns[1]
    teachers = table.filter(like="teacher: ").head(1)
    marks = teachers.melt(var_name="method", value_name=measure)
    title = f"Self-training round by round, {pair}"
    return lines(table.assign(method="self-training"), "round", measure, "method", title, marks=marks)


def target_labels(scores: pd.DataFrame) -> Chart:
    """Of the stored scores of `target-labels`: accuracy against the number of labeled target texts."""
    note = f"Mean and standard error over {_n_pairs(scores)} pairs, first fold"
    axes = "labeled target reviews, drawn from the pool", "accuracy"
    return lines(
        scores, "target_labels", "accuracy", "method", "Accuracy against the number of target labels", note, axes
    )


def estimates(table: pd.DataFrame, estimator: str) -> Chart:
    """Of the stored `estimates`: what one `estimator` said without target labels, against the truth."""
    table = table.query("estimator == @estimator")
    kind = table.estimate.iloc[0]
    note = f"{_n_pairs(table)} pairs, first fold. On the grey line the estimate is exact."
    if table.truth.nunique() < 10:
        note += f" The methods of one true {kind} stand side by side."
        places, _ = pd.factorize(table.method)
        table = table.assign(wb_dodge=5 * (places - places.mean()))
    x, y = number(alt.X, "truth", f"true {kind}", padding=14), number(alt.Y, "value", f"estimated {kind}")
    diagonal = layer("line", alt.Y("truth:Q"), alt.ColorValue("#BBBBBB"))
    return finish(
        scatter(table, x, y, "method", diagonal), f"The {kind} estimated by {estimator}, beside the truth", note
    )


def label_curves(curves: pd.DataFrame, measure: str = "accuracy") -> Chart:
    """Of `simulate_labels`. Several pairs are averaged first, so the band is the seeds' standard error."""
    pairs = f"Mean of {_n_pairs(curves)} pairs" if "source" in curves else curves.attrs.get("pair", "Simulated")
    means = curves.groupby(["strategy", "seed", "labels"], sort=False)[measure].mean().reset_index()
    seeds = curves.seed.nunique()
    note = f"{pairs}; " + (f"mean and standard error over {seeds} seeds" if seeds > 1 else "one seed")
    axes = "labeled target texts", f"target {measure}"
    return lines(means, "labels", measure, "strategy", "What target labels are worth", note, axes)


def advice_ranges(ranges: pd.DataFrame) -> Chart:
    """For each pair, the range that the advice gave with no labels, and a dot at the true accuracy."""
    table = ranges.assign(pair=ranges.source + " → " + ranges.target)
    note = "Lines: the ranges, each calibrated without its family of tasks. Dots: the truth"
    return dots(table, "pair", "accuracy", "family", "The advice's range, and the truth", note, "target accuracy")
