"""A notebook that runs in a real JupyterLab on loopback, for the pictures of the docs and for timing a click."""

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

IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
FLAGS = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',  # every cell stays on the page
    "apputils-extension/notification": '{"fetchNews": "false"}',
}
PATIENCE = 3_600_000  # milliseconds


def of_cells(*sources: str) -> nbformat.NotebookNode:
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    return notebook


def _wait_for(port: int, server: subprocess.Popen) -> None:
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)


@contextmanager
def _server(folder: Path) -> Iterator[str]:
    """The address of the notebook in the folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    for name, content in SETTINGS.items():
        path = folder / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(content)
    token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    command += ["--expose-app-in-browser", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    own = {"JUPYTER_TOKEN": token, "JUPYTERLAB_WORKSPACES_DIR": str(folder), "JUPYTERLAB_SETTINGS_DIR": str(folder)}
    server = subprocess.Popen(command, cwd=folder, env=os.environ | own, stderr=subprocess.DEVNULL)
    try:
        _wait_for(port, server)
        yield f"http://127.0.0.1:{port}/lab/tree/page.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


@contextmanager
def after_run_all(notebook: nbformat.NotebookNode) -> Iterator[Page]:
    """The page, at the size of a small laptop's screen, once every cell has run."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        nbformat.write(notebook, Path(folder) / "page.ipynb")
        with _server(Path(folder)) as address:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(PATIENCE)
            page.goto(address)
            page.wait_for_function(IS_IDLE)
            page.evaluate("jupyterapp.shell.collapseLeft()")
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
            page.wait_for_function(IS_IDLE)
            yield page
