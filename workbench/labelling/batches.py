"""A batch of texts that went out as a spreadsheet, and came back with labels."""

import unicodedata
from pathlib import Path

from workbench.corpora.duplicates import essence
from workbench.reading import columns, formats
from workbench.reading.headers import Layout

NAMES = ("row", "text", "label")


def read_batch(path: Path, pool: list[str]) -> dict[int, str]:
    """{row: label} for the labels that are filled in. Each text is checked against the pool's text in that row."""
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}. Check the name and the current folder.")
    table = formats.read_file(path, Layout(set(NAMES)))
    if None in (found := [columns.find(table, name) for name in NAMES]):
        raise ValueError(f"{path.name} needs the columns row, text and label, as in the batch that was saved.")
    labels: dict[int, str] = {}
    for number, text, label in zip(*(columns.cells(table.iloc[:, column]) for column in found), strict=True):
        if not label:
            continue
        row = int(digits) if (digits := number.removesuffix(".0")).isdecimal() else len(pool)
        # A spreadsheet may add an apostrophe, cut a long text short, or lose the emoji.
        if row >= len(pool) or _start(text) != _start(pool[row]):
            raise ValueError(
                f"The text that {path.name} gives as row {number!r} is not that row of this target, so no label was "
                "taken. The batch may be another target's, or have had one column sorted alone, or its texts changed."
            )
        if labels.setdefault(row, label).casefold() != label.casefold():
            raise ValueError(f"{path.name} labels row {row} twice, as {labels[row]!r} and {label!r}. Keep one.")
    if not labels:
        raise ValueError(f"The label column of {path.name} is empty. Fill it in, and save the file.")
    return labels


def _start(text: str) -> str:
    return essence(unicodedata.normalize("NFKC", f"x{text}"))[:100]
