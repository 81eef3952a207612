import json
import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import workbench as wb
from workbench.widgets.parts import PROBLEM

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


# Importing the libraries takes longer than most notebooks do. So they share a kernel, and each gets a new workbench.
AFRESH = """
%reset -f
import sys
for name in [name for name in sys.modules if name.partition(".")[0] == "workbench"]:
    del sys.modules[name]
del sys, name
get_ipython().events.callbacks["post_run_cell"].clear()
"""


@pytest.mark.parametrize("paths", [NOTEBOOKS[:8], NOTEBOOKS[8:]], ids=["the paper", "the rest"])
def test_they_run_on_the_synthetic_pair_and_no_widget_shows_an_error(
    paths, synthetic_picked, tmp_path, encoder_folder, language_model_folder
):
    notebook = nbformat.read(paths[0], as_version=4)
    for path in paths[1:]:
        notebook.cells += [nbformat.v4.new_code_cell(AFRESH), *nbformat.read(path, as_version=4).cells]
    for cell in notebook.cells:
        if cell.source.startswith("encoder = "):  # the tests have no network
            cell.source = cell.source.replace(wb.AdaptedEncoder.model, encoder_folder)
            cell.source = cell.source.replace(wb.Prompted.model, language_model_folder)
        cell.source = cell.source.replace('"yes", "ham": "no"', '"good", "ham": "bad"')  # words that the tiny model has
    NotebookClient(notebook, timeout=600).execute(cwd=str(tmp_path), env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"})
    states = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"].values()
    sentences = [str(model["state"].get("value")) for model in states if model["model_name"] == "HTMLModel"]
    assert sum("Using synthetic/novels → synthetic/gadgets" in sentence for sentence in sentences) >= len(paths)
    assert "This cell was skipped" not in json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert [sentence for sentence in sentences if PROBLEM in sentence] == []


@every_notebook
def test_it_is_committed_small_executed_and_without_widgets(path):
    content = path.read_text(encoding="utf-8")
    assert len(content.encode()) < 1_000_000
    assert "image/png" in content and "vnd.jupyter.widget" not in content
    assert "## Exercises" in "".join(json.loads(content)["cells"][-1]["source"])


def prose(path):
    """Without the titles of other notebooks, which stand in links, in italics or in the table of contents."""
    cells = nbformat.read(path, as_version=4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.sub(r"(?m)^\|.*\.ipynb.*$|\[[^]]*\]\(\w+\.ipynb\)", "", text)


def test_each_term_of_the_glossary_is_defined_where_it_is_first_used():
    glossary = (NOTEBOOKS[0].parent.parent / "docs" / "glossary.md").read_text(encoding="utf-8")
    terms = re.findall(r"(?ms)^\*\*(.+?)\.\*\*.*?\((\d\d)\)\.$", glossary)
    assert len(terms) == glossary.count("\n**")
    texts = {path.name[:2]: prose(path) for path in NOTEBOOKS}
    for term, number in terms:
        pattern = re.compile(rf"\b{re.escape(term)}s?\b", 0 if term.isupper() else re.IGNORECASE)
        first = next(key for key, text in texts.items() if pattern.search(text))
        assert first == number, term
        assert any(pattern.fullmatch(bold) for bold in re.findall(r"\*\*(.+?)\*\*", texts[number])), term


@every_notebook
def test_it_opens_with_its_question_and_imports_only_the_package_of_ours(path):
    for part in ("**The question.**", "**You need**", "**It takes**", "## What you learned"):
        assert part in prose(path)
    assert "from workbench" not in path.read_text(encoding="utf-8")
