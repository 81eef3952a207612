"""Run a pretrained encoder of sentence-transformers: what it says of itself, and quick batches."""

import functools
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from workbench.features import hub
from workbench.storage.cache import stage
from workbench.storage.identity import content_digest, fingerprint

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

TOKENS_IN_BATCH = {"cpu": 1536, "cuda": 65_536, "mps": 8192}  # on a processor, a batch should fit its cache


@dataclass(frozen=True)
class Facts:
    """What an encoder says of itself."""

    weights: str  # a digest that is the same wherever these weights are loaded from
    prefix: str  # what it expects before a text
    usual_tokens: float  # how many it reads by default; static embeddings have no limit
    most_tokens: float  # how many it has positions for


def is_loaded(encoder: object) -> bool:
    """Whether this is a SentenceTransformer. Asking imports nothing."""
    return any(kind.__name__ == "SentenceTransformer" for kind in type(encoder).__mro__)


def best_device(device: str) -> str:
    """The device that is asked for or, for "auto" and for one that this machine lacks, the best that it has."""
    import torch

    if device != "auto" and torch.get_device_module(torch.device(device)).is_available():
        return device
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load(folder: Path, device: str = "cpu") -> "SentenceTransformer":
    """The SentenceTransformer in a folder. It is shared, so it must not be changed."""
    return _load(str(folder), content_digest(folder), best_device(device))


@functools.lru_cache(maxsize=2)
def _load(folder: str, digest: str, device: str) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        return SentenceTransformer(folder, device=device, local_files_only=True)
    finally:
        if had_bars:
            logging.enable_progress_bar()


def facts_of(encoder: "SentenceTransformer") -> Facts:
    """Of a SentenceTransformer, or of a name or a folder."""
    if not is_loaded(encoder):
        return _facts_of_folder(hub.folder(str(encoder)))
    digests = [fingerprint(parameter.detach().cpu().float().numpy()) for parameter in encoder.parameters()]
    usual = encoder.max_seq_length or math.inf
    config = getattr(getattr(encoder[0], "auto_model", None), "config", None)
    positions = getattr(config, "max_position_embeddings", usual)
    if "roberta" in getattr(config, "model_type", "") or getattr(config, "model_type", "") == "mpnet":
        positions -= 2  # they number the positions from 2
    return Facts(fingerprint(sorted(digests)), _prefix(encoder), usual, max(usual, positions))


@stage
def _facts_of_folder(folder: Path) -> Facts:
    return facts_of(load(folder))


def _prefix(encoder: "SentenceTransformer") -> str:
    """The prompt that the encoder declares for classifying, or by default. E5 declares its own only in its card."""
    for name in ("classification", "Classification", encoder.default_prompt_name):
        if encoder.prompts.get(name):
            return encoder.prompts[name]
    card = getattr(encoder, "_model_card_text", None) or ""
    if encoder.prompts.get("query") == "query: " or ('"query: "' in card and '"passage: "' in card):
        return "query: "
    return ""


@contextmanager
def _reading(encoder: "SentenceTransformer", max_tokens: float) -> Iterator[None]:
    """Set how many tokens the encoder reads, and leave it afterwards as it was."""
    usual = encoder.max_seq_length
    was_training = encoder.training
    has_limit = usual is not None and math.isfinite(usual)
    if has_limit:
        encoder.max_seq_length = int(max_tokens)
    try:
        yield
    finally:
        encoder.train(was_training)
        if has_limit:
            encoder.max_seq_length = usual


def _lengths(encoder: "SentenceTransformer", texts: Sequence[str], max_tokens: float) -> np.ndarray:
    if not math.isfinite(max_tokens) or not callable(encoder.tokenizer):  # static embeddings need no padding
        return np.ones(len(texts), int)
    ids = encoder.tokenizer(list(texts), truncation=True, max_length=int(max_tokens))["input_ids"]
    return np.array([len(row) for row in ids])


def even_batches(lengths: np.ndarray, most_tokens: int) -> list[list[int]]:
    """The rows, shortest first, in batches of at most so many tokens with their padding, or else of one row.

    >>> even_batches(np.array([9, 2, 3, 2]), 6)
    [[1, 3], [2], [0]]
    """
    batches: list[list[int]] = []
    for row in np.argsort(lengths, kind="stable").tolist():
        if batches and (len(batches[-1]) + 1) * lengths[row] <= most_tokens:
            batches[-1].append(row)
        else:
            batches.append([row])
    return batches


def has_fast_bfloat16(device: str) -> bool:
    """Whether the processor multiplies 16-bit numbers itself. They change a vector by rounding alone."""
    import torch

    return device == "cpu" and torch.cpu._is_avx512_bf16_supported()


def encode(encoder: "SentenceTransformer", texts: Sequence[str], max_tokens: float) -> np.ndarray:
    """Texts × width: unit vectors. Texts of equal length share a batch, so next to no padding is computed."""
    import torch

    device = encoder.device.type
    vectors: dict[int, np.ndarray] = {}
    with _reading(encoder, max_tokens), torch.autocast("cpu", enabled=has_fast_bfloat16(device)):
        for rows in even_batches(_lengths(encoder, texts, max_tokens), TOKENS_IN_BATCH.get(device, 8192)):
            batch = [texts[row] for row in rows]
            encoded = encoder.encode(batch, prompt="", batch_size=len(batch), show_progress_bar=False)
            vectors.update(zip(rows, encoded.astype(np.float32), strict=True))
    matrix = np.stack([vectors[row] for row in range(len(texts))])
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)


def token_states(
    encoder: "SentenceTransformer", texts: list[str], max_tokens: int
) -> tuple[list[list[tuple[int, int]]], list[np.ndarray]]:
    """For each text, where each token starts and ends, and tokens × width: the encoder's last states."""
    max_tokens = min(max_tokens, encoder.max_seq_length)
    tokens = encoder.tokenizer(texts, truncation=True, max_length=max_tokens, return_offsets_mapping=True)
    with _reading(encoder, max_tokens):
        states = encoder.encode(
            texts, prompt="", output_value="token_embeddings", batch_size=8, show_progress_bar=False
        )
    return tokens["offset_mapping"], [state.float().cpu().numpy() for state in states]
