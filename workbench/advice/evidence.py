"""What can be seen of models without target labels.

One model serves as the reference: its probabilities stand in for the target's labels. Signs tell how far to trust it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import confusion_matrix

from workbench.aliases import Classifier, Label
from workbench.analysis import shift
from workbench.features.ngrams import ngrams
from workbench.features.problem import encode_labels
from workbench.methods import estimators, pools
from workbench.methods.base import Method
from workbench.methods.co_training import CoTraining
from workbench.methods.pretrained import Pretrained, draw_pool
from workbench.methods.shares import doubted_classes, with_shares
from workbench.pair.pair import Pair

# A word model's own confidence is a good guide only where the source is balanced, and one of two things holds: the
# texts are long and it agrees with the robust model, or it is clearly surer and has kept the source's class shares.
BALANCED = 0.1  # the most that the source's class shares differ from equal ones
LONG = 25  # known words in the median target text
AGREED = 0.75
SURER = 0.05
STEADY = 0.08  # the most that its predicted class shares differ from the source's
NEAR = 0.3  # half the proxy A-distance, below which the two domains hold the same kind of text
Shares = Mapping[Any, float] | None


def evidence(pair: Pair, model: Any, target: Sequence[str]) -> shift.Evidence:
    """A model's probabilities on held-out source texts, their classes, and its probabilities on the target."""
    texts, labels = pair.development
    classes = model.classes_.tolist()
    return model.predict_proba(texts), np.array(list(map(classes.index, labels))), model.predict_proba(target)


@dataclass
class Assessment:
    """`table` has a row for each model, the most promising first. `belief` is the reference's in its predictions."""

    table: pd.DataFrame
    recalls: dict[str, np.ndarray]  # of each class, on held-out source texts
    called: dict[str, np.ndarray]  # the share of the pool that each model puts in each class
    shares: np.ndarray  # the best guess at the pool's
    has_encoder: bool  # whether the reference could be an encoder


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


def _on_source(pair: Pair, model: Classifier, classes: list[Label]) -> tuple[dict[str, float], np.ndarray]:
    """Scores on the held-out source texts, and each class's recall there."""
    names = ("source accuracy", "source macro-F1", "source majority baseline")
    texts, labels = pair.development
    if not texts:
        return dict.fromkeys(names, np.nan), np.full(len(classes), np.nan)
    predicted = estimators.predict(model, texts).tolist()
    counts = confusion_matrix(list(map(classes.index, labels)), list(map(classes.index, predicted)))
    macro_f1 = np.mean(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1)))
    scores = counts.trace() / len(texts), macro_f1, counts.sum(axis=1).max() / len(texts)
    return dict(zip(names, scores, strict=True)), counts.diagonal() / counts.sum(axis=1)


def under_shares(model: Classifier, pool: list[str], shares: Shares) -> Classifier:
    """The model with the known class shares built in, if there are any and it is one of ours."""
    return with_shares(model, pool, shares) if shares is not None and isinstance(model, Method) else model


def _votes(model: Classifier, pool: list[str], classes: list[Label]) -> np.ndarray:
    """The number of the class that a model gives each text."""
    predicted = estimators.predict(model, pool).tolist()
    unknown = set(predicted) - set(classes)
    if unknown:
        raise ValueError(f"{estimators.title(model)} predicts {unknown.pop()!r}, which is no class of the source.")
    return np.array(list(map(classes.index, predicted)))


def _shares_of(votes: np.ndarray, n_classes: int) -> np.ndarray:
    return np.bincount(votes, minlength=n_classes) / len(votes)


def _reference(
    pair: Pair, robust: Classifier, rivals: list[Classifier], pool: list[str], known_words: float
) -> tuple[np.ndarray, np.ndarray]:
    """Between distant domains: the reference's probabilities of the pool, and a guess at its class shares.

    There a sure model is often surely wrong. So the reference is the `robust` model, unless one that may overrule it
    is surer: an encoder, which has read more, or a word model on a pair that suits it.
    """
    default = evidence(pair, robust, pool)
    _, y, robust_beliefs = default
    n_classes = robust_beliefs.shape[1]
    robust_votes = robust_beliefs.argmax(axis=1)
    source_shares = _shares_of(y, n_classes)
    is_present = ~doubted_classes(_shares_of(robust_votes, n_classes), source_shares)
    expected = source_shares * is_present / source_shares[is_present].sum()
    is_balanced = _apart(expected, is_present / is_present.sum()) < BALANCED
    is_familiar = is_balanced and known_words >= LONG

    candidates = [default]
    for model in rivals:
        own = evidence(pair, model, pool)
        votes = own[2].argmax(axis=1)
        agrees = is_familiar and np.mean(votes == robust_votes) >= AGREED
        is_steady = is_balanced and _apart(_shares_of(votes, n_classes), expected) < STEADY
        is_surer = shift.mean_confidence(*own) > shift.mean_confidence(*default) + SURER
        if isinstance(model, Pretrained) or (
            not isinstance(robust, Pretrained) and (agrees or (is_steady and is_surer))
        ):
            candidates.append(own)
    best = max(candidates, key=lambda candidate: shift.mean_confidence(*candidate))
    beliefs = shift.calibrate(*best)
    if is_familiar and best is not default:
        return beliefs, shift.em_shares(*best)
    return beliefs, _shares_of(beliefs.argmax(axis=1), n_classes)  # elsewhere EM runs off to one class


def assess(pair: Pair, models: Mapping[str, Classifier], class_shares: Shares = None) -> Assessment:
    """Rank fitted models on a sample of the pool. tf-idf and the character n-grams are always consulted too."""
    pool = draw_pool(pair.target.unlabeled, shift.SAMPLE)
    class_array, y = encode_labels(pair.training[1])
    classes = class_array.tolist()
    source_shares = _shares_of(y, len(classes))
    characters = pair.models.get("char-ngrams", class_shares=class_shares and dict(class_shares)).model
    models = {name: under_shares(model, pool, class_shares) for name, model in models.items()}
    robust = next((model for model in models.values() if isinstance(model, CoTraining)), characters)
    votes = {name: _votes(model, pool, classes) for name, model in models.items()}
    on_source = {name: _on_source(pair, model, classes) for name, model in models.items()}
    coverage, known_words = _coverage(pair, pool)
    separability = _separability(pair, pool)
    disagreement = 1.0
    with suppress(ValueError):  # tf-idf finds no word in a tiny source
        disagreement = np.mean(
            _votes(pair.models.get("tfidf").model, pool, classes) != _votes(characters, pool, classes)
        )

    with_probabilities = {
        name: model
        for name, model in models.items()
        if hasattr(model, "predict_proba") and list(getattr(model, "classes_", [])) == classes
    }
    if not pair.development[0]:
        beliefs = robust.predict_proba(pool)
        shares = _shares_of(beliefs.argmax(axis=1), len(classes))
    elif separability < NEAR and with_probabilities:  # the held-out source texts stand for the target
        best = max(with_probabilities, key=lambda name: on_source[name][0]["source macro-F1"])
        reference = evidence(pair, with_probabilities[best], pool)
        beliefs = shift.calibrate(*reference)
        shares = shift.black_box_shares(*reference)
    else:
        rivals = [model for model in with_probabilities.values() if model is not robust]
        beliefs, shares = _reference(pair, robust, rivals, pool, known_words)

    verdicts = beliefs.argmax(axis=1)
    signs = {
        "separability": separability,
        "unknown words": 1 - coverage,
        "brevity": max(known_words, 1) ** -0.5,
        "disagreement": disagreement,
        "share shift": _apart(_shares_of(verdicts, len(classes)), source_shares),
        "imbalance": _apart(source_shares, 1 / len(classes)),
        "texts": min(len(pool), len(pair.development[0])),
    }
    rows = []
    for name in models:
        belief = beliefs[np.arange(len(pool)), votes[name]].mean()
        dissent = np.mean(votes[name] != verdicts)
        rows.append({"method": name, **on_source[name][0], "belief": belief, "dissent": dissent, **signs})
    table = pd.DataFrame(rows).sort_values(["belief", "source macro-F1"], ascending=False, ignore_index=True)
    recalls = {name: on_source[name][1] for name in models}
    called = {name: _shares_of(votes[name], len(classes)) for name in models}
    shares = np.maximum(shares, 0.5 / len(pool))
    has_encoder = any(isinstance(model, Pretrained) for model in models.values())
    return Assessment(table, recalls, called, shares / shares.sum(), has_encoder)


def on_all_labels(pair: Pair, model: Classifier) -> Classifier:
    """A model of the same settings, fitted on the whole source."""
    source = pair.source
    return pools.fit(clone(model), source.texts, source.labels, source.unlabeled, pair.target.unlabeled)
