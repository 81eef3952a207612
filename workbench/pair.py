"""A source and a target to explore, and the named models that are fitted on them."""

import copy
import itertools
import json
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import precision_recall_fscore_support
from sklearn.utils.validation import check_is_fitted

from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.joining import rows_of
from workbench.features.folds import apart, split, take
from workbench.features.problem import Problem, encode_labels, label_array
from workbench.features.text import Tokenizer
from workbench.files import user_path, write_atomically
from workbench.fingerprints import NoFingerprint, fingerprint
from workbench.methods import METHODS, available_methods, create, estimators, registered_name
from workbench.methods.base import checksums, tokenizer_of

HELD = 12  # fitted models held in memory, beside the added ones
FORMAT = 1  # of the file of kept models


@dataclass(frozen=True)
class Fitted:
    """A model as the views see it. It is the pair's own, so it must not be changed."""

    name: str  # the user's, or the method's
    model: Any
    title: str  # for a reader, with any changed settings
    code: str  # what to write for it in a call

    @property
    def tokenizer(self) -> Tokenizer:
        return tokenizer_of(estimators.chosen(self.model))

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return estimators.predict(self.model, texts)

    def represent(self, texts: Sequence[str]) -> Any:
        if (vectors := estimators.represent(self.model, texts)) is None:
            raise ValueError(
                f"{self.title} has no representation of the texts, which this view needs. "
                "Give its class a transform method, or make it a pipeline whose first steps turn texts into vectors."
            )
        return vectors


def _check_pair(source: Domain, target: Domain) -> None:
    if source.name == target.name or (source.texts == target.texts and source.unlabeled == target.unlabeled):
        raise ValueError(f"The source and the target are the same domain ({source.name}). Pick two different ones.")
    if unknown := set(target.labels) - set(source.labels) if source.labels else set():
        raise ValueError(
            f"{target.name} has classes that {source.name} lacks ({', '.join(sorted(map(str, unknown)))}). "
            "Pick two domains with the same classes, or rename the labels."
        )


def class_scores(labels: Sequence[Any], predicted: Sequence[Any]) -> dict[str, float]:
    """What accuracy hides if the classes are unequal, one being a quarter larger than another. Otherwise nothing."""
    classes, numbers = np.unique(np.array([*map(str, labels), *map(str, predicted)]), return_inverse=True)
    truth, guess = numbers[: len(labels)], numbers[len(labels) :]
    present, sizes = np.unique(truth, return_counts=True)
    if sizes.max() < 1.25 * sizes.min():
        return {}
    _, recall, f1, _ = precision_recall_fscore_support(truth, guess, labels=present, zero_division=0)
    recalls = {f"recall: {label}": value for label, value in zip(classes[present], recall, strict=True)}
    return {"macro-F1": f1.mean(), **recalls, "majority baseline": sizes.max() / len(truth)}


def _key(model: Any) -> str | None:
    with suppress(NoFingerprint):
        return fingerprint(estimators.recipe(clone(model)))
    return None


class Pair:
    """Models train on one fold of the source, as in the benchmark. The target's labels are only ever scored against.

    With `fold=None` they train on all of it. Copies of the target's test texts are removed from the source.

    >>> from sklearn.feature_extraction.text import TfidfVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.svm import LinearSVC
    >>> pair = Pair("synthetic/novels", "synthetic/gadgets")
    >>> svm = pair.add("svm", make_pipeline(TfidfVectorizer(), LinearSVC()))
    >>> pair.accuracies("svm", "no-da").method.tolist()
    ['svm', 'svm', 'no-da', 'no-da']
    """

    def __init__(self, source: Domain | str, target: Domain | str, fold: int | None = 0) -> None:
        self._has_names = isinstance(source, str) and isinstance(target, str)
        source, self.target = (load_domain(side) if isinstance(side, str) else side for side in (source, target))
        self.domains = source, self.target  # as they were given
        _check_pair(source, self.target)
        self.source, self.fold = apart(source, self.target), fold
        rows = (np.arange(len(self.source.texts)), np.arange(0)) if fold is None else split(self.source, fold)
        self.training, self.development = (take(self.source, part) for part in rows)
        self.watchers: list[Callable[[str], None]] = []  # each is told the name of a model that came, changed or went
        self._added: dict[str, Any] = {}
        self._held: dict[str, Any] = {}
        self._problems: dict[str, Problem] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"watchers": [], "_held": {}, "_problems": {}}

    def __repr__(self) -> str:
        return f"{self.source.name} → {self.target.name}"

    def summary(self) -> pd.DataFrame:
        return pd.concat([self.source.summary(), self.target.summary()], axis=1).fillna(0).astype(int)

    def code(self, *models: Fitted) -> str:
        """The call that makes this pair with these models in another notebook. Empty if one call cannot."""
        if not self._has_names or any(model.name in self._added or model.code == "model" for model in models):
            return ""
        return f"wb.Pair({self.source.name!r}, {self.target.name!r}{f', fold={self.fold}' * (self.fold != 0)})"

    def with_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of texts, with the other columns of the user's files. With no "domain", they are the target's."""
        sides, parts = table.get("domain", pd.Series("target", table.index)), []
        for side, domain in zip(("source", "target"), self.domains, strict=True):
            if domain.origin:
                texts, rows = table.text[sides == side], rows_of(domain, others=True)
                rows = rows.set_axis(domain.texts + domain.unlabeled).loc[:, ~rows.columns.duplicated()]
                parts.append(rows[~rows.index.duplicated()].reindex(texts).set_axis(texts.index).astype(object))
        return table.join(pd.concat(parts), rsuffix=" (file)") if parts else table

    def problem(self, tokenizer: Tokenizer = None) -> Problem:
        """What a method with this tokeniser learns from."""
        classes, y = encode_labels(self.training[1])
        problem = Problem(self.training[0], y, self.source.unlabeled, self.target.unlabeled, tokenizer, classes)
        return problem if callable(tokenizer) else self._problems.setdefault(tokenizer or "words", problem)

    # Naming models

    def add(self, name: str, estimator: Any) -> Any:
        """Fit a clone of any scikit-learn classifier of raw texts, and offer it as `name` to every view of this pair.

        To add a model that is fitted already, and leave it so, wrap it in scikit-learn's FrozenEstimator.
        """
        self._check_name(name)
        self._added[name] = self._fit(self.unfitted(estimator))
        self._announce(name)
        return self.model(name)

    def keep(self, name: str, method: str, **parameters: Any) -> Any:
        """As `add`, for a method and plain settings. Those are stored, so later notebooks on this pair have it too.

        `method` may be a kept name. It may be an added one, but such a model lasts only as long as this Pair.
        """
        if method in self._added:
            return self.add(name, self.unfitted(method).set_params(**parameters))
        self._check_name(name)
        self._fit(self.unfitted(method).set_params(**parameters))
        if base := self._kept().get(method):
            method, parameters = base["method"], base["parameters"] | parameters
        self._store(self._kept() | {name: {"method": method, "parameters": parameters}})
        self._added.pop(name, None)
        self._announce(name)
        return self.model(name)

    def remove(self, name: str) -> None:
        """Forget a model that was added or kept."""
        if name not in self.own_names():
            raise ValueError(f"No model called {name!r} was added to {self} or kept there.")
        self._added.pop(name, None)
        if (kept := self._kept()).pop(name, None):
            self._store(kept)
        self._announce(name)

    def own_names(self) -> list[str]:
        return list(self._kept() | self._added)

    def names(self) -> list[str]:
        """The added and kept models, then the methods."""
        return self.own_names() + available_methods()

    def _check_name(self, name: str) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"A model's name comes first, and is a text such as 'mine', not {name!r}.")
        if name in METHODS:
            raise ValueError(f"{name!r} is the name of a method. Choose another, such as 'my {name}'.")

    def _announce(self, name: str) -> None:
        for watcher in list(self.watchers):
            watcher(name)

    def _kept(self) -> dict[str, dict[str, Any]]:
        if not (path := user_path("models", str(self), ".json")).exists():
            return {}
        try:
            content = json.loads(path.read_bytes())
            if content["format"] <= FORMAT:
                return content["models"]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is damaged. Mend or delete it, and keep the models again.") from error
        raise ValueError(f"{path} was written by a newer workbench. Upgrade to open it.")

    def _store(self, models: dict[str, dict[str, Any]]) -> None:
        def plain(value: Any) -> Any:
            if not hasattr(value, "tolist"):
                raise TypeError(f"Only numbers, texts and lists can be kept, not {estimators.brief(value)}. Use add.")
            return value.tolist()

        content = json.dumps({"format": FORMAT, "name": str(self), "models": models}, default=plain)
        write_atomically(user_path("models", str(self), ".json"), content.encode())

    # Getting models

    def unfitted(self, model: Any) -> Any:
        """A new estimator with the settings of a name or a model."""
        if isinstance(model, str) and model not in self._added:
            if model in METHODS:
                return create(model)
            if model not in (kept := self._kept()):
                raise ValueError(
                    f"There is no method called {model!r} in {self}. Choose from {', '.join(self.names())}."
                )
            return create(kept[model]["method"], **kept[model]["parameters"])
        estimators.check(model := self._added[model] if isinstance(model, str) else model)
        return clone(model)

    def _fit(self, model: Any) -> Any:
        """Once for each recipe, which covers the user's own code too. One that cannot be told is fitted every time."""
        if (key := _key(model)) not in self._held:
            estimators.fit(model, *self.training, self.source.unlabeled, self.target.unlabeled)
            self._check_unseen(model)
        if key:
            model = self._held.pop(key, model)
            self._held = dict([*self._held.items(), (key, model)][-HELD:])
        return model

    def _check_unseen(self, model: Any) -> None:
        trained_on = getattr(estimators.chosen(model), "trained_on_", [])
        for side, texts in (("held-out source", self.development[0]), ("target test", self.target.texts)):
            if seen := np.isin(checksums(texts), trained_on).sum():
                message = (
                    f"{estimators.title(model)} was trained on {seen:,} of the {len(texts):,} {side} texts of {self}"
                )
                warnings.warn(f"{message}, so its figures there are too good. pair.add refits it.", stacklevel=4)

    def fitted(self, model: Any, /, **parameters: Any) -> Fitted:
        """As `model`, but the pair's own copy, with its name."""
        if isinstance(model, Fitted) and not parameters:
            return model
        if isinstance(model, str):
            unfitted = self.unfitted(model)
            own = unfitted.get_params()
            given = {k: v for k, v in parameters.items() if not (isinstance(v, str | int | float) and v == own.get(k))}
            found = (
                self._added[model] if model in self._added and not given else self._fit(unfitted.set_params(**given))
            )
            settings = ", ".join(f"{name}={estimators.brief(value)}" for name, value in given.items())
            title = (estimators.title(found) if model in METHODS else model) + f" ({settings})" * bool(given)
            written = "".join(f", {name}={value!r}" for name, value in given.items())
            return Fitted(model, found, title, f"pair.model({model!r}{written})" if given else repr(model))
        estimators.check(model := model.model if isinstance(model, Fitted) else model)
        try:
            check_is_fitted(clone(model) if parameters else model)
            self._check_unseen(model)
        except NotFittedError:
            model = self._fit(clone(model).set_params(**parameters))
        added = [name for name, other in self._added.items() if type(other) is type(model)]
        if added and (key := _key(model)) and (same := [name for name in added if _key(self._added[name]) == key]):
            return Fitted(same[-1], model, same[-1], repr(same[-1]))
        return Fitted(registered_name(model) or estimators.title(model), model, estimators.title(model, True), "model")

    def several(self, models: Iterable[Any], taken: Iterable[str] = ()) -> list[Fitted]:
        """Each of them `fitted`, under names that differ from each other and from those `taken`."""
        found, used = list(map(self.fitted, models)), set(taken)
        names = [one.name for one in found]
        for i, one in enumerate(found):
            base = name = one.title if names.count(one.name) > 1 else one.name
            for number in range(2, len(used) + 3):
                name = f"{base} ({number})" if name in used else name
            used.add(name)
            found[i] = replace(one, name=name, title=one.title + name.removeprefix(base))
        return found

    def model(self, method: Any, **parameters: Any) -> Any:
        """A fitted model, from an added name, a method's name or a model, with any changed `parameters`.

        Nothing is fitted twice. What you get is a copy, so changing it changes no view.
        """
        model = self.fitted(method, **parameters).model
        vectors = getattr(model, "vectors", None)  # they may fill gigabytes
        return model if model is method else copy.deepcopy(model, {id(vectors): vectors})

    # Scoring them

    @property
    def answers(self) -> np.ndarray:
        """The labels of the target's test texts."""
        if not self.target.labels:
            raise ValueError(
                f"{self.target.name} has no labeled texts to score against. Notebook 10 works without any."
            )
        return label_array(self.target.labels)

    def correct(self, model: Any) -> np.ndarray:
        return self.answers == self.fitted(model).predict(self.target.texts)

    def accuracies(self, *models: Any) -> pd.DataFrame:
        """On the source's development texts and, if it has labels, on the target; with `class_scores`."""
        tests = {"source": self.development, "target": (self.target.texts, self.target.labels)}
        found, rows = self.several(models), []
        for one, (side, (texts, labels)) in itertools.product(found, tests.items()):
            if texts:
                predicted = one.predict(texts)
                scored = {"accuracy": np.mean(predicted == label_array(labels)), "texts": len(texts)}
                rows.append({"method": one.name, "tested on": side} | scored | class_scores(labels, predicted.tolist()))
        return self.about(pd.DataFrame(rows), "Accuracy", *found)

    def about(self, table: pd.DataFrame, what: str, *models: Fitted) -> pd.DataFrame:
        """Note on a table what made it. That is its caption wherever it is shown."""
        by = f" of {' and '.join(model.title for model in models)}" * bool(models)
        table.attrs |= {"pair": str(self), "about": f"{what}{by}, {self}"}
        return table
