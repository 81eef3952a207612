"""The course: exercises with their checks, demonstrations, and the lecturer's tools. The library never imports it."""

from workbench import lazy_exports

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "desk": ["check", "hint", "solution", "answer", "overview", "source", "glossary"],
    },
)
