"""Logistic regression on a frozen sentence encoder, with and without self-training."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from workbench.features import sentences
from workbench.features.problem import Problem, as_texts
from workbench.methods import pseudo_labels
from workbench.methods.base import Method, fit_logistic, probabilities

ENCODERS = {"multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
SOURCE_WEIGHT = 0.2  # of a source text, beside a pseudo-labeled target text


class Pretrained(Method):
    """`model` is a sentence-transformers name or folder, or "multilingual" for text that is not English.

    E5 models expect the `prefix` "query: ", and get it. Texts are cut after `max_tokens`.
    """

    title = "Pretrained"
    adapts = False
    reads_words = False

    model: str = "intfloat/e5-small-v2"
    prefix: str | None = None
    max_tokens: int = 512
    C: float = 0.3
    device: str = "auto"
    random_state: int | None = 0

    @classmethod
    def available(cls) -> bool:
        return sentences.installed()

    def _represent(self, texts: list[str]) -> np.ndarray:
        prefix = ("query: " if "e5-" in str(self.model).lower() else "") if self.prefix is None else self.prefix
        return sentences.embed(
            texts, ENCODERS.get(str(self.model), str(self.model)), prefix, self.max_tokens, self.device
        )

    def _classifier(self, vectors: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Encoders differ manyfold in how far apart they put texts, so C applies to vectors of unit spread."""
        centre, radius = vectors.mean(axis=0), max(np.sqrt(vectors.var(axis=0).sum()), 1e-9)
        coef, intercept = fit_logistic([(vectors - centre) / radius], y, self.C, weights)
        return coef / radius, intercept - centre @ coef / radius

    def _fit(self, problem: Problem, seed: int) -> None:
        vectors = self._represent(problem.texts)
        self.coef_, self.intercept_ = self._classifier(vectors, problem.y, np.ones(len(vectors)))

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return probabilities([self._represent(texts)], self.coef_, self.intercept_)


class PretrainedSelfTraining(Pretrained):
    """`Pretrained` teaches a student of its own kind. Encoding is slow, so only `max_pool` pool texts are drawn."""

    title = "Pretrained + self-training"
    adapts = True

    max_pool: int = 1000
    rounds: int = 3
    keep: float = 0.9
    class_shares: dict[Any, float] | None = None

    def _fit(self, problem: Problem, seed: int) -> None:
        shares = np.bincount(problem.y) / len(problem.y)
        shift = pseudo_labels.shift_to_shares(self.class_shares, self.classes_, shares)
        super()._fit(problem, seed)
        distinct = list(dict.fromkeys(problem.target))
        # The same draw for every seed, so that its embeddings are reused.
        drawn = np.random.default_rng(0).permutation(len(distinct))[: self.max_pool]
        source, pool = self._represent(problem.texts), self._represent([distinct[row] for row in drawn])

        def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[Any, np.ndarray]:
            everything = np.vstack([source, pool[rows]]), np.append(problem.y, labels)
            coef, intercept = self._classifier(*everything, np.append(np.full(len(source), SOURCE_WEIGHT), weights))
            return (coef, intercept), pool @ coef + intercept

        self.rounds_ = []
        teacher = pool @ self.coef_ + self.intercept_
        for result in pseudo_labels.self_train(teacher, student, shares, self.rounds, self.keep, seed):
            self.coef_, intercept = (np.mean(part, axis=0) for part in zip(*result.students, strict=True))
            self.intercept_ = intercept + shift
            self.rounds_.append([self.coef_, self.intercept_])

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        vectors = [self._represent(as_texts(texts))]
        return {f"round {i}": probabilities(vectors, *model) for i, model in enumerate(self.rounds_, start=1)}
