"""Results joined back onto the table that the user brought."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count

import numpy as np
import pandas as pd

from workbench import progress
from workbench.aliases import Classifier, Label
from workbench.corpora.domain import Domain
from workbench.corpora.origin import origin_of

BLOCK = 1_000_000  # characters predicted at a time: the n-grams of a block are what takes memory
OVERHEAD = 100  # what a text counts for in a block, beside its characters


def with_spellings(model: Classifier, source: Domain | None) -> Classifier:
    """A copy of a fitted model that carries the source's spelling of its labels, also when it is saved."""
    model = copy.copy(model)
    if source and source.origin and source.origin.spellings:
        vars(model)["spellings_"] = source.origin.spellings
    return model


def _blocks(texts: list[str]) -> Iterator[list[str]]:
    start = 0
    size = 0
    for end, text in enumerate(texts, 1):
        size += len(text) + OVERHEAD
        if size >= BLOCK or end == len(texts):
            yield texts[start:end]
            progress.announce("Predicting", end, len(texts))
            start = end
            size = 0


def free_suffix(table: pd.DataFrame, names: Iterable[str]) -> str:
    """What to add to the names of new columns, such as " 2", so that none replaces a column of the user's."""
    suffixes = chain([""], map(" {}".format, count(2)))
    return next(suffix for suffix in suffixes if not any(name + suffix in table for name in names))


def predict_table(
    model: Classifier,
    target: Domain,
    source: Domain | None = None,
    predict_proba: Callable[[list[str]], np.ndarray] | None = None,
    *,
    labels: Mapping[str, Label] | None = None,
) -> pd.DataFrame:
    """Every row and column that `target` was read from, with the model's predictions.

    Parameters
    ----------
    model : classifier
        Any fitted classifier of raw texts.
    target : Domain
        The texts to predict.
    source : Domain, optional
        Labels are spelled as in its file.
    predict_proba : callable, optional
        Stands in for the model. The prediction is then the most probable class.
    labels : dict, optional
        The labels that you gave yourself, as {text: label}. Rows with those texts get them in place of a prediction.

    Returns
    -------
    DataFrame
        The table's own columns, then `predicted` (from the model's `predict`) and, if the model has probabilities,
        `p(class)` for each class. With `labels`, the column `labeled by` says "you" or "model". A row with no text
        has no prediction. If the table already has one of these names, the new columns get a number: `predicted 2`.
    """
    origin = origin_of(target)
    texts = origin.texts()
    distinct = [text for text in dict.fromkeys(texts) if text]
    if not distinct:
        raise ValueError(f"{target.name} has no texts to predict.")

    predicted: list[Label] = []
    probabilities = []
    for block in _blocks(distinct):
        if predict_proba:
            probabilities.append(predict_proba(block))
            predicted += model.classes_[probabilities[-1].argmax(axis=1)].tolist()
            continue
        predicted += np.asarray(model.predict(block)).tolist()
        if hasattr(model, "predict_proba"):
            probabilities.append(model.predict_proba(block))
    if labels is not None:
        predicted = [labels.get(text, label) for text, label in zip(distinct, predicted, strict=True)]

    spellings = getattr(with_spellings(model, source), "spellings_", {})
    results = pd.DataFrame({"predicted": [spellings.get(label, label) for label in predicted]}, dtype=object)
    if labels is not None:
        results["labeled by"] = ["you" if text in labels else "model" for text in distinct]
    if probabilities:
        for label, column in zip(model.classes_, np.concatenate(probabilities).T, strict=True):
            results[f"p({spellings.get(label, label)})"] = column

    position_of = {text: position for position, text in enumerate(distinct)}
    results = results.reindex([position_of.get(text, -1) for text in texts])  # -1 gives an empty row
    if all(texts):
        results = results.infer_objects()
    table = origin.table.copy()
    suffix = free_suffix(table, results.columns)
    for name, values in results.items():
        table[f"{name}{suffix}"] = values.array
    table.attrs = {"predicted": f"predicted{suffix}"}
    return table
