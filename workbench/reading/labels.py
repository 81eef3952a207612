"""What a column's cells mean as labels, in the forms that spreadsheets and labelling tools write them."""

import re
import unicodedata
from ast import literal_eval
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from workbench.corpora.origin import cell, cells
from workbench.corpora.preparation import stars_to_class
from workbench.reading.columns import NO_LABEL, NUMBER, canonical, find
from workbench.reading.sheets import Formula

THREE_STARS = "(three stars)"  # stands for the class of a review that has none
SPREADSHEET_ERROR = re.compile(r"#(value!|div/0!|ref!|name\?|num!|null!|spill!|calc!)")


def _multi_label(example: Any) -> ValueError:
    return ValueError(
        f"This data is multi-label: a row has the labels {example!r}, and every method needs one class for each text. "
        "Keep one label a row, or join them with + to make a class of each combination; label=False for none."
    )


def _one_label(value: Any) -> str:
    """A cell, a list of at most one label (doccano, Label Studio), or a score for each class (spaCy)."""
    if isinstance(value, Formula):
        raise ValueError(
            f"The label {str(value)!r} is a formula that was never calculated. Open the workbook in Excel and save it."
        )
    if isinstance(value, str) and value.strip()[:1] in ("[", "{"):
        with suppress(ValueError, SyntaxError, TypeError):
            value = literal_eval(value.strip())
    if isinstance(value, dict) and value and all(isinstance(score, int | float) for score in value.values()):
        value = [name for name, score in value.items() if score >= 0.5] or [
            f"not {name}" for name in value if len(value) == 1
        ]
    elif isinstance(value, dict):
        value = value.get("choices", [value] if value else [])
    if not isinstance(value, list | tuple | np.ndarray):
        return cell(value)
    if any(isinstance(part, list | dict | np.ndarray) for part in value):
        raise ValueError(f"The label {value[0]!r} is not a class of a whole text. Name another column with label=...")
    if len(set(value)) > 1:
        raise _multi_label(cells(value))
    return cell(value[0]) if len(value) else ""


def as_written(table: pd.DataFrame, column: int, notes: Counter[str]) -> list[str]:
    """Each row's label as text, or "". In Prodigy's files, the `answer` says whether the label holds."""
    written = list(map(_one_label, table.iloc[:, column]))
    answers = [] if (found := find(table, "answer")) is None else cells(table.iloc[:, found])
    if not any(answers) or not set(answers) <= {"accept", "reject", "ignore", ""}:
        return written
    is_binary = len(set(written) - {""}) == 1 and canonical(table.columns[column]) != "accept"
    for row, (label, answer) in enumerate(zip(written, answers, strict=True)):
        if label and (answer == "ignore" or (answer == "reject" and found != column)):
            written[row] = f"not {label}" if answer == "reject" and is_binary else ""
            notes[f"answer {answer!r} read as {repr(written[row]) if written[row] else 'no label'}"] += 1
    return written


def _plain(value: Any) -> str:
    return " ".join(cell(value).lower().replace("−", "-").split())


def _number(text: str) -> int | float:
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def _check_words(given: dict[str, str]) -> None:
    """Several labels in one cell are refused. A cell such as FOOD#PRICE, among others of its form, is one."""
    known = set(given.values())
    halves = [plain.split("#") for plain in known]
    is_paired = {*map(len, halves)} == {2} and {half[0] for half in halves}.isdisjoint(half[1] for half in halves)
    for value, plain in given.items():
        parts = re.split(r" ?[,;|#] ?", plain)
        if len(parts) > 1 and all(parts) and (set(parts) <= known or (re.search(r"\S#", plain) and not is_paired)):
            raise _multi_label(value)


def _note_doubts(meaning: dict[str, Any], counts: Counter[str], notes: Counter[str]) -> None:
    classes = set(meaning.values()) - {"", None}
    for value, label in meaning.items():
        if label == -1 and (classes == {-1} or {0, 1} <= classes):
            notes["label -1 read as a class (unlabeled=-1 if it means no label)"] += counts[value]
        elif isinstance(label, str) and label != (bare := label.strip(".,;:!\"'` ")) and bare in classes:
            notes[f"label {label!r} kept apart from {bare!r} (correct it if they are one class)"] += counts[value]


def meanings(written: list[str], stars: bool, unlabeled: list[Any], notes: Counter[str]) -> dict[str, Any]:
    """Each spelling's label: lower-cased, or a number if all are; "" for no label, and None for three stars."""
    counts, empty = Counter(written), NO_LABEL | set(map(_plain, unlabeled))
    empty_numbers = {_number(plain) for plain in empty if NUMBER.fullmatch(plain)}
    meaning: dict[str, Any] = {}
    usual: dict[str, str] = {}  # full-width letters and loose accents join the commoner form
    for value, _ in counts.most_common():
        plain = usual.setdefault(unicodedata.normalize("NFKC", _plain(value)), _plain(value))
        meaning[value] = (
            "" if plain in empty or (NUMBER.fullmatch(plain) and _number(plain) in empty_numbers) else plain
        )
    given = {value: plain for value, plain in meaning.items() if plain and value != THREE_STARS}
    words = [value for value, plain in given.items() if not NUMBER.fullmatch(plain)]
    if stars:
        for value, plain in given.items():
            rating = NUMBER.match(plain)
            if not rating or not 1 <= _number(rating[0]) <= 5:
                raise ValueError(
                    f"{value!r} is not a rating from 1 to 5. Name the ratings' column, or leave out stars."
                )
            meaning[value] = stars_to_class(_number(rating[0]))
    elif not words:
        meaning |= {value: _number(plain) for value, plain in given.items()}
    else:
        _check_words(given)
        remedy = "Correct that cell, leave it empty, or give it as unlabeled=..."
        if (
            len(given) - len(words) > 1
            and sum(map(counts.__getitem__, words)) < sum(map(counts.__getitem__, given)) / 4
        ):
            raise ValueError(f"The labels are numbers, except for {words[0]!r}. {remedy}")
        if broken := [value for value in words if SPREADSHEET_ERROR.fullmatch(given[value])]:
            raise ValueError(f"The label {broken[0]!r} is a spreadsheet's error. {remedy}")
    for value, label in meaning.items():
        if value and label == "":
            notes[f"label {value!r} read as no label"] += counts[value]
        elif value and not stars and value != str(label):
            notes[f"label {value!r} read as {label!r}"] += counts[value]
    _note_doubts(meaning, counts, notes)
    return meaning | {THREE_STARS: None}


def spellings(written: list[str], meaning: dict[str, Any]) -> dict[Any, str]:
    """Each label that the file mostly spells in another way, with that spelling."""
    usual = {meaning[value]: value for value, _ in reversed(Counter(written).most_common())}
    return {label: value for label, value in usual.items() if label not in ("", None) and value != str(label)}
