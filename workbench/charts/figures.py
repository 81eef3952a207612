"""The figures of the series. Each takes the data frame that its namesake in `analysis` or `studies` returns."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from workbench.analysis.cosine import GROUPS
from workbench.charts.basic import bars, dots, lines, scatter, titled
from workbench.charts.theme import HEIGHT, TITLES, WIDTH, colour, finish, printable
from workbench.features.text import excerpt

FREE = alt.Scale(zero=False, padding=12)
TYPED = "typed"  # the `domain` of a text that the user placed on a map
UNADAPTED = "Unadapted features"


def accuracies(table: pd.DataFrame, pair: object) -> Any:
    error = 1.96 * np.sqrt(table.accuracy * (1 - table.accuracy) / table.texts)
    if "low" not in table:
        table = table.assign(low=(table.accuracy - error).clip(lower=0), high=(table.accuracy + error).clip(upper=1))
    return dots(
        table, "method", "accuracy", "tested on", f"Accuracy at home and on the target, {pair}", "95% intervals"
    )


def pivots(table: pd.DataFrame, pair: object) -> Any:
    return bars(
        table, "n-gram", "mutual information", "leans", f"The best pivots of {pair}", "mutual information (nats)"
    )


def training(history: list[dict[str, float]], title: str) -> Any:
    table = pd.DataFrame(history).melt("epoch", ["training", "validation"], "texts", "loss")
    return lines(table, "epoch", "loss", "texts", title)


def predictors(table: pd.DataFrame, pivot: str) -> Any:
    return bars(
        table, "n-gram", "weight", "domain", f"Each domain's own words that predict “{pivot}”", "rise in its logit"
    )


def class_gains(table: pd.DataFrame, where: object) -> Any:
    table = titled(table)
    table["cell"] = table["class"] + ": " + table["only right"]
    title = f"Texts that only one of two methods gets right, {where}"
    return bars(
        table.sort_values("class", kind="stable"), "cell", "percent", "only right", title, "% of all test texts"
    )


def rank_differences(histogram: pd.DataFrame, pair: object, first: str = "ae-scl", second: str = "ae-scl-sr") -> Any:
    """`attrs["medians"]` gives each group a dashed line, and its median in the legend."""
    axes = f"rank difference, % of all pairs (right of 0: closer under {TITLES[second]})", "share of the group's pairs"
    title = f"Cosine rank under {TITLES[first]} minus that under {TITLES[second]}, {pair}"
    medians = histogram.attrs.get("medians", {})
    groups = [group for group in dict.fromkeys([*GROUPS, *histogram.group]) if group in set(histogram.group)]
    names = {group: f"{group} (median {medians[group]:+z.1f})" if group in medians else group for group in groups}
    table = histogram.set_index("group").loc[groups].rename(names).reset_index()
    marks = pd.DataFrame([(names[g], medians[g]) for g in groups if g in medians], columns=["group", "percent"])
    return lines(
        table, "percent", "share", "group", title, "Vertical lines: the medians" * len(marks[:1]), axes, marks=marks
    )


def umap(table: pd.DataFrame, by: str = "domain", box: dict[str, list[float]] | None = None) -> Any:
    """Two linked panels: a box dragged in either lights the same texts in both. The brushes are "left" and "right".

    `box` is where they start, as in {"x": [0, 2], "y": [-1, 3]}, or with x0 and y0 for the left panel.
    """
    data = printable(table.assign(text=table.text.map(excerpt))).astype({by: str}).round(3)
    typed, data = data[data.domain == TYPED], data[data.domain != TYPED].sample(frac=1, random_state=0)
    first, box = table.attrs.get("first", UNADAPTED), box or {}
    sides = {"left": (first, "x0", "y0"), "right": (table.attrs["method"], "x", "y")}
    brushes, outline = [], alt.BrushConfig(fillOpacity=0.05, stroke="#444444")
    for name, (_, x, y) in sides.items():
        start = {axis: sorted(map(float, box[column])) for axis, column in (("x", x), ("y", y)) if column in box}
        brushes.append(
            alt.selection_interval(name=name, encodings=["x", "y"], value=start or alt.Undefined, mark=outline)
        )
    panels = []
    for brush, (name, x, y) in zip(brushes, sides.values(), strict=True):
        bare = {
            "scale": alt.Scale(zero=False, nice=False, padding=5),
            "axis": alt.Axis(labels=False, ticks=False, grid=False),
        }
        place = alt.X(f"{x}:Q", title="UMAP 1", **bare), alt.Y(f"{y}:Q", title="UMAP 2", **bare)
        lit = alt.when(brushes[0] & brushes[1]).then(alt.value(0.7)).otherwise(alt.value(0.07))
        panel = alt.Chart(data).mark_circle(size=np.clip(20_000 // max(len(data), 1), 7, 30))
        panel = panel.encode(*place, colour(by, sorted(set(data[by]))), opacity=lit)
        panel = panel.encode(tooltip=["domain:N", "class:N", "predicted:N", "text:N"]).add_params(brush)
        if len(typed):
            yours = alt.Chart(typed.assign(number=range(1, len(typed) + 1))).encode(*place)
            panel += yours.mark_point(shape="diamond", size=260, fill="white", stroke="black", opacity=1).encode(
                tooltip=["predicted:N", "text:N"]
            )
            panel += yours.mark_text(fontWeight="bold", tooltip=None).encode(text="number:N")
        panels.append(panel.properties(title=alt.Title(printable(name), fontWeight="normal"), width=330, height=330))
    compared = "before and after adaptation" if first == UNADAPTED else "under two models"
    notes = [table.attrs["sample"], *(f"{n}: “{excerpt(text, 40)}”" for n, text in enumerate(typed.text, 1))]
    return finish(
        alt.hconcat(*panels, spacing=8), f"{table.attrs['pair']} {compared}, by {by}", ". Typed text ".join(notes)
    )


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


def polar_words(table: pd.DataFrame, title: str) -> Any:
    return bars(table, table.columns[0], table.columns[1], "leans", title)


def label_shift(scores: pd.DataFrame, measure: str = "auc") -> Any:
    name = "AUC" if measure == "auc" else measure
    pair = f"{scores.source.iloc[0]} → {scores.target.iloc[0]}".replace("amazon/", "")
    note = f"{pair}, balanced test set. Mean and standard error over seeds: {scores.seed.nunique()}"
    axes = "share of positives in the target pool", f"target {name}"
    return lines(scores, "target_share", measure, "method", f"Target {name} under label shift", note, axes)


def error_floor(table: pd.DataFrame) -> Any:
    title = "With a balanced source, features cannot both hide the domain and keep the label"
    return lines(
        table, "share", "value", "bound", title, axes=("share of positives in the target", "error or accuracy")
    )


def rounds(table: pd.DataFrame, pair: object) -> Any:
    """Round 0, if the table has it, is the teacher."""
    measure = "accuracy" if "accuracy" in table else table.columns[1]
    name = f"teacher: {table.attrs['teacher']} (dashed)" if "teacher" in table.attrs else "teacher (dashed)"
    table = table.assign(method="self-training", value=table[measure])
    teacher = table[table["round"] == 0].assign(method=name)[["method", "value"]].dropna()
    title = f"Self-training round by round, {pair}"
    return lines(table, "round", "value", "method", title, axes=("round", measure), marks=teacher)


def target_labels(scores: pd.DataFrame) -> Any:
    note = f"Mean and standard error over {len(scores.groupby(['source', 'target']))} pairs, first fold"
    axes = "labeled target reviews, drawn from the pool", "accuracy"
    return lines(
        scores, "target_labels", "accuracy", "method", "Accuracy against the number of target labels", note, axes
    )


def estimates(table: pd.DataFrame, estimator: str) -> Any:
    table = table[table.estimator == estimator]
    kind, ends = table.estimate.iloc[0], [table.truth.min(), table.truth.max()]
    if table.truth.nunique() < 10:
        table = table.assign(dodge=6 * (pd.factorize(table.method)[0] - (table.method.nunique() - 1) / 2))
    x, y = alt.X("truth:Q", title=f"true {kind}", scale=FREE), alt.Y("value:Q", title=f"estimated {kind}", scale=FREE)
    diagonal = alt.Chart(pd.DataFrame({"truth": ends, "value": ends})).mark_line(color="#BBBBBB").encode(x, y)
    return scatter(
        table,
        x,
        y,
        "method",
        f"The {kind} estimated by {estimator}, beside the truth",
        f"{len(table.groupby(['source', 'target']))} pairs, first fold. On the grey line the estimate is exact.",
        diagonal,
    )


def word_effects(table: pd.DataFrame) -> Any:
    table, verdict = table.assign(pull=np.where(table.effect > 0, "for it", "against it")), table.attrs["verdict"]
    return bars(table, "word", "effect", "pull", verdict, "log-odds lost without the word", width=260)
