"""The user's own experiment: their models over several pairs, seeds and folds."""

import itertools
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from workbench import progress
from workbench.aliases import Classifier
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.experiments.comparison import Comparison, check_baseline
from workbench.experiments.jobs import CEILING, Job, seeded
from workbench.experiments.plans import Names, parse_pair
from workbench.experiments.runner import execute
from workbench.experiments.runs import Run
from workbench.experiments.worker import Result
from workbench.methods import create, estimators
from workbench.pair.models import ModelLike, unfitted
from workbench.pair.pair import Pair

PairLike: TypeAlias = Pair | str | Sequence[str | Domain]
MOST_FAILURES_SHOWN = 5


def compare(
    models: Mapping[str, ModelLike],
    pairs: Iterable[PairLike],
    seeds: Iterable[int] | None = None,
    folds: Iterable[int | None] | None = None,
    *,
    baseline: str | None = None,
    name: str | Path = "compare",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Fit each model on each pair, seed and fold, and test it on the target.

    Each fit is stored as it ends. It is done again only if its data, its settings, its code or a file that it names
    has changed.

    Parameters
    ----------
    models : dict
        A name for each model. A model is any scikit-learn classifier of raw texts, or a method's name.
    pairs : list
        Each is a `Pair`, a text such as "books:kitchen", or two names or `Domain`s.
    seeds : list of int, optional
        Each is given to every `random_state` in a model. By default the models keep their own.
    folds : list, optional
        Which fifths of the source to hold out in turn; None among them trains on all of it. By default a `Pair`
        keeps its own fold, and other pairs have fold 0.
    baseline : str, optional
        The model that the others are tested against; by default the first.
    name : str or Path
        The run, or the folder, that stores the fits.
    workers : int, optional
        How many processes fit at once; by default one for each core.
    scheduler : str, optional
        The address of a Dask scheduler whose workers fit instead.

    Returns
    -------
    Comparison
    """
    if not isinstance(models, Mapping) or not all(isinstance(key, str) and key != CEILING for key in models):
        raise TypeError('models is a dictionary of names and models, such as {"mine": wb.AESCL(), "usual": "ae-scl"}.')
    setup = Setup(pairs, seeds, folds)
    blanks = {key: setup.blank(model) for key, model in models.items()}
    if not blanks:
        raise ValueError("Give at least one model.")
    baseline = baseline or next(iter(blanks))
    check_baseline(baseline, list(blanks))
    listed = ", ".join(f"{key!r}: {estimators.title(model, settings=True)}" for key, model in blanks.items())
    command = f"wb.compare({{{listed}}}, {setup})"
    return setup.run(blanks, command, name, workers, scheduler).against(baseline)


class Setup:
    """The pairs, seeds and folds of an experiment, as the user gave them."""

    def __init__(
        self, pairs: Iterable[PairLike], seeds: Iterable[int] | None, folds: Iterable[int | None] | None
    ) -> None:
        self.given = [pairs] if isinstance(pairs, str | Pair) else list(pairs)
        self.seeds = None if seeds is None else list(dict.fromkeys(map(int, seeds)))
        self.domains: dict[str, Domain] = {}
        self.folds: dict[Names, list[int | None]] = {}  # of each pair
        asked_folds = None if folds is None else list(folds)
        if not self.given or self.seeds == [] or asked_folds == []:
            raise ValueError("Give at least one pair, one seed and one fold.")
        for pair in self.given:
            source, target = _sides(pair)
            names = (self._name(source), self._name(target))
            own_fold = pair.fold if isinstance(pair, Pair) else 0
            so_far = self.folds.get(names, [])
            self.folds[names] = list(dict.fromkeys(so_far + (asked_folds or [own_fold])))
        if len({len(own) for own in self.folds.values()}) > 1:
            raise ValueError("Some pairs are given with more folds than others. Give each pair once, and use folds=.")

    def __str__(self) -> str:
        folds = list(self.folds.values())
        is_shared = all(own == folds[0] for own in folds)
        return f"pairs={list(self.folds)}, seeds={self.seeds}, folds={folds[0] if is_shared else folds}"

    def _name(self, side: str | Domain) -> str:
        """Hold a domain under its name. Different domains of one name are numbered."""
        domain = load_domain(side) if isinstance(side, str) else side
        name = domain.name
        number = 2
        while name in self.domains and self.domains[name] != replace(domain, name=name):
            name = f"{domain.name} ({number})"
            number += 1
        self.domains[name] = replace(domain, name=name)
        return name

    def blank(self, model: ModelLike) -> Classifier:
        """An unfitted estimator. A name may also be one that was added to a given `Pair`, or kept there."""
        if not isinstance(model, str):
            return unfitted(model)
        for pair in self.given:
            if isinstance(pair, Pair) and model in pair.own_names():
                return pair.models.blank(model)
        return create(model)

    def run(
        self, models: dict[str, Classifier], command: str, name: str | Path, workers: int | None, scheduler: str | None
    ) -> Comparison:
        """Fit and test the models, or take their stored results."""
        seeds: Sequence[int | None] = self.seeds or [None]
        jobs = []
        for (source, target), folds in self.folds.items():
            for fold, seed, key in itertools.product(folds, seeds, models):
                jobs.append(Job(key, source, target, fold, seed or 0, model=seeded(models[key], seed)))
        load = self.domains.__getitem__
        with progress.terminal_bars():
            run = execute(jobs, name, workers=workers, scheduler=scheduler, load=load, preset="", command=command)
        _report_trouble(run, len(jobs))
        results = [Result(result.record | {"command": command}, result.predictions) for result in run.given]
        n_runs = len(jobs) // (len(models) * len(self.folds))
        return Comparison(results, list(models), list(self.folds), n_runs, next(iter(models)), run.failures, run.folder)


def _sides(pair: PairLike) -> Sequence[str | Domain]:
    if isinstance(pair, Pair):
        return pair.domains
    if isinstance(pair, str):
        return parse_pair(pair)
    if isinstance(pair, Domain) or len(pair) != 2:
        raise TypeError("pairs is a list of pairs: write pairs=[(source, target)].")
    return pair


def _report_trouble(run: Run, n_jobs: int) -> None:
    """Pass on the workers' errors and warnings."""
    first_failures = itertools.islice(run.failures.items(), MOST_FAILURES_SHOWN)
    failed = "".join(f"\n{job}: {reason}" for job, reason in first_failures)
    if not run.given:
        raise ValueError(f"Every fit failed. The first were:{failed}")
    if failed:
        warnings.warn(f"{len(run.failures)} of {n_jobs} fits failed, and their cells are empty:{failed}", stacklevel=4)
    messages = {f"{result.job['method']}: {text}" for result in run.given for text in result.record["warnings"]}
    for message in sorted(messages):
        warnings.warn(message, stacklevel=4)
