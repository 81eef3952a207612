"""One look for every chart, one colour for each method, domain and class (after Okabe & Ito, and Tol), and text that
is measured in its font.

A chart holds no configuration, because Altair cannot join charts that do. The look is added when it is drawn.
"""

import html
import itertools
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from typing import Any, NamedTuple, TypeAlias

import altair as alt
import numpy as np
import pandas as pd
import regex
import vl_convert
from altair.utils import update_nested
from scipy.spatial.distance import cdist

from workbench.methods import METHODS, SHIPPED

Chart: TypeAlias = alt.TopLevelMixin  # any of Altair's kinds: one view, layers, or views side by side
Spec: TypeAlias = dict[str, Any]  # any part of a Vega-Lite specification
FONTS = {
    "sans": "Helvetica, Arial, Liberation Sans, sans-serif",
    "serif": "Times New Roman, Times, Liberation Serif, DejaVu Serif, serif",
}
# For the user's own classes and models. It leaves out the colours of the source, the target and the pivots.
PALETTE = ["#0072B2", "#CC3311", "#99CC44", "#CC79A7", "#56B4E9", "#882255", "#44BBAA", "#8C613C"]
SHAPES = ["circle", "triangle-up", "diamond", "cross", "square", "triangle-down", "triangle-left", "triangle-right"]
LEGENDS = ("color", "fill", "stroke", "shape", "strokeDash")  # the channels whose names a legend lists
APART = 25  # in CIELAB: a colour nearer than this to another in its chart is replaced
UNBROKEN = regex.compile(  # what no line breaks within, and the space after it. "self-training" is two words
    r"""(?x)
    (?: (?: \w{1,11} [ ]→[ ] )? [^\s\p{ea=W}]{1,24}? (?: (?<=[a-z]{4}) [-/_,] | (?![^\s\p{ea=W}]) )  # a word
      | [^\s\p{ea=W}]{24}  # or a part of a very long one
      | \S  # or a Chinese character
    ) \s*"""
)
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Vega fails on these words unless a space follows: "if" is its keyword, and every JavaScript object has the others.
RESERVED = {
    "if",
    "constructor",
    "toString",
    "valueOf",
    "hasOwnProperty",
    "isPrototypeOf",
    "toLocaleString",
    "__proto__",
}


class _Titles(dict[str, str]):
    """A method's printed name, also if it was registered later. Any other name stands for itself."""

    def __missing__(self, name: str) -> str:
        return getattr(METHODS.get(name), "title", "") or str(name)


TITLES = _Titles({name: title for name, (_, title) in SHIPPED.items()})
TITLES["target-labels"] = "Target labels (ceiling)"
_METHOD_COLOURS = {
    "no-da": "#999999",
    "tfidf": "#444444",
    "pivot-profiles": "#8855AA",
    "scl-mi": "#009E73",
    "msda": "#E69F00",
    "msda-dan": "#CC79A7",
    "ae-scl": "#56C4E9",
    "ae-scl-sr": "#0072B2",
    "source-only": "#8C613C",
    "dann": "#AA33BB",
    "aan": "#999933",
    "deep-coral": "#66E2CC",
    "prediction-propagation": "#DD2244",
    "self-training": "#D55E00",
    "char-ngrams": "#336600",
    "pretrained": "#332288",
    "pretrained-self-training": "#882255",
    "co-training": "#8877FF",
    "adapted-encoder": "#88CC00",
    "prompted": "#2222EE",
    "target-labels": "#000000",
}
TARGET_FOR_ANALYSIS = "target (for analysis only)"
COLOURS = {TITLES[name]: colour for name, colour in _METHOD_COLOURS.items()} | {
    **dict.fromkeys(["right", "still right", "both", "no class", "no clear change", "none of these"], "#AAAAAA"),
    **dict.fromkeys(["wrong", "broken", "harms", "loss", "flips"], "#AA1177"),
    **dict.fromkeys(["fixed", "helps", "gain", "differs"], "#11A0A0"),
    "source": "#332288",
    "target": "#E69F00",
    TARGET_FOR_ANALYSIS: "#E69F00",
    "negative": "#CC3311",
    "neutral": "#99CC44",
    "positive": "#0072B2",
    "no label": "#DDCC77",
    "trained on": "#99CCEE",
    "pivot": "#009E73",
    **dict.fromkeys(["kept epoch", "still wrong"], "#444444"),
}


def _lab(shades: list[str]) -> np.ndarray:
    """Colours × 3 in CIELAB, where distance is about how different two colours look."""
    light = (np.array([list(bytes.fromhex(shade[1:])) for shade in shades]) / 255) ** 2.2
    x, y, z = np.cbrt(light @ [[0.434, 0.213, 0.018], [0.376, 0.715, 0.109], [0.190, 0.072, 0.873]] + 0.003).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def shades(names: list[str]) -> list[str]:
    """A name's own colour, else the palette's next, and when that runs out the colour farthest from those in use."""
    levels = np.linspace(0x22, 0xC2, 5 + len(names) // 60, dtype=int)
    grid = [f"#{bytes(parts).hex()}" for parts in itertools.product(levels, repeat=3)]
    chosen: dict[str, str] = {}

    def gaps(offers: list[str]) -> np.ndarray:
        """From each offer to the paper or a chosen colour."""
        return cdist(_lab(offers), _lab(["#FFFFFF", *chosen.values()])).min(axis=1)

    for name in sorted(in_order(names), key=lambda name: name not in COLOURS):
        if name in COLOURS and gaps([COLOURS[name]]) >= APART:
            chosen[name] = COLOURS[name]
        else:
            free = itertools.compress(PALETTE, gaps(PALETTE) >= 1.5 * APART)
            chosen[name] = next(free, "") or grid[gaps(grid).argmax()]
    return [chosen[name] for name in names]


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names, sorted as a reader would.

    >>> in_order(["topic 10", "topic 2", "topic 10"])
    ['topic 2', 'topic 10']
    """
    return sorted(set(names), key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))


def titles(names: Iterable[object]) -> list[str]:
    """Methods by their printed names, unless that would make two models one.

    >>> titles(["tfidf", "no-da", "No-DA"])
    ['tf-idf', 'no-da', 'No-DA']
    """
    written = list(map(str, names))
    taken = set(written)
    return [name if TITLES[name] in taken else TITLES[name] for name in written]


def as_written(table: pd.DataFrame) -> pd.DataFrame:
    """The table, with any column of n-grams with their apostrophes in the place of the raw ones."""
    for written, raw in {"written": "n-gram", "pivot written": "pivot"}.items():
        if written in table and raw in table:
            table = table.assign(**{raw: table[written]}).drop(columns=written)
    return table


def printable(thing: object) -> Any:
    """Text, or a table or JSON, with spaces for the characters that XML forbids, on which the renderer aborts."""
    if isinstance(thing, str):
        return f"{thing} " if thing in RESERVED else UNPRINTABLE.sub(" ", thing)
    if isinstance(thing, dict):
        return {printable(key): printable(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple):
        return list(map(printable, thing))
    if isinstance(thing, pd.DataFrame):
        return thing.apply(lambda column: column.map(printable) if column.dtype.kind == "O" else column)
    return thing


# Text in its font


class Font(NamedTuple):
    size: float = 11  # pixels
    family: str = FONTS["sans"]


SCREEN = Font()


@lru_cache(10_000)
def _ems(text: str, family: str) -> float:
    """The width of a text between two bars. A picture that is given no size is as wide as what it holds."""
    font = f'font-size="100" font-family="{html.escape(family)}, Liberation Sans"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg"><text y="1" {font}>|{html.escape(printable(text))}|</text></svg>'
    return int.from_bytes(vl_convert.svg_to_png(svg)[16:20]) / 100


def text_width(text: str, font: Font = SCREEN) -> float:
    """In pixels, as the renderer sets it. Chinese gets its room even if no font here has it."""
    pieces = text if text.isascii() else [text]  # other scripts join their letters, or bring another font
    ems = sum(_ems(piece, font.family) - _ems("", font.family) for piece in pieces)
    return font.size * max(ems, len(regex.findall(r"\p{ea=W}", text)))


def wrapped(text: str, room: float, font: Font) -> list[str]:
    """Its lines, each at most `room` pixels wide unless it is one word.

    >>> wrapped("Accuracy of AE-SCL-SR, books → kitchen", 30, SCREEN)
    ['Accuracy', 'of', 'AE-SCL-SR,', 'books → kitchen']
    """
    if text_width(text, font) <= room:
        return [text]
    lines = [""]
    for piece in UNBROKEN.findall(text):
        if lines[-1] and text_width(lines[-1] + piece.rstrip(), font) > room:
            lines.append("")
        lines[-1] += piece
    return list(map(str.rstrip, lines))


# The look


def within(thing: object) -> Iterator[Spec]:
    """Every dictionary of settings in a chart or a specification. Changing one changes the chart."""
    if isinstance(thing, alt.SchemaBase):
        thing = thing._kwds
    if isinstance(thing, dict):
        yield thing
        thing = [*thing.values()]
    if isinstance(thing, list):
        for part in thing:
            yield from within(part)


def channels(thing: object, *names: str) -> list[Spec]:
    """The definitions of these channels wherever they show a field, be that under a condition."""
    encodings = [settings.get(name) for settings in within(thing) for name in names]
    return [one for one in within(encodings) if "field" in one and "type" in one]


def series_scales(thing: object, *names: str) -> list[Spec]:
    """The scales of our own figures' series on these channels. Each has a `domain` of names."""
    return [channel["scale"] for channel in channels(thing, *names) if channel["field"] == "wb_series"]


def look(size: int) -> Spec:
    """Vega-Lite's configuration, for text of `size` pixels. White whatever the notebook's theme, as on paper."""
    guide = {"labelFontSize": size, "titleFontSize": size, "titleFontWeight": "normal", "labelLimit": 0}
    legend = {"orient": "bottom", "offset": 8, "symbolSize": 64, "symbolLimit": 0, "symbolOpacity": 1}
    heading = {"fontSize": size + 1, "subtitleFontSize": size, "subtitleColor": "#555555", "anchor": "start"}
    return {
        "background": "white",
        "padding": 10,
        "font": FONTS["sans"],
        "view": {"stroke": None},
        "scale": {"minFontSize": size, "bandWithNestedOffsetPaddingInner": 0.35},
        "range": {"category": PALETTE},
        "text": {"fontSize": size},
        "title": {"frame": "bounds", "offset": 6, **heading},
        "axis": {"gridColor": "#EEEEEE", "labelSeparation": 4, **guide},
        "legend": legend | guide,
        "header": guide,
        "facet": {"spacing": 10},
        "concat": {"spacing": 12},
    }


def _settings(given: object) -> Spec:
    """What the user gave for a property of a chart, if anything."""
    return given.to_dict() if isinstance(given, alt.SchemaBase) else next(within(given), {})


def styled(chart: Chart, size: int = 11) -> Chart:
    """The chart with our look built in, under the user's Altair theme and whatever the user configured.

    It suits `alt.JupyterChart` and Altair's own `save`, and can no longer be joined.
    """
    chart = chart.copy()
    theme = alt.theme.get()()
    own = _settings(chart.config)
    named = theme.get("usermeta", {}).get("embedOptions", {}).get("theme")
    chart.config = reduce(
        update_nested, [vl_convert.get_themes()[named] if named else {}, theme.get("config", {}), own], look(size)
    )
    if "category" in own.get("range", {}):
        for scale in series_scales(chart, "color"):
            del scale["range"]
    for view in within(chart):
        if {"hconcat", "vconcat", "concat"} & set(view):
            keep_colours_apart(view)
    return chart


def keep_colours_apart(joined: Spec) -> None:
    """Joined charts share one colour scale by default, which would repaint those that have their own."""
    kinds = {repr([one["scale"], one["legend"] is None]) for one in channels(joined, "color", "fill") if "scale" in one}
    if len(kinds) > 1:
        apart = dict.fromkeys(LEGENDS, "independent")
        joined["resolve"] = update_nested({"scale": apart}, _settings(joined["resolve"]))
