"""A button that uploads one file, and says how far it is."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anywidget
import traitlets as t

from workbench.aliases import Fields

LIMIT = 100_000_000  # bytes


class Upload(anywidget.AnyWidget):
    """`value` is empty, or holds one dictionary with the file's "name" and "content", which past LIMIT is None."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    limit = t.Int(LIMIT).tag(sync=True)
    label = t.Unicode().tag(sync=True)
    name = t.Unicode().tag(sync=True)
    value: Any = t.Tuple()

    def __init__(self, label: str = "Upload") -> None:
        super().__init__(label=label)
        self._received = bytearray()
        self.on_msg(self._receive)
        t.dlink((self, "value"), (self, "name"), lambda files: files[0]["name"] if files else "")

    def _receive(self, _: object, piece: Fields, buffers: list[memoryview]) -> None:
        self._received[piece["offset"] :] = buffers[0]
        is_over = piece["size"] > self.limit
        is_done = is_over or len(self._received) >= piece["size"]
        self.send({"upload": piece["upload"], "next": 0 if is_done else len(self._received)})
        if is_done:
            content, self._received = None if is_over else bytes(self._received), bytearray()
            self.value = ({"name": piece["name"], "content": content},)


@contextmanager
def uploaded(value: tuple, advice: str) -> Iterator[Path]:
    """The value of an `Upload` as a file, for the length of the block. The `advice` is for one that is too large."""
    name, content = value[0]["name"], value[0]["content"]
    if content is None:
        raise ValueError(f"{name} is over the limit of {LIMIT // 10**6} MB. {advice}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / Path(name).name
        file.write_bytes(content)
        yield file
