"""Figures of Prediction Propagation's studies."""

from typing import Any

import pandas as pd

from workbench.charts.basic import dots, lines


def paired_differences(table: pd.DataFrame) -> Any:
    title = "AUC of Prediction Propagation after phase 5, minus Source only"
    note = "95% t-intervals over seeds, by the class shares of the target's pool"
    return dots(table, "task", "difference", "pool", title, note, "difference in AUC")


def pool_gains(table: pd.DataFrame, baseline: str) -> Any:
    title, note = f"AUC minus that of {baseline}", "Amazon → Twitter. Mean and standard error over the seeds"
    return lines(table, "pool_size", "gain", "model", title, note, ("unlabeled texts of each domain", "gain"), log=True)
