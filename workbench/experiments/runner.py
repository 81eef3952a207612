"""Run jobs side by side, on local cores or a Dask cluster. Workers return results; only the client stores them."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from workbench import progress
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.experiments.jobs import CEILING, Job, JobData, Result, evaluate, prepare
from workbench.experiments.runs import Run, cell_of, job_key, latest, now
from workbench.storage import cache

Submit = Callable[[Job, list[Any], JobData], Future]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def _end_with(client: int) -> None:
    """A worker whose client was killed has nobody to give its result to."""

    def watch() -> None:
        while psutil.pid_exists(client):
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _local(workers: int | None) -> Iterator[tuple[Submit, int]]:
    import loky

    count = loky.cpu_count() if workers is None else workers
    environment = ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "4e9"}  # or importing PyTorch would pass for a leak
    options = {"timeout": 30, "env": environment, "initializer": _end_with, "initargs": (os.getpid(),)}
    pool = functools.partial(loky.get_reusable_executor, count, **options)  # each call replaces a broken pool
    try:
        yield lambda *arguments: pool().submit(evaluate, *arguments), count
    finally:
        pool().shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise ImportError("A scheduler needs Dask. Install it with: pip install distributed") from error
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}), Client(address) as client:
        yield functools.partial(client.get_executor(pure=False).submit, evaluate), 2 * max(len(client.nthreads()), 1)


@dataclass
class _Order:
    job: Job
    key: str
    record: dict[str, Any]  # the part of its record that the client knows


def _orders(jobs: Sequence[Job], load: Callable[[str], Domain]) -> Iterator[_Order]:
    """Methods on the same data share the work of hashing it."""
    seen: dict[str, tuple[dict[str, str], list[str]]] = {}
    for done, job in enumerate(jobs):
        progress.announce("Checking stored results", done, len(jobs))
        same = repr(replace(job, method=CEILING * (job.method == CEILING), variant="", grid=[], model=None))
        if same not in seen:
            data, answers = prepare(job, load)
            seen[same] = data.checksums(), list(answers.label)
        record = {"job": job.record(), "checksums": seen[same][0]}
        yield _Order(job, job_key(record["job"], *seen[same]), record)


def _still_holds(result: Result, job: Job) -> bool:
    """Unless a default has changed since. A parameter that is new changes nothing."""
    then, today = result.record["parameters"], job.candidates()[result.record["chosen"]].get_params(deep=False)
    return all(then.get(k, value) == value for k, value in today.items() if isinstance(value, str | int | float | None))


def _resume(run: Run, orders: list[_Order]) -> list[_Order]:
    """Take what the run holds already, whatever its files are called, and return the rest."""
    files, todo = run.files(), []
    stored: dict[str, list[str]] = {}
    for name, result in files.items():
        key = job_key(result.record["job"], result.record["checksums"], result.predictions.label)
        stored.setdefault(key, []).append(name)
    shown = {cell_of(result): result for result in latest(files.values())}
    for order in orders:
        if not (names := [name for name in stored.get(order.key, []) if _still_holds(files[name], order.job)]):
            todo.append(order)
            continue
        run.given.append(result := files[names[0]])
        if shown[cell_of(result)] is not result:  # other data or settings came in between
            result.record["asked"] = now()
            run.write(names[0], result)
    return todo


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
    run, load = Run.named(name), functools.cache(load)
    todo = _resume(run, list(_orders(jobs, load)))
    # Shuffled within a fold, so that workers seldom wait on the same stage and the pace predicts the time left.
    shuffled = [todo[i] for i in np.random.default_rng(0).permutation(len(todo))]
    waiting = sorted(shuffled, key=lambda order: (order.job.fold or 0, order.job.seed), reverse=True)
    running: dict[Future, tuple[_Order, pd.DataFrame]] = {}
    started, finished = time.monotonic(), 0
    fits, stored = sum(len(order.job.grid) for order in todo), len(jobs) - len(todo)
    progress.announce(
        "Jobs", 0, len(todo), message=f"{fits:,} fits in {len(todo):,} jobs to do; {stored:,} jobs stored."
    )
    if not todo:
        return run
    with _cluster(scheduler) if scheduler else _local(workers) as (submit, capacity):
        while waiting or running:
            while waiting and len(running) <= capacity:
                order = waiting.pop()
                if (meanwhile := run.read(order.key)) and _still_holds(meanwhile, order.job):  # by another kernel
                    run.given.append(meanwhile)
                    finished += 1
                    continue
                data, answers = prepare(order.job, load)
                running[submit(replace(order.job, model=None), order.job.candidates(), data)] = order, answers
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                order, answers = running.pop(future)
                if error := future.exception():
                    run.failures[str(order.job)] = f"{type(error).__name__}: {error}"
                else:
                    record = future.result().record | order.record | notes | {"finished": now()}
                    run.given.append(Result(record, answers.join(future.result().predictions)))
                    run.write(order.key, run.given[-1])
                finished += 1
            pace = (time.monotonic() - started) / finished
            progress.announce("Jobs", finished, len(todo), seconds_left=pace * (len(todo) - finished))
    cache.trim()
    return run
