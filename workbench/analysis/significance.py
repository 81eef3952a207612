"""Is a difference between two classifiers more than chance, and which class does it come from?"""

import numpy as np
import pandas as pd
from scipy import stats

RESAMPLES = 2000


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value. The texts must be distinct: a repeat is no further evidence."""
    wins, losses = int((first_right & ~second_right).sum()), int((second_right & ~first_right).sum())
    return float(min(1.0, 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5)))


def bootstrap_means(values: np.ndarray, seed: int = 0) -> np.ndarray:
    """The mean of `values` in each of many resamples."""
    distinct, counts = np.unique(values, return_counts=True)
    return (
        np.random.default_rng(seed).multinomial(len(values), counts / len(values), RESAMPLES) @ distinct / len(values)
    )


def mean_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean of a few runs, with its 95% t-interval."""
    if len(values) < 2:
        return float(np.mean(values)), np.nan, np.nan
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return float(np.mean(values)), float(np.mean(values) - half), float(np.mean(values) + half)


def class_gains(labels: np.ndarray, right: dict[str, np.ndarray]) -> pd.DataFrame:
    """Table 3 of Ziser & Reichart: by class, the texts that one of two methods gets right and the other wrong."""
    if len(right) != 2:
        raise ValueError("Pick two different methods to compare.")
    (first, a), (second, b) = right.items()
    rows = [
        (method, label, int((only & (labels == label)).sum()))
        for method, only in ((first, a & ~b), (second, b & ~a))
        for label in sorted(set(labels.tolist()), key=str)
    ]
    table = pd.DataFrame(rows, columns=["only right", "class", "texts"])
    return table.assign(percent=100 * table.texts / len(labels))
