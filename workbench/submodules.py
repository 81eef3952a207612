"""Lets `import workbench as wb` reach every module, such as `wb.analysis.shift`, without importing them all."""

import pkgutil
from collections.abc import Callable, Iterable
from types import ModuleType

import lazy_loader


def on_first_use(
    package: str, folders: Iterable[str]
) -> tuple[Callable[[str], ModuleType], Callable[[], list[str]], list[str]]:
    """The `__getattr__`, `__dir__` and `__all__` of a package whose modules are imported when first named."""
    return lazy_loader.attach(package, submodules=[module.name for module in pkgutil.iter_modules(folders)])
