import json
import runpy
import shutil
from pathlib import Path

import pytest

import workbench as wb
from workbench.corpora import shelf
from workbench.storage import folders as files


@pytest.fixture
def installed(monkeypatch, tmp_path):
    """The folders of a wheel's user who sets no variable."""
    monkeypatch.delenv("WORKBENCH_HOME", raising=False)
    monkeypatch.setattr(files, "CHECKOUT", None)
    monkeypatch.setattr(files.platformdirs, "user_data_path", lambda name: tmp_path / "data" / name)
    monkeypatch.setattr(files.platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache" / "workbench"


def test_what_the_first_release_kept_is_found_and_outlives_a_cleaner(installed):
    (installed / "domains").mkdir(parents=True)
    fields = {"format": 1, "name": "My tickets", "texts": ["a"], "labels": [1], "unlabeled": ["b"], "notes": {}}
    (installed / "domains" / "My%20tickets.json").write_text(json.dumps(fields))
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-1", installed / "runs" / "My run")
    assert wb.load_domain("My tickets").unlabeled == ["b"]
    run = files.user_path("runs", "My run")
    shutil.rmtree(installed)
    assert wb.load_domain("My tickets").texts == ["a"]
    assert run.name == "My run" and len(list(run.glob("*.parquet"))) == 1


def test_a_removed_domain_does_not_come_back_from_the_old_folder(installed):
    wb.keep_domain(wb.Domain("mine", ["a"], [1]))
    shutil.copytree(files.home() / "domains", installed / "domains")
    shelf.remove_domain("mine")
    assert shelf.names() == []


def test_any_names_get_files_that_every_system_tells_apart(installed):
    names = ["tickets", "Tickets", "TICKETS", "評" * 200, "評" * 201, "con", "a/b", "a:b", "..", "x@0123456789abcdef"]
    for name in names:
        wb.keep_domain(wb.Domain(name, [name], [1]))
        files.user_path("runs", name).mkdir(parents=True)
    assert shelf.names() == sorted(names)
    for kind in ("domains", "runs"):
        stored = [path.name for path in (files.home() / kind).iterdir()]
        assert len({name.casefold() for name in stored}) == len(names)
        assert not any(name.split(".")[0] == "con" or ":" in name for name in stored)
    assert (files.home() / "domains" / "tickets.json").exists()
    shelf.remove_domain("tickets")
    assert [wb.load_domain(name).texts for name in names[1:]] == [[name] for name in names[1:]]


def test_a_machine_that_cannot_install_the_dependencies_is_told_first():
    options = runpy.run_path(Path(__file__).parents[2] / "scripts" / "check_machine.py")["pip_options"]
    assert options((3, 13), "", "x86_64") == options((3, 11), "14.5", "arm64") == "-c constraints.txt"
    assert "constraints" not in options((3, 12), "13.6", "arm64")
    for machine, message in [(((3, 14), "", "x86_64"), "Python 3.14"), (((3, 12), "15.0", "x86_64"), "Intel")]:
        with pytest.raises(SystemExit, match=message):
            options(*machine)
