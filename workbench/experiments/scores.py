"""From a run's predictions for each text to scores, tests and intervals."""

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.analysis.significance import (
    ALPHA,
    Estimate,
    Runs,
    accuracy_over_runs,
    difference_over_runs,
    mcnemar,
)
from workbench.corpora.duplicates import first_copies
from workbench.experiments.jobs import CEILING, CONDITION
from workbench.experiments.runs import CELL
from workbench.experiments.worker import Result
from workbench.pair.scoring import are_unequal, area_under_curve, class_scores


def scores(results: Sequence[Result]) -> pd.DataFrame:
    """A row for each job. `seconds` is the processor time that the chosen fit takes with an empty cache."""
    return pd.DataFrame(map(_row, results)).sort_values(CELL, ignore_index=True)


def _row(result: Result) -> dict[str, object]:
    table = result.predictions
    trial = result.record["trials"][result.record["chosen"]]
    classes = list(_class_columns(table))
    positive = classes[-1] if classes else max(table["label"])
    row = {name: result.job[name] for name in CELL} | {
        "accuracy": result.right.mean(),
        "distinct accuracy": result.right[_is_first_copy(result)].mean(),
        "auc": auc(table),
        "predicted positive": (table["predicted"] == positive).mean(),
        "development": trial["development"],
        "seconds": trial["seconds"],
        "chosen": json.dumps(trial["parameters"]),
    }
    if len(classes) == 2:
        for stage in table.filter(regex="^after "):
            row[f"accuracy {stage}"] = ((table[stage] > 0.5) == (table["label"] == positive)).mean()
            row[f"auc {stage}"] = auc(table, stage)
    if are_unequal(table["label"]):
        row |= class_scores(list(table["label"]), list(table["predicted"]))
    return row | result.record["measurements"]


def _is_first_copy(result: Result) -> np.ndarray:
    return first_copies(result.predictions["copy"].to_numpy())


def _class_columns(table: pd.DataFrame) -> dict[str, str]:
    """Each class, and the column of its probability or score."""
    return {name.partition("(")[2][:-1]: name for name in table.columns if name.startswith(("p(", "score("))}


def auc(table: pd.DataFrame, column: str | None = None) -> float:
    """With more than two classes, the mean of each against the rest. NaN for a model that gives only labels.

    With two classes, `column` may name other scores for the second.
    """
    columns = _class_columns(table)
    if len(columns) == 2:
        positive = list(columns)[-1]
        columns = {positive: column or columns[positive]}
    return area_under_curve(list(table["label"]), table[list(columns.values())].to_numpy(), list(columns))


def mean_accuracy(results: Sequence[Result]) -> Estimate:
    """One model's accuracy over pairs and runs, with its 95% interval. Each pair must have as many runs."""
    return accuracy_over_runs(_outcomes(results, [result.right for result in results]))


def mean_difference(results: Sequence[Result], baseline: Sequence[Result]) -> Estimate:
    """The same for one model's accuracy minus another's. The two lists hold the same pairs and runs, in one order."""
    gains = [ours.right.astype(float) - theirs.right for ours, theirs in zip(results, baseline, strict=True)]
    return difference_over_runs(_outcomes(results, gains))


def _outcomes(results: Sequence[Result], values: list[np.ndarray]) -> list[Runs]:
    runs: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
    copies = {}
    for result, value in sorted(zip(results, values, strict=True), key=lambda both: run_of(both[0])):
        runs[pair_of(result)].append(value)
        copies[pair_of(result)] = result.predictions["copy"].to_numpy()
    return [Runs(pair[1], np.array(runs[pair], float), copies[pair]) for pair in runs]


def pair_of(result: Result) -> tuple[str, str]:
    return result.job["source"], result.job["target"]


def run_of(result: Result) -> tuple[int, int]:
    """Its fold and seed. Training on the whole source counts as fold -1."""
    fold = result.job["fold"]
    return -1 if fold is None else fold, result.job["seed"]


def intervals(results: Sequence[Result]) -> pd.DataFrame:
    """The 95% interval of each method's accuracy on each pair, over its folds and seeds.

    The row for "all" sources and targets is the mean over the pairs, Blog apart, on the runs that all of them have.
    """
    by_method: dict[str, dict[tuple[str, str], list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.job["method"] != CEILING:
            by_method[result.job["method"]][pair_of(result)].append(result)
    rows = []
    for method, by_pair in by_method.items():
        estimates = {pair: mean_accuracy(own) for pair, own in by_pair.items()}
        reviews = [own for (_, target), own in by_pair.items() if target != "blog"]
        shared_runs = set.intersection(*({run_of(result) for result in own} for own in reviews)) if reviews else set()
        if shared_runs:
            shared = [result for own in reviews for result in own if run_of(result) in shared_runs]
            estimates["all", "all"] = mean_accuracy(shared)
        rows += [(method, *pair, estimate.low, estimate.high) for pair, estimate in estimates.items()]
    return pd.DataFrame(rows, columns=["method", "source", "target", "low", "high"])


def comparisons(results: Sequence[Result]) -> pd.DataFrame:
    """Every two methods on every pair, over its folds: McNemar's test, and the mean of the class gains.

    Both count distinct test texts. `significant` is the paper's rule: `first` is better than `second` at p < 0.05 in
    every fold.
    """
    by_cell: dict[tuple, list[Result]] = defaultdict(list)  # the methods' results on the same texts
    for result in results:
        if result.job["method"] != CEILING:
            by_cell[tuple(result.job[name] for name in CELL if name != "method")].append(result)
    rows = [_compared(*two) for rivals in by_cell.values() for two in itertools.permutations(rivals, 2)]
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    wins = sorted(name for name in table if name.startswith("wins: "))
    table[wins] = table[wins].fillna(0)
    groups = table.groupby(["source", "target", *CONDITION, "first", "second"], dropna=False)
    summary = groups.agg(folds=("p", "size"), worst_p=("p", "max"), significant=("significant", "all"))
    return summary.join(groups[["texts", *wins]].mean()).reset_index()


def _compared(first: Result, second: Result) -> dict[str, object]:
    is_distinct = _is_first_copy(first)
    first_right = first.right[is_distinct]
    second_right = second.right[is_distinct]
    p = mcnemar(first_right, second_right)
    won = first.predictions["label"][is_distinct][first_right & ~second_right]
    return {
        **{name: first.job[name] for name in ["source", "target", *CONDITION]},
        "first": first.job["method"],
        "second": second.job["method"],
        "p": p,
        "significant": p < ALPHA and first_right.sum() > second_right.sum(),
        "texts": len(first_right),
        **won.value_counts().add_prefix("wins: "),
    }
