"""Alignment under label shift: the stored scores, and a live demonstration."""

from collections.abc import Iterator

import ipywidgets as w

from workbench.pair.pair import Pair
from workbench.results import stored
from workbench.studies import benchmark, thesis
from workbench.studies.reports import recompute
from workbench.studies.thesis import SHIFT_PAIR
from workbench.widgets.panel import Panel, method_choice, slider
from workbench.widgets.parts import Code
from workbench.widgets.picker import PairPicker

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
