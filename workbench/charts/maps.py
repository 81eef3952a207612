"""Clouds of points with labels, and the map of the same texts under two models."""

from collections.abc import Sequence
from itertools import product

import altair as alt
import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

from workbench.analysis import projection
from workbench.charts.basic import BLACK, LINE, Drawn, colour, finish, for_width, layer, number, plot, shape, with_roles
from workbench.charts.theme import SCREEN, Chart, Font, in_order, text_width, zoom
from workbench.features.text import excerpt

SIDE = 370  # pixels of a panel
PADDING = 8  # around the points, as `number` leaves it
GAP = 5  # from a point to its label
AREA_OF_LABEL = 1800  # square pixels of a plot for each label
HIDDEN = {"labels": False, "ticks": False, "grid": False}  # for an axis whose numbers mean nothing
PANELS = {"left": ("first", "x0", "y0"), "right": ("method", "x", "y")}  # a brush: its model's key, and its columns


def place_labels(
    names: Sequence[str], points: np.ndarray, size: tuple[float, float], most: float, font: Font = SCREEN
) -> list[str | None]:
    """How to align each name beside its point, or None where it would touch an earlier label or leave the plot.

    A name may be offered at several points, and takes the first that is free.
    """
    boxes: dict[str, tuple[float, float, float]] = {}  # left, right, middle
    aligned: list[str | None] = []
    for name, (x, y) in zip(names, points, strict=True):
        aligned.append(None)
        if name in boxes or len(boxes) >= most:
            continue
        width = text_width(name, font) + GAP  # the box holds the point too, so that no other label hides it
        for align, left, right in [("left", x - GAP, x + width), ("right", x - width, x + GAP)]:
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
    that are `wb_marked`, then the rest in the table's order.
    """
    height = max(height, min(width, 220))
    pixels = minmax_scale(table[["wb_x", "wb_y"]]) * [width - 2 * PADDING, height - 2 * PADDING] + PADDING
    marked = np.flatnonzero(table.wb_marked)
    tries = [*product(marked, [0, LINE, -LINE]), *product(np.flatnonzero(table.wb_word), [0])]
    rows, rises = np.array(tries, int).reshape(-1, 2).T  # a marked label may move up or down
    points = pixels[rows] + np.outer(rises, [0, 1])
    most = min(table.wb_most.max(), max(width * height / AREA_OF_LABEL, len(marked)))
    aligned = place_labels(table.wb_word.iloc[rows], points, (width, height), most, font)
    labels = pd.DataFrame({"wb_rise": rises, "wb_align": aligned}, table.index[rows]).dropna()
    return table.assign(wb_area=np.clip(width * height // len(table) / 4, 2, 36), **labels), height


def label_layer(**style: object) -> Chart:
    beside = {"align": "datum.wb_align", "dx": f"datum.wb_align == 'left' ? {GAP} : -{GAP}", "dy": "-datum.wb_rise"}
    return layer("text", alt.Text("wb_word:N"), BLACK, where="datum.wb_align", **beside, **style)


TOOLTIP = [alt.Tooltip(f"{name}:N") for name in ("domain", "class", "predicted", "text")]
LIT = alt.OpacityValue(0.1, condition={"test": {"and": [{"param": name} for name in PANELS]}, "value": 0.7})
DIAMOND = {"shape": "diamond", "size": 80, "filled": True, "stroke": "black", "opacity": 1}
TYPED_LAYERS = [
    layer("point", TOOLTIP, alt.ColorValue("white"), where="datum.wb_marked", **DIAMOND),
    label_layer(stroke="white", strokeWidth=3),
    label_layer(),
]


def umap(table: pd.DataFrame, by: str = "domain", box: dict[str, list[float]] | None = None) -> Chart:
    """Of a `text_map`, coloured by any of its columns.

    A `box` such as {"x": [0, 2], "y": [-1, 3]}, or with x0 and y0 for the left panel, lights its texts in both panels.
    With a box, even an empty one, a live chart has the brushes "left" and "right".
    """
    about = {"first": "Unadapted features", "layout": "UMAP", "measures": [{}, {}]} | table.attrs
    table = with_roles(table.assign(text=table.text.map(excerpt)), series=by)
    is_typed = table.domain == projection.TYPED
    typed = table.text[is_typed]
    names = in_order(table.wb_series[~is_typed])
    table = table.assign(
        wb_marked=is_typed, wb_word=is_typed.cumsum().astype(str).where(is_typed, ""), wb_most=len(typed)
    )
    if box:
        table["brushed"] = table.index.isin(projection.within(table, box).index)
    # No group may hide another, but errors are drawn last, and as crosses, which show in greyscale too.
    table = table.sample(frac=1, random_state=0).sort_values("wb_series", key=lambda one: one == "wrong", kind="stable")
    own = [] if box is None else [LIT]
    if by == "outcome":
        own.append(shape(names, ["cross" if name == "wrong" else "circle" for name in names]))
    points = layer("point", TOOLTIP, *own, where="!datum.wb_marked", size="datum.wb_area", filled=True)

    shade = colour(names).legend(title=None, columns=6)  # a live chart does not wrap its legend
    plots = []
    for (name, (model, x, y)), measures in zip(PANELS.items(), about["measures"], strict=True):
        layers = [points, *TYPED_LAYERS * any(is_typed)]
        if box is not None:
            start = {axis: sorted(map(float, box[column])) for axis, column in [("x", x), ("y", y)] if column in box}
            brush = alt.selection_interval(name, start or alt.Undefined, encodings=["x", "y"], zoom=False)
            layers[0] = points.add_params(brush, zoom(f"zoom_{x}"))
        axes = number(alt.X, x, f"{about['layout']} 1", HIDDEN), number(alt.Y, y, f"{about['layout']} 2", HIDDEN)
        placed = table.assign(wb_x=table[x], wb_y=table[y], wb_label=about[model]).round(4)
        panel = plot(placed, layers, *axes, shade, width=SIDE, height=SIDE, drawing=cloud)
        telling = "classes separate" if by != "domain" and "classes separate" in measures else "domains mix"
        numbers = [f"{key}: {measures[key]:.2f}" for key in (telling, "map is faithful") if key in measures]
        plots.append(finish(panel, about[model], *numbers))
    meaning = {"outcome": "whether the second is right", "predicted": "what the second predicts"}
    notes = [f"Typed text {n}: “{excerpt(text, 40)}”" for n, text in enumerate(typed, 1)]
    title = f"{about['pair']} under {about['first']} and {about['method']}, by {meaning.get(by, by)}"
    return finish(alt.concat(*plots), title, about["sample"], *notes)
