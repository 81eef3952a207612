"""Where the workbench keeps things."""

import hashlib
import importlib.metadata
import json
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

import platformdirs

PACKAGE = Path(__file__).resolve().parents[1]
CHECKOUT = PACKAGE.parent if (PACKAGE.parent / "notebooks" / "00_start_here.ipynb").exists() else None
DISTRIBUTION = "text-adaptation-workbench"  # "workbench" on PyPI is another project
UNPORTABLE = re.compile(r'(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[<>:"/\\|?*]|[. ]$|^$')
DIGESTED = re.compile(r"@[0-9a-f]{16}$")


def version() -> str:
    return importlib.metadata.version(DISTRIBUTION)


def _one_folder() -> Path | None:
    if folder := os.environ.get("WORKBENCH_HOME"):
        return Path(folder).expanduser().resolve()
    return CHECKOUT / "data" if CHECKOUT else None


def home() -> Path:
    """The folder for what cannot be fetched again: runs, kept domains, kept models and labels."""
    return _one_folder() or platformdirs.user_data_path("workbench")


def cache_home() -> Path:
    """The folder for `cache/` and the downloads in `corpora/`. Release 0.1 kept the user's data here too."""
    return _one_folder() or platformdirs.user_cache_path("workbench")


def _listing(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []


def _place(folder: Path, name: str, suffix: str) -> Path:
    """Where `name` is in `folder`, or belongs: under its own spelling if every system allows that, else a digest."""
    spelled = (name if folder.name == "runs" else quote(name, safe="")) + suffix
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    digested = f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}@{digest}{suffix}"
    present = _listing(folder)
    taken = spelled.casefold() in map(str.casefold, present)
    is_usable = not (digested in present or taken or len(spelled.encode()) > 200 or UNPORTABLE.search(spelled))
    return folder / (spelled if spelled in present or is_usable else digested)


def user_path(kind: str, name: str, suffix: str = "") -> Path:
    """The file or folder for a named piece of the user's data, such as ("domains", "Tickets", ".json").

    Any name will do. What an earlier release left in the cache folder is first copied out of the cleaners' reach.
    """
    path, old = _place(home() / kind, name, suffix), _place(cache_home() / kind, name, suffix)
    if not path.exists() and old.exists():
        with suppress(OSError):  # the old copy serves until there is room for a new one
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=home()) as folder:
                copy = Path(folder) / "copy"
                shutil.copytree(old, copy) if old.is_dir() else shutil.copy2(old, copy)
                copy.replace(path)
        return path if path.exists() else old
    return path


def user_names(kind: str, suffix: str = ".json") -> list[str]:
    """The names that `user_path` has files for. Each must be JSON that holds its own name under the key "name"."""
    names = set()
    for path in {*(home() / kind).glob(f"*{suffix}"), *(cache_home() / kind).glob(f"*{suffix}")}:
        stem = path.name.removesuffix(suffix)
        with suppress(ValueError, KeyError):
            names.add(json.loads(path.read_bytes())["name"] if DIGESTED.search(stem) else unquote(stem))
    return sorted(names)


def forget(kind: str, name: str, suffix: str = "") -> None:
    """Delete a file of the user's data, and any copy of it in the cache folder."""
    for folder in (cache_home(), home()):
        _place(folder / kind, name, suffix).unlink(missing_ok=True)


def mirror() -> Path | None:
    """The read-only copy of the corpora, if the user named one."""
    folder = os.environ.get("WORKBENCH_DATA")
    return Path(folder).expanduser().resolve() if folder else None
