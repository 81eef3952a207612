"""A source and a target to explore."""

import copy
import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from workbench.aliases import Classifier, Label, recorded
from workbench.corpora.catalogue import Seen, as_domain
from workbench.corpora.domain import Domain, as_target
from workbench.corpora.origin import rows_of
from workbench.features.folds import apart, split, take
from workbench.features.problem import Problem, encode_labels, label_array
from workbench.features.text import Tokenizer
from workbench.methods import available_methods, estimators, pools
from workbench.methods.base import LARGE_PARAMETERS, checksums
from workbench.pair.models import ModelLike, Models, NamedModel, Recent, new_key
from workbench.pair.scoring import NoTargetLabels, accuracy_rows

P = ParamSpec("P")
R = TypeVar("R")
LabeledTexts = tuple[list[str], list[Label]]
MOST_RESULTS = 6  # of each function, that a pair holds in memory


@dataclass
class _Split:
    """A pair's texts as they were at one time, and all that has been computed from them."""

    made_from: list[object]
    training: LabeledTexts
    development: LabeledTexts
    key: str = field(default_factory=new_key)
    results: dict[Callable, Recent] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"results": {}}


def held(function: Callable[Concatenate["Pair", P], R]) -> Callable[Concatenate["Pair", P], R]:
    """Let a pair hold the last few results of a function of it, of fitted models and of plain values.

    They are shared, so they must not be changed. A result that depends on a user's function is not held.
    """

    @functools.wraps(function)
    def holding(pair: "Pair", /, *arguments: P.args, **options: P.kwargs) -> R:
        given = [*arguments, *options.items()]
        if any(map(callable, [*arguments, *options.values()])):
            return function(pair, *arguments, **options)
        key: Hashable = tuple((one.key, one.title) if isinstance(one, NamedModel) else one for one in given)
        results = pair._current().results.setdefault(function, Recent())
        result = results[key] if key in results else function(pair, *arguments, **options)
        return results.use(key, result, MOST_RESULTS)

    return holding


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
        self.has_names = isinstance(source, str) and isinstance(target, str)
        self.domains = (as_domain(source), as_domain(target))  # as they were given
        self.source = self.domains[0]
        self.target = as_target(self.domains[1])
        self.fold = fold
        self.models = Models(str(self), self._fit, self._data_key)
        self._split = self._new_split()

    def __repr__(self) -> str:
        return f"{self.source.name} → {self.target.name}"

    # The texts

    def _content(self) -> list[object]:
        sides = (self.source, self.target)
        return [self.fold, *(part for side in sides for part in (side.texts, side.labels, side.unlabeled))]

    def _new_split(self) -> _Split:
        _check_pair(self.source, self.target)
        Seen.note(self.source, self.target)
        self.source = apart(self.source, self.target)
        if self.fold is None:
            training_rows, held_out_rows = np.arange(len(self.source.texts)), np.arange(0)
        else:
            training_rows, held_out_rows = split(self.source, self.fold)
        made_from = list(map(copy.copy, self._content()))
        return _Split(made_from, take(self.source, training_rows), take(self.source, held_out_rows))

    def _current(self) -> _Split:
        """If a domain has been changed in place, everything is computed again."""
        if self._split.made_from != self._content():
            self._split = self._new_split()
        return self._split

    def _data_key(self) -> str:
        return self._current().key

    @property
    def training(self) -> LabeledTexts:
        """The source's texts and labels that models are trained on."""
        return self._current().training

    @property
    def development(self) -> LabeledTexts:
        """Those that are held out."""
        return self._current().development

    @property
    def answers(self) -> np.ndarray:
        """The labels of the target's test texts."""
        if not self.target.labels:
            raise NoTargetLabels(self.target.name)
        return label_array(self.target.labels)

    def tests(self) -> dict[str, LabeledTexts]:
        """What a model can be scored on: the "source"'s development texts and the "target"'s, where there are any."""
        sides = {"source": self.development, "target": (self.target.texts, self.target.labels)}
        return {side: labeled for side, labeled in sides.items() if labeled[0]}

    def problem(self, tokenizer: Tokenizer = None) -> Problem:
        """What a method with this tokeniser learns from: the training texts and the two pools, counted."""
        return _problem(self, None if tokenizer == "words" else tokenizer)

    def summary(self) -> pd.DataFrame:
        """A column for each domain, with its labeled texts of each class, its pool, and what reading left out."""
        self._current()
        both = pd.concat([self.source.summary(), self.target.summary()], axis=1)
        return both.fillna(0).astype(int)

    def with_columns(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of texts, with the other columns of the user's files. With no "domain", they are the target's.

        If several rows of a file have the text and differ in a cell, all their values are listed.
        """
        sides = table.get("domain", pd.Series("target", table.index))
        parts = []
        for side, domain in zip(("source", "target"), self.domains, strict=True):
            if domain.origin is not None:
                texts = table.text[sides == side]
                parts.append(_cells_by_text(domain).reindex(texts).set_axis(texts.index))
        if not parts:
            return table
        others = pd.concat(parts).rename(columns={name: f"{name} (file)" for name in table})
        return recorded(table.join(others), **table.attrs)

    # The models

    def add(self, name: str, estimator: ModelLike) -> Classifier:
        """Fit a clone of any scikit-learn classifier of raw texts, offer it as `name` to every view, and return it.

        To add a model that is fitted already, and leave it so, wrap it in scikit-learn's FrozenEstimator.
        """
        self.models.add(name, estimator)
        return self.model(name)

    def keep(self, name: str, method: str, **parameters: object) -> Classifier:
        """As `add`, for a method and plain settings. Those are stored, so later notebooks on this pair have it too.

        `method` may be a kept name. It may be an added one, but such a model lasts only as long as this Pair.
        """
        self.models.keep(name, method, parameters)
        return self.model(name)

    def remove(self, name: str) -> None:
        """Forget the model that was added or kept as `name`."""
        self.models.remove(name)

    def own_names(self) -> list[str]:
        """The names of the added and kept models."""
        return self.models.own_names()

    def names(self) -> list[str]:
        """The added and kept models, then the methods."""
        return self.own_names() + available_methods()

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

    def correct(self, model: ModelLike) -> np.ndarray:
        """For each of the target's test texts, whether the model gets it right."""
        return self.answers == predictions(self, self.models.get(model))

    def held_out(self, model: ModelLike) -> np.ndarray:
        """For each of the source's development texts, whether the model is known not to have trained on it."""
        named = self.models.get(model)
        texts = self.development[0]
        trained_on = getattr(estimators.chosen(named.model), "trained_on_", None)
        if named.fitted_here or trained_on is None:
            return np.full(len(texts), named.fitted_here)
        return ~np.isin(checksums(texts), trained_on)

    def accuracies(self, *models: ModelLike) -> pd.DataFrame:
        """Each model's accuracy on the held-out source texts and, if it has labels, on the target.

        A model that was fitted elsewhere has a source row only if it is known not to have trained on those texts.

        Returns
        -------
        DataFrame
            `method`, `tested on` (source or target), `accuracy` and `texts`. `AUC` says how well the model orders the
            texts, wherever its threshold lies, and `predicted: class` is the share of the texts that it gives each
            class. If either side has unequal classes, `macro-F1`, each `recall: class` and the `majority baseline`
            follow.
        """
        named_models = self.models.get_all(models)
        scored = [(named, bool(self.held_out(named).all())) for named in named_models]
        return self.about(accuracy_rows(scored, self.tests()), "Accuracy", *named_models)

    def about(self, table: pd.DataFrame, what: str, *models: NamedModel, note: str = "") -> pd.DataFrame:
        """Record on a table what made it. That is its caption wherever it is shown, with any `note` after it."""
        titles = [model.title for model in models]
        if titles:
            what += " of " + " and ".join(titles)
        caption = ". ".join(filter(None, [f"{what}, {self}", note]))
        return recorded(table, about=caption, pair=str(self), models=titles, note=note)


@held
def _problem(pair: Pair, tokenizer: Tokenizer) -> Problem:
    texts, labels = pair.training
    classes, y = encode_labels(labels)
    return Problem(texts, y, list(pair.source.unlabeled), list(pair.target.unlabeled), tokenizer, classes)


@held
def predictions(pair: Pair, model: NamedModel) -> np.ndarray:
    """A model's answers for the target's test texts."""
    return model.predict(pair.target.texts)


def _cells_by_text(domain: Domain) -> pd.DataFrame:
    """The other columns of a domain's file, with a row for each distinct text."""
    rows = rows_of(domain, others=True).set_axis(domain.texts + domain.unlabeled).astype(object)
    rows = rows.loc[:, ~rows.columns.duplicated()]

    def listed(cells: pd.Series) -> object:
        distinct = dict.fromkeys(map(str, cells))
        return cells.iloc[0] if len(distinct) == 1 else ", ".join(distinct)

    is_repeated = rows.index.duplicated(keep=False)
    return pd.concat([rows[~is_repeated], rows[is_repeated].groupby(level=0).agg(listed)])


def _check_pair(source: Domain, target: Domain) -> None:
    if source.texts == target.texts and source.unlabeled == target.unlabeled:
        raise ValueError(f"The source and the target are the same domain ({source.name}). Pick two different ones.")
    unknown = set(target.labels) - set(source.labels)
    if source.labels and unknown:
        raise ValueError(
            f"{target.name} has classes that {source.name} lacks ({', '.join(sorted(map(str, unknown)))}). "
            "Pick two domains with the same classes, or rename the labels."
        )
