"""Two methods' right and wrong answers, side by side, on one pair or several."""

from collections.abc import Sequence

import pandas as pd
from sklearn.base import clone

from workbench.analysis import significance
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair

ANSWERS = "Distinct test texts, and the answers"


def _captioned(table: pd.DataFrame, of_outcomes: pd.DataFrame, what: str) -> pd.DataFrame:
    """With the caption of the `outcomes` that it was made from, which now starts with `what`."""
    table.attrs = dict(of_outcomes.attrs)
    if "about" in table.attrs:
        table.attrs["about"] = table.attrs["about"].replace(ANSWERS, what)
    return table


def outcomes(pairs: Pair | Sequence[Pair], first: ModelLike, second: ModelLike) -> pd.DataFrame:
    """A row for each distinct test text of each pair: its class, and whether each model got it right.

    A repeat is no further evidence, so every count and test made from this table is of distinct texts.
    The models are those of the first pair, and are fitted again on any others.
    """
    if first is second or first == second:
        raise ValueError("Pick two different methods to compare.")
    home, *others = [pairs] if isinstance(pairs, Pair) else pairs
    models = home.models.get_all([first, second], taken=["pair", "text", "class"])
    parts = []
    for pair in (home, *others):
        right = {one.name: pair.correct(one if pair is home else clone(one.model)) for one in models}
        table = pd.DataFrame({"pair": str(pair), "text": pair.target.texts, "class": pair.answers} | right)
        parts.append(table[first_copies(exact_groups(pair.target.texts))])
    table = home.about(pd.concat(parts, ignore_index=True), ANSWERS, *models)
    if others:
        table.attrs["about"] += f" and {len(others)} more pairs"
    return table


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
    gains = significance.class_gains(
        table["class"].to_numpy(), {name: table[name].to_numpy() for name in table.columns[3:]}
    )
    return _captioned(gains, table, "Class gains")


def tests(table: pd.DataFrame) -> pd.DataFrame:
    """Both accuracies and McNemar's p-value for each pair."""
    rows = []
    for pair, part in table.groupby("pair", sort=False):
        right = part.iloc[:, 3:]
        p = significance.mcnemar(*right.to_numpy().T)
        rows.append({"pair": pair, "distinct texts": len(right), **right.mean(), "p (McNemar)": p})
    return _captioned(pd.DataFrame(rows), table, "McNemar's test")


def cell_texts(table: pd.DataFrame, method: str, label: object) -> pd.DataFrame:
    """The texts of one class that only `method` gets right."""
    alone = table[method] & (table.iloc[:, 3:].sum(axis=1) == 1)
    return table.loc[alone & table["class"].isin([label]), ["pair", "class", "text"]]
