"""The user's own domains, kept by name so that every notebook and the runner can load them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.corpora.domain import Domain
from workbench.corpora.origin import Origin, cell
from workbench.storage.folders import forget, user_names, user_path
from workbench.storage.writing import write_atomically

FORMAT = 2  # format 1 has no origin


def _path(name: str) -> Path:
    return user_path("domains", name, ".json")


def names() -> list[str]:
    return user_names("domains")


def remove_domain(name: str) -> None:
    """Delete a kept domain. The file that it was read from is not touched."""
    if name not in names():
        raise ValueError(f"No domain called {name!r} is kept. The kept ones are: {', '.join(names()) or 'none'}.")
    forget("domains", name, ".json")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else cell(value)


def put(domain: Domain) -> None:
    fields = {name: value for name, value in vars(domain).items() if name != "origin"}
    if origin := domain.origin:
        index = origin.table.index
        fields["origin"] = {
            "columns": list(origin.table.columns),
            "index": None if index.name is None and index.dtype.kind == "i" else [index.name, list(index)],
            "cells": list(origin.table.itertuples(index=False, name=None)),
            "text": origin.text_columns[0],
            "rows": origin.rows,
            "spellings": list(origin.spellings.items()),
        }
    content = json.dumps({"format": FORMAT if origin else 1, **fields}, default=_plain)
    write_atomically(_path(domain.name), content.encode())


def get(name: str) -> Domain:
    try:
        fields = json.loads(_path(name).read_bytes())
        if fields.pop("format") <= FORMAT:
            if origin := fields.pop("origin", None):
                index = origin["index"] and pd.Index(origin["index"][1], name=origin["index"][0])
                table = pd.DataFrame(origin["cells"], index, origin["columns"], dtype=object)
                fields["origin"] = Origin(table, [origin["text"]], origin["rows"], dict(origin["spellings"]))
            return Domain(**fields)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{_path(name)} is damaged. Read the original file and keep the domain again.") from error
    raise ValueError(f"{_path(name)} was written by a newer workbench. Upgrade to open it.")
