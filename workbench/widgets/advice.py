"""Which method and which source to use, and the predictions."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ipywidgets as w

from workbench.analysis.advice import advise, rank_sources
from workbench.corpora.catalogue import load_domain
from workbench.features.text import excerpt
from workbench.methods.saving import save
from workbench.pair import Pair
from workbench.widgets.panel import WIDE, Panel
from workbench.widgets.parts import Table, note
from workbench.widgets.picker import PairPicker
from workbench.widgets.save import Save, save_buttons


def _model_file(model: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(model, Path(folder) / "model")
        return (Path(folder) / "model").read_bytes()


def adapter(picker: PairPicker) -> Panel:
    def draw(pair: Pair) -> Iterator[Any]:
        advice = advise(pair)
        yield from (note(warning, problem=True) for warning in advice.warnings)
        yield f"Recommended for {pair}: {advice.model.title}. Typical errors were measured on product reviews."
        yield from (advice.ranking, (advice.domains, advice.shares))

        def predict(correct: bool) -> Iterator[Any]:
            table = advice.predict(pair.target.texts + pair.target.unlabeled, correct)
            yield Table(table.assign(text=table.text.map(excerpt)))
            yield save_buttons(table, "predictions", f"Download all {len(table):,} predictions as")

        yield Panel(
            predict, {"correct": w.Checkbox(description="Correct for the estimated class shares", indent=False)}
        )
        yield Save("model", lambda *_: _model_file(advice.model), ["zip"], label="Download the model, for wb.load, as")

    return picker.follow(draw, button="Adapt")


def source_ranker(picker: PairPicker) -> Panel:
    def draw(pair: Pair, others: tuple[str, ...]) -> Iterator[Any]:
        names = [name for name in others if name not in (pair.source.name, pair.target.name)]
        yield f"Sources for {pair.target.name}, the nearest first. The accuracy is that of tf-idf, with no adaptation."
        yield rank_sources([pair.source, *map(load_domain, names)], pair.target)

    others = w.SelectMultiple(description="Compare with", rows=6, style=WIDE)
    w.dlink((picker.source, "options"), (others, "options"))  # a domain that was just kept is among them
    return picker.follow(draw, {"others": others}, button="Rank")
