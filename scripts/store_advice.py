"""Run the studies of docs/advice.md that are named as arguments, or all of them, and print that page's tables.

With `--stored` it runs nothing.
"""

import sys

from workbench import progress
from workbench.results import FOLDER
from workbench.studies import beyond_reviews

if __name__ == "__main__":
    if sys.argv[1:] != ["--stored"]:
        with progress.terminal_bars():
            beyond_reviews.store(FOLDER / "advice", sys.argv[1:] or list(beyond_reviews.STUDIES))
    for title, table in beyond_reviews.summary().items():
        print(f"\n{title}\n{table.round(3).to_string()}")
