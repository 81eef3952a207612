"""What the widgets know of their notebook: its picker, the cell that is running, and what the user has chosen."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from IPython import get_ipython


@dataclass(frozen=True)
class CellRun:
    """One execution of a cell."""

    cell: str | None
    count: int

    def replaces(self, earlier: "CellRun | None") -> bool:
        """Whether this is the same cell run again, so that the earlier one's outputs are gone."""
        return bool(earlier and self.cell and self.cell == earlier.cell and self.count != earlier.count)


def this_run() -> CellRun | None:
    """None outside a kernel."""
    shell = get_ipython()
    if not hasattr(shell, "kernel"):
        return None
    return CellRun(shell.get_parent().get("metadata", {}).get("cellId"), shell.execution_count)


class Notebook:
    picker: Any = None  # a kernel has one, however often its cell is run


Memory = dict[Any, Any]
_drawing: ContextVar[tuple[Memory, Counter] | None] = ContextVar("drawing", default=None)


@contextmanager
def remembering(memory: Memory) -> Iterator[None]:
    """Widgets that are made inside the block keep their state in `memory`."""
    token = _drawing.set((memory, Counter()))
    try:
        yield
    finally:
        _drawing.reset(token)


def is_inside_a_panel() -> bool:
    return _drawing.get() is not None


def recall(kind: Hashable) -> Memory:
    """The memory of the nth widget of this kind in the drawing under way. Outside any drawing it is a new one."""
    drawing = _drawing.get()
    if not drawing:
        return {}
    memory, made = drawing
    made[kind] += 1
    return memory.setdefault((kind, made[kind]), {})
