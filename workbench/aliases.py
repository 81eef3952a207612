"""The types that the whole package shares."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from scipy import sparse

Label: TypeAlias = Hashable  # a class, as the user names it
Matrix: TypeAlias = np.ndarray | sparse.csr_array


class Classifier(Protocol):
    """Any scikit-learn classifier of raw texts. Most also have `predict_proba`, and some `transform`."""

    classes_: np.ndarray
    fit: Callable[..., Self]
    predict: Callable[..., np.ndarray]
    set_params: Callable[..., Self]

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...
