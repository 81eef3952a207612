"""Is it the similarity of the pivots' vectors that helps AE-SCL-SR? Its decoder against three that have none.

The frozen decoders differ in their vectors alone. The learned one is AE-SCL's, with the same batches.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from workbench.aliases import Fields
from workbench.experiments import scores as scoring
from workbench.experiments.plans import Block, Names, Study, Tables
from workbench.experiments.worker import Result
from workbench.studies.benchmark import REVIEW_PAIRS, RING

DECODERS: dict[str, tuple[str, Fields]] = {
    "word2vec": ("ae-scl-sr", {}),
    "shuffled": ("ae-scl-sr", {"vectors": "shuffled"}),
    "random": ("ae-scl-sr", {"vectors": "random"}),
    "learned": ("ae-scl", {"batch_size": 512}),
}
PIVOT_COUNTS = (100, 300, 500)
N_RUNS = 3
FROZEN = ("word2vec", "shuffled", "random")
CONTRASTS = [("word2vec", "shuffled"), ("word2vec", "random"), ("word2vec", "learned"), ("random", "learned")]

GIVEAWAYS = [("all", "No-DA"), ("no pivots", "No-DA"), ("all", "no pivots")]


def _blocks(setting: str, decoders: Iterable[str], pairs: Sequence[Names], runs: int, **fixed: object) -> list[Block]:
    """Run n has fold n and seed n, so that the runs differ in both."""
    blocks = []
    for decoder in decoders:
        method, own = DECODERS[decoder]
        conditions = {"variant": f"{setting}: {decoder}"}
        blocks += [Block([method], pairs, [run], [run], {method: [own | fixed]}, conditions) for run in range(runs)]
    return blocks


def contrasts(results: Sequence[Result], compared: Sequence[tuple[str, str]] = CONTRASTS) -> pd.DataFrame:
    """For each setting, one decoder's accuracy minus another's on the runs that both have on every pair.

    The 95% interval covers the choice of test texts and, where there are several runs, of folds and seeds.
    """
    by_variant: dict[tuple[str, ...], dict[tuple, Result]] = defaultdict(dict)  # and then by pair and run
    for result in results:
        by_variant[tuple(result.job["variant"].split(": "))][scoring.pair_of(result), scoring.run_of(result)] = result

    rows = []
    for setting, (first, second) in itertools.product(sorted({setting for setting, _ in by_variant}), compared):
        sides = [by_variant[setting, first], by_variant[setting, second]]
        both = sides[0].keys() & sides[1].keys()
        pairs = sorted({pair for pair, _ in both})
        runs = sorted({run for _, run in both if all((pair, run) in both for pair in pairs)})
        if runs:
            ours, theirs = ([side[cell] for cell in itertools.product(pairs, runs)] for side in sides)
            means = [np.mean([result.right.mean() for result in side]) for side in (ours, theirs)]
            difference = scoring.mean_difference(ours, theirs)
            rows.append((setting, first, second, len(pairs), len(runs), *means, *difference[:3]))
    columns = ["setting", "first", "second", "pairs", "runs", "first's accuracy", "second's accuracy"]
    return pd.DataFrame(rows, columns=[*columns, "difference", "low", "high"])


def accuracies(scores: pd.DataFrame) -> pd.DataFrame:
    """Settings × decoders, averaged over pairs and runs."""
    named = scores.variant.str.split(": ", expand=True).set_axis(["setting", "decoder"], axis=1)
    table = named.join(scores.accuracy).pivot_table("accuracy", "setting", "decoder")
    return table[[name for name in DECODERS if name in table]].rename_axis(columns=None).reset_index()


def leads(contrasts: pd.DataFrame) -> pd.DataFrame:
    """What word2vec's vectors gain over each other decoder."""
    rows = contrasts[contrasts["first"] == "word2vec"]
    return rows.assign(against="against " + rows["second"])[["setting", "against", "difference", "low", "high"]]


def curve(results: Sequence[Result]) -> pd.DataFrame:
    """As `Sweep.curve`: the frozen decoders' mean `accuracy` with its interval, by `n_pivots` and `vectors`."""
    rows = []
    for n_pivots, decoder in itertools.product(PIVOT_COUNTS, FROZEN):
        own = [result for result in results if result.job["variant"] == f"{n_pivots} pivots: {decoder}"]
        if own:
            rows.append((n_pivots, decoder, *scoring.mean_accuracy(own)[:3]))
    return pd.DataFrame(rows, columns=["n_pivots", "vectors", "accuracy", "low", "high"])


def _without_giveaways(method: str) -> list[Block]:
    """What a method still gains over No-DA when no input holds a pivot is due to correspondence."""
    sides = {"all": (method, {}), "no pivots": (method, {"pivot_bigrams": False}), "No-DA": ("no-da", {})}
    return [
        Block([key], REVIEW_PAIRS, grids={key: [own]}, conditions={"variant": f"{method}: {name}"})
        for name, (key, own) in sides.items()
    ]


def _measure(results: list[Result]) -> Tables:
    return {"contrasts": contrasts(results), "curve": curve(results)}


def _tables(data: Tables) -> Tables:
    return {"Decoders": accuracies(data["scores"]), "Differences": data.get("contrasts", pd.DataFrame())}


STUDIES = {
    "controls": Study(
        [
            *_blocks("100 pivots", DECODERS, REVIEW_PAIRS, N_RUNS),
            *_blocks("300 pivots", FROZEN, REVIEW_PAIRS, N_RUNS, n_pivots=300),
            *_blocks("500 pivots", FROZEN, REVIEW_PAIRS, N_RUNS, n_pivots=500),
            *_blocks("gensim's defaults", FROZEN, RING, 1, word2vec="paper"),
        ],
        _tables,
        _measure,
    ),
    "pivot-bigrams": Study(
        [block for method in ("scl-mi", "ae-scl", "ae-scl-sr") for block in _without_giveaways(method)],
        lambda data: {"Differences": data["contrasts"]},
        lambda results: {"contrasts": contrasts(results, GIVEAWAYS)},
    ),
}
