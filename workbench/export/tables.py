"""Tables for reading: as Markdown, and as LaTeX that pdflatex compiles with no package."""

import itertools
import re
import textwrap
import unicodedata

import numpy as np
import pandas as pd

from workbench.charts.theme import TITLES, printable, titles
from workbench.export.sizes import points
from workbench.export.spreadsheets import csv_bytes, excel_bytes

TABLE_FORMATS = ("csv", "xlsx", "md", "tex")
NAMING_METHODS = ("method", "model", "first", "second", "only right", "comparison", "AUC of", "teacher")
NUMBERS = ("integer", "floating", "mixed-integer-float")
MARKS = {"†": r"\dagger", "‡": r"\ddagger", "⋄": r"\diamond", "⊙": r"\odot", "*": "*", "+": "+"}
GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
MATHS = {
    **dict(zip("αβγδεζηθικλμνξπρστφχψω", GREEK.split(), strict=True)),
    **{"→": "rightarrow", "←": "leftarrow", "↔": "leftrightarrow", "±": "pm", "×": "times", "·": "cdot"},
    **{"≤": "leq", "≥": "geq", "≈": "approx", "Δ": "Delta", "Σ": "Sigma", "∞": "infty"},
}
LATEX = {
    **{char: rf"\{char}" for char in "&%$#_{}"},
    **{char: f"$\\{name}$" for char, name in MATHS.items()},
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
# A size of type: its command, the usual width of a character, and the space on either side of a cell, in points.
TYPE = [("", 5.4, 6), (r"\small", 4.9, 4), (r"\footnotesize", 4.5, 3), (r"\scriptsize", 3.8, 3)]
RAGGED = r"\rightskip0pt plus1fil\relax "  # unlike \raggedright, it leaves the end of a row alone


def _with_row_names(table: pd.DataFrame) -> pd.DataFrame:
    if not any(table.index.names) and pd.api.types.is_integer_dtype(table.index):
        return table.reset_index(drop=True)
    return table.reset_index(names=[name or "" for name in table.index.names], allow_duplicates=True)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its row names, if it has any, as columns, and with one row of headings."""
    table = _with_row_names(table)
    if table.columns.nlevels > 1:
        table.columns = [" ".join(str(part) for part in name if part != "") for name in table.columns]
    return table.rename_axis(columns=None)


def shown(value: object) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.1e}" if 0 < abs(value) < 5e-4 else f"{value:.3f}"
    return str(value)


def _numbers(values: pd.DataFrame, name: str) -> list[list[str]]:
    """Columns of numbers in one format, chosen by the largest. A p-value is never rounded to zero."""
    array = values.to_numpy(float, na_value=np.nan)
    sizes = np.abs(array[np.isfinite(array)])
    largest, counts = sizes.max(initial=0), sizes.size < array.size and (sizes % 1 == 0).all() and sizes.any()
    if all(map(pd.api.types.is_integer_dtype, values.dtypes)):
        return [["" if pd.isna(value) else str(value) for value in column] for _, column in values.items()]
    form = ",.0f" if largest >= 1000 or counts else ".1f" if largest >= 100 else ".2f" if largest >= 10 else ".3f"
    form = ".1e" if 0 < largest < 0.005 else form
    tiny = 0.001 * (form == ".3f" and "p" in re.split("[ _-]", name.lower()))
    return [["" if np.isnan(v) else "<0.001" if 0 <= v < tiny else format(v, "z" + form) for v in c] for c in array.T]


def _titles(text: str) -> str:
    return re.sub(r"[\w-]+", lambda name: TITLES[name[0]], text)


def _words(value: object) -> str:
    return " ".join(printable(shown(value)).split())


def _is_interval(three: pd.DataFrame) -> bool:
    """Two models may be called "low" and "high" too."""
    value, low, high = three.to_numpy(float, na_value=np.nan).T
    return not (low > high).any() and ((value < low) | (value > high)).sum() <= len(three) / 2


def _columns(table: pd.DataFrame) -> list[tuple[list[str], list[str], bool]]:
    """Each column's headings, its cells, and whether they are numbers. `low` and `high` join the column before."""
    table = _with_row_names(table)
    names = [list(map(_words, name if table.columns.nlevels > 1 else [name])) for name in table.columns]
    numeric = [pd.api.types.infer_dtype(column) in NUMBERS for _, column in table.items()]
    methods = dict(zip(every := sum(names, []), titles(every), strict=True))
    columns, at = [], 0
    while at < len(names):
        interval = [name[-1] for name in names[at + 1 : at + 3]] == ["low", "high"] and all(numeric[at : at + 3])
        interval = interval and _is_interval(table.iloc[:, at : at + 3])
        if numeric[at]:
            cells, *ends = _numbers(table.iloc[:, at : at + 1 + 2 * interval].infer_objects(), names[at][-1])
            if interval:
                cells = [
                    f"{c} [{low}, {high}]" if low and high else c for c, low, high in zip(cells, *ends, strict=True)
                ]
        else:
            cells = list(map(_words, table.iloc[:, at]))
            cells = titles(cells) if names[at][0] in NAMING_METHODS else cells
            cells = list(map(_titles, cells)) if names[at][0] in ("comparison", "AUC of") else cells
        columns.append(([methods[name] for name in names[at]], cells, numeric[at] and not interval))
        at += 1 + 2 * interval
    return columns


def _notes(table: pd.DataFrame) -> tuple[str, str]:
    return _words(table.attrs.get("legend", "")), _words(table.attrs.get("provenance", ""))


def markdown(table: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_<>|$&~]|\[(?![-\d.,e ]+\](?!\()))", r"\\\1", text)

    columns, (legend, provenance) = _columns(table), _notes(table)
    rows = zip(*([" ".join(filter(None, heads)), *cells] for heads, cells, _ in columns), strict=True)
    lines = ["| " + " | ".join(map(escaped, row)) + " |" for row in rows]
    lines.insert(1, "|" + "".join("--:|" if numeric else "---|" for *_, numeric in columns))
    lines += ["", escaped(legend)] if legend else []
    lines += ["", f"<!-- {provenance.replace('>', '&gt;')} -->"] if provenance else []
    return "\n".join([*lines, ""])


def _letter(match: re.Match[str]) -> str:
    """XeLaTeX and LuaLaTeX get a character that pdflatex has no glyph for, and pdflatex its code point."""
    if match[0] in LATEX:
        return LATEX[match[0]]
    base, *accents = list(unicodedata.normalize("NFD", match[0]))
    if base.isascii() and base.isalpha() and all(accent in ACCENTS for accent in accents):
        return "".join(f"\\{ACCENTS[accent]}{{" for accent in reversed(accents)) + base + "}" * len(accents)
    if len(match[0]) > 1:
        return "".join(map(_tex, match[0]))
    return (
        match[0] if match[0].isascii() else rf"\ifdefined\Umathchar {match[0]}\else{{[U+{ord(match[0]):04X}]}}\fi{{}}"
    )


def _tex(text: str) -> str:
    if scored := re.fullmatch(rf"(\d\.\d+) ?([{''.join(MARKS)}]+)", text):
        return f"{scored[1]}$^{{{''.join(MARKS[mark] for mark in scored[2])}}}$"
    if re.fullmatch(r"[-\d.,e±\[\] ]+", text):
        text = re.sub(r"(?<![\w.])-(?=\d)", "−", text).replace(" ± ", "±")
    return re.sub("-(?=-)", "-{}", re.sub(".[\u0300-\u036f]*", _letter, text))


def _heading_rows(heads: list[list[str]], widths: list[int], sides: list[str]) -> list[str]:
    """An upper heading spans the columns that it is over. The lowest breaks into lines about as wide as its column."""
    rows = []
    for level in range(len(heads[0]) - 1):
        cells, rules, at = [], "", 1
        for names, run in itertools.groupby(head[: level + 1] for head in heads):
            span = len(list(run))
            cells.append(rf"\multicolumn{{{span}}}{{c}}{{{_tex(names[-1])}}}")
            rules, at = rules + rf"\cline{{{at}-{at + span - 1}}}" * bool(names[-1]), at + span
        rows.append(" & ".join(cells) + rf" \\ {rules}")
    lines = [textwrap.wrap(h[-1], width or 1, break_long_words=False) for h, width in zip(heads, widths, strict=True)]
    stacks = [
        rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}" + r" \\ ".join(map(_tex, parts)) + r"\end{tabular}"
        if len(parts) > 1
        else _tex("".join(parts))
        for parts, side in zip(lines, sides, strict=True)
    ]
    return [*rows, " & ".join(stacks) + r" \\"]


def latex(table: pd.DataFrame, width: float) -> str:
    """One `tabular`, in the largest type at which it is about `width` points wide or less. Long texts wrap."""
    columns, (legend, provenance) = _columns(table), _notes(table)
    heads = [[*[""] * head.count(""), *filter(None, head)] for head, *_ in columns]
    sides = ["r" if numeric else "l" for *_, numeric in columns]
    lengths = [max(map(len, [*cells, *head[-1].split(), ""])) for head, cells, _ in columns]
    prose = [length > 30 for length in lengths]
    lengths = [max(length, min(len(head[-1]) // 3, 16)) for length, head in zip(lengths, heads, strict=True)]
    fixed = sum(length for length, wraps in zip(lengths, prose, strict=True) if not wraps)
    fits = (style for style in TYPE if (fixed + 30 * sum(prose)) * style[1] + 2 * style[2] * len(columns) <= width)
    command, letter, gap = next(fits, TYPE[-1])
    spare = int((width - 2 * gap * len(columns)) / letter) - fixed
    wrapping = (cell for column, wraps in zip(columns, prose, strict=True) if wraps for cell in column[1])
    longest_word = max((len(word) for cell in wrapping for word in cell.split()), default=0)
    room = max(spare // max(sum(prose), 1), 12, min(longest_word + 2, 24))
    prose = [wraps and length > room for length, wraps in zip(lengths, prose, strict=True)]
    lengths = [room if wraps else length for length, wraps in zip(lengths, prose, strict=True)]
    whole = [max(length, len(head[-1])) for length, head in zip(lengths, heads, strict=True)]
    lengths = whole if sum(whole) <= fixed + spare else lengths
    layout = [f"p{{{n * letter:.0f}pt}}" if wraps else s for n, wraps, s in zip(lengths, prose, sides, strict=True)]
    cells = [[RAGGED * wraps + _tex(cell) for cell in column[1]] for column, wraps in zip(columns, prose, strict=True)]
    body = [" & ".join(row) + r" \\" for row in zip(*cells, strict=True)]
    lines = [rf"\begin{{tabular}}{{{''.join(layout)}}}", r"\hline", *_heading_rows(heads, lengths, sides), r"\hline"]
    lines += [*body, r"\hline"]
    note_size = command if command == r"\scriptsize" else r"\footnotesize"
    legend = re.sub(f"([{''.join(MARKS)}]) ", "\\1\xa0", legend)  # a mark stays on the line of its meaning
    for line in textwrap.wrap(legend, max(int(sum(lengths) + 2 * gap * (len(columns) - 1) / letter), 30)):
        lines.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{{note_size} {_tex(line)}}} \\")
    lines.append(r"\end{tabular}")
    # Only TeX knows the true width. If it turns out too great, a document that loads graphicx scales the table down.
    if sum(lengths) * letter + 2 * gap * len(columns) > 0.75 * width or any("[U+" in line for line in lines):
        shrink = (
            rf"\ifdim\wd0>{width:.0f}pt\ifdefined\resizebox\sbox0{{\resizebox{{{width:.0f}pt}}{{!}}{{\usebox0}}}}\fi\fi"
        )
        lines = [r"\sbox0{%", *lines[:-1], lines[-1] + "}%", shrink + r"\usebox0"]
    if command:
        lines = [rf"{{{command}\setlength{{\tabcolsep}}{{{gap}pt}}%", *lines[:-1], lines[-1] + "}"]
    return "\n".join([*[f"% {provenance}"] * bool(provenance), *lines, ""])


def table_bytes(table: pd.DataFrame, kind: str, size: str | float = "acl-page", *, exact: bool = False) -> bytes:
    """What `save_table` writes."""
    if kind not in TABLE_FORMATS:
        raise ValueError(f"Tables save as {', '.join(TABLE_FORMATS)}, not {kind!r}. Change the file's extension.")
    if kind == "csv":
        return csv_bytes(flat(table), exact)
    if kind == "xlsx":
        return excel_bytes(flat(table))
    if not len(_with_row_names(table).columns):
        return b""
    return (markdown(table) if kind == "md" else latex(table, points(size))).encode()
