"""Run jobs side by side, on local cores or a Dask cluster. Workers return results; only the client stores them."""

import datetime
import functools
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from workbench import cache, progress
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.experiments.jobs import CEILING, Inputs, Job, Result, evaluate, prepare
from workbench.experiments.store import Run

Checksums = dict[str, str]
Submit = Callable[[Job, Inputs], Future]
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
        yield lambda job, inputs: pool().submit(evaluate, job, inputs), count
    finally:
        pool().shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Submit, int]]:
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise ImportError('A scheduler needs Dask: run pip install ".[dask]" in the checkout.') from error
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}), Client(address) as client:
        yield functools.partial(client.get_executor(pure=False).submit, evaluate), 2 * max(len(client.nthreads()), 1)


def _keys(jobs: Sequence[Job], load: Callable[[str], Domain]) -> Iterator[tuple[Job, str, Checksums]]:
    """Each job with a digest of its parameters and data. Methods on the same data share the work of hashing it."""
    data: dict[str, tuple[Checksums, list[str]]] = {}
    for done, job in enumerate(jobs):
        progress.announce("Checking stored results", done, len(jobs))
        parameters = [model.get_params(deep=False) for model in job.candidates()]
        same = repr(replace(job, method=CEILING if job.method == CEILING else "", variant="", grid=[]))
        if same not in data:
            inputs, answers = prepare(job, load)
            data[same] = inputs.checksums(), list(answers.label)
        yield job, cache.fingerprint(asdict(job), parameters, *data[same]), data[same][0]


def execute(jobs: Sequence[Job], name: str | Path, *, workers: int | None = None, scheduler: str | None = None) -> Run:
    """Do the jobs that the run lacks. One that fails is noted in `failures`, and the rest go on."""
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}.")
    run, load = Run.named(name), functools.cache(load_domain)
    todo = [(job, key, checksums) for job, key, checksums in _keys(jobs, load) if run.read(key) is None]
    # Shuffled within a fold, so that workers seldom wait on the same stage and the pace predicts the time left.
    order = sorted(
        np.random.default_rng(0).permutation(len(todo)), key=lambda i: (todo[i][0].fold or 0, todo[i][0].seed)
    )
    waiting = [todo[i] for i in reversed(order)]
    running: dict[Future, tuple[Job, str, Checksums, pd.DataFrame]] = {}
    started, finished = time.monotonic(), 0
    fits, stored = sum(len(job.grid) for job, *_ in todo), len(jobs) - len(todo)
    progress.announce(
        "Jobs", 0, len(todo), message=f"{fits:,} fits in {len(todo):,} jobs to do; {stored:,} jobs stored."
    )
    if not todo:
        return run
    with _cluster(scheduler) if scheduler else _local(workers) as (submit, capacity):
        while waiting or running:
            while waiting and len(running) <= capacity:
                job, key, checksums = waiting.pop()
                if (run.folder / f"{key}.parquet").exists() and run.read(key):  # another kernel did it meanwhile
                    finished += 1
                    continue
                inputs, answers = prepare(job, load)
                running[submit(job, inputs)] = job, key, checksums, answers
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, key, checksums, answers = running.pop(future)
                if error := future.exception():
                    run.failures[str(job)] = f"{type(error).__name__}: {error}"
                else:
                    now = datetime.datetime.now(datetime.UTC).isoformat()
                    record = future.result().record | {"checksums": checksums, "finished": now}
                    run.write(key, Result(record, answers.join(future.result().predictions)))
                finished += 1
            pace = (time.monotonic() - started) / finished
            progress.announce("Jobs", finished, len(todo), seconds_left=pace * (len(todo) - finished))
    cache.trim()
    return run
