"""The labels that a user gave, each tied to its text, in a file that is up to date after every change."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from workbench.aliases import Label
from workbench.storage.writing import locked, read_versioned, write_atomically

FORMAT = 2  # format 1 tied a label to its row in one pool
REMEDY = "It may hold no labels. Restore it, or use another name."


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _hashable(label: object) -> Label:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label


@dataclass(frozen=True)
class Step:
    """One action, which is what an undo takes back. A label of None is a skip."""

    labels: dict[str, Label]  # by text
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


class LabelBook:
    """`steps` holds the actions in their order, and `audit` the texts that were drawn at random.

    Texts that the pool no longer has stay in the file, and count again if they come back.
    """

    def __init__(self, pool: list[str], path: Path | None, name: str) -> None:
        self.pool = pool
        self.path = path
        self.name = name
        self.steps: list[Step] = []
        self.audit: list[str] = []
        self.audited_pool = ""  # a digest of the texts that the first audit text was drawn from
        self._pool_digest = _digest(sorted(set(pool)))
        self._seen_by_me: set[str] = set()  # the keys of this book's own steps, and of those there when it was opened
        self.read()
        self._seen_by_me = {step.key for step in self.steps}
        texts = {text for step in self.steps for text in step.labels}
        if texts and texts.isdisjoint(pool):
            raise ValueError(
                f"The labels in {self.path} belong to other texts: this target has none of them. They are untouched. "
                "Use the target that they were given for, or choose another name."
            )

    @property
    def pool_has_changed(self) -> bool:
        """Whether the audit was begun on other texts than the pool has now. Their order does not matter."""
        return bool(self.audit) and self.audited_pool != self._pool_digest

    def answers(self) -> dict[str, Label]:
        """The latest word on each text, including what another notebook added."""
        self.read()
        return {text: label for step in self.steps for text, label in step.labels.items()}

    def add(self, labels: dict[str, Label]) -> None:
        if not labels:
            return
        step = Step(labels)
        with self.editing():
            self.steps.append(step)
        self._seen_by_me.add(step.key)

    def draw(self, texts: list[str]) -> None:
        """Note that these texts were drawn for the audit. Call it inside `editing`."""
        if not self.audit:
            self.audited_pool = self._pool_digest
        self.audit = list(dict.fromkeys(self.audit + texts))

    def undo(self) -> list[str]:
        """Take back the last step, and return its texts. What a colleague added meanwhile is passed over."""
        with self.editing():
            own = [step for step in self.steps if step.key in self._seen_by_me]
            if not own:
                return []
            self.steps.remove(own[-1])
            return list(own[-1].labels)

    def read(self) -> None:
        if self.path is not None and self.path.exists():
            content = read_versioned(self.path.read_bytes(), self.path, FORMAT, self._parse, REMEDY)
            self.steps, self.audit, self.audited_pool = content

    def _parse(self, fields: dict[str, Any]) -> tuple[list[Step], list[str], str]:
        if fields["format"] == 1:
            fields = self._from_format_1(fields)
        steps = []
        for step in fields["steps"]:
            steps.append(Step({entry["text"]: _hashable(entry["label"]) for entry in step["labels"]}, step["key"]))
        return steps, list(fields["audit"]), fields["audited pool"]

    def _from_format_1(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Each label stood beside its text. Audit rows without an answer are known only if the pool is the same."""
        is_same_pool = fields["pool"] == _digest(self.pool)
        text_of = dict(enumerate(self.pool)) if is_same_pool else {}
        text_of |= {entry["row"]: entry["text"] for step in fields["steps"] for entry in step}
        return {
            "steps": [{"key": str(number), "labels": step} for number, step in enumerate(fields["steps"])],
            "audit": [text_of[row] for row in fields["audit"] if row in text_of],
            "audited pool": self._pool_digest if is_same_pool else fields["pool"],
        }

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Change `steps` or `audit` inside the block. If the file cannot be written, nothing has changed."""
        with locked(self.path) if self.path else nullcontext():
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
        steps = []
        for step in self.steps:
            labels = [{"text": text, "label": label} for text, label in step.labels.items()]
            steps.append({"key": step.key, "labels": labels})
        content = {"format": FORMAT, "name": self.name, "audited pool": self.audited_pool, "audit": self.audit}
        try:
            return json.dumps(content | {"steps": steps}).encode()
        except TypeError as error:
            raise TypeError("A label that is kept on disk must be a string, a number or a tuple of those.") from error
