"""A model's words: their vectors, which domain uses them, and the texts that they are used in.

A word has two vectors. Its *weights* are the model's own row for it. One row is noisy, since few texts shaped it, and
that noise cancels in the sum over a text. So its *usage* is the mean of those sums over the texts that hold it.
"""

import difflib
import functools
import warnings
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from workbench.aliases import Classifier, Fields, Matrix, recorded
from workbench.analysis.lexicon import beliefs_of, exact_beliefs
from workbench.analysis.shift import sample
from workbench.analysis.vocabulary import Vocabulary, pool_texts
from workbench.features import sentences
from workbench.features.ngrams import beyond_length, ngrams
from workbench.features.pivots import TooFewPivots, candidates, hold_a_pivot
from workbench.features.text import TOKENIZERS, Tokenizer, split_text, tokenize
from workbench.features.vectors import word2vec
from workbench.methods import estimators
from workbench.methods.base import Method
from workbench.methods.pretrained import Pretrained
from workbench.methods.sklearn_models import as_read_by
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held
from workbench.storage.cache import remember
from workbench.storage.code import in_workbench
from workbench.storage.identity import identity

CONTEXT_TEXTS = 1000  # of each pool, that an encoder reads for its word vectors
CONTEXT_TOKENS = 96
CONTEXT_FLOOR = 4  # of those texts must have a word


def words_and_rows(vectors: Any, among: set[str] | None = None) -> tuple[list[str], np.ndarray]:
    """Of gensim's KeyedVectors, or of a dictionary: all, or those whose words are `among` some."""
    keys = getattr(vectors, "index_to_key", vectors)
    names = [name for name in keys if among is None or among.issuperset(str(name).split(" "))]
    if not names:
        raise ValueError("The vectors hold none of the pair's words. Are their words in lower case?")
    rows = [np.ravel(vectors[name]) for name in names]
    if len(set(map(len, rows))) > 1 or not np.isfinite(rows).all():
        raise ValueError("The vectors must all have the same length, and hold finite numbers only.")
    return list(map(str, names)), np.array(rows)


def _of_decomposition(pipeline: Pipeline, pools: list[list[str]]) -> tuple[list[str], np.ndarray, list[Matrix]] | None:
    """For word counts that pass through a step such as NMF or a truncated SVD: the words, their rows and their uses."""
    steps = [step for _, step in pipeline.steps]
    counting = next((i for i, step in enumerate(steps) if isinstance(step, CountVectorizer)), len(steps))
    reducing = next((i for i in range(counting, len(steps)) if hasattr(steps[i], "components_")), None)
    if reducing is None:
        return None
    words = pipeline[counting:reducing].get_feature_names_out().tolist()
    return words, steps[reducing].components_.T, [pipeline[:reducing].transform(pool) != 0 for pool in pools]


def may_have_words(method: Classifier) -> bool:
    """Before it is fitted. Of a method that is not one of ours, only the fit can tell."""
    if not in_workbench(type(method).__module__):
        return True
    return isinstance(method, Pretrained) or getattr(type(method), "word_rows", None) is not Method.word_rows


def _of_encoder(model: Pretrained, pools: list[list[str]]) -> tuple[list[str], np.ndarray]:
    """A word's mean in context in each domain, less that domain's mean. The domains count by their uses of it.

    A function or a dictionary shows no tokens, so there it is the mean of the vectors of the word's texts.
    """
    samples = [sample(pool, CONTEXT_TEXTS) for pool in pools]
    words = [word for word in ngrams(samples[0] + samples[1]).frequent(CONTEXT_FLOOR) if " " not in word]
    total = 0
    n_texts = np.zeros((len(words), 1))
    for texts in samples:
        holds = ngrams(texts).binary(words)
        in_domain = holds.sum(axis=0)[:, None]
        if sentences.is_pretrained(model.model):
            total = total + in_domain * _in_context(model, texts, words)
        else:
            vectors = model.transform(texts)
            total = total + holds.T @ (vectors - vectors.mean(axis=0))
        n_texts += in_domain
    rows = total / n_texts
    is_seen = np.count_nonzero(rows, axis=1) > 0
    return [word for word, seen in zip(words, is_seen, strict=True) if seen], rows[is_seen]


def _in_context(model: Pretrained, texts: list[str], words: list[str]) -> np.ndarray:
    prefix = model.encoder_["prefix"]
    base = model.encoder_identity()
    key = base and identity(sentences.in_context, base, texts, words, prefix, CONTEXT_TOKENS)
    return remember(
        "contexts", key, lambda: sentences.in_context(model.encoder(), texts, words, prefix, CONTEXT_TOKENS)
    )


WORD2VEC = "word2vec"
VECTORS = ("weights", "usage")
PRIOR = 100  # a mean over this many texts is half signal and half noise
NO_CLASS = "no class"


class WordSpace(Vocabulary):
    """`names` are the words that have `weights`, then any pivots that have none. `table` describes each."""

    def __init__(
        self,
        pair: Pair,
        title: str,
        names: Sequence[str],
        weights: np.ndarray,
        pools: Sequence[Matrix],
        fitted: NamedModel | None = None,
        pivots: Sequence[str] = (),
    ) -> None:
        super().__init__(names, pools)
        self.pair = pair
        self.title = title
        self.fitted = fitted
        self.weights = np.ascontiguousarray(weights, np.float32)
        self._units: dict[str, np.ndarray] = {}
        self.settings: Fields = {}  # of vectors that belong to no model
        self.reliability = self.support / (self.support + PRIOR)
        self.single = np.array([" " not in name for name in self.names])
        self.gives_away = hold_a_pivot(self.names, pivots) & ~self.single
        columns = ["n-gram", "domain", "source texts", "target texts"]
        self.table = pd.DataFrame(dict(zip(columns, [self.names, self.domains(pivots), *self.counts], strict=True)))

    @property
    def model(self) -> Any:
        return self.fitted.part if self.fitted else None

    @property
    def tokenizer(self) -> Tokenizer:
        own = self.fitted.tokenizer if self.fitted else self.settings.get("tokenizer")
        return own or ("thesis" if hasattr(self.model, "max_length") else None)

    def about(self, table: pd.DataFrame, what: str, note: str = "") -> pd.DataFrame:
        """Record on a table what made it, for its caption and its chart."""
        return recorded(self.pair.about(table, f"{what} under {self.title}", note=note), models=[self.title])

    def within(self, *domains: str) -> np.ndarray:
        """Which names are "source", "target", "pivot" or "both"."""
        return self.table.domain.isin(domains).to_numpy()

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
    def _profiles(self) -> NamedModel:
        tokenizer = self.tokenizer if callable(self.tokenizer) or self.tokenizer in TOKENIZERS else None
        with warnings.catch_warnings(action="ignore", category=TooFewPivots):
            return self.pair.models.get("pivot-profiles", tokenizer=tokenizer)

    @functools.cached_property
    def judge(self) -> NamedModel:
        """The model whose lexicon says which way a word leans: this one if it is linear, and otherwise the profiles."""
        return self.fitted if self.fitted and exact_beliefs(self.pair, self.fitted) else self._profiles

    @functools.cached_property
    def leanings(self) -> pd.DataFrame:
        """From the judge's lexicon: the class that each word `leans` to, the `evidence`, and whether it is `sure`."""
        beliefs = beliefs_of(self.pair, self.judge)
        classes = np.array(list(map(str, self.judge.model.classes_)), object)
        columns = {"leans": classes[beliefs.winners], "evidence": beliefs.evidence, "sure": beliefs.is_sure}
        table = pd.DataFrame(columns, beliefs.words.names).reindex(self.names).reset_index(drop=True)
        return table.fillna({"leans": NO_CLASS, "evidence": 0.0, "sure": False}).astype({"sure": bool})

    @functools.cached_property
    def class_surprise(self) -> np.ndarray:
        """The pools' texts × classes: their scores under the pivot profiles, less what is usual for such a text."""
        return self.surprise(beliefs_of(self.pair, self._profiles).scores)


@held
def _of_model(pair: Pair, fitted: NamedModel) -> WordSpace:
    model = fitted.part
    pools = [as_read_by(model, fitted.model, texts) for texts in pool_texts(pair)]
    if isinstance(model, Pipeline) and (decomposed := _of_decomposition(model, pools)):
        return WordSpace(pair, fitted.title, *decomposed, fitted)
    own = model.word_rows(pools) if isinstance(model, Method) else None
    if hasattr(model, "word_vectors_"):
        own = words_and_rows(model.word_vectors_)
    elif isinstance(model, Pretrained):
        own = _of_encoder(model, pools)
    if own is None:
        raise ValueError(
            f"{fitted.title} has no word vectors. The pivot methods, mSDA, the sequence models, the encoders "
            'and "word2vec" have them, and so does a model of your own with an attribute `word_vectors_`.'
        )
    names = list(dict.fromkeys([*own[0], *fitted.pivots]))
    if isinstance(model, Method):
        uses = [model.words_in(texts, names) for texts in pools]
    else:
        uses = [ngrams(texts, fitted.tokenizer).binary(names) for texts in pools]
    return WordSpace(pair, fitted.title, names, own[1], uses, fitted, fitted.pivots)


def _of_vectors(
    pair: Pair, title: str, words: list[str], rows: np.ndarray, settings: Fields, pivots: Sequence[str] = ()
) -> WordSpace:
    names = list(dict.fromkeys([*words, *pivots]))
    uses = [ngrams(texts, settings["tokenizer"]).binary(names) for texts in pool_texts(pair)]
    space = WordSpace(pair, title, names, rows, uses, pivots=pivots)
    space.settings = settings
    return space


@held
def word2vec_rows(
    pair: Pair, dim: int = 100, random_state: int = 0, tokenizer: Tokenizer = None
) -> tuple[list[str], np.ndarray, list[str]]:
    """The words and the very vectors that AE-SCL-SR's decoder is cut from, and its default pivots."""
    problem = pair.problem(tokenizer)
    pivots = candidates(problem, floor=10)[:100]
    corpora = [tokenize(pool, tokenizer) for pool in (problem.source, problem.target)]
    return *word2vec(corpora, pivots, dim, random_state), pivots


@held
def word2vec_space(pair: Pair, dim: int = 100, random_state: int = 0, tokenizer: Tokenizer = None) -> WordSpace:
    words, rows, pivots = word2vec_rows(pair, dim, random_state, tokenizer)
    given = {"dim": (dim, 100), "random_state": (random_state, 0), "tokenizer": (tokenizer, None)}
    changed = ", ".join(f"{name}={estimators.brief(value)}" for name, (value, usual) in given.items() if value != usual)
    title = f"{WORD2VEC} ({changed})" if changed else WORD2VEC
    return _of_vectors(pair, title, words, rows, {name: value for name, (value, _) in given.items()}, pivots)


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
        return _of_vectors(pair, "the given vectors", *words_and_rows(vectors, used), {"tokenizer": tokenizer})
    return _of_model(pair, pair.models.get(cast(ModelLike, model), **parameters))
