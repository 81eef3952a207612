"""One file of any kind as a table."""

import io
import re
from pathlib import Path

import pandas as pd

from workbench.corpora import markup
from workbench.reading import delimited, files, records, workbooks
from workbench.reading.columns import canonical
from workbench.reading.headers import Layout
from workbench.reading.labels import THREE_STARS
from workbench.reading.lines import FASTTEXT_LABEL, FIRST_WORD, from_fasttext, from_lines

POOL_NAMES = {"unlabeled", "unlabelled", "unsup", "unsupervised"}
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


def kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem(path: Path) -> str:
    return path.name.lower().split(".")[0]


def is_pool(path: Path) -> bool:
    return stem(path) in POOL_NAMES or path.name.endswith("UN.txt")


def _from_markup(path: Path, content: str) -> pd.DataFrame:
    reviews = markup.reviews(content)
    if content.count("<review>") + content.count("<item>") > len(reviews):
        raise ValueError(f"A review in {path.name} has no closing tag. The file may be cut short: copy it again.")
    named = stem(path) if stem(path) in ("positive", "negative") else ""
    is_rated = "<rating>" in content and not named and not is_pool(path)
    rows = [(text, label or THREE_STARS if is_rated else named) for text, label in reviews]
    return pd.DataFrame(rows, columns=["text", "label"], dtype=object)


def _from_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    content = io.BytesIO(files.read_bytes(path))
    try:
        return pq.read_table(content).to_pandas(integer_object_nulls=True)  # an id does not become a float
    except (ValueError, OSError) as error:
        raise ValueError(f"{path.name} is cut short, or is not a Parquet file. Copy or export it again.") from error


def _from_text(path: Path, layout: Layout) -> pd.DataFrame:
    content = CODE_FENCE.sub(r"\1", files.read_text(path, layout.encoding))
    start = content[:200_000].lstrip()
    top = [line for line in files.lines(start) if line.strip()][:5]
    if kind(path) in JSON or (top and all(re.fullmatch(r'\{".*\}\s*', line) for line in top)):
        return records.from_json(content, path.name, layout.notes)
    for pattern, problem in REFUSED.items():
        if re.search(pattern, start):
            raise ValueError(f"{path.name} {problem}")
    if kind(path) in MARKUP or start.startswith(("<review", "<?xml")):
        return _from_markup(path, content)
    if any(map(FASTTEXT_LABEL.search, top)):
        return from_fasttext(content)
    if is_pool(path) and kind(path) not in DELIMITED and not layout.names - {"text"}:
        return pd.DataFrame({"text": [line.rstrip("\r\n") for line in files.lines(content.rstrip())]}, dtype=object)
    names_columns = bool(layout.names - {"text", canonical(FIRST_WORD)})
    if kind(path) in DELIMITED or delimited.is_table(start):
        return delimited.from_delimited(content, path.name, layout)
    table = from_lines(content, path.name, layout)
    if names_columns and "label" not in table:
        return delimited.from_delimited(content, path.name, layout)
    return table


def read_file(path: Path, layout: Layout) -> pd.DataFrame:
    """The file's table. `layout` gets notes on what was guessed, and the number of each row."""
    layout.row_numbers = None
    if kind(path) in EXCEL:
        table = workbooks.from_excel(path, layout)
    elif kind(path) in PARQUET:
        table = _from_parquet(path)
    else:
        table = _from_text(path, layout)
    if records.is_flat_export(table):
        table = records.one_row_a_task(table, layout.notes)
        layout.row_numbers = None
    layout.row_numbers = layout.row_numbers or list(range(1, len(table) + 1))
    return table


def read_table(path: Path, columns: list[str], encoding: str | None = None) -> pd.DataFrame:
    """Any file as a table, with every cell as it was. The names in `columns` help to find its header."""
    return read_file(path, Layout(set(map(canonical, columns)), encoding=encoding))
