"""Which column of a table holds the texts, and which the labels."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd
import regex

from workbench.corpora.origin import cell, cells

# The names of one tier are equally likely; an earlier tier wins over a later one, which counts as a guess.
TEXT_NAMES = [
    {"text", "texts", "review", "reviews", "reviewtext", "reviewbody", "sentence", "tweet", "document"},
    {"body", "content", "comment", "message"},
]
LABEL_NAMES = [
    {"label", "labels", "class", "sentiment", "polarity", "gold", "cats", "accept"},
    {"rating", "stars", "starrating", "overall", "score", "category", "topic", "target", "y"},
]
KNOWN: set[str] = set().union(*TEXT_NAMES, *LABEL_NAMES)
NO_LABEL = {"n/a", "#n/a", "na", "null", "nan", "?", "-"}
NEVER_GUESSED = {"split", "domain", "file", "subfolder"}
FEW_CLASSES = 20  # a column with an unknown name may have more only if three rows share a value, on average
NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d{1,2})?")
PHRASE = regex.compile(r"\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Emoji_Presentation}]")
WORD = regex.compile(r"[^\d@/_]*\p{L}[^\d@/_]*")


def canonical(name: Any) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def _ask(table: pd.DataFrame, role: str, problem: str) -> ValueError:
    columns = ", ".join(repr(name) for name in cells(table.columns) if name)
    return ValueError(f"{problem} The columns are {columns}. Name the {role} column with {role}=...")


def find(table: pd.DataFrame, name: str) -> int | None:
    """The position of the first column of this name, however it is spelled."""
    return next((i for i, column in enumerate(table.columns) if canonical(column) == canonical(name)), None)


def _named(table: pd.DataFrame, role: str, names: set[str], among: Iterable[int]) -> int | None:
    found = [i for i in among if canonical(table.columns[i]) in names]
    if len(found) > 1:
        raise _ask(table, role, f"More than one column could hold the {role}s.")
    return found[0] if found else None


def asked_for(table: pd.DataFrame, role: str, name: str, taken: int = -1) -> int:
    others = [i for i in range(table.shape[1]) if i != taken]
    exact = [i for i in others if cell(table.columns[i]) == name]
    if (found := _named(table, role, {canonical(name)}, exact or others)) is None:
        raise _ask(table, role, f"There is no column called {name!r}.")
    return found


def _are_dates(values: list[str]) -> bool:
    dated = [value for value in values[:30] if len(value) < 40 and len(re.findall(r"\d", value)) > 2]
    with warnings.catch_warnings(action="ignore"):
        parsed = pd.to_datetime(pd.Series(dated, dtype=object), errors="coerce", format="mixed", utc=True)
    return not all(map(NUMBER.fullmatch, dated)) and parsed.notna().sum() > 0.8 * len(values[:30])


def _is_language(values: list[str]) -> bool:
    """Phrases, or words that do not repeat as labels do. Numbers, dates, codes and addresses are neither."""
    phrases, words = sum(bool(PHRASE.search(value)) for value in values), set(filter(WORD.fullmatch, values))
    return (phrases > 0.2 * len(values) or len(words) > 0.7 * len(values)) and not _are_dates(values)


def _filled(values: Iterable[Any]) -> list[str]:
    return [value for value in cells(values) if value]


def text_column(table: pd.DataFrame, asked: str | None, notes: Counter[str]) -> int:
    if asked:
        return asked_for(table, "text", asked)
    top = {i: _filled(table.iloc[:, i].dropna()[:1000]) for i in range(table.shape[1])}
    possible = [i for i, values in top.items() if not (values and all(map(NUMBER.fullmatch, values)))]
    if (found := _named(table, "text", TEXT_NAMES[0], possible)) is not None:
        return found
    if (found := _named(table, "text", TEXT_NAMES[1], possible)) is None:
        possible = [i for i in possible if canonical(table.columns[i]) not in LABEL_NAMES[0] | NEVER_GUESSED]
        lengths = {i: sum(map(len, top[i])) for i in possible if _is_language(top[i])}
        if not lengths:
            raise _ask(table, "text", "No column seems to hold texts: there are only numbers, dates, codes or labels.")
        found, *others = sorted(lengths, key=lengths.__getitem__, reverse=True)
        if others and lengths[found] < 2.5 * lengths[others[0]]:
            raise _ask(table, "text", "It is not obvious which column holds the texts.")
    if table.shape[1] > 1:
        notes[f"texts guessed to be in column {cell(table.columns[found])!r} (text=... names another)"] += len(table)
    return found


def _guessed_labels(table: pd.DataFrame, others: list[int], notes: Counter[str]) -> int | None:
    values = {i: _filled(table.iloc[:, i]) for i in others if canonical(table.columns[i]) not in NEVER_GUESSED}
    classes = {i: len(set(filled)) for i, filled in values.items()}
    repeating = [i for i, count in classes.items() if 1 < count < len(values[i]) and not _are_dates(values[i])]
    suggestive = [i for i in repeating if canonical(table.columns[i]).endswith(("label", "sentiment", "intent"))]
    few = [i for i in repeating if classes[i] <= FEW_CLASSES]
    many = [i for i in repeating if 3 * classes[i] <= len(values[i])]
    possible = suggestive or few or many
    if len(possible) > 1 and (suggestive or few):
        raise _ask(table, "label", "More than one column could hold the labels; label=False for none.")
    if len(possible) != 1 and (repeating or table.shape[1] == 2):
        notes["rows read as unlabeled, as no column is clearly of labels (label=... names one)"] += len(table)
    return possible[0] if len(possible) == 1 else None


def label_column(table: pd.DataFrame, asked: str | None, text: int, stars: bool, notes: Counter[str]) -> int | None:
    if asked:
        return asked_for(table, "label", asked, text)
    others = [i for i in range(table.shape[1]) if i != text]
    if (found := _named(table, "label", LABEL_NAMES[0], others)) is not None:
        return found
    if (found := _named(table, "label", LABEL_NAMES[1], others)) is not None and stars:
        return found
    if found is not None or (found := _guessed_labels(table, others, notes)) is not None:
        name = cell(table.columns[found])
        notes[f"labels guessed to be in column {name!r} (label=... names another; label=False for none)"] += len(table)
    return found
