"""Where the workbench keeps things, and how it writes them without ever leaving half a file."""

import errno
import os
import uuid
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "notebooks" / "00_start_here.ipynb").exists() else None


def home() -> Path:
    """The folder for downloads, caches, runs and the user's own domains."""
    if folder := os.environ.get("WORKBENCH_HOME"):
        return Path(folder).expanduser().resolve()
    return CHECKOUT / "data" if CHECKOUT else platformdirs.user_cache_path("workbench")


def mirror() -> Path | None:
    """The read-only copy of the corpora, if the user named one."""
    folder = os.environ.get("WORKBENCH_DATA")
    return Path(folder).expanduser().resolve() if folder else None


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
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(
                error.errno,
                f"The disk is full, so {path} was not written. Everything stored earlier is intact. "
                f"Free some space ({home() / 'cache'} is safe to delete) and try again.",
            ) from error
        raise
    finally:
        if partial.exists():
            partial.unlink()
