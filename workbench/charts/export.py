"""Charts as SVG, PDF and PNG, and tables as CSV, Excel, Markdown and LaTeX. Nothing here needs a network."""

import copy
import os
import re
import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
import vl_convert

from workbench.charts.spreadsheets import csv_bytes, excel_bytes
from workbench.files import write_atomically

CHART_FORMATS = ("svg", "pdf", "png")
TABLE_FORMATS = ("csv", "xlsx", "md", "tex")
# Of the plotting area in pixels, with type of one size; then how much the whole is enlarged. A column prints at
# about 3.3 inches with 7-point type, and a slide fills 16:9 with type that reads from the back row.
SIZES = {"column": (250, 1.0), "slide": (560, 2.0)}
LATEX = {char: rf"\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "→": r"$\rightarrow$",
    "↔": r"$\leftrightarrow$",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "⋄": r"$^\diamond$",
    "⊙": r"$^\odot$",
}


def _resized(spec: dict[str, Any], size: str) -> dict[str, Any]:
    if size not in SIZES:
        raise ValueError(f"size must be one of {tuple(SIZES)}, not {size!r}.")
    spec, (width, _) = copy.deepcopy(spec), SIZES[size]
    if spec.get("usermeta", {}).get("rigid"):
        return spec
    for panel in (panels := spec.get("hconcat", [spec])):
        panel["width"] = width / len(panels) ** 0.6
        if len(panels) > 1:
            panel["height"] = panel["width"]
    if size == "column" and isinstance(spec.get("title"), dict):
        for part, length in (("text", 46), ("subtitle", 58)):
            if isinstance(spec["title"].get(part), list):
                spec["title"][part] = textwrap.wrap(" ".join(spec["title"][part]), length)
        spec["config"].setdefault("legend", {})["columns"] = 1 if len(panels) == 1 else 3
    return spec


def chart_bytes(chart: Any, kind: str, size: str | None = "column") -> bytes:
    """`size=None` leaves the chart as it is on screen."""
    if kind not in CHART_FORMATS:
        raise ValueError(f"Charts save as {', '.join(CHART_FORMATS)}, not {kind!r}. Change the file's extension.")
    spec = chart.to_dict(validate=False)
    spec, zoom = (_resized(spec, size), SIZES[size][1]) if size else (spec, 1.0)
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    svg = re.sub(r'(width|height)="([\d.]+)"', lambda side: f'{side[1]}="{float(side[2]) * zoom:g}"', svg, count=2)
    if kind == "png":
        return vl_convert.svg_to_png(svg, scale=4 / zoom if size else 2)
    return vl_convert.svg_to_pdf(svg) if kind == "pdf" else svg.encode()


def save_chart(chart: Any, path: str | os.PathLike, size: str = "column") -> None:
    """Write a chart in the format of the file's extension, sized for a paper's "column" or a "slide"."""
    write_atomically(Path(path), chart_bytes(chart, Path(path).suffix[1:].lower(), size))


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its row names, if it has any, as a column."""
    unnamed = table.index.name is None and pd.api.types.is_integer_dtype(table.index)
    return table.reset_index(drop=unnamed, names=None if unnamed or any(table.index.names) else "").rename_axis(
        columns=None
    )


def shown(value: Any) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)


def table_bytes(table: pd.DataFrame, kind: str) -> bytes:
    if kind not in TABLE_FORMATS:
        raise ValueError(f"Tables save as {', '.join(TABLE_FORMATS)}, not {kind!r}. Change the file's extension.")
    table = flat(table)
    if kind == "csv":
        return csv_bytes(table)
    if kind == "xlsx":
        return excel_bytes(table)
    rows = [
        [" ".join(shown(value).split()) for value in row] for row in [table.columns, *table.itertuples(index=False)]
    ]
    if kind == "md":
        header, *body = [
            "| " + " | ".join(re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", cell) for cell in row) + " |" for row in rows
        ]
        return "\n".join([header, "|" + "---|" * table.shape[1], *body, ""]).encode()
    header, *body = [" & ".join(cell.translate(str.maketrans(LATEX)) for cell in row) + r" \\" for row in rows]
    align = "".join("r" if pd.api.types.is_numeric_dtype(kind) else "l" for kind in table.dtypes)
    return "\n".join(
        [rf"\begin{{tabular}}{{{align}}}", r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""]
    ).encode()


def save_table(table: pd.DataFrame, path: str | os.PathLike) -> None:
    """Write a table in the format of the file's extension. Text stays text in each."""
    write_atomically(Path(path), table_bytes(table, Path(path).suffix[1:].lower()))
