"""The map of words, and two models' words side by side."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.aliases import Fields
from workbench.analysis import correspondences, word_comparison, words
from workbench.analysis.pivots import in_use
from workbench.analysis.word_space import NO_CLASS, WORD2VEC, WordSpace, may_have_words, word_space
from workbench.charts import word_figures as charts
from workbench.charts.maps import within
from workbench.charts.theme import Chart
from workbench.features.text import TOKENIZERS
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.maps import MapView, as_stop
from workbench.widgets.menus import ModelMenu
from workbench.widgets.panel import Panel, checkbox, choice, drill_down, slider, text_box
from workbench.widgets.parts import Code, row
from workbench.widgets.picker import PairPicker, as_picker
from workbench.widgets.save import Save, file_name, save_buttons
from workbench.widgets.stills import Live

PLACINGS = [("the texts that use it", "usage"), ("its row in the model", "weights")]


def tokeniser_choice() -> w.Dropdown:
    return choice("Tokeniser", [("the model's own", ""), *((name, name) for name in TOKENIZERS)])


def retokenised(pair: Pair, tokenizer: str, *models: str) -> dict[str, str]:
    """The models' changed settings, for what `tokeniser_choice` holds."""
    for model in models:
        if tokenizer and model in pair.names() and "tokenizer" not in pair.models.blank(model).get_params():
            raise ValueError(f"{model} has no parameter `tokenizer`. Set Tokeniser to “the model's own”.")
    return {"tokenizer": tokenizer} if tokenizer else {}


def call(function: str, *arguments: object, **options: object) -> str:
    written = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in options.items())]
    return f"wb.{function}(pair, {', '.join(written)})"


def _models(picker: PairPicker, description: str, value: str) -> ModelMenu:
    return picker.models(description, value, may_have_words, [WORD2VEC])


def _fitted(*spaces: WordSpace) -> list[NamedModel]:
    return [space.fitted for space in spaces if space.fitted]


def _downloads(label: str, name: str, vectors: Any) -> w.Box:
    """`vectors()` in word2vec's two formats, and as the Embedding Projector's two files."""

    def file(kind: str, which: int = 0) -> bytes:
        return list(words.vector_files(vectors(), f"{name}.{kind}").values())[which]

    return row(
        Save(name, lambda kind, _: file(kind), ["txt", "bin", "tsv"], label=f"{label} for word2vec or the Projector"),
        Save(f"{name}_metadata", lambda kind, _: file(kind, 1), ["tsv"], label="and the Projector's metadata"),
    )


class WordMap(MapView):
    """`table` is the map, with any `word` that was asked for and its `neighbours`."""

    word: str | None = None
    neighbours = pd.DataFrame()

    def show(self, space: WordSpace, mapped: Callable, nearest: Callable, isolate: bool) -> None:
        """The two functions are `word_map` and `word_neighbours`, with their settings. With `isolate`, only the words
        that are nearest to the one sought are mapped.
        """
        self.space = space
        self.mapped = mapped
        self.nearest = nearest
        self.isolate = isolate
        self.search(self.query)

    def search(self, query: str) -> None:
        """Light a word and its neighbours in each domain."""
        self.word = self.space.spelling(query)
        self.neighbours = pd.DataFrame()
        near = []
        if self.word:
            self.neighbours = self.nearest(self.word)
            near = [self.word, *self.neighbours["n-gram"]]
        around = self.word if self.isolate else None
        self.table = table = self.mapped(include=near, around=around)
        scene = {"key": repr([self.mapped, around]), "axes": table.attrs["axes"]}
        with self.hold_sync():
            self._stage([as_stop(table, table.written.items())], {"domain": "domain", "leans": "polarity"}, **scene)
            self.choose(pd.Index(table["n-gram"]).get_indexer(near), query.strip())
        if self.word:
            self.reader.refresh()

    def name(self, row: int) -> None:
        self.search(self.table["n-gram"][row])

    def figure(self) -> Chart:
        by = "domain" if self.by == "domain" else "polarity"
        return charts.word_map(self.table[within(self.table, self.zoom)], by, self.selection["n-gram"], self._found())

    def _found(self) -> str | None:
        """The word, unless a lasso has taken its place."""
        return self.word if self.query else None

    def _coloured(self) -> pd.Series:
        return self.table[self.by].where(self.table.sure | (self.by == "domain"), NO_CLASS)

    def _told(self) -> dict[str, object]:
        listed = self.selection[self.selection["n-gram"] != self._found()]
        try:
            line = self.space.describe(self.query) if self.query else self.table.attrs["note"]
        except ValueError as error:  # it has no vector
            line = str(error)
        return {
            "count": len(listed) or len(self.table),
            "line": line,
            "words": listed.groupby("domain").written.agg(list).to_dict(),
        }

    def _card(self, row: pd.Series) -> tuple[str, str]:
        return row.written, self.space.describe(row["n-gram"])

    def _detail(self) -> Iterator[object]:
        word = self._found()
        yield (
            (self.neighbours, in_use(self.space.pair, word, 4, 50, tokenizer=self.space.tokenizer))
            if word
            else self.selection
        )


class WordExplorer(Live):
    """`table` is the map, `selection` its words that are lit, and `neighbours` those of the word that was asked for."""

    def __init__(self, picker: PairPicker | Pair) -> None:
        picker = as_picker(picker)
        self.map = WordMap()
        controls = {
            "model": _models(picker, "Model", "ae-scl-sr"),
            "tokenizer": tokeniser_choice(),
            "by": choice("Place a word by", PLACINGS),
            "size": choice("Words", [100, 200, 400, 800, 1600, words.MAX_WORDS], 800),
            "bigrams": checkbox("With bigrams"),
            "projection": choice("Projection", [("PCA", "pca"), ("UMAP", "umap"), ("typed axes", "axes")]),
            "x": text_box("Across"),
            "y": text_box("Up"),
            "isolate": checkbox("Map only the nearest to the word"),
            "seed": choice("Seed", range(10), 0),
            "neighbours": slider("Neighbours", 15, 2, 100),
            "min_distance": slider("Minimum distance", 0.1, 0.0, 1.0, 0.05),
        }
        self.controls = controls
        self.panel = picker.follow(self._draw, controls, main=("model", "projection", "x", "y", "isolate"))
        self.map.stand_in(self.panel)
        super().__init__([self.panel])

    @property
    def table(self) -> pd.DataFrame:
        self.panel.catch_up()
        return self.map.table

    @property
    def selection(self) -> pd.DataFrame:
        self.panel.catch_up()
        return self.map.selection

    @property
    def neighbours(self) -> pd.DataFrame:
        return self.map.neighbours if len(self.table) else self.table

    def _draw(
        self, pair: Pair, model: str, tokenizer: str, by: str, size: int, bigrams: bool, projection: Any, **more: Any
    ) -> Iterator[object]:
        self.map.clear()
        isolate = more.pop("isolate")
        for name in more:
            is_used = projection == ("axes" if name in ("x", "y") else "umap")
            self.controls[name].layout.display = None if is_used else "none"
        typed = (more.pop("x"), more.pop("y"))
        umap = more if projection == "umap" else {}
        settings = retokenised(pair, tokenizer, model)
        space = word_space(pair, model, **settings)
        if projection == "axes":
            self.controls["x"].placeholder, self.controls["y"].placeholder = usual = words.usual_axes(pair, space)
            projection = tuple(mine.strip() or ours for mine, ours in zip(typed, usual, strict=True))
        options = {"projection": projection, "words": size, "by": by, "bigrams": bigrams, **umap}
        nearest = partial(correspondences.word_neighbours, pair, space, by=by, bigrams=bigrams)
        self.map.show(space, partial(words.word_map, pair, space, **options), nearest, isolate)
        yield save_buttons(self.map.figure)
        lines = f"table = {call('word_map', model, **options | settings)}\nwb.word_figures.word_map(table)"
        yield Code(pair, lines, *_fitted(space))
        name = file_name(space.about(pd.DataFrame(), f"Word vectors by {by}"))
        yield _downloads("Word vectors", name, lambda: words.word_vectors(pair, space, by))
        for fitted in _fitted(space):
            name = file_name(space.about(pd.DataFrame(), "Text vectors"))
            yield _downloads("Text vectors", name, lambda fitted=fitted: words.text_vectors(pair, fitted))


word_explorer = WordExplorer


def word_comparer(picker: PairPicker | Pair) -> Panel:
    """The words of two models side by side: whose neighbours changed, and how the pivots gather the non-pivots."""

    def draw(pair: Pair, first: str, second: str, tokenizer: str, view: str, **options: Any) -> Iterator[object]:
        for name in options:
            controls[name].layout.display = None if view == "word_overlap" else "none"
        settings = retokenised(pair, tokenizer, first, second)
        spaces = [word_space(pair, model, **settings) for model in (first, second)]

        def neighbours(clicked: Fields) -> Iterator[Any]:
            word, by = clicked["n-gram"], options["by"]
            tables = [correspondences.word_neighbours(pair, space, word, 5, by) for space in spaces]
            yield tuple(tables)

        if view == "word_overlap":
            table = word_comparison.word_overlap(pair, spaces[0], spaces[1], **options)
            yield charts.word_overlap(table)
            names = table["n-gram"]
            yield f"Most changed: {', '.join(names[:8])}. Least: {', '.join(names[::-1][:8])}."
            yield drill_down(table, neighbours, "Click a word for its neighbours in each domain under both models.")
        else:
            table, options = word_comparison.pivot_gathering(pair, spaces[0], spaces[1]), {}
            yield from (charts.pivot_gathering(table), table)
        lines = f"table = {call(view, first, second, **options | settings)}\nwb.word_figures.{view}(table)"
        yield Code(pair, lines, *_fitted(*spaces))

    picker = as_picker(picker)
    views = [("each word's neighbours", "word_overlap"), ("the non-pivots of similar pivots", "pivot_gathering")]
    controls = {
        "first": _models(picker, "First", "ae-scl"),
        "second": _models(picker, "Second", "ae-scl-sr"),
        "tokenizer": tokeniser_choice(),
        "view": choice("Compare", views),
        "by": choice("Place a word by", PLACINGS),
        "words": choice("Words", [200, 500, 1000, 2000], 1000),
        "top": slider("Neighbours", 10, 3, 30),
    }
    return picker.follow(draw, controls, main=("first", "second", "view"))
