"""What a widget shows, read without a browser."""

import html
import re

import ipywidgets as w

from workbench.widgets.panel import Panel
from workbench.widgets.parts import PROBLEM, Code, descendants
from workbench.widgets.table import Table


def parts(widget, kind):
    return [part for part in descendants(widget) if isinstance(part, kind)]


def said(widget):
    pages = [part.value for part in parts(widget, w.HTML) if not isinstance(part, Code)]
    return html.unescape(re.sub(r"(<[^>]*>\s*)+", " ", " ".join(pages)))


def problems(widget):
    return [said(part) for part in parts(widget, w.HTML) if PROBLEM in part.value]


def tables(widget):
    return parts(widget, Table)


def control(widget, name):
    """The one in the innermost panel that has it."""
    return [panel.controls[name] for panel in parts(widget, Panel) if name in panel.controls][-1]
