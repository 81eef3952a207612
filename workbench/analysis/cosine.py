"""Table 2 of Ziser & Reichart: do texts with similar but different pivots get closer representations?"""

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import safe_sparse_dot

from workbench.aliases import Matrix, recorded
from workbench.analysis.explain import inferred_pivots
from workbench.analysis.pivots import pivot_table
from workbench.features.ngrams import ngrams
from workbench.features.text import split_text, tokenize
from workbench.features.vectors import context_vectors
from workbench.pair.models import ModelLike, NamedModel, ignored_by
from workbench.pair.pair import Pair
from workbench.storage.cache import stage

TIE = 1e-12
BLOCK = 5_000_000  # cosines held at a time
MAX_TEXTS = 50_000
MAX_SEARCHED = 2000  # pairs are looked for among this many texts, and ranked among all
TAIL = 0.05  # the share of pairs whose pivots count as similar, and as dissimilar
GROUPS = ("same class, similar pivots", "opposite class, similar pivots", "same class, dissimilar pivots")
AS_TEXTS = {"first": "text A", "second": "text B", "first pivots": "pivots of A", "second pivots": "pivots of B"}


def pair_ranks(vectors: Matrix, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The exact rank of each pair (first[i], second[i]) among all pairs of rows, by cosine.

    The most similar pair is 1, and tied pairs share their mean rank. A row of zeros has cosine 0 with every other.
    """
    n = vectors.shape[0]
    if n > MAX_TEXTS:
        raise ValueError(f"Exact ranks are limited to {MAX_TEXTS:,} texts, and there are {n:,}. Pass a sample.")
    unit = normalize(vectors.astype(float))
    wanted = np.zeros(len(first))
    ranks = np.full(len(first), 0.5)
    for part in np.array_split(np.arange(len(first)), len(first) // 2000 + 1):
        wanted[part] = (unit[first[part]] * unit[second[part]]).sum(axis=1)
    step = max(1, BLOCK // n)
    for start in range(0, n, step):
        block = safe_sparse_dot(unit[start : start + step], unit[start:].T, dense_output=True)
        cosines = np.sort(block[np.arange(block.shape[1]) > np.arange(len(block))[:, None]])
        ranks += len(cosines) - (np.searchsorted(cosines, wanted - TIE) + np.searchsorted(cosines, wanted + TIE)) / 2
    return ranks


_cached_ranks = stage(pair_ranks)


def group_pairs(present: np.ndarray, pivot_vectors: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """The pairs of texts that each have pivots but share none, in the three `GROUPS`. `present` is texts × pivots."""
    has_pivots = present.any(axis=1)
    first, second = np.triu((present @ present.T == 0) & np.outer(has_pivots, has_pivots), 1).nonzero()
    if not len(first):
        raise ValueError("No two test texts have different pivots. Add labeled target texts, or use other pivots.")
    rarity = np.log(len(present) / (1 + present.sum(axis=0)))  # or "was" and "if" would decide what a text means
    unit = normalize(pivot_vectors - pivot_vectors.mean(axis=0))
    meaning = normalize((present * rarity**2) @ unit)
    similarity = (meaning @ meaning.T)[first, second]
    same = labels[first] == labels[second]
    low, high = np.quantile(similarity, [TAIL, 1 - TAIL])
    group = np.select([same & (similarity >= high), similarity >= high, same & (similarity <= low)], [0, 1, 2], -1)
    table = pd.DataFrame({"first": first, "second": second, "pivot similarity": similarity})[group >= 0]
    return table.assign(group=np.array(GROUPS)[group[group >= 0]]).reset_index(drop=True)


def sized_models(pair: Pair, first: ModelLike, second: ModelLike, **sizes: int | None) -> list[NamedModel]:
    """The two models. One that is given by its name gets those of the `sizes` that it has parameters for."""
    if first is second or first == second:
        raise ValueError("Pick two different methods to compare.")
    models = []
    for model in (first, second):
        blank = pair.models.blank(model)
        own = blank.get_params().keys() - ignored_by(blank).keys() if isinstance(model, str) else set()
        models.append(pair.models.get(model, **{name: size for name, size in sizes.items() if size and name in own}))
    return pair.models.get_all(models)


def cosine_pairs(
    pair: Pair,
    first: ModelLike = "ae-scl",
    second: ModelLike = "ae-scl-sr",
    n_pivots: int | None = None,
    dim: int | None = None,
) -> pd.DataFrame:
    """Pairs of test texts, ranked under two models. A positive difference means that `second` puts them closer.

    Parameters
    ----------
    pair : Pair
    first, second : str or estimator
        The pairs are grouped by the pivots of the second, or else of the first, or else by the paper's.
    n_pivots, dim : int, optional
        Settings for each model that is given by its name and has them.

    Returns
    -------
    DataFrame
        `first` and `second` number the two texts, which have the `first pivots` and the `second pivots`. Then their
        `pivot similarity`, `group` and `class`; for each model, how many of the two it gets `right` and their `rank`
        by cosine among all pairs; and the `rank difference`, also as a `percent of all pairs`.
    """
    texts = pair.target.texts
    labels = pair.answers
    models = sized_models(pair, first, second, n_pivots=n_pivots, dim=dim)
    vectors = [model.represent(texts) for model in models]
    owner = next((model for model in models[::-1] if model.pivots), None)
    pivots = list((pivot_table(pair, owner) if owner else pivot_table(pair, n_pivots=n_pivots))["n-gram"])
    tokenizer = owner.tokenizer if owner else None
    corpora = [tokenize(side.unlabeled or side.texts, tokenizer) for side in (pair.source, pair.target)]
    pivot_vectors = context_vectors(corpora, pivots)
    searched = np.sort(np.random.default_rng(0).permutation(len(texts))[:MAX_SEARCHED])
    present = ngrams(texts, tokenizer).binary(pivots).toarray()
    table = group_pairs(present[searched], pivot_vectors, labels[searched])
    names = np.array([", ".join(np.array(pivots)[row > 0]) for row in present], object)
    for side in ("first", "second"):
        table[side] = searched[table[side]]
        table[f"{side} pivots"] = names[table[side]]
    rows = table["first"].to_numpy(), table["second"].to_numpy()
    table["class"] = labels[rows[0]]
    for model, represented in zip(models, vectors, strict=True):
        right = pair.correct(model).astype(int)
        table[f"right: {model.name}"] = right[rows[0]] + right[rows[1]]
        table[f"rank: {model.name}"] = _cached_ranks(represented, *rows)
    table["rank difference"] = table[f"rank: {models[0].name}"] - table[f"rank: {models[1].name}"]
    table["percent of all pairs"] = 100 * table["rank difference"] / (len(texts) * (len(texts) - 1) / 2)
    note = "The pairs are grouped by the pivots of " + (owner.title if owner else "the paper's rule")
    return pair.about(table, "Cosine ranks", *models, note=note)


def examples(table: pd.DataFrame, top: int = 8, group: str = GROUPS[0]) -> pd.DataFrame:
    """As in the paper, pairs of which the first model misses one text and the second none, if there are any.

    They are the ones with the most similar pivots, or in the last group the least: the rank difference plays no part.
    The table's legend says so.
    """
    ordered = table[table.group == group].sort_values("pivot similarity", ascending=group == GROUPS[2])
    like_the_papers = (ordered.filter(regex="^right: ") == [1, 2]).all(axis=1)
    chosen = ordered[like_the_papers] if like_the_papers.any() else ordered
    rule = f"Of the {len(chosen):,} pairs of “{group}”"
    if like_the_papers.any():
        rule += " in which {} gets one text wrong and {} gets both right".format(*table.attrs["models"])
    rule += f", these have the {'least' if group == GROUPS[2] else 'most'} similar pivots. The ranks play no part."
    chosen = chosen.drop_duplicates("first pivots").drop_duplicates("second pivots").head(top)
    shown = ["class", "first pivots", "second pivots", "rank difference", "percent of all pairs", "pivot similarity"]
    return recorded(chosen[[*shown, *table.filter(regex="^rank: "), "first", "second"]], legend=rule)


def side_by_side(pair: Pair, models: list[NamedModel], example: pd.Series) -> pd.DataFrame:
    """A row of `examples`, with a column for each text: the text, its class, its pivots and the words that both have,
    and under each model the pair's rank, the text's predicted class and the pivots that it implies.
    """
    columns = {}
    texts = {side: pair.target.texts[example[side]] for side in ("first", "second")}
    shared = ", ".join(pd.Index.intersection(*(pd.Index(split_text(text)) for text in texts.values())))
    for side, text in texts.items():
        cells = {"text": text, "class": str(pair.answers[example[side]]), "pivots": example[f"{side} pivots"]}
        cells["words that both have"] = shared
        for named in models:
            rank = example[f"rank: {named.name}"]
            cells[f"under {named.title}"] = f"called {named.predict([text])[0]}; the pair has rank {rank:,.0f}"
            if hasattr(named.part, "predict_pivots"):
                implied = inferred_pivots(named.part, text)["inferred pivot"]
                cells[f"pivots implied under {named.title}"] = ", ".join(implied)
        columns[AS_TEXTS[side]] = cells
    return pair.about(pd.DataFrame(columns).reset_index(names="what"), "The two texts")


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """The rank difference over all pairs of each group, as a percentage of all pairs."""
    groups = table.groupby("group")["percent of all pairs"]
    described = groups.agg(pairs="size", mean="mean", median="median", **{"share closer": lambda d: (d > 0).mean()})
    described = described.reindex(pd.Index(GROUPS, name="group")).dropna().reset_index()
    described.attrs = table.attrs
    return described


def histogram(table: pd.DataFrame) -> pd.DataFrame:
    """The share of each group's pairs at each rank difference, in steps of four percent."""
    binned = table.assign(percent=4 * (table["percent of all pairs"] / 4).round())
    shares = binned.groupby("group").percent.value_counts(normalize=True).rename("share").reset_index()
    shares = shares.sort_values("percent").sort_values(
        "group", key=lambda groups: groups.map(GROUPS.index), kind="stable"
    )
    shares["median"] = shares.group.map(summary(table).set_index("group")["median"])
    return recorded(shares.reset_index(drop=True), **table.attrs)
