"""A model's words: their vectors, which domain uses them, and the texts that they are used in.

A word has two vectors. Its *weights* are the model's own row for it. Most of an AE-SCL row is still its random start,
which cancels in the sum over a text but not in one word. So its *usage* is the mean over the texts that hold it.
"""

import difflib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from workbench.features.ngrams import ngrams
from workbench.features.pivots import candidates
from workbench.features.sequences import SPECIAL, word_lists
from workbench.features.text import Tokenizer, split_text, tokenize
from workbench.features.vectors import word2vec
from workbench.methods import estimators
from workbench.methods.base import Method
from workbench.methods.msda import MSDA
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.storage.identity import fingerprint

WORD2VEC = "word2vec"
VECTORS = ("weights", "usage")
OWN = 3  # a word is one domain's own if its texts hold it over this many times as often as the other's do
PRIOR = 100  # a mean over this many texts is half signal and half noise
EVIDENT = 3  # standard errors, for a word to lean to a class
NO_CLASS = "no class"
HELD = 6  # spaces kept in memory, so that a click need not count the pools again
_held: dict[tuple, "WordSpace"] = {}
Counter = Callable[[list[str]], list[sparse.csr_array]]  # names → texts × names, for the source's and target's pool


def beyond_length(holds: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """What is left of each text's values after those of a typical text of its pool and its length."""
    lengths = holds.sum(axis=1)
    basis = np.column_stack([np.ones_like(lengths), lengths, np.log1p(lengths)]).astype(float)
    return values - basis.astype(values.dtype) @ (np.linalg.pinv(basis).astype(values.dtype) @ values)


def word_step(model: Any) -> tuple[Any, Any]:
    """The part of a search or a pipeline that knows the words, and any steps that the texts pass before it."""
    model = estimators.chosen(model)
    for i, (_, step) in enumerate(model.steps if isinstance(model, Pipeline) else []):
        if isinstance(step := estimators.chosen(step), Method) or hasattr(step, "word_vectors_"):
            return step, model[:i] if i else None
    return model, None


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
        self.pair, self.title, self.fitted, self.weights = pair, title, fitted, np.asarray(weights, np.float32)
        self.settings: dict[str, Any] = {}  # of vectors that belong to no model
        self.names = list(dict.fromkeys([*words, *pivots]))
        self.index = {name: row for row, name in enumerate(self.names)}
        self.pools = [sparse.csr_array(pool, dtype=np.float32) for pool in count(self.names)]
        self.holds = sparse.vstack(self.pools, format="csc")  # the texts of both pools × names
        counts = [pool.sum(axis=0).astype(int) for pool in self.pools]
        source, target = (found / pool.shape[0] for found, pool in zip(counts, self.pools, strict=True))
        is_pivot = set(pivots).__contains__
        sides = [list(map(is_pivot, self.names)), source > OWN * target, target > OWN * source]
        self.support = counts[0] + counts[1]
        self.reliability = self.support / (self.support + PRIOR)
        self.single = np.array([" " not in name for name in self.names])
        self.gives_away = np.array([" " in name and any(map(is_pivot, name.split())) for name in self.names])
        self.table = pd.DataFrame(
            {
                "n-gram": self.names,
                "domain": np.select(sides, ["pivot", "source", "target"], "both"),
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
        caption = f"{what} under {self.title}, {self.pair}" + f". {note}" * bool(note)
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
        if (name := self.spelling(word)) is not None:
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
        name, domain, source, target = self.table.iloc[row := self.find(word)]
        kind = {"pivot": "a pivot", "both": "common to both domains"}.get(domain, f"the {domain}'s own")
        few = " That is few, so its neighbours are mostly noise." * bool(self.support[row] < PRIOR / 4)
        return f"“{name}” is {kind}: {source:,} source and {target:,} target texts hold it.{few}"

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

    @functools.cached_property
    def leanings(self) -> pd.DataFrame:
        """The class that the model gives a word's texts more often than chance, and by how many standard errors.

        No target label is used. Vectors that belong to no classifier are judged by No-DA.
        """
        judge = self.fitted or self.pair.models.get("no-da")
        predicted = pd.Series(np.concatenate([judge.predict(texts) for _, texts in self.each_pool()]))
        chosen = pd.get_dummies(predicted.map(str), dtype=np.float32)
        parts = np.split(chosen.to_numpy(), [self.pools[0].shape[0]])
        surprise = np.vstack([beyond_length(pool, part) for pool, part in zip(self.pools, parts, strict=True)])
        z = self.holds.T @ surprise / np.sqrt(np.outer(self.support, surprise.var(axis=0)) + 1e-6)
        leans = np.where(z.max(axis=1) > EVIDENT, chosen.columns.to_numpy()[z.argmax(axis=1)], NO_CLASS)
        return pd.DataFrame({"leans": leans, "evidence": z.max(axis=1)})


def _pools(pair: Pair, before: Any = None) -> list[list[str]]:
    problem = pair.problem()
    return [pool if before is None else list(before.transform(pool)) for pool in (problem.source, problem.target)]


def _ngram_counter(pair: Pair, tokenizer: Tokenizer, before: Any = None) -> Counter:
    return lambda names: [ngrams(pool, tokenizer).binary(names) for pool in _pools(pair, before)]


def _lookup(vectors: Any, among: set[str] | None = None) -> tuple[list[str], np.ndarray]:
    """The words and rows of gensim's KeyedVectors, or of a dictionary: all, or those whose words are `among` some."""
    keys = getattr(vectors, "index_to_key", vectors)
    names = [name for name in keys if among is None or among.issuperset(str(name).split(" "))]
    if not names:
        raise ValueError("The vectors hold none of the pair's words. Are their words in lower case?")
    rows = [np.ravel(vectors[name]) for name in names]
    if len(set(map(len, rows))) > 1 or not np.isfinite(rows).all():
        raise ValueError("The vectors must all have the same length, and hold finite numbers only.")
    return list(map(str, names)), np.array(rows)


def _source(pair: Pair, model: Any, before: Any) -> tuple[list[str], np.ndarray, Counter] | None:
    """A model's words, its rows for them, and how it finds them in a text."""
    weights = weights if isinstance(weights := getattr(model, "weights_", None), dict) else {}
    count = _ngram_counter(pair, getattr(model, "tokenizer", None), before)
    if hasattr(model, "word_vectors_"):
        return *_lookup(model.word_vectors_), count
    if hasattr(model, "non_pivots_") and "encoder" in weights:
        return model.non_pivots_, weights["encoder"], count
    if hasattr(model, "non_pivots_") and hasattr(model, "projection_"):
        return model.non_pivots_, model.projection_, count
    if hasattr(model, "inputs_") and hasattr(model, "layers_"):
        return model.inputs_, model.layers_[0][:-1], count
    if "embedding.weight" in weights:

        def read(names: list[str]) -> list[sparse.csr_array]:
            finder = CountVectorizer(analyzer=list, vocabulary=names, binary=True, lowercase=False)
            return [
                finder.transform(word_lists(pool, model.max_length, model.tokenizer)) for pool in _pools(pair, before)
            ]

        return model.vocabulary_[len(SPECIAL) :], weights["embedding.weight"][len(SPECIAL) :], read
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else []
    first = next((i for i, step in enumerate(steps) if isinstance(step, CountVectorizer)), len(steps))
    if last := next((i for i in range(first, len(steps)) if hasattr(steps[i], "components_")), None):  # such as NMF
        terms = model[first:last].get_feature_names_out().tolist()
        return terms, steps[last].components_.T, lambda _: [model[:last].transform(pool) != 0 for pool in _pools(pair)]
    return None


def may_have_words(method: Any) -> bool:
    """Before it is fitted. Of a method that is not one of ours, only the fit can tell."""
    is_ours = type(method).__module__.startswith("workbench.")
    return not is_ours or isinstance(method, MSDA) or hasattr(method, "pivots") or hasattr(method, "max_length")


def _of_model(pair: Pair, fitted: NamedModel) -> WordSpace:
    model, before = word_step(fitted.model)
    if (found := _source(pair, model, before)) is None:
        raise ValueError(
            f"{fitted.title} has no word vectors. AE-SCL, AE-SCL-SR, SCL-MI, mSDA, the sequence models and "
            '"word2vec" have them, and so does a model of your own with an attribute `word_vectors_`.'
        )
    key = pair, id(model), fitted.title, fingerprint(found[1])  # the rows tell if it has been fitted again
    space = _held.pop(key, None) or WordSpace(pair, fitted.title, *found, fitted, getattr(model, "pivots_", ()))
    _held[key] = space
    for old in list(_held)[:-HELD]:
        del _held[old]
    return space


@functools.lru_cache(maxsize=3)
def _of_word2vec(pair: Pair, dim: int = 100, random_state: int = 0, tokenizer: Tokenizer = None) -> WordSpace:
    """The very vectors that AE-SCL-SR's decoder is cut from, when it has its default pivots."""
    problem = pair.problem(tokenizer)
    pivots = candidates(problem, floor=10)[:100]
    corpora = [tokenize(pool, tokenizer) for pool in (problem.source, problem.target)]
    words, rows = word2vec(corpora, pivots, dim, random_state)
    given = {"dim": (dim, 100), "random_state": (random_state, 0), "tokenizer": (tokenizer, None)}
    changed = ", ".join(f"{name}={estimators.brief(value)}" for name, (value, usual) in given.items() if value != usual)
    space = WordSpace(
        pair, WORD2VEC + f" ({changed})" * bool(changed), words, rows, _ngram_counter(pair, tokenizer), pivots=pivots
    )
    space.settings = {name: value for name, (value, _) in given.items()}
    return space


def word_space(pair: Pair, model: Any, **parameters: Any) -> WordSpace:
    """`model` is whatever `pair.model` takes, "word2vec", or your own KeyedVectors or dictionary of vectors."""
    if isinstance(model, WordSpace):
        return model
    if not pair.target.unlabeled:
        raise ValueError(f"{pair.target.name} has no unlabeled texts, and its words are counted in those. Add some.")
    if isinstance(model, str) and model == WORD2VEC and model not in pair.own_names():
        return _of_word2vec(pair, **parameters)
    if isinstance(vectors := getattr(model, "wv", model), dict) or hasattr(vectors, "index_to_key"):
        problem = pair.problem(tokenizer := parameters.get("tokenizer"))
        used = {*problem.source_ngrams.vocabulary, *problem.target_ngrams.vocabulary}  # a download may hold millions
        space = WordSpace(pair, "the given vectors", *_lookup(vectors, used), _ngram_counter(pair, tokenizer))
        space.settings = {"tokenizer": tokenizer}
        return space
    return _of_model(pair, pair.models.get(model, **parameters))
