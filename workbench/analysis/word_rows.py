"""Where each kind of model keeps a row of numbers for a word, and how it finds its words in a text."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import Pipeline

from workbench.aliases import Classifier
from workbench.analysis.shift import sample
from workbench.features import contexts, sentences
from workbench.features.ngrams import ngrams
from workbench.features.sequences import SPECIAL, word_lists
from workbench.features.text import Tokenizer
from workbench.methods import estimators
from workbench.methods.base import Method, tokenizer_of
from workbench.methods.pretrained import Pretrained
from workbench.pair.pair import Pair
from workbench.storage.cache import remember
from workbench.storage.identity import identity

CONTEXT_TEXTS = 1000  # of each pool, that an encoder reads for its word vectors
CONTEXT_TOKENS = 96
CONTEXT_FLOOR = 4  # of those texts must have a word
Counter = Callable[[list[str]], list[sparse.csr_array]]  # names → texts × names, for the source's and target's pool


class WordRows(NamedTuple):
    words: list[str]
    rows: np.ndarray  # words × dimensions
    counter: Counter


def word_step(model: Classifier) -> tuple[Any, Any]:
    """The part of a search or a pipeline that knows the words, and any steps that the texts pass before it."""
    model = estimators.chosen(model)
    for position, (_, step) in enumerate(model.steps if isinstance(model, Pipeline) else []):
        step = estimators.chosen(step)
        if isinstance(step, Method) or hasattr(step, "word_vectors_"):
            return step, model[:position] if position else None
    return model, None


def _pools(pair: Pair, before: Any = None) -> list[list[str]]:
    problem = pair.problem()
    return [pool if before is None else list(before.transform(pool)) for pool in (problem.source, problem.target)]


def ngram_counter(pair: Pair, tokenizer: Tokenizer, before: Any = None) -> Counter:
    return lambda names: [ngrams(pool, tokenizer).binary(names) for pool in _pools(pair, before)]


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


def rows_of_model(pair: Pair, model: Classifier, before: Any) -> WordRows | None:
    """None for a model that has no rows for words. `model` and `before` come from `word_step`."""
    weights = getattr(model, "weights_", None)
    if not isinstance(weights, dict):
        weights = {}
    count = ngram_counter(pair, tokenizer_of(model), before)
    if hasattr(model, "word_vectors_"):
        return WordRows(*words_and_rows(model.word_vectors_), count)
    if hasattr(model, "non_pivots_") and "encoder" in weights:  # AE-SCL and AE-SCL-SR
        return WordRows(model.non_pivots_, weights["encoder"], count)
    if hasattr(model, "non_pivots_") and hasattr(model, "projection_"):  # SCL-MI
        return WordRows(model.non_pivots_, model.projection_, count)
    if isinstance(model, Pretrained):
        return WordRows(*_of_encoder(model, _pools(pair, before)), count)
    if hasattr(model, "inputs_") and hasattr(model, "layers_"):  # mSDA
        return WordRows(model.inputs_, model.layers_[0][:-1], count)
    if "embedding.weight" in weights:
        return _of_network(model, _pools(pair, before))
    if isinstance(model, Pipeline):
        return _of_decomposition(model, _pools(pair))
    return None


def _of_network(model: Any, pools: list[list[str]]) -> WordRows:
    def count(names: list[str]) -> list[sparse.csr_array]:
        finder = CountVectorizer(analyzer=list, vocabulary=names, binary=True, lowercase=False)
        return [finder.transform(word_lists(pool, model.max_length, model.tokenizer)) for pool in pools]

    return WordRows(model.vocabulary_[len(SPECIAL) :], model.weights_["embedding.weight"][len(SPECIAL) :], count)


def _of_decomposition(pipeline: Pipeline, pools: list[list[str]]) -> WordRows | None:
    """For word counts that pass through a step such as NMF or a truncated SVD."""
    steps = [step for _, step in pipeline.steps]
    counting = next((i for i, step in enumerate(steps) if isinstance(step, CountVectorizer)), len(steps))
    reducing = next((i for i in range(counting, len(steps)) if hasattr(steps[i], "components_")), None)
    if reducing is None:
        return None
    terms = pipeline[counting:reducing].get_feature_names_out().tolist()
    return WordRows(
        terms, steps[reducing].components_.T, lambda _: [pipeline[:reducing].transform(pool) != 0 for pool in pools]
    )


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
    key = base and identity(contexts.in_context, base, texts, words, prefix, CONTEXT_TOKENS)
    return remember("contexts", key, lambda: contexts.in_context(model.encoder(), texts, words, prefix, CONTEXT_TOKENS))


def may_have_words(method: Any) -> bool:
    """Before it is fitted. Of a method that is not one of ours, only the fit can tell."""
    is_ours = type(method).__module__.startswith("workbench.")
    signs = ("pivots", "n_reconstructed", "max_length", "max_tokens")
    return not is_ours or any(hasattr(method, parameter) for parameter in signs)
