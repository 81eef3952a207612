"""Charts and exported tables."""

import base64
import io
import re
import struct
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

import workbench as wb
from workbench.charts import basic
from workbench.export import saving as export
from workbench.studies import benchmark, reports
from workbench.widgets.parts import picture, static_table
from workbench.widgets.save import file_name
from workbench.widgets.stills import still
from workbench.widgets.table import Table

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


def cells(table, kind="md"):
    lines = export.table_bytes(table, kind).decode().splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| ")]


def test_a_column_has_one_format_and_an_interval_one_cell():
    table = pd.DataFrame(
        {
            "method": ["ae-scl-sr", "mine"],
            "word": ["tfidf", "a"],
            "gain": [0.00004, -0.5],
            "low": [-0.00001, None],
            "high": [0.25, None],
            "seconds": [0.04, 1234.5],
            "p": [1e-9, 0.5],
            "no-da": [1, 20],
        }
    )
    assert cells(table) == [
        ["method", "word", "gain", "seconds", "p", "No-DA"],
        ["AE-SCL-SR", "tfidf", "0.000 [0.000, 0.250]", "0", r"\<0.001", "1"],
        ["mine", "a", "-0.500", "1,234", "0.500", "20"],
    ]
    assert list(pd.read_csv(io.BytesIO(export.table_bytes(table, "csv"))).columns) == list(table.columns)


def test_models_keep_a_column_each_whatever_their_names():
    table = pd.DataFrame({"no-da": [0.7], "No-DA": [0.6], "low": [0.8], "high": [0.9], "tfidf": [0.5]})
    assert cells(table) == [["no-da", "No-DA", "low", "high", "tf-idf"], ["0.700", "0.600", "0.800", "0.900", "0.500"]]


def test_the_legend_is_printed_and_the_provenance_is_a_comment():
    table = pd.DataFrame({"ae-scl": ["0.800†*"]})
    table.attrs = {"legend": "† beats No-DA", "provenance": "seeds 0\nand 1 --> x"}
    latex, markdown = (export.table_bytes(table, kind).decode() for kind in ("tex", "md"))
    assert latex.startswith("% seeds 0 and 1 --> x\n") and r"0.800$^{\dagger*}$" in latex and "beats No-DA}" in latex
    assert markdown.endswith("\n\n† beats No-DA\n\n<!-- seeds 0 and 1 --&gt; x -->\n")


@pytest.mark.parametrize("kind", export.TABLE_FORMATS)
def test_tables_of_any_shape_are_saved(kind):
    scores = pd.DataFrame({"method": ["no-da", "no-da", "mine"], "fold": [0, 1, 0], "accuracy": [0.5, 0.7, 0.9]})
    levels = scores.groupby("method").agg({"accuracy": ["mean", "max"]})
    for table in (levels, levels.T, scores.set_index("method", drop=False), scores.head(0), scores.describe()):
        assert export.table_bytes(table, kind)
    assert cells(levels) == [
        ["method", "accuracy mean", "accuracy max"],
        ["mine", "0.900", "0.900"],
        ["No-DA", "0.600", "0.700"],
    ]
    assert r"\multicolumn{2}{c}{accuracy} \\ \cline{2-3}" in export.table_bytes(levels, "tex").decode()


def test_a_table_is_shown_with_titles_and_apostrophes_and_its_csv_keeps_the_raw_names():
    table = pd.DataFrame({"n-gram": ["don t", "ok"], "method": "no-da", "ae-scl-sr": 1, "written": ["don’t", "ok"]})
    expected = [["n-gram", "method", "AE-SCL-SR"], ["don’t", "No-DA", "1"], ["ok", "No-DA", "1"]]
    widget = Table(table)
    assert cells(table) == [widget.layout_of["columns"], *widget.view["rows"]] == expected
    assert re.findall(r">([^<]+)<", static_table(table, 5)) == sum(expected, [])
    for widget.query in ("don't", "don t", "don’t"):
        assert widget.view["positions"] == [0]
    assert pd.read_csv(io.BytesIO(export.table_bytes(table, "csv"))).equals(table)


def test_a_picture_and_its_still_hold_the_same_svg_and_no_markup_of_the_users():
    widget = picture(basic.bars(TABLE.assign(kind="a"), "text", "value", "kind", "A title"))
    root = ElementTree.fromstring(bytes(widget.value))
    assert HOSTILE[0] in root.itertext() and widget.width == root.get("width")
    assert f'src="data:image/svg+xml;base64,{base64.b64encode(widget.value).decode()}"' in still(widget)


def test_the_papers_tables_have_captions_which_name_their_files_and_agree_on_every_score():
    report = reports.stored_report("standard")
    tables = report.tables
    assert all(file_name(tables[f"Table {n}"]).startswith(f"table-{n}-") for n in (1, 2, 3))
    assert all(table.attrs["about"] for table in tables.values())
    first = tables["Table 1"].assign(pair=lambda rows: rows.pair.str.removesuffix(", all rows")).set_index("pair")
    for (pair, method), cell in benchmark.beside_the_paper(report.scores).set_index("pair").stack().dropna().items():
        assert cell[:5] == first.loc[pair, method][:5], (pair, method)
