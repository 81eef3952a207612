"""Run the studies named as arguments, or all of them, and store their scores in the package.

A study is a preset, or `advice`, `blog` or `canary`. `--finished-only` stores what the runs hold, and fits no more.
"""

import sys
from collections.abc import Callable
from typing import Any

import pandas as pd

import workbench as wb
from scripts import blog, canary
from workbench.results import FOLDER
from workbench.studies import beyond, controls, thesis
from workbench.studies.reports import PRESETS

PARTS: dict[str, dict[str, Any]] = {
    "paper": {"pairs": ["electronics:kitchen", "kitchen:electronics"], "folds": [0]},  # all of it would take days
}
DISTANCES = [("amazon", "twitter"), ("ag", "yahoo"), ("books", "kitchen"), ("books", "dvd"), ("electronics", "kitchen")]
TABLES: dict[str, tuple[str, Callable[[], pd.DataFrame]]] = {
    "advice": ("estimates", beyond.check_advice),
    "blog": ("protocol", blog.protocol),
    "canary": ("losses", canary.losses),
}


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
            report.data["distances"] = thesis.domain_distances(DISTANCES)
        if name == "controls":
            report.data["moved-words"] = controls.moved_words()
        report.save(FOLDER / name)


if __name__ == "__main__":
    main(sys.argv[1:])
