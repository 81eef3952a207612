"""Choosing a model when the target has no labels."""

from workbench.submodules import on_first_use

__getattr__, __dir__, __all__ = on_first_use(__name__, __path__)
