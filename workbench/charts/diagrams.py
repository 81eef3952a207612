"""The two models as boxes and arrows, three boxes across, so that they fit a paper's column."""

import altair as alt
import pandas as pd

from workbench.charts.theme import WIDTH, Chart, finish

Box = tuple[int, int, int, str]  # its column, its first and last row, its text
BOX_WIDTH, ROW, BOX_HEIGHT = 0.72, 66, 42  # the first in columns, the others in pixels


def _diagram(title: str, boxes: dict[str, Box], arrows: list[tuple[str, str, str]]) -> Chart:
    """An arrow points right, or down within a column."""
    nodes = pd.DataFrame(boxes.values(), index=list(boxes), columns=["x0", "y0", "y1", "text"])
    nodes = nodes.assign(x1=nodes.x0 + BOX_WIDTH, y0=nodes.y0 * ROW, y1=nodes.y1 * ROW + BOX_HEIGHT)
    nodes = nodes.assign(x=nodes.x0 + BOX_WIDTH / 2, y=(nodes.y0 + nodes.y1) / 2 - 6 * nodes.text.str.count("\n"))
    rows = []
    for start, end, text in arrows:
        a, b = nodes.loc[start], nodes.loc[end]
        level = (max(a.y0, b.y0) + min(a.y1, b.y1)) / 2
        down = (a.x, a.y1, a.x, b.y0 - 4, a.x + 0.2, level, 180)
        right = (a.x1, level, b.x0 - 0.035, level, (a.x1 + b.x0) / 2, level - 9, 90)
        rows.append((*(down if a.x == b.x else right), text))
    edges = alt.Chart(pd.DataFrame(rows, columns=["x0", "y0", "x1", "y1", "x", "y", "angle", "text"]))
    height = int(nodes.y1.max())

    def at(end: str = "") -> tuple[alt.X, alt.Y]:
        x = alt.X(f"x{end}:Q", axis=None, scale=alt.Scale(domain=[0, nodes.x1.max()], nice=False))
        return x, alt.Y(f"y{end}:Q", axis=None, scale=alt.Scale(domain=[height, 0], nice=False))

    span = (*at("0"), alt.X2("x1:Q"), alt.Y2("y1:Q"))
    chart = alt.layer(
        alt.Chart(nodes).mark_rect(fill="#E3F0F9", stroke="#0072B2", cornerRadius=5).encode(*span),
        edges.mark_rule(color="#444444").encode(*span),
        edges.mark_point(shape="triangle", filled=True, color="#444444", opacity=1).encode(
            *at("1"), alt.Angle("angle:Q", scale=None)
        ),
        alt.Chart(nodes).mark_text(lineBreak="\n", lineHeight=12).encode(*at(), text="text:N"),
        edges.mark_text(fontStyle="italic").encode(*at(), text="text:N"),
    )
    return finish(chart.properties(width=WIDTH, height=height), title)


def autoencoder() -> Chart:
    boxes = {
        "x": (0, 0, 0, "non-pivots\nxⁿᵖ"),
        "code": (1, 0, 0, "representation\nh̃"),
        "h": (2, 0, 0, "hidden layer\nh"),
        "r": (2, 1, 1, "predicted\npivots r"),
        "y": (1, 1, 1, "logistic\nregression on\nsource labels"),
        "all": (0, 1, 1, "original\nfeatures x"),
    }
    arrows = [("x", "code", "wʰ"), ("code", "h", "σ"), ("h", "r", "wʳ, σ"), ("code", "y", ""), ("all", "y", "")]
    return _diagram("AE-SCL learns both layers; in AE-SCL-SR, the second is fixed word vectors", boxes, arrows)


def prediction_propagation() -> Chart:
    boxes = {
        "e": (0, 0, 2, "embedded\nwords, τ"),
        "c": (1, 0, 0, "neighbours c,\ncentre masked\nφ"),
        "y": (1, 1, 1, "prediction ŷ\nclassifier, ω"),
        "g": (1, 2, 2, "global\nsummary g\nδ"),
        "x": (2, 0, 2, "each word\nagain\ndecoder ψ,\ntied to τ"),
    }
    arrows = [(start, end, "") for middle in "cyg" for start, end in (("e", middle), (middle, "x"))]
    return _diagram("Prediction Propagation: the reconstruction loss flows back through ŷ", boxes, arrows)
