"""The user's own domains, kept by name so that every notebook and the runner can load them."""

import json
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.aliases import Label
from workbench.corpora.domain import Domain
from workbench.corpora.origin import Origin, origin_of
from workbench.storage import cache
from workbench.storage.folders import forget, user_names, user_path
from workbench.storage.writing import read_versioned, write_atomically

FORMAT = 4  # format 1 has no origin; format 2 has one column of texts, and no row numbers; format 3 tags only dates
# What JSON has no form for is written as {tag: content}. For each tag: the type, how to write it and how to read it.
TAGGED: dict[str, tuple[type, Callable, Callable]] = {
    "$pandas missing": (type(pd.NA), str, lambda _: pd.NA),
    "$pandas no time": (type(pd.NaT), str, lambda _: pd.NaT),
    "$pandas timestamp": (pd.Timestamp, str, pd.Timestamp),
    "$datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "$date": (date, date.isoformat, date.fromisoformat),
    "$time": (time, time.isoformat, time.fromisoformat),
    "$python duration": (timedelta, lambda span: pd.Timedelta(span).value, pd.Timedelta),
    "$python decimal": (Decimal, str, Decimal),
    "$python bytes": (bytes, bytes.hex, bytes.fromhex),
    "$python tuple": (tuple, list, tuple),
    "$python set": (frozenset, list, frozenset),
    "$numpy array": (np.ndarray, list, lambda items: np.array(items, object)),
    "$python dict": (dict, lambda pairs: list(map(list, pairs.items())), dict),
}
JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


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
        The label files in the workbench's home that have its name or hold any of its texts. They remain, and you
        may want to delete them too.
    """
    if name not in names():
        raise ValueError(f"No domain called {name!r} is kept. The kept ones are: {', '.join(names()) or 'none'}.")
    written: set[str] = set()
    with suppress(ValueError):  # a damaged domain can be removed too
        written = set(map(json.dumps, origin_of(get(name)).texts())) - {'""'}
    forget("domains", name, ".json")
    cache.forget_user_data()
    books = {book: user_path("labels", book, ".json") for book in user_names("labels")}
    label_files = [
        path
        for book, path in books.items()
        if book == name or not written.isdisjoint(JSON_STRING.findall(path.read_text(errors="replace")))
    ]
    if label_files:
        warnings.warn(f"These label files of {name} remain: {', '.join(map(str, label_files))}", stacklevel=2)
    return label_files


def _plain(value: object) -> object:
    """As JSON can hold it, and `_restored` gives it back."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, list):
        return list(map(_plain, value))
    if value is None or (isinstance(value, str | int | float) and not isinstance(value, Enum)):
        return value
    for tag, (kind, write, _) in TAGGED.items():
        if isinstance(value, kind):
            return {tag: _plain(write(value))}
    raise ValueError(
        f"The domain was not kept: {value!r} is a {type(value).__name__}, and would not come back as it is. "
        "Turn such labels or cells into text, or leave their column out."
    )


def _restored(value: object) -> Any:
    """Before format 4, a cell that was a dictionary had no tag."""
    if isinstance(value, list):
        return list(map(_restored, value))
    if isinstance(value, dict) and len(value) == 1 and value.keys() <= TAGGED.keys():
        [(tag, content)] = value.items()
        return TAGGED[tag][2](_restored(content))
    return value


def _label(value: object) -> Label:
    """Before format 4, a tuple was written as a list."""
    return tuple(map(_label, value)) if isinstance(value, list) else _restored(value)


def put(domain: Domain) -> None:
    fields: dict[str, object] = {
        "name": domain.name,
        "notes": {note: int(count) for note, count in domain.notes.items()},
    }
    fields |= {name: _plain(getattr(domain, name)) for name in ("texts", "labels", "unlabeled")}
    origin = domain.origin
    if origin:
        index = origin.table.index
        parts = {
            "columns": list(origin.table.columns),
            "index": [index.name if index.nlevels == 1 else tuple(index.names), list(index)],
            "cells": list(map(list, origin.table.itertuples(index=False, name=None))),
            "text": origin.text_columns,
            "row numbers": origin.row_numbers,
            "rows": origin.rows,
            "spellings": list(origin.spellings.items()),
        }
        fields["origin"] = {name: _plain(part) for name, part in parts.items()}
    write_atomically(_path(domain.name), json.dumps({"format": FORMAT, **fields}).encode())


def get(name: str) -> Domain:
    path = _path(name)
    return read_versioned(path.read_bytes(), path, FORMAT, _domain, "Read the original file and keep the domain again.")


def _domain(fields: dict) -> Domain:
    origin = _origin(fields["origin"], fields["format"]) if fields.get("origin") else None
    labels = list(map(_label, fields["labels"]))
    return Domain(
        fields["name"], _restored(fields["texts"]), labels, _restored(fields["unlabeled"]), fields["notes"], origin
    )


def _origin(written: dict, version: int) -> Origin:
    fields = {name: _restored(part) for name, part in written.items()}
    index = None
    if fields["index"]:
        index_name, index_values = fields["index"]
        index = pd.Index(list(map(_label, index_values)), name=index_name)
    table = pd.DataFrame(fields["cells"], index, pd.Index(list(map(_label, fields["columns"]))), object)
    text_columns = [fields["text"]] if version == 2 else fields["text"]
    return Origin(table, text_columns, fields["rows"], dict(fields["spellings"]), fields.get("row numbers"))
