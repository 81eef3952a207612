"""Do nothing twice: a stage's result is kept under the identity of its code and its arguments.

The cache only saves time. Where it cannot be read or written, as in a read-only home, everything is computed.
"""

import functools
import inspect
import io
import os
import pickle
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, ParamSpec, TypeVar

from filelock import FileLock

from workbench.storage import code
from workbench.storage.folders import cache_home
from workbench.storage.identity import identity
from workbench.storage.writing import write_atomically

P = ParamSpec("P")
R = TypeVar("R")
SIZE_LIMIT = 20 * 2**30  # bytes
TRIM_EVERY = 60  # seconds
PUBLIC = "public-domain"  # the stage that holds nothing of the user's texts
# Our files other than entries: the store of vectors, unfinished writes, and the entries of releases before 0.3.
OTHER_FILES = re.compile(r"vectors\.sqlite(-\w+)?|[^/]+/\.[0-9a-f-]{40,}\.partial|joblib/workbench/.+")


@dataclass
class Ledger:
    """Which stages were computed inside a block, and the processor seconds that the cache saved, by key."""

    computed: list[str] = field(default_factory=list)
    saved: dict[str, float] = field(default_factory=dict)
    started: float = field(default_factory=time.process_time)

    def seconds(self) -> float:
        """What the block would have cost with an empty cache."""
        return time.process_time() - self.started + sum(self.saved.values())


@dataclass
class _Entry(Generic[R]):
    result: R
    seconds: float  # of processor time, that it took to compute


_ledgers: ContextVar[tuple[Ledger, ...]] = ContextVar("ledgers", default=())


@contextmanager
def ledger() -> Iterator[Ledger]:
    """Record what is computed and what is reused inside the block."""
    book = Ledger()
    token = _ledgers.set((*_ledgers.get(), book))
    try:
        yield book
    finally:
        _ledgers.reset(token)


def note_use(key: str, seconds_saved: float) -> None:
    """Tell the open ledgers that a result was used. Only its first use counts, since any cache saves the later ones."""
    for book in _ledgers.get():
        book.saved.setdefault(key, seconds_saved)


def is_on() -> bool:
    return os.environ.get("WORKBENCH_CACHE") != "off"


def folder() -> Path:
    return cache_home() / "cache"


@contextmanager
def lock(key: str) -> Iterator[None]:
    """Let one process at a time work on `key`. Where nothing can be stored, nobody has to wait."""
    with ExitStack() as stack:
        if is_on():
            with suppress(OSError):
                stack.enter_context(FileLock(folder() / "locks" / f"{key}.lock"))
        yield


def stage(function: Callable[P, R]) -> Callable[P, R]:
    """Cache a pure function under its code and its arguments."""

    @functools.wraps(function)
    def cached(*args: P.args, **kwargs: P.kwargs) -> R:
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        key = identity(function, dict(call.arguments)) if is_on() else None
        return remember(function.__name__.strip("_"), key, lambda: function(*args, **kwargs))

    return cached


def remember(name: str, key: str | None, compute: Callable[[], R]) -> R:
    """The stored result under `key`, or `compute()`. Of several processes that ask at once, one computes.

    `key` is the `identity` of all that the result depends on, the computing code included. With None it is computed.
    """
    if key is None or not is_on():
        return compute()
    path = folder() / name / key
    with lock(key):
        entry = _read(path)
        is_fresh = entry is None
        if entry is None:
            n_files = code.n_files_read()
            with ledger() as own:
                entry = _Entry(compute(), own.seconds())
            if code.n_files_read() == n_files:  # or the key lacks a file that the user's code has just opened
                _write(path, entry)
    if is_fresh:
        for book in _ledgers.get():
            book.computed.append(name)
    note_use(key, 0.0 if is_fresh else entry.seconds)
    return entry.result


def _read(path: Path) -> _Entry | None:
    try:
        content = memoryview(path.read_bytes())
        payload, checksum = content[:-4], content[-4:]
        if checksum != zlib.crc32(payload).to_bytes(4):
            return None
        entry = pickle.loads(payload)
    except Exception:  # missing, or written by another version of a library
        return None
    with suppress(OSError):
        path.touch()  # `trim` drops what was used longest ago
    return entry


def _write(path: Path, entry: _Entry) -> None:
    content = io.BytesIO()  # an entry may have a hundred megabytes, so it is not copied to add the checksum
    pickle.dump(entry, content, protocol=5)
    content.write(zlib.crc32(content.getbuffer()).to_bytes(4))
    with suppress(OSError):
        write_atomically(path, content.getvalue(), durable=False)
    trim_if_due()


def trim_if_due() -> None:
    """Call this after adding to the cache. It runs `trim` at most once a minute."""
    marker = folder() / "locks" / "trimmed"
    with suppress(OSError):
        if not marker.exists() or time.time() - marker.stat().st_mtime > TRIM_EVERY:
            marker.touch()
            trim()


def _is_ours(path: Path) -> bool:
    """The folder may hold the user's files too. An entry is known by its first bytes, which name its class."""
    if OTHER_FILES.fullmatch(path.relative_to(folder()).as_posix()):
        return True
    with path.open("rb") as file:
        start = file.read(64)
    return start.startswith(pickle.PROTO) and __name__.encode() in start


def _own_files() -> Iterator[tuple[Path, os.stat_result]]:
    for path in list(folder().rglob("*")):
        with suppress(OSError):  # another process may be deleting too
            if path.is_file() and _is_ours(path):
                yield path, path.stat()


def trim() -> None:
    """Drop our files that were used longest ago until they fit the limit."""
    files = sorted(_own_files(), key=lambda file: file[1].st_mtime)
    excess = sum(status.st_size for _, status in files) - SIZE_LIMIT
    for path, status in files:
        if excess > 0:
            path.unlink(missing_ok=True)
            excess -= status.st_size


def forget_user_data() -> None:
    """Delete every file of ours that may hold the user's words or texts. An entry does not say whose texts made it."""
    for path, _ in _own_files():
        if path.parent.name != PUBLIC:
            path.unlink(missing_ok=True)
