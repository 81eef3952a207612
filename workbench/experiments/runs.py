"""A run on disk: a folder with one self-describing Parquet file for each finished job."""

import datetime
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from workbench.experiments.jobs import Job, Result, plain
from workbench.storage.folders import user_path
from workbench.storage.identity import fingerprint
from workbench.storage.writing import write_atomically

FORMAT = 1
CELL = [part.name for part in fields(Job) if part.name not in ("grid", "model")]


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat()


def job_key(job: dict[str, Any], checksums: dict[str, str], labels: Iterable[str]) -> str:
    """A digest of what was asked and of the data. Fields at their defaults are left out, so new ones orphan nothing."""
    blank = vars(Job("", "", ""))
    return fingerprint(
        {name: value for name, value in job.items() if value != blank.get(name)}, checksums, list(labels)
    )


def cell_of(result: Result) -> tuple:
    return tuple(result.record["job"][name] for name in CELL)


def latest(results: Iterable[Result]) -> list[Result]:
    """Of each cell, the result that was last asked for."""
    ordered = sorted(results, key=lambda result: result.record.get("asked", result.record["finished"]))
    return list({cell_of(result): result for result in ordered}.values())


@dataclass
class Run:
    """The results stored in `folder`. Of the last time that it was run: what it gave, and what failed and why."""

    folder: Path
    failures: dict[str, str] = field(default_factory=dict)
    given: list[Result] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def named(cls, name: str | Path) -> "Run":
        """A bare name is a run in the workbench's home; anything else is a folder."""
        bare = isinstance(name, str) and Path(name).name == name and name not in ("", "..")
        return cls(user_path("runs", str(name)) if bare else Path(name))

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
        try:
            table = pq.ParquetFile(pa.BufferReader(path.read_bytes()), page_checksum_verification=True).read()
            record = json.loads(table.schema.metadata[b"workbench"])
        except (OSError, ValueError, KeyError, TypeError):
            warnings.warn(f"{path} is damaged. Run again to recompute it.", stacklevel=2)
            return None
        if record["format"] > FORMAT:
            raise ValueError(
                f"{path} was written by a newer workbench (format {record['format']}). Upgrade to open it."
            )
        return Result(record, table.to_pandas())

    def files(self) -> dict[str, Result]:
        return {path.stem: result for path in sorted(self.folder.glob("*.parquet")) if (result := self.read(path.stem))}

    def results(self) -> list[Result]:
        """The `latest` results. Those of an earlier grid or of other data stay on disk."""
        return latest(self.files().values())
