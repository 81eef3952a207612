"""How long Run All takes in each notebook on books → kitchen: from an empty cache, and after `workbench prepare`."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from workbench.experiments.executors import WORKER_ENVIRONMENT
from workbench.storage.folders import home

NOTEBOOKS = sorted((Path(__file__).resolve().parent.parent / "notebooks").glob("*.ipynb"))


def seconds(folder: str, *command: str | Path) -> int:
    """The processor time of a command, and of the kernel that it starts."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | WORKER_ENVIRONMENT | {"WORKBENCH_HOME": folder}
    subprocess.run([sys.executable, *command], env=environment, check=True, capture_output=True)
    return round(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def series(prepared: bool) -> int:
    home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home()) as folder:
        if prepared:
            print("workbench prepare:", seconds(folder, "-c", "from workbench.cli import main; main()", "prepare"), "s")
        run_all = "from nbclient.cli import main; main()"
        times = {path.name[:2]: seconds(folder, "-c", run_all, path) for path in NOTEBOOKS}
    print("after it:" if prepared else "from an empty cache:", times, flush=True)
    return sum(times.values())


if __name__ == "__main__":
    print(f"Preparing makes the series {series(False) / series(True):.1f} times faster.")
