"""Run a function in a fresh process with an empty cache, and measure it."""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import loky

from workbench.experiments.executors import WORKER_ENVIRONMENT
from workbench.storage.folders import home


def _timed(function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    started = time.process_time()
    result = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return {"result": result, "seconds": round(time.process_time() - started, 1), "peak GB": round(peak, 2)}


def cold(function: Callable[..., Any], *arguments: Any, threads: int = 1) -> dict[str, Any]:
    """Its result, its processor seconds (imports included), and the peak memory of the process."""
    home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home()) as folder:
        environment = WORKER_ENVIRONMENT | {"WORKBENCH_HOME": os.fspath(folder)}
        environment |= {name: str(threads) for name in environment if name.endswith("NUM_THREADS")}
        with loky.ProcessPoolExecutor(1, env=environment) as pool:
            return pool.submit(_timed, function, *arguments).result()
