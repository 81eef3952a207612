"""AE-SCL and AE-SCL-SR (Ziser & Reichart 2017, section 3 and appendix A)."""

import numpy as np
from scipy.special import expit

from workbench.features.embeddings import word_vectors
from workbench.features.ngrams import NGrams, ngrams
from workbench.features.tokens import tokenize
from workbench.methods.base import Problem
from workbench.methods.pivot_based import PivotBased


class AESCL(PivotBased):
    """Encode a text's non-pivots so that its pivots can be decoded, and classify with that encoding.

    `representation` is what the classifier gets: "h_tilde" (w_h x_np), "h" (its sigmoid), "decoded" (w_r h) or "r"
    (its sigmoid). `schedule="paper"` replaces batched Adam with the paper's SGD, one document a step,
    and trains word vectors with gensim's default settings.
    """

    title = "AE-SCL"
    choices = {"representation": ("h_tilde", "h", "decoded", "r"), "schedule": ("adam", "paper")}

    dim: int = 100
    representation: str = "h_tilde"
    schedule: str = "adam"
    learning_rate: float = 1e-2
    batch_size: int = 256
    max_epochs: int = 30
    device: str = "auto"

    def _frozen_decoder(self, problem: Problem, seed: int) -> np.ndarray | None:
        return None

    def _learn(self, problem: Problem, seed: int) -> None:
        from workbench.methods.networks.pivot_predictor import fit_autoencoder
        from workbench.methods.networks.training import pick_device

        device = pick_device(self.device)
        self.weights_, self.history_ = fit_autoencoder(
            *self._auxiliary_task(problem),
            domains=np.repeat([0, 1], [len(problem.source), len(problem.target)]),
            decoder=self._frozen_decoder(problem, seed),
            dim=self.dim,
            schedule=self.schedule,
            learning_rate=self.learning_rate,
            batch_size=self.batch_size,
            max_epochs=self.max_epochs,
            seed=seed,
            device=device,
        )

    def _layers(self, counts: NGrams) -> dict[str, np.ndarray]:
        h_tilde = counts.binary(self.non_pivots_) @ self.weights_["encoder"]  # texts × dim
        h = expit(h_tilde.astype(float) + self.weights_["encoder_bias"])
        decoded = h @ self.weights_["decoder"].T  # texts × pivots
        return {"h_tilde": h_tilde, "h": h, "decoded": decoded, "r": expit(decoded + self.weights_["decoder_bias"])}

    def _encode(self, counts: NGrams) -> np.ndarray:
        return self._layers(counts)[self.representation]

    def predict_pivots(self, texts: list[str]) -> np.ndarray:
        """Texts × `pivots_`: the probability of each pivot, judged from the non-pivots alone."""
        return self._layers(ngrams(texts, self.tokenizer))["r"]


class AESCLSR(AESCL):
    """AE-SCL with a decoder frozen at the pivots' word2vec vectors, so that similar pivots ask for similar codes."""

    title = "AE-SCL-SR"

    learning_rate: float = 1e-3

    def _frozen_decoder(self, problem: Problem, seed: int) -> np.ndarray:
        corpora = [tokenize(pool, self.tokenizer) for pool in (problem.source, problem.target)]
        return word_vectors(corpora, self.pivots_, self.dim, seed, self.floor, quick=self.schedule != "paper")
