"""Why did a model say that? The words, and the inferred pivots, behind one prediction."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import regex

from workbench.methods.ae_scl import AESCL
from workbench.methods.base import Method, as_texts

MAX_WORDS = 300  # distinct words tried, from the start of the text


def predictions(model: Method, texts: Iterable[str], probabilities: np.ndarray | None = None) -> pd.DataFrame:
    """Each text with its predicted class and the probability of every class."""
    texts = as_texts(texts)
    probabilities = model.predict_proba(texts) if probabilities is None else probabilities
    table = pd.DataFrame({"text": texts, "predicted": model.classes_[probabilities.argmax(axis=1)]})
    return table.join(pd.DataFrame(probabilities, columns=[f"p({label})" for label in model.classes_]))


def word_effects(model: Method, text: str, top: int = 12) -> pd.DataFrame:
    """How much the predicted class loses, in log-odds, when a word is deleted wherever it stands."""
    pieces = regex.split(r"(\w+(?:'\w+)*)", text)  # words stand at the odd positions
    words = list(dict.fromkeys(word.lower() for word in pieces[1::2]))[:MAX_WORDS]
    if not words:
        raise ValueError("There are no words to explain. Type or pick a text.")
    without = ["".join(piece for piece in pieces if piece.lower() != word) for word in words]
    probabilities = model.predict_proba([text, *without])
    winner = probabilities[0].argmax()
    odds = np.log(probabilities[:, winner] + 1e-30) - np.log(
        np.delete(probabilities, winner, axis=1).sum(axis=1) + 1e-30
    )
    table = pd.DataFrame({"word": words, "effect": odds[0] - odds[1:]})
    table = table.loc[table.effect.abs().nlargest(top).index].sort_values("effect", ascending=False)
    verdict = f"{model.title}: {model.classes_[winner]} ({probabilities[0, winner]:.0%})"
    table.attrs = {"verdict": verdict if table.effect.any() else f"{verdict}, but it knows none of these words"}
    return table.reset_index(drop=True)


def inferred_pivots(model: AESCL, text: str, top: int = 6) -> pd.DataFrame:
    """The pivots that the text's other words make most likely, against an empty text, and the class each supports."""
    found, usual = model.predict_pivots([text, ""])
    weights = dict(zip(model.features_, model.coef_, strict=False))
    table = pd.DataFrame({"inferred pivot": model.pivots_, "probability": found, "times as likely": found / usual})
    table["supports"] = [model.classes_[weights[pivot].argmax()] if pivot in weights else "" for pivot in model.pivots_]
    return table.nlargest(top, "times as likely").reset_index(drop=True)
