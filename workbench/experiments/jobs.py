"""A job is one cell of a table: a method, tuned and tested on one pair, fold and seed."""

import importlib.metadata
import platform
import threading
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from workbench.cache import fingerprint, ledger
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.revealed import labeled_pool, resample_pool
from workbench.experiments.folds import split, take
from workbench.methods import create
from workbench.methods.base import Method

CEILING = "target-labels"  # tf-idf, cross-validated on the target's own labels
LIBRARIES = ("workbench", "numpy", "scipy", "scikit-learn", "torch", "gensim")
_one_at_a_time = threading.Lock()  # PyTorch's seed belongs to the process, and a Dask worker may have many threads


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

    def candidates(self) -> Iterator[Method]:
        name = "tfidf" if self.method == CEILING else self.method
        return (create(name, **{"random_state": self.seed, **parameters}) for parameters in self.grid)

    def __str__(self) -> str:
        fold = "" if self.fold is None else f", fold {self.fold}"
        return f"{f'{self.method} {self.variant}'.strip()}, {self.source} → {self.target}{fold}, seed {self.seed}"


@dataclass
class Inputs:
    """All that a worker gets. The labels of `test` are not among it."""

    training: tuple[list[str], list[Any]]
    development: tuple[list[str], list[Any]]
    source_pool: list[str]
    target_pool: list[str]
    target_examples: tuple[list[str], list[Any]]
    test: list[str]

    def fit(self, model: Method) -> Method:
        return model.fit(*self.training, self.source_pool, self.target_pool, target_examples=self.target_examples)

    def checksums(self) -> dict[str, str]:
        return {name: fingerprint(part) for name, part in vars(self).items()}


@dataclass
class Result:
    record: dict[str, Any]  # the job, the chosen parameters, checksums, versions and time
    predictions: pd.DataFrame  # a row for each test text


def check_pair(source: Domain, target: Domain) -> None:
    if source.name == target.name or (source.texts == target.texts and source.unlabeled == target.unlabeled):
        raise ValueError(f"The source and the target are the same domain ({source.name}). Pick two different ones.")
    if unknown := set(target.labels) - set(source.labels) if source.labels else set():
        raise ValueError(
            f"{target.name} has classes that {source.name} lacks ({', '.join(sorted(map(str, unknown)))}). "
            "Pick two domains with the same classes, or rename the labels."
        )


def _pool(domain: Domain, share: float | None, job: Job) -> list[str]:
    if share is not None:
        return resample_pool(domain.name, share, job.pool_size, job.seed)
    return domain.unlabeled[: job.pool_size]


def prepare(job: Job, load: Callable[[str], Domain] = load_domain) -> tuple[Inputs, pd.DataFrame]:
    """The worker's inputs, and the answers that stay behind."""
    source, target = load(job.source), load(job.target)
    check_pair(source, target)
    if not target.texts:
        raise ValueError(f"{target.name} has no labeled texts to test on. Use `workbench adapt` to predict its pool.")
    if job.method == CEILING:
        rows, test = split(target, job.fold or 0)
        training, development = take(target, rows), take(target, [])
    else:
        rows, held = (np.arange(len(source.texts)), np.arange(0)) if job.fold is None else split(source, job.fold)
        training, development, test = take(source, rows), take(source, held), np.arange(len(target.texts))
    examples: tuple[list[str], list[Any]] = ([], [])
    if job.target_labels:
        revealed = Domain(target.name, *labeled_pool(target.name))
        examples = take(revealed, np.random.default_rng(job.seed).permutation(len(revealed.texts))[: job.target_labels])
    pools = _pool(source, job.source_share, job), _pool(target, job.target_share, job)
    texts, labels = take(target, test)
    answers = pd.DataFrame({"row": test, "label": list(map(str, labels))})
    return Inputs(training, development, *pools, examples, texts), answers


def evaluate(job: Job, inputs: Inputs) -> Result:
    """Fit each candidate, keep the first that is best on the source's development texts, and predict with it."""
    with _one_at_a_time, threadpool_limits(1), ledger() as whole:
        trials: list[dict[str, Any]] = []
        for parameters, candidate in zip(job.grid, job.candidates(), strict=True):
            with ledger() as book:
                inputs.fit(candidate)
                seconds = book.seconds()
            accuracy = float(candidate.score(*inputs.development)) if inputs.development[0] else None
            if not trials or (accuracy or 0) > max(trial["development"] or 0 for trial in trials):
                model, chosen = candidate, len(trials)
            trials.append({"parameters": parameters, "development": accuracy, "seconds": seconds})
        probabilities = model.predict_proba(inputs.test)
        columns: dict[str, Any] = {"predicted": list(map(str, model.classes_[probabilities.argmax(axis=1)]))}
        columns |= {f"p({label})": probabilities[:, i] for i, label in enumerate(model.classes_)}
        columns |= {f"after {name}": staged[:, -1] for name, staged in model.staged_predict_proba(inputs.test).items()}
    record = {
        "job": asdict(job),
        "trials": trials,
        "chosen": chosen,
        "parameters": model.get_params(deep=False),
        "measurements": getattr(model, "measurements_", {}),
        "computed_stages": whole.computed,
        "versions": {"python": platform.python_version()}
        | {name: importlib.metadata.version(name) for name in LIBRARIES},
    }
    return Result(record, pd.DataFrame(columns))
