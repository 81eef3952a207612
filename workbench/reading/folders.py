"""A folder as one table, with each row's file name, and the label or split that its place implies."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from workbench.reading import formats
from workbench.reading.columns import CLASSES, SPLITS
from workbench.reading.files import read_text
from workbench.reading.headers import Layout

TABLES = (*formats.EXCEL, *formats.PARQUET, *formats.JSON, *formats.DELIMITED)
JUNK = {"__macosx", "thumbs.db", "desktop.ini", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"}
ABOUT = {"readme", "license", "licence"}


def _visible(folder: Path, pattern: str = "*") -> list[Path]:
    found = ((path, path.relative_to(folder).parts) for path in folder.glob(pattern))
    return sorted(path for path, parts in found if not any(part[0] in ".~" or part.lower() in JUNK for part in parts))


def _benchmark_files(folder: Path) -> list[Path]:
    """The files of one domain in the layout of Blitzer or of Ziser & Reichart."""
    files = [path for path in _visible(folder) if path.suffix in formats.MARKUP[:2] or path.name.endswith("UN.txt")]
    files = [path for path in files if path.name != "all.review"] or files  # it repeats the others
    return files + _visible(folder, "training.txt") if files else []


def benchmark_domains(folder: Path) -> dict[str, list[Path]]:
    parents = [folder, *_visible(folder), *_visible(folder, "data/*")]
    files_of = {path: _benchmark_files(path) for path in parents if path.is_dir()}
    return {path.name: files for path, files in files_of.items() if files}


def _holds_rows(path: Path) -> bool:
    """Whether a file holds many documents: a table, or lines under a name such as train.txt or pos.txt."""
    return formats.kind(path) in TABLES or formats.stem(path) in SPLITS | CLASSES | formats.POOL_NAMES


def _roles(folders: list[tuple[str, ...]]) -> list[str]:
    """What the first and the second level of subfolders stand for."""
    first, second = ({parts[i].lower() for parts in folders if len(parts) > i} - formats.POOL_NAMES for i in (0, 1))
    if first and first <= SPLITS:
        return ["split", "label"]
    if second and second <= CLASSES and not first <= CLASSES:
        return ["domain", "label"]
    return ["label", "split" if second <= SPLITS else "subfolder"]


def _places(folder: Path, files: list[Path]) -> pd.DataFrame:
    """For each file, its name and what its folders say of it."""
    folders = [path.relative_to(folder).parts[:-1] for path in files]
    while (
        all(folders)
        and len({parts[0] for parts in folders}) == 1
        and folders[0][0].lower() not in SPLITS
        and (folders[0][0] == "data" or all(len(parts) > 1 for parts in folders))
    ):
        folders = [parts[1:] for parts in folders]  # a wrapper, as unpacking an archive leaves
    roles = _roles(folders)
    places = pd.DataFrame([dict(zip(roles, parts, strict=False)) for parts in folders], dtype=object).fillna("")
    places.insert(0, "file", [path.relative_to(folder).as_posix() for path in files])
    if "label" in places:
        places["label"] = ["" if name.lower() in formats.POOL_NAMES else name for name in places["label"]]
    return places


def _documents(folder: Path, files: list[Path], layout: Layout) -> pd.DataFrame:
    places = _places(folder, files)
    if "label" in places:  # files that lie beside the folders of classes are about them
        parents = {parent for path in files for parent in path.parent.parents}
        depth = 1 if places.columns[1] == "label" else 2
        inside = [path.parent not in parents or len(path.relative_to(folder).parts) > depth for path in files]
        layout.notes["files beside the classes' folders, left out"] += inside.count(False)
        places = places[inside].reset_index(drop=True)
    if "subfolder" in places:
        layout.notes["files labeled by their top folder (label=... takes 'subfolder' instead)"] += len(places)
    places.insert(
        1, "text", pd.Series([read_text(folder / name, layout.encoding) for name in places.file], dtype=object)
    )
    return places


def _tables(folder: Path, files: list[Path], read: Callable[[Path], pd.DataFrame], is_benchmark: bool) -> pd.DataFrame:
    tables = []
    for path, place in zip(files, _places(folder, files).to_dict("records"), strict=True):
        implied = {"file": place["file"]} if is_benchmark else place
        splits = SPLITS.intersection(re.split(r"[\W_\d]+", path.name.lower()))
        if not is_benchmark and splits:
            implied["split"] = min(splits)
        elif not is_benchmark and formats.stem(path) in CLASSES:
            implied["label"] = formats.stem(path)
        table = read(path)
        tables.append(table.assign(**{name: value for name, value in implied.items() if name not in table}))
    return pd.concat([table.astype(object) for table in tables], ignore_index=True)


def read_folder(folder: Path, name: str | None, layout: Layout, read: Callable[[Path], pd.DataFrame]) -> pd.DataFrame:
    """`read` gives a file's table, with the same names for the text and the label column whatever the file."""
    domains = benchmark_domains(folder)
    if domains:
        if len(domains) > 1 and name not in domains:
            raise ValueError(
                f"{folder} holds the domains {', '.join(domains)}. Choose one with domain=..., or its folder."
            )
        table = _tables(folder, domains.get(name or "", [*domains.values()][0]), read, is_benchmark=True)
        layout.notes.clear()  # this layout is known, so nothing was a guess
        return table
    files = [path for path in _visible(folder, "**/*") if path.is_file()]
    files = [path for path in files if path.parent != folder or formats.stem(path) not in ABOUT]
    parallel = [path.name for path in files if formats.stem(path).endswith("_labels") and not _holds_rows(path)]
    if parallel:
        raise ValueError(
            f"{folder} keeps its labels in files of their own, such as {parallel[0]}. Put the lines of a text file and "
            "of its label file side by side, in one table with the columns text and label."
        )
    tables = [path for path in files if _holds_rows(path)]
    is_nested = any(path.parent != folder and path.parent.name.lower() not in SPLITS | {"data"} for path in tables)
    if 2 * len(tables) >= len(files) > 0 and not (is_nested and all(path.suffix == ".json" for path in tables)):
        layout.notes["files that are not tables, left out"] += len(files) - len(tables)
        return _tables(folder, tables, read, is_benchmark=False)
    documents = [path for path in files if formats.kind(path) not in TABLES or path.suffix == ".json"]
    layout.notes["tables among the documents, left out"] += len(files) - len(documents)
    return _documents(folder, documents, layout) if documents else pd.DataFrame()
