"""The user's files: written in one step, under a lock where two people may write at once, and with a version."""

import errno
import json
import os
import platform
import shutil
import tempfile
import time
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import psutil
from filelock import BaseFileLock, FileLock

from workbench.aliases import Fields
from workbench.storage.folders import cache_home

MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
ABANDONED = 3600  # seconds after which an unfinished file of another machine is taken to be left behind


def locked(path: Path) -> BaseFileLock:
    """A lock to hold from reading `path` to writing it. It lies beside the file, so every writer finds the same one."""
    path = path.resolve()
    return FileLock(path.with_name(f".{path.name}.lock"), mode=0o666)


def check_writable(path: Path) -> None:
    """Fail now as `write_atomically` would after the work is done. Nothing is left behind."""
    try:
        if path.exists():
            path.open("ab").close()
        nearest_folder = next(parent for parent in path.absolute().parents if parent.exists())
        with tempfile.TemporaryDirectory(dir=nearest_folder) as folder:
            (Path(folder) / path.name).touch()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """Replace `path` with `content` in one step: a crash or a full disk leaves the old file as it was.

    The file keeps its permissions. `durable` waits until it is on the disk, which a cache has no need of.
    """
    real_path = Path(os.path.realpath(path))  # a link stays a link
    partial = real_path.with_name(f".{MACHINE}-{os.getpid()}-{uuid.uuid4().hex}.partial")
    try:
        real_path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(real_path.parent)
        with open(partial, "wb", opener=_private if real_path.exists() else None) as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _copy_permissions(real_path, partial)
        partial.replace(real_path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError, AttributeError):  # colleagues may share the file through its group; Windows has none
        os.chown(new, -1, old.stat().st_gid)
    with suppress(OSError):  # there is no old file, or the disk knows no permissions
        shutil.copymode(old, new)


def _remove_abandoned(folder: Path) -> None:
    """Delete the unfinished files of writers that were killed."""
    for partial in folder.glob(f".*{'[0-9a-f]' * 32}.partial"):
        with suppress(OSError):
            if partial.name.startswith(f".{MACHINE}-"):
                is_abandoned = not psutil.pid_exists(int(partial.name.split("-")[1]))
            else:
                is_abandoned = time.time() - partial.stat().st_mtime > ABANDONED
            if is_abandoned:
                partial.unlink()


def _unwritable(path: Path, error: OSError) -> OSError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return OSError(
            error.errno,
            f"The disk is full, so {path} was not written. Everything stored earlier is intact. "
            f"Free some space ({cache_home() / 'cache'} is safe to delete) and try again.",
        )
    return OSError(
        error.errno,
        f"{path} cannot be written ({error.strerror}). "
        "Choose a file in a folder that you may write to, and close it if another program has it open.",
    )


T = TypeVar("T")


def read_versioned(content: bytes, path: Path, newest: int, build: Callable[[Fields], T], remedy: str) -> T:
    """Parse `content`, the JSON of the file at `path`, and return what `build` makes of its fields.

    The field "format" holds the file's version. `build` must understand every version up to `newest`, and a later one
    is refused. If `build` trips over a missing or wrong field, the error calls the file damaged and ends with `remedy`.
    """
    try:
        fields = json.loads(content)
        if fields["format"] <= newest:
            return build(fields)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged. {remedy}") from error
    raise ValueError(f"{path} was written by a newer workbench. Upgrade to open it.")
