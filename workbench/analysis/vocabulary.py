"""The n-grams of the two pools: who uses each, how it is written, and which class it speaks for."""

import itertools
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.analysis.shift import sample
from workbench.features.ngrams import beyond_length, ngrams
from workbench.features.pivots import class_counts
from workbench.pair.pair import Pair, held

OWN = 3  # a word is one domain's own if its texts hold it over this many times as often as the other's do


MOST_TEXTS = 30_000  # of each pool
SPELLED_TEXTS = 500  # of each pool, in which apostrophes are counted
APOSTROPHE = re.compile(r"['’](?<=\w.)(?=\w)")


@held
def pool_texts(pair: Pair) -> list[list[str]]:
    """The source's and the target's unlabeled texts. A target without any gives its test texts instead."""
    return [sample(pool, MOST_TEXTS) for pool in (pair.problem().source, pair.target.unlabeled or pair.target.texts)]


class Vocabulary:
    """Some n-grams, and which texts of the two pools hold each. `pools` are the source's and the target's."""

    def __init__(self, names: Sequence[str], pools: Sequence[sparse.csr_array]) -> None:
        self.names = list(names)
        self.pools = [sparse.csr_array(pool, dtype=np.float32) for pool in pools]  # texts × names
        self.counts = [pool.sum(axis=0).astype(int) for pool in self.pools]
        self.support = self.counts[0] + self.counts[1]

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.names)}

    @cached_property
    def holds(self) -> sparse.csc_array:
        """The texts of both pools × names."""
        return sparse.vstack(self.pools, format="csr").tocsc()

    def domains(self, pivots: Sequence[str]) -> np.ndarray:
        """For each name: "pivot", "source", "target" or "both"."""
        source, target = (count / max(pool.shape[0], 1) for count, pool in zip(self.counts, self.pools, strict=True))
        domains = np.select([source > OWN * target, target > OWN * source], ["source", "target"], "both")
        domains[[self.index[pivot] for pivot in pivots if pivot in self.index]] = "pivot"
        return domains

    def surprise(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """The texts of both pools × columns: each pool's `values`, beyond those usual for that pool and length."""
        return np.vstack([beyond_length(*each) for each in zip(self.pools, values, strict=True)], dtype=np.float32)


@held
def _apostrophes(pair: Pair) -> tuple[set[str], set[str], set[str], set[str]]:
    """The words that mostly stand before an apostrophe, those that mostly follow one, and the bigrams that span one.

    Last come the exceptions: bigrams in which a word that mostly follows one does not, as in "t co" and "vitamin d".
    """
    texts = [text for pool in pool_texts(pair) for text in sample(pool, SPELLED_TEXTS)]
    counts = ngrams([APOSTROPHE.sub(" _ ", text) for text in texts], longest=3)
    spanning = [name.split(" ") for name in counts.frequent(2) if name.count(" ") == 2 and " _ " in name]

    def commoner(marked: list[str], plain: list[str], times: int) -> set[str]:
        return set(itertools.compress(plain, times * counts.frequency(marked) > counts.frequency(plain)))

    firsts = sorted({first for first, _, _ in spanning})
    lasts = sorted({last for _, _, last in spanning})
    before = commoner([f"{word} _" for word in firsts], firsts, 2)
    after = commoner([f"_ {word}" for word in lasts], lasts, 2)
    across = commoner([" ".join(words) for words in spanning], [f"{first} {last}" for first, _, last in spanning], 1)
    plain = [name for name in counts.frequent(2) if name.count(" ") == 1 and not after.isdisjoint(name.split(" "))]
    return before, after, across, set(plain) - across - commoner([f"_ {name}" for name in plain], plain, 2)


def as_written(pair: Pair, names: Iterable[str]) -> list[str]:
    """N-grams as the pair's writers spell them. The paper's tokeniser makes "don t", "t" and "s easy" of
    "don't" and "it's easy", and these are shown as "don’t", "’t" and "’s easy".
    """
    before, after, spanning, exceptions = _apostrophes(pair)
    pieces = before | after | {word for bigram in spanning for word in bigram.split(" ")[1:]}

    def written(name: str) -> str:
        words = name.split(" ")
        if pieces.isdisjoint(words) or name in exceptions:
            return name
        text = "’" + words[0] if words[0] in after else words[0]
        for first, second in itertools.pairwise(words):
            text += ("’" if f"{first} {second}" in spanning or second in after else " ") + second
        return text + "’" if words[-1] in before else text

    return list(map(written, names))


def association(holds: sparse.sparray, surprise: np.ndarray) -> np.ndarray:
    """N-grams × columns: by how many standard errors each column of `surprise` is raised in an n-gram's texts."""
    support = holds.sum(axis=0)
    return holds.T @ surprise / np.sqrt(np.outer(support, surprise.var(axis=0)) + 1e-6).astype(surprise.dtype)


def log_rates(holds: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """N-grams × classes: log₂ of the share of each class's texts that have the n-gram.

    Every share is shrunk towards the n-gram's share of all the texts, by as much as half a text. Adding the same half
    to every class would favour the small ones: a word that no positive text has could seem positive.
    """
    counts = class_counts(holds, y)
    overall = np.maximum(counts.sum(axis=1, keepdims=True), 0.5) / len(y)
    return np.log2((counts + 0.5) / (np.bincount(y) + 0.5 / overall))


def contrasts(weights: np.ndarray) -> np.ndarray:
    """Rows × classes of +1, −1 and 0, which turn a row of weights into one number.

    Two classes share one signed scale, on which the last is positive. With more, a row's number is the lead of its
    best class over the next best.

    >>> contrasts(np.array([[5, 0, 1], [0, 2, 3]])).tolist()
    [[1, 0, -1], [0, -1, 1]]
    """
    n_classes = weights.shape[1]
    if n_classes == 2:
        return np.tile([-1, 1], (len(weights), 1))
    best_first = np.argsort(-weights, axis=1, kind="stable")
    one_hot = np.eye(n_classes, dtype=np.int8)
    return one_hot[best_first[:, 0]] - one_hot[best_first[:, 1]]


def leads(weights: np.ndarray) -> np.ndarray:
    """One number for each row of weights, on the scale of `contrasts`."""
    return (weights * contrasts(weights)).sum(axis=1)


def leaning_words(weights: pd.DataFrame, top: int, columns: tuple[str, str] = ("word", "weight")) -> pd.DataFrame:
    """About 2 × `top` rows of a words × classes table: for each class, the words that lead its rivals by most.

    The result has the two `columns`, for the word and its lead, and `leans`.

    >>> weights = pd.DataFrame({"bad": [2, 0, 0], "neutral": [1, 1, 0], "good": [0, 0, 3]}, ["awful", "okay", "great"])
    >>> leaning_words(weights, 3).values.tolist()
    [['great', 3, 'good'], ['okay', 1, 'neutral'], ['awful', 1, 'bad']]
    >>> leaning_words(weights[["bad", "good"]], 3).values.tolist()
    [['great', 3, 'good'], ['awful', -2, 'bad']]
    """
    word, lead = columns
    values = weights.to_numpy()
    table = pd.DataFrame({word: weights.index, lead: leads(values), "leans": values.argmax(axis=1)})
    strongest_first = table[table[lead] != 0].sort_values(lead, key=abs, ascending=False, kind="stable")
    for_each_class = max(2 * top // weights.shape[1], 1)
    table = strongest_first.groupby("leans").head(for_each_class)
    table = table.sort_values(["leans", lead], ascending=False, ignore_index=True)
    return table.assign(leans=[str(weights.columns[number]) for number in table.leans])
