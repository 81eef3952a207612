"""Marking, the static pages and the classroom file, through their commands."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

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
from workbench.course.hand_ins import collect
from workbench.course.own_code import own_code
from workbench.course.series import expected_exercises, known_lessons
from workbench.storage import cache
from workbench.widgets.stills import VIEW

ONE, OTHER = find("only_first_right"), find("mcnemar")
OPENING = "import math\nimport numpy as np\nimport workbench as wb\nTWO = 2\npicker = wb.widgets.pair_picker()"


def command(*words, **options):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **options)


def hand_in(path, *cells, title="# 03 · Gains and why"):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(v4.new_notebook(cells=[v4.new_markdown_cell(title), *map(v4.new_code_cell, cells)]), path)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_each_student_gets_their_own_marks_whatever_the_others_do(tmp_path, monkeypatch):
    monkeypatch.setenv("LECTURERS_TOKEN", "secret")
    folder, seen = tmp_path / "class", tmp_path / "seen.json"
    right, stub = [ONE.cell(solved=True), OTHER.cell(solved=True)], OTHER.cell()
    helper = "picker = lambda x: TWO * x\ntwice = picker"
    look = f"import json, os\njson.dump([dict(os.environ), os.path.expanduser('~')], open({str(seen)!r}, 'w'))"
    work = {
        "right": [right[0], helper, right[1].replace("2 * tail", "twice(tail)"), stub, "only_first_right = 3", look],
        "one-sided": [right[0].replace("return counts", "return counts)"), right[1].replace("2 * tail", "tail")],
        "loop": [ONE.cell(), stub.replace("raise NotImplementedError", "while True: print('passed')")],
        "crash": [right[0], stub.replace("raise NotImplementedError", "import os; os._exit(1)")],
    }
    for student, cells in work.items():
        hand_in(folder / student / "work.ipynb", OPENING, *cells)
    hand_in(folder / "right" / ".ipynb_checkpoints" / "work.ipynb", "1")
    (folder / "cut_03_gains_and_why.ipynb").write_text('{"cells": [')
    (folder / "printed.html").write_text("<p>My answers</p>")
    nbformat.write(v4.new_notebook(), folder / "empty.ipynb")

    refused = command("mark", folder, "--out", tmp_path / "marks.csv", input="n\n")
    assert "RUNS the students' code" in refused.output and refused.exit_code == 1 and not seen.exists()
    command("mark", folder, "--out", tmp_path / "marks.csv", "--workers", 2, input="y\n")
    table = pd.read_csv(tmp_path / "marks.csv", index_col="student").fillna("")
    deleted = ["not attempted"] * 2
    assert {student: list(row) for student, row in table.drop(columns=["file", "note"]).iterrows()} == {
        "crash": [1, 4, "passed", *["not reached"] * 3],
        "cut_03_gains_and_why": [0, 4, *["not reached"] * 4],
        "empty": [0, 0, "", "", "", ""],
        "loop": [0, 4, "not attempted", "wrong", *deleted],
        "one-sided": [0, 4, "not attempted", "wrong", *deleted],
        "printed": [0, 0, "", "", "", ""],
        "right": [2, 4, "passed", "passed", *deleted],
    }
    assert "died" in table.note["crash"] and "not a readable" in table.note["cut_03_gains_and_why"]
    assert "syntax error" in table.note["one-sided"] and "one tail" in table.note["one-sided"]
    assert "only .html" in table.note["printed"]
    environment, home = json.loads(seen.read_text())
    assert "LECTURERS_TOKEN" not in environment and not Path(home).exists()  # it was a temporary folder


def test_a_cell_that_ignores_the_interrupt_is_stopped_at_the_limit(tmp_path):
    stubborn = "import signal, time\nwhile True:\n    signal.signal(signal.SIGINT, signal.SIG_IGN)\n    time.sleep(1)"
    hand_in(tmp_path / "a.ipynb", stubborn)
    command("mark", tmp_path, "--out", tmp_path / "marks.csv", "--seconds", 1.5, "--trust")
    assert pd.read_csv(tmp_path / "marks.csv").note.tolist() == ["Stopped after 1.5 s."]


@pytest.mark.parametrize("is_named", [True, False])
def test_every_student_of_a_platforms_zip_gets_a_row(tmp_path, is_named):
    export = {
        "Ann_1_assignsubmission_file_/03.ipynb": "a",
        "Bo_2_assignsubmission_file_/work.zip": zipped(
            {"w/03.ipynb": "b", "w/04.ipynb": "c", "__MACOSX/._03.ipynb": ""}
        ),
        "Cy_3_assignsubmission_file_/03.html": "",
        "Di_4_assignsubmission_file_/work.zip": "not a zip",
        "Ed_5_assignsubmission_file_/": "",
    }
    (tmp_path / "all.zip").write_bytes(zipped(export))
    found = collect(tmp_path / "all.zip" if is_named else tmp_path)
    assert [one.student[:2] for one in found] == ["An", "Bo", "Bo", "Cy", "Di", "Ed"]
    assert [one.content for one in found] == [b"a", b"b", b"c", None, None, None]
    assert [bool(one.problem) for one in found] == [False] * 3 + [True] * 3


def test_a_zip_beside_other_hand_ins_is_one_students(tmp_path):
    (tmp_path / "ann.zip").write_bytes(zipped({"03.ipynb": "a", "04.ipynb": "b"}))
    (tmp_path / "marks.csv").write_text("")
    assert [one.student for one in collect(tmp_path)] == ["03", "04"]  # alone, it is the export of a class
    (tmp_path / "bo.ipynb").write_text("c")
    (tmp_path / "bo.html").write_text("")
    assert [(one.student, one.content) for one in collect(tmp_path)] == [("ann", b"a"), ("ann", b"b"), ("bo", b"c")]


def test_exercises_are_found_by_name_whatever_the_number():
    lessons = known_lessons()

    def expected(title, *names):
        cells = [v4.new_markdown_cell(title), *(v4.new_code_cell(f"def {name}(): pass") for name in names)]
        return set(expected_exercises(v4.new_notebook(cells=cells), "work.ipynb", lessons))

    assert expected("# 07 · Prediction Propagation", "auc") == {"auc", "contexts"}
    assert expected("# 09 · Alignment and label shift") == {"reverse_gradient", "coral_loss"}
    assert expected("My work", "cosines") == {"cosines", "cosine_rank"}
    for lesson in lessons:
        assert expected(f"# {lesson.heading}", *lesson.exercises) == set(lesson.exercises)


def test_marking_runs_what_the_student_wrote_and_trains_no_model():
    cells = [
        "from workbench.widgets import show\nfrom workbench.course.exercises import find",
        "picker = wb.widgets.pair_picker()\nfor x in picker.pair.domains: show(x)",
        "TABLE = {}\nfor x in range(3): TABLE[x] = x\nOURS = find('auc')",
        "def auc(scores, picker):\n    return OURS, TABLE, picker\nwb.course.check(auc)",
    ]
    kept = own_code(v4.new_notebook(cells=list(map(v4.new_code_cell, cells))), ["auc"]).statements
    assert [statement[:12] for statement in kept] == [
        "from workben",
        "TABLE = {}",
        "for x in ran",
        "OURS = find(",
        "def auc(scor",
    ]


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
