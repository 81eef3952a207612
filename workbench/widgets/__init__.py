"""The notebooks' widgets. They wire controls to `analysis`, `studies` and `charts`, and compute nothing."""

import functools
import inspect
from typing import Any

import lazy_loader

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    """Each widget that takes the picker takes a Pair as well."""
    make = _find(name)
    if not inspect.isfunction(make) or "picker" not in inspect.signature(make).parameters:
        return make
    from workbench.widgets.picker import as_picker

    @functools.wraps(make)
    def taking_a_pair(picker: Any, *more: Any, **options: object) -> Any:
        return make(as_picker(picker), *more, **options)

    globals()[name] = taking_a_pair  # in place of the bare function, which `_find` has just put there
    return taking_a_pair
