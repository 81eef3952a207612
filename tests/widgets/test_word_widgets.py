"""The widgets of notebook 12: they show what the calls give, and a browser can search, click, brush and save."""

import re

import pandas as pd
import pytest
from browser import expect, needs_chromium, save
from conftest import SYNTHETIC
from gensim.models import KeyedVectors
from screen import parts, problems, said, tables
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench import widgets
from workbench.widgets.parts import Code
from workbench.widgets.picker import as_picker

QUICK = wb.AESCL(n_pivots=20, dim=32)


def run_code(widget, picker):
    [code] = parts(widget, Code)
    exec(code.text, names := {"picker": picker, "pair": picker.pair})
    return names


@pytest.fixture
def picker():
    pair = wb.Pair(*SYNTHETIC)
    pair.add("mine", QUICK)
    return as_picker(pair)


def test_the_explorer_takes_own_models_keeps_the_word_and_gives_its_code(picker):
    picker.pair.add("svm", make_pipeline(TfidfVectorizer(), LinearSVC()))
    explorer = widgets.word_explorer(picker)
    explorer.finder.controls["word"].value = "Gripping"
    explorer.controls["model"].value = "svm"
    assert "svm has no word vectors" in said(explorer) and explorer.table.empty
    explorer.controls["tokenizer"].value = "social"
    assert "svm has no parameter" in said(explorer)
    for name, value in {"x": "sturdy - leaky", "projection": "axes", "size": 100, "model": "mine"}.items():
        explorer.controls[name].value = value
    explorer.finder.controls["isolate"].value = True
    assert not problems(explorer) and "mine (tokenizer=social)" in explorer.table.attrs["about"]
    assert explorer.neighbours.query("domain == 'target'")["n-gram"].iloc[0] == "sturdy"
    names = run_code(explorer, picker)
    pd.testing.assert_frame_equal(names["table"], explorer.table)
    pd.testing.assert_frame_equal(names["neighbours"], explorer.neighbours)
    explorer.finder.controls["word"].value = "sturdi"
    assert "Did you mean sturdy" in said(explorer) and explorer.neighbours.empty


def test_the_comparer_shows_what_its_code_gives(picker):
    comparer = widgets.word_comparer(picker)
    comparer.controls["second"].value, comparer.controls["top"].value = "mine", 4
    pd.testing.assert_frame_equal(tables(comparer)[0].frame, run_code(comparer, picker)["table"])
    assert "nearest: mine" in tables(comparer)[0].frame
    tables(comparer)[0].selected = 0
    assert len(tables(comparer)) == 3 and "by usage under mine" in said(comparer)


def test_the_checker_reads_the_targets_labels_only_when_asked(picker):
    checker = widgets.pivot_checker(picker)
    assert "picks 100" in tables(checker)[0].frame.attrs["about"]
    checker.controls["model"].value, checker.controls["check"].value = "mine", "pivot_polarity"
    assert "uses the target" in said(checker) and len(tables(checker)[0].frame) == 20
    pd.testing.assert_frame_equal(tables(checker)[0].frame, run_code(checker, picker)["table"])


@needs_chromium
def test_search_click_brush_and_save_in_a_browser(notebook):
    page = notebook("words", "word_explorer(picker)")
    cell = page.locator(".jp-Cell", has=page.get_by_label("Find a word"))
    cell.get_by_label("Find a word").fill("Gripping")
    page.keyboard.press("Enter")
    expect(cell.get_by_text("“gripping” is the source's own").first).to_be_visible()
    expect(cell.get_by_role("cell", name="sturdy", exact=True).first).to_be_visible()

    cell.locator(".vega-embed .mark-symbol path[aria-label*='n-gram: leaky']").dispatch_event("click")
    expect(cell.get_by_label("Find a word")).to_have_value("leaky")
    expect(cell.get_by_text("“leaky” is the target's own").first).to_be_visible()

    plot = cell.locator(".vega-embed svg.marks")
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 65, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 330, box["y"] + 490, steps=5)
    page.mouse.up()
    expect(cell.get_by_text(re.compile(r"^[1-9]\d* words selected")).first).to_be_visible()

    def download(menu, kind):
        return save(menu, kind).path()

    whole = pd.read_csv(download(cell.locator(".wb-save").first, "CSV"))
    brushed = pd.read_csv(download(cell.locator(".wb-save").nth(1), "CSV"))
    inside = whole.x.between(brushed.x.min() - 1e-4, brushed.x.max() + 1e-4)
    inside &= whole.y.between(brushed.y.min() - 1e-4, brushed.y.max() + 1e-4)
    assert 0 < len(brushed) < len(whole) and set(brushed["n-gram"]) == set(whole["n-gram"][inside])
    expect(cell.get_by_text(f"{len(brushed)} words selected").first).to_be_visible()
    assert ">leaky<" in download(cell.locator(".wb-save").first, "SVG").read_text(encoding="utf-8")
    saved = download(cell.locator(".wb-save", has_text="Word vectors"), "TXT")
    assert "leaky" in KeyedVectors.load_word2vec_format(saved)
