"""Figures that say why: a model's lexicon, the words behind a gain, slices, paths and a highlighted text."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from workbench.charts.basic import ROW, bars, dots, titled
from workbench.charts.labels import text_width
from workbench.charts.theme import WIDTH, Chart, colour, finish, in_order, printable

TEXT_WIDTH = 560  # pixels of a line of highlighted text
LINE_HEIGHT = 20
MOST_LINES = 40


def lexicon(table: pd.DataFrame, domain: str | None = "target", top: int = 10) -> Chart:
    """Of `wb.lexicon`: the `top` most telling n-grams of each class, from one `domain` or, with None, from all."""
    chosen = table[table.weight != 0]
    if domain is not None:
        chosen = chosen[chosen.domain == domain]
    chosen = chosen.groupby("leans", sort=False).head(top)
    chosen = chosen.sort_values("weight", ascending=False)
    if chosen.leans.nunique() > 2:
        chosen = chosen.sort_values("leans", key=lambda labels: labels.map(str), kind="stable")
    title = f"What the model believes of the {domain}'s own words" if domain in ("source", "target") else "Its words"
    axis = f"weight ({table.attrs.get('unit', 'log-odds')})"
    return bars(chosen[["n-gram", "weight", "leans"]], "n-gram", "weight", "leans", title, axis, subtitle=_about(table))


def gain_words(table: pd.DataFrame, top: int = 12) -> Chart:
    """Of `explain_gain(...).words`: the `top` n-grams that help the first model most, and half as many that harm it."""
    chosen = pd.concat([table[table.credit > 0].head(top), table[table.credit < 0].tail(top // 2)])
    chosen = chosen.assign(effect=np.where(chosen.credit > 0, "helps", "harms"))
    axis = "credit: added lead of the true class, summed over the changed texts"
    return bars(chosen, "n-gram", "credit", "effect", "The words behind the gain", axis, subtitle=_about(table))


def slices(table: pd.DataFrame) -> Chart:
    """Of `wb.slices`: the gain on each slice, with its paired 95% interval."""
    names = [f"{name} ({size:,} texts)" for name, size in zip(table["slice"], table.texts, strict=True)]
    shown = pd.DataFrame({"slice": names, "gain": table.gain, "low": table.low, "high": table.high, "of": "gain"})
    axis = "gain in accuracy, with its paired 95% interval"
    return dots(shown, "slice", "gain", "of", "The gain on each slice of the test texts", _about(table), axis)


def paths(table: pd.DataFrame) -> Chart:
    """Of `wb.word_paths`: words on the left, their pivots in the middle, and the classes on the right."""
    links = titled(table).sort_values("leans", kind="stable")  # so that few lines cross
    columns = ["n-gram", "pivot", "leans"]
    n_rows = max(1, *(links[column].nunique() for column in columns))
    heights = {}  # of each name in each column, from 0 to 1
    for column in columns:
        names = list(dict.fromkeys(links[column]))
        heights[column] = {name: (place + 0.5) / len(names) for place, name in enumerate(names)}

    shown = ["n-gram", "weight", "pivot", "times as likely", "polarity", "leans"]
    nodes = []
    edges = []
    for word, weight, pivot, lift, polarity, label in links[shown].itertuples(index=False):
        word_y = heights["n-gram"][word]
        pivot_y = heights["pivot"][pivot]
        class_y = heights["leans"][label]
        nodes.append((0.2, word_y, f"{word} ({weight:+.2f})", "right"))
        nodes.append((0.6, pivot_y, f"{pivot} ({polarity:+.1f})", "center"))
        nodes.append((0.88, class_y, label, "left"))
        edges.append((0.21, word_y, 0.46, pivot_y, f"×{lift:.1f}", label))
        edges.append((0.74, pivot_y, 0.87, class_y, "", label))
    node_table = pd.DataFrame(nodes, columns=["x", "y", "name", "align"]).drop_duplicates()
    edge_table = pd.DataFrame(edges, columns=["x", "y", "x2", "y2", "number", "leans"]).drop_duplicates()
    numbers = edge_table[edge_table.number != ""]
    numbers = numbers.assign(x=(numbers.x + numbers.x2) / 2, y=(numbers.y + numbers.y2) / 2)

    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[0, 1]))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[1, 0]))
    shade = colour("leans", in_order(edge_table.leans), legend=False)
    rules = alt.Chart(edge_table).mark_rule(strokeWidth=1.5, opacity=0.7).encode(x, y, shade, x2="x2:Q", y2="y2:Q")
    on_lines = alt.Chart(numbers).encode(x, y, text="number:N")
    halos = on_lines.mark_text(style="label", stroke="white", strokeWidth=4, strokeJoin="round")
    labels = (
        alt.Chart(node_table).mark_text(align=alt.expr("datum.align"), fontWeight="bold").encode(x, y, text="name:N")
    )
    chart = alt.layer(rules, halos, on_lines.mark_text(style="label", color="#333333"), labels)
    note = "In brackets: a word's weight, a pivot's polarity. ×: how many times as likely the pivot is beside the word"
    if links.empty:
        note = "No pivot goes with these words"
    return finish(chart.properties(width=WIDTH + 120, height=(ROW + 10) * n_rows), _about(table), note)


def highlighted_text(table: pd.DataFrame) -> Chart:
    """Of `wb.explain_text`: each word shaded by what it adds, in the colour of the class that it speaks for."""
    rows = []
    left = 0.0
    line = 0
    for piece, label, weight in zip(table.piece, table.leans, table.weight, strict=True):
        width = text_width(piece.strip()) if piece.strip() else 4
        if left and left + width > TEXT_WIDTH:
            left = 0
            line += 1
        if piece.strip() and line < MOST_LINES:
            rows.append((printable(piece.strip()), left, left + width, line, line + 0.9, str(label), abs(weight)))
        left += width
    words = pd.DataFrame(rows, columns=["word", "left", "right", "top", "bottom", "leans", "weight"])
    words = words.assign(centre=(words.left + words.right) / 2, middle=words.top + 0.45)
    n_lines = min(line + 1, MOST_LINES)

    across: dict[str, Any] = {"axis": None, "scale": alt.Scale(domain=[0, TEXT_WIDTH], nice=False)}
    down: dict[str, Any] = {"axis": None, "scale": alt.Scale(domain=[n_lines, 0], nice=False)}
    shaded = words[words.weight > 0]
    strength = alt.Opacity("weight:Q", scale=alt.Scale(range=[0, 0.65], zero=True), legend=None)
    boxes = alt.Chart(shaded).mark_rect().encode(alt.X("left:Q", **across), alt.Y("top:Q", **down), strength)
    boxes = boxes.encode(colour("leans", in_order(shaded.leans)), x2="right:Q", y2="bottom:Q")
    letters = alt.Chart(words).mark_text().encode(alt.X("centre:Q", **across), alt.Y("middle:Q", **down), text="word:N")
    note = f"The darkest word adds {table.weight.abs().max():.2f} to the score"
    if line >= MOST_LINES:
        note += f". Only the first {MOST_LINES} lines are drawn"
    return finish(
        alt.layer(boxes, letters).properties(width=TEXT_WIDTH, height=LINE_HEIGHT * n_lines), _about(table), note
    )


def _about(table: pd.DataFrame) -> str:
    return table.attrs.get("about", "")
