"""A few cheap scores that are stored beside the studies. If today's code gives others, the studies may be stale."""

import warnings
from typing import Any

import pandas as pd
from sklearn.metrics import log_loss

from workbench.pair.pair import Pair

TOLERANCE = 0.02  # as a share of the stored loss. Processors round differently, and training magnifies that
SHORT = {"max_epochs": 1}
SETTINGS: dict[str, dict[str, Any]] = {
    "no-da": {},
    "tfidf": {},
    "char-ngrams": {},
    "scl-mi": {},
    "msda": {},
    "ae-scl": {},
    "ae-scl-sr": {},
    "self-training": {},
    "source-only": SHORT,
    "prediction-propagation": SHORT,
}


def losses() -> pd.DataFrame:
    """Each `method`'s `log loss` on the synthetic target, which moves with any change of its probabilities."""
    pair = Pair("synthetic/novels", "synthetic/gadgets")
    rows = []
    for method, settings in SETTINGS.items():
        with warnings.catch_warnings(action="ignore"):
            model = pair.model(method, **settings)
        rows.append((method, log_loss(pair.answers, model.predict_proba(pair.target.texts))))
    return pd.DataFrame(rows, columns=["method", "log loss"])
