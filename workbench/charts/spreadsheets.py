"""Tables as CSV and Excel, in which text stays text."""

import io
from typing import Any

import pandas as pd


def _no_formula(value: Any) -> Any:
    """A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe stands first."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def excel_bytes(table: pd.DataFrame) -> bytes:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        table.replace(ILLEGAL_CHARACTERS_RE, " ", regex=True).to_excel(writer, index=False)
        for cell in (cell for row in writer.book.active for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
    return buffer.getvalue()


def csv_bytes(table: pd.DataFrame) -> bytes:
    return table.map(_no_formula).rename(columns=_no_formula).to_csv(index=False).encode("utf-8-sig")
