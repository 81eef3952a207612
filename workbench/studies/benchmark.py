"""Ziser & Reichart (2017): its experiments, Tables 1 to 3, and further studies on the same pairs."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench import progress
from workbench.aliases import recorded
from workbench.analysis import cosine
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.experiments import scores as scoring
from workbench.experiments.jobs import CEILING
from workbench.experiments.plans import Block, Study, Tables, grid, means, variants
from workbench.experiments.worker import Result
from workbench.export.tables import shown
from workbench.features.folds import N_FOLDS
from workbench.methods import METHODS
from workbench.pair.pair import Pair
from workbench.results import published

REVIEW_PAIRS = list(itertools.permutations(REVIEW_DOMAINS, 2))
BLOG_PAIRS = [(source, "blog") for source in REVIEW_DOMAINS]
RING = [("books", "kitchen"), ("kitchen", "dvd"), ("dvd", "electronics"), ("electronics", "books")]
PAPER_METHODS = ["no-da", "scl-mi", "msda", "msda-dan", "ae-scl", "ae-scl-sr"]

MARKS = {
    ("ae-scl-sr", "ae-scl"): "*",
    ("ae-scl-sr", "msda"): "+",
    ("ae-scl-sr", "msda-dan"): "⋄",
    ("ae-scl", "msda"): "‡",
    ("ae-scl", "msda-dan"): "⊙",
}
LEGEND = (
    "A mark means significantly better in every fold (McNemar, p < 0.05). † beats No-DA. On AE-SCL-SR, * beats AE-SCL, "
    "+ mSDA and ⋄ mSDA-DAN. On AE-SCL, ‡ beats mSDA and ⊙ mSDA-DAN. Blog is tested on its distinct texts."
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
    wins = {(row.source, row.target, row.first, row.second) for row in better.itertuples()}

    def cell(pair: tuple[str, str], method: str, value: float) -> str:
        marks = {(method, "no-da"): "†"} | MARKS
        earned = [mark for rivals, mark in marks.items() if rivals[0] == method and (*pair, *rivals) in wins]
        return shown(value) + "".join(earned)

    rows = {}
    blog = scores.target == "blog"
    for part, value, note in [
        (~blog, "accuracy", ""),
        (blog, "accuracy", ", all rows"),
        (blog, "distinct accuracy", ", distinct"),
    ]:
        if part.any():
            by_pair = pair_means(scores[part], value)
            for pair, values in by_pair.iterrows():
                tested = pair if note != ", all rows" else ("", "")
                rows[" → ".join(pair) + note] = {method: cell(tested, method, v) for method, v in values.items()}
            rows[f"mean of {len(by_pair)}{note}"] = {
                m: cell(("", ""), m, v) for m, v in by_pair.mean(skipna=False).items()
            }
    table = pd.DataFrame(rows).T.fillna("").rename_axis("pair").reset_index()
    return recorded(table, about="Table 1: target accuracy on each pair", legend=LEGEND)


def against_published(scores: pd.DataFrame) -> pd.DataFrame:
    """Our mean and its spread over folds beside the paper's figure, for each method and pair that it has."""
    ours = scores.groupby(["method", "source", "target"]).accuracy.agg(ours="mean", low="min", high="max").reset_index()
    table = ours.merge(published("ziser-reichart").rename(columns={"accuracy": "published"}))
    return table.assign(pair=pair_names(table))


def beside_the_paper(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 1 with a row for each `pair`. Each cell has our mean accuracy, and the paper's in brackets."""
    table = against_published(scores)
    table["both"] = table.ours.map(shown) + table.published.map(" ({:.3f})".format)
    cells = table.pivot(index="pair", columns="method", values="both")
    cells = cells[in_order(cells.columns)].rename_axis(columns=None).reset_index()
    cells.attrs["about"] = "Our accuracy, with that of Ziser & Reichart's Table 1 in brackets (stored scores)"
    return cells


def full_grids(full: pd.DataFrame, small: pd.DataFrame) -> pd.DataFrame:
    """Each `method`'s mean accuracy with the `full grid` and the `small grid`, on the runs that both have."""
    both = full.merge(small, on=["method", "source", "target", "fold"], suffixes=(" full", " small"))
    means = both.groupby("method")[["accuracy full", "accuracy small"]].mean()
    table = means.set_axis(["full grid", "small grid"], axis=1).sort_values("full grid").reset_index()
    return recorded(table, about="Mean accuracy with the paper's grid of settings, and with a small one")


def headline(scores: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean over the pairs, Blog apart, with its interval, the paper's mean there, and its cost."""
    scores = scores[scores.target != "blog"]
    table = pair_means(scores).mean().rename("accuracy").to_frame()
    table = table.join(intervals[intervals.source == "all"].set_index("method")[["low", "high"]])
    table["published"] = against_published(scores).groupby("method").published.mean()
    table["seconds"] = scores.groupby("method").seconds.median()
    return recorded(table.rename_axis("method").reset_index(), about="Mean target accuracy over the review pairs")


def gains(scores: pd.DataFrame, method: str, baseline: str = "no-da") -> pd.DataFrame:
    """Points of accuracy gained, for each source and target."""
    by_pair = pair_means(scores)
    return (100 * (by_pair[method] - by_pair[baseline])).rename("gain").reset_index()


def table_2(pairs: Sequence[tuple[str, str]] = TABLE_2_PAIRS) -> pd.DataFrame:
    """For each setup, on its first fold: one example pair, and the median over all pairs and over the two controls."""
    rows = []
    for done, names in enumerate(pairs):
        progress.announce("Table 2", done, len(pairs))
        table = cosine.cosine_pairs(Pair(*names))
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
    table = pd.DataFrame(rows, columns=["comparison", "only right", "class", "texts", "percent"])
    return recorded(table, about="Table 3: the texts that only one of two methods gets right, by class")


def table_3_by_pool(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Table 3, in percent, for each share of positives in the pools."""
    parts = {f"{share:.0%} positive": table_3(part) for share, part in comparisons.groupby("target_share")}
    table = pd.concat(parts, names=["pools"]).reset_index()
    table = table.pivot_table("percent", ["pools", "comparison", "only right"], "class", sort=False).reset_index()
    return recorded(table, about="Table 3 in percent of the texts, by the share of positives in the pools")


def gain_curve(scores: pd.DataFrame, setting: str, baseline: pd.DataFrame) -> pd.DataFrame:
    """Points gained over the `baseline` run's No-DA on the same pair and fold, against a column or a variant."""
    if setting not in scores:
        scores = scores.assign(**{setting: scores.variant.str.extract(rf"{setting}=(\d+)")[0].astype(float)})
    unadapted = baseline[baseline.method == "no-da"].groupby(["source", "target", "fold"]).accuracy.mean()
    table = scores[scores.method != "no-da"].dropna(subset=setting)
    table = table.join(unadapted.rename("no-da"), on=["source", "target", "fold"])
    return table.assign(gain=100 * (table.accuracy - table["no-da"]))[["method", "source", "target", setting, "gain"]]


def _compared(results: list[Result]) -> Tables:
    return {"comparisons": scoring.comparisons(results)}


def _tested(results: list[Result]) -> Tables:
    return _compared(results) | {"intervals": scoring.intervals(results)}


def _paper_tables(data: Tables) -> Tables:
    scores = data["scores"]
    comparisons = data.get("comparisons", pd.DataFrame())
    tables = {
        "Table 1": table_1(scores, comparisons),
        "Beside the paper": against_published(scores)[["method", "pair", "ours", "published"]],
    }
    if (scores.target != "blog").any():
        tables["Means"] = headline(scores, data["intervals"])
    about = "Table 2: texts with similar pivots, and how much closer AE-SCL-SR ranks them than AE-SCL does"
    tables["Table 2"] = recorded(data.get("cosine-pairs", pd.DataFrame()), about=about)
    return tables | {"Table 3": table_3(comparisons) if len(comparisons) else comparisons}


_TABLE_1 = Block(["tfidf", *PAPER_METHODS, CEILING], REVIEW_PAIRS + BLOG_PAIRS, range(N_FOLDS))
_AUTOENCODERS = ["ae-scl", "ae-scl-sr"]
_BEYOND = ["pivot-profiles", "self-training"]
_STANDARD = {
    **dict.fromkeys(_AUTOENCODERS, grid(n_pivots=[100, 300])),
    "scl-mi": grid(dim=[50, 100], scale=[5.0, 10.0]),
    "msda": grid(n_layers=[1, 3]),
    "msda-dan": grid(adaptation=[0.01, 0.1]),
}
_PAPER = {
    **dict.fromkeys(_AUTOENCODERS, grid(n_pivots=[100, 200, 300, 400, 500], dim=[100, 300, 500])),
    "scl-mi": grid(n_pivots=[1000], dim=[50, 100, 150], scale=[5.0, 10.0]),
    # The deepest stack first: the others then come from the cache.
    "msda": grid(n_reconstructed=[500, 1000, 2000, 5000, 10000], noise=[0.1, 0.2, 0.3, 0.4, 0.5], n_layers=[5, 3, 1]),
    "msda-dan": grid(adaptation=np.logspace(-2, 0, 9).round(4).tolist(), hidden=[50, 100, 200]),
}


def _pools(size: int, share: float) -> dict[str, object]:
    return {"pool_size": size, "source_share": share, "target_share": share}


STUDIES = {
    "quick": Study([replace(_TABLE_1, pairs=RING[::2], folds=[0])], _paper_tables, _tested),
    "standard": Study([replace(_TABLE_1, grids=_STANDARD)], _paper_tables, _tested),
    "paper": Study([replace(_TABLE_1, grids=_PAPER)], _paper_tables, _tested),
    "defaults": Study(
        [Block(["no-da", "tfidf", "scl-mi", *_AUTOENCODERS, *_BEYOND], REVIEW_PAIRS, range(N_FOLDS))],
        _paper_tables,
        _tested,
    ),
    "sensitivity": Study(
        variants(Block(_AUTOENCODERS, RING[::2]), grid(n_pivots=[25, 100, 300, 500]) + grid(dim=[25, 100, 300]))
    ),
    "pool-size": Study(
        [
            Block(["no-da", "tfidf", *_AUTOENCODERS, *_BEYOND], RING, conditions={"pool_size": size})
            for size in (250, 1000, 2000, 4000)
        ],
        means,
        _compared,
    ),
    "positive-pool": Study(
        [Block(["msda", *_AUTOENCODERS], RING, conditions=_pools(3000, share)) for share in (0.5, 0.85)],
        means,
        _compared,
    ),
    "beyond": Study(
        [Block(["pretrained", "pretrained-self-training"], REVIEW_PAIRS, range(N_FOLDS))],
        _paper_tables,
        _tested,
    ),
    "small-pool": Study(
        [Block(["no-da", "tfidf", "ae-scl-sr", *_BEYOND], REVIEW_PAIRS, conditions=_pools(2000, 0.85))],
        _paper_tables,
        _tested,
    ),
    "target-labels": Study(
        [
            Block(["tfidf", "self-training"], RING[::2], conditions={"target_labels": count})
            for count in (0, 50, 200, 800)
        ]
    ),
    "multi-source": Study(
        [
            Block(
                ["tfidf", "self-training"], [("+".join(s for s in REVIEW_DOMAINS if s != t), t) for t in REVIEW_DOMAINS]
            )
        ],
        _paper_tables,
        _tested,
    ),
}
WITH_TABLE_2 = [name for name, study in STUDIES.items() if study.tables is _paper_tables]
