"""Bar charts of pivots and other words."""

import pandas as pd

from workbench.charts.basic import bars
from workbench.charts.theme import Chart


def _origin(table: pd.DataFrame) -> str:
    return table.attrs.get("about") or table.attrs.get("pair", "")


def pivots(table: pd.DataFrame, pair: object) -> Chart:
    """Of `wb.pivot_table`: each pivot's mutual information, coloured by its class. `pair` is for the title."""
    title, axis = f"The pivots of {pair}", "mutual information (nats)"
    origin = _origin(table).removesuffix(f", {pair}")
    return bars(table, "n-gram", "mutual information", "leans", title, axis, subtitle=origin)


def predictors(table: pd.DataFrame, pivot: str) -> Chart:
    """Of `pivots.predictors`: each domain's own words that predict a `pivot`."""
    title = f"Each domain's own words that predict “{pivot}”"
    return bars(table, "n-gram", "weight", "domain", title, "rise in its logit", subtitle=_origin(table))


def polar_words(table: pd.DataFrame, title: str) -> Chart:
    """Of a table whose first two columns are words and their weights, and that has a column `leans`."""
    return bars(table, table.columns[0], table.columns[1], "leans", title, subtitle=_origin(table))
