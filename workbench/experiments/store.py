"""A run on disk: a folder with one self-describing Parquet file for each finished job."""

import json
import warnings
from dataclasses import dataclass, field, fields
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from workbench.experiments.jobs import Job, Result
from workbench.files import home, write_atomically

FORMAT = 1
CELL = [part.name for part in fields(Job) if part.name != "grid"]


@dataclass
class Run:
    """The results stored in `folder`, and the jobs that failed the last time that it was run, with the reasons."""

    folder: Path
    failures: dict[str, str] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str | Path) -> "Run":
        """A bare name is a run in the workbench's home; anything else is a folder."""
        bare = isinstance(name, str) and Path(name).name == name and name not in ("", "..")
        return cls(home() / "runs" / name if bare else Path(name))

    def write(self, key: str, result: Result) -> None:
        record = json.dumps({"format": FORMAT, **result.record}, default=repr)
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

    def results(self) -> list[Result]:
        """The latest result of each cell. Those of an earlier grid or of other data stay on disk."""
        stored = [result for path in sorted(self.folder.glob("*.parquet")) if (result := self.read(path.stem))]
        stored.sort(key=lambda result: result.record["finished"])
        return list({tuple(result.record["job"][name] for name in CELL): result for result in stored}.values())
