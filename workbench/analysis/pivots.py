"""Pivots up close: what they are, how they are used, and which words they tie together."""

import itertools
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import regex
from sklearn.preprocessing import normalize

from workbench.analysis.correspondences import counterparts, predictors, telling_word
from workbench.features.pivots import Pivots, candidates, class_counts, listed, mutual_information
from workbench.features.problem import Problem, encode_labels
from workbench.features.text import Tokenizer, excerpt, split_text
from workbench.methods import estimators
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair

__all__ = ["counterparts", "failed_pivots", "in_use", "neighbours", "pivot_table", "predictors", "telling_word"]


def _describe(pair: Pair, problem: Problem, names: list[str]) -> pd.DataFrame:
    features = problem.labeled_ngrams.binary(names)
    rates = np.log2((class_counts(features, problem.y) + 0.5) / (np.bincount(problem.y) + 1))
    return pd.DataFrame(
        {
            "n-gram": names,
            "mutual information": mutual_information(features, problem.y),
            "leans": encode_labels(pair.training[1])[0][rates.argmax(axis=1)],
            "polarity": rates[:, -1] - rates[:, :-1].max(axis=1),  # log₂ odds of the last class against its rival
            "source texts": problem.source_ngrams.frequency(names),
            "target texts": problem.target_ngrams.frequency(names),
        }
    )


def _with_pivots(pair: Pair, model: Any, **parameters: Any) -> tuple[NamedModel, Any]:
    found = pair.models.get(model, **parameters)
    if not hasattr(inner := estimators.chosen(found.model), "pivots_"):
        raise ValueError(f"{found.title} has no pivots. SCL-MI, AE-SCL, AE-SCL-SR and models made from them do.")
    return found, inner


def pivot_table(
    pair: Pair,
    model: Any = None,
    floor: int | None = None,
    *,
    n_pivots: int | None = None,
    pivots: Pivots = None,
    tokenizer: Tokenizer = None,
) -> pd.DataFrame:
    """A model's pivots in their order, with their polarity and their frequency in both pools.

    With no model, nothing is fitted: they are those that the other arguments, which are AESCL's, would choose.
    """
    if isinstance(model, Integral):  # pivot_table(pair, 20)
        model, n_pivots = None, int(model)
    if model is not None:
        settings = {"floor": floor, "n_pivots": n_pivots, "pivots": pivots, "tokenizer": tokenizer}
        found, inner = _with_pivots(pair, model, **{k: v for k, v in settings.items() if v is not None})
        return pair.about(_describe(pair, pair.problem(found.tokenizer), list(inner.pivots_)), "Pivots", found)
    (problem := pair.problem(tokenizer)).check_adaptable()
    if pivots is not None and not isinstance(pivots, str) and not callable(pivots):
        return pair.about(_describe(pair, problem, listed(problem, pivots)), "The listed pivots")
    if not (names := candidates(problem, floor := floor or 10, pivots)):
        raise ValueError(f"No n-gram occurs in {floor} texts of both domains. Lower the floor.")
    rule = estimators.brief(pivots or "mutual information")
    return pair.about(_describe(pair, problem, names[: n_pivots or 100]), f"Pivots by {rule}, floor {floor}")


def failed_pivots(
    pair: Pair, floor: int = 10, top: int = 15, *, model: Any = None, tokenizer: Tokenizer = None
) -> pd.DataFrame:
    """The most informative n-grams that are too rare in one domain to be pivots. A model brings its own floor."""
    if model is not None:
        found, inner = _with_pivots(pair, model)
        floor, tokenizer = getattr(inner, "floor", floor), found.tokenizer
    problem = pair.problem(tokenizer)
    table = _describe(pair, problem, problem.labeled_ngrams.frequent(3))
    rare = table[["source texts", "target texts"]].min(axis=1) < floor
    best = table[rare].nlargest(top, "mutual information").reset_index(drop=True)
    return pair.about(best, f"Informative n-grams under the floor of {floor}")


def _locate(text: str, ngram: str, tokenizer: Tokenizer) -> tuple[int, int]:
    """Where an n-gram stands: by its spelling or, if the tokeniser changes that, by the words that give it."""
    spelled = r"\W*".join(map(regex.escape, ngram.split()))
    if match := regex.search(rf"(?i)(?<!\w){spelled}(?!\w)", text):
        return match.span()
    words = list(regex.finditer(r"\S+", text))
    for first, last in itertools.chain(zip(words, words, strict=True), itertools.pairwise(words)):
        piece = text[first.start() : last.end()]
        if f" {ngram} " in f" {' '.join(split_text(piece, tokenizer))} ":
            match = (
                regex.search(spelled, piece, regex.IGNORECASE) if len(piece) > 30 else None
            )  # a script without spaces
            return (
                (first.start() + match.start(), first.start() + match.end()) if match else (first.start(), last.end())
            )
    return 0, 0


def in_use(
    pair: Pair, ngram: str, top: int = 6, reach: int = 70, *, model: Any = None, tokenizer: Tokenizer = None
) -> pd.DataFrame:
    """An n-gram with the text around it, in each domain's unlabeled texts, as a model's tokeniser finds it."""
    problem, rows = pair.problem(tokenizer if model is None else pair.models.get(model).tokenizer), []
    for domain, texts, counts in [
        (pair.source, problem.source, problem.source_ngrams),
        (pair.target, problem.target, problem.target_ngrams),
    ]:
        for text in (texts[row] for row in counts.binary([ngram]).nonzero()[0][:top]):
            start, end = _locate(text, ngram, problem.tokenizer)
            before, after = excerpt(text[:start][::-1], reach)[::-1], excerpt(text[end:], reach)
            rows.append((domain.name, before, text[start:end], after))
    return pair.about(pd.DataFrame(rows, columns=["domain", "before", "n-gram", "after"]), f"Uses of “{ngram}”")


def neighbours(model: Any, pivot: str, top: int = 8) -> pd.DataFrame:
    """The pivots nearest to one in the decoder: for AE-SCL-SR, among its word vectors."""
    if "decoder" not in getattr(model := estimators.chosen(model), "weights_", {}):
        raise ValueError(f"{estimators.title(model)} has no vectors for pivots. AE-SCL and AE-SCL-SR do.")
    if pivot not in model.pivots_ and (pivot := " ".join(split_text(pivot, model.tokenizer))) not in model.pivots_:
        raise ValueError(f"{pivot!r} is not a pivot of this model. Its `pivots_` lists them.")
    vectors, position = normalize(model.weights_["decoder"]), model.pivots_.index(pivot)
    table = pd.DataFrame({"pivot": model.pivots_, "cosine": vectors @ vectors[position]})
    return table.drop(position).nlargest(top, "cosine").reset_index(drop=True)
