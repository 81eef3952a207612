"""A user's own file, folder or data frame as a Domain."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from workbench.corpora.domain import MAX_CHARACTERS, Domain
from workbench.corpora.duplicates import essence, exact_groups
from workbench.corpora.origin import Origin, joined_texts
from workbench.reading import columns, folders, formats, labels, workbooks
from workbench.reading.headers import Layout

Source: TypeAlias = str | os.PathLike | pd.DataFrame
TOTALS = ("total", "totals", "grand total", "sum", "average")
# How errors and notes name an argument, so that the commands and the importer can name their own control instead.
ARGUMENT = re.compile(
    r"\b(text|label|sheet|encoding|header|unlabeled|split|domain)=(\.\.\.|True|False|-1|\"[^\"]*\"|\[.*?\])"
)


@dataclass
class _Options:
    text: str | list[str] | None = None
    label: str | Literal[False] | None = None
    stars: bool = False
    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None
    unlabeled: Any = None
    split: str | list[str] | None = None
    pool: str | list[str] | float | None = None


@dataclass
class _Table:
    """A source that has been opened, and the positions of its text and label columns."""

    name: str
    rows: pd.DataFrame
    notes: Counter[str]
    row_numbers: list[int] | None = None
    texts: list[int] = field(default_factory=list)
    label: int | None = None

    def choose_columns(self, text: str | list[str] | None, label: str | Literal[False] | None, stars: bool) -> "_Table":
        if self.rows.empty:
            raise _no_documents(self.name)
        self.texts = columns.text_columns(self.rows, _listed(text), self.notes)
        if label is not False:
            self.label = columns.label_column(self.rows, label, self.texts, stars, self.notes)
        return self

    def values(self, column: str) -> list[str]:
        """The cells of a column such as `split`; none if there is no such column, or it serves as another."""
        position = columns.find(self.rows, column)
        if position in (None, *self.texts, self.label):
            return []
        return columns.cells(self.rows.iloc[:, position])


def _no_documents(name: str) -> ValueError:
    return ValueError(f"{name} holds no documents. Check that it is the right file and that its texts are filled in.")


def _listed(value: object) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _open_folder(folder: Path, name: str | None, options: _Options, layout: Layout) -> _Table:
    chosen: dict[str, Any] = {}  # the first file's names for the two columns, which the other files take on

    def read(path: Path) -> pd.DataFrame:
        table = _Table(path.name, formats.read_file(path, layout), layout.notes)
        if table.rows.empty:
            return table.rows
        has_label = not options.label or columns.find(table.rows, options.label) is not None
        try:
            table.choose_columns(options.text, options.label if has_label else False, options.stars)
        except ValueError as error:
            raise ValueError(f"In {path.name}: {error}") from error
        names = list(table.rows.columns)
        for role, position in (("text", table.texts[0] if len(table.texts) == 1 else None), ("label", table.label)):
            if position is not None:
                names[position] = chosen.setdefault(role, role if str(names[position]).isdigit() else names[position])
        return table.rows.set_axis(
            [f"{name} {i + 1}" if name in names[:i] else name for i, name in enumerate(names)], axis=1
        )

    rows = folders.read_folder(folder, name, layout, read)
    label = False if options.label is False else chosen.get("label") or options.label or ("label" in rows and "label")
    table = _Table(name or folder.resolve().name, rows, layout.notes, list(range(1, len(rows) + 1)))
    several = options.text if len(_listed(options.text)) > 1 else None
    return table.choose_columns(several or chosen.get("text", "text"), label, options.stars)


def _open(source: Source, name: str | None, options: _Options) -> _Table:
    asked = {columns.canonical(column) for column in (*_listed(options.text), options.label) if column}
    layout = Layout(asked, options.sheet, options.encoding, options.header, is_unlabeled=options.label is False)
    if isinstance(source, pd.DataFrame):
        table = _Table(name or "data", source.copy(), layout.notes)
    else:
        path = Path(source).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder at {path}. Check the name and the current folder.")
        if path.is_dir():
            return _open_folder(path, name, options, layout)
        rows = formats.read_file(path, layout)
        name = name or Path(path.resolve().name.removesuffix(".gz")).stem
        table = _Table(name, rows, layout.notes, layout.row_numbers)
    return table.choose_columns(options.text, options.label, options.stars)


def _benchmark_domains(source: Source) -> list[str]:
    return [] if isinstance(source, pd.DataFrame) else list(folders.benchmark_domains(Path(source).expanduser()))


def _matching(table: _Table, column: str, wanted: object) -> list[bool]:
    values = [value.lower() for value in table.values(column)]
    names = [str(name).lower() for name in _listed(wanted)]
    missing = [name for name in names if name not in values]
    if missing:
        known = f"Its {column}s are {_some(values)}." if values else f"It has no column or folders of {column}s."
        raise ValueError(f"{table.name} has no {column} called {missing[0]!r}. {known}")
    return [value in names for value in values] or [False] * len(table.rows)


def _some(values: list[str]) -> str:
    names = [name for name in dict.fromkeys(values) if name]
    return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def _only(table: _Table, keep: list[bool], name: str) -> _Table:
    numbers = table.row_numbers and list(compress(table.row_numbers, keep))
    return replace(table, name=name, rows=table.rows[keep], notes=table.notes.copy(), row_numbers=numbers)


def _texts(table: _Table) -> list[str]:
    for column in table.texts:
        written = list(table.rows.iloc[:, column])
        n_formulas = sum(isinstance(value, workbooks.Formula) for value in written)
        table.notes["texts that are uncalculated formulas, read as written"] += n_formulas
        if 2 * n_formulas > len(written):
            raise ValueError(f"The texts of {table.name} are formulas that were never calculated. Save it in Excel.")
        for number, value in enumerate(written, 1):
            if isinstance(value, dict):
                raise ValueError(f"Document {number} of {table.name} is a nested record, not a text. Flatten the file.")
    texts = joined_texts(table.rows, table.texts)
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"Document {number} of {table.name} is over the limit of {MAX_CHARACTERS:,} characters. Split it."
            )
    return texts


def _splits_asked_for(table: _Table, options: _Options) -> _Table:
    if options.split:
        wanted = _listed(options.split) + ([] if isinstance(options.pool, float) else _listed(options.pool))
        table = _only(table, _matching(table, "split", wanted), table.name)
    remedies = {"split": "split=... takes one", "domain": "domain=... takes one, and wb.read_domains each"}
    for column in ["domain"] if options.split or isinstance(options.pool, str | list) else remedies:
        values = table.values(column)
        if len(set(values) - {""}) > 1:
            table.notes[f"rows of the {column}s {_some(values)}, read together ({remedies[column]})"] += len(values)
    return table


def _hidden(table: _Table, texts: list[str], pool: Any) -> list[bool]:
    """Which rows lose their labels to the pool: those of a split, or a share of the texts, with their repeats."""
    if not isinstance(pool, float):
        return _matching(table, "split", pool)
    if not 0 <= pool <= 1:
        raise ValueError(f"pool must be a split's name or a share from 0 to 1, not {pool}.")
    groups = exact_groups(texts)
    ranks = np.random.default_rng(0).permutation(groups.max() + 1)
    return list(ranks[groups] < pool * len(ranks))


def _domain(table: _Table, options: _Options) -> Domain:
    table = _splits_asked_for(table, options)
    notes = table.notes
    texts = _texts(table)
    written = [""] * len(texts) if table.label is None else labels.as_written(table.rows, table.label, notes)
    if options.pool:
        written = [
            "" if hide else value for value, hide in zip(written, _hidden(table, texts, options.pool), strict=True)
        ]
    if texts[-1].lower().rstrip(":") in TOTALS and written[-1] not in ("", *written[:-1]) and len(texts) > 2:
        notes["a last row of totals, dropped"] += 1
        texts, written = texts[:-1], written[:-1]
    meaning = labels.meanings(written, options.stars, _listed(options.unlabeled), notes)
    labeled: list[Any] = []
    pool: list[Any] = []
    for row, (text, label) in enumerate(zip(texts, map(meaning.__getitem__, written), strict=True)):
        if not text:
            notes["rows with no text, dropped"] += any(columns.cells(table.rows.iloc[row]))
        elif label is None:
            notes["three-star reviews, dropped"] += 1
        else:
            (pool if label == "" else labeled).append(row)
    if not labeled and not pool:
        raise _no_documents(table.name)
    if labeled and pool:
        known = {essence(texts[row]) for row in labeled}
        size = len(pool)
        pool = [row for row in pool if essence(texts[row]) not in known]
        notes["copies of labeled texts, removed from the pool"] += size - len(pool)
    spellings = {} if options.stars else labels.spellings(written, meaning)
    return Domain(
        table.name,
        [texts[row] for row in labeled],
        [meaning[written[row]] for row in labeled],
        [texts[row] for row in pool],
        dict(+notes),
        Origin(table.rows, table.texts, labeled + pool, spellings, table.row_numbers),
    )


def read_domain(
    source: Source,
    *,
    name: str | None = None,
    text: str | list[str] | None = None,
    label: str | Literal[False] | None = None,
    stars: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    unlabeled: Any = None,
    split: str | list[str] | None = None,
    pool: str | list[str] | float | None = None,
    domain: str | list[str] | None = None,
) -> Domain:
    """Read a table, a text file, a folder or a data frame. Rows with no label become the unlabeled pool.

    Parameters
    ----------
    source : path or DataFrame
    name : str, optional
        By default the file's.
    text : str or list of str, optional
        The column of texts, where that is not obvious. Several, such as ["title", "body"], are joined.
    label : str or False, optional
        The column of labels. False reads every row as unlabeled.
    stars : bool
        Turn ratings into negative (below 3 of 5) and positive (above 3), and drop the rest.
    sheet : str, optional
        Of a workbook that has several.
    encoding : str, optional
        Of a file that is not UTF-8 and has no byte-order mark, such as "cp1252" for Excel on Windows.
    header : bool, optional
        Whether the first row names the columns.
    unlabeled : label or list, optional
        Labels that mean none, such as -1.
    split, domain : str or list of str, optional
        Take only the rows that have this value in a column, a folder or a key of that name.
    pool : str, list or float, optional
        Move a split, or a share such as 0.5, to the pool without its labels.

    Returns
    -------
    Domain
        Its `notes` count what was guessed, dropped or merged.

    Examples
    --------
    >>> read_domain(pd.DataFrame({"review": ["Fine", "Poor", "Hm"], "stars": [5, 1, None]}), stars=True).labels
    ['positive', 'negative']
    """
    options = _Options(text, label, stars, sheet, encoding, header, unlabeled, split, pool)
    if isinstance(domain, str) and domain in _benchmark_domains(source):
        return replace(_domain(_open(source, domain, options), options), name=name or domain)
    table = _open(source, name, options)
    if domain is not None:
        table = _only(table, _matching(table, "domain", domain), table.name)
    if not name:  # parts of one file must not share a name
        parts = [*_listed(domain), *_listed(split)]
        table.name = "/".join(str(part) for part in [table.name, *parts] if part)
    return _domain(table, options)


def read_domains(source: Source, by: str = "domain", *, name: str | None = None, **options: Any) -> dict[str, Domain]:
    """A domain for each value of the column `by`, under that value. The options are those of `read_domain`.

    >>> table = pd.DataFrame({"text": ["Gripping", "Leaks"], "label": [1, 0], "domain": ["books", "pots"]})
    >>> read_domains(table, name="shop")["pots"]
    Domain('shop/pots': 1 labeled, 0 unlabeled)
    """
    benchmark = _benchmark_domains(source)
    if benchmark:
        return {part: read_domain(source, name=part, **options) for part in benchmark}
    chosen = _Options(**options)
    table = _open(source, name, chosen)
    column = columns.asked_for(table.rows, "by", by)
    if column == table.label and not chosen.label:  # it was taken for the labels
        table.label = None
        table.notes = Counter()
    values = columns.cells(table.rows.iloc[:, column])
    table.notes[f"rows with no {by}, left out"] += values.count("")
    parts = {value.lower(): value for value in reversed(values) if value}
    return {
        part: _domain(_only(table, [value.lower() == key for value in values], f"{table.name}/{part}"), chosen)
        for key, part in sorted(parts.items())
    }


def outline(path: Path, sheet: str | None, encoding: str | None, header: bool | None) -> dict[str, list[str]]:
    """The "sheet", "column", "split" and "domain" names that a file or folder has, as far as it can be read."""
    names: dict[str, list[str]] = {"sheet": [], "column": [], "split": [], "domain": _benchmark_domains(path)}
    with suppress(ValueError, OSError):
        if formats.kind(path) in formats.EXCEL:
            names["sheet"] = workbooks.titles(path)
        layout = Layout(set(), sheet if sheet in names["sheet"] else None, encoding, header)
        rows = _open_folder(path, None, _Options(), layout).rows if path.is_dir() else formats.read_file(path, layout)
        names["column"] = columns.cells(rows.columns)
        for column in ("split", "domain"):
            names[column] += sorted(set(_Table("", rows, layout.notes).values(column)))
    return {kind: [name for name in dict.fromkeys(listed) if name] for kind, listed in names.items()}
