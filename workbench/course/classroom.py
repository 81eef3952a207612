"""One zip for a room with no network: `classroom.json`, the public corpora, and a warm cache.

The corpora are checked against the package's own checksums. The cache holds pickles, and is only as safe as its maker.
"""

import hashlib
import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import v4

from workbench import progress
from workbench.corpora import download
from workbench.corpora.catalogue import BUILT_IN
from workbench.course import series
from workbench.experiments.choice import USUAL, remember_pair
from workbench.storage.folders import cache_home, mirror, version
from workbench.storage.writing import write_atomically

FORMAT = 1
CONTENTS = "classroom.json"


def _warm(path: Path, pair: tuple[str, str], home: Path) -> None:
    """Run a notebook in a home of its own, so that nothing of the lecturer's own texts is in the cache."""
    notebook = series.read(path)
    notebook.cells.insert(0, v4.new_code_cell(f"from {remember_pair.__module__} import remember_pair as r; r{pair!r}"))
    folders = {"WORKBENCH_HOME": str(home), "WORKBENCH_DATA": str(mirror() or cache_home() / "corpora")}
    try:
        NotebookClient(notebook, timeout=None).execute(
            cwd=str(home), env=os.environ | folders | {"WORKBENCH_CACHE": ""}
        )
    except CellExecutionError as error:
        raise ValueError(f"{path.name} does not run on {' → '.join(pair)}: {error.evalue}") from error


def pack(out: Path, pairs: Sequence[tuple[str, str]] = (), numbers: Sequence[str] = ()) -> None:
    """Every public corpus that can be had, and the cache that these notebooks leave after Run All on each pair."""
    pairs, paths = pairs or [USUAL], series.paths(numbers)
    if own := {name for pair in pairs for name in pair} - set(BUILT_IN):
        raise ValueError(f"{min(own)!r} is no built-in domain. Hand out your own data as the files that you read.")
    entries = [entry for entry in download.manifest().values() if download.obtainable([entry.path])]
    corpora = {f"corpora/{entry.path}": download.fetch(entry) for entry in entries}
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        home, jobs = Path(folder).resolve(), [(path, tuple(pair)) for pair in pairs for path in paths]
        for done, (path, (source, target)) in enumerate(jobs):
            progress.announce("Running the notebooks", done, len(jobs))
            _warm(path, (source, target), home)
        cache = {path.relative_to(home).as_posix(): path for path in (home / "cache").rglob("*") if path.is_file()}
        about = {"format": FORMAT, "workbench": version(), "pairs": pairs, "notebooks": [path.stem for path in paths]}
        with zipfile.ZipFile(
            home / "packed", "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as file:
            file.writestr(CONTENTS, json.dumps(about))
            for name, path in (corpora | cache).items():
                if path.suffix != ".lock":
                    file.write(path, name)
        (home / "packed").replace(out)


def unpack(path: Path, trust: bool = False) -> str:
    """Install the corpora and, with `trust`, the cache. Nothing is written unless the whole file is sound."""
    try:
        with zipfile.ZipFile(path) as file:
            about = json.loads(file.read(CONTENTS))
            if about["format"] != FORMAT:
                raise ValueError(f"{path.name} has format {about['format']}, and needs a newer workbench.")
            checksums = {f"corpora/{entry.path}": entry.sha256 for entry in download.manifest().values()}
            corpora = [name for name in file.namelist() if name in checksums]
            cache = [name for name in file.namelist() if name.startswith("cache/") and not name.endswith("/") and trust]
            root = cache_home().resolve()
            is_sound = (
                all(hashlib.sha256(file.read(name)).hexdigest() == checksums[name] for name in corpora)
                and all((root / name).resolve().is_relative_to((root / "cache").resolve()) for name in cache)
                and file.testzip() is None
            )
            if not is_sound:
                raise zipfile.BadZipFile
            for done, name in enumerate(corpora + cache):
                progress.announce("Unpacking", done, len(corpora + cache))
                write_atomically(root / name, file.read(name))
            pairs = ", ".join(" → ".join(pair) for pair in about["pairs"])
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, json.JSONDecodeError) as error:
        raise ValueError(f"{path.name} is damaged, or is no classroom file. Copy it or pack it again.") from error
    said = f"Installed {len(corpora)} corpus files{f' and the models of {pairs}' * trust} in {root}."
    if trust and about.get("workbench") != version():
        said += f" It was packed by version {about.get('workbench')}, so some models may be trained again."
    return said + " WORKBENCH_DATA is set: unset it to use these corpora." * bool(mirror() and corpora)
