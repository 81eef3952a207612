"""Ways through a Vega-Lite specification, which is the nested dictionary that an Altair chart stands for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Spec = dict[str, Any]
JOINS = ("hconcat", "vconcat", "concat")
POINTS = ("point", "circle", "square")


def parts(node: Spec) -> list[Spec]:
    """The charts that are joined, or the one that is repeated. A single plot has none, whatever its layers."""
    return next((node[join] for join in JOINS if join in node), [node["spec"]] if "spec" in node else [])


def nodes(node: Spec) -> Iterator[Spec]:
    yield node
    for part in parts(node) + node.get("layer", []):
        yield from nodes(part)


def plots(node: Spec) -> list[Spec]:
    return [plot for part in parts(node) for plot in plots(part)] or [node]


@dataclass
class Layer:
    """One kind of mark in a plot. `mark` and `encoding` are the specification's own: changing them changes it."""

    node: Spec
    mark: Spec
    encoding: Spec
    rows: list[Spec]

    def channel(self, name: str) -> Spec:
        """The channel's definition if it shows a field, be that under a condition, and otherwise an empty one."""
        found = self.encoding.get(name) or {}
        return next((c for c in (found, found.get("condition")) if isinstance(c, dict) and "field" in c), {})

    def categories(self, name: str) -> list[Any]:
        """The values that a channel tells apart. It has none if it is continuous."""
        channel = self.channel(name)
        if channel.get("type") not in ("nominal", "ordinal"):
            return []
        if isinstance(domain := (channel.get("scale") or {}).get("domain"), list):
            return domain
        values = {row.get(str(channel["field"])) for row in self.rows} - {None}
        return sorted(values, key=lambda value: (isinstance(value, str), value))


def hand_down(node: Spec) -> None:
    """Give each layer the data and encodings that it inherits, and each plot the size and title of its layers."""
    if isinstance(node.get("mark"), str):
        node["mark"] = {"type": node["mark"]}
    shared = node.pop("encoding", {}) if "layer" in node else {}
    for part in parts(node) + node.get("layer", []):
        part["source"] = part.get("data", node.get("source", node.get("data")))
        for name, channel in shared.items():
            own = part.setdefault("encoding", {}).setdefault(name, channel.copy())
            if isinstance(own, dict) and "field" in own:
                part["encoding"][name] = channel | own
        hand_down(part)
        for key in {"width", "height", "title"} & set(part) if "layer" in node else ():
            node.setdefault(key, part.pop(key))


def layers(node: Spec, datasets: Spec) -> list[Layer]:
    """After `hand_down`."""
    found = []
    for unit in (unit for unit in nodes(node) if "mark" in unit):
        data = unit.get("source") or unit.get("data") or {}
        rows = datasets.get(data.get("name", "")) or data.get("values")
        rows = [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else []
        found.append(Layer(unit, unit["mark"], unit.setdefault("encoding", {}), rows))
    return found
