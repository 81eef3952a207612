"""Every plain estimate of accuracy and of class shares against the truth, for the notebook on self-training."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench import progress
from workbench.advice import advising as advice
from workbench.advice.evidence import evidence
from workbench.analysis import shift
from workbench.pair.pair import Pair
from workbench.studies.benchmark import REVIEW_PAIRS
from workbench.studies.thesis import SHIFT_SHARES


def thresholded_confidence(source: np.ndarray, y: np.ndarray, target: np.ndarray) -> float:
    """Garg et al. (2022): the target's share above the confidence that the source passes as often as it is right."""
    error = np.mean(source.argmax(axis=1) != y)
    return float(np.mean(target.max(axis=1) >= np.quantile(source.max(axis=1), error)))


ACCURACY_ESTIMATORS = {
    "corrected confidence": shift.corrected_confidence,
    "mean confidence": shift.mean_confidence,
    "thresholded confidence": thresholded_confidence,
}
SHARE_ESTIMATORS = {"EM": shift.em_shares, "black-box": shift.black_box_shares}


def check_advice(
    pairs: Sequence[tuple[str, str]] = REVIEW_PAIRS, methods: Sequence[str] = advice.CANDIDATES[:4]
) -> pd.DataFrame:
    """Every plain estimate beside the truth, on the first fold.

    Accuracy is estimated from the pool. Shares are estimated on 1,000 test texts drawn at each share, by models that
    were fitted on the whole pool.
    """
    rows: list[tuple] = []
    for done, names in enumerate(pairs):
        progress.announce("Checking the advice", done, len(pairs))
        pair = Pair(*names)
        sample = shift.sample(pair.target.unlabeled)
        distance = shift.proxy_a_distance(shift.domain_error(pair.training[0], sample))
        rows.append((*names, "", "distance", "proxy A-distance", distance, np.nan))
        seen = {method: evidence(pair, pair.model(method), sample) for method in methods}
        for method, estimate in shift.estimated_accuracies(seen).items():
            model = pair.model(method)
            source, y, pool = seen[method]
            test = model.predict_proba(pair.target.texts)
            positive = pair.answers == model.classes_[-1]
            truth = np.mean(test.argmax(axis=1) == positive)
            rows += [
                (*names, method, "accuracy", name, f(source, y, pool), truth) for name, f in ACCURACY_ESTIMATORS.items()
            ]
            rows.append((*names, method, "accuracy", advice.ESTIMATOR, estimate, truth))
            rng = np.random.default_rng(0)
            size = len(test) // 2
            for share in SHIFT_SHARES:
                counts = {True: round(share * size), False: size - round(share * size)}
                drawn = np.vstack([rng.permutation(test[positive == side])[:count] for side, count in counts.items()])
                rows += [
                    (*names, method, "share", name, f(source, y, drawn)[-1], share)
                    for name, f in SHARE_ESTIMATORS.items()
                ]
    return pd.DataFrame(rows, columns=["source", "target", "method", "estimate", "estimator", "value", "truth"])
