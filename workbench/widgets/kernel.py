"""What the widgets know of the notebook that they are in."""

from dataclasses import dataclass
from typing import Any

from IPython import get_ipython


@dataclass(frozen=True)
class CellRun:
    """One execution of a cell."""

    cell: str | None
    count: int

    def replaces(self, earlier: "CellRun | None") -> bool:
        """Whether this is the same cell run again, so that the earlier one's outputs are gone."""
        return bool(earlier and self.cell and self.cell == earlier.cell and self.count != earlier.count)


def this_run() -> CellRun | None:
    """None outside a kernel."""
    shell = get_ipython()
    if not hasattr(shell, "kernel"):
        return None
    return CellRun(shell.get_parent().get("metadata", {}).get("cellId"), shell.execution_count)


class Notebook:
    picker: Any = None  # a kernel has one, however often its cell is run
