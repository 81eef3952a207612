"""One file of any kind as a table, within the limit on size: plain text, JSON, reviews in XML, Excel and Parquet."""

import codecs
import gzip
import io
import json
import re
import warnings
import zipfile
import zlib
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from workbench.corpora import markup
from workbench.reading import labels, tables
from workbench.reading.columns import KNOWN, PHRASE, POOLS, SPLITS, STACK, TEXT_NAMES, Options, canonical

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_BYTES = 1 << 30
EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".json", ".jsonl", ".ndjson")
DELIMITED = (".csv", ".tsv", ".tab")
MARKUP = (".parsed", ".review", ".xml")
CODE_FENCE = re.compile(r"\A```\w*\r?\n(.*\n)```\s*\Z", re.DOTALL)  # around data copied from a chat
# Formats that are known and cannot be read: the pattern of a line, and what to say.
REFUSED = {
    r"(?im)^@attribute\s(?s:.*)^@data\b": "is in Weka's ARFF format. Save it as CSV from Weka's Explorer.",
    r"(?m)\S:\d+ #label#:\S+\s*$": "is from Blitzer's processed release, which holds counts of words and bigrams, not "
    "texts, and every method here reads texts. Use the .review files of his unprocessed release, or the built-in "
    "domains books, dvd, electronics and kitchen, which hold this benchmark's reviews as text.",
}
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
NOT_TEXT = {
    (".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".rar"): "is an archive. Unpack it, and give the file or folder in it.",
    (".pdf", ".doc", ".docx", ".rtf", ".odt"): "is a formatted document. Save its text as a .txt file.",
    (".sav", ".dta", ".rds", ".pkl", ".arrow", ".feather", ".numbers"): "cannot be read here. Export it as CSV.",
}
NAME_THE_ENCODING = 'Name its encoding, such as encoding="cp1252" for Excel on Windows, or save it as UTF-8.'
MOST_BLANK_ROWS = 20  # in a run in a workbook; a longer one is cut to this
SPARSEST = 50  # a large sheet has at most this many empty cells for each filled one


def kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def words_of(path: Path) -> list[str]:
    """The words of a file's name. Ziser & Reichart's mark of a pool, as in booksUN.txt, is spelled out."""
    return re.findall(r"(?:train|test)(?=\d)|[^\W_]+", path.name.replace("UN.txt", ".unlabeled.txt").lower())


# Bytes and text


def _too_large(path: Path) -> ValueError:
    return ValueError(f"{path.name} holds more than the limit of {MAX_BYTES >> 20:,} MB. Read a sample of it.")


def _read_bytes(path: Path) -> bytes:
    """Unpacked, if the name ends in .gz."""
    if path.stat().st_size > MAX_BYTES:
        raise _too_large(path)
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            content = file.read(MAX_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path.name} is cut short, or is not gzipped. Copy or download it again.") from error
    if len(content) > MAX_BYTES:
        raise _too_large(path)
    return content


def read_text(path: Path, encoding: str | None) -> str:
    """In the encoding that a byte-order mark names, or else the given one, or else UTF-8. Nothing is guessed."""
    for endings, problem in NOT_TEXT.items():
        if path.name.lower().endswith(endings):
            raise ValueError(f"{path.name} {problem}")
    content = _read_bytes(path)
    marked = (name for mark, name in BYTE_ORDER_MARKS.items() if content.startswith(mark))
    encoding = next(marked, encoding or "utf-8")
    if b"\0" in content and not re.match("(?i)utf.?(16|32)", encoding):
        raise ValueError(f'{path.name} is not text: it holds NUL bytes. If it is UTF-16, add encoding="utf-16-le".')
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise ValueError(f"There is no encoding called {encoding!r}. {NAME_THE_ENCODING}") from error
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise ValueError(f"Line {line} of {path.name} cannot be read as {encoding}. {NAME_THE_ENCODING}") from error


# JSON


def _names_texts(part: object) -> bool:
    return isinstance(part, dict) and not TEXT_NAMES[0].isdisjoint(map(canonical, part))


def _holds_rows(name: str, part: object) -> bool:
    is_split = name.lower() in SPLITS | POOLS and isinstance(part, list | dict)
    return (
        is_split
        or _names_texts(part)
        or (isinstance(part, list) and any(isinstance(row, dict | list) for row in part[:1]))
    )


def _records(value: list | dict) -> list[dict]:
    """The rows of a JSON value: a list, what pandas writes, or rows under keys, which are splits, domains or ids."""
    if isinstance(value, list):
        if not value or not all(isinstance(row, list) for row in value):
            return [{"text": row} if isinstance(row, str) else {**row} for row in value]
        names = [str(i + 1) for i in range(max(map(len, value)))]
        if {*map(canonical, value[0])} <= KNOWN | {"id", "title"}:
            names, *value = value
        return [dict(zip(names, row, strict=False)) for row in value]
    if {"columns", "data"} <= set(value):
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    parts = {name: part for name, part in value.items() if _holds_rows(name, part)}
    if not parts or _names_texts(dict.fromkeys(value.keys() - parts)):
        has_columns = all(isinstance(part, list | dict) for part in value.values())
        return pd.DataFrame(value, dtype=object).to_dict("records") if has_columns else [value]
    rows = [(name, record) for name, part in parts.items() for record in _records(part)]
    if SPLITS.intersection("_".join(parts).lower().split("_")):
        key = "split"
    elif len(parts) == 1:
        return [record for _, record in rows]
    else:
        key = "domain" if len(rows) > len(parts) else "id"
    return [{key: name} | record for name, record in rows]


def _one_a_line(content: str, name: str) -> list[dict]:
    """The older Amazon dumps write their lines as Python literals."""
    records: list[dict] = []
    for number, line in enumerate(map(str.strip, tables.lines(content)), 1):
        try:
            parsed = literal_eval(line) if line.startswith("{'") else json.loads(line or "[]")
            records += [{**row} for row in (parsed if isinstance(parsed, list) else [parsed])]
        except (ValueError, SyntaxError, TypeError, RecursionError) as error:
            raise ValueError(f"Line {number} of {name} is not a JSON object. Write one whole object a line.") from error
    return records


def _from_json(content: str, name: str, options: Options) -> pd.DataFrame:
    """One JSON value, or one object a line."""
    try:
        records = _records(json.loads(content))
    except json.JSONDecodeError as error:
        if content.lstrip().startswith("[") and error.msg != "Extra data" and "{'" not in content[:10]:
            raise ValueError(f"Line {error.lineno} of {name} is not valid JSON: {error.msg}.") from error
        records = _one_a_line(content, name)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        problem = f"{name} is JSON, but no table. Write a list of objects, or one object a line."
        raise ValueError(f"{problem} Its lists may differ in length. {STACK}.") from error
    if all(isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list) for row in records):
        records = [labels.from_task(task, options.notes) for task in records]
    return pd.DataFrame(records, dtype=object)


# Excel. Time and memory follow the cells that are filled.


@contextmanager
def _opened(path: Path) -> Iterator["Workbook"]:
    import openpyxl

    content = io.BytesIO(_read_bytes(path))
    try:
        if sum(part.file_size for part in zipfile.ZipFile(content).infolist()) > MAX_BYTES:
            raise _too_large(path)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield openpyxl.load_workbook(content, read_only=True)
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise ValueError(f"{path.name} is not an Excel workbook that can be read. Save it as .xlsx or CSV.") from error


def _cells(sheet: "ReadOnlyWorksheet", results: bool) -> Iterator["ReadOnlyCell"]:
    """The cells that the file holds, with their formulas or their `results`. openpyxl's own rows fill in every gap."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    dates = {"epoch": book.epoch, "date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
    with sheet._get_source() as source:
        for _, row in WorkSheetParser(source, sheet._shared_strings, data_only=results, **dates).parse():
            yield from (ReadOnlyCell(sheet, **fields) for fields in row)


def _value(written: "ReadOnlyCell", result: "ReadOnlyCell") -> object:
    from openpyxl.utils.escape import unescape

    if written.data_type == "f" and result.value is None and result.data_type == "n":
        return labels.Formula(written.value)
    if isinstance(result.value, int) and re.fullmatch("00+", result.number_format or ""):
        return str(result.value).zfill(len(result.number_format))  # 7, shown as 007
    return unescape(result.value) if isinstance(result.value, str) else result.value


def _rows(sheet: "ReadOnlyWorksheet") -> list[tables.Row]:
    """Without the columns that are empty throughout."""
    filled: dict[int, dict[int, object]] = {}
    for written, result in zip(_cells(sheet, results=False), _cells(sheet, results=True), strict=True):
        value = _value(written, result)
        if value is not None:
            filled.setdefault(result.row, {})[result.column] = value
    columns = sorted({column for values in filled.values() for column in values})
    numbers = sorted({number - back for number in filled for back in range(min(number, MOST_BLANK_ROWS + 1))})
    if len(numbers) * len(columns) > SPARSEST * sum(map(len, filled.values())) + 1_000_000:
        raise ValueError(f"The cells of the sheet {sheet.title!r} are too scattered to be a table. Copy the table out.")
    return [
        tables.Row(number - 1, number, [filled.get(number, {}).get(column) for column in columns]) for number in numbers
    ]


def titles(path: Path) -> list[str]:
    with _opened(path) as book:
        return book.sheetnames


def _holds_texts(rows: list[tables.Row], options: Options) -> bool:
    """Whether a sheet has a header that we know, or words in more rows than a note on the export has."""
    top = tables.top_of(rows)
    has_words = len(top) > 2 and any(PHRASE.search(value[:200]) for row in top for value in row)
    return has_words or tables.named_header(top, options.names) is not None


def _from_excel(path: Path, options: Options) -> pd.DataFrame:
    """The sheet that was asked for, or else the only one that holds texts."""
    with _opened(path) as book:
        wanted = [sheet for sheet in book.worksheets if sheet.title == options.sheet] or book.worksheets
        sheets = {sheet.title: _rows(sheet) for sheet in wanted}
    filled = [title for title, rows in sheets.items() if rows]
    title, *others = [title for title in filled if _holds_texts(sheets[title], options)] or filled or sheets
    if others or (options.sheet or title) != title:
        raise ValueError(f"{path.name} has the sheets {', '.join(map(repr, sheets))}. Name one with sheet=...")
    options.notes[f"sheets other than {title!r}, left out (sheet=... names another)"] += len(filled[1:])
    return tables.from_rows(sheets[title], path.name, options)


# Any file


def _from_markup(path: Path, content: str) -> pd.DataFrame:
    reviews = markup.reviews(content)
    if content.count("<review>") + content.count("<item>") > len(reviews):
        raise ValueError(f"A review in {path.name} has no closing tag. The file may be cut short: copy it again.")
    words = set(words_of(path))
    named = min(words & {"positive", "negative"}, default="")
    is_rated = "<rating>" in content and not named and words.isdisjoint(POOLS)
    rows = [(text, label or labels.THREE_STARS if is_rated else named) for text, label in reviews]
    return pd.DataFrame(rows, columns=["text", "label"], dtype=object)


def _from_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    content = io.BytesIO(_read_bytes(path))
    try:
        table = pq.read_table(content).to_pandas(integer_object_nulls=True)  # an id does not become a float
    except (ValueError, OSError) as error:
        raise ValueError(f"{path.name} is cut short, or is not a Parquet file. Copy or export it again.") from error
    return table.reset_index(drop=not any(table.index.names), allow_duplicates=True)


def _from_text(path: Path, options: Options) -> pd.DataFrame:
    content = CODE_FENCE.sub(r"\1", read_text(path, options.encoding))
    start = content[: tables.START].lstrip()
    top = [line for line in tables.lines(start) if line.strip()][:5]
    if kind(path) in JSON or (top and all(re.fullmatch(r'\{".*\}\s*', line) for line in top)):
        return _from_json(content, path.name, options)
    for pattern, problem in REFUSED.items():
        if re.search(pattern, start):
            raise ValueError(f"{path.name} {problem}")
    if kind(path) in MARKUP or start.startswith(("<review", "<?xml")):
        return _from_markup(path, content)
    if any(map(tables.FASTTEXT_LABEL.search, top)):
        return tables.from_fasttext(content)
    names_columns = bool(options.names - {"text", "label", canonical(tables.FIRST_WORD)})
    is_csv = kind(path) in DELIMITED or names_columns
    separator = tables.separator_of(content[: tables.START], options, is_csv)
    if is_csv or separator != tables.ONE_COLUMN:
        return tables.from_delimited(content, separator, path.name, options)
    return tables.from_lines(content, path.name, options)


def read_file(path: Path, options: Options) -> pd.DataFrame:
    """The file's table, whose index holds the place of each row in the file, from 0."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file or folder at {path}. Check the name and the current folder.")
    if kind(path) in PARQUET:
        return _from_parquet(path)
    read = _from_excel if kind(path) in EXCEL else _from_text
    return labels.one_row_a_task(read(path, options), options.notes)
