"""Is it the similarity of the pivots' vectors that helps AE-SCL-SR? Its decoder against three that have none.

Every decoder has the same batches, and the same choice of learning rates on the source's development texts.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.analysis.significance import Outcomes, difference_over_runs
from workbench.experiments.plans import Block, Grid, Names, Study, Tables, grid
from workbench.experiments.worker import Result
from workbench.methods import supported
from workbench.studies.benchmark import REVIEW_PAIRS, RING

DECODERS: dict[str, tuple[str, dict[str, Any]]] = {
    "word2vec": ("ae-scl-sr", {}),
    "shuffled": ("ae-scl-sr", {"vectors": "shuffled"}),
    "random": ("ae-scl-sr", {"vectors": "random"}),
    "learned": ("ae-scl", {}),
}
TUNING = grid(batch_size=[512], learning_rate=[2e-3, 1e-2])
CONTRASTS = [("word2vec", "shuffled"), ("word2vec", "random"), ("word2vec", "learned"), ("random", "learned")]


def _blocks(
    setting: str,
    pairs: Sequence[Names],
    runs: int,
    tuning: Grid = TUNING,
    pool_size: int | None = None,
    **fixed: object,
) -> list[Block]:
    """Run n has fold n and seed n, so that the runs differ in both."""
    blocks = []
    for decoder, (method, own) in DECODERS.items():
        grids = {method: [own | supported(method, **fixed) | one for one in tuning]}
        conditions = {"variant": f"{setting}: {decoder}", "pool_size": pool_size}
        blocks += [Block([method], pairs, [run], [run], grids, conditions) for run in range(runs)]
    return blocks


def contrasts(results: Sequence[Result], compared: Sequence[tuple[str, str]] = CONTRASTS) -> pd.DataFrame:
    """For each setting, one decoder's accuracy minus another's on the runs that both have on every pair.

    The 95% interval covers the choice of test texts and, where there are several runs, of folds and seeds.
    """
    right: dict[tuple[str, str], dict[tuple, np.ndarray]] = defaultdict(dict)  # by variant, then by pair and run
    copies = {}
    for result in results:
        job = result.job
        setting, decoder = job["variant"].split(": ")
        table = result.predictions
        run = (job["fold"], job["seed"])
        right[setting, decoder][(job["source"], job["target"]), run] = (table.label == table.predicted).to_numpy(float)
        copies[job["target"]] = table["copy"].to_numpy()

    rows = []
    for setting in sorted({setting for setting, _ in right}):
        for first, second in compared:
            of_first = right.get((setting, first), {})
            of_second = right.get((setting, second), {})
            both = of_first.keys() & of_second.keys()
            pairs = sorted({pair for pair, _ in both})
            runs = sorted({run for _, run in both if all((pair, run) in both for pair in pairs)})
            if not runs:
                continue
            differences = []
            for pair in pairs:
                by_run = np.array([of_first[pair, run] - of_second[pair, run] for run in runs])
                differences.append(Outcomes(pair[1], by_run, copies[pair[1]]))
            cells = list(itertools.product(pairs, runs))
            means = [np.mean([side[cell].mean() for cell in cells]) for side in (of_first, of_second)]
            rows.append((setting, first, second, len(pairs), len(runs), *means, *difference_over_runs(differences)[:3]))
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


def _tables(data: Tables) -> Tables:
    return {"Decoders": accuracies(data["scores"]), "Differences": data.get("contrasts", pd.DataFrame())}


STUDIES = {
    "controls": Study(
        [
            *_blocks("100 pivots", REVIEW_PAIRS, 3),
            *_blocks("300 pivots", RING, 1, n_pivots=300),
            *_blocks("500 pivots", RING, 1, n_pivots=500),
            *_blocks("gensim's defaults", RING, 1, word2vec="paper"),
            # One text a step takes half an hour a fit on the whole pools.
            *_blocks("the paper's schedule, pools of 2,000", RING[::2], 1, [{}], 2000, schedule="paper"),
        ],
        _tables,
        lambda results: {"contrasts": contrasts(results)},
    )
}
