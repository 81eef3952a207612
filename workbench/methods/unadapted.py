"""The two baselines that ignore the target."""

from scipy import sparse

from workbench.features.ngrams import NGrams, inverse_frequencies, tfidf
from workbench.methods.base import Problem
from workbench.methods.logistic import Matrix
from workbench.methods.two_step import TwoStep


class NoDA(TwoStep):
    """Logistic regression on the binary unigrams and bigrams of at least `min_df` training texts."""

    title = "No-DA"
    adapts = False

    def _learn(self, problem: Problem, seed: int) -> None:
        """There is no representation to learn."""

    def _encode(self, counts: NGrams) -> sparse.csr_array:
        return counts.binary(self.features_)

    def _blocks(self, counts: NGrams) -> list[Matrix]:
        return [self._encode(counts)]


class Tfidf(NoDA):
    """Logistic regression on sublinear tf-idf of unigrams and bigrams."""

    title = "tf-idf"

    C: float = 10.0
    min_df: int = 2

    def _learn(self, problem: Problem, seed: int) -> None:
        self.idf_ = inverse_frequencies(problem.labeled_ngrams.tally(self.features_))

    def _encode(self, counts: NGrams) -> sparse.csr_array:
        return tfidf(counts.tally(self.features_), self.idf_)
