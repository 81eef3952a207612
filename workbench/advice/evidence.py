"""What can be seen of models without target labels, and how far from the truth that may be.

One model serves as the reference: its probabilities stand in for the target's labels. Signs tell how far to trust it,
and pairs whose truth is known turn those signs into a range.
"""

import functools
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import f1_score, recall_score

from workbench.aliases import Classifier, Label
from workbench.analysis import shift
from workbench.features.ngrams import ngrams
from workbench.features.problem import encode_labels
from workbench.methods import estimators, pools
from workbench.methods.base import Method
from workbench.methods.co_training import CoTraining
from workbench.methods.pretrained import Pretrained, draw_pool
from workbench.methods.shares import ClassShares, doubted_classes, with_shares
from workbench.pair.pair import Pair
from workbench.results import FOLDER

Figures: TypeAlias = np.ndarray | pd.Series
ALIKE = 0.1  # two sets of class shares are alike if less than this share of the texts would have to change class
LONG = 25  # known words in the median target text
NEAR = 0.3  # half the proxy A-distance, below which the two domains hold the same kind of text
ROBUST = ""  # the name, among the judges, of the model that assumes least
STORED = FOLDER / "advice" / "calibration.json"
# The quantiles of past errors at which a range ends. Accuracy's is near the worst, since a new kind of task may be too.
ACCURACY_LEVEL = 0.99
SHARE_LEVEL = 0.95
# Signs of trouble that need no labels. Each lies between 0 and 1, and its square has this weight in `risk`.
SIGNS = {
    "unknown words": 2,  # the share of the target's words that fewer than two labeled texts hold
    "brevity": 8,  # 1 / √(the known words of the median target text)
    "disagreement": 2,  # between tf-idf and the character n-grams
    "share shift": 1,  # the reference model's predicted class shares against the source's
    "imbalance": 6,  # the source's class shares against equal ones
}


def pool_sample(pair: Pair) -> list[str]:
    return draw_pool(pair.target.unlabeled, shift.SAMPLE)


def evidence(pair: Pair, model: Any, target: Sequence[str]) -> shift.Evidence:
    """A model's probabilities on held-out source texts, their classes, and its probabilities on the target."""
    texts, labels = pair.development
    y = _numbers(labels, model.classes_.tolist())
    return model.predict_proba(texts), y, model.predict_proba(target)


@dataclass
class Assessment:
    """`table` has a row for each model, the most promising first. `belief` is the reference's in its predictions."""

    table: pd.DataFrame
    recalls: dict[str, np.ndarray]  # of each class, on held-out source texts
    shares: np.ndarray  # the best guess at the pool's
    has_encoder: bool  # whether the reference could be an encoder


def _apart(first: np.ndarray, second: np.ndarray | float) -> float:
    return np.abs(first - second).sum() / 2


def _numbers(labels: list[Label], classes: list[Label]) -> np.ndarray:
    return np.array(list(map(classes.index, labels)))


def _votes(model: Classifier, texts: list[str], classes: list[Label]) -> np.ndarray:
    """The number of the class that a model gives each text."""
    predicted = estimators.predict(model, texts).tolist()
    unknown = set(predicted) - set(classes)
    if unknown:
        raise ValueError(f"{estimators.title(model)} predicts {unknown.pop()!r}, which is no class of the source.")
    return _numbers(predicted, classes)


def _favoured(probabilities: np.ndarray) -> np.ndarray:
    """The share of the texts of which each class is the likeliest."""
    return np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1]) / len(probabilities)


def _coverage(pair: Pair, pool: list[str]) -> tuple[float, float]:
    """The share of the pool's words that two labeled texts hold, and the number of those in its median text."""
    words = ngrams(pool, longest=1)
    counts = words.tally(words.vocabulary)
    known = counts @ (ngrams(pair.source.texts, longest=1).frequency(words.vocabulary) >= 2)
    return known.sum() / max(counts.sum(), 1), np.median(known)


def _on_source(pair: Pair, model: Classifier, classes: list[Label]) -> tuple[float, float, float, np.ndarray]:
    """On the held-out source texts: accuracy, macro-F1, the majority baseline, and each class's recall."""
    texts, labels = pair.development
    if not texts:
        return np.nan, np.nan, np.nan, np.full(len(classes), np.nan)
    y = _numbers(labels, classes)
    votes = _votes(model, texts, classes)
    majority = np.bincount(y).max() / len(y)
    return np.mean(votes == y), f1_score(y, votes, average="macro"), majority, recall_score(y, votes, average=None)


def under_shares(model: Classifier, pool: list[str], shares: ClassShares | None) -> Classifier:
    """The model with the known class shares built in, if there are any and it is one of ours."""
    return with_shares(model, pool, shares) if shares and isinstance(model, Method) else model


def _reference(
    pair: Pair, judges: Mapping[str, Classifier], pool: list[str], source_shares: np.ndarray, known_words: float
) -> tuple[np.ndarray, np.ndarray]:
    """Between distant domains: the reference's probabilities of the pool, and a guess at its class shares.

    There a sure model is often surely wrong, so the reference is the surest of those that can be trusted. An encoder
    can, since it has read more. A word model can only if the source is balanced, and either it has learned from the
    pool and kept the source's class shares, or the texts are long. Otherwise there is only the `ROBUST` model.
    """
    found = {name: evidence(pair, model, pool) for name, model in judges.items()}
    is_present = ~doubted_classes(_favoured(found[ROBUST][2]), source_shares)
    expected = source_shares * is_present / source_shares[is_present].sum()
    is_balanced = _apart(expected, is_present / is_present.sum()) < ALIKE
    is_familiar = is_balanced and known_words >= LONG
    encoders = [name for name, model in judges.items() if isinstance(model, Pretrained)]
    adapted = [
        name for name, model in judges.items() if isinstance(model, Method) and model.adapts and model.reads_words
    ]
    steady = [name for name in adapted if is_balanced and _apart(_favoured(found[name][2]), expected) < ALIKE]
    if steady and not is_present.all():  # only the robust model allows for a class that the target lacks
        steady.append(ROBUST)
    trusted = encoders or steady or (list(judges) if is_familiar else [ROBUST])
    best = max(trusted, key=lambda name: shift.mean_confidence(*found[name]))
    beliefs = shift.calibrate(*found[best])
    if is_familiar and best != ROBUST:
        return beliefs, shift.em_shares(*found[best])
    return beliefs, _favoured(beliefs)  # elsewhere EM runs off to one class


def assess(pair: Pair, models: Mapping[str, Classifier], class_shares: ClassShares | None = None) -> Assessment:
    """Rank fitted models on a sample of the pool. tf-idf and the character n-grams are always consulted too."""
    pool = pool_sample(pair)
    class_array, y = encode_labels(pair.training[1])
    classes = class_array.tolist()
    source_shares = np.bincount(y) / len(y)
    characters = pair.models.get("char-ngrams", class_shares=class_shares).model
    models = {name: under_shares(model, pool, class_shares) for name, model in models.items()}
    robust = next((model for model in models.values() if isinstance(model, CoTraining)), characters)
    on_source = {name: _on_source(pair, model, classes) for name, model in models.items()}
    coverage, known_words = _coverage(pair, pool)
    separability = np.nan
    with suppress(ValueError):  # with too few texts or words to tell, assume the worst
        separability = shift.proxy_a_distance(shift.domain_error(pair.training[0], pool)) / 2
    disagreement = 1.0
    with suppress(ValueError):  # tf-idf finds no word in a tiny source
        by_words = _votes(pair.models.get("tfidf").model, pool, classes)
        disagreement = np.mean(by_words != _votes(characters, pool, classes))

    judges = {
        name: model
        for name, model in models.items()
        if hasattr(model, "predict_proba") and list(getattr(model, "classes_", [])) == classes
    }
    if not pair.development[0]:
        beliefs = robust.predict_proba(pool)
        shares = _favoured(beliefs)
    elif separability < NEAR and judges:  # the held-out source texts stand for the target
        best = max(judges, key=lambda name: on_source[name][1])
        reference = evidence(pair, judges[best], pool)
        beliefs = shift.calibrate(*reference)
        shares = shift.black_box_shares(*reference)
    else:
        beliefs, shares = _reference(pair, {ROBUST: robust} | judges, pool, source_shares, known_words)

    signs = {
        "separability": separability,
        "unknown words": 1 - coverage,
        "brevity": max(known_words, 1) ** -0.5,
        "disagreement": disagreement,
        "share shift": _apart(_favoured(beliefs), source_shares),
        "imbalance": _apart(source_shares, 1 / len(classes)),
        "texts": min(len(pool), len(pair.development[0])),
    }
    rows = []
    recalls = {}
    for name, model in models.items():
        *scores, recalls[name] = on_source[name]
        votes = _votes(model, pool, classes)
        belief = beliefs[np.arange(len(pool)), votes].mean()
        rows.append([name, *scores, belief, np.mean(votes != beliefs.argmax(axis=1))])
    columns = ["method", "source accuracy", "source macro-F1", "source majority baseline", "belief", "dissent"]
    table = pd.DataFrame(rows, columns=columns).assign(**signs)
    table = table.sort_values(["belief", "source macro-F1"], ascending=False, ignore_index=True)
    shares = np.maximum(shares, 0.5 / len(pool))
    has_encoder = any(isinstance(model, Pretrained) for model in models.values())
    return Assessment(table, recalls, shares / shares.sum(), has_encoder)


def on_all_labels(pair: Pair, model: Classifier) -> Classifier:
    """A model of the same settings, fitted on the whole source."""
    source = pair.source
    return pools.fit(clone(model), source.texts, source.labels, source.unlabeled, pair.target.unlabeled)


# From signs to ranges


def risk(evidence: pd.DataFrame) -> pd.Series:
    """How wide a range must be, from 0.1 to 1. The signs count only as far as the two domains can be told apart."""
    signs = evidence[list(SIGNS)] ** 2 @ pd.Series(SIGNS)
    return (0.1 + evidence["separability"].fillna(1) * signs).clip(upper=1)


def _noise(proportion: Figures, texts: Figures) -> Figures:
    """Two standard errors of a proportion of so many texts. With none, it spans everything."""
    return 2 * np.sqrt(np.maximum(proportion * (1 - proportion), 0.1) / np.maximum(texts, 0.25))


@dataclass(frozen=True)
class Calibration:
    """How true accuracy has differed from `belief`, the accuracy that the reference model expects.

    It falls short by a share of risk × belief: `usual` on average, and `worst` at a range's low end. At the high end
    it gains the share `best` of risk × (1 − belief). Those ends come from real errors, which hold the luck of a
    sample already. So `_noise` is only their least reach.
    """

    usual: float
    worst: float
    best: float
    typical: float  # the mean error of the estimate, at a risk of 1
    share_worst: float

    @classmethod
    def fit(cls, evidence: pd.DataFrame) -> Self:
        """From a row for each pair and method, of which those of the advised models count."""
        rows = evidence.query("advised")
        risks = risk(rows)
        shortfall = rows.belief - rows.accuracy
        at_stake = risks * rows.belief
        usual = shortfall.sum() / at_stake.sum()
        is_luck = usual * at_stake - shortfall <= _noise(rows.belief, rows.texts)
        surplus = (-shortfall / risks / (1 - rows.belief)).mask(is_luck, 0)
        return cls(
            usual=usual,
            worst=(shortfall / at_stake).quantile(ACCURACY_LEVEL),
            best=surplus.quantile(ACCURACY_LEVEL),
            typical=(shortfall - usual * at_stake).abs().sum() / risks.sum(),
            share_worst=(rows["share error"] / risks).quantile(SHARE_LEVEL),
        )

    def accuracy(self, evidence: pd.DataFrame) -> pd.DataFrame:
        """A model that dissents from the reference may be the one that is right, which raises its high end."""
        belief = evidence.belief
        risks = risk(evidence)
        noise = _noise(belief, evidence.texts)
        centre = belief * (1 - self.usual * risks)
        low = np.minimum(belief * (1 - self.worst * risks), centre - noise)
        high = np.maximum(belief + self.best * risks * (1 - belief), centre + noise) + risks * evidence.dissent / 2
        typical = np.hypot(self.typical * risks, 0.4 * noise)
        return pd.DataFrame({"estimate": centre, "low": low, "high": high, "typical error": typical}).clip(0, 1)

    def share_reach(self, estimates: np.ndarray, evidence: pd.DataFrame) -> np.ndarray:
        """How far each class's share may be from its estimate. `evidence` is of one pair."""
        return np.hypot(self.share_worst * risk(evidence)[0], _noise(estimates, evidence.texts[0]))


@functools.cache
def stored_calibration(has_encoder: bool) -> Calibration:
    """As `scripts/store_advice.py` fitted it, on all the known pairs."""
    return Calibration(**json.loads(STORED.read_bytes())["encoder" if has_encoder else "no encoder"])
