"""Scores of predictions against labels."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from workbench.aliases import Label

UNEQUAL = 1.25  # classes count as unequal when the largest is this many times the smallest


class NoTargetLabels(ValueError):
    """Something was to be scored on a target that has no labels. Its argument is the target's name."""

    def __str__(self) -> str:
        return f"{self.args[0]} has no labeled texts to score against. The notebook “Your data” works without any."


def class_scores(labels: Sequence[Label], predicted: Sequence[Label]) -> dict[str, float]:
    """What accuracy hides when the classes are unequal: macro-F1, each class's recall, and the majority baseline.

    With equal classes the result is empty.
    """
    classes = sorted(set(labels), key=str)
    number_of = {label: number for number, label in enumerate(classes)}
    truth = [number_of[label] for label in labels]
    guesses = [number_of.get(label, -1) for label in predicted]
    sizes = np.bincount(truth)
    if sizes.max() < UNEQUAL * sizes.min():
        return {}
    _, recalls, f1, _ = precision_recall_fscore_support(truth, guesses, labels=range(len(classes)), zero_division=0)
    scores = {"macro-F1": f1.mean()}
    for label, recall in zip(classes, recalls, strict=True):
        scores[f"recall: {label}"] = recall
    scores["majority baseline"] = sizes.max() / len(truth)
    return scores
