"""One file for each idea. To add a method, write its file and give it a line in `SHIPPED`."""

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


# Each name's class, and its title in charts and menus.
SHIPPED = {
    "no-da": ("baselines.NoDA", "No-DA"),
    "tfidf": ("baselines.Tfidf", "tf-idf"),
    "pivot-profiles": ("pivot_profiles.PivotProfiles", "Pivot profiles"),
    "scl-mi": ("scl.SCLMI", "SCL-MI"),
    "msda": ("msda.MSDA", "mSDA"),
    "msda-dan": ("msda_dan.MSDADAN", "mSDA-DAN"),
    "ae-scl": ("ae_scl.AESCL", "AE-SCL"),
    "ae-scl-sr": ("ae_scl.AESCLSR", "AE-SCL-SR"),
    "source-only": ("sequence.SourceOnly", "Source only"),
    "dann": ("adversarial.DANN", "DANN"),
    "aan": ("adversarial.AAN", "AAN"),
    "deep-coral": ("adversarial.DeepCORAL", "Deep CORAL"),
    "prediction-propagation": ("propagation.PredictionPropagation", "Prediction Propagation"),
    "self-training": ("self_training.SelfTraining", "Self-training"),
    "char-ngrams": ("char_ngrams.CharNGrams", "Character n-grams"),
    "pretrained": ("pretrained.Pretrained", "Pretrained"),
    "pretrained-self-training": ("pretrained.PretrainedSelfTraining", "Pretrained + self-training"),
    "co-training": ("co_training.CoTraining", "Co-training"),
    "adapted-encoder": ("adapted_encoder.AdaptedEncoder", "Adapted encoder"),
    "prompted": ("prompted.Prompted", "Prompted"),
}
METHODS = _Registry({name: entry for name, (entry, _) in SHIPPED.items()})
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


def entry_of(kind: type) -> str:
    """A class as `SHIPPED` would name it."""
    return f"{kind.__module__.removeprefix(f'{__name__}.')}.{kind.__qualname__}"


def registered_name(model: object) -> str | None:
    """The name of a model's own class in `METHODS`. A subclass does not have its parent's."""
    kind = type(model)
    return next((name for name, entry in METHODS.data.items() if entry in (kind, entry_of(kind))), None)


def supported(name: str, **parameters: object) -> dict[str, object]:
    """Those of the parameters that this method has."""
    own = create(name).get_params()
    return {key: value for key, value in parameters.items() if key in own}


def available_methods() -> list[str]:
    """Those that the menus offer."""
    usable = [name for name, method in METHODS.items() if getattr(method, "available", lambda: True)()]
    return [name for name in usable if name != "pretrained-self-training"]  # it gains nothing over "pretrained"
