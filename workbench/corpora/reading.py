"""A user's own file, folder or data frame as a Domain."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from workbench.corpora import columns, markup, sheets
from workbench.corpora.domain import MAX_CHARACTERS, Domain
from workbench.corpora.duplicates import essence

Rows = list[tuple[str, str | None]]  # a text and its label as written: "" for none, None for three stars
POOL_NAMES = {"unlabeled", "unlabelled", "unsup"}
MARKUP = (".parsed", ".review", ".xml")


@dataclass
class _Options:
    text: str | None
    label: str | Literal[False] | None
    sheet: str | None
    encoding: str | None


def _is_pool(path: Path) -> bool:
    return path.name.lower().split(".")[0] in POOL_NAMES or path.name.endswith("UN.txt")


def _visible(folder: Path, pattern: str = "*") -> list[Path]:
    found = ((path, path.relative_to(folder).parts) for path in folder.glob(pattern))
    junk = ("__MACOSX", "Thumbs.db", "desktop.ini")
    return sorted(path for path, parts in found if not any(part[0] == "." or part in junk for part in parts))


def _table_rows(table: pd.DataFrame, options: _Options) -> Rows:
    if table.empty:
        return []
    text = columns.text_column(table, options.text)
    label = None if options.label is False else columns.label_column(table, options.label, text)
    labels = [""] * len(table) if label is None else table.iloc[:, label]
    return list(zip(table.iloc[:, text], labels, strict=True))


def _markup_rows(path: Path, content: str) -> Rows:
    reviews, named = markup.reviews(content), path.name.lower().split(".")[0]
    if content.count("<review>") + content.count("<item>") > len(reviews):
        raise ValueError(f"A review in {path.name} has no closing tag. The file may be cut short: copy it again.")
    if _is_pool(path) or "<rating>" not in content or named in ("positive", "negative"):
        return [(text, named if named in ("positive", "negative") else "") for text, _ in reviews]
    return reviews


def _file_rows(path: Path, options: _Options) -> Rows:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    asked = {columns.canonical(name) for name in (options.text, options.label) if name}
    if kind in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _table_rows(sheets.from_excel(path, options.sheet, asked), options)
    if kind in (".parquet", ".pq"):
        return _table_rows(sheets.from_parquet(path), options)
    content = sheets.read_text(path, options.encoding)
    if kind in (".json", ".jsonl", ".ndjson"):
        return _table_rows(sheets.from_json(content, path.name), options)
    if kind in MARKUP or content.lstrip().startswith(("<review", "<?xml")):
        return _markup_rows(path, content)
    lines = [line.strip(" ") for line in content.split("\n") if line.strip()]
    tabbed = sum("\t" in line for line in lines) > 0.8 * len(lines) and not _is_pool(path)
    if kind in (".csv", ".tsv", ".tab") or tabbed or asked:
        return _table_rows(sheets.from_delimited(content, path.name, asked), options)
    return [(line.strip(), "") for line in lines]


def _benchmark_files(folder: Path) -> list[Path]:
    """The files of one domain in the layout of Blitzer or of Ziser & Reichart."""
    files = [path for path in _visible(folder) if path.suffix in MARKUP[:2] or path.name.endswith("UN.txt")]
    files = [path for path in files if path.name != "all.review"] or files  # it repeats the others
    return files + _visible(folder, "training.txt") if files else []


def _folder_rows(folder: Path, name: str | None, options: _Options) -> Rows:
    parents = [folder, *_visible(folder), *_visible(folder, "data/*")]
    domains = {path.name: files for path in parents if path.is_dir() and (files := _benchmark_files(path))}
    if len(domains) > 1 and name not in domains:
        raise ValueError(f"{folder} holds the domains {', '.join(domains)}. Choose one with name=..., or its folder.")
    if domains:
        return [row for path in domains.get(name or "", [*domains.values()][0]) for row in _file_rows(path, options)]
    classes = [path for path in _visible(folder) if path.is_dir()]
    return [
        (sheets.read_text(path, options.encoding).strip(), "" if _is_pool(parent) or not classes else parent.name)
        for parent in classes or [folder]
        for path in _visible(parent, "**/*")
        if path.is_file()
    ]


def read_domain(
    source: str | os.PathLike | pd.DataFrame,
    *,
    name: str | None = None,
    text: str | None = None,
    label: str | Literal[False] | None = None,
    stars: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Domain:
    """Read a table, a text file, a folder or a data frame. Rows with no label become the unlabeled pool.

    `text` and `label` name the columns where they are not obvious; `label=False` reads every row as unlabeled.
    `stars` turns ratings into negative (below 3) and positive (above 3). `.notes` counts what was dropped or merged.

    >>> read_domain(pd.DataFrame({"review": ["Fine", "Poor", "Hm"], "stars": [5, 1, None]}), stars=True).labels
    ['positive', 'negative']
    """
    options = _Options(text, label, sheet, encoding)
    if isinstance(source, pd.DataFrame):
        rows, name = _table_rows(sheets.from_frame(source), options), name or "data"
    else:
        path = Path(source).expanduser()
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder at {path}. Check the name and the current folder.")
        rows = _folder_rows(path, name, options) if path.is_dir() else _file_rows(path, options)
        name = name or Path(path.resolve().name.removesuffix(".gz")).stem
    notes: Counter[str] = Counter()
    labels = columns.read_labels([written or "" if label is not False else "" for _, written in rows], stars, notes)
    domain = Domain(name, [], [])
    for number, ((document, written), meaning) in enumerate(zip(rows, labels, strict=True), 1):
        if len(document) > MAX_CHARACTERS:
            raise ValueError(
                f"Document {number} of {name} is over the limit of {MAX_CHARACTERS:,} characters. Split it."
            )
        if not document:
            notes["rows with no text, dropped"] += 1
        elif label is not False and (written is None or meaning is None):
            notes["three-star reviews, dropped"] += 1
        elif meaning == "":
            domain.unlabeled.append(document)
        else:
            domain.texts.append(document)
            domain.labels.append(meaning)
    if not domain.texts and not domain.unlabeled:
        raise ValueError(
            f"{name} holds no documents. Check that it is the right file and that its texts are filled in."
        )
    if domain.texts and domain.unlabeled:
        labeled = set(map(essence, domain.texts))
        pool = [document for document in domain.unlabeled if essence(document) not in labeled]
        notes["copies of labeled texts, removed from the pool"] += len(domain.unlabeled) - len(pool)
        domain.unlabeled = pool
    domain.notes = dict(+notes)
    return domain
