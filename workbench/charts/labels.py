"""Where labels fit beside their points."""

import unicodedata
from collections.abc import Sequence

import numpy as np

LETTER = 6.4  # pixels of a generous letter
LINE = 13  # of a line of text
GAP = 5  # from a point to its label


def _letters(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 1.4 if character in "mwMW@" else 1


def text_width(text: str) -> float:
    """In pixels, and rather too wide than too narrow."""
    return LETTER * sum(map(_letters, text))


def place_labels(names: Sequence[str], points: np.ndarray, size: tuple[int, int], most: int) -> list[str | None]:
    """How to align each name beside its point, or None where it would touch an earlier label or leave the plot."""
    boxes = np.empty((0, 3))  # left, right, middle
    aligned: list[str | None] = [None] * len(names)
    for position, (name, (x, y)) in enumerate(zip(names, points, strict=True)):
        if len(boxes) >= most:
            break
        width = text_width(name) + GAP  # the box holds the point too, so that no other label hides it
        for align, left, right in [("left", x - GAP, x + width), ("right", x - width, x + GAP)]:
            touches = (boxes[:, 0] < right) & (left < boxes[:, 1]) & (abs(boxes[:, 2] - y) < LINE)
            if left >= 0 and right <= size[0] and not touches.any():
                aligned[position] = align
                boxes = np.vstack([boxes, [left, right, y]])
                break
    return aligned
