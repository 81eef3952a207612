"""Two models on the same test texts. Every comparison of two models starts from this table.

An accuracy is of all the rows. A copy of a text is no further evidence, so in counts, intervals, tests and halves the
copies of a text are one text.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from workbench.analysis.significance import Estimate, paired_difference
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.methods import estimators
from workbench.methods.shares import bias_for_shares, none_ruled_out
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair, held, predictions


@dataclass(frozen=True)
class Outcomes:
    """Each array has an entry for each of the target's test texts."""

    labels: np.ndarray
    copies: np.ndarray  # a number that the copies of a text share
    by_first: np.ndarray  # the models' answers
    by_second: np.ndarray

    @classmethod
    def of(cls, pair: Pair, first: NamedModel, second: NamedModel) -> Self:
        return cls(pair.answers, _copies(pair), predictions(pair, first), predictions(pair, second))

    @classmethod
    def at_true_shares(cls, pair: Pair, first: NamedModel, second: NamedModel) -> Self:
        """With the same thresholds for both, so that they differ only in how they rank the texts."""
        answers = [
            at_true_shares(pair, one, estimators.scores(one.model, pair.target.texts)) for one in (first, second)
        ]
        return cls(pair.answers, _copies(pair), *answers)

    @property
    def first_right(self) -> np.ndarray:
        return self.by_first == self.labels

    @property
    def second_right(self) -> np.ndarray:
        return self.by_second == self.labels

    @property
    def is_distinct(self) -> np.ndarray:
        """True for the first copy of each text."""
        return first_copies(self.copies)

    @property
    def is_fixed(self) -> np.ndarray:
        """The distinct texts that only the first model gets right."""
        return self.is_distinct & self.first_right & ~self.second_right

    @property
    def is_broken(self) -> np.ndarray:
        """Those that only the second does."""
        return self.is_distinct & self.second_right & ~self.first_right

    @property
    def in_first_half(self) -> np.ndarray:
        """A random half of the texts, with all their copies. What is found on one half is checked on the other."""
        return (np.random.default_rng(0).permutation(self.copies.max() + 1) % 2 == 0)[self.copies]

    def gain(self, rows: np.ndarray | slice = slice(None)) -> Estimate:
        """The first model's accuracy on these rows minus the second's, with its paired 95% interval."""
        return paired_difference(self.first_right[rows], self.second_right[rows], self.copies[rows])


@held
def _copies(pair: Pair) -> np.ndarray:
    return exact_groups(pair.target.texts)


def at_true_shares(pair: Pair, model: NamedModel, scores: np.ndarray) -> np.ndarray:
    """The answers that these scores of the test texts give if each class wins as many texts as it really has."""
    classes = model.model.classes_
    shares = np.array([pair.target.labels.count(label) for label in classes.tolist()]) / len(scores)
    return classes[(scores + bias_for_shares(scores, none_ruled_out(shares))).argmax(axis=1)]
