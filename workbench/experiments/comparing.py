"""The user's own experiment: their models over several pairs, seeds and folds, as a table for a paper."""

import itertools
import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench import progress
from workbench.analysis.significance import mean_over_runs
from workbench.charts import basic
from workbench.charts.theme import TITLES
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups
from workbench.experiments import scores as scoring
from workbench.experiments.jobs import CEILING, Job, Result
from workbench.experiments.plans import Names, parse_pair
from workbench.experiments.runner import execute
from workbench.export import saving as export
from workbench.methods import create, estimators
from workbench.pair.pair import Pair
from workbench.storage.writing import write_atomically

BETTER, WORSE = "†", "‡"


@dataclass(repr=False)
class Comparison:
    """Every figure is of all the test texts. An interval covers the luck of the texts and of the seeds and folds."""

    results: list[Result]
    models: list[str]
    pairs: list[Names]
    baseline: str
    copies: dict[str, np.ndarray]  # for each target, a number for each test text that its copies share
    failures: dict[str, str]
    folder: Path

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each model, pair, fold and seed."""
        unused = ["variant", *scoring.CONDITION, "target_labels", "chosen"]
        return self._noted(scoring.scores(self.results).drop(columns=unused), "The scores of each fit")

    @property
    def provenance(self) -> dict[str, Any]:
        return scoring.provenance(self.results)

    def against(self, baseline: str) -> "Comparison":
        """The same results, with another model as the baseline."""
        if baseline not in self.models:
            raise ValueError(f"The baseline must be one of {self.models}, not {baseline!r}.")
        return replace(self, baseline=baseline)

    def _estimates(self, value: str, baseline: str | None) -> pd.DataFrame:
        """Each model's accuracy, less the baseline's on the same texts and runs. A failed run voids its pair."""
        right = {
            tuple(result.record["job"][name] for name in ("method", "source", "target", "fold", "seed")): (
                result.predictions.label == result.predictions.predicted
            ).to_numpy(float)
            for result in self.results
        }
        runs, rows = list(dict.fromkeys(key[3:] for key in right)), []
        groups = {" → ".join(pair): [pair] for pair in self.pairs}
        groups |= {f"mean of {len(self.pairs)}": self.pairs} if len(self.pairs) > 1 else {}
        for (title, pairs), model in itertools.product(groups.items(), self.models):
            needed = itertools.product([model, baseline or model], pairs, runs)
            if model == baseline or any((name, *pair, *run) not in right for name, pair, run in needed):
                continue
            values = {
                p: [right[model, *p, *r] - (right[baseline, *p, *r] if baseline else 0) for r in runs] for p in pairs
            }
            estimate = mean_over_runs([(p[1], np.array(values[p]), self.copies[p[1]]) for p in pairs])
            rows.append((title, model, *estimate))
        return pd.DataFrame(rows, columns=["pair", "method", value, "low", "high", "p"])

    def _titled(self, what: str) -> str:
        where = " → ".join(self.pairs[0]) if len(self.pairs) == 1 else f"{len(self.pairs)} source → target pairs"
        return f"{what}, {where}"

    def _noted(self, table: pd.DataFrame, what: str) -> pd.DataFrame:
        table.attrs |= {"about": self._titled(what), "provenance": scoring.summarised(self.provenance)}
        return table

    @property
    def accuracies(self) -> pd.DataFrame:
        """For each pair and their mean: each model's accuracy, with a 95% interval."""
        table = self._estimates("accuracy", None).drop(columns="p")
        return self._noted(table.assign(low=table.low.clip(0), high=table.high.clip(upper=1)), "Target accuracy")

    @property
    def differences(self) -> pd.DataFrame:
        """The same for each model minus the baseline, paired by text, fold and seed, with the p-value of a tie."""
        table = self._estimates("difference", self.baseline)
        return self._noted(table, f"Accuracy minus that of {TITLES[self.baseline]}, with paired 95% intervals")

    @property
    def table(self) -> pd.DataFrame:
        """Pairs × models: accuracy, with a mark where the paired interval leaves out zero."""
        marks = {
            (row.pair, row.method): BETTER * (row.low > 0) + WORSE * (row.high < 0)
            for row in self.differences.itertuples()
        }
        cells: dict[str, dict[str, str]] = {}
        for row in self.accuracies.itertuples():
            cells.setdefault(row.pair, {})[row.method] = f"{row.accuracy:.3f}{marks.get((row.pair, row.method), '')}"
        table = pd.DataFrame(list(cells.values()), columns=self.models, dtype=object).fillna("")
        table.insert(0, "pair", list(cells), allow_duplicates=True)
        made = self.provenance
        table.attrs["legend"] = (
            f"Target accuracy, the mean of {len(made['seeds'])} seed(s) × {len(made['folds'])} fold(s). "
            f"{BETTER} better and {WORSE} worse than {TITLES[self.baseline]} (paired, p < 0.05, uncorrected)."
        )
        return self._noted(table, "Target accuracy")

    @property
    def latex(self) -> str:
        return export.table_bytes(self.table, "tex").decode()

    @property
    def chart(self) -> Any:
        """The differences from the baseline or, of one model alone, the accuracies."""
        note = "95% intervals over the test texts, seeds and folds"
        if (differences := self.differences).empty:
            return basic.dots(self.accuracies, "pair", "accuracy", "method", self._titled("Target accuracy"), note)
        title = self._titled(f"Target accuracy minus that of {TITLES[self.baseline]}")
        return basic.dots(
            differences, "pair", "difference", "method", title, f"Paired {note}", "difference in accuracy"
        )

    def save(self, folder: str | os.PathLike) -> None:
        """Write the table as LaTeX, the chart as PDF, the figures behind them as CSV, and their provenance."""
        export.save_table(self.table, Path(folder, "table.tex"))
        export.save_chart(self.chart, Path(folder, "chart.pdf"))
        for name in ("scores", "accuracies", "differences"):
            export.save_table(getattr(self, name), Path(folder, f"{name}.csv"))
        write_atomically(Path(folder, "provenance.json"), json.dumps(self.provenance, indent=1).encode())

    def __repr__(self) -> str:
        table = self.table
        return f"{table.to_string(index=False)}\n{table.attrs['legend']}"


def _domains(pairs: Iterable[Any]) -> tuple[list[Names], dict[str, Domain]]:
    """The pairs by name, and each name's domain. Different domains of one name are numbered."""
    names, domains = [], dict[str, Domain]()

    def named(side: str | Domain) -> str:
        domain = domains.get(side) or load_domain(side) if isinstance(side, str) else side
        for name in itertools.chain([domain.name], (f"{domain.name} ({n})" for n in itertools.count(2))):
            if domains.setdefault(name, renamed := replace(domain, name=name)) == renamed:
                break
        return name

    for pair in [pairs] if isinstance(pairs, str | Pair) else pairs:
        if isinstance(pair, Domain):
            raise TypeError("pairs is a list of pairs: write pairs=[(source, target)].")
        source, target = (
            (pair.source, pair.target)
            if isinstance(pair, Pair)
            else parse_pair(pair)
            if isinstance(pair, str)
            else pair
        )
        names.append((named(source), named(target)))
    return list(dict.fromkeys(names)), domains


def _seeded(model: Any, seed: int | None) -> Any:
    """Every `random_state` in it set to `seed`. With no seed, only those that have none are set, to 0."""
    states = {key: state for key, state in model.get_params().items() if key.split("__")[-1] == "random_state"}
    wanted = {key: seed or 0 for key, state in states.items() if seed is not None or state is None}
    return clone(model).set_params(**wanted)


def compare(
    models: Mapping[str, Any],
    pairs: Iterable[Any],
    seeds: Iterable[int] | None = None,
    folds: Iterable[int | None] = (0,),
    *,
    baseline: str | None = None,
    name: str | Path = "compare",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Fit each model on each pair, seed and fold, and test it on the target. The first is the baseline.

    A model is any scikit-learn classifier of raw texts, or a method's name; a pair is two names or two Domains.
    Each finished fit is stored in the run `name`, and is done again only if its data, settings or code have changed.
    """
    if not isinstance(models, Mapping) or not all(isinstance(key, str) and key != CEILING for key in models):
        raise TypeError('models is a dictionary of names and models, such as {"mine": wb.AESCL(), "usual": "ae-scl"}.')
    unfitted = {key: create(model) if isinstance(model, str) else model for key, model in models.items()}
    for model in unfitted.values():
        estimators.check(model)
    names, domains = _domains(pairs)
    seeds, folds = seeds if seeds is None else list(dict.fromkeys(map(int, seeds))), list(dict.fromkeys(folds))
    if not (models and names and folds) or seeds == []:
        raise ValueError("Give at least one model, one pair, one seed and one fold.")
    copies = {target: exact_groups(domains[target].texts) for _, target in names}
    comparison = Comparison([], list(models), names, "", copies, {}, Path()).against(baseline or next(iter(models)))
    each_seed: Sequence[int | None] = seeds or (None,)
    jobs = [
        Job(key, source, target, fold, seed or 0, model=_seeded(model, seed))
        for (source, target), fold, seed, (key, model) in itertools.product(names, folds, each_seed, unfitted.items())
    ]
    listed = ", ".join(f"{key!r}: {estimators.title(model, settings=True)}" for key, model in unfitted.items())
    command = f"wb.compare({{{listed}}}, pairs={names}, seeds={seeds}, folds={folds})"
    with progress.terminal_bars():
        run = execute(
            jobs, name, workers=workers, scheduler=scheduler, load=domains.__getitem__, preset="", command=command
        )
    failed = "".join(f"\n{job}: {reason}" for job, reason in itertools.islice(run.failures.items(), 5))
    if not run.given:
        raise ValueError(f"Every fit failed. The first were:{failed}")
    if failed:
        warnings.warn(
            f"{len(run.failures)} of {len(jobs)} fits failed, and their cells are empty:{failed}", stacklevel=2
        )
    for said in sorted({(r.record["job"]["method"], text) for r in run.given for text in r.record["warnings"]}):
        warnings.warn(": ".join(said), stacklevel=2)
    results = [Result(result.record | {"command": command}, result.predictions) for result in run.given]
    return replace(comparison, results=results, failures=run.failures, folder=run.folder)
