"""Advice for a target with no labels: which model to use, and the range in which its accuracy probably lies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from workbench import progress
from workbench.advice.evidence import Assessment, assess, on_all_labels, pool_sample, stored_calibration, under_shares
from workbench.aliases import Classifier, Label
from workbench.analysis.explain import predictions
from workbench.analysis.pivots import pivot_table
from workbench.analysis.significance import accuracy_interval
from workbench.corpora.catalogue import as_domain
from workbench.corpora.domain import Domain, as_target
from workbench.corpora.duplicates import essence, exact_groups
from workbench.corpora.origin import origin_of
from workbench.features import hub
from workbench.features.folds import N_FOLDS
from workbench.features.ngrams import ngrams
from workbench.features.problem import as_texts, encode_labels, label_array
from workbench.features.sentences import Encoder, is_name
from workbench.methods import estimators
from workbench.methods.base import Method
from workbench.methods.co_training import CoTraining
from workbench.methods.pretrained import Pretrained
from workbench.methods.shares import ClassShares, bias_for_shares, doubted_classes, share_vector
from workbench.pair.models import ModelLike, NamedModel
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


class EncoderChoice(NamedTuple):
    method: CoTraining | None  # unfitted
    sentence: str  # for the reader, since a result must never depend silently on what is installed


def choose_encoder(source: Domain, target: Domain, encoder: Encoder | None) -> EncoderChoice:
    """`encoder` is what `Pretrained` takes, "auto" for one that suits the texts' language, or None."""
    if encoder is None:
        return EncoderChoice(None, "No encoder was used, as you asked.")
    if encoder == "auto":
        encoder = hub.encoder_for(source.texts, target.unlabeled)
        obstacle = hub.why_unavailable(encoder)
        if obstacle:
            return EncoderChoice(None, f"No encoder was used, because {obstacle}. One usually adds several points.")
    return EncoderChoice(CoTraining(model=encoder), _about_encoder(encoder))


def _about_encoder(encoder: Encoder) -> str:
    return f"The encoder {encoder} was used." if is_name(encoder) else "Your own encoder was used."


def pool_needed(method: str) -> int:
    """The smallest measured pool from which on a method beat No-DA by a point, on average. 0 if not measured."""
    scores = stored("pool-size").pivot_table("accuracy", "pool_size", "method")
    if method not in scores or method in ("no-da", "tfidf"):
        return 0
    helps = (scores[method] - scores["no-da"] >= WORTHWHILE)[::-1].cummin()
    return int(helps[helps].index.min() if helps.any() else 2 * scores.index.max())


def is_vague(table: pd.DataFrame) -> pd.Series:
    return table["high"] - table["low"] > VAGUE


def _accuracies(ranges: pd.DataFrame) -> pd.DataFrame:
    """Where a range is wide, one decimal of the estimate is all that there is. Rounding leaves them in order."""
    estimate = ranges.estimate.mask(is_vague(ranges), ranges.estimate.round(1)).cummin().clip(ranges.low, ranges.high)
    return ranges.assign(estimate=estimate).round(2).rename(columns={"estimate": ESTIMATE})


def _shares(estimates: np.ndarray, reach: np.ndarray) -> pd.DataFrame:
    """As `_accuracies`, rounded so that they still add up to 1."""
    ranges = pd.DataFrame({SHARE: estimates, "low": estimates - reach, "high": estimates + reach}).clip(0, 1)
    is_coarse = is_vague(ranges).any() and len(ranges) <= 3
    ranges[SHARE] = np.diff(estimates.cumsum().round(1 if is_coarse else 2), prepend=0)
    return ranges.round(2)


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
    _target: Domain  # with every row, also those that the pair's pool leaves out
    _wanted: np.ndarray  # the shares, unrounded

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *self.warnings])

    def _corrected(self) -> Callable[[list[str]], np.ndarray]:
        """In place of the model's `predict_proba`, one that gives each class its share of the pool."""
        bias = bias_for_shares(estimators.scores(self.model, pool_sample(self.pair)), self._wanted)
        return lambda texts: softmax(estimators.scores(self.model, texts) + bias, axis=1)

    def _flagged(self, table: pd.DataFrame, texts: list[str]) -> pd.DataFrame:
        is_known = has_known_word(self.pair.source, texts)
        if not is_known.all():
            table["warning" + free_suffix(table, ["warning"])] = np.where(is_known, "", UNKNOWN)
        return table

    def predict(self, texts: Sequence[str], correct_shares: bool = False) -> pd.DataFrame:
        """The model's predictions, on request corrected for `shares`. A `warning` marks a text with no known word."""
        texts = as_texts(texts)
        corrected = self._corrected()(texts) if correct_shares else None
        return self._flagged(predictions(self.model, texts, corrected), texts)

    def predict_target(self, correct_shares: bool = False) -> pd.DataFrame:
        """As `predict`, for the whole target, beside every column of the table that it was read from."""
        corrected = self._corrected() if correct_shares else None
        table = predict_table(self.model, self._target, self.pair.source, corrected, labels=_own_labels(self._target))
        return self._flagged(table, origin_of(self._target).texts())


def _distance(pair: Pair, assessment: Assessment) -> dict[str, float]:
    signs = assessment.table.iloc[0]
    pivots = []
    with suppress(ValueError):  # there are none
        pivots = list(pivot_table(pair, floor=min(10, max(1, len(pair.target.unlabeled) // 20)))["n-gram"])
    return {
        DISTANCE: 2 * signs.separability,
        "target texts with a pivot": np.mean(ngrams(pool_sample(pair)).binary(pivots).sum(axis=1) > 0),
        "target words that the source knows": 1 - signs["unknown words"],
    }


def _verdict(pair: Pair, ranking: pd.DataFrame, shares: pd.DataFrame) -> str:
    first = ranking.iloc[0]
    text = f"For {pair}, use {first.method}. Its accuracy is probably between {first.low:.2f} and {first.high:.2f}."
    if is_vague(first):
        text = (
            f"For {pair}, start from {first.method}. How good it is cannot be known without labels: its accuracy may "
            f"be anywhere from {first.low:.1f} to {first.high:.1f}. "
            "Label a hundred target texts before you rely on it (wb.LabelLoop, or the notebook “Labelling”)."
        )
    return f"{text} The class shares cannot be known without labels." if is_vague(shares).any() else text


def _on_labeled_rows(target: Domain, model: Classifier) -> str:
    """For the user's own file, some of whose rows have labels already. They choose nothing."""
    if not _own_labels(target):
        return ""
    right = estimators.predict(model, target.texts) == label_array(target.labels)
    accuracy = accuracy_interval(right, exact_groups(target.texts))
    return (
        f"On the {len(right):,} target rows that have labels, it scores {accuracy.mean:.2f} "
        f"(95% interval {accuracy.low:.2f} to {accuracy.high:.2f})."
    )


def _own_labels(target: Domain) -> dict[str, Label] | None:
    return dict(zip(target.texts, target.labels, strict=True)) if target.origin and target.texts else None


def _warnings(pair: Pair, model: Classifier, table: pd.DataFrame, told: np.ndarray) -> Iterator[str]:
    """Of the very `model` that is handed over, which is the first of the `table`. A share not `told` is NaN."""
    name = table.method[0]
    size = len(pair.target.unlabeled)
    classes, y = encode_labels(pair.source.labels)
    predicted = estimators.predict(model, pool_sample(pair))
    called = np.mean(predicted[:, None] == classes, axis=0)
    is_doubted = doubted_classes(called, np.bincount(y) / len(y)) & np.isnan(told)
    for label, share, given, doubted in zip(classes, called, told, is_doubted, strict=True):
        if share >= ONE_SIDED and not given >= ONE_SIDED - 0.05:
            yield f"{name} puts nearly everything in one class: it calls {share:.0%} of the pool {label}."
        if doubted:
            yield (
                f"The target may lack the class {label}, which is seldom predicted: {name} gives it {share:.0%} of "
                f"the pool. If so, rule it out with the class share {label}=0."
            )
    if not pair.development[0]:
        yield f"No source text is held out, so nothing could be checked. That takes a fold: {N_FOLDS} texts a class."
    tied = table.method[table.belief > table.belief[0] - TIED]
    if len(tied) > 1:
        yield f"Without labels, nothing tells {' and '.join(tied)} apart on the target, so their order means little."
    n_unknown = np.sum(~has_known_word(pair.source, pair.target.unlabeled))
    if n_unknown:
        yield f"Texts with {UNKNOWN}: {n_unknown:,} of {size:,}. Their predictions are guesses, and are marked."
    needed = pool_needed(name)
    if size < needed:
        yield f"The pool of {size:,} texts may be too small for {name} to help: the benchmark took {needed:,}."


def _pair(source: Domain, target: Domain, fold: int | None = 0) -> Pair:
    """Without the source's own texts in the pool, on which any model looks good. With a fold, if the source allows."""
    known = set(map(essence, source.texts))
    target = replace(target, unlabeled=[text for text in target.unlabeled if essence(text) not in known])
    if not target.unlabeled:
        raise ValueError(
            f"The pool is empty: the advice goes on unlabeled texts of {target.name} that {source.name} does not have."
        )
    try:
        return Pair(source, target, fold)
    except ValueError:
        return Pair(source, target, fold=None)


def _fit_each(
    pair: Pair, methods: Sequence[ModelLike] | Mapping[str, ModelLike], class_shares: ClassShares | None
) -> tuple[dict[str, NamedModel], list[str]]:
    """The models by name, and why any could not be fitted. One that came fitted does not count as `fitted_here`."""
    named = list(methods.items()) if isinstance(methods, Mapping) else [("", model) for model in methods]
    fitted = []
    problems = []
    for done, (name, given) in enumerate(named):
        progress.announce("Trying the methods", done, len(named))
        takes_shares = given == "char-ngrams" or (type(given) is CoTraining and not hasattr(given, "classes_"))
        settings = {"class_shares": class_shares} if class_shares and takes_shares else {}
        try:
            one = pair.models.get(given, **settings)
            fitted.append(replace(one, name=name or one.name, fitted_here=one.fitted_here and one.model is not given))
        except ValueError as error:
            problems.append(f"{name or estimators.brief(given)} could not be fitted. {error}")
    if not fitted:
        raise ValueError(" ".join(problems) or "Name at least one method to judge.")
    return {one.name: one for one in pair.models.get_all(fitted)}, problems


def advise(
    source: Pair | Domain | str,
    target: Domain | str | None = None,
    methods: Sequence[ModelLike] | Mapping[str, ModelLike] | None = None,
    class_shares: ClassShares | None = None,
    *,
    encoder: Encoder | None = "auto",
) -> Advice:
    """Choose a model for a target that has no labels, and say how good it probably is.

    Parameters
    ----------
    source, target : Domain or str
        Or one Pair, whose models are then reused. If some target texts have labels, the ranking does not read them,
        but the verdict says how the model does on them, and `predict_target` leaves them their labels.
        Pool texts that the source has labeled are predicted, and count for nothing else.
    methods : list or dict, optional
        Anything that `Pair.model` takes, or such models by name. One that comes fitted is not fitted again, and must
        not have seen the pair's held-out source texts. By default five methods, `CoTraining` with the encoder, and the
        models that you added to the pair.
    class_shares : dict, optional
        The target's, if you know them. A share of 0 alone rules its class out.
    encoder : optional
        For the default methods: what `Pretrained` takes, or None for no encoder. "auto" takes one that suits the
        texts' language, and downloads it on first use. The verdict names the model's, or says why it has none.

    Returns
    -------
    Advice
        With its `verdict`, `warnings`, the `ranking` of the methods, the class `shares`, how far apart the `domains`
        are, and the advised `model`. `predict` and `predict_target` apply that.
    """
    given = source if isinstance(source, Pair) else None
    source, as_read = source.domains if isinstance(source, Pair) else map(as_domain, [source, target or source])
    target = as_target(as_read)
    pair = _pair(source, target, given.fold if given else 0)
    if given and pair.target == given.target:
        pair = given
    elif given:
        pair.models.added = given.models.added
    classes, _ = encode_labels(pair.source.labels)
    told = share_vector(class_shares, classes) if class_shares else np.full(len(classes), np.nan)
    about_encoder = ""
    if methods is None:
        co_training, about_encoder = choose_encoder(source, target, encoder)
        methods = [*CANDIDATES, *filter(None, [co_training]), *pair.own_names()]
        if co_training:
            about_encoder = "It has no encoder: co-training, which has one, was tried and not chosen."
    fitted, warnings = _fit_each(pair, [methods] if isinstance(methods, str) else methods, class_shares)
    assessment = assess(pair, {name: one.model for name, one in fitted.items()}, class_shares)
    calibration = stored_calibration(assessment.has_encoder)
    ranges = calibration.accuracy(assessment.table)
    ranking = assessment.table.filter(regex="^method|^source").join(_accuracies(ranges))
    best = ranking.method[0]
    model = fitted[best].model
    if fitted[best].fitted_here:
        model = on_all_labels(pair, model)
    model = under_shares(model, pool_sample(pair), class_shares)
    if isinstance(model, Pretrained):
        about_encoder = _about_encoder(model.model)

    is_open = np.isnan(told)
    wanted = np.where(is_open, assessment.shares, told)
    wanted /= wanted.sum()
    reach = is_open * calibration.share_reach(wanted, assessment.table)
    shares = pd.DataFrame({"class": classes, **_shares(wanted, reach), "source recall": assessment.recalls[best]})

    warnings += _warnings(pair, model, assessment.table, told)
    if ranges.estimate[0] - ranges["typical error"][0] <= wanted.max():
        warnings.append(f"{best} cannot be expected to beat the majority class: one label for all may do as well.")
    if class_shares and not isinstance(model, Method):
        warnings.append(f"{best} cannot hold class shares. They apply only if you predict with correct_shares=True.")
    if target is not as_read:
        warnings.append(f"No column of {target.name} was taken for labels. If one holds them, name it with label=...")
    n_copies = len(target.unlabeled) - len(pair.target.unlabeled)
    if n_copies:
        warnings.append(f"{n_copies:,} texts of the pool are also labeled in {source.name}. No estimate counts them.")
    pair.about(ranking, "Methods, the most promising first")
    pair.about(shares, "The target's class shares")
    domains = pair.about(pd.DataFrame([_distance(pair, assessment)]), "How far apart the domains are")
    verdict = " ".join(filter(None, [_verdict(pair, ranking, shares), _on_labeled_rows(target, model), about_encoder]))
    return Advice(domains, ranking, shares, warnings, pair, model, verdict, target, wanted)


def rank_sources(sources: Sequence[Domain], target: Domain, method: ModelLike = "tfidf") -> pd.DataFrame:
    """Candidate sources for a target, the nearest first, with the accuracy to expect of `method` from each.

    Sources share a rank, and stay in the order given, if chance could account for the gap between their distances.
    A source with other classes than the target's, or than the first source's, is listed last and not ranked.

    Parameters
    ----------
    sources : list of Domain
    target : Domain
    method : str or estimator

    Returns
    -------
    DataFrame
        `rank`, `source`, three measures of its distance, and the `estimated target accuracy` from `low` to `high`.
    """
    if not sources:
        raise ValueError("There is nothing to rank: give at least one source.")
    target = as_target(target)
    offered = [set(source.labels) for source in sources]
    wanted = set(target.labels) if target.labels and set(target.labels) in offered else offered[0]
    rows: list[dict] = []
    for source, classes in zip(sources, offered, strict=True):
        if classes != wanted:
            listed = ", ".join(sorted(map(str, classes))) or "missing"
            rows.append({"source": source.name, "not ranked": f"Its classes are {listed}"})
            continue
        pair = _pair(source, target)
        model = pair.models.get(method if isinstance(method, str) else clone(method)).model
        assessment = assess(pair, {"model": model})
        ranges = _accuracies(stored_calibration(assessment.has_encoder).accuracy(assessment.table))
        n_texts = min(len(pair.training[0]), len(pool_sample(pair)))
        rows.append({"source": source.name, **_distance(pair, assessment), **ranges.iloc[0], "texts": n_texts})
    table = pd.DataFrame(rows).drop(columns="typical error")
    table.insert(0, "rank", _ranks(table[DISTANCE], table.pop("texts")))
    table = table.sort_values("rank", kind="stable", ignore_index=True)
    table.attrs["about"] = f"Sources for {target.name}, with the accuracy of {estimators.brief(method)}"
    if table["rank"].dropna().duplicated().any():
        table.attrs["about"] += ". The distances of sources with one rank tie, so their order means nothing"
    return table


def _ranks(distances: pd.Series, n_texts: pd.Series) -> pd.Series:
    """For each source, one more than the number of those that are nearer by over two standard errors of the gap."""
    errors = (2 - distances) / 4  # of the classifier that tells `n_texts` of the source from as many of the target
    nearest_tied = distances - 8 * np.sqrt((errors * (1 - errors) + 1 / n_texts) / n_texts)
    return nearest_tied.map(lambda least: 1 + sum(distances < least), na_action="ignore").astype("Int64")
