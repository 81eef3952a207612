"""Does Prediction Propagation gain over a network that is good to begin with? Amazon → Twitter, over ten seeds.

The word2vec start and the length of an epoch were chosen on three pairs of other domains.
"""

import pandas as pd

from workbench.aliases import Fields
from workbench.analysis.significance import over_seeds
from workbench.experiments.plans import Block, Study, Tables

OURS = "prediction-propagation"
BASELINE, STARTED = "Source only, word2vec start", "Prediction Propagation, word2vec start"
KEPT = "Prediction Propagation, labels kept in phase 5"
_START = {"start": "word2vec", "epoch_steps": 100, "max_length": 30}
MODELS: dict[str, tuple[str, Fields]] = {
    "tf-idf": ("tfidf", {}),
    "Source only": ("source-only", {"max_length": 30, "learning_rate": 1e-3}),
    BASELINE: ("source-only", _START | {"learning_rate": 1e-3}),
    STARTED: (OURS, _START | {"learning_rate": 2e-3, "keep_labels": False}),
    KEPT: (OURS, _START | {"learning_rate": 2e-3, "keep_labels": True}),
}
SEEDS = {24_000: 10, 1000: 3, 4000: 3}  # for each limit on the pools. Twitter's has 24,472 texts, and Amazon's 3,346
EARLY = "Prediction Propagation, after phase 4"


def _aucs(scores: pd.DataFrame) -> pd.DataFrame:
    """(Pool size, seed) × models. The two endings of Prediction Propagation share their first four phases."""
    runs = ["pool_size", "seed"]
    table = scores.pivot_table("auc", runs, "variant").reindex(columns=list(MODELS))
    table[EARLY] = scores.groupby(runs)["auc after phase 4"].mean() if "auc after phase 4" in scores else float("nan")
    return table.dropna(axis=1, how="all")


def _on_largest_pools(scores: pd.DataFrame) -> pd.DataFrame:
    aucs = _aucs(scores)
    return aucs.loc[aucs.index.get_level_values("pool_size").max()].dropna(axis=1, how="all")


def levels(scores: pd.DataFrame) -> pd.DataFrame:
    """Each `model`'s mean `AUC` on the largest pools, with its 95% t-interval over the seeds."""
    return over_seeds(dict(_on_largest_pools(scores))).rename(columns={"AUC of": "model", "difference": "AUC"})


def leads(scores: pd.DataFrame) -> pd.DataFrame:
    """The started networks against the started baseline and against tf-idf, seed by seed."""
    aucs = _on_largest_pools(scores)
    pairs = [(name, rival) for rival in (BASELINE, "tf-idf") for name in (BASELINE, EARLY, STARTED, KEPT)]
    differences = {f"{a} minus {b}": aucs[a] - aucs[b] for a, b in pairs if a != b and {a, b} <= set(aucs)}
    return over_seeds(differences)


def curve(scores: pd.DataFrame) -> pd.DataFrame:
    """Every other network's gain over the started baseline, for each size of the pools and each seed."""
    aucs = _aucs(scores)
    gains = aucs.drop(columns=["tf-idf", BASELINE]).sub(aucs[BASELINE], axis=0)
    return gains.rename_axis(columns="model").stack().rename("gain").reset_index()


def _tables(data: Tables) -> Tables:
    by_size = _aucs(data["scores"]).groupby("pool_size").mean().rename(index="{:,.0f}".format).T
    by_size = by_size.rename_axis(index="model", columns=None).reset_index()
    return {"AUC": levels(data["scores"]), "Leads": leads(data["scores"]), "AUC by the size of the pools": by_size}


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
