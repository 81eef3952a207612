"""mSDA-DAN: a domain-adversarial network on the original features and mSDA's (Ganin et al. 2016)."""

import numpy as np
from scipy.special import expit

from workbench.features.ngrams import NGrams, ngrams
from workbench.methods import logistic
from workbench.methods.base import Problem
from workbench.methods.msda import MSDA
from workbench.methods.two_step import original_features

MAX_TARGET = 4000  # the adversary sees this many target texts; mSDA sees them all


class MSDADAN(MSDA):
    """`adaptation` is the constant λ. The label head is the classifier, so `C` plays no part."""

    title = "mSDA-DAN"
    may_be_zero = ("adaptation",)

    hidden: int = 50
    adaptation: float = 0.1
    learning_rate: float = 1e-3
    max_epochs: int = 30
    device: str = "auto"

    def _inputs(self, counts: NGrams) -> tuple[logistic.Matrix, np.ndarray]:
        return counts.binary(self.features_), super()._encode(counts)

    def _fit(self, problem: Problem, seed: int) -> None:
        from workbench.methods.networks.dan import fit_dan
        from workbench.methods.networks.training import pick_device

        self.features_ = original_features(problem.labeled_ngrams, self.min_df)
        self._learn(problem, seed)
        rows = np.random.default_rng(seed).permutation(len(problem.target))[:MAX_TARGET]
        self.weights_, self.history_ = fit_dan(
            self._inputs(problem.labeled_ngrams),
            problem.y,
            self._inputs(ngrams([problem.target[row] for row in rows], self.tokenizer)),
            self.hidden,
            self.adaptation,
            self.learning_rate,
            self.max_epochs,
            seed,
            pick_device(self.device),
        )
        self.coef_, self.intercept_ = self.weights_["label.weight"].T, self.weights_["label.bias"]

    def _encode(self, counts: NGrams) -> np.ndarray:
        weights = np.vstack([self.weights_["original"], self.weights_["induced"]], dtype=float)
        return expit(logistic.logits(list(self._inputs(counts)), weights, self.weights_["bias"]))

    def _blocks(self, counts: NGrams) -> list[logistic.Matrix]:
        return [self._encode(counts)]
