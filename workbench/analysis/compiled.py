"""UMAP, compiled once for each installation. On its own it compiles for half a minute in every new kernel."""

import functools
import warnings
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

from workbench import progress
from workbench.storage.cache import lock


def _caching(decorator: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: decorator(*arguments, **options | {"cache": True})


@functools.cache
def _compiled() -> Any:
    """umap-learn does not ask numba to keep its machine code, so this does, for the time of the import."""
    import numba

    progress.announce("Loading UMAP (the first time after installing, it compiles)")
    decorators: dict[str, Any] = {name: _caching(getattr(numba, name)) for name in ("jit", "njit", "vectorize")}
    # Of two processes, one compiles. Starting numba's threads resets PyTorch's count, which is put back afterwards.
    with lock("umap"), threadpool_limits():
        with mock.patch.multiple(numba, **decorators):
            from umap import UMAP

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
