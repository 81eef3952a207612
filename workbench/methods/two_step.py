"""The paper's two steps: learn a representation, then classify it joined to the original features."""

from typing import Any

import numpy as np

from workbench import progress
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.tokens import Tokenizer
from workbench.methods import logistic
from workbench.methods.base import Method, Problem

BLOCK = 10_000  # texts scored at a time, which bounds the memory of a wide representation


def original_features(labeled: NGrams, min_df: int) -> list[str]:
    if names := labeled.frequent(min_df):
        return names
    raise ValueError(f"No word occurs in {min_df} or more labeled texts. Add labeled texts, or lower min_df.")


class TwoStep(Method):
    """A subclass writes `_learn` and `_encode`. The original features and the classifier are the same for all."""

    C: float = 0.1
    min_df: int = 5
    tokenizer: Tokenizer | None = None
    random_state: int | None = 0

    def _learn(self, problem: Problem, seed: int) -> None:
        raise NotImplementedError

    def _encode(self, counts: NGrams) -> Any:
        raise NotImplementedError

    def _blocks(self, counts: NGrams) -> list[logistic.Matrix]:
        return [counts.binary(self.features_), self._encode(counts)]

    def _fit(self, problem: Problem, seed: int) -> None:
        self.features_ = original_features(problem.labeled_ngrams, self.min_df)
        self._learn(problem, seed)
        progress.announce("Classifier")
        self.coef_, self.intercept_ = logistic.fit_logistic(self._blocks(problem.labeled_ngrams), problem.y, self.C)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        parts = (ngrams(texts[start : start + BLOCK], self.tokenizer) for start in range(0, len(texts), BLOCK))
        return np.vstack([logistic.probabilities(self._blocks(part), self.coef_, self.intercept_) for part in parts])

    def _represent(self, texts: list[str]) -> Any:
        return self._encode(ngrams(texts, self.tokenizer))
