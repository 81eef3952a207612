"""One file of any kind as a table."""

import json
import re
from ast import literal_eval
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.corpora import markup
from workbench.reading import sheets
from workbench.reading.columns import TEXT_NAMES, canonical
from workbench.reading.headers import Layout
from workbench.reading.labels import THREE_STARS

POOL_NAMES = {"unlabeled", "unlabelled", "unsup", "unsupervised"}
EXCEL, PARQUET = (".xlsx", ".xlsm", ".xls", ".ods"), (".parquet", ".pq")
JSON, DELIMITED = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv", ".tab")
MARKUP = (".parsed", ".review", ".xml")
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?(?:\s+|$)")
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


def _task(task: dict[str, Any], notes: Counter[str]) -> dict[str, Any]:
    """A task of Label Studio's export, with the choice that most of its annotations made."""
    votes = Counter(
        tuple(choice for result in done.get("result", []) for choice in result.get("value", {}).get("choices", []))
        for done in task["annotations"]
        if not done.get("was_cancelled")
    )
    best = [choices for choices, count in votes.items() if count == max(votes.values())]
    notes["tasks with tied annotations, read as unlabeled"] += len(best) > 1
    chosen = list(best[0]) if len(best) == 1 else []
    data = {f"data.{name}" if name == "label" else name: value for name, value in task["data"].items()}
    return {"id": task.get("id"), **data, "label": chosen[0] if len(chosen) == 1 else chosen or None}


def _records(value: Any) -> list[Any]:
    """The rows of a whole JSON file: a list, a list under one key, or what pandas writes."""
    if not isinstance(value, dict):
        return [{"text": row} if isinstance(row, str) else row for row in value]
    if {"columns", "data"} <= set(value):
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    if len(
        lists := [part for part in value.values() if part and isinstance(part, list) and isinstance(part[0], dict)]
    ) == 1 and not any(canonical(name) in TEXT_NAMES[0] and isinstance(part, str) for name, part in value.items()):
        return lists[0]
    if all(isinstance(part, list | dict) for part in value.values()):
        table = pd.DataFrame(value, dtype=object)
        return (table.T if any(canonical(name) in TEXT_NAMES[0] for name in table.index) else table).to_dict("records")
    return [value]


def _from_json(content: str, name: str, notes: Counter[str]) -> pd.DataFrame:
    """One JSON value, or one object a line. The older Amazon dumps write their lines as Python literals."""
    records: list[dict] = []
    try:
        records = list(map(dict, _records(json.loads(content))))
    except json.JSONDecodeError as error:
        if content.lstrip().startswith("[") and error.msg != "Extra data" and "{'" not in content[:10]:
            raise ValueError(f"Line {error.lineno} of {name} is not valid JSON: {error.msg}.") from error
    except (ValueError, TypeError, RecursionError):
        pass  # the message below names the line
    for number, line in enumerate(map(str.strip, sheets.lines("" if records else content)), 1):
        try:
            parsed = literal_eval(line) if line.startswith("{'") else json.loads(line or "[]")
            records += map(dict, parsed if isinstance(parsed, list) else [parsed])
        except (ValueError, SyntaxError, TypeError, RecursionError) as error:
            raise ValueError(f"Line {number} of {name} is not a JSON object. Write one whole object a line.") from error
    if all(isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list) for row in records):
        records = [_task(task, notes) for task in records]
    return pd.DataFrame(records, dtype=object)


def _from_markup(path: Path, content: str) -> pd.DataFrame:
    reviews = markup.reviews(content)
    if content.count("<review>") + content.count("<item>") > len(reviews):
        raise ValueError(f"A review in {path.name} has no closing tag. The file may be cut short: copy it again.")
    named = stem(path) if stem(path) in ("positive", "negative") else ""
    is_rated = "<rating>" in content and not named and not is_pool(path)
    rows = [(text, label or THREE_STARS if is_rated else named) for text, label in reviews]
    return pd.DataFrame(rows, columns=["text", "label"], dtype=object)


def _from_lines(path: Path, content: str, layout: Layout) -> pd.DataFrame:
    lines = [line.rstrip("\r\n") for line in sheets.lines(content.rstrip())]
    if layout.header or (layout.header is None and lines and canonical(lines[0]) in TEXT_NAMES[0]):
        layout.notes[f"row {lines[0][:40]!r} read as the header (header=False if it is data)"] += 1
        lines = lines[1:]
    return pd.DataFrame({"text": lines}, dtype=object)


def read_file(path: Path, layout: Layout) -> pd.DataFrame:
    if kind(path) in EXCEL:
        return sheets.from_excel(path, layout)
    if kind(path) in PARQUET:
        return sheets.from_parquet(path)
    content = CODE_FENCE.sub(r"\1", sheets.read_text(path, layout))
    start = content[:200_000].lstrip()
    top = [line for line in sheets.lines(start) if line.strip()]
    if kind(path) in JSON or (top and all(re.fullmatch(r'\{".*\}\s*', line) for line in top[:5])):
        return _from_json(content, path.name, layout.notes)
    for pattern, problem in REFUSED.items():
        if re.search(pattern, start):
            raise ValueError(f"{path.name} {problem}")
    if kind(path) in MARKUP or start.startswith(("<review", "<?xml")):
        return _from_markup(path, content)
    if any(map(FASTTEXT_LABEL.search, top[:5])):
        found = [(FASTTEXT_LABEL.sub("", line), FASTTEXT_LABEL.findall(line)) for line in sheets.lines(content)]
        rows = [
            (text.strip(), names[0] if len(names) == 1 else names or "")
            for text, names in found
            if text.strip() or names
        ]
        return pd.DataFrame(rows, columns=["text", "label"], dtype=object)
    is_tabbed = sum("\t" in line.strip() for line in top) > 0.8 * len(top) and not is_pool(path)
    has_header = bool(top) and len({*map(canonical, re.split("[,;|\t]", top[0]))} & {"text", "label"}) == 2
    if kind(path) in DELIMITED or is_tabbed or has_header or layout.names - {"text"}:
        return sheets.from_delimited(content, path.name, layout)
    return _from_lines(path, content, layout)


def read_table(path: Path, columns: list[str], encoding: str | None = None) -> pd.DataFrame:
    """Any file as a table, with every cell as it was. The names in `columns` help to find its header."""
    return read_file(path, Layout(set(map(canonical, columns)), encoding=encoding))
