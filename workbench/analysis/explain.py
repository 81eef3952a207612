"""Why did a model say that? What each n-gram of a text adds to each class's score."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.aliases import Classifier
from workbench.analysis import leaning, spans
from workbench.analysis.contributions import NOT_EXACT, Contributions, class_columns, contributions
from workbench.features.problem import as_texts, label_array
from workbench.methods import estimators
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair

INTERCEPT = "(intercept)"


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
    added = contributions(named.model, texts)
    if split and not added.exact:
        raise ValueError(f"{named.title} is not linear in the n-grams, so its contributions cannot be split.")
    classes = class_columns(named.model)
    table = _in_parts(added, classes) if split else _as_table(added, added.totals, classes)
    table = pair.about(table, f"Contributions to the {added.unit}", named)
    return say_if_exact(table, added.exact)


def say_if_exact(table: pd.DataFrame, exact: bool) -> pd.DataFrame:
    """Note in a table's `attrs["exact"]`, and in its caption, whether it rests on deletion."""
    table.attrs["exact"] = exact
    if not exact:
        table.attrs["about"] += f" ({NOT_EXACT})"
    return table


def _as_table(added: Contributions, amounts: np.ndarray, classes: pd.Index) -> pd.DataFrame:
    """A row for each entry, and before each text's entries a row for its intercept."""
    texts = np.arange(len(added.intercepts))
    starts = np.searchsorted(added.rows, texts)
    names = pd.array([*added.names, INTERCEPT], dtype="str")
    columns = {
        "text": np.insert(added.rows, starts, texts),
        "n-gram": names.take(np.insert(added.columns, starts, len(added.names))),
    }
    for position, label in enumerate(classes):
        heading = f"{label} (class)" if label in ("text", "n-gram") else label
        columns[heading] = np.insert(amounts[:, position], starts, added.intercepts[:, position])
    headings = pd.Index(list(columns), dtype=object, tupleize_cols=False)
    return pd.DataFrame(dict(enumerate(columns.values())), copy=False).set_axis(headings, axis=1)


def _in_parts(added: Contributions, classes: pd.Index) -> pd.DataFrame:
    direct = _as_table(added, added.direct, classes)
    adapted = _as_table(added, added.adapted, classes)
    is_intercept = direct["n-gram"] == INTERCEPT
    direct = direct[is_intercept | direct.iloc[:, 2:].any(axis=1)]
    adapted = adapted[~is_intercept & adapted.iloc[:, 2:].any(axis=1)]
    direct.insert(2, "part", "direct", allow_duplicates=True)
    adapted.insert(2, "part", "adapted", allow_duplicates=True)
    return pd.concat([direct, adapted]).sort_index(kind="stable", ignore_index=True)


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
            "weight": leaning.leads(shares),
        }
    )
    table.loc[table.weight == 0, "leans"] = None
    table = table[table.piece != ""].reset_index(drop=True)
    table.attrs = {"pair": str(pair), "about": _verdict(named.model, named.title, text, added)}
    return say_if_exact(table, added.exact)


def _verdict(model: Classifier, title: str, text: str, added: Contributions) -> str:
    """Such as "No-DA: positive (71%)"."""
    [label] = estimators.predict(model, [text]).tolist()
    verdict = f"{title}: {label}"
    if hasattr(model, "predict_proba"):
        probability = model.predict_proba([text])[0, model.classes_.tolist().index(label)]
        verdict += f" ({probability:.0%})"
    if not added.totals.any():
        verdict += ", but it knows none of these words"
    return verdict


def word_effects(model: Classifier, text: str, top: int = 12, title: str | None = None) -> pd.DataFrame:
    """The n-grams of one text that weigh most for or against the class that a fitted model predicts.

    Parameters
    ----------
    model : fitted classifier
    text : str
    top : int
        How many n-grams to list. Runs of characters are counted with the words that they stand in.
    title : str, optional
        The model's name in the caption.

    Returns
    -------
    DataFrame
        `word`, and `effect`: what it adds to the predicted class's lead over the next class.
    """
    if not spans.cut(text)[1::2]:
        raise ValueError("There are no words to explain. Type or pick a text.")
    added = contributions(model, [text])
    amounts = added.of_text(0)
    scores = amounts.to_numpy().sum(axis=0) + added.intercepts[0]
    if amounts.empty or any(map(spans.is_characters, amounts.index)):
        amounts = spans.by_word(text, amounts)
    predicted = model.classes_.tolist().index(estimators.predict(model, [text]).tolist()[0])
    scores[predicted] = -np.inf
    effects = amounts[predicted] - amounts[scores.argmax()]
    strongest = effects[effects.abs().nlargest(top).index].sort_values(ascending=False)
    table = pd.DataFrame({"word": strongest.index, "effect": strongest.to_numpy()})
    table.attrs = {"about": _verdict(model, title or estimators.title(model), text, added)}
    table = say_if_exact(table, added.exact)
    table.attrs |= {"verdict": table.attrs["about"], "unit": added.unit}
    return table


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


def inferred_pivots(model: Any, text: str, top: int = 6) -> pd.DataFrame:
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
