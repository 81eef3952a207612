"""Which words of one domain stand for which of the other, and how far each such pair can be trusted.

Every ranking here discounts a word by its reliability, n / (n + 100) for a word in n texts. Each row gives that
`support`, and its `stability`: the share of resamples of the texts in which it would still be listed.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from workbench.analysis.word_space import WordSpace, beyond_length, word_space
from workbench.features.pivots import mutual_information
from workbench.features.sequences import word_lists
from workbench.pair.pair import Pair

RESAMPLES = 40
CONTENDERS = 5  # times as many words as are listed compete in each resample


def _best(scores: np.ndarray, among: np.ndarray, top: int) -> np.ndarray:
    if top < 1:
        raise ValueError(f"top is the number of words to list, so it must be at least 1, not {top}.")
    rows = np.flatnonzero(among)
    return rows[np.argsort(-scores[rows], kind="stable")[:top]]


@functools.lru_cache(1)
def _draws(n_texts: int) -> np.ndarray:
    """Resamples × texts: the times that each was drawn."""
    return np.random.default_rng(0).poisson(1, (RESAMPLES, n_texts)).astype(np.float32)


def _stability(scores: np.ndarray, top: int) -> np.ndarray:
    """Of the first `top` contenders, from the scores of resamples × contenders."""
    listed = np.argsort(-scores, kind="stable")[:, :top]
    return np.bincount(listed.ravel(), minlength=scores.shape[1])[:top] / RESAMPLES


def _by_mean(space: WordSpace, values: np.ndarray, among: np.ndarray, top: int) -> pd.DataFrame:
    """The words whose texts have the highest mean of `values`, shrunk towards zero by their reliability."""
    shrink = space.reliability / np.maximum(space.support, 1)
    scores = values @ space.holds * shrink
    rows = _best(scores, among & (scores > 0), CONTENDERS * top)
    stability = _stability((_draws(len(values)) * values) @ space.holds[:, rows] * shrink[rows], top)
    rows = rows[:top]
    found = space.table.loc[rows, ["n-gram", "domain"]]
    return found.assign(weight=scores[rows], support=space.support[rows], stability=stability)


def _nearest(space: WordSpace, row: int, among: np.ndarray, top: int, by: str) -> pd.DataFrame:
    unit = normalize(space.vectors(by))
    cosines, trust = unit @ unit[row], np.sqrt(space.reliability)  # noise shrinks a cosine by this root
    rows = _best(cosines * trust, among & (np.arange(len(unit)) != row), CONTENDERS * top)
    found = space.table.loc[rows[:top], ["n-gram", "domain"]]
    found = found.assign(cosine=cosines[rows[:top]], score=(cosines * trust)[rows[:top]])
    found["support"] = space.support[rows[:top]]
    if by == "usage":  # weights would have to be trained again: that is what `seeds` does
        holds, draws = space.holds[:, [row, *rows]], _draws(len(space.texts))
        uses = np.split(holds.indices, holds.indptr[1:-1])
        again = np.array([draws[:, texts] @ space.texts[texts] for texts in uses])  # words × resamples × dimensions
        again /= np.maximum(np.linalg.norm(again, axis=2, keepdims=True), 1e-12)
        found["stability"] = _stability((again[1:] * again[0]).sum(axis=2).T * trust[rows], top)
    return found


def _over_seeds(space: WordSpace, seeds: int, listing: Callable[[WordSpace], pd.DataFrame]) -> pd.DataFrame:
    """The model's list and, for more than one seed, how many of that many fits have each word on theirs."""
    table = listing(space).reset_index(drop=True)
    if seeds > 1:
        others = [listing(space.refitted(step))["n-gram"] for step in range(1, seeds)]
        table[f"seeds of {seeds}"] = 1 + sum(table["n-gram"].isin(other) for other in others)
    return table


def word_neighbours(
    pair: Pair,
    model: Any,
    word: str,
    top: int = 8,
    by: str = "usage",
    bigrams: bool = False,
    seeds: int = 1,
    **parameters: Any,
) -> pd.DataFrame:
    """A word's nearest among the source's own words, the target's own, and those that are pivots or common to both."""

    def listing(space: WordSpace) -> pd.DataFrame:
        row, usable = space.find(word), space.usable(bigrams)
        groups = (space.within("source"), space.within("target"), space.within("pivot", "both"))
        return pd.concat([_nearest(space, row, usable & group, top, by) for group in groups])

    space = word_space(pair, model, **parameters)
    return space.about(_over_seeds(space, seeds, listing), f"Nearest to “{word.strip()}” by {by}")


def counterparts(
    pair: Pair,
    model: Any,
    word: str,
    top: int = 10,
    by: str = "usage",
    bigrams: bool = False,
    seeds: int = 1,
    **parameters: Any,
) -> pd.DataFrame:
    """The other domain's own words that the model treats most like `word`. A shared word gets the target's."""
    space = word_space(pair, model, **parameters)
    side = "source" if space.within("target")[space.find(word)] else "target"

    def listing(space: WordSpace) -> pd.DataFrame:
        return _nearest(space, space.find(word), space.usable(bigrams) & space.within(side), top, by)

    table = _over_seeds(space, seeds, listing)
    found = f"These are the {side}'s own words" if len(table) else f"The model has none of the {side}'s own words"
    return space.about(table, f"Counterparts of “{word.strip()}” by {by}", f"{space.describe(word)} {found}")


def predictors(
    pair: Pair, model: Any, pivot: str, top: int = 10, giveaways: bool = False, seeds: int = 1
) -> pd.DataFrame:
    """Each domain's own words in whose texts a pivot's logit is highest, with the hidden units at their steepest.

    `giveaways` adds the bigrams, with those that hold a pivot word.
    """

    def listing(space: WordSpace) -> pd.DataFrame:
        weights = getattr(space.model, "weights_", None)
        if not isinstance(weights, dict) or "decoder" not in weights:
            raise ValueError(f"{space.title} has no decoder that predicts pivots. AE-SCL and AE-SCL-SR have one.")
        if (name := space.spelling(pivot)) not in space.model.pivots_:
            raise ValueError(f"{pivot!r} is not a pivot of this model. Try one such as {space.model.pivots_[0]!r}.")
        logits = np.concatenate(space.summed(space.weights @ weights["decoder"][space.model.pivots_.index(name)] / 4))
        usable = giveaways | space.single
        table = pd.concat([_by_mean(space, logits, usable & space.within(side), top) for side in ("source", "target")])
        table.insert(2, "holds a pivot", space.gives_away[table.index])
        return table

    space = word_space(pair, model)
    return space.about(_over_seeds(space, seeds, listing), f"Words that predict “{pivot}”")


def telling_word(pair: Pair, model: Any) -> str:
    """The source's own word that says most about the label: a good one to find counterparts for."""
    space = word_space(pair, model)
    problem = pair.problem(space.tokenizer)
    words = space.table[space.usable(bigrams=False)]
    information = mutual_information(problem.labeled_ngrams.binary(list(words["n-gram"])), problem.y)
    return words["n-gram"].iloc[np.lexsort([information, words.domain == "source"])[-1]]


def target_only_polarity(pair: Pair, model: Any, top: int = 12) -> pd.DataFrame:
    """For each class, the words that no labeled source text has and that Prediction Propagation ties to it.

    `polarity` is what the embedding's ŷ columns say: for two classes, the last less the first, and for more, the
    word's class less the mean of the others. That alone is mostly noise, so a word is chosen by how far ŷ leans the
    same way in the pool's texts that hold it.
    """
    space = word_space(pair, model)
    if not space.fitted or not hasattr(model := space.model, "word_polarity"):
        raise ValueError(f"{space.title} learns no polarity for a word. Prediction Propagation does.")
    n = len(model.classes_)
    columns = space.weights[:, -n - model.global_dim :][:, :n]
    learned = (columns - columns.mean(axis=1, keepdims=True)) * n / (n - 1)
    learned -= np.median(learned, axis=0)
    seen = {word for text in word_lists(pair.training[0], model.max_length, model.tokenizer) for word in text}
    unseen = ~space.table["n-gram"].isin(seen).to_numpy()
    y_hat = np.vstack(
        [beyond_length(pool, space.fitted.model.predict_proba(texts)) for pool, texts in space.each_pool()]
    )
    parts = []
    for column, label in reversed(list(enumerate(model.classes_))):
        found = _by_mean(space, y_hat[:, column], unseen & (learned.argmax(axis=1) == column), top)
        found = found.assign(weight=learned[found.index, column], domain=str(label)).sort_values("weight")
        parts.append(found.assign(weight=-found.weight) if n == 2 and column == 0 else found[::-1])
    names = {"n-gram": "word", "weight": "polarity", "domain": "leans"}
    table = pd.concat(parts, ignore_index=True).rename(columns=names)[[*names.values(), "support", "stability"]]
    return space.about(table, "The polarity of words that no labeled text has")
