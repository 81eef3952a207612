"""The advice against the truth, on tasks of many kinds. `scripts/store_advice.py` gathers the evidence."""

import pandas as pd

from workbench.advice.evidence import Calibration, risk
from workbench.results import stored


def held_out_ranges(variant: str = "encoder") -> pd.DataFrame:
    """Each stored pair and method, with the ranges from a calibration that left out its whole family of tasks.

    `variant` is "encoder" or "no encoder".
    """
    evidence = stored("advice", "evidence").query("variant == @variant")
    parts = []
    for family, own in evidence.groupby("family", sort=False):
        calibration = Calibration.fit(evidence[evidence.family != family])
        shares_held = own["share error"] <= calibration.share_worst * risk(own)
        parts.append(own.join(calibration.accuracy(own)).assign(**{"shares held": shares_held}))
    table = pd.concat(parts)
    return table.assign(held=table.accuracy.between(table.low, table.high), width=table.high - table.low)
