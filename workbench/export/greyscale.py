"""Charts for print without colour: points differ by shape, lines by dash, and bars by hatching."""

import itertools
import re
from typing import Any

from workbench.charts.theme import SHAPES, in_order
from workbench.export.specs import POINTS, Layer, Spec, layers, plots

INKS = ["#000000", "#999999", "#555555"]
DASHES = [[1, 0], [6, 2], [1.5, 1.5], [6, 2, 1.5, 2], [3, 3], [10, 3], [6, 2, 1.5, 2, 1.5, 2]]
HATCHES = ["M-1,1l2,-2M0,4l4,-4M3,5l2,-2", "M1.5,2h1", "M2,0v4", "M0,0l4,4M0,4l4,-4", "M0,2h4", "M0,2h4M2,0v4"]
FILLS = ["#444444", "#DDDDDD", *(f"url(#hatch-{number})" for number in range(len(HATCHES))), "#FFFFFF", "#999999"]
PATTERNS = "".join(
    f'<pattern id="hatch-{number}" width="4" height="4" patternUnits="userSpaceOnUse">'
    f'<path d="M0,0h4v4h-4Z" fill="white"/><path d="{path}" stroke="black" stroke-width="0.8"/></pattern>'
    for number, path in enumerate(HATCHES)
)


def _tell_apart(layer: Layer, name: str, domain: list[object]) -> None:
    channel, kind = layer.channel(name), layer.mark["type"]

    def scale(options: list[Any]) -> Spec:
        """Dealt by name, so that the same series look the same in every chart, whatever its legend's order."""
        styles = dict(zip(in_order(map(str, domain)), itertools.cycle(options)))
        return {"domain": domain, "range": [styles[str(value)] for value in domain]}

    def also(other: str, options: list[Any]) -> None:
        same = {key: value for key, value in channel.items() if key not in ("param", "test", "empty")}
        layer.encoding.setdefault(other, same | {"scale": scale(options)})

    filled = kind in ("bar", "rect", "arc") or (kind == "area" and "y2" not in layer.encoding)
    channel["scale"] = scale(FILLS if filled else INKS)
    if filled:
        layer.mark.update(stroke="black", strokeWidth=0.5)
    if kind in POINTS:
        layer.mark.update(type="point", filled=layer.mark.get("filled", kind != "point"))
    if (kind in POINTS and "shape" not in layer.mark) or layer.mark.get("point"):
        also("shape", SHAPES)
    if kind == "line" or (kind == "rule" and "strokeDash" in layer.mark):
        also("strokeDash", DASHES)
    if kind == "line" and channel.get("legend", {}) is not None:
        # A legend shows the points' shapes if there are any, and otherwise a stroke long enough for its dashes.
        symbol = {"symbolStrokeWidth": 0} if layer.mark.get("point") else {"symbolSize": 400, "clipHeight": 10}
        channel["legend"] = channel.get("legend", {}) | symbol


def restyle(spec: Spec, datasets: Spec) -> None:
    """Say with shapes, dashes and hatching whatever the specification says with colour."""
    for plot in plots(spec):
        for name in ("color", "fill", "stroke"):
            coloured = [layer for layer in layers(plot, datasets) if layer.channel(name)]
            domain = list(dict.fromkeys(value for layer in coloured for value in layer.categories(name)))
            for layer in coloured:
                if layer.categories(name):
                    _tell_apart(layer, name, domain)
                else:
                    layer.channel(name)["scale"] = {"range": ["#F4F4F4", "#888888"]}


def _grey(match: re.Match[str]) -> str:
    attribute, colour = match.groups()
    if colour.startswith("#"):
        parts = list(bytes.fromhex(colour[1:] if len(colour) > 5 else re.sub("(.)", r"\1\1", colour[1:])))
    else:  # rgb(…), or a name, for which a dark grey stands
        parts = [int(part) for part in re.findall(r"\d+", colour)] or [211 if colour.startswith("light") else 85] * 3
    level = round(0.299 * parts[0] + 0.587 * parts[1] + 0.114 * parts[2])
    return f' {attribute}="#{level:02x}{level:02x}{level:02x}"'


def drained(svg: str) -> str:
    """The picture with each remaining colour as the grey of its brightness, and with the hatchings that it uses."""
    paint = re.compile(r' (fill|stroke|stop-color)="(?!none|white|black|transparent|url)([^"]+)"')
    svg = re.sub("<[^>]+>", lambda tag: paint.sub(_grey, tag[0]), svg)
    return svg.replace(">", f"><defs>{PATTERNS}</defs>", 1)
