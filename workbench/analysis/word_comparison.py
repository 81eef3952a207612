"""Two models' words side by side: whose neighbours changed, and whether similar pivots draw their words together."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.preprocessing import normalize

from workbench.aliases import recorded
from workbench.analysis.significance import mean_interval
from workbench.analysis.vocabulary import as_written, association, pool_texts
from workbench.analysis.word_space import WordSource, WordSpace, word_space
from workbench.analysis.words import MAX_WORDS, commonest
from workbench.features.text import tokenize
from workbench.features.vectors import rows_for, skip_gram
from workbench.pair.pair import Pair

GROUPS = ("most similar pivot", "least similar pivot")


def _spaces(pair: Pair, first: WordSource, second: WordSource, **parameters: object) -> dict[str, WordSpace]:
    one, other = (word_space(pair, model, **parameters) for model in (first, second))
    if one is other:
        raise ValueError("Pick two different models to compare.")
    return {one.title: one, other.title + " (second)" * (one.title == other.title): other}


def _unit(space: WordSpace, names: list[str], by: str) -> np.ndarray:
    return normalize(space.vectors(by)[[space.index[name] for name in names]])


def word_overlap(
    pair: Pair,
    first: WordSource = "ae-scl",
    second: WordSource = "ae-scl-sr",
    top: int = 10,
    words: int = 1000,
    by: str = "usage",
    **parameters: object,
) -> pd.DataFrame:
    """For the commonest words that both models have, the share of its `top` nearest that they agree on.

    The most changed word comes first. Neighbours are sought among these words, by cosine.
    """
    spaces = _spaces(pair, first, second, **parameters)
    one, other = spaces.values()
    table = one.table.loc[commonest(one, MAX_WORDS if 3 <= words <= MAX_WORDS else words)]
    table = table[table["n-gram"].isin(other.names)][:words].reset_index(drop=True)
    names = table["n-gram"].to_numpy(object)
    if not 0 < top < len(names):
        raise ValueError(f"The two models share {len(names):,} words, so top must be from 1 to one fewer, not {top}.")
    written = np.array(as_written(pair, names), object)
    nearest = {}
    for title, space in spaces.items():
        unit = _unit(space, list(names), by)
        cosines = unit @ unit.T
        np.fill_diagonal(cosines, -np.inf)
        nearest[title] = written[np.argsort(-cosines, axis=1, kind="stable")[:, :top]]
    table.insert(2, "overlap", [len(set(a) & set(b)) / top for a, b in zip(*nearest.values(), strict=True)])
    table = table.assign(**{f"nearest: {title}": list(map(", ".join, found)) for title, found in nearest.items()})
    table = table.sort_values("overlap", kind="stable").reset_index(drop=True)
    chance = top / (len(names) - 1)
    note = f"{len(names):,} words by {by}: mean overlap {table.overlap.mean():.2f}, and {chance:.2f} by chance"
    about = f"Neighbours under {' and '.join(spaces)}, {pair}, the most changed word first. {note}"
    return recorded(table, models=list(spaces), pair=str(pair), about=about, note=note)


def _followers(space: WordSpace, pivots: list[str], names: list[str], size: int) -> dict[str, list[str]]:
    """Each word goes to the pivot that it most shares texts with, and each pivot keeps its `size` surest.

    Only counts decide, so neither model has a say, and no word serves two pivots.
    """
    held, words = ([space.index[name] for name in part] for part in (pivots, names))
    surprise = space.surprise([pool[:, held].toarray() for pool in space.pools])
    z = association(space.holds[:, words], surprise)
    z *= np.sqrt(space.reliability[words, None])
    table = pd.DataFrame({"word": names, "pivot": np.array(pivots)[z.argmax(axis=1)], "z": z.max(axis=1)})
    return table.sort_values("z", ascending=False).groupby("pivot").head(size).groupby("pivot").word.agg(list).to_dict()


def pivot_gathering(
    pair: Pair, first: WordSource = "ae-scl", second: WordSource = "ae-scl-sr", size: int = 5, **parameters: object
) -> pd.DataFrame:
    """Do the non-pivots of similar pivots come together (Ziser & Reichart 2017, section 3.3)?

    A row is a pivot with its most or its least similar one, as judged by skip-gram vectors that no model has seen.
    Under each model it has the mean cosine between the rows of their non-pivots, as a percentile among all pairs of
    pivots: 50 is chance. Pivots that share a word are never paired.
    """
    spaces = _spaces(pair, first, second, **parameters)
    if not (leader := next((space for space in spaces.values() if space.within("pivot").any()), None)):
        raise ValueError(f"Neither {' nor '.join(spaces)} has pivots. Make one of them AE-SCL, AE-SCL-SR or SCL-MI.")
    pivots = list(leader.table["n-gram"][leader.within("pivot")])
    plain = [s.table["n-gram"][s.usable(bigrams=False) & ~s.within("pivot")] for s in spaces.values()]
    names = sorted(set(plain[0]).intersection(plain[1]).difference(*map(str.split, pivots)))
    followers = _followers(leader, pivots, names, size) if names else {}
    judge = skip_gram([tokenize(texts, leader.tokenizer) for texts in pool_texts(pair)], pivots)
    pivots = [pivot for pivot in pivots if pivot in followers and pivot in judge[0]]
    apart = np.array([[set(a.split()).isdisjoint(b.split()) for b in pivots] for a in pivots])
    if len(pivots) < 4 or not apart.any(axis=1).all():
        raise ValueError(f"Only {len(pivots)} pivots have non-pivots of their own in both models. Use more pivots.")
    meaning = rows_for(pivots, *judge)
    meaning = normalize(meaning - meaning.mean(axis=0))
    similarity = np.where(apart, meaning @ meaning.T, np.nan)
    partners = dict(zip(GROUPS, (np.nanargmax(similarity, axis=1), np.nanargmin(similarity, axis=1)), strict=True))
    rows = {(group, *sorted(both)): None for group, found in partners.items() for both in enumerate(found.tolist())}
    group, left, right = map(list, zip(*rows, strict=True))
    table = pd.DataFrame({"group": group, "pivot": np.array(pivots)[left], "other pivot": np.array(pivots)[right]})
    table["similarity"] = similarity[left, right]
    for title, space in spaces.items():
        centre = _unit(space, [word for pivot in pivots for word in followers[pivot]], "weights").mean(axis=0)
        means = np.array([_unit(space, followers[pivot], "weights").mean(axis=0) for pivot in pivots]) - centre
        closeness = means @ means.T
        table[title] = stats.percentileofscore(closeness[apart], closeness[left, right], kind="mean")
    for column, side in (("its non-pivots", "pivot"), ("the other's", "other pivot")):
        table[column] = [", ".join(followers[pivot]) for pivot in table[side]]
    table = table.sort_values("similarity", ascending=False, ignore_index=True)
    about = f"How close two pivots' non-pivots lie under {' and '.join(spaces)}, as a percentile, {pair}"
    return recorded(table, models=list(spaces), pair=str(pair), about=about)


def gathering_summary(table: pd.DataFrame) -> pd.DataFrame:
    """The mean percentile of each group under each model, and the second's lead, with 95% t-intervals over pairs."""
    first, second = table.attrs["models"]
    rows = [
        (group, name, len(part), *mean_interval(values.to_numpy()))
        for group in GROUPS
        for part in [table[table.group == group]]
        for name, values in ((first, part[first]), (second, part[second]), ("difference", part[second] - part[first]))
    ]
    summary = pd.DataFrame(rows, columns=["group", "model", "pairs", "percentile", "low", "high"])
    summary.attrs = table.attrs
    return summary
