"""One file for each idea. To add a method, write its file and give it a line in `METHODS`."""

import importlib
import importlib.util
from collections import UserDict
from typing import Any


class _Registry(UserDict):
    """Names and classes. A class is imported when it is first asked for, since many need PyTorch."""

    def __getitem__(self, name: str) -> Any:
        entry = self.data[name]
        if not isinstance(entry, str):
            return entry
        file, kind = entry.split(".")
        return getattr(importlib.import_module(f"{__name__}.{file}"), kind)


METHODS = _Registry(
    {
        "no-da": "baselines.NoDA",
        "tfidf": "baselines.Tfidf",
        "pivot-profiles": "pivot_profiles.PivotProfiles",
        "scl-mi": "scl.SCLMI",
        "msda": "msda.MSDA",
        "msda-dan": "msda_dan.MSDADAN",
        "ae-scl": "ae_scl.AESCL",
        "ae-scl-sr": "ae_scl.AESCLSR",
        "source-only": "sequence.SourceOnly",
        "dann": "adversarial.DANN",
        "aan": "adversarial.AAN",
        "deep-coral": "adversarial.DeepCORAL",
        "prediction-propagation": "propagation.PredictionPropagation",
        "self-training": "self_training.SelfTraining",
        "char-ngrams": "char_ngrams.CharNGrams",
        "pretrained": "pretrained.Pretrained",
        "pretrained-self-training": "pretrained.PretrainedSelfTraining",
        "co-training": "co_training.CoTraining",
        "adapted-encoder": "adapted_encoder.AdaptedEncoder",
        "prompted": "prompted.Prompted",
    }
)
_CLASSES = {entry.split(".")[1]: name for name, entry in METHODS.data.items()}


def __getattr__(kind: str) -> Any:
    if importlib.util.find_spec(f"{__name__}.{kind}"):
        return importlib.import_module(f"{__name__}.{kind}")
    if kind not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {kind!r}")
    return METHODS[_CLASSES[kind]]


def create(name: str, **parameters: object) -> Any:
    """An unfitted model, by its name in `METHODS`."""
    if name not in METHODS:
        raise ValueError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]().set_params(**parameters)


def registered_name(model: object) -> str | None:
    """The name of a model's own class in `METHODS`. A subclass does not have its parent's."""
    kind = type(model)
    shipped = f"{kind.__module__.removeprefix(f'{__name__}.')}.{kind.__qualname__}"
    return next((name for name, entry in METHODS.data.items() if entry is kind or entry == shipped), None)


def supported(name: str, **parameters: object) -> dict[str, object]:
    """Those of the parameters that this method has."""
    own = create(name).get_params()
    return {key: value for key, value in parameters.items() if key in own}


def available_methods() -> list[str]:
    """Those that the menus offer."""
    usable = [name for name, method in METHODS.items() if getattr(method, "available", lambda: True)()]
    return [name for name in usable if name != "pretrained-self-training"]  # it gains nothing over "pretrained"
