"""Excel workbooks, as tables whose cells are as they were. Time and memory follow the cells that are filled."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.corpora.origin import cells
from workbench.reading import files
from workbench.reading.headers import Layout, Row, from_rows, named_header, width

MOST_BLANK_ROWS = 20  # in a run; a longer one is cut to this
SPARSEST = 50  # a large table has at most this many empty cells for each filled one


class Formula(str):
    """A workbook's cell that holds a formula, and no result."""


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openpyxl

    content = io.BytesIO(files.read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > files.MAX_BYTES:
            raise files.too_large(path)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield openpyxl.load_workbook(content, read_only=True)
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise ValueError(f"{path.name} is not an Excel workbook that can be read. Save it as .xlsx or CSV.") from error


def _cells(sheet: Any, results: bool) -> Iterator[Any]:
    """The cells that the file holds, with their formulas or their `results`. openpyxl's own rows fill in every gap."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    dates = {"epoch": book.epoch, "date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    with sheet._get_source() as source:
        for _, row in WorkSheetParser(source, sheet._shared_strings, data_only=results, **dates).parse():
            yield from (ReadOnlyCell(sheet, **fields) for fields in row)


def _value(written: Any, result: Any) -> object:
    from openpyxl.utils.escape import unescape

    if written.data_type == "f" and result.value is None and result.data_type == "n":
        return Formula(written.value)
    if isinstance(result.value, int) and re.fullmatch("00+", result.number_format or ""):
        return str(result.value).zfill(len(result.number_format))  # 7, shown as 007
    return unescape(result.value) if isinstance(result.value, str) else result.value


def _rows(sheet: Any) -> list[Row]:
    """Without the columns that are empty throughout."""
    filled: dict[int, dict[int, Any]] = {}
    for written, result in zip(_cells(sheet, results=False), _cells(sheet, results=True), strict=True):
        value = _value(written, result)
        if value is not None:
            filled.setdefault(result.row, {})[result.column] = value
    columns = sorted({column for values in filled.values() for column in values})
    numbers = sorted({number - back for number in filled for back in _blank_before(number, filled)})
    if len(numbers) * len(columns) > SPARSEST * sum(map(len, filled.values())) + 1_000_000:
        raise ValueError(f"The cells of the sheet {sheet.title!r} are too scattered to be a table. Copy the table out.")
    return [Row(number, number, [filled.get(number, {}).get(column) for column in columns]) for number in numbers]


def _blank_before(number: int, filled: dict[int, Any]) -> range:
    """How far back each row lies: this one, and the blank ones right above it."""
    count = 0
    while count < min(MOST_BLANK_ROWS, number - 1) and number - count - 1 not in filled:
        count += 1
    return range(count + 1)


def titles(path: Path) -> list[str]:
    with _opened(path) as book:
        return book.sheetnames


def from_excel(path: Path, layout: Layout) -> pd.DataFrame:
    """The sheet that was asked for, or else the only one that seems to hold texts."""
    with _opened(path) as book:
        wanted = [sheet for sheet in book.worksheets if sheet.title == layout.sheet] or book.worksheets
        sheets = {sheet.title: _rows(sheet) for sheet in wanted}
    sheets = {title: rows for title, rows in sheets.items() if rows or title == layout.sheet}
    tops = {title: [cells(row.cells) for row in rows[:200] if width(row.cells)] for title, rows in sheets.items()}
    likely = [title for title, top in tops.items() if named_header(top, layout.names) is not None] or list(sheets)
    if layout.sheet not in sheets and (layout.sheet or len(likely) > 1):
        raise ValueError(f"{path.name} has the sheets {', '.join(map(repr, sheets))}. Name one with sheet=...")
    if not likely:
        return pd.DataFrame()
    if len(sheets) > 1:
        layout.notes[f"sheets other than {likely[0]!r}, left out (sheet=... names another)"] += len(sheets) - 1
    return from_rows(sheets[likely[0]], path.name, layout)
