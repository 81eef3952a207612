"""`workbench lab`: JupyterLab on the first notebook, which stops when this command is told to."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import typer

from workbench.storage.folders import CHECKOUT, PACKAGE

FIRST = "00_start_here.ipynb"


def _pass_on(number: int, _: object) -> None:
    """Let JupyterLab shut its kernels down, and wait for it. At a terminal it hears Ctrl-C itself, and asks first."""
    if number != signal.SIGINT or not (sys.stdin and sys.stdin.isatty()):
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):
                child.terminate()


def _edition(notebook: Path) -> str | None:
    """The release that a copy of a notebook came from. One that cannot be read, or does not say, has none."""
    with suppress(ValueError, LookupError, TypeError):
        return json.loads(notebook.read_bytes())["metadata"]["workbench"]
    return None


def _place_notebooks(folder: Path) -> Path:
    """Copy the series to `folder` and return that. If older copies stand there, it gets a subfolder of its own."""
    series = sorted(((CHECKOUT or PACKAGE) / "notebooks").glob("*.ipynb"))
    edition = _edition(series[0])
    if any((folder / one.name).exists() and _edition(folder / one.name) != edition for one in series):
        folder = folder / f"series-{edition}"
        typer.echo(f"The notebooks here are older than the series, and are untouched. The new ones are in {folder}.")
        folder.mkdir(exist_ok=True)
    for notebook in series:
        if not (folder / notebook.name).exists():
            shutil.copyfile(notebook, folder / notebook.name)
    return folder


def open_lab(context: typer.Context) -> None:
    """Copy the notebooks here, keeping any that you have, and open JupyterLab. Further options go to JupyterLab."""
    from workbench.features import compiling

    folder = Path("notebooks") if Path.cwd() == CHECKOUT else Path()
    folder = _place_notebooks(folder)
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])}
    for name in ("WORKBENCH_HOME", "WORKBENCH_DATA"):
        if environment.get(name):  # a kernel starts in its notebook's folder, so a relative path would move
            environment[name] = str(Path(environment[name]).expanduser().resolve())
    command = [sys.executable, "-m", "jupyterlab", str(folder / FIRST)]
    defaults = {"--ip": "127.0.0.1", "--LabApp.default_url": f"/lab/tree/{FIRST}"}
    given = {argument.partition("=")[0] for argument in context.args}
    command += [f"{option}={value}" for option, value in defaults.items() if option not in given]
    command += ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
    earlier = {
        number: signal.signal(number, _pass_on) for number in numbers if signal.getsignal(number) != signal.SIG_IGN
    }
    compiler = compiling.compiler()  # so that the first map need not wait for UMAP
    try:
        raise typer.Exit(subprocess.call([*command, *context.args], env=environment))
    finally:
        compiler.terminate()
        compiler.wait()
        for number, handler in earlier.items():
            signal.signal(number, handler)
