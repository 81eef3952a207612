"""Figures of alignment under label shift."""

import pandas as pd

from workbench.charts.basic import lines
from workbench.charts.theme import Chart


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
