"""What the workbench asks of any scikit-learn classifier on raw text, whether or not it is one of ours."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from workbench.corpora.domain import Domain
from workbench.features.problem import label_array
from workbench.methods.base import Method

POOLS = ("source_unlabeled", "target_unlabeled")


def check(model: Any) -> None:
    if isinstance(model, type):
        raise TypeError(f"{model.__name__} is a class. Give a model made from it: {model.__name__}().")
    if missing := [name for name in ("fit", "predict", "get_params") if not hasattr(model, name)]:
        raise TypeError(
            f"A {type(model).__name__} is no scikit-learn classifier: it has no {' or '.join(missing)}. Give a "
            "pipeline that ends in a classifier, or a model whose class inherits from sklearn's BaseEstimator."
        )


def _pools_wanted(model: Any) -> list[str]:
    arguments = inspect.signature(model.fit).parameters if hasattr(model, "fit") else {}
    passes_on = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    if passes_on and isinstance(model, Method):
        return list(POOLS)
    return [name for name in POOLS if name in arguments]


def _inner_pools(model: Any) -> dict[str, str]:
    """For a search or another wrapper: the arguments of its `fit` that reach a model inside, and the pool of each."""
    if isinstance(model, Pipeline):
        return {f"{name}__{key}": pool for name, step in model.steps for key, pool in _inner_pools(step).items()}
    if wanted := _pools_wanted(model):
        return {name: name for name in wanted}
    return _inner_pools(model.estimator) if "estimator" in getattr(model, "get_params", dict)() else {}


def _size(pool: Any) -> int:
    return pool.shape[0] if hasattr(pool, "shape") else len(pool)


def fit(
    model: Any,
    texts: Any,
    labels: Sequence[Any] | np.ndarray,
    source_pool: Any,
    target_pool: Any,
    examples: tuple[list[str], list[Any]] | None = None,
) -> Any:
    """Fit in place. The pools go to whatever has an argument for them, also inside a pipeline or a search."""
    if examples and examples[0]:
        texts, labels = [*texts, *examples[0]], [*labels, *examples[1]]
    pools = dict(zip(POOLS, (source_pool, target_pool), strict=True))
    if isinstance(model, Pipeline) and _inner_pools(model):
        *steps, last = (step for _, step in model.steps if step not in (None, "passthrough"))
        for step in steps:  # the pools pass through the same steps as the labeled texts
            texts = fit(step, texts, labels, *pools.values()).transform(texts)
            pools = {name: step.transform(pool) if _size(pool) else pool for name, pool in pools.items()}
        fit(last, texts, labels, *pools.values())
    elif wanted := _pools_wanted(model):
        model.fit(texts, label_array(list(labels)), **{name: pools[name] for name in wanted})
    else:  # in a Domain, no cross-validation can split a pool
        inner = {key: Domain(name, [], [], pools[name]) for key, name in _inner_pools(model).items()}
        model.fit(texts, label_array(list(labels)), **inner)
    return model


def chosen(model: Any) -> Any:
    """The model that a search chose, or that a FrozenEstimator holds. Any other model is itself."""
    if type(model).__name__ == "FrozenEstimator":
        return chosen(model.estimator)
    return chosen(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def predict(model: Any, texts: Sequence[str]) -> np.ndarray:
    return label_array(list(model.predict(list(texts))))


def scores(model: Any, texts: Sequence[str]) -> np.ndarray:
    """Texts × `classes_`: log-probabilities or, for a model without them, its decision function."""
    if hasattr(model, "predict_proba"):
        return np.log(np.asarray(model.predict_proba(list(texts)), float) + 1e-12)
    if not hasattr(model, "decision_function"):
        raise ValueError(f"{title(model)} gives only labels. This needs its predict_proba or decision_function.")
    margins = np.asarray(model.decision_function(list(texts)))
    return np.outer(margins, [-0.5, 0.5]) if margins.ndim == 1 else margins


def _as_array(vectors: Any) -> Any:
    return sparse.csr_array(vectors) if sparse.issparse(vectors) else np.asarray(vectors)


def represent(model: Any, texts: Sequence[str]) -> Any | None:
    """Texts × dimensions: the model's `transform`, or what a pipeline hands to its last step. Otherwise None."""
    model, inputs = chosen(model), list(texts)
    while isinstance(model, Pipeline):
        model, inputs = chosen(model[-1]), model[:-1].transform(inputs) if len(model) > 1 else inputs
        if getattr(inputs, "ndim", 1) == 2:  # no longer texts
            return _as_array(inputs)
    try:
        return _as_array(model.transform(inputs)) if hasattr(model, "transform") else None
    except NotImplementedError:
        return None


def changed(model: Any) -> dict[str, Any]:
    """The parameters that are not at their defaults."""
    defaults = {name: field.default for name, field in inspect.signature(type(model).__init__).parameters.items()}
    return {
        name: value
        for name, value in model.get_params(deep=False).items()
        if value is not defaults.get(name)
        and not (isinstance(value, str | int | float) and value == defaults.get(name))
    }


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
    own = ", ".join(f"{name}={brief(value)}" for name, value in changed(model).items()) if settings else ""
    return getattr(type(model), "title", type(model).__name__) + f" ({own})" * bool(own)
