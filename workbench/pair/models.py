"""The models of one pair: what each name stands for, and a fitted model for each, fitted once."""

import uuid
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from workbench.aliases import Classifier, Matrix
from workbench.features.text import Tokenizer
from workbench.methods import METHODS, create, estimators, registered_name, sklearn_models
from workbench.methods.base import Method, tokenizer_of
from workbench.pair import kept
from workbench.storage.identity import identity

T = TypeVar("T")
MOST_HELD = 12  # fitted models held in memory, beside the added ones


def new_key() -> str:
    return uuid.uuid4().hex


class Recent(OrderedDict[Hashable, T]):
    """A dictionary that keeps only the entries that were used last."""

    def use(self, key: Hashable, value: T, most: int) -> T:
        self[key] = value
        self.move_to_end(key)
        if len(self) > most:
            self.popitem(last=False)
        return value


@dataclass(frozen=True, eq=False)
class NamedModel:
    """A fitted model as the views see it. It is the pair's own copy, so it must not be changed."""

    name: str  # the user's, or the method's
    model: Any
    title: str  # for a reader, with any changed settings
    code: str  # what to write for it in a call
    fitted_here: bool = True  # the pair fitted it, so the texts that it trained on are known
    key: str = field(default_factory=new_key)  # equal for the same fit: what is computed from it is held under this

    @property
    def part(self) -> Any:
        """The method inside a search or a pipeline that has the pivots or the words, or else the model itself."""
        return sklearn_models.main_part(self.model)

    @property
    def pivots(self) -> list[str]:
        return list(getattr(self.part, "pivots_", []))

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenizer_of(self.part)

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


@dataclass
class Fit:
    """A fitted model, and what it was made from."""

    blank: Classifier
    model: Classifier
    made_from: tuple[str, str | None]  # the keys of the pair's data and of the blank's identity
    key: str = field(default_factory=new_key)

    @cached_property
    def content(self) -> str | None:
        """By this a copy that `Pair.model` handed out is recognised."""
        return identity(self.model)


class Models:
    """Turns a name or an estimator into a `NamedModel`.

    `fit` trains an estimator on the pair, in place, and `data_key` changes whenever the pair's texts do.
    """

    def __init__(self, pair_name: str, fit: Callable[[Classifier], object], data_key: Callable[[], str]) -> None:
        self.pair_name = pair_name
        self.added: dict[str, Fit] = {}
        self.watchers: list[Callable[[str], None]] = []  # each is told the name of a model that came, changed or went
        self._fit = fit
        self._data_key = data_key
        self._held: Recent[Fit] = Recent()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_held": Recent(), "watchers": []}

    # Naming them

    def own_names(self) -> list[str]:
        return list(kept.read(self.pair_name) | self.added)

    def add(self, name: str, model: ModelLike) -> None:
        _check_name(name)
        self.added[name] = self._fitted(self.blank(model))
        self._announce(name)

    def keep(self, name: str, method: str, parameters: dict[str, object]) -> None:
        blank = _changed(self.blank(method), parameters)
        if method in self.added:
            return self.add(name, blank)
        _check_name(name)
        self._fitted(blank)  # settings that cannot be fitted are not kept
        base = kept.read(self.pair_name).get(method, kept.Settings(method=method, parameters={}))
        settings = kept.Settings(method=base["method"], parameters=base["parameters"] | parameters)
        kept.change(self.pair_name, name, settings)
        self.added.pop(name, None)
        self._announce(name)

    def remove(self, name: str) -> None:
        if name not in self.own_names():
            raise ValueError(f"No model called {name!r} was added to {self.pair_name} or kept there.")
        self.added.pop(name, None)
        if name in kept.read(self.pair_name):
            kept.change(self.pair_name, name, None)
        self._announce(name)

    def _announce(self, name: str) -> None:
        for watcher in list(self.watchers):
            watcher(name)

    # Getting them

    def blank(self, model: ModelLike) -> Classifier:
        """A new, unfitted estimator with the settings of a name or a model."""
        if not isinstance(model, str):
            return unfitted(model)
        if model in self.added:
            return clone(self.added[model].blank)
        if model in METHODS:
            return create(model)
        settings = kept.read(self.pair_name).get(model)
        if settings is None:
            names = ", ".join([*self.own_names(), *METHODS])
            raise ValueError(f"There is no method called {model!r} in {self.pair_name}. Choose from {names}.")
        return create(settings["method"], **settings["parameters"])

    def _fitted(self, blank: Classifier) -> Fit:
        """A fit of the same identity that is held, or else a new one. A model with no identity is fitted every time."""
        made_from = (self._data_key(), identity(blank))
        fit = next((fit for fit in self._all_fits() if made_from[1] and fit.made_from == made_from), None)
        if fit is None:
            model = clone(blank)
            self._fit(model)
            fit = Fit(blank, model, (made_from[0], identity(blank)))  # now with the files that its code has opened
        return self._held.use(fit.key, fit, MOST_HELD)

    def _all_fits(self) -> list[Fit]:
        return [*self.added.values(), *self._held.values()]

    def _added(self, name: str) -> Fit:
        """It is fitted again if the pair's texts have changed, or its code, or a variable or a file that this reads."""
        fit = self.added[name]
        if fit.made_from != (self._data_key(), identity(fit.blank)):
            self.added[name] = self._fitted(fit.blank)
        return self.added[name]

    def get(self, model: ModelLike, /, **parameters: object) -> NamedModel:
        """The fitted model that a name or an estimator stands for, with any changed `parameters`."""
        if isinstance(model, str):
            return self._by_name(model, parameters)
        if parameters:
            return self._by_estimator(_changed(self.blank(model), parameters))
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

    def get_two(self, first: ModelLike, second: ModelLike, taken: Iterable[str] = ()) -> list[NamedModel]:
        """`get_all`, for a comparison."""
        if first is second or first == second:
            raise ValueError("Pick two different methods to compare.")
        return self.get_all([first, second], taken)

    def with_pivots(self, model: ModelLike, /, **parameters: object) -> NamedModel:
        """`get`, for a view of the pivots."""
        named = self.get(model, **parameters)
        if not named.pivots:
            raise ValueError(f"{named.title} has no pivots. The pivot profiles, SCL-MI and the autoencoders do.")
        return named

    def _by_name(self, name: str, parameters: dict[str, object]) -> NamedModel:
        blank = self.blank(name)
        own = blank.get_params()
        changes = {key: value for key, value in parameters.items() if key not in own or not _same(value, own[key])}
        if name in self.added and not changes:
            fit = self._added(name)
        else:
            fit = self._fitted(_changed(blank, changes))
        title = estimators.title(fit.model) if name in METHODS else name
        code = repr(name)
        if changes:
            settings = ", ".join(f"{key}={estimators.brief(value)}" for key, value in changes.items())
            arguments = ", ".join(f"{key}={value!r}" for key, value in changes.items())
            title = f"{title} ({settings})"
            code = f"pair.model({name!r}, {arguments})"
        return NamedModel(name, fit.model, title, code, not holds_frozen(fit.model), fit.key)

    def _by_estimator(self, model: Classifier) -> NamedModel:
        estimators.check(model)
        if _is_fitted(model):
            content = identity(model)
            alike = [fit for fit in self._all_fits() if type(fit.model) is type(model)]
            fit = next((fit for fit in alike if content and fit.content == content), None)
        else:
            fit = self._fitted(clone(model))
            model = fit.model
        is_ours = fit is not None and fit.made_from[0] == self._data_key()
        for name in reversed(self.added):
            if is_ours and fit is self.added[name]:
                return self._by_name(name, {})
        name = registered_name(model) or estimators.title(model)
        title = estimators.title(model, settings=True)
        key = fit.key if fit else content or new_key()
        return NamedModel(name, model, title, "model", is_ours and not holds_frozen(model), key)


def ignored_by(model: Classifier) -> dict[str, str]:
    return model.ignored() if isinstance(model, Method) else {}


def _changed(blank: Classifier, changes: dict[str, object]) -> Classifier:
    """A change that would have no effect is refused, or a title would name a setting that the model does not obey."""
    ignored_before = ignored_by(blank)
    for name, reason in ignored_by(blank.set_params(**changes)).items():
        if name in changes and name in ignored_before:
            raise ValueError(f"{estimators.title(blank)} cannot be given another {name}: {reason}.")
    return blank


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"A model's name comes first, and is a text such as 'mine', not {name!r}.")
    titles = {method.title.casefold() for method in METHODS.values()}
    if name.strip().casefold() in titles | set(METHODS):
        raise ValueError(f"{name!r} is the name of a method. Choose another, such as 'my {name}'.")


def _same(first: object, second: object) -> bool:
    """Whether two values are known to be the same."""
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
    return any(isinstance(part, FrozenEstimator) for part in parts)
