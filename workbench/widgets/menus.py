"""Menus whose entries change: the domains, and a pair's models."""

from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as w
from traitlets.utils.bunch import Bunch

from workbench.charts.theme import TITLES
from workbench.methods import available_methods, create
from workbench.pair.pair import Pair
from workbench.widgets.panel import WIDE


class Menu(w.Dropdown):
    options: Any
    value: Any
    is_refilling = False  # a Dropdown jumps to its first entry on the way, which is no choice of the user's

    def __init__(self, description: str) -> None:
        super().__init__(description=description, style=WIDE, layout={"width": "auto"})

    def refill(self, options: Iterable[object], value: object) -> None:
        self.is_refilling = True
        try:
            options = tuple(options)
            if options != self.options:
                self.options = options
            self.value = value
        finally:
            self.is_refilling = False


class ModelMenu(Menu):
    """The `extra` entries, all of the user's own models, and the methods that pass `needs`.

    If the pair lacks the chosen model, the menu falls back on its first value until that model is there again.
    """

    is_always_named = True

    def __init__(
        self, description: str, value: object, needs: Callable[[Any], bool] | None, extra: Iterable[Any]
    ) -> None:
        super().__init__(description)
        self.usual = self.wanted = value
        self.needs = needs
        self.remark = ""
        self.extra = [entry if isinstance(entry, tuple) else (TITLES[entry], entry) for entry in extra]
        self.observe(self._chosen, "value")

    def _chosen(self, change: Bunch) -> None:
        if not self.is_refilling:
            self.wanted = change.new
            self.remark = ""

    def offer(self, pair: Pair | None) -> None:
        methods = [name for name in available_methods() if not self.needs or self.needs(create(name))]
        options = [*self.extra, *((name, name) for name in (pair.own_names() if pair else []))]
        options += [(TITLES[name], name) for name in methods]
        values = [value for _, value in options]
        self.refill(options, next((value for value in (self.wanted, self.usual, *values) if value in values), None))
        self.remark = ""
        if self.value != self.wanted != self.usual:
            self.remark = f"{pair} has no model called “{self.wanted}”, so {self.label} is chosen."
