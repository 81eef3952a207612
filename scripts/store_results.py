"""Run the presets named as arguments, or all of them, and store their scores in the package.

`--finished-only` stores what the runs hold now, and fits nothing further.
"""

import sys

import workbench as wb
from workbench.results import FOLDER
from workbench.studies import beyond, thesis
from workbench.studies.reports import PRESETS

PARTS = {"paper": {"pairs": ["amazon/automotive:amazon/musical-instruments"], "folds": [0]}}
DISTANCES = [("amazon", "twitter"), ("ag", "yahoo"), ("books", "kitchen"), ("books", "dvd"), ("electronics", "kitchen")]


def main(arguments: list[str]) -> None:
    names = [name for name in arguments if not name.startswith("--")]
    for name in names or [*(preset for preset in PRESETS if preset != "quick"), "advice"]:
        if name == "advice":
            wb.save_table(beyond.check_advice().round(4), FOLDER / "advice" / "estimates.csv")
            continue
        if "--finished-only" not in arguments and (failures := wb.run(name, **PARTS.get(name, {})).failures):
            sys.exit(f"{name} was not stored: {failures}")
        report = wb.report(name, cosine_pairs=name == "standard")
        if name == "label-shift":
            report.data["distances"] = thesis.domain_distances(DISTANCES)
        report.save(FOLDER / name)


if __name__ == "__main__":
    main(sys.argv[1:])
