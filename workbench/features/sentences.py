"""A vector for each text, from any kind of encoder. A pretrained one encodes each text once."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from scipy import sparse

from workbench import progress
from workbench.features import encoders, hub, languages, vector_store
from workbench.features.text import excerpt
from workbench.storage.cache import lock
from workbench.storage.identity import fingerprint, identity

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

# A name on Hugging Face, a folder, a SentenceTransformer, a function from texts to a matrix, or {text: vector}.
Encoder: TypeAlias = str | os.PathLike | Callable[..., Any] | Mapping[str, Any]
NICKNAMES = {"multilingual": languages.MULTILINGUAL}
CHUNK = 256  # texts between two reports of progress. An interrupt loses no more than these.


def is_name(encoder: object) -> bool:
    return isinstance(encoder, str | os.PathLike)


def is_pretrained(encoder: object) -> bool:
    """Whether sentence-transformers runs this encoder. The other kinds are the user's function or dictionary."""
    return is_name(encoder) or encoders.is_loaded(encoder)


def resolved(encoder: Encoder) -> Any:
    return NICKNAMES.get(encoder, encoder) if isinstance(encoder, str) else encoder


def loaded(encoder: Encoder, device: str) -> "SentenceTransformer":
    """A pretrained encoder as a SentenceTransformer. It is shared, so it must not be changed."""
    if encoders.is_loaded(encoder):
        return encoder
    return encoders.load(hub.folder(str(resolved(encoder))), device)


def identity_of(encoder: Encoder) -> str | None:
    """The identity of all that a pretrained encoder's vectors depend on, beside the texts."""
    if is_name(encoder):
        return identity(encoders.encode, hub.folder(str(resolved(encoder))))
    model: Any = encoder
    vocabulary = sorted(model.tokenizer.get_vocab().items())
    settings = [repr(model), getattr(model, "truncate_dim", None), getattr(model.tokenizer, "do_lower_case", None)]
    return identity(encoders.encode, encoders.facts_of(model).weights, vocabulary, settings)


def embed(texts: Sequence[str], key: str | None, max_tokens: float, open_encoder: Callable[[], Any]) -> np.ndarray:
    """Texts × width. `key` is the encoder's identity. It is opened only if some text is not in the store."""
    if key is None:
        return encoders.encode(open_encoder(), texts, max_tokens)
    key = fingerprint(key, max_tokens)
    if len(texts) <= CHUNK:
        return _embed(texts, key, max_tokens, open_encoder)
    with lock(fingerprint(key, list(texts))):  # of several workers with the same texts, one encodes them
        return _embed(texts, key, max_tokens, open_encoder)


def _embed(texts: Sequence[str], key: str, max_tokens: float, open_encoder: Callable[[], Any]) -> np.ndarray:
    distinct = list(dict.fromkeys(texts))
    vectors = vector_store.read(key, distinct)
    missing = sorted((text for text in distinct if text not in vectors), key=len)
    if missing:
        encoder = open_encoder()
        with progress.terminal_bars():
            for start in range(0, len(missing), CHUNK):
                progress.announce("Encoding texts", start, len(missing))
                chunk = missing[start : start + CHUNK]
                started = time.process_time()
                new = dict(zip(chunk, encoders.encode(encoder, chunk, max_tokens), strict=True))
                vector_store.write(key, new, time.process_time() - started)
                vectors |= new
    return np.stack([vectors[text] for text in texts])


def users_vectors(texts: Sequence[str], encoder: Any) -> np.ndarray:
    """Texts × width, from the user's function or dictionary, checked and otherwise as they come."""
    distinct = list(dict.fromkeys(texts))
    if hasattr(encoder, "keys"):
        missing = [text for text in distinct if text not in encoder]
        if missing:
            raise ValueError(
                f"The dictionary of vectors is missing {len(missing):,} of these texts, such as "
                f"{excerpt(missing[0], 60)!r}. It needs a vector for every text that the model reads."
            )
        given = [encoder[text] for text in distinct]
    elif callable(encoder):
        given = encoder(distinct)
    else:
        raise TypeError(
            "model must be a name, a folder, a SentenceTransformer, a function from texts to a matrix, "
            f"or {{text: vector}}, not a {type(encoder).__name__}."
        )
    row_of = {text: row for row, text in enumerate(distinct)}
    return _checked(given, distinct)[[row_of[text] for text in texts]]


def _checked(given: Any, texts: list[str]) -> np.ndarray:
    if sparse.issparse(given):
        given = given.toarray()
    if hasattr(given, "detach"):
        given = given.detach().cpu().float()
    try:
        matrix = np.asarray(given, np.float32)
    except (ValueError, TypeError) as error:
        raise ValueError("The encoder's vectors must be numbers, and all have the same shape.") from error
    if matrix.ndim != 2 or len(matrix) != len(texts) or matrix.shape[1] == 0:
        raise ValueError(f"The encoder must give one row for each of {len(texts)} texts, not the shape {matrix.shape}.")
    is_finite = np.isfinite(matrix).all(axis=1)
    if not is_finite.all():
        raise ValueError(f"The encoder's vector of {excerpt(texts[is_finite.argmin()], 60)!r} holds NaN or infinity.")
    return matrix
