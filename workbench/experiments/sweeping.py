"""How accuracy changes with one or two parameters of a model."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from sklearn.base import clone

from workbench.aliases import Fields
from workbench.charts.figures import sweep_curve
from workbench.experiments import scores as scoring
from workbench.experiments.comparing import PairLike, Setup
from workbench.experiments.comparison import Comparison
from workbench.methods import estimators
from workbench.pair.models import ModelLike

if TYPE_CHECKING:
    import altair as alt

CAUTION = (
    "Picking the best setting by target accuracy is tuning on the test set, and overstates its accuracy. "
    "Choose by held-out source accuracy, or on other pairs."
)


@dataclass(repr=False)
class Sweep:
    """One model's scores over a grid of settings.

    Attributes
    ----------
    comparison : Comparison
        The same fits, with each setting as a model. Its `differences` are paired, and so tell settings apart better
        than the overlap of their bands does.
    """

    title: str  # of the model
    settings: dict[str, Fields]  # each one's parameters, under its name in `comparison`
    comparison: Comparison

    @property
    def parameters(self) -> list[str]:
        """The names of those that were varied."""
        return list(next(iter(self.settings.values())))

    @property
    def failures(self) -> dict[str, str]:
        """The fits that failed, each with the reason."""
        return self.comparison.failures

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each fit: a column for each parameter, and then those of `Comparison.scores`."""
        scores = self.comparison.scores
        place = {name: position for position, name in enumerate(self.settings)}
        scores = scores.sort_values("method", key=lambda names: names.map(place), kind="stable", ignore_index=True)
        parameters = self._parameter_columns(scores.pop("method"))
        clashing = {name: f"{name} (of the fit)" for name in parameters}
        return self._captioned(parameters.join(scores.rename(columns=clashing)))

    @property
    def curve(self) -> pd.DataFrame:
        """A row for each setting: its parameters, its mean target `accuracy` with a 95% interval from `low` to `high`,
        and its mean accuracy on held-out source texts (`development`). A setting with a failed fit is left out.
        """
        development = self.comparison.scores.groupby("method")["development"].mean()
        rows = {}
        for name in self.settings:
            results = self.comparison.results_of(name, self.comparison.pairs)
            if results:
                estimate = scoring.mean_accuracy(results)
                rows[name] = (estimate.mean, estimate.low, estimate.high, development[name])
        measures = pd.DataFrame(rows.values(), columns=["accuracy", "low", "high", "development"])
        return self._captioned(self._parameter_columns(rows).join(measures))

    @property
    def chart(self) -> "alt.TopLevelMixin":
        """`curve` as a line with its band over the first parameter, and one line for each value of the second."""
        return sweep_curve(self.curve, self.comparison.titled(f"Target accuracy of {self.title}"), CAUTION)

    def __repr__(self) -> str:
        return f"{self.curve.to_string(index=False, float_format='{:.4g}'.format)}\n{CAUTION}"

    def _parameter_columns(self, names: Iterable[str]) -> pd.DataFrame:
        rows = [self.settings[name] for name in names]
        columns = {}
        for parameter in self.parameters:
            values = [row[parameter] for row in rows]
            is_one_type = len({type(value) for value in values}) == 1  # or 1 and 1.0 would both be shown as 1.0
            is_numbers = all(isinstance(value, Real) for value in values) and len(set(values)) == len(
                set(map(repr, values))
            )
            columns[parameter] = pd.Series(values, dtype=None if is_one_type or is_numbers else object)
        return pd.DataFrame(columns)

    def _captioned(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs["legend"] = CAUTION
        return self.comparison.captioned(table, f"{self.title} by {' and '.join(self.parameters)}")


def sweep(
    model: ModelLike,
    grid: Mapping[str, Iterable[object]],
    pairs: Iterable[PairLike],
    seeds: Iterable[int] | None = None,
    folds: Iterable[int | None] | None = None,
    *,
    name: str | Path = "sweep",
    workers: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Fit a model with each setting of one or two parameters, on each pair, seed and fold.

    This shows how much a parameter matters. Picking the best setting by target accuracy is tuning on the test set.

    Parameters
    ----------
    model : estimator or str
        Any scikit-learn classifier of raw texts, or a method's name.
    grid : dict
        The values to try for each parameter, such as ``{"n_pivots": [20, 100, 500]}``. A pipeline's are named as
        in `set_params`.
    pairs, seeds, folds, name, workers, scheduler
        As in `compare`. Fits are stored, so a wider grid computes only its new settings.

    Returns
    -------
    Sweep
    """
    setup = Setup(pairs, seeds, folds)
    blank = setup.blank(model)
    values = _checked_grid(grid, blank.get_params(), has_seeds=seeds is not None)
    settings: dict[str, Fields] = {}
    for combination in itertools.product(*values.values()):
        setting = dict(zip(values, combination, strict=True))
        label = ", ".join(f"{parameter}={estimators.brief(value)}" for parameter, value in setting.items())
        if label in settings:  # such as two lists of pivots that are equally long
            label += f" ({len(settings) + 1})"
        settings[label] = setting
    models = {label: clone(blank).set_params(**setting) for label, setting in settings.items()}
    title = estimators.title(blank, settings=True)
    command = f"wb.sweep({title}, settings={list(settings)}, {setup})"
    return Sweep(title, settings, setup.run(models, command, name, workers, scheduler))


def _checked_grid(grid: Mapping[str, Iterable[object]], own: Fields, has_seeds: bool) -> dict[str, list[Any]]:
    if not isinstance(grid, Mapping) or len(grid) not in (1, 2):
        raise ValueError('grid names one or two parameters with their values, such as {"n_pivots": [20, 100, 500]}.')
    values = {}
    for parameter, options in grid.items():
        if parameter not in own:
            raise ValueError(f"The model has no parameter {parameter!r}. It has {', '.join(own)}.")
        if has_seeds and parameter.split("__")[-1] == "random_state":
            raise ValueError("seeds= sets random_state, so the grid cannot vary it too. Leave one of them out.")
        is_list = isinstance(options, Iterable) and not isinstance(options, str)
        values[parameter] = list(options) if is_list else []
        if not values[parameter]:
            raise ValueError(f"Give a list of the values to try for {parameter}, not {options!r}.")
    return values
