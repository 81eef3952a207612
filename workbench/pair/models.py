"""The models of one pair: what each name stands for, and a fitted model for each, fitted once."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from workbench.aliases import Classifier, Matrix
from workbench.features.text import Tokenizer
from workbench.methods import METHODS, create, estimators, registered_name
from workbench.methods.base import tokenizer_of
from workbench.pair import kept
from workbench.storage.identity import identity

MOST_HELD = 12  # fitted models held in memory, beside the added ones


@dataclass(frozen=True)
class NamedModel:
    """A fitted model as the views see it. It is the pair's own copy, so it must not be changed."""

    name: str  # the user's, or the method's
    model: Any
    title: str  # for a reader, with any changed settings
    code: str  # what to write for it in a call
    fitted_here: bool = True  # the pair fitted it, so the texts that it trained on are known

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenizer_of(estimators.chosen(self.model))

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return estimators.predict(self.model, texts)

    def represent(self, texts: Sequence[str]) -> Matrix:
        """Texts × dimensions."""
        vectors = estimators.represent(self.model, texts)
        if vectors is None:
            raise ValueError(
                f"{self.title} has no representation of the texts, which this view needs. "
                "Give its class a transform method, or make it a pipeline whose first steps turn texts into vectors."
            )
        return vectors


ModelLike: TypeAlias = str | Classifier | NamedModel  # what every `model` argument takes


def unfitted(model: Classifier | NamedModel) -> Classifier:
    """A new estimator with the same settings."""
    if isinstance(model, NamedModel):
        return clone(model.model)
    estimators.check(model)
    return clone(model)


class Models:
    """Turns a name or an estimator into a `NamedModel`. `fit` trains an estimator on the pair, in place."""

    def __init__(self, pair_name: str, fit: Callable[[Classifier], object]) -> None:
        self.pair_name = pair_name
        self.added: dict[str, Classifier] = {}
        self._fit = fit
        self._held: OrderedDict[str, Classifier] = OrderedDict()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_held": OrderedDict()}

    def own_names(self) -> list[str]:
        return list(kept.read(self.pair_name) | self.added)

    def blank(self, model: ModelLike) -> Classifier:
        """A new, unfitted estimator with the settings of a name or a model."""
        if not isinstance(model, str):
            return unfitted(model)
        if model in self.added:
            return clone(self.added[model])
        if model in METHODS:
            return create(model)
        settings = kept.read(self.pair_name).get(model)
        if settings is None:
            names = ", ".join([*self.own_names(), *METHODS])
            raise ValueError(f"There is no method called {model!r} in {self.pair_name}. Choose from {names}.")
        return create(settings["method"], **settings["parameters"])

    def fit_once(self, blank: Classifier) -> Classifier:
        """Fit an estimator, unless one of the same identity is held. One with no identity is fitted every time."""
        key = identity(blank)
        if key is not None and key in self._held:
            self._held.move_to_end(key)
            return self._held[key]
        self._fit(blank)
        if key is not None:
            self._held[key] = blank
        if len(self._held) > MOST_HELD:
            self._held.popitem(last=False)
        return blank

    def get(self, model: ModelLike, /, **parameters: object) -> NamedModel:
        """The fitted model that a name or an estimator stands for, with any changed `parameters`."""
        if isinstance(model, str):
            return self._by_name(model, parameters)
        if parameters:
            return self._by_estimator(self.blank(model).set_params(**parameters))
        if isinstance(model, NamedModel):
            return model
        return self._by_estimator(model)

    def get_all(self, models: Iterable[ModelLike], taken: Iterable[str] = ()) -> list[NamedModel]:
        """`get` for each, under names that differ from each other and from those `taken`."""
        named_models = [self.get(model) for model in models]
        names = [named.name for named in named_models]
        used = set(taken)
        distinct = []
        for named in named_models:
            base = named.title if names.count(named.name) > 1 else named.name
            suffix = ""
            number = 2
            while base + suffix in used:
                suffix = f" ({number})"
                number += 1
            used.add(base + suffix)
            distinct.append(replace(named, name=base + suffix, title=named.title + suffix))
        return distinct

    def _by_name(self, name: str, parameters: dict[str, Any]) -> NamedModel:
        blank = self.blank(name)
        own = blank.get_params()
        changes = {key: value for key, value in parameters.items() if key not in own or not _same(value, own[key])}
        if name in self.added and not changes:
            model = self.added[name]
        else:
            model = self.fit_once(blank.set_params(**changes))
        title = estimators.title(model) if name in METHODS else name
        if not changes:
            return NamedModel(name, model, title, repr(name), not holds_frozen(model))
        settings = ", ".join(f"{key}={estimators.brief(value)}" for key, value in changes.items())
        arguments = ", ".join(f"{key}={value!r}" for key, value in changes.items())
        code = f"pair.model({name!r}, {arguments})"
        return NamedModel(name, model, f"{title} ({settings})", code, not holds_frozen(model))

    def _by_estimator(self, model: Classifier) -> NamedModel:
        estimators.check(model)
        fitted_here = not _is_fitted(model)
        if fitted_here:
            model = self.fit_once(clone(model))
        for name in reversed(self.added):
            if _same(model, self.added[name]):
                return self._by_name(name, {})
        if not fitted_here:  # it may be a copy that `Pair.model` handed out
            fitted_here = any(_same(model, held) for held in self._held.values())
        name = registered_name(model) or estimators.title(model)
        title = estimators.title(model, settings=True)
        return NamedModel(name, model, title, "model", fitted_here and not holds_frozen(model))


def _same(first: object, second: object) -> bool:
    """Whether two values are known to be the same. Fitted models must also have learned the same."""
    if first is second:
        return True
    if type(first) is not type(second):
        return False
    key = identity(first)
    return key is not None and key == identity(second)


def _is_fitted(model: Classifier) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def holds_frozen(model: Classifier) -> bool:
    """Whether a part of the model came fitted, on texts that the pair knows nothing of."""
    parts = [model, *model.get_params().values()]
    return any(type(part).__name__ == "FrozenEstimator" for part in parts)
