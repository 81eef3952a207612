"""A user's own file, folder or data frame as a Domain."""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from workbench.corpora.catalogue import Seen
from workbench.corpora.domain import MAX_CHARACTERS, Domain
from workbench.corpora.duplicates import essence, exact_groups
from workbench.corpora.origin import Origin, cells, joined_texts
from workbench.reading import columns, files, folders, labels
from workbench.reading.columns import POOLS, STACK, Options, listed, some

Source: TypeAlias = str | os.PathLike | pd.DataFrame
TOTALS = ("total", "totals", "grand total", "sum", "average")
# How errors and notes name an argument, so that the commands and the importer can name their own control instead.
ARGUMENT = re.compile(
    r"\b(text|label|sheet|encoding|header|unlabeled|split|domain)=(\.\.\.|True|False|-1|\"[^\"]*\"|\[.*?\])"
)


@dataclass
class _Table:
    """A source that has been opened, and the positions of its text and label columns."""

    name: str
    rows: pd.DataFrame
    options: Options
    is_file: bool  # if so, the index of `rows` holds their places in the file
    texts: list[int]
    label: int | None

    def values(self, column: str) -> list[str]:
        """The cells of a column such as `split`; none if there is no such column, or it serves as another."""
        position = columns.find(self.rows, column)
        return [] if position in (None, *self.texts, self.label) else cells(self.rows.iloc[:, position])

    def matching(self, column: str, wanted: object) -> np.ndarray:
        """Which rows have one of the `wanted` values in such a column."""
        values = [value.lower() for value in self.values(column)]
        names = [str(name).lower() for name in listed(wanted)]
        for name in names:
            if name not in values:
                known = f"Its {column}s are {some(values)}." if values else f"It has no column or folders of {column}s."
                raise ValueError(f"{self.name} has no {column} called {name!r}. {known}")
        return pd.Index(values).isin(names)

    def only(self, column: str, wanted: object) -> "_Table":
        return replace(self, rows=self.rows[self.matching(column, wanted)])


def _no_documents(name: str) -> ValueError:
    return ValueError(f"{name} holds no documents. Check that it is the right file and that its texts are filled in.")


def _open(source: Source, name: str | None, options: Options) -> _Table:
    Seen.own_data = True
    if isinstance(source, pd.DataFrame):
        rows = source.copy()
        name = name or "data"
    else:
        path = Path(source).expanduser()
        if path.is_dir():
            rows, options = folders.read_folder(path, options)
            name = name or path.resolve().name
        else:
            rows = files.read_file(path, options)
            name = name or Path(path.name.removesuffix(".gz")).stem
    if rows.empty:
        raise _no_documents(name)
    return _Table(name, rows, options, not isinstance(source, pd.DataFrame), *columns.choose(rows, options))


def _benchmark_domains(source: Source) -> dict[str, Path]:
    return {} if isinstance(source, pd.DataFrame) else folders.benchmark_domains(Path(source).expanduser())


def _texts(table: _Table, notes: Counter[str]) -> list[str]:
    for _, written in table.rows.iloc[:, table.texts].items():
        n_formulas = sum(isinstance(value, labels.Formula) for value in written)
        notes["texts that are uncalculated formulas, read as written"] += n_formulas
        if 2 * n_formulas > len(written):
            raise ValueError(f"The texts of {table.name} are formulas that were never calculated. Save it in Excel.")
        for number, value in enumerate(written, 1):
            if isinstance(value, dict | list | np.ndarray):
                raise ValueError(
                    f"Document {number} of {table.name} is a list or a nested record, not a text. {STACK} (in pandas, "
                    "with explode). If they are parts of one text, join them."
                )
    texts = joined_texts(table.rows, table.texts)
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"Document {number} of {table.name} is over the limit of {MAX_CHARACTERS:,} characters. Split it."
            )
    return texts


def _hidden(table: _Table, texts: list[str]) -> np.ndarray:
    """Which rows lose their labels to the pool: those of a split, or a share of the texts, with their repeats."""
    pool = table.options.pool
    if not isinstance(pool, float):
        return table.matching("split", pool)
    if not 0 <= pool <= 1:
        raise ValueError(f"pool must be a split's name or a share from 0 to 1, not {pool}.")
    groups = exact_groups(texts)
    ranks = np.random.default_rng(0).permutation(groups.max() + 1)
    return ranks[groups] < pool * len(ranks)


def _domain(table: _Table) -> Domain:
    options = table.options
    notes = options.notes.copy()
    pool_splits = [] if isinstance(options.pool, float) else listed(options.pool)
    if options.split:
        table = table.only("split", listed(options.split) + pool_splits)
    remedies = {
        "split": "split=... takes one",
        "domain": 'domain=... takes one, and wb.read_domains each; label="domain" makes them classes',
    }
    for column in ["domain"] if options.split or pool_splits else remedies:
        values = table.values(column)
        if len({value.lower() for value in values} - {"", *POOLS}) > 1:
            notes[f"rows of the {column}s {some(values)}, read together ({remedies[column]})"] += len(values)

    texts = _texts(table, notes)
    written = [""] * len(texts) if table.label is None else labels.as_written(table.rows, table.label, notes)
    if options.pool:
        written = ["" if hide else value for value, hide in zip(written, _hidden(table, texts), strict=True)]
    if texts[-1].lower().rstrip(":") in TOTALS and written[-1] not in ("", *written[:-1]) and len(texts) > 2:
        notes["a last row of totals, dropped"] += 1
        del texts[-1], written[-1]
    meaning = labels.meanings(written, options.stars, listed(options.unlabeled), notes)
    labeled: list[int] = []
    pool: list[int] = []
    for row, text in enumerate(texts):
        label = meaning[written[row]]
        if not text:
            notes["rows with no text, dropped"] += any(cells(table.rows.iloc[row]))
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
    origin = Origin(table.rows, table.texts, labeled + pool, spellings)
    if table.is_file:
        origin = replace(origin, table=table.rows.reset_index(drop=True), row_numbers=(table.rows.index + 1).tolist())
    given = [meaning[written[row]] for row in labeled]
    return Domain(
        table.name, [texts[row] for row in labeled], given, [texts[row] for row in pool], dict(+notes), origin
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
    unlabeled: object = None,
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
        For a folder, "file" or "line" says what one text is.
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
    benchmark = _benchmark_domains(source)
    if benchmark:
        chosen = str(domain or (name if len(benchmark) > 1 else min(benchmark)))
        if chosen not in benchmark:
            raise ValueError(
                f"{source} holds the domains {some(benchmark)}. Choose one with domain=..., or its folder."
            )
        source = benchmark[chosen]
        domain = None
    table = _open(source, name, Options(text, label, stars, sheet, encoding, header, unlabeled, split, pool))
    if domain is not None:
        table = table.only("domain", domain)
    if not name:  # parts of one file must not share a name
        table.name = "/".join(map(str, [table.name, *listed(domain), *listed(split)]))
    return _domain(table)


def read_domains(source: Source, by: str = "domain", *, name: str | None = None, **options: Any) -> dict[str, Domain]:
    """A domain for each value of the column `by`, under that value. The options are those of `read_domain`.

    >>> table = pd.DataFrame({"text": ["Gripping", "Leaks"], "label": [1, 0], "domain": ["books", "pots"]})
    >>> read_domains(table, name="shop")["pots"]
    Domain('shop/pots': 1 labeled, 0 unlabeled)
    """
    benchmark = _benchmark_domains(source)
    if benchmark:
        return {part: read_domain(source, name=part, **options) for part in benchmark}
    table = _open(source, name, Options(**options))
    if columns.asked_for(table.rows, "by", by) == table.label:  # it was taken for the labels
        table.label = None
        table.options.notes.clear()
    values = table.values(by)
    table.options.notes[f"rows with no {by}, left out"] += values.count("")
    parts = {value.lower(): value for value in reversed(values) if value}
    return {
        part: _domain(replace(table.only(by, part), name=f"{table.name}/{part}")) for _, part in sorted(parts.items())
    }
