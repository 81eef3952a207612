"""Are the explanations exact, quick and right? `python benchmarks/explaining.py [PAIR ...]`, by default on 18 pairs.

The lexicon and the counterparts are compared with VADER's opinion lexicon (Hutto and Gilbert 2014), which no method
reads. Only words that VADER rates are counted.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from scipy.special import softmax
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import workbench as wb
from scripts.store_advice import OTHER_TASKS
from workbench.experiments.plans import parse_pair
from workbench.studies.benchmark import REVIEW_PAIRS

MODEL = "ae-scl-sr"
POLARITY = {word: np.sign(rating) for word, rating in SentimentIntensityAnalyzer().lexicon.items() if abs(rating) >= 1}
RATED = list(POLARITY)


def exactness(pair: wb.Pair) -> dict[str, float]:
    """On texts that the cache has not seen, so that both calls must read them."""
    model = pair.model(MODEL)
    wb.explain(pair, MODEL, "warm up")
    mark = str(time.time_ns())
    started = time.process_time()
    model.predict_proba([f"{text} {mark}a" for text in pair.target.texts])
    predicting = time.process_time() - started

    texts = [f"{text} {mark}b" for text in pair.target.texts]
    started = time.process_time()
    table = wb.explain(pair, MODEL, texts)
    explaining = time.process_time() - started
    sums = table.groupby("text")[list(model.classes_)].sum().to_numpy()
    error = np.abs(softmax(sums, axis=1) - model.predict_proba(texts)).max()
    return {"largest error, in millionths": 1e6 * error, "time against predicting": explaining / predicting}


def intervention(pair: wb.Pair) -> dict[str, float]:
    gains = wb.explain_gain(pair, MODEL, "no-da").intervention().set_index("removed")["ranking gain"]
    return gains.add_prefix("ranking gain without ").to_dict()


def sure_words(pair: wb.Pair, model: str) -> dict[str, float]:
    """The target's own sure words that VADER rates."""
    rated = wb.lexicon(pair, model).query("domain == 'target' and sure and `n-gram` in @RATED")
    is_right = np.sign(rated.weight) == rated["n-gram"].map(POLARITY)
    return {f"{model}: sure words": len(rated), f"{model}: lean right": is_right.mean()}


def counterparts(pair: wb.Pair) -> dict[str, float]:
    """Five for each of the source's first 20 opinion words, and for 20 that are spread over the rest of its lexicon."""
    words = wb.lexicon(pair, MODEL).query("domain == 'source' and support >= 25 and `n-gram` in @RATED")["n-gram"]
    shares: dict[str, float] = {}
    for name, asked in {"first": words[:20], "later": words[20 :: max(len(words) // 21, 1)][:20]}.items():
        listed = wb.counterparts(pair, MODEL, list(asked), top=5)
        agreement = listed["n-gram"].map(POLARITY) * listed.word.map(POLARITY)
        shares |= {f"{name}: same polarity": (agreement > 0).mean(), f"{name}: opposite": (agreement < 0).mean()}
    return shares


def main(pairs: list[tuple[str, str]]) -> None:
    rows = {}
    for names in pairs:
        with warnings.catch_warnings(action="ignore"):
            pair = wb.Pair(*names)
            rows[str(pair)] = exactness(pair)
            if names in REVIEW_PAIRS:
                rows[str(pair)] |= intervention(pair) | counterparts(pair)
                rows[str(pair)] |= sure_words(pair, MODEL) | sure_words(pair, "pivot-profiles")
    table = pd.DataFrame(rows).T
    print(table.round(3).to_string(), table.agg(["mean", "min", "max"]).T.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main([parse_pair(pair) for pair in sys.argv[1:]] or REVIEW_PAIRS + OTHER_TASKS)
