"""The explorers of the studies: the benchmark, label shift, Prediction Propagation and self-training."""

from collections.abc import Iterator

import ipywidgets as w

from workbench import progress
from workbench.charts import figures
from workbench.methods.propagation import PredictionPropagation
from workbench.methods.self_training import SelfTraining
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies import benchmark, beyond, thesis
from workbench.studies.gallery import LIVE
from workbench.studies.reports import recompute
from workbench.studies.thesis import SHIFT_PAIR
from workbench.widgets.panel import Panel, checkbox, choice, method_choice, slider, text_box
from workbench.widgets.parts import Code, Table, close
from workbench.widgets.picker import PairPicker
from workbench.widgets.stills import Live

STORED = "from workbench.results import stored\n"


RECOMPUTE = "from workbench.studies.reports import recompute\n"


def benchmark_explorer() -> Panel:
    """One method's stored scores on each pair, beside the paper's."""
    scores = stored("standard")

    def draw(method: str) -> Iterator[object]:
        yield figures.against_published(benchmark.against_published(scores), method)
        if method != "no-da":
            yield figures.gain_matrix(benchmark.gains(scores, method), method)
        call = f"wb.figures.against_published(benchmark.against_published(stored('standard')), {method!r})"
        yield Code(None, f"{STORED}from workbench.studies import benchmark\n{call}")

    methods = benchmark.in_order(benchmark.against_published(scores).method)
    return Panel(draw, {"method": method_choice("Method", "scl-mi", methods)})


def cell_recomputer(picker: PairPicker) -> Panel:
    """Compute one stored score of the benchmark again, on the picker's pair."""

    def draw(pair: Pair, method: str, fold: int) -> Iterator[object]:
        yield recompute("standard", method, names := (pair.source.name, pair.target.name), fold=fold)
        yield Code(None, f"{RECOMPUTE}table = recompute('standard', {method!r}, {names}, fold={fold})")

    methods = method_choice("Method", "ae-scl", benchmark.in_order(stored("standard").method))
    return picker.follow(draw, {"method": methods, "fold": choice("Fold", range(5), 0)}, button="Recompute")


STORED = "from workbench.results import stored\n"


THESIS = "from workbench.studies import thesis\n"


RECOMPUTE = "from workbench.studies.reports import recompute\n"


def shift_explorer() -> Panel:
    scores = stored("label-shift")
    shares = [(f"{share:.0%}", share) for share in sorted(set(scores.target_share))]

    def draw(share: float) -> Iterator[object]:
        def again(method: str) -> Iterator[object]:
            yield recompute("label-shift", method, SHIFT_PAIR, target_share=share, seed=0)
            call = f"recompute('label-shift', {method!r}, {SHIFT_PAIR}, target_share={share}, seed=0)"
            yield Code(None, f"{RECOMPUTE}table = {call}")

        point = scores[scores.target_share == share].groupby("method")[["auc", "accuracy", "predicted positive"]]
        yield point.mean().reset_index()
        yield Code(None, f"{STORED}stored('label-shift').query('target_share == {share}')")
        method = method_choice("Method", "dann", benchmark.in_order(scores.method))
        yield Panel(again, {"method": method}, button="Recompute this point")

    share = w.SelectionSlider(description="Positives", options=shares, value=shares[-1][1], continuous_update=False)
    return Panel(draw, {"share": share}, subject=lambda: f"Stored scores of {' → '.join(SHIFT_PAIR)}")


def erasure_demo(picker: PairPicker) -> Panel:
    def draw(pair: Pair, share: float) -> Iterator[object]:
        yield thesis.erasure(pair, share)
        yield Code(pair, f"{THESIS}table = thesis.erasure(pair, {share})")

    return picker.follow(
        draw, {"share": slider("Positives in the pool", 0.9, 0.1, 0.9, 0.1)}, button="Train both", curves=True
    )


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


def round_explorer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, model: str) -> Iterator[object]:
        def words(number: int) -> Iterator[object]:
            title = f"What the student knows after round {number} that the source could not teach, {pair}"
            yield figures.polar_words(beyond.learned_words(found.model, number), title)
            call = f"beyond.learned_words(pair.model({model!r}), {number})"
            yield Code(pair, f"from workbench.studies import beyond\ntable = {call}", found)

        if not isinstance((found := pair.models.get(model)).model, SelfTraining):
            raise ValueError(f"{found.title} has no rounds. Self-training and models made from it do.")
        yield Panel(words, {"number": slider("Round", 1, 1, found.model.rounds)})

    models = picker.models("Model", "self-training", lambda method: isinstance(method, SelfTraining))
    return picker.follow(draw, {"model": models})
