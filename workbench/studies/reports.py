"""Run a preset, and turn a run into tables."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from workbench import progress
from workbench.analysis import scores as scoring
from workbench.cache import fingerprint
from workbench.experiments.jobs import Result, evaluate, prepare
from workbench.experiments.presets import plan
from workbench.experiments.runner import execute
from workbench.experiments.store import Run
from workbench.files import write_atomically
from workbench.results import FOLDER, stored
from workbench.studies import benchmark, thesis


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
    """Run a preset, or part of it, into the run `name` (by default the preset's). Running again resumes."""
    with progress.terminal_bars():
        return execute(plan(preset, methods, pairs, folds, seeds), name or preset, workers=workers, scheduler=scheduler)


@dataclass
class Report:
    """`data` is what was measured; `tables` arranges it as the papers do."""

    data: dict[str, pd.DataFrame]
    provenance: dict[str, Any]

    @property
    def scores(self) -> pd.DataFrame:
        return self.data["scores"]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        scores, comparisons = self.scores, self.data.get("comparisons", pd.DataFrame())
        varied = [name for name in ["variant", *scoring.CONDITION, "target_labels"] if scores[name].nunique(False) > 1]
        tables = {}
        if scores.fold.isna().all() and (scores.target_share == 0.5).any() and varied == ["target_share"]:
            tables["Means"] = scores.pivot_table("auc", "target_share", "method").reset_index()
            with suppress(KeyError):  # the run may be unfinished
                tables["Losses under shift"] = thesis.shift_losses(scores)
        elif scores.fold.isna().all() and varied in ([], ["target_share"]):
            tables = {"Table 4.2": thesis.auc_table(scores), "Table 4.3": thesis.auc_table(scores, balanced=False)}
            with suppress(KeyError):  # the run may lack either method
                tables |= {
                    "Gain over source-only": thesis.paired_differences(scores),
                    "Against the rivals": thesis.against_rivals(scores),
                    "Gain of each phase": thesis.phase_gains(scores),
                    "Table 4.5": thesis.table_4_5(scores),
                }
            tables["Table 4.6"] = self.data.get("unseen-words", pd.DataFrame())
        elif varied:
            means = scores.groupby([*varied, "method"], dropna=False)[["accuracy", "auc"]].mean()
            tables["Means"] = means.reset_index()
            with suppress(KeyError):  # only `thesis-ablations` has these variants
                tables |= {"Stopped gradient": thesis.stop_gradient(scores), "Table 4.4": thesis.table_4_4(scores)}
        else:
            tables["Table 1"] = benchmark.table_1(scores, comparisons)
            tables["Beside the paper"] = benchmark.against_published(scores)[["method", "pair", "ours", "published"]]
            if (scores.target != "blog").any():
                tables["Means"] = benchmark.headline(scores, self.data["intervals"])
            tables["Table 2"] = self.data.get("cosine-pairs", pd.DataFrame())
            tables["Table 3"] = benchmark.table_3(comparisons) if len(comparisons) else comparisons
        return {name: table for name, table in tables.items() if len(table)}

    def save(self, folder: Path) -> None:
        for name, table in self.data.items():
            write_atomically(folder / f"{name}.csv", table.to_csv(index=False, float_format="%.5g").encode())
        write_atomically(folder / "provenance.json", json.dumps(self.provenance, indent=1).encode())


def _provenance(results: list[Result]) -> dict[str, Any]:
    records = [result.record for result in results]
    finished = sorted(record["finished"][:10] for record in records)
    return {
        "jobs": len(records),
        "fits": sum(len(record["trials"]) for record in records),
        "dates": [finished[0], finished[-1]],
        "versions": list({json.dumps(record["versions"]): record["versions"] for record in records}.values()),
        "grids": {
            record["job"]["method"]: record["job"]["grid"] for record in records if len(record["job"]["grid"]) > 1
        },
        "parameters": {record["job"]["method"]: record["parameters"] for record in records},
        "data checksum": fingerprint(sorted(json.dumps(record["checksums"]) for record in records)),
    }


def report(name: str | Path | Run = "quick", *, cosine_pairs: bool = True) -> Report:
    """Score a run. Table 2 needs the models again, which takes a while unless they are cached or it is left out."""
    folder = name if isinstance(name, Run) else Run.named(name)
    if not (results := folder.results()):
        raise FileNotFoundError(f"{folder.folder} holds no results. Start with: workbench run --preset quick")
    scores = scoring.scores(results)
    data = {"scores": scores}
    if scores.fold.isna().all():
        data["unseen-words"] = thesis.table_4_6(results)
    elif (scores.variant == "").all() and not scores.target_labels.any():
        data["comparisons"] = scoring.comparisons(results)
        if (scores[scoring.CONDITION].nunique(dropna=False) == 1).all():
            data["intervals"] = scoring.intervals(results)
            done = {(row.source, row.target) for row in scores[scores.method == "ae-scl-sr"].itertuples()}
            data["cosine-pairs"] = benchmark.table_2([p for p in benchmark.TABLE_2_PAIRS if cosine_pairs and p in done])
    return Report({name: table for name, table in data.items() if len(table.columns)}, _provenance(results))


def stored_report(preset: str) -> Report:
    """The report that ships with the package for a preset."""
    data = {path.stem: stored(preset, path.stem) for path in (FOLDER / preset).glob("*.csv")} | {
        "scores": stored(preset)
    }
    return Report(data, json.loads((FOLDER / preset / "provenance.json").read_bytes()))


def recompute(preset: str, method: str, pair: tuple[str, str], **conditions: Any) -> pd.DataFrame:
    """Do one stored job again, here and now, and give both scores. `conditions` pick the fold, seed or share."""
    jobs = plan(preset, [method], [pair])
    job = next(job for job in jobs if all(getattr(job, name) == value for name, value in conditions.items()))
    inputs, answers = prepare(job)
    result = evaluate(job, inputs)
    now = scoring.scores([Result(result.record, answers.join(result.predictions))])
    cell = {"method": method, "source": pair[0], "target": pair[1], **conditions}
    before = stored(preset)
    before = before[(before[list(cell)] == pd.Series(cell)).all(axis=1)]
    table = pd.concat({"stored": before, "recomputed": now}, names=["scores"]).reset_index()
    return table[["scores", *cell, "accuracy", "auc", "chosen"]]
