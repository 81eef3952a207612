"""Which pairs of texts two models place close together."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from workbench.analysis import cosine
from workbench.charts import figures
from workbench.pair.pair import Pair
from workbench.widgets.panel import Panel, choice, drill_down
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker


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
