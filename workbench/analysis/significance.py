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
        (method, label, int((only & pd.Series(labels).isin([label]).to_numpy()).sum()))
        for method, only in ((first, a & ~b), (second, b & ~a))
        for label in sorted(set(labels.tolist()), key=str)
    ]
    table = pd.DataFrame(rows, columns=["only right", "class", "texts"])
    return table.assign(percent=100 * table.texts / len(labels))


def mean_over_runs(pairs: list[tuple[str, np.ndarray, np.ndarray]]) -> tuple[float, float, float, float]:
    """The mean over pairs of a score or a paired difference, its 95% interval, and the p-value of its being zero.

    Each pair is its target's name, runs × test texts, and a number for each text that its copies share. Two kinds of
    luck are added up: that of the texts, where copies count as one, and that of the runs (Welch and Satterthwaite).
    """
    by_run = np.mean([values.mean(axis=1) for _, values, _ in pairs], axis=0)
    parts = [(by_run.var(ddof=1) / len(by_run), len(by_run) - 1)] if len(by_run) > 1 else []
    for target, groups in {target: groups for target, _, groups in pairs}.items():  # its pairs share their texts
        by_text = np.sum([values.mean(axis=0) for name, values, _ in pairs if name == target], axis=0) / len(pairs)
        sums = np.bincount(groups, by_text - by_text.mean()) / len(groups)
        parts.append(((sums**2).sum() * len(sums) / max(len(sums) - 1, 1), max(len(sums) - 1, 1)))
    mean, variance = float(by_run.mean()), sum(part for part, _ in parts)
    if variance < 1e-20:
        return mean, mean, mean, float(mean == 0)
    t = stats.t(variance**2 / sum(part**2 / freedom for part, freedom in parts), scale=variance**0.5)
    return mean, mean - t.ppf(0.975), mean + t.ppf(0.975), float(2 * t.sf(abs(mean)))
