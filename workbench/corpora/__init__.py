"""Domains: the public corpora, those that a user kept, and a synthetic pair with a known answer."""

from workbench.submodules import on_first_use

__getattr__, __dir__, __all__ = on_first_use(__name__, __path__)
