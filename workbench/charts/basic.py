"""What all the figures are made of: bars, dots and lines, and the two calls that make a figure the author's own.

A figure's table keeps its columns, and gains some that start with `wb_`, which are what its marks read: `wb_series`
is the name that has a colour, and `wb_row` the name on an axis. So one function can rename, recolour and reorder any
figure. What its layers share is set on the figure itself, where Altair's `encode` replaces it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_lowercase

import altair as alt
import numpy as np
import pandas as pd
import regex

from workbench.charts.theme import (
    LEGENDS,
    SCREEN,
    SHAPES,
    TITLES,
    Chart,
    Spec,
    as_written,
    channels,
    keep_colours_apart,
    printable,
    series_scales,
    shades,
    titles,
    within,
)

WIDTH = 440
HEIGHT = 260
ROW = 16  # pixels for each bar or dot
LINE = 13  # for a line of text
CROSS = "M-1,-1L1,1M-1,1L1,-1"
DIFFERENCES = ("difference", "gain", "change")  # a chart of such a column has a line at zero
ZERO_LINE = {"gridColor": {"expr": "datum.value ? '#EEEEEE' : '#888888'"}}
NAMED = "^wb_(row|column|label)$"  # the columns that hold names, besides `wb_series`
SERIES = {"field": "wb_series", "type": "nominal"}
WHOLE_NAME = r"(?<![\w-])\L<names>(?![\w-])"
BLACK = alt.ColorValue("#111111")

Drawn = tuple[pd.DataFrame, float]  # a table with the places of its marks, and the height that they need
DRAWINGS: dict[str, Callable] = {}


def for_width(draw: Callable) -> str:
    """Register the part of a figure that depends on its width, and give the `description` by which a plot names it.

    `draw(table, width, height, font)` returns the table with the places and sizes of the marks, and the height that
    they need. It is called again, on the table that it returned, whenever the figure is shown or saved.
    """
    name = f"{draw.__module__}.{draw.__name__}"
    DRAWINGS[name] = draw
    return name


class Usual(int):
    """A width that we chose. Export changes it freely, and respects one that the user set."""


class Plot(alt.LayerChart):
    """Layers that share their channels. One that is added with `+` stands outside them, and keeps its own."""

    __add__ = __iadd__ = alt.TopLevelMixin.__add__


def layer(kind: str, *own: object, where: object = "true", **style: object) -> alt.Chart:
    """Marks for the rows `where` an expression holds. A style that mentions `datum.` is an expression too."""
    style = {key: {"expr": value} if "datum." in str(value) else value for key, value in style.items()}
    # Without `point`, a shared shape would put points on rules and bands too.
    return alt.Chart(mark={"type": kind, "point": False, **style}, transform=[{"filter": where}]).encode(*own)


def plot(
    table: pd.DataFrame,
    layers: list[Chart],
    *shared: object,
    height: int = HEIGHT,
    width: int = WIDTH,
    drawing: str = "",
) -> Chart:
    """One plot, of this size on screen. `drawing` is what `for_width` returned."""
    chart = Plot(table, layers, width=Usual(width), height=height, description=drawing).encode(*shared)
    _redraw(chart._kwds)
    return chart


def _redraw(view: Spec) -> None:
    """Draw a plot's `data` for the screen, if it is one of those that depend on their width."""
    draw = DRAWINGS.get(view["description"])
    if draw and len(view["data"]):
        view["data"], view["height"] = draw(view["data"], view["width"], view["height"], SCREEN)


def finish(chart: Chart, title: str, *subtitle: str) -> Chart:
    """The last step of every figure."""
    chart.title = alt.Title(printable([title]), subtitle=printable(list(filter(None, subtitle))) or alt.Undefined)
    return chart


def with_roles(table: pd.DataFrame, **roles: str) -> pd.DataFrame:
    """A printable copy, with a column `wb_series` for `series="class"` and so on. Methods have their titles there,
    and n-grams their apostrophes.
    """
    table = table.reset_index(drop=True)
    for name in {"method", "only right"} & set(table):
        table[name] = titles(table[name])
    for role, name in roles.items():
        if name not in table:
            raise ValueError(f"The table has no column {name!r}. It has {', '.join(map(repr, table))}.")
        column = as_written(table)[name]
        table[f"wb_{role}"] = column if role in ("x", "y") else column.map(str).astype(str)
    return printable(table).rename(columns=str)


def colour(names: Iterable[str], legend: bool = True) -> alt.Color:
    """The legend keeps the order of the names. An empty one is left out, because Vega draws it infinitely wide."""
    domain = list(dict.fromkeys(names))
    scale = {"domain": domain, "range": shades(domain)}
    return alt.Color(**SERIES, scale=scale, legend={"title": None} if legend and domain else None)


def shape(names: Iterable[str], shapes: Sequence[str] = SHAPES) -> alt.Shape:
    """To go with `colour`, for readers who cannot tell colours apart."""
    return alt.Shape(**SERIES, title=None, scale={"domain": list(dict.fromkeys(names)), "range": shapes})


def number(channel: type, field: str, title: str, axis: Mapping[str, object] = {}, **scale: object) -> object:
    """An x or y of numbers, with a little room at both ends. With `zero=True` it has zero, and a line there."""
    axis = {"tickCount": 4, **(ZERO_LINE if scale.get("zero") else {}), **axis}
    scale = {"zero": False, "nice": False, "padding": 8} | scale
    return channel(f"{field}:Q", title=printable(str(title)), axis=axis, scale=scale)


ROWS = alt.Y("wb_row:N", sort=None, title=None)


def _on_rows(table: pd.DataFrame, layers: list[Chart], value: str, x: object) -> Chart:
    """A row for each name in `wb_row`. If one has several series, they stand close together in it."""
    series = list(table.wb_series.unique())
    has_legend = any(table.wb_row != table.wb_series) and series != [value]  # or the axes say it all
    shared = [x, ROWS, colour(series, has_legend)]
    if has_legend:
        shared.append(shape(series))  # which only points take
    step = ROW
    if table.wb_row.duplicated().any():
        shared.append(alt.YOffset(**SERIES, scale={"domain": series}))
        step = 11 * (len(series) + 1)
    return plot(table, layers, *shared, height=step * table.wb_row.nunique() or ROW)


def bars(
    table: pd.DataFrame,
    label: str,
    value: str,
    by: str,
    title: str,
    axis: str | None = None,
    width: int = WIDTH,
    subtitle: str = "",
) -> Chart:
    """A bar for each row, in the table's order: named by the column `label`, as long as `value`, coloured by `by`.

    `axis` is the title of the axis, and `width` is in pixels.
    """
    table = with_roles(table, row=label, x=value, series=by)
    x = number(alt.X, "wb_x", axis or value, zero=True, padding=0, nice=True)
    chart = _on_rows(table, [layer("bar")], value, x)
    chart.width = Usual(width)
    return finish(chart, title, subtitle)


def dots(
    table: pd.DataFrame, label: str, value: str, by: str, title: str, subtitle: str = "", axis: str | None = None
) -> Chart:
    """A dot for each row: named by the column `label`, at `value`, and coloured by `by`.

    Columns `low` and `high` add an interval, and `published` a cross. `axis` is the title of the axis.
    """
    table = with_roles(table, row=label, x=value, series=by)
    if by == "method" != label and table.wb_row.nunique() == 1:  # then the models are named on the axis
        subtitle = f"{table.wb_row[0]}. {subtitle}".removesuffix(". ")
        table["wb_row"] = table.wb_series
    layers = [layer("point", size=55, opacity=1, filled=True)]
    if "low" in table:
        layers.append(layer("rule", alt.X("low:Q"), alt.X2("high:Q"), strokeWidth=2))
    if "published" in table and table.published.count():
        key = alt.StrokeDatum("published, with another unlabeled pool", scale={"range": ["black"]})
        layers.append(layer("point", alt.X("published:Q"), key, BLACK, alt.ShapeValue(CROSS), size=40, opacity=1))
    x = number(alt.X, "wb_x", axis or value, zero=value in DIFFERENCES)
    return finish(_on_rows(table, layers, value, x), title, subtitle)


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str,
    title: str,
    subtitle: str = "",
    axes: tuple[str, str] | None = None,
    log: bool = False,
    marks: pd.DataFrame | None = None,
) -> Chart:
    """A line for each value of the column `by`, through the mean of `y` at each `x`.

    The band runs from the column `low` to `high` or, without those, shows the standard error of several rows.
    `axes` are the titles of the axes, and `log` puts x on a logarithmic scale. Each row of `marks` is a dashed line at
    its `x`, or at its `y`, in the colour of its `by`.
    """
    groups = with_roles(table, x=x, y=y, series=by).dropna(subset="wb_y").groupby(["wb_series", "wb_x"], sort=False)
    means = groups.wb_y.agg(["mean", "sem"]).eval("low = mean - sem\nhigh = mean + sem")
    if {"low", "high"} <= set(table) - {x, y}:
        means = groups.agg(mean=("wb_y", "mean"), low=("low", "mean"), high=("high", "mean"))
    table = with_roles(means.reset_index(names=[by, x]), x=x, series=by)

    places = sorted(set(table.wb_x))
    series = list(table.wb_series)
    layers = [
        layer("line", point=len(places) <= 20 and {"size": 45}),
        layer("area", alt.Y("low:Q"), alt.Y2("high:Q"), opacity=0.15),
    ]
    if marks is not None:
        span = [alt.YValue(0), alt.Y2Value("height")] if x in marks else [alt.XValue(0), alt.X2Value("width")]
        layers.append(layer("rule", *span, strokeDash=[4, 3]))
        layers[-1].data = with_roles(marks.assign(wb_x=marks.get(x), mean=marks.get(y)), series=by)
        series += list(layers[-1].data.wb_series)
    across, up = axes or (x, y)
    ticks = {"values": places, "format": ",.6~g", "tickCount": 12} if len(places) <= 12 else {"grid": not log}
    x_axis = number(alt.X, "wb_x", across, ticks, type="log" if log else "linear")
    y_axis = number(alt.Y, "mean", up, zero=y in DIFFERENCES)
    return finish(plot(table, layers, x_axis, y_axis, colour(series), shape(series)), title, subtitle)


def scatter(table: pd.DataFrame, x: object, y: object, by: str, *under: Chart) -> Chart:
    """A point for each row, with a colour and a shape for each value of `by`, over any further layers.

    A column `wb_dodge` moves each so many pixels to the right, to part points that share an x.
    """
    table = with_roles(table, series=by)
    points = layer("point", shape(table.wb_series), size=50, filled=True, xOffset="datum.wb_dodge || 0")
    return plot(table, [*under, points], x, y, colour(table.wb_series))


def matrix(table: pd.DataFrame, row: str, column: str, value: str, form: str) -> Chart:
    """A `value` for each `row` and `column`, written in a cell that is the darker the larger it is."""
    table = with_roles(table, row=row, column=column).assign(wb_series=np.where(table[value] < 0, "loss", "gain"))
    shade = layer("rect", fillOpacity=f"0.6 * abs(datum.{value}) / {max(abs(table[value])) or 1}")
    numbers = layer("text", alt.Text(f"{value}:Q", format=form), BLACK)
    x = alt.X("wb_column:N", sort=None, title=column, axis={"labelAngle": 0})
    return plot(table, [shade, numbers], x, ROWS.title(row), colour(table.wb_series, False), height=130)


# The author's own


def _reorder(thing: object, ranks: dict[str, int], names: dict[str, str]) -> None:
    """Sort and rename the series. Each keeps its colour and its shape."""
    for scale in series_scales(thing, "yOffset", *LEGENDS):
        places = np.argsort([ranks.get(name, 0) for name in scale["domain"]], kind="stable")
        for key, values in scale.items():
            scale[key] = [values[place % len(values)] for place in places]
        scale["domain"] = [names.get(name, name) for name in scale["domain"]]


def restyle(
    chart: Chart, *, colours: Mapping[str, str] = {}, order: Sequence[str] = (), names: Mapping[str, str] = {}
) -> Chart:
    """A copy of any of these figures, or of several that are joined, with your colours, your order and your names.

    Each argument goes by the names that the figure shows now. A method's key, such as "ae-scl-sr", will do too.

    Parameters
    ----------
    colours : dict
        From a name that has a colour to any CSS colour.
    order : list
        The names that come first, in the legend and on the axes. The rest keep their order.
    names : dict
        From a name to the one to show instead, in the legend, on the axes and in the titles.
    """
    chart = chart.copy()
    views = [view for view in within(chart) if hasattr(view.get("data"), "wb_series")]
    coloured = {name for scale in series_scales(chart, "color", "stroke") for name in scale["domain"]}
    shown = coloured.union(*(view["data"].filter(regex=NAMED).stack().dropna() for view in views))

    def known(name: str, offered: set[str]) -> str:
        if name not in offered and TITLES[name] not in offered:
            raise ValueError(f"{name!r} is not among this figure's names for that: {sorted(offered)}.")
        return name if name in offered else TITLES[name]

    colours = {known(name, coloured): shade for name, shade in colours.items()}
    ranks = {known(name, shown): rank for rank, name in enumerate(order, -len(order))}
    names = {known(name, shown): printable(new) for name, new in names.items()}

    for scale in series_scales(chart, "color", "stroke"):
        scale["range"] = list(map(colours.get, scale["domain"], scale["range"]))
    _reorder(chart, ranks, names)
    for view in views:
        table = view["data"]
        series = table.wb_series
        for column in table.filter(regex=NAMED):
            is_word = table[column].isin(series) & (set(table[column]) != set(series))  # "positive", beside that class
            table = table.sort_values(column, key=lambda cells: cells.map(ranks), kind="stable")
            table[column] = table[column].where(is_word, table[column].replace(names))
        view["data"] = table.assign(wb_series=series.replace(names))
        _redraw(view)
    for view in within(chart):
        if names and isinstance(view.get("title"), alt.Title):
            text = heading(view["title"])
            view["title"].text = [regex.sub(WHOLE_NAME, lambda old: names[old[0]], text, names=names)]
    return chart


def panels(*charts: Chart, columns: int = 2) -> Chart:
    """Figures as the panels (a), (b), (c) of one, `columns` to a row, with their plots aligned.

    A name has one colour in all of them, and a colour one name. A legend that several share is shown once.
    """
    parts = [chart.copy() for chart in charts]
    # Colours that the author has chosen stay as they are.
    scales = [scale for scale in series_scales(parts, "color") if scale["range"] == shades(scale["domain"])]
    every = [name for scale in scales for name in scale["domain"]]
    palette = dict(zip(every, shades(every), strict=True))
    for scale in scales:
        scale["range"] = list(map(palette.get, scale["domain"]))
    _reorder(parts, {name: every.index(name) for name in every}, {})

    legends = [[channel["legend"] and channel["scale"] for channel in channels(part, "color")] for part in parts]
    for place, part in enumerate(parts):
        if legends[place] in legends[place + 1 :] and legends.count(legends[0]) < len(legends):
            for channel in channels(part, *LEGENDS):
                channel["legend"] = None
        subtitle = getattr(part.title, "subtitle", alt.Undefined)
        part.title = alt.Title([f"({ascii_lowercase[place]}) {heading(part.title)}"], subtitle=subtitle, frame="group")
        plots = [view for view in within(part) if isinstance(view.get("width"), Usual)]
        for view in plots:
            view["width"] = Usual(WIDTH / len(plots))
    joined = alt.concat(*parts, columns=columns)
    keep_colours_apart(joined._kwds)
    return joined


def heading(title: object) -> str:
    """Any chart's title, on one line."""
    text = getattr(title, "text", title)
    return " ".join(text) if isinstance(text, list) else text if isinstance(text, str) else ""
