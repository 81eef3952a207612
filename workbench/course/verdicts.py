"""The result of checking an answer, as text and as HTML."""

import html
import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from workbench.course.values import written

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
