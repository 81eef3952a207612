"""One look for every chart, and one colour for each method, domain and class (after Okabe & Ito, and Tol).

A chart holds no configuration, because Altair cannot join charts that do. The look is added when it is drawn.
"""

import itertools
import math
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

import altair as alt
import numpy as np
import pandas as pd
import vl_convert

from workbench.methods import METHODS

Chart: TypeAlias = alt.TopLevelMixin  # any of Altair's kinds: one view, layers, or views side by side
WIDTH = 440
HEIGHT = 260
FONTS = {
    "sans": "Helvetica, Arial, Liberation Sans, sans-serif",
    "serif": "Times New Roman, Times, Liberation Serif, DejaVu Serif, serif",
}
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#882255"]
SHAPES = ["circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "triangle-left", "triangle-right"]
APART = 25  # in CIELAB: a colour nearer than this to another in its chart is replaced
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


TITLES = _Titles({name: method.title for name, method in METHODS.items()})
TITLES["target-labels"] = "Target labels (ceiling)"
_METHOD_COLOURS = {
    "no-da": "#999999",
    "tfidf": "#444444",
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
    "prompted": "#FF8899",
    "target-labels": "#000000",
}
COLOURS = {TITLES[name]: colour for name, colour in _METHOD_COLOURS.items()} | {
    "source": "#332288",
    "target": "#E69F00",
    "negative": "#D55E00",
    "neutral": "#99CC44",
    "positive": "#0072B2",
    "right": "#AAAAAA",
    "wrong": "#CC3311",
    "no label": "#DDCC77",
    "pivot": "#009E73",
    "both": "#AAAAAA",
    "no class": "#AAAAAA",
    "no clear change": "#AAAAAA",
    "differs": "#E69F00",
    "flips": "#CC3311",
    "helps": "#0072B2",
    "harms": "#D55E00",
    "for it": "#882255",
    "against it": "#AAAAAA",
}


def _lab(shades: list[str]) -> np.ndarray:
    """Colours × 3 in CIELAB, where distance is about how different two colours look."""
    light = (np.array([list(bytes.fromhex(shade[1:])) for shade in shades]).reshape(-1, 3) / 255) ** 2.2
    x, y, z = np.cbrt(light @ [[0.434, 0.213, 0.018], [0.376, 0.715, 0.109], [0.190, 0.072, 0.873]] + 0.003).T
    return np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def shades(names: list[str]) -> list[str]:
    """A name's own colour, else the palette's next, and when that runs out the colour farthest from those in use."""
    levels = np.linspace(0x22, 0xC2, max(5, math.ceil(np.cbrt(2 * len(names))))).round().astype(int)
    grid = ["#{:02X}{:02X}{:02X}".format(*parts) for parts in itertools.product(levels, repeat=3)]
    offers = [*PALETTE, *grid, *COLOURS.values()]
    places = _lab(offers)
    chosen = {}
    gaps = np.linalg.norm(places - _lab(["#FFFFFF"]), axis=1)  # from each offer to the paper or a chosen colour
    for name in sorted(in_order(names), key=lambda name: name not in COLOURS):
        free_in_palette = np.flatnonzero(gaps[: len(PALETTE)] >= 1.5 * APART)
        if name in COLOURS and gaps[offers.index(COLOURS[name])] >= APART:
            offer = offers.index(COLOURS[name])
        elif len(free_in_palette):
            offer = int(free_in_palette[0])
        else:
            offer = int(gaps[: len(PALETTE) + len(grid)].argmax())
        chosen[name] = offers[offer]
        gaps = np.minimum(gaps, np.linalg.norm(places - places[offer], axis=1))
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


def printable(thing: object) -> Any:
    """Text, or a table or JSON, with spaces for the characters that XML forbids, on which the renderer aborts."""
    if isinstance(thing, pd.DataFrame):
        table = thing.copy()
        for name in table.select_dtypes(["object", "string", "category"]):
            table[name] = table[name].map(printable)
        return table
    if isinstance(thing, dict):
        return {printable(key): printable(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple):
        return list(map(printable, thing))
    if not isinstance(thing, str):
        return thing
    if thing in RESERVED:
        return f"{thing} "
    return UNPRINTABLE.sub(" ", thing)


def colour(field: str, values: Iterable[object], legend: bool = True) -> alt.Color:
    """The legend keeps the order of the values. An empty one is left out, because Vega draws it infinitely wide."""
    names = list(dict.fromkeys(printable(str(value)) for value in values))
    scale = alt.Scale(domain=names, range=shades(names))
    return alt.Color(f"{field}:N", scale=scale, legend=alt.Legend(title=None) if legend and names else None)


def shape(field: str, values: Iterable[object]) -> alt.Shape:
    """To go with `colour`, because nobody can match more than a few colours to a legend."""
    return alt.Shape(f"{field}:N", title=None).scale(domain=printable(list(dict.fromkeys(values))), range=SHAPES)


def look(size: int = 11) -> dict[str, object]:
    """Vega-Lite's configuration, for text of `size` pixels. White whatever the notebook's theme, as on paper."""
    guide = {"labelFontSize": size, "titleFontSize": size, "titleFontWeight": "normal"}
    symbols = {"symbolSize": 64, "symbolLimit": 0, "symbolOpacity": 1}
    heading = {"fontSize": size + 2, "subtitleFontSize": size, "subtitleColor": "#555555", "offset": size - 2}
    return {
        "background": "white",
        "padding": 10,
        "font": FONTS["sans"],
        "view": {"stroke": None},
        "scale": {"minFontSize": size},
        "range": {"category": PALETTE},
        "text": {"fontSize": size},
        "title": {"anchor": "start", "frame": "bounds", **heading},
        "axis": {"gridColor": "#EEEEEE", "labelLimit": 0, "labelSeparation": 4, **guide},
        "legend": {"orient": "bottom", "offset": 8, "columnPadding": 8, "labelLimit": 0, **symbols, **guide},
        "header": {"labelPadding": 4, "titlePadding": 4, **guide},
        "facet": {"spacing": 10},
    }


def merged(*settings: dict[str, Any]) -> dict[str, Any]:
    """Nested settings, of which the later win."""
    result: dict[str, Any] = {}
    for key, value in itertools.chain.from_iterable(part.items() for part in settings):
        result[key] = merged(result.get(key) or {}, value) if isinstance(value, dict) else value
    return result


def configuration(spec: dict[str, Any], size: int = 11) -> dict[str, Any]:
    """Our look, under the user's Altair theme and whatever the user configured."""
    named = spec.get("usermeta", {}).get("embedOptions", {}).get("theme")
    return merged(look(size), vl_convert.get_themes().get(named, {}) if named else {}, spec.get("config", {}))


def styled(chart: Chart) -> Chart:
    """The chart with its look built in, for `alt.JupyterChart` and Altair's own `save`. It can no longer be joined."""
    own = {"config": chart.config.to_dict()} if chart.config is not alt.Undefined else {}
    chart = chart.copy(deep=False)
    chart.config = alt.Config(**configuration(merged(alt.theme.get()(), own)))
    return chart


class Usual(int):
    """A width or height that we chose. Export changes it freely, and respects one that the user set."""


def _loosen(chart: Chart) -> None:
    for side in ("width", "height"):
        if isinstance(getattr(chart, side, None), int | float):
            chart[side] = Usual(chart[side])
    for join in ("hconcat", "vconcat", "concat"):
        for part in getattr(chart, join, []):
            _loosen(part)
    if hasattr(chart, "spec"):
        _loosen(chart.spec)


def finish(chart: Chart, title: str, subtitle: str = "") -> Chart:
    """The last step of every chart of ours."""
    heading = alt.Title([printable(title)], subtitle=[printable(subtitle)] if subtitle else alt.Undefined)
    chart = chart.copy().properties(title=heading)
    _loosen(chart)
    return chart


def zoom(name: str) -> alt.Parameter:
    """Shift and the wheel zoom a live chart, and a double click undoes it. The wheel alone still scrolls the page."""
    return alt.selection_interval(name=name, bind="scales", translate=False, zoom="wheel![event.shiftKey]")
