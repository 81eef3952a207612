"""Two models on the same test texts: the class gains and the cosine ranks."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.analysis import cosine, gains
from workbench.charts import figures
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.pair.pair import Pair
from workbench.widgets.panel import Panel, choice, drill_down
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker


def _other_pairs(pair: Pair) -> list[tuple[str, ...]]:
    names = (pair.source.name, pair.target.name)
    group = REVIEW_DOMAINS if set(names) <= set(REVIEW_DOMAINS) else names
    return [both for both in itertools.permutations(group, 2) if both != names]


def class_gain_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, first: str, second: str, pooled: bool) -> Iterator[Any]:
        def texts(row: dict[str, Any]) -> Iterator[Any]:
            cell = gains.cell_texts(table, row["only right"], row["class"])
            yield cell if pooled else pair.with_columns(cell)

        others, own = _other_pairs(pair) if pooled else [], {side.name: side for side in pair.domains}
        table = gains.outcomes([pair, *(Pair(own.get(a, a), own.get(b, b)) for a, b in others)], first, second)
        counts = gains.class_gains(table)
        yield figures.class_gains(counts, f"{pair} and {len(others)} more" if pooled else pair), gains.tests(table)
        yield drill_down(counts, texts, "Click a row to read its texts.")
        pairs = f"[pair, *(wb.Pair(*names) for names in {others})]" if pooled else "pair"
        lines = f"table = wb.class_gains({pairs}, {first!r}, {second!r})\nwb.figures.class_gains(table, pair)"
        yield Code(pair, lines, *pair.models.get_all([first, second]))

    scope = choice("Texts", [("this pair", False), ("pooled over all pairs of these domains (slow at first)", True)])
    models = {"first": picker.models("First", "ae-scl-sr"), "second": picker.models("Second", "ae-scl")}
    return picker.follow(draw, models | {"pooled": scope})


def cosine_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, first: str, second: str, dim: int | None) -> Iterator[Any]:
        def texts(row: dict[str, Any]) -> Iterator[pd.DataFrame]:
            yield pd.DataFrame([{name: pair.target.texts[row[name]] for name in ("text A", "text B")}])

        def examples(group: str) -> Iterator[Any]:
            shown = cosine.examples(table, 30, group).rename(columns=cosine.AS_TEXTS)
            yield drill_down(shown, texts, "Click a pair to read its two texts side by side.")

        table = cosine.cosine_pairs(pair, first, second, dim=dim)
        titles = table.attrs["first"], table.attrs["second"]
        yield figures.rank_differences(cosine.histogram(table), pair, *titles), cosine.summary(table)
        yield f"The pairs of texts are grouped by the pivots of {table.attrs['pivots of']}."
        yield Panel(examples, {"group": choice("Examples of", cosine.GROUPS)})
        call = f"wb.cosine_pairs(pair, {first!r}, {second!r}{f', dim={dim}' * bool(dim)})"
        lines = f"from workbench.analysis import cosine\ntable = cosine.summary({call})"
        yield Code(pair, lines, *(pair.models.get(name) for name in (first, second) if name in pair.own_names()))

    controls = {"first": picker.models("First", "ae-scl"), "second": picker.models("Second", "ae-scl-sr")}
    dimensions = choice("Dimensions", [("as they are", None), *((str(dim), dim) for dim in (25, 100, 300, 500))])
    return picker.follow(draw, controls | {"dim": dimensions})
