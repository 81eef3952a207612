"""AE-SCL and AE-SCL-SR (Ziser & Reichart 2017, section 3 and appendix A).

1. Pivots.      A text's binary n-grams x are split into its pivots x_p and its non-pivots x_np.
2. Encoder.     h̃ = w_h x_np        h = σ(h̃ + b_h)
3. Decoder.     r = σ(w_r h + b_r). AE-SCL learns w_r. In AE-SCL-SR it is frozen: row i is the word vector of pivot i.
4. Loss.        L = −mean(x_p log r + (1 − x_p) log(1 − r)), on the unlabeled texts of both domains.
5. Classifier.  Logistic regression on [x, h̃], with the source's labels.

To guess a pivot in both domains, the encoder must treat alike the words that go with it in either. So a weight that the
classifier learns for one domain's words also serves the other's.
"""

import copy
import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn import functional as F

from workbench import progress
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.pivots import Pivots, candidates, is_list, split_features
from workbench.features.problem import Problem
from workbench.features.text import Tokenizer, tokenize
from workbench.features.vectors import RECIPES, are_given, look_up, rows_for, word2vec
from workbench.methods.base import Encoding, Term
from workbench.methods.training import (
    History,
    Weights,
    batches,
    hold_out,
    pick_device,
    product,
    seeded,
    train,
    weights_of,
)
from workbench.storage.cache import stage


def forward(x_np: sparse.csr_array, w: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Every layer, for texts × non-pivots."""
    h_tilde = product(x_np, w["encoder"])  # texts × dim
    h = torch.sigmoid(h_tilde + w["encoder_bias"])
    decoded = h @ w["decoder"].T  # texts × pivots
    logits = decoded + w["decoder_bias"]
    return {"h_tilde": h_tilde, "h": h, "decoded": decoded, "logits": logits, "r": torch.sigmoid(logits)}


def pivot_loss(x_np: sparse.csr_array, x_p: sparse.csr_array, w: Mapping[str, torch.Tensor]) -> torch.Tensor:
    """The cross-entropy between r and the pivots that the texts hold."""
    logits = forward(x_np, w)["logits"]
    return F.binary_cross_entropy_with_logits(logits, torch.as_tensor(x_p.toarray(), device=logits.device))


def initial_weights(n_inputs: int, base_rates: np.ndarray, dim: int, frozen: np.ndarray | None) -> nn.ParameterDict:
    """A decoder that is given is `frozen`: it gets no gradient."""
    encoder = nn.init.xavier_uniform_(torch.empty(n_inputs, dim))
    decoder = nn.init.xavier_uniform_(torch.empty(len(base_rates), dim)) if frozen is None else torch.tensor(frozen)
    # Each pivot starts at its base rate, given that h starts near one half.
    decoder_bias = torch.logit(torch.tensor(base_rates), eps=1e-5) - decoder.sum(dim=1) / 2
    weights = {"encoder": encoder, "encoder_bias": torch.zeros(dim), "decoder": decoder, "decoder_bias": decoder_bias}
    w = nn.ParameterDict(weights)
    w["decoder"].requires_grad_(frozen is None)
    return w


@stage
def fit_autoencoder(
    x_np: sparse.csr_array,  # unlabeled texts × non-pivots
    x_p: sparse.csr_array,  # unlabeled texts × pivots
    domains: np.ndarray,
    frozen: np.ndarray | None,
    dim: int,
    schedule: str,
    learning_rate: float,
    batch_size: int,
    max_epochs: int,
    seed: int,
    device: str,
    snapshots: list[Weights] | None = None,
) -> tuple[Weights, History]:
    """A fifth of each domain is held out. As in the paper, training stops when its loss first rises."""
    with seeded(seed, device) as rng:
        training, validation = hold_out(domains, 0.2, rng)
        w = initial_weights(x_np.shape[1], x_p[training].mean(axis=0), dim, frozen).to(device)
        learned = [parameter for parameter in w.parameters() if parameter.requires_grad]
        if schedule == "paper":
            optimizer = torch.optim.SGD(learned, lr=0.1, momentum=0.9, weight_decay=1e-5, fused=True)
            batch_size = 1
        else:
            optimizer = torch.optim.Adam(learned, lr=learning_rate, fused=True)
        history = train(
            "Encoder",
            w,
            optimizer,
            lambda epoch: (pivot_loss(x_np[rows], x_p[rows], w) for rows in batches(training, batch_size, rng)),
            lambda: pivot_loss(x_np[validation], x_p[validation], w),
            max_epochs=max_epochs,
            patience=1,
            snapshots=snapshots,
        )
    return weights_of(w), history


class AESCL(Encoding):
    """Encode a text's non-pivots so that its pivots can be decoded, and classify with that encoding.

    This is Autoencoder Structural Correspondence Learning. It extends `SCLMI` with a hidden layer.

    Parameters
    ----------
    dim
        The width of the hidden layer h.
    representation
        What the classifier gets: "h_tilde" (h before its bias and sigmoid), "h", "decoded" (w_r h) or "r".
    schedule
        "adam" trains on batches, with no weight decay. "paper" is SGD on single texts at rate 0.1, with momentum 0.9
        and weight decay 1e-5, and runs word2vec with gensim's defaults.
    learning_rate
        Of Adam. The paper's schedule has its own, and refuses another.
    batch_size
        Of Adam, likewise.
    max_epochs
        The most passes over the pools. Training stops sooner if the loss on held-out texts rises.

    Examples
    --------
    >>> import workbench as wb
    >>> novels, gadgets = wb.synthetic_pair()
    >>> model = AESCL(pivots=["great", "awful"], dim=8).fit(novels.texts, novels.labels, novels, gadgets)
    >>> model.transform(gadgets.texts).shape
    (400, 8)
    """

    choices = {"representation": ("h_tilde", "h", "decoded", "r"), "schedule": ("adam", "paper")}

    pivots: Pivots = None
    n_pivots: int = 100
    floor: int = 10
    pivot_bigrams: bool = True
    dim: int = 100
    representation: str = "h_tilde"
    schedule: str = "adam"
    learning_rate: float = 1e-2
    batch_size: int = 256
    max_epochs: int = 30
    C: float = 0.1
    min_df: int = 5
    tokenizer: Tokenizer = None
    device: str = "auto"
    random_state: int | None = 0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.schedule != "paper":
            return
        for name, papers in {"learning_rate": 0.1, "batch_size": 1, "word2vec": "paper"}.items():
            if getattr(self, name, papers) not in (papers, getattr(type(self), name, papers)):
                raise ValueError(f'schedule="paper" sets {name} to {papers!r}. Leave it out, or use schedule="adam".')

    def _fit(self, problem: Problem, seed: int) -> None:
        self._fit_encoder(problem, seed)
        self._fit_classifier(problem, self.C, self.min_df)  # logistic regression on [x, self._encode(x)]

    def _fit_encoder(self, problem: Problem, seed: int, snapshots: list[Weights] | None = None) -> None:
        progress.announce("Pivots")
        self.pivots_, self.non_pivots_ = split_features(problem, self, seed)
        frozen = self._frozen_decoder(problem, seed)
        fit = fit_autoencoder
        if snapshots is not None:  # the cache has none
            fit = inspect.unwrap(fit)
        self.weights_, self.history_ = fit(
            problem.in_pools(self.non_pivots_),
            problem.in_pools(self.pivots_),
            np.repeat([0, 1], [len(problem.source), len(problem.target)]),
            frozen,
            self.dim if frozen is None else frozen.shape[1],
            self.schedule,
            self.learning_rate,
            self.batch_size,
            self.max_epochs,
            seed,
            pick_device(self.device),
            snapshots,
        )

    def after_each_epoch(self, problem: Problem) -> list[Self]:
        """Train a fitted model again, and give it as it stood after each epoch, with a classifier of its own."""
        if type(self)._fit is not AESCL._fit:
            raise ValueError(f"{self.title} trains in its own way, so it cannot be followed epoch by epoch.")
        snapshots: list[Weights] = []
        trained = copy.copy(self)
        trained._fit_encoder(problem, self._seed(), snapshots)
        models = [copy.copy(trained) for _ in snapshots]
        for model, weights in zip(models, snapshots, strict=True):
            model.weights_ = weights
            model._fit_classifier(problem, self.C, self.min_df)
        return models

    def _frozen_decoder(self, problem: Problem, seed: int) -> np.ndarray | None:
        return None

    def _layer(self, counts: NGrams, name: str) -> np.ndarray:
        w = {part: torch.tensor(array) for part, array in self.weights_.items()}
        return forward(counts.binary(self.non_pivots_), w)[name].numpy()

    def _encode(self, counts: NGrams) -> np.ndarray:
        return self._layer(counts, self.representation)

    def _rows(self) -> np.ndarray:
        return self.weights_["encoder"]

    def representation_term(self, texts: list[str]) -> Term | None:
        is_before_the_sigmoid = self.representation == "h_tilde"
        return super().representation_term(texts) if is_before_the_sigmoid else None

    def predict_pivots(self, texts: list[str]) -> np.ndarray:
        """Texts × `pivots_`: r, the probability of each pivot, judged from the non-pivots alone."""
        return self._layer(ngrams(texts, self.tokenizer), "r")


class AESCLSR(AESCL):
    """AE-SCL with its decoder frozen at the pivots' word vectors, so that similar pivots ask for similar codes.

    SR stands for similarity regularisation.

    Parameters
    ----------
    vectors
        By default word2vec, trained on both pools. Your own replace it, and set `dim`: gensim's KeyedVectors, a
        dictionary, or the path of a word2vec, fastText .vec or GloVe file. Two controls take the similarity away:
        "shuffled" deals word2vec's rows to the wrong pivots, and "random" draws rows of their mean length.
    word2vec
        How it is trained: see `features.vectors.word2vec`. "paper" is gensim with its defaults.
    """

    choices = AESCL.choices | {"word2vec": RECIPES}

    vectors: Any = None
    word2vec: str = "compiled"
    learning_rate: float = 2e-3
    batch_size: int = 512

    def ignored(self) -> dict[str, str]:
        set_by_vectors = ("dim", "word2vec") if are_given(self.vectors) else ()
        return super().ignored() | dict.fromkeys(set_by_vectors, "its word vectors are given")

    def _frozen_decoder(self, problem: Problem, seed: int) -> np.ndarray:
        if are_given(self.vectors):
            return look_up(self.pivots_, self.vectors)
        corpora = [tokenize(pool, self.tokenizer) for pool in (problem.source, problem.target)]
        recipe = "paper" if self.schedule == "paper" else self.word2vec
        usual = candidates(problem, self.floor)[: self.n_pivots] if is_list(self.pivots) else None
        trained = word2vec(corpora, self.pivots_, self.dim, seed, self.floor, recipe, usual)
        w_r = rows_for(self.pivots_, *trained)
        rng = np.random.default_rng(seed)
        if self.vectors == "random":
            noise = rng.standard_normal(w_r.shape, np.float32)
            return noise * np.linalg.norm(w_r, axis=1).mean() / np.linalg.norm(noise, axis=1).mean()
        return rng.permutation(w_r) if self.vectors == "shuffled" else w_r
