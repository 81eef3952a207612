"""A text with its words highlighted under some models, and what each model believes of a word that is clicked."""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import anywidget
import ipywidgets as w
import pandas as pd
import traitlets as t

from workbench.analysis.contributions import linear_scores
from workbench.analysis.explain import explain_text
from workbench.analysis.lexicon import lexicon, word_paths
from workbench.analysis.pivots import in_use
from workbench.charts import figures
from workbench.charts.theme import shades
from workbench.features.text import split_text
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.notebook import recall, remembering
from workbench.widgets.panel import WIDE, Panel, text_box
from workbench.widgets.parts import Code, note
from workbench.widgets.save import save_buttons

DARKEST = 0.55  # the opacity of the strongest word's shade


class Highlighted(anywidget.AnyWidget):
    """Draws a table from `explain_text`. A click on a word sends that word as a message."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    verdict = t.Unicode().tag(sync=True)
    legend = t.Any().tag(sync=True)
    pieces = t.Any().tag(sync=True)

    def __init__(self, table: pd.DataFrame) -> None:
        classes = [str(label) for label in table.leans.cat.categories]
        colour_of = dict(zip(classes, shades(classes), strict=True))
        strongest = table.weight.abs().max() or 1
        pieces = []
        for piece, word, label, weight in table.itertuples(index=False):
            opacity = round(255 * DARKEST * abs(weight) / strongest)
            shade = f"{colour_of[str(label)]}{opacity:02X}" if weight else "none"
            pieces.append([piece, word, shade, f"{abs(weight):.2f} for {label}" if weight else "no weight"])
        shown = set(map(str, table.leans.dropna()))
        legend = [[name, colour] for name, colour in colour_of.items() if name in shown]
        super().__init__(verdict=table.attrs["about"], legend=legend, pieces=pieces)

    def still(self) -> str:
        words = [f'<span style="background: {shade};">{escape(piece)}</span>' for piece, _, shade, _ in self.pieces]
        return f"<p><b>{escape(self.verdict)}</b></p><p>{''.join(words)}</p>"


def _about_word(pair: Pair, models: Sequence[NamedModel], word: str) -> Iterator[object]:
    """Its weight under each linear model, the pivots that it came through, and its uses in both domains."""
    beliefs = {}
    for named in models:
        name = " ".join(split_text(word, named.tokenizer))
        if linear_scores(named.model, [word]):
            words = lexicon(pair, named)
            beliefs[named.title] = words[words["n-gram"] == name]
    if beliefs:
        table = pd.concat(beliefs, names=["model"]).reset_index("model").reset_index(drop=True)
        yield from (f"{title} has no weight for “{word}”." for title, rows in beliefs.items() if rows.empty)
        if len(table):
            yield pair.about(table, f"Weights of “{word}”")
    for named in models:
        rows = beliefs.get(named.title)
        if rows is not None and rows.through.any():
            yield figures.paths(word_paths(pair, named, word))
    yield in_use(pair, " ".join(split_text(word)), 3, 50)


def reasons(pair: Pair, models: Sequence[NamedModel], texts: Sequence[str]) -> Iterator[object]:
    """Each text under each model, side by side, and below them whatever word is clicked or typed."""

    def about(word: str) -> Iterator[object]:
        if word.strip():
            yield from _about_word(pair, models, word.strip())

    box = text_box("Click a word, or type one", width="340px")
    for text in texts:
        columns: list[w.Widget] = []
        for named in models:
            try:
                table = explain_text(pair, named, text)
            except ValueError as error:  # the other model is still explained
                columns.append(note(str(error), problem=True))
                continue
            view = Highlighted(table)
            view.on_msg(lambda _, word, __: setattr(box, "value", word))
            saver = save_buttons(figures.highlighted_text(table))
            columns.append(w.VBox([view, saver], layout={"flex": "1 1 360px"}))
        yield tuple(columns)
    yield Panel(about, {"word": box})


def editable_text(pair: Pair, models: Sequence[NamedModel], text: str) -> Panel:
    """`reasons` for one text, under a box in which it can be changed."""

    def draw(text: str) -> Iterator[object]:
        if text.strip():
            yield from reasons(pair, models, [text])
            calls = "\n".join(f"wb.figures.highlighted_text(wb.explain_text(pair, {one.code}, text))" for one in models)
            yield Code(pair, f"text = {text!r}\n{calls}", *models)

    box = w.Textarea(text, description="Edit the text", rows=2, style=WIDE, continuous_update=False)
    box.layout.width = "96%"
    with remembering(recall(("edit", text))):  # an edit belongs to this text alone, and outlives the panel
        return Panel(draw, {"text": box})
