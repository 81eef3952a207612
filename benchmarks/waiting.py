"""Two waits that a user notices, in processor seconds: `python benchmarks/waiting.py [GIT_REVISION]`.

With a revision, that code is measured too, in the same run. Each measurement has a process of its own, one thread, an
empty cache and nothing that Numba has compiled.
"""

import inspect
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import workbench as wb

CHECKOUT = Path(__file__).resolve().parent.parent
N_CLASSES = 77
ROUNDS = 5


def first_result() -> float:
    """From the start of Python to AE-SCL-SR's accuracy on books → kitchen, with the corpora downloaded."""
    wb.Pair("books", "kitchen").accuracies("ae-scl-sr")
    return time.process_time()


def _task(name: str, size: int) -> tuple[list[str], list[str]]:
    """Reviews, which are dealt to the classes and given a word of their class."""
    reviews = wb.load_domain(name).unlabeled[:size]
    labels = [f"topic{row % N_CLASSES}" for row in range(len(reviews))]
    return [f"{review[:70]} {label}" for review, label in zip(reviews, labels, strict=True)], labels


def label_round() -> float:
    """Ten labels, a new fit and the next ten texts, with 77 classes and no encoder."""
    pool, hidden = _task("kitchen", 3000)
    options: dict[str, Any] = {}
    if "encoder" in inspect.signature(wb.LabelLoop).parameters:  # an earlier revision may have no encoders
        options["encoder"] = None
    loop = wb.LabelLoop(wb.Domain("source", *_task("books", 3000)), wb.Domain("target", [], [], pool), **options)
    batch = loop.next(10)
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        loop.label({row: hidden[row] for row in batch.index})
        batch = loop.next(10)
        times.append(time.process_time() - started)
    return statistics.median(times)


WAITS = {"first result": first_result, "label round": label_round}


def measure(wait: str, tree: Path) -> float:
    """Run this file again, so that it imports the package in `tree`."""
    from workbench.experiments.executors import WORKER_ENVIRONMENT

    with tempfile.TemporaryDirectory() as empty:
        own = {"PYTHONPATH": str(tree), "WORKBENCH_HOME": empty, "NUMBA_CACHE_DIR": empty}
        printed = subprocess.check_output([sys.executable, __file__, wait], env=os.environ | WORKER_ENVIRONMENT | own)
    return float(printed.split()[-1])


def main(revisions: list[str]) -> None:
    for wait in WAITS:
        today = measure(wait, CHECKOUT)
        print(f"{wait}: {today:.1f} s")
        for revision in revisions:
            with tempfile.TemporaryDirectory() as tree:
                archive = subprocess.check_output(["git", "archive", revision, "workbench"], cwd=CHECKOUT)
                subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
                before = measure(wait, Path(tree))
            print(f"  {today / before:.2f} times the {before:.1f} s of {revision}")


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1] in WAITS:
        print(WAITS[sys.argv[1]]())
    else:
        main(sys.argv[1:])
