"""Delimited text, Excel and Parquet, as tables whose cells are as they were in the file."""

import codecs
import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
from bs4 import UnicodeDammit

from workbench.corpora.origin import cells
from workbench.reading.columns import KNOWN, canonical
from workbench.reading.headers import Layout, Rows, from_rows, named_header, width

MAX_BYTES = 1 << 30
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
ONE_COLUMN = "\x1f"  # a separator that no text holds
NOT_TEXT = {
    (".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".rar"): "is an archive. Unpack it, and give the file or folder in it.",
    (".pdf", ".doc", ".docx", ".rtf", ".odt"): "is a formatted document. Save its text as a .txt file.",
    (".sav", ".dta", ".rds", ".pkl", ".arrow", ".feather", ".numbers"): "cannot be read here. Export it as CSV.",
}


class Formula(str):
    """A workbook's cell that holds a formula, and no result."""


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


def read_text(path: Path, layout: Layout) -> str:
    for endings, problem in NOT_TEXT.items():
        if path.name.lower().endswith(endings):
            raise ValueError(f"{path.name} {problem}")
    content, text = read_bytes(path), ""
    if layout.encoding:
        try:
            text = content.decode(layout.encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            problem = f"{path.name} cannot be read as {layout.encoding} ({error})."
            raise ValueError(f"{problem} Name its encoding, such as gbk or cp1251, with encoding=...") from error
    elif content.removeprefix(codecs.BOM_UTF8):
        decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
        text = "\0" if decoded.contains_replacement_characters else decoded.unicode_markup or ""
        if decoded.original_encoding != "utf-8":
            layout.notes[f"files read as {decoded.original_encoding}, not UTF-8 (encoding=... names another)"] += 1
    if "\0" in text:
        raise ValueError(
            f"{path.name} is not text: it holds NUL or undecodable bytes. Save it as UTF-8, or pass encoding=..."
        )
    return text


def lines(content: str) -> Iterator[str]:
    """With their endings, and with no second copy of a large file."""
    return (line[0] for line in LINE.finditer(content))


def _split(
    content: str, separator: str, quoting: Any = csv.QUOTE_MINIMAL, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_BYTES)
    is_spaced = bool(re.search(f'{re.escape(separator)} +"(?!")', content))  # as in: 1, "Fine, thanks"
    reader = csv.reader(lines(content), delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=is_spaced)
    line = 1
    try:
        for row in reader:
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line) from error


def _fit(start: list[str], separator: str, layout: Layout) -> float:
    """The share of a file's first rows that a separator cuts into equally many cells, and 1 more for a header."""
    top = [cells(row) for _, row in islice(_split("".join(start), separator, strict=False), 200) if width(row)]
    found = None if layout.header is False else named_header(top, layout.names)
    if separator == ONE_COLUMN:
        return 0.75 if found == 0 else 0.49
    size, count = max(Counter(len(row) for row in top if len(row) > 1).items(), key=itemgetter(1), default=(0, 0))
    names = [] if found is None else top[found]
    is_clean = len(names) > 1 and not re.search("[\t;,|]", "".join(names)) and (found == 0 or len(names) == size)
    if len({*map(canonical, names)} & (KNOWN | layout.names)) > 1 or (
        is_clean and (found == 0 or 2 * count > len(top))
    ):
        return 1 + count / len(top)
    if separator == "\t":  # no prose has tabs, and a stray quote must not hide them
        tabbed = [line.count("\t") > 0 for line in start if line.strip()]
        return 1.2 * max(count / max(len(top), 1), sum(tabbed) / max(len(tabbed), 1))
    is_prose = sum(line.count(separator) > line.count(f"{separator} ") for line in start) < count / 2
    has_labels = any(len({row[end] for row in top}) < len(top) * 0.7 for end in (0, -1))
    return count / len(top) if count and (has_labels or not is_prose) else 0


def _merges_lines(row: list[str]) -> bool:
    """Whether a row of a tab-separated file is really several whole lines, between two stray quotes."""
    parts = "\t".join(row).splitlines()
    return len(parts) > 1 and len(row) > 1 and all(part.count("\t") == len(row) - 1 for part in parts if part)


def from_delimited(content: str, name: str, layout: Layout) -> pd.DataFrame:
    start = list(islice(lines(content), 2000))
    separator = max(("\t", ";", ",", "|", ONE_COLUMN), key=lambda separator: _fit(start, separator, layout))
    try:
        rows = list(_split(content, separator))
        is_quoted = separator != "\t" or not any(_merges_lines(row) for _, row in rows)
    except csv.Error as error:
        if is_quoted := separator not in ("\t", ONE_COLUMN):
            raise ValueError(
                f"The row at line {error} of {name} has a quote that does not close its cell. "
                'Put quotes around the whole text, and write each quote inside it as "".'
            ) from error
    if not is_quoted:  # tab-separated files often quote nothing
        rows = list(_split(content, separator, csv.QUOTE_NONE))
    return from_rows(rows, name, layout)


def _excel_value(written: Any, result: Any) -> Any:
    from openpyxl.utils.escape import unescape

    if written.data_type == "f" and result.value is None and result.data_type == "n":
        return Formula(written.value)
    if isinstance(result.value, int) and re.fullmatch("00+", result.number_format or ""):
        return str(result.value).zfill(len(result.number_format))  # 7, shown as 007
    return unescape(result.value) if isinstance(result.value, str) else result.value


def _excel_rows(content: bytes) -> dict[str, Rows]:
    import openpyxl

    books = [openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=only) for only in (False, True)]
    sheets = {}
    for written, results in zip(*(book.worksheets for book in books), strict=True):
        written.reset_dimensions(), results.reset_dimensions()  # some programs state them wrongly
        rows = [list(map(_excel_value, *pair)) for pair in zip(written.rows, results.rows, strict=True)]
        margin = min(
            (next(i for i in range(len(row)) if width(row[i : i + 1])) for row in rows if width(row)), default=0
        )
        size = max(map(width, rows), default=0)
        sheets[written.title] = [(line, (row + [None] * size)[margin:size]) for line, row in enumerate(rows, 1)]
    return {title: rows for title, rows in sheets.items() if any(row for _, row in rows)}


@contextmanager
def _as_workbook(path: Path) -> Iterator[bytes]:
    content = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield content
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise ValueError(f"{path.name} is not an Excel workbook that can be read. Save it as .xlsx or CSV.") from error


def titles(path: Path) -> list[str]:
    import openpyxl

    with _as_workbook(path) as content:
        return openpyxl.load_workbook(io.BytesIO(content), read_only=True).sheetnames


def from_excel(path: Path, layout: Layout) -> pd.DataFrame:
    with _as_workbook(path) as content:
        sheets = _excel_rows(content)
    tops = {title: [cells(row) for _, row in rows[:200] if width(row)] for title, rows in sheets.items()}
    likely = [title for title, top in tops.items() if named_header(top, layout.names) is not None] or list(sheets)
    if layout.sheet not in sheets and (layout.sheet or len(likely) > 1):
        raise ValueError(f"{path.name} has the sheets {', '.join(map(repr, sheets))}. Name one with sheet=...")
    if not layout.sheet and len(sheets) > 1:
        layout.notes[f"sheets other than {likely[0]!r}, left out (sheet=... names another)"] += len(sheets) - 1
    return from_rows(sheets[layout.sheet or likely[0]], path.name, layout) if likely else pd.DataFrame()


def from_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    content = io.BytesIO(read_bytes(path))
    try:
        return pq.read_table(content).to_pandas(integer_object_nulls=True)  # an id does not become a float
    except (ValueError, OSError) as error:
        raise ValueError(f"{path.name} is cut short, or is not a Parquet file. Copy or export it again.") from error
