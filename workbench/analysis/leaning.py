"""The words that speak most for each class, from any table of weights."""

import numpy as np
import pandas as pd


def leaning_words(weights: pd.DataFrame, top: int, columns: tuple[str, str] = ("word", "weight")) -> pd.DataFrame:
    """About 2 × `top` rows of a words × classes table: for each class, the words that lead its rivals by most.

    Two classes share one signed scale, on which the last is positive.

    >>> weights = pd.DataFrame({"bad": [2, 0, 0], "neutral": [1, 1, 0], "good": [0, 0, 3]}, ["awful", "okay", "great"])
    >>> leaning_words(weights, 3).values.tolist()
    [['great', 3, 'good'], ['okay', 1, 'neutral'], ['awful', 1, 'bad']]
    >>> leaning_words(weights[["bad", "good"]], 3).values.tolist()
    [['great', 3, 'good'], ['awful', -2, 'bad']]
    """
    (word, value), values, classes = columns, weights.to_numpy(), weights.shape[1]
    ordered, winner = np.sort(values, axis=1), values.argmax(axis=1)
    table = pd.DataFrame({word: weights.index, value: ordered[:, -1] - ordered[:, -2], "leans": winner})
    table = table[table[value] > 0].sort_values(value, ascending=False, kind="stable")
    table = table.groupby("leans").head(max(2 * top // classes, 1))
    if classes == 2:
        table = table.assign(**{value: table[value] * (2 * table.leans - 1)})
    table = table.sort_values(["leans", value], ascending=False, ignore_index=True)
    return table.assign(leans=[str(weights.columns[number]) for number in table.leans])
