"""Why did a model say that? What each n-gram of a text adds to each class's score."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.aliases import Classifier, recorded
from workbench.analysis import spans, vocabulary
from workbench.analysis.contributions import (
    INTERCEPT,
    Contributions,
    LinearScores,
    class_columns,
    contributions,
    linear_scores,
)
from workbench.features.problem import as_texts, label_array
from workbench.methods import estimators
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair

if TYPE_CHECKING:
    from workbench.methods.ae_scl import AESCL


def explain(pair: Pair, model: ModelLike, texts: Iterable[str] | str, *, split: bool = False) -> pd.DataFrame:
    """What each n-gram of each text adds to a model's score for each class.

    For a model that is linear in the n-grams this is exact: the softmax of a text's column sums is its
    `predict_proba` or, if the model has no such probabilities, the sums are its decision function. Any other model is
    explained by deleting each word in turn, which is not exact. `attrs["exact"]` and the caption say which it was.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        Whatever `pair.model` takes.
    texts : list of str, or one str
    split : bool
        Give an n-gram a row for each part of its contribution, and name that in a column `part`: "direct" comes from
        the source's labels, and "adapted" through the representation. Only exact explanations can be split.

    Returns
    -------
    DataFrame
        A row for each text and each of its n-grams that the model reads: `text` (its position in `texts`), `n-gram`,
        and a column for each class, named by its label. Each text starts with a row "(intercept)". After deletion,
        that row holds whatever no single word accounts for. A run of characters is written as ‹␣un›.

    Examples
    --------
    >>> why = explain(Pair("synthetic/novels", "synthetic/gadgets"), "no-da", ["an awful plot"])
    >>> why["n-gram"].tolist(), bool(why.negative[1] > 0)
    (['(intercept)', 'awful'], True)
    """
    named = pair.models.get(model)
    texts = [texts] if isinstance(texts, str) else as_texts(texts)
    if not texts:
        raise ValueError("There are no texts to explain. Give a list of one or more.")
    classes = class_columns(named.model)
    if split:
        linear = linear_scores(named.model, texts)
        if linear is None:
            raise ValueError(f"{named.title} is not linear in the n-grams, so its contributions cannot be split.")
        table, unit, caveat = _in_parts(linear, classes), linear.unit, ""
    else:
        added = contributions(named.model, texts)
        table, unit, caveat = _as_table(added, classes), added.unit, added.caveat
    legend = "A word's weight in the lexicon is the difference between two of these columns."
    recorded(table, legend=legend)
    return say_if_exact(pair.about(table, f"Contributions to the {unit}", named), unit, caveat)


def say_if_exact(table: pd.DataFrame, unit: str, caveat: str) -> pd.DataFrame:
    """Record the unit of a table's weights, and say in its caption if they rest on deletion."""
    caption = f"{table.attrs['about']} ({caveat})" if caveat else table.attrs["about"]
    return recorded(table, about=caption, unit=unit, exact=not caveat)


def _as_table(added: Contributions, classes: pd.Index) -> pd.DataFrame:
    headings = [f"{label} (class)" if label in ("text", "n-gram") else label for label in classes]
    table = pd.DataFrame(added.amounts, columns=pd.Index(headings, dtype=object, tupleize_cols=False), copy=False)
    table.insert(0, "n-gram", pd.array(added.names, dtype="str").take(added.columns))
    table.insert(0, "text", added.rows)
    return table


def _in_parts(linear: LinearScores, classes: pd.Index) -> pd.DataFrame:
    parts = []
    for name, is_adapted in {"direct": False, "adapted": True}.items():
        terms = [replace(term, weights=term.weights * (term.adapted == is_adapted)) for term in linear.terms]
        table = _as_table(replace(linear, terms=terms).contributions(), classes)
        is_intercept = table["n-gram"] == INTERCEPT
        table = table[table.iloc[:, 2:].any(axis=1).mask(is_intercept, not is_adapted)]
        table.insert(2, "part", name, allow_duplicates=True)
        parts.append(table)
    return pd.concat(parts).sort_index(kind="stable", ignore_index=True)


def explain_text(pair: Pair, model: ModelLike, text: str) -> pd.DataFrame:
    """One text, cut into pieces, with what each word adds to the model's answer. `figures.highlighted_text` draws it.

    An n-gram's contribution is shared among its words by their lengths, and among its uses equally.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
    text : str

    Returns
    -------
    DataFrame
        `piece` (the pieces join to the text again), `word` (the piece in lower case; empty between words), `leans`
        (the class that it speaks for) and `weight`. With two classes, a positive weight is for the last. With more, it
        is the lead over the next class. The caption gives the model's answer.
    """
    named = pair.models.get(model)
    [text] = as_texts([text])
    added = contributions(named.model, [text])
    pieces = spans.cut(text)
    shares = spans.spread(text, added.of_text(0))
    table = pd.DataFrame(
        {
            "piece": pieces,
            "word": [piece.lower() if position % 2 else "" for position, piece in enumerate(pieces)],
            "leans": pd.Categorical.from_codes(shares.argmax(axis=1), class_columns(named.model)),
            "weight": vocabulary.leads(shares),
        }
    )
    table.loc[table.weight == 0, "leans"] = None
    table = table[table.piece != ""].reset_index(drop=True)
    recorded(table, pair=str(pair), about=_verdict(named.model, named.title, text, added))
    return say_if_exact(table, added.unit, added.caveat)


def _verdict(model: Classifier, title: str, text: str, added: Contributions) -> str:
    """Such as "No-DA: positive (71%)"."""
    [label] = estimators.predict(model, [text]).tolist()
    verdict = f"{title}: {label}"
    if hasattr(model, "predict_proba"):
        probability = model.predict_proba([text])[0, model.classes_.tolist().index(label)]
        verdict += f" ({probability:.0%})"
    if not added.amounts[1:].any():
        verdict += ", but it knows none of these words"
    return verdict


def predictions(model: Classifier, texts: Iterable[str], probabilities: np.ndarray | None = None) -> pd.DataFrame:
    """A fitted model's answers for some texts.

    Parameters
    ----------
    model : fitted classifier
    texts : list of str
    probabilities : array, texts × classes, optional
        To use instead of the model's own, such as those corrected for class shares. The likeliest class is predicted.

    Returns
    -------
    DataFrame
        `text`, `predicted` (what `model.predict` says) and, if there are probabilities, `p(class)` for each class.
    """
    texts = as_texts(texts)
    if probabilities is not None:
        predicted = label_array(model.classes_[probabilities.argmax(axis=1)].tolist())
    else:
        predicted = estimators.predict(model, texts)
        if hasattr(model, "predict_proba"):
            probabilities = model.predict_proba(texts)
    table = pd.DataFrame({"text": texts, "predicted": predicted})
    if probabilities is None:
        return table
    return table.join(pd.DataFrame(probabilities, columns=[f"p({label})" for label in model.classes_]))


def inferred_pivots(model: "AESCL", text: str, top: int = 6) -> pd.DataFrame:
    """The pivots that a text's other words make most likely, for a fitted AE-SCL or AE-SCL-SR.

    Returns
    -------
    DataFrame
        `inferred pivot`, its `probability`, how many `times as likely` that is as in an empty text, and the class that
        the pivot itself `supports`.
    """
    in_text, in_empty_text = model.predict_pivots([text, ""])
    direct = dict(zip(model.features_, model.coef_, strict=False))
    supports = [model.classes_[direct[pivot].argmax()] if pivot in direct else "" for pivot in model.pivots_]
    table = pd.DataFrame(
        {
            "inferred pivot": model.pivots_,
            "probability": in_text,
            "times as likely": in_text / in_empty_text,
            "supports": supports,
        }
    )
    return table.nlargest(top, "times as likely").reset_index(drop=True)
