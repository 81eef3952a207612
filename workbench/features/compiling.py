"""What Numba compiles is kept from one process to the next. UMAP alone would take half a minute in every new kernel."""

import functools
import os
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from workbench import progress
from workbench.storage.cache import lock

if TYPE_CHECKING:
    from numba.core.dispatcher import Dispatcher
    from umap import UMAP

_one_at_a_time = threading.Lock()  # Numba's work queue ends the process if two threads use it at once


def kept(function: "Dispatcher") -> "Dispatcher":
    """As `cache=True` in Numba's decorator, which raises an error if no folder can be written to."""
    with suppress(RuntimeError):
        function.enable_caching()
    return function


@functools.cache
def _compiled() -> Callable[..., "UMAP"]:
    """umap-learn does not ask Numba to keep the machine code of its functions, so this does."""
    from numba import config, extending

    progress.announce("Loading UMAP (the first time after installing, it compiles)")
    # Numba would start OpenMP beside PyTorch's, which resets that one's threads and on macOS crashes the process.
    config.THREADING_LAYER = os.environ.get("NUMBA_THREADING_LAYER", "workqueue")  # type: ignore[attr-defined]
    with lock("umap"):  # of two processes, one compiles
        from umap import UMAP, layouts, umap_, utils

        for module in (layouts, umap_, utils):
            for function in filter(extending.is_jitted, vars(module).values()):
                kept(function)
        options = {"metric": "precomputed", "init": "random", "n_epochs": 200}
        UMAP(**options, n_neighbors=3, random_state=0).fit(1 - np.eye(6, dtype=np.float32))
    return functools.partial(UMAP, **options)


@functools.cache
def compiler() -> subprocess.Popen:
    """A process that compiles UMAP, so that this one need not wait for it."""
    command = [sys.executable, "-m", __name__]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def is_ready() -> bool:
    """Whether Numba has kept the function that it compiles last. If not, the `compiler` starts, until it has ended."""
    folder = os.environ.get("NUMBA_CACHE_DIR") or str(distribution("umap-learn").locate_file("umap"))
    return any(Path(folder).rglob("*_optimize_layout_euclidean*.nbi")) or compiler().poll() is not None


def umap(
    distances: np.ndarray, seed: int, neighbours: int, min_distance: float, start: np.ndarray | None = None
) -> np.ndarray:
    """Rows × 2, from all their distances. The points set out from `start`, or else from random places."""
    with _one_at_a_time, warnings.catch_warnings(action="ignore"):  # about threads, and features that are not used here
        layout = _compiled()(n_neighbors=min(neighbours, len(distances) - 1), min_dist=min_distance, random_state=seed)
        if start is not None:  # no two may start in one place
            layout.init = start + np.random.default_rng(seed).normal(0, 1e-3, start.shape)
        progress.announce("UMAP")
        return layout.fit_transform(distances.astype(np.float32))


if __name__ == "__main__":
    umap(1 - np.eye(6), 0, 3, 0.1)
