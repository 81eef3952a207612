"""How far an estimate made with no labels may be from the truth, learned from pairs whose truth is known."""

import functools
import json
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from workbench.results import FOLDER

STORED = FOLDER / "advice" / "calibration.json"
# The quantiles of past errors at which a range ends. Accuracy's is near the worst, since a new kind of task may be too.
ACCURACY_LEVEL = 0.99
SHARE_LEVEL = 0.95
# Signs of trouble that need no labels. Each lies between 0 and 1, and its square has this weight in `risk`.
SIGNS = {
    "unknown words": 2,  # the share of the target's words that fewer than two labeled texts hold
    "brevity": 8,  # 1 / √(the known words of the median target text)
    "disagreement": 2,  # between tf-idf and the character n-grams
    "share shift": 1,  # the reference model's predicted class shares against the source's
    "imbalance": 6,  # the source's class shares against equal ones
}


def risk(evidence: pd.DataFrame) -> pd.Series:
    """How wide a range must be, from 0.1 to 1. The signs count only as far as the two domains can be told apart."""
    signs = evidence[list(SIGNS)] ** 2 @ pd.Series(SIGNS)
    return (0.1 + evidence["separability"].fillna(1) * signs).clip(upper=1)


def _noise(proportion: Any, texts: Any) -> Any:
    """Two standard errors of a proportion of so many texts. With none, it spans everything."""
    return 2 * np.sqrt(np.maximum(proportion * (1 - proportion), 0.1) / np.maximum(texts, 0.25))


def _table(centre: Any, low: Any, high: Any, typical: Any) -> pd.DataFrame:
    return pd.DataFrame({"estimate": centre, "low": low, "high": high, "typical error": typical}).clip(0, 1)


@dataclass(frozen=True)
class Calibration:
    """How true accuracy has differed from `belief`, the accuracy that the reference model expects.

    It falls short by a share of risk × belief: `usual` on average, and `worst` at a range's low end. At the high end
    it gains the share `best` of risk × (1 − belief). Those ends come from real errors, which hold the luck of a
    sample already. So `_noise` is only their least reach.
    """

    usual: float
    worst: float
    best: float
    typical: float  # the mean error of the estimate, at a risk of 1
    share_typical: float
    share_worst: float

    @classmethod
    def fit(cls, evidence: pd.DataFrame) -> Self:
        """From a row for each pair and method, of which those of the advised models count."""
        rows = evidence.query("advised")
        risks = risk(rows)
        shortfall = rows.belief - rows.accuracy
        at_stake = risks * rows.belief
        usual = shortfall.sum() / at_stake.sum()
        is_luck = usual * at_stake - shortfall <= _noise(rows.belief, rows.texts)
        surplus = (-shortfall / risks / (1 - rows.belief)).mask(is_luck, 0)
        share_errors = rows["share error"] / risks
        return cls(
            usual=usual,
            worst=(shortfall / at_stake).quantile(ACCURACY_LEVEL),
            best=surplus.quantile(ACCURACY_LEVEL),
            typical=(shortfall - usual * at_stake).abs().sum() / risks.sum(),
            share_typical=share_errors.mean(),
            share_worst=share_errors.quantile(SHARE_LEVEL),
        )

    def accuracy(self, evidence: pd.DataFrame) -> pd.DataFrame:
        """A model that dissents from the reference may be the one that is right, which raises its high end."""
        belief = evidence.belief
        risks = risk(evidence)
        noise = _noise(belief, evidence.texts)
        centre = belief * (1 - self.usual * risks)
        low = np.minimum(belief * (1 - self.worst * risks), centre - noise)
        high = np.maximum(belief + self.best * risks * (1 - belief), centre + noise) + risks * evidence.dissent / 2
        return _table(centre, low, high, np.hypot(self.typical * risks, 0.4 * noise))

    def shares(self, estimates: np.ndarray, evidence: pd.DataFrame) -> pd.DataFrame:
        """`evidence` is of one pair."""
        pair_risk = risk(evidence).iloc[0]
        noise = _noise(estimates, evidence.texts.iloc[0])
        reach = np.hypot(self.share_worst * pair_risk, noise)
        typical = np.hypot(self.share_typical * pair_risk, 0.4 * noise)
        return _table(estimates, estimates - reach, estimates + reach, typical)


@functools.cache
def stored_calibration(has_encoder: bool) -> Calibration:
    """As `scripts/store_advice.py` fitted it, on all the known pairs."""
    return Calibration(**json.loads(STORED.read_bytes())["encoder" if has_encoder else "no encoder"])
