"""The figures of docs/words.md: `python benchmarks/words.py [planted] [ranking] [ten] [claim] [redraws]`."""

import re
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

import workbench as wb
from workbench.analysis import correspondences as found
from workbench.analysis.projection import project
from workbench.analysis.word_comparison import gathering_summary
from workbench.analysis.word_space import WordSpace, word_space
from workbench.corpora.synthetic import PLANTED
from workbench.features.ngrams import ngrams
from workbench.features.pivots import candidates, class_counts
from workbench.widgets.picker import as_picker

MODELS = ("ae-scl", "ae-scl-sr", "word2vec")
PAIRS = (("dvd", "electronics"), ("books", "kitchen"))
PRAISE = ["captivating", "hilarious", "inspiring", "memorable", "insightful"]
BLAME = ["dull", "shallow", "repetitive", "biased", "pretentious"]


def _random_rows(pair: wb.Pair, seed: int = 0) -> WordSpace:
    """The control for usage: a model that has learned nothing, so that only the sharing of texts is left."""
    space = word_space(pair, "ae-scl")
    n, rows = len(space.weights), np.random.default_rng(seed).normal(size=space.weights.shape)
    return WordSpace(pair, "random rows", space.names[:n], rows, lambda _: space.pools, None, space.names[n:])


def planted() -> None:
    """The worst rank of the twelve planted counterparts: among all rows by cosine, and in `counterparts`."""
    pair = wb.Pair(*wb.synthetic_pair())
    twins = [triple[1:] for side in PLANTED.values() for triple in side]
    for model in (*MODELS, "scl-mi", "msda", _random_rows(pair)):
        vectors = wb.word_vectors(pair, model)
        rows = [vectors.rank(word, twin) for word, twin in twins]
        ranked = [list(found.counterparts(pair, model, a, 200)["n-gram"]).index(b) + 1 for a, b in twins]
        title = word_space(pair, model).title
        print(f"{title}: rows {max(rows)} ({sum(rank <= 20 for rank in rows)} of 12 within 20), ranking {max(ranked)}")


def _evidence(texts: list[str], labels: list[Any], names: list[str]) -> pd.Series:
    """The z-score of each word's log odds for "positive"."""
    counts = class_counts(ngrams(texts).binary(names), np.equal(labels, "positive").astype(int)) + 0.5
    return pd.Series(np.log(counts[:, 1] / counts[:, 0]) / np.sqrt((1 / counts).sum(axis=1)), names)


def _by_cosine_alone(pair: wb.Pair, model: Any, word: str, top: int) -> list[str]:
    """The control: the cosine between what two rows add to the pivots' logits, for words in 0.5% of the pool."""
    space = word_space(pair, model)
    among = space.table[space.within("target") & space.single & (space.support >= 0.005 * len(pair.target.unlabeled))]
    profiles = normalize(
        (space.weights[[space.find(word), *among.index]] - space.weights.mean(axis=0))
        @ space.model.weights_["decoder"].T
    )
    return list(among["n-gram"].iloc[np.argsort(-profiles[1:] @ profiles[0])[:top]])


def _ranked(by: str, pair: wb.Pair, model: Any, word: str, top: int) -> list[str]:
    return list(found.counterparts(pair, model, word, top, by)["n-gram"])


def ranking() -> None:
    """Real text with a known answer: 50 telling words that both domains use get another spelling in the target."""
    for names in PAIRS:
        plain = wb.Pair(*names)
        shared = candidates(plain.problem(), floor=25)
        in_pivots = set(" ".join(candidates(plain.problem(), floor=10)[:100]).split())
        twins = [word for word in shared if " " not in word and word not in in_pivots][:50]
        respell = partial(re.compile(rf"\b({'|'.join(twins)})\b", re.IGNORECASE).sub, r"\1zz")
        texts, pool = (list(map(respell, part)) for part in (plain.target.texts, plain.target.unlabeled))
        pair = wb.Pair(plain.source, wb.Domain(names[1], texts, plain.target.labels, pool))
        for method in (*MODELS[:2], "random rows"):
            models = [
                word_space(pair, method, random_state=s) if method in MODELS else _random_rows(pair, s)
                for s in range(3)
            ]
            space = models[0]
            source = _evidence(pair.training[0], pair.training[1], space.names)
            target = _evidence(texts, pair.target.labels, space.names)
            asked = source[space.within("source") & space.single].abs().nlargest(40).index
            rankings: dict[str, Callable[..., list[str]]] = {"cosine alone": _by_cosine_alone}
            rankings |= {by: partial(_ranked, by) for by in ("weights", "usage")}
            for name, rank in list(rankings.items())[0 if method in MODELS else -1 :]:
                hits = np.mean([f"{word}zz" in rank(pair, models[0], word, 20) for word in twins])
                lists = {word: [rank(pair, model, word, 10) for model in models] for word in asked}
                agree = np.concatenate([np.sign(source[word]) * target[lists[word][0]] for word in asked])
                kept = np.mean([len(set(a) & set(b) & set(c)) for a, b, c in lists.values()])
                print(
                    f"{pair}, {method}, {name}: twin among 20 {hits:.0%}; same polarity {np.mean(agree > 2):.0%}, "
                    f"opposite {np.mean(agree < -2):.0%}; {kept:.1f} of 10 survive three seeds",
                    flush=True,
                )


def ten() -> None:
    """Ten opinion words of books, named before their neighbours were looked at, and their nearest in kitchen."""
    pair = wb.Pair("books", "kitchen")
    columns = [("ae-scl", "usage"), ("ae-scl-sr", "usage"), ("word2vec", "weights")]
    space, agree = word_space(pair, "word2vec"), dict[str, list[float]]()
    target = _evidence(pair.target.texts, pair.target.labels, space.names)
    for word in PRAISE + BLAME:
        lists = {model: _ranked(by, pair, model, word, 4) for model, by in columns}
        print(f"| {word} ({space.support[space.find(word)]}) | {' | '.join(map(', '.join, lists.values()))} |")
        for model, names in lists.items():
            agree.setdefault(model, []).extend(target.reindex(names).fillna(0) * (1 if word in PRAISE else -1))
    for model, z in agree.items():
        print(f"{model}: of 40, {sum(np.array(z) > 2)} of the same polarity and {sum(np.array(z) < -2)} opposite")
    fitted = pair.model("ae-scl-sr")
    seeds = found.predictors(pair, fitted, fitted.pivots_[0], seeds=3)["seeds of 3"]
    print(f"{(seeds == 3).sum()} of the {len(seeds)} predictors of {fitted.pivots_[0]!r} survive three seeds")


def claim() -> None:
    """Do the non-pivots of similar pivots come together? And how much of a change of model is a change of seed?"""
    for names in PAIRS:
        pair = wb.Pair(*names)
        print(pair, gathering_summary(wb.pivot_gathering(pair)).round(1).to_string(), sep="\n")
        for other in ("ae-scl-sr", wb.AESCL(random_state=1)):
            print(wb.word_overlap(pair, "ae-scl", other).attrs["about"], flush=True)


def redraws() -> None:
    """Processor seconds in the explorer, with the model fitted and UMAP compiled, and no map in the cache."""
    pair = wb.Pair("books", "kitchen")
    pair.model("ae-scl-sr")
    rng = np.random.default_rng()
    project(rng.normal(size=(50, 5)))

    def timed(name: str, action: Callable[[], Any]) -> Any:
        started, result = time.process_time(), action()
        print(f"{name}: {time.process_time() - started:.2f} s")
        return result

    make, picker = wb.widgets.word_explorer, as_picker(pair)
    explorer = timed("first map, by PCA", lambda: make(picker))
    explorer.controls["seed"].options = [int(rng.integers(2**31))]
    timed("a new UMAP", partial(setattr, explorer.controls["projection"], "value", "umap"))
    for word in ("dull", "great", "sturdy"):
        timed(f"search or click {word}", partial(setattr, explorer.finder.controls["word"], "value", word))
        assert len(explorer.neighbours)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("planted", "ranking", "ten", "claim", "redraws"):
        globals()[part]()
