"""Two methods' right and wrong answers, side by side, on one pair or several."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.aliases import recorded
from workbench.analysis.outcomes import Outcomes
from workbench.analysis.significance import mcnemar
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair


def outcomes(pairs: Pair | Sequence[Pair], first: ModelLike, second: ModelLike) -> pd.DataFrame:
    """A row for each distinct test text of each pair: its `class`, and whether each model got it right.

    `only right` names the model that alone did, if there is one. Its categories are the two models' names.
    The models are those of the first pair, and are fitted again on any others.
    """
    home, *others = [pairs] if isinstance(pairs, Pair) else pairs
    models = home.models.get_two(first, second, taken=["pair", "text", "class", "only right"])
    names = [model.name for model in models]
    parts = []
    for pair in (home, *others):
        both = Outcomes.of(pair, *(one if pair is home else pair.models.get(clone(one.model)) for one in models))
        table = pd.DataFrame({"pair": str(pair), "text": pair.target.texts, "class": both.labels})
        table[names] = np.column_stack([both.first_right, both.second_right])
        table["only right"] = pd.Categorical.from_codes(np.select([both.is_fixed, both.is_broken], [0, 1], -1), names)
        parts.append(table[both.is_distinct])
    table = recorded(pd.concat(parts, ignore_index=True), models=[model.title for model in models])
    return _captioned(table, table, "Distinct test texts, and the answers")


def _names(table: pd.DataFrame) -> list[str]:
    return list(table["only right"].cat.categories)


def _captioned(table: pd.DataFrame, of_outcomes: pd.DataFrame, what: str) -> pd.DataFrame:
    first, *others = list(dict.fromkeys(of_outcomes["pair"])) or [""]
    where = f"{first} and {len(others)} more pairs" if others else first
    models = of_outcomes.attrs.get("models") or _names(of_outcomes)
    return recorded(table, about=f"{what} of {' and '.join(models)}, {where}", pair=where, models=models)


def class_gains(
    pair: Pair | Sequence[Pair] | pd.DataFrame, first: ModelLike = "ae-scl-sr", second: ModelLike = "ae-scl"
) -> pd.DataFrame:
    """By class, the distinct test texts that only one of two models gets right. This is Table 3 of the paper.

    Parameters
    ----------
    pair : Pair, list of Pair, or a table of `outcomes`
    first, second : str or estimator

    Returns
    -------
    DataFrame
        `class`, the model that is the `only right` one, the number of such `texts`, and their `percent` of all.
    """
    table = pair if isinstance(pair, pd.DataFrame) else outcomes(pair, first, second)
    classes = sorted(set(table["class"]), key=str)
    rows = [(name, label, len(cell_texts(table, name, label))) for name in _names(table) for label in classes]
    gains = pd.DataFrame(rows, columns=["only right", "class", "texts"])
    gains["percent"] = 100 * gains.texts / len(table)
    return _captioned(gains, table, "Class gains")


def tests(table: pd.DataFrame) -> pd.DataFrame:
    """Both accuracies and McNemar's p-value for each pair."""
    rows = []
    for pair, part in table.groupby("pair", sort=False):
        right = part[_names(table)]
        p = mcnemar(*right.to_numpy().T)
        rows.append({"pair": pair, "distinct texts": len(right), **right.mean(), "p (McNemar)": p})
    return _captioned(pd.DataFrame(rows), table, "McNemar's test")


def cell_texts(table: pd.DataFrame, method: str, label: object) -> pd.DataFrame:
    """The texts of one class that only `method` gets right."""
    return table.loc[(table["only right"] == method) & table["class"].isin([label]), ["pair", "class", "text"]]
