"""Charts as SVG, PDF and PNG at the size of a venue, and tables in four formats. Nothing here needs a network."""

import math
import os
import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
import vl_convert

from workbench.charts import theme
from workbench.charts.theme import Chart
from workbench.export import greyscale as grey
from workbench.export import layout, specs, spreadsheets
from workbench.export.sizes import POINTS_PER_PIXEL, SIZES, points
from workbench.export.tables import TABLE_FORMATS, flat, shown, table_bytes
from workbench.storage.writing import write_atomically

__all__ = ["SIZES", "TABLE_FORMATS", "flat", "shown", "table_bytes"]

CHART_FORMATS = ("svg", "pdf", "png", "csv")
SMALLEST = 7  # points: no text in a saved chart is smaller
SLIDE_ZOOM, SLIDE_PLOT = 2.0, 200  # a slide has type of 15 points, and room for a plot of this many pixels in height


def _specification(chart: Chart) -> specs.Spec:
    if not isinstance(chart, alt.TopLevelMixin | dict):
        raise TypeError(f"This is a {type(chart).__name__}, not an Altair chart. For a table, use save_table.")
    with alt.data_transformers.enable("default", max_rows=None):
        spec = theme.printable(chart if isinstance(chart, dict) else chart.to_dict(validate=False))
    specs.hand_down(spec)
    if any("url" in (node.get("data") or {}) for node in specs.nodes(spec)):
        raise ValueError("This chart reads its data from a file or an address. Give it a data frame instead.")
    return spec


def _rows(layers: list[specs.Layer]) -> list[specs.Spec]:
    """A plot's largest table, and any further rows of its kind, such as the texts typed onto a map."""
    rows = max((layer.rows for layer in layers), key=lambda rows: sum(map(len, rows)))
    known = set(map(repr, rows))
    alike = (row for layer in layers for row in layer.rows if rows and row.keys() == rows[0].keys())
    return rows + list({repr(row): row for row in alike if repr(row) not in known}.values())


def chart_data(chart: Chart) -> pd.DataFrame:
    """The rows that a chart draws. If its plots draw different ones, the column `plot` numbers them."""
    spec = _specification(chart)
    found = [_rows(specs.layers(plot, spec.get("datasets", {}))) for plot in specs.plots(spec)]
    tables = {number: pd.DataFrame(rows) for number, rows in enumerate(found, 1) if rows not in found[: number - 1]}
    return pd.concat(tables, names=["plot"]).reset_index(0).reset_index(drop=True) if len(tables) > 1 else tables[1]


def _untitle(node: specs.Spec) -> None:
    """Take off the outermost titles. Those below them name panels, and stay."""
    if not node.pop("title", None):
        for part in specs.parts(node):
            _untitle(part)


def _enlarge_text(settings: Any, least: float) -> None:
    for key, value in settings.items() if isinstance(settings, dict) else enumerate(settings):
        if isinstance(value, dict | list):
            _enlarge_text(value, least)
        elif isinstance(value, int | float) and str(key).lower().endswith("fontsize"):
            settings[key] = max(value, least)


def _legible(spec: specs.Spec, config: specs.Spec) -> None:
    """Raise every size of type that is under `SMALLEST`."""
    least = math.ceil(10 * SMALLEST / POINTS_PER_PIXEL) / 10
    _enlarge_text([spec, config], least)
    for layer in (layer for layer in specs.layers(spec, {}) if layer.mark["type"] == "text"):
        for holder, key in ((layer.mark, "size"), (layer.encoding.get("size", {}), "value")):
            if isinstance(holder.get(key), int | float):
                holder[key] = max(holder[key], least)


def _lighter(svg: str) -> str:
    """The same picture, for a far smaller PDF: there each translucent shape is an object, so discs go in batches."""
    disc = r'<path transform="translate\(([^,]+),([^)]+)\)" d="M([\d.]+),0A[^"]*" fill="([^"]*)" '
    disc += r'stroke-width="2" opacity="([^"]*)"/>'

    def batch(run: re.Match[str]) -> str:
        paths: dict[tuple, str] = defaultdict(str)
        for x, y, *style in re.findall(disc, run[0]):
            paths[tuple(style)] += f"M{float(x):.2f},{float(y):.2f}h0.01"  # the round end of a line is a disc
        return "".join(
            f'<path d="{path}" stroke-linecap="round" stroke-width="{2 * float(radius):g}" stroke="{paint}" '
            f'stroke-opacity="{opacity}"/>'
            for (radius, paint, opacity), path in paths.items()
        )

    svg = re.sub(f"(?:{disc}){{60}}", batch, svg)
    return re.sub(r'(<path (?:(?!-opacity)[^>])*) opacity=("[^"]*")', r"\1 fill-opacity=\2 stroke-opacity=\2", svg)


def _framed(svg: str, view: float, width: float, background: str) -> str:
    """The picture in the middle of a view `view` pixels wide, which is shown `width` wide."""
    taken, height = layout.dimensions(svg)
    left = (taken - view) / 2
    frame = f'width="{width:g}" height="{height * width / view:g}" viewBox="{left:g} 0 {view:g} {height:g}">'
    paper = f'<rect x="{left:g}" width="{view:g}" height="{height:g}" fill="{background}"/>'
    return re.sub(r'width="[^>]*>(<rect [^>]*>)?', lambda old: frame + paper * bool(old[1]), svg, count=1)


def chart_bytes(
    chart: Chart,
    kind: str,
    size: str | float | None = "column",
    *,
    title: bool = True,
    font: str | None = None,
    greyscale: bool = False,
) -> bytes:
    """What `save_chart` writes. `size=None` leaves the chart as large as it is on screen."""
    if kind not in CHART_FORMATS:
        raise ValueError(f"Charts save as {', '.join(CHART_FORMATS)}, not {kind!r}. Change the file's extension.")
    if font and font not in theme.FONTS:
        raise ValueError(f"font must be {' or '.join(map(repr, theme.FONTS))}, not {font!r}.")
    if kind == "csv":
        return table_bytes(chart_data(chart), "csv")
    zoom = SLIDE_ZOOM if size == "slide" else 1.0
    width = None if size is None else points(size) / POINTS_PER_PIXEL
    spec = _specification(chart)
    config = theme.configuration(spec, 10 if width else 11) | {"aria": False}  # its labels would quote the texts
    config |= {"padding": 2} if width else {}
    datasets = spec.pop("datasets", {})
    for key in ("autosize", "padding") if width else ():
        spec.pop(key, None)
    _legible(spec, config)
    if not title:
        _untitle(spec)
    if greyscale:
        grey.restyle(spec, datasets)
    layout.separate_colours(spec, datasets)
    if font:
        config = _without_fonts(config) | {"font": theme.FONTS[font]}
    tallest = SLIDE_PLOT if size == "slide" else math.inf
    svg = layout.fitted(spec, layout.Attempt(config, datasets, width and width / zoom, tallest))
    width = width or layout.dimensions(svg)[0]
    shown_width = width * POINTS_PER_PIXEL if kind == "pdf" else round(width)
    svg = _framed(svg, width / zoom, shown_width, spec.get("background", config["background"]))
    svg = grey.drained(svg) if greyscale else svg
    if kind == "png":
        sharpness = 4 / zoom if size else 2  # device pixels for each pixel
        return vl_convert.svg_to_png(svg, scale=POINTS_PER_PIXEL, ppi=96 * sharpness)
    if kind == "pdf":  # it uses nothing from after version 1.5, and pdflatex warns of any later one
        return vl_convert.svg_to_pdf(_lighter(svg)).replace(b"%PDF-1.7", b"%PDF-1.5", 1)
    return svg.encode()


def _without_fonts(config: specs.Spec) -> specs.Spec:
    kept = {key: value for key, value in config.items() if not key.lower().endswith("font")}
    return {key: _without_fonts(value) if isinstance(value, dict) else value for key, value in kept.items()}


def save_chart(
    chart: Chart,
    path: str | os.PathLike,
    size: str | float | None = None,
    *,
    title: bool = True,
    font: str | None = None,
    greyscale: bool = False,
) -> None:
    """Write any Altair chart as SVG, PDF or PNG, or its data as CSV, by the file's extension.

    `size` is the width of the whole file: a name in `SIZES`, a length such as "3.3in", or a number of centimetres.
    With no size a chart keeps a width that you set, and otherwise fills a "column". `font` is "sans" or "serif".
    """
    if size is None and not any(type(p.get("width")) in (int, float) for p in specs.plots(_specification(chart))):
        size = "column"
    content = chart_bytes(chart, Path(path).suffix[1:].lower(), size, title=title, font=font, greyscale=greyscale)
    write_atomically(Path(path), content)


def save_table(
    table: pd.DataFrame, path: str | os.PathLike, size: str | float = "acl-page", *, exact: bool = False
) -> None:
    """Write a table in the format of the file's extension. Text stays text in each.

    Parameters
    ----------
    table : DataFrame
    path : str or Path
        Ending in .csv, .xlsx, .md or .tex.
    size : str or float
        The width that LaTeX is set to fit, as in `save_chart`.
    exact : bool
        CSV gets an apostrophe before a text that a spreadsheet would run as a formula, unless this is True.

    A warning says so whenever the file differs from the table, as it also does where Excel cuts a very long cell.
    """
    kind = Path(path).suffix[1:].lower()
    write_atomically(Path(path), table_bytes(table, kind, size, exact=exact))
    difference = spreadsheets.caveat(table, kind, exact)
    if difference:
        warnings.warn(difference.replace("exact CSV", "exact=True"), stacklevel=2)
