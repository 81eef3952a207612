"""The notebooks as files: where they are, and their exercises as stubs or solved."""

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
    notebooks = sorted(folder.glob("*.ipynb"))
    if not notebooks:
        raise ValueError(f"There are no notebooks in {folder}.")
    offered = [path.name[:2] for path in notebooks]
    wanted = [number.zfill(2) for number in numbers]
    for number in wanted:
        if number not in offered:
            raise ValueError(f"There is no notebook {number}. Choose from {', '.join(offered)}.")
    return [path for path in notebooks if not wanted or path.name[:2] in wanted]


def parse(content: bytes, name: str) -> NotebookNode:
    """The notebook in a file's content. Whatever is wrong with it raises ValueError."""
    try:
        notebook = nbformat.convert(nbformat.reader.reads(content.decode("utf-8-sig")), 4)
        if all(isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells):
            return notebook
        raise ValueError("a cell has no text")
    except Exception as error:  # nbformat has no one error for JSON of the wrong shape
        raise ValueError(f"{name} is not a readable notebook ({type(error).__name__}).") from error


def read(path: Path) -> NotebookNode:
    """The notebook in a file."""
    return parse(path.read_bytes(), path.name)


def exercise_in(cell: NotebookNode) -> str | None:
    """The name of the exercise, if this is one's cell."""
    check = re.search(r"\bcheck\((\w+)\)", cell.source)
    if check and "exercise" in cell.metadata.get("tags", []):
        return check[1]
    return None


def renew_stubs(notebook: NotebookNode, solved: bool = False) -> None:
    """Write each exercise's cell again from the package's code, as its stub or `solved`."""
    for cell in notebook.cells:
        name = exercise_in(cell)
        if name:
            cell.source = find(name).cell(solved)


def solved(path: Path) -> NotebookNode:
    """The notebook with the solutions in place of the stubs, and no outputs."""
    notebook = read(path)
    renew_stubs(notebook, solved=True)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None
    return notebook
