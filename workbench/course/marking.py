"""Mark students' notebooks. Each runs in a kernel of its own, with the rights of whoever marks."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4

from workbench import progress
from workbench.course import series
from workbench.course.examiner import VERDICT
from workbench.course.exercises import everything
from workbench.course.hand_ins import HandIn, collect
from workbench.course.own_code import own_code
from workbench.course.series import Lesson, expected_exercises, known_lessons
from workbench.course.verdicts import NOT_ATTEMPTED, PASSED
from workbench.storage.folders import PACKAGE

NOT_REACHED = "not reached"
NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")  # by Python itself, on some systems
HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP", "IPYTHONDIR", "WORKBENCH_HOME")


@dataclass
class Marks:
    """One notebook's status for each exercise, and notes for the lecturer."""

    statuses: dict[str, str]
    notes: list[str] = field(default_factory=list)


def _environment(folder: str) -> dict[str, str]:
    """The variables of a student's kernel. It has an empty folder as its home, and none of the lecturer's secrets."""
    environment = {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ}
    environment |= dict.fromkeys(HOMES, folder)
    environment["PATH"] = os.defpath
    environment["PYTHONPATH"] = os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])
    environment["PYTHONUTF8"] = "1"
    environment["OMP_NUM_THREADS"] = "1"
    return environment


def _take_verdict(cell: NotebookNode, marks: Marks) -> None:
    for output in cell.outputs:
        if VERDICT in output.get("data", {}):
            name, status, reason = json.loads(output.data[VERDICT])
            marks.statuses[name] = status
            if reason:
                marks.notes.append(f"{name}: {reason}")


async def _run(statements: list[str], marks: Marks, seconds: float) -> str:
    """Run the statements, and fill in `marks` for as long as the kernel lives. Return what cut it short, if any."""
    names = list(marks.statuses)
    opening = f"from workbench.course.examiner import Examiner\n_examiner = Examiner({names!r})"
    reports = [f"_examiner.report({name!r})" for name in names]
    cells = [v4.new_code_cell(source) for source in [opening, *statements, *reports]]
    notebook = v4.new_notebook()
    notebook.cells = cells
    client = NotebookClient(notebook, kernel_name="python3", allow_errors=True, shutdown_kernel="immediate")
    client.log.setLevel("CRITICAL")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        async with client.async_setup_kernel(cwd=folder, env=_environment(folder), **quiet):
            await client.async_execute_cell(cells[0], 0)
            client.timeout = max(1, round(seconds / 4))
            client.interrupt_on_timeout = True
            try:
                async with asyncio.timeout(seconds) as limit:
                    for index, cell in enumerate(cells[1:], start=1):
                        await client.async_execute_cell(cell, index, store_history=False)
                        if cell.source in reports:
                            _take_verdict(cell, marks)
            except (DeadKernelError, TimeoutError):
                return f"Stopped after {seconds:g} s." if limit.expired() else "Its process died."
    if any(output.get("ename") == "KeyboardInterrupt" for cell in cells for output in cell.outputs):
        return f"A cell was interrupted after {client.timeout} s."
    return ""


def _mark_one(hand_in: HandIn, lessons: list[Lesson], seconds: float) -> Marks:
    notebook = v4.new_notebook()
    problem = hand_in.problem
    if hand_in.content is not None:
        try:
            notebook = series.parse(hand_in.content, Path(hand_in.file).name)
        except ValueError as error:
            problem = str(error)
    names = expected_exercises(notebook, hand_in.file, lessons)
    marks = Marks(dict.fromkeys(names, NOT_REACHED))
    if problem or not names:
        marks.notes.append(problem or "It has no exercise of the series.")
        return marks
    if not any(cell.source.strip() for cell in notebook.cells if cell.cell_type == "code"):
        return Marks(dict.fromkeys(names, NOT_ATTEMPTED), ["It has no code."])

    code = own_code(notebook, names)
    if code.has_syntax_error:
        marks.notes.append("A cell has a syntax error.")
    try:
        trouble = asyncio.run(_run(code.statements, marks, seconds))
    except RuntimeError as error:
        trouble = f"No kernel started, so mark it again: {error}"
    if trouble:
        marks.notes.insert(0, trouble)
    return marks


def mark(folder: Path | str, seconds: float = 120, workers: int | None = None) -> pd.DataFrame:
    """Check the answers in students' notebooks. This RUNS their code, with your rights.

    Parameters
    ----------
    folder : path
        A folder or a zip. Each folder, zip or file at its top is one student's.
    seconds : float
        The time limit of a notebook. One statement may take a quarter of it.
    workers : int, optional
        How many notebooks run at a time. By default one for each core, up to 4.

    Returns
    -------
    DataFrame
        A row for each notebook, and one for each student who sent none: `student`, `file`, how many exercises
        `passed` out `of` how many, a column with the status of each exercise, and a `note`.
    """
    hand_ins = collect(Path(folder))
    lessons = known_lessons()
    rows = []
    with ThreadPoolExecutor(workers or min(4, os.cpu_count() or 1)) as pool:
        results = pool.map(lambda hand_in: _mark_one(hand_in, lessons, seconds), hand_ins)
        for hand_in, marks in zip(hand_ins, results, strict=True):
            statuses = list(marks.statuses.values())
            row = {"student": hand_in.student, "file": hand_in.file, "note": " ".join(marks.notes)}
            rows.append(row | {"passed": statuses.count(PASSED), "of": len(statuses)} | marks.statuses)
            progress.announce("Marking", len(rows), len(hand_ins))
    table = pd.DataFrame(rows)
    exercises = [exercise.name for exercise in everything() if exercise.name in table]
    return table[["student", "file", "passed", "of", *exercises, "note"]].fillna("")
