"""Charts and exported tables."""

import io
import struct
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import workbench as wb
from workbench.charts import basic, export

HOSTILE = ["<script>alert(1)</script>", "$x$ 100% a_b", "=1+1", "a|b\nc \\input{x}"]
TABLE = pd.DataFrame({"text": HOSTILE, "value": [-1.0, 2, 3, 4]})


def test_text_stays_text_in_every_table_format():
    assert list(pd.read_csv(io.BytesIO(export.table_bytes(TABLE, "csv"))).text) == [*HOSTILE[:2], "'=1+1", HOSTILE[3]]
    cells = openpyxl.load_workbook(io.BytesIO(export.table_bytes(TABLE, "xlsx"))).active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in HOSTILE]
    latex, markdown = (export.table_bytes(TABLE, kind).decode() for kind in ("tex", "md"))
    assert r"\$x\$ 100\% a\_b & 2.000 \\" in latex and r"\textbackslash{}input\{x\}" in latex
    assert r"| \<script\>" in markdown and r"| a\|b c" in markdown


def test_a_chart_saves_in_three_formats_and_two_sizes(tmp_path):
    chart = basic.bars(TABLE.assign(kind="a"), "text", "value", "kind", "A title")
    for name in ("a.svg", "a.pdf", "a.png"):
        wb.save_chart(chart, tmp_path / name)
    wb.save_chart(chart, tmp_path / "slide.svg", size="slide")
    column, slide = (ElementTree.parse(tmp_path / name).getroot() for name in ("a.svg", "slide.svg"))
    assert HOSTILE[0] in column.itertext() and not column.findall(".//{*}script")
    assert float(slide.get("width")) > 3 * float(column.get("width"))
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert struct.unpack(">I", (tmp_path / "a.png").read_bytes()[16:20])[0] == 4 * float(column.get("width"))
    with pytest.raises(ValueError, match="svg, pdf, png"):
        wb.save_chart(chart, tmp_path / "a.jpg")
