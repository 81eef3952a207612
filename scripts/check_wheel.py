"""Build the wheel, install it in a clean environment outside the checkout, and use it there.

`--git` installs from the repository's last commit instead.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
NOTEBOOKS = sorted(path.name for path in (CHECKOUT / "notebooks").glob("*.ipynb"))
USE = f"""
import workbench as wb
from workbench import cli, files, methods, widgets
assert files.CHECKOUT is None
assert sorted(path.name for path in (files.PACKAGE / "notebooks").glob("*.ipynb")) == {NOTEBOOKS}
assert "pretrained" not in methods.available_methods()
pair = wb.Pair(*wb.synthetic_pair())
wb.save(pair.model("ae-scl-sr"), "model")
assert pair.correct(wb.load("model")).mean() > 0.6
"""


def main(from_git: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "env", with_pip=True)

        def run(program: str, *arguments: str | Path) -> None:
            environment = os.environ | {"WORKBENCH_HOME": str(folder / "home")}
            subprocess.run([folder / "env/bin" / program, *arguments], cwd=folder, env=environment, check=True)

        if not from_git:
            subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", folder, CHECKOUT], check=True)
        package = f"git+{CHECKOUT.as_uri()}" if from_git else next(folder.glob("*.whl"))
        run("pip", "install", "--quiet", "--no-compile", "-c", CHECKOUT / "constraints.txt", package)
        run("python", "-c", USE)
        run("workbench", "report", "beyond", "--stored")


if __name__ == "__main__":
    main("--git" in sys.argv)
