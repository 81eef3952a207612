"""The user's files: read, previewed, kept and removed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.aliases import Fields
from workbench.corpora import shelf
from workbench.corpora.catalogue import BUILT_IN, Seen, keep_domain, load_domain
from workbench.corpora.domain import Domain, as_target
from workbench.corpora.origin import cells
from workbench.experiments.choice import opening_pair
from workbench.features.folds import split
from workbench.features.text import excerpt
from workbench.reading import columns, files, folders
from workbench.reading.domains import ARGUMENT, read_domain
from workbench.reading.tables import FIRST_WORD
from workbench.widgets.menus import Menu
from workbench.widgets.panel import Panel, checkbox, choice, text_box
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker
from workbench.widgets.table import Table
from workbench.widgets.upload import Upload, uploaded

# The menus that a file fills: their first entries, and which of its names follow those. "" leaves the argument out.
MENUS: dict[str, tuple[str, list[tuple[str, Any]], str]] = {
    "sheet": ("Sheet", [("find it", "")], "sheet"),
    "text": ("Text column", [("find it", "")], "column"),
    "joined": ("Join it with", [("nothing", "")], "column"),
    "label": ("Label column", [("find it", ""), ("no label", False)], "column"),
    "domain": ("Domain", [("all", "")], "domain"),
    "split": ("Split", [("all", "")], "split"),
    "pool": ("Pool", [("rows with no label", ""), ("those, and half of the others", 0.5)], "split"),
}
ENCODINGS = [
    ("UTF-8, or as the file says", ""),
    ("Western European, as from Excel on Windows", "cp1252"),
    ("Central European", "cp1250"),
    ("Cyrillic", "cp1251"),
    ("Greek", "cp1253"),
    ("Turkish", "cp1254"),
    ("Hebrew", "cp1255"),
    ("Arabic", "cp1256"),
    ("Baltic", "cp1257"),
    ("Thai", "cp874"),
    ("Simplified Chinese", "gb18030"),
    ("Traditional Chinese", "big5"),
    ("Japanese", "cp932"),
    ("Korean", "cp949"),
    ("Mac Roman", "mac_roman"),
    ("UTF-16", "utf-16-le"),
]
FILE = ("upload", "path")  # the controls that choose the file
MOST_ENTRIES = 500
NOT_LABELS = (
    "No column has both a name for labels and the source's classes, so every row is in the pool. If one holds labels, "
    "choose it as the label column."
)
NO_POOL = (
    "Every row has a label, but adaptation learns from texts without. So half of the rows are the pool, and models are "
    "scored on the other half. To have them all in the pool, choose “no label” as the label column."
)


@contextmanager
def _file(upload: tuple, path: str) -> Iterator[Path]:
    if path.strip():
        yield Path(path.strip().strip("\"'")).expanduser()
    else:
        with uploaded(upload, "Type its path instead.") as file:
            yield file


def _outline(path: Path, options: columns.Options) -> dict[str, list[str]]:
    """The "sheet", "column", "split" and "domain" names that a file or folder has, as far as it can be read.

    If it cannot be read, the columns are the names that may settle that.
    """
    names = {"domain": list(folders.benchmark_domains(path))}
    names["column"] = [*folders.UNITS, "domain"] if path.is_dir() else [FIRST_WORD]
    with suppress(ValueError, OSError):
        if files.kind(path) in files.EXCEL:
            names["sheet"] = files.titles(path)
        rows = folders.read_folder(path, options)[0] if path.is_dir() else files.read_file(path, options)
        names["column"] = cells(rows.columns)
        for kind in ("split", "domain"):
            position = columns.find(rows, kind)
            if position is not None and not names.get(kind):
                names[kind] = sorted(cells(rows.iloc[:, position]))
    return {kind: list(filter(None, dict.fromkeys(found))) for kind, found in names.items()}


def _offer(controls: Fields, found: dict[str, list[str]]) -> None:
    """Fill the menus with a file's names, and hide those with nothing to choose from."""
    for name, (_, first, kind) in MENUS.items():
        menu = controls[name]
        entries = first + [(one, one) for one in found.get(kind, [])[:MOST_ENTRIES]]
        menu.refill(entries, menu.value if menu.value in [value for _, value in entries] else "")
        menu.layout.display = "none" if name == kind and len(entries) < 3 and not menu.value else None


def _as_target(domain: Domain, source: str) -> tuple[Fields, str]:
    """The options that make a usable target of a domain, and the reason."""
    is_guess = any(what.startswith("labels guessed") for what in domain.notes)
    if as_target(domain) is not domain or (is_guess and not set(domain.labels) <= set(load_domain(source).labels)):
        return {"label": False}, NOT_LABELS
    return ({}, "") if domain.unlabeled else ({"pool": 0.5}, NO_POOL)


def _check_source(domain: Domain) -> None:
    if len(set(domain.labels)) < 2:
        found = f"only the class {domain.labels[0]!r}" if domain.labels else "no labels"
        raise ValueError(f"This has {found}, and a source needs two classes or more. Check the label column.")
    split(domain, 0)  # says so if a class is too small


class Importer(Panel):
    def __init__(self, picker: PairPicker, side: str) -> None:
        self.picker = picker
        self.side = side
        self.other = picker.target if side == "source" else picker.source
        upload = Upload()
        path = text_box("or path", width="360px")
        # These observers come before the panel's, so it never draws the earlier file again.
        upload.observe(lambda change: self._start_afresh(path, "") if change.new else None, "value")
        path.observe(lambda change: self._start_afresh(upload, ()) if change.new else None, "value")
        controls = {
            "upload": upload,
            "path": path,
            "name": text_box("Name", width="200px"),
            **{name: Menu(description) for name, (description, *_) in MENUS.items()},
            "header": choice("First row", [("find out", ""), ("names the columns", True), ("is data", False)]),
            "encoding": choice("Encoding", ENCODINGS),
            "unlabeled": text_box("Means no label", width="200px"),
            "stars": checkbox("Labels are star ratings"),
        }
        _offer(controls, {})
        super().__init__(self._draw, controls, main=FILE)
        self.more.titles = ("How to read it",)

    def _start_afresh(self, other: Any, empty: Any) -> None:
        """One file at a time, and none of the last one's choices."""
        self.is_drawing = True
        other.value = empty
        for name in self.controls.keys() - FILE:
            self.controls[name].value = self.usual[name]
        self.is_drawing = False

    def _options(self) -> Fields:
        """The arguments of read_domain that the controls stand for."""
        values = {name: value for name, value in self.values().items() if name not in FILE}
        values |= {name: values[name].strip() for name in ("name", "unlabeled")}
        joined = values.pop("joined")
        if joined:
            values["text"] = [values["text"], joined] if values["text"] else joined
        return {name: value for name, value in values.items() if value != "" and (name != "stars" or value)}

    def _reworded(self, message: str) -> str:
        """Name the controls here, not the arguments of read_domain."""

        def box(argument: re.Match) -> str:
            name, value = argument.groups()
            control = f"the “{self.controls['joined' if value.startswith('[') else name].description}” box"
            entry = {"True": "names the columns", "False": "is data"}.get(value, value.strip('"'))
            return control if value.startswith(("...", "[")) else f"“{entry}” in {control}"

        message = message.replace(
            files.NAME_THE_ENCODING, "Under “How to read it”, try the entries of the “Encoding” box."
        )
        return ARGUMENT.sub(box, message.replace("label=False", "“no label”").replace(", and wb.read_domains each", ""))

    def _read(self, file: Path) -> tuple[Domain, Fields, str]:
        """The domain, the options that it was read with, and a sentence on any that the user did not choose."""
        given = self._options()
        layout = columns.Options(sheet=given.get("sheet"), encoding=given.get("encoding"), header=given.get("header"))
        _offer(self.controls, _outline(file, layout))
        options = self._options()
        domain = read_domain(file, **options)
        more, why = _as_target(domain, self.other.value) if self.side == "target" else ({}, "")
        if more:
            options |= more
            domain = read_domain(file, **options)
        if "name" not in options:  # another sheet of one workbook, or a namesake, must not replace the other domain
            usual = "/".join(filter(None, [domain.name, options.get("sheet")]))
            names = (f"{usual} {number}" if number > 1 else usual for number in count(1))
            options["name"] = next(name for name in names if name not in (*BUILT_IN, self.other.value))
        return replace(domain, name=options["name"]), options, why

    def _draw(self, upload: tuple, path: str, **_: object) -> Iterator[object]:
        has_file = bool(upload or path.strip())
        self.more.layout.display = None if has_file else "none"
        if not has_file:
            yield "Upload a file, or type the path of a file or folder and press Enter."
            return
        if path.strip():
            again = w.Button(description="Read it again", layout={"width": "max-content"})
            again.on_click(self.refresh)
            yield again
        Seen.own_data = True
        try:
            with _file(upload, path) as file:
                domain, options, why = self._read(file)
        except ValueError as error:
            self.more.selected_index = 0  # the remedy is among those controls
            raise ValueError(re.sub(r"box$", "box.", self._reworded(str(error)))) from error
        yield f"Read {file.name} as {domain.name}. {why}"
        guesses = list(filter(ARGUMENT.search, domain.notes))
        yield from (f"{self._reworded(what[0].upper() + what[1:])}." for what in guesses)
        preview = pd.DataFrame({"label": domain.labels[:5] + [""] * len(domain.unlabeled[:3])}, dtype=object)
        preview["text"] = [excerpt(text) for text in domain.texts[:5] + domain.unlabeled[:3]]
        yield Table(domain.summary().drop(guesses)), Table(preview)
        if self.side == "source":
            _check_source(domain)
        verb = "Replace the kept domain" if domain.name in shelf.names() else "Keep"
        yield Panel(lambda: self._keep(domain), button=f"{verb} as the {self.side}")
        arguments = "".join(f", {name}={value!r}" for name, value in options.items())
        yield Code(None, f"{self.side} = wb.read_domain({str(file) if path.strip() else file.name!r}{arguments})")

    def _keep(self, domain: Domain) -> Iterator[str]:
        if domain.name == self.other.value:
            raise ValueError(f"The pair's other domain is called {domain.name}. Type another name in the “Name” box.")
        keep_domain(domain)
        yield f"Kept as {domain.name}, and chosen as the {self.side}. It is now in every notebook's picker."
        try:
            self.picker.use(**{self.side: domain.name})
        except ValueError as error:
            for panel in self.picker.followers:
                panel.revise(f"the {self.side} is now {domain.name}")
            remedy = "Keep or choose a target next." if self.side == "source" else "Or choose “no label” above."
            yield f"It makes no pair with {self.other.value} yet: {error} {remedy}"


def importer(picker: PairPicker, side: str) -> Panel:
    """Read a file, preview it, and keep it as the picker's "source" or "target"."""
    if side not in ("source", "target"):
        raise ValueError(f"side must be 'source' or 'target', not {side!r}.")
    return Importer(picker, side)


def kept_domains(picker: PairPicker) -> Panel:
    """The domains that were kept, and a button that removes the chosen one."""

    def offer(*_: object) -> None:
        menu.refill([("choose one", ""), *((name, name) for name in shelf.names())], "")

    def remove(name: str) -> Iterator[str]:
        if not name:
            raise ValueError("Choose the domain to remove." if shelf.names() else "No domain is kept.")
        shelf.remove_domain(name)
        yield f"Removed {name}. The file that it was read from is untouched."
        picker.use(*opening_pair()[0] if name in (picker.source.value, picker.target.value) else ())

    menu = Menu("Kept domain")
    offer()
    picker.source.observe(offer, "options")
    panel = Panel(remove, {"name": menu}, button="Remove")
    panel.is_headed = False
    menu.observe(panel.reset, "value")
    return panel
