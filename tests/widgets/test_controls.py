"""The pivot editor, and controls that lose nothing: without a browser, and then in one."""

import re

import pytest
from browser import expect, needs_chromium
from conftest import SYNTHETIC
from screen import control, parts, problems, said
from sklearn.metrics import log_loss

import workbench as wb
from workbench import widgets
from workbench.experiments.choice import opening_pair, remember_pair
from workbench.widgets.parts import Code
from workbench.widgets.picker import as_picker
from workbench.widgets.stills import still
from workbench.widgets.table import Table


@pytest.fixture
def pair(home):
    return wb.Pair(*SYNTHETIC)


def test_the_editor_shows_what_a_real_fit_of_its_list_gives(pair):
    editor = widgets.pivot_editor(pair)
    for edit in [("resize", 8), ("strike", editor.pivots[0]), ("add", "Word7, nonesuch,")]:
        editor.list.edit(*edit)
    view = editor.list.view
    assert editor.pivots == [*wb.pivot_table(pair)["n-gram"][1:8], "word7"] and "nonesuch" in view["remark"]
    model = wb.PivotProfiles(pivots=editor.pivots)
    assert [score[1] for score in view["scores"]] == list(pair.accuracies(model).accuracy)
    words = wb.lexicon(pair, model).query("domain == 'target' and sure and not `holds pivot`")
    for label, shown in zip(("negative", "positive"), view["lexicon"]["lists"], strict=True):
        assert [word for word, _ in shown] == list(words[words.leans == label]["n-gram"][:10]) != []
    changed = pair.model(model).predict(pair.target.texts) != pair.model("pivot-profiles").predict(pair.target.texts)
    assert view["texts"]["title"].startswith(f"{changed.sum()} of 400 ")

    def loss_with(name):
        fitted = editor.list.refits.fit([*editor.pivots, name])
        return log_loss(pair.development[1], fitted.predict_proba(pair.development[0]))

    assert editor.list.suggested == min(set(editor.list.ranked) - set(editor.pivots), key=loss_with)


def test_its_edits_outlive_the_kernel_and_its_list_is_handed_on(pair):
    first = widgets.pivot_editor(pair)
    first.list.edit("resize", 12)
    first.list.edit("strike", "great")
    editor = widgets.pivot_editor(wb.Pair(*SYNTHETIC))
    assert editor.pivots == first.pivots and len(editor.pivots) == 11
    editor.model.value = "ae-scl"
    editor.trainer.button.click()
    exec(parts(editor, Code)[0].text, names := {})
    expected = pair.correct(wb.AESCL(pivots=editor.pivots)).mean()
    assert editor.results.accuracy.iloc[-1] == names["table"].accuracy.iloc[-1] == expected
    editor.keeper.button.click()
    assert pair.model("edited").pivots_ == editor.pivots and not editor.trainer.is_stale
    editor.list.edit("undo")
    assert editor.pivots == list(wb.pivot_table(pair)["n-gram"]) and editor.trainer.is_stale
    editor.controls["start"].value = "an empty list"
    editor.trainer.button.click()
    assert "at least one" in said(editor.trainer) and not problems(editor.panel)


def test_a_setting_is_obeyed_or_refused(pair):
    pair.keep("edited", "pivot-profiles", pivots=["great", "awful"])
    for change in (lambda: pair.model("edited", n_pivots=20), lambda: pair.keep("more", "edited", n_pivots=20)):
        with pytest.raises(ValueError, match="cannot be given another n_pivots"):
            change()
    assert len(pair.model("edited", pivots="frequency", n_pivots=20).pivots_) == 20
    trainer = widgets.trainer(pair)
    trainer.method.value = "edited"
    assert "C" in trainer.controls and "n_pivots" not in trainer.controls


@pytest.mark.parametrize("name", ["AE-SCL", "ae-scl", " no-DA "])
def test_no_model_is_kept_under_the_name_or_title_of_a_method(pair, name):
    with pytest.raises(ValueError, match="name of a method"):
        pair.keep(name, "no-da", C=2.0)


def test_a_forgotten_model_leaves_the_menu(pair):
    pair.keep("first", "no-da", C=2.0)
    pair.keep("second", "no-da", C=3.0)
    trainer = widgets.trainer(pair)
    trainer.method.value = "tfidf"
    trainer.button.click()
    forgetter = trainer.body.children[-1]
    forgetter.button.click()
    assert control(forgetter, "name").options == ("second",) == tuple(pair.own_names())


def test_only_the_picker_says_what_the_next_notebook_opens_on(home):
    remember_pair(*SYNTHETIC)
    picker = widgets.pair_picker()
    trainer = widgets.trainer(picker)
    trainer.method.value = "no-da"
    remember_pair(*SYNTHETIC[::-1])  # in a newer notebook
    trainer.button.click()
    assert opening_pair()[0] == SYNTHETIC[::-1]
    picker.panel.button.click()
    assert opening_pair()[0] == SYNTHETIC


def test_a_widget_out_of_view_follows_the_pair_when_it_is_seen(pair):
    picker = as_picker(pair)
    explorer = widgets.pivot_explorer(picker)
    explorer.lookout.in_view = False
    picker.use(*SYNTHETIC[::-1])
    assert not parts(explorer, Table) and "gadgets → synthetic/novels" in said(explorer)
    explorer.lookout.in_view = True
    assert parts(explorer, Table)[0].frame.attrs["pair"] == str(picker.pair)


def test_the_still_of_a_searched_table_shows_the_search(pair):
    table = Table(wb.pivot_table(pair))
    table.query = "grea"
    assert "“grea”" in still(table) and "awful" not in still(table)


@needs_chromium
def test_editing_pivots_and_texts_in_a_browser(notebook):
    page = notebook("controls", "pivot_editor(picker)", 'class_gain_explorer(picker, second="no-da")')
    page.set_viewport_size({"width": 1366, "height": 768})
    editor = page.locator(".wb-pivots")
    editor.get_by_label("Number of pivots").fill("6")
    editor.get_by_label("Strike out excellent").click()
    editor.get_by_label("Add pivots").fill("sturdy, <b>zz</b>")
    page.keyboard.press("Enter")
    expect(editor.get_by_text("<b>zz</b>")).to_be_visible()
    expect(editor.get_by_label("Put back excellent")).to_be_visible()
    editor.get_by_label("Show sturdy").click()
    expect(editor.get_by_text("“sturdy” in use")).to_be_visible()
    assert editor.bounding_box()["height"] < 500 and editor.locator("section").last.evaluate(
        "results => results.scrollHeight <= results.clientHeight"
    )

    gains = page.locator(".jp-Cell", has=page.get_by_label("Second"))
    gains.locator(".wb-clickable tbody tr").first.click()
    gains.locator(".wb-clickable").nth(1).locator("tbody tr").first.click()
    gains.get_by_label("Edit the text").fill("sturdy but leaky")
    page.keyboard.press("Tab")
    word, box = gains.locator("[data-word=leaky]").first, gains.get_by_label("Click a word")
    for _ in range(2):  # a second click on the same word counts too
        word.click()
        expect(box).to_have_value("leaky")
        box.fill("great")
        page.keyboard.press("Enter")
        expect(gains.get_by_text("Uses of “great”").first).to_be_visible()
    gains.get_by_label("First").select_option("AE-SCL")
    expect(gains.get_by_text(re.compile("^AE-SCL: ")).first).to_be_visible()
    expect(gains.get_by_label("Edit the text")).to_have_value("sturdy but leaky")

    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"void {kernel}.requestExecute({{code: 'import time; time.sleep(3)'}})")
    editor.get_by_role("button", name="Undo the edits").click()
    expect(page.get_by_text("Waiting for the kernel…").first).to_be_visible()
    expect(editor.get_by_text("100 pivots")).to_be_visible()
    expect(page.get_by_text("Waiting for the kernel…")).to_have_count(0)
