"""Files with rows and columns, as a table of plain strings."""

import csv
import gzip
import io
import json
import zipfile
import zlib
from ast import literal_eval
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit

from workbench.corpora.columns import KNOWN, canonical

MAX_BYTES = 1 << 30
HEAD = 30  # the header is looked for in this many rows
Rows = list[tuple[int, list[str]]]  # each with its line number


def read_bytes(path: Path) -> bytes:
    too_large = ValueError(f"{path.name} holds more than the limit of {MAX_BYTES >> 20:,} MB. Read a sample of it.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path.name} is cut short, or is not gzipped. Copy or download it again.") from error
    if len(content) > MAX_BYTES:
        raise too_large
    return content


def read_text(path: Path, encoding: str | None = None) -> str:
    if not (content := read_bytes(path)):
        return ""
    decoded = UnicodeDammit(content, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters or "\0" in decoded.unicode_markup:
        raise ValueError(
            f"{path.name} is not text: it holds NUL or undecodable bytes. Save it as UTF-8, or pass encoding=..."
        )
    return decoded.unicode_markup.replace("\r\n", "\n").replace("\r", "\n")


def cell(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.replace("\r\n", "\n").strip()


def from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    rows = [list(map(cell, row)) for row in frame.itertuples(index=False)]
    return pd.DataFrame(rows, columns=list(map(cell, frame.columns)), index=range(1, len(rows) + 1), dtype=object)


def _width(cells: list[str]) -> int:
    return max((i + 1 for i, value in enumerate(cells) if value), default=0)


def _named_header(rows: Rows, names: set[str]) -> int | None:
    """The first of the top rows that names the most columns known to us."""
    scores = [len({canonical(value) for value in cells if len(value) < 60} & names) for _, cells in rows[:HEAD]]
    return scores.index(max(scores)) if any(scores) else None


def from_rows(rows: Rows, name: str, asked: set[str]) -> pd.DataFrame:
    """Find the header, below any title. The index is the line number."""
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if not rows:
        return pd.DataFrame()
    usual = Counter(_width(cells) for _, cells in rows[:1000] if _width(cells) > 1).most_common(1)
    start = _named_header(rows, KNOWN | asked)
    if start is None or any(len(value) > 80 for value in rows[start][1]) or _repeats_below(rows, start):
        start = next((i for i, (_, cells) in enumerate(rows[:HEAD]) if sum(map(bool, cells)) > 1), 0)
        is_text = any(len(value) > 80 for value in rows[start][1]) or (not usual and " " in rows[start][1][0])
        if is_text or _repeats_below(rows, start):
            rows.insert(start, (0, [str(i + 1) for i in range(usual[0][0] if usual else 1)]))  # there is no header
    header, body = rows[start][1], [row for row in rows[start + 1 :] if row[1] != rows[start][1]]
    for line, cells in body:
        if _width(cells) > len(header):
            raise ValueError(
                f"Line {line} of {name} has {_width(cells)} cells, but its header has {len(header)}. "
                "Put quotes around any text that holds the separator."
            )
    padded = [(cells + [""] * len(header))[: len(header)] for _, cells in body]
    return pd.DataFrame(padded, columns=header, index=[line for line, _ in body], dtype=object)


def _repeats_below(rows: Rows, start: int) -> bool:
    """Whether a row holds a value, such as a label, that its column holds again: then it is no header."""
    first = rows[start][1]
    others = [cells for _, cells in rows[start + 1 : start + 5000] if cells != first]
    again = [i for cells in others for i, (a, b) in enumerate(zip(first, cells, strict=False)) if a and a == b]
    return any(canonical(first[i]) not in KNOWN for i in again) and not {*map(canonical, first)} <= KNOWN | {""}


def _split(content: str, separator: str, quoting: Any, limit: int | None = None) -> Rows:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(
        io.StringIO(content), delimiter=separator, quoting=quoting, strict=not limit, skipinitialspace=True
    )
    rows: Rows = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, [value.strip() for value in cells]))
            line = reader.line_num + 1
            if len(rows) == limit:
                break
    except csv.Error as error:
        raise csv.Error(line) from error
    return rows


def from_delimited(content: str, name: str, asked: set[str]) -> pd.DataFrame:
    def fit(separator: str) -> tuple[int, float]:
        rows = [row for row in _split(content, separator, csv.QUOTE_MINIMAL, limit=200) if any(row[1])]
        header = _named_header(rows, KNOWN | asked)
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        named = header is not None and len(rows[header][1]) > 1 and not _repeats_below(rows, header)
        return named, max(widths.values(), default=0) / max(len(rows), 1)

    fits = {separator: fit(separator) for separator in "\t;,|"}
    separator = max(fits, key=fits.__getitem__)
    if fits[separator] < (False, 0.5) or (
        canonical(content.lstrip().partition("\n")[0]) in KNOWN | asked and not fits[separator][0]
    ):
        separator = "\x1f"  # one column, whose commas are text
    try:
        rows = _split(content, separator, csv.QUOTE_MINIMAL)
    except csv.Error as error:
        if separator not in "\t\x1f":
            raise ValueError(
                f"The row at line {error} of {name} has a quote that does not close its cell. "
                'Put quotes around the whole text, and write each quote inside it as "".'
            ) from error
        rows = _split(content, separator, csv.QUOTE_NONE)  # tab-separated files often quote nothing
    return from_rows(rows, name, asked)


def from_excel(path: Path, sheet: str | None, asked: set[str]) -> pd.DataFrame:
    content = io.BytesIO(read_bytes(path))
    try:
        sheets = pd.read_excel(content, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError, OSError) as error:
        raise ValueError(f"{path.name} is not an Excel workbook that can be read. Save it as .xlsx or CSV.") from error
    rows = {title: list(enumerate(from_frame(frame).to_numpy().tolist(), 1)) for title, frame in sheets.items()}
    filled = [title for title in rows if rows[title]]
    likely = [title for title in filled if _named_header(rows[title], KNOWN | asked) is not None] or filled
    if sheet not in rows and (sheet or len(likely) > 1):
        raise ValueError(f"{path.name} has the sheets {', '.join(map(repr, filled))}. Name one with sheet=...")
    return from_rows(rows[sheet or likely[0]], path.name, asked) if likely else pd.DataFrame()


def from_json(content: str, name: str) -> pd.DataFrame:
    """JSON Lines, or one array of objects. The older Amazon dumps write their lines as Python literals."""
    lines = [content] if content.lstrip().startswith("[") else content.split("\n")
    records: list[dict] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            parsed = literal_eval(line) if line.startswith("{'") else json.loads(line or "[]")
            records += map(dict, parsed if isinstance(parsed, list) else [parsed])
        except (ValueError, SyntaxError, TypeError) as error:
            raise ValueError(f"Line {number} of {name} is not a JSON object. Write one whole object a line.") from error
    return from_frame(pd.DataFrame(records, dtype=object))


def from_parquet(path: Path) -> pd.DataFrame:
    content = io.BytesIO(read_bytes(path))
    try:
        return from_frame(pd.read_parquet(content))
    except (ValueError, OSError) as error:
        raise ValueError(f"{path.name} is cut short, or is not a Parquet file. Copy or export it again.") from error
