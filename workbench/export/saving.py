"""Charts as SVG, PDF and PNG at the size of a venue, and tables in four formats. Nothing here needs a network."""

import math
import os
import re
import warnings
from collections import defaultdict
from pathlib import Path

import altair as alt
import pandas as pd
import vl_convert

from workbench.charts import theme
from workbench.charts.theme import Chart, Spec, within
from workbench.export import greyscale as grey
from workbench.export import layout, spreadsheets
from workbench.export.tables import POINTS_PER_PIXEL, points, table_bytes
from workbench.export.tables import SIZES as SIZES
from workbench.export.tables import TABLE_FORMATS as TABLE_FORMATS
from workbench.export.tables import flat as flat
from workbench.export.tables import shown as shown
from workbench.storage.writing import write_atomically

CHART_FORMATS = ("svg", "pdf", "png", "csv")
SMALLEST = 9.4  # pixels, which is just over 7 points: no text in a saved chart is smaller
SLIDE_ZOOM, SLIDE_PLOT = 2.0, 200  # a slide has type of 15 points, and room for a plot of this many pixels in height


def _specification(chart: Chart, size: int = 11) -> tuple[Spec, Spec]:
    """The chart with its look, and its tables by name."""
    if not isinstance(chart, alt.TopLevelMixin):
        raise TypeError(f"This is a {type(chart).__name__}, not an Altair chart. For a table, use save_table.")
    with alt.data_transformers.enable("default", max_rows=None):
        spec = theme.printable(theme.styled(chart, size).to_dict(validate=False))
    datasets = spec.pop("datasets", {})
    layout.simplify(spec, datasets)
    return spec, datasets


def chart_data(chart: Chart) -> pd.DataFrame:
    """The rows that a chart draws. If its plots draw different ones, the column `plot` numbers them."""
    spec, datasets = _specification(chart)
    tables: dict[str, pd.DataFrame] = {}  # each distinct one, by its content
    for number, plot in enumerate(layout.plots(spec), 1):
        for layer in layout.layers(plot):
            table = pd.DataFrame(datasets.get(layer["table"])).filter(regex="^(?!wb_)").dropna(how="all")
            tables.setdefault(table.to_csv(), pd.concat({number: table}, names=["plot"]))
    rows = pd.concat(tables.values())
    return rows.reset_index("plot", drop=rows.index.unique("plot").size == 1).reset_index(drop=True)


def _set_type(spec: Spec, font: str | None) -> None:
    """Raise every size of type that is under `SMALLEST`, and put any `font` in the place of all others."""
    texts = [[one["mark"], one["encoding"].get("size")] for one in layout.layers(spec) if one["mark"]["type"] == "text"]
    for thing, keys in [(spec, ".*[fF]ontSize"), (texts, "size|value")]:
        for settings in within(thing):
            for key, value in settings.items():
                if re.fullmatch(keys, key) and isinstance(value, int | float):
                    settings[key] = max(value, SMALLEST)
                elif font and key.lower().endswith("font"):
                    settings[key] = theme.FONTS[font]


def lighter(svg: str) -> str:
    """The same picture, as a far smaller PDF and a far quicker PNG. In those, each shape with an `opacity` is a layer
    of its own, so it goes to the fill and the stroke instead, and discs go in batches.
    """
    disc = r'<path transform="translate\(([^,]+),([^)]+)\)" d="M([\d.]+),0A[^"]*" fill="([^"]*)" '
    disc += r'stroke-width="2" opacity="([^"]*)"/>'

    def batch(run: re.Match[str]) -> str:
        paths: dict[tuple, str] = defaultdict(str)
        for x, y, *style in re.findall(disc, run[0]):
            paths[tuple(style)] += f"M{float(x):.2f},{float(y):.2f}h0.01"  # the round end of a line is a disc
        return "".join(
            f'<path d="{path}" stroke-linecap="round" stroke-width="{2 * float(radius)}" stroke="{paint}" '
            f'stroke-opacity="{opacity}"/>'
            for (radius, paint, opacity), path in paths.items()
        )

    svg = re.sub(f"(?:{disc}){{60}}", batch, svg)
    return re.sub(r'(<path (?:(?!-opacity)[^>])*) opacity=("[^"]*")', r"\1 fill-opacity=\2 stroke-opacity=\2", svg)


def _framed(svg: str, view: float, width: float) -> str:
    """The picture in a view `view` pixels wide, which its paper fills, and which is shown `width` wide."""
    height = layout.dimensions(svg)[1]
    frame = f'width="{width:g}" height="{height * width / view:g}" viewBox="0 0 {view:g} {height:g}">'
    svg = re.sub('width="[^>]*>', frame, svg, count=1)
    return re.sub('<rect width="[^"]*', '<rect width="100%', svg, count=1)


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
    zoom = SLIDE_ZOOM if size == "slide" else 1
    width = 0 if size is None else points(size) / POINTS_PER_PIXEL
    spec, datasets = _specification(chart, 10 if width else 11)
    _set_type(spec, font)
    if width:
        spec |= {"padding": layout.PADDING, "autosize": "pad"}
    if not title and not spec.pop("title", None):  # then it has panels, which keep their names
        for part in layout.parts(spec):
            part.get("title", {}).pop("subtitle", None)
    if greyscale:
        grey.restyle(spec)
    config = spec.pop("config") | {"aria": False}  # its labels would quote the texts
    svg = layout.Page(config, datasets, width / zoom, SLIDE_PLOT if zoom > 1 else math.inf).fitted(spec)
    width = width or layout.dimensions(svg)[0]
    svg = _framed(svg, width / zoom, width * POINTS_PER_PIXEL if kind == "pdf" else round(width))
    svg = grey.drained(svg) if greyscale else svg
    if kind == "png":
        sharpness = 4 / zoom if size else 2  # device pixels for each pixel
        return vl_convert.svg_to_png(lighter(svg), scale=POINTS_PER_PIXEL, ppi=96 * sharpness)
    if kind == "pdf":  # it uses nothing from after version 1.5, and pdflatex warns of any later one
        return vl_convert.svg_to_pdf(lighter(svg)).replace(b"%PDF-1.7", b"%PDF-1.5", 1)
    return svg.encode()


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
    if size is None and not any(map(layout.has_own_width, within(chart))):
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
