"""A digest of anything by its content: data, estimators, and the functions and classes that a notebook defines."""

import dis
import functools
import hashlib
import importlib
import site
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

_PLAIN = (int, float, complex, bytes, bytearray, range, PurePath, type(None), type(...))
_LIBRARIES = [
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
]


class NoFingerprint(TypeError):
    """A value whose content cannot be read, such as an open file. What depends on it must not be cached."""


def is_installed(module: str | None) -> bool:
    """Whether a module belongs to Python, a library or the workbench, and so is not being edited."""
    file: Any = getattr(sys.modules.get(module or ""), "__file__", None)
    if module == "__main__" or not file:
        return module in sys.builtin_module_names
    return any(Path(file).resolve().is_relative_to(Path(folder).resolve()) for folder in _LIBRARIES)


def _library_name(value: Any) -> str | None:
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", "")
    if not is_installed(module):
        return None
    home: Any = sys.modules[module or ""]
    found = functools.reduce(lambda owner, part: getattr(owner, part, None), name.split("."), home)
    return f"{module}.{name}" if found is value or module == "builtins" else None


def _used(code: CodeType, names: dict[str, Any]) -> dict[str, Any]:
    """The globals that some code reads, and the modules that it imports."""
    used: dict[str, Any] = {}
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            used |= _used(step.argval, names)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in names:
            used[step.argval] = names[step.argval]
        elif step.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):
                used[f"import {step.argval}"] = importlib.import_module(step.argval)
    return used


def _members(owner: type | ModuleType) -> dict[str, Any]:
    """What was written in a class or module, without Python's own bookkeeping."""
    return {
        name: member
        for name, member in vars(owner).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_impl"))
    }


def _parts(value: Any) -> Any:
    """What an object that is not plain data consists of."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return [axis.tolist() for axis in value.axes], value.to_numpy()
    if isinstance(value, ModuleType):
        return value.__name__ if is_installed(value.__name__) else _members(value)
    if callable(value) and (name := _library_name(value)):
        return name
    if isinstance(value, type):
        return value.__name__, value.__bases__, _members(value)
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, defaults, enclosed, vars(value), _used(value.__code__, value.__globals__)
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
    if isinstance(value, property | functools.cached_property):
        return value.fget if isinstance(value, property) else value.func
    if hasattr(value, "__wrapped__"):  # static and class methods, and functions under functools.cache
        return value.__wrapped__
    if hasattr(value, "index_to_key"):  # gensim's vectors also log the time of day
        return value.index_to_key, value.vectors, getattr(value, "vectors_ngrams", None)
    reduced = value.__reduce_ex__(4)  # what pickle would write
    return reduced if isinstance(reduced, str) else [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def fingerprint(*values: Any) -> str:
    """Plain data has the same digest in every process and library version.

    A library's function or class counts by its name. Any other counts by its code, and by all that the code refers to.

    >>> fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 1) != fingerprint(lambda x: x + 2)
    True
    """
    digest = hashlib.sha256()
    path: list[int] = []  # the objects being read, for those that refer back to themselves

    def feed(value: Any) -> None:
        if isinstance(value, str):  # first, because there are so many
            digest.update(f"text {len(value)};{value}".encode(errors="surrogatepass"))
        elif isinstance(value, (*_PLAIN, np.generic)):
            digest.update(f"{value.item() if isinstance(value, np.generic) else value!r};".encode())
        elif sparse.issparse(value):
            rows = value.tocsr()
            feed((rows.shape, rows.indptr, rows.indices, rows.data))
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            digest.update(f"array {value.dtype} {value.shape};".encode())
            digest.update(np.ascontiguousarray(value).ravel().view(np.uint8).data)
        elif type(value) is dict:
            feed(sorted(value.items(), key=lambda item: item[0] if isinstance(item[0], str) else fingerprint(item[0])))
        elif isinstance(value, list | tuple | np.ndarray):
            digest.update(f"list {len(value)};".encode())
            for item in value:
                feed(item)
        elif isinstance(value, set | frozenset):
            feed(("set", sorted(map(fingerprint, value))))
        elif id(value) in path:
            feed(("again", path.index(id(value))))
        else:
            path.append(id(value))
            feed((type(value).__name__, _parts(value)))
            path.pop()

    try:
        feed(values)
    except Exception as error:  # an object may refuse to be read in any way that it likes
        raise NoFingerprint(f"This value cannot be told by its content: {error}") from error
    return digest.hexdigest()[:32]


def identity(*values: object) -> str | None:
    """The `fingerprint` of the values, or None if it cannot be known. What depends on them is then computed again."""
    try:
        return fingerprint(*values)
    except NoFingerprint:
        return None
