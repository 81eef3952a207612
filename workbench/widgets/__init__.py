"""The notebooks' widgets. They wire controls to `analysis`, `studies` and `charts`, and compute nothing."""

import altair as alt

from workbench.widgets.core import (
    UmapExplorer,
    class_gain_explorer,
    correspondences,
    cosine_explorer,
    neighbour_explorer,
    pivot_explorer,
    trainer,
)
from workbench.widgets.own_data import adapter, explainer, importer, source_ranker
from workbench.widgets.panel import working
from workbench.widgets.parts import show
from workbench.widgets.picker import pair_picker
from workbench.widgets.results import (
    benchmark_explorer,
    blank_filler,
    cell_recomputer,
    erasure_demo,
    phase_trainer,
    round_explorer,
    shift_explorer,
)

__all__ = [
    "UmapExplorer",
    "adapter",
    "benchmark_explorer",
    "blank_filler",
    "cell_recomputer",
    "class_gain_explorer",
    "correspondences",
    "cosine_explorer",
    "erasure_demo",
    "explainer",
    "importer",
    "neighbour_explorer",
    "pair_picker",
    "phase_trainer",
    "pivot_explorer",
    "round_explorer",
    "shift_explorer",
    "show",
    "source_ranker",
    "trainer",
    "working",
]

alt.renderers.enable("png", scale_factor=1.5)  # for a chart that ends a cell: Altair's default loads scripts from a CDN
