"""Corpus files: read from the mirror if there is one, otherwise downloaded once from their pinned addresses."""

import csv
import functools
import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

from workbench import progress
from workbench.storage.folders import cache_home, mirror
from workbench.storage.writing import write_atomically

TIMEOUT = (10, 30)  # seconds to connect, and to wait for the next piece of an answer
BUSY = (429, 503)
# A busy server's Retry-After is obeyed, up to a minute. The jitter keeps a class from coming back all at once.
RETRY = Retry(
    total=2, backoff_factor=1, backoff_jitter=1, status_forcelist=BUSY, retry_after_max=60, raise_on_status=False
)


class CorpusUnavailable(OSError):
    """A public corpus can be neither read nor downloaded."""


@dataclass(frozen=True)
class Entry:
    path: str
    sha256: str
    url: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


@functools.cache
def manifest() -> dict[str, Entry]:
    table = Path(__file__).with_name("manifest.tsv").read_text(encoding="utf-8")
    return {row["path"]: Entry(**row) for row in csv.DictReader(io.StringIO(table), delimiter="\t")}


def location(path: str) -> Path:
    return (mirror() or cache_home() / "corpora") / path


@functools.cache
def reachable(url: str) -> bool:
    """Whether the server answers, with the patience of a download. Asked once in each process."""
    try:
        response = requests.head(url, timeout=TIMEOUT)
    except requests.RequestException:
        return False
    return response.ok or response.status_code in BUSY


def obtainable(paths: list[str]) -> bool:
    if all(location(path).exists() for path in paths):
        return True
    any_file = next(iter(manifest().values()))  # they all come from one server
    return mirror() is None and reachable(any_file.url)


def fetch(entry: Entry) -> Path:
    """The checked local copy of a corpus file."""
    path = location(entry.path)
    if path.exists() and entry.matches(path.read_bytes()):
        return path
    if mirror():
        fault = "has the wrong checksum" if path.exists() else "is missing"
        raise CorpusUnavailable(
            f"{path} {fault}. Copy it there from {entry.url}, or unset WORKBENCH_DATA to have it downloaded."
        )
    try:
        with progress.terminal_bars():
            content = _download(entry.url)
    except requests.RequestException as error:
        raise _unavailable(entry, cause_of(error.response)) from error
    if not entry.matches(content):
        raise _unavailable(entry, "its checksum was wrong")
    write_atomically(path, content)
    return path


def _download(url: str) -> bytes:
    content = bytearray()
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=RETRY))
        response = session.get(url, stream=True, timeout=TIMEOUT)
        response.raise_for_status()
        total = int(response.headers.get("Content-Length", 0))
        for chunk in response.iter_content(2**16):
            content += chunk
            progress.announce(f"Downloading {url.rsplit('/', 1)[-1]}", response.raw.tell(), total)
    return bytes(content)


def cause_of(response: requests.Response | None) -> str:
    """Why a download failed, as a clause. `response` is the server's, if it gave one."""
    if response is None:
        return "the connection failed"
    status = response.status_code
    causes = {404: "the server has no such file", 429: "the server gets too many requests from this network"}
    usual = "the server has a fault" if status >= 500 else "the server refused it"
    return f"{causes.get(status, usual)} (HTTP {status})"


def _unavailable(entry: Entry, cause: str) -> CorpusUnavailable:
    return CorpusUnavailable(
        f"Could not download {entry.url}: {cause}. Finished files are kept, so try again later, or set "
        f"WORKBENCH_DATA to a folder that holds {entry.path}. For a class, run `workbench prepare` once and share "
        "its corpora folder. The domains imdb and rotten-tomatoes need no download."
    )
