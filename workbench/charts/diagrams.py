"""Figures made of boxes, words and lines: the two models, the paths through the pivots, and a highlighted text."""

import altair as alt
import numpy as np
import pandas as pd
import regex

from workbench.charts.basic import BLACK, LINE, WIDTH, Drawn, colour, finish, for_width, layer, plot, with_roles
from workbench.charts.theme import UNBROKEN, Chart, Font, in_order, text_width, wrapped

SIDES = ["wb_left", "wb_right", "wb_top", "wb_bottom"]  # of a box, or the ends of a line, in pixels
SHARES = ["wb_x0", "wb_x1", "wb_y0", "wb_y1"]  # the same, as shares of the plot
SHAPE = [*SHARES, "wb_label", "wb_shade", "wb_series"]  # a line is a shape that has no shade
SPAN = [alt.X("wb_left:Q", scale=None), alt.X2("wb_right:Q"), alt.Y("wb_top:Q", scale=None), alt.Y2("wb_bottom:Q")]
SHADE = 0.18  # of a box
TEXT_LINE = 19  # pixels of a line of highlighted text
MOST_PIECES = 1000  # of a highlighted text: its words, and what stands between them
RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
IS_LINE = "!isValid(datum.wb_shade)"
LINES = layer("rule", *SPAN, where=IS_LINE)


def _shapes(table: pd.DataFrame, drawing: str, classes: object, *under: Chart) -> Chart:
    """Each box of a table, with its text in the middle."""
    middle = {
        "x": "(datum.wb_left + datum.wb_right) / 2",
        "y": f"(datum.wb_top + datum.wb_bottom + (1 - length(split(datum.wb_text, '\\n'))) * {LINE}) / 2",
    }
    boxes = layer("rect", *SPAN, where="datum.wb_shade", fillOpacity="datum.wb_shade", cornerRadius=3)
    words = layer(
        "text", alt.Text("wb_text:N"), BLACK, where="datum.wb_text", lineBreak="\n", lineHeight=LINE, **middle
    )
    return plot(table, [*under, boxes, words], classes, width=WIDTH + 60, height=1, drawing=drawing)


def _in_pixels(shapes: pd.DataFrame, width: float, height: float, font: Font) -> Drawn:
    """The plot becomes as tall as the fullest box needs."""
    rooms = (shapes.wb_x1 - shapes.wb_x0) * width - 4
    texts = shapes.wb_label.combine(rooms, lambda text, room: "\n".join(wrapped(text, room, font)))
    needed = LINE * (texts.str.count("\n") + 1.1) / (shapes.wb_y1 - shapes.wb_y0)
    height = max(height, *needed[texts != ""])
    pixels = (shapes[SHARES] * [width, width, height, height]).set_axis(SIDES, axis=1)
    return shapes.assign(**pixels, wb_text=texts), height


# The models

_MODEL = for_width(_in_pixels)


def _diagram(title: str, boxes: list[tuple[int, int, int, str]], arrows: list[tuple[float, ...]]) -> Chart:
    """A box has a column, a first and a last row, and a text. An arrow has the sides of the gap that it crosses."""
    rows = [(x, x + 0.8, first, last + 0.7, text, SHADE) for x, first, last, text in boxes]
    table = pd.DataFrame(rows + [(*sides, "", None) for sides in arrows], columns=SHAPE[:-1]).assign(wb_series="box")
    table[SHARES] /= table[SHARES].max().to_numpy()[[1, 1, 3, 3]]
    tip = {"x": "datum.wb_right", "y": "datum.wb_bottom", "angle": "datum.wb_x0 == datum.wb_x1 ? 180 : 90"}
    heads = layer("point", where=IS_LINE, shape="triangle", filled=True, **tip)
    return finish(_shapes(table, _MODEL, colour(["box"], False), LINES, heads), title)


def _rightwards(x: int, y: int) -> tuple[float, ...]:
    return x + 0.8, x + 0.97, y + 0.35, y + 0.35


def autoencoder() -> Chart:
    texts = [
        "non-pivots\nxⁿᵖ",
        "representation\nh̃=wʰxⁿᵖ",
        "hidden layer\nh=σ(h̃)",
        "original features\nx",
        "logistic regression on source labels",
        "predicted pivots\nr=σ(wʳh)",
    ]
    boxes = [(place % 3, place // 3, place // 3, text) for place, text in enumerate(texts)]
    arrows = [_rightwards(0, 0), _rightwards(1, 0), _rightwards(0, 1), *((x, x, 0.7, 0.95) for x in (1.4, 2.4))]
    return _diagram("AE-SCL learns both layers; in AE-SCL-SR, the second is fixed word vectors", boxes, arrows)


def prediction_propagation() -> Chart:
    middle = ["neighbours c, centre masked (φ)", "prediction ŷ of the classifier (ω)", "global summary g (δ)"]
    boxes = [(0, 0, 2, "embedded words (τ)"), (2, 0, 2, "each word again, by the decoder (ψ, tied to τ)")]
    boxes += [(1, y, y, text) for y, text in enumerate(middle)]
    arrows = [_rightwards(x, y) for x, y in np.ndindex(2, 3)]
    return _diagram("Prediction Propagation: the reconstruction loss flows back through ŷ", boxes, arrows)


# From words, by way of pivots, to classes


def _slots(names: pd.Series) -> np.ndarray:
    """For each name, its top, middle and bottom, if the distinct ones share the plot's height evenly."""
    return (pd.factorize(names)[0][:, None] + [0.05, 0.5, 0.95]) / names.nunique()


@for_width
def _network(table: pd.DataFrame, width: float, height: float, font: Font) -> Drawn:
    """The links, and after them their shapes. Each number has its own line, and no line runs through a box."""
    links = table.dropna(subset="wb_link")
    rows = []
    numbers = _slots(links.index)
    levels = zip(links.itertuples(), numbers, _slots(links.wb_pivot), _slots(links.wb_series), strict=True)
    for link, own, pivot, label in levels:
        word = numbers[links.wb_row == link.wb_row]
        rows += [
            (0, 0.25, word.min(), word.max(), f"{link.wb_row} ({link.weight:+.2f})", SHADE, link.wb_series),
            (0.25, 0.38, *own[::2], link.wb_link, 0, "pivot"),
            (0.38, 0.49, own[1], pivot[1], "", None, link.wb_series),
            (0.49, 0.78, *pivot[::2], f"{link.wb_pivot} ({link.polarity:+.1f})", SHADE, "pivot"),
            (0.78, 0.82, pivot[1], label[1], "", None, link.wb_series),
            (0.82, 1, *label[::2], link.wb_series, SHADE, link.wb_series),
        ]
    shapes, height = _in_pixels(pd.DataFrame(rows, columns=SHAPE).drop_duplicates(), width, height, font)
    return pd.concat([links, shapes], ignore_index=True), height


def paths(table: pd.DataFrame) -> Chart:
    """Of `wb.word_paths`: words on the left, their pivots in the middle, and the classes on the right.

    A link has the pivot's exact `part` in the word's weight if the table does. Otherwise it only says that the two
    occur together.
    """
    links = with_roles(table, row="n-gram", pivot="pivot", series="leans").sort_values("wb_series", kind="stable")
    if "part" in table:
        links["wb_link"] = links.part.map("{:+.3f}".format)
        note = "Beside a word: each pivot's part in its weight. In brackets: its weight, and a pivot's polarity"
    else:
        links["wb_link"] = links["times as likely"].map("×{:.1f}".format)
        note = "×2: the word occurs with the pivot twice as often as by chance. In brackets: weight and polarity"
    chart = _shapes(links, _network, colour([*links.wb_series, "pivot"], False), LINES)
    return finish(chart, table.attrs.get("about", ""), note if len(links) else "No pivot goes with these words")


# A highlighted text


@for_width
def _typeset(pieces: pd.DataFrame, width: float, height: float, font: Font) -> Drawn:
    """Lines are filled in reading order. Then each run of words is turned to go the way of its script."""
    rows = []
    left = top = 0.0
    for piece in pieces.piece:
        length = text_width(piece, font) + 1
        if left and left + length > width - 12 * piece[0].isalnum():  # leaving room for a comma
            left = 0
            top += TEXT_LINE
        rows.append((left, left + length, top, top + 15))
        left += length
    boxes = pd.DataFrame(rows, columns=SIDES)

    goes_left = pd.Series(
        [bool(RIGHT_TO_LEFT.search(one)) if one[0].isalpha() else None for one in pieces.piece], dtype=float
    )
    is_mirrored = goes_left.mean() > 0.5
    is_against = goes_left.ffill().eq(not is_mirrored) & goes_left.bfill().eq(not is_mirrored)
    runs = boxes.groupby([boxes.wb_top, (~is_against).cumsum(), is_against])
    ends = runs.wb_left.transform("min") + runs.wb_right.transform("max")
    across = boxes[["wb_left", "wb_right"]]
    across = across.mask(is_against, across.rsub(ends, axis=0), axis=0)
    return pieces.assign(**boxes).assign(**width - across if is_mirrored else across), top + TEXT_LINE


def highlighted_text(table: pd.DataFrame) -> Chart:
    """Of `wb.explain_text`: each word shaded by what it adds, and underlined, in the colour of its class."""
    darkest = table.weight.abs().max()
    pieces = table.assign(piece=[UNBROKEN.findall(piece) or [" "] for piece in table.piece]).explode("piece")
    pieces = with_roles(pieces.head(MOST_PIECES), series="leans")
    pieces = pieces.assign(wb_text=pieces.piece.map(str.strip), wb_shade=0.45 * pieces.weight.abs() / (darkest or 1))
    under = layer("rule", *SPAN[:2], y="datum.wb_bottom", where="datum.wb_shade > 0.04", strokeDash=[1, 0], size=1.5)
    chart = _shapes(pieces, _typeset, colour(in_order(pieces.wb_series[pieces.weight != 0])), under)
    note = f"The darkest word adds {darkest:.2f} to the score"
    if len(pieces) == MOST_PIECES:
        note += ". Only the start of the text is drawn"
    return finish(chart, table.attrs.get("about", ""), note)
