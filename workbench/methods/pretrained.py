"""Logistic regression on a frozen sentence encoder, with and without self-training."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from workbench.features import encoders, hub, sentences
from workbench.features.languages import ENGLISH
from workbench.features.problem import Problem, as_texts
from workbench.features.sentences import Encoder
from workbench.methods import pseudo_labels
from workbench.methods.base import Method
from workbench.methods.logistic import fit_logistic, probabilities
from workbench.methods.shares import ClassShares, check_shares, hold_shares

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

SOURCE_WEIGHT = 0.2  # of a source text, beside a pseudo-labeled target text


def fit_on_vectors(vectors: np.ndarray, y: np.ndarray, weights: np.ndarray, C: float) -> tuple[np.ndarray, np.ndarray]:
    """Encoders differ manyfold in how far apart they put texts, so C applies to vectors of unit spread."""
    centre = vectors.mean(axis=0)
    radius = max(np.sqrt(vectors.var(axis=0).sum()), 1e-9)
    coef, intercept = fit_logistic([(vectors - centre) / radius], y, C, weights)
    return coef / radius, intercept - centre @ coef / radius


def draw_pool(texts: list[str], most: int) -> list[str]:
    """At most so many distinct texts. Every seed gets the same draw, so that its vectors are reused."""
    distinct = list(dict.fromkeys(texts))
    return [distinct[row] for row in np.random.default_rng(0).permutation(len(distinct))[:most]]


class Pretrained(Method):
    """Logistic regression on the vectors that a frozen encoder gives the texts.

    Parameters
    ----------
    model
        The encoder: a name on Hugging Face, "multilingual", a folder, a SentenceTransformer, a function from a list
        of texts to a matrix, or {text: vector}. The last three are not saved with the model: give them to `load`.
    prefix
        What is put before each text. By default, what the encoder asks for, such as "query: " for E5.
    max_tokens
        Texts are cut after this many tokens. By default, after as many as the encoder usually reads.
    device
        Such as "cpu", "cuda" or "mps". "auto" takes a GPU if there is one.

    Examples
    --------
    >>> def lengths(texts):
    ...     return [[len(text)] for text in texts]
    >>> Pretrained(model=lengths).fit(["no", "yes, indeed"], ["short", "long"]).predict(["ok"]).tolist()
    ['short']
    """

    title = "Pretrained"
    adapts = False
    reads_words = False
    most_tokens_by_default: ClassVar[float] = math.inf

    model: Encoder = ENGLISH
    prefix: str | None = None
    max_tokens: int | None = None
    C: float = 0.3
    device: str = "auto"
    random_state: int | None = 0

    @classmethod
    def available(cls) -> bool:
        return hub.installed()

    def _fit(self, problem: Problem, seed: int) -> None:
        self.meet_encoder()
        self._fit_on_source(problem)

    def _fit_on_source(self, problem: Problem) -> None:
        vectors = self._represent(problem.texts)
        self.coef_, self.intercept_ = fit_on_vectors(vectors, problem.y, np.ones(len(vectors)), self.C)

    def meet_encoder(self) -> None:
        """The first step of a fit. It records in `encoder_` which weights are used, and how they read a text."""
        self.__dict__.pop("coef_", None)  # an earlier fit may have had vectors of another width
        if not sentences.is_pretrained(self.model):
            if self.prefix or self.max_tokens is not None:
                raise ValueError("A function or a dictionary gets the texts as they are: give no prefix or max_tokens.")
            self.encoder_: dict[str, Any] = {}
            return
        facts = encoders.facts_of(sentences.resolved(self.model))
        if self.max_tokens is not None and self.max_tokens not in range(3, int(min(facts.most_tokens, 2**31)) + 1):
            raise ValueError(
                f"max_tokens must be from 3 to {facts.most_tokens} for this encoder, not {self.max_tokens}."
            )
        self.encoder_ = {
            "weights": facts.weights,
            "prefix": facts.prefix if self.prefix is None else self.prefix,
            "max_tokens": self.max_tokens or min(facts.usual_tokens, self.most_tokens_by_default),
        }

    def check_encoder(self) -> None:
        """Refuse an encoder whose weights are not those that the classifier was fitted on."""
        recorded = self.encoder_.get("weights")
        if recorded and recorded != encoders.facts_of(sentences.resolved(self.model)).weights:
            name = self.model if sentences.is_name(self.model) else "that was given"
            raise ValueError(
                f"The encoder {name} has other weights than this model was fitted with. "
                "Restore that encoder, or fit the model again."
            )

    def _represent(self, texts: list[str]) -> np.ndarray:
        if sentences.is_pretrained(self.model):
            self.check_encoder()
            prefixed = [self.encoder_["prefix"] + text for text in texts]
            vectors = sentences.embed(prefixed, self.encoder_identity(), self._max_tokens(), self.encoder)
        else:
            vectors = sentences.users_vectors(texts, self.model)
        if hasattr(self, "coef_") and vectors.shape[1] != len(self.coef_):
            raise ValueError(f"The encoder gives {vectors.shape[1]} numbers, and was fitted with {len(self.coef_)}.")
        return vectors

    def _max_tokens(self) -> float:
        if "max_tokens" in self.encoder_:
            return self.encoder_["max_tokens"]
        usual = encoders.facts_of(sentences.resolved(self.model)).usual_tokens
        return min(self.encoder_["at most"], usual)  # as a model that was saved in format 1 read its texts

    def encoder(self) -> "SentenceTransformer":
        """The SentenceTransformer that gives the vectors. It is shared, so it must not be changed."""
        return sentences.loaded(self.model, self.device)

    def encoder_identity(self) -> str | None:
        """What the vectors of `encoder` are stored under."""
        return sentences.identity_of(self.model)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return probabilities([self._represent(texts)], self.coef_, self.intercept_)


class PretrainedSelfTraining(Pretrained):
    """`Pretrained` labels the target's pool, and teaches a student of its own kind.

    Parameters
    ----------
    max_pool
        The most texts of the pool that are drawn. Encoding them is the slow step.
    rounds
        How often the pool is labeled again, and a new student trained.
    keep
        The share of each predicted class, the surest, that a round trains on.
    """

    title = "Pretrained + self-training"
    adapts = True

    max_pool: int = 1000
    rounds: int = 3
    keep: float = 0.9
    class_shares: ClassShares | None = None

    def _fit(self, problem: Problem, seed: int) -> None:
        check_shares(self.class_shares, self.classes_)
        super()._fit(problem, seed)
        pool_texts = draw_pool(problem.target, self.max_pool)
        source = self._represent(problem.texts)
        pool = self._represent(pool_texts)

        def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[Any, np.ndarray]:
            vectors = np.vstack([source, pool[rows]])
            weights = np.append(np.full(len(source), SOURCE_WEIGHT), weights)
            coef, intercept = fit_on_vectors(vectors, np.append(problem.y, labels), weights, self.C)
            return (coef, intercept), pool @ coef + intercept

        self.rounds_ = []
        teacher = pool @ self.coef_ + self.intercept_
        source_shares = np.bincount(problem.y) / len(problem.y)
        for result in pseudo_labels.self_train(teacher, student, source_shares, self.rounds, self.keep, seed):
            self.coef_ = np.mean([coef for coef, _ in result.students], axis=0)
            self.intercept_ = np.mean([intercept for _, intercept in result.students], axis=0)
            self.rounds_.append([self.coef_, self.intercept_])
        hold_shares(self, pool_texts)

    def staged_predict_proba(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        vectors = [self._represent(as_texts(texts))]
        return {f"round {i}": probabilities(vectors, *model) for i, model in enumerate(self.rounds_, start=1)}
