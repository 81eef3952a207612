"""Run the studies of docs/advice.md that are named as arguments, or all of them, and print that page's tables.

With `--stored` it runs nothing.
"""

import json
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scripts.known_pairs import Names, domain, rows
from workbench import progress
from workbench.advice import advising as advice
from workbench.advice.advising import choose_encoder
from workbench.advice.evidence import STORED, Calibration, assess, on_all_labels
from workbench.aliases import Classifier
from workbench.corpora.domain import Domain
from workbench.features import hub
from workbench.labelling import audit
from workbench.labelling.loop import LabelLoop, play, simulate_labels
from workbench.methods.char_ngrams import CharNGrams
from workbench.methods.co_training import CoTraining
from workbench.methods.pretrained import draw_pool
from workbench.pair.pair import Pair
from workbench.results import FOLDER, stored
from workbench.storage.cache import remember
from workbench.storage.identity import identity
from workbench.storage.writing import write_atomically
from workbench.studies.beyond_reviews import held_out_ranges

ENCODERS = {"encoder": "auto", "no encoder": None}


def _both_ways(*pairs: tuple[str, str]) -> list[tuple[str, str]]:
    return [way for pair in pairs for way in (pair, pair[::-1])]


FAMILIES = {
    "spam": _both_ways(("sms", "youtube")),
    "three classes": _both_ways(("airline", "semeval")),
    "Chinese": _both_ways(("hotel", "takeaway")),
    "topics": _both_ways(("ag", "yahoo"), ("ag@0.5", "yahoo@0.2"), ("ag@0.15", "yahoo@0.5")),
    "reviews and tweets": _both_ways(
        ("rotten-tomatoes@0.5", "twitter@0.5"),
        ("rotten-tomatoes@0.8", "twitter@0.8"),
        ("amazon/apps-for-android@0.75", "twitter@0.25"),
        ("amazon@0.5", "rotten-tomatoes@0.3"),
    ),
    "product reviews": _both_ways(
        ("amazon/apps-for-android@0.5", "amazon/beauty@0.5"),
        ("amazon/baby@0.85", "amazon/pet-supplies@0.85"),
    ),
    "many classes": _both_ways(("news", "questions"), ("complaints-1", "complaints-2")) + [("on disc", "online")],
    "absent classes": [
        ("news", "questions[sports,science]"),
        ("news", "questions[politics,business]"),
        ("news", "questions[politics,business,sports]"),
        ("questions", "news[sports,science]"),
        ("questions", "news[politics,business]"),
        ("semeval", "airline[negative,positive]"),
        ("airline", "semeval[neutral,positive]"),
        ("on disc", "online[book,music]"),
    ],
    "long to short": [
        ("imdb", "rotten-tomatoes"),
        ("imdb", "twitter"),
        ("books", "amazon"),
        ("electronics", "twitter@0.25"),
    ],
    "one domain": [("sms", "sms/2"), ("airline", "airline/2"), ("takeaway", "takeaway/2")],
}
OTHER_TASKS = [pair for family in ("spam", "three classes", "Chinese") for pair in FAMILIES[family]]


def _pool_labels(name: str) -> pd.Series:
    table = rows(name)
    return table.label[table.in_pool]


def _scores(model: Classifier, target: Domain) -> dict[str, float]:
    counts = audit.confusions(target.labels, model.predict(target.texts).tolist(), model.classes_.tolist())
    return {"accuracy": counts.trace() / counts.sum(), "macro-F1": audit.macro_f1(counts)}


def gather_evidence(source: Domain, target: Domain) -> pd.DataFrame:
    """What the advice sees of each method, with the encoder and without it, and then the truth."""
    pair = Pair(source, target)
    models = {}
    for name in advice.CANDIDATES:
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # as the advice, it does without
            models[name] = pair.models.get(name).model
    co_training, sentence = choose_encoder(source, target, "auto")
    if co_training is None:
        raise OSError(sentence)
    with_encoder = models | {"co-training": pair.models.get(co_training).model}
    return pd.concat([_judged(pair, models, "no encoder"), _judged(pair, with_encoder, "encoder")])


def _judged(pair: Pair, models: dict[str, Any], variant: str) -> pd.DataFrame:
    """The advised model is fitted again on all the source's labels, as it is for a user."""
    assessment = assess(pair, models)
    table = assessment.table.assign(advised=assessment.table.index == 0, variant=variant)
    advised = table.method[0]
    with warnings.catch_warnings(action="ignore"):
        models = models | {advised: on_all_labels(pair, models[advised])}
    true_shares = _pool_labels(pair.target.name).value_counts(normalize=True)
    true_shares = true_shares.reindex(models[advised].classes_, fill_value=0)
    table["largest share"] = assessment.shares.max()
    table["majority"] = pd.Series(pair.target.labels).value_counts(normalize=True).max()
    table["share error"] = np.abs(assessment.shares - true_shares).max()
    return table.join(pd.DataFrame([_scores(models[name], pair.target) for name in table.method]))


def if_told(source: Domain, target: Domain) -> pd.DataFrame:
    """What more knowledge of the target is worth: its pool's shares to the nearest 5%, or the labels of that pool."""
    pool_labels = _pool_labels(target.name)
    twentieths = (20 * pool_labels.value_counts(normalize=True)).round()
    shares = (twentieths / twentieths.sum()).to_dict()
    encoder = hub.encoder_for(source.texts, target.unlabeled)
    label_of = dict(zip(target.unlabeled, pool_labels, strict=True))
    drawn = draw_pool(target.unlabeled, CoTraining.max_pool)
    on_source = (source.texts, source.labels)
    on_target = (drawn, [label_of[text] for text in drawn])
    fits = {
        "character n-grams, told the shares": (CharNGrams(class_shares=shares), on_source),
        "co-training, told the shares": (CoTraining(model=encoder, class_shares=shares), on_source),
        "co-training, told the labels": (CoTraining(model=encoder, class_shares=shares, rounds=0), on_target),
    }
    table = []
    for name, (model, labeled) in fits.items():
        with warnings.catch_warnings(action="ignore"):  # that the last one's two domains are the same
            model.fit(*labeled, target_unlabeled=target.unlabeled)
        table.append({"model": name, **_scores(model, target)})
    return pd.DataFrame(table)


def curves(source: Domain, target: Domain) -> pd.DataFrame:
    return simulate_labels(source, target, seeds=[0], answers=list(_pool_labels(target.name)))


def audits(source: Domain, target: Domain, repeats: int = 300) -> pd.DataFrame:
    """After 100 chosen labels: how often each interval from 100 random test texts holds the figure of all of them."""
    loop = LabelLoop(source, target, seed=1)
    list(play(loop, list(_pool_labels(target.name)), [100]))
    truth = np.array(target.labels)
    predicted = loop.model.predict(target.texts)
    classes = loop.classes
    whole = audit.estimates(target.labels, predicted.tolist(), classes).estimate
    draws = np.random.default_rng(0).integers(len(truth), size=(repeats, 100))
    table = pd.concat(audit.estimates(truth[drawn].tolist(), predicted[drawn].tolist(), classes) for drawn in draws)
    wanted = whole[table.index]
    table = table.assign(coverage=(table.low <= wanted) & (wanted <= table.high), width=table.high - table.low)
    return table.groupby("measure", sort=False)[["coverage", "width"]].mean().assign(truth=whole).reset_index()


STUDIES: dict[str, tuple[Callable[[Domain, Domain], pd.DataFrame], list[tuple[str, str]]]] = {
    "evidence": (gather_evidence, [pair for pairs in FAMILIES.values() for pair in pairs]),
    "label-curves": (curves, OTHER_TASKS),
    "audits": (audits, OTHER_TASKS),
    "known-shares": (if_told, OTHER_TASKS),
}


def measure(study: str, names: Names) -> pd.DataFrame:
    """One study's rows for one pair. They are cached, so a run that was interrupted goes on."""
    function = STUDIES[study][0]
    source, target = map(domain, names)
    table = remember("study", identity(function, source, target), lambda: function(source, target))
    family = next(family for family, members in FAMILIES.items() if names in members)
    return table.assign(source=names[0], target=names[1], family=family).round(4)


def store(folder: Path, studies: Sequence[str] = tuple(STUDIES)) -> None:
    """Run the studies, and write their tables and the calibration that comes from them."""
    for study in studies:
        pairs = STUDIES[study][1]
        parts = []
        for done, names in enumerate(pairs):
            progress.announce(study, done, len(pairs))
            parts.append(measure(study, names))
        write_atomically(folder / f"{study}.csv", pd.concat(parts).to_csv(index=False).encode())
    store_calibration()


def store_calibration() -> None:
    by_variant = stored("advice", "evidence").groupby("variant")
    calibrations = {variant: asdict(Calibration.fit(evidence)) for variant, evidence in by_variant}
    write_atomically(STORED, json.dumps(calibrations, indent=1).encode())


def summary() -> dict[str, pd.DataFrame]:
    """The tables of docs/advice.md, from the stored results."""
    scores = ["accuracy", "macro-F1"]
    ranges = pd.concat(map(held_out_ranges, ENCODERS))
    is_of_the_six = ranges.family.isin(["spam", "three classes", "Chinese"])
    ranges["group"] = ranges.family.mask(is_of_the_six, "the six pairs")
    ranges["error"] = (ranges.estimate - ranges.accuracy).abs()
    advised = ranges[ranges.advised]
    means = {name: (name, "mean") for name in (*scores, "majority", "width", "error", "share error")}
    counts = {"pairs": ("held", "size"), "held": ("held", "sum"), "shares held": ("shares held", "sum")}
    by_pair = ranges.assign(method=ranges.method.mask(ranges.advised, "advised, " + ranges.variant))
    by_pair = pd.concat([ranges[ranges.method == "tfidf"], by_pair[by_pair.advised]])
    intervals = stored("advice", "audits")
    kinds = intervals.measure.str.partition(":")[0]
    return {
        "The advised model": advised.groupby(["variant", "group"], sort=False).agg(**counts, **means),
        "The six pairs": by_pair[by_pair.group == "the six pairs"].pivot_table(scores, ["source", "target"], "method"),
        "Absent classes": by_pair[by_pair.group == "absent classes"].pivot_table(
            "accuracy", ["source", "target"], "method"
        ),
        "Ranges of the other methods": ranges[~ranges.advised].groupby("variant")[["held", "width"]].mean(),
        "If more is known": stored("advice", "known-shares").groupby("model")[scores].mean(),
        "Labels": stored("advice", "label-curves").pivot_table(scores, "strategy", "labels"),
        "Audits": intervals.groupby(kinds)[["coverage", "width"]].agg(["mean", "min"]),
    }


if __name__ == "__main__":
    if sys.argv[1:] != ["--stored"]:
        with progress.terminal_bars():
            store(FOLDER / "advice", sys.argv[1:] or list(STUDIES))
    for title, table in summary().items():
        print(f"\n{title}\n{table.round(3).to_string()}")
