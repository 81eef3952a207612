"""A cell's own outputs: plain ones that outlive the kernel, and the progress of long work."""

import datetime
import html
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import ipywidgets as w
import pandas as pd
from IPython.display import HTML, DisplayHandle, Image, display

from workbench import progress
from workbench.charts import figures
from workbench.charts.basic import heading
from workbench.charts.theme import Chart
from workbench.features.hub import EncoderUnavailable
from workbench.pair.scoring import NoTargetLabels
from workbench.widgets.notebook import Notebook
from workbench.widgets.parts import BOLD, PLAIN, as_widget, close, paragraph, picture, png, row, static_table
from workbench.widgets.save import save_buttons
from workbench.widgets.stills import Live, display_live, is_private

ROWS = 80


def _say(page: str) -> None:
    display(HTML(f'<div class="{PLAIN}">{page}</div>'))


def show(*things: str | pd.DataFrame | Chart) -> None:
    """Sentences, charts and tables, with buttons for saving. One is marked when the picker moves to another pair."""
    for thing in things:
        is_table = isinstance(thing, pd.DataFrame)
        pair = ""
        if not isinstance(thing, str):
            said = thing.attrs.get("about", "") if is_table else heading(thing.title)
            pair = Notebook.picker.pair_behind(said) if Notebook.picker else ""
        stamps = [Notebook.picker.stamp(pair)] if pair else []
        if is_private():
            display(Live([as_widget(thing), *stamps]))
        elif isinstance(thing, str):
            _say(paragraph(thing))
        else:
            _show_plainly(thing, said, pair)
            display_live(w.VBox([*stamps, save_buttons(thing)]))


def _show_plainly(thing: pd.DataFrame | Chart, title: str, pair: str) -> None:
    """With the name of its pair, unless its title has that."""
    if isinstance(thing, pd.DataFrame):
        caption = title if pair in title else f"{title}, {pair}".lstrip(", ")
        _say(paragraph(caption, BOLD) + static_table(thing, ROWS) + paragraph(thing.attrs.get("legend", "")))
        return
    if pair not in title + heading(getattr(thing.title, "subtitle", "")):
        _say(paragraph(pair, BOLD))
    content, width = png(thing)
    display(Image(content, width=width))


class Status(w.VBox):
    """A progress bar with the name of the step, and a live chart of any losses. Hidden when nothing runs."""

    def __init__(self, curves: bool = False) -> None:
        self.bar = w.FloatProgress(max=1)
        self.text = w.HTML()
        self.chart = w.Box()
        self.curves = curves
        self.history: list[dict[str, float]] = []
        self.task = ""
        self.started = 0.0
        super().__init__([row(self.bar, self.text), self.chart], layout={"display": "none"})

    def update(self, step: progress.Step) -> None:
        self.layout.display = "flex"
        self.bar.value = step.done / max(step.total, 1)
        self.text.value = html.escape(self._sentence(step))
        if self.curves and "validation" in step.values:
            self.history = [*self.history[: step.done - 1], {"epoch": step.done, **step.values}]
            self._draw([picture(figures.training(self.history, f"{step.task}: loss so far"))])

    def _sentence(self, step: progress.Step) -> str:
        if step.task != self.task or not step.done:
            self.task = step.task
            self.started = time.monotonic()
        if not step.total:
            return f"{step.task}…"
        if "validation" in step.values:  # it stops when the loss no longer falls
            return f"{step.task}: {step.done:,} of at most {step.total:,}"
        pace = (time.monotonic() - self.started) / max(step.done, 1)
        left = round(step.values.get("seconds_left", pace * (step.total - step.done)))
        count = f"{step.task}: {step.done:,} of {step.total:,}"
        return f"{count}, {datetime.timedelta(seconds=left)} left" if left else count

    def _draw(self, pictures: list[w.Image]) -> None:
        old = self.chart.children
        self.chart.children = pictures
        for image in old:
            image.close()

    @contextmanager
    def following(self) -> Iterator[None]:
        try:
            with progress.listen(self.update):
                yield
        finally:
            self.layout.display = "none"
            self.text.value = ""
            self._draw([])


@contextmanager
def hearing_warnings() -> Iterator[list[str]]:
    """At the end, the list holds each warning that is meant for the user, once."""
    said: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            yield said
        finally:
            said += dict.fromkeys(str(one.message) for one in caught if issubclass(one.category, UserWarning))


@contextmanager
def working() -> Iterator[None]:
    """Show the progress of the long work in a cell, and its warnings as sentences. So too missing labels or encoder."""
    status = Status()
    output = DisplayHandle()
    output.display(status)
    try:
        with status.following(), hearing_warnings() as said:
            yield
    except (NoTargetLabels, EncoderUnavailable) as reason:
        show(f"This cell was skipped: {reason}")
    finally:
        output.update({}, raw=True)  # or a saved notebook would point to a widget that is gone
        close(status)
        show(*said)
