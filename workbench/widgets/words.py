"""The map of words, and two models' words side by side."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as w
import pandas as pd
from traitlets.utils.bunch import Bunch

from workbench.analysis import correspondences, word_comparison, words
from workbench.analysis.pivots import in_use
from workbench.analysis.word_space import WORD2VEC, WordSpace, may_have_words, word_space
from workbench.charts import word_figures as charts
from workbench.features.text import TOKENIZERS
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair
from workbench.widgets.maps import Brushable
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


class WordExplorer(Live):
    """`table` is the map, `selection` its words in the box, and `neighbours` those of the word that was asked for."""

    def __init__(self, picker: PairPicker | Pair) -> None:
        picker = as_picker(picker)
        self.table = self.selection = self.neighbours = pd.DataFrame()
        self.box: dict[str, list[float]] = {}
        self.placing: Any = None  # what put the words where the box found them
        controls = {
            "model": _models(picker, "Model", "ae-scl-sr"),
            "tokenizer": tokeniser_choice(),
            "by": choice("Place a word by", PLACINGS),
            "size": choice("Words", [100, 200, 400, 800, 1600, words.MAX_WORDS], 800),
            "bigrams": checkbox("With bigrams"),
            "projection": choice("Projection", [("PCA", "pca"), ("UMAP", "umap"), ("typed axes", "axes")]),
            "x": text_box("Across"),
            "y": text_box("Up"),
            "seed": choice("Seed", range(10), 0),
            "neighbours": slider("Neighbours", 15, 2, 100),
            "min_distance": slider("Minimum distance", 0.1, 0.0, 1.0, 0.05),
        }
        self.controls = controls
        self.panel = picker.follow(self._draw, controls, main=("model", "projection", "x", "y"))
        super().__init__([self.panel])

    def _draw(
        self, pair: Pair, model: str, tokenizer: str, by: str, size: int, bigrams: bool, projection: Any, **more: Any
    ) -> Iterator[object]:
        self.table = self.selection = self.neighbours = pd.DataFrame()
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
        shared: dict[str, Any] = {"by": by} | ({"bigrams": True} if bigrams else {})
        options = {"projection": projection, "words": size, **shared, **umap}
        whole = words.word_map(pair, space, **options)
        plot = Brushable(charts.word_map(whole))
        drawn: dict[str, Any] = {}

        def find(word: str, isolate: bool, colour: str) -> Iterator[object]:
            name = space.spelling(word) if word.strip() else None
            self.neighbours = pd.DataFrame()
            self.table = whole
            asked: dict[str, Any] = {}
            drawn.clear()
            drawn["by"] = colour
            if name:
                self.neighbours = correspondences.word_neighbours(pair, space, name, **shared)
                near = [name, *self.neighbours["n-gram"]]
                drawn.update(ring=name, highlight=near)
                asked = {"include": near} | ({"around": name} if isolate else {})
                self.table = words.word_map(pair, space, **options | asked)
            before = self.placing
            self.placing = (space, options, asked.get("around"))
            if self.box and before != self.placing:
                self.box = {}
                yield "The words have moved, so your box is cleared."
            plot.stands_for(charts.word_map(self.table, **drawn))
            plot.view.chart = charts.selectable(plot.chart, self.box)
            plot.view.selections.observe(selected, ["brush", "clicked", "named"])
            reader.refresh()
            lines = f"table = {call('word_map', model, **options | asked | settings)}\n"
            lines += f"wb.word_figures.word_map(table, {', '.join(f'{k}={v!r}' for k, v in drawn.items())})"
            if word.strip():
                yield space.describe(word)
                yield self.neighbours, in_use(pair, str(name), 4, 50, tokenizer=space.tokenizer)
                first = f"neighbours = {call('word_neighbours', model, name, **shared | settings)}"
                lines = f"{first}\nnear = [{name!r}, *neighbours['n-gram']]\n{lines.replace(repr(near), 'near')}"
            else:
                yield "Type a word or click one, for its neighbours in each domain and its uses."
            yield Code(pair, lines, *_fitted(space))

        def read() -> Iterator[object]:
            self.selection = space.about(words.in_box(self.table, self.box), "Selected words")
            yield (
                f"{len(self.selection):,} words selected."
                if self.box
                else "Drag a box for a table of its words. Shift and the wheel zoom."
            )
            if self.box:
                yield self.selection

        def selected(change: Bunch) -> None:
            if change.name == "brush":
                self.box = change.new.value
                reader.refresh()
                return
            word = next((point.get("n-gram") for point in change.new.value), None)
            if word:
                self.box = {}
                search.value = word.strip()

        self.table = whole
        self.plot = plot
        reader = Panel(read)
        search = text_box("Find a word")
        isolate = checkbox("Map only its nearest")
        colour = choice("Colour by", ["domain", "polarity"])
        self.finder = Panel(find, {"word": search, "isolate": isolate, "colour": colour})
        saver = save_buttons(lambda: charts.word_map(self.table, **drawn))
        self.finder.children = [self.finder.bar, plot, saver, reader, *self.finder.children[1:]]
        yield self.finder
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

        def neighbours(clicked: dict[str, Any]) -> Iterator[Any]:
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
