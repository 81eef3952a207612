"""The widgets of notebook 12: they show what the calls give, and a browser can search, click, lasso and save."""

import re

import pandas as pd
import pytest
from browser import expect, lasso, needs_chromium, save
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
    explorer.map.search("Gripping")
    explorer.controls["model"].value = "svm"
    assert "svm has no word vectors" in said(explorer) and explorer.table.empty
    explorer.controls["tokenizer"].value = "social"
    assert "svm has no parameter" in said(explorer)
    for name, value in {"x": "sturdy - leaky", "projection": "axes", "size": 100, "model": "mine"}.items():
        explorer.controls[name].value = value
    assert not problems(explorer) and "mine (tokenizer=social)" in explorer.table.attrs["about"]
    assert explorer.neighbours.query("domain == 'target'")["n-gram"].iloc[0] == "sturdy"
    assert "sturdy" in explorer.map.pane["words"]["target"] and explorer.selection["n-gram"].iloc[0] == "gripping"
    explorer.controls["isolate"].value = True
    assert "nearest to “gripping”" in explorer.table.attrs["note"]
    explorer.map.search("sturdi")
    assert "Did you mean sturdy" in explorer.map.pane["line"] and explorer.neighbours.empty
    pd.testing.assert_frame_equal(run_code(explorer, picker)["table"], explorer.table)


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
def test_search_click_lasso_and_save_in_a_browser(notebook):
    page = notebook("words", "word_explorer(picker)")
    cell = page.locator(".jp-Cell", has=page.get_by_label("Find a word"))
    pane, labels = cell.locator(".wb-map-pane"), cell.locator(".wb-map-label")
    expect(labels.first).to_be_visible()
    cell.get_by_label("Find a word").fill("Gripping")
    page.keyboard.press("Enter")
    expect(pane).to_contain_text("“gripping” is the source's own")
    pane.get_by_role("button", name="sturdy", exact=True).click()
    expect(pane).to_contain_text("“sturdy” is the target's own")
    pane.get_by_role("button", name="Clear").click()

    def download(menu, kind):
        return save(menu, kind).path()

    cell.locator(".wb-map-sheet").scroll_into_view_if_needed()
    axis = cell.locator(".wb-map-bottom")
    whole, at_first = axis.inner_text(), set(labels.all_inner_texts())
    cell.get_by_label("Zoom in").click()
    expect(axis).not_to_have_text(whole)
    zoomed = axis.inner_text()
    word = min(set(labels.all_inner_texts()) - at_first)
    box = page.evaluate(
        "word => [...document.querySelectorAll('.wb-map-label')].find(one => one.textContent === word)"
        ".getBoundingClientRect().toJSON()",
        word,
    )
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(cell.get_by_label("Find a word")).to_have_value(word)
    expect(axis).to_have_text(zoomed)

    lasso(page, (0.02, 0.02), (0.98, 0.02), (0.98, 0.98), (0.02, 0.98))
    expect(pane.locator("h5")).to_have_text(re.compile(r"^\d+ words"))
    drawn = pd.read_csv(download(cell.locator(".wb-save", has_text="SVG"), "CSV"))
    low, high = map(float, re.findall(r"-?\d\.\d\d", zoomed.replace("−", "-")))
    assert drawn.x.between(low - 0.01, high + 0.01).all()
    assert 0.7 * len(drawn) < int(pane.locator("h5").inner_text().split()[0]) <= len(drawn)
    saved = download(cell.locator(".wb-save", has_text="Word vectors"), "TXT")
    assert "leaky" in KeyedVectors.load_word2vec_format(saved)
