"""The advice and the label loop against the truth, on tasks of many kinds. docs/advice.md has the figures."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench import progress
from workbench.advice import advising as advice
from workbench.advice.evidence import assess, on_all_labels
from workbench.advice.ranges import Calibration, doubt
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.revealed import labeled_pool, resample_pool
from workbench.labelling import audit
from workbench.labelling.loop import LabelLoop
from workbench.labelling.simulation import play, simulate_labels
from workbench.methods.char_ngrams import CharNGrams
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.storage.writing import write_atomically
from workbench.studies.benchmark import REVIEW_PAIRS

POOL = 2500  # texts, for a domain whose shares are set


def _both_ways(*pairs: tuple[str, str]) -> list[tuple[str, str]]:
    return [way for pair in pairs for way in (pair, pair[::-1])]


# "twitter@0.25" is that domain with a quarter of its texts in the last class. "sms/2" is made from the pool
# of sms, so that nothing shifts.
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
        ("amazon/toys-and-games@0.5", "amazon/video-games@0.25"),
    ),
    "one domain": [("sms", "sms/2"), ("airline", "airline/2"), ("takeaway", "takeaway/2")],
    "benchmark": REVIEW_PAIRS,
}
OTHER_TASKS = [pair for family in ("spam", "three classes", "Chinese") for pair in FAMILIES[family]]


def domain(name: str) -> Domain:
    """A built-in domain, with its labeled rows and its pool resampled if the name gives a share."""
    if name.endswith("/2"):
        texts, labels = labeled_pool(name[:-2])
        return Domain(name, texts[:1000], labels[:1000], texts[1000 : 1000 + POOL])
    plain, _, share = name.partition("@")
    whole = load_domain(plain)
    if not share:
        return whole
    table = pd.DataFrame({"text": whole.texts, "label": whole.labels}).sample(frac=1, random_state=0)[:2000]
    wanted = np.where(table.label == max(whole.labels), float(share), 1 - float(share))
    table = table[np.random.default_rng(0).random(len(table)) < wanted / wanted.max()]
    return Domain(name, list(table.text), list(table.label), resample_pool(plain, float(share), POOL))


def pool_shares(name: str) -> dict[str, float] | None:
    """The true class shares of a pool, if all of its labels are known."""
    plain, _, share = name.removesuffix("/2").partition("@")
    shares = pd.Series(labels := labeled_pool(plain)[1]).value_counts(normalize=True).sort_index()
    if share:
        return dict(zip(shares.index, (1 - float(share), float(share)), strict=True))
    return shares.to_dict() if len(labels) == len(load_domain(plain).unlabeled) else None


def _scores(model: Any, target: Domain) -> dict[str, float]:
    counts = audit.confusions(target.labels, model.predict(target.texts).tolist(), model.classes_.tolist())
    return {"accuracy": counts.trace() / counts.sum(), "macro-F1": audit.macro_f1(counts)}


def gather_evidence(source: Domain, target: Domain) -> pd.DataFrame:
    """What the advice sees of each method, and then the truth.

    The advised model is refitted as it is for a user, except on the benchmark, whose protocol is four fifths.
    """
    pair, models = Pair(source, target), {}
    for name in advice.METHODS:
        with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # as the advice, it does without
            models[name] = pair.models.get(name).model
    found = assess(pair, models)
    table = found.table.assign(advised=found.table.index == 0)
    if (source.name, target.name) not in REVIEW_PAIRS:
        models[table.method[0]] = on_all_labels(pair, models[table.method[0]])
    truth = pd.Series(target.labels).value_counts(normalize=True).sort_index()
    table["largest share"], table["majority"] = found.shares.max(), truth.max()
    if known := pool_shares(target.name):
        table["share error"] = np.abs(found.shares - [known[label] for label in truth.index]).max()
    return table.join(pd.DataFrame([_scores(models[name], target) for name in table.method]))


def with_known_shares(source: Domain, target: Domain) -> pd.DataFrame:
    """The character n-grams, told the pool's true shares to the nearest 5%."""
    shares = (20 * pd.Series(labeled_pool(target.name)[1]).value_counts(normalize=True)).round().to_dict()
    model = CharNGrams(class_shares=shares).fit(source.texts, source.labels, target_unlabeled=target.unlabeled)
    return pd.DataFrame([_scores(model, target)])


def curves(source: Domain, target: Domain) -> pd.DataFrame:
    return simulate_labels(source, target, seeds=[0], answers=labeled_pool(target.name)[1])


def audits(source: Domain, target: Domain, repeats: int = 300) -> pd.DataFrame:
    """After 100 chosen labels: how often each interval from 100 random test texts holds the figure of all of them."""
    loop = LabelLoop(source, target, seed=1)
    list(play(loop, labeled_pool(target.name)[1], [100]))
    truth, predicted = np.array(target.labels), loop.model.predict(target.texts)
    whole, classes = audit.estimates(target.labels, predicted.tolist(), loop.classes).estimate, loop.classes
    draws = np.random.default_rng(0).integers(len(truth), size=(repeats, 100))
    found = pd.concat(audit.estimates(truth[rows].tolist(), predicted[rows].tolist(), classes) for rows in draws)
    wanted = whole[found.index]
    found = found.assign(coverage=(found.low <= wanted) & (wanted <= found.high), width=found.high - found.low)
    return found.groupby("measure", sort=False)[["coverage", "width"]].mean().assign(truth=whole).reset_index()


STUDIES: dict[str, tuple[Callable[[Domain, Domain], pd.DataFrame], list[tuple[str, str]]]] = {
    "evidence": (gather_evidence, [pair for pairs in FAMILIES.values() for pair in pairs]),
    "label-curves": (curves, OTHER_TASKS),
    "audits": (audits, OTHER_TASKS),
    "known-shares": (with_known_shares, OTHER_TASKS),
}


def store(folder: Path, tables: Sequence[str] = tuple(STUDIES)) -> None:
    """Run the studies, and write their tables. One that was interrupted goes on from its last pair."""
    for name in tables:
        (study, pairs), partial = STUDIES[name], folder / f"{name}.partial"
        table = pd.read_csv(partial) if partial.exists() else pd.DataFrame(columns=["source", "target"])
        for done, (source, target) in enumerate(pairs):
            progress.announce(name, done, len(pairs))
            if not ((table.source == source) & (table.target == target)).any():
                family = next(family for family, members in FAMILIES.items() if (source, target) in members)
                rows = study(domain(source), domain(target)).assign(source=source, target=target, family=family)
                table = pd.concat([table, rows.round(4)])
                write_atomically(partial, table.to_csv(index=False).encode())
        partial.replace(folder / f"{name}.csv")


def held_out_ranges() -> pd.DataFrame:
    """Each stored pair and method, with the ranges from a calibration that left out its whole family of tasks."""
    evidence, parts = stored("advice", "evidence"), []
    for family, rows in evidence.groupby("family", sort=False):
        calibration = Calibration.fit(evidence[evidence.family != family])
        parts.append(rows.join(calibration.accuracy(rows)).assign(reach=calibration.share_worst * doubt(rows)))
    table = pd.concat(parts)
    table["shares held"] = (table["share error"] <= table.pop("reach")).astype(float).mask(table["share error"].isna())
    return table.assign(held=table.accuracy.between(table.low, table.high), width=table.high - table.low)


def summary() -> dict[str, pd.DataFrame]:
    """The tables of docs/advice.md, from the stored results."""
    ranges, scores = held_out_ranges(), ["accuracy", "macro-F1"]
    is_other = ranges.source.isin([source for source, _ in OTHER_TASKS]) & (ranges.family != "one domain")
    ranges["group"] = ranges.family.mask(is_other, "six other tasks")
    ranges["error"] = (ranges.estimate - ranges.accuracy).abs()
    advised, intervals = ranges[ranges.advised], stored("advice", "audits")
    means = {name: (name, "mean") for name in (*scores, "majority", "width", "error", "share error")}
    counts = {"pairs": ("held", "size"), "held": ("held", "sum"), "shares held": ("shares held", "sum")}
    return {
        "The advised model": advised.groupby("group", sort=False).agg(**counts, **means),
        "The six pairs": advised[is_other[ranges.advised]].set_index(["source", "target"])[
            ["method", *scores, "low", "high"]
        ],
        "Macro-F1 of each method": ranges.pivot_table("macro-F1", "group", "method", sort=False),
        "Ranges of the other methods": ranges[~ranges.advised][["held", "width"]].agg(["mean"]),
        "Known shares": stored("advice", "known-shares")[scores].agg(["mean"]),
        "Labels": stored("advice", "label-curves").pivot_table(scores, "strategy", "labels"),
        "Audits": intervals.groupby(intervals.measure.str.partition(":")[0])[["coverage", "width"]].agg(
            ["mean", "min"]
        ),
    }
