"""A workbench for text domain adaptation. The names here are its public interface: see docs/interface.md."""

import importlib
from typing import Any

# Imported on first use, so that `import workbench` is instant.
_EXPORTS = {
    "corpora.catalogue": ["load_domain", "keep_domain"],
    "corpora.domain": ["Domain", "combine"],
    "corpora.reading": ["read_domain"],
    "corpora.synthetic": ["synthetic_pair"],
    "methods": [
        *["METHODS", "NoDA", "Tfidf", "SCLMI", "MSDA", "MSDADAN", "AESCL", "AESCLSR"],
        *["SourceOnly", "DANN", "AAN", "DeepCORAL", "PredictionPropagation"],
        *["SelfTraining", "Pretrained", "PretrainedSelfTraining"],
    ],
    "methods.saving": ["save", "load"],
    "experiments.pair": ["Pair"],
    "analysis.advice": ["advise", "rank_sources"],
    "studies.reports": ["run", "report"],
    "charts.export": ["save_chart", "save_table"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(importlib.import_module(f"workbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
