"""One file a method. To add one, write its file and give it a line in `METHODS`."""

from workbench.methods.aan import AAN
from workbench.methods.ae_scl import AESCL, AESCLSR
from workbench.methods.base import Method
from workbench.methods.dann import DANN
from workbench.methods.deep_coral import DeepCORAL
from workbench.methods.msda import MSDA
from workbench.methods.msda_dan import MSDADAN
from workbench.methods.prediction_propagation import PredictionPropagation
from workbench.methods.pretrained import Pretrained, PretrainedSelfTraining
from workbench.methods.scl_mi import SCLMI
from workbench.methods.self_training import SelfTraining
from workbench.methods.source_only import SourceOnly
from workbench.methods.unadapted import NoDA, Tfidf

METHODS: dict[str, type[Method]] = {
    "no-da": NoDA,
    "tfidf": Tfidf,
    "scl-mi": SCLMI,
    "msda": MSDA,
    "msda-dan": MSDADAN,
    "ae-scl": AESCL,
    "ae-scl-sr": AESCLSR,
    "source-only": SourceOnly,
    "dann": DANN,
    "aan": AAN,
    "deep-coral": DeepCORAL,
    "prediction-propagation": PredictionPropagation,
    "self-training": SelfTraining,
    "pretrained": Pretrained,
    "pretrained-self-training": PretrainedSelfTraining,
}


def create(name: str, **parameters: object) -> Method:
    """An unfitted model, by its name in `METHODS`."""
    if name not in METHODS:
        raise ValueError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]().set_params(**parameters)


def supported(name: str, **parameters: object) -> dict[str, object]:
    """Those of the parameters that this method has."""
    own = create(name).get_params()
    return {key: value for key, value in parameters.items() if key in own}


def available_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.available()]
