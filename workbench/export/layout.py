"""Lay any chart out at a given width: its text keeps its size, its plots stretch, and its titles and legends wrap."""

import copy
import html
import json
import math
import re
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import vl_convert

from workbench.charts.theme import Usual
from workbench.export.specs import JOINS, POINTS, Layer, Spec, layers, nodes, parts, plots

NARROWEST = 50  # pixels of a plot: fewer stand in a row before any gets narrower
NARROWEST_JOINED = 90
CROWD = 300  # points in a plot, from which on they shrink with it
LEGENDS = ("color", "fill", "stroke", "shape", "strokeDash")


def text_width(text: str, size: float) -> float:
    """About how wide Helvetica sets a text, and rarely less."""
    ems = {**dict.fromkeys(" fijlt.,:;'!|I", 0.28), **dict.fromkeys("r()-[]", 0.34), **dict.fromkeys("mwMW%@", 0.87)}
    return size * sum(ems.get(c) or (1.0 if c > "\u2020" else 0.72 if c.isupper() else 0.55) for c in text)


def wrapped(text: str | list[str], room: float, size: float) -> list[str]:
    """The lines of a text, broken anew if one is wider than `room`."""
    lines = [text] if isinstance(text, str) else text
    whole = " ".join(lines).replace(" → ", "\xa0→\xa0") if room > 20 * size else " ".join(lines)  # a pair stays whole
    length = min(max(map(len, lines), default=0), int(4 * room / size))
    while length > 4 and any(text_width(line, size) > room for line in lines):
        lines = [line.replace("\xa0", " ") for line in textwrap.wrap(whole, length, break_on_hyphens=False)]
        length -= 1
    return lines


def _wrap_labels(guide: Spec, values: list[object], room: float, size: float) -> list[list[str]]:
    """Make an axis or a legend break its long labels, instead of cutting them off. Returns each label's lines."""
    labels = [wrapped(str(value), room, size) for value in values]
    broken = {str(value): lines for value, lines in zip(values, labels, strict=True) if len(lines) > 1}
    if broken:
        place = f"indexof({json.dumps(list(broken))}, datum.value)"
        guide.setdefault("labelExpr", f"{place} < 0 ? datum.label : {json.dumps(list(broken.values()))}[{place}]")
        if "columns" not in guide:  # an axis: the lines stand around their tick
            shifts = [-(len(lines) - 1) * (size + 2) / 2 for lines in broken.values()]
            guide.setdefault("labelOffset", {"expr": f"{place} < 0 ? 0 : {shifts}[{place}]"})
    return labels


def _guides(drawn: list[Layer], name: str, kind: str) -> list[Spec]:
    """The settings of a channel's "axis" or "legend", in each layer that shows it."""
    channels = [layer.channel(name) for layer in drawn]
    return [channel.setdefault(kind, {}) for channel in channels if channel and channel.get(kind, {}) is not None]


def _categories(drawn: list[Layer], name: str) -> list[Any]:
    return list(dict.fromkeys(value for layer in drawn for value in layer.categories(name)))


@dataclass
class Attempt:
    """One attempt. Plots are `stretch` times as wide as designed; with no `width` they are left as they are."""

    config: Spec
    datasets: Spec
    width: float | None = None
    tallest: float = math.inf  # of a plot
    stretch: float = 1.0
    trust: float = 1.0  # in `text_width`, which knows no other font

    def _height(self, plot: Spec, rows: int, lines: int, series: int) -> object:
        """For a plot with so many labeled `rows`, each of so many `lines` of text and so many `series`."""
        width = plot.get("width")
        height = plot.get("height")
        size = self.config["axis"]["labelFontSize"]
        if rows:
            least = rows * max(lines * (size + 2) + 2, 6 * (series + 1))
            if not isinstance(height, int | float):
                return height if lines == 1 else least
            return max(least, min(0.78 * height, self.tallest) if self.width and isinstance(height, Usual) else height)
        if not self.width or isinstance(height, dict):
            return height
        if height and (width == height or (type(width) in (int, float) and not isinstance(height, Usual))):
            return min(max(height * self.stretch, min(height, NARROWEST)), self.tallest)  # its shape was chosen
        if height and (height <= 200 or not isinstance(height, Usual)):
            return height
        usual = max((height or 260) * min(self.stretch, 1), 160)
        return min(usual, 1.2 * _designed_width(plot) * self.stretch, self.tallest)

    def _axes(self, plot: Spec, drawn: list[Layer]) -> float:
        """Size the plot and wrap what its axes say. Returns the width of the margin on its left."""
        size = self.config["axis"]["labelFontSize"]
        rows = _categories(drawn, "y")
        columns = _categories(drawn, "x")
        room = min(0.42 * (self.width or math.inf), 220) * self.trust
        labels = [lines for axis in _guides(drawn, "y", "axis") for lines in _wrap_labels(axis, rows, room, size)]
        if any("y" in layer.encoding or "height" in plot for layer in drawn):
            most_lines = max(map(len, labels), default=1)
            height = self._height(plot, len(rows), most_lines, len(_categories(drawn, "yOffset")))
            if height:
                plot["height"] = height
        if self.width:
            plot["width"] = round(_designed_width(plot) * self.stretch)
        for axis in _guides(drawn, "x", "axis") if columns else []:
            widest = max(text_width(line, size) for value in columns for line in wrapped(str(value), 110, size))
            _wrap_labels(axis, columns, 110, size)
            if axis.get("labelAngle") == 0 and widest > _designed_width(plot) / len(columns):
                axis["labelAngle"] = -40
        for name, side in (("x", "width"), ("y", "height")):
            for channel in (layer.channel(name) for layer in drawn):
                holder = channel["axis"] if "title" in (channel.get("axis") or {}) else channel
                if holder.get("title") and isinstance(plot.get(side), int | float):
                    reach = max(plot[side] + 10, 60) * self.trust
                    holder["title"] = wrapped(holder["title"], reach, self.config["axis"]["titleFontSize"])
        margin = max((text_width(line, size) for lines in labels for line in lines), default=20)
        return margin + 8 if _guides(drawn, "y", "axis") else 0

    def _legends(self, drawn: list[Layer], room: float, plot_width: float) -> None:
        """As many entries in a row as fit."""
        settings = self.config["legend"]
        for name in LEGENDS:
            values = _categories(drawn, name)
            size = settings["labelFontSize"]
            for legend in _guides(drawn, name, "legend") if values else []:
                if legend.get("orient", settings["orient"]) not in ("top", "bottom"):
                    continue
                symbol = math.sqrt(legend.get("symbolSize", settings["symbolSize"])) + 13
                legend["columns"] = legend.get("columns", settings.get("columns", len(values)))
                labels = _wrap_labels(legend, values, room - symbol, size)
                sizes = [symbol + max(text_width(line, size) for line in lines) for lines in labels]
                for count in range(min(legend["columns"] or len(sizes), len(sizes)), 0, -1):
                    legend["columns"] = count
                    taken = sum(max(sizes[start::count]) for start in range(count)) - 8
                    if taken <= room:
                        break
                if taken > plot_width:  # it may then run on to the left, under the axis' labels
                    settings["layout"]["bottom"]["anchor"] = "end"

    def arrange(self, node: Spec, room: float | None = None, owns_legend: bool = True) -> float:
        """Lay out a chart that has `room` pixels, or as many as it takes. Returns how many that is."""
        drawn = layers(node, self.datasets)
        if parts(node):
            shares = not any(
                part.get("resolve", {}).get("scale", {}).get("color") == "independent" for part in nodes(node)
            )
            taken = [self.arrange(part, owns_legend=not shares) for part in parts(node)]
            across = max(taken) if "vconcat" in node else sum(taken[: node.get("columns")])
            room = room or (2 * across if "spec" in node else across)
            under = room - taken[0] + _designed_width(plots(node)[0])  # the room for a legend under the plots
            owns_legend = owns_legend and shares
        else:
            margin = self._axes(node, drawn)
            under = _designed_width(node)
            room = room or margin + under
            under = room - margin if {"column", "facet"} & set(node.get("encoding", {})) else under
            for layer in drawn:
                if layer.mark["type"] in POINTS and len(layer.rows) > CROWD and self.stretch < 1:
                    layer.mark["size"] = max(layer.mark.get("size", 30) * self.stretch**1.5, 2)
        if owns_legend:
            self._legends(drawn, room * self.trust, under)
        if node.get("title"):
            self._title(node, room)
        return room

    def _title(self, node: Spec, room: float) -> None:
        if not isinstance(node["title"], dict):
            node["title"] = {"text": node["title"]}
        title = node["title"]
        for part, key, boldness in (("text", "fontSize", 1.08), ("subtitle", "subtitleFontSize", 1)):
            if isinstance(title.get(part), str | list):
                size = title.get(key, self.config["title"][key]) * boldness
                title[part] = wrapped(title[part], room * self.trust, size)

    def draw(self, spec: Spec) -> str:
        spec = copy.deepcopy(spec)
        self.config["legend"]["layout"] = {"bottom": {"direction": "vertical", "margin": 2}}
        self.arrange(spec, self.width and self.width - 2 * self.config["padding"])
        labels = [layer for layer in layers(spec, self.datasets) if layer.mark.get("style") == "label"]
        names = [layer.node.setdefault("name", f"labels_{number}") for number, layer in enumerate(labels)]
        whole = spec | {"config": self.config, "datasets": self.datasets}
        svg = vl_convert.vegalite_to_svg(whole, allowed_base_urls=[])
        for name in names:
            svg = re.sub(rf'(?<=[ _]{re.escape(name)}_marks")(.*?)(?=</g>)', lambda group: _thinned(group[0]), svg)
        return svg


def _designed_width(plot: Spec) -> float:
    return plot["width"] if isinstance(plot.get("width"), int | float) else 300


def _thinned(group: str) -> str:
    """The labels of an SVG group, without those that would overlap an earlier one."""
    boxes: list[tuple[float, float, float]] = []

    def keep(label: re.Match[str]) -> str:
        anchor, x, y, size, text = label.groups()
        width = text_width(html.unescape(text), float(size))
        left = float(x) - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        if any(left < end and start < left + width and abs(float(y) - row) < float(size) for start, end, row in boxes):
            return ""
        boxes.append((left, left + width, float(y)))
        return label[0]

    form = (
        r'<text text-anchor="(\w+)" transform="translate\((\S+?),(\S+?)\)[^>]* font-size="(\S+?)px"[^>]*>([^<]+)</text>'
    )
    return re.sub(form, keep, group)


def separate_colours(spec: Spec, datasets: Spec) -> None:
    """Joined charts share one colour scale by default, which would repaint those that have their own."""
    for node in (node for node in nodes(spec) if set(JOINS) & set(node)):
        channels = [layer.channel(name) for layer in layers(node, datasets) for name in ("color", "fill")]
        if len({json.dumps([c.get("scale"), c.get("legend", {}) is None]) for c in channels if c}) > 1:
            scales = node.setdefault("resolve", {}).setdefault("scale", {})
            scales.update({name: scales.get(name, "independent") for name in LEGENDS})


def dimensions(svg: str) -> tuple[float, float]:
    width, height = re.findall(r'(?:width|height)="([\d.]+)"', svg[:300])[:2]
    return float(width), float(height)


def _stack(spec: Spec) -> bool:
    """Put fewer plots in a row, in the outermost chart where that can be done. Says whether it could."""
    for node in nodes(spec):
        if "hconcat" in node:
            node["concat"] = node.pop("hconcat")
        if isinstance(node.get("repeat"), dict) and set(node["repeat"]) == {"column"}:
            node["repeat"] = node["repeat"]["column"]
            for channel in (c for unit in nodes(node) for c in unit.get("encoding", {}).values() if "field" in c):
                channel["field"] = (
                    {"repeat": "repeat"} if channel["field"] == {"repeat": "column"} else channel["field"]
                )
        facets: Spec = node.get("facet") or node.get("encoding", {})
        if "column" in facets and "row" not in facets:
            column = facets.pop("column")
            if "facet" in node:
                node["facet"] = column
            else:
                facets["facet"] = column
        holder = node.get("encoding", {}).get("facet") or node
        if (
            "concat" in node
            or holder is not node
            or "field" in node.get("facet", {})
            or type(node.get("repeat")) is list
        ):
            count = holder.get("columns") or len(node.get("concat", [])) or 8
            if count > 1:
                holder["columns"] = (count + 1) // 2 if count > 4 else count - 1
                if "concat" in node and holder["columns"] == 1:
                    del node["columns"]
                    node["vconcat"] = node.pop("concat")
                return True
    return False


def _stretch(spec: Spec, layout: Attempt, width: float) -> float | None:
    """The stretch that fills `width` best, by the secant method. None if the plots would get too narrow."""
    designed = [_designed_width(plot) for plot in plots(spec)]
    joined = any("hconcat" in node or "concat" in node for node in nodes(spec))
    least = (NARROWEST_JOINED if joined else NARROWEST) / max(designed)
    slope = max(designed) if "vconcat" in spec else sum(designed)
    stretch = max((width - 40) / slope, least)
    tried: list[tuple[float, float]] = []  # each stretch, with the width that it gave
    for _ in range(6):
        taken = dimensions(replace(layout, stretch=stretch).draw(spec))[0]
        if tried and (taken - tried[-1][1]) * (stretch - tried[-1][0]) > 0:
            slope = max((taken - tried[-1][1]) / (stretch - tried[-1][0]), min(designed))
        tried.append((stretch, taken))
        if width - 4 <= taken <= width or (taken > width and stretch == least):
            break
        stretch = max(stretch + (width - 1.5 - taken) / slope, least)
    return max((stretch for stretch, taken in tried if taken <= width), default=None)


def fitted(spec: Spec, layout: Attempt) -> str:
    """The chart as SVG, at most `layout.width` wide and as near to it as can be."""
    width = layout.width
    if not width:
        return layout.draw(spec)
    while True:
        for attempt in (layout, replace(layout, trust=0.8)):
            untitled = {key: part for key, part in spec.items() if key != "title"}  # a title would hide narrow plots
            stretch = _stretch(untitled, attempt, width)
            if stretch:
                svg = replace(attempt, stretch=stretch).draw(spec)
                if dimensions(svg)[0] <= width:
                    return svg
        if not _stack(spec):
            raise ValueError("This chart does not fit that width with legible text. Choose a wider size.")
