"""Widgets end with their kernel. A still is a plain output that stays in the saved notebook in their place.

People commit and mail notebooks. So once a kernel has worked on a domain of the user's own, whatever the workbench
makes is shown in widgets alone, and has no still.
"""

import html
from typing import Any, ClassVar

import ipywidgets as w
from IPython.display import DisplayHandle, display

from workbench.corpora.catalogue import Seen
from workbench.features.text import excerpt
from workbench.widgets.parts import PLAIN, descendants, paragraph, static_table
from workbench.widgets.table import Table

STILL = "wb-still"  # its class in HTML
VIEW = "application/vnd.jupyter.widget-view+json"
ROWS = 8
NOT_SAVED = "<p><i>This output may hold your own data, so it is not saved. Run the cell to see it.</i></p>"


def keep_texts(keep: bool = True) -> None:
    """Let the saved notebook hold what is made from your own domains, from now on. By default it holds none of it."""
    Live.keeps_texts = keep


def is_private() -> bool:
    return Seen.own_data and not Live.keeps_texts


def display_live(widget: w.Widget) -> None:
    """With no text to stand for it, which would be its Python repr."""
    display({VIEW: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}, "text/plain": ""}, raw=True)


def reading(control: Any) -> str:
    """A control as "Name: value". It is empty for one that is hidden, has no name or holds more than a few words."""
    value = getattr(control, "label", None) or getattr(control, "value", None)
    parts = value if isinstance(value, tuple) else (value,)
    if not getattr(control, "description", "") or not all(isinstance(part, str | int | float) for part in parts):
        return ""
    if control.layout.display == "none":
        return ""
    if isinstance(value, bool):
        return f"{control.description}: {'yes' if value else 'no'}"
    words = ", ".join(map(str, parts)) or "none"
    return f"{control.description}: {excerpt(words, 80)}"


def still(widget: Any) -> str:
    """A widget as HTML. Only sentences, pictures, tables and settings are in it, and what has a `still` method."""
    if getattr(getattr(widget, "layout", None), "display", None) == "none":
        return ""
    if hasattr(widget, "still"):
        return widget.still()
    if isinstance(widget, w.Box):
        return f"<div>{''.join(map(still, widget.children))}</div>"
    if isinstance(widget, w.HTML):
        return widget.value
    if isinstance(widget, Table):
        search = paragraph(f"The rows that have “{widget.query.strip()}”:") if widget.query.strip() else ""
        return search + static_table(widget.frame.iloc[widget.found()], ROWS)
    text = reading(widget)
    return f'<span style="margin-right: 1.5em;">{html.escape(text)}</span> ' if text else ""


class Unsaved(w.VBox):
    """Its children show texts of a corpus, and have no still."""

    def still(self) -> str:
        return ""


class Live(w.VBox):
    """As a cell's output it is followed by its still, which it hides for as long as it is alive."""

    displayed: ClassVar[list[tuple["Live", DisplayHandle]]] = []
    keeps_texts: ClassVar[bool] = False

    def _still(self) -> dict[str, str]:
        page = NOT_SAVED if is_private() else still(self)
        return {"text/html": f'<div class="{STILL} {STILL}-{self.model_id} {PLAIN}">{page}</div>'}

    def _ipython_display_(self) -> None:
        mine = f".{STILL}-{self.model_id}"
        handle = DisplayHandle()
        hiding = f"<style>{mine}, .jp-OutputArea-child:has({mine}) {{ display: none !important; }}</style>"
        display_live(w.VBox([w.HTML(hiding, layout={"display": "none"}), self]))
        handle.display(self._still(), raw=True)
        self.displayed.append((self, handle))

    def update_stills(self) -> None:
        """Those of the outputs that hold this widget."""
        for output, handle in self.displayed:
            if any(part is self for part in descendants(output)):
                handle.update(output._still(), raw=True)
