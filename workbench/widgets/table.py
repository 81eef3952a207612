"""A table to search, sort, page through and click. The rows stay in the kernel, so all of that covers every row."""

import re
from functools import cached_property
from pathlib import Path

import anywidget
import numpy as np
import pandas as pd
import traitlets as t
from traitlets.utils.bunch import Bunch

from workbench.export import saving as export
from workbench.export.tables import readable
from workbench.widgets.notebook import recall

PAGE = 100  # rows
MAX_CELL = 6000  # characters
NAMES = ("n-gram", "pivot", "word")  # a list of these is searched in that column alone


class Table(anywidget.AnyWidget):
    """If it is clickable, `selected` is the position of the clicked row, or -1.

    It shows `frame` with methods by their titles, and n-grams as they are written.
    When its panel is drawn again, the new table takes over the search, the sort and the selected row.
    """

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    layout_of, view = t.Any().tag(sync=True), t.Any().tag(sync=True)
    query, page, selected = t.Unicode().tag(sync=True), t.Int().tag(sync=True), t.Int(-1).tag(sync=True)
    order: t.List = t.List().tag(sync=True)  # empty, or a column's name and whether it ascends

    def __init__(self, frame: pd.DataFrame, clickable: bool = False) -> None:
        self.frame = export.flat(frame).reset_index(drop=True)
        self.shown = export.flat(readable(frame)).reset_index(drop=True)
        self.names = list(map(str, self.shown.columns))
        self.numeric = [pd.api.types.is_numeric_dtype(kind) for kind in self.shown.dtypes]
        self.lists_words = bool(self.names) and self.names[0] in NAMES
        self.memory = recall(("table", *self.names[:1]))
        super().__init__(
            layout_of={
                "columns": self.names,
                "numeric": self.numeric,
                "clickable": clickable,
                "search": f"Search the {self.names[0]}s" if self.lists_words else "Search",
            },
            query=self.memory.get("query", ""),
            order=self.memory.get("order", []),
            selected=self._position(self.memory.get("selected", {})),
        )
        self.observe(self._changed, ["query", "order", "page", "selected"])
        self._show()

    @property
    def lost(self) -> str:
        """The row that was selected before, if this table lacks it."""
        return ", ".join(self.memory.get("selected", {}).values()) if self.selected < 0 else ""

    @cached_property
    def _texts(self) -> pd.DataFrame:
        return self.shown.astype(object).map(export.shown).set_axis(range(len(self.names)), axis=1)

    def _identity(self, position: int) -> dict[str, str]:
        """A row, by the fewest first columns that tell all rows apart."""
        widths = range(1, len(self.names))
        width = next((n for n in widths if not self._texts.iloc[:, :n].duplicated().any()), len(self.names))
        return dict(zip(self.names, self._texts.iloc[position, :width], strict=False))

    def _position(self, identity: dict[str, str]) -> int:
        if not identity or list(identity) != self.names[: len(identity)]:
            return -1
        same = (self._texts.iloc[:, : len(identity)] == list(identity.values())).all(axis=1)
        return int(same.argmax()) if same.any() else -1

    def found(self) -> np.ndarray:
        """The positions of the rows that the search finds, in the order of the sort."""
        rows = np.arange(len(self.frame))
        if query := self.query.strip().casefold():
            cells = self._texts.to_numpy()
            spellings = {query}
            if self.lists_words:  # "don't" finds "don’t", and so does "don t"
                cells = np.column_stack([cells[:, 0], self.frame.iloc[:, 0].map(export.shown)])
                spellings.add(re.sub(r"\W+", " ", query).strip() or query)
            rows = rows[[any(one in cell.casefold() for cell in row for one in spellings) for row in cells]]
        if self.order and self.order[0] in self.names:
            column = self.names.index(self.order[0])
            keys = self.shown.iloc[rows, column] if self.numeric[column] else self._texts.iloc[rows, column]
            rows = keys.sort_values(ascending=self.order[1], kind="stable").index.to_numpy()
        return rows

    def _changed(self, change: Bunch) -> None:
        if change.name == "selected":
            self.memory["selected"] = self._identity(change.new) if change.new >= 0 else {}
            return
        if change.name != "page":
            self.memory[change.name], self.page = change.new, 0
        self._show()

    def _show(self) -> None:
        found = self.found()
        page = min(max(self.page, 0), last := max(len(found) - 1, 0) // PAGE)
        rows = found[page * PAGE : (page + 1) * PAGE]
        count = f"Rows {page * PAGE + 1:,} to {page * PAGE + len(rows):,} of {len(found):,}." * (last > 0)
        if self.query.strip():
            count = f"{len(found):,} of {len(self.frame):,} rows match. {count}"
        cells = self.shown.iloc[rows].itertuples(index=False)
        self.view = {
            "rows": [[export.shown(value)[:MAX_CELL] for value in row] for row in cells],
            "positions": rows.tolist(),
            "count": count.strip() if len(self.frame) else "No rows.",
            "page": page,
            "last": last,
            "searchable": len(self.frame) > 12 or bool(self.query),
            "asked": [self.query, self.order, self.page],
        }
