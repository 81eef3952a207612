"""Comparing and printing what a student's function returns, whatever kind of container it comes in."""

from typing import Any

import numpy as np

MOST_ITEMS = 40  # of a list, when it is printed
MOST_CHARACTERS = 400


def plain(value: object) -> Any:
    """Tensors as arrays, tuples as lists, and NumPy's scalars as Python's, at any depth."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def written(value: object) -> str:
    """A value as short text."""
    value = plain(value)
    if isinstance(value, np.ndarray):
        return np.array2string(value, precision=4, separator=", ", suppress_small=True, threshold=100)
    if isinstance(value, list):
        items = [written(item) for item in value[:MOST_ITEMS]]
        if len(value) > MOST_ITEMS:
            items.append("…")
        return "[" + ", ".join(items) + "]"
    if isinstance(value, set) and value:
        return "{" + ", ".join(sorted(map(written, value))) + "}"
    if isinstance(value, float):
        return f"{value:.5g}"
    return repr(value)[:MOST_CHARACTERS]


def same(expected: Any, given: Any) -> bool:
    """Whether two values are equal but for rounding, a small epsilon, and the kind of container."""
    expected = plain(expected)
    given = plain(given)
    try:
        if expected is None or isinstance(expected, str | Exception):
            return type(given) is type(expected) and str(given) == str(expected)
        if isinstance(expected, dict):
            given = dict(given)
            return set(given) == set(expected) and all(same(expected[key], given[key]) for key in expected)
        if isinstance(expected, set):
            return set(given) == expected
        if isinstance(expected, list):
            return len(given) == len(expected) and all(map(same, expected, given))
        if given is None or isinstance(given, str):
            return False
        numbers = np.asarray(given, float)
        if numbers.shape != np.shape(expected):
            return False
        return np.allclose(numbers, expected, rtol=1e-3, atol=1e-4, equal_nan=True)
    except (TypeError, ValueError):
        return False


def size(value: object) -> int:
    """How many numbers or strings a value holds."""
    value = plain(value)
    if isinstance(value, dict):
        return sum(map(size, value.values()))
    if isinstance(value, list):
        return sum(map(size, value))
    return value.size if isinstance(value, np.ndarray) else 1
