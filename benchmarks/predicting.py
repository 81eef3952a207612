"""The time and memory that `workbench predict` takes for 10,000 and for 100,000 distinct reviews."""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import cold

import workbench as wb
from workbench.cli import app


def prepare(folder: Path, method: str) -> None:
    import pandas as pd

    pair = wb.Pair("books", "kitchen")
    wb.save(pair.model(method), folder / "model")
    for size in (10_000, 100_000):
        reviews = islice(cycle(pair.source.unlabeled + pair.target.unlabeled), size)
        rows = [(f"{i:06}", f"{text} {i}") for i, text in enumerate(reviews)]
        pd.DataFrame(rows, columns=["id", "text"]).to_csv(folder / f"{size}.csv", index=False)


def predict(model: Path, file: Path) -> str:
    app(["predict", str(model), str(file), "--out", str(file.with_name("out.csv"))], standalone_mode=False)
    return f"{file.stem} rows, {file.stat().st_size / 1e6:.0f} MB"


if __name__ == "__main__":
    for method in sys.argv[1:] or ["self-training", "char-ngrams"]:
        with tempfile.TemporaryDirectory() as name:
            cold(prepare, Path(name), method)  # elsewhere, because a child's peak starts from its parent's
            for size in (10_000, 100_000):
                print(method, cold(predict, Path(name) / "model", Path(name) / f"{size}.csv"), flush=True)
