"""Which exercises a handed-in notebook should have. They are found by their names, whatever the notebook's number."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from nbformat import NotebookNode

from workbench.course import series
from workbench.course.exercises import everything


@dataclass(frozen=True)
class Lesson:
    """A notebook of the series as it was issued: its file's name, its heading, and its exercises."""

    stem: str
    heading: str
    exercises: tuple[str, ...]


# Students may hold copies of release 0.2, whose notebooks had other numbers and fewer exercises.
RELEASE_0_2 = [
    Lesson("00_start_here", "00 · Start here", ("text_features",)),
    Lesson("01_pivots", "01 · Pivots", ("mutual_information", "choose_pivots", "one_sidedness")),
    Lesson("02_training", "02 · Training", ("forward", "pivot_loss", "train_epoch", "kept_epoch", "frozen_decoder")),
    Lesson("03_class_gains", "03 · Class gains", ("only_first_right", "mcnemar")),
    Lesson("04_cosine_pairs", "04 · Cosine pairs", ("cosines", "cosine_rank")),
    Lesson("05_umap", "05 · UMAP", ("nearest", "agreement")),
    Lesson("06_benchmark", "06 · Benchmark", ("scl_projection", "msda_weights")),
    Lesson("07_prediction_propagation", "07 · Prediction Propagation", ("auc", "contexts")),
    Lesson("08_label_shift", "08 · Label shift", ("reverse_gradient", "coral_loss")),
    Lesson("09_beyond_the_papers", "09 · Beyond the papers", ("self_training_round", "em_shares")),
    Lesson("14_kinds_of_shift", "14 · Kinds of shift", ("importance_weights", "effective_size", "divergence")),
]


def _heading(notebook: NotebookNode) -> str:
    """The first heading of the form "03 · Gains and why", or ""."""
    for cell in notebook.cells:
        match = re.match(r"# (\d\d · .+)", cell.source)
        if match and cell.cell_type == "markdown":
            return match[1].strip()
    return ""


def known_lessons() -> list[Lesson]:
    """The notebooks of today's series, then those of earlier releases."""
    lessons = []
    for path in series.paths():
        names = tuple(exercise.name for exercise in everything() if exercise.notebook == path.name[:2])
        lessons.append(Lesson(path.stem, _heading(series.read(path)), names))
    return lessons + RELEASE_0_2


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
