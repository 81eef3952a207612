"""A job is one cell of a table: a method, tuned and tested on one pair, fold and seed. This says what it is given."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, fields

import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.aliases import Classifier, Fields
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups
from workbench.corpora.revealed import labeled_pool, resample_pool
from workbench.experiments.worker import JobData, LabeledTexts, evaluate, plain, spellings
from workbench.features.folds import split, take
from workbench.methods import create, supported
from workbench.pair.pair import Pair
from workbench.pair.scoring import NoTargetLabels
from workbench.storage.identity import identity

CEILING = "target-labels"  # tf-idf, cross-validated on the target's own labels
CONDITION = ["source_share", "target_share", "pool_size"]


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
    grid: list[Fields] = field(default_factory=lambda: [{}])
    model: Classifier | None = field(default=None, compare=False)  # the user's own; `method` is then their name for it

    def candidates(self) -> list[Classifier]:
        """An unfitted model for each setting of the grid."""
        if self.model is not None:
            return [clone(self.model).set_params(**parameters) for parameters in self.grid]
        name = "tfidf" if self.method == CEILING else self.method
        seed = supported(name, random_state=self.seed)
        return [create(name, **seed | parameters) for parameters in self.grid]

    def record(self) -> Fields:
        """The job as it is stored. "code" is the identity of its models, their settings and the code that fits them."""
        record = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "model"}
        record["code"] = identity(self.candidates(), evaluate, opened=False) or unknown_code()
        return json.loads(json.dumps(record, default=plain))

    def version(self) -> str | None:
        """The identity of its models apart from their seeds, which the jobs of one column of a table share."""
        return identity([seeded(model, 0) for model in self.candidates()], evaluate, opened=False)

    def __str__(self) -> str:
        parts = [f"{self.method} {self.variant}".strip(), f"{self.source} → {self.target}"]
        if self.fold is not None:
            parts.append(f"fold {self.fold}")
        parts.append(f"seed {self.seed}")
        return ", ".join(parts)


def unknown_code() -> str:
    """An identity that no job will ask for, so that the result is reported but never reused."""
    return f"unknown-{uuid.uuid4().hex}"


def seeded(model: Classifier, seed: int | None) -> Classifier:
    """A clone with every `random_state` in it set to `seed`. With no seed, only those that have none are set, to 0."""
    states = {}
    for key, state in model.get_params().items():
        if key.split("__")[-1] == "random_state" and (seed is not None or state is None):
            states[key] = seed or 0
    return clone(model).set_params(**states)


def prepare(job: Job, load: Callable[[str], Domain] = load_domain) -> tuple[JobData, pd.DataFrame]:
    """What the worker gets, and the answers that stay behind.

    The answers have a line for each test text: its `row` in the target, its `label`, and a number that its copies
    share (`copy`).
    """
    is_ceiling = job.method == CEILING
    pair = Pair(load(job.source), load(job.target), None if is_ceiling else job.fold)
    source = pair.source
    target = pair.target
    if not target.texts:
        raise NoTargetLabels(target.name)

    training = pair.training
    test_rows = np.arange(len(target.texts))
    if is_ceiling:
        training_rows, test_rows = split(target, job.fold or 0)
        training = take(target, training_rows)
    test_texts, test_labels = take(target, test_rows)

    tested = set(target.texts)  # a resampled pool is drawn from the whole source again
    source_pool = [text for text in _pool(source, job.source_share, job) if text not in tested]
    target_pool = _pool(target, job.target_share, job)
    data = JobData(training, pair.development, source_pool, target_pool, _revealed(target, job), test_texts)

    spelling = spellings(training[1])
    labels = [spelling.get(label, str(label)) for label in test_labels]
    return data, pd.DataFrame({"row": test_rows, "label": labels, "copy": exact_groups(test_texts)})


def _pool(domain: Domain, share: float | None, job: Job) -> list[str]:
    if share is not None:
        return resample_pool(domain.name, share, job.pool_size, job.seed)
    return domain.unlabeled[: job.pool_size]


def _revealed(target: Domain, job: Job) -> LabeledTexts:
    """The texts of the target's pool whose labels the job may see."""
    if not job.target_labels:
        return [], []
    pool = Domain(target.name, *labeled_pool(target.name))
    order = np.random.default_rng(job.seed).permutation(len(pool.texts))
    return take(pool, order[: job.target_labels])
