"""Logistic regression on a frozen sentence encoder, with and without self-training."""

import functools
import math
import warnings
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from scipy import sparse

from workbench.aliases import Fields
from workbench.features import hub, sentences
from workbench.features.problem import Problem
from workbench.features.sentences import Encoder
from workbench.features.text import excerpt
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


def warn_of_cuts(max_tokens: float) -> None:
    """For a limit that the user did not choose. It gives no count, so that Python shows it once."""
    warnings.warn(
        f"The model reads only the first {max_tokens} tokens of a text, and some texts are longer. "
        "characters_read(texts) says where each is cut. Set max_tokens to choose the limit yourself.",
        stacklevel=2,
    )


def _users_vectors(texts: list[str], encoder: Any) -> np.ndarray:
    """Texts × width, from the user's function or dictionary, checked and otherwise as they come."""
    if hasattr(encoder, "keys"):
        missing = [text for text in texts if text not in encoder]
        if missing:
            raise ValueError(
                f"The dictionary of vectors is missing {len(missing):,} of these texts, such as "
                f"{excerpt(missing[0], 60)!r}. It needs a vector for every text that the model reads."
            )
        given = [encoder[text] for text in texts]
    elif callable(encoder):
        given = encoder(texts)
    else:
        raise TypeError(
            "model must be a name, a folder, a SentenceTransformer, a function from texts to a matrix, "
            f"or {{text: vector}}, not a {type(encoder).__name__}."
        )
    return _checked(given, texts)


def _checked(given: Any, texts: list[str]) -> np.ndarray:
    if sparse.issparse(given):
        given = given.toarray()
    if hasattr(given, "detach"):
        given = given.detach().cpu().float()
    try:
        matrix = np.asarray(given, np.float32)
    except (ValueError, TypeError) as error:
        raise ValueError("The encoder's vectors must be numbers, and all have the same shape.") from error
    if matrix.ndim != 2 or len(matrix) != len(texts) or matrix.shape[1] == 0:
        raise ValueError(f"The encoder must give one row for each of {len(texts)} texts, not the shape {matrix.shape}.")
    is_finite = np.isfinite(matrix).all(axis=1)
    if not is_finite.all():
        raise ValueError(f"The encoder's vector of {excerpt(texts[is_finite.argmin()], 60)!r} holds NaN or infinity.")
    return matrix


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
        Texts are cut after this many tokens. By default, after as many as the encoder usually reads, with a warning.
    device
        Such as "cpu", "cuda" or "mps". "auto" takes a GPU if there is one.

    Examples
    --------
    >>> def lengths(texts):
    ...     return [[len(text)] for text in texts]
    >>> Pretrained(model=lengths).fit(["no", "yes, indeed"], ["short", "long"]).predict(["ok"]).tolist()
    ['short']
    """

    adapts = False
    reads_words = False
    most_tokens_by_default: ClassVar[float] = math.inf

    model: Encoder = hub.ENGLISH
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
            self.encoder_: Fields = {}
            return
        facts = sentences.facts_of(self.model)
        if self.max_tokens is not None and self.max_tokens not in range(3, int(min(facts.most_tokens, 2**31)) + 1):
            raise ValueError(
                f"max_tokens must be from 3 to {facts.most_tokens} for this encoder, not {self.max_tokens}."
            )
        self.encoder_ = {
            "digest": facts.digest,
            "prefix": facts.prefix if self.prefix is None else self.prefix,
            "max_tokens": self.max_tokens or min(facts.usual_tokens, self.most_tokens_by_default),
        }

    def check_encoder(self) -> None:
        """Refuse an encoder whose weights or pooling are not those that the classifier was fitted on."""
        facts = sentences.facts_of(self.model)
        for kind, found in {"digest": facts.digest, "weights": facts.weights}.items():
            if found and self.encoder_.get(kind, found) != found:
                name = self.model if sentences.is_name(self.model) else "that was given"
                raise ValueError(
                    f"The encoder {name} has other weights or another pooling than this model was fitted with. "
                    "Restore that encoder, or fit the model again."
                )

    def _represent(self, texts: list[str]) -> np.ndarray:
        if sentences.is_pretrained(self.model):
            vectors = self._encoded(texts)
        else:
            row_of = {text: row for row, text in enumerate(dict.fromkeys(texts))}
            vectors = _users_vectors(list(row_of), self.model)[[row_of[text] for text in texts]]
        if hasattr(self, "coef_") and vectors.shape[1] != len(self.coef_):
            raise ValueError(f"The encoder gives {vectors.shape[1]} numbers, and was fitted with {len(self.coef_)}.")
        return vectors

    def _encoded(self, texts: list[str]) -> np.ndarray:
        self.check_encoder()
        prefix = self.encoder_["prefix"]
        if "digest" not in self.encoder_:  # up to release 0.3, a prefix was pooled as a part of the text
            texts = [prefix + text for text in texts]
            prefix = ""
        limit = self._max_tokens()
        base = self.encoder_identity()
        encoder = functools.cache(self.encoder)  # it is opened only if some text is not in the store
        key = base and f"{base} {limit} {prefix!r}"
        rows = sentences.once(
            "Encoding texts", texts, key, lambda new: sentences.encode(encoder(), new, prefix, limit), {}
        )
        if rows[:, -1].any() and self.max_tokens is None and limit < self.most_tokens_by_default:
            warn_of_cuts(limit)
        return rows[:, :-1].copy()

    def _max_tokens(self) -> float:
        if "max_tokens" in self.encoder_:
            return self.encoder_["max_tokens"]
        usual = sentences.facts_of(self.model).usual_tokens
        return min(self.encoder_["at most"], usual)  # as a model that was saved in format 1 read its texts

    def characters_read(self, texts: list[str]) -> list[int]:
        """Where each text is cut: the encoder reads `text[:n]`. For one that it reads whole, n is its length."""
        if not sentences.is_pretrained(self.model):
            return list(map(len, texts))
        encoder = sentences.loaded(self.model, self.device)
        cut = sentences.cut_at(self._max_tokens())

        def tokens(text: str) -> list:
            return encoder.preprocess([text], self.encoder_["prefix"], **cut)["input_ids"].tolist()

        return [sentences.characters_read(text, tokens) for text in texts]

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

        def student(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[tuple, np.ndarray]:
            vectors = np.vstack([source, pool[rows]])
            weights = np.append(np.full(len(source), SOURCE_WEIGHT), weights)
            coef, intercept = fit_on_vectors(vectors, np.append(problem.y, labels), weights, self.C)
            return (coef, intercept), pool @ coef + intercept

        teacher = pool @ self.coef_ + self.intercept_
        source_shares = np.bincount(problem.y) / len(problem.y)
        for result in pseudo_labels.self_train(teacher, student, source_shares, self.rounds, self.keep, seed):
            self.coef_ = np.mean([coef for coef, _ in result.students], axis=0)
            self.intercept_ = np.mean([intercept for _, intercept in result.students], axis=0)
        hold_shares(self, pool_texts)
