"""Tables for reading: as Markdown, and as LaTeX that pdflatex compiles with no package."""

import itertools
import re
import textwrap
import unicodedata
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from workbench.charts.theme import TITLES, as_written, printable, titles
from workbench.export.spreadsheets import csv_bytes, excel_bytes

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
POINTS_PER_PIXEL = 0.75
TABLE_FORMATS = ("csv", "xlsx", "md", "tex")
NAMING_METHODS = ("method", "model", "first", "second", "only right", "teacher")
NUMBERS = ("integer", "floating", "mixed-integer-float")
MARKS = {"†": r"\dagger", "‡": r"\ddagger", "⋄": r"\diamond", "⊙": r"\odot", "*": "*", "+": "+"}
MATHS = "αβγδεζηθικλμνξπρστφχψωΔΣ→←↔±×·≤≥≈∞"
COMMANDS = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi
omega Delta Sigma rightarrow leftarrow leftrightarrow pm times cdot leq geq approx infty"""
LATEX = {
    **{char: rf"\{char}" for char in "&%$#_{}"},
    **{char: f"$\\{name}$" for char, name in zip(MATHS, COMMANDS.split(), strict=True)},
    **{mark: f"$^{MARKS[mark]}$" for mark in "†‡⋄⊙"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\`{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "−": "$-$"},
    **{char: char for char in "ßæœøłÆŒØŁı¡¿‘’“”–—…§©°£€"},  # LaTeX knows these
    '"': r"\texttt{\char34}",
    "\xa0": "~",
}
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
# Ever smaller type, with the space on either side of a cell. A table takes the first in which it fits.
TYPE = [r"\small\tabcolsep4pt", r"\footnotesize\tabcolsep3pt", r"\scriptsize\tabcolsep2pt"]
LETTER, SMALLEST_LETTER = 4.9, 4.2  # points of a usual character, in the first and the last of those
PROSE = 30  # characters: a column with a longer cell wraps
RAGGED = r"\rightskip0pt plus1fil\relax "  # unlike \raggedright, it leaves the end of a row alone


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


def _with_row_names(table: pd.DataFrame) -> pd.DataFrame:
    if not any(table.index.names) and table.index.dtype.kind in "iu":
        return table.reset_index(drop=True)
    return table.reset_index(names=[name or "" for name in table.index.names], allow_duplicates=True)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its row names, if it has any, as columns, and with one row of headings."""
    table = _with_row_names(table)
    if table.columns.nlevels > 1:
        table.columns = [" ".join(str(part) for part in name if part != "") for name in table.columns]
    return table.rename_axis(columns=None)


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table as it is shown: methods by their titles, and n-grams as they are written, in place of the raw ones."""
    table = as_written(_with_row_names(table))
    for place, name in enumerate(table.columns.get_level_values(0)):
        cells = table.iloc[:, place]
        if name in ("comparison", "AUC of"):
            table.isetitem(place, cells.map(lambda text: re.sub(r"[\w-]+", lambda key: TITLES[key[0]], shown(text))))
        elif name in NAMING_METHODS and cells.dtype.kind == "O":
            table.isetitem(place, titles(map(shown, cells)))
    headings = table.columns.get_level_values(-1)
    return table.rename(columns=dict(zip(headings, titles(headings), strict=True)))


def shown(value: object, form: str = "") -> str:
    """A cell as text. Two means that differ only by the order of their sums are rounded the same way."""
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        usual = ",.0f" if abs(value) >= 1000 else ".1e" if 0 < abs(value) < 5e-4 else ".3f"
        return format(float(f"{value:.10g}"), form or usual)
    return str(value)


def _numbers(values: pd.DataFrame, name: str) -> pd.DataFrame:
    """Columns of numbers in one format, chosen by the largest. A p-value is never rounded to zero."""
    if infer_dtype(values.iloc[:, 0]) == "integer":
        return values.astype(object).map(shown)
    values = values.astype(float)
    sizes = values.abs().to_numpy()[np.isfinite(values)]
    largest = sizes.max(initial=0)
    are_counts = sizes.size < values.size and largest and not any(sizes % 1)  # integers, but for the gaps
    form = ",.0f" if largest >= 1000 or are_counts else ".1f" if largest >= 100 else ".2f" if largest >= 10 else ".3f"
    form = ".1e" if 0 < largest < 0.005 else form
    is_p = form == ".3f" and "p" in re.split("[ _-]", name.lower())
    return values.map(lambda value: "<0.001" if is_p and 0 <= value < 0.001 else shown(value, "z" + form))


def _words(value: object) -> str:
    return " ".join(printable(shown(value)).split())


def _is_interval(three: pd.DataFrame) -> bool:
    """Two models may be called "low" and "high" too."""
    value, low, high = three.to_numpy(float, na_value=np.nan).T
    return not any(low > high) and sum((value < low) | (value > high)) <= len(three) / 2


class Column(NamedTuple):
    headings: list[str]
    cells: list[str]
    side: str  # "r" for numbers, and otherwise "l"


def _columns(table: pd.DataFrame) -> list[Column]:
    """The columns `low` and `high` join the one before them."""
    table = readable(table)
    names = [list(map(_words, name)) for name in table.columns.to_frame().to_numpy()]
    numeric = [infer_dtype(column) in NUMBERS for _, column in table.items()]
    columns, at = [], 0
    while at < len(names):
        three = table.iloc[:, at : at + 3]
        has_ends = [name[-1] for name in names[at + 1 : at + 3]] == ["low", "high"] and all(numeric[at : at + 3])
        own = three if has_ends and _is_interval(three) else three.iloc[:, :1]
        rows = (_numbers(own, names[at][-1]) if numeric[at] else own.astype(object).map(_words)).to_numpy()
        cells = [f"{cell} [{', '.join(ends)}]" if ends and all(ends) else cell for cell, *ends in rows]
        columns.append(Column(sorted(names[at], key=bool), cells, "r" if numeric[at] else "l"))
        at += own.shape[1]
    return columns


def markdown(columns: list[Column], legend: str, provenance: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_<>|$&~]|\[(?![-\d.,e ]+\](?!\()))", r"\\\1", text)

    rows = zip(*([" ".join(filter(None, heads)), *cells] for heads, cells, _ in columns), strict=True)
    lines = ["| " + " | ".join(map(escaped, row)) + " |" for row in rows]
    lines.insert(1, "|" + "".join("--:|" if column.side == "r" else "---|" for column in columns))
    comment = provenance and f"<!-- {provenance.replace('>', '&gt;')} -->"
    return "\n\n".join(filter(None, ["\n".join(lines), escaped(legend), comment])) + "\n"


def _letter(letter: str) -> str:
    """XeLaTeX and LuaLaTeX get a character that pdflatex has no glyph for, and pdflatex its code point."""
    if letter in LATEX:
        return LATEX[letter]
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and (not accents or (base.isalpha() and set(accents) <= set(ACCENTS))):
        return reduce(lambda inner, accent: f"\\{ACCENTS[accent]}{{{inner}}}", accents, base)
    if len(letter) > 1:
        return "".join(map(_letter, letter))
    return rf"\ifdefined\Umathchar {letter}\else{{[U+{ord(letter):04X}]}}\fi{{}}"


def _tex(text: str) -> str:
    if scored := re.fullmatch(rf"(\d\.\d+) ?([{''.join(MARKS)}]+)", text):
        return f"{scored[1]}$^{{{''.join(MARKS[mark] for mark in scored[2])}}}$"
    if re.fullmatch(r"[-\d.,e±\[\] ]+", text):
        text = re.sub(r"(?<![\w.])-(?=\d)", "−", text).replace(" ± ", "±")
    return re.sub("-(?=-)", "-{}", "".join(map(_letter, re.findall(".[\u0300-\u036f]*", text))))


def _length(column: Column) -> int:
    """In characters, if its heading wraps."""
    return max(map(len, [*column.cells, *column.headings[-1].split(), " "]))


def _tabular(columns: list[Column], letters: float) -> str:
    """Long texts and headings wrap, to make it about so many `letters` wide. An upper heading spans its columns."""
    lengths = list(map(_length, columns))
    prose = [length for length in lengths if length > PROSE]
    room = max((letters - sum(lengths) + sum(prose)) // max(len(prose), 1), 20)
    layout, rows = "", []
    for (headings, cells, side), length in zip(columns, lengths, strict=True):
        wraps = length > max(room, PROSE)
        layout += f"p{{{room / 2}em}}" if wraps else side
        lines = textwrap.wrap(headings[-1], max(length, int(letters / len(columns))))
        heading = r" \\ ".join(map(_tex, lines))
        if len(lines) > 1:
            heading = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{heading}\end{{tabular}}"
        rows.append([heading, *(RAGGED * wraps + _tex(cell) for cell in cells)])
    head, *body = (" & ".join(row) + r" \\" for row in zip(*rows, strict=True))

    spans = []
    for level in range(1, len(columns[0].headings)):
        cells, rules, at = [], "", 0
        for names, run in itertools.groupby(column.headings[:level] for column in columns):
            span = len(list(run))
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_tex(names[-1])}}}")
            rules += names[-1] and rf"\cline{{{at + 1}-{at + span}}}"
            at += span
        spans.append(" & ".join(cells) + rf" \\ {rules}")
    return "\n".join([rf"\begin{{tabular}}{{{layout}}}\hline", *spans, head, r"\hline", *body, r"\hline\end{tabular}"])


def _folded(columns: list[Column], width: float) -> list[list[Column]]:
    """The fewest blocks that fit, if any do. Each has the first columns of text, and an equal share of the rest."""
    names = list(itertools.takewhile(lambda column: column.side == "l", columns))
    rest = pd.Series(columns[len(names) :]).to_numpy()
    for count, _ in enumerate(rest, 1):
        blocks = [[*names, *part] for part in np.array_split(rest, count)]
        if all(sum(min(_length(one), 20) + 1 for one in block) * SMALLEST_LETTER <= width for block in blocks):
            return blocks
    return [columns]


def latex(columns: list[Column], legend: str, provenance: str, width: float) -> str:
    """A `tabular` in the largest type in which it is at most `width` points wide, as only TeX can tell.

    Numbers that cannot fit in any go on below, beside the first columns again.
    """
    blocks = _folded(columns, width)
    body = r"\medskip".join(f"\\hbox{{{_tabular(block, width / LETTER - 2 * len(block))}}}" for block in blocks)
    too_wide = rf"\ifdim\wd0>{width:.0f}pt"
    note = _tex(re.sub("(?<=[†‡⋄⊙*+]) ", "\xa0", legend))  # a mark stays on the line of its meaning
    lines = [
        provenance and f"% {provenance}",
        rf"{{\def\content{{\vbox{{{body}}}}}\sbox0{{\content}}%",
        *(rf"{too_wide}\sbox0{{{style}\content}}\fi" for style in TYPE),
        rf"{too_wide}\ifdefined\resizebox\sbox0{{\resizebox{{{width:.0f}pt}}{{!}}{{\usebox0}}}}\fi\fi",
        rf"\mbox{{\vbox{{\hsize\wd0\box0\smallskip\raggedright\footnotesize {note}}}}}}}",
        "",
    ]
    return "\n".join(lines).lstrip()


def table_bytes(table: pd.DataFrame, kind: str, size: str | float = "acl-page", *, exact: bool = False) -> bytes:
    """What `save_table` writes."""
    if kind not in TABLE_FORMATS:
        raise ValueError(f"Tables save as {', '.join(TABLE_FORMATS)}, not {kind!r}. Change the file's extension.")
    if kind == "csv":
        return csv_bytes(flat(table), exact)
    if kind == "xlsx":
        return excel_bytes(flat(table))
    columns = _columns(table)
    if not columns:
        return b""
    legend, provenance = (_words(table.attrs.get(key)) for key in ("legend", "provenance"))
    return (
        markdown(columns, legend, provenance) if kind == "md" else latex(columns, legend, provenance, points(size))
    ).encode()
