"""Figures of the texts that one model gains over another, and of the words behind a prediction."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from workbench.charts.basic import ROW, bars, titled
from workbench.charts.theme import WIDTH, colour, finish, in_order


def class_gains(table: pd.DataFrame, where: object) -> Any:
    table = titled(table)
    models, classes = list(dict.fromkeys(table["only right"])), in_order(table["class"])
    chart = alt.Chart(table, width=WIDTH, height=ROW * (len(table) + len(classes))).mark_bar()
    chart = chart.encode(
        alt.X("percent:Q", title="% of all distinct test texts", axis=alt.Axis(tickCount=5)),
        alt.Y("class:N", sort=classes, title=None),
        alt.YOffset("only right:N", sort=models),
        colour("only right", models),
    )
    return finish(chart, f"Texts that only one of two models gets right, by class, {where}")


def word_effects(table: pd.DataFrame) -> Any:
    table, verdict = table.assign(pull=np.where(table.effect > 0, "for it", "against it")), table.attrs["verdict"]
    axis = f"{table.attrs.get('unit', 'log-odds')} lost without the word"
    return bars(table, "word", "effect", "pull", verdict, axis, width=260)
