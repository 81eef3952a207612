"""The vectors of texts that were encoded before: one SQLite file in the cache, which holds no text.

The store only saves time. If it cannot be read or written, as in a read-only home folder, texts are encoded again.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import numpy as np

from workbench.storage import cache

MAX_VECTORS = 100_000  # the oldest make way; of 384 numbers each, these fill about 200 MB
COLUMNS = "key TEXT PRIMARY KEY, vector BLOB, checksum INTEGER, seconds REAL"


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = cache.folder() / "vectors.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=120)) as store, store:
        store.execute("PRAGMA synchronous = OFF")  # a row that a crash has damaged fails its checksum
        store.execute(f"CREATE TABLE IF NOT EXISTS vectors ({COLUMNS})")
        yield store


def _key(encoder: str, text: str) -> str:
    return hashlib.sha256(f"{encoder} {text}".encode(errors="surrogatepass")).hexdigest()[:32]


def read(encoder: str, texts: Iterable[str]) -> dict[str, np.ndarray]:
    """The stored vector of each text that has one. `encoder` is the fingerprint of all that the vectors depend on."""
    vectors: dict[str, np.ndarray] = {}
    if not cache.is_on():
        return vectors
    with suppress(OSError, sqlite3.DatabaseError), _opened() as store:
        for text in texts:
            key = _key(encoder, text)
            rows = store.execute("SELECT vector, checksum, seconds FROM vectors WHERE key = ?", [key])
            for content, checksum, seconds in rows:
                if zlib.crc32(content) == checksum:
                    vectors[text] = np.frombuffer(content, np.float32)
                    cache.note_use(key, seconds)
    return vectors


def write(encoder: str, vectors: Mapping[str, np.ndarray], seconds: float) -> None:
    """Store a vector for each text, and drop the oldest that are beyond `MAX_VECTORS`.

    Each text gets an equal share of the processor `seconds` that they took, so that a later fit knows its full cost.
    """
    if not cache.is_on():
        return
    rows = []
    for text, vector in vectors.items():
        key = _key(encoder, text)
        content = vector.astype(np.float32).tobytes()
        rows.append((key, content, zlib.crc32(content), seconds / len(vectors)))
        cache.note_use(key, 0.0)
    with suppress(OSError, sqlite3.DatabaseError), _opened() as store:
        store.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)
        store.execute("DELETE FROM vectors WHERE rowid <= (SELECT MAX(rowid) FROM vectors) - ?", [MAX_VECTORS])
