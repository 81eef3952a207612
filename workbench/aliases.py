"""The types that the whole package shares."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, Self, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd
from scipy import sparse

Label: TypeAlias = Hashable  # a class, as the user names it
Fields: TypeAlias = dict[str, Any]  # values of mixed types by name: parameters, a table's row, a JSON object
Matrix: TypeAlias = np.ndarray | sparse.csr_array


class Classifier(Protocol):
    """Any scikit-learn classifier of raw texts. Most also have `predict_proba`, and some `transform`."""

    classes_: np.ndarray
    fit: Callable[..., Self]
    predict: Callable[..., np.ndarray]
    set_params: Callable[..., Self]

    def get_params(self, deep: bool = True) -> Fields: ...


class Record(TypedDict, total=False):
    """All that a table's `attrs` may hold: what made it, for its caption and its figure. Its data are its columns."""

    about: str  # the caption
    pair: str
    models: list[str]  # their titles
    note: str  # a sentence to go under a figure's title
    legend: str  # and one to go under the table
    provenance: str
    exact: bool  # False for an explanation by deletion
    unit: str  # of its weights: "log-odds" or "margin"
    axes: list[str]  # of a map
    measures: list[dict[str, float]]  # of a map, one for each of the models


def recorded(table: pd.DataFrame, **record: Unpack[Record]) -> pd.DataFrame:
    """The same table, with these entries in its `attrs`."""
    table.attrs |= record
    return table
