"""Results joined back onto the table that the user brought."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from workbench import progress
from workbench.corpora.domain import Domain
from workbench.corpora.origin import cells, origin_of

BLOCK = 1_000_000  # characters predicted at a time: the n-grams of a block are what takes memory


def with_spellings(model: Any, source: Domain | None) -> Any:
    """A copy of a fitted model that carries the source's spelling of its labels, also when it is saved."""
    model = copy.copy(model)
    if source and source.origin and source.origin.spellings:
        model.spellings_ = source.origin.spellings
    return model


def _in_blocks(predict: Callable[[list[str]], Any], texts: list[str]) -> np.ndarray:
    blocks = np.cumsum([len(text) + 100 for text in texts]) // BLOCK
    starts = [0, *np.flatnonzero(np.diff(blocks)) + 1]
    parts = []
    for start, end in zip(starts, [*starts[1:], len(texts)], strict=True):
        parts.append(predict(texts[start:end]))
        progress.announce("Predicting", int(end), len(texts))
    return np.concatenate(parts)


def predict_table(
    model: Any,
    target: Domain,
    source: Domain | None = None,
    predict_proba: Callable[[list[str]], np.ndarray] | None = None,
) -> pd.DataFrame:
    """Every row and column that `target` was read from, with `predicted` and each class's probability.

    Labels are spelled as in the file of `source`. `predict_proba` stands in for the model's own. A row with no text
    has no prediction. `.attrs` names the "text" and "predicted" columns: a name that is taken gets a number.
    """
    origin, spelling = origin_of(target), getattr(with_spellings(model, source), "spellings_", {})
    texts = cells(origin.table.iloc[:, origin.text])
    distinct = [text for text in dict.fromkeys(texts) if text]
    if predict_proba := predict_proba or getattr(model, "predict_proba", None):
        probabilities = _in_blocks(predict_proba, distinct)
        predicted = model.classes_[probabilities.argmax(axis=1)]
        added = {f"p({spelling.get(label, label)})": probabilities[:, i] for i, label in enumerate(model.classes_)}
    else:
        predicted, added = _in_blocks(model.predict, distinct), {}
    spelled = pd.Series([spelling.get(label, label) for label in predicted.tolist()], dtype=object)
    position = {text: i for i, text in enumerate(distinct)}
    results = pd.DataFrame({"predicted": spelled, **added}).reindex([position.get(text, -1) for text in texts])
    suffix, table = "", origin.table.copy()
    while any(name + suffix in table for name in results):
        suffix = f" {int(suffix or 1) + 1}"
    for name, values in results.items():
        table[f"{name}{suffix}"] = values.infer_objects().array if all(texts) else values.array
    table.attrs = {"text": table.columns[origin.text], "predicted": f"predicted{suffix}"}
    return table
