"""Corpus files: read from the mirror if there is one, otherwise downloaded once from their pinned addresses."""

import csv
import functools
import hashlib
import io
import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from workbench import progress
from workbench.storage.folders import cache_home, mirror
from workbench.storage.writing import write_atomically

ATTEMPTS = 3
PAUSE = 0.5
BUSY_PAUSE, LONGEST_WAIT = 20, 120  # seconds, for a server that says that it gets too many requests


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
            response = requests.head(url, timeout=3)
            if response.ok or response.status_code == 429:  # a busy server is there
                answered.set()

    thread = threading.Thread(target=ask, daemon=True)  # a name look-up that hangs ignores the timeout
    thread.start()
    thread.join(3)
    return answered.is_set()


def obtainable(paths: list[str]) -> bool:
    if all(location(path).exists() for path in paths):
        return True
    return mirror() is None and reachable(next(iter(manifest().values())).url)


def _download(url: str) -> bytes:
    content = bytearray()
    with requests.get(url, stream=True, timeout=(5, 30)) as response:
        response.raise_for_status()
        for chunk in response.iter_content(1 << 16):
            content += chunk
            total = int(response.headers.get("Content-Length", 0))
            progress.announce(f"Downloading {url.rsplit('/', 1)[-1]}", response.raw.tell(), total)
    return bytes(content)


def _wait_until_less_busy(entry: Entry, response: requests.Response, is_last: bool) -> None:
    """Do as Retry-After says, if that is soon. The wait varies, so that a class does not come back all at once."""
    seconds: float = BUSY_PAUSE
    with suppress(KeyError, InvalidHeader):
        seconds = Retry().parse_retry_after(response.headers["Retry-After"])
    if is_last or seconds > LONGEST_WAIT:
        raise CorpusUnavailable(
            f"Could not download {entry.url}: the server gets too many requests from this network "
            f"(HTTP {response.status_code}). Try again in {max(1, round(seconds / 60))} min; finished files are kept. "
            "For a class, run `workbench prepare` once, share its corpora folder, and set WORKBENCH_DATA to that."
        )
    progress.announce("Downloading", message=f"The server is busy, and asks to wait {seconds:.0f} s.")
    time.sleep(seconds * random.uniform(1, 1.3))


def _is_right(content: bytes, entry: Entry) -> bool:
    return hashlib.sha256(content).hexdigest() == entry.sha256


def fetch(entry: Entry) -> Path:
    """The checked local copy of a corpus file."""
    path = location(entry.path)
    if path.exists() and _is_right(path.read_bytes(), entry):
        return path
    if mirror():
        raise CorpusUnavailable(
            f"{path} {'has the wrong checksum' if path.exists() else 'is missing'}. "
            f"Copy it there from {entry.url}, or unset WORKBENCH_DATA to have it downloaded."
        )
    with progress.terminal_bars():
        for attempt in range(ATTEMPTS):
            time.sleep(PAUSE * attempt)
            try:
                if _is_right(content := _download(entry.url), entry):
                    write_atomically(path, content)
                    return path
                cause = "its checksum was wrong"
            except requests.HTTPError as error:
                response = cast(requests.Response, error.response)
                cause = f"the server answered {response.status_code}"
                if response.status_code == 429 or "Retry-After" in response.headers:
                    _wait_until_less_busy(entry, response, is_last=attempt == ATTEMPTS - 1)
                elif response.status_code == 404:
                    break
            except requests.RequestException:
                cause = "the connection failed"
    raise CorpusUnavailable(
        f"Could not download {entry.url}: {cause}. Connect to the internet and try again, or set WORKBENCH_DATA to "
        f"a folder that holds {entry.path}. The domains imdb and rotten-tomatoes need no download."
    )
