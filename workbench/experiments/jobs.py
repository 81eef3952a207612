"""A job is one cell of a table: a method, tuned and tested on one pair, fold and seed."""

import importlib.metadata
import json
import platform
import threading
import uuid
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.revealed import labeled_pool, resample_pool
from workbench.features.folds import split, take
from workbench.features.problem import label_array
from workbench.methods import create, estimators, supported
from workbench.methods.base import Method
from workbench.pair.pair import Pair
from workbench.storage.cache import ledger
from workbench.storage.folders import version
from workbench.storage.identity import NoFingerprint, fingerprint, is_installed

CEILING = "target-labels"  # tf-idf, cross-validated on the target's own labels
LIBRARIES = ("numpy", "scipy", "scikit-learn", "torch", "gensim")
_one_at_a_time = threading.Lock()  # PyTorch's seed belongs to the process, and a Dask worker may have many threads


def plain(value: Any) -> Any:
    """A parameter as JSON: a list of pivots whole, and other objects in a few words."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple | np.ndarray | pd.Series):
        return list(map(plain, value))
    if isinstance(value, str | int | float | None):
        return value
    return estimators.title(value, settings=True) if hasattr(value, "get_params") else estimators.brief(value)


@dataclass(frozen=True)
class Job:
    method: str
    source: str
    target: str
    fold: int | None = 0  # None trains on every labeled text, and leaves none to tune on
    seed: int = 0
    variant: str = ""  # tells apart jobs that differ only in their grid
    source_share: float | None = None  # resample a pool to this share of positives
    target_share: float | None = None
    pool_size: int | None = None  # cut both pools to this size
    target_labels: int = 0  # reveal this many labels of the target's pool
    grid: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    model: Any = field(default=None, compare=False)  # the user's own, unfitted; `method` is then their name for it

    def candidates(self) -> list[Any]:
        if self.model is not None:
            return [clone(self.model).set_params(**parameters) for parameters in self.grid]
        name = "tfidf" if self.method == CEILING else self.method
        return [create(name, **supported(name, random_state=self.seed) | parameters) for parameters in self.grid]

    def record(self) -> dict[str, Any]:
        """The job as it is stored. Code from outside the package stands as a digest, or as a new one if it has none."""
        record = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "model"}
        candidates = self.candidates()
        if self.model is not None or not is_installed(type(candidates[0]).__module__):
            try:
                record["code"] = fingerprint(estimators.recipe(candidates))
            except NoFingerprint:
                record["code"] = uuid.uuid4().hex
        return json.loads(json.dumps(record, default=plain))

    def __str__(self) -> str:
        fold = "" if self.fold is None else f", fold {self.fold}"
        return f"{f'{self.method} {self.variant}'.strip()}, {self.source} → {self.target}{fold}, seed {self.seed}"


@dataclass
class JobData:
    """All that a worker gets. The labels of `test` are not among it."""

    training: tuple[list[str], list[Any]]
    development: tuple[list[str], list[Any]]
    source_pool: list[str]
    target_pool: list[str]
    target_examples: tuple[list[str], list[Any]]
    test: list[str]

    def checksums(self) -> dict[str, str]:
        return {name: fingerprint(part) for name, part in vars(self).items()}


@dataclass
class Result:
    record: dict[str, Any]  # the job, the chosen parameters, checksums, versions and time
    predictions: pd.DataFrame  # a row for each test text


def _pool(domain: Domain, share: float | None, job: Job) -> list[str]:
    if share is not None:
        return resample_pool(domain.name, share, job.pool_size, job.seed)
    return domain.unlabeled[: job.pool_size]


def prepare(job: Job, load: Callable[[str], Domain] = load_domain) -> tuple[JobData, pd.DataFrame]:
    """What the worker gets, and the answers that stay behind."""
    pair = Pair(load(job.source), load(job.target), None if job.method == CEILING else job.fold)
    source, target = pair.source, pair.target
    if not target.texts:
        raise ValueError(f"{target.name} has no labeled texts to test on. Use `workbench adapt` to predict its pool.")
    training, development, test = pair.training, pair.development, np.arange(len(target.texts))
    if job.method == CEILING:
        rows, test = split(target, job.fold or 0)
        training = take(target, rows)
    examples: tuple[list[str], list[Any]] = ([], [])
    if job.target_labels:
        revealed = Domain(target.name, *labeled_pool(target.name))
        examples = take(revealed, np.random.default_rng(job.seed).permutation(len(revealed.texts))[: job.target_labels])
    tested = set(target.texts)  # a resampled pool is drawn from the whole source again
    pools = (
        [text for text in _pool(source, job.source_share, job) if text not in tested],
        _pool(target, job.target_share, job),
    )
    texts, labels = take(target, test)
    answers = pd.DataFrame({"row": test, "label": list(map(str, labels))})
    return JobData(training, development, *pools, examples, texts), answers


def _predictions(model: Any, texts: list[str]) -> pd.DataFrame:
    columns: dict[str, Any] = {"predicted": list(map(str, estimators.predict(model, texts)))}
    if hasattr(model, "classes_") and (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
        kind = "p" if hasattr(model, "predict_proba") else "score"
        scores = model.predict_proba(texts) if kind == "p" else estimators.scores(model, texts)
        columns |= {f"{kind}({label})": scores[:, i] for i, label in enumerate(model.classes_)}
    stages = model.staged_predict_proba(texts) if isinstance(model, Method) else {}
    return pd.DataFrame(columns | {f"after {name}": staged[:, -1] for name, staged in stages.items()})


def evaluate(job: Job, candidates: list[Any], data: JobData) -> Result:
    """Fit each candidate, keep the first that is best on the source's development texts, and predict with it."""
    with _one_at_a_time, threadpool_limits(1), ledger() as whole, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        trials: list[dict[str, Any]] = []
        for parameters, candidate in zip(job.grid, map(clone, candidates), strict=True):
            with ledger() as book:
                estimators.fit(candidate, *data.training, data.source_pool, data.target_pool, data.target_examples)
                seconds = book.seconds()
            texts, labels = data.development
            accuracy = float(np.mean(estimators.predict(candidate, texts) == label_array(labels))) if texts else None
            if not trials or (accuracy or 0) > max(trial["development"] or 0 for trial in trials):
                model, chosen = candidate, len(trials)
            trials.append({"parameters": parameters, "development": accuracy, "seconds": seconds})
        predictions = _predictions(model, data.test)
    record = {
        "trials": trials,
        "chosen": chosen,
        "parameters": {name: plain(value) for name, value in candidates[chosen].get_params(deep=False).items()},
        "measurements": getattr(model, "measurements_", {}),
        "warnings": sorted({str(warning.message) for warning in caught if issubclass(warning.category, UserWarning)}),
        "computed_stages": whole.computed,
        "versions": {"python": platform.python_version(), "workbench": version()}
        | {name: importlib.metadata.version(name) for name in LIBRARIES},
    }
    return Result(record, predictions)
