"""Can self-training or the frozen encoder be bettered?

`beyond-trials` sets each idea against the default on the development categories. `negation` scores the one that
helped self-training there on the benchmark's pairs.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import regex

from workbench.experiments.plans import Block, Names, Study, Tables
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


IDEAS: dict[str, dict[str, dict[str, Any]]] = {
    "self-training": {
        "SCL-MI teaches too": {"teacher": _TEACHERS[:2]},
        "character n-grams teach too": {"teacher": _TEACHERS[::2]},
        "social tokeniser": {"tokenizer": "social"},
        "all three": {"teacher": _TEACHERS, "tokenizer": "social"},
        "negation is marked": {"tokenizer": with_negation_marked},
        "the last sentence counts twice": {"tokenizer": with_last_sentence_twice},
    },
    "pretrained": {"e5-base-v2": {"model": "intfloat/e5-base-v2"}},
}


def _blocks(method: str, pairs: Sequence[Names]) -> list[Block]:
    settings: dict[str, dict[str, Any]] = {"default": {}} | IDEAS[method]
    return [
        Block([method], pairs, [0], [0], {method: [own]}, {"variant": f"{method}: {name}"})
        for name, own in settings.items()
    ]


def _negation_blocks(pools: str, n_folds: int, conditions: dict[str, object]) -> list[Block]:
    blocks = []
    for name, tokenizer in {"default": None, "negation is marked": with_negation_marked}.items():
        grids = {"self-training": [{"tokenizer": tokenizer}]}
        variant = {"variant": f"{pools}: {name}"}
        blocks.append(Block(["self-training"], REVIEW_PAIRS, range(n_folds), [0], grids, conditions | variant))
    return blocks


def _measure(results: list[Result]) -> Tables:
    compared = [(idea, "default") for ideas in IDEAS.values() for idea in ideas]
    return {"contrasts": contrasts(results, compared)}


def _tables(data: Tables) -> Tables:
    return {"Each idea minus the default": data.get("contrasts", pd.DataFrame())}


STUDIES = {
    "beyond-trials": Study(
        [*_blocks("self-training", DEVELOPMENT), *_blocks("pretrained", [SHORT_TEXTS, SHORT_TEXTS[::-1]])],
        _tables,
        _measure,
    ),
    "negation": Study(
        [*_negation_blocks("whole pools", N_FOLDS, {}), *_negation_blocks("small pools", 1, SMALL_POOLS)],
        _tables,
        _measure,
    ),
}
