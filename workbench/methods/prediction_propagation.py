"""Prediction Propagation (Bakker 2019, chapter 3)."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from workbench import progress
from workbench.cache import fingerprint, remember
from workbench.features.sequences import UNKNOWN, to_ids, word_lists
from workbench.methods.base import Problem, as_texts
from workbench.methods.sequence import SIZES, SequenceMethod

PHASES = (1, 2, 3, 4, 5)


class PredictionPropagation(SequenceMethod):
    """Reconstruct each word from its `k` neighbours on either side, the predicted class, and `global_dim` (l) more
    numbers about the whole text. The gradient of that loss teaches the classifier about the target.

    Each finished phase is cached, so an interrupted fit resumes after the last one.
    `stop_gradient` is the ablation of section 4.3: the reconstruction loss no longer passes through ŷ.
    """

    title = "Prediction Propagation"
    choices = SequenceMethod.choices | {"softmax": ("sampled", "full")}
    may_be_zero = ("global_dim",)

    k: int = 3
    global_dim: int = 8
    softmax: str = "sampled"
    stop_gradient: bool = False

    def _build(self) -> Any:
        from workbench.methods.networks.propagation import Propagator

        size, shape = SIZES[self.size], (len(self.vocabulary_), len(self.classes_))
        return Propagator(*shape, self.k, size.m, self.global_dim, size.lstm, size.dense, size.filters)

    def _phase(self, phase: int, lesson: Any) -> tuple[dict[str, np.ndarray], list[dict[str, float]], float]:
        from workbench.methods.networks.propagation import run_phase, word_accuracy, word_frequencies
        from workbench.methods.networks.training import load_weights, seeded, weights_of

        with seeded(lesson.seed * len(PHASES) + phase) as rng:  # its own seed, so resuming changes nothing
            network = self._build().to(lesson.device)
            if phase == 1:
                frequencies = word_frequencies(lesson.source, len(self.vocabulary_), lesson.device)
                network.word_bias.data.copy_((frequencies + 1e-5).log())
            else:
                load_weights(network, self.phase_weights_[-1])
            history = run_phase(network, phase, lesson, self.softmax == "sampled", self.stop_gradient, rng)
            return weights_of(network), history, word_accuracy(network, lesson, uninformed=phase == 1)

    def _fit(self, problem: Problem, seed: int) -> None:
        lesson = self._lesson(problem, seed)
        key = self._key(lesson)
        self.phase_weights_: list[dict[str, np.ndarray]] = []
        self.history_, self.measurements_ = [], {}
        for phase in PHASES:
            self.weights_, history, words = remember(
                "phase", fingerprint(key, phase), partial(self._phase, phase, lesson)
            )
            self.phase_weights_.append(self.weights_)
            self.history_ += [{"phase": phase, **epoch} for epoch in history]
            self.measurements_[f"word accuracy after phase {phase}"] = words
            progress.announce("Phases", phase, len(PHASES), model=self)

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        texts = as_texts(texts)
        return {
            f"phase {phase}": softmax(self._apply("forward", texts, weights), axis=1)
            for phase, weights in enumerate(self.phase_weights_[1:], start=2)  # phase 1 has no classifier
        }

    def fill_blank(self, before: str, after: str, y_hat: Iterable[float]) -> pd.Series:
        """The probability of each word between `before` and `after`, were the classifier to say `y_hat`."""
        import torch

        left, right = word_lists([before, after], self.max_length, self.tokenizer)
        network, device = self._restore(self.weights_)
        ids = torch.as_tensor(to_ids([[*left, "", *right]], self.vocabulary_), device=device).long()
        with torch.no_grad():
            codes = network.codes(ids, torch.tensor([list(y_hat)], dtype=torch.float32, device=device))
            logits = network.decode(codes[len(left)]).cpu().numpy()
        return pd.Series(softmax(logits), self.vocabulary_).iloc[UNKNOWN + 1 :].sort_values(ascending=False)

    def word_polarity(self) -> pd.Series:
        """How much a word's logit rises as ŷ moves from the first class to the last: the embedding's ŷ columns."""
        columns = self.weights_["embedding.weight"][:, SIZES[self.size].m :][:, : len(self.classes_)]
        polarity = pd.Series(columns[:, -1] - columns[:, 0], self.vocabulary_).iloc[UNKNOWN + 1 :]
        return polarity - polarity.median()
