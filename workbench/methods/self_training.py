"""Self-training: teachers label the target pool, and a student on weighted tf-idf learns the target from it."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from workbench.aliases import Classifier
from workbench.features.ngrams import inverse_frequencies, ngrams, tfidf
from workbench.features.pivots import TooFewPivots
from workbench.features.problem import Problem, as_texts
from workbench.features.text import Tokenizer
from workbench.methods import create, estimators, pools, pseudo_labels, supported
from workbench.methods.base import Method, Term
from workbench.methods.logistic import as_arrays, fit_logistic, spread, standardised
from workbench.methods.shares import (
    ClassShares,
    bias_for_shares,
    check_shares,
    hold_shares,
    none_ruled_out,
    predicted_shares,
    shares_between_clusters,
)
from workbench.storage.cache import stage

EVEN_POOL = 600  # with this many pool texts, the student and the source's own classifier count the same
SOURCE_WEIGHT = 0.3  # of a source text beside a target text, and of an unlabeled source text beside a labeled one
SOURCE_POOL = 20_000  # the most unlabeled source texts that are scored
SOURCE_KEEP = 0.6  # the share of those, the surest, that join the labeled ones
SOFTEN = 0.75  # of the logits, which are otherwise too sure on the development categories; it changes no prediction
Expert = dict[str, np.ndarray]  # the "scale" of each feature in tf-idf, and the "weights" and "bias" on top


def fit_expert(
    counts: sparse.csr_array, y: np.ndarray, sample_weight: np.ndarray, scale: np.ndarray, power: float, C: float
) -> Expert:
    """Logistic regression on tf-idf, with each feature scaled by its naive Bayes evidence (Wang & Manning 2012)."""
    seen = counts.sign().T @ (np.eye(y.max() + 1)[y] * sample_weight[:, None]) + 1
    scale = (scale * np.ptp(np.log(seen / seen.sum(axis=0)), axis=1) ** power).astype(np.float32)
    if y.max() == 1:  # the dual solver is several times faster, and only knows two classes
        model = LogisticRegression(C=C, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=0)
        weights, bias = as_arrays(model.fit(tfidf(counts, scale), y, sample_weight))
    else:
        weights, bias = fit_logistic([tfidf(counts, scale)], y, C, sample_weight)
    return {"scale": scale, "weights": weights.astype(np.float32), "bias": bias}


def expert_logits(experts: Sequence[Expert], counts: sparse.csr_array) -> np.ndarray:
    return np.sum([tfidf(counts, expert["scale"]) @ expert["weights"] + expert["bias"] for expert in experts], axis=0)


def _times(expert: Expert, factor: float, shift: np.ndarray) -> Expert:
    return expert | {"weights": expert["weights"] * np.float32(factor), "bias": expert["bias"] * factor + shift}


def _widened(
    source: sparse.csr_array, y: np.ndarray, unlabeled: sparse.csr_array, idf: np.ndarray, C: float
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """The labeled texts, joined by the source's unlabeled ones that a classifier is surest of: counts, y, weights."""
    ones = np.ones(len(y))
    if not unlabeled.shape[0]:
        return source, y, ones
    scores = expert_logits([fit_expert(source, y, ones, idf, 0.5, C)], unlabeled)
    sure = pseudo_labels.most_confident(scores, SOURCE_KEEP)
    labels = scores.argmax(axis=1)[sure]
    weights = SOURCE_WEIGHT * pseudo_labels.balancing_weights(labels, np.bincount(y) / len(y))
    return sparse.vstack([source, unlabeled[sure]], format="csr"), np.append(y, labels), np.append(ones, weights)


@stage
def _teach(
    source: sparse.csr_array,
    y: np.ndarray,
    source_pool: sparse.csr_array,
    pool: sparse.csr_array,
    teachers: np.ndarray,
    rounds: int,
    keep: float,
    C: float,
    seed: int,
) -> tuple[list[list[Expert]], list[dict[str, float]]]:
    """The whole model after each round, as experts whose logits add up, and what each round changed."""
    source_shares = np.bincount(y) / len(y)
    idf = inverse_frequencies(sparse.vstack([source, pool], format="csr"))
    source, y, source_weights = _widened(source, y, source_pool, idf, C)
    # A feature that the target uses less than the source counts less: that is where a source model's bias comes from.
    carries_over = (pool.sign().sum(axis=0) * source.nnz / max(pool.nnz, 1) + 1) / (source.sign().sum(axis=0) + 1)
    scale = idf * np.minimum(carries_over, 1)
    anchor = fit_expert(source, y, source_weights, scale, 0.5, C)
    anchored = expert_logits([anchor], pool)
    teachers = teachers + standardised(anchored)

    def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[Expert, np.ndarray]:
        counts = sparse.vstack([source, pool[rows]], "csr")
        weights = np.append(SOURCE_WEIGHT * source_weights, weights)
        expert = fit_expert(counts, np.append(y, labels), weights, scale, 0.75, C)
        return expert, expert_logits([expert], pool)

    trust = 1 / (1 + (EVEN_POOL / pool.shape[0]) ** 2)  # in the students: it grows with the pool
    taught = none_ruled_out(predicted_shares(teachers))
    models = []
    history = []
    for result in pseudo_labels.self_train(teachers, student, source_shares, rounds, keep, seed):
        weight = SOFTEN * trust
        anchor_weight = SOFTEN * (1 - trust) * spread(result.scores) / spread(anchored)
        scores = weight * result.scores + anchor_weight * anchored
        clustered = shares_between_clusters(scores + bias_for_shares(scores, taught), source_shares)
        shares = trust * clustered + (1 - trust) * taught
        bias = np.zeros(len(shares))
        if len(scores) >= pseudo_labels.ENOUGH:  # a handful of texts says nothing of where the threshold lies
            bias = bias_for_shares(scores, shares)
        students = [_times(expert, weight / len(result.students), 0 * bias) for expert in result.students]
        models.append([_times(anchor, anchor_weight, bias), *students])
        changed = np.mean((scores + bias).argmax(axis=1) != teachers.argmax(axis=1))
        history.append({"round": len(models), "labels changed from the teachers'": float(changed)})
    return models, history


class SelfTraining(Method):
    """Teachers label the target's pool, and a student on tf-idf of up to three words learns the target from them.

    Without `class_shares`, the threshold assumes the source's.

    Parameters
    ----------
    teacher
        A method's name, any unfitted classifier of texts, or a list of those. A source classifier always joins them.
        They take on a `tokenizer` or a `device` that is given here, other than the default. "pivot-profiles" always
        reads the students' tokens, so that the pools are read once.
    teacher_options
        Settings for the teachers, such as {"n_pivots": 300}.
    rounds
        How often the pool is labeled again, and a new student trained.
    keep
        The share of each predicted class, the surest, that a round trains on.
    tokenizer
        By default the words after an English negation are marked: "not very good" gives not_very and not_good.
        Otherwise "words", "social", "thesis", or a function from a text to its tokens.
    """

    teacher: str | Classifier | Sequence[str | Classifier] = "pivot-profiles"
    teacher_options: dict[str, object] | None = None
    rounds: int = 4
    keep: float = 1.0
    C: float = 100.0
    class_shares: ClassShares | None = None
    tokenizer: Tokenizer = "negation"
    device: str = "auto"
    random_state: int | None = 0

    def teachers(self, seed: int = 0) -> list[Classifier]:
        """The unfitted teachers, with all their settings."""
        shared = {name: value for name, value in estimators.changed(self).items() if name in ("tokenizer", "device")}
        models = []
        for teacher in self.teacher if isinstance(self.teacher, list | tuple) else [self.teacher]:
            model = (
                create(teacher, **supported(teacher, random_state=seed)) if isinstance(teacher, str) else clone(teacher)
            )
            if teacher == "pivot-profiles":
                model.set_params(tokenizer=self.tokenizer)
            model.set_params(**{name: value for name, value in shared.items() if name in model.get_params()})
            models.append(model.set_params(**self.teacher_options or {}))
        return models

    def __identity__(self) -> object:
        return [super().__identity__(), self.teachers()]  # an option may be a path

    def _teachers_logits(self, problem: Problem, seed: int) -> np.ndarray:
        logits = np.zeros((len(problem.target), len(self.classes_)))
        labels = self.classes_[problem.y]
        for model in self.teachers(seed):
            try:
                with warnings.catch_warnings(action="error", category=TooFewPivots):  # so few would teach little
                    pools.fit(model, problem.texts, labels, problem.source_unlabeled, problem.target)
            except TooFewPivots:
                title = estimators.title(model)
                message = f"The domains share too few frequent words for {title} to teach, so it was left out."
                warnings.warn(f"{message} More unlabeled text would help.", stacklevel=4)
                continue
            columns = list(map(model.classes_.tolist().index, self.classes_.tolist()))
            logits += standardised(estimators.scores(model, problem.target)[:, columns])
        return logits

    def _fit(self, problem: Problem, seed: int) -> None:
        if self.keep > 1:
            raise ValueError(f"keep is a share, so it must be at most 1, not {self.keep}.")
        check_shares(self.class_shares, self.classes_)
        teachers = self._teachers_logits(problem, seed)
        # A repeated text would be scored by a student that had learned its twin.
        distinct = np.sort(np.unique(pd.factorize(np.array(problem.target, object))[0], return_index=True)[1])
        source_ngrams = ngrams(problem.texts, self.tokenizer, longest=3)
        pool_ngrams = ngrams(problem.target, self.tokenizer, longest=3)
        shorter = problem.labeled_ngrams.frequent(2) + problem.target_ngrams.frequent(2)
        self.features_ = sorted({*shorter, *source_ngrams.frequent(3), *pool_ngrams.frequent(3)})
        source = source_ngrams.tally(self.features_)
        pool = pool_ngrams.tally(self.features_)
        source_pool = self._counts(problem.source_unlabeled[:: 1 + len(problem.source_unlabeled) // SOURCE_POOL])
        self.rounds_, self.history_ = _teach(
            source, problem.y, source_pool, pool[distinct], teachers[distinct], self.rounds, self.keep, self.C, seed
        )
        self.intercept_ = np.zeros(len(self.classes_))
        hold_shares(self, problem.target)

    def _counts(self, texts: list[str]) -> sparse.csr_array:
        return ngrams(texts, self.tokenizer, longest=3).tally(self.features_)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(expert_logits(self.rounds_[-1], self._counts(texts)) + self.intercept_, axis=1)

    def _represent(self, texts: list[str]) -> sparse.csr_array:
        return tfidf(self._counts(texts), self.rounds_[-1][-1]["scale"])

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        counts = self._counts(as_texts(texts))
        return {
            f"round {number}": softmax(expert_logits(experts, counts) + self.intercept_, axis=1)
            for number, experts in enumerate(self.rounds_, start=1)
        }

    def linear_terms(self, texts: list[str]) -> list[Term]:
        """The logits as a sum over n-grams, for `explain`. The first expert is the source's own classifier."""
        counts = self._counts(texts)
        return [
            Term(self.features_, tfidf(counts, expert["scale"]), expert["weights"], adapted=number > 0)
            for number, expert in enumerate(self.rounds_[-1])
        ]
