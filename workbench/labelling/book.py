"""Labels on disk, each tied to its text: the book that is up to date after every change, and filled-in batches."""

import hashlib
import json
import platform
import re
import unicodedata
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from workbench.aliases import Label
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import essence
from workbench.corpora.origin import cells
from workbench.reading import columns, files
from workbench.storage.writing import locked, read_versioned, write_atomically

FORMAT = 3  # format 1 tied a label to its row in one pool; format 2 has no task, and no author of a step
REMEDY = "It may hold no labels. Restore it, or use another name."
NAMELESS = re.compile(r"[\d.-]+|yes|no|true|false")  # classes that do not say what the task is


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _hashable(label: object) -> Label:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label


def plain(label: object) -> str:
    """A label in whatever case it was typed."""
    return unicodedata.normalize("NFKC", str(label)).casefold()


class LabelBook:
    """`steps` holds the actions in their order, and `audit` the texts that were drawn at random.

    A step is what an undo takes back: its `labels`, of which None is a skip, and whom it is `by`. In a file that is
    `shared`, that is this very book, since nothing tells who opens it next. Otherwise it is the user's account.
    Texts that the pool no longer has stay in the file, and count again if they come back.
    """

    def __init__(self, source: Domain, pool: list[str], path: Path | None, name: str, shared: bool = True) -> None:
        self.pool = pool
        self.path = path
        self.name = name
        self.steps: list[dict] = []
        self.audit: list[str] = []
        self._pool_digest = _digest(sorted(set(pool)))
        self._audited_pool = self._pool_digest  # of the texts that the first audit text was drawn from
        self._author = uuid.uuid4().hex if shared else _digest([platform.node(), str(Path.home())])
        self._classes = set(map(plain, source.labels))
        self._task = {"source": source.name, "classes": sorted(self._classes)}
        texts = self.answers().keys()
        if texts and texts.isdisjoint(pool):
            raise self._refusal("other texts: this target has none of them", "target")

    def _refusal(self, what: str, side: str) -> ValueError:
        return ValueError(
            f"The labels in {self.path} belong to {what}. They are untouched. "
            f"Use the {side} that they were given for, or keep these labels under another name."
        )

    @property
    def pool_has_changed(self) -> bool:
        """Whether the audit was begun on other texts than the pool has now. Their order does not matter."""
        return self._audited_pool != self._pool_digest

    def answers(self) -> dict[str, Label]:
        """The latest word on each text, including what another notebook added."""
        self._read()
        return {entry["text"]: _hashable(entry["label"]) for step in self.steps for entry in step["labels"]}

    def add(self, labels: dict[str, Label]) -> None:
        entries = [{"text": text, "label": label} for text, label in labels.items()]
        if entries:
            with self.editing():
                self.steps.append({"by": self._author, "labels": entries})

    def undo(self) -> list[str]:
        """Take back your own last step, and return its texts."""
        with self.editing():
            own = [i for i, step in enumerate(self.steps) if step.get("by") == self._author]
            return [entry["text"] for entry in self.steps.pop(own[-1])["labels"]] if own else []

    def _read(self) -> None:
        if not self.path or not self.path.exists():
            return
        task, given = read_versioned(self.path.read_bytes(), self.path, FORMAT, self._take, REMEDY)
        classes = set(task["classes"])
        if classes:  # a source may gain or lose a class, but 0 and 1 of another source may mean anything
            is_named = task["source"] == self._task["source"] or not all(map(NAMELESS.fullmatch, classes))
            is_same_task = is_named and (classes <= self._classes or classes >= self._classes)
        else:  # only the labels themselves can tell
            is_same_task = not given.isdisjoint(self._classes)
        if given and self._classes and not is_same_task:
            listed = ", ".join(sorted(classes or given))
            raise self._refusal(f"another task, with the classes {listed} of {task['source']}", "source")
        if given and classes:
            self._task = task

    def _take(self, fields: dict) -> tuple[dict, set[str]]:
        """Take a file's steps and audit. Return its task, and the classes that were given."""
        if fields["format"] == 1:
            fields = self._from_format_1(fields)
        self.steps = fields["steps"]
        self.audit = list(fields["audit"])
        self._audited_pool = fields["audited pool"] if self.audit else self._pool_digest
        labels = {entry["text"]: entry["label"] for step in self.steps for entry in step["labels"]}
        task = fields.get("task", {"source": "another source", "classes": []})
        return task, {plain(_hashable(label)) for label in labels.values() if label is not None}

    def _from_format_1(self, fields: dict) -> dict:
        """Each label stood beside its text. Audit rows without an answer are known only if the pool is the same."""
        is_same_pool = fields["pool"] == _digest(self.pool)
        text_of = dict(enumerate(self.pool)) if is_same_pool else {}
        text_of |= {entry["row"]: entry["text"] for step in fields["steps"] for entry in step}
        return {
            "steps": [{"labels": step} for step in fields["steps"]],
            "audit": [text_of[row] for row in fields["audit"] if row in text_of],
            "audited pool": self._pool_digest if is_same_pool else fields["pool"],
        }

    @contextmanager
    def editing(self) -> Iterator[None]:
        """Change `steps` or `audit` inside the block. If the file cannot be written, nothing has changed."""
        with locked(self.path) if self.path else nullcontext():
            self._read()
            before = list(self.steps), list(self.audit)
            try:
                yield
                if self.path and before != (self.steps, self.audit):
                    write_atomically(self.path, self._content())
            except BaseException:
                self.steps, self.audit = before
                raise

    def _content(self) -> bytes:
        content = {"format": FORMAT, "name": self.name, "task": self._task, "audited pool": self._audited_pool}
        try:
            return json.dumps(content | {"audit": self.audit, "steps": self.steps}).encode()
        except TypeError as error:
            raise TypeError("A label that is kept on disk must be a string, a number or a tuple of those.") from error


def _start(text: str) -> str:
    """What is left of a text after a spreadsheet has added an apostrophe, cut it short, or lost its emoji."""
    return essence(plain(f"x{text}"))[:100]


def read_batch(path: Path, pool: dict[str, str], encoding: str | None) -> dict[str, str]:
    """{text: label} for the labels that are filled in. `pool` holds the target's texts by their rows.

    A label goes to its text, wherever that stands now. The row only tells apart texts that start alike.
    """
    table = files.read_file(path, columns.Options(["row", "text"], "label", encoding=encoding))
    positions = [columns.find(table, name) for name in ("row", "text", "label")]
    if None in positions:
        raise ValueError(f"{path.name} needs the columns row, text and label, as in the batch that was saved.")
    numbers, texts, given = (cells(table.iloc[:, column]) for column in positions)
    numbers = [number.removesuffix(".0") for number in numbers]
    expected = [_start(pool.get(number, "")) for number in numbers]
    found = list(map(_start, texts))
    if expected != found and sorted(expected) == sorted(found) and len(numbers) < len(pool):
        raise ValueError(
            f"A text in {path.name} is not that row of this target: one column was sorted alone. Undo that."
        )
    starting_so = defaultdict(set)
    for text in pool.values():
        starting_so[_start(text)].add(text)

    labels: dict[str, str] = {}
    for number, written, label in zip(numbers, texts, given, strict=True):
        if not label:
            continue
        alike = starting_so[_start(written)]
        matches = alike & {written} or alike & {pool.get(number)} or alike
        if len(matches) != 1:
            raise ValueError(
                f"The text that {path.name} gives as row {number!r} is not a text of this target, so no label was "
                "taken. The batch may be another target's, or its texts may have been changed."
            )
        earlier = labels.setdefault(min(matches), label)
        if plain(earlier) != plain(label):
            raise ValueError(f"{path.name} labels row {number} twice, as {earlier!r} and {label!r}. Keep one.")
    if not labels:
        raise ValueError(f"The label column of {path.name} is empty. Fill it in, and save the file.")
    return labels
