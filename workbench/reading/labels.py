"""What a column's cells mean as labels, in the forms that spreadsheets and labelling tools write them."""

import re
import unicodedata
from ast import literal_eval
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from workbench.corpora.origin import cell, cells
from workbench.corpora.preparation import stars_to_class
from workbench.reading.columns import NO_LABEL, NUMBER, canonical, find
from workbench.reading.workbooks import Formula

THREE_STARS = "(three stars)"  # stands for the class of a review that has none
SPREADSHEET_ERROR = re.compile(r"#(value!|div/0!|ref!|name\?|num!|null!|spill!|calc!)")
_FIGURE = r"\d+(?:[.,]\d+)?"
RATINGS = (  # a rating, and the top of its scale if that is not 5
    re.compile(rf"(?P<rating>{_FIGURE}) ?(?:stars? )?(?:/|out of|of|von|sur|de|su) ?(?P<top>{_FIGURE})(?: ?[^\W\d]+)*"),
    re.compile(rf"(?P<top>\d+)つ星のうち ?(?P<rating>{_FIGURE})"),
    re.compile(rf"(?P<rating>{_FIGURE})(?P<top>)[ -]?(?:[^\W\d]|[ ★*])*"),
)
REGIONS = {"EMEA", "APAC", "LATAM"}


def _multi_label(example: object) -> ValueError:
    return ValueError(
        f"This data is multi-label: a row has the labels {example!r}, and every method needs one class for each text. "
        "Keep one label a row, or join them with + to make a class of each combination; label=False for none."
    )


def chosen_in(result: dict[str, Any]) -> list[Any]:
    """The classes in the value of a Label Studio result. A taxonomy's path becomes "Animal > Cat"."""
    paths = [" > ".join(path) for path in result.get("taxonomy", [])]
    return [*result.get("choices", []), *paths, *([result["rating"]] if "rating" in result else [])]


def _is_result(value: object) -> bool:
    return isinstance(value, dict) and not {"choices", "taxonomy", "rating"}.isdisjoint(value)


def _one_label(value: Any) -> str:
    """A cell, a list of at most one label (doccano, Label Studio), or a score for each class (spaCy)."""
    if isinstance(value, Formula):
        raise ValueError(
            f"The label {str(value)!r} is a formula that was never calculated. Open the workbook in Excel and save it."
        )
    if isinstance(value, str) and value.strip()[:1] in ("[", "{"):
        with suppress(ValueError, SyntaxError, TypeError):
            value = literal_eval(value.strip())
    if _is_result(value):
        value = chosen_in(value)
    elif isinstance(value, list) and value and all(map(_is_result, value)):
        value = [choice for result in value for choice in chosen_in(result)]
    elif isinstance(value, dict) and all(isinstance(score, int | float) for score in value.values()):
        likely = [name for name, score in value.items() if score >= 0.5]
        value = [f"not {name}" for name in value] if len(value) == 1 and not likely else likely
    elif isinstance(value, dict):
        value = [value]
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
    answer_column = find(table, "answer")
    answers = [] if answer_column is None else cells(table.iloc[:, answer_column])
    if not any(answers) or not set(answers) <= {"accept", "reject", "ignore", ""}:
        return written
    is_binary = len(set(written) - {""}) == 1 and canonical(table.columns[column]) != "accept"
    for row, (label, answer) in enumerate(zip(written, answers, strict=True)):
        if label and (answer == "ignore" or (answer == "reject" and answer_column != column)):
            written[row] = f"not {label}" if answer == "reject" and is_binary else ""
            notes[f"answer {answer!r} read as {repr(written[row]) if written[row] else 'no label'}"] += 1
    return written


def _plain(value: object) -> str:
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
        bare = label.strip(".,;:!\"'` ") if isinstance(label, str) else label
        if label == -1 and (classes == {-1} or {0, 1} <= classes):
            notes["label -1 read as a class (unlabeled=-1 if it means no label)"] += counts[value]
        elif label != bare and bare in classes:
            notes[f"label {label!r} kept apart from {bare!r} (correct it if they are one class)"] += counts[value]


def _marks_of_no_label(written: Collection[str]) -> set[str]:
    """Those of the usual marks that are not classes here, as "-" is beside "+", and "NA" beside "EU"."""
    others = [value for value in written if value and _plain(value) not in NO_LABEL]
    marks = set(NO_LABEL)
    if "+" in others or (others and not any(character.isalnum() for character in "".join(others))):
        marks -= {"-", "?"} if "+" not in others else {"-"}
    is_code = [len(value) == 2 and value.isalpha() and value.lower() not in ("no", "ok") for value in others]
    if any(is_code) or REGIONS & {value.upper() for value in others}:
        marks.remove("na")
    return marks


def _class_of_rating(value: str) -> str | None:
    """On a scale of ten, 1 to 4 are negative and 7 to 10 positive."""
    plain = unicodedata.normalize("NFKC", _plain(value))
    match = next(filter(None, (pattern.fullmatch(plain) for pattern in RATINGS)), None)
    rating = _number(match["rating"]) if match else -1
    top = _number(match["top"] or "5") if match else 5
    if top == 5 and 1 <= rating <= 5:
        return stars_to_class(rating)
    if top > 5 and 0 <= rating <= top:
        return stars_to_class(max(round(1 + 4 * (rating - 1) / (top - 1)), 1))
    raise ValueError(
        f"{value!r} is not a rating from 1 to 5, or one with its scale such as 4/10. "
        "Name the ratings' column, or leave out stars."
    )


def _are_section_numbers(spellings: Collection[str]) -> bool:
    """Whether reading these as numbers would merge two classes, such as 1.1 and 1.10."""
    fractions = {plain.replace(",", ".") for plain in spellings if not isinstance(_number(plain), int)}
    return len({_number(plain) for plain in fractions}) < len(fractions)


def _check_mixture(given: dict[str, str], words: list[str], counts: Counter[str]) -> None:
    remedy = "Correct that cell, leave it empty, or give it as unlabeled=..."
    are_rare = sum(counts[word] for word in words) < sum(counts[value] for value in given) / 4
    if len(given) - len(words) > 1 and are_rare:
        raise ValueError(f"The labels are numbers, except for {words[0]!r}. {remedy}")
    for word in words:
        if SPREADSHEET_ERROR.fullmatch(given[word]):
            raise ValueError(f"The label {word!r} is a spreadsheet's error. {remedy}")


def meanings(written: list[str], stars: bool, unlabeled: list[object], notes: Counter[str]) -> dict[str, Any]:
    """Each spelling's label: lower-cased, or a number if all are; "" for no label, and None for three stars."""
    counts = Counter(written)
    empty = _marks_of_no_label(counts) | set(map(_plain, unlabeled))
    empty_numbers = {_number(plain) for plain in empty if NUMBER.fullmatch(plain)}
    meaning: dict[str, Any] = {}
    usual: dict[str, str] = {}  # full-width letters and loose accents join the commoner form
    for value, _ in counts.most_common():
        plain = usual.setdefault(unicodedata.normalize("NFKC", _plain(value)), _plain(value))
        is_empty = plain in empty or (NUMBER.fullmatch(plain) and _number(plain) in empty_numbers)
        meaning[value] = "" if is_empty else plain

    given = {value: plain for value, plain in meaning.items() if plain and value != THREE_STARS}
    words = [value for value, plain in given.items() if not NUMBER.fullmatch(plain)]
    if stars:
        meaning |= {value: _class_of_rating(value) for value in given}
    elif words:
        _check_words(given)
        _check_mixture(given, words, counts)
    elif not _are_section_numbers(given.values()):
        meaning |= {value: _number(plain) for value, plain in given.items()}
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
