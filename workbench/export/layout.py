"""Any chart at a given width. Its text keeps its size and wraps, and its plots stretch, or go on more rows.

What lies within one of our own plots is not touched here: the figure draws it for that plot's width.
"""

import copy
import itertools
import json
import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import vl_convert
from altair.utils import update_nested

from workbench.charts.basic import DRAWINGS
from workbench.charts.theme import LEGENDS, Font, Spec, channels, text_width, within, wrapped

NARROWEST = 50  # pixels of a plot: fewer stand in a row before any gets narrower
NARROWEST_JOINED = 110
LOWEST = 150  # pixels of a plot's height, below which it no longer keeps its shape
PADDING = 2  # around a chart that is drawn for a width
CROWD = 300  # points in a plot, from which on they shrink with it
POINTS = ("point", "circle", "square")
# Vega's own way to hide each label that would overlap an earlier one. Of its answer, only the opacity is used.
THINNING = {
    "type": "label",
    "size": [2000, 2000],
    "padding": 2000,
    "avoidBaseMark": False,
    "as": [*"uv", "opacity", *"wz"],
}
UNDER = {"bottom": {"direction": "vertical", "anchor": "end"}}  # a wide legend runs on to the left
MANY = 99  # columns, for a row that is as long as it needs to be


def parts(node: Spec) -> list[Spec]:
    """The charts that are joined, or the one that is repeated. A single plot has none, whatever its layers."""
    return node.get("concat", [node["spec"]] if "spec" in node else [])


def plots(node: Spec) -> list[Spec]:
    return [plot for part in parts(node) for plot in plots(part)] or [node]


def layers(node: Spec) -> list[Spec]:
    return [unit for unit in within(node) if {"mark", "table"} <= set(unit)]


def categories(node: Spec, name: str) -> list[object]:
    """The values that a channel tells apart. It has none if it is continuous."""
    return list(dict.fromkeys(value for channel in channels(node, name) for value in channel["names"]))


def _taken(node: Spec, *keys: str) -> Spec:
    return {key: node.pop(key) for key in keys if key in node}


def _in_columns(node: Spec) -> None:
    """Say each of Vega-Lite's ways to set plots in a row in the one way that has a number of `columns`."""
    for join, charts in _taken(node, "hconcat", "vconcat", "concat").items():
        node["concat"] = charts
        node.setdefault("columns", 1 if join == "vconcat" else len(charts))
    facets = _taken(node.get("encoding", {}), "row", "column", "facet")
    if facets:
        facet = facets.get("facet", facets)
        node.update(facet=facet, spec=_taken(node, "mark", "encoding", "width", "height"), **_taken(facet, "columns"))
    for kind in {"facet", "repeat"} & set(node):
        if list(node[kind]) == ["column"]:
            node[kind] = node[kind]["column"]
            for field in within(node["spec"]):
                if field == {"repeat": "column"}:
                    field["repeat"] = "repeat"
        if "row" not in node[kind]:  # a grid stays as it is
            node.setdefault("columns", MANY)


def simplify(node: Spec, datasets: Spec, table: str = "") -> None:
    """Give each layer the channels that it inherits and the name of its `table`, each channel the `names` that it
    tells apart, and each plot the title of its layers.
    """
    _in_columns(node)
    data = node.get("data") or {}
    if "url" in data:
        raise ValueError("This chart reads its data from a file or an address. Give it a data frame instead.")
    node["table"] = table = data.get("name", table)
    shared = node.pop("encoding", {})
    for part in parts(node) + node.get("layer", []):
        own = part.get("encoding", {})
        inherited = {name: one for name, one in shared.items() if "value" not in own.get(name, {})}
        part["encoding"] = update_nested(inherited, own, copy=True)
        simplify(part, datasets, table)
        if "layer" in node:
            node |= _taken(part, "title") | node
    if "mark" in node:
        node["encoding"] = shared
    for channel in channels(shared, "x", "y", "yOffset", *LEGENDS):
        names = (channel.get("scale") or {}).get("domain")
        if not isinstance(names, list):
            field = str(channel["field"])
            names = [row[field] for row in datasets.get(table, []) if field in row]
        channel["names"] = list(dict.fromkeys(names)) if channel["type"] in ("nominal", "ordinal") else []
    for key, main in {"title": "text", "mark": "type"}.items():
        if isinstance(node.get(key), str | list):
            node[key] = {main: node[key]}


@dataclass
class Page:
    """Where a chart is drawn. With a `width` of 0 its plots stay as wide as they are, as on a screen."""

    config: Spec
    datasets: Spec
    width: float
    tallest: float  # of a plot

    def _font(self, size: float) -> Font:
        return Font(size, self.config["font"])

    def _wrap(self, holder: Spec, key: str, room: float, size: float) -> None:
        """Break the lines of a title, if there is one under that key."""
        if isinstance(holder.get(key), str | list):
            lines = np.atleast_1d(holder[key]).tolist()
            holder[key] = [one for line in lines for one in wrapped(line, room, self._font(size))]

    def _labels(self, plot: Spec, name: str, kind: str, room: float) -> tuple[float, int, int]:
        """Make an axis or a legend break its long labels. Returns their greatest width and lines, and their number."""
        font = self._font(self.config[kind]["labelFontSize"])
        values = categories(plot, name)
        labels = [wrapped(str(value), room, font) for value in values]
        n_lines = max(map(len, labels), default=1)
        lines = f"({json.dumps(labels)}[indexof({json.dumps(values)}, datum.value)] || [datum.label])"
        for guide in guides(plot, name, kind) if n_lines > 1 else []:
            guide.setdefault("labelExpr", lines)
            if name == "y":  # the lines stand around their tick
                guide["labelOffset"] = {"expr": f"(1 - length({lines})) * {font.size} * 0.6"}
        return max((text_width(line, font) for label in labels for line in label), default=10), n_lines, len(labels)

    def _plot(self, plot: Spec, stretch: float, share: float) -> float:
        """Size a plot that has about `share` pixels with its labels. Returns how many it takes."""
        size = self.config["axis"]["labelFontSize"]
        width = round(_side(plot, "width", 300) * stretch)
        margin, n_lines, n_rows = self._labels(plot, "y", "axis", np.clip(0.42 * share, 80, 220))
        height = _side(plot, "height", 20 * n_rows or 260)
        least = n_rows * max(n_lines * (size + 2) + 2, 8 * len(categories(plot, "yOffset")) + 6)
        if self.width and not n_rows:  # it keeps its shape, but our own grow no taller
            height = max(height * (stretch if has_own_width(plot) else min(stretch, 1)), min(height, width, LOWEST))
        if channels(plot, "y") and not isinstance(plot.get("height"), dict):  # which is a step for each row
            plot["height"] = max(min(height, self.tallest), least)
        if self.width:
            plot["width"] = width

        widest, _, n_columns = self._labels(plot, "x", "axis", 80)
        for axis in guides(plot, "x", "axis"):
            if axis.get("labelAngle") == 0 and widest * n_columns > 0.9 * width:
                axis["labelAngle"] = -60
        for name, side in {"x": width, "y": height}.items():
            for holder in within(channels(plot, name)):
                self._wrap(holder, "title", max(side, 60), size)

        for node in list(within(plot)):
            rows = self.datasets.get(node.get("table", ""), [])
            mark = node.get("mark", {})
            if rows and node.get("description") in DRAWINGS:
                draw = DRAWINGS[node["description"]]
                table, plot["height"] = draw(
                    pd.DataFrame(rows), width, plot["height"], self._font(self.config["text"]["fontSize"])
                )
                node["data"] = {"values": table.to_json(orient="records"), "format": {"type": "json"}}
            elif mark.get("type") in POINTS and len(rows) > CROWD and not isinstance(mark.get("size"), dict):
                mark["size"] = max(mark.get("size", 30) * min(stretch, 1) ** 1.5, 2)
        return width + margin

    def _legends(self, plot: Spec, room: float) -> None:
        """As many entries in a row as fit."""
        for name in LEGENDS:
            for legend in guides(plot, name, "legend"):
                settings = self.config["legend"] | legend
                symbol = settings["symbolSize"] ** 0.5 + 15
                widest, *_ = self._labels(plot, name, "legend", room - symbol)
                if settings["orient"] in ("top", "bottom"):
                    legend["columns"] = min(settings.get("columns", MANY), room // (widest + symbol) or 1)

    def _arrange(self, node: Spec, stretch: float, share: float, room: float, legend_room: float) -> float:
        """Lay a chart out, and return about how wide it is. With no other room, its title and legends have that."""
        if node.get("resolve", {}).get("scale", {}).get("color") == "independent":
            legend_room = 0
        if parts(node):
            columns = node.get("columns", 1)
            widths = [self._arrange(part, stretch, share / columns, 0, legend_room) for part in parts(node)]
            taken = sum(widths[:columns])
            for start in range(0, len(widths), columns):
                _level(parts(node)[start : start + columns])
        else:
            taken = self._plot(node, stretch, share)
            self._legends(node, legend_room or taken)
        title = node.get("title") or {}
        sizes = self.config["title"] | title
        room = room or _side(node, "width", taken)
        self._wrap(title, "text", room, 1.09 * sizes["fontSize"])  # it is bold
        self._wrap(title, "subtitle", room, sizes["subtitleFontSize"])
        return taken

    def draw(self, spec: Spec, stretch: float, slack: float = 0) -> str:
        spec = copy.deepcopy(spec)
        room = self.width and self.width - 2 * PADDING - slack
        self._arrange(spec, stretch, room or math.inf, room, room)
        self.config["legend"]["layout"] = UNDER
        return _rendered(json.dumps(spec | {"config": self.config, "datasets": self.datasets}, default=float))

    def fitted(self, spec: Spec) -> str:
        """The chart as SVG, at most `width` wide and as near to that as can be."""
        if not self.width:
            return self.draw(spec, 1)
        widest = max(_side(plot, "width", 300) for plot in plots(spec))
        row = next((node for node in within(spec) if "table" in node and node.get("columns", 1) > 1), {})
        # The first try is too wide by the margins, and the next leaves room for them. How many plots of a row give
        # that room is measured, by the secant method.
        inner = self.width
        last_inner = last_taken = slack = 0.0
        fitting = ""
        for _ in range(8):
            svg = self.draw(spec, inner / widest, slack)
            taken = dimensions(svg)[0]
            if taken <= self.width:
                fitting = svg
            elif taken == last_taken:  # narrower plots did not help, so a title or a legend is too wide
                slack += taken - self.width + 2
            slope = max((taken - last_taken) / (inner - last_inner), 1) if parts(spec) else 1
            last_inner, last_taken = inner, taken
            inner -= (taken - self.width + 2) / slope
            if 0 <= self.width - taken < 6 or inner < (NARROWEST_JOINED if "concat" in row else NARROWEST):
                break
        if fitting:
            return fitting
        if not row:
            raise ValueError("This chart does not fit that width with legible text. Choose a wider size.")
        row["columns"] = min(row["columns"] - 1, 4)
        return self.fitted(spec)


@lru_cache(16)
def _rendered(spec: str) -> str:
    """As SVG. Text marks with the style "label" give way to earlier ones."""
    vega = vl_convert.vegalite_to_vega(spec)
    for marks in within(vega["marks"]):
        if marks.get("style") == ["text", "label"]:
            align = marks["encode"]["update"]["align"].get("value")
            marks["transform"] = [THINNING | {"anchor": [{"left": "right", "right": "left"}.get(align, "middle")]}]
    return re.sub('<text[^>]* opacity="0"[^>/]*>.*?</text>', "", vl_convert.vega_to_svg(vega, allowed_base_urls=[]))


def has_own_width(view: Spec) -> bool:
    """Whether the user set it. One of ours is a `Usual`."""
    return type(view.get("width")) in (int, float)


def guides(plot: Spec, name: str, kind: str) -> list[Spec]:
    """The settings of a channel's "axis" or "legend", in each layer that shows it."""
    return [channel.setdefault(kind, {}) for channel in channels(plot, name) if channel.get(kind, {}) is not None]


def _side(plot: Spec, side: str, default: float) -> float:
    return plot[side] if isinstance(plot.get(side), int | float) else default


def _level(row: list[Spec]) -> None:
    """Give the titled plots of a row one height, and their titles as many lines, so that they stand level."""
    row = [plot for plot in row if plot.get("title") and _side(plot, "height", 0)]
    for plot, other in itertools.permutations(row, 2):
        plot["height"] = max(plot["height"], other["height"])
        for part, lines in other["title"].items():
            if part in ("text", "subtitle"):
                own = plot["title"].setdefault(part, [])
                own += [" "] * (len(lines) - len(own))


def dimensions(svg: str) -> list[float]:
    return list(map(float, re.findall('width="(.+?)" height="(.+?)"', svg[:300])[0]))
