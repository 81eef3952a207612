"""Clouds of points with labels, and the maps of texts."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product

import altair as alt
import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

from workbench.analysis.projection import TYPED
from workbench.analysis.regions import LEVELS, NO_LABEL, TRAINED_ON
from workbench.charts.basic import (
    BLACK,
    LINE,
    Drawn,
    bars,
    colour,
    finish,
    for_width,
    layer,
    number,
    panels,
    plot,
    shape,
    with_roles,
)
from workbench.charts.theme import SCREEN, Chart, Font, in_order, shades, text_width
from workbench.features.text import excerpt

SIDE = 370  # pixels of a panel
WIDTHS = {1: 560, 2: SIDE}  # by the number of panels
PADDING = 8  # around the points, as `number` leaves it
GAP = 5  # from a point to its label
AREA_OF_LABEL = 1800  # square pixels of a plot for each label
WIDTH_OF_WORD = 130  # pixels of a plot's width for each word of a region's name
MOST_DRAWN = 4000  # texts of each opacity. More would add to a file's size, and nothing to its picture
MOST_COLOURS = 24
RAMP = ["#F2C230", "#7AC74F", "#22A884", "#2A788E", "#414487", "#440154"]  # from low numbers to high, after viridis
NO_VALUE = "no value"
FAINT = [NO_LABEL, TRAINED_ON, NO_VALUE]  # texts of which a colouring has nothing to say
ERRORS = ["wrong", "still wrong", "fixed", "broken"]
HIDDEN = {"labels": False, "ticks": False, "grid": False}  # for an axis whose numbers mean nothing
NO_AXIS = {**HIDDEN, "domain": False, "title": None}

Box = Mapping[str, Sequence[float]]  # the ends of some columns, such as {"x": [0, 2], "y": [-1, 3]}


def place_labels(
    names: Sequence[str],
    points: np.ndarray,
    size: tuple[float, float],
    most: float,
    font: Font = SCREEN,
    centred: bool = False,
) -> list[str | None]:
    """How to align each name beside its point, or None where it would touch an earlier label or leave the plot.

    A name may be offered at several points, and takes the first that is free. A `centred` one tries on it first.
    """
    boxes: dict[str, tuple[float, float, float]] = {}  # left, right, middle
    aligned: list[str | None] = []
    for name, (x, y) in zip(names, points, strict=True):
        aligned.append(None)
        if name in boxes or len(boxes) >= most:
            continue
        width = text_width(name, font) + GAP  # the box holds the point too, so that no other label hides it
        on_it = [("center", x - width / 2, x + width / 2)] if centred else []
        for align, left, right in [*on_it, ("left", x - GAP, x + width), ("right", x - width, x + GAP)]:
            touches = any(
                abs(row - y) <= font.size and left < end and start < right for start, end, row in boxes.values()
            )
            if left >= 0 and right <= size[0] and not touches:
                aligned[-1] = align
                boxes[name] = left, right, y
                break
    return aligned


@for_width
def cloud(table: pd.DataFrame, width: float, height: float, font: Font) -> Drawn:
    """Of points at `wb_x` and `wb_y`: their `wb_area`, which covers the same share of a plot of any size, and their
    labels for a `label_layer`. At most `wb_most` are named by their `wb_word`, and fewer in a small plot: first those
    that are `wb_marked`, then the rest in the table's order. The `wb_name` of a region has as many words as suit.
    """
    height = max(height, min(width, 220))
    pixels = minmax_scale(table[["wb_x", "wb_y"]]) * [width - 2 * PADDING, height - 2 * PADDING] + PADDING
    has_regions = "wb_name" in table
    if has_regions:
        table = table.assign(
            wb_word=table.wb_name.str.split(", ").str[: int(width // WIDTH_OF_WORD) or 1].str.join(", ")
        )
    marked = np.flatnonzero(table.wb_marked)
    tries = [*product(marked, [0, LINE, -LINE]), *product(np.flatnonzero(table.wb_word), [0])]
    rows, rises = np.array(tries, int).reshape(-1, 2).T  # a marked label may move up or down
    points = pixels[rows] + np.outer(rises, [0, 1])
    most = min(table.wb_most.max(), max(width * height / AREA_OF_LABEL, len(marked)))
    aligned = place_labels(table.wb_word.iloc[rows], points, (width, height), most, font, has_regions)
    labels = pd.DataFrame({"wb_rise": rises, "wb_align": aligned}, table.index[rows]).dropna()
    return table.assign(wb_area=np.clip(width * height // len(table) / 4, 2, 36), **labels), height


def label_layer(**style: object) -> Chart:
    beside = {
        "align": "datum.wb_align",
        "dx": f"{GAP} * {{left: 1, center: 0, right: -1}}[datum.wb_align]",
        "dy": "-datum.wb_rise",
    }
    return layer("text", alt.Text("wb_word:N"), BLACK, where="datum.wb_align", **beside, **style)


# What the explorer and its saved figure share


def within(table: pd.DataFrame, box: Box) -> pd.Series:
    """Which rows lie in a box. All do in an empty one."""
    return pd.DataFrame({name: table[name].between(*sorted(ends)) for name, ends in box.items()}, table.index).all(
        axis=1
    )


def colouring(column: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    """The name under which each cell is drawn, and each name's colour. Numbers go into ranges that are equally full."""
    series = column.astype(str).where(column.notna() & (column != ""), NO_VALUE)
    numbers = pd.to_numeric(column, errors="coerce")
    ramp: dict[str, str] = {}
    is_numeric = (numbers.isna() == (series == NO_VALUE)).all() and column.name not in ("class", "predicted")
    if is_numeric and numbers.nunique() > len(RAMP):
        for step, values in numbers.groupby(np.ceil(len(RAMP) * numbers.rank(pct=True))):
            series[values.index] = name = f"{values.min():.4g} to {values.max():.4g}"
            ramp[name] = RAMP[int(step) - 1]
    series = series.where(series.isin(series.value_counts().index[:MOST_COLOURS]), "other values")
    others = in_order(set(series.unique()) - set(ramp))
    return series, ramp | dict(zip(others, shades(others), strict=True))


def region_names(table: pd.DataFrame) -> pd.DataFrame:
    """The `name` and `level` of each region, at the row that is nearest its middle. The coarsest come first."""
    found = []
    keys = []
    for level, column in enumerate(LEVELS):
        keys.append(table[column].map(str))
        places = table[["x", "y"]]
        from_middle = (places - places.groupby(keys).transform("median")).abs().sum(axis=1)
        rows = from_middle.groupby(keys).idxmin()
        found.append(pd.DataFrame({"name": table[column][rows], "level": level}))
    return pd.concat(found).dropna()


# Figures

TOOLTIP = [alt.Tooltip(f"{name}:N") for name in ("domain", "class", "predicted", "text")]
AXES = [number(alt.X, "wb_x", "", NO_AXIS), number(alt.Y, "wb_y", "", NO_AXIS)]
DIAMOND = {"shape": "diamond", "size": "220 * datum.wb_marked", "filled": True, "stroke": "black", "opacity": 1}
HALO = label_layer(stroke="white", strokeWidth=3, strokeJoin="round", strokeOpacity="datum.wb_marked ? 0 : 0.85")
OVER_THE_POINTS = [
    layer("point", TOOLTIP, alt.ColorValue("white"), where="datum.wb_marked", **DIAMOND),
    HALO,
    label_layer(),
]


def _plots(
    table: pd.DataFrame, by: str, ends: list[str], zoom: Mapping[str, Sequence[float]] = {}, names: Collection[str] = ()
) -> tuple[list[Chart], list[str]]:
    """A plot for each of the `ends` of the table's columns, "0" or "", and the lines that go under the title."""
    with_roles(table.head(0), series=by)  # it refuses a column that is not there
    is_typed = table.domain == TYPED
    series, colours = colouring(table[by][~is_typed])
    table = table.assign(wb_series=series, wb_marked=is_typed, wb_name=is_typed.cumsum().astype(str), wb_most=99)
    table = table[within(table, zoom)]
    table["wb_opacity"] = np.where(table.get("brushed", ~table.wb_series.isin(FAINT)), 0.7, 0.15)
    # No group may hide another, but errors are drawn last, and as crosses, which show in greyscale too.
    table["wb_layer"] = table.wb_opacity + table.wb_series.isin(ERRORS) / 10 + table.wb_marked
    drawn = table.sample(frac=1, random_state=0).groupby(["wb_opacity", "wb_marked"]).head(MOST_DRAWN)
    drawn = with_roles(drawn.assign(text=drawn.text.map(excerpt)).sort_values("wb_layer", kind="stable")).round(4)
    own = [TOOLTIP, alt.Opacity("wb_opacity:Q", scale=None)]
    if by in ("outcome", "change"):
        own.append(shape(colours, ["cross" if name in ERRORS else "circle" for name in colours]))
    layers = [layer("point", *own, where="!datum.wb_marked", size="datum.wb_area", filled=True), *OVER_THE_POINTS]
    painted = colour(colours).scale(domain=list(colours), range=list(colours.values()))

    plots = []
    for end in ends:
        view = drawn.assign(**{name: drawn[name + end] for name in ["x", "y", *LEVELS]})
        regions = region_names(view)
        regions = regions.name[regions.name.isin(names) if names else regions.level == 0].groupby(level=0).first()
        labels = drawn.wb_name.where(drawn.wb_marked, regions).fillna("")
        placed = drawn.assign(wb_x=view.x, wb_y=view.y, wb_name=labels)
        plots.append(plot(placed, layers, *AXES, painted, width=WIDTHS[len(ends)], height=SIDE, drawing=cloud))
    note = table.attrs["note"] + (f". A random {len(drawn):,} are drawn" if len(drawn) < len(table) else "")
    typed = table[table.wb_marked]
    return plots, [note, *(f"Typed text {row.wb_name}: “{excerpt(row.text, 40)}”" for row in typed.itertuples())]


def umap(table: pd.DataFrame, by: str = "domain", box: Box | None = None) -> Chart:
    """Of a `text_map`, under both of its models, coloured by any of its columns.

    A `box` such as {"x": [0, 2], "y": [-1, 3]}, or with x0 and y0 for the left panel, lights its texts in both panels.
    """
    about = table.attrs
    plots, notes = _plots(table.assign(brushed=within(table, box)) if box else table, by, ["0", ""])
    for one, model, measures in zip(plots, about["models"], about["measures"], strict=True):
        telling = "classes separate" if by != "domain" and "classes separate" in measures else "domains mix"
        one.data["wb_label"] = model  # so that `restyle` can rename it
        finish(one, model, *(f"{key}: {measures[key]:.2f}" for key in (telling, "map is faithful")))
    meaning = {"outcome": "whether the second is right", "predicted": "what the second predicts"}
    title = f"{about['pair']} under {' and '.join(about['models'])}, by {meaning.get(by, by)}"
    return finish(alt.concat(*plots), title, *notes)


def atlas(
    table: pd.DataFrame,
    by: str = "domain",
    selection: Collection[int] = (),
    zoom: Mapping[str, Sequence[float]] = {},
    names: Collection[str] = (),
) -> Chart:
    """Of a `text_map` under its second model alone, as the explorer saves it.

    Parameters
    ----------
    by : str
        The column to colour by.
    selection : list of int, optional
        The index of the rows to light.
    zoom : dict, optional
        The part to draw, such as {"x": [0, 2], "y": [-1, 3]}.
    names : list of str, optional
        The regions, subregions and spots to name. By default, the regions.
    """
    if len(selection):
        table = table.assign(brushed=table.index.isin(selection))
    [chart], notes = _plots(table, by, [""], zoom, names)
    return finish(chart, f"{table.attrs['pair']} under {table.attrs['models'][-1]}, by {by}", *notes)


def what_moved(table: pd.DataFrame) -> Chart:
    """Of `wb.what_moved`: in each region, how much more the domains mix, and how many errors fewer there are."""
    changes = {"Where the domains mix more": ("change in “domains mix”", table["mix after"] - table["mix before"])}
    if "fixed" in table:
        changes["Where the errors went"] = "target texts fixed − broken", table.fixed - table.broken
    charts = []
    for title, (axis, change) in changes.items():
        signed = table.assign(change=change, sign=np.where(change < 0, "loss", "gain"))
        charts.append(bars(signed, "region", "change", "sign", title, axis))
    return finish(panels(*charts), table.attrs["about"], "By the regions of the second model's map")
