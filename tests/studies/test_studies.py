"""The studies' tables and intervals, on made-up scores, and what their plans promise."""

import itertools
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from scripts import canary
from workbench.experiments.worker import Result
from workbench.results import stored
from workbench.studies import competent, controls, scale, thesis
from workbench.studies.reports import PRESETS, origin, stored_report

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


def test_the_networks_of_the_scale_study_are_compared_seed_by_seed():
    cells = itertools.product(scale.MODELS, ["goods", "twitter"], [2000, 10_000], range(3))
    scores = pd.DataFrame(cells, columns=["variant", "target", "pool_size", "seed"]).sample(frac=1, random_state=0)
    scores["auc"] = np.random.default_rng(0).uniform(0.6, 0.9, len(scores))
    part = scores.query("target == 'goods' and pool_size == 10_000").sort_values("seed")
    aan, baseline = (part.auc[part.variant == name].to_numpy() for name in ("AAN", scale.BASELINE))
    leads = scale.leads(scores).set_index(["AUC of", "target", "size"])
    assert agrees_with_scipy(leads.loc[f"AAN minus {scale.BASELINE}", "goods", "10,000 texts"], aan, baseline)
    curve = scale.curve(scores, "goods").query("model == 'AAN' and texts == 10_000")
    assert sorted(curve.AUC) == sorted(aan)


def test_the_started_networks_are_compared_seed_by_seed_on_the_largest_pools():
    cells = itertools.product(competent.MODELS, [1000, 4000], range(3))
    scores = pd.DataFrame(cells, columns=["variant", "pool_size", "seed"]).sample(frac=1, random_state=0)
    scores["auc"] = np.random.default_rng(0).uniform(0.6, 0.9, len(scores))
    kept, base = (
        scores[(scores.variant == name) & (scores.pool_size == 4000)].sort_values("seed").auc.to_numpy()
        for name in (competent.KEPT, competent.BASELINE)
    )
    row = competent.leads(scores).set_index("AUC of").loc[f"{competent.KEPT} minus {competent.BASELINE}"]
    assert agrees_with_scipy(row, kept, base)
    curve = competent.curve(scores).query("model == @competent.KEPT and pool_size == 4000")
    assert list(curve.gain) == pytest.approx(kept - base)


def made_up(decoder, source, run, wrong, setting="small"):
    """A result on 400 test texts, of which the first `wrong` are wrong."""
    job = {"variant": f"{setting}: {decoder}", "source": source, "target": "gadgets", "fold": run, "seed": run}
    predicted = ["b"] * wrong + ["a"] * (400 - wrong)
    return Result({"job": job}, pd.DataFrame({"label": "a", "predicted": predicted, "copy": range(400)}))


def test_the_decoders_are_compared_on_the_runs_that_both_finished():
    wrong = {("word2vec", "a"): 40, ("word2vec", "b"): 80, ("shuffled", "a"): 60, ("shuffled", "b"): 100}
    results = [made_up(*cell, run, count) for cell, count in wrong.items() for run in (0, 1)]
    unfinished = [made_up("word2vec", "a", 2, 0), made_up("shuffled", "a", 2, 400), made_up("word2vec", "b", 2, 0)]
    [row] = controls.contrasts(results + unfinished).to_dict("records")
    assert [row[name] for name in ("first", "second", "pairs", "runs")] == ["word2vec", "shuffled", 2, 2]
    assert [row["first's accuracy"], row["second's accuracy"]] == pytest.approx([0.85, 0.8])
    by_text = np.repeat([0.5, 0], [40, 360])  # both pairs have the same test texts
    expected = [0.05, *ttest_rel(by_text, 0 * by_text).confidence_interval()]
    assert [row["difference"], row["low"], row["high"]] == pytest.approx(expected, abs=2e-3)
    assert row["low"] <= expected[1] and expected[2] <= row["high"]  # it is adjusted for few disagreements


def test_the_curve_has_each_frozen_decoders_mean_at_each_number_of_pivots():
    wrong = {(100, "word2vec"): 40, (100, "shuffled"): 60, (500, "word2vec"): 80, (100, "learned"): 0}
    results = [
        made_up(decoder, "a", run, count + 8 * run, setting=f"{n_pivots} pivots")
        for (n_pivots, decoder), count in wrong.items()
        for run in (0, 1)
    ]
    curve = controls.curve(results).set_index(["n_pivots", "vectors"]).accuracy.to_dict()
    assert curve == pytest.approx({(100, "word2vec"): 0.89, (100, "shuffled"): 0.84, (500, "word2vec"): 0.79})


def test_the_frozen_decoders_differ_in_their_vectors_alone():
    settings = defaultdict(set)
    for job in PRESETS["controls"].plan(["ae-scl-sr"]):
        [model] = job.candidates()
        settings[job.variant.split(": ")[0], job.seed].add(repr(model.set_params(vectors=None).get_params()))
    assert len(settings) == 10 and all(len(own) == 1 for own in settings.values())


@pytest.mark.parametrize("preset", ["controls", "encoders", "encoder-size", "thesis-scale"])
def test_every_planned_job_is_stored(preset):
    cell = ["variant", "source", "target", "seed"]
    planned = {tuple(getattr(job, name) for name in cell) for job in PRESETS[preset].plan()}
    assert set(stored(preset)[cell].itertuples(index=False, name=None)) == planned


def test_the_stored_figures_are_still_those_of_the_code():
    now = canary.losses().set_index("method")["log loss"].to_dict()
    before = stored("canary", "losses").set_index("method")["log loss"].to_dict()
    assert now == pytest.approx(before, rel=canary.TOLERANCE), "A method has changed. Run `make results`."


def test_stored_scores_say_what_made_them():
    for preset in set(PRESETS) - {"quick"}:
        provenance = stored_report(preset).provenance
        sentence = origin(preset)
        assert provenance["commands"][0] in sentence and provenance["versions"][0]["workbench"] in sentence
        assert all(len(identity) == 32 for identity in provenance["code"].values()), preset
