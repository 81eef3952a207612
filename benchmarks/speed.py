"""Cold fits at default settings on books → kitchen, in units of scikit-learn's time to count the same texts.

Each has a process of its own, an empty cache and, but for the last, one thread. Libraries are imported and compiled
before the clock starts. `--vectors` instead compares our word2vec's neighbours with those of gensim's defaults.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from measure import cold
from sklearn.feature_extraction.text import CountVectorizer

import workbench as wb
from workbench.features.pivots import candidates
from workbench.features.text import tokenize
from workbench.features.vectors import rows_for, word2vec
from workbench.methods import create

NEIGHBOURS = 10


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def yardstick(texts: list[str]) -> float:
    return seconds(CountVectorizer(ngram_range=(1, 2), binary=True, min_df=10).fit_transform, texts)


def warm_up(method: str) -> None:
    novels, gadgets = wb.synthetic_pair()
    create(method).fit(novels.texts, novels.labels, novels, gadgets)


def wall_time(*data: list) -> tuple[float, np.ndarray]:
    """Of a fit of AE-SCL-SR, and its classifier's weights."""
    warm_up("ae-scl-sr")
    started = time.perf_counter()
    model = wb.AESCLSR().fit(*data)
    return time.perf_counter() - started, model.coef_


def fits(method: str, *data: list) -> dict[str, float]:
    warm_up(method)
    model = create(method)
    times = {method: seconds(model.fit, *data)}
    if method == "ae-scl-sr":
        edited = create(method, pivots=[*model.pivots_[1:], "very good"])
        times[f"{method}, after an edit of the pivots"] = seconds(edited.fit, *data)
    return times


def compare_fits(pair: wb.Pair) -> None:
    data = *pair.training, pair.source.unlabeled, pair.target.unlabeled
    count = partial(cold, yardstick, data[0] + data[2] + data[3])
    units = [count()["result"]]
    runs = [cold(fits, method, *data) for method in ("ae-scl", "ae-scl-sr", "self-training")]
    (first, weights), (second, weights_again) = (cold(wall_time, *data, threads=2)["result"] for _ in range(2))
    units.append(count()["result"])
    print(f"CountVectorizer: {units[0]:.1f} s before and {units[1]:.1f} s after")
    for run in runs:
        for name, taken in run["result"].items():
            print(f"{name}: {taken / np.mean(units):.2f} times that, {taken:.1f} s, {run['peak GB']} GB")
    print(f"ae-scl-sr, wall time on two threads: {np.mean([first, second]) / np.mean(units):.2f} times that")
    print(f"Its two fits have the same weights: {np.array_equal(weights, weights_again)}")


def compare_vectors(pair: wb.Pair) -> None:
    problem = pair.problem()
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
    (compare_vectors if "--vectors" in sys.argv else compare_fits)(wb.Pair("books", "kitchen"))
