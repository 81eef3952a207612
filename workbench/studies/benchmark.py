"""Tables 1 to 3 of Ziser & Reichart (2017), and the questions around them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench import progress
from workbench.analysis import cosine
from workbench.experiments.presets import BLOG_PAIRS, REVIEW_PAIRS
from workbench.methods import METHODS
from workbench.pair import Pair
from workbench.results import published

MARKS = {
    ("ae-scl-sr", "ae-scl"): "*",
    ("ae-scl-sr", "msda"): "+",
    ("ae-scl-sr", "msda-dan"): "⋄",
    ("ae-scl", "msda"): "‡",
    ("ae-scl", "msda-dan"): "⊙",
}
LEGEND = (
    "Better at p < 0.05 (McNemar) in every fold: † than No-DA; AE-SCL-SR than * AE-SCL, + mSDA, ⋄ mSDA-DAN; "
    "AE-SCL than ‡ mSDA, ⊙ mSDA-DAN. Blog is tested on its distinct texts."
)
TABLE_2_PAIRS = [
    *[("electronics", "books"), ("electronics", "dvd"), ("kitchen", "electronics"), ("kitchen", "dvd")],
    *[("dvd", "books"), ("books", "dvd"), ("dvd", "kitchen"), ("books", "kitchen")],
]


def in_order(methods: Sequence[str]) -> list[str]:
    return sorted(set(methods), key=lambda method: [*METHODS, method].index(method))


def pair_names(table: pd.DataFrame) -> pd.Series:
    return (table.source + " → " + table.target).str.replace("amazon/", "")


def pair_means(scores: pd.DataFrame, value: str = "accuracy") -> pd.DataFrame:
    """Pairs × methods, averaged over folds and seeds."""
    table = scores.pivot_table(value, ["source", "target"], "method")
    usual = [pair for pair in REVIEW_PAIRS + BLOG_PAIRS if pair in table.index]
    return table.loc[usual + [pair for pair in table.index if pair not in usual], in_order(table.columns)]


def table_1(scores: pd.DataFrame, comparisons: pd.DataFrame) -> pd.DataFrame:
    """Accuracy with the paper's marks (see `LEGEND`). Blog stands twice: on all rows, and on distinct texts."""
    better = comparisons[comparisons.significant] if len(comparisons) else comparisons
    found = {(row.source, row.target, row.first, row.second) for row in better.itertuples()}

    def cell(pair: tuple[str, str], method: str, value: float) -> str:
        marks = {(method, "no-da"): "†"} | MARKS
        earned = [mark for rivals, mark in marks.items() if rivals[0] == method and (*pair, *rivals) in found]
        return "" if np.isnan(value) else f"{value:.3f}{''.join(earned)}"

    rows = {}
    blog = scores.target == "blog"
    for part, value, note in [
        (~blog, "accuracy", ""),
        (blog, "accuracy", ", all rows"),
        (blog, "distinct accuracy", ", distinct"),
    ]:
        if part.any():
            means = pair_means(scores[part], value)
            for pair, values in means.iterrows():
                tested = pair if note != ", all rows" else ("", "")
                rows[" → ".join(pair) + note] = {method: cell(tested, method, v) for method, v in values.items()}
            rows[f"mean of {len(means)}{note}"] = {m: cell(("", ""), m, v) for m, v in means.mean(skipna=False).items()}
    return pd.DataFrame(rows).T.fillna("").rename_axis("pair").reset_index()


def against_published(scores: pd.DataFrame) -> pd.DataFrame:
    """Our mean and its spread over folds beside the paper's figure, for each method and pair that it has."""
    ours = scores.groupby(["method", "source", "target"]).accuracy.agg(ours="mean", low="min", high="max").reset_index()
    table = ours.merge(published("ziser-reichart").rename(columns={"accuracy": "published"}))
    return table.assign(pair=pair_names(table))


def headline(scores: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean over the pairs, Blog apart, with its interval, the paper's mean there, and its cost."""
    scores = scores[scores.target != "blog"]
    table = pair_means(scores).mean().rename("accuracy").to_frame()
    table = table.join(intervals[intervals.source == "all"].set_index("method")[["low", "high"]])
    table["published"] = against_published(scores).groupby("method").published.mean()
    table["seconds"] = scores.groupby("method").seconds.median()
    return table.rename_axis("method").reset_index()


def gains(scores: pd.DataFrame, method: str, baseline: str = "no-da") -> pd.DataFrame:
    """Points of accuracy gained, for each source and target."""
    means = pair_means(scores)
    return (100 * (means[method] - means[baseline])).rename("gain").reset_index()


def table_2(pairs: Sequence[tuple[str, str]] = TABLE_2_PAIRS) -> pd.DataFrame:
    """For each setup, on its first fold: one example pair, and the median over all pairs and over the two controls."""
    rows = []
    for done, names in enumerate(pairs):
        progress.announce("Table 2", done, len(pairs))
        table = cosine.compare(Pair(*names))
        medians = cosine.summary(table).set_index("group")["median"].add_prefix("median %: ")
        rows.append({"pair": " → ".join(names), **cosine.examples(table).iloc[0, :5], **medians})
    return pd.DataFrame(rows)


def table_3(
    comparisons: pd.DataFrame, rivals: Sequence[str] = ("ae-scl", "msda"), method: str = "ae-scl-sr"
) -> pd.DataFrame:
    """By class, the texts of all review pairs that only one of two methods gets right, averaged over folds."""
    reviews = comparisons[comparisons.target != "blog"]
    totals = reviews.groupby(["first", "second"])[list(reviews.filter(regex="^wins: |^texts$"))].sum()
    rows = [
        (f"{method} and {rival}", key[0], name.removeprefix("wins: "), round(wins), 100 * wins / totals.texts[key])
        for rival in rivals
        for key in ((method, rival), (rival, method))
        if key in totals.index
        for name, wins in totals.loc[key].drop("texts").items()
    ]
    return pd.DataFrame(rows, columns=["comparison", "only right", "class", "texts", "percent"])


def table_3_by_pool(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Table 3, in percent, for each share of positives in the pools."""
    parts = {f"{share:.0%} positive": table_3(part) for share, part in comparisons.groupby("target_share")}
    table = pd.concat(parts, names=["pools"]).reset_index()
    return table.pivot_table("percent", ["pools", "comparison", "only right"], "class", sort=False).reset_index()


def gain_curve(scores: pd.DataFrame, setting: str, baseline: pd.DataFrame) -> pd.DataFrame:
    """Points gained over the `baseline` run's No-DA on the same pair and fold, against a column or a variant."""
    if setting not in scores:
        scores = scores.assign(**{setting: scores.variant.str.extract(rf"{setting}=(\d+)")[0].astype(float)})
    unadapted = baseline[baseline.method == "no-da"].groupby(["source", "target", "fold"]).accuracy.mean()
    table = scores[scores.method != "no-da"].dropna(subset=setting)
    table = table.join(unadapted.rename("no-da"), on=["source", "target", "fold"])
    return table.assign(gain=100 * (table.accuracy - table["no-da"]))[["method", "source", "target", setting, "gain"]]
