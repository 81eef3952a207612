"""Fit any scikit-learn classifier so that the two pools of unlabeled texts reach every part that asks for them.

A part asks by having an argument `source_unlabeled` or `target_unlabeled` in its `fit`. Inside a search, a vote, a
union or any other wrapper, scikit-learn's metadata routing delivers them.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from workbench.aliases import Classifier, Label
from workbench.features.problem import label_array
from workbench.methods.base import Method

POOLS = ("source_unlabeled", "target_unlabeled")
Pools = dict[str, Any]  # lists of texts or, after a pipeline's first steps, their vectors


class Pool(list):
    """A list that cross-validation hands on whole. It splits whatever has as many rows as the labeled texts."""

    shape = (-1,)


def fit(
    model: Classifier,
    texts: Sequence[str],
    labels: Sequence[Label] | np.ndarray,
    source_pool: Sequence[str],
    target_pool: Sequence[str],
    examples: tuple[list[str], list[Label]] | None = None,
) -> Classifier:
    """Fit `model` in place. `examples` are labeled target texts, as (texts, labels), that join the source's."""
    if examples:
        texts = [*texts, *examples[0]]
        labels = [*labels, *examples[1]]
    _fit(model, texts, label_array(list(labels)), dict(zip(POOLS, (source_pool, target_pool), strict=True)))
    return model


def _fit(model: Classifier, inputs: Any, labels: np.ndarray, pools: Pools) -> None:
    if _wanted_by(model):
        model.fit(inputs, labels, **{name: pools[name] for name in _wanted_by(model)})
    elif not any(map(_wanted_by, _parts(model))):
        model.fit(inputs, labels)
    elif isinstance(model, Pipeline):
        _fit_pipeline(model, inputs, labels, pools)
    else:
        _fit_wrapper(model, inputs, labels, pools)


def _wanted_by(model: Classifier) -> list[str]:
    """The pools that this model's own `fit` asks for."""
    if isinstance(model, type) or not hasattr(model, "fit"):
        return []
    arguments = inspect.signature(model.fit).parameters
    passes_on = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    if passes_on and isinstance(model, Method):
        return list(POOLS)
    return [name for name in POOLS if name in arguments]


def _parts(model: Classifier) -> list[Any]:
    return list(model.get_params().values()) if hasattr(model, "get_params") else []


def _is_empty(pool: Any) -> bool:
    return isinstance(pool, list) and not pool


def _fit_pipeline(pipeline: Pipeline, inputs: Any, labels: np.ndarray, pools: Pools) -> None:
    """The pools pass through the same steps as the labeled texts, for as long as a later step wants them."""
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    for position, step in enumerate(steps[:-1]):
        _fit(step, inputs, labels, pools)
        inputs = step.transform(inputs)
        if _any_wants(steps[position + 1 :]):
            pools = {name: pool if _is_empty(pool) else step.transform(pool) for name, pool in pools.items()}
    _fit(steps[-1], inputs, labels, pools)


def _any_wants(steps: list[Any]) -> bool:
    return any(_wanted_by(part) for step in steps for part in [step, *_parts(step)])


def _fit_wrapper(wrapper: Any, inputs: Any, labels: np.ndarray, pools: Pools) -> None:
    with config_context(enable_metadata_routing=True), ExitStack() as undo:
        for part in _parts(wrapper):
            if _wanted_by(part) and not isinstance(part, Method):  # a Method asks from the start
                part.set_fit_request(**dict.fromkeys(_wanted_by(part), True))
            if isinstance(part, Pipeline) and _any_wants([step for _, step in part.steps[1:]]):
                undo.enter_context(_transforming(part, pools))
        routed = get_routing_for_object(wrapper).consumes("fit", POOLS)
        if routed:
            if isinstance(wrapper, StackingClassifier):
                undo.enter_context(_sparing_the_last_step(wrapper))
            whole = {name: Pool(pool) if isinstance(pool, list) else pool for name, pool in pools.items()}
            wrapper.fit(inputs, labels, **{name: whole[name] for name in routed})
            return
    if type(wrapper).__name__ != "FrozenEstimator" and _passes_on(wrapper):
        wrapper.fit(inputs, labels, **pools)
    else:
        wrapper.fit(inputs, labels)


def _passes_on(wrapper: Any) -> bool:
    """Whether it is a wrapper of the user's own, which knows no routing and hands its keywords to the model inside."""
    arguments = inspect.signature(wrapper.fit).parameters.values()
    is_own = not type(wrapper).__module__.startswith("sklearn.")
    return is_own and any(argument.kind is argument.VAR_KEYWORD for argument in arguments)


@contextmanager
def _transforming(pipeline: Pipeline, pools: Pools) -> Iterator[None]:
    """Make a pipeline inside a wrapper treat the pools as `_fit_pipeline` does."""
    before = pipeline.transform_input
    pipeline.transform_input = [*(before or []), *(name for name, pool in pools.items() if not _is_empty(pool))]
    try:
        yield
    finally:
        pipeline.transform_input = before


class _WithoutPools(ClassifierMixin, BaseEstimator):
    """Fits a classifier, and drops the pools."""

    def __init__(self, model: Classifier) -> None:
        self.model = model

    def fit(self, inputs: Any, labels: np.ndarray, **pools: Any) -> "_WithoutPools":
        self.fitted_ = clone(self.model).fit(inputs, labels)
        return self


@contextmanager
def _sparing_the_last_step(stack: StackingClassifier) -> Iterator[None]:
    """A stack hands every keyword to its final classifier, which reads the members' scores and no texts."""
    final = stack.final_estimator
    stack.final_estimator = _WithoutPools(LogisticRegression() if final is None else final)
    try:
        yield
        stack.final_estimator_ = stack.final_estimator_.fitted_
    finally:
        stack.final_estimator = final
