"""Word vectors that the user brings: gensim's KeyedVectors, a dictionary, or a file."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from workbench.features.vectors import rows_for

CONTROLS = ("shuffled", "random")


def are_given(vectors: object) -> bool:
    """Whether a `vectors` parameter holds the user's own vectors, and does not ask for word2vec or a control."""
    return vectors is not None and not (isinstance(vectors, str) and vectors in CONTROLS)


def read_vectors(path: str | os.PathLike) -> Any:
    """The KeyedVectors in a file of word2vec (text, or binary if it is named .bin), fastText (.vec) or GloVe."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    path = Path(path).expanduser()
    if not path.is_file():
        raise ValueError(
            f"vectors must be KeyedVectors, a dictionary, a file, 'shuffled' or 'random'. There is no file {path}."
        )
    with open_compressed(str(path), "rb") as file:
        first_line = file.readline(1000).split()
    has_header = len(first_line) == 2 and all(part.isdigit() for part in first_line)  # GloVe's files have none
    try:
        return KeyedVectors.load_word2vec_format(str(path), binary=".bin" in path.suffixes, no_header=not has_header)
    except (ValueError, EOFError, TypeError, NotImplementedError) as error:
        raise ValueError(f"{path} is not a file of word2vec, fastText (.vec) or GloVe vectors: {error}") from error


def _vector(name: str, vectors: Any) -> np.ndarray | None:
    for spelling in (name, name.replace(" ", "_")):
        if spelling in vectors:
            return np.asarray(vectors[spelling], np.float32)
    parts = [vectors[word] for word in name.split(" ") if word in vectors]
    return np.asarray(np.mean(parts, axis=0), np.float32) if parts else None


def look_up(names: Sequence[str], vectors: Any) -> np.ndarray:
    """`names` × dimensions, from gensim's KeyedVectors, a dictionary or a file that `read_vectors` reads.

    A bigram takes the entry "very good" or "very_good", or else the mean of those of its words that have one.
    What is left gets zeros, and is named in a warning.

    >>> look_up(["good", "very good"], {"very": [0, 2], "good": [4, 0]}).tolist()
    [[4.0, 0.0], [2.0, 1.0]]
    """
    if isinstance(vectors, str | os.PathLike):
        vectors = read_vectors(vectors)
    vectors = getattr(vectors, "wv", vectors)  # of a whole Word2Vec model
    if not hasattr(vectors, "index_to_key") and not hasattr(vectors, "keys"):
        raise TypeError(
            f"vectors must be gensim KeyedVectors, a dictionary of words or a file, not a {type(vectors).__name__}."
        )
    looked_up = {name: _vector(name, vectors) for name in names}
    rows = {name: row for name, row in looked_up.items() if row is not None}
    missing = [name for name in names if name not in rows]
    if not rows:
        raise ValueError(f"The vectors hold none of the pivots, such as {missing[:5]}. Are their words in lower case?")
    if len({row.shape for row in rows.values()}) > 1 or not np.isfinite(list(rows.values())).all():
        raise ValueError("The vectors must all have the same length, and hold finite numbers only.")
    if missing:
        warnings.warn(f"These pivots have no vector, so the encoder learns nothing from them: {missing}.", stacklevel=2)
    return rows_for(names, list(rows), np.stack(list(rows.values())))
