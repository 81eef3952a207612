"""What a student calls: check, hint and solution, and the package's own source and glossary to read beside them."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Callable

import pandas as pd
from IPython.display import Markdown, display

from workbench.course.checking import DIFFICULTIES, Exercise
from workbench.course.exercises import everything, find
from workbench.course.verdicts import Verdict
from workbench.storage.folders import CHECKOUT, PACKAGE

GLOSSARY = (CHECKOUT or PACKAGE) / "docs" / "glossary.md"
ENTRY = re.compile(r"^\*\*(.+?)\*\*(.*?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)  # a paragraph that starts in bold


class Page(Markdown):
    """Markdown in a notebook, and the same text anywhere else."""

    def __repr__(self) -> str:
        return self.data


def _exercise(which: Callable | str) -> Exercise:
    if isinstance(which, str):
        return find(which)
    return find(getattr(which, "__name__", repr(which)))


def check(function: Callable, exercise: str | None = None) -> Verdict:
    """Try your answer to an exercise on small inputs.

    Parameters
    ----------
    function : callable
        Your answer.
    exercise : str, optional
        The exercise's name. It is needed only if your function is called something else.

    Returns
    -------
    Verdict
        True if the answer passed. A wrong one comes with the smallest input that fails, and the expected result.
    """
    if not callable(function):
        raise TypeError("Pass the function itself, with no quotes and no brackets, as in check(mutual_information).")
    return _exercise(exercise or function).check(function)


def hint(exercise: Callable | str, number: int = 1) -> Page:
    """Hints for an exercise, each giving more away.

    Parameters
    ----------
    exercise : callable or str
        Your function, or the exercise's name.
    number : int
        How many hints to show.

    Returns
    -------
    Page
        The hints, and the call that gives the next one.
    """
    wanted = _exercise(exercise)
    shown = wanted.hints[: max(number, 1)]
    lines = [f"**Hint {position}.** {text}" for position, text in enumerate(shown, start=1)]
    if len(shown) < len(wanted.hints):
        lines.append(f"Next: `wb.course.hint({wanted.name}, {len(shown) + 1})`")
    else:
        lines.append(f"Next: `wb.course.solution({wanted.name})`")
    return Page("\n\n".join(lines))


def solution(exercise: Callable | str) -> Page:
    """One right answer to an exercise. Any other passes too.

    Parameters
    ----------
    exercise : callable or str
        Your function, or the exercise's name.

    Returns
    -------
    Page
        The solution's code.
    """
    return Page(f"```python\n{inspect.getsource(_exercise(exercise).solution)}```")


def answer(*functions: Callable) -> list[Callable]:
    """Each of your functions if it passes, and otherwise the solution, so that a later cell runs either way.

    A function of your own invention, which answers no exercise, is taken as it is.
    """
    exercises = {exercise.name: exercise for exercise in everything()}
    chosen = []
    yours = []
    replaced = []
    for function in functions:
        name = getattr(function, "__name__", "function")
        verdict = exercises[name].check(function) if name in exercises else None
        if verdict is None or verdict:
            chosen.append(function)
            yours.append(f"`{name}`")
        else:
            chosen.append(exercises[name].solution)
            replaced.append(f"`{name}` ({verdict.status})")
    sentences = []
    if yours:
        sentences.append(f"Running your {', '.join(yours)}.")
    if replaced:
        sentences.append(f"**The solution stands in** for {', '.join(replaced)}.")
    display(Page(" ".join(sentences)))
    return chosen


def overview() -> pd.DataFrame:
    """List every coding exercise.

    Returns
    -------
    DataFrame
        A row for each: the number of its `notebook`, the `exercise`'s name, its `difficulty` and its `minutes`.
    """
    rows = [(one.notebook, one.name, DIFFICULTIES[one.difficulty], one.minutes) for one in everything()]
    return pd.DataFrame(rows, columns=["notebook", "exercise", "difficulty", "minutes"])


def source(*names: str) -> Page:
    """Show the package's own code, as it is now.

    Parameters
    ----------
    *names : str
        Functions or classes, named from inside the package, such as "methods.ae_scl.forward".

    Returns
    -------
    Page
        The code of each, under the name of its file.
    """
    blocks = []
    for name in names:
        definition = inspect.unwrap(pkgutil.resolve_name(f"workbench.{name}"))
        file = definition.__module__.replace(".", "/") + ".py"
        blocks.append(f"```python\n# {file}\n{textwrap.dedent(inspect.getsource(definition))}```")
    return Page("\n\n".join(blocks))


def glossary(term: str = "") -> Page:
    """Look a term up in the glossary.

    Parameters
    ----------
    term : str, optional
        A part of an entry's heading, in any letter case.

    Returns
    -------
    Page
        The entries that match. With no term, the whole glossary and its reading list.
    """
    text = GLOSSARY.read_text(encoding="utf-8")
    if not term:
        return Page(text)
    entries = [entry[0] for entry in ENTRY.finditer(text) if term.casefold() in entry[1].casefold()]
    if not entries:
        raise ValueError(f"The glossary has no entry for {term!r}. wb.course.glossary() shows all of it.")
    return Page("\n\n".join(entries))
