"""Do the jobs that a run lacks, side by side. Workers return results; only the client stores them."""

import functools
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from workbench import progress
from workbench.aliases import Fields
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.experiments import executors
from workbench.experiments.jobs import CEILING, Job, prepare, unknown_code
from workbench.experiments.runs import Run, cell_of, consistent, job_key, latest, now
from workbench.experiments.worker import Result, imported_code
from workbench.storage.identity import digests_of

EDITED = (
    "The workers ran other code than this process has loaded: a file was edited after it was imported. "
    "The scores are those of the files as they are now. Restart the kernel to use that code here too."
)


@dataclass
class _Order:
    job: Job
    key: str
    record: Fields  # the part of its record that the client knows


def execute(
    jobs: Sequence[Job],
    name: str | Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    load: Callable[[str], Domain] = load_domain,
    **notes: str,
) -> Run:
    """Do the jobs that the run lacks, and store `notes` with each. One that fails is noted, and the rest go on."""
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}.")
    run = Run.named(name)
    load = functools.cache(load)
    todo = _resume(run, list(_orders(jobs, load, notes)))
    n_fits = sum(len(order.job.grid) for order in todo)
    message = f"{n_fits:,} fits in {len(todo):,} jobs to do; {len(jobs) - len(todo):,} jobs stored."
    progress.announce("Jobs", 0, len(todo), message=message)
    if todo:
        with executors.cluster(scheduler) if scheduler else executors.local(workers) as executor:
            _work_through(run, todo, executor, load)
    return run


def _orders(jobs: Sequence[Job], load: Callable[[str], Domain], notes: dict[str, str]) -> Iterator[_Order]:
    """Each job with its key. Methods on the same data share the work of hashing it."""
    hashed: dict[str, tuple[dict[str, str], list[str]]] = {}
    of_this_call = unknown_code()  # a model with no identity is known to be the same only within one call
    for done, job in enumerate(jobs):
        progress.announce("Checking stored results", done, len(jobs))
        kind = CEILING if job.method == CEILING else ""
        same_data = repr(replace(job, method=kind, variant="", grid=[], model=None))
        if same_data not in hashed:
            data, answers = prepare(job, load)
            hashed[same_data] = (data.checksums(), list(answers["label"]))
        checksums, labels = hashed[same_data]
        record = job.record()
        known = {"job": record, "model": job.version() or of_this_call, "checksums": checksums, **notes}
        yield _Order(job, job_key(record, checksums, labels), known)


def _holds(result: Result | None) -> TypeGuard[Result]:
    """Whether there is a result, and every file that the user's code opened for it is as it was."""
    if result is None:
        return False
    files = result.record.get("files", {})
    return digests_of(files) == files


def _resume(run: Run, orders: list[_Order]) -> list[_Order]:
    """Take what the run holds already, and return the rest."""
    stored = run.files()
    reported = {cell_of(result): result for result in consistent(latest(stored.values()))}
    todo = []
    for order in orders:
        result = stored.get(order.key)
        if not _holds(result):
            todo.append(order)
            continue
        run.given.append(result)
        if reported.get(cell_of(result)) is not result:  # other code, data or settings came in between
            result.record["asked"] = now()
            run.write(order.key, result)
    return todo


def _work_through(run: Run, todo: list[_Order], executor: executors.Executor, load: Callable[[str], Domain]) -> None:
    # Shuffled within a fold, so that workers seldom wait on the same stage and the pace predicts the time left.
    shuffled = [todo[position] for position in np.random.default_rng(0).permutation(len(todo))]
    waiting = sorted(shuffled, key=lambda order: (order.job.fold or 0, order.job.seed), reverse=True)
    running: dict[Future, tuple[_Order, pd.DataFrame]] = {}
    started = time.monotonic()
    while waiting or running:
        while waiting and len(running) <= executor.capacity:
            order = waiting.pop()
            done_by_another_kernel = run.read(order.key)
            if _holds(done_by_another_kernel):
                run.given.append(done_by_another_kernel)
                continue
            data, answers = prepare(order.job, load)
            future = executor.submit(order.record["job"]["grid"], order.job.candidates(), data)
            running[future] = (order, answers)
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            _store(run, future, *running.pop(future))
        left = len(waiting) + len(running)
        finished = len(todo) - left
        pace = (time.monotonic() - started) / finished
        progress.announce("Jobs", finished, len(todo), seconds_left=pace * left)


def _store(run: Run, future: Future, order: _Order, answers: pd.DataFrame) -> None:
    error = future.exception()
    if error:
        run.failures[str(order.job)] = f"{type(error).__name__}: {error}"
        return
    returned: Result = future.result()
    record: Fields = returned.record | order.record | {"finished": now()}
    key = order.key
    if record.pop("imported_code") != imported_code(order.job.candidates()):
        key = unknown_code()
        record["job"] = record["job"] | {"code": key}
        record["warnings"].append(EDITED)
    result = Result(record, answers.join(returned.predictions))
    run.given.append(result)
    run.write(key, result)
