"""Advice for a target with no labels: which model to use, and the range in which its accuracy probably lies."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from workbench import progress
from workbench.advice.encoder import choose_encoder
from workbench.advice.evidence import Assessment, Shares, assess, on_all_labels, under_shares
from workbench.advice.ranges import stored_calibration
from workbench.aliases import Classifier, Label
from workbench.analysis import shift
from workbench.analysis.explain import predictions
from workbench.analysis.pivots import pivot_table
from workbench.analysis.significance import accuracy_interval
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups
from workbench.corpora.origin import origin_of
from workbench.features.folds import N_FOLDS
from workbench.features.ngrams import ngrams
from workbench.features.problem import as_texts, encode_labels
from workbench.features.sentences import Encoder
from workbench.methods import estimators
from workbench.methods.base import Method
from workbench.methods.co_training import CoTraining
from workbench.methods.pretrained import draw_pool
from workbench.methods.shares import bias_for_shares, doubted_classes, share_vector
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair
from workbench.reading.joining import free_suffix, predict_table
from workbench.results import stored

CANDIDATES = ("no-da", "tfidf", "ae-scl-sr", "self-training", "char-ngrams")
WORTHWHILE = 0.01  # the least gain over No-DA that counts as help
VAGUE = 0.25  # a range wider than this has no precise figure in it
ONE_SIDED = 0.95  # of the pool in one class
TIED = 0.002
ESTIMATE = "estimated target accuracy"
SHARE = "estimated share"
DISTANCE = "proxy A-distance (0 to 2)"
UNKNOWN = "no known word"
ESTIMATOR = "the surest model"  # the name of `shift.estimated_accuracies` in the stored checks


@functools.cache
def pool_needed(method: str) -> int | None:
    """The smallest measured pool from which on a method beat No-DA by a point, on average. None if not measured."""
    scores = stored("pool-size").dropna(subset="pool_size").pivot_table("accuracy", "pool_size", "method")
    if method not in scores or method in ("no-da", "tfidf"):
        return None
    helps = (scores[method] - scores["no-da"] >= WORTHWHILE)[::-1].cummin()
    return int(helps[helps].index.min() if helps.any() else 2 * scores.index.max())


def is_vague(table: pd.DataFrame) -> pd.Series:
    return table["high"] - table["low"] > VAGUE


def _accuracies(ranges: pd.DataFrame) -> pd.DataFrame:
    """Where a range is wide, one decimal of the estimate is all that there is. Rounding leaves them in order."""
    estimate = ranges.estimate.mask(is_vague(ranges), ranges.estimate.round(1)).cummin().clip(ranges.low, ranges.high)
    return ranges.assign(estimate=estimate).round(2).rename(columns={"estimate": ESTIMATE})


def _shares(ranges: pd.DataFrame) -> pd.DataFrame:
    """As `_accuracies`, rounded so that they still add up to 1."""
    coarse = is_vague(ranges).any() and len(ranges) <= 3
    estimate = np.diff(ranges.estimate.cumsum().round(1 if coarse else 2), prepend=0)
    return ranges.assign(estimate=estimate).round(2).rename(columns={"estimate": SHARE})


def has_known_word(source: Domain, texts: list[str]) -> np.ndarray:
    """For each text, whether any of its words occurs in a labeled text of the source."""
    return ngrams(texts, longest=1).tally(ngrams(source.texts, longest=1).vocabulary).sum(axis=1) > 0


@dataclass(repr=False)
class Advice:
    """What `advise` returns. Printed, it gives its verdict and its warnings."""

    domains: pd.DataFrame  # how far apart they are
    ranking: pd.DataFrame  # the methods, the most promising first
    shares: pd.DataFrame  # the target's class shares
    warnings: list[str]
    pair: Pair
    model: Any  # the first of the ranking, fitted on all of the source's labels
    verdict: str  # the advice in a few sentences
    _wanted: np.ndarray  # the shares, unrounded

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.warnings])

    def _corrected(self) -> Any:
        """In place of the model's `predict_proba`, one that gives each class its share of the pool."""
        bias = bias_for_shares(
            estimators.scores(self.model, draw_pool(self.pair.target.unlabeled, shift.SAMPLE)), self._wanted
        )
        return lambda texts: softmax(estimators.scores(self.model, texts) + bias, axis=1)

    def _flagged(self, table: pd.DataFrame, texts: list[str]) -> pd.DataFrame:
        is_known = has_known_word(self.pair.source, texts)
        if not is_known.all():
            table["warning" + free_suffix(table, ["warning"])] = np.where(is_known, "", UNKNOWN)
        return table

    def predict(self, texts: Sequence[str], correct_shares: bool = False) -> pd.DataFrame:
        """The model's predictions, on request corrected for `shares`. A `warning` marks a text with no known word."""
        texts = as_texts(texts)
        return self._flagged(
            predictions(self.model, texts, self._corrected()(texts) if correct_shares else None), texts
        )

    def predict_target(self, correct_shares: bool = False) -> pd.DataFrame:
        """As `predict`, for the whole target, beside every column of the table that it was read from."""
        corrected = self._corrected() if correct_shares else None
        table = predict_table(self.model, self.pair.target, self.pair.source, corrected, labels=_own_labels(self.pair))
        return self._flagged(table, origin_of(self.pair.target).texts())


def _distance(pair: Pair, assessment: Assessment) -> dict[str, float]:
    pool = shift.sample(pair.target.unlabeled)
    signs = assessment.table.iloc[0]
    pivots = []
    with suppress(ValueError):  # there are none
        pivots = list(pivot_table(pair, floor=min(10, max(1, len(pair.target.unlabeled) // 20)))["n-gram"])
    return {
        DISTANCE: 2 * signs.separability,
        "target texts with a pivot": float(np.mean(ngrams(pool).binary(pivots).sum(axis=1) > 0)),
        "target words that the source knows": 1 - signs["unknown words"],
    }


def _verdict(pair: Pair, ranking: pd.DataFrame, shares: pd.DataFrame) -> str:
    first = ranking.iloc[0]
    shares_are_known = not is_vague(shares).any()
    if not is_vague(ranking)[0]:
        text = f"For {pair}, use {first.method}. Its accuracy is probably between {first.low:.2f} and {first.high:.2f}."
        return text if shares_are_known else f"{text} The class shares cannot be known without labels."
    unknown = "How good it is" if shares_are_known else "How good it is, and the class shares,"
    return (
        f"For {pair}, start from {first.method}. {unknown} cannot be known without labels: its accuracy may be "
        f"anywhere from {first.low:.1f} to {first.high:.1f}. "
        "Label a hundred target texts before you rely on it (wb.LabelLoop, or the notebook “Labelling”)."
    )


def _on_labeled_rows(pair: Pair, model: Classifier) -> str:
    """For the user's own file, some of whose rows have labels already. They choose nothing."""
    if not _own_labels(pair):
        return ""
    right = estimators.predict(model, pair.target.texts) == pair.answers
    accuracy = accuracy_interval(right, exact_groups(pair.target.texts))
    return (
        f"On the {len(right):,} target rows that have labels, it scores {accuracy.mean:.2f} "
        f"(95% interval {accuracy.low:.2f} to {accuracy.high:.2f})."
    )


def _own_labels(pair: Pair) -> dict[str, Label] | None:
    if pair.target.origin is None or not pair.target.texts:
        return None
    return dict(zip(pair.target.texts, pair.target.labels, strict=True))


def _warnings(
    pair: Pair, assessment: Assessment, ranges: pd.DataFrame, shares: np.ndarray, is_told: bool
) -> Iterator[str]:
    classes, y = encode_labels(pair.source.labels)
    names = assessment.table.method
    size = len(pair.target.unlabeled)
    if not pair.development[0]:
        yield f"No source text is held out, so nothing could be checked. That takes a fold: {N_FOLDS} texts a class."
    for name in names:
        most = assessment.called[name].max()
        label = assessment.called[name].argmax()
        if most >= ONE_SIDED and not (is_told and shares[label] >= ONE_SIDED - 0.05):
            yield f"{name} puts nearly everything in one class: it calls {most:.0%} of the pool {classes[label]}."
    is_doubted = doubted_classes(assessment.called[names[0]], np.bincount(y) / len(y))
    if is_doubted.any() and not is_told:
        seldom = ", ".join(map(str, classes[is_doubted]))
        yield f"The target may lack these classes, which are seldom predicted: {seldom}. If so, give them a share of 0."
    if ranges.estimate[0] - ranges["typical error"][0] <= shares.max():
        yield f"{names[0]} cannot be expected to beat the majority class: giving every text one label may do as well."
    tied = names[assessment.table.belief > assessment.table.belief[0] - TIED]
    if len(tied) > 1:
        yield f"Without labels, nothing tells {' and '.join(tied)} apart on the target, so their order means little."
    n_unknown = int((~has_known_word(pair.source, pair.target.unlabeled)).sum())
    if n_unknown:
        yield f"Texts with {UNKNOWN}: {n_unknown:,} of {size:,}. Their predictions are guesses, and are marked."
    for name in names:
        needed = pool_needed(name)
        if needed and size < needed:
            yield f"The pool of {size:,} texts may be too small for {name} to help: the benchmark took {needed:,}."


def _pair(source: Pair | Domain | str, target: Domain | str | None) -> Pair:
    """With a fold, unless some class of the source is too rare for one."""
    if isinstance(source, Pair):
        pair = source
    else:
        try:
            pair = Pair(source, target or source)
        except ValueError:
            pair = Pair(source, target or source, fold=None)
    if not pair.target.unlabeled:
        raise ValueError(f"The pool is empty: {pair.target.name} has no unlabeled texts for the advice to go on.")
    return pair


def _fit_each(pair: Pair, methods: Any, class_shares: Shares) -> tuple[dict[str, Any], set[str], list[str]]:
    """The models by name, the names of those that came fitted, and why any could not be fitted."""
    named = list(methods.items()) if isinstance(methods, Mapping) else [(None, model) for model in methods]
    fitted = []
    problems = []
    for done, (name, given) in enumerate(named):
        progress.announce("Trying the methods", done, len(named))
        takes_shares = given == "char-ngrams" or (type(given) is CoTraining and not hasattr(given, "classes_"))
        settings = {"class_shares": dict(class_shares)} if class_shares and takes_shares else {}
        try:
            fitted.append((name, given, pair.models.get(given, **settings)))
        except ValueError as error:
            problems.append(f"{name or estimators.brief(given)} could not be fitted. {error}")
    if not fitted:
        raise ValueError(" ".join(problems) or "Name at least one method to judge.")
    models = {}
    came_fitted = set()
    for (name, given, _), one in zip(fitted, pair.models.get_all(one for *_, one in fitted), strict=True):
        models[name or one.name] = one.model
        if not one.fitted_here or one.model is given:
            came_fitted.add(name or one.name)
    return models, came_fitted, problems


def advise(
    source: Pair | Domain | str,
    target: Domain | str | None = None,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    class_shares: Mapping[Any, float] | None = None,
    *,
    encoder: Encoder | None = "auto",
) -> Advice:
    """Choose a model for a target that has no labels, and say how good it probably is.

    Parameters
    ----------
    source, target : Domain or str
        Or one Pair, whose models are then reused. If some target texts have labels, the ranking does not read them,
        but the verdict says how the model does on them, and `predict_target` leaves them their labels.
    methods : list or dict, optional
        Anything that `Pair.model` takes, or such models by name. One that comes fitted is not fitted again, and must
        not have seen the pair's held-out source texts. By default five methods, `CoTraining` with the encoder, and the
        models that you added to the pair.
    class_shares : dict, optional
        The target's, if you know them.
    encoder : optional
        For the default methods: what `Pretrained` takes, or None for no encoder. "auto" takes one that suits the
        texts' language, and downloads it on first use. The verdict says which it was, or why there was none.

    Returns
    -------
    Advice
        With its `verdict`, `warnings`, the `ranking` of the methods, the class `shares`, how far apart the `domains`
        are, and the advised `model`. `predict` and `predict_target` apply that.
    """
    pair = _pair(source, target)
    classes, _ = encode_labels(pair.source.labels)
    told = None if class_shares is None else share_vector(class_shares, classes)
    about_encoder = ""
    if methods is None:
        co_training, about_encoder = choose_encoder(pair.source, pair.target, encoder)
        methods = [*CANDIDATES, *filter(None, [co_training]), *pair.own_names()]
    models, came_fitted, warnings = _fit_each(pair, [methods] if isinstance(methods, str) else methods, class_shares)
    assessment = assess(pair, models, class_shares)
    calibration = stored_calibration(assessment.has_encoder)
    ranges = calibration.accuracy(assessment.table)
    ranking = assessment.table.filter(regex="^method|^source").join(_accuracies(ranges))
    best = ranking.method[0]

    wanted = assessment.shares if told is None else told
    share_ranges = calibration.shares(wanted, assessment.table)
    if told is not None:
        share_ranges = share_ranges.assign(low=told, high=told, **{"typical error": np.nan})
    shares = pd.DataFrame({"class": classes, **_shares(share_ranges), "source recall": assessment.recalls[best]})
    warnings += _warnings(pair, assessment, ranges, wanted, told is not None)

    model = models[best] if best in came_fitted else on_all_labels(pair, models[best])
    model = under_shares(model, draw_pool(pair.target.unlabeled, shift.SAMPLE), class_shares)
    if told is not None and not isinstance(model, Method):
        warnings.append(f"{best} cannot hold class shares. They apply only if you predict with correct_shares=True.")
    pair.about(ranking, "Methods, the most promising first")
    pair.about(shares, "The target's class shares" if told is None else "The target's class shares, as given")
    domains = pair.about(pd.DataFrame([_distance(pair, assessment)]), "How far apart the domains are")
    verdict = " ".join(filter(None, [_verdict(pair, ranking, shares), _on_labeled_rows(pair, model), about_encoder]))
    return Advice(domains, ranking, shares, warnings, pair, model, verdict, wanted)


def rank_sources(sources: Sequence[Domain], target: Domain, method: ModelLike = "tfidf") -> pd.DataFrame:
    """Candidate sources for a target, the nearest first, with the accuracy to expect of `method` from each.

    A source with other classes than the target's, or than the first source's, is listed last and not ranked.

    Parameters
    ----------
    sources : list of Domain
    target : Domain
    method : str or estimator

    Returns
    -------
    DataFrame
        `source`, three measures of its distance, and the `estimated target accuracy` from `low` to `high`.
    """
    if not sources:
        raise ValueError("There is nothing to rank: give at least one source.")
    offered = [set(source.labels) for source in sources]
    rows = []
    wanted = set(target.labels) if target.labels and set(target.labels) in offered else offered[0]
    for source, classes in zip(sources, offered, strict=True):
        row: dict[Any, Any] = {"source": source.name}
        if classes == wanted:
            pair = _pair(source, target)
            assessment = assess(
                pair, {"model": pair.models.get(method if isinstance(method, str) else clone(method)).model}
            )
            ranges = _accuracies(stored_calibration(assessment.has_encoder).accuracy(assessment.table)).drop(
                columns="typical error"
            )
            row |= _distance(pair, assessment) | ranges.iloc[0].to_dict()
        else:
            row["not ranked"] = f"Its classes are {', '.join(sorted(map(str, classes))) or 'missing'}"
        rows.append(row)
    table = pd.DataFrame(rows).sort_values(DISTANCE, ignore_index=True)
    table.attrs["about"] = f"Sources for {target.name}, with the accuracy of {estimators.brief(method)}"
    return table
