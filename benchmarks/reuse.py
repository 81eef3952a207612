"""What the cache saves: a sweep over C, and redrawing what has been computed."""

import time
from collections.abc import Callable
from typing import Any

from measure import cold

import workbench as wb
from workbench.storage import cache


def sweep(source: wb.Domain, target: wb.Domain) -> None:
    pair, first = wb.Pair(source, target), 0.0
    for C in (0.1, 0.01, 1.0):
        with cache.ledger() as book:
            pair.model("ae-scl-sr", C=C)
        first = first or time.process_time() - book.started
        print(
            f"C={C}: {(time.process_time() - book.started) / first:.2f} of the first's time; computed {book.computed}"
        )


def redraws() -> None:
    from workbench.analysis import cosine, gains, pivots, projection
    from workbench.charts import figures
    from workbench.widgets.parts import png

    pair = wb.Pair("books", "kitchen")
    model = pair.model("ae-scl-sr")
    views: dict[str, Callable[[], Any]] = {
        "pivot table": lambda: pivots.pivot_table(pair),
        "a pivot in use": lambda: pivots.in_use(pair, "great"),
        "predictors": lambda: png(figures.predictors(pivots.predictors(pair, model, "great"), "great")),
        "class gains": lambda: gains.outcomes(pair, "ae-scl-sr", "ae-scl"),
        "cosine pairs": lambda: png(
            figures.rank_differences(cosine.histogram(cosine.cosine_pairs(pair, "ae-scl", "ae-scl-sr")), pair)
        ),
        "UMAP": lambda: figures.umap(projection.text_map(pair, model)).to_dict(),
    }
    for name, view in views.items():
        view()
        started = time.process_time()
        view()
        print(f"redraw {name}: {time.process_time() - started:.2f} s")


def ranks() -> None:
    import numpy as np

    from workbench.analysis.cosine import pair_ranks

    pair_ranks(np.random.default_rng(0).normal(size=(20_000, 100)), np.arange(10_000), np.arange(10_000, 20_000))


if __name__ == "__main__":
    cold(sweep, wb.load_domain("electronics"), wb.load_domain("dvd"))
    print("cosine ranks among 20,000 documents:", cold(ranks))
    redraws()
