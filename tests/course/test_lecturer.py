"""Marking, the static pages and the classroom file, through their commands."""

import hashlib
import json
import zipfile

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from typer.testing import CliRunner

from workbench.corpora import download
from workbench.course import classroom, series
from workbench.course.commands import app
from workbench.course.exercises import find
from workbench.storage import cache
from workbench.widgets.stills import VIEW

ONE, OTHER = find("only_first_right"), find("mcnemar")
OPENING = "import math\nimport numpy as np\nimport workbench as wb\nTWO = 2\npicker = wb.widgets.pair_picker()"


def command(*words, **options):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)


def hand_in(path, *cells, title="# 03 · Class gains"):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=[v4.new_markdown_cell(title), *map(v4.new_code_cell, cells)]), path)


def test_each_student_gets_their_own_marks_whatever_the_others_do(tmp_path):
    right, stub = [ONE.cell(solved=True), OTHER.cell(solved=True)], OTHER.cell()
    work = {
        "right": [right[0], "def twice(x):\n    return TWO * x", right[1].replace("2 * tail", "twice(tail)")],
        "blank": [ONE.cell(), stub],
        "one-sided": [right[0].replace("return counts", "return counts)"), right[1].replace("2 * tail", "tail")],
        "loop": [right[0], stub.replace("raise NotImplementedError", "while True: print('passed')")],
        "crash": [right[0], stub.replace("raise NotImplementedError", "import os; os._exit(1)")],
    }
    for student, cells in work.items():
        hand_in(tmp_path / student / "work.ipynb", OPENING, *cells)
    hand_in(tmp_path / "right" / ".ipynb_checkpoints" / "work.ipynb", "1")
    (tmp_path / "cut_03_class_gains.ipynb").write_text('{"cells": [')
    nbformat.write(v4.new_notebook(), tmp_path / "empty.ipynb")
    result = command("mark", tmp_path, "--out", tmp_path / "marks.csv", "--workers", 2)
    assert "RUNS the students' code" in result.output
    table = pd.read_csv(tmp_path / "marks.csv", index_col="student").fillna("")
    assert {student: list(row) for student, row in table.drop(columns=["file", "note"]).iterrows()} == {
        "blank": [0, 2, "not attempted", "not attempted"],
        "crash": [1, 2, "passed", "not reached"],
        "cut_03_class_gains": [0, 2, "not reached", "not reached"],
        "empty": [0, 0, "", ""],
        "loop": [1, 2, "passed", "wrong"],
        "one-sided": [0, 2, "not attempted", "wrong"],
        "right": [2, 2, "passed", "passed"],
    }
    assert "died" in table.note["crash"] and "not a readable" in table.note["cut_03_class_gains"]
    assert "syntax error" in table.note["one-sided"] and "one tail" in table.note["one-sided"]


def test_a_cell_that_ignores_the_interrupt_is_stopped_at_the_limit(tmp_path):
    stubborn = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: time.sleep(1)"
    hand_in(tmp_path / "a.ipynb", stubborn)
    command("mark", tmp_path, "--out", tmp_path / "marks.csv", "--seconds", 3)
    assert pd.read_csv(tmp_path / "marks.csv").note.tolist() == ["Stopped after 3 s."]


def test_the_pages_have_figures_and_formulas_and_need_nothing_else(tmp_path):
    command("export", "--out", tmp_path)
    for path in series.paths():
        page = BeautifulSoup((tmp_path / f"{path.stem}.html").read_text(encoding="utf-8"), "html.parser")
        assert len(page("img")) == path.read_text(encoding="utf-8").count('"image/png": "')
        assert all(image["src"].startswith("data:") for image in page("img"))
        assert not page(["script", "link", "iframe"]) and "Solution" not in [fold.text for fold in page("summary")]
        links = [link["href"] for link in page.select("a[href]") if not link["href"].startswith(("#", "http"))]
        assert all((tmp_path / link.split("#")[0]).exists() for link in links)
        assert bool(page.select("math[display=block]")) == any("$$" in cell.source for cell in series.read(path).cells)
        assert not [word.text for word in page.select("math *") if word.text.startswith("\\")]


def test_a_saved_notebook_keeps_its_figures_and_stills_and_loses_its_widgets(tmp_path):
    widget, still = ({VIEW: {"model_id": "a"}, "text/plain": ""}, {"text/html": "<p>A still</p>"})
    cells = [v4.new_code_cell(ONE.cell(), metadata={"tags": ["exercise"]})]
    for outputs in ([{"image/png": "AAAA"}, widget], [widget, still], [widget]):
        cells.append(v4.new_code_cell(outputs=[v4.new_output("display_data", data) for data in outputs]))
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "mine.ipynb")
    command("export", "--from", tmp_path, "--out", tmp_path / "pages", "--solutions")
    page = BeautifulSoup((tmp_path / "pages" / "mine.html").read_text(encoding="utf-8"), "html.parser")
    assert [image["src"] for image in page("img")] == ["data:image/png;base64,AAAA"]
    assert page.text.count("A still") == page.text.count("has controls here") == 1
    assert [fold.text for fold in page("summary")] == ["Hint 1", "Hint 2", "Solution"]


@pytest.fixture
def packed(tmp_path, monkeypatch):
    """A classroom file with one corpus and one notebook, from a lecturer with private things in the cache."""
    entry = download.Entry("a/b.txt", hashlib.sha256(b"text").hexdigest(), "http://127.0.0.1:9/unused")
    monkeypatch.setattr(download, "manifest", lambda: {entry.path: entry})
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "lecturer"))
    monkeypatch.setenv("WORKBENCH_DATA", str(tmp_path / "mirror"))
    (tmp_path / "mirror" / "a").mkdir(parents=True)
    (tmp_path / "mirror" / entry.path).write_text("text")
    cache.remember("stage", "private", lambda: "a private text")
    hand_in(
        tmp_path / "00.ipynb", "from workbench.storage import cache\ncache.remember('stage', 'key', lambda: 'warm')"
    )
    monkeypatch.setattr(series, "paths", lambda numbers: [tmp_path / "00.ipynb"])
    command("pack", tmp_path / "room.zip", "--pair", "synthetic/novels:synthetic/gadgets")
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "student"))
    monkeypatch.delenv("WORKBENCH_DATA")
    return tmp_path / "room.zip"


def test_a_classroom_file_brings_the_data_and_only_when_trusted_the_models(packed, tmp_path):
    assert "pickles" in command("unpack", packed, input="n\n").output
    assert download.fetch(download.manifest()["a/b.txt"]).read_text() == "text"
    assert not (tmp_path / "student" / "cache").exists()
    command("unpack", packed, "--trust")
    assert [cache.remember("stage", key, lambda: "cold") for key in ("key", "private")] == ["warm", "cold"]


@pytest.mark.parametrize(
    "contents",
    [
        {"corpora/a/b.txt": "changed"},
        {"cache/../pair.json": "[]"},
        {"classroom.json": "[]"},
        {"classroom.json": json.dumps({"format": 2})},
    ],
)
def test_a_bad_classroom_file_is_refused_before_anything_is_written(contents, home, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "manifest", lambda: {"a/b.txt": download.Entry("a/b.txt", "0" * 64, "")})
    with zipfile.ZipFile(tmp_path / "room.zip", "w") as file:
        for name, text in ({"classroom.json": '{"format": 1, "pairs": []}', "cache/a": "a"} | contents).items():
            file.writestr(name, text)
    with pytest.raises(ValueError, match="damaged|newer"):
        classroom.unpack(tmp_path / "room.zip", trust=True)
    assert not home.exists()
