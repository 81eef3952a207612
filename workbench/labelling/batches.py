"""A batch of texts that went out as a spreadsheet, and came back with labels."""

import unicodedata
from collections import defaultdict
from pathlib import Path

import pandas as pd

from workbench.corpora.duplicates import essence
from workbench.corpora.origin import cells
from workbench.reading import columns, formats
from workbench.reading.headers import Layout

NAMES = ("row", "text", "label")


def read_batch(path: Path, pool: dict[int, str], encoding: str | None) -> dict[str, str]:
    """{text: label} for the labels that are filled in. `pool` holds the target's texts by their rows.

    A label goes to its text, wherever that stands now. The row only tells apart texts that start alike.
    """
    if not path.is_file():
        raise FileNotFoundError(f"There is no file at {path}. Check the name and the current folder.")
    table = formats.read_file(path, Layout(set(NAMES), encoding=encoding))
    positions = [columns.find(table, name) for name in NAMES]
    if None in positions:
        raise ValueError(f"{path.name} needs the columns row, text and label, as in the batch that was saved.")
    starting_so = defaultdict(set)
    for known in pool.values():
        starting_so[_start(known)].add(known)

    labels: dict[str, str] = {}
    for number, written, label in zip(*(cells(table.iloc[:, column]) for column in positions), strict=True):
        if not label:
            continue
        digits = number.removesuffix(".0")
        in_its_row = pool.get(int(digits)) if digits.isdecimal() else None
        matches = starting_so[_start(written)]  # a spreadsheet may add an apostrophe, cut a text short, or lose emoji
        text = next((one for one in (written, in_its_row) if one in matches), None)
        if text is None and len(matches) == 1:
            [text] = matches
        if text is None:
            raise ValueError(
                f"The text that {path.name} gives as row {number!r} is not a text of this target, so no label was "
                "taken. The batch may be another target's, or its texts may have been changed."
            )
        if labels.setdefault(text, label).casefold() != label.casefold():
            raise ValueError(f"{path.name} labels row {number} twice, as {labels[text]!r} and {label!r}. Keep one.")
    if not labels:
        raise ValueError(f"The label column of {path.name} is empty. Fill it in, and save the file.")
    _check_rows_kept_together(path, table.iloc[:, positions[0]], table.iloc[:, positions[1]], pool)
    return labels


def _check_rows_kept_together(path: Path, numbers: pd.Series, texts: pd.Series, pool: dict[int, str]) -> None:
    """If the rows hold the same texts as before in another order, one column was sorted without the labels."""
    rows = [int(number) for number in cells(numbers) if number.isdecimal()]
    expected = [_start(pool.get(row, "")) for row in rows]
    written = [_start(text) for text in cells(texts) if text]
    if expected != written and sorted(expected) == sorted(written) and len(rows) < len(pool):
        raise ValueError(
            f"A text in {path.name} is not that row of this target: one column was sorted alone. Undo that."
        )


def _start(text: str) -> str:
    return essence(unicodedata.normalize("NFKC", f"x{text}"))[:100]
