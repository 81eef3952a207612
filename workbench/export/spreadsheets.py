"""Tables as CSV and Excel, in which text stays text."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from numbers import Real
from types import SimpleNamespace

import pandas as pd

from workbench.corpora.origin import SURROGATE
from workbench.reading.columns import NUMBER

CELL_LIMIT, ROW_LIMIT = 32_767, 1_048_575  # Excel's, in UTF-16 units and below the header
# What XML cannot hold is written as _x000B_, and so the underscore of a text that looks like that is too.
ESCAPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _is_formula(value: object) -> bool:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe stands first."""
    text = value.strip() if isinstance(value, str) else ""
    return text.startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(text)


def _is_too_long(value: object) -> bool:
    return isinstance(value, str) and len(value.encode("utf-16-le", "replace")) > 2 * CELL_LIMIT


def _rows(table: pd.DataFrame) -> Iterator[tuple]:
    yield tuple(table.columns)
    yield from table.itertuples(index=False, name=None)


def caveat(table: pd.DataFrame, kind: str, exact: bool = False) -> str:
    """How a file of this kind will differ from the table, or "" if it will not."""
    values = [*table.columns, *table.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()]
    if kind == "csv" and not exact and (count := sum(map(_is_formula, values))):
        return (
            f"In CSV, an apostrophe is put before each cell that begins with =, +, - or @ ({count:,} here), so that "
            "no spreadsheet runs it. Excel files and exact CSV keep such cells as they are."
        )
    if kind == "xlsx" and (count := sum(map(_is_too_long, values))):
        return f"Excel holds {CELL_LIMIT:,} characters in a cell, and cuts longer ones ({count:,} here). CSV does not."
    return ""


def excel_bytes(table: pd.DataFrame) -> bytes:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    if len(table) > ROW_LIMIT:
        raise ValueError(f"Excel holds {ROW_LIMIT:,} rows, and this table has {len(table):,}. Save it as CSV.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")

    def cell(value: object) -> object:
        if pd.isna(value) is True:
            return None
        is_exact = isinstance(value, Real) and -1e15 < float(value) < 1e15  # Excel would round a longer id
        if is_exact or (isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)):
            return value
        text = SURROGATE.sub("\ufffd", str(value)).encode("utf-16-le")[: 2 * CELL_LIMIT].decode("utf-16-le", "ignore")
        written = WriteOnlyCell(sheet, "")
        written._value = ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", text)  # .value would guess a type
        return written

    for row in _rows(table):
        sheet.append(list(map(cell, row)))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def csv_bytes(table: pd.DataFrame, exact: bool = False) -> bytes:
    """UTF-8 with the mark that Excel needs. Only `exact` leaves cells that a spreadsheet would run as they are."""

    def cell(value: object) -> object:
        if pd.isna(value) is True:
            return ""
        if isinstance(value, datetime):
            return str(value).removesuffix(" 00:00:00")
        return f"'{value}" if not exact and _is_formula(value) else value

    def write(line: str) -> None:  # the writer ends lines in \r\n, which makes it quote a text that holds either
        buffer.write(SURROGATE.sub("\ufffd", line[:-2]).encode() + b"\n")

    buffer = io.BytesIO()
    buffer.write(codecs.BOM_UTF8)
    csv.writer(SimpleNamespace(write=write)).writerows(map(cell, row) for row in _rows(table))
    return buffer.getvalue()
