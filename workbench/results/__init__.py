"""The tables that ship with the package: the papers' figures, and the scores of the presets' runs."""

import pandas as pd

from workbench.storage.folders import PACKAGE

FOLDER = PACKAGE / "results"


def stored(preset: str, table: str = "scores") -> pd.DataFrame:
    path = FOLDER / preset / f"{table}.csv"
    if not path.exists():
        raise FileNotFoundError(f"No {table} are stored for {preset!r}. Run it first, as docs/results.md describes.")
    return pd.read_csv(path, converters={"variant": str})


def published(paper: str) -> pd.DataFrame:
    """The main result tables of "ziser-reichart" or of "bakker"."""
    return pd.read_csv(next(FOLDER.glob(f"{paper}-*.csv")))
