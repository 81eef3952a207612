"""UMAP, compiled once for each installation. On its own it compiles for half a minute in every new kernel."""

import functools
import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from workbench import progress
from workbench.features.compiling import kept
from workbench.storage.cache import lock


@functools.cache
def _compiled() -> Any:
    """umap-learn does not ask Numba to keep the machine code of its functions, so this does."""
    progress.announce("Loading UMAP (the first time after installing, it compiles)")
    # Of two processes, one compiles. Starting Numba's threads resets PyTorch's count, which is put back afterwards.
    with lock("umap"), threadpool_limits():
        from numba.extending import is_jitted
        from umap import UMAP, layouts, umap_, utils

        for module in (layouts, umap_, utils):
            for function in filter(is_jitted, vars(module).values()):
                kept(function)
        options = {"metric": "precomputed", "init": "random", "n_epochs": 200}
        UMAP(**options, n_neighbors=3, random_state=0).fit(1 - np.eye(6, dtype=np.float32))
    return functools.partial(UMAP, **options)


def umap(distances: np.ndarray, seed: int, neighbours: int, min_distance: float) -> np.ndarray:
    """Rows × 2, from all their distances."""
    with warnings.catch_warnings(action="ignore"):  # about threads, and about features that are not used here
        layout = _compiled()(n_neighbors=min(neighbours, len(distances) - 1), min_dist=min_distance, random_state=seed)
        progress.announce("UMAP")
        return layout.fit_transform(distances.astype(np.float32))


if __name__ == "__main__":
    umap(1 - np.eye(6), 0, 3, 0.1)
