"""The widgets in a real JupyterLab, on the other pair than the one that the notebook opens on."""

import re

import nbformat
import pytest
from browser import expect, needs_chromium

pytestmark = needs_chromium
FORWARD, BACKWARD = "synthetic/novels → synthetic/gadgets", "synthetic/gadgets → synthetic/novels"


@pytest.fixture
def opened(notebook, lab_folder, request):
    """A notebook of the picker and these cells, run to its end."""

    def run(*cells):
        sources = ["import workbench as wb\npicker = wb.widgets.pair_picker()", *cells, "print('All', 'done')"]
        content = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(content, lab_folder / f"{request.node.name}.ipynb")
        expect((page := notebook(request.node.name)).get_by_text("All done")).to_be_visible()
        return page

    return run


def seen(page, text):
    """On the screen, and so not in a hidden still."""
    return page.get_by_text(text).locator("visible=true")


def swap(page, press=True):
    page.get_by_role("combobox", name="Source", exact=True).select_option("synthetic/gadgets")
    page.get_by_label("Target", exact=True).select_option("synthetic/novels")
    if press:
        page.get_by_role("button", name="Use this pair").click()
        expect(seen(page, f"Using {BACKWARD}")).to_be_visible()


def unfold(page):
    seen(page, "More settings").last.click()


def command(page, name):
    page.evaluate(f"jupyterapp.commands.execute('{name}').then(() => {{}})")


def test_one_pair_holds_for_the_notebook_and_a_table_keeps_its_state_and_its_still(opened):
    page = opened("wb.widgets.show(picker.pair.accuracies('no-da'))", "wb.widgets.pivot_explorer(picker)")
    swap(page)
    expect(seen(page, f"Out of date: this is of {FORWARD}")).to_be_visible()
    expect(seen(page, f"{BACKWARD} · Pivots of: no model, by rule")).to_be_visible()

    page.get_by_label("Target", exact=True).select_option("synthetic/gadgets")
    page.get_by_label("Target", exact=True).select_option("synthetic/novels")
    command(page, "notebook:run-all-cells")
    expect(seen(page, f"Accuracy of No-DA, {BACKWARD}")).to_be_visible()
    expect(page.locator(".jp-InputPrompt", has_text="[8]")).to_be_visible()
    expect(seen(page, "Out of date")).to_have_count(0)

    table = page.locator(".wb-clickable")
    table.get_by_role("columnheader", name="polarity").click()
    expect(table.locator("tbody tr").first).to_contain_text("positive")
    table.get_by_role("searchbox").fill("excell")
    expect(table.locator("tbody tr")).to_have_count(1)
    table.locator("tbody tr").click()
    unfold(page)
    page.get_by_label("Tokeniser").select_option("social")
    expect(seen(page, "· Tokeniser: social")).to_be_visible()
    expect(table.get_by_role("searchbox")).to_have_value("excell")
    expect(table.locator("th[aria-sort]")).to_have_text("polarity")
    expect(page.locator(".wb-table tr", has_text="synthetic/gadgets").first).to_contain_text("excellent")

    command(page, "docmanager:save")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel().then(() => {})")
    page.reload()
    expect(seen(page.locator(".wb-still"), "· Tokeniser: social")).to_be_visible()
    expect(seen(page, re.compile(r"children=|object>"))).to_have_count(0)
    expect(page.get_by_text("Error displaying widget").first).to_have_css("font-size", "0px")


def test_train_interrupt_change_a_setting_and_compare_the_kept_model(opened):
    page = opened("wb.widgets.trainer(picker)", "wb.widgets.class_gain_explorer(picker)")
    swap(page, press=False)
    train = page.get_by_role("button", name="Train", exact=True)
    unfold(page)
    page.get_by_label("Schedule").select_option("the paper's (slow)")
    train.click()
    expect(seen(page, f"Using {BACKWARD}")).to_be_visible()
    expect(seen(page, re.compile(f"^{BACKWARD} · First"))).to_be_visible()  # the explorer has had its fits
    expect(seen(page, re.compile(r"Encoder: [1-9]\d* of at most 30$")).last).to_be_visible()
    command(page, "notebook:interrupt-kernel")
    expect(seen(page, "Stopped. Finished steps are kept")).to_be_visible()

    page.get_by_label("Method").select_option("tf-idf")
    page.get_by_label("C", exact=True).fill("0.5")
    page.get_by_label("Keep as").fill("weak")
    train.click()
    expect(seen(page, re.compile(f"Trained weak on {BACKWARD}: target accuracy 0\\.[6-9]"))).to_be_visible()
    page.get_by_label("C", exact=True).fill("2")
    page.get_by_label("C", exact=True).blur()
    expect(seen(page, "Out of date: the settings have changed")).to_be_visible()

    page.get_by_label("First").select_option("weak")
    expect(seen(page, f"{BACKWARD} · First: weak")).to_be_visible()
    menu = page.locator(".wb-save", has_text="PDF").last
    menu.locator("summary").click()
    with page.expect_download() as download:
        menu.get_by_role("button", name="PDF", exact=True).click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
    page.get_by_role("button", name="Forget").click()
    expect(seen(page, "has no model called “weak”")).to_be_visible()
