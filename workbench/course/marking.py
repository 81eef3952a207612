"""Mark a folder of notebooks. Each one's code runs in a kernel of its own, with the rights of whoever marks."""

import ast
import asyncio
import json
import os
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode, v4

from workbench import progress
from workbench.course import series
from workbench.course.checking import NOT_ATTEMPTED, PASSED, WRONG, Verdict
from workbench.course.exercises import everything, find

NOT_REACHED = "not reached"
VERDICT = "text/x-verdict"
# The checks are made once, after the last cell, and what a student prints goes nowhere.
OPENING = """
import os, sys
import workbench as wb
from workbench.course.marking import report as _report
wb.course.check = lambda *_, **__: None
sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")
"""


def report(namespace: dict[str, Any], name: str) -> None:
    """In the student's kernel: send one exercise's status, and the reason if it is wrong."""
    verdict = find(name).check(namespace[name]) if name in namespace else Verdict(name, NOT_ATTEMPTED)
    reason = verdict.mistake or verdict.message * (verdict.status == WRONG)
    display({VERDICT: json.dumps([name, verdict.status, reason])}, raw=True)


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def owed(notebook: NotebookNode, path: Path) -> list[str]:
    """The exercises of each notebook of the series that this one has a function, the title or the name of."""
    defined = {name for cell in _code(notebook) for name in re.findall(r"^def (\w+)", cell.source, re.MULTILINE)}
    titles = [re.match(r"# (\d\d) ·", cell.source) for cell in notebook.cells if cell.cell_type == "markdown"]
    numbers = {title[1] for title in titles if title} or {
        *(issued.name[:2] for issued in series.paths() if issued.stem in path.stem),
        *(exercise.notebook for exercise in everything() if exercise.name in defined),
    }
    return [exercise.name for exercise in everything() if exercise.notebook in numbers]


def _only_defines(line: ast.stmt) -> bool:
    is_constant = isinstance(line, ast.Assign) and not any(isinstance(node, ast.Call) for node in ast.walk(line))
    return is_constant or isinstance(line, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


def own_code(notebook: NotebookNode, issued: set[str]) -> list[str]:
    """The exercise cells and whatever else the student wrote. Of the cells that train models, only definitions."""
    sources = []
    for cell in _code(notebook):
        if series.exercise_in(cell) or (cell.source.strip() not in issued and "picker" not in cell.source):
            sources.append(cell.source)
            continue
        with suppress(SyntaxError, ValueError):
            sources += [ast.unparse(line) for line in ast.parse(cell.source).body if _only_defines(line)]
    return sources


async def _run(sources: list[str], names: list[str], seconds: float, results: dict[str, list[str]]) -> str:
    """Fill `results` for as long as the kernel lives. Return what cut it short, if anything did."""
    reports = [f"_report(globals(), {name!r})" for name in names]
    opening = OPENING + "\n".join(f"wb.course.hint({name!r})" for name in names)  # the imports are not on their time
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, [opening, *sources, *reports])))
    client = NotebookClient(notebook, kernel_name="python3", allow_errors=True, shutdown_kernel="immediate")
    client.log.setLevel("CRITICAL")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        environment = os.environ | {"WORKBENCH_HOME": folder, "IPYTHONDIR": folder, "OMP_NUM_THREADS": "1"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        async with client.async_setup_kernel(cwd=folder, env=environment, **quiet):
            await client.async_execute_cell(notebook.cells[0], 0)
            client.timeout, client.interrupt_on_timeout = max(1, round(seconds / 4)), True
            try:
                async with asyncio.timeout(seconds) as limit:
                    for index, cell in enumerate(notebook.cells[1:], start=1):
                        await client.async_execute_cell(cell, index)
                        for output in cell.outputs if cell.source in reports else []:
                            with suppress(KeyError):
                                name, *verdict = json.loads(output["data"][VERDICT])
                                results[name] = verdict
            except (DeadKernelError, TimeoutError):
                return f"Stopped after {seconds:g} s." if limit.expired() else "Its process died."
    errors = [output.ename for cell in notebook.cells for output in cell.outputs if output.output_type == "error"]
    if "KeyboardInterrupt" in errors:
        return f"A cell was interrupted after {client.timeout} s."
    return "A cell has a syntax error." if {"SyntaxError", "IndentationError", "TabError"} & set(errors) else ""


def _mark_one(path: Path, issued: set[str], seconds: float) -> tuple[dict[str, str], str]:
    """Each exercise's status, and a note for the lecturer."""
    try:
        notebook = series.read(path)
    except ValueError as error:
        return dict.fromkeys(owed(v4.new_notebook(), path), NOT_REACHED), str(error)
    if not (names := owed(notebook, path)):
        return {}, "It has no exercise of the series."
    if not any(cell.source.strip() for cell in _code(notebook)):
        return dict.fromkeys(names, NOT_ATTEMPTED), "It has no code."
    results: dict[str, list[str]] = {}
    try:
        trouble = asyncio.run(_run(own_code(notebook, issued), names, seconds, results))
    except RuntimeError as error:
        trouble = f"No kernel started, so mark it again: {error}"
    reasons = [f"{name}: {reason}" for name, (_, reason) in results.items() if reason]
    return {name: results.get(name, [NOT_REACHED])[0] for name in names}, " ".join([trouble, *reasons]).strip()


def mark(folder: Path | str, seconds: float = 120, workers: int | None = None) -> pd.DataFrame:
    """A row for each notebook under `folder`. This RUNS the notebooks' code, for at most `seconds` each.

    The student is the first subfolder, or else the file's name.
    """
    folder = Path(folder)
    found = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.suffix.lower() == ".ipynb"]
    found = [path for path in found if not any(part.startswith((".", "__MACOSX")) for part in path.parts)]
    if not found:
        raise ValueError(f"There are no notebooks in {folder}. Name the folder that holds the students' .ipynb files.")
    issued = {cell.source.strip() for path in series.paths() for cell in _code(series.read(path))}
    names = [exercise.name for exercise in everything()]
    rows: list[dict[str, Any]] = []
    with ThreadPoolExecutor(workers or min(4, os.cpu_count() or 1)) as pool:
        results = pool.map(lambda path: _mark_one(folder / path, issued, seconds), found)
        for path, (statuses, note) in zip(found, results, strict=True):
            student, passed = path.parts[0] if path.parent.parts else path.stem, list(statuses.values()).count(PASSED)
            rows.append(
                {"student": student, "file": path.as_posix(), "passed": passed, "of": len(statuses), "note": note}
                | statuses
            )
            progress.announce("Marking", len(rows), len(found))
    table = pd.DataFrame(rows)
    return table[["student", "file", "passed", "of", *[name for name in names if name in table], "note"]].fillna("")
