"""Every exercise, by the name of its function. To add some, write a file with a list EXERCISES, and name it here."""

import difflib
import importlib
from collections.abc import Iterator

from workbench.course.checking import Exercise

# They are imported in turn until an exercise is found, so those that need PyTorch come last.
MODULES = [
    "pivots",
    "evidence",
    "geometry",
    "linear",
    "explaining",
    "encoders",
    "shift",
    "autoencoder",
    "alignment",
]


def _in_turn() -> Iterator[Exercise]:
    for module in MODULES:
        yield from importlib.import_module(f"{__name__}.{module}").EXERCISES


def everything() -> list[Exercise]:
    """All exercises, in the order of their notebooks."""
    return sorted(_in_turn(), key=lambda exercise: exercise.notebook)


def find(name: str) -> Exercise:
    """The exercise whose function has this name."""
    for exercise in _in_turn():
        if exercise.name == name:
            return exercise
    similar = difflib.get_close_matches(name, [exercise.name for exercise in _in_turn()], n=1)
    advice = f"Did you mean {similar[0]!r}?" if similar else "Keep the stub's name; wb.course.overview() lists them."
    raise ValueError(f"There is no exercise called {name!r}. {advice}")
