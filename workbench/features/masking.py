"""Hide tokens of unlabeled texts, for an encoder to guess: its pivots, or any of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from workbench.features.text import WORD, lower_case

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

HIDE_PIVOT = 0.5  # the chance that a pivot is hidden
HIDE_OTHER = 0.02  # that another token is hidden beside the pivots
HIDE_WORD = 0.15  # that a token is hidden, with mask="words"
NO_PIVOT = 0  # the answer for a hidden token that is no pivot
UNASKED = -100  # in place of an answer, where nothing is hidden. PyTorch's loss skips this value.


@dataclass
class Example:
    """One unlabeled text. Each array has a value for each token."""

    ids: np.ndarray
    answers: np.ndarray  # what the head should say if the token is hidden
    chances: np.ndarray  # of being hidden
    groups: np.ndarray  # the tokens of one pivot share a number, and are hidden together


def pivot_places(text: str, number_of: dict[str, int]) -> list[tuple[int, int, int]]:
    """(start, end, the pivot's number) for each pivot in a text. A pair of words goes before its single words.

    >>> pivot_places("Not good, not bad", {"not": 1, "not bad": 2})
    [(0, 3, 1), (10, 17, 2)]
    """
    words = list(WORD.finditer(text))
    places = []
    position = 0
    while position < len(words):
        length = 1
        for run in (words[position : position + 2], words[position : position + 1]):
            name = " ".join(lower_case(word[0]) for word in run)
            if name in number_of:
                places.append((run[0].start(), run[-1].end(), number_of[name]))
                length = len(run)
                break
        position += length
    return places


def make_examples(
    tokenizer: "PreTrainedTokenizerBase", texts: list[str], length: int, pivots: list[str] | None
) -> list[Example]:
    """Without `pivots`, any token may be hidden, and its answer is its own id."""
    tokens = tokenizer(texts, truncation=True, max_length=length, return_offsets_mapping=True)
    number_of = {pivot: number for number, pivot in enumerate(pivots or [], start=1)}
    examples = []
    for text, ids, offsets in zip(texts, tokens["input_ids"], tokens["offset_mapping"], strict=True):
        starts, ends = np.array(offsets).T
        is_text = ends > starts  # the tokens that open and close a text cover no character
        groups = np.arange(len(ids))
        if pivots is None:
            examples.append(Example(np.array(ids), np.array(ids), HIDE_WORD * is_text, groups))
            continue
        answers = np.full(len(ids), NO_PIVOT)
        chances = HIDE_OTHER * is_text
        for start, end, number in pivot_places(text[: ends.max()], number_of):
            inside = is_text & (starts < end) & (ends > start)
            answers[inside] = number
            chances[inside] = HIDE_PIVOT
            groups[inside] = inside.argmax()
        examples.append(Example(np.array(ids), answers, chances, groups))
    return examples


def hide(example: Example, mask_id: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The ids with some replaced by the mask, and the answers, which are UNASKED everywhere else."""
    draws = rng.random(len(example.ids))
    is_hidden = draws[example.groups] < example.chances
    return np.where(is_hidden, mask_id, example.ids), np.where(is_hidden, example.answers, UNASKED)
