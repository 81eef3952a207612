"""Fit any scikit-learn classifier so that the two pools of unlabeled texts reach every part that asks for them.

A part asks by having an argument `source_unlabeled` or `target_unlabeled` in its `fit`. The pools arrive whole, after
the same steps as the labeled texts, or the model is refused before any fit.
"""

import copy
import inspect
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.model_selection._search import BaseSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags

from workbench.aliases import Classifier, Label, Matrix
from workbench.features.problem import label_array
from workbench.methods.base import Method

POOLS = ("source_unlabeled", "target_unlabeled")
Inputs = Sequence[str] | Matrix  # texts or, after a pipeline's first steps, their vectors
Pools = dict[str, Inputs]
# The wrappers that hand their own input on as it is, and the parameter that holds what they hand it to.
WRAPPERS = {
    "estimator": (
        BaseSearchCV,
        CalibratedClassifierCV,
        FixedThresholdClassifier,
        TunedThresholdClassifierCV,
        OneVsRestClassifier,
    ),
    "estimators": (VotingClassifier, StackingClassifier),
    "transformer_list": (FeatureUnion,),
}


def fit(
    model: Classifier,
    texts: Sequence[str],
    labels: Sequence[Label] | np.ndarray,
    source_pool: Sequence[str],
    target_pool: Sequence[str],
    examples: tuple[list[str], list[Label]] | None = None,
) -> Classifier:
    """Fit `model` in place. `examples` are labeled target texts, as (texts, labels), that join the source's."""
    _check(model)
    if examples:
        texts = [*texts, *examples[0]]
        labels = [*labels, *examples[1]]
    _fit(model, texts, label_array(list(labels)), dict(zip(POOLS, (source_pool, target_pool), strict=True)))
    return model


def _parts(value: Any) -> Iterator[Classifier]:
    """An estimator and all those in its parameters, among them the steps that a search may swap in."""
    if isinstance(value, type | FrozenEstimator):
        return
    if isinstance(value, dict):
        value = list(value.values())
    elif hasattr(value, "get_params") and hasattr(value, "fit"):
        yield value
        value = [] if isinstance(value, Method) else list(value.get_params(deep=False).values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item)


def _wanted_by(model: Classifier) -> list[str]:
    """The pools that this model's own `fit` asks for. A user's wrapper that takes any keyword asks for its parts."""
    arguments = inspect.signature(model.fit).parameters
    takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments.values())
    is_the_users = not type(model).__module__.startswith("sklearn.") and not _slot(model)
    if takes_any and is_the_users and (isinstance(model, Method) or _any_asks(model.get_params(deep=False))):
        return list(POOLS)
    return [name for name in POOLS if name in arguments]


def _any_asks(models: object) -> bool:
    return any(map(_wanted_by, _parts(models)))


def _slot(model: Classifier) -> str | None:
    """The parameter that holds the parts which get this model's input, if it is known to have one."""
    if isinstance(model, Pipeline):
        return "steps"
    return next((name for name, kinds in WRAPPERS.items() if isinstance(model, kinds)), None)


def _reads_only_numbers(classifier: Classifier) -> bool:
    """So does each of scikit-learn's own, unless it wraps another model or ignores its input."""
    return len(list(_parts(classifier))) == 1 and not _slot(classifier) and not get_tags(classifier).no_validation


def _check(model: Classifier) -> None:
    """Refuse a model that reads no texts, or in which a part would be left without the pools that it adapts to."""
    first = model.estimator if isinstance(model, BaseSearchCV) else model
    if type(first).__module__.startswith("sklearn.") and is_classifier(first) and _reads_only_numbers(first):
        raise ValueError(
            f"{type(first).__name__} reads numbers, not texts. Put a vectoriser before it: "
            f"make_pipeline(TfidfVectorizer(), {type(first).__name__}())."
        )
    for wrapper in _parts(model):
        if _wanted_by(wrapper) or isinstance(wrapper, BaseSearchCV):
            continue
        others = {name: part for name, part in wrapper.get_params(deep=False).items() if name != _slot(wrapper)}
        for part in _parts(others):
            if _wanted_by(part) and getattr(part, "adapts", True):
                raise ValueError(
                    f"{type(wrapper).__name__} cannot hand the pools on to its {type(part).__name__}. Use a pipeline, "
                    "a union, a vote, a stack or a search, or give the wrapper's fit the arguments source_unlabeled "
                    "and target_unlabeled."
                )


def _fit(model: Classifier, inputs: Inputs, labels: np.ndarray, pools: Pools) -> None:
    slot = _slot(model)
    if not slot or not _any_asks(model):
        model.fit(inputs, labels, **{name: pools[name] for name in _wanted_by(model)})
    elif isinstance(model, Pipeline):
        _fit_pipeline(model, inputs, labels, pools)
    else:
        _fit_wrapper(model, slot, inputs, labels, pools)


def _fit_pipeline(pipeline: Pipeline, inputs: Inputs, labels: np.ndarray, pools: Pools) -> None:
    """The pools pass through the same steps as the labeled texts, for as long as a later step wants them."""
    steps = [step for _, step in pipeline.steps if step not in (None, "passthrough")]
    for position, step in enumerate(steps[:-1]):
        _fit(step, inputs, labels, pools)
        inputs = step.transform(inputs)
        if _any_asks(steps[position + 1 :]):
            pools = {name: pool if _is_empty(pool) else step.transform(pool) for name, pool in pools.items()}
    _fit(steps[-1], inputs, labels, pools)


def _is_empty(pool: Inputs) -> bool:
    return isinstance(pool, list) and not pool


class _WithPools:
    """Stands in for a model inside a wrapper, and brings the pools to each of its fits. The wrapper never sees them."""

    def __init__(self, model: Classifier, pools: Pools) -> None:
        self._model = model
        self._pools = pools

    def __getattr__(self, name: str) -> Any:
        if name == "_model":  # while it is being unpickled
            raise AttributeError(name)
        return getattr(self._model, name)

    def __sklearn_clone__(self) -> "_WithPools":
        return _WithPools(clone(self._model), self._pools)

    def __deepcopy__(self, memo: object) -> Classifier:
        """A copy of the fitted wrapper has the model itself in this one's place."""
        return self._model

    def set_params(self, **parameters: object) -> Self:
        self._model.set_params(**parameters)
        return self

    def fit(self, inputs: Inputs, labels: np.ndarray) -> Self:
        _fit(self._model, inputs, labels, self._pools)
        return self

    def fit_transform(self, inputs: Inputs, labels: np.ndarray) -> Matrix:
        return self.fit(inputs, labels).transform(inputs)


def _fit_wrapper(wrapper: Classifier, slot: str, inputs: Inputs, labels: np.ndarray, pools: Pools) -> None:
    inside = getattr(wrapper, slot)
    draft = copy.copy(wrapper)
    if slot == "estimator":
        setattr(draft, slot, _WithPools(inside, pools))
    else:
        setattr(draft, slot, [(name, _WithPools(part, pools) if _any_asks(part) else part) for name, part in inside])
    draft.fit(inputs, labels)
    vars(wrapper).update(copy.deepcopy(vars(draft)))
