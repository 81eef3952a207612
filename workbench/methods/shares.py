"""Class shares that the user knows."""

import copy
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from workbench.methods.base import Method
from workbench.methods.pseudo_labels import bias_for_shares


def share_vector(shares: Mapping[Any, float], classes: np.ndarray) -> np.ndarray:
    """{label: share} in the order of `classes`, scaled to add up to 1.

    A label may be given as text, in any case. One class may be left out, and gets the rest.

    >>> share_vector({"Spam": 10, "ham": 30}, np.array(["ham", "spam"]))
    array([0.75, 0.25])
    """
    given = dict(shares)
    spelled = {str(label).casefold(): share for label, share in given.items()}
    found = [given.get(label, spelled.get(str(label).casefold())) for label in classes.tolist()]
    vector, missing = np.array(found, float), found.count(None)
    if missing == 1:
        vector[found.index(None)] = 1 - np.nansum(vector)
    if len(given) != len(found) - missing or not (np.isfinite(vector) & (vector > 0)).all():
        raise ValueError(f"class_shares needs a positive share for each of {classes.tolist()}, not {given}.")
    return vector / vector.sum()


def parse_shares(text: str) -> dict[str, float]:
    """Class shares as they are typed in a box or after --shares.

    >>> parse_shares("spam=10%, ham: 0.9")
    {'spam': 0.1, 'ham': 0.9}
    """
    shares = {}
    for part in filter(str.strip, re.split("[,;]", text)):
        found = re.fullmatch(r"\s*(.+?)\s*[=:]\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*", part)
        if not found or found[1] in shares:
            raise ValueError(f"{part.strip()!r} is no class share, or repeats one. Write them as: spam=10%, ham=90%")
        shares[found[1]] = float(found[2]) / (100 if found[3] else 1)
    return shares


def with_shares(model: Method, pool: Iterable[str], shares: Mapping[Any, float]) -> Method:
    """A copy of a fitted model whose threshold gives each class its share of the pool. It is saved with the model."""
    if not isinstance(model, Method):
        raise TypeError(f"Only the workbench's methods can hold class shares, and a {type(model).__name__} is not one.")
    if not len(probabilities := model.predict_proba(pool)):
        raise ValueError("Class shares are set on the target's texts, and there are none. Give its pool.")
    bias = bias_for_shares(np.log(probabilities.astype(float) + 1e-300), share_vector(shares, model.classes_))
    model = copy.copy(model)
    model.share_bias_ = getattr(model, "share_bias_", 0) + bias
    return model
