"""Pivots up close: what they are, how they are used, and which words they tie together."""

import itertools
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import regex
from sklearn.preprocessing import normalize

from workbench.features.pivots import Pivots, candidates, class_counts, listed, mutual_information
from workbench.features.problem import Problem, encode_labels
from workbench.features.text import Tokenizer, excerpt, split_text
from workbench.methods import estimators
from workbench.pair import Fitted, Pair

COMMON = 0.005  # the weights of n-grams in a smaller share of a pool are mostly noise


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


def _with_pivots(pair: Pair, model: Any, **parameters: Any) -> tuple[Fitted, Any]:
    found = pair.fitted(model, **parameters)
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
    problem, rows = pair.problem(tokenizer if model is None else pair.fitted(model).tokenizer), []
    for domain, texts, counts in [
        (pair.source, problem.source, problem.source_ngrams),
        (pair.target, problem.target, problem.target_ngrams),
    ]:
        for text in (texts[row] for row in counts.binary([ngram]).nonzero()[0][:top]):
            start, end = _locate(text, ngram, problem.tokenizer)
            before, after = excerpt(text[:start][::-1], reach)[::-1], excerpt(text[end:], reach)
            rows.append((domain.name, before, text[start:end], after))
    return pair.about(pd.DataFrame(rows, columns=["domain", "before", "n-gram", "after"]), f"Uses of “{ngram}”")


def _position(names: list[str], name: str, kind: str) -> int:
    if name not in names and (name := " ".join(name.lower().split())) not in names:
        raise ValueError(f"{name!r} is not a {kind} of this model. Try another word.")
    return names.index(name)


def neighbours(model: Any, pivot: str, top: int = 8) -> pd.DataFrame:
    """The pivots nearest to one in the decoder: for AE-SCL-SR, among its word vectors."""
    if "decoder" not in getattr(model := estimators.chosen(model), "weights_", {}):
        raise ValueError(f"{estimators.title(model)} has no vectors for pivots. AE-SCL and AE-SCL-SR do.")
    vectors, position = normalize(model.weights_["decoder"]), _position(model.pivots_, pivot, "pivot")
    table = pd.DataFrame({"pivot": model.pivots_, "cosine": vectors @ vectors[position]})
    return table.drop(position).nlargest(top, "cosine").reset_index(drop=True)


def _own_words(pair: Pair, model: Any) -> pd.DataFrame:
    """The non-pivots, with the side whose texts use each at least three times as often, if either does.

    A bigram that holds a pivot word gives that pivot away, and is marked.
    """
    problem, pivots = pair.problem(model.tokenizer), set(model.pivots_)
    source = problem.source_ngrams.frequency(model.non_pivots_) / len(problem.source)
    target = problem.target_ngrams.frequency(model.non_pivots_) / len(problem.target)
    side = np.select([source > 3 * target, target > 3 * source], ["source", "target"], "both")
    side[np.maximum(source, target) < COMMON] = "rare"
    leaks = [not pivots.isdisjoint(name.split()) for name in model.non_pivots_]
    return pd.DataFrame({"n-gram": model.non_pivots_, "domain": side, "holds a pivot": leaks})


def predictors(pair: Pair, model: Any, pivot: str, top: int = 10, giveaways: bool = False) -> pd.DataFrame:
    """Each domain's own non-pivots that most raise a pivot's logit, with the hidden units at their steepest."""
    pull = model.weights_["encoder"] @ model.weights_["decoder"][_position(model.pivots_, pivot, "pivot")] / 4
    table = _own_words(pair, model).assign(weight=pull).sort_values("weight", ascending=False)
    table = table[(table.domain.isin(["source", "target"])) & (giveaways | ~table["holds a pivot"])]
    return table.groupby("domain").head(top).sort_values("domain", kind="stable").reset_index(drop=True)


def counterparts(pair: Pair, model: Any, word: str, top: int = 10) -> pd.DataFrame:
    """The other domain's own non-pivots that predict the pivots most as `word` does."""
    position, table = _position(model.non_pivots_, word, "non-pivot"), _own_words(pair, model)
    profiles = model.weights_["encoder"] @ model.weights_["decoder"].T  # non-pivots × pivots
    profiles = normalize(profiles - profiles.mean(axis=0))
    table["cosine"] = profiles @ profiles[position]
    other = "source" if table.domain[position] == "target" else "target"
    found = table[(table.domain == other) & ~table["holds a pivot"]].nlargest(top, "cosine")
    return found.drop(columns="holds a pivot").reset_index(drop=True)


def telling_word(pair: Pair, model: Any) -> str:
    """The source's own word that says most about the label: a good one to find counterparts for."""
    table, problem = _own_words(pair, model), pair.problem(model.tokenizer)
    table["information"] = mutual_information(problem.labeled_ngrams.binary(model.non_pivots_), problem.y)
    table["suits"] = (table.domain == "source") & ~table["n-gram"].str.contains(" ")
    return table.sort_values(["suits", "information"])["n-gram"].iloc[-1]
