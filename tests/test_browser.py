"""The notebooks as a user meets them."""

import re

from browser import expect, needs_chromium

pytestmark = needs_chromium


def test_change_the_pair_train_interrupt_and_save_a_chart(notebook):
    page = notebook("02_training")
    page.get_by_label("Source", exact=True).select_option("synthetic/gadgets")
    page.get_by_label("Target", exact=True).select_option("synthetic/novels")
    page.get_by_role("button", name="Use this pair").click()
    expect(page.get_by_text("Using synthetic/gadgets → synthetic/novels")).to_be_visible()

    page.get_by_label("Schedule").select_option("the paper's SGD (slow)")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text(re.compile(r"Encoder: \d+ of")).locator("visible=true")).to_be_visible()
    page.evaluate("jupyterapp.commands.execute('notebook:interrupt-kernel')")
    expect(page.get_by_text("Stopped. Finished steps are kept")).to_be_visible()

    page.get_by_label("Schedule").select_option("batched Adam")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(
        page.get_by_text(
            re.compile(r"Trained AE-SCL-SR on synthetic/gadgets → synthetic/novels: target accuracy 0\.[6-9]")
        )
    ).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF", exact=True).first.click()
    assert download.value.path().read_bytes().startswith(b"%PDF")


def test_search_sort_and_click_a_pivot(notebook):
    page = notebook("01_pivots")
    table = page.locator(".wb-clickable")
    table.get_by_role("columnheader", name="polarity").click()
    expect(table.locator("tbody tr").first).to_contain_text("positive")
    table.get_by_role("searchbox").fill("excell")
    expect(table.locator("tbody tr")).to_have_count(1)
    table.locator("tbody tr").click()
    expect(page.locator(".wb-table tr", has_text="synthetic/gadgets").first).to_contain_text("excellent")


def test_a_reopened_notebook_keeps_its_figures_and_asks_to_be_run(notebook):
    page = notebook("03_class_gains")
    expect(page.locator(".wb-clickable")).to_be_visible()
    page.evaluate("jupyterapp.commands.execute('docmanager:save').then(() => {})")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel().then(() => {})")
    page.reload()
    expect(page.locator(".jp-RenderedImage img")).to_be_visible()
    gone = page.get_by_text("Error displaying widget").first
    expect(gone).to_have_css("font-size", "0px")
    assert "Run the notebook again" in gone.evaluate("node => getComputedStyle(node, '::after').content")


def test_brush_the_umap(notebook):
    page = notebook("05_umap")
    plot = page.locator(".vega-embed canvas, .vega-embed svg.marks").first
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 45, box["y"] + 85)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 385, steps=5)
    page.mouse.up()
    selected = page.get_by_text(re.compile(r"^[1-9][\d,]* texts selected"))
    expect(selected).to_be_visible()
    assert int(re.sub(r"\D", "", selected.inner_text())) < 1200
    expect(page.locator(".wb-table tbody tr").first).to_contain_text("word")
