"""Keep Numba's machine code from one process to the next, where there is a folder for it."""

from contextlib import suppress
from typing import Any, TypeVar

Compiled = TypeVar("Compiled", bound=Any)


def kept(function: Compiled) -> Compiled:
    """As `cache=True` in Numba's decorator, which raises an error if no folder can be written to."""
    with suppress(RuntimeError):
        function.enable_caching()
    return function
