"""Which words of one domain stand for which of the other, and how far each such pair can be trusted.

Every ranking here discounts a word by its reliability, n / (n + 100) for a word in n texts. Each row gives that
`support`, and its `stability`: the share of resamples of the texts in which it is among the best ten.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from workbench.aliases import recorded
from workbench.analysis.word_space import WordSource, WordSpace, word2vec_rows, word_space
from workbench.features.vectors import rows_for
from workbench.pair.pair import Pair

RESAMPLES = 40
STABLE = 10  # a word is stable if resamples keep it among this many
CONTENDERS = 50  # words that compete in each resample
CONTEXT_WEIGHT = 2  # of word2vec's cosine in a word's role, beside that of its usage
LEANING_WEIGHT = 10  # of leaning to the same class
CLEAR_LEANING = 0.2  # in standard deviations of the texts: to lean further than this adds little
GOOD_COSINE = 0.35  # of contexts, times its trust: a counterpart below this is a poor one
Words = str | Sequence[str]


def _best(scores: np.ndarray, among: np.ndarray, top: int) -> np.ndarray:
    """The rows of the highest scores: `top` of them, or all the contenders if those are more."""
    if top < 1:
        raise ValueError(f"top is the number of words to list, so it must be at least 1, not {top}.")
    rows = np.flatnonzero(among)
    return rows[np.argsort(-scores[rows], kind="stable")[: max(top, CONTENDERS)]]


@functools.lru_cache(1)
def _draws(n_texts: int) -> np.ndarray:
    """Resamples × texts: the times that each was drawn."""
    return np.random.default_rng(0).poisson(1, (RESAMPLES, n_texts)).astype(np.float32)


def _stability(scores: np.ndarray) -> np.ndarray:
    """For each column of resamples × words, the share of resamples that have it among the best."""
    listed = np.argsort(-scores[:, :CONTENDERS], kind="stable")[:, :STABLE]
    return np.bincount(listed.ravel(), minlength=scores.shape[1]) / RESAMPLES


def by_mean(space: WordSpace, values: np.ndarray, among: np.ndarray, top: int) -> pd.DataFrame:
    """The words whose texts have the highest mean of `values`, shrunk towards zero by their reliability."""
    shrink = space.reliability / np.maximum(space.support, 1)
    scores = values @ space.holds * shrink
    rows = _best(scores, among & (scores > 0), top)
    stability = _stability((_draws(len(values)) * values) @ space.holds[:, rows] * shrink[rows])
    table = space.table.loc[rows, ["n-gram", "domain"]]
    return table.assign(weight=scores[rows], support=space.support[rows], stability=stability).head(top)


def _resampled_cosines(space: WordSpace, row: int, others: np.ndarray) -> np.ndarray:
    """Resamples × `others`: the cosine of their usage with that of one word."""
    holds = space.holds[:, [row, *others]]
    draws = _draws(len(space.texts))
    uses = np.split(holds.indices, holds.indptr[1:-1])
    again = np.array([draws[:, texts] @ space.texts[texts] for texts in uses])  # words × resamples × dimensions
    again /= np.maximum(np.linalg.norm(again, axis=2, keepdims=True), 1e-12)
    return (again[1:] * again[0]).sum(axis=2).T


@functools.lru_cache(2)
def _contexts(space: WordSpace) -> np.ndarray:
    """A unit vector for each word that says which words it stands next to: the model's own, or else word2vec's."""
    has_own = space.fitted is None or hasattr(space.model, "encoder_")
    if has_own:
        names, rows = space.names[: len(space.weights)], space.weights
    else:
        names, rows, _ = word2vec_rows(space.pair, tokenizer=space.tokenizer)
    unit = normalize(rows)
    return normalize(rows_for(space.names, names, unit - unit.mean(axis=0)))


def _leaning_alike(space: WordSpace, row: int, draws: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Draws of the texts × `others`: how far their texts lean to the class of one word's, if that leans at all."""
    surprise = space.class_surprise
    own = space.holds[:, [row]].T @ surprise
    direction = surprise @ own[0]
    direction /= direction.std() + 1e-9
    sureness = np.tanh((space.holds[:, [row]].T @ direction)[0] / np.sqrt(space.support[row] + 1e-9) / 2)
    shrink = space.reliability[others] / np.maximum(space.support[others], 1)
    means = (draws * direction) @ space.holds[:, others] * shrink
    return sureness * CLEAR_LEANING * np.tanh(means / CLEAR_LEANING)


def _nearest(space: WordSpace, row: int, among: np.ndarray, top: int, by: str) -> pd.DataFrame:
    unit = space.unit_vectors("usage" if by == "role" else by)
    trust = np.sqrt(space.reliability)  # noise shrinks a cosine by this root
    cosines = unit @ unit[row]
    scores = cosines * trust
    everyone = np.arange(len(unit))
    if by == "role":
        alike = _contexts(space) @ _contexts(space)[row] * trust
        leaning = _leaning_alike(space, row, np.ones((1, len(space.texts))), everyone)[0]
        scores = scores + CONTEXT_WEIGHT * alike + LEANING_WEIGHT * leaning
    rows = _best(scores, among & (everyone != row), top)
    table = space.table.loc[rows, ["n-gram", "domain"]]
    table = table.assign(cosine=cosines[rows], score=scores[rows], support=space.support[rows])
    if by == "weights":  # they would have to be trained again: that is what `seeds` does
        return table.head(top)
    resampled = _resampled_cosines(space, row, rows) * trust[rows]
    if by == "role":
        leaning = _leaning_alike(space, row, _draws(len(space.texts)), rows)
        resampled = resampled + CONTEXT_WEIGHT * alike[rows] + LEANING_WEIGHT * leaning
        table["good"] = alike[rows] >= GOOD_COSINE
    return table.assign(stability=_stability(resampled)).head(top)


def over_seeds(space: WordSpace, seeds: int, listing: Callable[[WordSpace], pd.DataFrame]) -> pd.DataFrame:
    """The model's list and, for more than one seed, how many of that many fits have each word on theirs."""
    table = listing(space).reset_index(drop=True)
    if seeds > 1:
        others = [listing(space.refitted(step))["n-gram"] for step in range(1, seeds)]
        table[f"seeds of {seeds}"] = 1 + sum(table["n-gram"].isin(other) for other in others)
    return table


def for_each(words: Sequence[str], listing: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    """The lists of several words, one under the other, with a first column `word`."""
    tables = {word: listing(word) for word in words}
    if not tables:
        raise ValueError("Give at least one word.")
    joined = pd.concat(tables, names=["word"]).reset_index("word").reset_index(drop=True)
    first_word, first = next(iter(tables.items()))
    caption = first.attrs["about"].removesuffix(f". {first.attrs['note']}")
    caption = caption.replace(f"“{first_word.strip()}”", ", ".join(f"“{word}”" for word in tables), 1)
    return recorded(joined, **first.attrs | {"about": caption, "note": ""})


def word_neighbours(
    pair: Pair,
    model: WordSource,
    word: Words,
    top: int = 8,
    by: str = "usage",
    bigrams: bool = False,
    seeds: int = 1,
    **parameters: object,
) -> pd.DataFrame:
    """A word's `top` nearest among the source's own words, the target's own, and those that both domains use.

    The parameters and the columns are those of `counterparts`.
    """
    if not isinstance(word, str):
        return for_each(word, lambda one: word_neighbours(pair, model, one, top, by, bigrams, seeds, **parameters))

    def listing(space: WordSpace) -> pd.DataFrame:
        groups = (space.within("source"), space.within("target"), space.within("pivot", "both"))
        usable = space.usable(bigrams)
        return pd.concat([_nearest(space, space.find(word), usable & group, top, by) for group in groups])

    space = word_space(pair, model, **parameters)
    return space.about(over_seeds(space, seeds, listing), f"Nearest to “{word.strip()}” by {by}")


def counterparts(
    pair: Pair,
    model: WordSource,
    word: Words,
    top: int = 10,
    by: str = "role",
    bigrams: bool = False,
    seeds: int = 1,
    **parameters: object,
) -> pd.DataFrame:
    """The other domain's own words that do the job of `word`. A word that both domains use gets the target's.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        A model with word vectors, "word2vec", or your own KeyedVectors.
    word : str or list of str
        A list adds a first column, `word`.
    top : int
        How many to list.
    by : str
        "weights" compares the model's rows for the words, and "usage" its vectors of the texts that have them. "role"
        adds to usage that a word stands in the same contexts, and that its texts lean to the same class.
    bigrams : bool
        Whether pairs of words are listed too.
    seeds : int
        With more than 1, the model is fitted that often, and a column counts the fits that list each word.
    **parameters
        Settings of the model.

    Returns
    -------
    DataFrame
        `n-gram`, its `domain`, its `cosine` with the word, the `score` that ranks it, its `support` in texts, and its
        `stability`. By role, `good` says whether its contexts are like the word's. The caption says if none is.
    """
    if not isinstance(word, str):
        return for_each(word, lambda one: counterparts(pair, model, one, top, by, bigrams, seeds, **parameters))
    space = word_space(pair, model, **parameters)
    side = "source" if space.within("target")[space.find(word)] else "target"

    def listing(space: WordSpace) -> pd.DataFrame:
        return _nearest(space, space.find(word), space.usable(bigrams) & space.within(side), top, by)

    table = over_seeds(space, seeds, listing)
    if table.empty:
        verdict = f"The model has none of the {side}'s own words"
    elif "good" in table and not table.good.any():
        verdict = f"It has no good counterpart: none of these words of the {side} stands in contexts like its own"
    else:
        verdict = f"These are the {side}'s own words"
    return space.about(table, f"Counterparts of “{word.strip()}” by {by}", f"{space.describe(word)} {verdict}")
