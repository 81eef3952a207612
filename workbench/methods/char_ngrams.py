"""A method for texts of any kind: character n-grams, a threshold set on the target, and a little self-training."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from scipy.special import softmax
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from workbench.features.ngrams import inverse_frequencies, ngrams, tfidf
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer, numbered
from workbench.methods.base import Method, Term
from workbench.methods.logistic import spread
from workbench.methods.pseudo_labels import ENOUGH, balancing_weights, self_train
from workbench.methods.shares import (
    ClassShares,
    Guess,
    bias_for_shares,
    check_shares,
    first_guess,
    hold_shares,
    towards_clusters,
)

READ = 3000  # characters, from the start of each text
_ASCII_CHUNKS = bytes.maketrans(b"123456789", b"000000000").lower()
_CHUNK = regex.compile(r"(?V1)[\S--[\p{Han}\p{Hiragana}\p{Katakana}]]+|\S")


def chunks(text: str) -> list[str]:
    """What stands between spaces, in lower case, with every digit as 0. A Chinese or Japanese character is a chunk.

    >>> chunks("WIN £250 :)")
    ['win', '£000', ':)']
    """
    if text.isascii():  # the same chunks, several times sooner
        return text[:READ].encode().translate(_ASCII_CHUNKS).decode().split()
    return _CHUNK.findall(regex.sub(r"\d", "0", unicodedata.normalize("NFKC", text[:READ]).lower()))


def _runs(words: list[str], longest: int) -> tuple[list[str], sparse.csr_array]:
    """Every run of up to `longest` characters in the words, each between two spaces, and words × runs."""
    joined = "".join(f" {word} " for word in words)
    letters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    owners = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) + 2 for word in words])
    starts = np.arange(len(letters))
    ids = np.zeros_like(starts)  # of the run that begins at each start
    names: list[str] = []
    blocks = []
    for length in range(1, longest + 1):
        fits = owners[starts] == np.append(owners, -1)[np.minimum(starts + length - 1, len(owners))]
        starts = starts[fits]
        codes = ids[fits] << 21 | letters[starts + length - 1]  # a shorter run, and one more letter
        ids, distinct = pd.factorize(codes)
        examples = np.zeros(len(distinct), int)
        examples[ids] = starts
        names += [joined[start : start + length] for start in examples.tolist()]
        ones = np.ones(len(ids), np.float32)
        blocks.append(
            sparse.csr_array((ones, (owners[starts], ids.astype(np.int32))), shape=(len(words), len(distinct)))
        )
    return names, sparse.hstack(blocks, format="csr")


def character_counts(
    texts: Sequence[str], longest: int, names: Sequence[str] | None = None
) -> tuple[list[str], sparse.csr_array]:
    """The n-grams within each text's chunks, or those of `names`, and their counts (texts × n-grams).

    A chunk is cut up once however often it occurs, which is several times faster than cutting up each text.
    """
    tokens = numbered(map(chunks, texts))
    entries = (np.ones(len(tokens.ids), np.float32), tokens.ids, tokens.offsets.astype(np.int32))
    occurrences = sparse.csr_array(entries, shape=(len(texts), len(tokens.vocabulary)))
    occurrences.sum_duplicates()
    found, in_chunks = _runs(tokens.vocabulary, longest)
    names = sorted(found) if names is None else list(names)
    in_chunks.resize(len(tokens.vocabulary), len(found) + 1)  # a name that was not found gets this empty last column
    counts = occurrences @ in_chunks[:, pd.Index(found, object).get_indexer(names)]
    return names, counts.tocsc().tocsr()  # the quickest way to sort its columns


TARGET_BIAS = 0.3  # how freely labeled target texts may move the threshold away from the source's
STEP = 0.5  # how far the guess at the shares moves towards the clusters of the scores
KEEP = 0.7  # the share of each predicted class, the surest, that a student trains on


def fit_linear(
    features: sparse.csr_array, y: np.ndarray, sample_weight: np.ndarray, C: float, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns × classes) and biases of each class against the rest. The dual solver is the fastest here."""
    weights = np.zeros((features.shape[1], n_classes), np.float32)
    bias = np.zeros(n_classes)
    model = LogisticRegression(C=C, solver="liblinear", dual=True, tol=0.3, max_iter=1000, random_state=0)
    features = features.astype(float)  # or the solver would do this for each class
    for label in range(n_classes) if n_classes > 2 else [1]:
        if 0 < np.sum(y == label) < len(y):
            with config_context(assume_finite=True, skip_parameter_validation=True):
                model.fit(features, y == label, sample_weight)
            weights[:, label] = model.coef_[0]
            bias[label] = model.intercept_[0]
        else:
            bias[label] = np.log(len(y) + 1) * (1 if label in y else -1)
    return weights, bias


class ThreeSteps(Method):
    """A fit that `read`s the texts, `learn_labels` and then `adapt`s to the pool.

    The label loop reads once, and repeats the other two steps with its own weights and shares. A method writes the
    first two, its `scores` of rows that were read, and `_teach_on`, which adds students and revises a guess at the
    class shares.
    """

    def _fit_in_steps(self, problem: Problem, pool_texts: list[str], seed: int) -> None:
        given = check_shares(self.class_shares, self.classes_)
        source, pool = self.read(problem.texts, pool_texts)
        equal = np.full(len(self.classes_), 1 / len(self.classes_))
        scores = self.learn_labels(source, problem.y, balancing_weights(problem.y, equal), pool)
        self.adapt(pool, scores, given, seed)

    def adapt(self, pool: sparse.csr_array, scores: np.ndarray, shares: np.ndarray | None, seed: int) -> None:
        """Learn from the pool, and set the thresholds that give each class its share of it."""
        if pool.shape[0] >= ENOUGH * len(self.classes_):
            shares = self._teach_on(pool, scores, first_guess(scores, self.source_shares_, shares), seed).shares
            scores = self.scores(pool)
        if shares is not None:
            self.intercept_: np.ndarray = self.intercept_ + bias_for_shares(scores, shares)


class CharNGrams(ThreeSteps):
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

    reads_words = False
    may_be_zero = ("rounds",)

    longest: int = 4
    rounds: int = 2
    C: float = 3.0
    max_pool: int = 5000
    class_shares: ClassShares | None = None
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _fit(self, problem: Problem, seed: int) -> None:
        rows = np.random.default_rng(seed).permutation(len(problem.target))[: self.max_pool]
        self._fit_in_steps(problem, [problem.target[row] for row in rows], seed)
        hold_shares(self, problem.target)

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

    def _teach_on(self, pool: sparse.csr_array, scores: np.ndarray, guess: Guess, seed: int) -> Guess:
        """Self-train on the pool. The student gets as much say as the teacher."""
        if not self.rounds:
            return towards_clusters(scores, guess, STEP)
        shares = guess.shares
        features = self.weighted(pool)
        equal = np.full(len(shares), 1 / len(shares))

        def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            coef, bias = fit_linear(features[rows], labels, weights, self.C, len(shares))
            return coef, features @ coef + bias

        *_, last = self_train(scores + bias_for_shares(scores, shares), student, equal, self.rounds, KEEP, seed)
        say = spread(scores) / spread(last.scores)
        self.student_ = (say * np.mean(last.students, axis=0)).astype(np.float32)
        return towards_clusters(scores + say * last.scores, guess, STEP)

    def count(self, texts: list[str]) -> sparse.csr_array:
        """Texts × (`features_`, then `characters_`)."""
        words = ngrams(texts, self.tokenizer).tally(self.features_)
        return sparse.hstack([words, character_counts(texts, self.longest, self.characters_)[1]], format="csr")

    def weighted(self, counts: sparse.csr_array, factor: np.ndarray | float = 1) -> sparse.csr_array:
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
