"""What self-training learns, round by round."""

from collections.abc import Iterator

from workbench.charts import figures
from workbench.methods.self_training import SelfTraining
from workbench.pair.pair import Pair
from workbench.studies import beyond
from workbench.widgets.panel import Panel, slider
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker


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
