"""The few kinds of chart that all the figures are made of."""

import re

import altair as alt
import pandas as pd

from workbench.charts.theme import HEIGHT, WIDTH, Chart, colour, finish, printable, shape, titles

ROW = 18  # pixels for each bar or dot
FEW = 3  # series that colour alone tells apart; more also differ by shape
CROSS = "M-1,-1L1,1M-1,1L1,-1"
DIFFERENCES = ("difference", "gain", "change")  # a chart of such a column has a line at zero


def titled(table: pd.DataFrame) -> pd.DataFrame:
    """Methods by their printed names, and every category as text."""
    table = printable(table)
    for name in {"method", "only right"} & set(table):
        table[name] = titles(table[name])
    return table.astype(dict.fromkeys({"class", "leans"} & set(table), str))


def plain_fields(table: pd.DataFrame, *names: object) -> tuple[pd.DataFrame, list[str]]:
    """The table with only such column names as Vega takes literally, and what each of `names` is now called.

    Vega reads a dot or a bracket in a name as a path, and Altair a colon as a type.
    """
    renamed = {}
    for position, name in enumerate(table.columns):
        is_plain = isinstance(name, str) and re.fullmatch(r"[\w -]+", name) and printable(name) == name
        renamed[name] = name if is_plain else f"column {position}"
    missing = [name for name in names if name not in renamed]
    if missing:
        raise ValueError(f"The table has no column {missing[0]!r}. It has {', '.join(map(repr, table))}.")
    return table.set_axis(list(renamed.values()), axis=1), [renamed[name] for name in names]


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
    axis = printable(axis or str(value))
    table, (label, value, by) = plain_fields(titled(table), label, value, by)
    table = table.astype({by: str, label: str})
    if label != by:  # or the bars of one label would be stacked
        is_repeated = table[label].duplicated(keep=False)
        table[label] = table[label].mask(is_repeated, table[label] + " (" + table[by] + ")")
    chart = alt.Chart(table, width=width, height=ROW * max(len(table), 1)).mark_bar()
    x = alt.X(f"{value}:Q", title=axis, axis=alt.Axis(tickCount=5))
    y = alt.Y(f"{label}:N", sort=None, title=None)
    return finish(chart.encode(x, y, colour(by, table[by])), title, subtitle)


def dots(
    table: pd.DataFrame, label: str, value: str, by: str, title: str, subtitle: str = "", axis: str | None = None
) -> Chart:
    """A dot for each row: named by the column `label`, at `value`, and coloured by `by`.

    Columns `low` and `high` add an interval, and `published` a cross. `axis` is the title of the axis.
    """
    axis = printable(axis or str(value))
    table, (label, value, by) = plain_fields(titled(table), label, value, by)
    table = table.astype({by: str, label: str})
    if by == "method" != label and table[label].nunique() == 1:  # then the models are named on the axis
        subtitle = ". ".join(filter(None, [table[label].iloc[0], subtitle]))
        label = by

    n_series = table[by].nunique()
    y = alt.Y(f"{label}:N", sort=list(dict.fromkeys(table[label])), title=None)
    base = alt.Chart(table).encode(y)
    height = (ROW + 4) * len(table)
    if by != label and table[label].duplicated().any():  # the series of one label stand close together
        offset = alt.YOffset(f"{by}:N", sort=list(dict.fromkeys(table[by])))
        gap = 1 / (n_series + 1)
        y = y.axis(tickBand="extent", grid=True).scale(paddingInner=gap, paddingOuter=gap / 2)
        base = base.encode(y, offset)
        height = 12 * (n_series + 1) * table[label].nunique()
    says_nothing = by == label or table[by].eq(value).all()
    shade = colour(by, table[by], legend=not says_nothing)
    shapes = [shape(by, table[by])] if by != label and n_series > FEW else []

    def x(column: str) -> alt.X:
        scale = alt.Scale(zero=value in DIFFERENCES, padding=10)
        return alt.X(f"{column}:Q", title=axis, scale=scale, axis=alt.Axis(tickCount=6))

    layers = [base.mark_point(size=55, opacity=1, filled=True).encode(x(value), shade, *shapes)]
    if value in DIFFERENCES:
        layers.insert(0, _zero_line("x"))
    if "low" in table:
        layers.append(base.mark_rule(strokeWidth=2).encode(x("low"), alt.X2("high:Q"), shade))
    if "published" in table and table.published.notna().any():
        meaning = "published, with another unlabeled pool"
        key = alt.Stroke("key:N", title=None, scale=alt.Scale(domain=[meaning], range=["black"]))
        crosses = base.transform_calculate(key=repr(meaning))
        crosses = crosses.mark_point(shape=CROSS, size=40, opacity=1, strokeWidth=1.5)
        layers.append(crosses.encode(x("published"), key))
    return finish(alt.layer(*layers).properties(width=WIDTH, height=max(height, ROW)), title, subtitle)


def _zero_line(channel: str) -> alt.Chart:
    return alt.Chart(pd.DataFrame({"zero": [0]})).mark_rule(color="#888888").encode(**{channel: alt.datum(0)})


def _means_with_bands(table: pd.DataFrame, x: str, y: str, by: str) -> pd.DataFrame:
    """`mean`, `low` and `high` at each x of each series."""
    groups = table.dropna(subset=[x, y]).groupby([by, x], sort=False)
    means = groups[y].mean()
    if {"low", "high"} <= set(table) - {x, y}:
        low, high = groups["low"].mean(), groups["high"].mean()
    else:
        low, high = means - groups[y].sem(), means + groups[y].sem()
    return pd.DataFrame({"mean": means, "low": low, "high": high}).reset_index()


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
    across, up = printable(axes or (str(x), str(y)))
    marks = titled(pd.DataFrame({by: []}) if marks is None else marks)
    table, fields = plain_fields(titled(table), x, y, by)
    marks = marks.rename(columns={x: fields[0], y: "mean", by: fields[2]})
    x, y, by = fields
    table = _means_with_bands(table.astype({by: str}), x, y, by)

    ticks = alt.Axis(tickCount=6)
    if table[x].nunique() <= 12:
        ticks = alt.Axis(values=sorted(set(table[x])), format=",.6~g")
    scale = alt.Scale(type="log" if log else "linear", zero=False, nice=False, padding=8)
    side = alt.X(f"{x}:Q", title=across, scale=scale, axis=ticks)
    height = alt.Y("mean:Q", title=up).scale(zero=y in DIFFERENCES, padding=6, nice=False)
    series = [*table[by], *marks[by]]
    shade = colour(by, series)
    is_dotted = table[x].nunique() <= 20
    shapes = [shape(by, series)] if is_dotted and table[by].nunique() > FEW else []

    base = alt.Chart(table).encode(side, shade)
    chart = base.mark_line(point={"size": 50} if shapes else is_dotted).encode(height, *shapes)
    if table.low.notna().any():
        chart += base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=up), alt.Y2("high:Q"))
    if len(marks):
        dashed = alt.Chart(marks).mark_rule(strokeDash=[4, 3], strokeWidth=1.2)
        chart += dashed.encode(side if x in marks else height, shade)
    if y in DIFFERENCES:
        chart += _zero_line("y")
    return finish(chart.properties(width=WIDTH, height=HEIGHT), title, subtitle)


def scatter(table: pd.DataFrame, x: alt.X, y: alt.Y, by: str, title: str, subtitle: str = "", *extra: Chart) -> Chart:
    """A point for each row, with a colour and a shape for each value of `by`, over any `extra` layers."""
    table = titled(table).astype({by: str})
    points = alt.Chart(table).mark_point(size=60, opacity=0.85, filled=True)
    points = points.encode(x, y, colour(by, table[by]), shape(by, table[by]))
    if "dodge" in table:  # pixels to the right, to part points that share an x
        points.mark.xOffset = alt.ExprRef("datum.dodge")
    return finish(alt.layer(*extra, points).properties(width=WIDTH, height=HEIGHT), title, subtitle)
