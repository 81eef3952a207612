"""The two baselines that ignore the target."""

from scipy import sparse

from workbench.aliases import Matrix
from workbench.features.ngrams import NGrams, inverse_frequencies, tfidf
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer
from workbench.methods.base import Method, Term


class NoDA(Method):
    """Logistic regression, with inverse penalty `C`, on the binary unigrams and bigrams of `min_df` training texts.

    No-DA stands for no domain adaptation.

    Examples
    --------
    >>> NoDA(min_df=1).fit(["very good", "very bad"], ["+", "−"]).predict(["good"]).tolist()
    ['+']
    """

    adapts = False

    C: float = 0.1
    min_df: int = 5
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _fit(self, problem: Problem, seed: int) -> None:
        self._fit_classifier(problem, self.C, self.min_df)

    def _encode(self, counts: NGrams) -> sparse.csr_array:
        return counts.binary(self.features_)

    def _joined(self, counts: NGrams) -> list[Matrix]:
        return [self._encode(counts)]  # there is nothing to join the features to

    def representation_term(self, texts: list[str]) -> Term:
        return Term(self.features_, self.transform(texts), sparse.eye_array(len(self.features_), format="csr"))

    def linear_terms(self, texts: list[str]) -> list[Term]:
        return [Term(self.features_, self.transform(texts), self.coef_)]


class Tfidf(NoDA):
    """Logistic regression on sublinear tf-idf of unigrams and bigrams."""

    C: float = 10.0
    min_df: int = 2

    def _fit(self, problem: Problem, seed: int) -> None:
        self.idf_ = inverse_frequencies(problem.labeled_ngrams.tally(problem.original_features(self.min_df)))
        self._fit_classifier(problem, self.C, self.min_df)

    def _encode(self, counts: NGrams) -> sparse.csr_array:
        return tfidf(counts.tally(self.features_), self.idf_)
