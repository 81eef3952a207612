"""Figures of the texts that one model gains over another."""

import altair as alt
import pandas as pd

from workbench.charts.basic import ROW, titled
from workbench.charts.theme import WIDTH, Chart, colour, finish, in_order


def class_gains(table: pd.DataFrame, where: object) -> Chart:
    """Of `wb.class_gains`: a bar for each class and model. `where` names the pair or pairs in the title."""
    table = titled(table)
    models = list(dict.fromkeys(table["only right"]))
    classes = in_order(table["class"])
    chart = alt.Chart(table, width=WIDTH, height=ROW * (len(table) + len(classes))).mark_bar()
    chart = chart.encode(
        alt.X("percent:Q", title="% of all distinct test texts", axis=alt.Axis(tickCount=5)),
        alt.Y("class:N", sort=classes, title=None),
        alt.YOffset("only right:N", sort=models),
        colour("only right", models),
    )
    return finish(chart, f"Texts that only one of two models gets right, by class, {where}")
