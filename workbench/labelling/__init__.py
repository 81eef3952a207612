"""Spending a few target labels: the loop, its book of labels and the audit."""

from workbench.submodules import on_first_use

__getattr__, __dir__, __all__ = on_first_use(__name__, __path__)
