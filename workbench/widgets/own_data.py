"""The user's files: read, previewed and kept."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.corpora import shelf
from workbench.corpora.catalogue import available_domains, keep_domain
from workbench.corpora.domain import Domain
from workbench.corpora.reading import read_domain
from workbench.features.text import excerpt
from workbench.widgets.panel import Panel, text_box
from workbench.widgets.parts import Table
from workbench.widgets.picker import PairPicker

ARGUMENT = re.compile(r"\b(text|label|sheet|name|encoding)=\.\.\.(,)?")  # as the readers' errors write one


def _read(upload: tuple, path: str, stars: bool, unlabeled: bool, **options: str) -> Domain:
    given: dict[str, Any] = {name: value.strip() for name, value in options.items() if value.strip()}
    given |= {"label": False} if unlabeled else {}
    if path.strip():
        return read_domain(path.strip().strip('"'), stars=stars, **given)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / Path(upload[0]["name"]).name
        file.write_bytes(upload[0]["content"])
        return read_domain(file, stars=stars, **given)


def importer(picker: PairPicker, side: str) -> Panel:
    """Read a file, preview it, and keep it as the picker's "source" or "target"."""

    def box(argument: re.Match) -> str:
        return f"the “{controls[argument[1]].description}” box{argument[2] or '.'}"

    def draw(upload: tuple, path: str, **options: Any) -> Iterator[Any]:
        if not upload and not path.strip():
            yield "Upload a file of up to 10 MB, or type the path of a file or folder and press Enter."
            return
        try:
            domain = _read(upload, path, **options)
        except ValueError as error:  # name the box here, not the argument of read_domain
            raise ValueError(ARGUMENT.sub(box, str(error))) from error
        preview = pd.DataFrame(
            {
                "label": domain.labels[:5] + [""] * len(domain.unlabeled[:3]),
                "text": domain.texts[:5] + domain.unlabeled[:3],
            }
        )
        yield Table(domain.summary()), Table(preview.assign(text=preview.text.map(excerpt)))

        def keep() -> Iterator[str]:
            keep_domain(domain)
            for menu in (picker.source, picker.target):
                value, menu.options = menu.value, available_domains()
                menu.value = value
            getattr(picker, side).value = domain.name
            yield f"Kept as {domain.name}, and chosen as the {side}. It is now in every notebook's picker."

        yield Panel(
            keep, button=f"{'Replace the kept domain' if domain.name in shelf.names() else 'Keep'} as the {side}"
        )

    controls = {
        "upload": w.FileUpload(description="Upload"),
        "path": text_box("or path", width="360px"),
        "name": text_box("Name", width="200px"),
        "text": text_box("Text column", width="200px"),
        "label": text_box("Label column", width="200px"),
        "sheet": text_box("Sheet", width="160px"),
        "encoding": text_box("Encoding", width="180px"),
        "stars": w.Checkbox(description="Labels are star ratings", indent=False),
        "unlabeled": w.Checkbox(description="Read every row as unlabeled", indent=False),
    }
    controls["upload"].observe(lambda _: setattr(controls["path"], "value", ""), "value")
    return Panel(draw, controls)
