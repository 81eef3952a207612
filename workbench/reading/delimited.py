"""Comma-separated text and its kin, as tables whose cells are as they were in the file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

import pandas as pd

from workbench.corpora.origin import cells
from workbench.reading.columns import KNOWN, canonical
from workbench.reading.files import MAX_BYTES, lines
from workbench.reading.headers import Layout, Row, from_rows, named_header, width

SEPARATORS = ("\t", ";", ",", "|")
ONE_COLUMN = "\x1f"  # a separator that no text holds
SAMPLE = 2000  # lines by which a separator is chosen


def _split(content: str, separator: str, quoting: Any = csv.QUOTE_MINIMAL, strict: bool = True) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    is_spaced = bool(re.search(f'{re.escape(separator)} +"(?!")', content))  # as in: 1, "Fine, thanks"
    reader = csv.reader(lines(content), delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=is_spaced)
    line = 1
    try:
        for number, row in enumerate(reader, 1):
            yield Row(number, line, row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line) from error


def _top(start: list[str], separator: str) -> list[list[str]]:
    rows = islice(_split("".join(start), separator, strict=False), 200)
    return [cells(row.cells) for row in rows if width(row.cells)]


def _with_usual_quotes(content: str) -> str:
    """If cells are quoted with apostrophes, as in `sport;'He said; no'`, the same with double quotes."""
    start = [line for line in islice(lines(content), SAMPLE) if line.strip()]
    for separator in map(re.escape, SEPARATORS):
        if any(
            re.search(f'(^|{separator})"[^"]*"({separator}|$)', line.rstrip()) and "'" not in line for line in start
        ):
            continue
        quoted = re.compile(rf"(?:^|(?<={separator}))'(.*?)'(?={separator}|\r?$)", re.MULTILINE)
        in_tables = [line for line in start if quoted.search(line) and re.search(separator, quoted.sub("", line))]
        hides_separator = any(re.search(separator, text) for line in in_tables for text in quoted.findall(line))
        widths = Counter(len(re.findall(separator, quoted.sub("", line))) for line in start)
        is_even = bool(start) and widths.most_common(1)[0][1] >= len(start) - 2 and widths.most_common(1)[0][0] > 0
        if is_even and (hides_separator or len(in_tables) > len(start) / 2):
            return quoted.sub(_double_quoted, content)
    return content


def _double_quoted(match: re.Match) -> str:
    text = match[1].replace("\\'", "'").replace("''", "'").replace('"', '""')
    return f'"{text}"'


def _fit(start: list[str], separator: str, layout: Layout) -> float:
    """The share of a file's first rows that a separator cuts into equally many cells, and 1 more for a header."""
    top = _top(start, separator)
    header_at = None if layout.header is False else named_header(top, layout.names)
    if separator == ONE_COLUMN:
        return 0.75 if header_at == 0 else 0.49
    size, count = max(Counter(len(row) for row in top if len(row) > 1).items(), key=itemgetter(1), default=(0, 0))
    names = [] if header_at is None else top[header_at]
    names_several = len({*map(canonical, names)} & (KNOWN | layout.names)) > 1
    is_clean = len(names) > 1 and not re.search("[\t;,|]", "".join(names))
    fits_rows = header_at == 0 or (len(names) == size and 2 * count > len(top))
    if names_several or (is_clean and fits_rows):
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


def is_table(start: str) -> bool:
    """Whether the start of a file, whatever its name, is a table and not one document a line.

    It is if it has a header, or if a separator cuts nearly every line alike and leaves a label at one end.
    """
    sample = [line for line in islice(lines(_with_usual_quotes(start)), 200) if line.strip()]
    if sum("\t" in line.strip() for line in sample) > 0.8 * len(sample):
        return True
    for separator in SEPARATORS:
        top = _top(sample, separator)
        if any(len(row) > 1 and len({*map(canonical, row)} & KNOWN) > 1 for row in top[:5]):
            return True
        sizes = Counter(len(row) for row in top if len(row) > 1)
        rows = [row for row in top if sizes and len(row) == sizes.most_common(1)[0][0]]
        if len(rows) < max(2, min(0.9 * len(top), len(top) - 1)):
            continue
        is_prose = sum(
            f"{separator} " in line and line.count(separator) == line.count(f"{separator} ") for line in sample
        )
        for end in (0, -1):
            values = [row[end] for row in rows]
            is_short = all(len(value.split()) <= 3 and not value.endswith((".", "!", "?")) for value in values[1:])
            repeats = 1 < len(set(values)) <= 0.7 * len(values)
            if is_short and (is_prose < len(rows) / 2 or (repeats and separator != ",")):
                return True
    return False


def from_delimited(content: str, name: str, layout: Layout) -> pd.DataFrame:
    content = _with_usual_quotes(content)
    start = list(islice(lines(content), SAMPLE))
    separator = max((*SEPARATORS, ONE_COLUMN), key=lambda separator: _fit(start, separator, layout))
    may_quote_nothing = separator in ("\t", ONE_COLUMN)
    try:
        rows = list(_split(content, separator))
        is_quoted = separator != "\t" or not any(_merges_lines(row.cells) for row in rows)
    except csv.Error as error:
        if not may_quote_nothing:
            raise ValueError(
                f"The row at line {error} of {name} has a quote that does not close its cell. "
                'Put quotes around the whole text, and write each quote inside it as "".'
            ) from error
        is_quoted = False
    if not is_quoted:
        rows = list(_split(content, separator, csv.QUOTE_NONE))
    return from_rows(rows, name, layout)
