"""The figures of docs/words.md: `python benchmarks/words.py [planted] [claim] [vectors]`."""

import sys

import numpy as np

import workbench as wb
from workbench.analysis import correspondences
from workbench.analysis.word_comparison import gathering_summary
from workbench.analysis.word_space import WordSpace, word_space
from workbench.corpora.synthetic import PLANTED
from workbench.features.pivots import candidates
from workbench.features.text import tokenize
from workbench.features.vectors import rows_for, word2vec

NEIGHBOURS = 10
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


def vectors() -> None:
    """Our word2vec's neighbours against those of gensim's defaults."""
    problem = wb.Pair("books", "kitchen").problem()
    pivots, corpora = candidates(problem, 10)[:100], [tokenize(problem.source), tokenize(problem.target)]

    def nearest(recipe: str, seed: int, usual: list[str] | None = None) -> list[set[int]]:
        rows = rows_for(pivots, *word2vec(corpora, pivots, 100, seed, recipe=recipe, usual=usual))
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return [set(order[1 : NEIGHBOURS + 1]) for order in np.argsort(-rows @ rows.T)]

    reference, words = nearest("paper", 7), [pivot for pivot in pivots if " " not in pivot]
    recipes = {"compiled": nearest("compiled", 0), "every bigram fitted afterwards": nearest("compiled", 0, words)}
    for name, found in recipes.items():
        shared = np.mean([len(ours & theirs) for ours, theirs in zip(found, reference, strict=True)])
        print(f"{name}: {shared:.1f} of a pivot's {NEIGHBOURS} nearest pivots are also those of gensim's defaults")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planted", "claim", "vectors"):
        globals()[part]()
