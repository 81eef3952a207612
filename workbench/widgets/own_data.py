"""The widgets of notebook 10: your files in, and predictions out."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd

from workbench.analysis import explain
from workbench.analysis.advice import advise, rank_sources
from workbench.charts import figures
from workbench.charts.gallery import EXAMPLE
from workbench.corpora import shelf
from workbench.corpora.catalogue import available_domains, keep_domain, load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.reading import read_domain
from workbench.experiments.pair import Pair
from workbench.features.tokens import excerpt
from workbench.methods.ae_scl import AESCL
from workbench.methods.saving import save
from workbench.widgets.panel import WIDE, Panel, method_choice, text_box
from workbench.widgets.parts import Save, Table, as_widget, note, save_buttons
from workbench.widgets.picker import PairPicker

ARGUMENT = re.compile(r"\b(text|label|sheet|name|encoding)=\.\.\.(,)?")  # as the readers' errors write one


def _read(upload: tuple, path: str, stars: bool, unlabeled: bool, **options: str) -> Domain:
    given: dict[str, Any] = {name: value.strip() for name, value in options.items() if value.strip()}
    given |= {"label": False} if unlabeled else {}
    if path.strip():
        return read_domain(path.strip().strip('"'), stars=stars, **given)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / Path(upload[0]["name"]).name
        file.write_bytes(upload[0]["content"])
        return read_domain(file, stars=stars, **given)


def importer(picker: PairPicker, side: str) -> Panel:
    """Read a file, preview it, and keep it as the picker's "source" or "target"."""

    def box(argument: re.Match) -> str:
        return f"the “{controls[argument[1]].description}” box{argument[2] or '.'}"

    def draw(upload: tuple, path: str, **options: Any) -> Iterator[Any]:
        if not upload and not path.strip():
            yield "Upload a file of up to 10 MB, or type the path of a file or folder and press Enter."
            return
        try:
            domain = _read(upload, path, **options)
        except ValueError as error:  # name the box here, not the argument of read_domain
            raise ValueError(ARGUMENT.sub(box, str(error))) from error
        preview = pd.DataFrame(
            {
                "label": domain.labels[:5] + [""] * len(domain.unlabeled[:3]),
                "text": domain.texts[:5] + domain.unlabeled[:3],
            }
        )
        yield Table(domain.summary()), Table(preview.assign(text=preview.text.map(excerpt)))

        def keep() -> Iterator[str]:
            keep_domain(domain)
            for menu in (picker.source, picker.target):
                value, menu.options = menu.value, available_domains()
                menu.value = value
            getattr(picker, side).value = domain.name
            yield f"Kept as {domain.name}, and chosen as the {side}. It is now in every notebook's picker."

        yield Panel(
            keep, button=f"{'Replace the kept domain' if domain.name in shelf.names() else 'Keep'} as the {side}"
        )

    controls = {
        "upload": w.FileUpload(description="Upload"),
        "path": text_box("or path", width="360px"),
        "name": text_box("Name", width="200px"),
        "text": text_box("Text column", width="200px"),
        "label": text_box("Label column", width="200px"),
        "sheet": text_box("Sheet", width="160px"),
        "encoding": text_box("Encoding", width="180px"),
        "stars": w.Checkbox(description="Labels are star ratings", indent=False),
        "unlabeled": w.Checkbox(description="Read every row as unlabeled", indent=False),
    }
    controls["upload"].observe(lambda _: setattr(controls["path"], "value", ""), "value")
    return Panel(draw, controls)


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


def explainer(picker: PairPicker) -> Panel:
    def draw(pair: Pair, text: str, number: int, first: str, second: str) -> Iterator[Any]:
        texts = pair.target.texts + pair.target.unlabeled
        if number:
            yield (text := texts[(number - 1) % len(texts)])
        models = [pair.model(first), pair.model(second)]
        yield tuple(
            w.VBox(
                [
                    as_widget(figures.word_effects(explain.word_effects(model, text))),
                    *([Table(explain.inferred_pivots(model, text))] if isinstance(model, AESCL) else []),
                ]
            )
            for model in models
        )

    controls = {
        "text": text_box("Type a text", EXAMPLE, "96%"),
        "number": w.BoundedIntText(
            0,
            max=10**7,
            description="or pick target text no.",
            style=WIDE,
            layout={"width": "230px"},
        ),
        "first": method_choice("First", "no-da"),
        "second": method_choice("Second", "ae-scl-sr"),
    }
    controls["text"].observe(lambda _: setattr(controls["number"], "value", 0), "value")
    return picker.follow(draw, controls)
