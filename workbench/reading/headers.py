"""Which row of a sheet names its columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from workbench.corpora.origin import cells
from workbench.reading.columns import KNOWN, NO_LABEL, NUMBER, TEXT_NAMES, canonical

HEAD = 30  # the header is looked for in this many rows
SAMPLE = 2000  # and compared with this many
HEADING_WORDS = set().union(
    *TEXT_NAMES,
    {"comments", "feedback", "messages", "response", "responses", "tweets", "description", "summary", "notes"},
    {"评论", "文本", "内容", "本文", "текст", "отзыв"},
)
Rows = list[tuple[int, list[Any]]]  # each with its line number


@dataclass
class Layout:
    """What the user said about a file, and the notes on what had to be guessed or left out."""

    names: set[str] = field(default_factory=set)  # of the columns that were asked for, in canonical form
    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None
    notes: Counter[str] = field(default_factory=Counter)


def width(row: Sequence[Any]) -> int:
    return next((i + 1 for i in reversed(range(len(row))) if row[i] is not None and str(row[i]).strip()), 0)


def _is_data(top: list[list[str]], start: int) -> bool:
    """Whether a row is too long for a header, or holds a value, such as a label, that its column holds again."""
    first = top[start]
    others = [row for row in top[start + 1 :] if row != first]
    again = {a for row in others for a, b in zip(first, row, strict=False) if a and a == b}
    return any(len(value) > 80 for value in first) or any(canonical(value) not in KNOWN for value in again)


def named_header(top: list[list[str]], names: set[str]) -> int | None:
    """The first of the top rows that names the most columns known to us, unless it reads as a document."""
    is_wide = sum(width(row) > 1 for row in top) > len(top) / 2
    scores = []
    for start, row in enumerate(top[:HEAD]):
        score = len({canonical(value) for value in row if len(value) < 60} & (KNOWN | names))
        is_doubtful = start > 0 and score == 1 and (any(map(NUMBER.fullmatch, row)) or (not is_wide and start > 3))
        is_title = is_wide and width(row) == 1
        scores.append(0 if not score or is_doubtful or is_title or _is_data(top, start) else score)
    return scores.index(max(scores)) if any(scores) else None


def _seems_header(top: list[list[str]], start: int) -> bool:
    """For a row that names no column that we know."""
    first = [value for value in top[start] if value]
    if max(map(width, top)) == 1:
        words = re.findall(r"\w+", first[0].lower())
        is_heading = len(words) <= 3 and bool(HEADING_WORDS & set(words[-1:]))
        asking = sum(row[0].endswith(("?", ":")) for row in top)  # a survey's question stands above its answers
        is_question = first[0].endswith(("?", ":")) and asking <= 1 + len(top) / 50 < len(top)
        return is_heading or is_question or bool(re.fullmatch(r"[\w.-]+", first[0], re.ASCII))
    if first == list(map(str, range(len(first)))):  # as pandas numbers them
        return True
    has_value = any(NUMBER.fullmatch(value) or value.lower() in NO_LABEL for value in first)
    has_sentence = any(value.count(" ") > 2 and re.search(r"[,.!]", value) and value[-1] not in "?:" for value in first)
    return not (has_value or has_sentence or _is_data(top, start))


def _survey_header(top: list[list[str]]) -> tuple[int, int] | None:
    """Qualtrics writes each column's name, then its question and, in CSV, its import code: where, and how many."""
    for start, (names, questions) in enumerate(zip(top[:HEAD], top[1:], strict=False)):
        if start + 2 < len(top) and any(value.startswith('{"ImportId"') for value in top[start + 2]):
            return start, 3
        pairs = zip(names, questions, strict=False)
        if {("StartDate", "Start Date"), ("ResponseId", "Response ID")} & set(pairs):
            return start, 2
    return None


def _header(top: list[list[str]], layout: Layout) -> tuple[int, int]:
    """The number of rows above the header, and of rows in it."""
    first = next((i for i, row in enumerate(top[:HEAD]) if sum(map(bool, row)) > 1), 0)
    if layout.header is False:
        return 0, 0
    if survey := _survey_header(top):
        layout.notes["further header rows of a Qualtrics export, dropped"] += survey[1] - 1
        return survey
    if (start := named_header(top, layout.names)) is not None:
        return start, 1
    if layout.header:
        return first, 1
    if is_header := _seems_header(top, first):
        layout.notes[f"row {', '.join(top[first])[:40]!r} read as the header (header=False if it is data)"] += 1
    else:
        layout.notes["first row read as data (header=True if it names the columns)"] += 1
    return first, int(is_header)


def from_rows(rows: Rows, name: str, layout: Layout) -> pd.DataFrame:
    """The table below any title, with every cell as it was. Columns with no header are called 1, 2 and so on."""
    filled = [i for i, (_, row) in enumerate(rows) if width(row)]
    if not filled:
        return pd.DataFrame()
    top = [cells(rows[i][1]) for i in filled[:SAMPLE]]
    above, height = _header(top, layout)
    while not height and above and len(top[above - 1]) > 1 and filled[above - 1] == filled[above] - 1:
        above -= 1  # a row with an empty cell, right above data with no header, is no title
    layout.notes["rows above the table, dropped"] += above
    if height:
        header = ["" if value is None else value for value in rows[filled[above]][1]]
        rest = rows[filled[above + height - 1] + 1 : filled[-1] + 1]
        body = [(line, row) for line, row in rest if row != rows[filled[above]][1]]
        layout.notes["repeats of the header, dropped"] += len(rest) - len(body)
    else:
        usual = Counter(len(row) for row in top[above:]).most_common(1)[0][0]
        header, body = [str(i + 1) for i in range(usual)], rows[filled[above] : filled[-1] + 1]
    for line, row in body:
        if width(row) > len(header):
            raise ValueError(
                f"Line {line} of {name} has {width(row)} cells, but the table has {len(header)} columns. "
                "Put quotes around any text that holds the separator."
            )
    size = max([width(header), *(width(row) for _, row in body)])
    padded = [(row + [""] * size)[:size] for _, row in body if row or size == 1]  # in one column, a blank line is a row
    return pd.DataFrame(padded, columns=header[:size], dtype=object)
