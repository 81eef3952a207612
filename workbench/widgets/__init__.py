"""The notebooks' widgets. They wire controls to `analysis`, `studies` and `charts`, and compute nothing."""

import functools
import inspect
from typing import Any

import altair as alt

import workbench.charts.export  # noqa: F401 (it registers the renderer)
from workbench import lazy_exports

__all__, _find, __dir__ = lazy_exports(
    __name__,
    {
        "picker": ["pair_picker"],
        "status": ["working"],
        "showing": ["show"],
        "pivots": ["pivot_explorer", "neighbour_explorer", "correspondences"],
        "training": ["trainer"],
        "comparing": ["class_gain_explorer", "cosine_explorer"],
        "maps": ["UmapExplorer"],
        "results": [
            *["benchmark_explorer", "cell_recomputer", "phase_trainer", "blank_filler"],
            *["shift_explorer", "erasure_demo", "round_explorer"],
        ],
        "own_data": ["importer", "kept_domains"],
        "advice": ["adapter", "source_ranker"],
        "explain": ["explainer"],
        "words": ["word_explorer", "word_comparer"],
        "pivot_editing": ["pivot_editor", "pivot_checker"],
        "labelling": ["labeller", "label_simulator"],
    },
)

alt.renderers.enable("workbench")  # for a chart that ends a cell: Altair's default loads scripts from a CDN


def __getattr__(name: str) -> Any:
    """Each widget that takes the picker takes a Pair as well."""
    if not inspect.isfunction(make := _find(name)) or "picker" not in inspect.signature(make).parameters:
        return make
    from workbench.widgets.picker import as_picker

    return functools.wraps(make)(lambda picker, *more, **options: make(as_picker(picker), *more, **options))
