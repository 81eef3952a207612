"""The one rule of identity: a result is used again only if all that made it has the same fingerprint.

A fingerprint covers values with their types, the code of functions and classes (see `code`), the content of every
`Path`, and the files that the user's functions have opened. A string is never taken for the name of a file.
The stage cache, a `Pair`, the runner and the store of sentence vectors all go by it.
"""

import copyreg
import functools
import hashlib
import itertools
import os
from collections import UserDict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from workbench.storage import code

PLAIN = (bool, int, float, complex, range, type(None), type(...))
MOST_FILES = 2000  # in a folder that a model names
LARGE = 2**20  # bytes; a larger file is read again only if its size or its times have changed


class NoFingerprint(TypeError):
    """A value whose content cannot be read, such as an open file. What depends on it must not be reused."""


def fingerprint(*values: object, versions: bool = True, opened: bool = True) -> str:
    """A digest of the values' content. Plain data has the same one in every process.

    An object can say what it consists of with a method `__identity__`. `versions` says whether those of the
    libraries count, and `opened` whether the files do that the user's code has opened in this process.

    >>> fingerprint(lambda x: x + 1) == fingerprint(lambda x: x + 1) != fingerprint(lambda x: x + 2)
    True
    >>> fingerprint(1) == fingerprint(1.0)
    False
    """
    reader = _Reader(versions)
    try:
        reader.read(list(values))
        if opened and reader.files:
            reader.read(digests_of(reader.files))
    except Exception as error:  # an object may refuse to be read in any way that it likes
        raise NoFingerprint(f"This value cannot be told by its content: {error}") from error
    return reader.digest.hexdigest()[:32]


def identity(*values: object, versions: bool = True, opened: bool = True) -> str | None:
    """The `fingerprint` of the values, or None if it cannot be known. What depends on them is then computed again."""
    try:
        return fingerprint(*values, versions=versions, opened=opened)
    except NoFingerprint:
        return None


def files_opened_by(*values: object) -> dict[str, str]:
    """The `digests_of` the files that the user's code in these values has opened in this process."""
    reader = _Reader(versions=False)
    with suppress(Exception):  # with no identity, nothing is reused anyway
        reader.read(list(values))
    return digests_of(reader.files)


def digests_of(paths: Iterable[str]) -> dict[str, str]:
    """For each path, a digest of its file as it is now. A folder counts by the names in it."""
    digests = {}
    for path in sorted(paths):
        if os.path.isdir(path):
            digests[path] = fingerprint(sorted(os.listdir(path)))
        else:
            digests[path] = _file_digest(Path(path)) if os.path.isfile(path) else "missing"
    return digests


class _Reader:
    """Feeds a value, and all that it holds, into one digest."""

    def __init__(self, versions: bool) -> None:
        self.versions = versions
        self.digest = hashlib.sha256()
        self.files: set[str] = set()  # that the functions which were read have opened
        self.seen: dict[int, tuple[int, object]] = {}  # each object's number; holding it keeps its id from reuse

    def write(self, text: str) -> None:
        self.digest.update(text.encode(errors="surrogatepass"))

    def read(self, value: Any) -> None:
        kind = type(value)
        if kind is str or kind is np.str_:
            self.write(f"text {len(value)};{value}")
        elif kind in PLAIN:
            self.write(f"{value!r};")
        elif kind in (bytes, bytearray):
            self.write(f"{kind.__name__} {len(value)};")
            self.digest.update(value)
        elif kind in (list, tuple):
            self.read_items(kind.__name__, value)
        elif kind is dict:
            self.read_items("keys", list(value))
            self.read_items("values", list(value.values()))
        elif kind in (set, frozenset):
            self.read_items(kind.__name__, sorted(value, key=_place_in_set))
        elif kind is np.ndarray or isinstance(value, np.generic):
            self.read_array(np.asarray(value))
        elif isinstance(value, Path):
            self.write(f"path {value.name};{content_digest(value) if os.path.exists(value) else value};")
        elif kind is code.Version:
            self.write(f"version {value.text if self.versions else ''};")
        elif id(value) in self.seen:
            self.write(f"again {self.seen[id(value)][0]};")
        else:
            self.seen[id(value)] = (len(self.seen), value)
            if kind is FunctionType:
                self.files.update(code.files_read.get(value.__code__, ()))
            self.write(f"object {kind.__name__};")
            self.read_items("parts", list(_parts(value)))

    def read_items(self, kind: str, items: Sequence[object]) -> None:
        self.write(f"{kind} {len(items)};")
        if set(map(type, items)) == {str}:  # the same digest, several times sooner
            return self.write("".join([f"text {len(text)};{text}" for text in map(str, items)]))
        for item in items:
            self.read(item)

    def read_array(self, array: np.ndarray) -> None:
        self.write(f"array {array.dtype} {array.shape};")
        if array.dtype.hasobject:
            self.read_items("objects", array.ravel().tolist())
        else:
            self.digest.update(np.ascontiguousarray(array).ravel().view(np.uint8).data)


def _place_in_set(item: object) -> str:
    return item if isinstance(item, str) else fingerprint(item)


def _parts(value: Any) -> Iterable[object]:
    """What an object that is not plain data consists of."""
    kind = type(value)
    if isinstance(value, ModuleType):
        if code.is_library(value.__name__):
            return [value.__name__, code.library_version(value.__name__)]
        return [code.members(value)]
    if callable(value) and code.is_library(getattr(value, "__module__", None)) and code.importable_name(value):
        return [code.importable_name(value), code.library_version(value.__module__)]
    if isinstance(value, type):
        return [value.__name__, value.__bases__, code.members(value)]
    if isinstance(value, FunctionType):
        return code.function_parts(value)
    if hasattr(kind, "__identity__"):
        return [kind, value.__identity__()]
    if isinstance(value, regex.Pattern):  # its pickle holds compiled code, in an order that differs between processes
        return [value.pattern, value.flags, code.library_version("regex")]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if callable(value) and hasattr(value, "py_func"):  # compiled by Numba
        return [value.py_func]
    if isinstance(value, staticmethod | classmethod) or kind.__name__ == "_lru_cache_wrapper":
        return [value.__wrapped__]
    if sparse.issparse(value):
        rows = value.tocsr()
        return [rows.shape, rows.indptr, rows.indices, rows.data]
    if isinstance(value, pd.DataFrame | pd.Series):
        return [*(axis.to_numpy() for axis in value.axes), value.to_numpy()]
    if isinstance(value, UserDict):  # it may make its values only when they are asked for, as METHODS does
        return [kind, dict(value)]
    if hasattr(kind, "detach") and hasattr(kind, "numpy"):  # a tensor, whose pickle holds its address in memory
        tensor = value.detach().cpu()
        return [str(tensor.dtype), (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()]
    if kind.__module__.startswith("gensim") and hasattr(value, "index_to_key"):  # its pickle logs the time of day
        return [value.index_to_key, value.vectors, getattr(value, "vectors_ngrams", None)]
    return _pickled_parts(value)


def _pickled_parts(value: object) -> list[object]:
    """What pickle would write: a function that makes the object, its arguments, the object's state and its items."""
    reduce = copyreg.dispatch_table.get(type(value))
    reduced: Any = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def content_digest(path: Path) -> str:
    """A digest of a file's bytes, or of the names and bytes of a folder's files. Hidden files are left out."""
    path = path.expanduser()
    if not path.is_dir():
        return _file_digest(path)
    files = list(itertools.islice(_visible_files(path), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise NoFingerprint(f"{path} holds more than {MOST_FILES:,} files.")
    return fingerprint([[file.relative_to(path).as_posix(), _file_digest(file)] for file in sorted(files)])


def _visible_files(folder: Path) -> Iterable[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name == "__pycache__":
            continue
        yield from _visible_files(path) if path.is_dir() else [path]


def _file_digest(path: Path) -> str:
    if not path.is_file():  # a device or a pipe, which could be read for ever
        raise NoFingerprint(f"{path} is no ordinary file.")
    status = path.stat()
    if status.st_size <= LARGE:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return _large_file_digest(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@functools.lru_cache(256)
def _large_file_digest(path: Path, *size_and_times: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
