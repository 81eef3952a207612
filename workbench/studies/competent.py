"""Does Prediction Propagation gain over a network that is good to begin with? Amazon → Twitter, over ten seeds.

The word2vec start and the length of an epoch were chosen on three pairs of other domains.
"""

from typing import Any

import pandas as pd

from workbench.analysis.significance import mean_interval
from workbench.experiments.plans import Block, Study, Tables

OURS = "prediction-propagation"
BASELINE, KEPT = "Source only, word2vec start", "Prediction Propagation, labels kept in phase 5"
_START = {"start": "word2vec", "epoch_steps": 100, "max_length": 30}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "tf-idf": ("tfidf", {}),
    "Source only": ("source-only", {"max_length": 30, "learning_rate": 1e-3}),
    BASELINE: ("source-only", _START | {"learning_rate": 1e-3}),
    "Prediction Propagation, word2vec start": (OURS, _START | {"learning_rate": 2e-3}),
    KEPT: (OURS, _START | {"learning_rate": 2e-3, "keep_labels": True}),
}
SEEDS = {None: 10, 1000: 4, 4000: 4}  # for each size of the pools; None is the whole of them


def gains(scores: pd.DataFrame) -> pd.DataFrame:
    """Each model's AUC, and its lead over the started baseline and over tf-idf, with 95% t-intervals over the seeds."""
    rows = []
    for size, part in scores.groupby("pool_size", dropna=False):
        auc = part.pivot_table("auc", "seed", "variant").reindex(columns=list(MODELS))
        if "auc after phase 4" in part:
            early = part.groupby("seed")["auc after phase 4"].mean()  # the two endings share their first four phases
            auc["Prediction Propagation, after phase 4"] = early
        for name, values in auc.dropna(axis=1, how="all").items():
            leads = {"AUC": values} | {f"minus {rival}": values - auc[rival] for rival in (BASELINE, "tf-idf")}
            rows += [
                ("whole" if pd.isna(size) else f"{size:,.0f}", name, measure, len(found), *mean_interval(found))
                for measure, lead in leads.items()
                if measure != f"minus {name}" and len(found := lead.dropna().to_numpy())
            ]
    return pd.DataFrame(rows, columns=["pools", "model", "measure", "seeds", "mean", "low", "high"])


def _tables(data: Tables) -> Tables:
    return {"Gains": gains(data["scores"])}


STUDIES = {
    "thesis-competent": Study(
        [
            Block([key], [("amazon", "twitter")], [None], range(n), {key: [own]}, {"variant": name, "pool_size": size})
            for size, n in SEEDS.items()
            for name, (key, own) in MODELS.items()
        ],
        _tables,
    )
}
