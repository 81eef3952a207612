"""The notebooks as files: where they are, their exercises as stubs or solved, and which of those a hand-in owes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import nbformat
from nbformat import NotebookNode

from workbench.course import series
from workbench.course.exercises import everything, find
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


@dataclass(frozen=True)
class Lesson:
    """A notebook of the series as it was issued: its file's name, its heading, and its exercises."""

    stem: str
    heading: str
    exercises: tuple[str, ...]


def _heading(notebook: NotebookNode) -> str:
    """The first heading of the form "03 · Gains and why", or ""."""
    for cell in notebook.cells:
        match = re.match(r"# (\d\d · .+)", cell.source)
        if match and cell.cell_type == "markdown":
            return match[1].strip()
    return ""


def known_lessons() -> list[Lesson]:
    """The notebooks of the series."""
    lessons = []
    for path in series.paths():
        names = tuple(exercise.name for exercise in everything() if exercise.notebook == path.name[:2])
        lessons.append(Lesson(path.stem, _heading(series.read(path)), names))
    return lessons


def _named_in(notebook: NotebookNode) -> set[str]:
    """The exercises that a notebook defines or checks."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = re.findall(r"^def (\w+)", code, re.MULTILINE) + re.findall(r"\bcheck\((\w+)\)", code)
    return set(names) & {exercise.name for exercise in everything()}


def expected_exercises(notebook: NotebookNode, file: str, lessons: list[Lesson]) -> list[str]:
    """The exercises that a notebook names, and the others of their lessons: deleting a cell removes no exercise.

    The heading, or else the file's name, tells which lesson it is. A notebook with neither may be any lesson.
    """
    heading = _heading(notebook)
    by_heading = [lesson for lesson in lessons if lesson.heading == heading]
    by_file = [lesson for lesson in lessons if lesson.stem in PurePosixPath(file).stem]
    recognised = by_heading or by_file
    named = _named_in(notebook)
    if recognised and not any(lesson.exercises for lesson in recognised):
        return []  # such as the project, whose own `forward` answers no exercise
    expected = set(named)
    if recognised and not named:
        expected.update(recognised[0].exercises)
    for name in named:
        holders = [lesson for lesson in recognised or lessons if name in lesson.exercises]
        if holders:
            closest = min(holders, key=lambda lesson: len(set(lesson.exercises) - named))
            expected.update(closest.exercises)
    return [exercise.name for exercise in everything() if exercise.name in expected]
