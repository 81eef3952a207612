"""The map of texts under two models."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import ipywidgets as w
import pandas as pd
from traitlets.utils.bunch import Bunch

from workbench.analysis import projection
from workbench.charts import figures, theme
from workbench.charts.theme import Chart
from workbench.pair.pair import Pair
from workbench.widgets.highlighted import reasons
from workbench.widgets.panel import Panel, choice, drill_down, slider, text_box
from workbench.widgets.parts import Code, picture
from workbench.widgets.picker import PairPicker, as_picker
from workbench.widgets.save import save_buttons
from workbench.widgets.stills import Live, still


class _OfflineChart(alt.JupyterChart):
    """A class of our own, because `enable_offline` changes the class that it is called on."""


class Brushable(w.Box):
    """A live chart. Its still is drawn when it is first asked for."""

    def __init__(self, chart: Chart) -> None:
        _OfflineChart.enable_offline()
        options = {"debounce_wait": 200, "max_wait": False, "embed_options": {"actions": False}}
        self.view = _OfflineChart(theme.styled(chart), **options)
        self.stands_for(chart)
        super().__init__([self.view])

    def stands_for(self, chart: Chart) -> None:
        """Say what the live chart shows now, so that its still shows the same."""
        self.chart = chart
        self.picture = ""

    def still(self) -> str:
        self.picture = self.picture or still(picture(self.chart))
        return self.picture


class UmapExplorer(Live):
    """The same texts under two models. `selection` is the texts in the box, with any other columns of your files."""

    def __init__(self, picker: PairPicker | Pair) -> None:
        picker = as_picker(picker)
        self.selection = pd.DataFrame()
        self.box: dict[str, list[float]] = {}
        self.places = pd.DataFrame()  # the points that the box was drawn on
        controls = {
            "before": picker.models("Left", "no-da"),
            "method": picker.models("Right", "ae-scl-sr"),
            "by": choice("Colour by", [("domain", "domain"), ("class", "class"), ("right and wrong", "outcome")]),
            "layout": choice("Layout", [("UMAP", "umap"), ("PCA", "pca")]),
            "seed": choice("Seed", range(10), 0),
            "points": choice("Texts per domain", [300, 600, 1000, projection.MAX_POINTS], 600),
            "neighbours": slider("Neighbours", 15, 2, 100),
            "min_distance": slider("Minimum distance", 0.1, 0.0, 1.0, 0.05),
            "typed": text_box("Place a text", width="96%"),
        }
        self.panel = picker.follow(self._draw, controls, main=("before", "method", "by"))
        super().__init__([self.panel])

    def _draw(self, pair: Pair, before: str, method: str, by: str, typed: str, **options: Any) -> Iterator[object]:
        self.selection = pd.DataFrame()
        options |= {"before": before} | ({"typed": typed} if typed.strip() else {})
        table = projection.text_map(pair, method, **options)
        places = table.loc[table.domain != projection.TYPED, ["x", "y", "x0", "y0"]]
        if self.box and not places.equals(self.places):
            self.box = {}
            yield "The points have moved, so your box is cleared."
        self.places = places
        plot = Brushable(figures.umap(table, by, self.box))
        models = pair.models.get_all([before, method])

        def read() -> Iterator[object]:
            self.selection = pair.with_columns(projection.within(table, self.box))
            if not self.box:
                yield "Drag a box in either panel to read its texts. Shift and the wheel zoom."
                return
            yield f"{len(self.selection):,} texts selected."
            selected = pair.about(self.selection, "Selected texts")
            yield drill_down(selected, lambda row: reasons(pair, models, [row["text"]]), "Click a text to see why.")

        def brushed(change: Bunch) -> None:
            columns = ("x0", "y0") if change.name == "left" else ("x", "y")
            self.box = {column: ends for column, ends in self.box.items() if column not in columns} | change.new.value
            plot.stands_for(figures.umap(table, by, self.box))
            reader.refresh()

        reader = Panel(read)
        plot.view.selections.observe(brushed, ["left", "right"])
        yield from (plot, save_buttons(lambda: figures.umap(table, by, self.box)))
        if "typed" in options:
            yield f"{table.attrs['method']} calls your text {table.predicted.iloc[-1]}."
        measures = projection.measures(table)
        yield from (reader, measures)
        settings = "".join(f", {name}={value!r}" for name, value in options.items())
        lines = f"table = wb.text_map(pair, {method!r}{settings})\nwb.figures.umap(table, by={by!r})"
        yield Code(pair, lines, *models)
