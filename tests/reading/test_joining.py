"""Predictions come back on the user's own table."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench import progress
from workbench.corpora.origin import rows_of
from workbench.export import spreadsheets
from workbench.reading import joining

SOURCE = pd.DataFrame(
    {"text": ["good one", "so good", "bad one", "so bad"] * 3, "label": ["Yes", "Yes", "NO", "NO"] * 3}
)
TARGET = 'id,Review,label,note\n007, good  ,Yes,1.50\n008,,,x\n009,"bad\r\none",,\n010, good  ,,N/A\n011,@so bad,,-5\n'
TABLE = pd.read_csv(io.StringIO(TARGET, newline=""), dtype=object, keep_default_na=False)


@pytest.fixture(scope="module")
def fitted():
    source = wb.read_domain(SOURCE)
    return wb.Tfidf().fit(source.texts, source.labels), source


@pytest.fixture
def target(tmp_path):
    (tmp_path / "a.csv").write_bytes(TARGET.encode())
    return wb.read_domain(tmp_path / "a.csv")


def test_every_row_and_cell_comes_back_also_from_a_kept_domain(fitted, target, home):
    model, source = fitted
    wb.keep_domain(target)
    for domain in (target, wb.load_domain("a")):
        found = joining.predict_table(model, domain, source)
        assert found.iloc[:, :4].to_numpy().tolist() == TABLE.to_numpy().tolist()
        assert list(found) == [*TABLE, "predicted", "p(NO)", "p(Yes)"]
        assert found.predicted.fillna("").tolist() == ["Yes", "", "NO", "Yes", "NO"]
        assert found["p(Yes)"][2] == model.predict_proba(["bad\none"])[0, 1] and np.isnan(found["p(Yes)"][1])
        assert rows_of(domain, others=True).id.tolist() == ["007", "009", "011"]


def test_a_frame_keeps_its_index_types_and_earlier_predictions(fitted):
    frame = pd.DataFrame({"text": ["bad", "good"], "n": [2, 3], "predicted": ["a", "b"]}, index=["x", "x"])
    found = joining.predict_table(fitted[0], wb.read_domain(frame, label=False))
    pd.testing.assert_frame_equal(found.iloc[:, :3], frame)
    assert found[found.attrs["predicted"]].tolist() == ["no", "yes"]


def test_a_folders_rows_carry_their_file_names_and_any_classifier_will_do(tmp_path):
    for name, text in {"1.txt": "good", "2.txt": "", "3.txt": "bad"}.items():
        (tmp_path / name).write_text(text)
    model = make_pipeline(CountVectorizer(), LinearSVC()).fit(SOURCE.text, [1, 1, 0, 0] * 3)
    found = joining.predict_table(model, wb.read_domain(tmp_path))
    assert (
        spreadsheets.csv_bytes(found).decode("utf-8-sig") == "file,text,predicted\n1.txt,good,1\n2.txt,,\n3.txt,bad,0\n"
    )


def test_a_domain_that_was_changed_does_not_get_other_rows(fitted, target):
    target.unlabeled = ["good"]
    assert joining.predict_table(fitted[0], target).text.tolist() == ["good", "good"]


def test_blocks_change_no_result_and_show_progress(fitted, monkeypatch):
    texts, steps = [f"{'good' if i % 3 else 'bad'} {'one ' * i}" for i in range(50)], []
    monkeypatch.setattr(joining, "BLOCK", 1000)
    with progress.listen(steps.append):
        found = joining.predict_table(fitted[0], wb.Domain("a", [], [], texts))
    np.testing.assert_allclose(found.iloc[:, 2:], fitted[0].predict_proba(texts))
    assert len(steps) > 5 and steps[-1].done == steps[-1].total == 50


def test_a_workbook_comes_back_with_its_types(fitted, tmp_path):
    book = openpyxl.Workbook()
    for row in [["id", "when", "text"], ["007", datetime.datetime(2024, 5, 1), "good"], [8, None, "bad"]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    wb.save_table(joining.predict_table(fitted[0], wb.read_domain(tmp_path / "a.xlsx")), tmp_path / "b.xlsx")
    assert [row[:3] for row in openpyxl.load_workbook(tmp_path / "b.xlsx").active.values] == list(book.active.values)


def test_no_text_spoils_an_export_and_what_changes_is_said(tmp_path):
    texts = ["a\ufffeb \x0b _x000D_", "half \ud83d emoji", "😀" * 20_000, "=1+1", "@you", "-1", "a\rb"]
    table = pd.DataFrame({"text": texts, "id": 2**60 + 1}, dtype=object)
    wb.save_table(table, tmp_path / "a.xlsx")
    back = wb.read_domain(tmp_path / "a.xlsx").origin.table
    assert back.text.tolist()[:6] == [texts[0], "half \ufffd emoji", "😀" * 16_383, *texts[3:6]]
    assert back.id[0] == str(2**60 + 1)
    assert "cuts longer ones (1 here)" in spreadsheets.caveat(table, "xlsx")
    safe, exact = (pd.read_csv(io.BytesIO(spreadsheets.csv_bytes(table, exact))).text for exact in (False, True))
    assert list(safe[3:]) == ["'=1+1", "'@you", "-1", "a\rb"] and list(exact[2:]) == texts[2:]
    assert "(2 here)" in spreadsheets.caveat(table, "csv") and not spreadsheets.caveat(table, "csv", exact=True)
