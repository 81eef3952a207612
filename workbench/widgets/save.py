"""Buttons that download a chart, a table or any other file."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import pandas as pd
import traitlets as t

from workbench.charts import export

HERE = Path(__file__).parent


def sentence(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Stopped. Finished steps are kept, so starting again goes on from there."
    expected = isinstance(error, ValueError | OSError | ImportError)
    return str(error) if expected else f"Something went wrong ({type(error).__name__}: {error})."


class Save(anywidget.AnyWidget):
    """A download button for each kind of file. `make(kind, size)` gives its content."""

    _esm = (HERE / "save.js").read_text(encoding="utf-8")
    kinds, sizes = t.Any().tag(sync=True), t.Any().tag(sync=True)
    label = t.Unicode().tag(sync=True)

    def __init__(
        self,
        name: str,
        make: Callable[[str, str], bytes],
        kinds: Sequence[str],
        sizes: Sequence[str] = (),
        label: str = "Save as",
    ) -> None:
        super().__init__(kinds=list(kinds), sizes=list(sizes), label=label)

        def answer(_: Any, request: dict[str, Any], buffers: Any) -> None:
            try:
                content = make(request["kind"], request["size"])
                self.send({"view": request["view"], "name": f"{name}.{request['kind']}"}, [content])
            except Exception as error:
                self.send({"view": request["view"], "problem": sentence(error)})

        self.on_msg(answer)


def save_buttons(thing: Any, name: str = "table", label: str = "Save as") -> Save:
    if isinstance(thing, pd.DataFrame):
        return Save(name, lambda kind, _: export.table_bytes(thing, kind), export.TABLE_FORMATS, label=label)
    title = re.sub(r"\W+", "-", "-".join(getattr(thing.title, "text", ["chart"]))).strip("-").lower()
    return Save(
        title[:60], lambda kind, size: export.chart_bytes(thing, kind, size), export.CHART_FORMATS, list(export.SIZES)
    )
