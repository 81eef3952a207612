"""What SCL and its neural successors share: the split of the features into pivots and non-pivots."""

from scipy import sparse

from workbench import progress
from workbench.features.pivots import split_features
from workbench.methods.base import Problem
from workbench.methods.two_step import TwoStep


class PivotBased(TwoStep):
    n_pivots: int = 100
    floor: int = 10

    def _auxiliary_task(self, problem: Problem) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Choose the pivots. Return the non-pivots and the pivots of the unlabeled texts, source first."""
        progress.announce("Pivots")
        pools = problem.source_ngrams, problem.target_ngrams
        self.pivots_, self.non_pivots_ = split_features(
            problem.labeled_ngrams, problem.y, *pools, self.n_pivots, self.floor
        )
        inputs, pivots = (
            sparse.vstack([pool.binary(names) for pool in pools], format="csr")
            for names in (self.non_pivots_, self.pivots_)
        )
        return inputs, pivots
