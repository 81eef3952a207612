"""Every wait of a user, the longest first: `python benchmarks/waits.py [--before REVISION] [JOB ...]`.

Each job has a process of its own, one thread and an empty cache. A wait is given in processor seconds, and as a
multiple of the time that `CountVectorizer` takes to count the texts of that input in the same run. With `--before`,
the package at that git revision is measured too. The jobs are those of `cold.py`, and `calls:INPUT` and
`controls:INPUT` for each of the inputs of `sweeps.py`. `notebooks` and `browser` are in wall time, on all cores, so
run them on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cold
import pandas as pd
import sweeps

from workbench.experiments.executors import WORKER_ENVIRONMENT

CHECKOUT = Path(__file__).resolve().parent.parent
JOBS: dict[str, Callable[[], Iterator[cold.Wait]]] = cold.JOBS | {
    f"{sweep.__name__}:{name}": partial(sweep, name)
    for name in sweeps.INPUTS
    for sweep in (sweeps.calls, sweeps.controls)
}
ON_ALL_CORES = ("notebooks", "browser")
MARK = "wait "  # starts each line in which a job reports


def run_here(job: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        for wait in JOBS[job]():
            print(f"\n{MARK}{json.dumps(wait)}", flush=True)


def run_apart(job: str, tree: Path) -> pd.DataFrame:
    """Run this file again, so that it imports the package in `tree`. A job that fails gives the waits before that."""
    with tempfile.TemporaryDirectory() as home:
        own = {"PYTHONPATH": os.pathsep.join([str(tree), str(CHECKOUT)]), "WORKBENCH_HOME": home}
        if job not in ON_ALL_CORES:
            own |= WORKER_ENVIRONMENT
        if job.startswith("first"):
            own["NUMBA_CACHE_DIR"] = home
        command = [sys.executable, __file__, "--here", job]
        printed = subprocess.run(command, env=os.environ | own, cwd=home, stdout=subprocess.PIPE, text=True).stdout
    rows = [json.loads(line.removeprefix(MARK)) for line in printed.splitlines() if line.startswith(MARK)]
    return pd.DataFrame(rows, columns=["wait", "seconds", "GB", "fits"]).assign(job=job).set_index(["job", "wait"])


def in_units(table: pd.DataFrame) -> pd.DataFrame:
    """Each job's waits against its own count of its texts, if it has one."""
    is_unit = table.index.get_level_values("wait") == cold.UNIT
    units = table.seconds[is_unit].groupby("job").mean()
    table = table[~is_unit]
    return table.assign(times=table.seconds / units.reindex(table.index.get_level_values("job")).to_numpy())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
    parser.add_argument("--before", metavar="REVISION")
    parser.add_argument("--out", type=Path, help="a CSV file for all the rows")
    parser.add_argument("--here", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        return run_here(arguments.here)
    parts = []
    with tempfile.TemporaryDirectory() as earlier:
        if arguments.before:
            archive = subprocess.check_output(["git", "archive", arguments.before], cwd=CHECKOUT)
            subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for job in arguments.jobs or JOBS:
            table = in_units(run_apart(job, CHECKOUT))
            if arguments.before:
                table = table.join(in_units(run_apart(job, Path(earlier))).add_suffix(" before"), how="outer")
            parts.append(table)
    table = pd.concat(parts).sort_values("seconds", ascending=False).round(2)
    print(table.to_string(na_rep=""))
    if arguments.out:
        table.to_csv(arguments.out)


if __name__ == "__main__":
    main()
