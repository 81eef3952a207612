"""What sets some texts apart from the rest, in words: a selection, a region of a map, or a whole domain."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy.special import rel_entr
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from workbench.analysis.vocabulary import as_written
from workbench.corpora.duplicates import essence
from workbench.features.ngrams import ngrams
from workbench.features.problem import as_texts
from workbench.features.text import UNSPACED, is_one_word, predicting, split_text
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair, held

MAX_TEXTS = 500_000
NO_LABEL = "no label"
HELD_OUT, TRAINED_ON = "held out", "trained on"
FLOOR = 5  # texts must hold an n-gram for it to describe any, or the fourth root of their number if that is more
PART_OF_A_WORD = regex.compile(rf"^’|’$|^[{UNSPACED}]$")  # such as "’t", "didn’" or one Chinese character
LEVELS = {"region": 14, "subregion": 4, "spot": 4}  # each with the most parts into which it cuts the level above
SMALLEST = 60  # texts of a region, on average
N_WORDS = 3  # in a name
PROPOSED = 20  # n-grams, at most, that are checked for a name
CHECKED = 3  # standard errors, by which each word of a name must stand out again in the texts that did not choose it


class Tally(NamedTuple):
    """Of some texts."""

    counts: np.ndarray  # how many of them hold each n-gram
    n_texts: int
    n_words: int

    def chance(self, whole: "Tally") -> float:
        """Their share of an n-gram's texts in the `whole`, if it were spread evenly. Long texts hold more of every
        n-gram, so this is their share of the texts or of the words, whichever is the larger.
        """
        return max(self.n_texts / whole.n_texts, self.n_words / whole.n_words)


def evidence(part: Tally, whole: Tally) -> np.ndarray:
    """For each n-gram, by how many standard errors a part of some texts has more of it than chance gives, or else 0.

    It is the root of the binomial likelihood ratio statistic, which rare n-grams do not inflate (Dunning 1993).
    """
    expected = part.chance(whole) * whole.counts.astype(float)
    is_above = part.counts > expected
    here, due, total = part.counts[is_above], expected[is_above], whole.counts[is_above]
    statistic = np.zeros(len(expected))
    statistic[is_above] = 2 * (rel_entr(here, due) + rel_entr(total - here, total - due))
    return np.sqrt(statistic.clip(0))


def _clearest(found: np.ndarray, least: float) -> np.ndarray:
    columns = np.flatnonzero(found > least)
    return columns[np.argsort(-found[columns], kind="stable")]


class Texts:
    """The distinct texts of a `table` that has a column `text`, and the whole words and bigrams that each holds."""

    def __init__(self, pair: Pair, table: pd.DataFrame) -> None:
        if len(table) > MAX_TEXTS:
            raise ValueError(f"{pair} has {len(table):,} texts, and the limit is {MAX_TEXTS:,}. Use smaller pools.")
        essences = pd.Index(map(essence, table.text), object)
        self.essences = essences.unique()
        self.table = table[~essences.duplicated()].reset_index(drop=True)
        with predicting():  # so the counts stay in memory, where the models find them
            self.counts = ngrams(self.table.text.tolist())
        self.lengths = self.counts.counts.sum(axis=1).astype(int) // 2 + 1  # n words make 2n − 1 n-grams
        self.table["length"] = self.lengths
        names = self.counts.frequent(max(FLOOR, round(len(self.table) ** 0.25)))
        written = [name.replace(" ", "") if is_one_word(name) else name for name in as_written(pair, names)]
        whole_words = [both for both in zip(names, written, strict=True) if not PART_OF_A_WORD.search(both[1])]
        self.spellings = np.array(whole_words, object).reshape(-1, 2)
        self.holds = self.counts.binary(self.spellings[:, 0].tolist())
        self.whole = self.tally(self.table.index)
        # Chance rarely gives more than this even to the luckiest of so many n-grams.
        self.beyond_chance = max(np.sqrt(2 * np.log1p(len(whole_words))), CHECKED)

    def rows(self, texts: Iterable[str]) -> np.ndarray:
        """The row of each text, or −1 for one that is not here."""
        return self.essences.get_indexer(list(map(essence, texts)))

    def having(self, query: str) -> np.ndarray:
        """The rows that hold a word, or every bigram of a phrase, or else a sign such as an emoji."""
        words = split_text(query)
        wanted = list(map(" ".join, itertools.pairwise(words))) or words
        if not wanted:
            return np.flatnonzero(self.table.text.str.contains(query, regex=False))
        return np.flatnonzero(self.counts.binary(wanted).sum(axis=1) == len(wanted))

    def tally(self, rows: np.ndarray) -> Tally:
        return Tally(self.holds[rows].sum(axis=0), len(rows), self.lengths[rows].sum())

    def _spelled(self, columns: np.ndarray, most: int) -> list[str]:
        """The first of these n-grams as they are written, but for stop words and any that repeats an earlier word."""
        chosen = []
        used: set[str] = set()
        for name, written in self.spellings[columns[: 10 * most]]:
            if used.isdisjoint(name.split()) and not ENGLISH_STOP_WORDS.issuperset(name.split()):
                chosen.append(written)
                used.update(name.split())
        return chosen[:most]

    def telling(self, rows: np.ndarray, most: int) -> list[str]:
        """The first few n-grams that `describe` is sure of."""
        found = evidence(self.tally(rows), self.whole)
        return self._spelled(_clearest(found, self.beyond_chance), most)

    def _halves(self, rows: np.ndarray) -> list[Tally]:
        return [self.tally(rows[rows % 2 == half]) for half in (0, 1)]

    def _name(self, rows: np.ndarray, around: list[Tally]) -> str | None:
        """Half of the texts propose the words, and the other half checks them. None if no word passes."""
        proposed, checked = map(evidence, self._halves(rows), around)
        best = _clearest(proposed, CHECKED)[:PROPOSED]
        return ", ".join(self._spelled(best[checked[best] > CHECKED], N_WORDS)) or None

    def regions(self, places: np.ndarray) -> pd.DataFrame:
        """For each text, the names of its `LEVELS` of region. Each is a k-means cell on the plane, and is named by what
        tells it from the rest of the region that it lies in.
        """
        names = np.full((len(places), len(LEVELS)), None)
        cells = [np.arange(len(places))]
        for level, most in enumerate(LEVELS.values()):
            parents, cells = cells, []
            for parent in parents:
                n_parts = min(most, len(np.unique(places[parent] @ [1, 1j])) // SMALLEST)
                if n_parts > 1:
                    parts = KMeans(n_parts, random_state=0).fit_predict(places[parent])
                    around = self._halves(parent)
                    for rows in (parent[parts == part] for part in range(n_parts)):
                        names[rows, level] = self._name(rows, around)
                        cells.append(rows)
        return pd.DataFrame(names, columns=list(LEVELS))


def labeled(domain: str, part: str, texts: list[str], labels: Iterable[object] = ()) -> pd.DataFrame:
    return pd.DataFrame({"domain": domain, "text": texts, "class": list(map(str, labels)) or NO_LABEL, "part": part})


@held
def all_texts(pair: Pair) -> Texts:
    """Of the copies of a text, one that is held out stands for all."""
    parts = [
        labeled("target", HELD_OUT, pair.target.texts, pair.target.labels),
        labeled("source", HELD_OUT, *pair.development),
        labeled("source", TRAINED_ON, *pair.training),
        labeled("target", "pool", pair.target.unlabeled),
        labeled("source", "pool", pair.source.unlabeled),
    ]
    return Texts(pair, pd.concat(part for part in parts if len(part)))


def _described(texts: Texts, rows: np.ndarray) -> pd.DataFrame:
    """Every n-gram, in these rows against the others."""
    part = texts.tally(rows)
    others = texts.whole.counts - part.counts
    chance = part.chance(texts.whole)
    ratio = (part.counts + 0.5) / (others + 0.5) * (1 - chance) / chance
    margin = np.exp(1.96 * np.sqrt(1 / (part.counts + 0.5) + 1 / (others + 0.5)))
    table = pd.DataFrame(texts.spellings, columns=["n-gram", "written"])
    table["share"] = part.counts / len(rows)
    table["share of the others"] = others / (len(texts.table) - len(rows))
    table["times as common"] = ratio
    table["low"] = ratio / margin
    table["high"] = ratio * margin
    table["evidence"] = evidence(part, texts.whole)
    table["sure"] = table.evidence > texts.beyond_chance
    return table


def describe(
    pair: Pair, texts: pd.DataFrame | Iterable[str] | None = None, model: ModelLike = "pivot-profiles"
) -> pd.DataFrame:
    """The words and bigrams that set some texts apart from the pair's others, or the two domains from each other.

    Parameters
    ----------
    pair : Pair
    texts : list of str, or a table with a column `text`, optional
        Any texts, such as a region of a `text_map` or an explorer's `selection`. Copies count once.
    model : str or estimator
        Without `texts`, its pivots are marked.

    Returns
    -------
    DataFrame
        A row for each `n-gram`, the clearest first: the `share` of these texts that hold it, and the `share of the
        others`; how many `times as common` it is here, per text or per word, whichever is less, with a 95% interval
        from `low` to `high`; the `evidence` in standard errors, and whether that is `sure`, given how many n-grams
        were tried. For the domains, it has the `source share`, the `target share`, the `domain` in which it surely is
        commoner (else "both"), and whether it `is pivot`. `figures.describe` draws that.
    """
    everything = all_texts(pair)
    if texts is None:
        sides = everything.table.groupby("domain").indices
        source, target = (_described(everything, sides[side]) for side in ("source", "target"))
        table = source.where(source.evidence > 0, target)
        table[["share", "share of the others"]] = source[["share", "share of the others"]]
        table = table.rename(columns={"share": "source share", "share of the others": "target share"})
        table["domain"] = np.select([source.sure, target.sure], ["source", "target"], "both")
        table["is pivot"] = table["n-gram"].isin(pair.models.get(model).pivots)
        what = "What sets the two domains apart"
    else:
        given = as_texts(texts.text if isinstance(texts, pd.DataFrame) else texts)
        if (everything.rows(given) < 0).any():
            everything = Texts(pair, pd.concat([everything.table, pd.DataFrame({"text": given})]))
        rows = np.unique(everything.rows(given))
        if not 0 < len(rows) < len(everything.table):
            raise ValueError(f"Give some texts to describe, and leave some of {pair} to compare them with.")
        table = _described(everything, rows).query("evidence > 0")
        what = f"What sets these {len(rows):,} texts apart"
    return pair.about(table.sort_values("evidence", ascending=False, kind="stable", ignore_index=True), what)
