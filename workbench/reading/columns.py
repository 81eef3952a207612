"""Which column of a table holds the texts, and which the labels. A guess stands only if no other could be meant."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd
import regex

from workbench.corpora.domain import BY_VALUES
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
POOLS = {"unlabel", "unlabeled", "unlabelled", "unsup", "unsupervised"}
CLASSES = {"pos", "neg", "positive", "negative", "neutral", "spam", "ham"}
NO_LABEL = {"n/a", "#n/a", "na", "null", "nan", "?", "-"}
NEVER_GUESSED = {"split", "domain", "file", "subfolder"}
SAMPLE = 5000  # rows by which a column is judged
FEW_CLASSES = 20  # a column with an unknown name may have more only if three rows share a value, on average
NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:e[+-]?\d{1,2})?")
PHRASE = regex.compile(r"\p{L}\S*\h+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Emoji_Presentation}]")
PROSE = regex.compile(r"\p{L}\S*\s+\S*\p{L}\S*\s+\S*\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}")
MARKUP = regex.compile(r"""[\[{]\s*[\[{("']|\([^\s()]*\s*\(|\( .*\(""")  # the start of JSON, a list or a parse tree
STACK = "If each is a text of its own, stack them in one column, a text to a row"
WORD = regex.compile(r"[^\d@/_]*\p{L}[^\d@/_]*")


@dataclass
class Options:
    """The arguments of `read_domain`, and its notes on what had to be guessed or left out."""

    text: str | list[str] | None = None
    label: str | Literal[False] | None = None
    stars: bool = False
    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None
    unlabeled: object = None
    split: str | list[str] | None = None
    pool: str | list[str] | float | None = None
    notes: Counter[str] = field(default_factory=Counter)

    @property
    def names(self) -> set[str]:
        """Of the columns that were asked for, in canonical form."""
        return {canonical(name) for name in [*listed(self.text), self.label] if name}


def listed(value: object) -> list:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set) else [value]


def some(values: Iterable[str]) -> str:
    """The first few distinct ones, for a message."""
    names = list(filter(None, dict.fromkeys(values)))
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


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


def _share(test: Callable[[str], object], values: list[str]) -> float:
    """A cell's start is enough to tell, and the patterns are slow on a huge one."""
    return sum(bool(test(value[:200])) for value in values) / max(len(values), 1)


def _is_language(values: list[str]) -> bool:
    """Phrases, or words that do not repeat as labels do. Numbers, dates, codes and addresses are neither."""
    words = {value for value in values if WORD.fullmatch(value[:200])}
    return (_share(PHRASE.search, values) > 0.2 or len(words) > 0.7 * len(values)) and not _are_dates(values)


def _is_prose(values: list[str]) -> bool:
    """Three words or more, which do not repeat as the names of products or classes do."""
    return _share(PROSE.search, values) > 0.5 and 2 * len(set(values)) > len(values)


def _compete(table: pd.DataFrame, rivals: list[int]) -> ValueError:
    names = cells(table.columns[sorted(rivals)])
    return ValueError(
        f"It is not obvious which column holds the texts: {', '.join(map(repr, names))} all hold language. "
        f"If they are parts of one text, join them with text={names!r}. "
        f"{STACK} (in pandas, with melt). To read only one, name it with text=..."
    )


def _text_column(table: pd.DataFrame, notes: Counter[str]) -> int:
    """A column called "text" or the like is taken at its word, unless a title holds texts that it lacks.

    Any other must be the only one that could be meant: beside it is no title, no prose, and no language as long.
    """
    names = [canonical(name) for name in table.columns]
    values = [cells(table.iloc[:SAMPLE, i]) for i in range(len(names))]
    filled = [list(filter(None, column)) for column in values]
    markup = [i for i, column in enumerate(filled) if _share(MARKUP.match, column) > 0.5]
    possible = [i for i, column in enumerate(filled) if _share(NUMBER.fullmatch, column) < 1]
    language = [i for i in possible if names[i] not in LABEL_NAMES[0] | NEVER_GUESSED and _is_language(filled[i])]
    language = [i for i in language if i not in markup]
    lengths = {i: sum(map(len, filled[i])) for i in language}
    fullest = max((len(filled[i]) for i in language), default=0)
    well_filled = [i for i in possible if 2 * len(filled[i]) >= fullest]

    named = _named(table, "text", TEXT_NAMES[0], possible)
    best = named if named is not None else _named(table, "text", TEXT_NAMES[1], well_filled)
    is_nameless = best is None
    if best is None:
        best = max(language, key=lengths.__getitem__, default=None)
    has_lists = any(filled[i][0].startswith(("['", '["')) for i in markup)  # a few words beside them may be a name
    if best is None or best in markup or (has_lists and is_nameless and not _is_prose(filled[best])):
        problem = "No column seems to hold texts: there are only numbers, dates, codes, labels, markup or lists."
        raise _ask(
            table, "text", f"{problem} A list may hold texts. {STACK} (in pandas, with explode)." if markup else problem
        )

    rivals = []
    for i in set(language) - {best}:
        is_title = names[i] in PART_NAMES
        fills_gaps = any(own and not other for own, other in zip(values[i], values[best], strict=True))
        is_list = i in well_filled or all(values[i][: len(filled[i])])  # and not a remark here and there
        is_as_long = is_nameless and 2.5 * lengths[i] / len(filled[i]) > lengths[best] / len(filled[best])
        if named is None:
            is_rival = (is_list or fills_gaps) and (is_title or is_as_long or _is_prose(filled[i]))
        else:
            is_rival = is_title and fills_gaps
        if is_rival:
            rivals.append(i)
    if rivals:
        raise _compete(table, [best, *rivals])
    if named is None and len(names) > 1:
        notes[f"texts guessed to be in column {table.columns[best]!r} (text=... names another)"] += len(table)
    return best


def _label_column(table: pd.DataFrame, texts: list[int], stars: bool, notes: Counter[str]) -> int | None:
    """The one column whose name says that it holds labels, or else the one whose values repeat as labels do."""
    names = [canonical(name) for name in table.columns]
    others = [i for i, name in enumerate(names) if i not in texts and name not in NEVER_GUESSED]
    values = {i: [value for value in cells(table.iloc[:, i]) if value not in ("", "[]")] for i in others}
    filled = [i for i in others if values[i]]
    position = _named(table, "label", LABEL_NAMES[0], filled)
    if position is not None:
        return position
    position = _named(table, "label", LABEL_NAMES[1], filled)
    if position is not None and stars:
        return position

    classes = {i: len(set(values[i])) for i in filled}
    repeating = [i for i in filled if 1 < classes[i] < len(values[i]) and not _are_dates(values[i])]
    suggestive = [i for i in repeating if names[i].endswith(("label", "sentiment", "intent"))]
    by_name = suggestive if position is None else [position]
    few = by_name or [i for i in repeating if classes[i] <= FEW_CLASSES]
    if len(few) > 1:
        raise _ask(table, "label", "More than one column could hold the labels; label=False for none.")
    possible = few or [i for i in repeating if 3 * classes[i] <= len(values[i])]
    empty = [table.columns[i] for i in others if not values[i] and names[i] in LABEL_NAMES[0]]
    if len(possible) != 1:
        if (repeating or len(names) == 2) and not empty:
            notes["rows read as unlabeled, as no column is clearly of labels (label=... names one)"] += len(table)
        return None
    name = table.columns[possible[0]]
    if empty:
        problem = f"The column {empty[0]!r} is empty, and {name!r} may hold the labels; label=False for none."
        raise _ask(table, "label", problem)
    guess = "labels guessed" if by_name else BY_VALUES
    notes[f"{guess} to be in column {name!r} (label=... names another; label=False for none)"] += len(table)
    return possible[0]


def choose(table: pd.DataFrame, options: Options) -> tuple[list[int], int | None]:
    """The positions of the text columns and of the label column: those that the user named, or else the clear ones."""
    asked = dict.fromkeys(asked_for(table, "text", name) for name in listed(options.text))
    texts = list(asked) or [_text_column(table, options.notes)]
    if options.label is False:
        return texts, None
    if options.label:
        return texts, asked_for(table, "label", options.label, texts)
    return texts, _label_column(table, texts, options.stars, options.notes)
