"""Which class a row of weights speaks for, and by how much."""

import numpy as np
import pandas as pd


def contrasts(weights: np.ndarray) -> np.ndarray:
    """Rows × classes of +1, −1 and 0, which turn a row of weights into one number.

    Two classes share one signed scale, on which the last is positive. With more, a row's number is the lead of its
    best class over the next best.

    >>> contrasts(np.array([[5, 0, 1], [0, 2, 3]])).tolist()
    [[1, 0, -1], [0, -1, 1]]
    """
    n_classes = weights.shape[1]
    if n_classes == 2:
        return np.tile([-1, 1], (len(weights), 1))
    best_first = np.argsort(-weights, axis=1, kind="stable")
    one_hot = np.eye(n_classes, dtype=np.int8)
    return one_hot[best_first[:, 0]] - one_hot[best_first[:, 1]]


def leads(weights: np.ndarray) -> np.ndarray:
    """One number for each row of weights, on the scale of `contrasts`."""
    return (weights * contrasts(weights)).sum(axis=1)


def leaning_words(weights: pd.DataFrame, top: int, columns: tuple[str, str] = ("word", "weight")) -> pd.DataFrame:
    """About 2 × `top` rows of a words × classes table: for each class, the words that lead its rivals by most.

    The result has the two `columns`, for the word and its lead, and `leans`.

    >>> weights = pd.DataFrame({"bad": [2, 0, 0], "neutral": [1, 1, 0], "good": [0, 0, 3]}, ["awful", "okay", "great"])
    >>> leaning_words(weights, 3).values.tolist()
    [['great', 3, 'good'], ['okay', 1, 'neutral'], ['awful', 1, 'bad']]
    >>> leaning_words(weights[["bad", "good"]], 3).values.tolist()
    [['great', 3, 'good'], ['awful', -2, 'bad']]
    """
    word, lead = columns
    values = weights.to_numpy()
    table = pd.DataFrame({word: weights.index, lead: leads(values), "leans": values.argmax(axis=1)})
    strongest_first = table[table[lead] != 0].sort_values(lead, key=abs, ascending=False, kind="stable")
    for_each_class = max(2 * top // weights.shape[1], 1)
    table = strongest_first.groupby("leans").head(for_each_class)
    table = table.sort_values(["leans", lead], ascending=False, ignore_index=True)
    return table.assign(leans=[str(weights.columns[number]) for number in table.leans])
