"""Measure a saved figure from its pixels, with none of the estimates that laid it out."""

import copy
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import vl_convert
from PIL import Image

from workbench.export import saving as export

CM = 72 / 2.54
MARGIN = 40  # pixels around a figure, in which nothing may be drawn


def svg(chart, size="acl-column", **options):
    return ElementTree.fromstring(export.chart_bytes(chart, "svg", size, **options))


def words(root):
    return " ".join(" ".join(root.itertext()).split())


def marks(root, kind):
    return [mark for group in root.iter() if f"mark-{kind} role-mark" in group.get("class", "") for mark in group]


def place(mark):
    return [float(number) for number in re.findall(r"-?[\d.]+", mark.get("transform"))[:2]]


def page_width(pdf):
    return float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf)[1])


def pixels(root, shown, **style):
    """Rows × columns × (grey, opacity), of only the `shown` elements, with a margin and no paper."""
    hidden = [one.tag.endswith(("path", "line", "text", "rect")) and one not in shown for one in root.iter()]
    root = copy.deepcopy(root)
    for element, is_hidden in zip(list(root.iter()), hidden, strict=True):
        if is_hidden:
            element.clear()
        elif element.tag.endswith("text"):
            element.attrib.update(style)
    _, _, width, height = (float(number) + 2 * MARGIN for number in root.get("viewBox").split())
    root.attrib.update(viewBox=f"-{MARGIN} -{MARGIN} {width} {height}", width=str(width), height=str(height))
    return np.array(Image.open(io.BytesIO(vl_convert.svg_to_png(ElementTree.tostring(root, "unicode")))).convert("LA"))


def texts(root):
    """Without the white copy that lies under a label as its halo."""
    return [text for text in root.findall(".//{*}text") if text.get("stroke") != "white"]


def assert_fit_to_print(chart, size, width, texts_may_touch=False, **options):
    """It is as wide as asked and fills that, its type has 7 points, no two texts touch, and nothing is cut off."""
    root = svg(chart, size, **options)
    _, _, view, height = map(float, root.get("viewBox").split())
    assert float(root.get("width")) * 0.75 == pytest.approx(width, abs=0.4)
    assert min(float(text.get("font-size")[:-2]) for text in texts(root)) * width / view >= 7
    assert "…" not in words(root)

    # Each text is fattened and half transparent, so a pixel that is more opaque than that belongs to two.
    letters = pixels(root, set(texts(root)), opacity="0.5", stroke="black", **{"stroke-width": "0.8"})[..., 1]
    assert texts_may_touch or letters.max() < 160, f"two texts touch at {np.argwhere(letters >= 160)[0][::-1] - MARGIN}"
    rest = pixels(root, {*root.findall(".//{*}path"), *root.findall(".//{*}line")})[..., 1]
    rows, columns = np.array(np.nonzero(np.maximum(letters, rest) > 40)) - MARGIN
    assert rows.min() >= 0 and columns.min() >= 0 and rows.max() < height and columns.max() < view, "cut off"
    assert np.ptp(columns) > 0.93 * view
    return root
