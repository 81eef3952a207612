"""Draw the gallery, the README's two figures, and a screenshot of an explorer on the synthetic pair."""

import html
import io
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import workbench as wb
from workbench.export.saving import chart_bytes
from workbench.studies import gallery

DOCS = Path(__file__).resolve().parent.parent / "docs"
EXPLORER = """import workbench as wb
explorer = wb.widgets.explainer(wb.Pair("synthetic/novels", "synthetic/gadgets"))
explorer.controls["text"].value = "A sleek and sturdy gadget: reliable, powerful, if a little noisy."
explorer"""
HEIGHT = 182  # pixels of the explorer: its controls, and the highlighted text
COLUMN = 291  # pixels of an ACL column
GALLERY = """# Gallery

Every figure of the series at the width of a paper's column, beside its call. The calls follow
`import workbench as wb` and `pair = wb.Pair("books", "kitchen")`. [Figures](figures.md) says how to change one.
`workbench figures --only 03-paths` saves one by its name, and `make pictures` makes this page."""
IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"


def _wait_for(port: int, server: subprocess.Popen) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)


@contextmanager
def opened(cells: list[str]) -> Iterator[Page]:
    """A notebook of these cells in JupyterLab, on loopback, at the size of a small laptop's screen. It is running."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, Path(folder) / "picture.ipynb")
        command = [sys.executable, "-c", "from workbench.cli import main; main()", "lab", "--no-browser"]
        command += [f"--port={port}", "--expose-app-in-browser", "--LabApp.news_url="]
        command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
        environment = os.environ | {"JUPYTER_TOKEN": token, "JUPYTERLAB_WORKSPACES_DIR": folder}
        server = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
        try:
            _wait_for(port, server)
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(180_000)
            page.goto(f"http://127.0.0.1:{port}/lab/tree/picture.ipynb?token={token}")
            page.wait_for_function(IS_IDLE)
            page.evaluate("jupyterapp.shell.collapseLeft()")
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
            yield page
        finally:
            server.terminate()
            server.wait()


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
    wb.save_chart(figures["11-ladder"](), DOCS / "ladder.svg", size="slide")
    wb.save_chart(figures["00-lexicon"](), DOCS / "lexicon.svg", size="16cm")
    (DOCS / "gallery").mkdir(exist_ok=True)
    for name, draw in figures.items():
        picture = Image.open(io.BytesIO(chart_bytes(draw(), "png", "acl-column"))).convert("RGB").reduce(2)
        picture.quantize(48, Image.Quantize.FASTOCTREE).save(DOCS / "gallery" / f"{name}.png", optimize=True)
    (DOCS / "gallery.md").write_text(gallery_page(), encoding="utf-8")


def main() -> None:
    draw_figures()
    with opened([EXPLORER]) as page:
        page.locator(".wb-highlighted").first.wait_for()
        page.wait_for_function(IS_IDLE)
        box = page.locator(".jp-OutputArea-output").first.bounding_box()
        assert box is not None
        box["height"] = HEIGHT
        page.screenshot(path=DOCS / "explorer.png", clip=box)


if __name__ == "__main__":
    main()
