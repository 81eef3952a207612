"""Do nothing twice: a stage's result is kept under the content of its inputs and the stage's version."""

import functools
import inspect
import os
import pickle
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

import joblib
from filelock import BaseFileLock, FileLock

from workbench.storage.folders import cache_home
from workbench.storage.identity import fingerprint, is_installed

P = ParamSpec("P")
R = TypeVar("R")
SIZE_LIMIT = "20G"


@dataclass
class Ledger:
    """Which stages were computed inside a block, and the processor seconds that the reused ones first took."""

    computed: list[str] = field(default_factory=list)
    reused: dict[str, float] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    started: float = field(default_factory=time.process_time)

    def seconds(self) -> float:
        """What the block would have cost with an empty cache."""
        return time.process_time() - self.started + sum(self.reused.values())


_ledgers: ContextVar[tuple[Ledger, ...]] = ContextVar("ledgers", default=())


@contextmanager
def ledger() -> Iterator[Ledger]:
    book = Ledger()
    token = _ledgers.set((*_ledgers.get(), book))
    try:
        yield book
    finally:
        _ledgers.reset(token)


def _entry(key: str, compute: Callable[[], Any]) -> tuple[int, bytes, float]:
    with ledger() as book:
        payload = pickle.dumps(compute(), protocol=5)
    return zlib.crc32(payload), payload, book.seconds()


def _memory() -> joblib.Memory:
    return joblib.Memory(cache_home() / "cache", verbose=0)


def lock(key: str) -> BaseFileLock:
    return FileLock(cache_home() / "cache" / "locks" / f"{key}.lock")


def remember(name: str, key: str, compute: Callable[[], R]) -> R:
    """The stored result under `key`, or `compute()`. Of several processes that ask at once, one computes."""
    if os.environ.get("WORKBENCH_CACHE") == "off":
        return compute()
    fresh = []

    def compute_once() -> R:
        fresh.append(name)
        return compute()

    entry = _memory().cache(_entry, ignore=["compute"])
    with lock(key), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # an entry that cannot be read or kept is just recomputed
        checksum, payload, seconds = entry(key, compute_once)
        try:
            if zlib.crc32(payload) != checksum:
                raise pickle.UnpicklingError
            result = pickle.loads(payload)
        except Exception:  # damaged, or written by another version of a library
            (_, payload, seconds), _ = entry.call(key, compute_once)
            result = pickle.loads(payload)
    for book in _ledgers.get():
        book.computed += fresh
        if not fresh and key not in book.seen:
            book.reused[key] = seconds
        book.seen.add(key)
    return result


def stage(function: Callable[P, R]) -> Callable[P, R]:
    """Cache a pure function under its code and its arguments."""

    @functools.wraps(function)
    def cached(*args: P.args, **kwargs: P.kwargs) -> R:
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        key = fingerprint(function.__name__, inspect.getsource(function), dict(call.arguments))
        return remember(function.__name__, key, lambda: function(*args, **kwargs))

    return cached if is_installed(function.__module__) else function


def trim() -> None:
    """Drop the entries used longest ago until the cache fits its limit."""
    _memory().reduce_size(bytes_limit=SIZE_LIMIT)
