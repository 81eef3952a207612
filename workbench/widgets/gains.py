"""Two models on the same test texts: which texts each gets right, and why."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import clone

from workbench.aliases import Fields
from workbench.analysis import gains
from workbench.analysis.explained_gain import explain_gain
from workbench.analysis.slices import MEASURES, file_columns, slice_texts, slices
from workbench.charts import figures
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.highlighted import editable_text
from workbench.widgets.maps import on_the_atlas
from workbench.widgets.notebook import recall
from workbench.widgets.panel import Panel, choice, drill_down
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker


def _other_pairs(pair: Pair) -> list[tuple[str, ...]]:
    names = (pair.source.name, pair.target.name)
    group = REVIEW_DOMAINS if set(names) <= set(REVIEW_DOMAINS) else names
    return [both for both in itertools.permutations(group, 2) if both != names]


def _two_models(picker: PairPicker, second: str) -> Fields:
    return {"first": picker.models("First", "ae-scl-sr"), "second": picker.models("Second", second)}


class Reader(Panel):
    """The text that was last clicked, with any edits. It stays when a menu takes that text out of the tables."""

    def __init__(self, pair: Pair, models: list[NamedModel], others: Sequence[Pair] = ()) -> None:
        opened = self.opened = recall(("opened", str(pair)))

        def draw() -> Iterator[object]:
            if opened:
                home = next((other for other in others if str(other) == opened.get("pair")), pair)
                own = models if home is pair else home.models.get_all(clone(named.model) for named in models)
                yield editable_text(home, own, opened["text"])

        super().__init__(draw)

    def open_row(self, row: Fields) -> list[object]:
        if row["text"] != self.opened.get("text"):
            self.opened.update(row)
            self.refresh()
        return []


def class_gain_explorer(picker: PairPicker, second: str = "ae-scl") -> Panel:
    """Click a cell of the class gains for its texts, a text for both models' reasons, and a word for its weight.

    `second` is the model that AE-SCL-SR is compared with at first.
    """

    def draw(pair: Pair, first: str, second: str, pooled: bool) -> Iterator[object]:
        def texts(row: Fields) -> Iterator[object]:
            cell = gains.cell_texts(table, row["only right"], row["class"])
            yield drill_down(cell if pooled else pair.with_columns(cell), reader.open_row, "Click a text to see why.")
            yield on_the_atlas(pair, models[::-1], cell.text[cell.pair == str(pair)])

        models = pair.models.get_all([first, second])
        others = _other_pairs(pair) if pooled else []
        own_domains = {side.name: side for side in pair.domains}
        more = [Pair(own_domains.get(source, source), own_domains.get(target, target)) for source, target in others]
        reader = Reader(pair, models, more)
        table = gains.outcomes([pair, *more], first, second)
        counts = gains.class_gains(table)
        where = f"{pair} and {len(others)} more" if pooled else str(pair)
        yield figures.class_gains(counts, where), gains.tests(table)
        yield drill_down(counts, texts, "Click a row to read its texts.")
        yield reader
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
        reader = Reader(pair, models)

        def sliced(by: str) -> Iterator[object]:
            def texts(row: Fields) -> Iterator[object]:
                inside = slice_texts(pair, first, by, row["slice"])
                for named in models:
                    inside[f"{named.title} is"] = np.where(pair.correct(named)[inside.index], "right", "wrong")
                inside = inside.sort_values(f"{models[0].title} is", ascending=False, kind="stable")
                if len(inside) > row["texts"]:
                    yield f"These are all {len(inside):,}. The row above scores those that were not searched."
                hint = "Errors come first. Click a text to see why."
                yield drill_down(pair.with_columns(inside), reader.open_row, hint)
                yield on_the_atlas(pair, models[::-1], inside.text)

            table = slices(pair, first, second, by)
            yield figures.slices(table)
            yield drill_down(table, texts, "Click a slice to read its texts.")
            lines = f"table = wb.slices(pair, {first!r}, {second!r}, by={by!r})\nwb.figures.slices(table)"
            yield Code(pair, lines, *models)

        columns = file_columns(pair).columns
        options = [(name, name) for name in dict.fromkeys([*MEASURES, *columns])]
        yield Panel(sliced, {"by": choice("Slice by", [*options, ("the worst slices", "worst")])})
        yield reader

    return picker.follow(draw, _two_models(picker, "no-da"))
