"""The figures of the series. Each takes the data frame that its namesake in `analysis` or `studies` returns."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy import stats

from workbench.analysis.cosine import GROUPS
from workbench.charts.basic import ROW, bars, dots, lines, scatter, titled
from workbench.charts.maps import umap as umap
from workbench.charts.theme import HEIGHT, TITLES, WIDTH, colour, finish, in_order, titles

FREE = alt.Scale(zero=False, padding=12)


def _origin(table: pd.DataFrame) -> str:
    return table.attrs.get("about") or table.attrs.get("pair", "")


def accuracies(table: pd.DataFrame, pair: object) -> Any:
    """With Wilson's intervals, unless the table brings its own `low` and `high`."""
    if "low" not in table:
        counts = zip((table.accuracy * table.texts).round().astype(int), table.texts, strict=True)
        ends = [stats.binomtest(right, int(texts)).proportion_ci(method="wilson") for right, texts in counts]
        table = table.assign(low=[end.low for end in ends], high=[end.high for end in ends])
    sides = {"source": "at home", "target": "on the target"}
    title = f"Accuracy {' and '.join(sides.get(side, side) for side in table['tested on'].unique())}, {pair}"
    return dots(table, "method", "accuracy", "tested on", title, "95% intervals over the test texts")


def pivots(table: pd.DataFrame, pair: object) -> Any:
    title, axis = f"The pivots of {pair}", "mutual information (nats)"
    origin = _origin(table).removesuffix(f", {pair}")
    return bars(table, "n-gram", "mutual information", "leans", title, axis, subtitle=origin)


def training(history: list[dict[str, float]], title: str) -> Any:
    table = pd.DataFrame(history).melt("epoch", ["training", "validation"], "texts", "loss")
    return lines(table, "epoch", "loss", "texts", title)


def predictors(table: pd.DataFrame, pivot: str) -> Any:
    title = f"Each domain's own words that predict “{pivot}”"
    return bars(table, "n-gram", "weight", "domain", title, "rise in its logit", subtitle=_origin(table))


def class_gains(table: pd.DataFrame, where: object) -> Any:
    table = titled(table)
    models, classes = list(dict.fromkeys(table["only right"])), in_order(table["class"])
    chart = alt.Chart(table, width=WIDTH, height=ROW * (len(table) + len(classes))).mark_bar()
    chart = chart.encode(
        alt.X("percent:Q", title="% of all distinct test texts", axis=alt.Axis(tickCount=5)),
        alt.Y("class:N", sort=classes, title=None),
        alt.YOffset("only right:N", sort=models),
        colour("only right", models),
    )
    return finish(chart, f"Texts that only one of two models gets right, by class, {where}")


def rank_differences(histogram: pd.DataFrame, pair: object, first: str = "", second: str = "") -> Any:
    """The models are those that the table names. `attrs["medians"]` gives each group a dashed line."""
    about = {"first": "ae-scl", "second": "ae-scl-sr"} | histogram.attrs
    first, second = titles([first or about["first"], second or about["second"]])
    axes = f"rank difference, % of all pairs (right of 0: closer under {second})", "share of the group's pairs"
    title = f"Cosine rank under {first} minus that under {second}, {pair}"
    medians = histogram.attrs.get("medians", {})
    groups = [group for group in dict.fromkeys([*GROUPS, *histogram.group]) if group in set(histogram.group)]
    names = {group: f"{group} (median {medians[group]:+z.1f})" if group in medians else group for group in groups}
    table = histogram.set_index("group").loc[groups].rename(names).reset_index()
    marks = pd.DataFrame([(names[g], medians[g]) for g in groups if g in medians], columns=["group", "percent"])
    return lines(
        table, "percent", "share", "group", title, "Vertical lines: the medians" * len(marks[:1]), axes, marks=marks
    )


def decoder_leads(table: pd.DataFrame) -> Any:
    title, note = "AE-SCL-SR's word2vec decoder against three others", "95% intervals over the test texts and any seeds"
    return dots(table, "setting", "difference", "against", title, note, "lead in accuracy, mean over the review pairs")


def headline(table: pd.DataFrame, title: str = "Mean accuracy over the review pairs") -> Any:
    return dots(table, "method", "accuracy", "method", title, "95% bootstrap intervals over the test texts")


def against_published(table: pd.DataFrame, method: str) -> Any:
    title = f"{TITLES[method]}: ours against the published accuracy"
    table = table[table.method == method].sort_values("published")
    return dots(table, "pair", "ours", "method", title, "Dots and lines: our mean and range over folds", "accuracy")


def gain_matrix(table: pd.DataFrame, method: str) -> Any:
    reach = float(table.gain.abs().max())
    base = alt.Chart(table).encode(alt.X("target:N", axis=alt.Axis(labelAngle=0)), alt.Y("source:N"))
    shade = alt.Color(
        "gain:Q", title="points", scale=alt.Scale(scheme="redblue", domain=[-1.6 * reach, 1.6 * reach]), legend=None
    )
    chart = base.mark_rect().encode(shade) + base.mark_text().encode(alt.Text("gain:Q", format="+.1f"))
    return finish(
        chart.properties(width=WIDTH, height=HEIGHT - 60), f"Points of accuracy that {TITLES[method]} gains over No-DA"
    )


def gain_curve(table: pd.DataFrame, setting: str) -> Any:
    name = {"n_pivots": "pivots", "dim": "dimensions", "pool_size": "unlabeled texts of each domain"}[setting]
    note = f"Mean and standard error over {len(table.groupby(['source', 'target']))} pairs, first fold"
    return lines(
        table,
        setting,
        "gain",
        "method",
        f"Gain over No-DA against the number of {name}",
        note,
        (name, "points gained"),
        log=True,
    )


def accuracy_against_time(table: pd.DataFrame) -> Any:
    x = alt.X(
        "seconds:Q",
        title="processor seconds for one fit, empty cache (median)",
        scale=alt.Scale(type="log", padding=12),
        axis=alt.Axis(values=[0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000], format="~g"),
    )
    y = alt.Y("accuracy:Q", title="accuracy", scale=FREE)
    errors = (
        alt.Chart(table)
        .mark_rule(color="#BBBBBB")
        .encode(x, alt.Y("low:Q", title="accuracy", scale=FREE), alt.Y2("high:Q"))
    )
    return scatter(
        table, x, y, "method", "Accuracy against time, over the review pairs", "95% bootstrap intervals", errors
    )


def paired_differences(table: pd.DataFrame) -> Any:
    title = "AUC of Prediction Propagation after phase 5, minus Source only"
    note = "95% t-intervals over seeds, by the class shares of the target's pool"
    return dots(table, "task", "difference", "pool", title, note, "difference in AUC")


def pool_gains(table: pd.DataFrame, baseline: str) -> Any:
    title, note = f"AUC minus that of {baseline}", "Amazon → Twitter. Mean and standard error over the seeds"
    return lines(table, "pool_size", "gain", "model", title, note, ("unlabeled texts of each domain", "gain"), log=True)


def polar_words(table: pd.DataFrame, title: str) -> Any:
    return bars(table, table.columns[0], table.columns[1], "leans", title, subtitle=_origin(table))


def label_shift(scores: pd.DataFrame, measure: str = "auc") -> Any:
    name = "AUC" if measure == "auc" else measure
    pair = f"{scores.source.iloc[0]} → {scores.target.iloc[0]}".replace("amazon/", "")
    note = f"{pair}, balanced test set. Mean and standard error over {scores.seed.nunique()} seeds"
    axes = "share of positives in the target pool", f"target {name}"
    return lines(scores, "target_share", measure, "method", f"Target {name} under label shift", note, axes)


def error_floor(table: pd.DataFrame) -> Any:
    title = "With a balanced source, features cannot both hide the domain and keep the label"
    return lines(
        table, "share", "value", "bound", title, axes=("share of positives in the target", "error or accuracy")
    )


def rounds(table: pd.DataFrame, pair: object) -> Any:
    """`attrs["teachers"]` gives each teacher a dashed line at its accuracy."""
    measure = "accuracy" if "accuracy" in table else table.columns[1]
    teachers = table.attrs.get("teachers", {})
    marks = pd.DataFrame({"method": [f"teacher: {name} (dashed)" for name in titles(teachers)]})
    table, marks = table.assign(method="self-training", value=table[measure]), marks.assign(value=[*teachers.values()])
    title = f"Self-training round by round, {pair}"
    return lines(table, "round", "value", "method", title, axes=("round", measure), marks=marks)


def target_labels(scores: pd.DataFrame) -> Any:
    note = f"Mean and standard error over {len(scores.groupby(['source', 'target']))} pairs, first fold"
    axes = "labeled target reviews, drawn from the pool", "accuracy"
    return lines(
        scores, "target_labels", "accuracy", "method", "Accuracy against the number of target labels", note, axes
    )


def estimates(table: pd.DataFrame, estimator: str) -> Any:
    table = table[table.estimator == estimator]
    kind, ends = table.estimate.iloc[0], [table.truth.min(), table.truth.max()]
    note = f"{len(table.groupby(['source', 'target']))} pairs, first fold. On the grey line the estimate is exact."
    if table.truth.nunique() < 10:
        note += f" The methods of one true {kind} stand side by side."
        table = table.assign(dodge=6 * (pd.factorize(table.method)[0] - (table.method.nunique() - 1) / 2))
    x, y = alt.X("truth:Q", title=f"true {kind}", scale=FREE), alt.Y("value:Q", title=f"estimated {kind}", scale=FREE)
    diagonal = alt.Chart(pd.DataFrame({"truth": ends, "value": ends})).mark_line(color="#BBBBBB").encode(x, y)
    return scatter(table, x, y, "method", f"The {kind} estimated by {estimator}, beside the truth", note, diagonal)


def word_effects(table: pd.DataFrame) -> Any:
    table, verdict = table.assign(pull=np.where(table.effect > 0, "for it", "against it")), table.attrs["verdict"]
    axis = f"{table.attrs.get('unit', 'log-odds')} lost without the word"
    return bars(table, "word", "effect", "pull", verdict, axis, width=260)
