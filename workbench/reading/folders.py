"""A folder as one table, with each row's file, and the class, split or domain that its place implies.

Either each file is one text, or each holds rows. No file that holds text is left out unasked.
"""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from workbench.reading import columns, files, tables
from workbench.reading.columns import CLASSES, PHRASE, POOLS, SPLITS, Options, listed, some

UNITS = ("file", "line")  # as `text`, these say what one text is
TABLES = (*files.EXCEL, *files.PARQUET, *files.JSON, *files.DELIMITED, ".parsed", ".review")
HIDDEN = re.compile(r"(?i)(^|/)([.~]|__macosx|thumbs\.db|desktop\.ini)")
# Files that are about the data, or repeat it, as two of Blitzer's do; and code and pictures.
BESIDE = re.compile(
    r"(?i)readme|^(licen[cs]e|citation)(\.\w+)?$|^urls_|^dataset_(infos?|dict)\.json|^(all|processed)\.review"
    r"|\.(py|sh|ipynb|png|jpe?g)$"
)
BENCHMARK = re.compile(r"\.(parsed|review)$|UN\.txt$")  # the files of Blitzer and of Ziser & Reichart


def benchmark_domains(folder: Path) -> dict[str, Path]:
    """The folder of each domain, if this is one of those benchmarks or a domain of it."""
    paths = sorted(path for pattern in ("*", "*/*", "data/*/*") for path in folder.resolve().glob(pattern))
    return {path.parent.name: path.parent for path in paths if BENCHMARK.search(path.name) and path.name[0] != "."}


def _levels_of_names(paths: list[Path]) -> pd.DataFrame:
    """The names of files as three more levels of folders: a split, what else tells them apart, and a known class."""
    words = [files.words_of(path) for path in paths]
    common = set(words[0]).intersection(*words)
    rows = []
    for own in words:
        splits = [word for word in own if word in SPLITS | POOLS]
        classes = [word for word in own if word in CLASSES]
        ignored = {*common, *splits, *classes, "txt", "gz"}
        rest = [word for word in own if word.isalpha() and word not in ignored and f".{word}" not in TABLES]
        rows.append(["_".join(part) for part in (splits[:1], rest, classes)])
    levels = pd.DataFrame(rows, columns=["split", "rest", "kind"])
    labeled = levels[~levels.split.isin(POOLS)]
    if labeled.kind.any() and not (labeled.kind.all() and labeled.rest.all()):  # neu beside pos, not_spam beside spam
        levels["kind"] = (levels.pop("rest") + "_" + levels.kind).str.strip("_")
    return levels


def _places(folder: Path, paths: list[Path], hold_rows: bool) -> pd.DataFrame:
    """For each `file`, what its folders and name say of it, and whether it is of the `pool`.

    A level of splits gives the split, and one with a known class the label. Any other level that tells files apart
    gives the domain, except that the first such level above single texts gives their labels.
    """
    relative = [path.relative_to(folder) for path in paths]
    levels = pd.DataFrame([dict(enumerate(path.parent.parts)) for path in relative]).fillna("")
    if hold_rows:
        levels = levels.join(_levels_of_names(paths))
    places = pd.DataFrame({"file": [path.as_posix() for path in relative], "pool": False})
    unknown = []
    for _, level in levels.items():
        places["pool"] |= level.str.lower().isin(POOLS)
        names = set(level.str.lower()) - {""}
        if names and {name.split("-")[-1] for name in names} <= SPLITS | POOLS:  # as in 20news-bydate-train
            places["split"] = level.where(level != "", places.get("split", ""))
        elif len(names) > 1 and names & CLASSES and "label" not in places:
            places["label"] = level
        elif len(names) > 1:
            unknown.append(level)
    role = "domain" if hold_rows or "label" in places else "label"
    return places.assign(**dict(zip([role, "subfolder"], unknown, strict=False)))


def _start(path: Path) -> str:
    """Only to see what kind of file this is."""
    with path.open("rb") as file:
        return file.read(tables.START).decode(errors="replace")


def _hold_rows(folder: Path, paths: list[Path], options: Options) -> bool:
    """Whether each file holds many texts, and not one. Its kind, its name or its separators may tell."""
    words = {path: set(files.words_of(path)) for path in paths if not re.search(r"\d", path.name)}  # not pos_12.txt
    named = {path for path in words if words[path] & (SPLITS | POOLS | CLASSES)}
    others = [path for path in paths if path not in named and files.kind(path) not in TABLES]
    has_folders_of_texts = 1 < len({path.parent for path in paths if path.parent.name not in SPLITS}) < len(paths)
    typical = sorted(paths, key=lambda path: path.stat().st_size)[len(paths) // 2]
    is_long = len(re.findall(r"\S.*", _start(typical))) >= max(len(paths), 2) and not has_folders_of_texts
    if len(others) > 0.75 * len(paths) and not is_long:
        return False
    with_classes = {path.parent for path in named if words[path] & CLASSES}
    others = [path for path in others if path.parent not in with_classes]
    unclear = [path.name for path in others if tables.separator_of(_start(path), options, False) == tables.ONE_COLUMN]
    if unclear:
        raise ValueError(
            f"It is not obvious what the files {some(unclear)} of {folder} hold. If each is one text, add "
            'text="file". If each line is one, add text="line", and label="domain" if their names are the classes. '
            "If they are no data, move them away."
        )
    return True


def _documents(folder: Path, paths: list[Path], options: Options) -> tuple[pd.DataFrame, Options]:
    table = _places(folder, paths, hold_rows=False)
    is_pool = table.pop("pool")
    is_stray = pd.Series([files.kind(path) in TABLES for path in paths])
    if "label" in table:
        is_stray |= (table.label == "") & ~is_pool
        table.loc[is_pool, "label"] = ""
    with_text = [name for name in table.file[is_stray] if PHRASE.search(_start(folder / name)[:2000])]
    if with_text and "file" not in listed(options.text):
        raise ValueError(
            f"{folder} has a file for each text, and beside those {some(with_text)}, which hold text too. Move them "
            'into the folder of a class or into unlabeled/, or add text="file" to leave them out.'
        )
    options.notes[f"files beside the texts, left out: {some(table.file[is_stray])}"] += sum(is_stray)
    table = table[~is_stray]
    if "subfolder" in table:
        options.notes["files with a further folder (label=... takes 'subfolder' for the labels)"] += len(table)
    table.insert(1, "text", [files.read_text(folder / name, options.encoding) for name in table.file])
    return table, replace(options, text="text")


def _rows(folder: Path, paths: list[Path], options: Options) -> tuple[pd.DataFrame, Options]:
    """The text and the label column of every file take on the names that they have in the first."""
    places = _places(folder, paths, hold_rows=True)
    names_classes = len(CLASSES.intersection(map(str.lower, places.get("label", [])))) > 1
    wanted = options.label or ("label" if names_classes else None)  # pos beside neg outweighs any guess at a column
    chosen: dict[str, str] = {}
    parts = []
    for path, place in zip(paths, places.to_dict("records"), strict=True):
        table = files.read_file(path, options)
        if table.empty:
            continue
        has_label = options.label is not False and (not wanted or columns.find(table, wanted) is not None)
        try:
            texts, label = columns.choose(table, replace(options, label=has_label and wanted))
        except ValueError as error:
            raise ValueError(f"In {path.name}: {error} If this file is no data, move it away.") from error
        names = list(table.columns)
        for role, position in (("text", None if texts[1:] else texts[0]), ("label", label)):
            if position is not None:
                names[position] = chosen.setdefault(role, role if str(names[position]).isdigit() else names[position])
        table.columns = [f"{name} {i + 1}" if name in names[:i] else name for i, name in enumerate(names)]
        is_pool = place.pop("pool")
        table = table.astype(object).assign(**{name: value for name, value in place.items() if name not in table})
        if is_pool and options.label is not False:
            table = table.drop(columns=[chosen.get("label"), "label"], errors="ignore")
        parts.append(table)
    table = pd.concat(parts) if parts else pd.DataFrame()
    return table, replace(options, text=chosen.get("text", options.text), label=chosen.get("label", options.label))


def read_folder(folder: Path, options: Options) -> tuple[pd.DataFrame, Options]:
    """The table, and the options with the names of its text and label columns."""
    found = sorted(filter(Path.is_file, folder.rglob("*")))
    visible = [path for path in found if not HIDDEN.search(path.relative_to(folder).as_posix())]
    paths = [path for path in visible if not BESIDE.search(path.name)] or visible
    if not paths:
        return pd.DataFrame(), options
    parallel = [path.name for path in paths if "labels" in files.words_of(path) and files.kind(path) not in TABLES]
    if parallel:
        raise ValueError(
            f"{folder} keeps its labels in files of their own, such as {parallel[0]}. Put the lines of a text file and "
            "of its label file side by side, in one table with the columns text and label."
        )
    text = listed(options.text)
    if text == ["line"] and {*map(files.kind, paths)} - {*TABLES}:  # in tables alone, it is a column's name
        table, options = _rows(folder, paths, replace(options, text=None))
    elif text != ["file"] and _hold_rows(folder, paths, options):
        table, options = _rows(folder, paths, options)
    else:
        table, options = _documents(folder, paths, options)
    if any(BENCHMARK.search(path.name) for path in paths):
        options.notes.clear()  # this layout is known, so nothing was a guess
    beside = sorted(path.name for path in {*visible} - {*paths})
    options.notes[f"files that are no data, left out: {some(beside)}"] += len(beside)
    if options.label is None:
        options = replace(options, label="label" in table and "label")
    return table.reset_index(drop=True), options
