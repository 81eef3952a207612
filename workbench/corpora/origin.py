"""The table that a domain was read from: its cells as text, and the row behind each of the domain's texts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from workbench.aliases import Label

if TYPE_CHECKING:
    from workbench.corpora.domain import Domain

SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, as a JSON file can hold


@dataclass(eq=False)
class Origin:
    """The table that a domain was read from, with every cell as it was, so that results can be joined back."""

    table: pd.DataFrame
    text_columns: list[int]  # the positions of the columns that make up a text
    rows: list[int]  # the position in `table` of each of the domain's `texts + unlabeled`
    spellings: dict[Label, str] = field(default_factory=dict)  # of changed labels, as {"positive": "Positive"}
    row_numbers: list[int] | None = None  # for each row of `table`, its number in the user's file

    def texts(self) -> list[str]:
        """The text of every row of the table. It is "" where a row has none."""
        return joined_texts(self.table, self.text_columns)


def cell(value: object) -> str:
    """Any cell as trimmed text."""
    if not isinstance(value, str) and pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return SURROGATE.sub("\ufffd", text.strip())


def cells(values: Iterable[object]) -> list[str]:
    """Each cell as trimmed text."""
    return [cell(value) for value in values]


def joined_texts(table: pd.DataFrame, columns: list[int]) -> list[str]:
    """For each row, its filled cells in the columns at these positions, with a line break between them."""
    parts = [cells(table.iloc[:, column]) for column in columns]
    return ["\n".join(filter(None, row)) for row in zip(*parts, strict=True)]


def origin_of(domain: "Domain") -> Origin:
    """Where a domain came from. One that was built in code, or changed since it was read, is its own table."""
    texts = domain.texts + domain.unlabeled
    origin = domain.origin
    if origin and joined_texts(origin.table.iloc[origin.rows], origin.text_columns) == texts:
        return origin
    return Origin(pd.DataFrame({"text": texts}, dtype=object), [0], list(range(len(texts))))


def rows_of(domain: "Domain", others: bool = False) -> pd.DataFrame:
    """The user's row for each of `domain.texts + domain.unlabeled`. `others` leaves out the columns of texts."""
    origin = origin_of(domain)
    left_out = origin.text_columns if others else []
    columns = [column for column in range(origin.table.shape[1]) if column not in left_out]
    return origin.table.iloc[origin.rows, columns].reset_index(drop=True)


def file_rows(domain: "Domain") -> list[int]:
    """For each of `domain.texts + domain.unlabeled`, the number of its row in the user's file.

    That is the number that a spreadsheet shows: the first text under a header is in row 2. The records of JSON,
    Parquet and folders count from 1. Where there is no file, it is the position in the table, from 0.
    """
    origin = origin_of(domain)
    if origin.row_numbers is None:
        return list(origin.rows)
    return [origin.row_numbers[row] for row in origin.rows]
