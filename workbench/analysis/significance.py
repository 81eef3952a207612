"""How far can an accuracy, or a difference between two classifiers, be trusted?

Two kinds of luck move a score: which texts were tested, and which seeds and folds were run. The first gets an exact
binomial interval, which holds for small test sets and near-perfect models. The second gets a t-interval. Their
half-widths are added in squares (Banerjee's rule), which errs on the safe side when there are few runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

ALPHA = 0.05


class Estimate(NamedTuple):
    """A mean with its 95% interval. For a difference, `p` is the p-value of a tie."""

    mean: float
    low: float
    high: float
    p: float = np.nan


class Runs(NamedTuple):
    """What happened on one pair. Pairs with the same `target` share their test texts."""

    target: str
    values: np.ndarray  # runs × test texts: 1 where right, or for a difference the first's minus the second's
    copies: np.ndarray  # a number for each test text that its copies share


def mcnemar(first_right: np.ndarray, second_right: np.ndarray) -> float:
    """The exact two-sided p-value. The texts must be distinct: a repeat is no further evidence."""
    wins = int((first_right & ~second_right).sum())
    losses = int((second_right & ~first_right).sum())
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def accuracy_interval(right: np.ndarray, copies: np.ndarray | None = None) -> Estimate:
    """One model's accuracy on some texts. For distinct texts the interval is Clopper and Pearson's."""
    return accuracy_over_runs([_one_run(np.asarray(right, float), copies)])


def paired_difference(first_right: np.ndarray, second_right: np.ndarray, copies: np.ndarray | None = None) -> Estimate:
    """The first model's accuracy minus the second's on the same texts. For distinct texts, `p` is `mcnemar`'s."""
    return difference_over_runs([_one_run(np.asarray(first_right, float) - np.asarray(second_right, float), copies)])


def accuracy_over_runs(pairs: Sequence[Runs]) -> Estimate:
    """The mean accuracy over pairs, each of which has the same number of runs."""
    luck = _Luck.of(pairs)
    # A mean over runs or pairs varies less from text to text than a 0 or 1 does, so it is worth more coin flips than
    # there are texts. The term 1/n keeps a near-perfect model from claiming that on no evidence.
    n = luck.n_texts
    flips = n * (luck.mean * (1 - luck.mean) + 1 / n) / (n * luck.text_variance + 1 / n)
    low, high = _clopper_pearson(luck.mean * flips, (1 - luck.mean) * flips, ALPHA)
    low, high = luck.with_runs(low, high, ALPHA)
    return Estimate(luck.mean, max(low, 0.0), min(high, 1.0))


def difference_over_runs(pairs: Sequence[Runs]) -> Estimate:
    """The mean paired difference over pairs, each of which has the same number of runs."""
    luck = _Luck.of(pairs)
    low, high = _sign_test_interval(luck.parts, ALPHA)
    # That interval takes the number of disagreements as given, though it is luck too. The adjusted Wald interval does
    # not: it adds one text that the first model wins and one that it loses. We take the wider of the two.
    n = luck.n_texts
    centre = luck.mean * n / (n + 2)
    reach = stats.norm.isf(ALPHA / 2) * np.sqrt(luck.text_variance + 2 / n**2) * n / (n + 2)
    low, high = luck.with_runs(min(low, centre - reach), max(high, centre + reach), ALPHA)
    return Estimate(luck.mean, max(low, -1.0), min(high, 1.0), _p_of_tie(luck))


def _one_run(values: np.ndarray, copies: np.ndarray | None) -> Runs:
    return Runs("", values[np.newaxis], np.arange(len(values)) if copies is None else copies)


@dataclass
class _Luck:
    """A mean over pairs, runs and texts, and how much of it may be chance. The copies of a text count as one text."""

    parts: np.ndarray  # what each text adds to the mean
    n_texts: float  # how many equally weighted texts they are worth
    text_variance: float  # of the mean, from the choice of texts
    run_variance: float  # of the mean, from the choice of seeds and folds
    n_runs: int

    @property
    def mean(self) -> float:
        return float(np.round(self.parts.sum(), 12))

    @classmethod
    def of(cls, pairs: Sequence[Runs]) -> "_Luck":
        weights, parts, deviations = [], [], []  # for each target; the last two are texts × runs
        for target, copies in {pair.target: pair.copies for pair in pairs}.items():
            same_target = [pair.values for pair in pairs if pair.target == target]
            values = np.sum(same_target, axis=0, dtype=float) / (len(pairs) * len(copies))
            groups = np.unique(copies, return_inverse=True)[1]
            shares = np.bincount(groups) / len(groups)
            sums = np.column_stack([np.bincount(groups, run) for run in values])
            weights.append(shares * len(same_target) / len(pairs))
            parts.append(sums)
            deviations.append(sums - np.outer(shares, sums.sum(axis=0)))
        by_text_and_run = np.vstack(parts)
        deviation = np.vstack(deviations)
        n_runs = by_text_and_run.shape[1]
        run_variance = 0.0
        if n_runs > 1:
            # Runs also differ because each is lucky on other texts. The texts' variance has that already.
            counted = deviation.var(axis=1, ddof=1).sum()
            run_variance = max(by_text_and_run.sum(axis=0).var(ddof=1) - counted, 0.0) / n_runs
        return cls(
            parts=by_text_and_run.mean(axis=1),
            n_texts=1 / np.sum(np.concatenate(weights) ** 2),
            text_variance=np.sum(deviation.mean(axis=1) ** 2),
            run_variance=run_variance if run_variance > 1e-20 else 0.0,
            n_runs=n_runs,
        )

    def with_runs(self, low: float, high: float, alpha: float) -> tuple[float, float]:
        """Widen an interval for the luck of the texts by the luck of the runs."""
        reach = stats.t.isf(alpha / 2, self.n_runs - 1) * np.sqrt(self.run_variance) if self.run_variance else 0.0
        return float(self.mean - np.hypot(self.mean - low, reach)), float(self.mean + np.hypot(high - self.mean, reach))


def _clopper_pearson(successes: float, failures: float, alpha: float) -> tuple[float, float]:
    """The exact interval for a share. The counts need not be whole."""
    low = stats.beta.ppf(alpha / 2, successes, failures + 1) if successes > 1e-9 else 0.0
    high = stats.beta.isf(alpha / 2, successes + 1, failures) if failures > 1e-9 else 1.0
    return low, high


def _wins_and_losses(parts: np.ndarray) -> tuple[float, float]:
    """The texts on which the models disagree, as the counts of equal coin flips that would vary as much."""
    if not parts.any():
        return 0.0, 0.0
    size = np.sum(parts**2) / np.abs(parts).sum()
    return parts[parts > 0].sum() / size, -parts[parts < 0].sum() / size


def _sign_test_interval(parts: np.ndarray, alpha: float) -> tuple[float, float]:
    """The interval that leaves out zero just when the exact test of wins against losses rejects a tie."""
    low, high = _clopper_pearson(*_wins_and_losses(parts), alpha)
    disagreement = np.abs(parts).sum()
    return (2 * low - 1) * disagreement, (2 * high - 1) * disagreement


def _p_of_tie(luck: _Luck) -> float:
    fewer, more = sorted(_wins_and_losses(luck.parts))
    exact = min(1.0, 2 * float(stats.beta.cdf(0.5, more, fewer + 1))) if more else 1.0
    if not luck.run_variance or exact == 1:
        return exact

    def gap_to_zero(log_alpha: float) -> float:
        alpha = np.exp(log_alpha)
        low, high = luck.with_runs(*_sign_test_interval(luck.parts, alpha), alpha)
        return max(low, -high)

    smallest = np.log(max(exact, 1e-15))  # the p-value is the level at which the interval just touches zero
    if gap_to_zero(0.0) <= 0:
        return 1.0
    if gap_to_zero(smallest) >= 0:
        return float(np.exp(smallest))
    return float(np.exp(optimize.brentq(gap_to_zero, smallest, 0.0)))


def mean_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The mean of a few runs, with its 95% t-interval."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, np.nan, np.nan
    reach = float(stats.t.isf(ALPHA / 2, len(values) - 1) * stats.sem(values))
    return mean, mean - reach, mean + reach


def over_seeds(differences: dict[str, pd.Series], by: Sequence[str] = ()) -> pd.DataFrame:
    """For each name, and each value of the index levels `by`: the mean `difference`, with its t-interval over seeds.

    Each series has a level "seed" in its index. A seed's mean over any further levels is one draw.
    """
    rows = []
    for name, values in differences.items():
        draws = values.dropna().groupby([*by, "seed"]).mean()
        for key, part in draws.groupby(list(by)) if by else [((), draws)]:
            rows.append((name, *key, *mean_interval(part.to_numpy())))
    return pd.DataFrame(rows, columns=["AUC of", *by, "difference", "low", "high"])
