"""A source and a target to explore, with the models fitted on them so far."""

from typing import Any

import numpy as np
import pandas as pd

from workbench.cache import fingerprint
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.experiments.folds import split, take
from workbench.experiments.jobs import check_pair
from workbench.methods import METHODS, create
from workbench.methods.base import Method, label_array

KEPT = 12  # fitted models held in memory


class Pair:
    """Models train on one fold of the source, as in the benchmark. The target's labels are only ever scored against."""

    def __init__(self, source: Domain | str, target: Domain | str, fold: int = 0) -> None:
        self.source, self.target = (load_domain(side) if isinstance(side, str) else side for side in (source, target))
        check_pair(self.source, self.target)
        self.training, self.development = (take(self.source, rows) for rows in split(self.source, fold))
        self._models: dict[str, Method] = {}

    def __repr__(self) -> str:
        return f"{self.source.name} → {self.target.name}"

    def summary(self) -> pd.DataFrame:
        return pd.concat([self.source.summary(), self.target.summary()], axis=1).fillna(0).astype(int)

    def model(self, method: str, **parameters: Any) -> Any:
        """The fitted model; asking again costs nothing."""
        model = create(method, **parameters)
        key = fingerprint(method, model.get_params())
        if key not in self._models:
            self._models[key] = model.fit(*self.training, self.source.unlabeled, self.target.unlabeled)
            self._models = dict(list(self._models.items())[-KEPT:])
        return self._models[key]

    @property
    def answers(self) -> np.ndarray:
        """The labels of the target's test texts."""
        if not self.target.labels:
            raise ValueError(
                f"{self.target.name} has no labeled texts to score against. Notebook 10 works without any."
            )
        return label_array(self.target.labels)

    def correct(self, model: Method) -> np.ndarray:
        return self.answers == model.predict(self.target.texts)

    def accuracies(self, *models: str | Method) -> pd.DataFrame:
        """On the source's development texts and, if it has labels, on the target."""
        fitted = [self.model(model) if isinstance(model, str) else model for model in models]
        names = {method: name for name, method in METHODS.items()}
        tests = {"source": self.development, "target": (self.target.texts, self.target.labels)}
        rows = [
            (names[type(model)], side, np.mean(model.predict(texts) == label_array(labels)), len(texts))
            for model in fitted
            for side, (texts, labels) in tests.items()
            if texts
        ]
        return pd.DataFrame(rows, columns=["method", "tested on", "accuracy", "texts"])
