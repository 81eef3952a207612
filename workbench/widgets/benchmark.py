"""The stored scores of the paper's benchmark, and a way to compute one again."""

from collections.abc import Iterator

from workbench.charts import figures
from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies import benchmark
from workbench.studies.reports import recompute
from workbench.widgets.panel import Panel, choice, method_choice
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker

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
