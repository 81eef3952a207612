"""Two processes that write to one file lose nothing."""

import os
import subprocess
import sys

from workbench import Domain
from workbench.labelling.book import LabelBook
from workbench.pair import kept

POOL = [f"text {number}" for number in range(200)]
NO_SOURCE = Domain("none", [], [])


def side_by_side(script, homes):
    """Both processes finish their imports before either writes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = []
    for who, home in enumerate(homes):
        environment = os.environ | {"WORKBENCH_HOME": str(home)}
        processes.append(subprocess.Popen([sys.executable, "-c", f"who = {who}\n{script}"], env=environment, **pipes))
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 2
    for process in processes:
        process.stdin.close()
    assert [process.wait(timeout=120) for process in processes] == [0, 0]


def test_colleagues_with_their_own_homes_label_into_one_file(tmp_path):
    script = f"""
import pathlib, sys
from workbench.labelling.book import LabelBook
from workbench import Domain
book = LabelBook(Domain("none", [], []), {POOL}, pathlib.Path({str(tmp_path / "labels.json")!r}), "shared")
print("ready", flush=True), sys.stdin.read()
for text in book.pool[who::2]:
    book.add({{text: who}})
"""
    side_by_side(script, [tmp_path / "one", tmp_path / "other"])
    answers = LabelBook(NO_SOURCE, POOL, tmp_path / "labels.json", "shared").answers()
    assert answers == {text: row % 2 for row, text in enumerate(POOL)}


def test_undo_spares_a_colleagues_label(tmp_path):
    mine, theirs = (LabelBook(NO_SOURCE, POOL, tmp_path / "labels.json", "shared") for _ in range(2))
    mine.add({POOL[0]: "a"})
    theirs.add({POOL[1]: "b"})
    assert mine.undo() == [POOL[0]] and mine.answers() == {POOL[1]: "b"}


def test_two_notebooks_keep_models_on_one_pair(home):
    script = """
import sys
from workbench.pair import kept
print("ready", flush=True), sys.stdin.read()
for number in range(15):
    kept.change("a → b", f"{who} {number}", kept.Settings(method="no-da", parameters={}))
"""
    side_by_side(script, [home, home])
    assert len(kept.read("a → b")) == 30
