"""Can self-training or the frozen encoder be bettered? Each idea meets the default on the development categories."""

from typing import Any

import pandas as pd
import regex

from workbench.experiments.plans import Block, Names, Study, Tables
from workbench.experiments.worker import Result
from workbench.features.text import negation_words
from workbench.studies.controls import contrasts

_CATEGORIES = ["kindle-store", "baby", "video-games", "pet-supplies", "cds-and-vinyl", "office-products"]
DEVELOPMENT = [(f"amazon/{a}", f"amazon/{b}") for a, b in zip(_CATEGORIES, _CATEGORIES[1:] + _CATEGORIES, strict=False)]
SHORT_TEXTS = ("amazon/apps-for-android", "amazon/automotive")  # a larger encoder takes minutes for each domain
_TEACHERS = ["ae-scl-sr", "scl-mi", "char-ngrams"]


def with_last_sentence_twice(text: str) -> list[str]:
    """The words of a text, and then those of its last sentence again, where a review often gives its verdict.

    >>> with_last_sentence_twice("It came late. Love it!")
    ['it', 'came', 'late', 'love', 'it', 'love', 'it']
    """
    sentences = regex.split(r"(?<=[.!?])\s+", text.strip())
    return negation_words(text) + negation_words(sentences[-1])


IDEAS: dict[str, dict[str, dict[str, Any]]] = {
    "self-training": {
        "negation is not marked": {"tokenizer": "words"},
        "the last sentence counts twice": {"tokenizer": with_last_sentence_twice},
        "SCL-MI teaches too": {"teacher": _TEACHERS[:2]},
        "character n-grams teach too": {"teacher": _TEACHERS[::2]},
    },
    "pretrained": {"e5-base-v2": {"model": "intfloat/e5-base-v2"}},
}


def _blocks(method: str, pairs: list[Names]) -> list[Block]:
    """A method with its defaults, and then with each idea."""
    settings: dict[str, dict[str, Any]] = {"default": {}} | IDEAS[method]
    return [
        Block([method], pairs, grids={method: [own]}, conditions={"variant": f"{method}: {name}"})
        for name, own in settings.items()
    ]


def _measure(results: list[Result]) -> Tables:
    compared = [(idea, "default") for ideas in IDEAS.values() for idea in ideas]
    return {"contrasts": contrasts(results, compared)}


def _tables(data: Tables) -> Tables:
    return {"Each idea minus the default": data.get("contrasts", pd.DataFrame())}


_TRIALS = _blocks("self-training", DEVELOPMENT) + _blocks("pretrained", [SHORT_TEXTS, SHORT_TEXTS[::-1]])
STUDIES = {"beyond-trials": Study(_TRIALS, _tables, _measure)}
