"""The table that a domain was read from: its cells as text, and the row behind each of the domain's texts."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from workbench.corpora.domain import Domain, Origin

SURROGATE = re.compile("[\ud800-\udfff]")  # half of an emoji, as a JSON file can hold


def cell(value: Any) -> str:
    """Any cell as trimmed text."""
    if not isinstance(value, str):
        if pd.isna(value) is True:
            return ""
        value = int(value) if isinstance(value, float) and value.is_integer() else value
    return SURROGATE.sub("\ufffd", str(value).replace("\r\n", "\n").replace("\r", "\n").strip())


def cells(values: Iterable[Any]) -> list[str]:
    return list(map(cell, values))


def origin_of(domain: Domain) -> Origin:
    """Where a domain came from. One that was built in code, or changed since it was read, is its own table."""
    texts = domain.texts + domain.unlabeled
    if (origin := domain.origin) and cells(origin.table.iloc[origin.rows, origin.text]) == texts:
        return origin
    return Origin(pd.DataFrame({"text": texts}, dtype=object), 0, list(range(len(texts))), {})


def rows_of(domain: Domain, others: bool = False) -> pd.DataFrame:
    """The user's row for each of `domain.texts + domain.unlabeled`. `others` leaves out the column of texts."""
    origin = origin_of(domain)
    wanted = [i for i in range(origin.table.shape[1]) if not (others and i == origin.text)]
    return origin.table.iloc[origin.rows, wanted].reset_index(drop=True)
