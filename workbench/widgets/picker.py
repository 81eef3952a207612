"""The domain-pair picker at the top of every notebook."""

from collections.abc import Iterator
from typing import Any

import ipywidgets as w
from IPython.display import HTML, display

from workbench.corpora.catalogue import available_domains
from workbench.experiments.choice import opening_pair, remember_pair
from workbench.pair import Pair
from workbench.widgets.panel import Draw, Panel, choice
from workbench.widgets.parts import note

# Widgets end with their kernel, and JupyterLab then says "Error displaying widget". This is saved with the notebook.
REOPENED = """<style>
.jp-OutputArea-output.jupyter-widgets:not(:has(*)) { font-size: 0; }
.jp-OutputArea-output.jupyter-widgets:not(:has(*))::after {
  content: "Run the notebook again for the controls here.";
  color: var(--jp-ui-font-color2); font: italic var(--jp-ui-font-size1) var(--jp-ui-font-family);
}
</style>"""


class PairPicker(w.VBox):
    """`pair` is the chosen pair. The next notebook opens on it."""

    def __init__(self) -> None:
        super().__init__()
        names, offline = opening_pair()
        self.chosen: Pair | None = None
        self.followers: dict[Any, Panel] = {}
        self.source, self.target = (
            choice(side, available_domains(), name) for side, name in zip(("Source", "Target"), names, strict=True)
        )
        self.panel = Panel(self._load, {"source": self.source, "target": self.target}, button="Use this pair")
        self.children = [*[note(offline)] * bool(offline), self.panel]

    def _load(self, source: str, target: str) -> Iterator[str]:
        changed, pair = self.chosen is not None, Pair(source, target)
        if changed or (source, target) != opening_pair()[0]:
            remember_pair(source, target)
        self.chosen = pair
        sizes = "; ".join(
            f"{side.name}: {len(side.texts):,} labeled, {len(side.unlabeled):,} unlabeled"
            for side in (pair.source, pair.target)
        )
        yield f"Using {pair} ({sizes})." + " The widgets follow; run the other cells again to update them." * changed
        for panel in self.followers.values():
            panel.reset()

    @property
    def pair(self) -> Pair:
        if self.chosen is None:
            raise ValueError("No pair is loaded yet. Choose one in the picker at the top, and press its button.")
        return self.chosen

    def _shown(self) -> Pair:
        """The pair in the menus, loaded now if it was not yet: a button must never train on an earlier one."""
        shown = Pair(self.source.value, self.target.value)  # any error shows beside the button that was pressed
        # By content, because a kept domain can be replaced under its name.
        if self.chosen is None or (shown.source, shown.target) != (self.chosen.source, self.chosen.target):
            self.panel.refresh()
        return self.pair

    def follow(self, draw: Draw, controls: dict[str, Any] | None = None, **options: Any) -> Panel:
        """A panel whose `draw` gets the pair first, and that follows the picker until its cell is run again."""
        pair = self._shown if "button" in options else lambda: self.pair
        panel = Panel(lambda **values: draw(pair(), **values), controls, **options)
        self.followers[draw.__qualname__] = panel
        return panel


def pair_picker() -> PairPicker:
    """Show the picker, then load its pair, so that any download's progress is seen."""
    picker = PairPicker()
    display(HTML(REOPENED), picker)
    picker.panel.refresh()
    return picker
