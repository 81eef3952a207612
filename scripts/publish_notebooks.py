"""Run the notebooks on books → kitchen in a browser, and keep their static outputs and a picture of each widget.

Corpus text is shown in widgets alone, and is greyed out before their pictures are taken. Arguments pick notebooks by
number.
"""

import base64
import io
import re
import sys
from collections.abc import Iterable

import nbformat
from nbformat import NotebookNode
from PIL import Image
from playwright.sync_api import Locator, Page

import workbench as wb
from scripts.lab_page import IS_IDLE, after_run_all
from workbench.course import series
from workbench.experiments.choice import USUAL, remember_pair
from workbench.widgets.parts import PROBLEM
from workbench.widgets.picker import REOPENED
from workbench.widgets.stills import STILL, VIEW

MAX_BYTES = 1_000_000
RUN = 7  # words in a row that a corpus text has too: then it is taken for a quotation
TALLEST = 900  # pixels of a picture
LINES = "tr, li, p, textarea, input[type=text], .wb-highlighted, div:not(:has(div, p, li, table))"
READ = "lines => lines.map(line => line.value || line.innerText)"
GREY_OUT = """(lines, quotes) => lines.forEach((line, place) => {
    if (quotes[place]) for (const part of [line, ...line.querySelectorAll("*")]) {
        part.style.setProperty("color", "transparent", "important");
        part.style.setProperty("text-decoration", "line-through 0.6em #8884", "important");
    }
})"""


def runs(text: str) -> set[int]:
    words = re.findall(r"\w+", text.lower())
    return {hash(run) for run in zip(*(words[start:] for start in range(RUN)), strict=False)}


def with_palette(png: bytes) -> str:
    """The same picture in 256 colours, at a fraction of the size, as a notebook holds it."""
    buffer = io.BytesIO()
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png", optimize=True)
    return base64.b64encode(buffer.getvalue()).decode()


def picture(widget: Locator, quoted: set[int]) -> NotebookNode:
    page = widget.page
    widget.evaluate("widget => widget.scrollIntoView()")
    page.wait_for_timeout(1500)  # for it to come into view and be drawn
    page.wait_for_function(IS_IDLE)
    lines = widget.locator(LINES)
    lines.evaluate_all(GREY_OUT, [not runs(line).isdisjoint(quoted) for line in lines.evaluate_all(READ)])
    box = widget.bounding_box()
    assert box is not None
    box["height"] = min(box["height"], TALLEST)
    return nbformat.v4.new_output("display_data", {"image/png": with_palette(page.screenshot(clip=box))})


def is_static(output: NotebookNode) -> bool:
    if output.output_type == "error":
        sys.exit(f"{output.ename}: {output.evalue}")
    if output.output_type == "stream":
        return output.name == "stdout"
    page = output.data.get("text/html", "")
    return bool(output.data) and VIEW not in output.data and page != REOPENED and STILL not in page


def published_outputs(outputs: list[NotebookNode], cell: Locator, quoted: set[int]) -> Iterable[NotebookNode]:
    """A widget that is followed by its still is one that the cell shows. The others are Save menus."""
    widgets = iter(cell.locator(f".jp-OutputArea-child:has(+ * .{STILL}) > .jp-OutputArea-output").all())
    for output in outputs:
        if STILL in output.get("data", {}).get("text/html", ""):
            yield picture(next(widgets), quoted)
        elif is_static(output):
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = with_palette(base64.b64decode(output.data["image/png"]))
            yield output


def fill_in(notebook: NotebookNode, page: Page, quoted: set[int]) -> None:
    page.set_viewport_size({"width": 1200, "height": TALLEST + 300})
    if problems := page.locator(f".{PROBLEM}:visible").all_inner_texts():
        sys.exit(" ".join(problems))
    as_run = nbformat.reads(page.evaluate("jupyterapp.shell.currentWidget.model.toString()"), 4)
    for number, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            ran = as_run.cells[number]
            cell.execution_count = ran.execution_count
            cell.outputs = list(published_outputs(ran.outputs, page.locator(".jp-Cell").nth(number), quoted))


def main(numbers: list[str]) -> None:
    domains = [wb.load_domain(name) for name in USUAL]
    texts = [text for domain in domains for text in domain.texts + domain.unlabeled]
    quoted = set().union(*map(runs, texts))
    openings = {text[:40] for text in texts if len(text) >= 40}
    for path in series.paths(numbers):
        remember_pair(*USUAL)
        notebook = series.read(path)
        with after_run_all(notebook) as page:
            fill_in(notebook, page, quoted)
        content = nbformat.writes(notebook) + "\n"
        if len(content.encode()) > MAX_BYTES or any(opening in content for opening in openings):
            sys.exit(f"{path.name} would be over 1 MB or hold a review, so it was left as it was.")
        path.write_text(content, encoding="utf-8")
        print(f"{path.name}: {len(content) // 1000} kB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
