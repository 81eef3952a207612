"""Several fitted methods as one, which is what the label loop makes of the advised model and its own."""

from typing import Self

import numpy as np
from scipy.special import softmax

from workbench.aliases import Matrix
from workbench.features.problem import Problem
from workbench.methods.base import Method


class Blend(Method):
    """A weighted sum of the log-probabilities of `parts_`, which have the same classes. It is made by `Blend.of`."""

    title = "Label loop's model"

    @classmethod
    def of(cls, parts: list[Method], weights: list[float], bias: np.ndarray) -> Self:
        blend = cls()
        blend.parts_ = parts
        blend.part_weights_ = weights
        blend.intercept_ = bias
        blend.classes_ = parts[0].classes_
        return blend

    def _fit(self, problem: Problem, seed: int) -> None:
        raise TypeError("This model was made from your labels, and cannot be fitted again. Use a LabelLoop.")

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        logits = self.intercept_
        for part, weight in zip(self.parts_, self.part_weights_, strict=True):
            logits = logits + weight * log_probabilities(part, texts)
        return softmax(logits, axis=1)

    def _represent(self, texts: list[str]) -> Matrix:
        return self.parts_[-1].transform(texts)


def log_probabilities(model: Method, texts: list[str]) -> np.ndarray:
    """With a floor, so that a class which one part rules out can still be learned by another."""
    return np.log(model.predict_proba(texts) + 1e-4)
