"""mSDA: marginalised stacked denoising autoencoders (Chen, Xu, Weinberger & Sha 2012)."""

import numpy as np
from scipy import linalg, sparse

from workbench import progress
from workbench.aliases import Matrix
from workbench.features.ngrams import NGrams
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer
from workbench.methods.base import Method
from workbench.storage.cache import remember
from workbench.storage.identity import fingerprint

RIDGE = 1e-5
VERSION = 1


def _gram(left: Matrix, right: Matrix) -> np.ndarray:
    product = left.T @ right
    return product if isinstance(product, np.ndarray) else product.toarray()


def denoiser(inputs: Matrix, wanted: Matrix, noise: float) -> np.ndarray:
    """The linear map that best gives `wanted` from `inputs` that are each erased with probability `noise`.

    It is (inputs + 1) × wanted: the last row belongs to a constant that is never erased or regularised.
    """
    keep, sums, scatter = 1 - noise, inputs.sum(axis=0), _gram(inputs, inputs)
    q = np.block([[scatter * keep**2, sums[:, None] * keep], [sums * keep, np.full(1, inputs.shape[0], sums.dtype)]])
    q[np.diag_indices(len(sums))] = scatter.diagonal() * keep + RIDGE
    factor = linalg.cho_factor(q.T, lower=True, overwrite_a=True, check_finite=False)
    if wanted is not inputs:
        return linalg.cho_solve(factor, np.vstack([_gram(inputs, wanted) * keep, wanted.sum(axis=0)]))
    # Here Q is P · keep plus a diagonal D, so Q⁻¹P = (I − Q⁻¹D) / keep: a third of the work of solving for P.
    lower = linalg.get_lapack_funcs("potri", [q])(factor[0], lower=True, overwrite_c=True)[0]
    inverse = np.where(np.tri(len(q), dtype=bool), lower, lower.T)[:, :-1]
    return (np.eye(*inverse.shape, dtype=q.dtype) - inverse * (scatter.diagonal() * keep * noise + RIDGE)) / keep


def block_denoiser(inputs: Matrix, width: int, noise: float, seed: int) -> np.ndarray:
    """Random blocks of `width` columns each reconstruct the first `width`; their mean is again one linear map."""
    if inputs.shape[1] <= width:
        return denoiser(inputs, inputs, noise)
    blocks = np.array_split(np.random.default_rng(seed).permutation(inputs.shape[1]), -(-inputs.shape[1] // width))
    weights, wanted = np.zeros((inputs.shape[1] + 1, width), inputs.dtype), inputs[:, :width]
    for block in blocks:
        weights[[*block, -1]] += denoiser(inputs[:, block], wanted, noise) / len(blocks)
    return weights


def apply_layer(inputs: Matrix, weights: np.ndarray) -> np.ndarray:
    return np.tanh(inputs @ weights[:-1] + weights[-1])


def stack(inputs: Matrix, width: int, n_layers: int, noise: float, seed: int) -> list[np.ndarray]:
    """Each layer is cached on its own, so a shallower stack costs nothing after a deeper one."""
    key = fingerprint("msda", VERSION, inputs, width, noise, seed)
    layers: list[np.ndarray] = []
    hidden, applied = inputs, 0

    def next_layer() -> np.ndarray:
        nonlocal hidden, applied
        for weights in layers[applied:]:
            hidden, applied = apply_layer(hidden, weights), applied + 1
        return np.ascontiguousarray(block_denoiser(hidden, width, noise, seed))

    for depth in range(n_layers):
        progress.announce("mSDA layers", depth, n_layers)
        layers.append(remember("msda_layer", fingerprint(key, depth), next_layer))
    return layers


class MSDA(Method):
    """Reconstruct the `n_reconstructed` most frequent n-grams from noisy copies of the top `max_features`.

    Each of `n_layers` erases an input with probability `noise`. The other parameters are as in AESCL.
    """

    title = "mSDA"

    n_reconstructed: int = 1000
    max_features: int = 5000
    n_layers: int = 3
    noise: float = 0.5
    C: float = 0.1
    min_df: int = 5
    tokenizer: Tokenizer = None
    random_state: int | None = 0

    def _fit(self, problem: Problem, seed: int) -> None:
        self._fit_layers(problem, seed)
        self._fit_classifier(problem, self.C, self.min_df)

    def _fit_layers(self, problem: Problem, seed: int) -> None:
        if self.noise >= 1:
            raise ValueError(f"noise is the probability of erasing a feature, so it must be below 1, not {self.noise}.")
        # In a fixed order, so that both directions of a pair share their layers.
        pools = sorted([problem.source_ngrams, problem.target_ngrams], key=lambda pool: pool.counts.nnz)
        names = sorted({name for pool in pools for name in pool.frequent(2)})
        order = np.argsort(-np.sum([pool.frequency(names) for pool in pools], axis=0), kind="stable")
        self.inputs_ = [names[i] for i in order[: max(self.max_features, self.n_reconstructed)]]
        inputs = sparse.vstack([pool.binary(self.inputs_) for pool in pools], format="csr")
        self.layers_ = stack(inputs, self.n_reconstructed, self.n_layers, self.noise, seed)

    def _encode(self, counts: NGrams) -> np.ndarray:
        outputs = [counts.binary(self.inputs_)]
        for weights in self.layers_:
            outputs.append(apply_layer(outputs[-1], weights))
        return np.hstack(outputs[1:])
