"""A workbench for text domain adaptation. The names here are its public interface: see docs/interface.md."""

import importlib
from collections.abc import Callable
from typing import Any

_MODULES = {"widgets": "widgets", "figures": "charts.figures", "course": "course", "corpora": "corpora"}
_MODULES["word_figures"] = "charts.words"


def lazy_exports(package: str, exports: dict[str, list[str]]) -> tuple[list[str], Callable, Callable]:
    """A package's `__all__`, `__getattr__` and `__dir__`, for names that are imported on first use."""
    homes = {name: module for module, names in exports.items() for name in names}

    def find(name: str) -> Any:
        if name in homes:
            return getattr(importlib.import_module(f"{package}.{homes[name]}"), name)
        if package == __name__ and name in _MODULES:
            return importlib.import_module(f"{package}.{_MODULES[name]}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return list(homes), find, lambda: list(homes)


__all__, __getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "corpora.catalogue": ["load_domain", "keep_domain"],
        "corpora.shelf": ["remove_domain"],
        "corpora.domain": ["Domain", "combine"],
        "corpora.reading": ["read_domain", "read_domains"],
        "corpora.synthetic": ["synthetic_pair"],
        "methods": [
            *["METHODS", "NoDA", "Tfidf", "SCLMI", "MSDA", "MSDADAN", "AESCL", "AESCLSR"],
            *["SourceOnly", "DANN", "AAN", "DeepCORAL", "PredictionPropagation"],
            *["SelfTraining", "Pretrained", "PretrainedSelfTraining", "CharNGrams"],
        ],
        "methods.saving": ["save", "load"],
        "methods.shares": ["with_shares"],
        "pair": ["Pair"],
        "analysis.pivots": ["pivot_table"],
        "analysis.gains": ["class_gains"],
        "analysis.cosine": ["cosine_pairs"],
        "analysis.projection": ["text_map"],
        "experiments.comparing": ["compare"],
        "corpora.joining": ["predict_table"],
        "analysis.advice": ["advise", "rank_sources"],
        "analysis.words": ["word_vectors", "text_vectors", "word_map", "save_vectors"],
        "analysis.correspondences": ["counterparts", "word_neighbours", "telling_word"],
        "analysis.word_comparison": ["word_overlap", "pivot_gathering"],
        "analysis.pivot_checks": ["try_pivots", "pivot_polarity", "rule_overlap", "pivot_stability"],
        "analysis.labelling": ["LabelLoop"],
        "analysis.label_curves": ["simulate_labels"],
        "studies.reports": ["run", "report"],
        "charts.export": ["save_chart", "save_table"],
    },
)
