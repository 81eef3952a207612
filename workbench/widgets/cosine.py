"""Which pairs of texts two models place close together."""

from collections.abc import Iterator

from workbench.analysis import cosine
from workbench.charts import figures
from workbench.features.text import excerpt
from workbench.pair.pair import Pair
from workbench.widgets.highlighted import reasons
from workbench.widgets.maps import on_the_atlas
from workbench.widgets.panel import Panel, choice, drill_down
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker
from workbench.widgets.stills import Unsaved


def cosine_explorer(picker: PairPicker) -> Panel:
    """The cosine ranks of pairs of texts under two models. Click a pair to read its texts side by side."""

    def draw(pair: Pair, first: str, second: str, dim: int) -> Iterator[object]:
        def examples(group: str) -> Iterator[object]:
            def read(row: dict[str, int]) -> Iterator[object]:
                both = cosine.side_by_side(pair, models, chosen.iloc[row["pair"] - 1])
                texts = both.iloc[0, 1:].tolist()
                yield from (both, on_the_atlas(pair, models, texts), *reasons(pair, models, texts))

            chosen = cosine.examples(table, 30, group)
            listed = chosen.filter(regex="^(first|second)$").map(lambda row: excerpt(pair.target.texts[row], 90))
            listed = listed.rename(columns=cosine.AS_TEXTS)
            listed.insert(0, "pair", range(1, len(listed) + 1))
            listed[["class", "rank difference"]] = chosen[["class", "rank difference"]]
            yield Unsaved([drill_down(listed, read, "Click a pair to read its two texts side by side.")])

        models = cosine.sized_models(pair, first, second, dim=dim)
        table = cosine.cosine_pairs(pair, first, second, dim=dim or None)
        titles = table.attrs["models"]
        yield figures.rank_differences(cosine.histogram(table), pair, *titles), cosine.summary(table)
        for name in (first, second):
            if dim and "dim" not in pair.models.blank(name).get_params():
                yield f"{pair.models.get(name).title} has no parameter dim, so Dimensions leaves it as it is."
        yield Panel(examples, {"group": choice("Examples of", cosine.GROUPS)})
        size = f", dim={dim}" if dim else ""
        lines = f"table = wb.analysis.cosine.summary(wb.cosine_pairs(pair, {first!r}, {second!r}{size}))"
        yield Code(pair, lines, *(pair.models.get(name) for name in (first, second) if name in pair.own_names()))

    controls = {"first": picker.models("First", "ae-scl"), "second": picker.models("Second", "ae-scl-sr")}
    dimensions = choice("Dimensions", [("as they are", 0), *((str(dim), dim) for dim in (25, 100, 300, 500))])
    return picker.follow(draw, controls | {"dim": dimensions})
