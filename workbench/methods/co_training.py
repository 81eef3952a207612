"""Two views of a text, an encoder's vector and its character n-grams, teach each other on the target's pool.

1. Teachers.  Each view gets a classifier of the source's labels, with the classes weighted equally.
2. Shares.    A guess at the pool's class shares moves towards the sizes of the clusters in the joint scores.
3. Labels.    Those scores label the pool, with thresholds that give each class its share.
4. Students.  Each view learns those labels. Their scores join the teachers', and the next round starts at step 2.

The idea is Blum and Mitchell's (1998): what one view finds easy is news to the other.
"""

import copy

import numpy as np
from scipy import sparse
from scipy.special import softmax

from workbench import progress
from workbench.features.problem import Problem
from workbench.methods.char_ngrams import CharNGrams, ThreeSteps, fit_linear
from workbench.methods.logistic import spread
from workbench.methods.pretrained import Pretrained, draw_pool, fit_on_vectors
from workbench.methods.pseudo_labels import Round, one_round
from workbench.methods.shares import (
    ClassShares,
    Guess,
    bias_for_shares,
    hold_shares,
    towards_clusters,
)

ENCODER_SAY = 0.8  # its part in joint scores; the character n-grams have the rest
STUDENTS_SAY = 2 / 3  # in joint scores, beside the teachers
STUDENTS_C = 0.1  # on the vectors: so low that a student follows the pool's clusters, and not its teachers' errors
KEEP = 0.9  # the share of each predicted class, the surest, that a student trains on
STEP = 0.6  # how far the guess at two classes' shares moves in a round
Line = tuple[np.ndarray, np.ndarray]  # weights (columns × classes) and biases


class CoTraining(ThreeSteps, Pretrained):
    """A frozen encoder and `CharNGrams`, which teach each other on the target's pool. It suits tasks of any kind.

    Parameters
    ----------
    max_tokens
        The encoder reads this many tokens of a text: by default 96, to be quick. The character n-grams read all of it.
    max_pool
        The most texts of the pool that are drawn.
    rounds
        How often the pool is labeled again, and new students trained.
    """

    adapts = True
    may_be_zero = ("rounds",)
    most_tokens_by_default = 96

    C: float = 0.5
    max_pool: int = 2000
    rounds: int = 4
    class_shares: ClassShares | None = None

    def _fit(self, problem: Problem, seed: int) -> None:
        pool_texts = draw_pool(problem.target, self.max_pool)
        self._fit_in_steps(problem, pool_texts, seed)
        hold_shares(self, pool_texts)

    # A row holds a text's n-gram counts, and then its vector.

    def read(self, source: list[str], pool: list[str]) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Choose the n-grams, and give the rows of the source and of the pool."""
        self.meet_encoder()
        self.characters_ = CharNGrams()
        counts = sparse.vstack(self.characters_.read(source, pool))
        rows = sparse.hstack([counts, sparse.csr_array(self._represent(source + pool))], format="csr")
        return rows[: len(source)], rows[len(source) :]

    def count(self, texts: list[str]) -> sparse.csr_array:
        """The rows of further texts."""
        return sparse.hstack([self.characters_.count(texts), sparse.csr_array(self._represent(texts))], format="csr")

    def _views(self, rows: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
        n_counts = len(self.characters_.scale_)
        return rows[:, :n_counts], rows[:, n_counts:].toarray()

    def transform_rows(self, rows: sparse.csr_array) -> np.ndarray:
        """`transform`, less the mean, for texts that are read already."""
        vectors = self._views(rows)[1]
        return vectors - vectors.mean(axis=0)

    def _on_vectors(self, vectors: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float) -> Line:
        """A class that has no row gets the lowest score of any other."""
        present, numbers = np.unique(y, return_inverse=True)
        coef = np.zeros((vectors.shape[1], len(self.classes_)))
        bias = np.zeros(len(self.classes_))
        if len(present) > 1:
            own_coef, own_bias = fit_on_vectors(vectors, numbers, weights, C)
            bias[:] = (vectors @ own_coef + own_bias).min()
            coef[:, present] = own_coef
            bias[present] = own_bias
        return coef, bias

    def learn_labels(
        self, rows: sparse.csr_array, y: np.ndarray, weights: np.ndarray, pool: sparse.csr_array, n_target: int = 0
    ) -> np.ndarray:
        """Fit both teachers, and return their joint scores of the pool, on the encoder's scale."""
        counts, vectors = self._views(rows)
        pool_counts, pool_vectors = self._views(pool)
        characters = copy.copy(self.characters_)
        characters.classes_ = self.classes_
        by_characters = characters.learn_labels(counts, y, weights, pool_counts, n_target)
        coef, bias = self._on_vectors(vectors, y, weights, self.C)
        by_encoder = pool_vectors @ coef + bias

        factor = (1 - ENCODER_SAY) * spread(by_encoder) / spread(by_characters) if len(pool_vectors) > 2 else 1
        characters.teacher_ = characters.teacher_ * np.float32(factor)
        self.intercept_ = factor * characters.intercept_ + ENCODER_SAY * bias
        characters.intercept_ = np.zeros(len(self.classes_))
        self.characters_ = characters
        self.source_shares_ = characters.source_shares_
        self.coef_ = ENCODER_SAY * coef
        return self._scores(pool_counts, pool_vectors)

    def _teach_on(self, pool: sparse.csr_array, scores: np.ndarray, guess: Guess, seed: int) -> Guess:
        step = STEP * (2 / len(self.classes_)) ** 2  # the clusters of many classes are far less sure
        if not self.rounds:
            return towards_clusters(scores, guess, step)
        counts, vectors = self._views(pool)
        features = self.characters_.weighted(counts)
        rng = np.random.default_rng(seed)
        joint = scores
        for done in range(self.rounds):
            progress.announce("Co-training", done, self.rounds)
            guess = towards_clusters(joint, guess, step)
            taught = self._teach(features, vectors, joint, guess.shares, rng)
            say = STUDENTS_SAY * spread(scores) / spread(taught.scores)
            joint = (1 - STUDENTS_SAY) * scores + say * taught.scores
        self._add_students(taught.students, say)
        return towards_clusters(joint, guess, step)

    def _teach(
        self,
        features: sparse.csr_array,
        vectors: np.ndarray,
        scores: np.ndarray,
        shares: np.ndarray,
        rng: np.random.Generator,
    ) -> Round:
        """One round, in which a student is a pair: weights on the character n-grams, and weights on the vectors."""

        def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[Line, np.ndarray]:
            words, word_bias = fit_linear(features[rows], labels, weights, self.characters_.C, len(shares))
            coef, bias = self._on_vectors(vectors[rows], labels, weights, STUDENTS_C)
            by_characters = features @ words + word_bias
            by_encoder = vectors @ coef + bias
            word_factor = (1 - ENCODER_SAY) / spread(by_characters)
            factor = ENCODER_SAY / spread(by_encoder)
            return (word_factor * words, factor * coef), word_factor * by_characters + factor * by_encoder

        softened = np.sqrt(shares)  # a rare class weighs more than its share, but less than a common one
        return one_round(scores + bias_for_shares(scores, shares), student, softened / softened.sum(), KEEP, rng)

    def _add_students(self, students: list[Line], say: float) -> None:
        """Make the model the sum of the teachers and of the students' mean."""
        words, coef = (np.mean(weights, axis=0) for weights in zip(*students, strict=True))
        rest = np.float32(1 - STUDENTS_SAY)
        self.characters_ = copy.copy(self.characters_)  # the label loop adapts copies of one teacher
        self.characters_.teacher_ = rest * self.characters_.teacher_
        self.characters_.student_ = (say * words).astype(np.float32)
        self.coef_ = rest * self.coef_ + say * coef
        self.intercept_ = rest * self.intercept_

    def _scores(self, counts: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
        return self.characters_.scores(counts) + vectors @ self.coef_ + self.intercept_

    def scores(self, rows: sparse.csr_array) -> np.ndarray:
        """Rows × classes: the logits."""
        return self._scores(*self._views(rows))

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(self._scores(self.characters_.count(texts), self._represent(texts)), axis=1)
