"""The jobs of `waits.py` that call every analysis and move every control, with the usual models fitted."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from cold import Wait, timed, unit, with_peak

import workbench as wb

FITTED = ("no-da", "pivot-profiles", "ae-scl", "ae-scl-sr")
CALLS = [
    'pair.accuracies("no-da", "ae-scl-sr")',
    "wb.describe(pair)",
    "wb.pivot_table(pair)",
    "wb.pivot_importance(pair)",
    'wb.pivot_polarity(pair, "ae-scl")',
    'wb.pivot_stability(pair, "ae-scl")',
    'wb.rule_overlap(pair, "ae-scl")',
    'wb.lexicon(pair, "ae-scl-sr")',
    'wb.lexicon(pair, "pivot-profiles")',
    'word = wb.telling_word(pair, "ae-scl-sr")',
    'wb.word_paths(pair, "ae-scl-sr", [word])',
    'wb.counterparts(pair, "ae-scl-sr", word)',
    'wb.word_neighbours(pair, "ae-scl-sr", word)',
    'wb.word_vectors(pair, "ae-scl-sr")',
    'wb.word_map(pair, "ae-scl-sr", "pca")',
    'wb.word_overlap(pair, "ae-scl", "ae-scl-sr")',
    'wb.pivot_gathering(pair, "ae-scl", "ae-scl-sr")',
    'wb.explain(pair, "ae-scl-sr", pair.target.texts)',
    'wb.explain_text(pair, "ae-scl-sr", pair.target.texts[0])',
    'wb.explain_gain(pair, "ae-scl-sr", "no-da")',
    'wb.class_gains(pair, "ae-scl-sr", "no-da")',
    'wb.slices(pair, "ae-scl-sr", "no-da", by="pivots")',
    'wb.slices(pair, "ae-scl-sr", "no-da", by="worst")',
    'wb.cosine_pairs(pair, "no-da", "ae-scl-sr")',
    'wb.text_vectors(pair, "ae-scl-sr")',
    'wb.text_map(pair, "ae-scl-sr")',
    'wb.text_map(pair, "ae-scl-sr", points=None)',
    'wb.hidden_units(pair, "ae-scl-sr")',
    'wb.by_epoch(pair, "ae-scl-sr")',
]
OF_A_PAIR = [
    *("examples", "pivot_explorer", "pivot_checker", "pivot_editor", "neighbour_explorer", "correspondences"),
    *("trainer", "class_gain_explorer", "gain_explainer", "slice_explorer", "explainer", "lexicon_explorer"),
    *("cosine_explorer", "UmapExplorer", "word_explorer", "word_comparer", "cell_recomputer", "erasure_demo"),
    *("phase_trainer", "blank_filler", "round_explorer", "adapter", "source_ranker", "label_simulator"),
]
WIDGETS = [
    *(f"wb.widgets.{name}(picker)" for name in OF_A_PAIR),
    *(f"wb.widgets.{name}()" for name in ("benchmark_explorer", "shift_explorer")),
    *(f"wb.course.{name}()" for name in ("shift_demo", "weighting_demo", "alignment_demo")),
    "wb.course.bound_explorer(picker)",
]

MEDIA = ("books", "dvd", "kindle", "movies", "video", "music", "vinyl", "apps", "toys")


def all_reviews() -> "wb.Pair":
    """Books → kitchen, with every other review of media in the source's pool, and of goods in the target's."""
    from workbench.corpora.public import CATEGORIES, REVIEW_DOMAINS

    media: list[str] = []
    goods: list[str] = []
    for name in (*REVIEW_DOMAINS, *CATEGORIES):
        domain = wb.load_domain(name)
        pool = media if any(word in name for word in MEDIA) else goods
        pool += domain.unlabeled + (domain.texts if name in CATEGORIES else [])
    books, kitchen = map(wb.load_domain, ("books", "kitchen"))
    return wb.Pair(replace(books, name="media", unlabeled=media), replace(kitchen, name="goods", unlabeled=goods))


INPUTS: dict[str, Callable[[], "wb.Pair"]] = {
    "reviews": lambda: wb.Pair("books", "kitchen"),
    "three-classes": lambda: wb.Pair("airline", "semeval"),
    "all-reviews": all_reviews,
}


class Stopwatch:
    """Times what is done with a pair whose usual models are fitted, and counts the new fits that it needs."""

    def __init__(self, name: str) -> None:
        self.pair = INPUTS[name]()
        self.names = {"wb": wb, "pair": self.pair}
        self.n_fits = 0
        wb.text_map(wb.Pair(*wb.synthetic_pair()), "ae-scl-sr")  # so that nothing is left to compile
        self.first_fits = [
            with_peak(timed(f"fit {method}", partial(self.pair.model, method))) | {"fits": 1}
            for method in FITTED
            if method in wb.METHODS
        ]
        fit = wb.Pair._fit

        def counted(pair: wb.Pair, model: Any) -> None:
            self.n_fits += 1
            fit(pair, model)

        wb.Pair._fit = counted  # type: ignore[assignment]
        self.pair.models._fit = self.pair._fit

    def time(self, name: str, work: Callable[[], object]) -> Iterator[Wait]:
        """Nothing, if this revision of the package cannot do it."""
        self.n_fits = 0
        try:
            yield with_peak(timed(name, work)) | {"fits": self.n_fits}
        except Exception as error:
            print(f"{name}: {error!r}", file=sys.stderr)


def calls(name: str) -> Iterator[Wait]:
    watch = Stopwatch(name)
    yield from (unit(watch.pair), *watch.first_fits)
    for line in CALLS:
        for suffix in ("", ", again"):
            yield from watch.time(line + suffix, partial(exec, line, watch.names))


def _another_value(control: Any, word: str) -> object:
    """For a menu of models, another one that is fitted."""
    if hasattr(control, "options"):
        values = [option[1] if isinstance(option, tuple) else option for option in control.options]
        others = [value for value in values if value != control.value]
        if isinstance(control.value, tuple) or not others:
            return control.value
        return next((name for name in FITTED[::-1] if name in others), others[0])
    if isinstance(control.value, bool):
        return not control.value
    if isinstance(control.value, str):
        return word
    if isinstance(control.value, int | float):
        step = getattr(control, "step", None) or 1
        return control.value + step if control.value + step <= getattr(control, "max", 1e9) else control.value - step
    return control.value


def _moves(widget: Any, word: str) -> dict[str, partial]:
    """What can be done to a widget as it stands: each control moved, and a row of each table clicked."""
    from workbench.widgets.parts import descendants
    from workbench.widgets.table import Table

    moves = {}
    for part in descendants(widget):
        for control in getattr(part, "controls", {}).values():
            moves[control.description] = partial(setattr, control, "value", _another_value(control, word))
        if isinstance(part, Table) and part.layout_of["clickable"] and len(part.frame):
            moves[f"a row of {', '.join(map(str, part.frame.columns[:2]))}"] = partial(setattr, part, "selected", 0)
    return moves


def controls(name: str) -> Iterator[Wait]:
    """Each control is moved once, from the widget as it opens. What appears under a clicked row is moved too."""
    from workbench.widgets.picker import as_picker

    watch = Stopwatch(name)
    yield unit(watch.pair)
    watch.names["picker"] = as_picker(watch.pair)
    word = wb.pivot_table(watch.pair)["n-gram"][1]
    for line in WIDGETS:
        title = line.rpartition(".")[2].partition("(")[0]
        watch.names["widget"] = None
        yield from watch.time(f"{title}: open", partial(exec, f"widget = {line}", watch.names))
        done = {"Schedule"}  # the paper's takes one step for each text, and so minutes for each epoch
        while moves := {key: move for key, move in _moves(watch.names["widget"], word).items() if key not in done}:
            label, move = next(iter(moves.items()))
            done.add(label)
            is_control = move.args[1] == "value"
            usual = move.args[0].value if is_control else None
            yield from watch.time(f"{title}: {label}", move)
            if is_control:
                move.args[0].value = usual
