"""The thesis' tables and intervals, on made-up scores."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from workbench.studies import thesis

METHODS = ["source-only", "dann", thesis.OURS]


@pytest.fixture
def scores():
    cells = itertools.product(METHODS, ["amazon"], ["twitter", "yahoo"], [np.nan, 0.9], range(3))
    table = pd.DataFrame(cells, columns=["method", "source", "target", "target_share", "seed"])
    measures = ["auc", *(f"auc after phase {phase}" for phase in range(2, 6))]
    table[measures] = np.random.default_rng(0).uniform(0.6, 0.9, (len(table), len(measures)))
    return table.sample(frac=1, random_state=0)


def by_seed(scores, method, measure="auc"):
    return scores[scores.method == method].groupby("seed")[measure].mean()


def agrees_with_scipy(row, first, second):
    expected = [(first - second).mean(), *ttest_rel(first, second).confidence_interval()]
    return np.allclose(row[["difference", "low", "high"]].to_numpy(float), expected)


def test_paired_differences_equal_a_paired_t_test(scores):
    table, balanced = thesis.paired_differences(scores).set_index(["pool", "task"]), scores[scores.target_share.isna()]
    for task, part in {"amazon → twitter": balanced.query("target == 'twitter'"), "mean of 2": balanced}.items():
        assert agrees_with_scipy(table.loc["balanced", task], by_seed(part, thesis.OURS), by_seed(part, "source-only"))


def test_rivals_and_phases_are_compared_on_the_same_seeds(scores):
    part = scores.dropna(subset="target_share")
    row = thesis.against_rivals(scores).set_index("AUC of").loc[f"{thesis.OURS} minus dann, unbalanced tasks"]
    assert agrees_with_scipy(row, by_seed(part, thesis.OURS), by_seed(part, "dann"))
    row = thesis.phase_gains(scores).set_index("AUC of").loc["phase 5 minus phase 4, unbalanced tasks"]
    assert agrees_with_scipy(row, *(by_seed(part, thesis.OURS, f"auc after phase {phase}") for phase in (5, 4)))


def test_shift_losses_are_against_the_balanced_pool(scores):
    scores = scores.fillna(0.5)
    row = thesis.shift_losses(scores[scores.target == "yahoo"]).iloc[1]
    assert row["AUC of"] == "dann at 90% positive minus at 50%"
    sides = (scores[(scores.target == "yahoo") & (scores.target_share == share)] for share in (0.9, 0.5))
    assert agrees_with_scipy(row, *(by_seed(side, "dann") for side in sides))


def test_the_auc_table_has_the_mean_its_error_and_the_thesis_row(scores):
    table = thesis.auc_table(scores).set_index(["task", "from"]).loc["amazon → twitter"]
    runs = scores.query("target == 'twitter' and method == 'dann' and target_share.isna()").auc.to_numpy()
    assert table.dann.to_dict() == {
        "ours": f"{runs.mean():.3f} ± {runs.std(ddof=1) / 3**0.5:.3f}",
        "thesis": "0.734 ± 0.006",
    }
