"""Prediction Propagation: its phases, and the words that it puts in a blank."""

from collections.abc import Iterator

import ipywidgets as w

from workbench import progress
from workbench.methods.propagation import PredictionPropagation
from workbench.pair.pair import Pair
from workbench.studies import thesis
from workbench.studies.gallery import LIVE
from workbench.widgets.panel import Panel, checkbox, choice, slider, text_box
from workbench.widgets.parts import Code, Table, close
from workbench.widgets.picker import PairPicker
from workbench.widgets.stills import Live

THESIS = "from workbench.studies import thesis\n"


def phase_trainer(picker: PairPicker) -> Live:
    """Train Prediction Propagation, and watch its scores after each phase."""
    so_far = w.VBox()

    def draw(pair: Pair, **settings: object) -> Iterator[object]:
        def after_phase(step: progress.Step) -> None:
            if step.task == "Phases":
                so_far.children = [Table(thesis.phases(pair, step.values["model"]))]

        try:
            with progress.listen(after_phase):
                named = pair.models.get(thesis.OURS, **settings)
        finally:
            finished, so_far.children = so_far.children, []
            for table in finished:
                close(table)
        yield f"Trained all five phases on {pair}."
        yield thesis.phases(pair, named.model)
        yield Code(pair, f"{THESIS}table = thesis.phases(pair, pair.model({thesis.OURS!r}, **{settings}))")

    controls = {
        "k": choice("k", [1, 3, 5], 3),
        "global_dim": choice("l", [0, 4, 8, 16], 8),
        "max_length": choice("Tokens read", [30, 60, 120, 240], LIVE[thesis.OURS]["max_length"]),
        "stop_gradient": checkbox("Stop the gradient at ŷ"),
    }
    return Live([picker.follow(draw, controls, button="Train", curves=True), so_far])


def blank_filler(picker: PairPicker) -> Panel:
    """The words that Prediction Propagation puts in a blank, as the predicted class changes."""

    def draw(pair: Pair, model: str, sentence: str, y_hat: float) -> Iterator[object]:
        named = pair.models.get(model, **LIVE.get(model, {}))
        if not isinstance(named.model, PredictionPropagation):
            raise ValueError(f"{named.title} fills no blanks. Prediction Propagation and models made from it do.")
        yield f"Under {named.title}, ŷ is the probability of the class {named.model.classes_[-1]}."
        yield thesis.blank_candidates(named.model, sentence, y_hat)
        call = f"thesis.blank_candidates(pair.model({named.code}), {sentence!r}, {y_hat})"
        yield Code(pair, f"{THESIS}table = {call}", named)

    controls = {
        "model": picker.models("Model", thesis.OURS, lambda method: isinstance(method, PredictionPropagation)),
        "sentence": text_box("Sentence", "this is a very _ product .", "420px"),
        "y_hat": slider("ŷ", 0.9, 0.0, 1.0, 0.05),
    }
    return picker.follow(draw, controls)
