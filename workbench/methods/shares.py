"""Class shares that the user knows.

Everywhere in the workbench, `class_shares={label: share}` means that the fitted model gives each class that share of
the target's pool. The thresholds are set once, on the pool, so a text's prediction never depends on other texts.
"""

import copy
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from workbench.aliases import Label
from workbench.features.problem import as_texts
from workbench.methods.base import Method
from workbench.methods.pseudo_labels import bias_for_shares

ClassShares: TypeAlias = Mapping[Any, float]
ROUNDING = 0.0101  # how far from 1 the sum may be: three shares of 33% are a third each
_TYPED_SHARE = re.compile(r"\s*(?P<label>.+?)\s*[=:]\s*(?P<number>\d+\.?\d*|\.\d+)\s*(?P<percent>%?)\s*")


def _position(label: Label, classes: list[Label]) -> int:
    """Which class a label means. It may be that class written as text, in any letter case."""
    if label in classes:
        return classes.index(label)
    spellings = [str(known).casefold() for known in classes]
    spelling = str(label).casefold()
    if spellings.count(spelling) != 1:
        raise ValueError(f"class_shares names {label!r}, which is not one of the classes {classes}.")
    return spellings.index(spelling)


def share_vector(shares: ClassShares, classes: np.ndarray) -> np.ndarray:
    """Check class shares, and put them in the order of the classes.

    Parameters
    ----------
    shares : mapping
        {label: share}. Each is from 0 to 1, and they add up to 1. One class may be left out, and gets the rest.
        Several may be left out if nothing is left for them.
    classes : ndarray
        The labels of the source.

    Returns
    -------
    ndarray
        A share for each class.

    Examples
    --------
    >>> share_vector({"Spam": 0.25}, np.array(["ham", "spam"]))
    array([0.75, 0.25])
    """
    labels = classes.tolist()
    if not hasattr(shares, "items"):
        raise TypeError(f"class_shares is a share for each label, such as {{{labels[0]!r}: 0.1}}, not {shares!r}.")
    vector = np.full(len(labels), np.nan)
    for label, share in shares.items():
        position = _position(label, labels)
        if not np.isnan(vector[position]):
            raise ValueError(f"class_shares names the class {labels[position]!r} twice.")
        if not isinstance(share, Real) or not 0 <= float(share) <= 1:
            raise ValueError(f"class_shares gives {label!r} the share {share!r}. A share is from 0 to 1 (0% to 100%).")
        vector[position] = share

    left_out = np.isnan(vector)
    total = np.nansum(vector)
    if left_out.sum() == 1:
        vector[left_out] = max(1 - total, 0)
    else:
        vector[left_out] = 0
    if abs(vector.sum() - 1) > ROUNDING:
        raise ValueError(
            f"class_shares must add up to 100%, and these add up to {total:.0%}. "
            f"Give a share for each of {labels}, or leave one class out to give it the rest."
        )
    return vector / vector.sum()


def parse_shares(text: str) -> dict[str, float]:
    """Read class shares as they are typed in a box or after --shares.

    >>> parse_shares("spam=10%, ham: 0.9")
    {'spam': 0.1, 'ham': 0.9}
    """
    shares: dict[str, float] = {}
    for part in re.split("[,;]", text):
        if not part.strip():
            continue
        match = _TYPED_SHARE.fullmatch(part)
        if not match or match["label"] in shares:
            raise ValueError(f"{part.strip()!r} is no class share, or repeats one. Write them as: spam=10%, ham=90%")
        number = float(match["number"])
        shares[match["label"]] = number / 100 if match["percent"] else number
    return shares


def check_shares(shares: ClassShares | None, classes: np.ndarray) -> np.ndarray | None:
    """`share_vector`, or None if no shares are given. A method calls it first, to refuse bad shares before any work."""
    return None if shares is None else share_vector(shares, classes)


def hold_shares(model: Method, pool: list[str]) -> None:
    """Make a model obey its parameter `class_shares`. A method with that parameter ends its `_fit` with this call."""
    shares = model.get_params(deep=False)["class_shares"]
    if shares is not None:
        _set_thresholds(model, pool, shares)


def _set_thresholds(model: Method, pool: list[str], shares: ClassShares) -> None:
    wanted = share_vector(shares, model.classes_)
    if not pool:
        raise ValueError("Class shares are set on the target's texts, and there are none. Give its pool.")
    model.__dict__.pop("share_bias_", None)
    logits = np.log(model.predict_proba(pool).astype(float) + 1e-300)
    model.share_bias_ = bias_for_shares(logits, wanted)


def with_shares(model: Method, pool: Iterable[str], shares: ClassShares) -> Method:
    """Move a fitted model's thresholds so that each class gets its share of the pool.

    Parameters
    ----------
    model : Method
        Any fitted method of the workbench. It is left as it is.
    pool : list of str
        Unlabeled texts of the target.
    shares : mapping
        {label: share}, adding up to 1. One class may be left out, and gets the rest. A class with a share of 0 is
        never predicted.

    Returns
    -------
    Method
        A copy with the new thresholds, which are saved with it.
    """
    if not isinstance(model, Method):
        raise TypeError(f"Only the workbench's methods can hold class shares, and a {type(model).__name__} is not one.")
    model = copy.copy(model)
    _set_thresholds(model, as_texts(pool, "pool"), shares)
    if "class_shares" in model.get_params(deep=False):
        model.set_params(class_shares=dict(shares))
    return model
