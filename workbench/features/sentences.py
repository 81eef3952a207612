"""Sentence embeddings from a pretrained encoder, each text encoded once."""

import functools
import importlib.util
import math
import os
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from workbench import progress
from workbench.storage.cache import lock
from workbench.storage.folders import cache_home
from workbench.storage.identity import fingerprint

CHUNK = 128


def installed() -> bool:
    return importlib.util.find_spec("sentence_transformers") is not None


@functools.lru_cache(maxsize=1)
def _encoder(model: str, identity: str, max_tokens: int, device: str) -> Any:
    import torch
    from sentence_transformers import SentenceTransformer

    # A model that was fitted on a GPU also predicts on a machine without that kind.
    usable = device != "auto" and torch.get_device_module(torch.device(device)).is_available()
    encoder = SentenceTransformer(model, device=device if usable else None)
    if (most := encoder.max_seq_length) and max_tokens < most < math.inf:  # static embeddings have no limit to lower
        encoder.max_seq_length = max_tokens
    return encoder


def _identity(model: str) -> str:
    """A hub name stands for its weights; a folder may be trained again under the same name."""
    files = sorted(path for path in Path(model).rglob("*") if path.is_file())
    return fingerprint(model, [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def _open_store() -> sqlite3.Connection:
    path = cache_home() / "cache" / "sentences.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(":memory:" if os.environ.get("WORKBENCH_CACHE") == "off" else path, timeout=120)
    store.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB, checksum INTEGER)")
    return store


def embed(texts: Sequence[str], model: str, prefix: str, max_tokens: int, device: str) -> np.ndarray:
    """Unit vectors, texts × width. They are stored as they come, so an interrupt loses a few seconds at most."""
    if not installed():
        raise ImportError("This method needs sentence-transformers. Install it with: pip install sentence-transformers")
    if len(texts) <= CHUNK:
        return _embed(texts, model, prefix, max_tokens, device)
    with lock(fingerprint(model, texts)):  # of several workers with the same texts, one encodes them
        return _embed(texts, model, prefix, max_tokens, device)


def _embed(texts: Sequence[str], model: str, prefix: str, max_tokens: int, device: str) -> np.ndarray:
    identity = _identity(model)
    keys = {text: fingerprint(identity, max_tokens, prefix + text) for text in texts}
    vectors: dict[str, bytes] = {}
    with suppress(sqlite3.DatabaseError), closing(_open_store()) as store:
        for text, key in keys.items():
            row = store.execute("SELECT vector, checksum FROM vectors WHERE key = ?", (key,)).fetchone()
            if row and zlib.crc32(row[0]) == row[1]:
                vectors[text] = row[0]
    missing = sorted((text for text in keys if text not in vectors), key=len)
    with progress.terminal_bars():
        for start in range(0, len(missing), CHUNK):
            progress.announce("Encoding texts", start, len(missing))
            chunk = missing[start : start + CHUNK]
            encoded = _encoder(model, identity, max_tokens, device).encode(
                [prefix + text for text in chunk], batch_size=8, normalize_embeddings=True, show_progress_bar=False
            )
            vectors |= {text: row.astype(np.float32).tobytes() for text, row in zip(chunk, encoded, strict=True)}
            rows = [(keys[text], vectors[text], zlib.crc32(vectors[text])) for text in chunk]
            with suppress(sqlite3.DatabaseError), closing(_open_store()) as store, store:
                store.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)
    return np.stack([np.frombuffer(vectors[text], np.float32) for text in texts])
