"""Sentences that are computed from the table above them, and so are true on any pair and for any stored run."""

import numpy as np
import pandas as pd

from workbench.charts.theme import TITLES
from workbench.export.tables import readable

MARGIN = 0.01  # of accuracy, by which a project must beat a baseline


def _points(difference: float) -> str:
    size = f"{abs(100 * difference):.1f}"
    return "level with" if size == "0.0" else f"{size} points {'above' if difference > 0 else 'below'}"


def _as_shown(values: pd.Series) -> pd.Series:
    """Rounded as the tables are, or a sentence could differ from its table in the last digit."""
    return values.map("{:.3f}".format).astype(float)


def _on(table: pd.DataFrame) -> str:
    return f"{table.attrs['pair']}: " if "pair" in table.attrs else ""


def read_accuracies(table: pd.DataFrame) -> str:
    """Of `pair.accuracies`: one model at home and away, or each of several against the first."""
    table = table.assign(accuracy=_as_shown(table.accuracy))
    sides = {side: part.set_index("method") for side, part in table.groupby("tested on")}
    if "target" not in sides:
        return f"{_on(table)}the target has no labels, so nothing can be scored there."
    (first, base), *others = sides["target"].accuracy.items()
    opening = f"{_on(table)}{TITLES[first]} scores {base:.1%} on the target"
    if not others and "source" in sides:
        return f"{opening}, {_points(base - sides['source'].accuracy[first])} its score on held-out source texts."
    leads = "".join(f"; {TITLES[name]} is {_points(value - base)} it" for name, value in others)
    margin = 1.96 * np.sqrt(base * (1 - base) / sides["target"].texts[first])
    return f"{opening} (±{100 * margin:.1f} points on a test set of this size){leads}."


def read_seeds(table: pd.DataFrame) -> str:
    """Of `seed_table`."""
    p, (first, second) = table["p (McNemar)"], table.columns[1:3]
    ahead = f"{first} is ahead of {second} with {(table[first] > table[second]).sum()} of {len(table)} seeds"
    return (
        f"{_on(table)}{ahead}. "
        f"The p-value runs from {p.min():.2g} to {p.max():.2g}, and is below 0.05 with {(p < 0.05).sum()} of them."
    )


def read_ranks(table: pd.DataFrame) -> str:
    """Of `cosine.summary`: the groups' medians."""
    medians = "; ".join(f"{value:+.1f} ({group})" for group, value in zip(table.group, table["median"], strict=True))
    move = f"from {' to '.join(table.attrs['models'])}"
    return f"{_on(table)}{move}, the median rank difference in percent of all pairs is {medians}."


def read_phases(table: pd.DataFrame) -> str:
    """Of `thesis.phases`: what each phase did to the target's accuracy."""
    if "accuracy" not in table:
        return f"{_on(table)}the target has no labels, so only the reconstruction can be scored."
    changes = 100 * _as_shown(table.set_index("phase").accuracy).diff().dropna()
    steps = ", ".join(f"phase {phase} by {change:+.1f}" for phase, change in changes.items())
    leaders = " and ".join(f"phase {phase}" for phase in changes.index[np.isclose(changes, changes.max())])
    best = f"the largest gain is in {leaders}" if changes.max() > 0 else "no phase gains"
    return f"{_on(table)}in this run {best}. In points, the target's accuracy is changed in {steps}."


def read_means(table: pd.DataFrame) -> str:
    """Of `benchmark.headline`: who leads and, if it has published figures, how that compares."""
    rivals = table[table.method != "target-labels"].sort_values("accuracy", ascending=False)
    rivals = rivals.set_index(rivals.method.map(lambda name: TITLES[name]))
    (best, top), *others = _as_shown(rivals.accuracy).items()
    gaps = "; ".join(f"{name} is {_points(value - top)} it" for name, value in others)
    said = f"{best} leads with {top:.1%}: {gaps}." if others else f"{best} scores {top:.1%}."
    if "published" in rivals and rivals.published.notna().any():
        published = rivals.published.dropna()
        short = published.index[rivals.accuracy[published.index] < published]
        reach = f"{', '.join(short)} fell short of" if short.size else "every method reaches"
        said += f" In the paper {published.idxmax()} leads. Here {reach} the published mean."
    return said


def _named(table: pd.DataFrame) -> pd.DataFrame:
    """A table of intervals, with its words as the index and the estimate in the column before `low`."""
    names = table.select_dtypes(exclude="number").agg(" ".join, axis=1)
    estimate = table.columns[table.columns.get_loc("low") - 1]
    return table[[estimate, "low", "high"]].set_axis(["estimate", "low", "high"], axis=1).set_index(names)


def read_intervals(table: pd.DataFrame) -> str:
    """Of differences with `low` and `high`: those whose interval leaves out zero."""
    rows = _named(readable(table))
    sides = {"above": rows.index[rows.low > 0], "below": rows.index[rows.high < 0]}
    said = [f"Clearly {side} zero: {'; '.join(names)}." for side, names in sides.items() if names.size]
    undecided = len(rows) - sum(map(len, sides.values()))
    return " ".join([*said, f"Of the {len(rows)} intervals, {undecided} cannot tell a gain from a loss."])


def read_claim(claim: str, table: pd.DataFrame, row: str) -> str:
    """Judge the `claim` that a difference is above zero, by the interval in the first row whose name holds `row`."""
    rows = _named(table)
    names = [name for name in rows.index if row in name]
    if not names:
        raise ValueError(f"No row is called {row!r}. There are: {'; '.join(rows.index)}.")
    estimate, low, high = rows.loc[names[0]]
    verdict = "holds" if low > 0 else "is contradicted" if high < 0 else "is not shown"
    return f"The claim that {claim} {verdict}: the difference is {estimate:+.3f} ({low:+.3f} to {high:+.3f})."


def standing(scores: pd.DataFrame, yours: str = "mine") -> str:
    """Of `wb.compare(...).scores`. To beat a baseline is to lead it in every run, and by a point on average."""
    runs = scores.pivot_table("accuracy", ["source", "target", "fold", "seed"], "method", sort=False)
    if yours not in runs or len(runs.columns) < 2:
        raise ValueError(f"The scores need a method called {yours!r} and a baseline. They have {list(runs.columns)}.")
    said = []
    for baseline in runs.columns.drop(yours):
        lead = runs[yours] - runs[baseline]  # a failed run is NaN, and no lead
        is_beaten = (lead > 0).all() and lead.mean() >= MARGIN - 1e-9
        said.append(
            f"{TITLES[baseline]} is {'beaten' if is_beaten else 'not beaten yet'}: "
            f"{yours} is {_points(lead.mean())} it, and ahead in {(lead > 0).sum()} of {len(lead)} runs."
        )
    return f"{', '.join(dict.fromkeys(scores.source + ' → ' + scores.target))}: {' '.join(said)}"
