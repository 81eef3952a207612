"""Rows of cells as a table: which row names the columns, and how plain text is cut into rows and cells.

Every cell stays as it was. A table's index holds the place of each row in its file, from 0.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from statistics import mode
from typing import NamedTuple

import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from workbench.corpora.origin import cells
from workbench.reading.columns import CLASSES, KNOWN, NO_LABEL, NUMBER, TEXT_NAMES, Options, canonical, some

HEAD = 30  # the header is looked for in this many rows
SAMPLE = 2000  # and compared with this many
START = 200_000  # characters by which a file's form is judged
HEADINGS = set().union(*TEXT_NAMES)
HEADING_WORD = re.compile(  # how the heading of a lone column may end
    r"\b(texts?|reviews?|sentence|tweets?|document|body|content|comments?|messages?|feedback|responses?|description"
    r"|summary|notes|评论|文本|内容|本文|текст|отзыв)\W*$"
)
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}\b")
NAME = re.compile(r"[\w.-]+", re.ASCII)
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
SEPARATORS = "\t;,|"
ONE_COLUMN = "\x1f"  # a separator that no text holds
# Patterns of a whole cell, in which {0} stands for the separator.
CELL = r"(?<![^{0}\r\n])(?:%s)(?![^{0}\r\n])"
IN_APOSTROPHES = r"'(?>''|\\'|[^\r\n])*?'"
OPENS_WITH_QUOTE = r'(?!"(?:[^"\r\n]|"")*+"(?![^{0}\r\n]))"[^{0}\r\n]*'  # and is not quoted as a whole
OPENS_WITH_QUOTED_WORDS = r'"[^"{0}\r\n]+"[^"{0}\r\n][^{0}\r\n]*'
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?(?:\s+|$)")
CODE = re.compile(r"[+-]?\d{1,3}|[+-]|[A-Z]{2,}(?:[:_][A-Za-z]+)*:?")  # such as 1, -1, SPAM or LOC:city
FIRST_WORD = "first word"  # the name of the column of labels that start their lines


class Row(NamedTuple):
    place: int  # among all the rows, from 0
    line: int  # on which it starts in the file
    cells: list


def lines(content: str) -> Iterator[str]:
    """With their endings, and with no second copy of a large file."""
    return (line[0] for line in LINE.finditer(content))


def width(row: Sequence[object]) -> int:
    return next((i + 1 for i in reversed(range(len(row))) if row[i] is not None and str(row[i]).strip()), 0)


def top_of(rows: Iterable[Row]) -> list[list[str]]:
    """The first rows that are not blank, as text."""
    return list(islice((cells(row.cells) for row in rows if width(row.cells)), SAMPLE))


# The header


def _is_figure(value: str) -> bool:
    return bool(NUMBER.fullmatch(value) or DATE.match(value)) or value.lower() in NO_LABEL


def _columns(top: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Each filled cell of the first row, with the filled cells below it. Repeats of that row do not count."""
    for i, value in enumerate(top[0]):
        if value:
            yield value, [row[i] for row in top if row != top[0] and i < len(row) and row[i]]


def _heads_figures(top: list[list[str]]) -> bool:
    """Whether the first row has words above a column that otherwise holds only numbers or dates."""
    return any(not _is_figure(value) and below[1:] and all(map(_is_figure, below)) for value, below in _columns(top))


def _statements(top: list[list[str]]) -> list[str]:
    """The cells of the first row, but for those that ask what their column answers, as the headings of a form do."""
    return [
        value
        for value, below in _columns(top)
        if not re.search(r"\?|:$", value) or 5 * sum("?" in answer for answer in below) > len(below)
    ]


def _is_data(top: list[list[str]]) -> bool:
    """Whether the first row is too long for a header, or holds a value, such as a label, that comes again below it."""
    if any(value.lower() in map(str.lower, below) and canonical(value) not in KNOWN for value, below in _columns(top)):
        return True
    return any(len(value) > 80 for value in _statements(top)) and not _heads_figures(top)


def _first_wide(top: list[list[str]]) -> int:
    """The first row with several filled cells. Those above it may be titles."""
    return next((i for i, row in enumerate(top[:HEAD]) if sum(map(bool, row)) > 1), 0)


def named_header(top: list[list[str]], names: set[str]) -> int | None:
    """The first of the top rows that names the most columns known to us, unless it reads as a document.

    A column may be named after its class, as in `text,spam`. So the first wide row is a header if it names the texts.
    """
    is_wide = sum(width(row) > 1 for row in top) > len(top) / 2
    first = _first_wide(top)
    scores = []
    for start, row in enumerate(top[:HEAD]):
        known = {canonical(value) for value in row if len(value) < 60} & (KNOWN | names)
        has_number = any(map(NUMBER.fullmatch, row))
        is_sure = start == first and known & (HEADINGS | names) and not has_number
        is_doubtful = start > 0 and len(known) == 1 and (has_number or (not is_wide and start > 3))
        is_title = is_wide and width(row) == 1
        is_header = known and not is_doubtful and not is_title and (is_sure or not _is_data(top[start:]))
        scores.append(len(known) if is_header else 0)
    return scores.index(max(scores)) if any(scores) else None


def _seems_header(top: list[list[str]], name: str) -> bool:
    """For a first row that names no column that we know."""
    first = list(filter(None, top[0]))
    if max(map(width, top)) == 1:
        is_heading = len(first[0].split()) <= 3 and HEADING_WORD.search(first[0].lower())
        asking = [row[0].endswith(("?", ":")) for row in top]  # a survey's question stands above its answers
        is_question = asking[0] and sum(asking) <= 1 + len(top) / 50 < len(top)
        return bool(is_heading or is_question or NAME.fullmatch(first[0]))
    if first == list(map(str, range(len(first)))):  # as pandas numbers them
        return True
    if any(map(_is_figure, first)):
        return False
    if _is_data(top):
        if not all(map(NAME.fullmatch, first)):  # single words, as in `sms,spam`, may be names all the same
            return False
    elif _heads_figures(top) or all(len(value.split()) <= 3 for value in _statements(top)):
        return True
    raise ValueError(
        f"The row {', '.join(first)[:60]!r} of {name} may name the columns, or be the first text. "
        "If it names them, add header=True. If not, add header=False."
    )


def _header(top: list[list[str]], name: str, options: Options) -> tuple[int, int]:
    """The number of rows above the header, and of rows in it."""
    if options.header is False:
        return 0, 0
    for start, (names, questions) in enumerate(pairwise(top[:HEAD])):
        # Qualtrics writes each column's name, then its question and, in CSV, its import code.
        has_codes = '{"ImportId"' in str(top[start + 2 : start + 3])
        if has_codes or {("StartDate", "Start Date"), ("ResponseId", "Response ID")} & set(
            zip(names, questions, strict=False)
        ):
            options.notes["further header rows of a Qualtrics export, dropped"] += 1 + has_codes
            return start, 2 + has_codes
    named = named_header(top, options.names)
    if named is not None:
        return named, 1
    first = _first_wide(top)
    if options.header:
        return first, 1
    if _seems_header(top[first:], name):
        options.notes[f"row {', '.join(top[first])[:40]!r} read as the header (header=False if it is data)"] += 1
        return first, 1
    options.notes["first row read as data (header=True if it names the columns)"] += 1
    return first, 0


def from_rows(rows: list[Row], name: str, options: Options) -> pd.DataFrame:
    """The table below any title, with every cell as it was. Columns with no header are called 1, 2 and so on."""
    top = top_of(rows)
    if not top:
        return pd.DataFrame()
    filled = [position for position, row in enumerate(rows) if width(row.cells)]
    above, height = _header(top, name, options)
    while not height and above and len(top[above - 1]) > 1 and filled[above - 1] == filled[above] - 1:
        above -= 1  # a row with an empty cell, right above data with no header, is no title
    options.notes["rows above the table, dropped"] += above

    end = filled[-1] + 1
    if height:
        heading = rows[filled[above]].cells
        header = ["" if value is None else value for value in heading]
        rest = rows[filled[above + height - 1] + 1 : end]
        body = [row for row in rest if row.cells != heading]
        options.notes["repeats of the header, dropped"] += len(rest) - len(body)
    else:
        header = [str(i + 1) for i in range(mode(map(len, top[above:])))]
        body = rows[filled[above] : end]
    for row in body:
        if width(row.cells) > len(header):
            raise ValueError(
                f"Line {row.line} of {name} has {width(row.cells)} cells, but the table has {len(header)} columns. "
                "Put quotes around any text that holds the separator."
            )
    size = max([width(header), *(width(row.cells) for row in body)])
    body = [row for row in body if row.cells or size == 1]  # in one column, a blank line is a row
    padded = [(row.cells + [""] * size)[:size] for row in body]
    return pd.DataFrame(padded, [row.place for row in body], header[:size], object)


# Text with separators


def _split(content: str, separator: str, strict: bool = True, is_quoted: bool = True) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    is_spaced = bool(re.search(f'[{separator}] +"(?!")', content))  # as in: 1, "Fine, thanks"
    quote = '"' if is_quoted else None
    reader = csv.reader(lines(content), delimiter=separator, quotechar=quote, strict=strict, skipinitialspace=is_spaced)
    line = 1
    try:
        for place, row in enumerate(reader):
            yield Row(place, line, row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line) from error


def _even_rows(start: str, separator: str) -> tuple[float, list[list[str]], list[list[str]]]:
    """The share of the first rows that a separator cuts into the commonest number of cells; those rows; and all."""
    top = top_of(_split(start, separator, strict=False))
    size = mode([len(row) for row in top if len(row) > 1] or [0])
    even = [row for row in top if len(row) == size]
    return len(even) / max(len(top), 1), even, top


def _quoted(content: str, separator: str, pattern: str) -> str:
    """With the cells that match a pattern in double quotes, as CSV wants them."""

    def quoted(match: re.Match) -> str:
        text = match[0]
        if text.startswith("'"):
            text = re.sub(r"['\\]'", "'", text[1:-1])
        return '"' + text.replace('"', '""') + '"'

    return re.sub((CELL % pattern).format(separator), quoted, content)


def _with_usual_quotes(content: str, separator: str) -> str:
    """Cells may be quoted with apostrophes, as in `sport;'He said; no'`, and a double quote may then be mere text.

    They are if that makes the rows more even, or as even and most rows have such a cell.
    """
    start = content[:START]
    n_cells = len(re.findall((CELL % IN_APOSTROPHES).format(separator), start))
    if not n_cells:
        return content
    pattern = f"{IN_APOSTROPHES}|{OPENS_WITH_QUOTE}"
    before, _, top = _even_rows(start, separator)
    after, *_ = _even_rows(_quoted(start, separator, pattern), separator)
    is_better = after > before or (after == before > 0 and 2 * n_cells > len(top))
    return _quoted(content, separator, pattern) if is_better else content


def _fit(start: str, separator: str, options: Options, is_csv: bool) -> float:
    """The share of a file's first rows that a separator cuts alike, and 1 more for a header. It is 0 for prose.

    A file whose name does not promise a table must also have short cells, such as labels, at one end.
    """
    filled = [line for line in lines(_with_usual_quotes(start, separator)) if line.strip()][:200]
    share, even, top = _even_rows("".join(filled), separator)
    header_at = None if options.header is False else named_header(top, options.names)
    if separator == ONE_COLUMN and is_csv:
        return 0.75 if header_at == 0 else 0.49
    if separator == ONE_COLUMN:
        return min(0.89, 0.99 - 1 / max(len(filled), 2))  # one row, such as a title, may be uneven
    names = [] if header_at is None else top[header_at]
    names_several = len({*map(canonical, names)} & (KNOWN | options.names)) > 1
    is_clean = len(names) > 1 and not re.search(f"[{SEPARATORS}]", "".join(names))
    if names_several or (is_csv and is_clean and (header_at == 0 or (names in even and share > 0.5))):
        return 1 + share
    if separator == "\t":  # no prose has tabs, and a stray quote must not hide them
        return 1.2 * max(share * is_csv, sum("\t" in line.strip() for line in filled) / max(len(filled), 1))
    is_prose = 2 * sum(line.count(separator) > line.count(f"{separator} ") for line in filled) < len(even)
    for end in (0, -1):
        values = [row[end] for row in even]
        is_short = values[1:] and all(re.fullmatch(r"(\S++\s*){0,3}(?<![.!?])", value) for value in values[1:])
        repeats = len(set(values)) <= 0.7 * len(values) and (is_csv or separator != ",")
        if (is_csv or is_short) and (repeats or not is_prose):
            return share
    return 0


def separator_of(start: str, options: Options, is_csv: bool) -> str:
    """For the start of a file. It is `ONE_COLUMN` if that is no table."""
    return max(ONE_COLUMN + SEPARATORS, key=lambda separator: _fit(start, separator, options, is_csv))


def _merges_lines(row: list[str]) -> bool:
    """Whether a row of a tab-separated file is really several whole lines, between two stray quotes."""
    parts = "\t".join(row).splitlines()
    return len(parts) > 1 and len(row) > 1 and all(part.count("\t") == len(row) - 1 for part in parts if part)


def from_delimited(content: str, separator: str, name: str, options: Options) -> pd.DataFrame:
    quoted = _with_usual_quotes(content, separator)
    may_quote_nothing = separator in ("\t", ONE_COLUMN)
    if not may_quote_nothing:
        quoted = _quoted(quoted, separator, OPENS_WITH_QUOTED_WORDS)
    try:
        rows = list(_split(quoted, separator))
    except csv.Error as error:
        if not may_quote_nothing:
            raise ValueError(
                f"The row at line {error} of {name} has a quote that does not close its cell. "
                'Put quotes around the whole text, and write each quote inside it as "".'
            ) from error
        rows = []
    if not rows or (separator == "\t" and any(_merges_lines(row.cells) for row in rows)):
        rows = list(_split(content, separator, is_quoted=False))
    return from_rows(rows, name, options)


# One text a line, which may start with its label


def from_fasttext(content: str) -> pd.DataFrame:
    rows = []
    for line in lines(content):
        text = FASTTEXT_LABEL.sub("", line).strip()
        labels = FASTTEXT_LABEL.findall(line)
        if text or labels:
            rows.append((text, labels[0] if len(labels) == 1 else labels or ""))
    return pd.DataFrame(rows, columns=["text", "label"], dtype=object)


def _is_label(word: str) -> bool:
    return bool(CODE.fullmatch(word)) or word.lower().rstrip(":") in CLASSES


def _starts_with_labels(texts: list[str], name: str, options: Options) -> bool:
    """Whether each line's first word is its label: a code or a class's name, which other lines start with too."""
    starts = [text.split()[0] for text in texts if text.split()[1:]]
    distinct = dict.fromkeys(starts)
    if len(starts) < 0.9 * len(texts) or len(distinct) < 2:
        return False
    is_numbered = 1.3 * len(distinct) > len(starts) and not re.fullmatch(r"[A-Z]+:[a-z]+", starts[1])
    is_shouted = sum(map(str.isupper, texts)) > len(texts) / 2
    if all(map(_is_label, starts[1:])) and not is_numbered and not is_shouted:  # the first line may be a title
        return True
    is_grammar = any(canonical(start.split("'")[0]) in ENGLISH_STOP_WORDS for start in distinct)
    if len(distinct) <= min(20, len(starts) / 10) and not is_grammar and options.label is not False:
        raise ValueError(
            f"Every line of {name} starts with one of a few words ({some(distinct)}). If those are "
            f'labels, add label="{FIRST_WORD}". If they are part of the texts, add label=False.'
        )
    return False


def from_lines(content: str, name: str, options: Options) -> pd.DataFrame:
    texts = pd.Series([line.rstrip("\r\n") for line in lines(content.rstrip())], dtype=object)
    if len(texts) and (options.header or (options.header is None and canonical(texts[0]) in TEXT_NAMES[0])):
        options.notes[f"row {texts[0][:40]!r} read as the header (header=False if it is data)"] += 1
        texts = texts[1:]
    is_asked_for = canonical(FIRST_WORD) in options.names
    if not is_asked_for and not _starts_with_labels([text for text in texts if text.strip()], name, options):
        return texts.to_frame("text")

    table = texts.str.extract(r"\s*(?P<label>\S*?):?(?:\s+|$)(?P<text>.*)")
    if is_asked_for:
        return table.rename(columns={"label": FIRST_WORD})
    first = table.label.ne("").idxmax()
    if not _is_label(table.label[first]):
        if table.label[first + 1]:
            raise ValueError(
                f"The first line of {name} has no label like the others. If it is a title, put a blank line under it. "
                'If its first word is a label, add label="first word".'
            )
        options.notes["rows above the table, dropped"] += 1
        table = table.loc[first + 1 :]
    return table
