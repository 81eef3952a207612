"""The notebooks' widgets. They wire controls to `analysis`, `studies` and `charts`, and compute nothing."""

import altair as alt

import workbench.charts.export  # noqa: F401 (it registers the renderer)
from workbench import lazy_exports

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "picker": ["pair_picker"],
        "panel": ["working"],
        "parts": ["show"],
        "core": [
            *["pivot_explorer", "neighbour_explorer", "trainer", "correspondences"],
            *["class_gain_explorer", "cosine_explorer", "UmapExplorer"],
        ],
        "results": [
            *["benchmark_explorer", "cell_recomputer", "phase_trainer", "blank_filler"],
            *["shift_explorer", "erasure_demo", "round_explorer"],
        ],
        "own_data": ["importer"],
        "advice": ["adapter", "source_ranker"],
        "explain": ["explainer"],
        "words": ["word_explorer", "word_comparer"],
        "pivot_editing": ["pivot_editor", "pivot_checker"],
        "labelling": ["labeller", "label_simulator"],
    },
)

alt.renderers.enable("workbench")  # for a chart that ends a cell: Altair's default loads scripts from a CDN
