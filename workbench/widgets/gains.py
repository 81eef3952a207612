"""Two models on the same test texts: which texts each gets right."""

import itertools
from collections.abc import Iterator
from typing import Any

from workbench.analysis import gains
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
