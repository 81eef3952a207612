"""Does Prediction Propagation work at the thesis' scale? The sequence models, as the texts grow to 40,000.

The source is Amazon's reviews of media, and the targets are its reviews of goods, and tweets.
"""

import functools
from pathlib import Path

import pandas as pd

from workbench.aliases import Fields
from workbench.analysis.significance import over_seeds
from workbench.corpora import download
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.corpora.public import CATEGORIES, CORPORA, category_rows
from workbench.experiments.plans import Block, Study, Tables

MEDIA = ["amazon-instant-video", "apps-for-android", "books", "cds-and-vinyl", "digital-music", "kindle-store"]
MEDIA += ["movies-and-tv", "video-games"]
SIZES = (2000, 10_000, 40_000)  # the most labeled texts, and the most texts of the target's pool
N_TEST = 4000
TARGETS = ("goods", "twitter")
MAX_LENGTH = 30  # tokens, as in the thesis
EPOCHS = {2000: 30, 10_000: 6, 40_000: 2}  # for each size, the most in a phase: about 2,000 steps
OURS = "prediction-propagation"
BASELINE = "Source only, word2vec start"
THESIS = "Prediction Propagation, as in the thesis"
KEPT = "Prediction Propagation, labels kept"
MODELS: dict[str, tuple[str, Fields]] = {
    "Source only": ("source-only", {}),
    BASELINE: ("source-only", {"start": "word2vec"}),
    "DANN": ("dann", {}),
    "AAN": ("aan", {}),
    THESIS: (OURS, {"keep_labels": False}),
    KEPT: (OURS, {"keep_labels": True}),
    "tf-idf": ("tfidf", {}),
}


@functools.cache
def _reviews(are_media: bool) -> pd.DataFrame:
    """All the distinct reviews of the categories of one kind, in random order."""
    paths: list[Path] = []
    for name in CATEGORIES:
        if (name.removeprefix("amazon/") in MEDIA) == are_media:
            paths += [download.fetch(download.manifest()[path]) for path in CORPORA[name].files]
    table = pd.DataFrame(category_rows(paths), columns=["text", "label"])
    return table[first_copies(exact_groups(table.text.tolist()))].sample(frac=1, random_state=0)


def load(name: str) -> Domain:
    """A domain such as "media-2000" has so many labeled texts. "goods" has a test set, and the rest as its pool."""
    if name.startswith("media-"):
        labeled = _reviews(are_media=True).head(int(name.removeprefix("media-")))
        return Domain(name, labeled.text, labeled.label)
    if name == "goods":
        reviews = _reviews(are_media=False)
        return Domain(name, reviews.text[:N_TEST], reviews.label[:N_TEST], reviews.text[N_TEST:])
    return load_domain(name)


def _aucs(scores: pd.DataFrame) -> pd.DataFrame:
    """(Target, size, seed) × models."""
    table = scores.pivot_table("auc", ["target", "pool_size", "seed"], "variant")
    return table[[name for name in MODELS if name in table]]


def levels(scores: pd.DataFrame) -> pd.DataFrame:
    """The mean AUC of each `model` on each `target`, with a column for each number of texts."""
    means = _aucs(scores).groupby(["target", "pool_size"]).mean()
    table = means.rename_axis(columns="model").stack().unstack("pool_size", sort=False)
    return table.rename(columns="{:,.0f} texts".format).rename_axis(columns=None).reset_index()


def _intervals(differences: dict[str, pd.Series]) -> pd.DataFrame:
    table = over_seeds(differences, ["target", "pool_size"]).rename(columns={"pool_size": "size"})
    return table.assign(size=table["size"].map("{:,.0f} texts".format))


def leads(scores: pd.DataFrame) -> pd.DataFrame:
    """Each adapting network against the source-only network with the same start, with 95% t-intervals over seeds."""
    aucs = _aucs(scores)
    rivals = dict.fromkeys([BASELINE, "DANN", THESIS, KEPT], "Source only") | {"AAN": BASELINE}
    return _intervals({f"{a} minus {b}": aucs[a] - aucs[b] for a, b in rivals.items() if {a, b} <= set(aucs)})


def phase_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """What each phase of Prediction Propagation adds, as `leads` gives it."""
    differences = {}
    for variant in (THESIS, KEPT):
        runs = scores[scores.variant == variant].set_index(["target", "pool_size", "seed"])
        for phase in (5,) if variant == KEPT else (3, 4, 5):  # its first four phases are those of the thesis
            gain = runs[f"auc after phase {phase}"] - runs[f"auc after phase {phase - 1}"]
            differences[f"{variant}: phase {phase} minus phase {phase - 1}"] = gain
    return _intervals(differences)


def curve(scores: pd.DataFrame, target: str) -> pd.DataFrame:
    """A row for each `model`, number of `texts` and seed on one target, with its `AUC`."""
    runs = scores[scores.target == target]
    return runs.rename(columns={"variant": "model", "pool_size": "texts", "auc": "AUC"})[["model", "texts", "AUC"]]


def _tables(data: Tables) -> Tables:
    scores = data["scores"]
    return {"AUC": levels(scores), "Leads": leads(scores), "Gain of each phase": phase_gains(scores)}


def _block(variant: str, size: int) -> Block:
    method, settings = MODELS[variant]
    if method != "tfidf":
        settings = settings | {"max_length": MAX_LENGTH}
    if method == OURS:
        settings = settings | {"max_epochs": EPOCHS[size]}
    pairs = [(f"media-{size}", target) for target in TARGETS]
    return Block([method], pairs, [None], range(3), {method: [settings]}, {"variant": variant, "pool_size": size})


STUDIES = {"thesis-scale": Study([_block(variant, size) for size in SIZES for variant in MODELS], _tables, load=load)}
