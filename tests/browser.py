"""Fixtures: the notebooks in a real JupyterLab on loopback, in a Chromium that can reach no other host."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="browser tests skipped: no Chromium on PATH"
)
FLAGS = [
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE = int(os.environ.get("BROWSER_PATIENCE", 180_000))  # milliseconds


def wait_for_an_answer(server, port):
    while server.poll() is None:
        with suppress(ConnectionRefusedError), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as client:
            client.request("GET", "/api")
            assert client.getresponse().status == 200
            return
        time.sleep(0.2)


@pytest.fixture(scope="session")
def lab_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="session")
def lab(lab_folder):
    folder, token = lab_folder, secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [
        "--no-browser",
        f"--port={port}",
        "--expose-app-in-browser",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
    ]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    settings = folder / ".settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')  # keep every cell on the page
    environment = {
        "JUPYTER_TOKEN": token,
        "JUPYTERLAB_SETTINGS_DIR": str(folder / ".settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / ".spaces"),
    }
    command = [sys.executable, "-c", "from workbench.cli import main; main()", "lab", *options]
    server = subprocess.Popen(command, cwd=folder, env=os.environ | environment, start_new_session=True)
    wait_for_an_answer(server, port)
    yield f"http://127.0.0.1:{port}", token
    os.killpg(server.pid, signal.SIGTERM)


@pytest.fixture(scope="module")
def chromium():
    """For one module only: while Playwright's event loop runs, nbclient cannot start its own."""
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM or "chromium", args=FLAGS)


@pytest.fixture
def notebook(lab, lab_folder, chromium, synthetic_picked):
    address, token = lab
    page, outside = chromium.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(PATIENCE)
    expect.set_options(timeout=PATIENCE)
    page.on(
        "request", lambda request: request.url.startswith((address, "blob:", "data:")) or outside.append(request.url)
    )

    def run_all(name, *widgets):
        """One of the series or, with `widgets`, a new notebook of the picker and those."""
        if widgets:
            sources = ["import workbench as wb\npicker = wb.widgets.pair_picker()"]
            sources += [f"wb.widgets.{widget}" for widget in widgets]
            content = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
            content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
            nbformat.write(content, lab_folder / f"{name}.ipynb")
        page.goto(f"{address}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}.ipynb?token={token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => {})")
        return page

    yield run_all
    page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    page.close()
    assert outside == []


def on_the_map(page, across, down):
    """The pixel at these shares of the live map's width and height."""
    sheet = page.locator(".wb-map-sheet")
    sheet.scroll_into_view_if_needed()
    box = sheet.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def lasso(page, *corners):
    page.get_by_role("button", name="Lasso", exact=True).click()
    pixels = [on_the_map(page, *corner) for corner in corners]
    page.mouse.move(*pixels[-1])
    page.mouse.down()
    for pixel in [pixels[-1], *pixels]:
        page.mouse.move(*pixel, steps=3)
        page.wait_for_timeout(100)  # it takes a corner only when the pointer rests there
    page.mouse.up()


def save(menu, button):
    """Press a button of a Save menu, which may be closed, and return the download."""
    menu.evaluate("menu => { menu.open = true }")
    with menu.page.expect_download() as download:
        menu.get_by_role("button", name=button, exact=True).click()
    return download.value
