"""The adapter, the source ranker and the labelling widgets."""

import re
from dataclasses import replace

import pandas as pd
from browser import expect, needs_chromium, save
from screen import control, parts, problems, said, tables

import workbench as wb
from workbench import widgets
from workbench.advice.advising import ESTIMATE
from workbench.experiments.choice import remember_pair
from workbench.storage.folders import forget
from workbench.widgets.labelling import Card
from workbench.widgets.panel import Panel
from workbench.widgets.parts import Code

TARGET, SOURCE = wb.synthetic_pair(100, 120)  # the other way round from the usual pair


def run(code, pair):
    names = {"pair": pair}
    exec(code.text, names)
    return names


def test_the_adapter_takes_own_models_and_shares_and_shows_no_false_precision(home, monkeypatch):
    monkeypatch.setattr("workbench.advice.advising.CANDIDATES", ["no-da", "char-ngrams"])
    pair = wb.Pair(SOURCE, replace(TARGET, name="mine", texts=[], labels=[]))
    pair.add("loose", wb.Tfidf(C=1.0))
    panel = widgets.adapter(pair)
    panel.controls["shares"].value = "spam=10%"
    panel.button.click()
    assert "not one of the classes" in problems(panel)[0]
    panel.controls["shares"].value = "Positive=25%"
    panel.button.click()
    ranking, *_, predictions = (table.frame for table in tables(panel))
    assert not problems(panel) and "cannot be known" in said(panel) and "→ mine" in said(panel)
    assert "loose" in list(ranking.method) and ESTIMATE not in ranking and ranking.low.str.len().eq(3).all()
    assert abs(predictions.predicted.eq("positive").mean() - 0.25) < 0.02
    pd.testing.assert_frame_equal(run(parts(panel, Code)[0], pair)["table"], predictions)


def test_a_domain_kept_later_can_be_ranked_as_a_source(home, synthetic_picked):
    ranker = widgets.source_ranker(picker := widgets.pair_picker())
    wb.keep_domain(replace(SOURCE, name="three", labels=["odd"] * 10 + SOURCE.labels[10:]))
    picker.use()
    ranker.controls["others"].value = ["three"]
    ranker.button.click()
    assert tables(ranker)[0].frame.set_index("source")["not ranked"]["three"].endswith("negative, odd, positive")


def test_the_ranker_says_when_the_nearest_sources_tie(home, synthetic_picked):
    wb.keep_domain(replace(wb.synthetic_pair(seed=1)[0], name="more novels"))
    ranker = widgets.source_ranker(widgets.pair_picker())
    ranker.controls["others"].value = ["more novels"]
    ranker.button.click()
    assert "synthetic/novels and more novels tie as the nearest" in said(ranker)


def test_labels_by_card_and_by_sheet_are_kept_and_mark_the_result(home, tmp_path):
    panel = widgets.labeller(pair := wb.Pair(SOURCE, TARGET))
    panel.button.click()
    [card], [outcome] = parts(panel, Card), [one for one in parts(panel.body, Panel) if one.button.description]
    first = card.card
    card.act(first["turn"], "label", 1)
    card.act(first["turn"], "label", 0)  # a key that was meant for the text before
    assert card.card["problem"] and card.loop.labels[["text", "label"]].values.tolist() == [[first["text"], "positive"]]
    card.act(card.turn, "undo")
    assert card.card["text"] == first["text"] and card.loop.labels.empty
    control(panel, "audit").value = True
    wb.save_table(card.loop.sheet(3, audit=True).assign(label="Other"), file := tmp_path / "batch.csv")
    upload = {"name": file.name, "content": file.read_bytes()}
    control(panel, "upload").value = [upload]
    assert "Took 3 labels" in said(panel) and "new classes: 'Other'" in said(panel)
    outcome.button.click()
    assert not problems(panel) and "0 chosen labels, 3 audit labels" in said(outcome)
    pd.testing.assert_frame_equal(run(parts(outcome, Code)[0], pair)["table"].reset_index(), tables(outcome)[1].frame)
    card.act(card.turn, "label", 0)
    assert "Out of date: the labels have changed" in said(outcome)


def test_the_simulator_draws_either_measure():
    panel = widgets.label_simulator(wb.Pair(SOURCE, TARGET))
    panel.controls["most"].value, panel.controls["seeds"].value = 50, 1
    panel.button.click()
    control(panel, "measure").value = "macro-F1"
    assert not problems(panel) and "by macro-F1" in said(panel) and tables(panel)[0].frame.labels.max() == 50


@needs_chromium
def test_label_with_the_keys_and_resume_after_the_kernel_is_gone(notebook):
    page = notebook("labelling", "labeller(picker)")
    page.get_by_role("combobox", name="Source", exact=True).select_option("synthetic/gadgets")
    page.get_by_label("Target", exact=True).select_option("synthetic/novels")
    page.get_by_label("Keep the labels as").fill("by keys")
    page.get_by_label("Keep the labels as").press("Enter")
    page.get_by_role("button", name="Start or resume").click()
    card = page.locator(".wb-card")
    card.locator(".wb-card-text").click()
    for key, answer in [("2", "is positive"), ("s", "Skipped"), ("1", "is negative"), ("u", "Took back")]:
        page.keyboard.press(key)
        expect(card.get_by_role("status")).to_contain_text(answer)
    page.keyboard.type("n<b>odd\n")
    expect(card.get_by_role("button", name="<b>odd (3)")).to_be_visible()
    download = save(page.locator(".jp-OutputArea", has=card).locator(".wb-save").first, "CSV")
    batch = pd.read_csv(download.path()).assign(label="positive").to_csv(index=False).encode()
    upload(page, "Upload the filled-in batch", "batch.csv", batch)
    expect(card).to_contain_text("52 chosen labels")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown().then(() => {})")
    loop = wb.LabelLoop("synthetic/gadgets", "synthetic/novels", name="by keys")
    assert loop.labels.label.tolist()[:4] == ["positive", None, "<b>odd", "positive"]


def upload(page, button, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=re.compile(button)).click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


@needs_chromium
def test_a_digit_gives_its_own_class_and_a_batch_may_have_any_encoding(notebook, request):
    wb.keep_domain(replace(SOURCE, name="bits", labels=[int(label == "positive") for label in SOURCE.labels]))
    wb.keep_domain(wb.Domain("cafés", [], [], [f"{text} café" for text in TARGET.unlabeled]))
    request.addfinalizer(lambda: [forget("domains", name, ".json") for name in ("bits", "cafés")])
    remember_pair("bits", "cafés")
    page = notebook("digits", "labeller(picker)")
    page.get_by_role("button", name="Start or resume").click()
    card = page.locator(".wb-card")
    card.locator(".wb-card-text").click()
    for key in "10":
        page.keyboard.press(key)
        expect(card.get_by_role("status")).to_contain_text(f"is {key}. Saved")
    batch = pd.read_csv(save(page.locator(".jp-OutputArea", has=card).locator(".wb-save").first, "CSV").path())
    upload(page, "Upload the filled-in", "batch.csv", batch.assign(label=1).to_csv(index=False).encode("cp1252"))
    expect(page.locator(".wb-problem:visible")).to_contain_text("Try the entries of the “Encoding” box.")
    page.get_by_label("Encoding").select_option("Western European, as from Excel on Windows")
    expect(card).to_contain_text("52 chosen labels")
    page.get_by_role("button", name="Estimate and predict").click()
    with page.expect_download() as download:
        page.locator(".wb-save", has_text="Download the predictions").get_by_role("button", name="CSV").click()
    assert pd.read_csv(download.value.path())["labeled by"].eq("you").sum() == 52
    page.get_by_role("combobox", name="Source", exact=True).select_option("synthetic/gadgets")
    page.get_by_role("button", name="Start or resume").click()
    expect(page.locator(".wb-problem:visible")).to_contain_text("belong to another task, with the classes 0, 1 of bits")
