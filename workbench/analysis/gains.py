"""Two methods' right and wrong answers, side by side, on one pair or several."""

from collections.abc import Sequence

import pandas as pd

from workbench.analysis import significance
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.pair import Pair


def outcomes(pairs: Pair | Sequence[Pair], first: str, second: str) -> pd.DataFrame:
    """A row for each test text of each pair: its class, and whether each method got it right."""
    if first == second:
        raise ValueError("Pick two different methods to compare.")
    return pd.concat(
        pd.DataFrame(
            {"pair": str(pair), "text": pair.target.texts, "class": pair.answers}
            | {method: pair.correct(pair.model(method)) for method in (first, second)}
        )
        for pair in ([pairs] if isinstance(pairs, Pair) else pairs)
    ).reset_index(drop=True)


def class_gains(table: pd.DataFrame) -> pd.DataFrame:
    """Of a table of `outcomes`."""
    return significance.class_gains(
        table["class"].to_numpy(), {name: table[name].to_numpy() for name in table.columns[3:]}
    )


def tests(table: pd.DataFrame) -> pd.DataFrame:
    """Both accuracies and McNemar's p-value for each pair, on its distinct texts."""
    rows = []
    for pair, part in table.groupby("pair", sort=False):
        right = part[first_copies(exact_groups(list(part.text)))].iloc[:, 3:]
        p = significance.mcnemar(*right.to_numpy().T)
        rows.append({"pair": pair, "distinct texts": len(right), **right.mean(), "p (McNemar)": p})
    return pd.DataFrame(rows)


def cell_texts(table: pd.DataFrame, method: str, label: object) -> pd.DataFrame:
    """The texts of one class that only `method` gets right."""
    alone = table[method] & (table.iloc[:, 3:].sum(axis=1) == 1)
    return table.loc[alone & (table["class"] == label), ["pair", "class", "text"]]
