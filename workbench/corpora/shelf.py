"""The user's own domains, kept by name so that every notebook and the runner can load them."""

import json
import warnings
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.corpora.domain import Domain
from workbench.corpora.origin import Origin, cell
from workbench.storage import cache
from workbench.storage.folders import forget, user_names, user_path
from workbench.storage.writing import read_versioned, write_atomically

FORMAT = 3  # format 1 has no origin; format 2 has one column of texts, and no row numbers
MOMENTS: dict[str, Any] = {"$datetime": datetime, "$date": date, "$time": time}


def _path(name: str) -> Path:
    return user_path("domains", name, ".json")


def names() -> list[str]:
    return user_names("domains")


def remove_domain(name: str) -> list[Path]:
    """Delete a kept domain, and empty the cache of all that may hold its words or texts.

    The file that it was read from is not touched, and neither are your labels.

    Parameters
    ----------
    name : str
        The name that it was kept under.

    Returns
    -------
    list of Path
        The label files in the workbench's home that remain, and that you may want to delete too.
    """
    if name not in names():
        raise ValueError(f"No domain called {name!r} is kept. The kept ones are: {', '.join(names()) or 'none'}.")
    forget("domains", name, ".json")
    cache.forget_user_data()
    label_files = [user_path("labels", book, ".json") for book in user_names("labels") if name in book]
    if label_files:
        warnings.warn(f"These label files of {name} remain: {', '.join(map(str, label_files))}", stacklevel=2)
    return label_files


def _plain(value: object) -> object:
    for name, kind in MOMENTS.items():
        if isinstance(value, kind) and value is not pd.NaT:
            return {name: value.isoformat()}
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else cell(value)


def _restored(value: object) -> object:
    """A cell as `_plain` wrote it. Dates stay dates, so that a workbook comes back with them."""
    if isinstance(value, dict) and len(value) == 1 and set(value) <= set(MOMENTS):
        [(name, written)] = value.items()
        return MOMENTS[name].fromisoformat(written)
    return value


def put(domain: Domain) -> None:
    fields = {name: value for name, value in vars(domain).items() if name != "origin"}
    origin = domain.origin
    if origin:
        index = origin.table.index
        fields["origin"] = {
            "columns": list(origin.table.columns),
            "index": None if index.name is None and index.dtype.kind == "i" else [index.name, list(index)],
            "cells": list(origin.table.itertuples(index=False, name=None)),
            "text": origin.text_columns,
            "row numbers": origin.row_numbers,
            "rows": origin.rows,
            "spellings": list(origin.spellings.items()),
        }
    content = json.dumps({"format": FORMAT if origin else 1, **fields}, default=_plain)
    write_atomically(_path(domain.name), content.encode())


def get(name: str) -> Domain:
    path = _path(name)
    return read_versioned(path.read_bytes(), path, FORMAT, _domain, "Read the original file and keep the domain again.")


def _domain(fields: dict[str, Any]) -> Domain:
    origin = _origin(fields["origin"], fields["format"]) if fields.get("origin") else None
    return Domain(fields["name"], fields["texts"], fields["labels"], fields["unlabeled"], fields["notes"], origin)


def _origin(fields: dict[str, Any], version: int) -> Origin:
    index = None
    if fields["index"]:
        index_name, index_values = fields["index"]
        index = pd.Index(index_values, name=index_name)
    rows = [list(map(_restored, row)) for row in fields["cells"]]
    table = pd.DataFrame(rows, index, fields["columns"], dtype=object)
    text_columns = [fields["text"]] if version == 2 else fields["text"]
    return Origin(table, text_columns, fields["rows"], dict(fields["spellings"]), fields.get("row numbers"))
