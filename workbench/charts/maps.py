"""The map of the same texts under two models."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from workbench.analysis.projection import TYPED
from workbench.charts.basic import plain_fields
from workbench.charts.theme import Chart, colour, finish, in_order, printable, zoom
from workbench.features.text import excerpt

SIDE = 370  # pixels of a panel
CLOSE = 0.12  # of a panel's side: typed texts nearer than this share a label, which would overlap in a column
PANELS = {"left": ("first", "x0", "y0"), "right": ("method", "x", "y")}  # a brush: its model's key, and its columns


def _typed_layers(typed: pd.DataFrame, spans: pd.Series, place: tuple[alt.X, alt.Y]) -> Chart:
    """A diamond for each typed text, under its number."""
    points = (typed[spans.index] / spans.replace(0, 1)).to_numpy()
    leader = (np.abs(points[:, None] - points).max(axis=2) < CLOSE).argmax(axis=1)
    groups = typed.assign(number=[str(number + 1) for number in range(len(typed))]).groupby(leader)
    labels = groups.agg(dict(zip(spans.index, ("mean", "max"), strict=True)) | {"number": ",".join})
    diamonds = alt.Chart(typed).mark_point(shape="diamond", size=90, fill="white", stroke="black", opacity=1)
    numbers = alt.Chart(labels).encode(*place, text="number:N")
    above: dict[str, Any] = {"fontWeight": "bold", "baseline": "bottom", "dy": -6}
    halo = numbers.mark_text(stroke="white", strokeWidth=3, strokeJoin="round", **above)
    return diamonds.encode(*place, tooltip=["predicted:N", "text:N"]) + halo + numbers.mark_text(**above)


def _panel_title(table: pd.DataFrame, number: int, name: str, by: str) -> alt.Title:
    """The model, and the two numbers by which to judge this picture of it."""
    measures = table.attrs.get("measures", [{}, {}])[number]
    telling = "classes separate" if by != "domain" and "classes separate" in measures else "domains mix"
    lines = [f"{key}: {measures[key]:.2f}" for key in (telling, "map is faithful") if key in measures]
    return alt.Title(printable(name), subtitle=lines or alt.Undefined, fontSize=11, frame="group", offset=5)


def _brushes(box: dict[str, list[float]]) -> list[alt.Parameter]:
    brushes = []
    outline = alt.BrushConfig(fillOpacity=0.05, stroke="#444444")
    for name, (_, x, y) in PANELS.items():
        start = {axis: sorted(map(float, box[column])) for axis, column in (("x", x), ("y", y)) if column in box}
        brushes.append(
            alt.selection_interval(
                name=name, encodings=["x", "y"], value=start or alt.Undefined, mark=outline, zoom=False
            )
        )
    return brushes


def umap(table: pd.DataFrame, by: str = "domain", box: dict[str, list[float]] | None = None) -> Chart:
    """Of a `text_map`, coloured by any of its columns.

    A `box` such as {"x": [0, 2], "y": [-1, 3]}, or with x0 and y0 for the left panel, lights its texts in both panels.
    With a box, even an empty one, a live chart has the brushes "left" and "right".
    """
    if by not in table:
        raise ValueError(f"A map is coloured by one of its columns ({', '.join(map(str, table))}), not by {by!r}.")
    about = {"first": "Unadapted features", "layout": "UMAP"} | table.attrs
    data = table.assign(text=table.text.map(excerpt))
    data[by] = table[by].map(str)
    data, (field,) = plain_fields(printable(data), by)
    if box:
        data["brushed"] = np.all([table[column].between(*sorted(ends)) for column, ends in box.items()], axis=0)
    data = data.round(4)
    typed = data[data.domain == TYPED]
    data = data[data.domain != TYPED].sample(frac=1, random_state=0)
    if by == "outcome":  # errors are drawn last, and as crosses, which show in greyscale too
        data = data.sort_values("outcome", key=lambda outcomes: outcomes == "wrong", kind="stable")
    brushes = [] if box is None else _brushes(box)
    lit: Any = alt.value(0.7)
    if brushes:
        lit = alt.when(brushes[0] & brushes[1]).then(lit).otherwise(alt.value(0.1))
    bare: dict[str, Any] = {
        "scale": alt.Scale(zero=False, nice=False, padding=10 if len(typed) else 5),
        "axis": alt.Axis(labels=False, ticks=False, grid=False),
    }
    size = int(np.clip(36_000 // max(len(data), 1), 9, 36))
    dots = alt.Chart(data).mark_point(size=size, filled=True, clip=True)
    names = in_order(data[field])
    columns = max(2 * SIDE // (30 + 6 * max(map(len, names))), 1)  # a live chart does not wrap its legend
    dots = dots.encode(colour(field, names).legend(title=None, columns=columns), opacity=lit)
    if by == "outcome":
        shapes = ["cross" if name == "wrong" else "circle" for name in names]
        dots = dots.encode(alt.Shape("outcome:N", title=None).scale(domain=names, range=shapes))
        dots = dots.encode(
            size=alt.when(alt.datum.outcome == "wrong").then(alt.value(2 * size)).otherwise(alt.value(size))
        )
    dots = dots.encode(tooltip=["domain:N", "class:N", "predicted:N", "text:N"])
    panels = []
    for number, (model, x, y) in enumerate(PANELS.values()):
        across, up = (f"{about['layout']} {axis}" for axis in "12")
        place = alt.X(f"{x}:Q", title=across, **bare), alt.Y(f"{y}:Q", title=up, **bare)
        panel = dots.encode(*place).add_params(*brushes[number : number + 1])
        if brushes:
            panel = panel.add_params(zoom(f"zoom{number}"))
        if len(typed):
            panel += _typed_layers(typed, data[[x, y]].max() - data[[x, y]].min(), place)
        panels.append(panel.properties(title=_panel_title(table, number, about[model], by), width=SIDE, height=SIDE))
    meaning = {"outcome": "whether the second is right", "predicted": "what the second predicts"}
    notes = [about["sample"], *(f"{n}: “{excerpt(text, 40)}”" for n, text in enumerate(typed.text, 1))]
    title = f"{about['pair']} under {about['first']} and {about['method']}, by {meaning.get(by, by)}"
    return finish(alt.hconcat(*panels, spacing=8), title, ". Typed text ".join(notes))
