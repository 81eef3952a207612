"""The atlas: what it lights, tells and saves, without a browser and in one."""

import json

import ipywidgets as w
import nbformat
import numpy as np
import pandas as pd
import pytest
from browser import expect, lasso, needs_chromium, on_the_map, save
from screen import control, parts, problems, said, tables

import workbench as wb
from workbench import widgets
from workbench.analysis import projection
from workbench.export.saving import chart_bytes, chart_data
from workbench.features import compiling
from workbench.widgets import maps
from workbench.widgets.stills import still

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def by_pca(monkeypatch):
    monkeypatch.setattr(projection, "project", lambda vectors, *_: projection._principal(vectors))
    monkeypatch.setattr(compiling, "is_ready", lambda: True)


@pytest.fixture(scope="module")
def own_pair(domains, tmp_path_factory):
    source, target = domains
    texts = target.texts + target.unlabeled
    table = pd.DataFrame({"text": texts, "label": target.labels + [""] * len(target.unlabeled)})
    table = table.assign(id=[f"{n:04}" for n in table.index], region=np.where(table.index % 2, "north", "south"))
    table.to_csv(path := tmp_path_factory.mktemp("own") / "mine.csv", index=False)
    return wb.Pair(source, wb.read_domain(path))


def test_a_selection_has_the_files_columns_and_outlives_a_colour_and_a_model_but_no_other_texts(own_pair, monkeypatch):
    explorer = widgets.UmapExplorer(own_pair)
    atlas = explorer.atlas
    atlas.search("Sturdy")
    target = own_pair.domains[1]
    texts = target.texts + target.unlabeled
    assert set(explorer.selection.text) == {text for text in texts if "sturdy" in text.split()}
    assert [texts[int(n)] for n in explorer.selection["id"]] == list(explorer.selection.text)
    right = [own_pair.correct(name)[["sturdy" in text for text in target.texts]] for name in ("no-da", "ae-scl-sr")]
    assert atlas.pane["right"] == {"target": pytest.approx([len(right[0]), right[0].mean(), right[1].mean()])}
    assert atlas.pane["words"]["What sets them apart"][0] == "sturdy"

    with monkeypatch.context() as patch:  # a new colour asks no model
        patch.setattr(type(atlas.layouts[0].model), "represent", None)
        patch.setattr(type(atlas.layouts[0].model), "predict", None)
        for by, _ in atlas.scene["colourings"][:10]:
            atlas.by = by
            assert len(atlas.paint["codes"]) == len(atlas.table) and len(atlas.paint["legend"]) < 26
    atlas.by = "region (file)"
    assert [name for name, *_ in atlas.paint["legend"]] == ["no value", "north", "south"]
    atlas.by = "hidden unit 3"
    assert list(atlas.table[atlas.by]) == pytest.approx(own_pair.model("ae-scl-sr").transform(atlas.table.text)[:, 3])

    before = list(explorer.selection.text)
    atlas.by, atlas.stop = "hidden unit 99", 0
    control(explorer, "method").value = "pivot-profiles"
    control(explorer, "n_pivots").value = 10
    assert list(explorer.selection.text) == before and atlas.scene["stops"][1]["title"].endswith("(n_pivots=10)")
    atlas.choose([5, 1000])
    control(explorer, "points").value = 300
    assert explorer.selection.empty and not problems(explorer)
    control(explorer, "moves").value = "epochs"
    assert "cannot be followed epoch by epoch" in said(explorer) and not atlas.scene and explorer.selection.empty


def test_a_text_has_its_neighbours_and_reasons_and_the_epochs_are_stops(pair):
    explorer = widgets.UmapExplorer(pair)
    atlas = explorer.atlas
    atlas.choose([0])
    vectors = pair.model("ae-scl-sr").transform(atlas.table.text)
    cosines = pd.Series(vectors @ vectors[0] / np.linalg.norm(vectors, axis=1))[atlas.table.domain == "source"]
    assert atlas.pane["links"] == list(cosines.nlargest(5).index)
    assert "AE-SCL-SR" in still(atlas.reader) and atlas.table.text[0].split()[0] in still(atlas.reader)
    for saved in (still(explorer), str(atlas.get_state())):
        assert not any(text in saved for text in atlas.table.text[:400])
    assert "<img" in still(explorer) and still(atlas.reader) not in still(explorer)

    atlas.place("a sturdy and reliable one")
    assert list(explorer.selection.predicted) == ["positive"] and len(atlas.pane["marks"]) == 2
    assert len(atlas.paint["codes"]) == len(vectors) and "Typed text 1" in atlas.figure().title.subtitle[1]
    atlas.place("")
    control(explorer, "points").value = 300
    control(explorer, "moves").value = "epochs"
    titles = [stop["title"] for stop in atlas.scene["stops"]]
    assert titles[0] == "AE-SCL-SR, epoch 1" and 2 < len(titles) <= maps.MOST_EPOCHS and not problems(explorer)


def test_the_saved_figure_has_the_stop_the_zoom_the_selection_and_the_names(pair):
    atlas = widgets.UmapExplorer(pair).atlas
    atlas.stop = 0
    row, name, level = atlas.scene["stops"][0]["labels"][0]
    atlas.name(row, level)
    assert set(atlas.selection.region) == {name} and len(atlas.chosen) == (atlas.table.region == name).sum()
    x, y = atlas.table.loc[row, ["x", "y"]]
    atlas.zoom, atlas.names = {"x": [x - 0.5, x + 0.5], "y": [y - 0.5, y + 0.5]}, [name]
    drawn = chart_data(atlas.figure())
    in_view = atlas.table[(atlas.table.x - x).abs().le(0.5) & (atlas.table.y - y).abs().le(0.5)]
    assert set(drawn.text) == set(in_view.text) and (drawn.brushed == (drawn.region == name)).all()
    picture = chart_bytes(atlas.figure(), "svg", "acl-page").decode()
    assert f">{name}<" in picture and "under No-DA" in picture
    atlas.zoom = {"x": [50, 51], "y": [50, 51]}
    assert chart_bytes(atlas.figure(), "svg")


def test_a_dense_map_is_a_small_file_and_keeps_its_errors(pair):
    table = wb.text_map(pair, "tfidf", points=None, layout="pca")
    dense = pd.concat([table, *[table[table.part == "pool"]] * 20], ignore_index=True)
    chart = wb.figures.atlas(dense, "outcome")
    assert (chart.data.outcome == "wrong").sum() == (table.outcome == "wrong").sum()
    assert len(chart_bytes(chart, "pdf")) < 300_000 and "A random 4," in chart.title.subtitle[0]


@pytest.mark.parametrize("make", ["slice_explorer", "class_gain_explorer", "cosine_explorer"])
def test_other_views_send_their_texts_to_the_atlas(pair, make):
    explorer = getattr(widgets, make)(pair)
    listing = tables(explorer)[-1]
    assert pair.target.texts[0] not in still(explorer)
    listing.selected = 0
    shown = tables(explorer)[-1].frame
    sent = shown.text if "text" in shown else shown.iloc[0, 1:]
    [button] = [one for one in parts(explorer, w.Button) if one.description == "Show them on the atlas"]
    button.click()
    [atlas] = parts(explorer, maps.Atlas)
    assert set(atlas.selection.text) == set(sent) != set() and not problems(explorer)


def test_it_opens_on_pca_while_umap_compiles_and_then_moves_to_it(pair, monkeypatch):
    later = []
    monkeypatch.setattr(maps, "this_run", lambda: True)
    monkeypatch.setattr(compiling, "is_ready", lambda: len(later) > 1)
    loop = type("Loop", (), {"call_later": staticmethod(lambda _, call: later.append(call))})
    monkeypatch.setattr(maps.asyncio, "get_event_loop", lambda: loop)
    explorer = widgets.UmapExplorer(pair)
    explorer.atlas.search("leaky")
    for _ in range(2):
        assert "UMAP is compiling" in said(explorer) and explorer.atlas.table.attrs["note"].startswith("PCA")
        later[-1]()
    assert "compiling" not in said(explorer) and explorer.atlas.table.attrs["note"].startswith("UMAP")
    assert explorer.selection.text.str.contains("leaky").all() and len(explorer.selection)


WITHOUT_WEBGL = """
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) { return kind === "2d" ? getContext.call(this, kind) : null };
"""
CELL = f"""
import workbench as wb, pandas as pd
source, target = wb.synthetic_pair(200, 300)
target = wb.read_domain(pd.DataFrame({{
    "text": [f"{MARKUP} zanzibar {{text}}" for text in target.texts], "label": target.labels, "shop": "{MARKUP}"
}}), pool=0.5)
wb.analysis.projection.project = lambda vectors, *_: wb.analysis.projection._principal(vectors)
wb.features.compiling.is_ready = lambda: True
explorer = wb.widgets.UmapExplorer(wb.Pair(source, target))
explorer.atlas.observe(lambda _: explorer.selection.to_csv("selection.csv"), "pane")
explorer.atlas.table.to_csv("table.csv")
explorer
"""


@needs_chromium
def test_a_lasso_gets_its_rows_and_users_text_stays_text_and_is_not_saved(notebook, lab_folder):
    content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)])
    content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(content, lab_folder / "atlas.ipynb")
    page = notebook("atlas")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    atlas, pane = page.locator(".wb-map"), page.locator(".wb-map-pane")
    expect(atlas.locator(".wb-map-label").first).to_be_visible()
    table = pd.read_csv(lab_folder / "table.csv", index_col=0)

    def share(axis):
        """Where each text stands on the sheet. Both layouts fill its middle 93%."""
        both = pd.concat([table[axis], table[f"{axis}0"]])
        return 0.035 + 0.93 * (table[axis] - both.min()) / (both.max() - both.min())

    across, down = share("x"), 1 - share("y")
    lasso(page, (0.02, 0.02), (0.98, 0.02), (0.02, 0.98))
    expect(pane).to_contain_text("A few of them")
    rows = pd.read_csv(lab_folder / "selection.csv", index_col=0).index
    surely, maybe = (set(table.index[across + down < edge]) for edge in (0.99, 1.01))
    assert surely <= set(rows) <= maybe and 50 < len(rows) < len(table) - 50

    atlas.get_by_role("button", name="Play").click()
    expect(atlas.locator(".wb-map-top")).to_have_text("No-DA")
    expect(atlas.get_by_role("button", name="Play")).to_be_visible()
    atlas.get_by_label("Colour by").select_option("shop")
    expect(atlas.locator(".wb-map-legend")).to_contain_text(MARKUP)
    drawn = pd.read_csv(save(page.locator(".wb-save", has_text="SVG"), "CSV").path())
    assert set(drawn.text[drawn.brushed]) == set(table.text[rows])

    row = down[table.domain == "target"].idxmax()  # far from the labels
    page.mouse.move(*on_the_map(page, across[row], down[row]))
    expect(atlas.get_by_role("tooltip")).to_contain_text(table.text[row])
    atlas.get_by_label("Find a word").fill("zanzibar")
    expect(pane.locator(".wb-map-texts")).to_contain_text(MARKUP)
    assert atlas.locator("img").count() == 0 and errors == []
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    saved = json.loads((lab_folder / "atlas.ipynb").read_text(encoding="utf-8"))
    saved["cells"][0].pop("source")
    assert "not saved" in str(saved) and "zanzibar" not in str(saved)

    page.add_init_script(WITHOUT_WEBGL)
    page.reload()
    expect(atlas.get_by_text("This browser has no WebGL")).to_be_visible()
    expect(atlas.locator("img")).to_have_js_property("complete", True)
    page.wait_for_function("document.querySelector('.wb-map img').naturalWidth > 300")
