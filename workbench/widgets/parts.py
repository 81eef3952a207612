"""The pieces that panels are drawn with: sentences, tables, charts and code."""

import asyncio
import base64
import html
import string
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.charts import basic
from workbench.charts.theme import Chart
from workbench.export import saving as export
from workbench.export.layout import dimensions
from workbench.export.tables import readable
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.notebook import Notebook
from workbench.widgets.save import save_buttons
from workbench.widgets.table import MAX_CELL, Table

PLAIN = "mathjax_ignore tex2jax_ignore"  # or MathJax would set what lies between two dollar signs
PROBLEM = "wb-problem"  # the class of an error's paragraph
# Each is mixed with the colour of the text around it, and so reads on any page, light or dark.
WARNING = "color: color-mix(in srgb, #E67300 70%, currentColor);"
ERROR = "color: color-mix(in srgb, #F03030 75%, currentColor);"
BOLD = "font-weight: bold;"
LINE = "line-height: 1.5; margin: 4px 0; max-width: 100ch;"


def paragraph(text: str, style: str = "") -> str:
    """As HTML, which is empty for an empty text."""
    if not text:
        return ""
    return f'<p class="{PLAIN}" style="{LINE} {style}">{html.escape(text)}</p>'


def note(text: str, problem: bool = False) -> w.HTML:
    """A sentence. A `problem` is an alert, which screen readers announce and the tests look for."""
    if not problem:
        return w.HTML(paragraph(text))
    style = f"{LINE} {ERROR}"
    return w.HTML(f'<p class="{PLAIN} {PROBLEM}" role="alert" style="{style}">{html.escape(text)}</p>')


def row(*children: w.Widget) -> w.Box:
    return w.Box(children, layout={"flex_flow": "row wrap", "align_items": "flex-start", "grid_gap": "2px 14px"})


def descendants(widget: w.Widget) -> Iterator[Any]:
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def close(widget: w.Widget) -> None:
    for part in list(descendants(widget)):
        part.close()


def pair_code(pair: Pair, *models: NamedModel) -> str:
    """The call that makes this pair with these models in another notebook. Empty if one call cannot."""
    needs_more = any(model.name in pair.models.added or model.code == "model" for model in models)
    if needs_more or not pair.has_names:
        return ""
    arguments = [repr(pair.source.name), repr(pair.target.name)]
    if pair.fold != 0:
        arguments.append(f"fold={pair.fold}")
    return f"wb.Pair({', '.join(arguments)})"


class Code(w.HTML):
    """The `text` of a cell that gives what a view shows. `lines` may use `wb`, `pair` and its `models`."""

    def __init__(self, pair: Pair | None, lines: str, *models: NamedModel) -> None:
        imports = [line for line in lines.splitlines() if line.startswith("from ")]
        rest = [line for line in lines.splitlines() if line not in imports]
        opening = [self._opening(pair, models)] if pair else []
        self.text = "\n".join(["import workbench as wb", *imports, *opening, *rest])
        style = "line-height: 1.4; margin: 2px 0; padding: 6px; user-select: all; "
        style += "white-space: pre-wrap; word-break: normal;"
        super().__init__(
            f'<details class="{PLAIN}"><summary>The same in code</summary>'
            f'<pre style="{style} background: #80808030;">{html.escape(self.text)}</pre></details>'
        )

    @staticmethod
    def _opening(pair: Pair, models: Iterable[NamedModel]) -> str:
        code = pair_code(pair, *models)
        if code:
            return f"pair = {code}"
        if Notebook.picker and Notebook.picker.chosen is pair:
            return f"pair = picker.pair  # {pair}, with the models that you added"
        return f"# pair is your {pair}"


def png(chart: Chart) -> tuple[bytes, int]:
    """A sharp picture of a chart for a cell's own output, and the width to show it at."""
    content = export.chart_bytes(chart, "png", size=None)
    return content, struct.unpack(">I", content[16:20])[0] // 2


def _start_the_renderer() -> None:
    """Its start takes several times as long as a chart, so a kernel does that while it waits for the next cell."""
    table = pd.DataFrame({"name": [string.ascii_letters + string.digits], "value": 1, "low": 0, "high": 2})
    png(basic.dots(table, "name", "value", "name", "A first chart"))


with suppress(RuntimeError):  # outside a kernel, no loop is running
    asyncio.get_running_loop().call_later(0.5, _start_the_renderer)


class Picture(w.Image):
    """A chart as SVG. The browser draws that at once, where making a PNG of it would double the wait."""

    def still(self) -> str:
        source = f"data:image/svg+xml;base64,{base64.b64encode(self.value).decode()}"
        return f'<img alt="A chart" width="{self.width}" src="{source}">'


def picture(chart: Chart) -> Picture:
    svg = export.lighter(export.chart_bytes(chart, "svg", size=None).decode())
    layout = {"max_width": "100%", "object_fit": "contain"}
    return Picture(value=svg.encode(), format="svg+xml", width=round(dimensions(svg)[0]), layout=layout)


def as_widget(thing: object) -> w.Widget:
    """A sentence, a data frame, a chart, a widget, or a tuple of those to stand side by side."""
    if isinstance(thing, w.Widget):
        return thing
    if isinstance(thing, str):
        return note(thing)
    if isinstance(thing, tuple):
        return row(*map(as_widget, thing))
    if not isinstance(thing, pd.DataFrame):
        return w.VBox([picture(thing), save_buttons(thing)], layout={"max_width": "100%"})
    legend = note(thing.attrs.get("legend", ""))
    return w.VBox([caption(thing), Table(thing), legend, save_buttons(thing)], layout={"max_width": "100%"})


def caption(table: pd.DataFrame) -> w.HTML:
    return w.HTML(paragraph(table.attrs.get("about", ""), "font-weight: bold; max-width: 70ch;"))


def static_table(frame: pd.DataFrame, rows: int) -> str:
    """Its first rows as HTML, with numbers to the right, in styles that an untrusted notebook keeps."""
    table = export.flat(readable(frame.head(rows)))
    sides = ["right" if pd.api.types.is_numeric_dtype(kind) else "left" for kind in table.dtypes]

    def cell(tag: str, side: str, text: str) -> str:
        wrapping = ";white-space:nowrap" if tag == "td" and len(text) < 24 else ""
        return f'<{tag} style="text-align:{side}{wrapping}">{html.escape(text[:MAX_CELL])}</{tag}>'

    def line(tag: str, values: Iterable[object]) -> str:
        return f"<tr>{''.join(cell(tag, side, export.shown(v)) for side, v in zip(sides, values, strict=True))}</tr>"

    body = "".join(line("td", values) for values in table.itertuples(index=False))
    rest = ""
    if not 0 < len(frame) <= rows:
        rest = f"<p>Showing {len(table)} of {len(frame):,} rows.</p>"
    return f"<table><thead>{line('th', table.columns)}</thead><tbody>{body}</tbody></table>{rest}"
