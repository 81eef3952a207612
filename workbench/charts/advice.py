"""The advice's ranges beside the truth, and the label loop's curves."""

import altair as alt
import pandas as pd

from workbench.charts.basic import ROW, lines
from workbench.charts.theme import WIDTH, Chart, colour, finish


def label_curves(curves: pd.DataFrame, measure: str = "accuracy") -> Chart:
    """Of `simulate_labels`. Several pairs are averaged first, so the band is the seeds' standard error."""
    pairs = (
        f"Mean of {len(curves.groupby(['source', 'target']))} pairs" if "source" in curves else curves.attrs.get("pair")
    )
    means = curves.groupby(["strategy", "seed", "labels"], sort=False)[measure].mean().reset_index()
    seeds = curves.seed.nunique()
    note = f"{pairs or 'Simulated'}; " + (f"mean and standard error over {seeds} seeds" if seeds > 1 else "one seed")
    axes = "labeled target texts", f"target {measure}"
    return lines(means, "labels", measure, "strategy", "What target labels are worth", note, axes)


def advice_ranges(ranges: pd.DataFrame) -> Chart:
    """For each pair, the range that the advice gave with no labels, and a dot at the true accuracy."""
    table = ranges.assign(pair=ranges.source + " → " + ranges.target)
    base = alt.Chart(table).encode(alt.Y("pair:N", sort=None, title=None))
    x = alt.X("low:Q", title="target accuracy", scale=alt.Scale(zero=False))
    bars = base.mark_rule(strokeWidth=6, opacity=0.6).encode(x, alt.X2("high:Q"), colour("family", table.family))
    truth = base.mark_circle(color="black", size=50, opacity=1).encode(x="accuracy:Q")
    chart = alt.layer(bars, truth).properties(width=WIDTH, height=ROW * len(table))
    return finish(chart, "The advice's range, and the truth", "Each range was calibrated without its family of tasks")
