"""Draw the README's pictures: two figures of the reviews, and a screenshot of an explorer on the synthetic pair."""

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
from playwright.sync_api import Page, sync_playwright

import workbench as wb
from workbench.studies import gallery

DOCS = Path(__file__).resolve().parent.parent / "docs"
EXPLORER = """import workbench as wb
explorer = wb.widgets.explainer(wb.Pair("synthetic/novels", "synthetic/gadgets"))
explorer.controls["text"].value = "A sleek and sturdy gadget: reliable, powerful, if a little noisy."
explorer"""
HEIGHT = 182  # pixels of the explorer: its controls, and the highlighted text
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


def main() -> None:
    wb.save_chart(gallery.from_stored_scores()["11-ladder"](), DOCS / "ladder.svg", size="slide")
    wb.save_chart(gallery.from_models(wb.Pair("books", "kitchen"))["00-lexicon"](), DOCS / "lexicon.svg", size="16cm")
    with opened([EXPLORER]) as page:
        page.locator(".wb-highlighted").first.wait_for()
        page.wait_for_function(IS_IDLE)
        box = page.locator(".jp-OutputArea-output").first.bounding_box()
        assert box is not None
        box["height"] = HEIGHT
        page.screenshot(path=DOCS / "explorer.png", clip=box)


if __name__ == "__main__":
    main()
