"""Scores of predictions against labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from workbench.aliases import Label
from workbench.features.problem import label_array
from workbench.methods import estimators
from workbench.pair.models import NamedModel

UNEQUAL = 1.25  # classes count as unequal when the largest is this many times the smallest


class NoTargetLabels(ValueError):
    """Something was to be scored on a target that has no labels. Its argument is the target's name."""

    def __str__(self) -> str:
        return f"{self.args[0]} has no labeled texts to score against. The notebook “Your data” works without any."


def are_unequal(labels: Sequence[Label]) -> bool:
    sizes = Counter(labels).values()
    return max(sizes) >= UNEQUAL * min(sizes)


def class_scores(labels: Sequence[Label], predicted: Sequence[Label]) -> dict[str, float]:
    """What accuracy hides when the classes are unequal: macro-F1, each class's recall, and the majority baseline."""
    classes = sorted(set(labels), key=str)
    number_of = {label: number for number, label in enumerate(classes)}
    truth = [number_of[label] for label in labels]
    guesses = [number_of.get(label, -1) for label in predicted]
    _, recalls, f1, sizes = precision_recall_fscore_support(truth, guesses, labels=range(len(classes)), zero_division=0)
    scores = {"macro-F1": f1.mean()}
    for label, recall in zip(classes, recalls, strict=True):
        scores[f"recall: {label}"] = recall
    scores["majority baseline"] = sizes.max() / len(truth)
    return scores


def area_under_curve(labels: Sequence[Label], scores: np.ndarray, classes: Sequence[Label]) -> float:
    """The AUC of texts × `classes`. With more than two, it is the mean of each class against the rest."""
    if len(classes) == 2:
        scores, classes = np.diff(scores), classes[1:]
    areas = []
    for label, of_class in zip(classes, scores.T, strict=True):
        is_of_class = [one == label for one in labels]
        if any(is_of_class) and not all(is_of_class):
            areas.append(roc_auc_score(is_of_class, of_class))
    return float(np.mean(areas)) if areas else np.nan


def accuracy_rows(
    models: list[tuple[NamedModel, bool]], tests: dict[str, tuple[list[str], list[Label]]]
) -> pd.DataFrame:
    """The table of `Pair.accuracies`. Each model comes with whether it may be tested on the source."""
    is_lopsided = any(are_unequal(labels) for _, labels in tests.values())
    classes = sorted({label for _, labels in tests.values() for label in labels}, key=str)
    rows = []
    for named, is_held_out in models:
        for side, (texts, labels) in tests.items():
            if side == "source" and not is_held_out:
                continue
            predicted = named.predict(texts).tolist()
            accuracy = np.mean(label_array(predicted) == label_array(labels))
            row = {"method": named.name, "tested on": side, "accuracy": accuracy, "texts": len(texts), "AUC": np.nan}
            if estimators.has_scores(named.model):
                scores = estimators.scores(named.model, texts)
                row["AUC"] = area_under_curve(labels, scores, named.model.classes_.tolist())
            row |= {f"predicted: {label}": predicted.count(label) / len(texts) for label in classes}
            rows.append(row | (class_scores(labels, predicted) if is_lopsided else {}))
    return pd.DataFrame(rows, columns=None if rows else ["method", "tested on", "accuracy", "texts"])
