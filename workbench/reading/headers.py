"""Which row of a sheet names its columns, if any does."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b")


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    line: int  # on which it starts in the file
    cells: list[Any]


@dataclass
class Layout:
    """What the user said about a file, and the notes on what had to be guessed or left out."""

    names: set[str] = field(default_factory=set)  # of the columns that were asked for, in canonical form
    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None
    is_unlabeled: bool = False
    notes: Counter[str] = field(default_factory=Counter)
    row_numbers: list[int] | None = None  # in the file, of the rows of the table that was read last


def width(row: Sequence[object]) -> int:
    return next((i + 1 for i in reversed(range(len(row))) if row[i] is not None and str(row[i]).strip()), 0)


def _is_figure(value: str) -> bool:
    return bool(NUMBER.fullmatch(value) or DATE.match(value))


def _heads_figures(top: list[list[str]], start: int) -> bool:
    """Whether a row has words above a column that otherwise holds only numbers or dates."""
    for column, value in enumerate(top[start]):
        below = [row[column] for row in top[start + 1 :] if column < len(row) and row[column]]
        is_name = value and not _is_figure(value) and value.lower() not in NO_LABEL
        if is_name and len(below) > 1 and all(map(_is_figure, below)):
            return True
    return False


def _is_question(top: list[list[str]], start: int, column: int) -> bool:
    """Whether a cell asks what its column answers, as the heading of a form does."""
    below = [row[column] for row in top[start + 1 :] if column < len(row)]
    value = top[start][column]
    return ("?" in value or value.endswith(":")) and sum("?" in answer for answer in below) <= len(below) / 5


def _is_data(top: list[list[str]], start: int) -> bool:
    """Whether a row is too long for a header, or holds a value, such as a label, that its column holds again."""
    first = top[start]
    others = [row for row in top[start + 1 :] if row != first]
    again = {a for row in others for a, b in zip(first, row, strict=False) if a and a == b}
    if any(canonical(value) not in KNOWN for value in again):
        return True
    is_long = any(len(value) > 80 and not _is_question(top, start, column) for column, value in enumerate(first))
    return is_long and not _heads_figures(top, start)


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
    if any(_is_figure(value) or value.lower() in NO_LABEL for value in first) or _is_data(top, start):
        return False
    has_sentence = any(
        value.count(" ") > 2
        and re.search(r"[,.!]", value)
        and value[-1] not in "?:"
        and not _is_question(top, start, i)
        for i, value in enumerate(top[start])
    )
    return not has_sentence or _heads_figures(top, start)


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
    survey = _survey_header(top)
    if survey:
        layout.notes["further header rows of a Qualtrics export, dropped"] += survey[1] - 1
        return survey
    start = named_header(top, layout.names)
    if start is not None:
        return start, 1
    if layout.header:
        return first, 1
    is_header = _seems_header(top, first)
    if is_header:
        layout.notes[f"row {', '.join(top[first])[:40]!r} read as the header (header=False if it is data)"] += 1
    else:
        layout.notes["first row read as data (header=True if it names the columns)"] += 1
    return first, int(is_header)


def from_rows(rows: list[Row], name: str, layout: Layout) -> pd.DataFrame:
    """The table below any title, with every cell as it was. Columns with no header are called 1, 2 and so on."""
    filled = [position for position, row in enumerate(rows) if width(row.cells)]
    if not filled:
        return pd.DataFrame()
    top = [cells(rows[position].cells) for position in filled[:SAMPLE]]
    above, height = _header(top, layout)
    while not height and above and len(top[above - 1]) > 1 and filled[above - 1] == filled[above] - 1:
        above -= 1  # a row with an empty cell, right above data with no header, is no title
    layout.notes["rows above the table, dropped"] += above

    end = filled[-1] + 1
    if height:
        heading = rows[filled[above]].cells
        header = ["" if value is None else value for value in heading]
        rest = rows[filled[above + height - 1] + 1 : end]
        body = [row for row in rest if row.cells != heading]
        layout.notes["repeats of the header, dropped"] += len(rest) - len(body)
    else:
        usual = Counter(len(row) for row in top[above:]).most_common(1)[0][0]
        header = [str(number) for number in range(1, usual + 1)]
        body = rows[filled[above] : end]
    for row in body:
        if width(row.cells) > len(header):
            raise ValueError(
                f"Line {row.line} of {name} has {width(row.cells)} cells, but the table has {len(header)} columns. "
                "Put quotes around any text that holds the separator."
            )
    size = max([width(header), *(width(row.cells) for row in body)])
    body = [row for row in body if row.cells or size == 1]  # in one column, a blank line is a row
    layout.row_numbers = [row.number for row in body]
    padded = [(row.cells + [""] * size)[:size] for row in body]
    return pd.DataFrame(padded, columns=header[:size], dtype=object)
