"""Run the studies named as arguments, or all of them, and store their scores in the package.

A study is a preset, or `advice`, `blog` or `canary`. `--finished-only` stores what the runs hold, and fits no more.
"""

import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

import workbench as wb
from scripts import blog, canary, estimates
from workbench import progress
from workbench.analysis import shift
from workbench.experiments.plans import Names
from workbench.results import FOLDER
from workbench.studies import controls
from workbench.studies.benchmark import RING
from workbench.studies.reports import PRESETS

PARTS: dict[str, dict[str, Any]] = {
    "paper": {"pairs": ["electronics:kitchen", "kitchen:electronics"], "folds": [0]},  # all of it would take days
}
DISTANCES = [("amazon", "twitter"), ("ag", "yahoo"), ("books", "kitchen"), ("books", "dvd"), ("electronics", "kitchen")]
TABLES: dict[str, tuple[str, Callable[[], pd.DataFrame]]] = {
    "advice": ("estimates", estimates.check_advice),
    "blog": ("protocol", blog.protocol),
    "canary": ("losses", canary.losses),
}


def moved_words(pairs: Sequence[Names] = RING, n_pivots: int = 500, top: int = 15) -> pd.DataFrame:
    """The n-grams that help and harm most when word2vec's vectors replace shuffled ones, by `explain_gain`.

    One fit's list is mostly the luck of its seed. So `credit`, `fixed` and `broken` are added up over the pairs and
    runs, and `helps in` counts the fits in which the credit is positive.
    """
    tables = []
    for done, (names, run) in enumerate(itertools.product(pairs, range(controls.N_RUNS))):
        progress.announce("Explaining the gains", done, len(pairs) * controls.N_RUNS)
        pair = wb.Pair(*names, fold=run)
        similar = pair.model("ae-scl-sr", n_pivots=n_pivots, random_state=run)
        shuffled = pair.model("ae-scl-sr", n_pivots=n_pivots, random_state=run, vectors="shuffled")
        tables.append(wb.explain_gain(pair, similar, shuffled).words)
    words = pd.concat(tables).drop(columns="written")
    words["helps in"] = words.credit > 0
    totals = words.groupby("n-gram", as_index=False).sum().sort_values("credit", ascending=False)
    return pd.concat([totals.head(top), totals.iloc[top:].tail(top)], ignore_index=True)


def domain_distances(pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """Section 2.2: how often tf-idf mistakes one domain for the other."""
    errors = [shift.domain_error(*(wb.load_domain(name).unlabeled for name in pair)) for pair in pairs]
    table = pd.DataFrame({"domains": [" ↔ ".join(pair) for pair in pairs], "error": errors})
    return table.assign(**{"proxy A-distance": table.error.map(shift.proxy_a_distance)})


def main(arguments: list[str]) -> None:
    names = [name for name in arguments if not name.startswith("--")]
    for name in names or [*(preset for preset in PRESETS if preset != "quick"), *TABLES]:
        if name in TABLES:
            table, make = TABLES[name]
            wb.save_table(make().round(4), FOLDER / name / f"{table}.csv")
            continue
        failures = {} if "--finished-only" in arguments else wb.run(name, **PARTS.get(name, {})).failures
        if failures:
            sys.exit(f"{name} was not stored: {failures}")
        report = wb.report(name, cosine_pairs=name == "standard")
        if name == "label-shift":
            report.data["distances"] = domain_distances(DISTANCES)
        if name == "controls":
            report.data["moved-words"] = moved_words()
        report.save(FOLDER / name)


if __name__ == "__main__":
    main(sys.argv[1:])
