"""Two models on the same test texts: which texts each gets right, and why."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import clone

from workbench.analysis import gains
from workbench.analysis.explained_gain import explain_gain
from workbench.analysis.slices import MEASURES, file_columns, slice_texts, slices
from workbench.charts import figures
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.pair.pair import Pair
from workbench.widgets.highlighted import editable_text
from workbench.widgets.panel import Panel, choice, drill_down
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker


def _other_pairs(pair: Pair) -> list[tuple[str, ...]]:
    names = (pair.source.name, pair.target.name)
    group = REVIEW_DOMAINS if set(names) <= set(REVIEW_DOMAINS) else names
    return [both for both in itertools.permutations(group, 2) if both != names]


def _two_models(picker: PairPicker, second: str) -> dict[str, Any]:
    return {"first": picker.models("First", "ae-scl-sr"), "second": picker.models("Second", second)}


def class_gain_explorer(picker: PairPicker, second: str = "ae-scl") -> Panel:
    """Click a cell of the class gains for its texts, a text for both models' reasons, and a word for its weight.

    `second` is the model that AE-SCL-SR is compared with at first.
    """

    def draw(pair: Pair, first: str, second: str, pooled: bool) -> Iterator[object]:
        def explained(row: dict[str, Any]) -> Iterator[object]:
            home = pairs[row["pair"]]
            own = models if home is pair else home.models.get_all(clone(named.model) for named in models)
            yield editable_text(home, own, row["text"])

        def texts(row: dict[str, Any]) -> Iterator[object]:
            cell = gains.cell_texts(table, row["only right"], row["class"])
            yield drill_down(cell if pooled else pair.with_columns(cell), explained, "Click a text to see why.")

        models = pair.models.get_all([first, second])
        others = _other_pairs(pair) if pooled else []
        own_domains = {side.name: side for side in pair.domains}
        more = [Pair(own_domains.get(source, source), own_domains.get(target, target)) for source, target in others]
        pairs = {str(one): one for one in [pair, *more]}
        table = gains.outcomes(list(pairs.values()), first, second)
        counts = gains.class_gains(table)
        where = f"{pair} and {len(others)} more" if pooled else str(pair)
        yield figures.class_gains(counts, where), gains.tests(table)
        yield drill_down(counts, texts, "Click a row to read its texts.")
        written = f"[pair, *(wb.Pair(*names) for names in {others})]" if pooled else "pair"
        lines = f"table = wb.class_gains({written}, {first!r}, {second!r})\nwb.figures.class_gains(table, {where!r})"
        yield Code(pair, lines, *models)

    scope = choice("Texts", [("this pair", False), ("pooled over all pairs of these domains (slow at first)", True)])
    return picker.follow(draw, _two_models(picker, second) | {"pooled": scope})


def gain_explainer(picker: PairPicker) -> Panel:
    """One model's gain over another in its two parts, the words behind the ranking, and the check by intervention."""

    def draw(pair: Pair, first: str, second: str) -> Iterator[object]:
        gain = explain_gain(pair, first, second)
        yield str(gain)
        yield figures.gain_parts(gain.parts), gain.parts
        lines = f"gain = wb.explain_gain(pair, {first!r}, {second!r})\nwb.figures.gain_parts(gain.parts)\ngain.chart"
        if gain.words.attrs["exact"]:
            yield gain.chart, gain.intervention()
            lines += "\ntable = gain.intervention()"
        else:
            yield gain.chart
        yield Code(pair, lines, gain.first, gain.second)

    return picker.follow(draw, _two_models(picker, "no-da"))


def slice_explorer(picker: PairPicker) -> Panel:
    """Two models' accuracies on slices of the test texts, by a measure or by a column of your file.

    Click a slice for its texts, and a text for both models' reasons.
    """

    def draw(pair: Pair, first: str, second: str) -> Iterator[object]:
        models = pair.models.get_all([first, second])

        def explained(row: dict[str, Any]) -> Iterator[object]:
            yield editable_text(pair, models, row["text"])

        def sliced(by: str) -> Iterator[object]:
            def texts(row: dict[str, Any]) -> Iterator[object]:
                inside = slice_texts(pair, first, by, row["slice"])
                for named in models:
                    inside[f"{named.title} is"] = np.where(pair.correct(named)[inside.index], "right", "wrong")
                inside = inside.sort_values(f"{models[0].title} is", ascending=False, kind="stable")
                if len(inside) > row["texts"]:
                    yield f"These are all {len(inside):,}. The row above scores those that were not searched."
                yield drill_down(pair.with_columns(inside), explained, "Errors come first. Click a text to see why.")

            table = slices(pair, first, second, by)
            yield figures.slices(table)
            yield drill_down(table, texts, "Click a slice to read its texts.")
            lines = f"table = wb.slices(pair, {first!r}, {second!r}, by={by!r})\nwb.figures.slices(table)"
            yield Code(pair, lines, *models)

        columns = file_columns(pair).columns
        options = [(name, name) for name in dict.fromkeys([*MEASURES, *columns])]
        yield Panel(sliced, {"by": choice("Slice by", [*options, ("the worst slices", "worst")])})

    return picker.follow(draw, _two_models(picker, "no-da"))
