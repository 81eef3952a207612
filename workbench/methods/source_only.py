"""The classifier of Prediction Propagation, trained on the source alone: the control that the thesis omits."""

from typing import Any

import numpy as np

from workbench.methods.sequence import SIZES, SequenceMethod

GLOBAL_DIM = 8


class SourceOnly(SequenceMethod):
    title = "Source only"
    adapts = False

    def _build(self) -> Any:
        from torch import nn

        from workbench.methods.networks.reader import Reader, SequenceClassifier

        size = SIZES[self.size]
        width = size.m + len(self.classes_) + GLOBAL_DIM
        reader = Reader(width, size.lstm, size.dense, nn.ReLU())
        return SequenceClassifier(len(self.vocabulary_), width, reader, size.dense, len(self.classes_))

    def _train(self, network: Any, lesson: Any, rng: np.random.Generator) -> list[dict[str, float]]:
        from workbench.methods.networks.supervised import fit_classifier

        return fit_classifier("Source classifier", network, lesson, rng)
