"""The widgets of notebooks 01 to 05."""

import itertools
from collections.abc import Iterator
from typing import Any

import altair as alt
import ipywidgets as w
import pandas as pd

from workbench.analysis import cosine, gains, pivots, projection
from workbench.charts import figures, theme
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.methods import create, supported
from workbench.pair import Pair
from workbench.widgets.panel import Panel, choice, drill_down, method_choice, slider, text_box
from workbench.widgets.picker import PairPicker
from workbench.widgets.save import save_buttons

AUTOENCODERS = ("ae-scl-sr", "ae-scl")


def _pivot_choice(names: list[str]) -> w.Dropdown:
    """It opens on the second pivot, because the cell above it shows the first."""
    return choice("Pivot", names, names[min(1, len(names) - 1)])


def pivot_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, n_pivots: int, floor: int) -> Iterator[Any]:
        table = pivots.pivot_table(pair, n_pivots, floor)
        if len(table) < n_pivots:
            yield f"Only {len(table)} n-grams reach this floor in both domains."
        yield drill_down(
            table, lambda row: [pivots.in_use(pair, row["n-gram"])], "Click a pivot to read it in both domains."
        )

    return picker.follow(draw, {"n_pivots": slider("Pivots", 100, 10, 1000, 10), "floor": slider("Floor", 10, 1, 200)})


def neighbour_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair) -> Iterator[Any]:
        model = pair.model("ae-scl-sr")
        yield Panel(lambda pivot: [pivots.neighbours(model, pivot)], {"pivot": _pivot_choice(model.pivots_)})

    return picker.follow(draw)


def trainer(picker: PairPicker) -> Panel:
    """Its `model` is the last one trained."""
    settings = {
        "n_pivots": choice("Pivots", [25, 50, 100, 200, 300, 400, 500], 100),
        "dim": choice("Dimensions", [25, 50, 100, 300, 500], 100),
        "representation": choice(
            "Representation", [("wʰx (h-tilde)", "h_tilde"), ("h", "h"), ("wʳh", "decoded"), ("r", "r")]
        ),
        "schedule": choice("Schedule", [("batched Adam", "adam"), ("the paper's SGD (slow)", "paper")]),
        "n_layers": choice("Layers", [1, 3, 5], 3),
        "noise": choice("Noise", [0.1, 0.2, 0.3, 0.4, 0.5], 0.5),
        "C": choice("C", [0.01, 0.1, 0.3, 1.0, 10.0], 0.1),
        "random_state": choice("Seed", range(10), 0),
    }
    method = method_choice("Method", "ae-scl-sr")

    def adjust(_: Any = None) -> None:
        defaults = create(method.value).get_params()
        for name, control in settings.items():
            control.layout.display = "flex" if name in defaults else "none"
            control.value = defaults.get(name, control.value)

    def draw(pair: Pair, method: str, **values: Any) -> Iterator[Any]:
        panel.model = model = pair.model(method, **supported(method, **values))
        table = pair.accuracies(*dict.fromkeys([pair.model("no-da"), model]))
        yield f"Trained {model.title} on {pair}: {table['tested on'].iloc[-1]} accuracy {table.accuracy.iloc[-1]:.3f}."
        history = [epoch for epoch in getattr(model, "history_", []) if "validation" in epoch]
        last = history[-int(history[-1]["epoch"]) :] if history else []
        yield (figures.accuracies(table, pair), *([figures.training(last, f"Loss of {model.title}")] if last else []))

    method.observe(adjust, "value")
    adjust()
    panel = picker.follow(draw, {"method": method, **settings}, button="Train", curves=True)
    panel.model = None
    return panel


def correspondences(picker: PairPicker) -> Panel:
    def draw(pair: Pair, method: str) -> Iterator[Any]:
        model = pair.model(method)
        yield Panel(
            lambda pivot, giveaways: [figures.predictors(pivots.predictors(pair, model, pivot, 8, giveaways), pivot)],
            {
                "pivot": _pivot_choice(model.pivots_),
                "giveaways": w.Checkbox(description="Include bigrams that hold a pivot", indent=False),
            },
        )
        word = text_box("Counterparts of", pivots.telling_word(pair, model))
        yield Panel(lambda word: [pivots.counterparts(pair, model, word)], {"word": word})

    return picker.follow(draw, {"method": method_choice("Method", "ae-scl-sr", AUTOENCODERS)})


def class_gain_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, first: str, second: str, pooled: bool) -> Iterator[Any]:
        names = (pair.source.name, pair.target.name)
        group = REVIEW_DOMAINS if set(names) <= set(REVIEW_DOMAINS) else names
        pairs = [Pair(*both) for both in itertools.permutations(group, 2)] if pooled else [pair]
        table = gains.outcomes(pairs, first, second)
        yield gains.tests(table)
        yield drill_down(
            gains.class_gains(table),
            lambda row: [gains.cell_texts(table, row["only right"], row["class"])],
            "Click a row to read its texts.",
        )

    scope = choice("Texts", [("this pair", False), ("pooled over all pairs of these domains (slow at first)", True)])
    return picker.follow(
        draw,
        {"first": method_choice("First", "ae-scl-sr"), "second": method_choice("Second", "ae-scl"), "pooled": scope},
    )


def cosine_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, first: str, second: str, dim: int) -> Iterator[Any]:
        table = cosine.compare(pair, first, second, dim=dim)
        yield drill_down(
            cosine.examples(table, 30),
            lambda row: [
                pd.DataFrame([{f"{side} text": pair.target.texts[row[side]] for side in ("first", "second")}])
            ],
            "Click a pair to read its two texts side by side.",
        )
        yield figures.rank_differences(cosine.histogram(table), pair, first, second), cosine.summary(table)

    controls = {"first": method_choice("First", "ae-scl"), "second": method_choice("Second", "ae-scl-sr")}
    return picker.follow(draw, controls | {"dim": choice("Dimensions", [25, 100, 300, 500], 100)})


class UmapExplorer(w.VBox):
    """`selection` is the brushed texts, as a data frame."""

    def __init__(self, picker: PairPicker) -> None:
        alt.JupyterChart.enable_offline()
        self.selection = pd.DataFrame()
        colours = [("domain", "domain"), ("class", "class"), ("right and wrong", "outcome")]
        controls = {
            "method": method_choice("Method", "ae-scl-sr"),
            "by": choice("Colour by", colours),
            "seed": choice("Seed", range(10), 0),
            "points": choice("Texts per domain", [300, 600, 1000, projection.MAX_POINTS], 600),
            "neighbours": slider("Neighbours", 15, 2, 100),
            "min_distance": slider("Minimum distance", 0.1, 0.0, 1.0, 0.05),
        }
        super().__init__([picker.follow(self._draw, controls)])

    def _draw(self, pair: Pair, method: str, by: str, **options: Any) -> Iterator[Any]:
        table = projection.umap_table(pair, pair.model(method), **options)
        chart = figures.umap(table, by)
        view = alt.JupyterChart(
            theme.styled(chart), debounce_wait=200, max_wait=False, embed_options={"actions": False}
        )

        def brushed() -> Iterator[Any]:
            box = {**view.selections.left.value, **view.selections.right.value}
            self.selection = projection.within(table, box)
            yield f"{len(self.selection):,} texts selected." if box else "Drag a box in either panel to read its texts."
            yield from [self.selection] * bool(box)

        reader = Panel(brushed)
        view.selections.observe(reader.refresh, ["left", "right"])
        yield from (view, save_buttons(chart), reader)
