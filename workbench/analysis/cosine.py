"""Table 2 of Ziser & Reichart: do texts with similar but different pivots get closer representations?"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from workbench.cache import stage
from workbench.features.embeddings import skip_gram_vectors
from workbench.features.ngrams import ngrams
from workbench.features.tokens import tokenize
from workbench.methods import supported
from workbench.pair import Pair

TIE = 1e-12
BLOCK = 5_000_000  # cosines held at a time
MAX_TEXTS = 50_000
MAX_SEARCHED = 2000  # pairs are looked for among this many texts, and ranked among all
TAIL = 0.05  # the share of pairs whose pivots count as similar, and as dissimilar
GROUPS = ("same class, similar pivots", "opposite class, similar pivots", "same class, dissimilar pivots")


def pair_ranks(vectors: Any, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The exact rank of each pair (first[i], second[i]) among all pairs of rows, by cosine.

    The most similar pair is 1, and tied pairs share their mean rank. A row of zeros has cosine 0 with every other.
    """
    n = vectors.shape[0]
    if n > MAX_TEXTS:
        raise ValueError(f"Exact ranks are limited to {MAX_TEXTS:,} texts, and there are {n:,}. Pass a sample.")
    unit = normalize(vectors.astype(float))
    wanted, ranks = np.zeros(len(first)), np.full(len(first), 0.5)
    for part in np.array_split(np.arange(len(first)), len(first) // 2000 + 1):
        wanted[part] = (unit[first[part]] * unit[second[part]]).sum(axis=1)
    step = max(1, BLOCK // n)
    for start in range(0, n, step):
        block = safe_sparse_dot(unit[start : start + step], unit[start:].T, dense_output=True)
        cosines = np.sort(block[np.arange(block.shape[1]) > np.arange(len(block))[:, None]])
        ranks += len(cosines) - (np.searchsorted(cosines, wanted - TIE) + np.searchsorted(cosines, wanted + TIE)) / 2
    return ranks


_cached_ranks = stage(version=1)(pair_ranks)


def group_pairs(present: np.ndarray, pivot_vectors: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """The pairs of texts that each have pivots but share none, in the three `GROUPS`. `present` is texts × pivots."""
    has_pivots = present.any(axis=1)
    first, second = np.triu((present @ present.T == 0) & np.outer(has_pivots, has_pivots), 1).nonzero()
    if not len(first):
        raise ValueError("No two test texts have different pivots. Add labeled target texts, or change n_pivots.")
    rarity = np.log(len(present) / (1 + present.sum(axis=0)))  # or "was" and "if" would decide what a text means
    meaning = normalize((present * rarity**2) @ normalize(pivot_vectors - pivot_vectors.mean(axis=0)))
    similarity, same = (meaning @ meaning.T)[first, second], labels[first] == labels[second]
    low, high = np.quantile(similarity, [TAIL, 1 - TAIL])
    group = np.select([same & (similarity >= high), similarity >= high, same & (similarity <= low)], [0, 1, 2], -1)
    table = pd.DataFrame({"first": first, "second": second, "pivot similarity": similarity})[group >= 0]
    return table.assign(group=np.array(GROUPS)[group[group >= 0]]).reset_index(drop=True)


def compare(
    pair: Pair, first: str = "ae-scl", second: str = "ae-scl-sr", n_pivots: int = 100, dim: int = 100
) -> pd.DataFrame:
    """Pairs of test texts, ranked under two methods. A positive difference means that `second` puts them closer.

    Methods that have a number of pivots or a dimension get the same ones.
    """
    if first == second:
        raise ValueError("Pick two different methods to compare.")
    texts, labels = pair.target.texts, pair.answers
    pivots = pair.model("ae-scl", n_pivots=n_pivots, dim=dim).pivots_
    judge = skip_gram_vectors([tokenize(side.unlabeled or side.texts) for side in (pair.source, pair.target)], pivots)
    searched = np.sort(np.random.default_rng(0).permutation(len(texts))[:MAX_SEARCHED])
    present = ngrams(texts).binary(pivots).toarray()
    table = group_pairs(present[searched], judge, labels[searched])
    names = np.array([", ".join(np.array(pivots)[row > 0]) for row in present], object)
    for side in ("first", "second"):
        table[side] = searched[table[side]]
        table[f"{side} pivots"] = names[table[side]]
    rows = table["first"].to_numpy(), table["second"].to_numpy()
    table["class"] = labels[rows[0]]
    for method in (first, second):
        model = pair.model(method, **supported(method, n_pivots=n_pivots, dim=dim))
        right = pair.correct(model).astype(int)
        table[f"right: {method}"] = right[rows[0]] + right[rows[1]]
        table[f"rank: {method}"] = _cached_ranks(model.transform(texts), *rows)
    table["rank difference"] = table[f"rank: {first}"] - table[f"rank: {second}"]
    table["percent of all pairs"] = 100 * table["rank difference"] / (len(texts) * (len(texts) - 1) / 2)
    return table


def examples(table: pd.DataFrame, top: int = 8) -> pd.DataFrame:
    """As in the paper, pairs of which the first method misses one text and the second none, if there are any.

    They are the ones with the most similar pivots: the rank difference plays no part in choosing them.
    """
    similar = table[table.group == GROUPS[0]].sort_values("pivot similarity", ascending=False)
    like_the_papers = (similar.filter(like="right: ") == [1, 2]).all(axis=1)
    chosen = similar[like_the_papers] if like_the_papers.any() else similar
    chosen = chosen.drop_duplicates("first pivots").drop_duplicates("second pivots").head(top)
    return chosen[
        ["class", "first pivots", "second pivots", "rank difference", "percent of all pairs", "first", "second"]
    ]


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """The rank difference over all pairs of each group, as a percentage of all pairs."""
    groups = table.groupby("group")["percent of all pairs"]
    described = groups.agg(pairs="size", mean="mean", median="median", **{"share closer": lambda d: (d > 0).mean()})
    return described.reindex(pd.Index(GROUPS, name="group")).dropna().reset_index()


def histogram(table: pd.DataFrame) -> pd.DataFrame:
    """The share of each group's pairs at each rank difference, in steps of four percent."""
    binned = table.assign(percent=4 * (table["percent of all pairs"] / 4).round())
    return binned.groupby("group").percent.value_counts(normalize=True).rename("share").reset_index()
