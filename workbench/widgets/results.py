"""The widgets of notebooks 06 to 09: stored scores to explore, and ways to compute them again."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as w

from workbench import progress
from workbench.charts import figures
from workbench.methods.self_training import SelfTraining
from workbench.pair import Pair
from workbench.results import stored
from workbench.studies import benchmark, beyond, thesis
from workbench.studies.gallery import LIVE
from workbench.studies.reports import recompute
from workbench.studies.thesis import SHIFT_PAIR
from workbench.widgets.panel import Panel, choice, close, method_choice, slider, text_box
from workbench.widgets.parts import Table
from workbench.widgets.picker import PairPicker


def benchmark_explorer() -> Panel:
    scores = stored("standard")

    def draw(method: str) -> Iterator[Any]:
        yield figures.against_published(benchmark.against_published(scores), method)
        if method != "no-da":
            yield figures.gain_matrix(benchmark.gains(scores, method), method)

    methods = benchmark.in_order(benchmark.against_published(scores).method)
    return Panel(draw, {"method": method_choice("Method", "scl-mi", methods)})


def cell_recomputer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, method: str, fold: int) -> Iterator[Any]:
        yield recompute("standard", method, (pair.source.name, pair.target.name), fold=fold)

    methods = method_choice("Method", "ae-scl", benchmark.in_order(stored("standard").method))
    return picker.follow(draw, {"method": methods, "fold": choice("Fold", range(5), 0)}, button="Recompute")


def phase_trainer(picker: PairPicker) -> w.VBox:
    so_far = w.VBox()

    def draw(pair: Pair, **settings: Any) -> Iterator[Any]:
        def after_phase(step: progress.Step) -> None:
            if step.task == "Phases":
                so_far.children = [Table(thesis.phases(pair, step.values["model"]))]

        try:
            with progress.listen(after_phase):
                model = pair.model(thesis.OURS, **settings)
        finally:
            finished, so_far.children = so_far.children, []
            for table in finished:
                close(table)
        yield f"Trained all five phases on {pair}."
        yield thesis.phases(pair, model)

    controls = {
        "k": choice("k", [1, 3, 5], 3),
        "global_dim": choice("l", [0, 4, 8, 16], 8),
        "max_length": choice("Tokens read", [30, 60, 120, 240], LIVE[thesis.OURS]["max_length"]),
        "stop_gradient": w.Checkbox(description="Stop the gradient at ŷ", indent=False, layout={"width": "auto"}),
    }
    return w.VBox([picker.follow(draw, controls, button="Train", curves=True), so_far])


def blank_filler(picker: PairPicker) -> Panel:
    def draw(pair: Pair, sentence: str, y_hat: float) -> Iterator[Any]:
        model = pair.model(thesis.OURS, **LIVE[thesis.OURS])
        yield f"ŷ is the probability of the class {model.classes_[-1]}."
        yield thesis.blank_candidates(model, sentence, y_hat)

    sentence = text_box("Sentence", "this is a very _ product .", "420px")
    return picker.follow(draw, {"sentence": sentence, "y_hat": slider("ŷ", 0.9, 0.0, 1.0, 0.05)})


def shift_explorer() -> w.VBox:
    scores = stored("label-shift")
    shares = [(f"{share:.0%}", share) for share in sorted(set(scores.target_share))]
    share = w.SelectionSlider(description="Positives", options=shares, value=shares[-1][1], continuous_update=False)

    def inspect(share: float) -> Iterator[Any]:
        point = scores[scores.target_share == share].groupby("method")[["auc", "accuracy", "predicted positive"]]
        yield point.mean().reset_index()

    def again(method: str) -> Iterator[Any]:
        yield recompute("label-shift", method, SHIFT_PAIR, target_share=share.value, seed=0)

    method = method_choice("Method", "dann", benchmark.in_order(scores.method))
    return w.VBox([Panel(inspect, {"share": share}), Panel(again, {"method": method}, button="Recompute this point")])


def erasure_demo(picker: PairPicker) -> Panel:
    def draw(pair: Pair, share: float) -> Iterator[Any]:
        yield thesis.erasure(pair, share)

    return picker.follow(
        draw, {"share": slider("Positives in the pool", 0.9, 0.1, 0.9, 0.1)}, button="Train both", curves=True
    )


def round_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, number: int) -> Iterator[Any]:
        table = beyond.learned_words(pair.model("self-training"), number)
        yield figures.polar_words(table, f"What the student knows after round {number} that the source could not teach")

    return picker.follow(draw, {"number": slider("Round", 1, 1, SelfTraining.rounds)})
