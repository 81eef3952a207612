"""The two models as boxes and arrows."""

import math
from typing import Any

import altair as alt
import pandas as pd

from workbench.charts.theme import finish

Box = tuple[int, int, str]
HALF_WIDTH, HALF_HEIGHT, WIDTH = 62, 21, 640


def _diagram(title: str, height: int, boxes: dict[str, Box], arrows: list[tuple[str, str, str]]) -> Any:
    nodes = pd.DataFrame(boxes.values(), columns=["x", "y", "text"])
    nodes = nodes.assign(
        x0=nodes.x - HALF_WIDTH, x1=nodes.x + HALF_WIDTH, y0=nodes.y - HALF_HEIGHT, y1=nodes.y + HALF_HEIGHT
    )
    rows = []
    for start, end, text in arrows:
        (ax, ay, _), (bx, by, _) = boxes[start], boxes[end]
        dx, dy = (0, math.copysign(HALF_HEIGHT + 3, by - ay)) if ax == bx else (HALF_WIDTH + 3, 0)
        x0, y0, x1, y1 = ax + dx, ay + dy, bx - dx, by - dy
        rows.append(
            (x0, y0, x1, y1, (x0 + x1) / 2, (y0 + y1) / 2 - 9, math.degrees(math.atan2(x1 - x0, y0 - y1)) % 360, text)
        )
    edges = alt.Chart(pd.DataFrame(rows, columns=["x0", "y0", "x1", "y1", "x", "y", "angle", "text"]))

    def at(end: str = "") -> tuple[alt.X, alt.Y]:
        x = alt.X(f"x{end}:Q", axis=None, scale=alt.Scale(domain=[0, WIDTH], nice=False))
        return x, alt.Y(f"y{end}:Q", axis=None, scale=alt.Scale(domain=[height, 0], nice=False))

    span = (*at("0"), alt.X2("x1:Q"), alt.Y2("y1:Q"))
    chart = alt.layer(
        alt.Chart(nodes).mark_rect(fill="#E3F0F9", stroke="#0072B2", cornerRadius=5).encode(*span),
        edges.mark_rule(color="#444444").encode(*span),
        edges.mark_point(shape="triangle", filled=True, color="#444444", opacity=1).encode(
            *at("1"), alt.Angle("angle:Q", scale=None)
        ),
        alt.Chart(nodes).mark_text(lineBreak="\n", dy=-6).encode(*at(), text="text:N"),
        edges.mark_text(fontStyle="italic").encode(*at(), text="text:N"),
    )
    return finish(chart.properties(width=WIDTH, height=height, usermeta={"rigid": True}), title)


def autoencoder() -> Any:
    boxes = {
        "x": (64, 25, "non-pivots\nxⁿᵖ"),
        "code": (235, 25, "representation\nh̃"),
        "h": (405, 25, "hidden layer\nh"),
        "r": (576, 25, "predicted pivots\nr"),
        "y": (235, 105, "logistic regression\nsource labels"),
        "all": (64, 105, "original features\nx"),
    }
    arrows = [("x", "code", "wʰ"), ("code", "h", "σ"), ("h", "r", "wʳ, σ"), ("code", "y", ""), ("all", "y", "")]
    return _diagram("AE-SCL learns both layers; in AE-SCL-SR, the second is fixed word vectors", 130, boxes, arrows)


def prediction_propagation() -> Any:
    boxes = {
        "e": (64, 95, "embedded words\nτ"),
        "c": (270, 25, "neighbours c\ncentre masked, φ"),
        "y": (270, 95, "prediction ŷ\nclassifier, ω"),
        "g": (270, 165, "global summary g\nδ"),
        "x": (476, 95, "each word again\ndecoder ψ, tied to τ"),
    }
    arrows = [(start, end, "") for middle in "cyg" for start, end in (("e", middle), (middle, "x"))]
    return _diagram("Prediction Propagation: the reconstruction loss flows back through ŷ", 190, boxes, arrows)
