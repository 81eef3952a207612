"""How far an estimate made with no labels may be from the truth, learned from pairs whose truth is known."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.results import stored

# The quantiles of past misses at which a range ends. Accuracy's is near the worst, since a new kind of task may be too.
ACCURACY_LEVEL, SHARE_LEVEL = 0.99, 0.95
# Signs of trouble that need no labels. Each lies between 0 and 1, and its square has this weight in `doubt`.
SIGNS = {
    "unknown words": 2,  # the share of the target's words that fewer than two labeled texts hold
    "brevity": 8,  # 1 / √(the known words of the median target text)
    "disagreement": 2,  # between tf-idf and the character n-grams
    "share shift": 1,  # the judge's predicted class shares against the source's
    "imbalance": 6,  # the source's class shares against equal ones
}


def doubt(evidence: pd.DataFrame) -> pd.Series:
    """From 0.1 to 1. The signs count only as far as the two domains can be told apart."""
    signs = evidence[list(SIGNS)] ** 2 @ pd.Series(SIGNS)
    return (0.1 + evidence["separability"].fillna(1) * signs).clip(upper=1)


def _noise(proportion: Any, texts: Any) -> Any:
    """Two standard errors of a proportion of so many texts. With none, it spans everything."""
    return 2 * np.sqrt(np.maximum(proportion * (1 - proportion), 0.1) / np.maximum(texts, 0.25))


def _table(centre: Any, low: Any, high: Any, typical: Any) -> pd.DataFrame:
    return pd.DataFrame({"estimate": centre, "low": low, "high": high, "typical error": typical}).clip(0, 1)


@dataclass(frozen=True)
class Calibration:
    """Accuracy falls short of the judge's belief by a share of doubt × belief: `usual` on average, `worst` at the low
    end. At the high end it gains the share `best` of doubt × what lies above the belief.

    Those ends come from real misses, which hold the luck of a sample already. So `_noise` is only their least reach.
    """

    usual: float
    worst: float
    best: float
    typical: float  # the mean miss of the estimate, at a doubt of 1
    share_typical: float
    share_worst: float

    @classmethod
    def fit(cls, evidence: pd.DataFrame | None = None) -> Self:
        """From the advised models among the rows for each pair and method, by default the stored ones."""
        rows = (stored("advice", "evidence") if evidence is None else evidence).query("advised")
        short, doubts = rows.belief - rows.accuracy, doubt(rows)
        stake, shares = doubts * rows.belief, rows["share error"] / doubts
        usual = short.sum() / stake.sum()
        is_luck = usual * stake - short <= _noise(rows.belief, rows.texts)
        return cls(
            usual,
            (short / stake).quantile(ACCURACY_LEVEL),
            (-short / doubts / (1 - rows.belief)).mask(is_luck, 0).quantile(ACCURACY_LEVEL),
            (short - usual * stake).abs().sum() / doubts.sum(),
            shares.mean(),
            shares.quantile(SHARE_LEVEL),
        )

    def accuracy(self, evidence: pd.DataFrame) -> pd.DataFrame:
        """A model that dissents from the judge may be the one that is right, which raises its high end."""
        belief, doubts, noise = evidence.belief, doubt(evidence), _noise(evidence.belief, evidence.texts)
        centre = belief * (1 - self.usual * doubts)
        low = np.minimum(belief * (1 - self.worst * doubts), centre - noise)
        high = np.maximum(belief + self.best * doubts * (1 - belief), centre + noise) + doubts * evidence.dissent / 2
        return _table(centre, low, high, np.hypot(self.typical * doubts, 0.4 * noise))

    def shares(self, estimates: np.ndarray, evidence: pd.DataFrame) -> pd.DataFrame:
        """`evidence` is of one pair."""
        doubts, noise = doubt(evidence).iloc[0], _noise(estimates, evidence.texts.iloc[0])
        reach, typical = np.hypot(self.share_worst * doubts, noise), np.hypot(self.share_typical * doubts, 0.4 * noise)
        return _table(estimates, estimates - reach, estimates + reach, typical)
