"""Why did a model say that? The words, and the inferred pivots, behind one prediction."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import regex
from scipy.special import logsumexp

from workbench.features.problem import as_texts
from workbench.features.text import UNSPACED
from workbench.methods import estimators

MAX_WORDS = 300  # distinct words tried, from the start of the text
PIECE = regex.compile(rf"(?V1)([\w--[{UNSPACED}]]+(?:'\w+)*|[:;=]-?[()]|(?=\S)\X)")  # a word, an emoticon, or any sign


def predictions(model: Any, texts: Iterable[str], probabilities: np.ndarray | None = None) -> pd.DataFrame:
    """Each text with its predicted class and, if the model gives them, the probability of every class."""
    texts = as_texts(texts)
    if probabilities is None and not hasattr(model, "predict_proba"):
        return pd.DataFrame({"text": texts, "predicted": estimators.predict(model, texts)})
    probabilities = model.predict_proba(texts) if probabilities is None else probabilities
    table = pd.DataFrame({"text": texts, "predicted": model.classes_[probabilities.argmax(axis=1)]})
    return table.join(pd.DataFrame(probabilities, columns=[f"p({label})" for label in model.classes_]))


def word_effects(model: Any, text: str, top: int = 12, title: str | None = None) -> pd.DataFrame:
    """How much the predicted class loses when a word is deleted wherever it stands: in log-odds, or else in margin."""
    pieces = PIECE.split(text)  # words stand at the odd positions
    words = list(dict.fromkeys(word.lower() for word in pieces[1::2]))[:MAX_WORDS]
    if not words:
        raise ValueError("There are no words to explain. Type or pick a text.")
    without = ["".join(" " if piece.lower() == word else piece for piece in pieces) for word in words]
    scores, is_probable = estimators.scores(model, [text, *without]), hasattr(model, "predict_proba")
    winner = scores[0].argmax()
    odds = scores[:, winner] - logsumexp(np.delete(scores, winner, axis=1), axis=1)
    table = pd.DataFrame({"word": words, "effect": odds[0] - odds[1:]})
    table = table[(table.effect.abs() > 1e-6) | table.word.map(lambda word: word[0].isalnum())]
    table = table.loc[table.effect.abs().nlargest(top).index].sort_values("effect", ascending=False)
    verdict = f"{title or estimators.title(model)}: {model.classes_[winner]}"
    verdict += f" ({np.exp(scores[0, winner]):.0%})" if is_probable else ""
    table.attrs = {
        "verdict": verdict if table.effect.any() else f"{verdict}, but it knows none of these words",
        "unit": "log-odds" if is_probable else "margin",
    }
    return table.reset_index(drop=True)


def inferred_pivots(model: Any, text: str, top: int = 6) -> pd.DataFrame:
    """The pivots that the text's other words make most likely, against an empty text, and the class each supports."""
    found, usual = model.predict_pivots([text, ""])
    weights = dict(zip(model.features_, model.coef_, strict=False))
    table = pd.DataFrame({"inferred pivot": model.pivots_, "probability": found, "times as likely": found / usual})
    table["supports"] = [model.classes_[weights[pivot].argmax()] if pivot in weights else "" for pivot in model.pivots_]
    return table.nlargest(top, "times as likely").reset_index(drop=True)
