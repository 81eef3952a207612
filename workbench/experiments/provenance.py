"""What made a set of results: the commands, settings, code and data."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from workbench.aliases import Fields
from workbench.experiments.jobs import CONDITION
from workbench.experiments.runs import cell_of
from workbench.experiments.worker import Result
from workbench.storage.identity import fingerprint

UNRECORDED = "not recorded"  # the code of a result from before release 0.3; "versions" names its release


def describe(results: Sequence[Result]) -> Fields:
    """The provenance of results, as JSON. "code" has a digest of the code and settings behind each method's jobs."""
    results = sorted(results, key=lambda result: str(cell_of(result)))
    records = [result.record for result in results]
    jobs = [result.job for result in results]
    dates = sorted(record["finished"][:10] for record in records)
    conditions = [{name: job[name] for name in [*CONDITION, "target_labels"] if job[name]} for job in jobs]
    return {
        "commands": _distinct(record["command"] for record in records if "command" in record),
        "jobs": len(records),
        "fits": sum(len(record["trials"]) for record in records),
        "dates": [dates[0], dates[-1]],
        "pairs": _distinct([job["source"], job["target"]] for job in jobs),
        "folds": _distinct(job["fold"] for job in jobs),
        "seeds": sorted({job["seed"] for job in jobs}),
        "variants": _distinct(job["variant"] for job in jobs if job["variant"]),
        "conditions": _distinct(conditions),
        "versions": _distinct(record["versions"] for record in records),
        "grids": {job["method"]: job["grid"] for job in jobs if len(job["grid"]) > 1},
        "parameters": _parameters(results),
        "code": _code(results),
        "data checksum": fingerprint(sorted(json.dumps(record["checksums"]) for record in records)),
    }


def summarised(provenance: Fields) -> str:
    """A provenance in one line, to go out with a table."""
    parts = list(provenance["commands"])
    parts.append("pairs " + ", ".join(":".join(pair) for pair in provenance["pairs"]))
    for name in ("folds", "seeds", "variants"):
        if provenance[name]:
            parts.append(f"{name} {provenance[name]}")
    parts.append(f"finished {provenance['dates'][-1]}")
    parts.append("workbench " + " and ".join(_distinct(one["workbench"] for one in provenance["versions"])))
    parts.append(f"data {provenance['data checksum']}")
    return "; ".join(parts)


def _distinct(values: Iterable[object]) -> list[Any]:
    return list({json.dumps(value): value for value in values}.values())


def _model_of(result: Result) -> str:
    return f"{result.job['method']} {result.job['variant']}".strip()


def _parameters(results: Sequence[Result]) -> dict[str, Fields]:
    """Those of each method and variant. One that differs between its jobs has the list of its values."""
    seen: dict[tuple[str, str], list[Any]] = defaultdict(list)
    for result in results:
        for name, value in result.record["parameters"].items():
            seen[_model_of(result), name].append(value)
    parameters: dict[str, Fields] = defaultdict(dict)
    for (model, name), values in seen.items():
        distinct = _distinct(values)
        parameters[model][name] = distinct if len(distinct) > 1 else distinct[0]
    return dict(parameters)


def _code(results: Sequence[Result]) -> dict[str, str]:
    identities: dict[str, set[str]] = defaultdict(set)
    for result in results:
        identities[result.job["method"]].add(result.job.get("code", UNRECORDED))
    return {method: UNRECORDED if own == {UNRECORDED} else fingerprint(own) for method, own in identities.items()}
