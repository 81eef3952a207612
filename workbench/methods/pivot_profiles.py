"""Pivot profiles: structural correspondence by counting, with nothing to train but the classifier.

1. N-grams.     Every n-gram that `floor` texts of either pool have, the pivots too.
2. Surprise.    How much a pivot stands out in a text, beyond what is usual for a text of that pool and that length.
3. Profiles.    An n-gram's profile has, for each pivot, the sum of that surprise over the texts that hold the n-gram.
4. No giveaway. "great product" always goes with "great", which says nothing. Such entries are set to 0.
5. Classifier.  A text is its tf-idf row times the profiles. Logistic regression reads those, a column a pivot.

A column depends on no other pivot. So an edit of the list refits only the classifier, and an n-gram's weight is an
exact sum with one part for each pivot. The idea is close to Distributional Correspondence Indexing (Moreo, Esuli and
Sebastiani 2016), which keeps a table for each domain where this has one for both.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypedDict

import numpy as np
from scipy import sparse
from scipy.special import softmax

from workbench import progress
from workbench.features.ngrams import NGrams, beyond_length, inverse_frequencies, ngrams, tfidf
from workbench.features.pivots import Pivots, split_features
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer
from workbench.methods.base import Method, Term, summed
from workbench.methods.baselines import Tfidf
from workbench.methods.logistic import fit_logistic

SHRINK = 2 / 3  # a sum over n texts is divided by n to this power: at 1 rare n-grams are noise, at 0 common ones rule
SAMPLE = 4000  # texts of each pool, on which a column is standardised
AMPLE = 5000  # unlabeled texts for each class. With fewer, the profiles are noisy, and tf-idf gets a say


class Direct(TypedDict):
    names: list[str]
    idf: np.ndarray
    weights: np.ndarray  # n-grams × classes
    bias: np.ndarray


class Column(NamedTuple):
    """One pivot's. It is scaled so that the pools' texts have a standard deviation of 1 on it."""

    profile: np.ndarray  # for each n-gram
    centre: float  # the mean of the pools' texts
    labeled: np.ndarray  # for each labeled text, less the centre


class Profiler:
    """The counts that all of a problem's profiles come from. It works out each pivot's column once."""

    def __init__(self, problem: Problem, floor: int) -> None:
        self.problem = problem
        self.counted = (problem.source_ngrams, problem.target_ngrams)
        self.names = sorted({name for pool in self.counted for name in pool.frequent(floor)})
        counts = [pool.tally(self.names) for pool in self.counted]
        self.holds = [pool.sign() for pool in counts]
        self.idf = inverse_frequencies(sparse.vstack(counts, format="csr"))
        evenly_spaced = [pool[:: 1 + pool.shape[0] // (SAMPLE + 1)] for pool in counts]
        self.sample = tfidf(sparse.vstack(evenly_spaced, format="csr"), self.idf)
        self.labeled = self.rows(problem.labeled_ngrams)
        self.rows_with = defaultdict(list)  # for each word, the n-grams that have it
        for row, name in enumerate(self.names):
            for word in name.split(" "):
                self.rows_with[word].append(row)
        self._columns: dict[str, Column] = {}

    def rows(self, counts: NGrams) -> sparse.csr_array:
        """Texts × `names`: sublinear tf-idf, in rows of unit length."""
        return tfidf(counts.tally(self.names), self.idf)

    def columns(self, pivots: Sequence[str]) -> list[np.ndarray]:
        """For each field of `Column`, an array whose last axis is the pivots."""
        new = [pivot for pivot in pivots if pivot not in self._columns]
        if new:
            profiles = self._profiles(new)
            in_pools = self.sample @ profiles
            spread = in_pools.std(axis=0) + np.float32(1e-12)
            centres = in_pools.mean(axis=0) / spread
            profiles /= spread
            labeled = self.labeled @ profiles - centres
            self._columns.update(zip(new, map(Column, profiles.T.copy(), centres, labeled.T), strict=True))
        return [np.array(field).T for field in zip(*(self._columns[pivot] for pivot in pivots), strict=True)]

    def _profiles(self, pivots: list[str]) -> np.ndarray:
        """`names` × `pivots`."""
        sums = np.zeros((len(self.names), len(pivots)), np.float32)
        for pool, holds in zip(self.counted, self.holds, strict=True):
            lengths = holds.sum(axis=1)[:, None]
            stands_out = pool.binary(pivots).toarray() / np.sqrt(lengths + 1)  # more so in a short text
            sums += holds.T @ beyond_length(holds, stands_out)
        support = self.holds[0].sum(axis=0) + self.holds[1].sum(axis=0)
        profiles = sums / support[:, None] ** np.float32(SHRINK)
        for column, pivot in enumerate(pivots):
            giveaways = [row for word in pivot.split(" ") for row in self.rows_with[word] if self.names[row] != pivot]
            profiles[giveaways, column] = 0
        return profiles

    @cached_property
    def direct(self) -> Direct | None:
        """tf-idf's own classifier, with its weights cut to its say. None if the pools are ample."""
        problem = self.problem
        say = 1 - (len(problem.source) + len(problem.target)) / (AMPLE * (problem.y.max() + 1))
        if say <= 0 or not problem.labeled_ngrams.frequent(Tfidf.min_df):
            return None
        model = Tfidf(tokenizer=problem.tokenizer).fit(problem.texts, problem.y)
        return Direct(names=model.features_, idf=model.idf_, weights=say * model.coef_, bias=say * model.intercept_)


class PivotProfiles(Method):
    """Describe each n-gram by how it goes with each pivot in the pools, and classify a text by its n-grams' profiles.

    With fewer than 5,000 unlabeled texts for each class, tf-idf's scores are added: the more, the fewer there are.

    Examples
    --------
    >>> import workbench as wb
    >>> novels, gadgets = wb.synthetic_pair()
    >>> model = PivotProfiles(pivots=["great", "awful"]).fit(novels.texts, novels.labels, novels, gadgets)
    >>> model.predict(["reliable", "defective"]).tolist()
    ['positive', 'negative']
    """

    pivots: Pivots = None
    n_pivots: int = 100
    floor: int = 10
    C: float = 0.01
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _fit(self, problem: Problem, seed: int) -> None:
        progress.announce("Pivots")
        pivots, _ = split_features(problem, self, seed)
        self.fit_columns(Profiler(problem, self.floor), pivots)

    def fit_columns(self, profiler: Profiler, pivots: list[str]) -> None:
        """All that is left to do after an edit of the pivots."""
        self.pivots_ = pivots
        self.names_ = profiler.names
        self.idf_ = profiler.idf
        self.profiles_, self.centre_, labeled = profiler.columns(pivots)
        self.direct_ = profiler.direct
        self.coef_, bias = fit_logistic([labeled], profiler.problem.y, self.C)
        self.intercept_ = bias - self.centre_ @ self.coef_ + (self.direct_["bias"] if self.direct_ else 0)

    def _encode(self, counts: NGrams) -> np.ndarray:
        return tfidf(counts.tally(self.names_), self.idf_) @ self.profiles_ - self.centre_

    def ngram_weights(self) -> np.ndarray:
        """`names_` × classes: for each n-gram, the sum over the pivots of its profile times the pivot's coefficient."""
        return self.profiles_ @ self.coef_.astype(np.float32)

    def linear_terms(self, texts: list[str]) -> list[Term]:
        counts = ngrams(texts, self.tokenizer)
        terms = [Term(self.names_, tfidf(counts.tally(self.names_), self.idf_), self.ngram_weights(), adapted=True)]
        if self.direct_:
            names = self.direct_["names"]
            terms.append(Term(names, tfidf(counts.tally(names), self.direct_["idf"]), self.direct_["weights"]))
        return terms

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(self.intercept_ + summed(self.linear_terms(texts)), axis=1)

    def word_rows(self, pools: list[list[str]]) -> tuple[list[str], np.ndarray]:
        return self.names_, self.profiles_
