"""The domain-pair picker at the top of every notebook, and the panels that follow it."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import ipywidgets as w
from IPython import get_ipython
from IPython.display import HTML, display
from traitlets.utils.bunch import Bunch

from workbench.aliases import Fields
from workbench.corpora import shelf
from workbench.corpora.catalogue import available_domains, is_here, load_domain
from workbench.experiments.choice import opening_pair, remember_pair
from workbench.pair.pair import Pair
from workbench.widgets.menus import Menu, ModelMenu
from workbench.widgets.notebook import CellRun, Notebook, this_run
from workbench.widgets.panel import Draw, Panel
from workbench.widgets.parts import WARNING, close, descendants, note, paragraph
from workbench.widgets.stills import Live

# Widgets end with their kernel, and JupyterLab then says "Error displaying widget". This is saved with the notebook.
REOPENED = """<style>
.jp-OutputArea-output.jupyter-widgets:not(:has(*)) { font-size: 0; }
.jp-OutputArea-output.jupyter-widgets:not(:has(*))::after {
  content: "Run the notebook again for the controls here.";
  color: var(--jp-ui-font-color2, grey); font: italic 13px sans-serif;
}
</style>"""


class Follower(Panel):
    """A panel whose `draw` gets the picker's pair first."""

    def __init__(self, picker: "PairPicker", draw: Draw, controls: Fields | None = None, **options: Any) -> None:
        self.picker = picker
        self.is_behind = False  # the pair has changed while it was out of view
        self.run = this_run()
        picker.forget_replaced()
        picker.followers.append(self)
        with_pair = functools.wraps(draw)(lambda **values: draw(picker.pair, **values))
        super().__init__(with_pair, controls, subject=lambda: str(picker.chosen or ""), **options)
        self.lookout.observe(self.catch_up, "in_view")

    def follow_pair(self, pair: Pair) -> None:
        """A notebook has many panels, and each may fit a model. So one that is out of view waits until it is seen."""
        self.is_behind = not self.lookout.in_view and not self.button.description
        if self.is_behind:
            self.made_by = ""
            self._replace([note(f"The pair is now {pair}. This follows when it comes into view.")])
        else:
            self.reset(why=f"The pair is now {pair}.")

    def catch_up(self, *_: object) -> None:
        """Draw it now if it is behind: it has come into view, or its result is asked for in code."""
        if self.is_behind:
            self.is_behind = False
            self.refresh()

    def prepare(self) -> None:
        """A button never starts long work on another pair than the menus show."""
        self.picker.catch_up(strictly=bool(self.button.description))

    def model_menus(self) -> list[ModelMenu]:
        return [part for part in descendants(self) if isinstance(part, ModelMenu)]


class PairPicker(Live):
    """`pair` is the pair in the menus. The next notebook opens on it."""

    def __init__(self, given: Pair | None = None) -> None:
        super().__init__()
        self.chosen: Pair | None = None
        self.given: Pair | None = None
        self.followers: list[Follower] = []
        self.pairs: dict[tuple[str, str], Pair] = {}  # the chosen one, and those that hold models of the user's
        self.stamps: list[tuple[str, w.HTML, CellRun | None]] = []
        self.seen: set[str] = set()
        self.read_in: CellRun | None = None
        self.problem: Exception | None = None
        self.source = Menu("Source")
        self.target = Menu("Target")
        self.panel = Panel(self._load, {"source": self.source, "target": self.target}, button="Use this pair")
        self.panel.is_headed = False
        self.panel.button.on_click(self._remember_loaded)
        offline = self.start_on(given)
        for menu in (self.source, self.target):
            menu.observe(self._remember, "value")
        self.children = [note(offline), self.panel] if offline else [self.panel]

    def start_on(self, given: Pair | None = None) -> str:
        """Fill the menus. Returns a sentence if the usual corpora are out of reach."""
        if given:
            self.given = self.pairs[given.source.name, given.target.name] = given
        opening, offline = opening_pair()
        self._fill((given.source.name, given.target.name) if given else self._names(), opening)
        return "" if given else offline

    def _names(self) -> tuple[str, str]:
        return self.source.value, self.target.value

    def _fill(self, wanted: Iterable[str | None], otherwise: Iterable[str]) -> None:
        own = [self.given.source.name, self.given.target.name] if self.given else []
        names = list(dict.fromkeys([*own, *available_domains()]))
        for menu, name, other in zip((self.source, self.target), wanted, otherwise, strict=True):
            menu.refill(names, name if name in names else other)

    def _remember(self, change: Bunch) -> None:
        """The next notebook opens on the menus' pair even if the button is not pressed, but only if it is a pair."""
        if change.owner.is_refilling:
            return
        with suppress(ValueError, OSError):
            if all(map(is_here, self._names())):
                self._pair_for(self._names())
                remember_pair(*self._names())

    def _remember_loaded(self, *_: object) -> None:
        """Only the picker's own controls say what the next notebook opens on, and only if that could be loaded."""
        if not self.problem and self.chosen is not self.given:
            remember_pair(*self._names())

    def use(self, source: str | None = None, target: str | None = None) -> None:
        """Offer the domains that there are now, and load these. Raises ValueError if they make no pair."""
        self._fill((source or self.source.value, target or self.target.value), opening_pair()[0])
        self.panel.refresh()
        self._remember_loaded()
        if self.problem:
            raise self.problem

    def _pair_for(self, names: tuple[str, str]) -> Pair:
        known = self.pairs.get(names)
        if known:
            kept = [] if known is self.given else shelf.names()  # such a domain can be replaced under its name
            if all(side.name not in kept or side == load_domain(side.name) for side in known.domains):
                return known
        if self.given and any(side.name in names for side in self.given.domains):
            own = {side.name: side for side in self.given.domains}
            return Pair(own.get(names[0], names[0]), own.get(names[1], names[1]))
        return Pair(*names)

    def _load(self, source: str, target: str) -> Iterator[str]:
        try:
            pair = self._pair_for((source, target))
        except (ValueError, OSError) as error:
            self.problem = error
            if self.chosen:
                yield f"Still using {self.chosen}."
            raise
        self.problem = None
        earlier = self.chosen
        self.chosen = pair
        self.pairs = {names: one for names, one in self.pairs.items() if one.own_names() or one is self.given}
        self.pairs[source, target] = pair
        self.seen.add(str(pair))
        sizes = "; ".join(
            f"{side.name}: {len(side.texts):,} labeled, {len(side.unlabeled):,} unlabeled"
            for side in (pair.source, pair.target)
        )
        yield f"Using {pair} ({sizes})."
        if earlier not in (None, pair):
            yield "The widgets follow as they come into view. Run the other cells again to update them."
        if earlier is not pair:
            if earlier:
                earlier.models.watchers.remove(self._model_changed)
            pair.models.watchers.append(self._model_changed)
            self._mark_stamps()
            self.offer_models()
            for panel in list(self.followers):
                panel.follow_pair(pair)

    def catch_up(self, strictly: bool = False) -> None:
        """Load the pair in the menus. If they make none, the earlier one stays or, `strictly`, that is an error."""
        if self.panel.is_stale or (strictly and self.panel.made_with):
            self.panel.refresh()
        if strictly and self.problem:
            raise self.problem

    @property
    def pair(self) -> Pair:
        self.catch_up()
        if self.chosen is None:
            raise ValueError("No pair is loaded yet. Choose one in the picker at the top, and press its button.")
        self.read_in = this_run()
        return self.chosen

    # What follows the pair

    def follow(self, draw: Draw, controls: Fields | None = None, **options: object) -> Follower:
        """A panel whose `draw` gets the pair first, and that follows the picker until its cell is run again."""
        return Follower(self, draw, controls, **options)

    def models(
        self, description: str, value: object, needs: Callable[[Any], bool] | None = None, extra: Iterable[object] = ()
    ) -> ModelMenu:
        """A menu for a panel that follows. `needs(unfitted method)` leaves out methods, never the user's own models."""
        self.catch_up()
        menu = ModelMenu(description, value, needs, extra)
        menu.offer(self.chosen)
        return menu

    def offer_models(self, *_: object) -> None:
        for menu in (menu for panel in self.followers for menu in panel.model_menus()):
            menu.offer(self.chosen)

    def _model_changed(self, name: str) -> None:
        self.forget_replaced()
        touched = [panel for panel in self.followers if any(menu.wanted == name for menu in panel.model_menus())]
        self.offer_models()
        for panel in touched:
            panel.revise(f"the model “{name}” has changed")

    def forget_replaced(self) -> None:
        """Drop the outputs that the running cell made when it ran before."""
        now = this_run()
        if now:
            for panel in [panel for panel in self.followers if now.replaces(panel.run)]:
                self.followers.remove(panel)
                Live.displayed[:] = [one for one in Live.displayed if panel not in descendants(one[0])]
                close(panel)
            self.stamps = [stamp for stamp in self.stamps if not now.replaces(stamp[2])]

    def pair_behind(self, title: str) -> str:
        """The pair that a plain output is of: the one in its title, or else the one that its cell asked for."""
        named = [name for name in self.seen if name in title]
        if named:
            return max(named, key=len)
        return str(self.chosen) if self.read_in == this_run() and "→" not in title else ""

    def stamp(self, pair: str) -> w.HTML:
        """A line for under a plain output, which speaks up while the picker is on another pair."""
        self.forget_replaced()
        self.stamps.append((pair, w.HTML(), this_run()))
        self._mark_stamps()
        return self.stamps[-1][1]

    def _mark_stamps(self) -> None:
        for pair, line, _ in self.stamps:
            text = f"Out of date: this is of {pair}, and the picker has {self.chosen}. Run the notebook again."
            line.value = "" if pair == str(self.chosen) else paragraph(text, WARNING)


def as_picker(given: PairPicker | Pair) -> PairPicker:
    """So that a widget takes a Pair as well."""
    if not isinstance(given, Pair):
        return given
    if Notebook.picker and Notebook.picker.chosen is given:
        return Notebook.picker
    picker = PairPicker(given)
    picker.panel.refresh()
    return picker


def pair_picker(pair: Pair | None = None) -> PairPicker:
    """Show the picker, then load its pair, so that any download's progress is seen. It can open on a `pair` of yours.

    A notebook has one picker. Running its cell again keeps the choice, the added models and the widgets that follow.
    """
    picker = Notebook.picker
    if picker:
        picker.start_on(pair)
    else:
        picker = PairPicker(pair)
        if this_run():
            Notebook.picker = picker
            get_ipython().events.register("post_run_cell", picker.offer_models)  # a cell may register a method
    display(HTML(REOPENED), picker)
    picker.panel.refresh()
    return picker
