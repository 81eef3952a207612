"""Which column of a table holds the texts, which the labels, and what those labels mean."""

import re
from collections import Counter
from typing import Any

import pandas as pd

from workbench.corpora.preparation import stars_to_class

# The names of one tier are equally likely; an earlier tier wins over a later one.
TEXT_NAMES = [
    {"text", "texts", "review", "reviews", "reviewtext", "reviewbody", "sentence", "tweet", "document"},
    {"body", "content", "comment", "message"},
]
LABEL_NAMES = [
    {"label", "labels", "class", "sentiment", "polarity", "gold"},
    {"rating", "stars", "starrating", "overall", "score", "category", "topic", "target", "y"},
]
KNOWN: set[str] = set().union(*TEXT_NAMES, *LABEL_NAMES)
NO_LABEL = {"n/a", "#n/a", "na", "null", "nan", "?", "-"}
NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d{1,2})?")
MAX_CLASSES = 20  # for a column with an unknown name to pass for labels


def canonical(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _ask(table: pd.DataFrame, role: str, problem: str) -> ValueError:
    columns = ", ".join(repr(name) for name in table.columns if name)
    return ValueError(f"{problem} The columns are {columns}. Name the {role} column with {role}=...")


def _by_name(table: pd.DataFrame, role: str, asked: str | None, tiers: list[set[str]], taken: int = -1) -> int | None:
    for names in [{canonical(asked)}] if asked else tiers:
        found = [i for i, name in enumerate(table.columns) if canonical(name) in names and i != taken]
        if len(found) > 1:
            raise _ask(table, role, f"More than one column could hold the {role}s.")
        if found:
            return found[0]
    if asked:
        raise _ask(table, role, f"There is no column called {asked!r}.")
    return None


def text_column(table: pd.DataFrame, asked: str | None) -> int:
    if (found := _by_name(table, "text", asked, TEXT_NAMES)) is not None:
        return found
    lengths = pd.Series([table.iloc[:1000, i].map(len).mean() for i in range(table.shape[1])]).nlargest(2)
    if len(lengths) > 1 and lengths.iloc[0] < 2.5 * lengths.iloc[1]:
        raise _ask(table, "text", "It is not obvious which column holds the texts.")
    return int(lengths.index[0])


def label_column(table: pd.DataFrame, asked: str | None, text: int) -> int | None:
    if (found := _by_name(table, "label", asked, LABEL_NAMES, text)) is not None:
        return found
    filled = {i: [value for value in table.iloc[:, i] if value] for i in range(table.shape[1]) if i != text}
    possible = [i for i, values in filled.items() if 1 < len(set(values)) <= min(MAX_CLASSES, len(values) - 1)]
    if len(possible) > 1:
        raise _ask(table, "label", "More than one column could hold the labels (label=False means that none does).")
    return possible[0] if possible else None


def _number(text: str) -> int | float:
    value = float(text.replace(",", "."))
    return int(value) if value.is_integer() else value


def read_labels(cells: list[str], stars: bool, notes: Counter[str]) -> list[Any]:
    """Lower-cased, or numbers if all are; "" where there is no label, and None for three stars."""
    spelled = {value: " ".join(value.lower().replace("−", "-").split()) for value in set(cells)}
    meaning: dict[str, Any] = {value: "" if plain in NO_LABEL else plain for value, plain in spelled.items()}
    given = {value: plain for value, plain in meaning.items() if plain}
    if stars:
        for value, plain in given.items():
            rating = NUMBER.match(plain)
            if not rating or not 1 <= _number(rating[0]) <= 5:
                raise ValueError(
                    f"{value!r} is not a rating from 1 to 5. Name the ratings' column, or leave out stars."
                )
            meaning[value] = stars_to_class(_number(rating[0]))
    elif not (words := [value for value in cells if value in given and not NUMBER.fullmatch(given[value])]):
        meaning |= {value: _number(plain) for value, plain in given.items()}
    elif len(set(given) - set(words)) > 1 and len(words) < sum(value in given for value in cells) / 4:
        raise ValueError(f"The labels are numbers, except for {words[0]!r}. Correct that cell, or leave it empty.")
    for value, count in Counter(cells).items():
        if value and meaning[value] == "":
            notes[f"label {value!r} read as no label"] += count
        elif value and not stars and value != str(meaning[value]):
            notes[f"label {value!r} read as {meaning[value]!r}"] += count
    return [meaning[value] for value in cells]
