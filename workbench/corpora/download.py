"""Corpus files: read from the mirror if there is one, otherwise downloaded once from their pinned addresses."""

import csv
import functools
import io
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from workbench import progress
from workbench.files import cache_home, mirror

ATTEMPTS = 3
PAUSE = 0.5


class CorpusUnavailable(OSError):
    """A public corpus can be neither read nor downloaded."""


@dataclass(frozen=True)
class Entry:
    path: str
    sha256: str
    url: str


@functools.cache
def manifest() -> dict[str, Entry]:
    table = Path(__file__).with_name("manifest.tsv").read_text(encoding="utf-8")
    return {row["path"]: Entry(**row) for row in csv.DictReader(io.StringIO(table), delimiter="\t")}


def location(path: str) -> Path:
    return (mirror() or cache_home() / "corpora") / path


@functools.cache
def reachable(url: str) -> bool:
    """Whether the server answers within three seconds. Asked once in each process."""
    answered = threading.Event()

    def ask() -> None:
        with suppress(requests.RequestException):
            requests.head(url, timeout=3).raise_for_status()
            answered.set()

    thread = threading.Thread(target=ask, daemon=True)  # a name look-up that hangs ignores the timeout
    thread.start()
    thread.join(3)
    return answered.is_set()


def obtainable(paths: list[str]) -> bool:
    if all(location(path).exists() for path in paths):
        return True
    return mirror() is None and reachable(next(iter(manifest().values())).url)


def _stream(url: str, output: str, _: object) -> None:
    with requests.get(url, stream=True, timeout=(5, 30)) as response, open(output, "wb") as file:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 16):
            file.write(chunk)
            total = int(response.headers.get("Content-Length", 0))
            progress.announce(f"Downloading {url.rsplit('/', 1)[-1]}", response.raw.tell(), total)


def fetch(entry: Entry) -> Path:
    """The checked local copy of a corpus file."""
    path = location(entry.path)
    if mirror():
        if path.exists() and pooch.file_hash(str(path)) == entry.sha256:
            return path
        raise CorpusUnavailable(
            f"{path} {'has the wrong checksum' if path.exists() else 'is missing'}. "
            f"Copy it there from {entry.url}, or unset WORKBENCH_DATA to have it downloaded."
        )
    pooch.get_logger().setLevel("WARNING")
    for attempt in range(ATTEMPTS):
        time.sleep(PAUSE * attempt)
        try:
            with progress.terminal_bars():
                return Path(pooch.retrieve(entry.url, entry.sha256, path.name, path.parent, downloader=_stream))
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", None)
            cause = f"the server answered {status}"
            if status == 404:
                break
        except requests.RequestException:
            cause = "the connection failed"
        except ValueError:
            cause = "its checksum was wrong"
    raise CorpusUnavailable(
        f"Could not download {entry.url}: {cause}. Connect to the internet and try again, or set WORKBENCH_DATA to "
        f"a folder that holds {entry.path}. The domains imdb and rotten-tomatoes need no download."
    )
