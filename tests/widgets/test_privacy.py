"""What a saved notebook holds of a user's own file."""

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import workbench as wb
from workbench.corpora.catalogue import Seen

CELLS = [
    "import workbench as wb",
    'pair = wb.Pair(wb.read_domain("source.csv"), wb.read_domain("target.csv", pool=0.5))',
    'wb.widgets.show(pair.with_columns(wb.explain_gain(pair, "tfidf", "no-da").fixed), pair.target.texts[0])',
    'wb.widgets.show(wb.figures.slices(wb.slices(pair, "tfidf", "no-da", by="mail")))',
    "wb.widgets.pivot_explorer(pair)",
    "wb.widgets.lexicon_explorer(pair)",
    "wb.widgets.explainer(pair)",
]


def test_no_planted_word_and_no_picture_is_saved_unless_that_was_asked_for(domains, tmp_path):
    for name, domain in zip(("source", "target"), domains, strict=True):
        texts = [f"zanzibar {text}" for text in domain.texts]
        pd.DataFrame({"text": texts, "label": domain.labels, "mail": "ann@zanzibar"}).to_csv(tmp_path / f"{name}.csv")
    sources = [*CELLS, f"wb.widgets.keep_texts()\n{CELLS[2]}\n{CELLS[3]}"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=300, store_widget_state=False).execute(cwd=str(tmp_path))
    for sign in ("zanzibar", "image/"):
        assert [sign in str(cell) for cell in notebook.cells] == [False] * len(CELLS) + [True]


@pytest.mark.parametrize("way", ["read", "kept", "labelled"])
def test_every_way_in_for_a_users_texts_is_noticed_without_a_pair(way, home):
    own = wb.Domain("own", ["good tea", "cold soup"] * 10, ["a", "b"] * 10, ["fine cake"])
    wb.keep_domain(own)
    wb.load_domain("synthetic/novels")
    assert not Seen.own_data
    if way == "read":
        wb.read_domain(pd.DataFrame({"text": own.texts}))
    elif way == "kept":
        wb.load_domain("own")
    else:
        wb.LabelLoop("synthetic/novels", wb.Domain("own", [], [], [f"tea {n}" for n in range(300)]))
    assert Seen.own_data
