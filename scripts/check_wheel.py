"""Install the wheel in a clean environment outside the checkout, and run `adapt` and the first notebook there.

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
from workbench import cli
from workbench.storage import folders as files
from workbench import methods
from workbench import widgets
assert files.CHECKOUT is None
assert sorted(path.name for path in (files.PACKAGE / "notebooks").glob("*.ipynb")) == {NOTEBOOKS}
assert "pretrained" not in methods.available_methods()
pair = wb.Pair(*wb.synthetic_pair())
wb.save(pair.model("ae-scl-sr"), "model")
assert pair.correct(wb.load("model")).mean() > 0.6

import pandas as pd
pd.DataFrame({{"text": pair.source.texts, "label": pair.source.labels}}).to_excel("source.xlsx", index=False)
pd.DataFrame({{"text": pair.target.texts}}).rename_axis("id").to_csv("target.csv")
"""
CHECK = f"""
import nbclient, nbformat, pandas as pd, workbench as wb
from workbench.storage.folders import PACKAGE
table = pd.read_csv("predictions.csv")
assert list(table.id) == list(range(400)) and (table.predicted == wb.synthetic_pair()[1].labels).mean() > 0.7
nbclient.execute(nbformat.read(PACKAGE / "notebooks" / "{NOTEBOOKS[0]}", 4))
"""


def main(from_git: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        venv.create(folder / "env", with_pip=True)
        (folder / "home").mkdir()
        (folder / "home" / "pair.json").write_text('["synthetic/novels", "synthetic/gadgets"]')
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
            "WORKBENCH_HOME": str(folder / "home"),
            "WORKBENCH_DATA": str(folder / "no corpora"),
            "PATH": os.pathsep.join([str(folder / "env/bin"), os.environ["PATH"]]),
        }

        def run(program: str, *arguments: str | Path) -> None:
            subprocess.run([folder / "env/bin" / program, *arguments], cwd=folder, env=environment, check=True)

        if not from_git:
            run("pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
        package = f"git+{CHECKOUT.as_uri()}" if from_git else next(folder.glob("*.whl"))
        run("pip", "install", "--quiet", "--no-compile", "-c", CHECKOUT / "constraints.txt", package)
        run("python", "-c", USE)
        run("workbench", "adapt", "source.xlsx", "target.csv", "--out", "predictions.csv")
        run("python", "-c", CHECK)
        run("workbench", "report", "defaults", "--stored")


if __name__ == "__main__":
    main("--git" in sys.argv)
