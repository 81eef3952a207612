"""Buttons that download a chart, a table or any other file."""

import hashlib
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import anywidget
import pandas as pd
import traitlets as t

from workbench.aliases import Fields
from workbench.charts.basic import heading
from workbench.charts.theme import Chart
from workbench.export import saving as export
from workbench.export import spreadsheets

HERE = Path(__file__).parent
_downloads: dict[tuple[str, str], list[bytes]] = defaultdict(list)  # the digests of what each name was given to


def sentence(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Stopped. Finished steps are kept, so starting again goes on from there."
    expected = isinstance(error, ValueError | OSError | ImportError)
    return str(error) if expected else f"Something went wrong ({type(error).__name__}: {error})."


def _unused_name(name: str, extension: str, content: bytes) -> str:
    """Two downloads that differ never get one name."""
    given = _downloads[name, extension]
    digest = hashlib.sha256(content).digest()
    if digest not in given:
        given.append(digest)
    number = given.index(digest) + 1
    return f"{name}.{extension}" if number == 1 else f"{name}-{number}.{extension}"


class Save(anywidget.AnyWidget):
    """A download button for each kind of file. `make(kind, options)` gives its content.

    With `sizes` it also offers the options of `save_chart`, which all charts on the page share.
    Without a `label`, they are folded into one quiet menu.
    """

    _esm = (HERE / "save.js").read_text(encoding="utf-8")
    _css = (HERE / "save.css").read_text(encoding="utf-8")
    kinds = t.Any().tag(sync=True)
    sizes = t.Any().tag(sync=True)
    label = t.Unicode().tag(sync=True)
    caveat = t.Unicode().tag(sync=True)

    def __init__(
        self,
        name: str,
        make: Callable[[str, Fields], bytes],
        kinds: Sequence[str],
        sizes: Sequence[str] = (),
        label: str = "",
    ) -> None:
        super().__init__(kinds=list(kinds), sizes=list(sizes), label=label)

        def answer(_: object, request: Fields, buffers: object) -> None:
            try:
                content = make(request["kind"], request["options"])
                file = _unused_name(name, request["kind"].split()[-1], content)
                self.send({"view": request["view"], "name": file}, [content])
            except Exception as error:
                self.send({"view": request["view"], "problem": sentence(error)})

        self.on_msg(answer)


def file_name(thing: pd.DataFrame | Chart) -> str:
    """What a table or a chart holds, in a few words."""
    if isinstance(thing, pd.DataFrame):
        headings = [*export.flat(thing.head(0)).columns[:4], thing.attrs.get("pair", "")]
        words = thing.attrs.get("about") or " ".join(map(str, headings))
    else:
        words = heading(thing.title)
    words = re.sub(r"\W+", " ", words.replace("→", "to")).lower()
    return next(iter(textwrap.wrap(words.strip(), 80)), "figure").replace(" ", "-")


def _table_buttons(current: Callable[[], pd.DataFrame], first: pd.DataFrame, name: str, label: str) -> Save:
    """Where the CSV would differ from the table, a sentence says so, and one more button gives it unchanged."""

    def make(kind: str, _: object) -> bytes:
        return export.table_bytes(current(), kind.split()[-1], exact=kind == "exact csv")

    caveats = [spreadsheets.caveat(export.flat(first), kind) for kind in ("csv", "xlsx")]
    kinds = [*export.TABLE_FORMATS, "exact csv"] if caveats[0] else export.TABLE_FORMATS
    buttons = Save(name, make, kinds, label=label)
    buttons.caveat = " ".join(caveats).strip()
    return buttons


def save_buttons(thing: object, name: str | None = None, label: str = "") -> Save:
    """`thing` is a table or a chart, or a function that gives it as it is at the click, with its brush."""
    current = thing if callable(thing) else lambda: thing
    first = current()
    name = name or file_name(first)
    if isinstance(first, pd.DataFrame):
        return _table_buttons(current, first, name, label)
    return Save(
        name,
        lambda kind, options: export.chart_bytes(current(), kind, **options),
        export.CHART_FORMATS,
        list(export.SIZES),
        label,
    )
