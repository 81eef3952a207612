"""What a worker does with a job: fit each candidate, choose one on source texts, and predict the test texts."""

import importlib.metadata
import platform
import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from workbench.aliases import Classifier, Fields, Label
from workbench.features.problem import label_array
from workbench.methods import estimators, pools
from workbench.methods.base import Method
from workbench.pair.models import holds_frozen
from workbench.pair.pair import LabeledTexts
from workbench.storage.cache import ledger
from workbench.storage.code import importable_name
from workbench.storage.folders import version
from workbench.storage.identity import files_opened_by, fingerprint, identity

LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "gensim", "sentence-transformers")
_one_at_a_time = threading.Lock()  # PyTorch's seed belongs to the process, and a Dask worker may have many threads


@dataclass
class JobData:
    """All that a worker gets. The labels of `test` are not among it."""

    training: LabeledTexts
    development: LabeledTexts
    source_pool: list[str]
    target_pool: list[str]
    target_examples: LabeledTexts
    test: list[str]

    def checksums(self) -> dict[str, str]:
        return {name: fingerprint(part) for name, part in vars(self).items()}


@dataclass
class Result:
    record: Fields  # the job, the chosen parameters, checksums, versions and time
    predictions: pd.DataFrame  # a row for each test text

    @property
    def job(self) -> Fields:
        return self.record["job"]

    @property
    def right(self) -> np.ndarray:
        """For each test text, whether the prediction is its label."""
        return (self.predictions["label"] == self.predictions["predicted"]).to_numpy()


def plain(value: Any) -> Any:
    """A parameter as JSON: a list of pivots whole, and other objects in a few words."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple | np.ndarray | pd.Series):
        return [plain(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "get_params") and not isinstance(value, type):
        return estimators.title(value, settings=True)
    return estimators.brief(value)


def spellings(labels: Iterable[Label]) -> dict[Label, str]:
    """How each class is written in a stored result. Labels that are equal, as 1 and 1.0 are, get one spelling."""
    return {label: str(label) for label in dict.fromkeys(labels)}


def evaluate(grid: list[Fields], candidates: list[Classifier], data: JobData) -> Result:
    """Fit each candidate, keep the first that is best on the source's development texts, and predict with it."""
    with _one_at_a_time, threadpool_limits(1), ledger() as whole, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        trials = []
        best_accuracy = -1.0
        for number, candidate in enumerate(candidates):
            model = clone(candidate)
            with ledger() as own:
                pools.fit(model, *data.training, data.source_pool, data.target_pool, data.target_examples)
                seconds = own.seconds()
            accuracy = _held_out_accuracy(model, data.development)
            trials.append({"parameters": grid[number], "development": accuracy, "seconds": seconds})
            if (accuracy or 0.0) > best_accuracy:
                best_accuracy = accuracy or 0.0
                best_model = model
                chosen = number
        predictions = _predictions(best_model, data.test, spellings(data.training[1]))
    record = {
        "trials": trials,
        "chosen": chosen,
        "parameters": {name: plain(value) for name, value in candidates[chosen].get_params(deep=False).items()},
        "measurements": getattr(best_model, "measurements_", {}),
        "warnings": sorted({str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)}),
        "computed_stages": whole.computed,
    }
    return Result(record, predictions)


def _held_out_accuracy(model: Classifier, development: LabeledTexts) -> float | None:
    texts, labels = development
    if not texts or holds_frozen(model):
        return None
    return float(np.mean(estimators.predict(model, texts) == label_array(labels)))


def _predictions(model: Classifier, texts: list[str], spelling: dict[Label, str]) -> pd.DataFrame:
    """The column `predicted`, and for each class `p(class)` or, without probabilities, `score(class)`."""
    table = pd.DataFrame({"predicted": [spelling.get(label, str(label)) for label in estimators.predict(model, texts)]})
    classes = [spelling.get(label, str(label)) for label in getattr(model, "classes_", [])]
    if classes and hasattr(model, "predict_proba"):
        table[[f"p({name})" for name in classes]] = model.predict_proba(texts)
    elif classes and hasattr(model, "decision_function"):
        table[[f"score({name})" for name in classes]] = estimators.scores(model, texts)
    if isinstance(model, Method):
        for stage, probabilities in model.staged_predict_proba(texts).items():
            table[f"after {stage}"] = probabilities[:, -1]
    return table


def imported_code(candidates: list[Classifier]) -> str | None:
    """The identity of the code that a worker imports for itself. A notebook's own classes are sent to it instead.

    It differs between client and worker if a file was edited after the client imported it.
    """
    importable: dict[str, object] = {}
    for candidate in candidates:
        for part in [candidate, *candidate.get_params().values()]:
            for code in [part, *type(part).__mro__]:
                name = importable_name(code)
                if name is not None:
                    importable[name] = code
    return identity(evaluate, [importable[name] for name in sorted(importable)], versions=False, opened=False)


def work(grid: list[Fields], candidates: list[Classifier], data: JobData) -> Result:
    """`evaluate`, with a record of the code and the libraries that did it."""
    code = imported_code(candidates)
    result = evaluate(grid, candidates, data)
    result.record["imported_code"] = code
    result.record["files"] = files_opened_by(candidates)
    result.record["versions"] = {"python": platform.python_version(), "workbench": version()} | _library_versions()
    return result


def _library_versions() -> dict[str, str]:
    return {name: one.version for name in LIBRARIES for one in importlib.metadata.distributions(name=name)}
