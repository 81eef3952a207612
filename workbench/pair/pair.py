"""A source and a target to explore."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from workbench.aliases import Classifier
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.origin import rows_of
from workbench.features.folds import apart, split, take
from workbench.features.problem import Problem, encode_labels, label_array
from workbench.features.text import Tokenizer
from workbench.methods import METHODS, available_methods, estimators, pools
from workbench.methods.base import LARGE_PARAMETERS, checksums
from workbench.pair import kept
from workbench.pair.models import ModelLike, Models, NamedModel
from workbench.pair.scoring import NoTargetLabels, class_scores


class Pair:
    """Two domains, and the models that are trained on the first and tested on the second.

    The target's labels are only ever scored against. Copies of its test texts are removed from the source.

    Parameters
    ----------
    source, target : Domain or str
        A domain, or a name that `load_domain` knows.
    fold : int or None
        Which fifth of the source is held out, from 0 to 4. With None, models train on all of it.

    Examples
    --------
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
        source = load_domain(source) if isinstance(source, str) else source
        target = load_domain(target) if isinstance(target, str) else target
        _check_pair(source, target)
        self.domains = (source, target)  # as they were given
        self.source = apart(source, target)
        self.target = target
        self.fold = fold
        if fold is None:
            training_rows = np.arange(len(self.source.texts))
            held_out_rows = np.arange(0)
        else:
            training_rows, held_out_rows = split(self.source, fold)
        self.training = take(self.source, training_rows)  # (texts, labels)
        self.development = take(self.source, held_out_rows)
        self.models = Models(str(self), self._fit)
        self.watchers: list[Callable[[str], None]] = []  # each is told the name of a model that came, changed or went
        self._problems: dict[str, Problem] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"watchers": [], "_problems": {}}

    def __repr__(self) -> str:
        return f"{self.source.name} → {self.target.name}"

    def summary(self) -> pd.DataFrame:
        """A column for each domain, with its labeled texts of each class, its pool, and what reading left out."""
        both = pd.concat([self.source.summary(), self.target.summary()], axis=1)
        return both.fillna(0).astype(int)

    def code(self, *models: NamedModel) -> str:
        """The call that makes this pair with these models in another notebook. Empty if one call cannot."""
        needs_more = any(model.name in self.models.added or model.code == "model" for model in models)
        if needs_more or not self._has_names:
            return ""
        arguments = [repr(self.source.name), repr(self.target.name)]
        if self.fold != 0:
            arguments.append(f"fold={self.fold}")
        return f"wb.Pair({', '.join(arguments)})"

    def with_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of texts, with the other columns of the user's files. With no "domain", they are the target's."""
        sides = table.get("domain", pd.Series("target", table.index))
        parts = []
        for side, domain in zip(("source", "target"), self.domains, strict=True):
            if domain.origin is None:
                continue
            rows = rows_of(domain, others=True).set_axis(domain.texts + domain.unlabeled)
            rows = rows.loc[~rows.index.duplicated(), ~rows.columns.duplicated()]
            texts = table.text[sides == side]
            parts.append(rows.reindex(texts).set_axis(texts.index).astype(object))
        if not parts:
            return table
        others = pd.concat(parts).rename(columns={name: f"{name} (file)" for name in table})
        return table.join(others)

    def problem(self, tokenizer: Tokenizer = None) -> Problem:
        """What a method with this tokeniser learns from: the training texts and the two pools, counted."""
        texts, labels = self.training
        classes, y = encode_labels(labels)
        problem = Problem(texts, y, self.source.unlabeled, self.target.unlabeled, tokenizer, classes)
        if callable(tokenizer):  # its code may be edited
            return problem
        return self._problems.setdefault(tokenizer or "words", problem)

    # Naming models

    def add(self, name: str, estimator: ModelLike) -> Classifier:
        """Fit a clone of any scikit-learn classifier of raw texts, offer it as `name` to every view, and return it.

        To add a model that is fitted already, and leave it so, wrap it in scikit-learn's FrozenEstimator.
        """
        _check_name(name)
        self.models.added[name] = self.models.fit_once(self.models.blank(estimator))
        self._announce(name)
        return self.model(name)

    def keep(self, name: str, method: str, **parameters: object) -> Classifier:
        """As `add`, for a method and plain settings. Those are stored, so later notebooks on this pair have it too.

        `method` may be a kept name. It may be an added one, but such a model lasts only as long as this Pair.
        """
        blank = self.models.blank(method).set_params(**parameters)
        if method in self.models.added:
            return self.add(name, blank)
        _check_name(name)
        self.models.fit_once(blank)  # settings that cannot be fitted are not kept
        base = kept.read(str(self)).get(method, kept.Settings(method=method, parameters={}))
        kept.change(str(self), name, kept.Settings(method=base["method"], parameters=base["parameters"] | parameters))
        self.models.added.pop(name, None)
        self._announce(name)
        return self.model(name)

    def remove(self, name: str) -> None:
        """Forget the model that was added or kept as `name`."""
        if name not in self.own_names():
            raise ValueError(f"No model called {name!r} was added to {self} or kept there.")
        self.models.added.pop(name, None)
        if name in kept.read(str(self)):
            kept.change(str(self), name, None)
        self._announce(name)

    def own_names(self) -> list[str]:
        """The names of the added and kept models."""
        return self.models.own_names()

    def names(self) -> list[str]:
        """The added and kept models, then the methods."""
        return self.own_names() + available_methods()

    def _announce(self, name: str) -> None:
        for watcher in list(self.watchers):
            watcher(name)

    # Getting models

    def model(self, method: ModelLike, **parameters: object) -> Any:
        """A fitted model, from an added name, a method's name or an estimator, with any changed `parameters`.

        Nothing is fitted twice. What you get is a copy, so changing it changes no view.
        """
        model = self.models.get(method, **parameters).model
        if model is method:
            return model
        shared = [getattr(model, name, None) for name in LARGE_PARAMETERS]
        return copy.deepcopy(model, {id(part): part for part in shared if not hasattr(part, "get_params")})

    def _fit(self, model: Classifier) -> None:
        texts, labels = self.training
        pools.fit(model, texts, labels, self.source.unlabeled, self.target.unlabeled)

    # Scoring them

    @property
    def answers(self) -> np.ndarray:
        """The labels of the target's test texts."""
        if not self.target.labels:
            raise NoTargetLabels(self.target.name)
        return label_array(self.target.labels)

    def correct(self, model: ModelLike) -> np.ndarray:
        """For each of the target's test texts, whether the model gets it right."""
        return self.answers == self.models.get(model).predict(self.target.texts)

    def held_out(self, model: ModelLike) -> np.ndarray:
        """For each of the source's development texts, whether the model is known not to have trained on it."""
        named = self.models.get(model)
        texts = self.development[0]
        if named.fitted_here:
            return np.ones(len(texts), bool)
        trained_on = getattr(estimators.chosen(named.model), "trained_on_", None)
        if trained_on is None:
            return np.zeros(len(texts), bool)
        return ~np.isin(checksums(texts), trained_on)

    def accuracies(self, *models: ModelLike) -> pd.DataFrame:
        """Each model's accuracy on the held-out source texts and, if it has labels, on the target.

        A model that was fitted elsewhere has a source row only if it is known not to have trained on those texts.

        Returns
        -------
        DataFrame
            `method`, `tested on` (source or target), `accuracy` and `texts`. Unequal classes add `macro-F1`, a
            `recall: class` for each class, and the `majority baseline`.
        """
        named_models = self.models.get_all(models)
        rows = []
        for named in named_models:
            tests = {"source": self.development, "target": (self.target.texts, self.target.labels)}
            if not self.held_out(named).all():
                del tests["source"]
            for side, (texts, labels) in tests.items():
                if not texts:
                    continue
                predicted = named.predict(texts)
                accuracy = np.mean(predicted == label_array(labels))
                row = {"method": named.name, "tested on": side, "accuracy": accuracy, "texts": len(texts)}
                rows.append(row | class_scores(labels, predicted.tolist()))
        table = pd.DataFrame(rows, columns=None if rows else ["method", "tested on", "accuracy", "texts"])
        return self.about(table, "Accuracy", *named_models)

    def about(self, table: pd.DataFrame, what: str, *models: NamedModel) -> pd.DataFrame:
        """Note on a table what made it. That is its caption wherever it is shown."""
        if models:
            what += " of " + " and ".join(model.title for model in models)
        table.attrs |= {"pair": str(self), "about": f"{what}, {self}"}
        return table


def _check_pair(source: Domain, target: Domain) -> None:
    if source.texts == target.texts and source.unlabeled == target.unlabeled:
        raise ValueError(f"The source and the target are the same domain ({source.name}). Pick two different ones.")
    unknown = set(target.labels) - set(source.labels)
    if source.labels and unknown:
        raise ValueError(
            f"{target.name} has classes that {source.name} lacks ({', '.join(sorted(map(str, unknown)))}). "
            "Pick two domains with the same classes, or rename the labels."
        )


def _check_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"A model's name comes first, and is a text such as 'mine', not {name!r}.")
    if name in METHODS:
        raise ValueError(f"{name!r} is the name of a method. Choose another, such as 'my {name}'.")
