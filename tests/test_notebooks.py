import json
from pathlib import Path

import ipywidgets as w
import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient

import workbench as wb
from workbench import widgets
from workbench.experiments.choice import remember_pair
from workbench.widgets.panel import Panel

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
PROBLEM = "jp-error-color1"  # the colour of an error shown in a widget


@every_notebook
def test_it_runs_on_the_synthetic_pair_and_no_widget_shows_an_error(path, synthetic_picked, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path))
    states = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    sentences = [str(model["state"].get("value")) for model in states if model["model_name"] == "HTMLModel"]
    assert any("Using synthetic/novels → synthetic/gadgets" in sentence for sentence in sentences)
    assert [sentence for sentence in sentences if PROBLEM in sentence] == []


@every_notebook
def test_it_is_committed_small_executed_and_without_widgets(path):
    content = path.read_text(encoding="utf-8")
    assert len(content.encode()) < 1_000_000
    assert "image/png" in content and "vnd.jupyter.widget" not in content
    assert "## Exercises" in "".join(json.loads(content)["cells"][-1]["source"])


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def said(widget):
    return " ".join(part.value for part in descendants(widget) if isinstance(part, w.HTML))


@pytest.mark.parametrize(
    "make", ["trainer", "phase_trainer", "erasure_demo", "cell_recomputer", "adapter", "source_ranker"]
)
def test_every_button_draws_its_result_each_time(make, synthetic_picked):
    widget = getattr(widgets, make)(widgets.pair_picker())
    panel = next(part for part in descendants(widget) if isinstance(part, Panel))
    if make == "cell_recomputer":  # the standard grid asks for more pivots than the synthetic pair has
        panel.controls["method"].value = "msda"
    counts = []
    for _ in range(2):
        panel.button.click()
        counts.append(len(list(descendants(panel.body))))
    assert counts[0] == counts[1] > 3
    assert PROBLEM not in said(panel).replace(f'{PROBLEM});">The pool of', "")


def test_the_importer_names_the_box_to_fill_in(synthetic_picked, tmp_path):
    (tmp_path / "a.csv").write_text("text,label,class\nfine,1,a\npoor,0,b\n")
    panel = widgets.importer(widgets.pair_picker(), "source")
    panel.controls["path"].value = str(tmp_path / "a.csv")
    assert "with the “Label column” box." in said(panel)
    panel.controls["label"].value = "class"
    assert PROBLEM not in said(panel)


def test_a_button_trains_on_the_pair_in_the_menus(synthetic_picked):
    picker = widgets.pair_picker()
    trainer = widgets.trainer(picker)
    trainer.controls["method"].value = "tfidf"
    picker.source.value, picker.target.value = picker.target.value, picker.source.value
    trainer.button.click()
    assert "on synthetic/gadgets → synthetic/novels" in said(trainer)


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


def test_a_shown_table_keeps_text_as_text(monkeypatch):
    shown = []
    monkeypatch.setattr("workbench.widgets.parts.display", shown.append)
    texts = ["<script>alert(1)</script>", "$x$ & 100%"]
    widgets.show(pd.DataFrame({"<b>": texts}))
    assert [cell.text for cell in BeautifulSoup(shown[0].data, "html.parser").select("th, td")] == ["<b>", *texts]


def test_a_domain_kept_later_can_be_ranked_as_a_source(synthetic_picked):
    picker = widgets.pair_picker()
    ranker = widgets.source_ranker(picker)
    picker.source.options = [*picker.source.options, "mine"]
    assert "mine" in ranker.controls["others"].options


def test_an_error_shows_as_a_sentence_and_the_pair_stays(synthetic_picked):
    picker = widgets.pair_picker()
    picker.target.value = picker.source.value
    picker.panel.button.click()
    assert "the same domain" in said(picker)
    assert picker.pair.target.name == "synthetic/gadgets"
