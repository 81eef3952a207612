"""The command line."""

import io
import sys

import pandas as pd
import pytest

import workbench as wb
from workbench import cli
from workbench.charts import gallery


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
        ("predict a.csv a.csv", 1, "not a saved model"),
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
    (tmp_path / "01_pivots.ipynb").write_text("mine")
    assert workbench("lab")[0] == 0
    assert len(list(tmp_path.glob("*.ipynb"))) == 11 and (tmp_path / "01_pivots.ipynb").read_text() == "mine"
    assert "--ip=127.0.0.1" in commands[0] and "token" not in " ".join(commands[0][1:])
