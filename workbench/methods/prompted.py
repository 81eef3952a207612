"""Ask a language model. It needs no labels and no pool, and pays for that with every text that it reads.

A prompt is the text, a blank line and the question. A model from Hugging Face takes one step: the probability of each
class is that of its answer's first token. A function gives words, in which the classes' answers are looked up.
"""

import functools
import logging
import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import softmax

from workbench.aliases import Label
from workbench.features import hub, sentences
from workbench.features.problem import Problem, as_texts, label_array
from workbench.features.text import negation_words
from workbench.methods.base import Method
from workbench.methods.pretrained import warn_of_cuts
from workbench.methods.shares import bias_for_shares
from workbench.storage.identity import content_digest, identity

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

USUAL_TOKENS = 400  # of a text. With the question, they fit the 512 that Flan-T5 was trained on.
LEAST_CHANCE = 0.01  # a model that gives all the answers together less than this would say none of them
CALIBRATING = 400  # the most source texts that are asked to set the threshold


def _spelled(answer: str) -> str:
    """Its words in lower case. Those after a negation are marked, so that "not good" does not name "good"."""
    return " ".join(negation_words(answer))


def named(reply: str, answers: list[str]) -> list[bool]:
    """For each answer, whether it is the only one that the reply names.

    >>> named("I'd say: Good!", ["bad", "good"]), named("good or bad", ["bad", "good"])
    ([False, True], [False, False])
    """
    spellings = list(map(_spelled, answers))
    longest_first = "|".join(sorted(spellings, key=len, reverse=True))
    found = set(re.findall(rf"(?<!\S)(?:{longest_first})(?!\S)", _spelled(reply)))
    return [found == {spelling} for spelling in spellings]


@functools.lru_cache(maxsize=1)
def _load(folder: str, digest: str, device: str) -> tuple["PreTrainedTokenizerBase", "PreTrainedModel"]:
    from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

    # At each load of Flan-T5, transformers remarks on a setting of its config that it then handles rightly.
    logging.getLogger("transformers.modeling_utils").addFilter(lambda record: "tied weights" not in record.getMessage())
    has_encoder = AutoConfig.from_pretrained(folder).is_encoder_decoder
    tokenizer = AutoTokenizer.from_pretrained(folder, padding_side="right" if has_encoder else "left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    kind = AutoModelForSeq2SeqLM if has_encoder else AutoModelForCausalLM
    with hub.without_bars():
        return tokenizer, kind.from_pretrained(folder, dtype="float32" if device == "cpu" else "auto").to(device)


def chances(
    tokenizer: "PreTrainedTokenizerBase", network: "PreTrainedModel", prompts: list[str], answers: list[str]
) -> np.ndarray:
    """Prompts × answers: the probability that the reply starts with the answer's first token, in either case."""
    starts = [
        {tokenizer.encode(form, add_special_tokens=False)[0] for form in (answer, answer.capitalize())}
        for answer in answers
    ]
    if len(set().union(*starts)) < sum(map(len, starts)):
        raise ValueError(f"For this model, two of the answers {answers} start with the same token. Choose other words.")
    if tokenizer.chat_template:
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        ids = tokenizer.apply_chat_template(chats, add_generation_prompt=True, enable_thinking=False)["input_ids"]
    else:
        ids = tokenizer(prompts)["input_ids"]
    found = np.zeros((len(prompts), len(answers)))
    for rows in sentences.even_batches(np.array(list(map(len, ids))), network.device.type):
        batch = tokenizer.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="pt").to(network.device)
        step = network.generate(**batch, max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
        of_tokens = step.logits[0].softmax(dim=1).cpu().numpy()  # prompts × vocabulary
        found[rows] = np.column_stack([of_tokens[:, list(tokens)].sum(axis=1) for tokens in starts])
    return found


class Prompted(Method):
    """Ask a language model a question about each text, once. By default the source's labels only name the classes.

    A text whose answer names no class is predicted as None, with equal probabilities. A warning counts such texts.

    Parameters
    ----------
    question
        What is asked after each text. By default it lists the answers: "Is this text negative or positive?".
    answers
        {label: the answer that means it}. By default, each label as it is written.
    model
        An instruction-tuned model's name on Hugging Face, its folder, or a function from a list of prompts to a list
        of answers. A function is not saved with the model.
    calibrate
        Whether to move the threshold, so that the classes get their true shares of up to 400 labeled source texts.
    max_tokens
        Texts are cut after this many tokens, and the question is not. By default after 400, with a warning.

    Examples
    --------
    >>> def hosted(prompts):
    ...     return ["Good." if "love" in prompt else "Bad." for prompt in prompts]
    >>> model = Prompted(question="Good or bad?", answers={1: "good", 0: "bad"}, model=hosted)
    >>> model.fit().predict(["I love it", "It broke"]).tolist()
    [1, 0]
    """

    adapts = False
    reads_words = False

    question: str | None = None
    answers: Mapping[Label, str] | None = None
    model: str | os.PathLike | Callable[[list[str]], list[str]] = "google/flan-t5-small"
    calibrate: bool = False
    max_tokens: int | None = None
    device: str = "auto"
    random_state: int | None = 0

    @classmethod
    def available(cls) -> bool:
        return hub.installed()

    def fit(self, texts: Iterable[str] = (), labels: Iterable[Label] | None = None, *pools: Any, **more: Any) -> Self:
        """As `Method.fit`. With `answers`, which name the classes, it needs no arguments."""
        if labels is None:
            if self.calibrate or not self.answers:
                raise ValueError("Without labeled texts, give answers={label: word}, and leave calibrate=False.")
            texts = self.answers.values()
            labels = self.answers.keys()
        return super().fit(texts, labels, *pools, **more)

    def _fit(self, problem: Problem, seed: int) -> None:
        classes = self.classes_.tolist()
        given = self.answers or {label: label for label in classes}
        if set(given) != set(classes):
            raise ValueError(f"answers must be {{label: words}} for each of the classes {classes}, not {given}.")
        self.answers_ = [str(given[label]) for label in classes]
        if len(set(map(_spelled, self.answers_)) - {""}) < len(classes):
            raise ValueError(f"Each class needs its own words as its answer, and they are {self.answers_}.")
        self.question_ = self.question or f"Is this text {' or '.join(self.answers_)}?"
        if not (self.question or any(map(str.isalpha, "".join(self.answers_)))):
            raise ValueError(f"A language model cannot tell what the labels {classes} mean. Give words, as answers=.")
        if self.max_tokens is not None and not (isinstance(self.max_tokens, Integral) and self.max_tokens > 0):
            raise ValueError(f"max_tokens must be a positive whole number, not {self.max_tokens!r}.")
        if not callable(self.model):
            hub.folder(str(self.model))  # so that it is downloaded, or refused, now
        elif self.calibrate or self.max_tokens:
            raise ValueError("A function gets whole texts and gives no scores: give no max_tokens and no calibrate.")
        self.intercept_ = np.zeros(len(classes))
        if self.calibrate:
            drawn = np.random.default_rng(seed).permutation(len(problem.y))[:CALIBRATING]
            logits = np.log(self._probabilities([problem.texts[row] for row in drawn]))
            self.intercept_ = bias_for_shares(logits, np.bincount(problem.y) / len(problem.y))

    def __getstate__(self) -> dict[str, object]:
        """A copy or a pickle holds none of the texts that were asked."""
        return {name: value for name, value in vars(self).items() if name != "_asked"}

    def _opened(self) -> tuple["PreTrainedTokenizerBase", "PreTrainedModel"]:
        folder = hub.folder(str(self.model))
        return _load(str(folder), content_digest(folder), sentences.best_device(self.device))

    def characters_read(self, texts: list[str]) -> list[int]:
        """Where each text is cut: the model reads `text[:n]`. For one that it reads whole, n is its length."""
        if callable(self.model):
            return list(map(len, texts))
        limit = self.max_tokens or USUAL_TOKENS
        tokens = functools.partial(
            self._opened()[0].encode, add_special_tokens=False, truncation=True, max_length=limit
        )
        return [sentences.characters_read(text, tokens) for text in texts]

    def _ask(self, texts: list[str]) -> np.ndarray:
        """A row for each text: the chance of each answer, and then 1 if the text was cut, or else 0."""
        read = [text[:end] for text, end in zip(texts, self.characters_read(texts), strict=True)]
        prompts = [f"{text}\n\n{self.question_}" for text in read]
        if callable(self.model):
            replies = as_texts(self.model(prompts), "The function's answers")
            if len(replies) != len(prompts):
                raise ValueError(f"The function must give {len(prompts)} answers, one a prompt, not {len(replies)}.")
            found = np.array([named(reply, self.answers_) for reply in replies])
        else:
            found = chances(*self._opened(), prompts, self.answers_)
        return np.column_stack([found, list(map(str.__ne__, read, texts))])

    def _represent(self, texts: list[str]) -> np.ndarray:
        """Texts × classes: the chance of each answer. A function's are kept by this model alone, and never stored."""
        key = None
        if not callable(self.model):
            key = identity(type(self), hub.folder(str(self.model)), self.question_, self.answers_, self.max_tokens)
        rows = sentences.once("Asking the model", texts, key, self._ask, self.__dict__.setdefault("_asked", {}))
        if rows[:, -1].any() and self.max_tokens is None:
            warn_of_cuts(USUAL_TOKENS)
        return rows[:, :-1]

    def _is_answered(self, texts: list[str]) -> np.ndarray:
        return self.transform(texts).sum(axis=1) >= LEAST_CHANCE

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        logits = np.log(self._represent(texts).astype(float) + 1e-12) + self.intercept_
        is_answered = self._is_answered(texts)
        if not is_answered.all():
            warnings.warn(
                f"For {np.sum(~is_answered):,} of {len(texts):,} texts the model named no single one of the answers "
                f"{self.answers_}. They get no class, and count as wrong.",
                stacklevel=2,
            )
        return softmax(logits * is_answered[:, None], axis=1)

    def predict(self, texts: Iterable[str]) -> np.ndarray:
        """The class that each text's answer names, or None."""
        texts = as_texts(texts)
        winners = super().predict(texts)
        is_answered = self._is_answered(texts)
        if not is_answered.all():
            winners = winners.astype(object)
            winners[~is_answered] = None
        return winners

    def score(self, texts: Iterable[str], labels: Iterable[Label]) -> float:
        """The accuracy. A text without a class counts as wrong."""
        return float(np.mean(self.predict(texts) == label_array(list(labels))))
