"""The course: exercises with their checks, demonstrations, and the lecturer's tools. The library never imports it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
