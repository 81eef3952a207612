"""The course: exercises with their checks, demonstrations, and the lecturer's tools. The library never imports it."""

from workbench import lazy_exports

__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "desk": ["check", "hint", "solution", "overview", "source", "glossary"],
        "student": ["your_pivots", "your_autoencoder", "your_self_training"],
        "worked": ["six_sentences", "six_sentences_counted", "six_sentences_encoded"],
        "plane": ["shifted", "weighted", "aligned", "alignment_terms"],
        "measures": ["seed_table", "neighbourhoods", "rank_medians", "bound", "shift_blame", "baselines"],
        "readings": [
            *["read_accuracies", "read_seeds", "read_ranks", "read_phases"],
            *["read_means", "read_intervals", "read_claim", "standing"],
        ],
        "drawing": ["scene_chart", "bound_chart"],
        "demos": ["shift_demo", "weighting_demo", "alignment_demo", "bound_explorer"],
    },
)
