"""Can self-training or the frozen encoder be bettered?

`beyond-trials` sets each idea against the default on the development categories. `negation` scores the one that
helped self-training there on the benchmark's pairs.
"""

from dataclasses import replace
from typing import Any

import pandas as pd
import regex

from workbench.experiments.plans import Block, Study, Tables
from workbench.experiments.worker import Result
from workbench.features.folds import N_FOLDS
from workbench.features.text import words
from workbench.studies.benchmark import REVIEW_PAIRS, SMALL_POOLS
from workbench.studies.controls import contrasts

_CATEGORIES = ["kindle-store", "baby", "video-games", "pet-supplies", "cds-and-vinyl", "office-products"]
DEVELOPMENT = [(f"amazon/{a}", f"amazon/{b}") for a, b in zip(_CATEGORIES, _CATEGORIES[1:] + _CATEGORIES, strict=False)]
SHORT_TEXTS = ("amazon/apps-for-android", "amazon/automotive")  # a larger encoder takes minutes for each domain
_TEACHERS = ["ae-scl-sr", "scl-mi", "char-ngrams"]
_NEGATIONS = {"not", "no", "never", "cannot", "t"}  # `words` splits "don't" into "don" and "t"
NEGATED_WORDS = 3  # how far a negation reaches, if its clause does not end sooner


def with_negation_marked(text: str) -> list[str]:
    """The words of a text. Those that follow a negation are other words than they are elsewhere.

    >>> with_negation_marked("Not very good, but cheap")
    ['not', 'not_very', 'not_good', 'but', 'cheap']
    """
    tokens = []
    for clause in regex.split(r"[.,;:!?]", text):
        reach = 0
        for word in words(clause):
            tokens.append(f"not_{word}" if reach > 0 else word)
            reach = NEGATED_WORDS if word in _NEGATIONS else reach - 1
    return tokens


def with_last_sentence_twice(text: str) -> list[str]:
    """The words of a text, and then those of its last sentence again, where a review often gives its verdict.

    >>> with_last_sentence_twice("It came late. Love it!")
    ['it', 'came', 'late', 'love', 'it', 'love', 'it']
    """
    sentences = regex.split(r"(?<=[.!?])\s+", text.strip())
    return words(text) + words(sentences[-1])


NEGATION: dict[str, dict[str, Any]] = {"negation is marked": {"tokenizer": with_negation_marked}}
IDEAS: dict[str, dict[str, dict[str, Any]]] = {
    "self-training": {
        "SCL-MI teaches too": {"teacher": _TEACHERS[:2]},
        "character n-grams teach too": {"teacher": _TEACHERS[::2]},
        "social tokeniser": {"tokenizer": "social"},
        "all three": {"teacher": _TEACHERS, "tokenizer": "social"},
        **NEGATION,
        "the last sentence counts twice": {"tokenizer": with_last_sentence_twice},
    },
    "pretrained": {"e5-base-v2": {"model": "intfloat/e5-base-v2"}},
}


def _blocks(setting: str, block: Block, ideas: dict[str, dict[str, Any]]) -> list[Block]:
    """The block of one method, with its defaults and then with each idea."""
    [method] = block.methods
    settings: dict[str, dict[str, Any]] = {"default": {}} | ideas
    return [
        replace(block, grids={method: [own]}, conditions=block.conditions | {"variant": f"{setting}: {name}"})
        for name, own in settings.items()
    ]


def _measure(results: list[Result]) -> Tables:
    compared = [(idea, "default") for ideas in IDEAS.values() for idea in ideas]
    return {"contrasts": contrasts(results, compared)}


def _tables(data: Tables) -> Tables:
    return {"Each idea minus the default": data.get("contrasts", pd.DataFrame())}


_TRIALS = [
    *_blocks("self-training", Block(["self-training"], DEVELOPMENT), IDEAS["self-training"]),
    *_blocks("pretrained", Block(["pretrained"], [SHORT_TEXTS, SHORT_TEXTS[::-1]]), IDEAS["pretrained"]),
]
_ON_THE_BENCHMARK = [
    *_blocks("whole pools", Block(["self-training"], REVIEW_PAIRS, range(N_FOLDS)), NEGATION),
    *_blocks("small pools", Block(["self-training"], REVIEW_PAIRS, conditions=SMALL_POOLS), NEGATION),
]
STUDIES = {"beyond-trials": Study(_TRIALS, _tables, _measure), "negation": Study(_ON_THE_BENCHMARK, _tables, _measure)}
