"""Pivots up close: what they are, how they are used, and which words they tie together."""

import numpy as np
import pandas as pd
import regex
from sklearn.preprocessing import normalize

from workbench.features.ngrams import ngrams
from workbench.features.pivots import candidates, class_counts, mutual_information
from workbench.features.tokens import excerpt
from workbench.methods.ae_scl import AESCL
from workbench.methods.base import Problem, encode_labels
from workbench.pair import Pair

COMMON = 0.005  # the weights of n-grams in a smaller share of a pool are mostly noise


def _problem(pair: Pair) -> Problem:
    y = encode_labels(pair.training[1])[1]
    return Problem(pair.training[0], y, pair.source.unlabeled, pair.target.unlabeled, None)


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


def pivot_table(pair: Pair, n_pivots: int = 100, floor: int = 10) -> pd.DataFrame:
    """The pivots, the most informative first, with their polarity and their frequency in both pools."""
    problem = _problem(pair)
    problem.check_adaptable()
    names = candidates(problem.labeled_ngrams, problem.y, problem.source_ngrams, problem.target_ngrams, floor)
    if not names:
        raise ValueError(f"No n-gram occurs in {floor} texts of both domains. Lower the floor.")
    return _describe(pair, problem, names[:n_pivots])


def failed_pivots(pair: Pair, floor: int = 10, top: int = 15) -> pd.DataFrame:
    """The most informative n-grams that are too rare in one domain to be pivots."""
    problem = _problem(pair)
    table = _describe(pair, problem, problem.labeled_ngrams.frequent(3))
    rare = table[["source texts", "target texts"]].min(axis=1) < floor
    return table[rare].nlargest(top, "mutual information").reset_index(drop=True)


def in_use(pair: Pair, ngram: str, top: int = 6, reach: int = 70) -> pd.DataFrame:
    """An n-gram with the text around it, in each domain's pool."""
    pattern = regex.compile(r"\W*".join(map(regex.escape, ngram.split())), regex.IGNORECASE)
    whole = regex.compile(rf"\b{pattern.pattern}\b", regex.IGNORECASE)
    rows = []
    for domain in (pair.source, pair.target):
        texts = domain.unlabeled or domain.texts
        for row in ngrams(texts).binary([ngram]).nonzero()[0][:top]:
            if match := whole.search(texts[row]) or pattern.search(texts[row]):
                before, after = texts[row][: match.start()], texts[row][match.end() :]
                rows.append((domain.name, excerpt(before[::-1], reach)[::-1], match[0], excerpt(after, reach)))
    return pd.DataFrame(rows, columns=["domain", "before", "n-gram", "after"])


def _position(names: list[str], name: str, kind: str) -> int:
    if (plain := " ".join(name.lower().split())) not in names:
        raise ValueError(f"{name!r} is not a {kind} of this model. Try another word.")
    return names.index(plain)


def neighbours(model: AESCL, pivot: str, top: int = 8) -> pd.DataFrame:
    """The pivots nearest to one in the decoder: for AE-SCL-SR, in word2vec's space."""
    vectors, position = normalize(model.weights_["decoder"]), _position(model.pivots_, pivot, "pivot")
    table = pd.DataFrame({"pivot": model.pivots_, "cosine": vectors @ vectors[position]})
    return table.drop(position).nlargest(top, "cosine").reset_index(drop=True)


def _own_words(pair: Pair, model: AESCL) -> pd.DataFrame:
    """The non-pivots, with the side whose texts use each at least three times as often, if either does.

    A bigram that holds a pivot word gives that pivot away, and is marked.
    """
    problem, pivots = _problem(pair), set(model.pivots_)
    source = problem.source_ngrams.frequency(model.non_pivots_) / len(problem.source)
    target = problem.target_ngrams.frequency(model.non_pivots_) / len(problem.target)
    side = np.select([source > 3 * target, target > 3 * source], ["source", "target"], "both")
    side[np.maximum(source, target) < COMMON] = "rare"
    leaks = [not pivots.isdisjoint(name.split()) for name in model.non_pivots_]
    return pd.DataFrame({"n-gram": model.non_pivots_, "domain": side, "holds a pivot": leaks})


def predictors(pair: Pair, model: AESCL, pivot: str, top: int = 10, giveaways: bool = False) -> pd.DataFrame:
    """Each domain's own non-pivots that most raise a pivot's logit, with the hidden units at their steepest."""
    pull = model.weights_["encoder"] @ model.weights_["decoder"][_position(model.pivots_, pivot, "pivot")] / 4
    table = _own_words(pair, model).assign(weight=pull).sort_values("weight", ascending=False)
    table = table[(table.domain.isin(["source", "target"])) & (giveaways | ~table["holds a pivot"])]
    return table.groupby("domain").head(top).sort_values("domain", kind="stable").reset_index(drop=True)


def counterparts(pair: Pair, model: AESCL, word: str, top: int = 10) -> pd.DataFrame:
    """The other domain's own non-pivots that predict the pivots most as `word` does."""
    position, table = _position(model.non_pivots_, word, "non-pivot"), _own_words(pair, model)
    profiles = model.weights_["encoder"] @ model.weights_["decoder"].T  # non-pivots × pivots
    profiles = normalize(profiles - profiles.mean(axis=0))
    table["cosine"] = profiles @ profiles[position]
    other = "source" if table.domain[position] == "target" else "target"
    found = table[(table.domain == other) & ~table["holds a pivot"]].nlargest(top, "cosine")
    return found.drop(columns="holds a pivot").reset_index(drop=True)


def telling_word(pair: Pair, model: AESCL) -> str:
    """The source's own word that says most about the label: a good one to find counterparts for."""
    table, problem = _own_words(pair, model), _problem(pair)
    table["information"] = mutual_information(problem.labeled_ngrams.binary(model.non_pivots_), problem.y)
    table["suits"] = (table.domain == "source") & ~table["n-gram"].str.contains(" ")
    return table.sort_values(["suits", "information"])["n-gram"].iloc[-1]
