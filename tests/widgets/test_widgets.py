"""The widgets' rule: a result names what made it, follows its controls or is marked, and what was typed survives."""

import random

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from conftest import SMALL, SYNTHETIC
from screen import control, parts, problems, said, tables
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench import widgets
from workbench.experiments.choice import opening_pair, remember_pair
from workbench.export import saving as export
from workbench.methods import available_methods
from workbench.widgets.menus import ModelMenu
from workbench.widgets.panel import Panel, drill_down, slider
from workbench.widgets.parts import Code
from workbench.widgets.stills import still
from workbench.widgets.table import PAGE, Table

FORWARD, BACKWARD = " → ".join(SYNTHETIC), " → ".join(SYNTHETIC[::-1])


@pytest.fixture
def picker(synthetic_picked):
    yield widgets.pair_picker()
    for pair in (wb.Pair(*SYNTHETIC), wb.Pair(*SYNTHETIC[::-1])):
        for name in pair.own_names():
            pair.remove(name)


def swap(picker, press=True):
    picker.source.value, picker.target.value = picker.target.value, picker.source.value
    if press:
        picker.panel.button.click()


def add_own(pair):
    pair.add("svm", make_pipeline(TfidfVectorizer(), LinearSVC()))
    pair.add("few", wb.AESCL(n_pivots=10, dim=8, tokenizer="social"))
    pair.add("more", wb.AESCLSR(n_pivots=14, dim=12, vectors="random"))
    return pair


# The picker


def test_every_explorer_of_one_kind_follows_and_names_the_pair(picker):
    both = [widgets.pivot_explorer(picker) for _ in range(2)]
    both[1].controls["floor"].value = 40
    swap(picker)
    assert [said(one.heading).strip() for one in both] == [
        f"{BACKWARD} · Pivots of: no model, by rule",
        f"{BACKWARD} · Pivots of: no model, by rule · Floor: 40",
    ]


def test_the_menus_are_the_pair_even_if_the_button_was_not_pressed(picker):
    explorer = widgets.pivot_explorer(picker)
    swap(picker, press=False)
    assert "Out of date" in said(picker) and opening_pair()[0] == SYNTHETIC[::-1]
    assert str(picker.pair) == BACKWARD and BACKWARD in said(explorer) and "Out of date" not in said(picker)


def test_an_error_shows_as_a_sentence_and_the_pair_stays(picker):
    trainer = widgets.trainer(picker)
    picker.target.value = picker.source.value
    trainer.button.click()
    assert "the same domain" in said(picker) and "the same domain" in said(trainer)
    assert str(picker.pair) == FORWARD


def test_a_button_trains_on_a_kept_domain_as_it_now_is(home, domains):
    source, target = domains
    wb.keep_domain(wb.Domain("mine", target.texts, target.labels, target.unlabeled))
    remember_pair(source.name, "mine")
    picker = widgets.pair_picker()
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = "tfidf"
    wb.keep_domain(wb.Domain("mine", target.texts[:50], target.labels[:50], target.unlabeled))
    trainer.button.click()
    assert "Trained" in said(trainer) and len(picker.pair.target.texts) == 50


def test_a_widget_takes_a_pair_of_ones_own(domains):
    source, target = (wb.Domain(name, d.texts, d.labels, d.unlabeled) for name, d in zip("ab", domains, strict=True))
    explorer = widgets.class_gain_explorer(add_own(wb.Pair(source, target)))
    explorer.controls["first"].value = "svm"
    explorer.controls["second"].value = "few"
    explorer.controls["pooled"].value = True
    assert tables(explorer)[0].frame.pair.tolist() == ["a → b", "b → a"] and not problems(explorer)


# The user's models


def test_an_added_model_joins_the_menus_and_its_views_follow_it(picker):
    explorer = widgets.class_gain_explorer(picker)
    picker.pair.add("mine", wb.NoDA(C=1e-4))
    explorer.controls["first"].value = "mine"
    for C in (1e-4, 10.0):
        model = picker.pair.add("mine", wb.NoDA(C=C))
        assert tables(explorer)[0].frame["mine"][0] == model.score(picker.pair.target.texts, picker.pair.target.labels)
    swap(picker)
    assert f"{BACKWARD} has no model called “mine”" in said(explorer) and "First: AE-SCL-SR" in said(explorer)
    swap(picker)
    assert "First: mine" in said(explorer) and "no model" not in said(explorer)


def test_a_method_registered_later_is_offered(picker, monkeypatch):
    class Strong(wb.NoDA):
        C = 5.0

    monkeypatch.setitem(wb.METHODS, "strong", Strong)
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = "strong"
    trainer.button.click()
    assert trainer.model.C == 5.0 and "Trained Strong" in said(trainer)


# The trainer


@pytest.mark.parametrize("method", available_methods())
def test_the_trainer_shows_each_methods_own_settings(picker, method):
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = method
    shown, own = trainer.values(), wb.METHODS[method]().get_params()
    settings = {name: None if value == "" else value for name, value in shown.items() if name in own}
    assert set(shown) - set(own) == {"method", "name", "replace"} and settings.items() <= own.items()
    assert all(control.label for control in trainer.controls.values() if hasattr(control, "label"))  # no blank menu
    assert {name for name, value in own.items() if type(value) in (int, float)} <= set(shown)


def test_the_trainer_trains_what_it_shows_and_keeps_it_for_the_next_notebook(picker):
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = "self-training"
    for name, value in SMALL["self-training"].items():
        trainer.controls[name].value = value
    trainer.button.click()
    assert (trainer.model.C, trainer.model.teacher, trainer.model.rounds) == (wb.SelfTraining.C, "tfidf", 2)
    trainer.controls["C"].value, trainer.controls["name"].value = 0.5, "weak"
    assert trainer.model is None and "Out of date" in said(trainer)
    trainer.button.click()
    assert tables(trainer)[0].frame.method.nunique() == 3 and "Out of date" not in said(trainer)
    later = widgets.pair_picker()
    assert len(later.pair.own_names()) == 2 and later.pair.model("weak").C == 0.5
    assert "weak" in dict(widgets.trainer(later).controls["method"].options)


def test_a_changed_setting_is_carried_to_the_next_method_with_a_word(picker):
    trainer = widgets.trainer(picker)
    trainer.controls["C"].value, trainer.controls["dim"].value = 3.0, 20
    trainer.controls["method"].value = "tfidf"
    assert trainer.values()["C"] == 3.0 and trainer.values()["min_df"] == wb.Tfidf.min_df
    assert "Kept your C" in said(trainer) and "has no Dimensions" in said(trainer)
    trainer.controls["method"].value = "ae-scl"
    assert trainer.values()["dim"] == 20 and trainer.values()["learning_rate"] == wb.AESCL.learning_rate


def test_a_model_and_its_accuracy_do_not_outlive_the_pair(picker):
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = "tfidf"
    trainer.button.click()
    swap(picker, press=False)
    assert trainer.model is None and "accuracy" not in said(trainer) and f"now {BACKWARD}" in said(trainer)
    trainer.button.click()
    assert f"on {BACKWARD}" in said(trainer)


def test_a_setting_that_was_lowered_is_said(picker):
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = "scl-mi"
    trainer.button.click()
    assert "fewer than the 500 pivots" in said(trainer) and not problems(trainer)


@pytest.mark.parametrize("make", ["phase_trainer", "erasure_demo", "cell_recomputer"])
def test_every_button_draws_its_result(picker, make):
    panel = parts(getattr(widgets, make)(picker), Panel)[0]
    if make == "cell_recomputer":  # the standard grid asks for more pivots than the synthetic pair has
        panel.controls["method"].value = "no-da"
    panel.button.click()
    assert len(tables(panel)) == 1 and not problems(panel)


# Tables


def test_search_sort_and_pages_cover_every_row():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"text": rng.choice(["a Blender", "a book"], 4321), "score": rng.random(4321)})
    table, seen = Table(frame), []
    table.query, table.order = "blender", ["score", False]
    expected = frame[frame.text == "a Blender"].sort_values("score", ascending=False).index.tolist()
    for page in range(table.view["last"] + 1):
        table.page = page
        seen += table.view["positions"]
    assert seen == expected and len(expected) > 20 * PAGE
    assert table.view["count"].startswith(f"{len(expected):,} of 4,321 rows match.")


@pytest.mark.parametrize(("query", "found"), [("it", ["it"]), ("Don't", ["don t"]), ("!", ["!"]), ("zebra", [])])
def test_a_list_of_pivots_is_searched_by_its_ngrams_alone(query, found):
    table = Table(pd.DataFrame({"n-gram": ["great", "it", "don t", "!"], "leans": "positive"}))
    table.query = query
    assert [row[0] for row in table.view["rows"]] == found


def test_the_search_sort_and_selected_row_survive_a_redraw():
    def draw(low):
        frame = pd.DataFrame({"word": [f"w{n}" for n in range(low, 30)], "size": range(low, 30)})
        yield drill_down(frame, lambda row: [f"Reading {row['word']}."], "Click one.")

    panel = Panel(draw, {"low": slider("Low", 0, 0, 20)})
    table = tables(panel)[0]
    table.query, table.order, table.selected = "w1", ["size", False], 12
    for low, sentence in [(5, "Reading w12."), (15, "(w12) is not in this table"), (10, "Reading w12.")]:
        panel.controls["low"].value = low
        assert sentence in said(panel) and tables(panel)[0].view["rows"][0] == ["w19", "19"]


def test_a_shown_table_keeps_text_as_text(monkeypatch):
    shown = []
    monkeypatch.setattr("workbench.widgets.showing.display", shown.append)
    texts = ["<script>alert(1)</script>", "$x$ & 100%"]
    widgets.show(frame := pd.DataFrame({"<b>": texts}))
    for page in (shown[0].data, still(Panel(lambda: [frame]))):
        assert [cell.text for cell in BeautifulSoup(page, "html.parser").select("th, td")] == ["<b>", *texts]


# The explorers


def test_the_floor_reaches_the_failed_pivots(picker):
    explorer = widgets.pivot_explorer(picker)
    explorer.controls["floor"].value = 100
    assert tables(explorer)[-1].frame[["source texts", "target texts"]].min(axis=1).between(10, 99).any()


def test_a_typed_word_survives_a_change_of_model(picker):
    add_own(picker.pair)
    explorer = widgets.correspondences(picker)
    word = tables(explorer)[-1].frame["n-gram"][0]
    control(explorer, "word").value = word
    explorer.controls["method"].value = "few"
    assert control(explorer, "word").value == word and not problems(explorer)


EXPLORERS = ["pivot_explorer", "neighbour_explorer", "correspondences"]
EXPLORERS += ["class_gain_explorer", "cosine_explorer", "UmapExplorer"]
CHEAP = ["svm", "few", "more", "ae-scl", "no-da"]
VALUES = {"layout": ["pca"], "pooled": [False], "dim": [None], "number": [0, 7], "points": [300]}
VALUES |= {"moves": ["models", "seeds"]}


def move(rng, widget):
    """Give some control, at any depth, another value."""
    controls = [
        (name, one) for panel in parts(widget, Panel) if panel.main != () for name, one in panel.controls.items()
    ]
    name, one = rng.choice(controls)
    if name in VALUES:
        one.value = rng.choice(VALUES[name])
    elif isinstance(one, ModelMenu):
        taken = [menu.value for menu in parts(widget, ModelMenu)]
        one.value = rng.choice([value for _, value in one.options if value in CHEAP and value not in taken] or taken)
    elif isinstance(one, w.Dropdown):
        one.index = rng.randrange(len(one.options))
    elif isinstance(one, w.IntSlider):
        one.value = rng.randrange(one.min, one.max // 4, one.step)
    elif isinstance(one, w.Checkbox):
        one.value = not one.value
    elif isinstance(one, w.Text):
        one.value = rng.choice(["excellent", "awful"])


@pytest.mark.parametrize("make", EXPLORERS)
def test_after_random_changes_an_explorer_shows_what_its_code_computes_afresh(picker, make, monkeypatch):
    monkeypatch.setattr("workbench.widgets.parts.picture", lambda chart: w.Image())
    monkeypatch.setattr("workbench.analysis.projection.project", lambda vectors, *_: np.zeros((vectors.shape[0], 2)))
    add_own(picker.pair)
    rng, explorer, compared = random.Random(make), getattr(widgets, make)(picker), 0
    if make == "UmapExplorer":
        explorer.panel.controls["layout"].value = "pca"
    for step in range(9):
        swap(picker) if step in (2, 4) else move(rng, explorer)
        assert said(explorer).count(str(picker.pair)) and "Something went wrong" not in said(explorer)
        if step % 3 != 2:
            continue
        fresh = wb.Pair(picker.source.value, picker.target.value)
        for code in parts(explorer, Code):
            exec(code.text, found := {"pair": add_own(fresh) if picker.pair.own_names() else fresh})
            shown, expected = [table.frame for table in tables(explorer)], export.flat(found["table"])
            if make == "UmapExplorer":
                shown, expected = [explorer.atlas.table[["x", "y", "x0", "y0"]]], expected[["x", "y", "x0", "y0"]]
            assert any(frame.equals(expected.reset_index(drop=True)) for frame in shown), code.text
            compared += 1
    assert compared >= 2


def test_a_widget_takes_a_pair_on_every_use_and_not_only_on_the_first(pair):
    for _ in range(2):
        assert not problems(widgets.source_ranker(pair))
