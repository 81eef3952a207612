"""The labels that a user gave to a pool, in a file that is up to date after every change."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from workbench.storage.cache import lock
from workbench.storage.writing import write_atomically

FORMAT = 1


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _hashable(label: Any) -> Any:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label


class LabelBook:
    """`steps` holds each action as {row: label}, with None for a skip. `audit` lists the rows drawn at random."""

    def __init__(self, pool: list[str], path: Path | None, name: str) -> None:
        self.pool, self.path, self.name, self.key = pool, path, name, _digest(pool)
        self.steps: list[dict[int, Any]] = []
        self.audit: list[int] = []
        self.read()

    def answers(self) -> dict[int, Any]:
        """The latest word on each row, including what another notebook added."""
        self.read()
        return {row: label for step in self.steps for row, label in step.items()}

    def read(self) -> None:
        if self.path is None or not self.path.exists():
            return
        try:
            content = json.loads(self.path.read_bytes())
            if not (newer := content["format"] > FORMAT):
                key, audit = content["pool"], list(content["audit"])
                steps = [{entry["row"]: _hashable(entry["label"]) for entry in step} for step in content["steps"]]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{self.path} is damaged or holds no labels. Restore it, or use another name.") from error
        if newer:
            raise ValueError(f"{self.path} was written by a newer workbench. Upgrade to open it.")
        if key != self.key:
            raise ValueError(
                f"The labels in {self.path} belong to other texts, or to these in another order. They are untouched. "
                "Use the target that they were given for, or choose another name."
            )
        self.steps, self.audit = steps, audit

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Change `steps` or `audit` inside the block. If the file cannot be written, nothing has changed."""
        with lock(_digest(str(self.path))) if self.path else nullcontext():
            self.read()
            before = list(self.steps), list(self.audit)
            try:
                yield
                if self.path and before != (self.steps, self.audit):
                    write_atomically(self.path, self._content())
            except BaseException:
                self.steps, self.audit = before
                raise

    def _content(self) -> bytes:
        """Each label stands beside its text, so the file is of use even without the pool."""
        steps = [[{"row": row, "label": step[row], "text": self.pool[row]} for row in step] for step in self.steps]
        content = {"format": FORMAT, "name": self.name, "pool": self.key, "audit": self.audit, "steps": steps}
        try:
            return json.dumps(content).encode()
        except TypeError as error:
            raise TypeError("A label that is kept on disk must be a string, a number or a tuple of those.") from error
