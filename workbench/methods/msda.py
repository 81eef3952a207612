"""mSDA: marginalised stacked denoising autoencoders (Chen, Xu, Weinberger & Sha 2012).

A layer is the linear map that best restores a text's features after some were erased at random. Least squares needs
only two expected products, so all possible erasures are averaged ("marginalised") without drawing any:

    P = E[x̃ᵀ x] = keep · S          Q = E[x̃ᵀ x̃] = keep² · S, but keep · S on the diagonal          W = Q⁻¹ P

Here S = xᵀx is the scatter matrix, and `keep` is the chance that a feature is not erased. A layer's output is
tanh(x W), and the next layer does the same to that.
"""

import math

import numpy as np
import torch
from scipy import linalg, sparse

from workbench import progress
from workbench.aliases import Matrix
from workbench.features.ngrams import NGrams
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer
from workbench.methods.base import Method
from workbench.methods.training import pick_device, predicting_device
from workbench.storage.cache import remember
from workbench.storage.identity import identity

RIDGE = 1e-5


def denoiser(inputs: Matrix, wanted: Matrix, noise: float, device: str = "cpu") -> np.ndarray:
    """The linear map that best gives `wanted` from `inputs` that are each erased with probability `noise`.

    It is (inputs + 1) × wanted: the last row belongs to a constant that is never erased or regularised.
    """
    keep = 1 - noise
    n_texts, n_inputs = inputs.shape
    scatter = _times(inputs.T, inputs, device)

    q = np.empty((n_inputs + 1, n_inputs + 1), scatter.dtype)
    q[:-1, :-1] = scatter * keep**2
    q[np.diag_indices(n_inputs)] = scatter.diagonal() * keep + RIDGE
    q[:-1, -1] = q[-1, :-1] = inputs.sum(axis=0) * keep
    q[-1, -1] = n_texts
    inverse = _inverse(q, device)

    if wanted is inputs:
        # Q is then P · keep plus a diagonal D, so Q⁻¹P = (I − Q⁻¹D) / keep, and no further product is needed.
        diagonal = scatter.diagonal() * keep * noise + RIDGE
        return (np.eye(n_inputs + 1, n_inputs, dtype=q.dtype) - inverse[:, :-1] * diagonal) / keep
    p = np.vstack([_times(inputs.T, wanted, device) * keep, wanted.sum(axis=0)])
    return _times(inverse, p, device)


def _times(left: Matrix, right: Matrix, device: str) -> np.ndarray:
    """The matrix product. Wide layers spend nearly all of their time here, which a GPU shortens a hundredfold."""
    if device != "cpu" and isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return (torch.as_tensor(left, device=device) @ torch.as_tensor(right, device=device)).cpu().numpy()
    product = left @ right
    return product if isinstance(product, np.ndarray) else product.toarray()


def _inverse(matrix: np.ndarray, device: str) -> np.ndarray:
    """The inverse of a symmetric, positive definite matrix, by its Cholesky factor."""
    if device != "cpu":
        return torch.cholesky_inverse(torch.linalg.cholesky(torch.as_tensor(matrix, device=device))).cpu().numpy()
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    lower_half, _ = linalg.get_lapack_funcs("potri", [factor])(factor, lower=True, overwrite_c=True)
    return np.where(np.tri(len(matrix), dtype=bool), lower_half, lower_half.T)


def block_denoiser(inputs: Matrix, width: int, noise: float, seed: int, device: str = "cpu") -> np.ndarray:
    """Random blocks of `width` columns each reconstruct the first `width`; their mean is again one linear map."""
    n_inputs = inputs.shape[1]
    if n_inputs <= width:
        return denoiser(inputs, inputs, noise, device)
    blocks = np.array_split(np.random.default_rng(seed).permutation(n_inputs), math.ceil(n_inputs / width))
    wanted = inputs[:, :width]
    weights = np.zeros((n_inputs + 1, width), inputs.dtype)
    for block in blocks:
        weights[[*block, -1]] += denoiser(inputs[:, block], wanted, noise, device) / len(blocks)
    return weights


def apply_layer(inputs: Matrix, weights: np.ndarray, device: str = "cpu") -> np.ndarray:
    return np.tanh(_times(inputs, weights[:-1], device) + weights[-1])


def stack(inputs: Matrix, width: int, n_layers: int, noise: float, seed: int, device: str = "cpu") -> list[np.ndarray]:
    """The weights of each layer. Each is cached on its own, so a shallower stack costs nothing after a deeper one."""
    layers: list[np.ndarray] = []
    hidden = inputs
    n_applied = 0  # `hidden` is the output of so many layers. Cached layers are applied only if a later one needs it

    def next_layer() -> np.ndarray:
        nonlocal hidden, n_applied
        for weights in layers[n_applied:]:
            hidden = apply_layer(hidden, weights, device)
        n_applied = len(layers)
        return np.ascontiguousarray(block_denoiser(hidden, width, noise, seed, device))

    for depth in range(n_layers):
        progress.announce("mSDA layers", depth, n_layers)
        key = identity(stack, inputs, width, noise, seed, device, depth)
        layers.append(remember("msda_layer", key, next_layer))
    return layers


class MSDA(Method):
    """Represent a text by layers that restore its erased n-grams, and classify with that and the n-grams.

    Parameters
    ----------
    n_reconstructed : int
        The width of a layer: it restores this many of the most frequent n-grams.
    max_features : int
        How many of the most frequent n-grams the first layer reads, and at least `n_reconstructed`.
    n_layers : int
        The representation joins the outputs of all layers.
    noise : float
        The probability that an input is erased.
    C : float
        The inverse penalty of the classifier.
    min_df : int
        An n-gram is a feature of the classifier if this many labeled texts have it.
    tokenizer : str or function, optional
        "words", "negation", "social", "thesis", or a function from a text to its tokens.
    device : str
        "auto" takes a CUDA GPU if there is one.
    random_state : int
        The seed that deals the first layer's inputs into blocks.
    """

    n_reconstructed: int = 1000
    max_features: int = 5000
    n_layers: int = 3
    noise: float = 0.5
    C: float = 0.1
    min_df: int = 5
    tokenizer: Tokenizer = None
    device: str = "auto"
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
        frequencies = np.sum([pool.frequency(names) for pool in pools], axis=0)
        commonest = np.argsort(-frequencies, kind="stable")[: max(self.max_features, self.n_reconstructed)]
        self.inputs_ = [names[position] for position in commonest]
        inputs = sparse.vstack([pool.binary(self.inputs_) for pool in pools], format="csr")
        self.layers_ = stack(inputs, self.n_reconstructed, self.n_layers, self.noise, seed, pick_device(self.device))

    def word_rows(self, pools: list[list[str]]) -> tuple[list[str], np.ndarray]:
        return self.inputs_, self.layers_[0][:-1]

    def _encode(self, counts: NGrams) -> np.ndarray:
        hidden = counts.binary(self.inputs_)
        outputs = []
        for weights in self.layers_:
            hidden = apply_layer(hidden, weights, predicting_device(self.device))
            outputs.append(hidden)
        return np.hstack(outputs)
