"""Writing the user's data: in one step, and under a lock where two people may write at once."""

import errno
import os
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from workbench.storage.folders import cache_home


def locked(path: Path) -> BaseFileLock:
    """A lock to hold from reading `path` to writing it. It lies beside the file, so every writer finds the same one."""
    path = path.resolve()
    return FileLock(path.with_name(f".{path.name}.lock"), mode=0o666)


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


def check_writable(path: Path) -> None:
    """Fail now as `write_atomically` would after the work is done. Nothing is left behind."""
    try:
        if path.exists():
            path.open("ab").close()
        with tempfile.TemporaryDirectory(dir=next(filter(Path.exists, path.absolute().parents))) as folder:
            (Path(folder) / path.name).touch()
    except OSError as error:
        raise _unwritable(path, error) from error


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step: a crash or a full disk leaves the old file as it was."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        with suppress(OSError):
            partial.unlink()
