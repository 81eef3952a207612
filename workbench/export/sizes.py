"""How wide a figure or a table is in print."""

import re

SIZES = {
    "acl-column": "7.7cm",
    "acl-page": "16cm",
    "neurips": "5.5in",
    "ieee-column": "3.5in",
    "ieee-page": "7.16in",
    "slide": "30cm",
}
ALIASES = {"column": "acl-column", "ieee": "ieee-column"}
UNITS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72.0, "pt": 1.0, "px": 0.75}  # in points
POINTS_PER_PIXEL = UNITS["px"]


def points(size: str | float) -> float:
    """The width of a venue, of a length with its unit, or of a number of centimetres.

    >>> points("neurips"), points("2 in"), round(points(2.54 * 2))
    (396.0, 144.0, 144)
    """
    name = str(size).strip().lower()
    length = re.fullmatch(rf"(\d*\.?\d+) *({'|'.join(UNITS)})?", SIZES.get(ALIASES.get(name, name), name))
    if not length:
        raise ValueError(f"size must be one of {', '.join(SIZES)}, or a width such as '8.5cm', not {size!r}.")
    width = float(length[1]) * UNITS[length[2] or "cm"]
    if not 3 <= width / UNITS["cm"] <= 100:
        raise ValueError(f"The width must be 3 to 100 cm, not {width / UNITS['cm']:.4g}. Give a unit, as in '240pt'.")
    return width
