"""Which column of a table holds the texts, and which the labels."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable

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
# A column of such a name is part of the document, however short its cells are.
PART_NAMES = {"title", "subject", "headline", "summary", "heading", "question", "description", "abstract"}
SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation", "eval"}
CLASSES = {"pos", "neg", "positive", "negative", "neutral", "spam", "ham"}
NO_LABEL = {"n/a", "#n/a", "na", "null", "nan", "?", "-"}
NEVER_GUESSED = {"split", "domain", "file", "subfolder"}
SAMPLE = 5000  # rows by which a column is judged
FEW_CLASSES = 20  # a column with an unknown name may have more only if three rows share a value, on average
NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d{1,2})?")
PHRASE = regex.compile(r"\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Emoji_Presentation}]")
WORD = regex.compile(r"[^\d@/_]*\p{L}[^\d@/_]*")


def canonical(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def _ask(table: pd.DataFrame, role: str, problem: str) -> ValueError:
    columns = ", ".join(repr(name) for name in cells(table.columns) if name)
    return ValueError(f"{problem} The columns are {columns}. Name the {role} column with {role}=...")


def find(table: pd.DataFrame, name: str) -> int | None:
    """The position of the first column of this name, however it is spelled."""
    return next((i for i, column in enumerate(table.columns) if canonical(column) == canonical(name)), None)


def _named(table: pd.DataFrame, role: str, names: set[str], among: Iterable[int]) -> int | None:
    matching = [i for i in among if canonical(table.columns[i]) in names]
    if len(matching) > 1:
        raise _ask(table, role, f"More than one column could hold the {role}s.")
    return matching[0] if matching else None


def asked_for(table: pd.DataFrame, role: str, name: str, taken: Collection[int] = ()) -> int:
    """The position of the column that the user named."""
    others = [i for i in range(table.shape[1]) if i not in taken]
    exact = [i for i in others if cell(table.columns[i]) == name]
    position = _named(table, role, {canonical(name)}, exact or others)
    if position is None:
        raise _ask(table, role, f"There is no column called {name!r}.")
    return position


def _are_dates(values: list[str]) -> bool:
    dated = [value for value in values[:30] if len(value) < 40 and len(re.findall(r"\d", value)) > 2]
    with warnings.catch_warnings(action="ignore"):
        parsed = pd.to_datetime(pd.Series(dated, dtype=object), errors="coerce", format="mixed", utc=True)
    return not all(map(NUMBER.fullmatch, dated)) and parsed.notna().sum() > 0.8 * len(values[:30])


def _is_language(values: list[str]) -> bool:
    """Phrases, or words that do not repeat as labels do. Numbers, dates, codes and addresses are neither."""
    starts = [value[:200] for value in values]  # enough to tell, and the patterns are slow on a huge cell
    phrases = sum(bool(PHRASE.search(start)) for start in starts)
    words = set(filter(WORD.fullmatch, starts))
    return (phrases > 0.2 * len(values) or len(words) > 0.7 * len(values)) and not _are_dates(values)


def _filled(values: Iterable[object]) -> list[str]:
    return [value for value in cells(values) if value]


def _compete(table: pd.DataFrame, rivals: list[int]) -> ValueError:
    names = [cell(table.columns[i]) for i in sorted(rivals)]
    return ValueError(
        f"It is not obvious which column holds the texts: {', '.join(map(repr, names))} both hold language. "
        f"Name one with text=..., or join them with text={names!r}."
    )


def text_columns(table: pd.DataFrame, asked: list[str], notes: Counter[str]) -> list[int]:
    """The columns that the user named, or else the one that clearly holds the texts.

    A column called "text" or the like is taken at its word, unless a title holds texts that it lacks. Any other must
    hold far more language than the rest, and have no title beside it.
    """
    if asked:
        return list(dict.fromkeys(asked_for(table, "text", name) for name in asked))
    names = [canonical(name) for name in table.columns]
    values = [cells(table.iloc[:SAMPLE, i]) for i in range(table.shape[1])]
    filled = [list(filter(None, column)) for column in values]
    possible = [i for i, column in enumerate(filled) if not (column and all(map(NUMBER.fullmatch, column)))]
    language = [i for i in possible if names[i] not in LABEL_NAMES[0] | NEVER_GUESSED and _is_language(filled[i])]
    parts = [i for i in language if names[i] in PART_NAMES]

    named = _named(table, "text", TEXT_NAMES[0], possible)
    if named is not None:
        for part in parts:
            if any(title and not text for title, text in zip(values[part], values[named], strict=True)):
                raise _compete(table, [named, part])
        return [named]

    fullest = max((len(filled[i]) for i in language), default=0)
    well_filled = [i for i in possible if 2 * len(filled[i]) >= fullest]
    lengths = {i: sum(map(len, filled[i])) for i in language if i in well_filled}
    best = _named(table, "text", TEXT_NAMES[1], well_filled)
    if best is None and not lengths:
        raise _ask(table, "text", "No column seems to hold texts: there are only numbers, dates, codes or labels.")
    if best is None:
        best = max(lengths, key=lengths.__getitem__)
    for rival in sorted(lengths.keys() - {best}, key=lengths.__getitem__, reverse=True):
        is_prose = sum(len(value.split()) > 2 for value in filled[rival]) > len(filled[rival]) / 2
        is_as_long = 2.5 * lengths[rival] > lengths.get(best, 0) and (is_prose or names[best] not in TEXT_NAMES[1])
        if rival in parts or is_as_long:
            raise _compete(table, [best, rival])
    if table.shape[1] > 1:
        notes[f"texts guessed to be in column {cell(table.columns[best])!r} (text=... names another)"] += len(table)
    return [best]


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


def label_column(
    table: pd.DataFrame, asked: str | None, texts: list[int], stars: bool, notes: Counter[str]
) -> int | None:
    """The column that the user named, or else the one that clearly holds labels, or None."""
    if asked:
        return asked_for(table, "label", asked, texts)
    others = [i for i in range(table.shape[1]) if i not in texts]
    filled = [i for i in others if set(cells(table.iloc[:, i])) - {"", "[]"}]
    position = _named(table, "label", LABEL_NAMES[0], filled)
    if position is not None:
        return position
    position = _named(table, "label", LABEL_NAMES[1], filled)
    if position is not None and stars:
        return position

    empty = [i for i in others if i not in filled and canonical(table.columns[i]) in LABEL_NAMES[0]]
    if position is None:
        position = _guessed_labels(table, filled, Counter() if empty else notes)
    if position is None:
        return None
    name = cell(table.columns[position])
    if empty:
        problem = f"The column {cell(table.columns[empty[0]])!r} is empty, and {name!r} may hold the labels"
        raise _ask(table, "label", f"{problem}; label=False for none.")
    notes[f"labels guessed to be in column {name!r} (label=... names another; label=False for none)"] += len(table)
    return position
