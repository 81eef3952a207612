"""Run a preset, and turn a run into tables."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from workbench import progress
from workbench.aliases import Fields
from workbench.experiments import provenance
from workbench.experiments import scores as scoring
from workbench.experiments.jobs import prepare
from workbench.experiments.plans import Study, parse_pair
from workbench.experiments.runner import execute
from workbench.experiments.runs import Run
from workbench.experiments.worker import Result, evaluate
from workbench.results import FOLDER, stored
from workbench.storage.writing import write_atomically
from workbench.studies import benchmark, beyond, competent, controls, encoders, scale, thesis

PRESETS = benchmark.STUDIES | controls.STUDIES | thesis.STUDIES | competent.STUDIES | scale.STUDIES
PRESETS |= encoders.STUDIES | beyond.STUDIES


def study(preset: str) -> Study:
    if preset not in PRESETS:
        raise ValueError(f"There is no preset called {preset!r}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[preset]


def run(
    preset: str = "quick",
    *,
    methods: Sequence[str] | None = None,
    pairs: Sequence[str | tuple[str, str]] | None = None,
    folds: Sequence[int] | None = None,
    seeds: Sequence[int] | None = None,
    name: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Run:
    """Run a preset, or part of it. Running it again resumes, and computes only what has changed.

    Parameters
    ----------
    preset : str
        "quick", "standard", "paper", or a study of docs/results.md.
    methods, pairs, folds, seeds : lists, optional
        Only these. A pair is written as "books:kitchen".
    name : str or Path, optional
        The run's name or folder. By default the preset's name.
    workers : int, optional
        Fits at a time. By default one for each core.
    scheduler : str, optional
        The address of a Dask scheduler to run on.

    Returns
    -------
    Run
        With its `folder` and any `failures`. `report` turns it into tables.
    """
    chosen = study(preset)
    jobs = chosen.plan(methods, pairs, folds, seeds)
    command = ["workbench", "run", "--preset", preset]
    named = [":".join(parse_pair(pair)) for pair in pairs or []]
    for flag, values in {"--methods": methods, "--pairs": named, "--folds": folds, "--seeds": seeds}.items():
        if values:
            command += [flag, ",".join(map(str, values))]
    options: Fields = {"workers": workers, "scheduler": scheduler, "load": chosen.load}
    with progress.terminal_bars():
        return execute(jobs, name or preset, **options, preset=preset, command=shlex.join(command))


@dataclass
class Report:
    """`data` is what was measured; `tables` arranges it as the papers do."""

    data: dict[str, pd.DataFrame]
    provenance: Fields

    @property
    def scores(self) -> pd.DataFrame:
        return self.data["scores"]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        preset = self.provenance.get("preset", "")
        tables = PRESETS.get(preset, Study([])).tables(self.data)
        for name, table in tables.items():
            table.attrs.setdefault("about", f"{name}, of the study “{preset}”" if preset else name)
            table.attrs["provenance"] = provenance.summarised(self.provenance)
        return {name: table for name, table in tables.items() if len(table)}

    def save(self, folder: Path) -> None:
        for name, table in self.data.items():
            write_atomically(folder / f"{name}.csv", table.to_csv(index=False, float_format="%.5g").encode())
        write_atomically(folder / "provenance.json", json.dumps(self.provenance, indent=1).encode())


def _preset_of(results: list[Result]) -> str:
    """The preset whose tables suit a run; none for a mixture of kinds.

    Release 0.1 did not record it. For its runs it is the first preset that plans jobs of all their kinds.
    """
    recorded = {result.record.get("preset") for result in results}
    if len(recorded) == 1 and None not in recorded:
        return str(recorded.pop())

    def kind(job: Fields) -> tuple:
        return job["fold"] is None, *(job[name] for name in ["variant", *scoring.CONDITION, "target_labels"])

    kinds = {kind(result.record["job"]) for result in results}
    return next((name for name, one in PRESETS.items() if kinds <= {kind(vars(job)) for job in one.plan()}), "")


def report(name: str | Path | Run = "quick", *, cosine_pairs: bool = True) -> Report:
    """Score a run, by its `name` or folder.

    With `cosine_pairs`, Table 2 is made too. It needs the models again, which takes a while unless they are cached.

    Returns
    -------
    Report
        With a row of `scores` for each job, the papers' `tables`, and the `provenance`.
    """
    folder = name if isinstance(name, Run) else Run.named(name)
    results = folder.results()
    if not results:
        raise FileNotFoundError(f"{folder.folder} holds no results. Start with: workbench run --preset quick")
    preset = _preset_of(results)
    scores = scoring.scores(results)
    data = {"scores": scores} | PRESETS.get(preset, Study([])).measure(results)
    if cosine_pairs and preset in benchmark.WITH_TABLE_2:
        done = {(row.source, row.target) for row in scores[scores.method == "ae-scl-sr"].itertuples()}
        data["cosine-pairs"] = benchmark.table_2([pair for pair in benchmark.TABLE_2_PAIRS if pair in done])
    measured = {name: table for name, table in data.items() if len(table.columns)}
    return Report(measured, {"preset": preset} | provenance.describe(results))


def stored_report(preset: str) -> Report:
    """The report that ships with the package for a preset."""
    data = {path.stem: stored(preset, path.stem) for path in (FOLDER / preset).glob("*.csv")} | {
        "scores": stored(preset)
    }
    return Report(data, json.loads((FOLDER / preset / "provenance.json").read_bytes()))


def origin(preset: str) -> str:
    """A sentence on what made a preset's stored scores: the command, the release and the number of fits."""
    record = stored_report(preset).provenance
    releases = sorted({versions["workbench"] for versions in record["versions"]})
    commands = "; ".join(record["commands"])
    return f"Stored scores of {record['fits']:,} fits, made by release {' and '.join(releases)} with: {commands}"


def recompute(preset: str, method: str, pair: tuple[str, str], **conditions: object) -> pd.DataFrame:
    """Do one stored job again, here and now, and give both scores. `conditions` pick the fold, seed or share."""
    jobs = study(preset).plan([method], [pair])
    job = next(job for job in jobs if all(getattr(job, name) == value for name, value in conditions.items()))
    data, answers = prepare(job)
    result = evaluate(job.grid, job.candidates(), data)
    now = scoring.scores([Result(result.record | {"job": job.record()}, answers.join(result.predictions))])
    cell = {"method": method, "source": pair[0], "target": pair[1], **conditions}
    before = stored(preset)
    before = before[(before[list(cell)] == pd.Series(cell)).all(axis=1)]
    table = pd.concat({"stored": before, "recomputed": now}, names=["scores"]).reset_index()
    return table[["scores", *cell, "accuracy", "auc", "chosen"]]
