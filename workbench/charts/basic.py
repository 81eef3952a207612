"""The few kinds of chart that all the figures are made of."""

from typing import Any

import altair as alt
import pandas as pd

from workbench.charts.theme import HEIGHT, WIDTH, colour, finish, printable, shape, titles

ROW = 18  # pixels for each bar or dot
FEW = 3  # series that colour alone tells apart; more also differ by shape
CROSS = "M-1,-1L1,1M-1,1L1,-1"


def titled(table: pd.DataFrame) -> pd.DataFrame:
    """Methods by their printed names, and every category as text."""
    table = printable(table)
    for name in {"method", "only right"} & set(table):
        table[name] = titles(table[name])
    return table.astype(dict.fromkeys({"class", "leans"} & set(table), str))


def bars(
    table: pd.DataFrame,
    label: str,
    value: str,
    by: str,
    title: str,
    axis: str | None = None,
    width: int = WIDTH,
    subtitle: str = "",
) -> Any:
    """A bar for each row, in the table's order, coloured by the column `by`."""
    table = titled(table).astype({by: str, label: str})
    if label != by:  # or the bars of one label would be stacked
        table[label] = table[label].mask(table[label].duplicated(keep=False), table[label] + " (" + table[by] + ")")
    chart = alt.Chart(table, width=width, height=ROW * max(len(table), 1)).mark_bar()
    x = alt.X(f"{value}:Q", title=axis or value, axis=alt.Axis(tickCount=5))
    return finish(chart.encode(x, alt.Y(f"{label}:N", sort=None, title=None), colour(by, table[by])), title, subtitle)


def dots(
    table: pd.DataFrame, label: str, value: str, by: str, title: str, subtitle: str = "", axis: str | None = None
) -> Any:
    """A dot for each row, with the interval from `low` to `high` and a cross at `published`, where there are any."""
    table = titled(table).astype({by: str, label: str})
    if by == "method" != label and table[label].nunique() == 1:  # then the models are named on the axis
        subtitle, label = ". ".join(filter(None, [table[label].iloc[0], subtitle])), by
    y = alt.Y(f"{label}:N", sort=list(dict.fromkeys(table[label])), title=None)
    base, series, height = alt.Chart(table).encode(y), table[by].nunique(), (ROW + 4) * len(table)
    if by != label and table[label].duplicated().any():
        offset = alt.YOffset(f"{by}:N", sort=list(dict.fromkeys(table[by])))
        y = y.axis(tickBand="extent", grid=True).scale(paddingInner=1 / (series + 1), paddingOuter=0.5 / (series + 1))
        base, height = base.encode(y, offset), 12 * (series + 1) * table[label].nunique()
    shade = colour(by, table[by], legend=by != label)
    shapes = [shape(by, table[by])] if by != label and series > FEW else []

    def x(column: str) -> alt.X:
        return alt.X(
            f"{column}:Q",
            title=axis or value,
            scale=alt.Scale(zero=value == "difference", padding=10),
            axis=alt.Axis(tickCount=6),
        )

    layers = [base.mark_point(size=55, opacity=1, filled=True).encode(x(value), shade, *shapes)]
    if value == "difference":
        layers.insert(0, alt.Chart().mark_rule(color="#888888").encode(x=alt.datum(0)))
    if "low" in table:
        layers.append(base.mark_rule(strokeWidth=2).encode(x("low"), alt.X2("high:Q"), shade))
    if "published" in table and table.published.notna().any():
        meaning = "published, with another unlabeled pool"
        key = alt.Stroke("key:N", title=None, scale=alt.Scale(domain=[meaning], range=["black"]))
        crosses = base.transform_calculate(key=repr(meaning)).mark_point(
            shape=CROSS, size=40, opacity=1, strokeWidth=1.5
        )
        layers.append(crosses.encode(x("published"), key))
    return finish(alt.layer(*layers).properties(width=WIDTH, height=max(height, ROW)), title, subtitle)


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
) -> Any:
    """The mean of `y` at each `x`. Where there are several rows, a band shows the standard error.

    Each row of `marks` is a dashed line at its `x`, or at its `y`, in the colour of its `by`.
    """
    table = (
        titled(table)
        .astype({by: str})
        .dropna(subset=[x, y])
        .groupby([by, x], sort=False)[y]
        .agg(["mean", "sem"])
        .reset_index()
    )
    table = table.assign(low=table["mean"] - table["sem"], high=table["mean"] + table["sem"])
    across, up = axes or (x, y)
    ticks = (
        alt.Axis(values=sorted(set(table[x])), format=",.6~g") if table[x].nunique() <= 12 else alt.Axis(tickCount=6)
    )
    scale = alt.Scale(type="log" if log else "linear", zero=False, nice=False, padding=8)
    marks = titled(pd.DataFrame({by: []}) if marks is None else marks).rename(columns={y: "mean"})
    shade = colour(by, [*table[by], *marks[by]])
    side, height = (
        alt.X(f"{x}:Q", title=across, scale=scale, axis=ticks),
        alt.Y("mean:Q", title=up).scale(zero=False, padding=6, nice=False),
    )
    base = alt.Chart(table).encode(side, shade)
    dotted = table[x].nunique() <= 20
    shapes = [shape(by, [*table[by], *marks[by]])] if dotted and table[by].nunique() > FEW else []
    chart = base.mark_line(point={"size": 50} if shapes else dotted).encode(height, *shapes)
    if table["sem"].notna().any():
        chart += base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=up), alt.Y2("high:Q"))
    if len(marks):
        chart += (
            alt.Chart(marks).mark_rule(strokeDash=[4, 3], strokeWidth=1.2).encode(side if x in marks else height, shade)
        )
    return finish(chart.properties(width=WIDTH, height=HEIGHT), title, subtitle)


def scatter(table: pd.DataFrame, x: alt.X, y: alt.Y, by: str, title: str, subtitle: str = "", *extra: Any) -> Any:
    table = titled(table).astype({by: str})
    points = alt.Chart(table).mark_point(size=60, opacity=0.85, filled=True)
    points = points.encode(x, y, colour(by, table[by]), shape(by, table[by]))
    if "dodge" in table:  # pixels to the right, to part points that share an x
        points.mark.xOffset = alt.ExprRef("datum.dodge")
    return finish(alt.layer(*extra, points).properties(width=WIDTH, height=HEIGHT), title, subtitle)
