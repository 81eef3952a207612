"""Charts for print without colour: points differ by shape, lines by dash, and bars by hatching."""

import itertools
import re

import numpy as np

from workbench.charts.theme import SHAPES, Spec, channels
from workbench.export.layout import POINTS, categories, guides, layers, plots

DASHES = [[1, 0], [6, 2], [1.5, 1.5], [6, 2, 1.5, 2], [3, 3], [10, 3], [6, 2, 1.5, 2, 1.5, 2]]
STROKES = {"symbolType": "stroke", "symbolSize": 400, "clipHeight": 10}
HATCHES = ["M-1,1l2,-2M0,4l4,-4M3,5l2,-2", "M1.5,2h1", "M2,0v4", "M0,0l4,4M0,4l4,-4", "M0,2h4", "M0,2h4M2,0v4"]
FILLS = ["#444444", "#DDDDDD", *(f"url(#hatch-{number})" for number in range(len(HATCHES))), "#FFFFFF", "#999999"]
PATTERNS = "".join(
    f'<pattern id="hatch-{number}" width="4" height="4" patternUnits="userSpaceOnUse">'
    f'<path d="M0,0h4v4h-4Z" fill="white"/><path d="{path}" stroke="black" stroke-width="0.8"/></pattern>'
    for number, path in enumerate(HATCHES)
)


def _brightness(colour: str) -> int:
    """Of "#RRGGBB", "#RGB" or "rgb(…)". A dark grey stands for a colour's name, unless that says "light"."""
    if colour.startswith("#"):
        parts = list(bytes.fromhex(colour[1:] if colour[5:] else re.sub(".", r"\g<0>\g<0>", colour[1:])))
    else:
        parts = list(map(int, re.findall(r"\d+", colour))) or [211 if "light" in colour else 85] * 3
    return round(np.dot(parts[:3], [0.299, 0.587, 0.114]))


def _grey(level: int) -> str:
    return "#" + f"{level:02x}" * 3


def _tell_apart(layer: Spec, channel: Spec, domain: list[object]) -> None:
    mark, encoding = layer["mark"], layer["encoding"]
    kind = mark["type"]
    # What is darkest in colour is darkest in grey, and a series looks the same whatever its legend's order.
    colours = dict(zip(domain, (channel.get("scale") or {}).get("range", []), strict=False))
    darkest_first = sorted(domain, key=lambda name: (_brightness(colours.get(name, "")), str(name)))

    def styled(options: list) -> Spec:
        styles = [options[darkest_first.index(name) % len(options)] for name in domain]
        return channel | {"scale": {"domain": domain, "range": styles}}

    if kind in POINTS:
        mark.update(type="point", filled=mark.get("filled", kind != "point"))
    if (kind in POINTS and "shape" not in mark) or mark.get("point"):
        # The lightest gets the disc, which is larger than the next shapes, so that each has about as much ink.
        encoding.setdefault("shape", styled(SHAPES[len(domain) - 1 :: -1]))
    if kind == "line" or "strokeDash" in mark:
        for legend in guides(layer, "color", "legend"):  # it shows the points' shapes, or else the dashes
            if kind == "line" or "shape" not in encoding:
                legend |= {"symbolStrokeWidth": 0} if mark.get("point") else STROKES
        encoding.setdefault("strokeDash", styled(DASHES))
    if kind in ("bar", "rect", "arc") or (kind == "area" and "y2" not in encoding):
        mark.update(stroke="black", strokeWidth=0.5)
        channel |= styled(FILLS)
    else:
        channel |= styled([_grey(level) for level in np.linspace(0x11, 0x99, len(domain), dtype=int)])


def restyle(spec: Spec) -> None:
    """Say with shapes, dashes and hatching whatever the specification says with colour."""
    for plot, name in itertools.product(plots(spec), ("color", "fill", "stroke")):
        domain = categories(plot, name)
        for layer in layers(plot):
            for channel in channels(layer, name):
                if isinstance(layer["mark"].get("fillOpacity"), dict):  # a shade to write on
                    layer["encoding"][name] = {"value": "#555555"}
                elif domain:
                    _tell_apart(layer, channel, domain)
                else:
                    channel["scale"] = {"range": ["#F4F4F4", "#888888"]}


def drained(svg: str) -> str:
    """The picture with each remaining colour as the grey of its brightness, and with the hatchings that it uses."""
    paint = r'(?<= )(fill|stroke|stop-color)="(?!none|white|black|transparent|url)([^"]+)"(?=[^<>]*>)'  # within a tag
    svg = re.sub(paint, lambda found: f'{found[1]}="{_grey(_brightness(found[2]))}"', svg)
    return svg.replace(">", f"><defs>{PATTERNS}</defs>", 1)
