import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from workbench.widgets.parts import PROBLEM

NOTEBOOKS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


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
