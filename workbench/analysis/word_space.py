"""A model's words: their vectors, which domain uses them, and the texts that they are used in.

A word has two vectors. Its *weights* are the model's own row for it. One row is noisy, since few texts shaped it, and
that noise cancels in the sum over a text. So its *usage* is the mean of those sums over the texts that hold it.
"""

import difflib
import functools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from workbench.analysis.word_rows import Counter, ngram_counter, rows_of_model, word_step, words_and_rows
from workbench.analysis.word_use import association, beyond_length, domains_of
from workbench.features.pivots import candidates
from workbench.features.text import Tokenizer, split_text, tokenize
from workbench.features.vectors import word2vec
from workbench.methods import estimators
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair
from workbench.storage.identity import fingerprint

WORD2VEC = "word2vec"
VECTORS = ("weights", "usage")
PRIOR = 100  # a mean over this many texts is half signal and half noise
EVIDENT = 3  # standard errors, for a word to lean to a class
NO_CLASS = "no class"
HELD = 6  # spaces kept in memory, so that a click need not count the pools again
_held: dict[tuple, "WordSpace"] = {}


class WordSpace:
    """`names` are the words that have `weights`, then any pivots that have none. `table` describes each."""

    def __init__(
        self,
        pair: Pair,
        title: str,
        words: Sequence[str],
        weights: np.ndarray,
        count: Counter,
        fitted: NamedModel | None = None,
        pivots: Sequence[str] = (),
    ) -> None:
        self.pair = pair
        self.title = title
        self.fitted = fitted
        self.weights = np.asarray(weights, np.float32)
        self._units: dict[str, np.ndarray] = {}
        self.settings: dict[str, Any] = {}  # of vectors that belong to no model
        self.names = list(dict.fromkeys([*words, *pivots]))
        self.index = {name: row for row, name in enumerate(self.names)}
        self.pools = [sparse.csr_array(pool, dtype=np.float32) for pool in count(self.names)]
        self.holds = sparse.vstack(self.pools, format="csc")  # the texts of both pools × names
        counts = [pool.sum(axis=0).astype(int) for pool in self.pools]
        is_pivot = set(pivots).__contains__
        self.support = counts[0] + counts[1]
        self.reliability = self.support / (self.support + PRIOR)
        self.single = np.array([" " not in name for name in self.names])
        self.gives_away = np.array([" " in name and any(map(is_pivot, name.split())) for name in self.names])
        self.table = pd.DataFrame(
            {
                "n-gram": self.names,
                "domain": domains_of(self.pools, pd.Index(self.names).isin(pivots)),
                "source texts": counts[0],
                "target texts": counts[1],
            }
        )

    @property
    def model(self) -> Any:
        return word_step(self.fitted.model)[0] if self.fitted else None

    @property
    def tokenizer(self) -> Tokenizer:
        own = getattr(self.model, "tokenizer", None) if self.fitted else self.settings.get("tokenizer")
        return own or ("thesis" if hasattr(self.model, "max_length") else None)

    def about(self, table: pd.DataFrame, what: str, note: str = "") -> pd.DataFrame:
        """Note on a table what made it, for its caption and its chart."""
        caption = f"{what} under {self.title}, {self.pair}"
        if note:
            caption += f". {note}"
        table.attrs |= {"pair": str(self.pair), "model": self.title, "about": caption, "note": note}
        return table

    def within(self, *domains: str) -> np.ndarray:
        """Which names are "source", "target", "pivot" or "both"."""
        return self.table.domain.isin(domains).to_numpy()

    def each_pool(self) -> Iterator[tuple[sparse.csr_array, list[str]]]:
        problem = self.pair.problem()
        return zip(self.pools, (problem.source, problem.target), strict=True)

    def refitted(self, step: int) -> "WordSpace":
        """The same, trained from a seed that is `step` further on."""
        model: Any = estimators.chosen(self.fitted.model) if self.fitted else WORD2VEC
        settings = model.get_params() if self.fitted else self.settings
        seeds = {
            name: step + (seed if isinstance(seed, int) else 0)
            for name, seed in settings.items()
            if name.endswith("random_state")
        }
        if not seeds:
            raise ValueError(f"{self.title} has no random_state, so it cannot be trained from other seeds.")
        return word_space(self.pair, model, **self.settings | seeds)

    def spelling(self, word: str) -> str | None:
        """A word as a user typed it, as the model spells it."""
        tokens = split_text(word, self.tokenizer)
        return next(filter(self.index.__contains__, (word, " ".join(word.lower().split()), " ".join(tokens))), None)

    def find(self, word: str) -> int:
        name = self.spelling(word)
        if name is not None:
            return self.index[name]
        if not word.strip():
            raise ValueError("Type a word.")
        if len(word.split()) > 2:
            raise ValueError(f"“{word.strip()}” is too long: only words and pairs of words have vectors.")
        words = [name for name, single in zip(self.names, self.single, strict=True) if single]
        close = ", ".join(difflib.get_close_matches(word.lower(), words))
        advice = f"Did you mean {close}?" if close else "Try another word."
        raise ValueError(f"{self.title} has no vector for “{word.strip()}”: it is too rare in {self.pair}. {advice}")

    def describe(self, word: str) -> str:
        row = self.find(word)
        name, domain, source, target = self.table.iloc[row]
        kind = {"pivot": "a pivot", "both": "common to both domains"}.get(domain, f"the {domain}'s own")
        description = f"“{name}” is {kind}: {source:,} source and {target:,} target texts hold it."
        if self.support[row] < PRIOR / 4:
            description += " That is few, so its neighbours are mostly noise."
        return description

    def usable(self, bigrams: bool) -> np.ndarray:
        """Which names are worth listing: pivots, words and, if asked for, the bigrams that give no pivot away."""
        return (self.support > 0) & (self.within("pivot") | self.single | (bigrams & ~self.gives_away))

    def summed(self, values: np.ndarray) -> list[np.ndarray]:
        """For each pool, the sum over a text's words of their `values`, beyond what its length explains."""
        return [beyond_length(pool, pool[:, : len(values)] @ values) for pool in self.pools]

    @functools.cached_property
    def texts(self) -> np.ndarray:
        """A vector for each text of both pools, with its domain's mean removed and the main directions damped."""
        parts = zip(self.pools, self.summed(self.weights), strict=True)
        vectors = np.vstack([beyond_length(pool, normalize(part)) for pool, part in parts])
        variances, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
        return vectors @ (directions / np.maximum(variances, 1e-6 * variances.max() + 1e-12) ** 0.25)

    @functools.cached_property
    def _usage(self) -> np.ndarray:
        return self.holds.T @ self.texts / np.maximum(self.support, 1)[:, None].astype(np.float32)

    @functools.cached_property
    def _weights_with_pivots(self) -> np.ndarray:
        """A pivot that has no row of its own gets the mean, over its texts, of the sums of their words' rows."""
        rest = slice(len(self.weights), None)
        if not self.names[rest]:
            return self.weights
        sums = self.holds[:, rest].T @ np.vstack(self.summed(self.weights))
        return np.vstack([self.weights, sums / np.maximum(self.support[rest], 1)[:, None]], dtype=np.float32)

    def vectors(self, by: str) -> np.ndarray:
        """`names` × dimensions."""
        if by not in VECTORS:
            raise ValueError(f"by must be one of {VECTORS}, not {by!r}.")
        return self._usage if by == "usage" else self._weights_with_pivots

    def unit_vectors(self, by: str) -> np.ndarray:
        """`vectors`, each of length 1."""
        if by not in self._units:
            self._units[by] = normalize(self.vectors(by))
        return self._units[by]

    @functools.cached_property
    def surprise(self) -> pd.DataFrame:
        """The pools' texts × classes: 1 for the predicted class, less what is usual for a text of that pool and length.

        No target label is used. Vectors of no classifier, and of an encoder, which is slow, are judged by No-DA.
        """
        is_quick = self.fitted and not hasattr(self.model, "encoder_")
        classifier = self.fitted if self.fitted and is_quick else self.pair.models.get("no-da")
        predicted = pd.Series(np.concatenate([classifier.predict(texts) for _, texts in self.each_pool()]))
        chosen = pd.get_dummies(predicted.map(str), dtype=np.float32)
        parts = np.split(chosen.to_numpy(), [self.pools[0].shape[0]])
        surprise = np.vstack([beyond_length(pool, part) for pool, part in zip(self.pools, parts, strict=True)])
        return pd.DataFrame(surprise, columns=chosen.columns)

    @functools.cached_property
    def leanings(self) -> pd.DataFrame:
        """The class that the model gives a word's texts more often than chance, and by how many standard errors."""
        z = association(self.holds, self.surprise.to_numpy())
        leans = np.where(z.max(axis=1) > EVIDENT, self.surprise.columns.to_numpy()[z.argmax(axis=1)], NO_CLASS)
        return pd.DataFrame({"leans": leans, "evidence": z.max(axis=1)})


def _of_model(pair: Pair, fitted: NamedModel) -> WordSpace:
    model, before = word_step(fitted.model)
    source = rows_of_model(pair, model, before)
    if source is None:
        raise ValueError(
            f"{fitted.title} has no word vectors. AE-SCL, AE-SCL-SR, SCL-MI, mSDA, the sequence models, the encoders "
            'and "word2vec" have them, and so does a model of your own with an attribute `word_vectors_`.'
        )
    key = pair, id(model), fitted.title, fingerprint(source.rows)  # the rows tell if it has been fitted again
    pivots = getattr(model, "pivots_", ())
    space = _held.pop(key, None) or WordSpace(
        pair, fitted.title, source.words, source.rows, source.counter, fitted, pivots
    )
    _held[key] = space
    for old in list(_held)[:-HELD]:
        del _held[old]
    return space


@functools.lru_cache(maxsize=3)
def word2vec_space(pair: Pair, dim: int = 100, random_state: int = 0, tokenizer: Tokenizer = None) -> WordSpace:
    """The very vectors that AE-SCL-SR's decoder is cut from, when it has its default pivots."""
    problem = pair.problem(tokenizer)
    pivots = candidates(problem, floor=10)[:100]
    corpora = [tokenize(pool, tokenizer) for pool in (problem.source, problem.target)]
    words, rows = word2vec(corpora, pivots, dim, random_state)
    given = {"dim": (dim, 100), "random_state": (random_state, 0), "tokenizer": (tokenizer, None)}
    changed = ", ".join(f"{name}={estimators.brief(value)}" for name, (value, usual) in given.items() if value != usual)
    title = f"{WORD2VEC} ({changed})" if changed else WORD2VEC
    space = WordSpace(pair, title, words, rows, ngram_counter(pair, tokenizer), pivots=pivots)
    space.settings = {name: value for name, (value, _) in given.items()}
    return space


class GensimVectors(Protocol):
    """Such as `KeyedVectors`, which is slow to import."""

    index_to_key: list[str]


WordSource: TypeAlias = ModelLike | WordSpace | GensimVectors | dict[str, np.ndarray]


def word_space(pair: Pair, model: WordSource, **parameters: Any) -> WordSpace:
    """`model` is whatever `pair.model` takes, "word2vec", or your own KeyedVectors or dictionary of vectors."""
    if isinstance(model, WordSpace):
        return model
    if not pair.target.unlabeled:
        raise ValueError(f"{pair.target.name} has no unlabeled texts, and its words are counted in those. Add some.")
    if isinstance(model, str) and model == WORD2VEC and model not in pair.own_names():
        return word2vec_space(pair, **parameters)
    vectors: Any = getattr(model, "wv", model)
    if isinstance(vectors, dict) or hasattr(vectors, "index_to_key"):
        tokenizer = parameters.get("tokenizer")
        problem = pair.problem(tokenizer)
        used = {*problem.source_ngrams.vocabulary, *problem.target_ngrams.vocabulary}  # a download may hold millions
        space = WordSpace(pair, "the given vectors", *words_and_rows(vectors, used), ngram_counter(pair, tokenizer))
        space.settings = {"tokenizer": tokenizer}
        return space
    return _of_model(pair, pair.models.get(cast(ModelLike, model), **parameters))
