"""From a run's per-document predictions to scores, significance, intervals and provenance."""

import functools
import itertools
import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from workbench.analysis import significance
from workbench.corpora.catalogue import load_domain
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.experiments.jobs import CEILING, Result
from workbench.experiments.runs import CELL
from workbench.pair.scoring import class_scores
from workbench.storage.identity import fingerprint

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


def _classes(table: pd.DataFrame) -> dict[str, str]:
    """Each class, and the column of its probability or score."""
    return {name.partition("(")[2][:-1]: name for name in table.columns if name.startswith(("p(", "score("))}


def auc(table: pd.DataFrame, column: str | None = None) -> float:
    """With more than two classes, the mean of each against the rest. NaN for a model that gives only labels."""
    classes, tested = _classes(table), set(table.label)
    if len(classes) == 2:
        *_, last = classes
        classes = {last: column or classes[last]}
    each = [roc_auc_score(table.label == c, table[name]) for c, name in classes.items() if {c} < tested]
    return float(np.mean(each)) if each else np.nan


def _row(result: Result) -> dict[str, Any]:
    record, table = result.record, result.predictions
    trial, last = record["trials"][record["chosen"]], [max(table.label), *_classes(table)][-1]
    row = {name: record["job"][name] for name in CELL} | {
        "accuracy": _right(table).mean(),
        "distinct accuracy": _right(distinct(result)).mean(),
        "auc": auc(table),
        "predicted positive": (table.predicted == last).mean(),
        "development": trial["development"],
        "seconds": trial["seconds"],
        "chosen": json.dumps(trial["parameters"]),
    }
    for stage in (name for name in table if name.startswith("after ") and len(_classes(table)) == 2):
        row[f"accuracy {stage}"] = ((table[stage] > 0.5) == (table.label == last)).mean()
        row[f"auc {stage}"] = auc(table, stage)
    return row | class_scores(list(table.label), list(table.predicted)) | record["measurements"]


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


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({json.dumps(value): value for value in values}.values())


def provenance(results: Sequence[Result]) -> dict[str, Any]:
    """What made the results. A parameter that differs between the jobs of a method and variant has all its values."""
    records = sorted((result.record for result in results), key=lambda record: str([record["job"][n] for n in CELL]))
    jobs, dates = [record["job"] for record in records], sorted(record["finished"][:10] for record in records)
    parameters: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    tests: dict[str, set] = defaultdict(set)
    for record, job in zip(records, jobs, strict=True):
        for name, value in record["parameters"].items():
            parameters[f"{job['method']} {job['variant']}".strip()][name].append(value)
        tests[job["target"]] |= {record["checksums"]["test"]} if job["method"] != CEILING else set()
    if mixed := [target for target, versions in tests.items() if len(versions) > 1]:
        warnings.warn(
            f"These results are of different versions of {', '.join(mixed)}. Run all of it again.", stacklevel=3
        )
    return {
        "commands": _distinct(record["command"] for record in records if "command" in record),
        "jobs": len(records),
        "fits": sum(len(record["trials"]) for record in records),
        "dates": [dates[0], dates[-1]],
        "pairs": _distinct([job["source"], job["target"]] for job in jobs),
        "folds": _distinct(job["fold"] for job in jobs),
        "seeds": sorted({job["seed"] for job in jobs}),
        "variants": _distinct(job["variant"] for job in jobs if job["variant"]),
        "conditions": _distinct(
            {name: job[name] for name in [*CONDITION, "target_labels"] if job[name]} for job in jobs
        ),
        "versions": _distinct(record["versions"] for record in records),
        "grids": {job["method"]: job["grid"] for job in jobs if len(job["grid"]) > 1},
        "parameters": {
            method: {name: found if len(found := _distinct(values)) > 1 else found[0] for name, values in own.items()}
            for method, own in parameters.items()
        },
        "data checksum": fingerprint(sorted(json.dumps(record["checksums"]) for record in records)),
    }


def summarised(made: dict[str, Any]) -> str:
    """A `provenance` in one line, to go out with a table."""
    parts = [
        *made["commands"],
        "pairs " + ", ".join(":".join(pair) for pair in made["pairs"]),
        *(f"{name} {made[name]}" for name in ("folds", "seeds", "variants") if made[name]),
        f"finished {made['dates'][-1]}",
        f"data {made['data checksum']}",
    ]
    return "; ".join(parts)
