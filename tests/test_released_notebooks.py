"""Users' copies of released notebooks keep working. The fixtures are their code cells."""

from pathlib import Path

import nbformat
import pytest
from screen import problems

from workbench.widgets.panel import Panel

RELEASED = sorted((Path(__file__).parent / "fixtures").glob("notebooks-*/*.ipynb"))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_it_runs_and_no_widget_shows_an_error(path, synthetic_picked, monkeypatch):
    panels, names, start = [], {}, Panel.__init__
    monkeypatch.setattr(Panel, "__init__", lambda self, *a, **k: panels.append(self) or start(self, *a, **k))
    for cell in nbformat.read(path, as_version=4).cells:
        exec(cell.source, names)
    assert str(names["picker"].pair) == "synthetic/novels → synthetic/gadgets"
    assert panels and [text for panel in panels for text in problems(panel)] == []
