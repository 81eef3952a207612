"""The same jobs on one worker and on two, each from an empty cache. Run it on an otherwise idle machine."""

import os
import tempfile
import time

import workbench as wb
from workbench.storage.folders import home, mirror

if __name__ == "__main__":
    os.environ["WORKBENCH_DATA"] = str(mirror() or home() / "corpora")
    seconds = []
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["WORKBENCH_HOME"] = folder
            wb.Pair("electronics", "kitchen")  # reading the corpus is the client's work, and is done once
            started = time.perf_counter()
            run = wb.run(
                "defaults",
                methods=["ae-scl-sr"],
                pairs=["electronics:kitchen"],
                folds=range(4),
                seeds=[0],
                workers=workers,
            )
            seconds.append(time.perf_counter() - started)
            print(f"{workers} worker(s): {len(run.results())} jobs in {seconds[-1]:.0f} s", flush=True)
    print(f"{seconds[0] / seconds[1]:.2f} times the throughput")
