"""What a curve of accuracy against target labels says about the worth of the source."""

import numpy as np
import pandas as pd


def worth(curves: pd.DataFrame, measure: str = "accuracy") -> str:
    """In words: how many random target labels it takes, with no source, to do as well as each use of the source."""
    means = curves.groupby(["strategy", "labels"])[measure].mean()
    alone, ours = means["random, target only"].cummax(), means["chosen, with the source"]

    def labels(score: float) -> str:
        if score < alone.iloc[0]:
            return f"fewer than {alone.index[0]}"
        if score > alone.iloc[-1]:
            return f"more than {alone.index[-1]}"
        return f"about {round(np.interp(score, alone, alone.index), -1):.0f}"

    found = [f"with {n or 'no'} chosen labels, {labels(ours[n])}" for n in (0, 100) if n in ours]
    return f"The source's worth in random target labels, by {measure}: {'; '.join(found)}."
