"""The figures of docs/words.md: `python benchmarks/words.py [planted] [claim] [redraws]`."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import workbench as wb
from workbench.analysis import correspondences
from workbench.analysis.projection import project
from workbench.analysis.word_comparison import gathering_summary
from workbench.analysis.word_space import WordSpace, word_space
from workbench.corpora.synthetic import PLANTED
from workbench.widgets.picker import as_picker

MODELS = ("ae-scl", "ae-scl-sr", "word2vec")
PAIRS = (("dvd", "electronics"), ("books", "kitchen"))


def _random_rows(pair: wb.Pair, seed: int = 0) -> WordSpace:
    """The control for usage: a model that has learned nothing, so that only the sharing of texts is left."""
    space = word_space(pair, "ae-scl")
    n, rows = len(space.weights), np.random.default_rng(seed).normal(size=space.weights.shape)
    return WordSpace(pair, "random rows", space.names, rows, space.pools, None, space.names[n:])


def planted() -> None:
    """The worst rank of the twelve planted counterparts: among all rows by cosine, and in `counterparts`."""
    pair = wb.Pair(*wb.synthetic_pair())
    twins = [triple[1:] for side in PLANTED.values() for triple in side]
    for model in (*MODELS, "scl-mi", "msda", _random_rows(pair)):
        vectors = wb.word_vectors(pair, model)
        rows = [vectors.rank(word, twin) for word, twin in twins]
        ranked = [list(correspondences.counterparts(pair, model, a, 200)["n-gram"]).index(b) + 1 for a, b in twins]
        title = word_space(pair, model).title
        print(f"{title}: rows {max(rows)} ({sum(rank <= 20 for rank in rows)} of 12 within 20), ranking {max(ranked)}")


def claim() -> None:
    """Do the non-pivots of similar pivots come together? And how much of a change of model is a change of seed?"""
    for names in PAIRS:
        pair = wb.Pair(*names)
        print(pair, gathering_summary(wb.pivot_gathering(pair)).round(1).to_string(), sep="\n")
        for other in ("ae-scl-sr", wb.AESCL(random_state=1)):
            print(wb.word_overlap(pair, "ae-scl", other).attrs["about"], flush=True)


def redraws() -> None:
    """Processor seconds in the explorer, with the model fitted and UMAP compiled, and no map in the cache."""
    pair = wb.Pair("books", "kitchen")
    pair.model("ae-scl-sr")
    rng = np.random.default_rng()
    project(rng.normal(size=(50, 5)))

    def timed(name: str, action: Callable[[], Any]) -> Any:
        started, result = time.process_time(), action()
        print(f"{name}: {time.process_time() - started:.2f} s")
        return result

    make, picker = wb.widgets.word_explorer, as_picker(pair)
    explorer = timed("first map, by PCA", lambda: make(picker))
    explorer.controls["seed"].options = [int(rng.integers(2**31))]
    timed("a new UMAP", partial(setattr, explorer.controls["projection"], "value", "umap"))
    for word in ("dull", "great", "sturdy"):
        timed(f"search or click {word}", partial(setattr, explorer.finder.controls["word"], "value", word))
        assert len(explorer.neighbours)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planted", "claim", "redraws"):
        globals()[part]()
