"""The few kinds of chart that all the figures are made of."""

from typing import Any

import altair as alt
import pandas as pd

from workbench.charts.theme import HEIGHT, TITLES, WIDTH, colour, finish

ROW = 18  # pixels for each bar or dot


def titled(table: pd.DataFrame) -> pd.DataFrame:
    """Methods by their printed names, and every category as text."""
    table = table.copy()
    for name in {"method", "only right"} & set(table):
        table[name] = table[name].map(lambda method: TITLES[method])
    return table.astype(dict.fromkeys({"class", "leans"} & set(table), str))


def bars(table: pd.DataFrame, label: str, value: str, by: str, title: str, axis: str | None = None) -> Any:
    """A bar for each row, in the table's order, coloured by the column `by`."""
    table = titled(table)
    chart = alt.Chart(table, width=WIDTH, height=ROW * max(len(table), 1)).mark_bar()
    y = alt.Y(f"{label}:N", sort=None, title=None)
    return finish(chart.encode(alt.X(f"{value}:Q", title=axis or value), y, colour(by, table[by])), title)


def dots(
    table: pd.DataFrame, label: str, value: str, by: str, title: str, subtitle: str = "", axis: str | None = None
) -> Any:
    """A dot for each row, with the interval from `low` to `high` and a cross at `published`, where there are any."""
    table = titled(table)
    base = alt.Chart(table).encode(alt.Y(f"{label}:N", sort=list(dict.fromkeys(table[label])), title=None))
    if by != label and table[label].duplicated().any():
        base = base.encode(yOffset=f"{by}:N")
    shade = colour(by, table[by], legend=by != label)

    def x(column: str) -> alt.X:
        return alt.X(
            f"{column}:Q",
            title=axis or value,
            scale=alt.Scale(zero=value == "difference", padding=10),
            axis=alt.Axis(tickCount=6),
        )

    layers = [base.mark_circle(size=70, opacity=1).encode(x(value), shade)]
    if value == "difference":
        layers.insert(0, alt.Chart().mark_rule(color="#888888").encode(x=alt.datum(0)))
    if "low" in table:
        layers.append(base.mark_rule(strokeWidth=2).encode(x("low"), alt.X2("high:Q"), shade))
    if "published" in table:
        layers.append(
            base.mark_point(shape="cross", angle=45, filled=True, color="black", size=50).encode(x("published"))
        )
    return finish(alt.layer(*layers).properties(width=WIDTH, height=(ROW + 4) * len(table)), title, subtitle)


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str,
    title: str,
    subtitle: str = "",
    axes: tuple[str, str] | None = None,
    log: bool = False,
) -> Any:
    """The mean of `y` at each `x`. Where there are several rows, a band shows the standard error."""
    table = titled(table).dropna(subset=[x, y]).groupby([by, x], sort=False)[y].agg(["mean", "sem"]).reset_index()
    table = table.assign(low=table["mean"] - table["sem"], high=table["mean"] + table["sem"])
    across, up = axes or (x, y)
    ticks = alt.Axis(values=sorted(set(table[x])), format=".6~g") if table[x].nunique() <= 12 else alt.Axis()
    scale = alt.Scale(type="log" if log else "linear", zero=False, nice=False, padding=8)
    base = alt.Chart(table).encode(alt.X(f"{x}:Q", title=across, scale=scale, axis=ticks), colour(by, table[by]))
    line = base.mark_line(point=table[x].nunique() <= 20).encode(alt.Y("mean:Q", title=up, scale=alt.Scale(zero=False)))
    band = base.mark_area(opacity=0.15).encode(alt.Y("low:Q", title=up), alt.Y2("high:Q"))
    chart = line + band if table["sem"].notna().any() else line
    return finish(chart.properties(width=WIDTH, height=HEIGHT), title, subtitle)


def scatter(table: pd.DataFrame, x: alt.X, y: alt.Y, by: str, title: str, subtitle: str = "", *extra: Any) -> Any:
    table = titled(table)
    points = alt.Chart(table).mark_circle(size=60, opacity=0.85).encode(x, y, colour(by, table[by]))
    return finish(alt.layer(*extra, points).properties(width=WIDTH, height=HEIGHT), title, subtitle)
