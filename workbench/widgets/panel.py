"""A panel is some controls and a function that draws. This file adds the progress, the errors and the redrawing."""

import datetime
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import ipywidgets as w
import pandas as pd
from IPython.display import DisplayHandle

from workbench import progress
from workbench.charts import figures
from workbench.charts.theme import TITLES
from workbench.methods import available_methods
from workbench.widgets.parts import Table, as_widget, note, picture, row
from workbench.widgets.save import save_buttons, sentence

WIDE = {"description_width": "initial"}
Draw = Callable[..., Iterable[Any]]


def choice(description: str, options: Iterable[Any], value: Any = None) -> w.Dropdown:
    chosen = {} if value is None else {"value": value}
    return w.Dropdown(description=description, options=list(options), style=WIDE, layout={"width": "auto"}, **chosen)


def method_choice(description: str, value: str, names: Iterable[str] | None = None) -> w.Dropdown:
    return choice(
        description, [(TITLES[name], name) for name in (available_methods() if names is None else names)], value
    )


def slider(description: str, value: float, low: float, high: float, step: float = 1) -> Any:
    kind = w.IntSlider if isinstance(step, int) else w.FloatSlider
    return kind(value, min=low, max=high, step=step, description=description, style=WIDE, continuous_update=False)


def text_box(description: str, value: str = "", width: str = "280px") -> w.Text:
    return w.Text(value, description=description, style=WIDE, continuous_update=False, layout={"width": width})


def close(widget: w.Widget) -> None:
    for child in getattr(widget, "children", ()):
        close(child)
    widget.close()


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
            step.task.replace("<", "&lt;")
            + count
            + (f", {datetime.timedelta(seconds=round(left))} left" if left else "")
        )
        if self.curves and "validation" in step.values:
            self.history = [*self.history[: step.done - 1], {"epoch": step.done, **step.values}]
            old, self.chart.children = (
                self.chart.children,
                [picture(figures.training(self.history, f"{step.task}: loss so far"))],
            )
            for image in old:
                image.close()

    @contextmanager
    def following(self) -> Iterator[None]:
        try:
            with progress.listen(self.update):
                yield
        finally:
            self.layout.display, self.chart.children = "none", []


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


class Panel(w.VBox):
    """Shows what `draw(**values of the controls)` yields: at once and at every change, or else on its `button`."""

    def __init__(
        self, draw: Draw, controls: dict[str, Any] | None = None, button: str = "", curves: bool = False
    ) -> None:
        self.draw, self.controls = draw, controls or {}
        self.status, self.body = Status(curves), w.VBox()
        self.button = w.Button(description=button, button_style="primary", layout={"width": "auto"})
        self.button.on_click(self.refresh)
        super().__init__([row(*self.controls.values(), *[self.button] * bool(button)), self.status, self.body])
        for control in [] if button else self.controls.values():
            control.observe(self.refresh, "value")
        self.reset()

    def reset(self, *_: Any) -> None:
        """What is shown no longer holds: draw again or, if that is for the button to do, show nothing."""
        if self.button.description:
            self._replace([])
        else:
            self.refresh()

    def _replace(self, children: list[w.Widget]) -> None:
        old, self.body.children = self.body.children, children
        for child in old:
            close(child)

    def refresh(self, *_: Any) -> None:
        drawn: list[w.Widget] = []
        self.button.disabled, self.body.layout.visibility = True, "hidden"
        try:
            with self.status.following():
                self.status.update(progress.Step("Working"))
                for thing in self.draw(**{name: control.value for name, control in self.controls.items()}):
                    drawn.append(as_widget(thing))
        except (Exception, KeyboardInterrupt) as error:
            drawn.append(note(sentence(error), problem=True))
        finally:
            self._replace(drawn)
            self.button.disabled, self.body.layout.visibility = False, "visible"


def drill_down(frame: pd.DataFrame, detail: Callable[[dict[str, Any]], Iterable[Any]], hint: str) -> w.VBox:
    """A table, and under it whatever `detail` yields for the row that was clicked."""
    table = Table(frame, clickable=True)
    below = Panel(lambda: [hint] if table.selected < 0 else detail(frame.iloc[[table.selected]].to_dict("records")[0]))
    table.observe(below.refresh, "selected")
    return w.VBox([table, save_buttons(frame), below])
