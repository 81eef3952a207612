"""Long work announces its progress here; a widget or a terminal listens. Library code never prints."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from tqdm import tqdm


@dataclass(frozen=True)
class Step:
    """`done` of `total` units of `task`, with any measurements taken on the way, such as losses."""

    task: str
    done: int = 0
    total: int = 0
    values: dict[str, Any] = field(default_factory=dict)


Listener = Callable[[Step], None]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


def announce(task: str, done: int = 0, total: int = 0, **values: Any) -> None:
    for listener in _listeners.get():
        listener(Step(task, done, total, values))


@contextmanager
def listen(listener: Listener) -> Iterator[None]:
    """Call `listener` with every step announced inside the block."""
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)


@contextmanager
def terminal_bars() -> Iterator[None]:
    """Draw the block's progress on standard error, unless something else is already showing it."""
    if _listeners.get():
        yield
        return
    bars: dict[str, tqdm] = {}

    def draw(step: Step) -> None:
        if "message" in step.values:
            tqdm.write(step.values["message"], file=sys.stderr)
        if not step.total:
            return
        if step.task not in bars:
            while bars:
                bars.popitem()[1].close()
            bars[step.task] = tqdm(desc=step.task, total=step.total, leave=False, smoothing=0)
        bars[step.task].update(step.done - bars[step.task].n)

    try:
        with listen(draw):
            yield
    finally:
        for bar in bars.values():
            bar.close()
