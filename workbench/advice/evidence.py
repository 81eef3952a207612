"""What can be seen of models without target labels: one judges the rest, and signs tell how far to trust it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import confusion_matrix

from workbench.analysis import shift
from workbench.features.ngrams import ngrams
from workbench.features.problem import encode_labels
from workbench.methods import estimators, pools
from workbench.methods.base import Method
from workbench.methods.pretrained import Pretrained
from workbench.methods.shares import with_shares
from workbench.pair.pair import Pair

# A model's own confidence is a good guide only on pairs like the benchmark's: the median target text has LONG known
# words, the source is BALANCED to within that much, and the model has AGREED that often with the character n-grams.
LONG, BALANCED, AGREED = 25, 0.1, 0.75
NEAR = 0.3  # half the proxy A-distance, below which the two domains hold the same kind of text
Shares = Mapping[Any, float] | None


def evidence(pair: Pair, model: Any, target: Sequence[str]) -> shift.Evidence:
    """A model's probabilities on held-out source texts, their classes, and its probabilities on the target."""
    texts, labels = pair.development
    classes = model.classes_.tolist()
    return model.predict_proba(texts), np.array(list(map(classes.index, labels))), model.predict_proba(target)


@dataclass
class Assessment:
    """`table` has a row for each model, the most promising first. `belief` is the judge's in its predictions."""

    table: pd.DataFrame
    recalls: dict[str, np.ndarray]  # of each class, on held-out source texts
    called: dict[str, np.ndarray]  # the share of the pool that each model puts in each class
    shares: np.ndarray  # the best guess at the pool's


def _apart(first: np.ndarray, second: np.ndarray | float) -> float:
    return float(np.abs(first - second).sum() / 2)


def _coverage(pair: Pair, pool: list[str]) -> tuple[float, float]:
    """The share of the pool's words that two labeled texts hold, and the number of those in its median text."""
    words = ngrams(pool, longest=1)
    counts = words.tally(words.vocabulary)
    known = counts @ (ngrams(pair.source.texts, longest=1).frequency(words.vocabulary) >= 2)
    return float(known.sum() / max(counts.sum(), 1)), float(np.median(known))


def _separability(pair: Pair, pool: list[str]) -> float:
    with suppress(ValueError):  # with too few texts or words to tell, assume the worst
        return shift.proxy_a_distance(shift.domain_error(pair.training[0], pool)) / 2
    return np.nan


def _on_source(pair: Pair, model: Any, classes: list[Any]) -> tuple[dict[str, float], np.ndarray]:
    """Scores on the held-out source texts, and each class's recall there."""
    names, (texts, labels) = ("source accuracy", "source macro-F1", "source majority baseline"), pair.development
    if not texts:
        return dict.fromkeys(names, np.nan), np.full(len(classes), np.nan)
    predicted = estimators.predict(model, texts).tolist()
    counts = confusion_matrix(list(map(classes.index, labels)), list(map(classes.index, predicted)))
    macro_f1 = np.mean(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1)))
    scores = counts.trace() / len(texts), macro_f1, counts.sum(axis=1).max() / len(texts)
    return dict(zip(names, scores, strict=True)), counts.diagonal() / counts.sum(axis=1)


def under_shares(model: Any, pool: list[str], shares: Shares) -> Any:
    """The model with the known class shares built in, if there are any and it is one of ours."""
    return with_shares(model, pool, shares) if shares is not None and isinstance(model, Method) else model


def assess(pair: Pair, models: Mapping[str, Any], class_shares: Shares = None) -> Assessment:
    """Judge fitted models on a sample of the pool. tf-idf and the character n-grams are always called as witnesses."""
    pool, (classes, y) = shift.sample(pair.target.unlabeled), encode_labels(pair.training[1])
    names, source_shares = classes.tolist(), np.bincount(y) / len(y)
    robust = pair.models.get("char-ngrams", class_shares=class_shares and dict(class_shares)).model
    models = {name: under_shares(model, pool, class_shares) for name, model in models.items()}

    def votes(model: Any) -> np.ndarray:
        if unknown := set(predicted := estimators.predict(model, pool).tolist()) - set(names):
            raise ValueError(f"{estimators.title(model)} predicts {unknown.pop()!r}, which is no class of the source.")
        return np.array(list(map(names.index, predicted)))

    def shares_of(found: np.ndarray) -> np.ndarray:
        return np.bincount(found, minlength=len(names)) / len(pool)

    voted, safe, disagreement = {name: votes(model) for name, model in models.items()}, votes(robust), 1.0
    with suppress(ValueError):  # tf-idf finds no word in a tiny source
        disagreement = np.mean(votes(pair.models.get("tfidf").model) != safe)
    (coverage, known), imbalance = _coverage(pair, pool), _apart(source_shares, 1 / len(names))
    separability = _separability(pair, pool)
    on_source = {name: _on_source(pair, model, names) for name, model in models.items()}
    able = {
        name: model
        for name, model in models.items()
        if hasattr(model, "predict_proba") and list(getattr(model, "classes_", [])) == names
    }
    if not pair.development[0]:
        beliefs, shares = robust.predict_proba(pool), shares_of(safe)
    elif separability < NEAR and able:  # the held-out source texts stand for the target
        judge = evidence(pair, able[max(able, key=lambda name: on_source[name][0]["source macro-F1"])], pool)
        beliefs, shares = shift.calibrate(*judge), shift.black_box_shares(*judge)
    else:
        # Away from the benchmark a sure model is often surely wrong: only an encoder that has read more may overrule.
        is_familiar = known >= LONG and imbalance < BALANCED
        judges = [evidence(pair, robust, pool)] + [
            evidence(pair, model, pool)
            for name, model in able.items()
            if isinstance(model, Pretrained) or (is_familiar and np.mean(voted[name] == safe) >= AGREED)
        ]
        beliefs = shift.calibrate(*(judge := max(judges, key=lambda found: shift.mean_confidence(*found))))
        # There, too, EM runs off to one class, and counting is safer.
        shares = shift.em_shares(*judge) if is_familiar and judge is not judges[0] else shares_of(beliefs.argmax(1))
    verdicts, shares = beliefs.argmax(axis=1), np.maximum(shares, 0.5 / len(pool))
    signs = {
        "separability": separability,
        "unknown words": 1 - coverage,
        "brevity": max(known, 1) ** -0.5,
        "disagreement": disagreement,
        "share shift": _apart(shares_of(verdicts), source_shares),
        "imbalance": imbalance,
        "texts": min(len(pool), len(pair.development[0])),
    }
    rows, recalls = [], {}
    for name in models:
        scores, recalls[name] = on_source[name]
        belief, dissent = beliefs[np.arange(len(pool)), voted[name]].mean(), np.mean(voted[name] != verdicts)
        rows.append({"method": name, **scores, "belief": belief, "dissent": dissent, **signs})
    table = pd.DataFrame(rows).sort_values(["belief", "source macro-F1"], ascending=False, ignore_index=True)
    return Assessment(table, recalls, {name: shares_of(found) for name, found in voted.items()}, shares / shares.sum())


def on_all_labels(pair: Pair, model: Any) -> Any:
    """A model of the same settings, fitted on the whole source."""
    source = pair.source
    return pools.fit(clone(model), source.texts, source.labels, source.unlabeled, pair.target.unlabeled)
