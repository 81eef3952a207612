"""The command line."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import tomllib

import pandas as pd
import psutil
import pytest
from browser import wait_for_an_answer

import workbench as wb
from workbench import cli
from workbench.cli import lab
from workbench.storage.folders import CHECKOUT
from workbench.studies import gallery

COMMAND = [sys.executable, "-c", "from workbench.cli import main; main()"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def workbench(monkeypatch, capsys, tmp_path):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["workbench", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return call


def test_two_spreadsheets_in_and_predictions_out(workbench, domains):
    source, target = domains
    pd.DataFrame(
        {"Review": source.texts, "Stars": [5 if label == "positive" else 1 for label in source.labels]}
    ).to_excel("source.xlsx")
    pd.DataFrame({"text": target.texts + target.unlabeled}).to_csv("target.csv", sep=";")
    assert (
        workbench(
            "adapt", "source.xlsx", "target.csv", "--stars", "--out", "p.csv", "--save", "m", "--set", "rounds=2"
        )[0]
        == 0
    )
    found = pd.read_csv("p.csv")
    assert list(found.text) == target.texts + target.unlabeled
    assert (found.predicted[:400] == target.labels).mean() > 0.8
    code, printed, _ = workbench("predict", "m", "target.csv")
    assert code == 0 and pd.read_csv(io.StringIO(printed)).equals(found)


@pytest.mark.parametrize("method", [[], ["--method", "char-ngrams"], ["--method", "no-da"]])
def test_known_class_shares_set_the_threshold_and_are_saved(workbench, domains, tmp_path, method):
    source, target = domains
    (tmp_path / "new").mkdir()
    pd.DataFrame({"text": source.texts[:100], "label": source.labels[:100]}).to_csv("a.csv", index=False)
    pd.DataFrame({"text": target.texts[:100]}).to_csv("new/a.csv", index=False)
    code, printed, said = workbench("adapt", "a.csv", "new/a.csv", "--shares", "Positive=20%", "--save", "m", *method)
    assert code == 0 and ("a → a" in said) == (not method)
    predicted = pd.read_csv(io.StringIO(printed)).predicted
    assert (predicted == "positive").mean() == pytest.approx(0.2, abs=0.04)
    assert list(wb.load("m").predict(target.texts[:100])) == list(predicted)


@pytest.mark.parametrize("method", [[], ["--method", "tfidf"]])
def test_a_class_is_ruled_out_without_the_others_shares(workbench, domains, method):
    source, target = domains
    labels = ["Odd"] * 20 + source.labels[20:60]
    pd.DataFrame({"text": source.texts[:60], "label": labels}).to_csv("a.csv", index=False)
    pd.DataFrame({"text": target.texts[:60]}).to_csv("b.csv", index=False)
    code, printed, _ = workbench("adapt", "a.csv", "b.csv", "--shares", "Positive=0", *method)
    assert code == 0 and set(pd.read_csv(io.StringIO(printed)).predicted) == {"Odd", "negative"}


def test_the_option_that_a_folders_message_names_settles_it(workbench, pair, tmp_path):
    wb.save(pair.model("no-da"), "m")
    (tmp_path / "new").mkdir()
    (tmp_path / "new" / "monday.txt").write_text("a great one\nthe worst one")
    assert "--text line" in workbench("predict", "m", "new")[2]
    printed = workbench("predict", "m", "new", "--text", "line")[1]
    assert list(pd.read_csv(io.StringIO(printed)).predicted) == ["positive", "negative"]


def test_the_source_and_the_target_may_be_two_sheets_of_one_workbook(workbench, domains):
    with pd.ExcelWriter("both.xlsx") as book:
        pd.DataFrame({"text": domains[0].texts, "label": domains[0].labels}).to_excel(book, sheet_name="old")
        pd.DataFrame({"text": domains[1].texts}).to_excel(book, sheet_name="new")
    command = ["adapt", "both.xlsx", "both.xlsx", "--method", "tfidf", "--target-sheet", "new"]
    assert "Name one with --sheet" in workbench(*command)[2]
    assert list(pd.read_csv(io.StringIO(workbench(*command, "--sheet", "old")[1])).text) == domains[1].texts


def test_predict_reads_the_encoding_that_it_is_given(workbench, pair, tmp_path):
    wb.save(pair.model("no-da"), "m")
    (tmp_path / "a.txt").write_text("とても良い", encoding="shift_jis")
    assert "とても良い" in workbench("predict", "m", "a.txt", "--encoding", "shift_jis")[1]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("adapt a.csv missing.csv", 1, "no file or folder"),
        ("adapt a.csv a.csv", 1, "same domain"),
        ("adapt a.csv b.csv --out b.csv", 2, "overwrite"),
        ("adapt a.csv books --label nope", 1, "label column with --label"),
        ("adapt a.csv b.csv --method nope", 1, "Choose from no-da"),
        ("adapt a.csv imdb --shares lots", 1, "spam=10%"),
        ("adapt a.csv synthetic/novels --method no-da --shares spam=0.1", 1, "not one of the classes [0, 1]"),
        ("predict a.csv a.csv", 1, "may not be a saved model"),
        ("adapt a.csv missing.csv --out a.csv/p.csv", 1, "p.csv cannot be written (Not a directory). Choose"),
        ("adapt a.csv missing.csv --save .", 1, "cannot be written (Is a directory)"),
        ("figures --out a.csv", 1, "cannot be written"),
        ("report nothing", 1, "holds no results"),
        ("run --preset nope", 1, "Choose from quick"),
    ],
)
def test_errors_are_sentences_with_honest_exit_codes(workbench, tmp_path, arguments, code, message):
    (tmp_path / "a.csv").write_text("text,label\nfine,1\npoor,0\n")
    result = workbench(*arguments.split())
    assert result[0] == code and message in result[2]


def test_the_stored_report_prints_and_exports_the_papers_tables(workbench, tmp_path):
    code, printed, _ = workbench("report", "standard", "--stored", "--out", "tables")
    assert code == 0 and "kitchen → blog, distinct" in printed
    assert {f"table-{n}.{kind}" for n in (1, 2, 3) for kind in ("csv", "md", "tex")} <= {
        p.name for p in (tmp_path / "tables").iterdir()
    }


def test_figures_draws_the_whole_series(workbench, tmp_path, pair, synthetic_picked):
    assert workbench("figures")[0] == 0
    for name in gallery.from_stored_scores() | gallery.from_models(pair):
        assert (tmp_path / "figures" / f"{name}.pdf").exists()
        assert 'aria-roledescription="title"' in (tmp_path / "figures" / f"{name}.svg").read_text(encoding="utf-8")


def test_lab_copies_the_notebooks_and_keeps_edits(workbench, tmp_path, monkeypatch):
    commands = []
    monkeypatch.setattr("subprocess.call", lambda command, env: commands.append(command) or 0)
    assert workbench("lab")[0] == 0
    mine = tmp_path / "01_pivots.ipynb"
    edited = mine.read_text().replace("pivot", "anchor")
    mine.write_text(edited)
    assert workbench("lab")[0] == 0
    assert len(list(tmp_path.rglob("*.ipynb"))) == 17 and mine.read_text() == edited
    assert "--ip=127.0.0.1" in commands[0] and "token" not in " ".join(commands[0][1:])


def test_the_users_table_comes_back_with_the_sources_spelling(workbench, tmp_path):
    rows = ["1,so good,Yes,a", "2,good,Yes,a", "3,so bad,NO,a", "4,bad,NO,a", "5,hm,-1,a"]
    rows += ["007,@you bad,NO,b", "008,,,b", "009,good,,b", "010,good,,b"]
    (tmp_path / "a.csv").write_text("\n".join(["id,Comment,kind,domain", *rows]))
    options = "--domain a --target-domain b --unlabeled=-1 --method tfidf --save m"
    code, printed, said = workbench("adapt", "a.csv", "a.csv", *options.split())
    assert code == 0 and "'kind' (--label names another)" in said and "(--target-text names" in said
    assert "'@you" in printed and "apostrophe" in said and "--exact" in said
    header, *lines = workbench("predict", "m", "a.csv", "--domain", "b", "--exact")[1].splitlines()
    assert header == "id,Comment,kind,domain,predicted,p(NO),p(Yes)"
    expected = [f"{row},{label}" for row, label in zip(rows[5:], ["NO", "", "Yes", "Yes"], strict=True)]
    assert [line.rsplit(",", 2)[0] for line in lines] == expected


def test_redirected_output_is_utf_8_under_any_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "books → kitchen" in subprocess.check_output([*COMMAND, "report", "--stored"], env=environment).decode()


@posix_only
def test_a_full_disk_leaves_the_earlier_file_whole(workbench, pair, tmp_path, monkeypatch):
    import resource

    monkeypatch.setenv("WORKBENCH_CACHE", "off")
    wb.save(pair.model("no-da"), "m")
    (tmp_path / "a.txt").write_text("\n".join(pair.target.texts))
    (tmp_path / "p.csv").write_text("earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        code, _, said = workbench("predict", "m", "a.txt", "--out", "p.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert code == 1 and "The disk is full" in said
    assert (tmp_path / "p.csv").read_text() == "earlier" and len(list(tmp_path.iterdir())) == 3


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_lab_prints_the_first_notebooks_address_and_stops_its_server(tmp_path, stop, request):
    command = [*COMMAND, "lab", "--no-browser", "--port=0"]
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    lab = subprocess.Popen(command, cwd=tmp_path, **streams)
    request.addfinalizer(lab.terminate)
    address = next(line for line in lab.stderr if re.search(r"http://127.0.0.1:\d+/", line))
    next(line for line in lab.stderr if "Control-C" in line)
    port = int(re.search(r"127.0.0.1:(\d+)", address)[1])
    wait_for_an_answer(lab, port)  # Jupyter may miss a signal while it starts
    children = psutil.Process(lab.pid).children()
    lab.send_signal(stop)
    log = lab.communicate(timeout=60)[1]
    assert "/lab/tree/00_start_here.ipynb?token=" in address
    assert lab.returncode == 0 and "Shutting down" in log and len(children) == 2
    assert not any(child.is_running() for child in children)


@pytest.mark.parametrize("older", ['{"metadata": {"workbench": "0.1"}}', '{"metadata": {}}', "not a notebook"])
def test_older_copies_are_untouched_and_the_series_gets_a_folder(tmp_path, capsys, older):
    (tmp_path / "12_pretrained_encoders.ipynb").write_text(older)
    folder = lab._place_notebooks(tmp_path)
    assert folder.parent == tmp_path
    assert "older than the series" in capsys.readouterr().out
    assert (tmp_path / "12_pretrained_encoders.ipynb").read_text() == older
    editions = [json.loads(path.read_bytes())["metadata"]["workbench"] for path in folder.glob("*.ipynb")]
    release = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"].rpartition(".")[0]
    assert editions == [release] * 17
    assert lab._place_notebooks(folder) == folder
