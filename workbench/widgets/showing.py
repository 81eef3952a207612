"""Plain outputs, which outlive the kernel, and say which pair they are of."""

import html
from typing import Any

import ipywidgets as w
import pandas as pd
from IPython.display import HTML, Image, display

from workbench.export.saving import flat
from workbench.widgets import privacy
from workbench.widgets.kernel import Notebook
from workbench.widgets.parts import PLAIN, png, static_table
from workbench.widgets.save import save_buttons
from workbench.widgets.stills import Live, display_live
from workbench.widgets.table import Table

ROWS = 80


def _say(page: str) -> None:
    display(HTML(f'<div class="{PLAIN}">{page}</div>'))


def _caption(text: str) -> str:
    if not text:
        return ""
    return privacy.savable_html(f'<p style="margin: 4px 0;"><b>{html.escape(text)}</b></p>')


def _show_table(table: pd.DataFrame, title: str) -> None:
    """One with the user's own texts is a widget, so that the saved notebook holds its figures alone."""
    legend = f"<p>{html.escape(table.attrs['legend'])}</p>" if "legend" in table.attrs else ""
    if privacy.savable_table(flat(table)).shape == flat(table).shape:
        _say(_caption(title) + static_table(table, ROWS) + legend)
    else:
        display(Live([w.HTML(_caption(title)), Table(table)]))


def show(*things: Any) -> None:
    """Sentences, charts and tables, with buttons for saving. One is marked when the picker moves to another pair."""
    for thing in things:
        if isinstance(thing, str):
            _say(f"<p>{html.escape(thing)}</p>")
            continue
        is_table = isinstance(thing, pd.DataFrame)
        said = str(thing.attrs.get("about", "") if is_table else getattr(thing.title, "text", thing.title))
        pair = Notebook.picker.pair_behind(said) if Notebook.picker else ""
        if is_table:
            _show_table(thing, said if pair in said else f"{said}, {pair}".lstrip(", "))
        else:
            content, width = png(thing)
            if pair not in said:
                _say(_caption(pair))
            display(Image(content, width=width))
        display_live(w.VBox([*([Notebook.picker.stamp(pair)] if pair else []), save_buttons(thing)]))
