"""What the methods of Bakker (2019) share: word ids, two sizes, and a network kept as plain arrays."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from workbench.cache import fingerprint, remember
from workbench.features.sequences import build_vocabulary, to_ids, word_lists
from workbench.features.tokens import Tokenizer
from workbench.methods.base import Method, Problem

if TYPE_CHECKING:
    from workbench.methods.networks.supervised import Lesson

VERSION = 1


@dataclass(frozen=True)
class Size:
    m: int  # the width of a neighbourhood encoding, and of DANN's embedding
    lstm: int
    dense: int
    filters: int
    dann_features: int
    aan_embedding: int
    aan_filters: int
    vocabulary: int
    learning_rate: float


SIZES = {
    "compact": Size(32, 16, 64, 96, 32, 50, 64, 6_000, 5e-3),
    "paper": Size(64, 512, 1024, 2048, 128, 100, 150, 50_000, 1e-3),
}


class SequenceMethod(Method):
    """Texts are cut after `max_length` tokens. Words seen fewer than `min_count` times are unknown.

    A subclass writes `_build`, which gives a network with `features` and `forward`, and `_train`.
    """

    choices = {"size": tuple(SIZES)}

    size: str = "compact"
    max_length: int = 60
    min_count: int = 3
    learning_rate: float | None = None  # None takes the size's own
    batch_size: int = 32
    max_epochs: int = 40
    patience: int = 2
    device: str = "auto"
    tokenizer: Tokenizer | None = None
    random_state: int | None = 0

    def _build(self) -> Any:
        raise NotImplementedError

    def _train(self, network: Any, lesson: "Lesson", rng: np.random.Generator) -> list[dict[str, float]]:
        raise NotImplementedError

    def _lesson(self, problem: Problem, seed: int) -> "Lesson":
        from workbench.methods.networks.supervised import Lesson
        from workbench.methods.networks.training import pick_device

        source = word_lists(problem.texts, self.max_length, self.tokenizer)
        target = word_lists(problem.target if self.adapts else [], self.max_length, self.tokenizer)
        self.vocabulary_ = build_vocabulary(source + target, self.min_count, SIZES[self.size].vocabulary)
        return Lesson(
            to_ids(source, self.vocabulary_),
            problem.y,
            to_ids(target, self.vocabulary_),
            self.learning_rate or SIZES[self.size].learning_rate,
            self.batch_size,
            self.max_epochs,
            self.patience,
            seed,
            pick_device(self.device),
        )

    def _key(self, lesson: "Lesson") -> str:
        parameters = self.get_params() | {"tokenizer": None}  # its work is in the lesson
        return fingerprint(self.title, VERSION, parameters, asdict(SIZES[self.size]), self.vocabulary_, vars(lesson))

    def _fit(self, problem: Problem, seed: int) -> None:
        from workbench.methods.networks.training import seeded, weights_of

        lesson = self._lesson(problem, seed)

        def fit() -> tuple[dict[str, np.ndarray], list[dict[str, float]]]:
            with seeded(seed) as rng:
                network = self._build().to(lesson.device)
                history = self._train(network, lesson, rng)
            return weights_of(network), history

        self.weights_, self.history_ = remember("sequence_network", self._key(lesson), fit)

    def _restore(self, weights: dict[str, np.ndarray]) -> tuple[Any, str]:
        """A network with these weights, and its device. A model trained on a GPU also predicts without one."""
        from workbench.methods.networks.training import load_weights, pick_device, seeded

        device = pick_device("cpu" if self.device == "cpu" else "auto")
        with seeded(0):
            return load_weights(self._build(), weights).to(device).eval(), device

    def _apply(self, part: str, texts: list[str], weights: dict[str, np.ndarray]) -> np.ndarray:
        from workbench.methods.networks.reader import in_batches

        network, device = self._restore(weights)
        ids = to_ids(word_lists(texts, self.max_length, self.tokenizer), self.vocabulary_)
        return in_batches(getattr(network, part), ids, device).cpu().numpy().astype(float)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return softmax(self._apply("forward", texts, self.weights_), axis=1)

    def _represent(self, texts: list[str]) -> np.ndarray:
        return self._apply("features", texts, self.weights_)
