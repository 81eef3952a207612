"""A run on disk: a folder with one self-describing Parquet file for each finished job."""

import datetime
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from workbench.aliases import Fields
from workbench.corpora.catalogue import load_domain
from workbench.corpora.duplicates import exact_groups
from workbench.experiments.jobs import CEILING, Job
from workbench.experiments.worker import Result, plain
from workbench.storage.folders import user_path
from workbench.storage.identity import fingerprint
from workbench.storage.writing import read_versioned, write_atomically

FORMAT = 1
CELL = [part.name for part in fields(Job) if part.name not in ("grid", "model")]  # these place a job in a table


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat()


def job_key(job: Fields, checksums: dict[str, str], labels: Iterable[str]) -> str:
    """The name of a job's file: a digest of what was asked, of the code and of the data."""
    return fingerprint(job, checksums, list(labels))


def cell_of(result: Result) -> tuple:
    return tuple(result.job[name] for name in CELL)


def _when_asked(result: Result) -> str:
    return result.record.get("asked") or result.record["finished"]


def latest(results: Iterable[Result]) -> list[Result]:
    """Of each cell, the result that was last asked for."""
    return list({cell_of(result): result for result in sorted(results, key=_when_asked)}.values())


def _versions(result: Result) -> dict[object, object]:
    """Which version a result has of its model, of its data, and of each file that the model opened."""
    job = result.job
    model = (job["method"], job["variant"], json.dumps(job["grid"]))
    versions: dict[object, object] = {model: result.record.get("model")}
    if not versions[model]:  # a file of release 0.3 has only the identity of the model with its seed
        versions[model, job["seed"]] = job.get("code")
    if job["method"] != CEILING:
        versions["target", job["target"]] = result.record["checksums"]["test"]
        versions[tuple(job[name] for name in CELL if name not in ("method", "variant"))] = result.record["checksums"]
    return versions | result.record.get("files", {})


def consistent(results: Iterable[Result]) -> list[Result]:
    """Those that one table may hold: of each model, domain and file, only the version that was last asked for."""
    current: dict[object, object] = {}
    kept = []
    for result in sorted(results, key=_when_asked, reverse=True):
        versions = _versions(result)
        if all(current.get(subject, version) == version for subject, version in versions.items()):
            current |= versions
            kept.append(result)
    return kept


@dataclass
class Run:
    """The results stored in a folder.

    Attributes
    ----------
    folder : Path
        It holds a Parquet file for each finished job.
    failures : dict
        The jobs that failed when it was last run, each with the reason.
    """

    folder: Path
    failures: dict[str, str] = field(default_factory=dict)
    given: list[Result] = field(default_factory=list, repr=False, compare=False)  # when it was last run

    @classmethod
    def named(cls, name: str | Path) -> "Run":
        """A bare name is a run in the workbench's home; anything else is a folder."""
        if isinstance(name, str) and Path(name).name == name and name not in ("", ".."):
            return cls(user_path("runs", name))
        return cls(Path(name))

    def write(self, key: str, result: Result) -> None:
        record = json.dumps({"format": FORMAT, **result.record}, default=plain)
        table = pa.Table.from_pandas(result.predictions, preserve_index=False)
        buffer = pa.BufferOutputStream()
        pq.write_table(table.replace_schema_metadata({"workbench": record}), buffer, write_page_checksum=True)
        write_atomically(self.folder / f"{key}.parquet", buffer.getvalue().to_pybytes())

    def read(self, key: str) -> Result | None:
        """A job's result, or None if it is missing or damaged."""
        path = self.folder / f"{key}.parquet"
        if not path.exists():
            return None
        remedy = "Run again to recompute it."
        try:
            table = pq.ParquetFile(pa.BufferReader(path.read_bytes()), page_checksum_verification=True).read()
            metadata = table.schema.metadata[b"workbench"]
            json.loads(metadata)  # the checksums do not cover it
        except (OSError, ValueError, KeyError, TypeError):
            warnings.warn(f"{path} is damaged. {remedy}", stacklevel=2)
            return None
        return Result(read_versioned(metadata, path, FORMAT, dict, remedy), table.to_pandas())

    def files(self) -> dict[str, Result]:
        """Every result that can be read, by its key."""
        results = {path.stem: self.read(path.stem) for path in sorted(self.folder.glob("*.parquet"))}
        return {key: result for key, result in results.items() if result is not None}

    def results(self) -> list[Result]:
        """The `latest` results that are `consistent`. Those of other code, settings or data stay on disk."""
        newest = latest(self.files().values())
        results = consistent(newest)
        kept = set(map(cell_of, results))
        earlier = sorted({result.job["method"] for result in newest if cell_of(result) not in kept})
        if earlier:
            warnings.warn(
                f"Left out: {len(newest) - len(results)} fits of {', '.join(earlier)}, whose settings, code or data "
                "have changed since. Run those again to have them.",
                stacklevel=3,
            )
        _add_copies([result for result in results if "copy" not in result.predictions])
        return results


def _add_copies(results: list[Result]) -> None:
    """Files from before release 0.3 do not say which test texts are copies. It matters for the benchmark's Blog."""
    blog_copies = None
    for result in results:
        table: pd.DataFrame = result.predictions
        is_from_compare = result.record.get("preset") == ""  # there, "blog" may be a domain of the user's
        if result.job["target"] != "blog" or is_from_compare:
            table["copy"] = np.arange(len(table))
            continue
        if blog_copies is None:
            blog_copies = exact_groups(load_domain("blog").texts)
        table["copy"] = blog_copies[table["row"]]
