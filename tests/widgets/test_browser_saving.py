"""The buttons under a chart and a table, in a browser."""

import re
from xml.etree import ElementTree

import nbformat
import pandas as pd
import pytest
from browser import expect, needs_chromium

pytestmark = needs_chromium
CELL = """
import pandas as pd
from workbench.charts import basic
from workbench.widgets import show

table = pd.DataFrame({"word": ["@good", "bad"], "weight": [2.0, -1.0], "leans": ["positive", "negative"]})
table.attrs["about"] = "Words of dvd → books"
show(*[basic.bars(table, "word", "weight", "leans", title) for title in ("Polar words", "Once more")], table)
"""


def test_save_a_chart_in_a_papers_style_and_a_table_exactly(lab_folder, notebook):
    content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(content, lab_folder / "saving.ipynb")
    page = notebook("saving")
    first, second, table = (page.locator(".wb-save").nth(number) for number in range(3))

    for menu in (first, second, table):
        menu.locator("summary").click()

    def save(buttons, name):
        with page.expect_download() as download:
            buttons.get_by_role("button", name=name).click()
        return download.value.suggested_filename, download.value.path()

    name, path = save(first, "PDF")
    assert name == "polar-words.pdf"
    assert float(re.search(rb"/MediaBox \[0 0 ([\d.]+)", path.read_bytes())[1]) == pytest.approx(218.27, abs=0.01)

    first.get_by_label("Size").select_option("width…")
    first.get_by_label("Width").fill("wide")
    first.get_by_role("button", name="SVG").click()
    expect(first).to_contain_text("or a width such as")
    first.get_by_label("Width").fill("4in")
    first.get_by_label("Font").select_option("serif")
    first.get_by_label("title").uncheck()
    first.get_by_label("greyscale").check()
    expect(second.get_by_label("greyscale")).to_be_checked()
    picture = save(second, "SVG")[1].read_text(encoding="utf-8")
    assert ElementTree.fromstring(picture).get("width") == "384"
    assert "Times" in picture and "Once more" not in picture and "#0072B2" not in picture
    assert list(pd.read_csv(save(first, "CSV")[1]).weight) == [2, -1]

    expect(table).to_contain_text("apostrophe")
    assert pd.read_csv(save(table, "CSV")[1]).word[0] == "'@good"
    name, path = save(table, "Exact copy")
    assert name == "words-of-dvd-to-books-2.csv" and pd.read_csv(path).word[0] == "@good"


def test_a_slice_is_clicked_for_its_texts_and_every_colour_reads_without_jupyterlabs(notebook):
    page = notebook("slices", "slice_explorer(picker)")
    expect(page.locator("img[src^='blob:']").first).to_have_js_property("complete", True)
    page.locator(".wb-clickable tbody tr").first.click()
    texts = page.locator(".wb-clickable").nth(1)
    expect(texts.get_by_role("columnheader", name="AE-SCL-SR is")).to_be_visible()
    texts.locator("tbody tr").first.click()
    expect(page.locator(".wb-highlighted").first).to_be_visible()
    assert page.locator("img[src^='blob:']").first.evaluate("image => image.naturalWidth") > 400

    table = page.locator(".wb-clickable").first
    table.evaluate("table => { table.style.cssText = '--jp-layout-color2: initial; --jp-border-color2: initial' }")
    expect(table.locator("th").first).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
    expect(table.locator("td").first).to_have_css("border-bottom-width", "1px")
