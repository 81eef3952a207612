"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from workbench.aliases import Classifier
from workbench.experiments.worker import JobData, Result, work

WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",  # or importing PyTorch would pass for a leak
}


class Executor(NamedTuple):
    submit: Callable[..., Future]  # it takes the arguments of `work`
    capacity: int  # how many jobs it should be given at a time


def _work_on_the_processor(grid: list[dict], candidates: list[Classifier], data: JobData) -> Result:
    """For workers that share a machine. With device="auto" each would put its own model on the one GPU."""
    for model in candidates:
        for name, value in model.get_params().items():
            if name.endswith("device") and value == "auto":
                model.set_params(**{name: "cpu"})
    return work(grid, candidates, data)


@contextmanager
def local(workers: int | None) -> Iterator[Executor]:
    """Processes with one thread each; by default one for each core."""
    import loky

    count = workers or loky.cpu_count()
    task = _work_on_the_processor if count > 1 else work

    def pool() -> loky.Executor:
        """The running pool, or a new one if a worker was killed."""
        return loky.get_reusable_executor(
            count, timeout=30, env=WORKER_ENVIRONMENT, initializer=_end_with, initargs=(os.getpid(),)
        )

    try:
        yield Executor(lambda *arguments: pool().submit(task, *arguments), count)
    finally:
        pool().shutdown(kill_workers=True)


def _end_with(client: int) -> None:
    """A worker whose client was killed has nobody to give its result to."""

    def watch() -> None:
        while psutil.pid_exists(client):
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """The workers of the Dask scheduler at `address`."""
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise ImportError("A scheduler needs Dask. Install it with: pip install distributed") from error
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}), Client(address) as client:
        machines = [worker.rpartition(":")[0] for worker in client.nthreads()]
        task = _work_on_the_processor if len(set(machines)) < len(machines) else work
        submit = functools.partial(client.get_executor(pure=False).submit, task)
        yield Executor(submit, 2 * max(len(machines), 1))
