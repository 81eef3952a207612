"""Figures of self-training, and of what can be estimated without target labels."""

import altair as alt
import pandas as pd

from workbench.charts.basic import lines, scatter
from workbench.charts.theme import Chart

FREE = alt.Scale(zero=False, padding=12)


def rounds(table: pd.DataFrame, pair: object) -> Chart:
    """Of `beyond.rounds`. Each teacher is a dashed line at its accuracy."""
    measure = "accuracy" if "accuracy" in table else table.columns[1]
    teachers = table.filter(like="teacher: ").mean()
    marks = pd.DataFrame({"method": [f"{name} (dashed)" for name in teachers.index], "value": teachers.to_numpy()})
    table = table.assign(method="self-training", value=table[measure])
    title = f"Self-training round by round, {pair}"
    return lines(table, "round", "value", "method", title, axes=("round", measure), marks=marks)


def target_labels(scores: pd.DataFrame) -> Chart:
    """Of the stored scores of `target-labels`: accuracy against the number of labeled target texts."""
    note = f"Mean and standard error over {len(scores.groupby(['source', 'target']))} pairs, first fold"
    axes = "labeled target reviews, drawn from the pool", "accuracy"
    return lines(
        scores, "target_labels", "accuracy", "method", "Accuracy against the number of target labels", note, axes
    )


def estimates(table: pd.DataFrame, estimator: str) -> Chart:
    """Of the stored `estimates`: what one `estimator` said without target labels, against the truth."""
    table = table[table.estimator == estimator]
    kind, ends = table.estimate.iloc[0], [table.truth.min(), table.truth.max()]
    note = f"{len(table.groupby(['source', 'target']))} pairs, first fold. On the grey line the estimate is exact."
    if table.truth.nunique() < 10:
        note += f" The methods of one true {kind} stand side by side."
        table = table.assign(dodge=6 * (pd.factorize(table.method)[0] - (table.method.nunique() - 1) / 2))
    x, y = alt.X("truth:Q", title=f"true {kind}", scale=FREE), alt.Y("value:Q", title=f"estimated {kind}", scale=FREE)
    diagonal = alt.Chart(pd.DataFrame({"truth": ends, "value": ends})).mark_line(color="#BBBBBB").encode(x, y)
    return scatter(table, x, y, "method", f"The {kind} estimated by {estimator}, beside the truth", note, diagonal)
