"""The live map, and the atlas: the map of a pair's texts under several models."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import anywidget
import numpy as np
import pandas as pd
import traitlets as t

from workbench.analysis import projection
from workbench.analysis.autoencoder import epoch_models
from workbench.analysis.projection import Settings
from workbench.analysis.regions import HELD_OUT, LEVELS, Texts
from workbench.analysis.vocabulary import as_written
from workbench.charts import figures, maps
from workbench.charts.theme import Chart
from workbench.features import compiling
from workbench.features.text import excerpt
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.highlighted import reasons
from workbench.widgets.notebook import this_run
from workbench.widgets.panel import Panel, choice, drill_down, slider
from workbench.widgets.parts import Code, picture
from workbench.widgets.picker import PairPicker, as_picker
from workbench.widgets.save import save_buttons, sentence
from workbench.widgets.stills import Live, Unsaved, still
from workbench.widgets.training import changed_settings, settings_of

COLOURINGS = {
    "domain": "domain",
    "class": "class",
    "predicted": "prediction",
    "outcome": "right or wrong",
    "change": "fixed or broken",
    "length": "length",
}
UNIT = "hidden unit "
MOST_UNITS = 1000  # a wider representation has a column for each n-gram, and no hidden units
MOST_EPOCHS = 10  # of a longer run, every second or third is a stop
N_WORDS = 12  # beside the map
N_NEIGHBOURS = 5
MOVES = [("between the models", "models"), ("between two seeds", "seeds"), ("through the epochs", "epochs")]


class MapView(anywidget.AnyWidget):
    """Points that jupyter-scatter draws, with labels over them and a pane beside them. maps.js has the traits' parts.

    `table` has a row for each point, and `chosen` are the rows that are lit. The browser calls the `ACTIONS`, and
    asks for each text that it shows, so the widget's state holds none.
    A subclass writes `search`, `_coloured` (a column), `_told` (the pane), `_card` (a row, to read) and `figure`.
    """

    ACTIONS = ("choose", "search", "place", "name", "read", "draw")
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    _css = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    library = t.Unicode().tag(sync=True)
    scene: t.Dict = t.Dict().tag(sync=True)
    paint: t.Dict = t.Dict().tag(sync=True)
    pane: t.Dict = t.Dict().tag(sync=True)
    by = t.Unicode("domain").tag(sync=True)
    stop = t.Int().tag(sync=True)  # which of the scene's layouts is shown
    zoom: t.Dict = t.Dict().tag(sync=True)  # the ends of x and y that are in view
    names: t.List = t.List().tag(sync=True)  # the labels that are
    chosen = np.arange(0)
    query = ""

    def __init__(self) -> None:
        bundle = Path(str(distribution("jupyter-scatter").locate_file("jscatter/bundle.js")))  # without importing it
        super().__init__(library=bundle.read_text(encoding="utf-8"))
        self.on_msg(self._asked)
        self.observe(self._repaint, ["by", "stop"])
        self.reader = Panel(self._detail, button="List the selection")
        self.reader.add_class("wb-map-reader")
        self.clear()

    def clear(self) -> None:
        """While a new map is made, or if that fails."""
        self.table = pd.DataFrame()
        self.reader.reset()
        self.picture = ""
        self.scene = self.zoom = {}
        self.names = []

    def stand_in(self, panel: Panel) -> None:
        """Under the controls. It is not in the panel's body, so its points can move from one drawing to the next."""
        *above, body = panel.children
        panel.children = [*above, self, Unsaved([self.reader]), body]

    @property
    def selection(self) -> pd.DataFrame:
        return self.table.iloc[self.chosen] if len(self.table) else self.table

    def _asked(self, _: object, message: list, buffers: object) -> None:
        action, *values = message
        try:
            if action in self.ACTIONS and len(self.table):
                getattr(self, action)(*values)
        except (Exception, KeyboardInterrupt) as error:
            self.pane = self.pane | {"problem": sentence(error)}
        self.send(["done", action])

    def choose(self, rows: Iterable[int], query: str = "") -> None:
        """Light these rows, and tell of them. They are what a search for `query` found, if there was one."""
        self.chosen = np.fromiter(rows, np.int32)
        self.query = query
        self.pane = {"lit": self.chosen.tobytes(), "query": query, **self._told()}
        self.reader.layout.display = None if len(self.chosen) else "none"
        if len(self.chosen) == 1:
            self.reader.refresh()
        else:
            self.reader.reset()

    def read(self, rows: list[int]) -> None:
        self.send(["cards", {row: self._card(self.table.iloc[row]) for row in rows}])

    def draw(self) -> None:
        """For a browser without WebGL."""
        self.send(["picture"], [picture(self.figure()).value])

    def _repaint(self, *_: object) -> None:
        series, colours = maps.colouring(self._coloured())
        codes = pd.Index(colours).get_indexer(series).astype(np.uint8)
        weights = [0 if name in maps.FAINT else 2 if name in maps.ERRORS else 1 for name in colours]
        self.paint = {"codes": codes.tobytes(), "legend": list(zip(colours, colours.values(), weights, strict=True))}

    def _stage(self, stops: list[dict[str, object]], colourings: dict[str, str], **more: object) -> None:
        self.scene = {"stops": stops, "colourings": list(colourings.items()), **more}
        with self.hold_trait_notifications():  # neither of the old values may suit the new scene
            self.stop = len(stops) - 1
            self.by = self.by if self.by in colourings else "domain"
        self._repaint()

    def still(self) -> str:
        """As it was when the map was made. To draw it at every click would make each of them wait."""
        if len(self.table) and not self.picture:
            self.picture = still(picture(self.figure()))
        return self.picture


def as_stop(table: pd.DataFrame, labels: Iterable[tuple]) -> dict[str, object]:
    """One layout of a scene. Each label is a row, its name and its level."""
    return {"places": table[["x", "y"]].to_numpy(np.float32).tobytes(), "labels": list(labels)}


class Atlas(MapView):
    """A pair's texts under some models, which are the stops of Play. `table` is their `text_map` at the stop shown."""

    typed = ""
    texts: Texts

    def show(self, pair: Pair, models: Sequence[NamedModel], settings: Settings) -> None:
        """A selection stays if the texts are the same, and a search in any case."""
        earlier = getattr(self, "texts", None)
        self.pair = pair
        self.layouts = layouts = projection.layouts(pair, models, settings)
        self.texts = layouts[0].texts
        self._tabulate()
        self.own = pair.with_columns(self.tables[0]).drop(columns=self.tables[0].columns).rename(columns=str)
        stops = []
        for one in layouts:
            told = {"title": one.model.title, "moved": one.moved, **one.measures}
            stops.append(as_stop(one.table, maps.region_names(one.table).itertuples()) | told)
        colours = [maps.colouring(self.texts.table[column])[1] for column in ("domain", "class")]
        width = layouts[-1].vectors.shape[1]
        units = [f"{UNIT}{number}" for number in range(width if width <= MOST_UNITS else 0)]
        colourings = COLOURINGS | {name: name for name in [*self.own, *units]}
        scene = {"key": str(pair), "colours": colours, "suggestions": as_written(pair, models[-1].pivots)}
        with self.hold_sync():
            self._stage(stops, colourings, **scene)
            if earlier is self.texts:
                self.choose(self.chosen, self.query)
            else:
                self.search(self.query)

    def _tabulate(self) -> None:
        typed = [self.typed] if self.typed else []
        self.tables = [projection.map_table(self.pair, self.layouts[0], one, typed) for one in self.layouts]

    def _repaint(self, *_: object) -> None:
        self.table = self.tables[self.stop].assign(change=self.tables[-1].change)
        self.table[list(self.own)] = self.own
        if self.by.startswith(UNIT):  # of the last model
            self.table[self.by] = pd.Series(self.layouts[-1].vectors[:, [int(self.by.removeprefix(UNIT))]] @ [1])
        super()._repaint()

    def _coloured(self) -> pd.Series:
        return self.table[self.by][: len(self.texts.table)]  # a typed text has a mark of its own

    def figure(self) -> Chart:
        return figures.atlas(self.table, self.by, self.chosen, self.zoom, self.names)

    # What the user does

    def search(self, query: str) -> None:
        """Light the texts that hold a word or a phrase."""
        self.choose(self.texts.having(query) if query.strip() else [], query.strip())

    def select(self, texts: Iterable[str]) -> None:
        """Light those of these texts that are on the map."""
        rows = self.texts.rows(texts)
        self.choose(np.unique(rows[rows >= 0]))

    def name(self, row: int, level: int) -> None:
        """Light the region of that level in which a row lies."""
        names = self.table[list(LEVELS)[: level + 1]].fillna("")
        self.choose(np.flatnonzero((names == names.iloc[row]).all(axis=1)))

    def place(self, text: str) -> None:
        """Put a text of your own on the map, or with "" take it off."""
        self.typed = text.strip()
        self._tabulate()
        self._repaint()
        self.choose(self.table.index[self.table.domain == projection.TYPED])

    # What is told of it

    def _told(self) -> dict[str, object]:
        marks = [table[["x", "y"]].iloc[-1].tolist() for table in self.tables]
        told = {"typed": self.typed, "marks": marks}
        part = self.selection if len(self.chosen) or self.query else self.table[: len(self.texts.table)]
        last = self.layouts[-1]
        if len(part) == 1:
            other = "target" if part.domain.item() == "source" else "source"
            near = last.neighbours(part.text.item(), other, N_NEIGHBOURS)
            return told | {"links": near, "heading": f"Nearest in the {other}, under {last.model.title}"}
        right = self.tables[-1][["outcome0", "outcome"]] == "right"
        scored = right.groupby(part.domain[part.part == HELD_OUT])
        return told | {
            "count": len(part),
            "line": "" if len(self.chosen) else part.attrs["note"],
            "words": {"What sets them apart": self.texts.telling(self.chosen, N_WORDS)} if len(self.chosen) else {},
            "shares": [part[column].value_counts().to_dict() for column in ("domain", "class")],
            "right": {domain: [len(rows), *rows.mean()] for domain, rows in scored},
        }

    def _card(self, row: pd.Series) -> tuple[str, str]:
        return f"{row.domain} · {row['class']} · called {row.predicted}", excerpt(row.text, 400)

    def _detail(self) -> Iterator[object]:
        def explained(row: dict[str, str]) -> Iterator[object]:
            return reasons(self.pair, [self.layouts[n].model for n in (0, -1)], [row["text"]])

        listed = self.selection[["domain", "class", "predicted", "text", *self.own]]
        if len(listed) == 1:
            yield from explained(listed.iloc[0])
        else:
            yield drill_down(listed, explained, "Click a text to see why.")


def on_the_atlas(pair: Pair, models: Sequence[NamedModel], texts: Iterable[str]) -> Panel:
    """A button that opens the atlas of two models, with these texts lit."""

    def draw() -> Iterator[object]:
        atlas = Atlas()
        atlas.show(pair, models, Settings(None, layout="umap" if compiling.is_ready() else "pca"))
        atlas.select(texts)
        yield from (atlas, save_buttons(atlas.figure), atlas.reader)

    return Panel(draw, button="Show them on the atlas")


class UmapExplorer(Live):
    """The atlas. `selection` is the texts that are lit, with any other columns of your files, and `atlas` the view."""

    def __init__(self, picker: PairPicker | Pair) -> None:
        picker = as_picker(picker)
        self.atlas = Atlas()
        self.before = picker.models("From", "no-da")
        controls = {
            "before": self.before,
            "method": picker.models("To", "ae-scl-sr"),
            "moves": choice("Move", MOVES),
            "points": choice("Texts", [("all", 0), *((f"{n:,} held out of each", n) for n in (300, 600, 2000))]),
            "layout": choice("Layout", [("UMAP", "umap"), ("PCA", "pca")]),
            "seed": choice("Seed", range(10), 0),
            "neighbours": slider("Neighbours", 15, 2, 100),
            "min_distance": slider("Minimum distance", 0.1, 0.0, 1.0, 0.05),
        }
        self.panel = picker.follow(self._draw, controls, main=("before", "method", "moves"))
        self.atlas.stand_in(self.panel)
        super().__init__([self.panel])

    @property
    def selection(self) -> pd.DataFrame:
        self.panel.catch_up()
        return self.atlas.selection

    def _wait_for_umap(self) -> None:
        if not compiling.is_ready():
            asyncio.get_event_loop().call_later(1, self._wait_for_umap)
        elif self.is_provisional:
            self.panel.refresh()

    def _draw(self, pair: Pair, before: str, method: str, moves: str, points: int, **more: object) -> Iterator[object]:
        def show(**values: object) -> Iterator[object]:
            self.atlas.clear()
            tried = pair.models.get(method, **changed_settings(blank, values))
            if moves == "models":
                models = pair.models.get_all([before, tried])
            elif moves == "seeds":
                models = [tried, replace(tried, title=f"{tried.title}, from a new seed")]
            else:
                models = epoch_models(pair, tried)
                models = models[:: len(models) // MOST_EPOCHS + 1]
            self.atlas.show(pair, models, settings)
            yield save_buttons(self.atlas.figure, label="Save the map")
            yield projection.measures(self.atlas.table)
            options = "".join(f", {name}={value!r}" for name, value in settings._asdict().items())
            lines = f"table = wb.text_map(pair, {tried.code}, before={models[0].code}{options})"
            if moves != "epochs":
                yield Code(pair, f"{lines}\nwb.figures.atlas(table)", *models)

        self.before.layout.display = None if moves == "models" else "none"
        settings = Settings._make([points or None, *map(more.get, Settings._fields[1:])])
        self.is_provisional = settings.layout == "umap" and this_run() and not compiling.is_ready()
        if self.is_provisional:
            settings = settings._replace(layout="pca", points=points or projection.MAX_POINTS)
            asyncio.get_event_loop().call_later(1, self._wait_for_umap)
            yield "UMAP is compiling, once for this installation. Until it is ready, this is a PCA of held-out texts."
        blank = pair.models.blank(method)
        trial = Panel(show, settings_of(blank), main=())
        trial.more.set_title(0, "Try other settings of the second model")
        yield trial
