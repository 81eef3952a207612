"""What the workbench asks of any scikit-learn classifier on raw text, whether or not it is one of ours."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from workbench.aliases import Classifier, Matrix
from workbench.features.problem import label_array


def check(model: object) -> None:
    if isinstance(model, type):
        raise TypeError(f"{model.__name__} is a class. Give a model made from it: {model.__name__}().")
    missing = [name for name in ("fit", "predict", "get_params") if not hasattr(model, name)]
    if missing:
        raise TypeError(
            f"A {type(model).__name__} is no scikit-learn classifier: it has no {' or '.join(missing)}. Give a "
            "pipeline that ends in a classifier, or a model whose class inherits from sklearn's BaseEstimator."
        )


def chosen(model: Any) -> Any:
    """The model that a search chose, or that a FrozenEstimator holds. Any other model is itself."""
    if isinstance(model, FrozenEstimator):
        return chosen(model.estimator)
    return chosen(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def predict(model: Classifier, texts: Sequence[str]) -> np.ndarray:
    return label_array(list(model.predict(list(texts))))


def has_scores(model: Classifier) -> bool:
    return hasattr(model, "classes_") and (hasattr(model, "predict_proba") or hasattr(model, "decision_function"))


def scores(model: Classifier, texts: Sequence[str], floor: float = 1e-12) -> np.ndarray:
    """Texts × `classes_`: log-probabilities or, for a model without them, its decision function."""
    if hasattr(model, "predict_proba"):
        return np.log(np.asarray(model.predict_proba(list(texts)), float) + floor)
    if not hasattr(model, "decision_function"):
        raise ValueError(f"{title(model)} gives only labels. This needs its predict_proba or decision_function.")
    return margins(model, texts)


def margins(model: Any, texts: Sequence[str]) -> np.ndarray:
    """Texts × `classes_`: the decision function, with a column for each of two classes too."""
    values = np.asarray(model.decision_function(list(texts)))
    return np.outer(values, [-0.5, 0.5]) if values.ndim == 1 else values


def _as_array(vectors: Any) -> Matrix:
    return sparse.csr_array(vectors) if sparse.issparse(vectors) else np.asarray(vectors)


def represent(model: Classifier, texts: Sequence[str]) -> Matrix | None:
    """Texts × dimensions: the model's `transform`, or what a pipeline hands to its last step. Otherwise None."""
    model = chosen(model)
    inputs = list(texts)
    while isinstance(model, Pipeline):
        if len(model) > 1:
            inputs = model[:-1].transform(inputs)
        if getattr(inputs, "ndim", 1) == 2:  # no longer texts
            return _as_array(inputs)
        model = chosen(model[-1])
    if not hasattr(model, "transform"):
        return None
    try:
        return _as_array(model.transform(inputs))
    except NotImplementedError:
        return None


def changed(model: Classifier) -> dict[str, object]:
    """The parameters that are not at their defaults. As in scikit-learn, 1 is another setting than 1.0."""
    fields = inspect.signature(type(model).__init__).parameters
    parameters = model.get_params(deep=False)
    return {name: value for name, value in parameters.items() if name not in fields or _differs(value, fields[name])}


def _differs(value: object, field: inspect.Parameter) -> bool:
    if type(value) is type(field.default) and isinstance(value, str | int | float):
        return value != field.default
    return value is not field.default


def brief(value: Any) -> str:
    """A parameter in a few characters."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return title(value)
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, str) or not hasattr(value, "__len__") or (len(value) < 4 and len(str(value)) < 40):
        return str(value)
    return f"{len(value):,} given"


def title(model: Any, settings: bool = False) -> str:
    """Such as "AE-SCL" or, with its changed `settings`, "AE-SCL (dim=50)"."""
    if isinstance(model, Pipeline):
        return " + ".join(title(step, settings) for _, step in model.steps if hasattr(step, "get_params"))
    name = getattr(type(model), "title", type(model).__name__)
    if not settings or not changed(model):
        return name
    listed = ", ".join(f"{key}={brief(value)}" for key, value in changed(model).items())
    return f"{name} ({listed})"
