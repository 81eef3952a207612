"""A method for texts of any kind: character n-grams, a threshold set on the target, and a little self-training."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from workbench.features.characters import character_counts
from workbench.features.ngrams import inverse_frequencies, ngrams, tfidf
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer
from workbench.methods.base import Method
from workbench.methods.linear import Term
from workbench.methods.pseudo_labels import (
    ENOUGH,
    balancing_weights,
    bias_for_shares,
    self_train,
    spread,
)
from workbench.methods.share_guesses import first_guess, towards_clusters
from workbench.methods.shares import check_shares, hold_shares

TARGET_BIAS = 0.3  # how freely labeled target texts may move the threshold away from the source's
KEEP = 0.7  # the share of each predicted class, the surest, that a student trains on


def fit_linear(
    features: sparse.csr_array, y: np.ndarray, sample_weight: np.ndarray, C: float, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns × classes) and biases of each class against the rest. The dual solver is the fastest here."""
    weights = np.zeros((features.shape[1], n_classes), np.float32)
    bias = np.zeros(n_classes)
    model = LogisticRegression(C=C, solver="liblinear", dual=True, tol=0.3, max_iter=1000, random_state=0)
    for label in range(n_classes) if n_classes > 2 else [1]:
        if 0 < np.sum(y == label) < len(y):
            model.fit(features, y == label, sample_weight)
            weights[:, label] = model.coef_[0]
            bias[label] = model.intercept_[0]
        else:
            bias[label] = np.log(len(y) + 1) * (1 if label in y else -1)
    return weights, bias


class CharNGrams(Method):
    """Logistic regression on tf-idf of words, word pairs and runs of up to `longest` characters.

    Without `class_shares`, the shares of the classes are guessed from the pool, and not taken from the source.

    Parameters
    ----------
    longest
        The most characters in a run.
    rounds
        Of self-training on the pool.
    max_pool
        The most texts of the pool that are read.

    Examples
    --------
    >>> texts, labels = ["WIN £500!!", "Win £900 now!!", "see you soon", "see you at home"], ["spam"] * 2 + ["ham"] * 2
    >>> CharNGrams().fit(texts, labels, target_unlabeled=["£100!!", "home soon"]).predict(["£321!!"]).tolist()
    ['spam']
    """

    title = "Character n-grams"
    reads_words = False
    may_be_zero = ("rounds",)

    longest: int = 4
    rounds: int = 2
    C: float = 3.0
    max_pool: int = 5000
    class_shares: dict[Any, float] | None = None
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _fit(self, problem: Problem, seed: int) -> None:
        given = check_shares(self.class_shares, self.classes_)
        rows = np.random.default_rng(seed).permutation(len(problem.target))[: self.max_pool]
        source, pool = self.read(problem.texts, [problem.target[row] for row in rows])
        equal = np.full(len(self.classes_), 1 / len(self.classes_))
        scores = self.learn_labels(source, problem.y, balancing_weights(problem.y, equal), pool)
        self.adapt(pool, scores, given, seed)
        hold_shares(self, problem.target)

    # The three steps of a fit. The label loop reads once, and repeats the other two with its own weights and shares.

    def read(self, source: list[str], pool: list[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Choose the features and their `scale_`, and count them in the source and in the pool."""
        names, characters = character_counts(source + pool, self.longest)
        kept = np.flatnonzero(np.bincount(characters.indices, minlength=len(names)) >= 2)
        words = ngrams(source + pool, self.tokenizer)
        self.features_ = words.frequent(2)
        self.characters_ = [names[column] for column in kept]
        if not self.characters_:
            raise ValueError("These texts have no character in common, so there is nothing to learn. Are they empty?")
        counts = sparse.hstack([words.tally(self.features_), characters[:, kept]], format="csr")
        in_source = counts[: len(source)].sign().sum(axis=0)
        in_pool = counts[len(source) :].sign().sum(axis=0)
        # A feature that the target uses less than the source counts less.
        in_pool = in_pool * in_source.sum() / max(in_pool.sum(), 1)
        carries_over = np.minimum((in_pool + 1) / (in_source + 1), 1)
        self.scale_ = (inverse_frequencies(counts) * np.sqrt(carries_over)).astype(np.float32)
        return counts[: len(source)], counts[len(source) :]

    def learn_labels(
        self, counts: sparse.csr_array, y: np.ndarray, weights: np.ndarray, pool: sparse.csr_array, n_target: int = 0
    ) -> np.ndarray:
        """Fit the teacher, and return its scores of the pool. The last `n_target` rows get a bias of their own.

        Each feature is scaled by its naive Bayes evidence (Wang & Manning 2012).
        """
        self.source_shares_ = np.bincount(y, minlength=len(self.classes_)) / len(y)
        seen = counts.sign().T @ np.eye(len(self.classes_))[y]
        seen = seen * seen.sum(axis=0).mean() / np.maximum(seen.sum(axis=0), 1) + 1
        self.evidence_ = np.sqrt(np.ptp(np.log(seen), axis=1) + 0.1).astype(np.float32)
        is_target = sparse.csr_array(TARGET_BIAS * (np.arange(len(y)) >= len(y) - n_target)[:, None])
        features = sparse.hstack([self.weighted(counts, self.evidence_), is_target], format="csr")
        coef, bias = fit_linear(features, y, weights, self.C, len(self.classes_))
        self.teacher_ = coef[:-1]
        self.student_ = np.zeros_like(self.teacher_)
        self.intercept_ = bias + TARGET_BIAS * coef[-1]
        return self.weighted(pool, self.evidence_) @ self.teacher_ + self.intercept_

    def adapt(self, pool: sparse.csr_array, scores: np.ndarray, shares: np.ndarray | None, seed: int) -> None:
        """Learn the pool's own words, and set the threshold that gives each class its share of the pool."""
        if pool.shape[0] < ENOUGH * len(self.classes_):
            self.intercept_ = self.intercept_ + (0 if shares is None else bias_for_shares(scores, shares))
            return
        guess = first_guess(scores, self.source_shares_)
        scores = self._add_student(pool, scores, guess.shares if shares is None else shares, seed)
        if shares is None:
            shares = towards_clusters(scores, guess, step=0.5).shares
        self.intercept_ = self.intercept_ + bias_for_shares(self.scores(pool), shares)

    def _add_student(self, pool: sparse.csr_array, scores: np.ndarray, shares: np.ndarray, seed: int) -> np.ndarray:
        """Self-train on the pool. The student gets as much say as the teacher; their joint scores are returned."""
        if not self.rounds:
            return scores
        features = self.weighted(pool)
        equal = np.full(len(shares), 1 / len(shares))

        def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            coef, bias = fit_linear(features[rows], labels, weights, self.C, len(shares))
            return coef, features @ coef + bias

        *_, last = self_train(scores + bias_for_shares(scores, shares), student, equal, self.rounds, KEEP, seed)
        say = spread(scores) / spread(last.scores)
        self.student_ = (say * np.mean(last.students, axis=0)).astype(np.float32)
        return scores + say * last.scores

    def count(self, texts: list[str]) -> sparse.csr_array:
        """Texts × (`features_`, then `characters_`)."""
        words = ngrams(texts, self.tokenizer).tally(self.features_)
        return sparse.hstack([words, character_counts(texts, self.longest, self.characters_)[1]], format="csr")

    def weighted(self, counts: sparse.csr_array, factor: Any = 1) -> sparse.csr_array:
        """Words and characters have the same length in every row, or the characters would drown the words."""
        scale = self.scale_ * factor
        n = len(self.features_)
        halves = tfidf(counts[:, :n], scale[:n]), tfidf(counts[:, n:], scale[n:])
        return sparse.hstack(halves, format="csr") * 0.5**0.5

    def transform_rows(self, counts: sparse.csr_array) -> sparse.csr_array:
        """`transform`, for texts that are counted already."""
        return self.weighted(counts)

    def scores(self, counts: sparse.csr_array) -> np.ndarray:
        """Texts × classes: the logits."""
        taught = self.weighted(counts, self.evidence_) @ self.teacher_
        return taught + self.weighted(counts) @ self.student_ + self.intercept_

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(self.scores(self.count(texts)), axis=1)

    def _represent(self, texts: list[str]) -> sparse.csr_array:
        return self.weighted(self.count(texts))

    def linear_terms(self, texts: list[str]) -> list[Term]:
        """The logits as a sum over words and character n-grams, for `explain`."""
        counts = self.count(texts)
        n = len(self.features_)
        teacher = self.weighted(counts, self.evidence_)
        student = self.weighted(counts)
        return [
            Term(self.features_, teacher[:, :n], self.teacher_[:n]),
            Term(self.characters_, teacher[:, n:], self.teacher_[n:], characters=True),
            Term(self.features_, student[:, :n], self.student_[:n], adapted=True),
            Term(self.characters_, student[:, n:], self.student_[n:], adapted=True, characters=True),
        ]
