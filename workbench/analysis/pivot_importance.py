"""Which pivots matter? The pivot profiles, fitted again with other lists in a few milliseconds each."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from workbench import progress
from workbench.analysis.lexicon import Beliefs, beliefs_of, has_parts, mean_tfidf
from workbench.analysis.pivot_checks import LOOKS_AT_ANSWERS
from workbench.analysis.vocabulary import as_written, pool_texts
from workbench.features.problem import label_array
from workbench.methods.base import Term, summed
from workbench.methods.logistic import centred, fit_logistic
from workbench.methods.pivot_profiles import PivotProfiles, Profiler
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held

TRIED = 4  # of the candidates that promise most, so many are really fitted before one is suggested


class Refitter:
    """A pair's texts, counted once for one setting of the profiles, so that any list of pivots can be tried on them."""

    def __init__(self, pair: Pair, named: NamedModel) -> None:
        if not has_parts(named):
            raise ValueError(
                f"Only the pivot profiles are quick enough to fit for every pivot, and {named.title} is another model. "
                "Give its list to them: wb.PivotProfiles(pivots=wb.pivot_table(pair, model))."
            )
        self.pair = pair
        self.named = named
        self.profiler = Profiler(pair.problem(named.tokenizer), named.part.floor)
        self.tests = pair.tests()
        self.answers = {side: label_array(labels) for side, (_, labels) in self.tests.items()}
        self.terms = {side: named.part.linear_terms(texts) for side, (texts, _) in self.tests.items()}
        self._columns: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]] = {}  # of candidates, for `suggestion`

    def fit(self, pivots: Sequence[str]) -> PivotProfiles:
        """The same as fitting `PivotProfiles(pivots=pivots)` on the pair."""
        model = copy.copy(self.named.part).set_params(pivots=list(pivots))
        model.fit_columns(self.profiler, list(pivots))
        return model

    def logits(self, model: PivotProfiles, terms: list[Term]) -> np.ndarray:
        """Texts × classes, from the texts' `terms` under any list of pivots. Only the first term's weights change."""
        adapted, *direct = terms
        return model.intercept_ + summed([replace(adapted, weights=model.ngram_weights()), *direct])

    def right(self, model: PivotProfiles) -> dict[str, np.ndarray]:
        """For each side of the pair's `tests`, which texts a model from `fit` gets right."""
        answers = {side: model.classes_[self.logits(model, terms).argmax(axis=1)] for side, terms in self.terms.items()}
        return {side: answers[side] == self.answers[side] for side in answers}

    @cached_property
    def _first_columns(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """For the training texts and each test: the first model's columns, and what tf-idf adds to the logits."""
        model = self.named.part
        columns = {"training": (model.transform(self.pair.training[0]), np.zeros(0))}
        for side, (texts, _) in self.tests.items():
            direct = summed(self.terms[side][1:]) + (model.direct_["bias"] if model.direct_ else 0)
            columns[side] = (model.transform(texts), direct)
        return columns

    def accuracies(self, kept: np.ndarray) -> dict[str, float]:
        """On each test, with only some of the first model's pivots. It is `fit` and `right`, without the n-grams."""
        if not len(kept):
            return {}
        model = self.named.part
        weights, bias = fit_logistic([self._first_columns["training"][0][:, kept]], self.profiler.problem.y, model.C)
        accuracies = {}
        for side in self.tests:
            columns, direct = self._first_columns[side]
            answers = model.classes_[(columns[:, kept] @ weights + bias + direct).argmax(axis=1)]
            accuracies[side] = float(np.mean(answers == self.answers[side]))
        return accuracies

    @cached_property
    def _pool_terms(self) -> list[list[Term]]:
        return [self.named.part.linear_terms(texts) for texts in pool_texts(self.pair)]

    def beliefs(self, model: PivotProfiles) -> Beliefs:
        """What the lexicon of a model from `fit` is made of."""
        first = beliefs_of(self.pair, self.named)
        adapted = np.zeros_like(first.adapted)
        adapted[: len(model.names_)] = centred(model.ngram_weights())
        adapted *= mean_tfidf(self.pair, self.named)[:, None]
        return replace(first, adapted=adapted, scores=[centred(self.logits(model, one)) for one in self._pool_terms])

    def suggestion(self, model: PivotProfiles, candidates: tuple[str, ...]) -> str | None:
        """The candidate that most lowers the loss on the source's development texts, if any does.

        Those are fitted that promise most: the training texts and these want the new coefficient to move the same way.
        """
        if "source" not in self.tests or not candidates:
            return None
        terms = self.terms["source"]
        truth = self.answers["source"][:, None] == model.classes_
        if candidates not in self._columns:
            profiles, centres, labeled = self.profiler.columns(candidates)
            self._columns[candidates] = (labeled, terms[0].values @ profiles - centres)
        labeled, held_out = self._columns[candidates]
        bias = model.intercept_ - (model.direct_["bias"] if model.direct_ else 0)
        fitted = softmax(self.profiler.labeled @ model.ngram_weights() + bias, axis=1)
        in_training = labeled.T @ (np.eye(len(bias))[self.profiler.problem.y] - fitted)
        promise = (in_training * (held_out.T @ (truth - softmax(self.logits(model, terms), axis=1)))).sum(axis=1)
        promising = [candidates[one] for one in np.argsort(-promise) if candidates[one] not in model.pivots_]

        def loss(one: PivotProfiles) -> float:
            return -log_softmax(self.logits(one, terms), axis=1)[truth].mean()

        losses = {name: loss(self.fit([*model.pivots_, name])) for name in promising[:TRIED]}
        best = min(losses, key=losses.__getitem__, default=None)
        return best if best and losses[best] < loss(model) else None


@held
def refitter(pair: Pair, named: NamedModel) -> Refitter:
    return Refitter(pair, named)


def pivot_importance(pair: Pair, model: ModelLike = "pivot-profiles") -> pd.DataFrame:
    """How much each pivot matters to the pivot profiles. `word_figures.pivot_importance` draws it.

    Every figure is that of a real refit. Those on the target are for analysis only: choose pivots by the source's.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        The pivot profiles, with any settings or list of pivots.

    Returns
    -------
    DataFrame
        A row for each pivot, as `n-gram`, in the model's order: the accuracy with it `alone`, `without` it, and with
        the pivots `up to here`. They are `tested on` the target if it has labels, and otherwise on the source's
        development texts. With a labeled target, `source alone`, `source without` and `source up to here` follow.
    """
    return _importance(pair, pair.models.with_pivots(model)).copy()


@held
def _importance(pair: Pair, named: NamedModel) -> pd.DataFrame:
    refits = refitter(pair, named)
    if not refits.tests:
        raise ValueError(f"{pair} has no texts to test on. Hold out a fold of the source, or label some target texts.")
    pivots = named.pivots
    main = list(refits.tests)[-1]
    rows = []
    for place, pivot in enumerate(pivots):
        progress.announce("Refitting", place, len(pivots))
        everyone = np.arange(len(pivots))
        lists = {"alone": everyone[[place]], "without": np.delete(everyone, place), "up to here": everyone[: place + 1]}
        row: dict[str, object] = {"n-gram": pivot, **dict.fromkeys(lists, np.nan), "tested on": main}
        for name, columns in lists.items():
            for side, accuracy in refits.accuracies(columns).items():
                row[name if side == main else f"{side} {name}"] = accuracy
        rows.append(row)
    table = pd.DataFrame(rows).assign(written=as_written(pair, pivots))
    return pair.about(table, "The importance of each pivot", named, note=LOOKS_AT_ANSWERS if main == "target" else "")
