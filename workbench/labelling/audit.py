"""How good some predictions are, from the labels of a random sample, with 95% intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import confusion_matrix

from workbench.aliases import Label

TAILS = (0.025, 0.975)


def proportion(hits: int, trials: int) -> tuple[float, float, float]:
    """A proportion and its Clopper–Pearson interval, which covers at least 95% of the time whatever the truth.

    >>> np.round(proportion(80, 100), 3).tolist()
    [0.8, 0.708, 0.873]
    """
    if not trials:
        return np.nan, 0.0, 1.0
    interval = stats.binomtest(hits, trials).proportion_ci()
    return hits / trials, interval.low, interval.high


def confusions(truth: Sequence[Label], predicted: Sequence[Label], classes: list[Label]) -> np.ndarray:
    """True classes × predicted classes: the number of texts."""
    true, called = (list(map(classes.index, labels)) for labels in (truth, predicted))
    return confusion_matrix(true, called, labels=range(len(classes)))


def macro_f1(counts: np.ndarray) -> np.ndarray:
    """Of one table of confusions, or of a stack. A class that is neither true nor predicted is left out."""
    either = counts.sum(axis=-1) + counts.sum(axis=-2)
    per_class = 2 * counts.diagonal(axis1=-2, axis2=-1) / np.maximum(either, 1e-12)
    return per_class.sum(axis=-1) / (either > 0).sum(axis=-1)


def estimates(
    truth: Sequence[Label], predicted: Sequence[Label], classes: list[Label], before: Sequence[Label] | None = None
) -> pd.DataFrame:
    """Accuracy, macro-F1, the majority baseline, and each class's share, recall and precision.

    `before` is what the model predicted before any label. Only its accuracy is given.
    """
    n = len(truth)
    counts = confusions(truth, predicted, classes)
    right = counts.diagonal()
    true = counts.sum(axis=1)
    called = counts.sum(axis=0)
    # Macro-F1 has no exact interval. As Clopper and Pearson do, each end supposes one more text that goes its way.
    rng = np.random.default_rng(0)
    same = np.eye(len(classes))
    extra = (1 - same) / max(len(classes) - 1, 1) * 0.5, same * 0.5
    ends = [
        np.quantile(macro_f1(rng.gamma(counts + more, size=(2000, *counts.shape))), tail)
        for more, tail in zip(extra, TAILS, strict=True)
    ]
    f1 = macro_f1(counts).item()
    rows = {"accuracy": proportion(right.sum(), n)}
    if before:
        rows["accuracy before any label"] = proportion(confusions(truth, before, classes).trace(), n)
    rows["macro-F1"] = f1, min(ends[0], f1), max(ends[1], f1)
    rows["majority baseline"] = proportion(true.max(), n)
    for name, hits, trials in (("share", true, [n] * len(true)), ("recall", right, true), ("precision", right, called)):
        rows |= {f"{name}: {label}": proportion(hits[i], trials[i]) for i, label in enumerate(classes)}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["estimate", "low", "high"]).rename_axis("measure")
