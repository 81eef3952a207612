"""The course's figures in docs/teaching.md: `python benchmarks/course.py checks`, `student` or `marking`."""

import sys
import tempfile
import time
from pathlib import Path

import nbformat

import workbench as wb
from workbench.course import marking, series
from workbench.course.exercises import everything, find


def checks() -> None:
    """The slowest answer to a solution or to a usual mistake."""
    seconds = []
    for exercise in everything():
        for function in (exercise.solution, *exercise.mistakes.values()):
            start = time.process_time()
            exercise.check(function)
            seconds.append((time.process_time() - start, exercise.name))
    print(f"{len(seconds)} checks; the slowest took {max(seconds)[0]:.2f} processor seconds ({max(seconds)[1]}).")


def student() -> None:
    """The exercises' solutions as a model, beside the package's."""
    pair = wb.Pair("books", "kitchen")
    parts = [find(name).solution for name in ("forward", "pivot_loss", "train_epoch", "kept_epoch", "frozen_decoder")]
    pair.add("the exercises' AE-SCL", wb.course.your_autoencoder(*parts[:4]))
    pair.add("the exercises' AE-SCL-SR", wb.course.your_autoencoder(*parts))
    table = pair.accuracies("ae-scl", "ae-scl-sr", *pair.own_names())
    print(table[table["tested on"] == "target"].to_string(index=False))


def marking_a_class() -> None:
    """Thirty notebooks whose marks are known: 26 solved in part, and four that go wrong."""
    lessons, expected = series.paths(sorted({exercise.notebook for exercise in everything()})), {}
    bodies = {"blank": "raise NotImplementedError", "loop": "pass\nwhile True: pass", "crash": "import os; os._exit(1)"}
    with tempfile.TemporaryDirectory() as folder:
        for number, student in enumerate([*bodies, *(f"student {n}" for n in range(26))]):
            notebook = series.read(lessons[number % len(lessons)])
            cells = [(cell, name) for cell in notebook.cells if (name := series.exercise_in(cell))]
            solved = 0 if student in bodies else len(cells) - number // len(lessons) % 2
            for position, (cell, exercise) in enumerate(cells):
                wrong = cell.source.replace("raise NotImplementedError", bodies.get(student, "return 1"))
                cell.source = find(exercise).cell(solved=True) if position < solved else wrong
            nbformat.write(notebook, Path(folder) / f"{student}.ipynb")
            expected[student] = [solved, len(cells)]
        (Path(folder) / "broken.ipynb").write_text('{"cells": [')
        start, table = time.monotonic(), marking.mark(folder, seconds=40, workers=1).set_index("student")
    right = sum(
        list(table.loc[key, ["passed", "of"]]) == marks for key, marks in (expected | {"broken": [0, 0]}).items()
    )
    print(table[["passed", "of", "note"]].to_string(max_colwidth=70))
    print(f"{right} of {len(table)} rows are right; {time.monotonic() - start:.0f} s with one worker.")


if __name__ == "__main__":
    {"checks": checks, "student": student, "marking": marking_a_class}[sys.argv[1]]()
