"""A vector for each text, from a pretrained encoder of sentence-transformers. Each text is computed once."""

import bisect
import functools
import hashlib
import math
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import normalize

from workbench import progress
from workbench.features import hub
from workbench.features.text import WORD, lower_case
from workbench.storage import cache
from workbench.storage.identity import content_digest, fingerprint, identity

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

# A name on Hugging Face, a folder, a SentenceTransformer, a function from texts to a matrix, or {text: vector}.
Encoder: TypeAlias = str | os.PathLike | Callable[[list[str]], ArrayLike] | Mapping[str, ArrayLike]
Rows: TypeAlias = dict[str, np.ndarray]  # what a model made of each text

TOKENS_IN_BATCH = {"cpu": 1536, "cuda": 65_536}  # on a processor, a batch should fit its cache
CHUNK = 256  # texts between two reports of progress. An interrupt loses no more than these.
CONTEXT_CHUNK = 64  # texts whose tokens' states are held at a time
MAX_VECTORS = 100_000  # in the store, where the oldest make way; of 384 numbers each, these fill about 200 MB
_is_storing = ContextVar("is_storing", default=True)


# Opening an encoder, and what it says of itself


def is_name(encoder: object) -> bool:
    return isinstance(encoder, str | os.PathLike)


def is_pretrained(encoder: object) -> bool:
    """Whether it is a name, a folder or a SentenceTransformer, and so no function or dictionary. It imports nothing."""
    return is_name(encoder) or any(kind.__name__ == "SentenceTransformer" for kind in type(encoder).__mro__)


def resolved(encoder: Encoder) -> str:
    """The name on Hugging Face, or the folder."""
    return hub.MULTILINGUAL if encoder == "multilingual" else str(encoder)


def best_device(device: str) -> str:
    """The device that is asked for or, for "auto" and for one that this machine lacks, the best that it has."""
    import torch

    if device != "auto" and torch.get_device_module(torch.device(device)).is_available():
        return device
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def loaded(encoder: Encoder, device: str = "cpu") -> "SentenceTransformer":
    """A pretrained encoder as a SentenceTransformer. It is shared, so it must not be changed."""
    if not is_name(encoder):
        return encoder
    folder = hub.folder(resolved(encoder))
    return _load(str(folder), content_digest(folder), best_device(device))


@functools.lru_cache(maxsize=2)
def _load(folder: str, digest: str, device: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    with hub.without_bars():
        return SentenceTransformer(folder, device=device, local_files_only=True)


@dataclass(frozen=True)
class Facts:
    """What an encoder says of itself."""

    digest: str  # of the weights and the pooling that make a vector; the same on every machine
    prefix: str  # what it expects before a text
    usual_tokens: float  # how many it reads by default; static embeddings have no limit
    most_tokens: float  # how many it has positions for
    weights: str | None = None  # the digest that release 0.3 saved, where that is the same at each load


def facts_of(encoder: "SentenceTransformer") -> Facts:
    """Of a SentenceTransformer, or of a name or a folder."""
    if is_name(encoder):
        return _facts_of_folder(hub.folder(resolved(encoder)))
    used = [f"{part.pooling_mode} {part.include_prompt}" for part in encoder if hasattr(part, "pooling_mode")]
    every = []
    is_repeatable = True
    for name, parameter in encoder.named_parameters():
        array = parameter.float().numpy(force=True)
        every.append(_digest(f"array float32 {array.shape};", array.tobytes()))
        if ".pooler." not in name:
            used.append(every[-1])
        elif not array.any():  # a pooler that the checkpoint lacks is made at random, with a bias of zeros
            is_repeatable = False

    usual = encoder.max_seq_length or math.inf
    positions = getattr(encoder.config, "max_position_embeddings", usual)
    if re.search("roberta|mpnet", getattr(encoder.config, "model_type", "")):
        positions -= 2  # they number the positions from 2
    weights = _joined(every) if is_repeatable else None
    return Facts(_joined(used), _prefix(encoder), usual, max(usual, positions), weights)


def _digest(heading: str, content: bytes = b"") -> str:
    """Saved models hold these digests, so their recipe must never change."""
    return hashlib.sha256(f"list 1;{heading}".encode() + content).hexdigest()[:32]


def _joined(digests: list[str]) -> str:
    return _digest(f"list {len(digests)};" + "".join(f"text 32;{digest}" for digest in sorted(digests)))


@cache.stage
def _facts_of_folder(folder: Path) -> Facts:
    return facts_of(loaded(folder))


def _prefix(encoder: "SentenceTransformer") -> str:
    """The prompt that the encoder declares for classifying, or by default. E5 declares its own only in its card."""
    for name in ("classification", "Classification", encoder.default_prompt_name):
        if encoder.prompts.get(name):
            return encoder.prompts[name]
    card = encoder._model_card_text or ""
    if encoder.prompts.get("query") == "query: " or ('"query: "' in card and '"passage: "' in card):
        return "query: "
    return ""


def identity_of(encoder: "SentenceTransformer") -> str | None:
    """The identity of all that a pretrained encoder's vectors depend on, beside the texts. It may be a name."""
    if is_name(encoder):
        return identity(encode, hub.folder(resolved(encoder)))
    vocabulary = sorted(encoder.tokenizer.get_vocab().items())
    settings = [repr(encoder), encoder.truncate_dim, getattr(encoder.tokenizer, "do_lower_case", None)]
    return identity(encode, facts_of(encoder).digest, vocabulary, settings)


# Running it


def cut_at(max_tokens: float) -> dict[str, object]:
    """The arguments that make an encoder stop after so many tokens, and draw no bar. Static embeddings never stop."""
    return {"processing_kwargs": {"text": {"max_length": max_tokens}}, "show_progress_bar": False}


def n_tokens(encoder: "SentenceTransformer", texts: Sequence[str], prefix: str) -> np.ndarray:
    """How many tokens each text has before it is cut. With static embeddings, which pad and cut nothing, 1."""
    if not encoder.transformers_model:
        return np.ones(len(texts))
    ids = encoder.tokenizer([prefix + text for text in texts], verbose=False)["input_ids"]
    return np.array(list(map(len, ids)))


def characters_read(text: str, tokens: Callable[[str], list]) -> int:
    """How long a start of the text gives all its `tokens`, which is a tokeniser that stops at some limit.

    >>> characters_read("one two three", lambda text: text.split()[:2])
    7
    """
    whole = tokens(text)
    if tokens(f"{text} more") != whole:
        return len(text)
    return bisect.bisect(range(len(text)), False, key=lambda end: tokens(text[:end]) == whole)


def even_batches(lengths: np.ndarray, device: str) -> list[list[int]]:
    """The rows, shortest first, in batches of at most `TOKENS_IN_BATCH` with their padding, or else of one row.

    >>> even_batches(np.array([2000, 500, 600, 500]), "cpu")
    [[1, 3], [2], [0]]
    """
    batches: list[list[int]] = []
    for row in np.argsort(lengths, kind="stable").tolist():
        if batches and (len(batches[-1]) + 1) * lengths[row] <= TOKENS_IN_BATCH.get(device, 8192):
            batches[-1].append(row)
        else:
            batches.append([row])
    return batches


def has_fast_bfloat16(device: str) -> bool:
    """Whether the processor multiplies 16-bit numbers itself. They change a vector by rounding alone."""
    import torch

    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def encode(encoder: "SentenceTransformer", texts: Sequence[str], prefix: str, max_tokens: float) -> np.ndarray:
    """A row for each text: its unit vector, and then 1 if it was cut, or else 0.

    Texts of equal length share a batch, so next to no padding is computed.
    """
    import torch

    device = encoder.device.type
    lengths = n_tokens(encoder, texts, prefix)
    vectors = np.zeros((len(texts), encoder.get_embedding_dimension()), np.float32)
    with torch.autocast("cpu", enabled=has_fast_bfloat16(device)):
        for rows in even_batches(np.minimum(lengths, max_tokens), device):
            batch = [texts[row] for row in rows]
            vectors[rows] = encoder.encode(batch, prompt=prefix, batch_size=len(batch), **cut_at(max_tokens))
    return np.column_stack([normalize(vectors), lengths > max_tokens])


def token_states(
    encoder: "SentenceTransformer", texts: list[str], max_tokens: int
) -> tuple[list[list[tuple[int, int]]], list[np.ndarray]]:
    """For each text, where each token starts and ends, and tokens × width: the encoder's last states."""
    if encoder.transformers_model:
        max_tokens = min(max_tokens, encoder.max_seq_length)
        spans = encoder.tokenizer(
            texts, truncation=True, max_length=max_tokens, return_offsets_mapping=True
        ).offset_mapping
        states = encoder.encode(texts, prompt="", output_value="token_embeddings", batch_size=8, **cut_at(max_tokens))
    else:  # A static embedding is the same in every context. A token of no width opens each text, as above.
        encodings = encoder.tokenizer.encode_batch(texts)
        spans = [[(0, 0), *tokens.offsets] for tokens in encodings]
        states = [encoder[0].embedding.weight[[0, *tokens.ids]] for tokens in encodings]
    return spans, [state.float().numpy(force=True) for state in states]


def in_context(
    encoder: "SentenceTransformer", texts: Sequence[str], words: Sequence[str], prefix: str, max_tokens: int
) -> np.ndarray:
    """Words × width: the mean of the encoder's last states wherever a word stands, less that of all these words.

    A word that the texts lack gets zeros.
    """
    row_of = {word: row for row, word in enumerate(words)}
    sums = np.zeros((len(words), encoder[0].get_embedding_dimension()))
    uses = np.zeros(len(words))
    texts = sorted((prefix + text for text in texts), key=len)
    for start in range(0, len(texts), CONTEXT_CHUNK):
        progress.announce("Words in context", start, len(texts))
        chunk = texts[start : start + CONTEXT_CHUNK]
        for text, offsets, states in zip(chunk, *token_states(encoder, chunk, max_tokens), strict=True):
            starts, ends = np.array(offsets).T
            for word in WORD.finditer(text, len(prefix), int(ends.max())):
                row = row_of.get(lower_case(word[0]))
                inside = (starts < word.end()) & (ends > word.start())
                if row is not None and inside.any():
                    sums[row] += states[: len(inside)][inside].mean(axis=0)
                    uses[row] += 1
    overall = sums.sum(axis=0) / max(uses.sum(), 1)
    return ((sums - np.outer(uses, overall)) / np.maximum(uses, 1)[:, None]).astype(np.float32)


# Each text once. The store is one SQLite file in the cache, and holds no text. It only saves time: where it cannot be
# read or written, as in a read-only home folder, texts are computed again.


@contextmanager
def without_storing() -> Iterator[None]:
    """Inside this block the store is read, and not written: texts that nobody will ask for again evict no others."""
    token = _is_storing.set(False)
    try:
        yield
    finally:
        _is_storing.reset(token)


def once(
    task: str, texts: list[str], key: str | None, compute: Callable[[list[str]], ArrayLike], rows: Rows
) -> np.ndarray:
    """The row that `compute` gives each text. It gets only the texts that neither `rows` nor the store has.

    `key` is the identity of all that a row depends on, beside its text. With None, the store is not used.
    The new rows are added to `rows`.
    """
    wanted = [text for text in dict.fromkeys(texts) if text not in rows]
    # Of several workers with the same many texts, one computes them.
    turn = cache.lock(fingerprint(key, wanted)) if key and len(wanted) > CHUNK else nullcontext()
    key = key if cache.is_on() else None
    with turn, progress.terminal_bars():
        if key:
            rows |= _read(key, wanted)
        missing = sorted((text for text in wanted if text not in rows), key=len)
        for start in range(0, len(missing), CHUNK):
            progress.announce(task, start, len(missing))
            chunk = missing[start : start + CHUNK]
            started = time.process_time()
            new = dict(zip(chunk, np.asarray(compute(chunk), np.float32), strict=True))
            rows |= new
            if key and _is_storing.get():
                _write(key, new, time.process_time() - started)
    return np.stack([rows[text] for text in texts])


@contextmanager
def _store() -> Iterator[sqlite3.Connection]:
    path = cache.folder() / "vectors.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=120)) as store, store:
            store.execute("PRAGMA synchronous = OFF")  # a row that a crash has damaged fails its checksum
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector, checksum, seconds)")
            yield store
    except sqlite3.DatabaseError as error:
        path.unlink()  # so that the next use starts a sound one
        raise OSError(error) from error


def _key(model: str, text: str) -> str:
    return hashlib.sha256(f"{model} {text}".encode(errors="surrogatepass")).hexdigest()[:32]


def _read(model: str, texts: list[str]) -> Rows:
    rows = {}
    # Damage may have changed a value's type, too.
    query = "SELECT CAST(IFNULL(vector, '') AS BLOB), checksum, CAST(seconds AS REAL) FROM vectors WHERE key = ?"
    with suppress(OSError), _store() as store:
        for text in texts:
            key = _key(model, text)
            for content, checksum, seconds in store.execute(query, [key]):
                if zlib.crc32(content) == checksum:
                    rows[text] = np.frombuffer(content, np.float32)
                    cache.note_use(key, seconds)
    return rows


def _write(model: str, rows: Rows, seconds: float) -> None:
    """Each text gets an equal share of the processor `seconds` that they took, so that a later fit knows its cost."""
    share = seconds / len(rows)
    with suppress(OSError), _store() as store:
        for text, row in rows.items():
            key = _key(model, text)
            content = row.tobytes()
            store.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?)", [key, content, zlib.crc32(content), share])
            cache.note_use(key, 0.0)
        store.execute("DELETE FROM vectors WHERE rowid <= (SELECT MAX(rowid) FROM vectors) - ?", [MAX_VECTORS])
