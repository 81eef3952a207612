"""The series as static HTML: the notebooks' saved figures and tables, with no kernel, script or network."""

import html
import re
from pathlib import Path

from bs4 import BeautifulSoup
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode, v4
from pygments.formatters import HtmlFormatter

from workbench.course import desk, series
from workbench.course.exercises import find
from workbench.storage.writing import write_atomically
from workbench.widgets.stills import VIEW

STYLE = """
body { font: 16px/1.6 system-ui, sans-serif; color: #222; background: white; max-width: 56rem; margin: 2rem auto;
  padding: 0 1rem }
nav { display: flex; flex-wrap: wrap; gap: 0 1rem; font-size: 14px; border-block: 1px solid #ddd; padding: .5rem 0 }
a { color: #0072B2 } .prompt, .anchor-link { display: none } img { max-width: 100%; height: auto }
pre { font-size: 13px; line-height: 1.4; overflow-x: auto; margin: .5rem 0 }
.highlight { background: #f6f8fa; padding: .2rem .8rem; margin: .6rem 0 }
.celltag_exercise .highlight { border-left: 4px solid #E69F00 }
.output_area { overflow-x: auto; margin: .6rem 0 } math[display=block] { margin: 1rem 0; overflow-x: auto }
table { border-collapse: collapse; font-size: 14px; margin: .6rem 0 }
th, td { padding: .2rem .6rem; border-bottom: 1px solid #e4e4e4; text-align: left } summary { cursor: pointer }
""" + HtmlFormatter().get_style_defs(".highlight")
REMINDER = "*Run this cell for the widget.*"


class _Renderer(IPythonRenderer):
    """Formulas as MathML, which browsers draw by themselves."""

    def block_math(self, body: str) -> str:
        return convert(body, display="block")

    def inline_math(self, body: str) -> str:
        return convert(body)


def _markdown(source: str) -> str:
    return MarkdownWithMath(renderer=_Renderer(escape=False)).render(source)


class _Exporter(HTMLExporter):
    def markdown2html(self, source: str) -> str:
        return _markdown(source)


def _folded(name: str, solutions: bool) -> NotebookNode:
    parts = {f"Hint {number}": text for number, text in enumerate(find(name).hints, start=1)}
    parts |= {"Solution": desk.solution(name).data} if solutions else {}
    folds = [f"<details><summary>{title}</summary>{_markdown(text)}</details>" for title, text in parts.items()]
    return v4.new_output("display_data", {"text/html": "".join(folds)})


def _static(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Without the widgets. Their stills stay and, where a cell has nothing else, a sentence."""
    kept = [
        output
        for output in outputs
        for data in [output.get("data", {})]
        if VIEW not in data and data.get("text/markdown") != REMINDER
    ]
    note = v4.new_output("display_data", {"text/markdown": "*The live notebook has controls here.*"})
    return kept or [note] * bool(outputs)


def _body(notebook: NotebookNode, solutions: bool) -> str:
    for cell in notebook.cells:
        if name := series.exercise_in(cell):
            cell.outputs = [_folded(name, solutions)]
        elif cell.cell_type == "code":
            cell.outputs = _static(cell.outputs)
    notebook.metadata.pop("widgets", None)
    return _Exporter(template_name="classic", template_file="base.html.j2").from_notebook_node(notebook)[0]


def export(out: Path | str, folder: Path = series.FOLDER, solutions: bool = False) -> list[Path]:
    """Write a page for each notebook of `folder` as it was saved, the glossary, and an index."""
    bodies = {path.stem: _body(series.read(path), solutions) for path in series.paths(folder=folder)}
    bodies["glossary"] = _markdown(desk.glossary().data)
    pages = {name: BeautifulSoup(body, "html.parser") for name, body in bodies.items()}
    titles = {name: page.h1.text.rstrip("¶") if page.h1 else name for name, page in pages.items()}
    links = [f'<a href="{html.escape(name)}.html">{html.escape(title)}</a>' for name, title in titles.items()]
    index = f"<h1>Text domain adaptation</h1><ul>{''.join(f'<li>{link}</li>' for link in links)}</ul>"
    written = []
    for name, page in (pages | {"index": BeautifulSoup(index, "html.parser")}).items():
        for script in page("script"):
            script.decompose()
        for link in page.select("a[href]:not([href*='://'])"):
            link["href"] = re.sub(r"^(?:.*/)?(.+)\.(?:ipynb|md)\b", r"\1.html", str(link["href"]))
            if not str(link["href"]).startswith(("#", *(f"{other}.html" for other in pages))):
                link.unwrap()  # a file that is not exported
        menu = f"<nav>{''.join(links)}</nav>" * (name != "index")
        content = (
            '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
            f"<title>{html.escape(titles.get(name, 'Text domain adaptation'))}</title><style>{STYLE}</style>"
            f"{menu}<main>{page}</main>{menu}</html>"
        )
        written.append(Path(out) / f"{name}.html")
        write_atomically(written[-1], content.encode())
    return written
