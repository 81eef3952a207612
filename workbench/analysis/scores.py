"""From a run's per-document predictions to scores, significance, intervals and class gains."""

import functools
import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from workbench.analysis import significance
from workbench.corpora.catalogue import load_domain
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.experiments.jobs import CEILING, Result
from workbench.experiments.store import CELL

CONDITION = ["source_share", "target_share", "pool_size"]


@functools.cache
def _blog_rows() -> np.ndarray:
    return np.flatnonzero(first_copies(exact_groups(load_domain("blog").texts)))


def distinct(result: Result) -> pd.DataFrame:
    """The predictions without Blog's repeats, which are five sixths of it. Other test sets stay whole."""
    table = result.predictions
    return table[table.row.isin(_blog_rows())] if result.record["job"]["target"] == "blog" else table


def _right(table: pd.DataFrame) -> np.ndarray:
    return (table.label == table.predicted).to_numpy()


def auc(table: pd.DataFrame, column: str | None = None) -> float:
    """For two classes; otherwise NaN."""
    columns = [name for name in table.columns if name.startswith("p(")]
    if len(columns) != 2 or table.label.nunique() != 2:
        return np.nan
    return float(roc_auc_score(table.label == columns[1][2:-1], table[column or columns[1]]))


def _row(result: Result) -> dict[str, Any]:
    record, table = result.record, result.predictions
    trial, last = record["trials"][record["chosen"]], [name for name in table if name.startswith("p(")][-1][2:-1]
    row = {name: record["job"][name] for name in CELL} | {
        "accuracy": _right(table).mean(),
        "distinct accuracy": _right(distinct(result)).mean(),
        "auc": auc(table),
        "predicted positive": (table.predicted == last).mean(),
        "development": trial["development"],
        "seconds": trial["seconds"],
        "chosen": json.dumps(trial["parameters"]),
    }
    for stage in (name for name in table if name.startswith("after ") and not np.isnan(row["auc"])):
        row[f"accuracy {stage}"] = ((table[stage] > 0.5) == (table.label == last)).mean()
        row[f"auc {stage}"] = auc(table, stage)
    return row | record["measurements"]


def scores(results: Sequence[Result]) -> pd.DataFrame:
    """A row for each job. `seconds` is the processor time that the chosen fit takes with an empty cache."""
    return pd.DataFrame(map(_row, results)).sort_values(CELL, ignore_index=True)


def _by_cell(results: Sequence[Result]) -> dict[tuple, dict[str, Result]]:
    """The methods' results on the same test texts, by pair, fold, seed and condition."""
    cells: dict[tuple, dict[str, Result]] = defaultdict(dict)
    for result in results:
        if (job := result.record["job"])["method"] != CEILING:
            cells[tuple(job[name] for name in CELL[1:])][job["method"]] = result
    return cells


def comparisons(results: Sequence[Result]) -> pd.DataFrame:
    """Every two methods on every pair, over its folds: McNemar's test, and the class gains' mean.

    `significant` is the paper's rule: `first` is better than `second` at p < 0.05 in every fold.
    """
    rows = []
    for cell, methods in _by_cell(results).items():
        tables = {name: distinct(result) for name, result in sorted(methods.items())}
        for first, second in itertools.permutations(tables, 2):
            a, b = _right(tables[first]), _right(tables[second])
            p = significance.mcnemar(a, b)
            wins = tables[first].label[a & ~b].value_counts().add_prefix("wins: ")
            row = {"first": first, "second": second, "p": p, "significant": p < 0.05 and a.sum() > b.sum(), **wins}
            rows.append(dict(zip(CELL[1:], cell, strict=True)) | row | {"texts": len(a)})
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    wins = sorted(name for name in table if name.startswith("wins: "))
    table[wins] = table[wins].fillna(0)
    groups = table.groupby(["source", "target", *CONDITION, "first", "second"], dropna=False)
    summary = groups.agg(folds=("p", "size"), worst_p=("p", "max"), significant=("significant", "all"))
    return summary.join(groups[["texts", *wins]].mean()).reset_index()


def intervals(results: Sequence[Result]) -> pd.DataFrame:
    """95% bootstrap intervals over the test texts, of each method's accuracy averaged over folds.

    The row for "all" sources and targets is the mean over the pairs, Blog apart. Pairs with one target share their
    test texts, so those are resampled together.
    """
    right: dict[str, dict[tuple[str, str], list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for methods in _by_cell(results).values():
        for method, result in methods.items():
            right[method][result.record["job"]["source"], result.record["job"]["target"]].append(
                _right(distinct(result))
            )
    rows = []
    for method, pairs in right.items():
        means = {pair: np.mean(folds, axis=0) for pair, folds in pairs.items()}
        draws = {pair: significance.bootstrap_means(values) for pair, values in means.items()}
        if targets := [target for _, target in means if target != "blog"]:
            totals = [np.sum([means[pair] for pair in means if pair[1] == t], axis=0) for t in sorted(set(targets))]
            resampled = [significance.bootstrap_means(total, seed) for seed, total in enumerate(totals)]
            draws["all", "all"] = np.sum(resampled, axis=0) / len(targets)
        rows += [(method, *pair, *np.quantile(values, [0.025, 0.975])) for pair, values in draws.items()]
    return pd.DataFrame(rows, columns=["method", "source", "target", "low", "high"])
