"""The notebooks' widgets. They wire controls to `analysis`, `studies` and `charts`, and compute nothing."""

import functools
import inspect
from typing import Any

import altair as alt
import lazy_loader

import workbench.export.saving  # noqa: F401 (it registers the renderer)

_find, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

alt.renderers.enable("workbench")  # for a chart that ends a cell: Altair's default loads scripts from a CDN


def __getattr__(name: str) -> Any:
    """Each widget that takes the picker takes a Pair as well."""
    if not inspect.isfunction(make := _find(name)) or "picker" not in inspect.signature(make).parameters:
        return make
    from workbench.widgets.picker import as_picker

    return functools.wraps(make)(lambda picker, *more, **options: make(as_picker(picker), *more, **options))
