"""Every exercise, by the name of its function."""

import difflib
import importlib
from collections.abc import Iterator

from workbench.course.checking import Exercise

MODULES = ("pivots", "evidence", "geometry", "linear", "shift", "autoencoder", "alignment")  # the last two need torch


def _in_turn() -> Iterator[Exercise]:
    for module in MODULES:
        yield from importlib.import_module(f"{__name__}.{module}").EXERCISES


def everything() -> list[Exercise]:
    return sorted(_in_turn(), key=lambda exercise: exercise.notebook)


def find(name: str) -> Exercise:
    if found := next((exercise for exercise in _in_turn() if exercise.name == name), None):
        return found
    guess = difflib.get_close_matches(name, [exercise.name for exercise in _in_turn()], n=1)
    advice = f"Did you mean {guess[0]!r}?" if guess else "Keep the stub's name; wb.course.overview() lists them."
    raise ValueError(f"There is no exercise called {name!r}. {advice}")
