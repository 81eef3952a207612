"""What the user typed or chose inside a panel outlives the widgets that the panel draws anew."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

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


def recall(kind: Hashable) -> Memory:
    """The memory of the nth widget of this kind in the drawing under way. Outside any drawing it is a new one."""
    drawing = _drawing.get()
    if not drawing:
        return {}
    memory, made = drawing
    made[kind] += 1
    return memory.setdefault((kind, made[kind]), {})
