"""Vectors for words: from word2vec on the two pools (Ziser & Reichart 2017, appendix A), or the user's own."""

import itertools
import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench import progress
from workbench.aliases import Fields
from workbench.features.text import Tokens
from workbench.storage.cache import stage

WORD_BUDGET = 5_000_000  # words that word2vec reads in all its passes
START_BUDGET = 15_000_000  # the same, where it starts a network's embeddings
RECIPES = ("compiled", "paper")
CONTEXTS = 2000  # the words by which `context_vectors` describes another
WINDOW = (-3, -2, -1, 1, 2, 3)  # it runs on from one text into the next, which adds a little noise
SMOOTHING = 5  # added to each of its counts, so that a few meetings say little


def with_bigrams(tokens: Tokens, bigrams: Sequence[str]) -> Tokens:
    """Put each chosen bigram between its two words: "very good" becomes "very", "very good", "good".

    Those that occur get the next ids, in their order.
    """
    index = {word: i for i, word in enumerate(tokens.vocabulary)}
    name_of = {}  # by a code that holds the ids of both words
    for name in bigrams:
        first, second = name.split(" ")
        if first in index and second in index:
            name_of[index[first] << 32 | index[second]] = name
    codes = pd.Index(list(name_of), np.int64)

    starts = tokens.pair_starts()
    which = codes.get_indexer(tokens.ids[starts].astype(np.int64) << 32 | tokens.ids[starts + 1])
    hits = starts[which >= 0]
    occurring, numbers = np.unique(which[which >= 0], return_inverse=True)
    ids = np.insert(tokens.ids, hits + 1, len(index) + numbers)
    offsets = tokens.offsets + np.searchsorted(hits, tokens.offsets)
    return Tokens(tokens.vocabulary + [name_of[code] for code in codes[occurring]], ids, offsets)


def rewrite(tokens: Tokens, bigrams: Sequence[str]) -> list[list[str]]:
    """`with_bigrams`, as the lists of words that gensim reads."""
    tokens = with_bigrams(tokens, bigrams)
    stream = np.array(tokens.vocabulary, dtype=object)[tokens.ids]
    return [stream[start:end].tolist() for start, end in itertools.pairwise(tokens.offsets)]


def _joined(corpora: Sequence[Tokens]) -> Tokens:
    """All their texts, over one vocabulary."""
    index: dict[str, int] = {}
    ids = []
    lengths = []
    for tokens in corpora:
        ids.append(np.array([index.setdefault(word, len(index)) for word in tokens.vocabulary], np.int32)[tokens.ids])
        lengths.append(np.diff(tokens.offsets))
    return Tokens(list(index), np.concatenate(ids), np.append(0, np.concatenate(lengths).cumsum()))


@stage
def _layers(ids: np.ndarray, offsets: np.ndarray, *settings: int) -> tuple[np.ndarray, np.ndarray]:
    from workbench.features import cbow

    return cbow.fit_words(ids, offsets, *settings)


def _compiled(
    corpora: Sequence[Tokens], trained: list[str], added: list[str], dim: int, floor: int, passes: int, seed: int
) -> tuple[list[str], np.ndarray]:
    from workbench.features import cbow

    plain = _joined(corpora)
    tokens = with_bigrams(plain, trained)
    vectors, outputs = _layers(tokens.ids, tokens.offsets, dim, floor, passes, seed)
    if added:
        tokens = with_bigrams(plain, trained + added)
        vectors = cbow.fit_added(tokens.ids, tokens.offsets, vectors, outputs, floor, passes, seed)
    counts = np.bincount(tokens.ids)
    commonest = np.argsort(-counts, kind="stable")[: (counts >= floor).sum()]
    return [tokens.vocabulary[i] for i in commonest], vectors[commonest]


@stage
def _word2vec(corpora: list[tuple], bigrams: list[str], options: dict[str, float]) -> tuple[list[str], np.ndarray]:
    from gensim.models import Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    epochs = itertools.count(1)

    class Announce(CallbackAny2Vec):
        def on_epoch_end(self, model: Word2Vec) -> None:
            progress.announce("Word vectors", next(epochs), model.epochs)

    progress.announce("Word vectors")
    sentences = [sentence for corpus in corpora for sentence in rewrite(Tokens(*corpus), bigrams)]
    # Shuffled, or the last domain would have the last word. One worker, or no two runs would agree.
    sentences = [sentences[i] for i in np.random.default_rng(int(options["seed"])).permutation(len(sentences))]
    model = Word2Vec(sentences, workers=1, callbacks=[Announce()], **options)
    return model.wv.index_to_key, model.wv.vectors


def word2vec(
    corpora: Sequence[Tokens],
    bigrams: Sequence[str],
    dim: int,
    seed: int,
    floor: int = 5,
    recipe: str = "compiled",
    usual: Sequence[str] | None = None,
) -> tuple[list[str], np.ndarray]:
    """CBOW: the words and given bigrams seen five times, or `floor` if that is less, and a vector for each.

    "paper"     gensim's default settings.
    "compiled"  `cbow`, with three negative samples instead of five, twice the learning rate, and between two and five
                passes: as many as come to five million words. If `usual` bigrams are given, it trains with those, and
                then fits any other bigram among the finished vectors. So one training serves every edit of a list.
    """
    if recipe not in RECIPES:
        raise ValueError(f"recipe must be one of {RECIPES}, not {recipe!r}.")
    if recipe == "paper":
        return _trained(corpora, bigrams, {"vector_size": dim, "min_count": min(floor, 5), "seed": seed})
    passes = min(max(round(WORD_BUDGET / sum(len(tokens.ids) for tokens in corpora)), 2), 5)
    trained = {name for name in usual or bigrams if " " in name}
    wanted = {name for name in bigrams if " " in name}
    return _compiled(corpora, sorted(trained), sorted(wanted - trained), dim, min(floor, 5), passes, seed)


def embedding_start(tokens: Tokens, dim: int, seed: int) -> np.ndarray:
    """A centred row of unit variance for each word. Small pools need many passes: up to 30, or 15 million words."""
    passes = min(max(round(START_BUDGET / len(tokens.ids)), 2), 30)
    seen = _layers(tokens.ids, tokens.offsets, dim, 1, passes, seed)[0]  # up to the highest id that occurs
    vectors = np.pad(seen - seen.mean(axis=0), [(0, len(tokens.vocabulary) - len(seen)), (0, 0)])
    return vectors / vectors.std()


def skip_gram(corpora: Sequence[Tokens], bigrams: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Vectors to judge a decoder by: from the same text, but another model, window, size and seed."""
    options = {"sg": 1, "window": 3, "vector_size": 48, "negative": 3, "epochs": 2, "min_count": 5, "seed": 2017}
    return _trained(corpora, bigrams, options)


@stage
def context_vectors(corpora: Sequence[Tokens], names: Sequence[str]) -> np.ndarray:
    """`names` × common words: the logarithm of how many times more often than by chance each stands within
    three places of the name. It is what skip-gram approximates (Levy & Goldberg 2014), counted and not trained.
    """
    tokens = with_bigrams(_joined(corpora), [name for name in names if " " in name])
    row_at = pd.Index(names).get_indexer(tokens.vocabulary)[tokens.ids]
    at = np.flatnonzero(row_at >= 0)
    counts = np.zeros((len(names), len(tokens.vocabulary)))
    np.add.at(counts, (row_at[at, None], tokens.ids.take(at[:, None] + WINDOW, mode="wrap")), 1)
    expected = np.outer(counts.sum(axis=1), np.bincount(tokens.ids) / len(tokens.ids))
    commonest = np.argsort(-counts.sum(axis=0), kind="stable")[:CONTEXTS]
    return np.log((counts + SMOOTHING) / (expected + SMOOTHING))[:, commonest]


def _trained(corpora: Sequence[Tokens], names: Sequence[str], options: Fields) -> tuple[list[str], np.ndarray]:
    plain = [(tokens.vocabulary, tokens.ids, tokens.offsets) for tokens in corpora]
    return _word2vec(plain, sorted(name for name in names if " " in name), options)


def rows_for(names: Sequence[str], vocabulary: list[str], vectors: np.ndarray) -> np.ndarray:
    """`names` × dimensions. A name that has no vector gets zeros."""
    index = {word: i for i, word in enumerate(vocabulary)}
    return np.vstack([vectors, np.zeros_like(vectors[0])])[[index.get(name, -1) for name in names]]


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
