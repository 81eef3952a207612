"""One look for every chart, and one colour for each method, domain and class (after Okabe & Ito, and Tol)."""

import textwrap
from collections.abc import Iterable
from typing import Any

import altair as alt

from workbench.methods import METHODS

WIDTH, HEIGHT = 440, 260
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#882255", "#44AA99"]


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
    "ae-scl": "#56B4E9",
    "ae-scl-sr": "#0072B2",
    "source-only": "#888888",
    "dann": "#AA4499",
    "aan": "#DDAA33",
    "deep-coral": "#44AA99",
    "prediction-propagation": "#CC3311",
    "self-training": "#D55E00",
    "pretrained": "#332288",
    "pretrained-self-training": "#882255",
    "target-labels": "#000000",
}
COLOURS = {TITLES[name]: colour for name, colour in _METHOD_COLOURS.items()} | {
    "source": "#332288",
    "target": "#E69F00",
    "negative": "#D55E00",
    "positive": "#0072B2",
    "right": "#AAAAAA",
    "wrong": "#CC3311",
    "no label": "#DDCC77",
}


def colour(field: str, values: Iterable[Any], legend: bool = True) -> alt.Color:
    names = list(dict.fromkeys(map(str, values)))
    spare = [shade for shade in PALETTE if shade not in map(COLOURS.get, names)] or PALETTE
    others = sorted(set(names) - set(COLOURS))
    shades = [COLOURS.get(name) or spare[others.index(name) % len(spare)] for name in names]
    return alt.Color(
        f"{field}:N", scale=alt.Scale(domain=names, range=shades), legend=alt.Legend(title=None) if legend else None
    )


def styled(chart: Any) -> Any:
    """The chart with the workbench's look, for `alt.JupyterChart`."""
    return chart


def finish(chart: Any, title: str, subtitle: str = "") -> Any:
    """White whatever the notebook's theme, as it will be on paper."""
    heading = alt.Title(textwrap.wrap(title, 70), subtitle=textwrap.wrap(subtitle, 85))
    return chart.properties(title=heading).configure(
        background="white",
        padding=10,
        font="Helvetica, Arial, sans-serif",
        view={"stroke": None},
        title={
            "anchor": "start",
            "frame": "bounds",
            "fontSize": 13,
            "subtitleFontSize": 11,
            "subtitleColor": "#555555",
            "offset": 10,
        },
        axis={
            "gridColor": "#EEEEEE",
            "labelFontSize": 11,
            "titleFontSize": 11,
            "titleFontWeight": "normal",
            "labelLimit": 220,
        },
        legend={"orient": "bottom", "columns": 3, "labelFontSize": 11, "labelLimit": 380, "symbolOpacity": 1},
        header={"labelFontSize": 11},
    )
