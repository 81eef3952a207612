"""Figures of Prediction Propagation's studies."""

import pandas as pd

from workbench.charts.basic import dots, lines
from workbench.charts.theme import Chart


def paired_differences(table: pd.DataFrame) -> Chart:
    """Of `thesis.paired_differences`: the gain in AUC on each task, with its interval over seeds."""
    title = "AUC of Prediction Propagation after phase 5, minus Source only"
    note = "95% t-intervals over seeds, by the class shares of the target's pool"
    return dots(table, "task", "difference", "pool", title, note, "difference in AUC")


def scale_curve(table: pd.DataFrame, target: str) -> Chart:
    """Of `scale.curve`: each model's AUC on the `target`, against the number of training texts."""
    title = f"AUC from reviews of media to {target}, as the texts grow"
    note = "Mean and standard error over the seeds"
    return lines(table, "texts", "AUC", "model", title, note, ("most texts of each domain", "AUC"), log=True)


def pool_gains(table: pd.DataFrame, baseline: str) -> Chart:
    """Of `competent.curve`: each network's gain over the `baseline`, against the number of texts."""
    title, note = f"AUC minus that of {baseline}", "Amazon → Twitter. Mean and standard error over the seeds"
    return lines(table, "pool_size", "gain", "model", title, note, ("unlabeled texts of each domain", "gain"), log=True)
