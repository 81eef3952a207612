"""What a student calls: check, hint and solution, and the package's own source and glossary to read beside them."""

import html
import inspect
import pkgutil
import re
import textwrap
from collections.abc import Callable

import pandas as pd
from IPython.display import Markdown, display

from workbench.course.checking import DIFFICULTIES, NOT_ATTEMPTED, PASSED, WRONG, Exercise, Verdict, written
from workbench.course.exercises import everything, find
from workbench.storage.folders import CHECKOUT, PACKAGE

GLOSSARY = (CHECKOUT or PACKAGE) / "docs" / "glossary.md"
LOOKS = {PASSED: ("✓", "#009E73"), WRONG: ("✗", "#D55E00"), NOT_ATTEMPTED: ("○", "#999999")}


class Page(Markdown):
    """Markdown in a notebook, and the same text anywhere else."""

    def __repr__(self) -> str:
        return self.data


def _exercise(which: Callable | str) -> Exercise:
    return find(which if isinstance(which, str) else getattr(which, "__name__", repr(which)))


def check(function: Callable, exercise: str | None = None) -> Verdict:
    """Try your function on small inputs. Name the `exercise` only if the function is called something else."""
    if not callable(function):
        raise TypeError("Pass the function itself, with no quotes and no brackets, as in check(mutual_information).")
    return _exercise(exercise or function).check(function)


def hint(exercise: Callable | str, number: int = 1) -> Page:
    """The hints up to `number`, each giving more away."""
    found = _exercise(exercise)
    lines = [f"**Hint {i}.** {text}" for i, text in enumerate(found.hints[: max(number, 1)], start=1)]
    more = f"hint({found.name}, {len(lines) + 1})" if len(lines) < len(found.hints) else f"solution({found.name})"
    return Page("\n\n".join([*lines, f"Next: `wb.course.{more}`"]))


def solution(exercise: Callable | str) -> Page:
    """One right answer. Any other passes too."""
    return Page(f"```python\n{inspect.getsource(_exercise(exercise).solution)}```")


def answer(*functions: Callable) -> list[Callable]:
    """Each of your functions if it passes, and otherwise the solution, so that a later cell runs either way.

    A function of your own invention, which answers no exercise, is taken as it is.
    """
    exercises = {exercise.name: exercise for exercise in everything()}
    chosen, yours, ours = [], [], []
    for function in functions:
        name = getattr(function, "__name__", "function")
        if name not in exercises or (verdict := exercises[name].check(function)):
            chosen.append(function)
            yours.append(f"`{name}`")
        else:
            chosen.append(exercises[name].solution)
            ours.append(f"`{name}` ({verdict.status})")
    said = [f"Running your {', '.join(yours)}."] * bool(yours)
    display(Page(" ".join(said + [f"**The solution stands in** for {', '.join(ours)}."] * bool(ours))))
    return chosen


def overview() -> pd.DataFrame:
    """Every coding exercise."""
    rows = [(one.notebook, one.name, DIFFICULTIES[one.difficulty], one.minutes) for one in everything()]
    return pd.DataFrame(rows, columns=["notebook", "exercise", "difficulty", "minutes"])


def source(*names: str) -> Page:
    """The package's own code, as it is now, for functions or classes such as "methods.ae_scl.forward"."""
    parts = []
    for name in names:
        thing = inspect.unwrap(pkgutil.resolve_name(f"workbench.{name}"))
        where = f"{thing.__module__.replace('.', '/')}.py"
        parts.append(f"```python\n# {where}\n{textwrap.dedent(inspect.getsource(thing))}```")
    return Page("\n\n".join(parts))


def glossary(term: str = "") -> Page:
    """The entries whose heading holds `term`, or the whole glossary with its reading list."""
    text = GLOSSARY.read_text(encoding="utf-8")
    entries = re.findall(r"^\*\*(.+?)\*\*(.*?)(?=\n\n|\Z)", text, re.MULTILINE | re.DOTALL)
    found = [f"**{heading}**{body}" for heading, body in entries if term.casefold() in heading.casefold()]
    if not found:
        raise ValueError(f"The glossary has no entry for {term!r}. wb.course.glossary() shows all of it.")
    return Page("\n\n".join(found) if term else text)


def verdict_page(verdict: Verdict) -> str:
    def prose(text: str) -> str:
        return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))

    def row(name: str, *values: object) -> str:
        cells = "".join(
            f'<td style="text-align:left"><pre>{html.escape(written(value))}</pre></td>' for value in values
        )
        return f"<tr><th>{html.escape(name)}</th>{cells}</tr>"

    def table(headings: list[str], rows: list[str]) -> str:
        head = "".join(f'<th style="text-align:left">{heading}</th>' for heading in ["", *headings])
        return f'<table style="margin:6px 0"><tr>{head}</tr>{"".join(rows)}</table>' * bool(rows)

    sign, colour = LOOKS[verdict.status]
    parts = [
        f"<b>{sign} {verdict.exercise}: {verdict.status}.</b> {prose(verdict.message)}",
        f"<div>{prose(verdict.setting)}</div>",
        table(["the smallest input that fails"], [row(*item) for item in verdict.case.items()]),
        table(["expected", "yours"], [row(what, *both) for what, both in verdict.differences.items()]),
        f"<div><b>A usual mistake that does just this:</b> {prose(verdict.mistake)}</div>" * bool(verdict.mistake),
        f"<div>Stuck? <code>wb.course.hint({verdict.exercise})</code></div>" * (not verdict),
    ]
    style = f"border-left:4px solid {colour};padding:4px 12px;line-height:1.6"
    return f'<div class="mathjax_ignore tex2jax_ignore" style="{style}">{"".join(parts)}</div>'
