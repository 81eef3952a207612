"""The result of checking an answer: comparing what a student's function returns, and saying so as text and HTML."""

import html
import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias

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


PASSED = "passed"
WRONG = "wrong"
NOT_ATTEMPTED = "not attempted"
SIGNS = {PASSED: "✓", WRONG: "✗", NOT_ATTEMPTED: "○"}
COLOURS = {PASSED: "#009E73", WRONG: "#D55E00", NOT_ATTEMPTED: "#999999"}

Case: TypeAlias = dict[str, Any]  # the arguments of one call, by name


@dataclass
class Verdict:
    """The result of `wb.course.check`. It is true if the answer passed.

    Attributes
    ----------
    exercise : str
        The exercise's name.
    status : str
        "passed", "wrong" or "not attempted".
    message : str
        What happened, in a sentence.
    case : dict
        For a wrong answer, the smallest input that fails.
    differences : dict
        For each result that differs on that input: (the expected value, the answer's).
    mistake : str
        The usual mistake that behaves as the answer does, if there is one.
    setting : str
        What a reader must know to follow the input.
    """

    exercise: str
    status: str
    message: str = ""
    case: Case = field(default_factory=dict)
    differences: dict[str, tuple[object, object]] = field(default_factory=dict)
    mistake: str = ""
    setting: str = ""

    def __bool__(self) -> bool:
        return self.status == PASSED

    def __repr__(self) -> str:
        lines = [f"{self.exercise}: {self.status}. {self.message}"]
        if self.case:
            lines.append(f"The smallest input that fails: {self.setting}".strip())
        for name, value in self.case.items():
            lines.append(f"{name} = {written(value)}")
        for what, (expected, yours) in self.differences.items():
            lines.append(f"{what}, expected: {written(expected)}")
            lines.append(f"{what}, yours: {written(yours)}")
        if self.mistake:
            lines.append(f"A usual mistake that does just this: {self.mistake}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        parts = [f"<b>{SIGNS[self.status]} {self.exercise}: {self.status}.</b> {_prose(self.message)}"]
        if self.setting:
            parts.append(f"<div>{_prose(self.setting)}</div>")
        if self.case:
            rows = [_row(name, value) for name, value in self.case.items()]
            parts.append(_table(["the smallest input that fails"], rows))
        if self.differences:
            rows = [_row(what, *both) for what, both in self.differences.items()]
            parts.append(_table(["expected", "yours"], rows))
        if self.mistake:
            parts.append(f"<div><b>A usual mistake that does just this:</b> {_prose(self.mistake)}</div>")
        if not self:
            parts.append(f"<div>Stuck? <code>wb.course.hint({self.exercise})</code></div>")
        style = f"border-left:4px solid {COLOURS[self.status]};padding:4px 12px;line-height:1.6"
        return f'<div class="mathjax_ignore tex2jax_ignore" style="{style}">{"".join(parts)}</div>'


def _prose(text: str) -> str:
    """Text as HTML, with what stands between backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))


def _row(name: str, *values: object) -> str:
    cells = [f'<td style="text-align:left"><pre>{html.escape(written(value))}</pre></td>' for value in values]
    return f"<tr><th>{html.escape(name)}</th>{''.join(cells)}</tr>"


def _table(headings: list[str], rows: list[str]) -> str:
    head = "".join(f'<th style="text-align:left">{heading}</th>' for heading in ["", *headings])
    return f'<table style="margin:6px 0"><tr>{head}</tr>{"".join(rows)}</table>'
