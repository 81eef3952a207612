"""What a column's cells mean as labels, in the forms that spreadsheets and labelling tools write them."""

import re
import unicodedata
from ast import literal_eval
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from statistics import multimode

import numpy as np
import pandas as pd

from workbench.aliases import Label
from workbench.corpora.origin import cell, cells
from workbench.corpora.preparation import stars_to_class
from workbench.reading.columns import NO_LABEL, NUMBER, canonical, find, listed

THREE_STARS = "(three stars)"  # stands for the class of a review that has none
SPREADSHEET_ERROR = re.compile(r"#(value!|div/0!|ref!|name\?|num!|null!|spill!|calc!)")
_FIGURE = r"\d+(?:[.,]\d+)?"
RATINGS = (  # a rating, and the top of its scale if that is not 5
    re.compile(rf"(?P<rating>{_FIGURE}) ?(?:stars? )?(?:/|out of|of|von|sur|de|su) ?(?P<top>{_FIGURE})(?: ?[^\W\d]+)*"),
    re.compile(rf"(?P<top>\d+)つ星のうち ?(?P<rating>{_FIGURE})"),
    re.compile(rf"(?P<rating>{_FIGURE})(?P<top>)[ -]?(?:[^\W\d]|[ ★*])*"),
)
# Marks of no label that are a class beside labels of these forms, as "-" is beside "+", and "NA" beside "EU".
CLASS_BESIDE = {"-": r"\+|[^\w?-]+", "?": r"[^\w?+-]+", "na": r"(?!na|no|ok)[a-z]{2}|emea|apac|latam"}
# What Label Studio's flat exports say of each annotation, beside its result.
BOOKKEEPING = ["annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"]


class Formula(str):
    """A workbook's cell that holds a formula, and no result."""


def _multi_label(example: object) -> ValueError:
    return ValueError(
        f"This data is multi-label: a row has the labels {example!r}, and every method needs one class for each text. "
        "Keep one label a row, or join them with + to make a class of each combination; label=False for none."
    )


def _chosen(results: Iterable[dict]) -> list:
    """The classes in the values of Label Studio's results. A taxonomy's path becomes "Animal > Cat"."""
    classes = []
    for result in results:
        classes += [*result.get("choices", []), *map(" > ".join, result.get("taxonomy", []))]
        classes += listed(result.get("rating"))
    return classes


def _majority(votes: list, notes: Counter[str]) -> object:
    """The value that most annotations gave, or None for a tie."""
    winners = multimode(map(repr, votes))
    if len(winners) > 1:
        notes["tasks with tied annotations, read as unlabeled"] += 1
    return next((vote for vote in votes if [repr(vote)] == winners), None)


def from_task(task: dict, notes: Counter[str]) -> dict:
    """A task of Label Studio's full export, with the choice that most of its annotations made."""
    votes = []
    for annotation in task["annotations"]:
        if not annotation.get("was_cancelled"):
            votes.append(_chosen(result.get("value", {}) for result in annotation.get("result", [])))
    chosen = listed(_majority(votes, notes))
    data = {"data.label" if name == "label" else name: value for name, value in task["data"].items()}
    return {"id": task.get("id"), **data, "label": chosen[0] if len(chosen) == 1 else chosen or None}


def one_row_a_task(table: pd.DataFrame, notes: Counter[str]) -> pd.DataFrame:
    """Label Studio's JSON-MIN and CSV exports have a row for each annotation. Any other table stays as it is."""
    if not table.columns.is_unique or not {"id", "annotator", "annotation_id"} <= set(table.columns):
        return table
    rows = []
    for _, task in table.drop(columns=BOOKKEEPING, errors="ignore").groupby(table.id.map(str), sort=False):
        rows.append({name: _majority(list(filter(cell, votes)), notes) for name, votes in task.items()})
    return pd.DataFrame(rows, dtype=object)


def _is_result(value: object) -> bool:
    return isinstance(value, dict) and not {"choices", "taxonomy", "rating"}.isdisjoint(value)


def _one_label(value: object) -> str:
    """A cell, a list of at most one label (doccano, Label Studio), or a score for each class (spaCy)."""
    if isinstance(value, Formula):
        raise ValueError(
            f"The label {str(value)!r} is a formula that was never calculated. Open the workbook in Excel and save it."
        )
    if isinstance(value, str) and value.strip()[:1] in ("[", "{"):
        with suppress(ValueError, SyntaxError, TypeError):
            value = literal_eval(value.strip())
    if listed(value) and all(map(_is_result, listed(value))):
        value = _chosen(listed(value))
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


def _note_doubts(meaning: dict[str, Label], counts: Counter[str], notes: Counter[str]) -> None:
    classes = set(meaning.values()) - {"", None}
    for value, label in meaning.items():
        bare = label.strip(".,;:!\"'` ") if isinstance(label, str) else label
        if label == -1 and (classes == {-1} or {0, 1} <= classes):
            notes["label -1 read as a class (unlabeled=-1 if it means no label)"] += counts[value]
        elif label != bare and bare in classes:
            notes[f"label {label!r} kept apart from {bare!r} (correct it if they are one class)"] += counts[value]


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


def meanings(written: list[str], stars: bool, unlabeled: list[object], notes: Counter[str]) -> dict[str, Label]:
    """Each spelling's label: lower-cased, or a number if all are; "" for no label, and None for three stars."""
    counts = Counter(written)
    classes = {mark for mark, form in CLASS_BESIDE.items() for value in counts if re.fullmatch(form, value.lower())}
    empty = (NO_LABEL - classes) | set(map(_plain, unlabeled))
    empty_numbers = {_number(plain) for plain in empty if NUMBER.fullmatch(plain)}
    plain_forms = {}
    usual: dict[str, str] = {}  # full-width letters and loose accents join the commoner form
    for value, _ in counts.most_common():
        plain = usual.setdefault(unicodedata.normalize("NFKC", _plain(value)), _plain(value))
        is_empty = plain in empty or (NUMBER.fullmatch(plain) and _number(plain) in empty_numbers)
        plain_forms[value] = "" if is_empty else plain

    meaning: dict[str, Label] = {**plain_forms}
    given = {value: plain for value, plain in plain_forms.items() if plain and value != THREE_STARS}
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


def spellings(written: list[str], meaning: dict[str, Label]) -> dict[Label, str]:
    """Each label that the file mostly spells in another way, with that spelling."""
    usual = {meaning[value]: value for value, _ in reversed(Counter(written).most_common())}
    return {label: value for label, value in usual.items() if label not in ("", None) and value != str(label)}
