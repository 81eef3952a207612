"""Draw the gallery, and the README's animation of the atlas and the pivot editor, with no corpus text."""

import html
import io
from collections.abc import Iterator
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image, ImageOps
from playwright.sync_api import Locator

import workbench as wb
from scripts.lab_page import IS_IDLE, after_run_all, of_cells
from workbench.export.saving import chart_bytes
from workbench.studies import gallery

DOCS = Path(__file__).resolve().parent.parent / "docs"
CELLS = [
    "import workbench as wb",
    "pair = wb.Pair('books', 'kitchen')",
    "table = wb.text_map(pair, points=None)",
    "wb.widgets.UmapExplorer(pair)",
    "wb.widgets.pivot_editor(pair)",
]
NO_TEXTS = ".wb-map-texts, .wb-map-tooltip, .wb-map-reader, .wb-pivots section > p { display: none !important }"
SCREEN = (1100, 560)  # pixels of the animation
Frame = tuple[Image.Image, int]  # and its milliseconds
COLUMN = 291  # pixels of an ACL column
GALLERY = """# Gallery

Every figure of the series at the width of a paper's column, beside its call. The calls follow
`import workbench as wb` and `pair = wb.Pair("books", "kitchen")`. [Figures](figures.md) says how to change one.
`workbench figures --only 03-paths` saves one by its name, and `make pictures` makes this page."""


def gallery_page() -> str:
    """Each figure beside its call, under the notebook that its name starts with."""
    calls = gallery.STORED | gallery.OF_A_PAIR
    page = [GALLERY]
    for notebook in sorted((DOCS.parent / "notebooks").glob("*.ipynb")):
        rows = []
        for name in (name for name in calls if name[:2] == notebook.name[:2]):
            picture = f'<img src="gallery/{name}.png" width="{COLUMN}" alt="{name}">'
            code = html.escape("\n".join(calls[name]), quote=False)
            rows.append(f'<tr><td width="{COLUMN + 30}">{picture}</td><td><b>{name}</b><pre>{code}</pre></td></tr>')
        if rows:
            title = nbformat.read(notebook, 4).cells[0].source.splitlines()[0]
            page.append("\n".join([f"#{title}\n", "<table>", *rows, "</table>"]))
    return "\n\n".join(page) + "\n"


def draw_figures() -> None:
    figures = gallery.from_stored_scores() | gallery.from_models(wb.Pair("books", "kitchen"))
    (DOCS / "gallery").mkdir(exist_ok=True)
    for name, draw in figures.items():
        picture = Image.open(io.BytesIO(chart_bytes(draw(), "png", "acl-column"))).convert("RGB").reduce(2)
        picture.quantize(48, Image.Quantize.FASTOCTREE).save(DOCS / "gallery" / f"{name}.png", optimize=True)
    (DOCS / "gallery.md").write_text(gallery_page(), encoding="utf-8")


def frame(view: Locator, milliseconds: int) -> Frame:
    view.page.wait_for_timeout(1500)  # without a GPU, the points take that long to be drawn
    view.page.wait_for_function(IS_IDLE)
    picture = Image.open(io.BytesIO(view.screenshot())).convert("RGB")
    return ImageOps.pad(picture, SCREEN, Image.Resampling.LANCZOS, "white"), milliseconds


def of_the_atlas(atlas: Locator) -> Iterator[Frame]:
    """From No-DA's layout to that of AE-SCL-SR, with the texts that hold one word lit at the end."""
    slider = atlas.get_by_label("Between the layouts")
    for place in np.linspace(0, 1, 7):
        slider.evaluate("(slider, place) => { slider.value = place; slider.dispatchEvent(new Event('input')) }", place)
        yield frame(atlas, 1800 if place in (0, 1) else 200)
    atlas.get_by_label("Find a word").fill("waste")
    yield frame(atlas, 2200)


def of_the_editor(editor: Locator) -> Iterator[Frame]:
    for n_pivots in (100, 20, 5, 1):
        editor.get_by_label("Number of pivots").fill(str(n_pivots))
        yield frame(editor, 1400)
    editor.get_by_label("Add pivots").fill("excellent")
    editor.page.keyboard.press("Enter")
    yield frame(editor, 2200)
    editor.get_by_role("button", name="Undo the edits").click()
    editor.page.wait_for_timeout(1000)


def animate() -> None:
    with after_run_all(of_cells(*CELLS)) as page:
        page.add_style_tag(content=NO_TEXTS)
        page.locator(".wb-map-label").first.wait_for()
        frames = [*of_the_atlas(page.locator(".wb-map")), *of_the_editor(page.locator(".wb-pivots"))]
    first, *others = (picture.quantize(48, Image.Quantize.FASTOCTREE) for picture, _ in frames)
    first.save(DOCS / "tour.gif", save_all=True, append_images=others, duration=[time for _, time in frames], loop=0)


def main() -> None:
    draw_figures()
    animate()


if __name__ == "__main__":
    main()
