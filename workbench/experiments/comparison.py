"""The result of `compare`: tables with intervals, a chart, and files for a paper."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from workbench.aliases import Fields
from workbench.analysis.significance import ALPHA
from workbench.charts import basic
from workbench.charts.theme import TITLES
from workbench.experiments import provenance
from workbench.experiments import scores as scoring
from workbench.experiments.plans import Names
from workbench.experiments.worker import Result
from workbench.export import saving as export
from workbench.export.tables import readable
from workbench.storage.writing import write_atomically

if TYPE_CHECKING:
    import altair as alt

BETTER = "†"
WORSE = "‡"


@dataclass(repr=False)
class Comparison:
    """Several models' scores over pairs, seeds and folds.

    Every figure is of all the test texts. An interval covers the luck of the texts, where copies count as one text,
    and that of the seeds and folds.

    Attributes
    ----------
    failures : dict
        The fits that failed, each with the reason. A model has no figure for a pair on which one of its fits failed.
    folder : Path
        Where the fits are stored.
    """

    results: list[Result]
    models: list[str]
    pairs: list[Names]
    n_runs: int  # of each model on each pair: seeds × folds
    baseline: str
    failures: dict[str, str]
    folder: Path

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each fit: `method`, `source`, `target`, `fold`, `seed`, the target's `accuracy` and `auc`, the
        accuracy on held-out source texts (`development`), and the processor `seconds` of a fit with an empty cache.
        """
        unused = ["variant", *scoring.CONDITION, "target_labels", "chosen"]
        return self.captioned(scoring.scores(self.results).drop(columns=unused), "The scores of each fit")

    @property
    def provenance(self) -> Fields:
        """The call, and every pair, fold, seed and setting, with digests of the code and the data."""
        return provenance.describe(self.results)

    def against(self, baseline: str) -> "Comparison":
        """The same results, with the model named `baseline` as the baseline."""
        check_baseline(baseline, self.models)
        return replace(self, baseline=baseline)

    @property
    def accuracies(self) -> pd.DataFrame:
        """For each `pair` and their mean: each `method`'s `accuracy`, with a 95% interval from `low` to `high`."""
        rows = []
        for title, pairs in self._groups().items():
            for model in self.models:
                results = self.results_of(model, pairs)
                if results:
                    estimate = scoring.mean_accuracy(results)
                    rows.append((title, model, estimate.mean, estimate.low, estimate.high))
        table = pd.DataFrame(rows, columns=["pair", "method", "accuracy", "low", "high"])
        return self.captioned(table, "Target accuracy")

    @property
    def differences(self) -> pd.DataFrame:
        """As `accuracies`, for each model's `difference` from the baseline, with the p-value of a tie (`p`).

        The two are paired by text, fold and seed. With one run on one pair, the test is McNemar's exact one.
        """
        rows = []
        for title, pairs in self._groups().items():
            baseline = self.results_of(self.baseline, pairs)
            for model in self.models:
                results = self.results_of(model, pairs)
                if model != self.baseline and results and baseline:
                    rows.append((title, model, *scoring.mean_difference(results, baseline)))
        table = pd.DataFrame(rows, columns=["pair", "method", "difference", "low", "high", "p"])
        return self.captioned(table, f"Accuracy minus that of {TITLES[self.baseline]}, with paired 95% intervals")

    @property
    def table(self) -> pd.DataFrame:
        """Pairs × models: accuracy, marked † if better than the baseline at p < 0.05, and ‡ if worse."""
        marks = {}
        for row in self.differences.itertuples():
            if row.p < ALPHA:
                marks[row.pair, row.method] = BETTER if row.difference > 0 else WORSE
        cells: dict[str, dict[str, str]] = {}
        for row in self.accuracies.itertuples():
            mark = marks.get((row.pair, row.method), "")
            cells.setdefault(row.pair, {})[row.method] = export.shown(row.accuracy) + mark
        table = pd.DataFrame(list(cells.values()), columns=self.models, dtype=object).fillna("")
        table.insert(0, "pair", list(cells), allow_duplicates=True)
        n_seeds = len({result.job["seed"] for result in self.results})
        counts = {"seed": n_seeds, "fold": self.n_runs // n_seeds}
        runs = " and ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items())
        table.attrs["legend"] = (
            f"Target accuracy over {runs}. "
            f"{BETTER} better and {WORSE} worse than {TITLES[self.baseline]} (paired, p < 0.05, uncorrected)."
        )
        return self.captioned(table, "Target accuracy")

    @property
    def latex(self) -> str:
        """`table` as LaTeX."""
        return export.table_bytes(self.table, "tex").decode()

    @property
    def chart(self) -> "alt.TopLevelMixin":
        """The differences from the baseline with their intervals or, for a single model, its accuracies."""
        note = "95% intervals over test texts, seeds and folds"
        differences = self.differences
        if differences.empty:
            return basic.dots(self.accuracies, "pair", "accuracy", "method", self.titled("Target accuracy"), note)
        title = self.titled(f"Target accuracy minus that of {TITLES[self.baseline]}")
        axis = "difference in accuracy"
        return basic.dots(differences, "pair", "difference", "method", title, f"Paired {note}", axis)

    def save(self, folder: str | os.PathLike) -> None:
        """Write into `folder` the table as LaTeX, the chart as PDF, their figures as CSV, and the provenance."""
        export.save_table(self.table, Path(folder, "table.tex"))
        export.save_chart(self.chart, Path(folder, "chart.pdf"))
        export.save_table(self.scores, Path(folder, "scores.csv"))
        export.save_table(self.accuracies, Path(folder, "accuracies.csv"))
        export.save_table(self.differences, Path(folder, "differences.csv"))
        write_atomically(Path(folder, "provenance.json"), json.dumps(self.provenance, indent=1).encode())

    def __repr__(self) -> str:
        table = self.table
        return f"{readable(table).to_string(index=False)}\n{table.attrs['legend']}"

    def results_of(self, model: str, pairs: list[Names]) -> list[Result]:
        """A model's results on these pairs, in one order for every model. If a fit failed, there are none."""
        own = [result for result in self.results if result.job["method"] == model and scoring.pair_of(result) in pairs]
        if len(own) < len(pairs) * self.n_runs:
            return []
        return sorted(own, key=lambda result: (scoring.pair_of(result), scoring.run_of(result)))

    def titled(self, what: str) -> str:
        where = " → ".join(self.pairs[0]) if len(self.pairs) == 1 else f"{len(self.pairs)} source → target pairs"
        return f"{what}, {where}"

    def captioned(self, table: pd.DataFrame, what: str) -> pd.DataFrame:
        table.attrs |= {"about": self.titled(what), "provenance": provenance.summarised(self.provenance)}
        return table

    def _groups(self) -> dict[str, list[Names]]:
        """The rows of a table: each pair, and then all of them."""
        groups = {" → ".join(pair): [pair] for pair in self.pairs}
        if len(self.pairs) > 1:
            groups[f"mean of {len(self.pairs)}"] = self.pairs
        return groups


def check_baseline(baseline: str, models: list[str]) -> None:
    if baseline not in models:
        raise ValueError(f"The baseline must be one of {models}, not {baseline!r}.")
