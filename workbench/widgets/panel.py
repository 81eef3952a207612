"""A panel is some controls and a function that draws. It keeps what is on the screen true:

a result is headed by what made it; when a control moves, it is drawn again or marked as out of date; and what the
user typed or chose inside it survives the redraw.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets as w
import pandas as pd
import traitlets as t
from traitlets.utils.bunch import Bunch

from workbench import progress
from workbench.aliases import Fields
from workbench.charts.theme import TITLES
from workbench.methods import available_methods
from workbench.widgets.notebook import is_inside_a_panel, recall, remembering
from workbench.widgets.parts import WARNING, as_widget, caption, close, descendants, note, paragraph, row
from workbench.widgets.save import save_buttons, sentence
from workbench.widgets.showing import Status, hearing_warnings
from workbench.widgets.stills import Live, reading
from workbench.widgets.table import Table

WIDE = {"description_width": "initial"}
Draw = Callable[..., Iterable[Any]]


def choice(description: str, options: Iterable[object], value: object = None) -> w.Dropdown:
    chosen = {} if value is None else {"value": value}
    return w.Dropdown(description=description, options=list(options), style=WIDE, layout={"width": "auto"}, **chosen)


def method_choice(description: str, value: str, names: Iterable[str] | None = None) -> w.Dropdown:
    return choice(
        description, [(TITLES[name], name) for name in (available_methods() if names is None else names)], value
    )


def slider(description: str, value: float, low: float, high: float, step: float = 1) -> Any:
    kind = w.IntSlider if isinstance(step, int) else w.FloatSlider
    control = kind(value, min=low, max=high, step=step, description=description, style=WIDE, continuous_update=False)
    control.layout.width = f"{len(description) + 34}ch"  # or a long description leaves no room for the slider
    return control


def text_box(description: str, value: str = "", width: str = "280px") -> w.Text:
    return w.Text(value, description=description, style=WIDE, continuous_update=False, layout={"width": width})


def checkbox(description: str, value: bool = False) -> w.Checkbox:
    return w.Checkbox(value, description=description, indent=False, layout={"width": "auto"})


class Lookout(anywidget.AnyWidget):
    """Knows whether its panel is `in_view`, and shows a sign while the kernel keeps a control of it waiting."""

    _esm = Path(__file__).with_name("lookout.js").read_text(encoding="utf-8")
    in_view = t.Bool(True).tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.on_msg(lambda _, number, __: self.send(number))


class Panel(Live):
    """Shows what `draw(**values of the controls)` yields: at once and at every change, or else on its `button`.

    `subject` gives the start of the heading, such as the pair. The changed settings follow it.
    If `main` names some controls, the others are folded away.
    """

    is_headed = True

    def __init__(
        self,
        draw: Draw,
        controls: Fields | None = None,
        button: str = "",
        curves: bool = False,
        subject: Callable[[], str] | None = None,
        main: Collection[str] | None = None,
    ) -> None:
        self.draw = draw
        self.subject = subject
        self.main = main
        self.memory = recall(getattr(draw, "__qualname__", ""))
        self.bar = row()
        self.folded = row()
        self.more = w.Accordion([self.folded], selected_index=None)
        self.more.set_title(0, "More settings")
        self.status = Status(curves)
        self.heading = w.HTML()
        self.body = w.VBox()
        self.button = w.Button(description=button, button_style="primary", layout={"width": "auto"})
        self.button.on_click(self.refresh)
        super().__init__([self.bar, self.more, self.status, self.heading, self.body])
        if not is_inside_a_panel():
            self.lookout = Lookout()
            self.children = [self.bar, self.more, self.lookout, self.status, self.heading, self.body]
            self.add_class("wb-panel")
        self.made_with: Fields | None = None  # the values behind the result, if there is one
        self.made_by = ""
        self.lapsed = ""  # why the result no longer holds, if that is not a control
        self.is_drawing = False
        self.remarks: list[str] = []
        self.controls: Fields = {}
        self.usual: Fields = {}
        self.set_controls(controls or {})
        if not button:
            self.refresh()

    def set_controls(self, controls: Fields) -> None:
        """Each new one gets the value that the user last gave to its namesake, if it can take that."""
        for name, control in controls.items():
            if control is self.controls.get(name):
                continue
            self.usual[name] = control.value
            if name in self.memory:
                with suppress(t.TraitError):
                    control.value = self.memory[name]
                if control.value != self.memory[name]:
                    self.remarks.append(f"“{self.memory[name]}” is not on offer here, so this has {reading(control)}.")
            control.observe(lambda change, name=name: self._moved(name, change), "value")
        self.controls = controls
        in_view = [control for name, control in controls.items() if self.main is None or name in self.main]
        self.bar.children = [*in_view, self.button] if self.button.description else in_view
        self.folded.children = [control for control in controls.values() if control not in in_view]
        self.more.layout.display = None if self.folded.children else "none"

    def values(self) -> Fields:
        return {name: control.value for name, control in self.controls.items()}

    def _moved(self, name: str, change: Bunch) -> None:
        if getattr(change.owner, "is_refilling", False):
            return
        if change.new is None or isinstance(change.new, str | int | float) or reading(change.owner):  # so, no upload
            self.memory[name] = change.new
        self.remarks.clear()
        self.revise()

    def revise(self, lapsed: str = "") -> None:
        """Something has changed: draw again or, if that is for the button to do, mark the result."""
        if self.button.description:
            self.lapsed = self.lapsed or lapsed
            self._head()
        else:
            self.refresh()

    def reset(self, *_: object, why: str = "") -> None:
        """What is shown no longer holds: draw again or, if that is for the button to do, clear it."""
        if not self.button.description:
            self.refresh()
        elif not self.is_drawing:
            told = [note(f"{why} Press “{self.button.description}”.")] if why and self.body.children else []
            self.made_with = None
            self.made_by = ""
            self._replace(told)

    @property
    def is_stale(self) -> bool:
        return self.made_with is not None and (bool(self.lapsed) or self.made_with != self.values())

    def _describe(self) -> str:
        if not self.is_headed or not (self.subject or self.button.description):
            return ""  # the result says it all, or follows the controls just above it
        named = [
            reading(control)
            for name, control in self.controls.items()
            if getattr(control, "is_always_named", False) or control.value != self.usual[name]
        ]
        return " · ".join(filter(None, [self.subject() if self.subject else "", *named]))

    def _head(self) -> None:
        stale = f"Out of date: {self.lapsed or 'the settings have changed'}. Press “{self.button.description}”."
        remarks = [*self.remarks, *(getattr(control, "remark", "") for control in self.controls.values())]
        if self.is_stale:
            remarks.append(stale)
        warned = "".join(paragraph(text, WARNING) for text in remarks)
        self.heading.value = warned + paragraph(self.made_by, "font-weight: bold;")
        self.body.layout.border = "2px solid var(--jp-warn-color1, orange)" if self.is_stale else None
        self.update_stills()

    def _replace(self, children: list[w.Widget]) -> None:
        old = self.body.children
        self.body.children = children
        for child in old:
            close(child)
        for part in descendants(self.body):
            if isinstance(part, Table):  # its still shows what a search finds, in the order of the sort
                part.observe(self._table_changed, "view")
        self._head()

    def _table_changed(self, _: object) -> None:
        self.update_stills()

    def refresh(self, *_: object) -> None:
        if self.is_drawing:
            return
        drawn: list[w.Widget] = []
        self.is_drawing = self.button.disabled = True
        self.body.layout.visibility = "hidden"
        self.heading.value = ""
        try:
            with self.status.following(), remembering(self.memory), hearing_warnings() as said:
                self.status.update(progress.Step("Working"))
                self.prepare()
                for thing in self.draw(**self.values()):
                    drawn.append(as_widget(thing))
        except (Exception, KeyboardInterrupt) as error:
            drawn.append(note(sentence(error), problem=True))
        finally:
            self.is_drawing = self.button.disabled = False
            self.made_with = self.values()
            self.made_by = self._describe()
            self.lapsed = ""
            self._replace([*(w.HTML(paragraph(text, WARNING)) for text in said), *drawn])
            self.body.layout.visibility = None

    def prepare(self) -> None:
        """Whatever must happen before the controls are read."""


def drill_down(frame: pd.DataFrame, detail: Callable[[Fields], Iterable[Any]], hint: str) -> w.VBox:
    """A table, and under it whatever `detail` yields for the row that was clicked."""

    def draw() -> Iterable[object]:
        if table.lost:
            return [f"The row that you had selected ({table.lost}) is not in this table. {hint}"]
        if table.selected < 0:
            return [hint]
        return detail(frame.iloc[[table.selected]].to_dict("records")[0])

    table = Table(frame, clickable=True)
    below = Panel(draw)
    table.observe(below.refresh, "selected")
    return w.VBox([caption(frame), table, note(frame.attrs.get("legend", "")), save_buttons(frame), below])
