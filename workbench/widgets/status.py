"""The progress of long work."""

import datetime
import html
from collections.abc import Iterator
from contextlib import contextmanager

import ipywidgets as w
from IPython.display import DisplayHandle

from workbench import progress
from workbench.charts import figures
from workbench.widgets.parts import close, picture, row


class Status(w.VBox):
    """A progress bar with the name of the step, and a live chart of any losses. Hidden when nothing runs."""

    def __init__(self, curves: bool = False) -> None:
        self.bar, self.text, self.chart = w.FloatProgress(max=1), w.HTML(), w.Box()
        self.curves, self.history = curves, list[dict[str, float]]()
        super().__init__([row(self.bar, self.text), self.chart], layout={"display": "none"})

    def update(self, step: progress.Step) -> None:
        self.layout.display, self.bar.value = "flex", step.done / max(step.total, 1)
        count = f": {step.done:,} of {'at most ' * ('validation' in step.values)}{step.total:,}" if step.total else "…"
        left = step.values.get("seconds_left")
        self.text.value = (
            html.escape(step.task) + count + (f", {datetime.timedelta(seconds=round(left))} left" if left else "")
        )
        if self.curves and "validation" in step.values:
            self.history = [*self.history[: step.done - 1], {"epoch": step.done, **step.values}]
            self._draw([picture(figures.training(self.history, f"{step.task}: loss so far"))])

    def _draw(self, pictures: list[w.Image]) -> None:
        old, self.chart.children = self.chart.children, pictures
        for image in old:
            image.close()

    @contextmanager
    def following(self) -> Iterator[None]:
        try:
            with progress.listen(self.update):
                yield
        finally:
            self.layout.display, self.text.value = "none", ""
            self._draw([])


@contextmanager
def working() -> Iterator[None]:
    """Show the progress of the long work in a notebook cell."""
    status, output = Status(), DisplayHandle()
    output.display(status)
    try:
        with status.following():
            yield
    finally:
        output.update({}, raw=True)  # or a saved notebook would point to a widget that is gone
        close(status)
