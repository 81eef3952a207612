"""Bar charts of pivots and other words."""

from typing import Any

import pandas as pd

from workbench.charts.basic import bars


def _origin(table: pd.DataFrame) -> str:
    return table.attrs.get("about") or table.attrs.get("pair", "")


def pivots(table: pd.DataFrame, pair: object) -> Any:
    title, axis = f"The pivots of {pair}", "mutual information (nats)"
    origin = _origin(table).removesuffix(f", {pair}")
    return bars(table, "n-gram", "mutual information", "leans", title, axis, subtitle=origin)


def predictors(table: pd.DataFrame, pivot: str) -> Any:
    title = f"Each domain's own words that predict “{pivot}”"
    return bars(table, "n-gram", "weight", "domain", title, "rise in its logit", subtitle=_origin(table))


def polar_words(table: pd.DataFrame, title: str) -> Any:
    return bars(table, table.columns[0], table.columns[1], "leans", title, subtitle=_origin(table))
