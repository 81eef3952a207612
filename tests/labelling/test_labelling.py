"""The label loop, its file, its spreadsheets and its intervals."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

import workbench as wb
from workbench.analysis.label_curves import worth
from workbench.corpora.synthetic import NAMES, draw
from workbench.features import hub
from workbench.labelling import audit
from workbench.labelling import book as label_book
from workbench.labelling.loop import play, simulate_labels

SOURCE, (TARGET, HIDDEN) = draw(NAMES[0], 200, 0, 0)[0], draw(NAMES[1], 300, 600, 0)


def answer(loop, n, audit=False):
    rows = loop.next(n, audit).index
    loop.label({row: HIDDEN[row] for row in rows})
    return rows.tolist()


def test_labels_teach_and_nothing_is_written_without_a_name(home, tmp_path):
    loop = wb.LabelLoop(SOURCE, replace(TARGET, texts=[], labels=[]))
    before, batch = loop.model.score(TARGET.texts, TARGET.labels), loop.next(10)
    assert batch.text.tolist() == [TARGET.unlabeled[row] for row in batch.index]
    assert loop.next(10).equals(batch)
    assert len({row for _ in range(6) for row in answer(loop, 10)}) == 60
    assert loop.model.score(TARGET.texts, TARGET.labels) > before + 0.03
    assert {path.name for path in home.glob("*")} <= {"cache"}
    wb.save(loop.model, tmp_path / "model")
    assert (wb.load(tmp_path / "model").predict_proba(TARGET.texts) == loop.model.predict_proba(TARGET.texts)).all()


def test_audit_labels_never_train_and_chosen_labels_never_estimate():
    honest, lying, fresh = (wb.LabelLoop(SOURCE, TARGET) for _ in range(3))
    for loop in (honest, lying):
        chosen = answer(loop, 30)
    with pytest.raises(ValueError, match="audit labels"):
        honest.estimate()
    rows = answer(honest, 100, audit=True)
    assert rows == fresh.next(100, audit=True).index.tolist() and not set(rows) & set(chosen)
    lying.label(dict.fromkeys(lying.next(100, audit=True).index, "nonsense"))
    assert (honest.model.predict_proba(TARGET.texts) == lying.model.predict_proba(TARGET.texts)).all()
    truth, predicted = [HIDDEN[row] for row in rows], honest.model.predict([TARGET.unlabeled[row] for row in rows])
    table = honest.estimate()
    assert list(table) == ["estimate", "low", "high"]
    assert table.estimate["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert table.estimate["share: positive"] == truth.count("positive") / 100
    assert lying.estimate().estimate[["accuracy", "share: nonsense"]].tolist() == [0, 1]
    honest.skip(rows[0])
    assert "passed over: 1" in honest.estimate().attrs["about"]


def test_the_figures_and_intervals_agree_with_other_libraries():
    truth, predicted = np.random.default_rng(0).choice(list("abc"), (2, 90), p=[0.6, 0.3, 0.1])
    table = audit.estimates(truth, predicted, list("abc"))
    assert table.estimate["macro-F1"] == pytest.approx(metrics.f1_score(truth, predicted, average="macro"))
    for name, score in (("recall", metrics.recall_score), ("precision", metrics.precision_score)):
        np.testing.assert_allclose(table.estimate.filter(like=name), score(truth, predicted, average=None))
    for hits in (0, 1, 45, 90):
        assert audit.proportion(hits, 90)[1:] == pytest.approx(proportion_confint(hits, 90, method="beta"))


@pytest.mark.parametrize("cells", [[[0.4, 0.1], [0.1, 0.4]], [[0.93, 0.02], [0.02, 0.03]]])
def test_the_intervals_cover(cells):
    rng, cells = np.random.default_rng(0), np.array(cells)
    wanted = pd.Series({"accuracy": cells.trace(), "macro-F1": audit.macro_f1(cells), "share: 1": cells[1].sum()})
    held = []
    for drawn in rng.choice(4, (200, 100), p=cells.ravel()):
        table = audit.estimates(drawn // 2, drawn % 2, [0, 1]).loc[wanted.index]
        held.append(wanted.between(table.low, table.high))
    assert (np.mean(held, axis=0) >= 0.93).all()


def test_it_finds_a_rare_class_that_the_source_lacks():
    rng = np.random.default_rng(0)
    rare = [
        " ".join(rng.choice(["refund", "invoice", "billing", "charged", "card", "word1", "word2"], 6))
        for _ in range(32)
    ]
    loop = wb.LabelLoop(SOURCE, wb.Domain("mine", [], [], TARGET.unlabeled + rare[:12]))
    list(play(loop, HIDDEN + ["billing"] * 12, [100]))
    assert (loop.labels.label == "billing").sum() >= 2
    assert np.mean(loop.model.predict(rare[12:]) == "billing") >= 0.8
    assert np.mean(loop.model.predict(TARGET.texts) == "billing") < 0.02


def test_a_tiny_pool_is_labeled_to_its_end():
    loop = wb.LabelLoop(SOURCE, wb.Domain("few", [], [], [*TARGET.unlabeled[:4], "", TARGET.unlabeled[0]]))
    assert sorted(answer(loop, 4) + answer(loop, 4)) == list(range(5))  # the last row repeats the first
    assert loop.next().empty and loop.next(audit=True).empty and len(loop.model.predict(["a"])) == 1


def test_the_work_resumes_after_a_kill(home):
    script = """
import os, workbench as wb
loop = wb.LabelLoop("synthetic/novels", "synthetic/gadgets", name="my/labels")
loop.label({3: ("odd", 1), 4: "NEGATIVE "}); loop.skip(5); loop.label({6: "positive"}); loop.next(2, audit=True)
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    first, second = (wb.LabelLoop(*NAMES, name="my/labels") for _ in range(2))
    assert first.labels.label.to_dict() == {3: ("odd", 1), 4: "negative", 5: None, 6: "positive"}
    drawn = [first.target.unlabeled.index(text) for text in json.loads(first.path.read_text())["audit"]]
    assert first.undo() == [6]
    second.label({drawn[0]: "positive"})  # two notebooks on one file lose nothing of each other's
    assert first.labels.audit.to_dict() == {3: False, 4: False, 5: False, drawn[0]: True}


def test_bad_input_and_a_full_disk_lose_nothing(tmp_path, monkeypatch):
    loop = wb.LabelLoop(SOURCE, TARGET, path=(path := tmp_path / "labels.json"))
    loop.label({1: "positive"})
    content = path.read_bytes()
    for row in (600, -1, "2"):
        with pytest.raises(ValueError, match="not a row"):
            loop.label({2: "negative", row: "negative"})
    with pytest.raises(ValueError, match="other texts"):
        wb.LabelLoop(SOURCE, replace(TARGET, unlabeled=TARGET.unlabeled[2:]), path=path)
    turned = wb.LabelLoop(SOURCE, replace(TARGET, unlabeled=["a new text", *TARGET.unlabeled[::-1]]), path=path)
    assert turned.labels.label.to_dict() == {599: "positive"}

    def full(*_):
        raise OSError("The disk is full")

    monkeypatch.setattr(label_book, "write_atomically", full)
    with pytest.raises(OSError, match="full"):
        loop.label({2: "negative"})
    assert path.read_bytes() == content and loop.labels.index.tolist() == [1]
    for damaged, message in ((content[:40], "damaged"), (b'{"format": 4}', "newer")):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=message):
            wb.LabelLoop(SOURCE, TARGET, path=path)


def test_labels_of_format_1_open(tmp_path):
    pool = wb.Domain("mine", [], [], ["It leaks", "Sturdy", "Hm"])
    steps = [[{"row": 0, "label": "negative", "text": "It leaks"}], [{"row": 2, "label": None, "text": "Hm"}]]
    key = "79e28f871cb3205473fb4657bd0f6a41b5fee8045f2dff086710a05a1ca7023a"
    content = {"format": 1, "name": "mine", "pool": key, "audit": [0], "steps": steps}
    (tmp_path / "old.json").write_text(json.dumps(content))
    labels = wb.LabelLoop(SOURCE, pool, path=tmp_path / "old.json").labels
    assert labels.to_numpy().tolist() == [["It leaks", "negative", True], ["Hm", None, False]]


def source_of(*classes, name="films"):
    return wb.Domain(name, [f"text {label}" for label in classes], list(classes))


def test_labels_that_release_0_3_wrote_open_whole_and_only_for_their_task(home):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "home-0.3", home)
    target = wb.Domain("pots", [], [], ["It leaks", "Sturdy", "Hm", "Charged twice", "New"])
    with pytest.raises(ValueError, match="another task.*negative, positive"):
        wb.LabelLoop(source_of("ham", "spam"), target, name="pots")
    loop = wb.LabelLoop(SOURCE, target, name="pots")
    assert loop.undo() == []  # nothing says whose they are
    loop.label({4: "positive"})
    labels = wb.LabelLoop(SOURCE, target, name="pots").labels
    assert labels.label.to_dict() == {0: "negative", 1: "positive", 3: ("billing", 2), 2: None, 4: "positive"}
    assert labels.audit.tolist() == [True] + [False] * 4 and json.loads(loop.path.read_text())["format"] == 3


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        (source_of("good", "bad"), source_of("Good", "Bad", "neutral", name="books"), source_of("ham", "spam")),
        (source_of("good", "bad", "other"), source_of("good", "bad"), source_of("spam", "other")),
        (source_of(0, 1), source_of(0, 1), source_of(0, 1, name="mail")),
    ],
)
def test_labels_of_another_task_are_refused(tmp_path, first, same, other):
    path = tmp_path / "labels.json"
    loop, open_already = (wb.LabelLoop(source, TARGET, path=path) for source in (first, other))
    loop.label({0: first.labels[-1]})
    content = path.read_bytes()
    for attempt in (lambda: wb.LabelLoop(other, TARGET, path=path), lambda: open_already.label({1: other.labels[0]})):
        with pytest.raises(ValueError, match="another task, with the classes .* of films.*another name"):
            attempt()
    assert path.read_bytes() == content and len(wb.LabelLoop(same, TARGET, path=path).labels) == 1


def test_after_a_resume_undo_spares_a_colleagues_label(home):
    mine = wb.LabelLoop(SOURCE, TARGET, name="ours")
    mine.label({0: "positive"})
    wb.LabelLoop(SOURCE, TARGET, path=mine.path).label({1: "negative"})
    assert wb.LabelLoop(SOURCE, TARGET, path=mine.path).undo() == []
    resumed = wb.LabelLoop(SOURCE, TARGET, name="ours")
    assert [resumed.undo(), resumed.undo()] == [[0], []] and resumed.labels.label.to_dict() == {1: "negative"}


def test_a_guessed_column_is_not_labeled_by_you():
    source = replace(SOURCE, labels=[int(label == "positive") for label in SOURCE.labels])
    target = wb.read_domain(pd.DataFrame({"text": TARGET.unlabeled[:30], "is_reply": [0, 1, None] * 10}))
    loop = wb.LabelLoop(source, target, encoder=None)
    loop.label({0: 1})
    found = loop.predictions()
    assert found.text[found["labeled by"] == "you"].tolist() == target.unlabeled[:1] and "is_reply" in found


def test_the_loop_asks_the_hub_once_so_that_its_sentence_stays_true(monkeypatch):
    answers = ["the hub answered 429"]
    monkeypatch.setattr(hub, "why_unavailable", lambda name: answers.pop())
    loop = wb.LabelLoop(SOURCE, replace(TARGET, unlabeled=TARGET.unlabeled[:30]))
    assert "429" in loop.about_encoder and not isinstance(loop.model, wb.Pretrained)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "semicolons"])
def test_a_batch_goes_out_and_comes_back(tmp_path, kind):
    pool = [f'@user ={text}, "é"\n:)' for text in TARGET.unlabeled[:60]]
    loop = wb.LabelLoop(SOURCE, wb.Domain("mine", [], [], pool))
    sheet = loop.sheet(4, audit=True).assign(label=["Positive", "", " negative", "other"])
    path = tmp_path / f"batch.{kind.replace('semicolons', 'csv')}"
    wb.save_table(sheet[::-1], path)
    if kind == "semicolons":
        path.write_text("Batch one\n\n" + sheet.rename(columns=str.upper).to_csv(sep=";", index=False), "cp1252")
    with pytest.warns(UserWarning, match="new classes: 'other'"):
        assert loop.read_sheet(path, "cp1252" if kind == "semicolons" else None) == 3 and loop.labels.audit.all()
    assert loop.labels.label.to_dict() == dict(
        zip(sheet.row[[0, 2, 3]], ["positive", "negative", "other"], strict=True)
    )
    assert len(loop.undo()) == 3
    wb.save_table(sheet.assign(text="of another target"), path)
    with pytest.raises(ValueError, match="not a text of this target"):
        loop.read_sheet(path)
    assert loop.labels.empty


def test_the_simulation_shows_what_the_source_is_worth():
    curves = simulate_labels(SOURCE, TARGET, budgets=(0, 10, 100, 5000), seeds=[0])
    means = curves.pivot_table("accuracy", "strategy", "labels")
    assert list(means) == [0, 10, 100] and means[0].count() == 2
    assert means[0]["chosen, with the source"] == means[0]["random, with the source"]
    advised = wb.LabelLoop(SOURCE, TARGET).model.score(TARGET.texts, TARGET.labels)
    on_whole_pool = simulate_labels(SOURCE, TARGET, budgets=[0], seeds=[0], answers=HIDDEN)
    assert on_whole_pool.accuracy.tolist() == pytest.approx([advised, advised]) and advised > 0.75
    assert means[100]["chosen, with the source"] > means[0]["chosen, with the source"] + 0.1
    made_up = pd.DataFrame({"labels": [20, 120, 0, 100], "accuracy": [0.6, 0.8, 0.7, 0.9]})
    made_up["strategy"] = ["random, target only"] * 2 + ["chosen, with the source"] * 2
    assert "no chosen labels, about 70; with 100 chosen labels, more than 120" in worth(made_up)
