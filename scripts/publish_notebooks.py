"""Execute the notebooks on books → kitchen, and keep only their static tables and figures.

Corpus text is shown in widgets alone, so dropping the widgets drops it. Arguments pick notebooks by number.
"""

import base64
import io
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

import workbench as wb
from workbench.experiments.choice import USUAL, remember_pair
from workbench.widgets.picker import REOPENED
from workbench.widgets.stills import STILL, VIEW

FOLDER = Path(__file__).parent.parent / "notebooks"
MAX_BYTES = 1_000_000


def with_palette(picture: str) -> str:
    """The same PNG in 256 colours, at a fraction of the size."""
    buffer = io.BytesIO()
    image = Image.open(io.BytesIO(base64.b64decode(picture))).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()


def is_static(output: nbformat.NotebookNode) -> bool:
    if output.output_type == "stream":
        return output.name == "stdout"
    page = output.data.get("text/html", "")
    return bool(output.data) and VIEW not in output.data and page != REOPENED and STILL not in page


def strip(notebook: nbformat.NotebookNode) -> None:
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code":
            had_widget = any(VIEW in output.get("data", {}) for output in cell.outputs)
            cell.outputs = list(filter(is_static, cell.outputs))
            for data in (output.data for output in cell.outputs if "image/png" in output.get("data", {})):
                data["image/png"] = with_palette(data["image/png"])
            if had_widget and not cell.outputs:
                reminder = {"text/markdown": "*Run this cell for the widget.*"}
                cell.outputs = [nbformat.v4.new_output("display_data", reminder)]


def main(numbers: list[str]) -> None:
    openings = {text[:40] for name in USUAL for text in wb.load_domain(name).texts if len(text) >= 40}
    remember_pair(*USUAL)
    for path in sorted(FOLDER.glob("*.ipynb")):
        if numbers and path.name[:2] not in numbers:
            continue
        notebook = nbformat.read(path, as_version=4)
        NotebookClient(notebook, timeout=None, store_widget_state=False).execute(cwd=str(FOLDER))
        strip(notebook)
        content = nbformat.writes(notebook) + "\n"
        if len(content.encode()) > MAX_BYTES or any(opening in content for opening in openings):
            sys.exit(f"{path.name} would be over 1 MB or hold a review, so it was left as it was.")
        path.write_text(content, encoding="utf-8")
        print(f"{path.name}: {len(content) // 1000} kB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
