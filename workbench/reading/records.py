"""JSON and JSON Lines as a table, with the exports of Label Studio."""

import json
from ast import literal_eval
from collections import Counter
from typing import Any

import pandas as pd

from workbench.reading.columns import KNOWN, SPLITS, TEXT_NAMES, canonical
from workbench.reading.files import lines
from workbench.reading.labels import chosen_in

Record = dict[str, Any]
# What Label Studio's flat exports say of each annotation, beside its result.
BOOKKEEPING = ["annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"]


def _majority(votes: list[Any], notes: Counter[str]) -> Any:
    """The value that most annotations gave, or None for a tie."""
    counts = Counter(map(repr, votes)).most_common(2)
    if len(counts) == 2 and counts[0][1] == counts[1][1]:
        notes["tasks with tied annotations, read as unlabeled"] += 1
        return None
    return next((vote for vote in votes if repr(vote) == counts[0][0]), None)


def _task(task: Record, notes: Counter[str]) -> Record:
    """A task of Label Studio's full export, with the choice that most of its annotations made."""
    votes = []
    for annotation in task["annotations"]:
        if not annotation.get("was_cancelled"):
            results = annotation.get("result", [])
            votes.append([choice for result in results for choice in chosen_in(result.get("value", {}))])
    chosen = _majority(votes, notes) or []
    data = {f"data.{name}" if name == "label" else name: value for name, value in task["data"].items()}
    return {"id": task.get("id"), **data, "label": chosen[0] if len(chosen) == 1 else chosen or None}


def is_flat_export(table: pd.DataFrame) -> bool:
    """Whether this is Label Studio's JSON-MIN or CSV export, which has a row for each annotation."""
    return table.columns.is_unique and {"id", "annotator", "annotation_id"} <= set(table.columns)


def one_row_a_task(table: pd.DataFrame, notes: Counter[str]) -> pd.DataFrame:
    """A flat export with each task once, and what most of its annotations said."""
    fields = table.drop(columns=BOOKKEEPING, errors="ignore")
    tasks: dict[str, list[Record]] = {}
    for annotation in fields.to_dict("records"):
        tasks.setdefault(str(annotation["id"]), []).append(annotation)
    rows = []
    for annotations in tasks.values():
        rows.append(
            {name: _majority([one[name] for one in annotations if _is_said(one[name])], notes) for name in fields}
        )
    return pd.DataFrame(rows, dtype=object)


def _is_said(value: object) -> bool:
    return pd.isna(value) is not True and not (isinstance(value, str) and not value)


def _from_lists(rows: list[list[Any]]) -> list[Record]:
    """Rows without names. The first is a header only if it names a column that we know, and nothing else."""
    names = [str(number) for number in range(1, max(map(len, rows)) + 1)]
    if all(canonical(value) in KNOWN | {"id", "title"} for value in rows[0]):
        names, *rows = rows
    return [dict(zip(names, row, strict=False)) for row in rows]


def _holds_rows(part: object) -> bool:
    return isinstance(part, list) and bool(part) and isinstance(part[0], dict | list)


def _records(value: Any) -> list[Record]:
    """The rows of a whole JSON file: a list, a list under one key or under each split, or what pandas writes."""
    if isinstance(value, list):
        if value and all(isinstance(row, list) for row in value):
            return _from_lists(value)
        return [{"text": row} if isinstance(row, str) else {**row} for row in value]
    if {"columns", "data"} <= set(value):
        return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
    if any(canonical(name) in TEXT_NAMES[0] and isinstance(part, str) for name, part in value.items()):
        return [value]
    has_splits = any(SPLITS.intersection(name.lower().split("_")) for name in value)
    parts = {name: part for name, part in value.items() if _holds_rows(part)}
    if has_splits:
        parts |= {
            name: part for name, part in value.items() if name.lower() in SPLITS and isinstance(part, list | dict)
        }
    if has_splits and parts:
        return [{"split": name} | record for name, part in parts.items() for record in _records(part)]
    has_columns = any(canonical(name) in TEXT_NAMES[0] and name not in parts for name in value)
    if len(parts) == 1 and not has_columns:
        return _records(*parts.values())
    if all(isinstance(part, list | dict) for part in value.values()):
        table = pd.DataFrame(value, dtype=object)
        is_by_row = any(canonical(name) in TEXT_NAMES[0] for name in table.index)
        return (table.T if is_by_row else table).to_dict("records")
    return [value]


def _one_a_line(content: str, name: str) -> list[Record]:
    """The older Amazon dumps write their lines as Python literals."""
    records: list[Record] = []
    for number, line in enumerate(map(str.strip, lines(content)), 1):
        try:
            parsed = literal_eval(line) if line.startswith("{'") else json.loads(line or "[]")
            records += [{**row} for row in (parsed if isinstance(parsed, list) else [parsed])]
        except (ValueError, SyntaxError, TypeError, RecursionError) as error:
            raise ValueError(f"Line {number} of {name} is not a JSON object. Write one whole object a line.") from error
    return records


def from_json(content: str, name: str, notes: Counter[str]) -> pd.DataFrame:
    """One JSON value, or one object a line."""
    try:
        records = _records(json.loads(content))
    except json.JSONDecodeError as error:
        if content.lstrip().startswith("[") and error.msg != "Extra data" and "{'" not in content[:10]:
            raise ValueError(f"Line {error.lineno} of {name} is not valid JSON: {error.msg}.") from error
        records = _one_a_line(content, name)
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{name} is JSON, but no table. Write a list of objects, or one object a line.") from error
    if all(isinstance(row.get("data"), dict) and isinstance(row.get("annotations"), list) for row in records):
        records = [_task(task, notes) for task in records]
    return pd.DataFrame(records, dtype=object)
