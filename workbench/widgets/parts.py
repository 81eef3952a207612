"""The pieces that panels are drawn with: sentences, tables and charts."""

import html
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as w
import pandas as pd
import traitlets as t
from IPython.display import HTML, Image, display

from workbench.charts import export
from workbench.widgets.save import save_buttons

HERE = Path(__file__).parent
MAX_ROWS, STATIC_ROWS = 2000, 80
MAX_CELL = 6000  # characters


def note(text: str, problem: bool = False) -> w.HTML:
    style = "line-height: 1.5; margin: 4px 0; max-width: 100ch;" + "color: var(--jp-error-color1);" * problem
    return w.HTML(f'<p class="mathjax_ignore tex2jax_ignore" style="{style}">{html.escape(text)}</p>')


def row(*children: w.Widget) -> w.Box:
    return w.Box(children, layout={"flex_flow": "row wrap", "align_items": "flex-start", "grid_gap": "2px 14px"})


class Table(anywidget.AnyWidget):
    """Sortable and searchable. If it is clickable, `selected` is the position of the clicked row."""

    _esm = (HERE / "table.js").read_text(encoding="utf-8")
    _css = (HERE / "table.css").read_text(encoding="utf-8")
    columns, rows, order, numeric = (t.Any().tag(sync=True) for _ in range(4))
    total, selected = t.Int().tag(sync=True), t.Int(-1).tag(sync=True)
    clickable = t.Bool().tag(sync=True)

    def __init__(self, frame: pd.DataFrame, clickable: bool = False) -> None:
        table = export.flat(frame).head(MAX_ROWS)
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
        keys = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(str))
        super().__init__(
            columns=list(map(str, table.columns)),
            rows=[[export.shown(value)[:MAX_CELL] for value in cells] for cells in table.itertuples(index=False)],
            order=keys.rank(method="min", na_option="top").to_numpy().tolist(),
            numeric=numeric,
            total=len(frame),
            clickable=clickable,
        )


def png(chart: Any) -> tuple[bytes, int]:
    """A sharp picture of a chart, and the width to show it at."""
    content = export.chart_bytes(chart, "png", size=None)
    return content, struct.unpack(">I", content[16:20])[0] // 2


def picture(chart: Any) -> w.Image:
    content, width = png(chart)
    return w.Image(value=content, width=width, layout={"max_width": "100%", "object_fit": "contain"})


def as_widget(thing: Any) -> w.Widget:
    """A sentence, a data frame, a chart, a widget, or a tuple of those to stand side by side."""
    if isinstance(thing, w.Widget):
        return thing
    if isinstance(thing, str):
        return note(thing)
    if isinstance(thing, tuple):
        return row(*map(as_widget, thing))
    body = Table(thing) if isinstance(thing, pd.DataFrame) else picture(thing)
    return w.VBox([body, save_buttons(thing)], layout={"max_width": "100%"})


def _page(frame: pd.DataFrame) -> str:
    """Numbers to the right and words to the left, in styles that an untrusted notebook keeps."""
    table = export.flat(frame)
    sides = ["right" if pd.api.types.is_numeric_dtype(kind) else "left" for kind in table.dtypes]

    def cell(tag: str, side: str, text: str) -> str:
        whole = ";white-space:nowrap" * (tag == "td" and len(text) < 24)
        return f'<{tag} style="text-align:{side}{whole}">{html.escape(text[:MAX_CELL])}</{tag}>'

    def line(tag: str, values: Iterable[Any]) -> str:
        return f"<tr>{''.join(cell(tag, side, export.shown(v)) for side, v in zip(sides, values, strict=True))}</tr>"

    body = "".join(line("td", values) for values in table.head(STATIC_ROWS).itertuples(index=False))
    rest = f"<p>Showing {min(len(table), STATIC_ROWS)} of {len(table):,} rows.</p>" * (
        not 0 < len(table) <= STATIC_ROWS
    )
    return f"<table><thead>{line('th', table.columns)}</thead><tbody>{body}</tbody></table>{rest}"


def show(*things: Any) -> None:
    """Sentences, charts and tables as plain outputs, which outlive the kernel, with buttons for saving."""
    for thing in things:
        if isinstance(thing, str | pd.DataFrame):
            page = f"<p>{html.escape(thing)}</p>" if isinstance(thing, str) else _page(thing)
            display(HTML(f'<div class="mathjax_ignore tex2jax_ignore">{page}</div>'))
        else:
            content, width = png(thing)
            display(Image(content, width=width))
        if not isinstance(thing, str):
            display(save_buttons(thing))
