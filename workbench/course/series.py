"""The notebooks as files: where they are, and their exercises filled in."""

import re
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from workbench.course.exercises import find
from workbench.storage.folders import CHECKOUT, PACKAGE

FOLDER = (CHECKOUT or PACKAGE) / "notebooks"


def paths(numbers: Sequence[str] = (), folder: Path = FOLDER) -> list[Path]:
    """The notebooks whose names start with these numbers, or all."""
    found = sorted(folder.glob("*.ipynb"))
    if not found:
        raise ValueError(f"There are no notebooks in {folder}.")
    wanted = [number.zfill(2) for number in numbers]
    if unknown := set(wanted) - {path.name[:2] for path in found}:
        raise ValueError(f"There is no notebook {min(unknown)}. Choose from {', '.join(p.name[:2] for p in found)}.")
    return [path for path in found if not wanted or path.name[:2] in wanted]


def read(path: Path) -> NotebookNode:
    """ValueError, whatever is wrong with the file."""
    try:
        content = path.read_text(encoding="utf-8-sig")
        notebook = nbformat.convert(nbformat.reader.reads(content), 4)
        if all(isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells):
            return notebook
        raise ValueError("a cell has no text")
    except Exception as error:  # nbformat has no one error for JSON of the wrong shape
        raise ValueError(f"{path.name} is not a readable notebook ({type(error).__name__}).") from error


def exercise_in(cell: NotebookNode) -> str | None:
    """The name of the exercise, if this is one's cell."""
    found = re.search(r"\bcheck\((\w+)\)", cell.source)
    return found[1] if found and "exercise" in cell.metadata.get("tags", []) else None


def solved(path: Path) -> NotebookNode:
    """The notebook with the solutions in place of the stubs, and no outputs."""
    notebook = read(path)
    for cell in notebook.cells:
        if name := exercise_in(cell):
            cell.source = find(name).cell(solved=True)
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return notebook
