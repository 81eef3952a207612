"""The user's own experiment, and what a run remembers."""

import itertools
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SYNTHETIC
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from statsmodels.stats.contingency_tables import mcnemar

import workbench as wb
from workbench.analysis.significance import Runs, accuracy_interval, difference_over_runs, paired_difference
from workbench.experiments import executors
from workbench.experiments.worker import work

PAIRS = [SYNTHETIC, SYNTHETIC[::-1]]
CELL = """
from sklearn.base import BaseEstimator, ClassifierMixin
class Word(ClassifierMixin, BaseEstimator):
    def fit(self, texts, labels):
        return self
    def predict(self, texts):
        return ["positive" if WORD in text else "negative" for text in texts]
"""


def notebook_model(word):
    exec(CELL, names := {"__name__": "__main__", "WORD": word})
    return names["Word"]()


@pytest.fixture
def fits(home, monkeypatch):
    """Jobs run in this process, and are listed."""
    from concurrent.futures import ThreadPoolExecutor
    from contextlib import nullcontext

    def submit(job, *more):
        done.append(job)
        return pool.submit(work, job, *more)

    done, pool = [], ThreadPoolExecutor(1)
    monkeypatch.setattr(executors, "local", lambda workers: nullcontext(executors.Executor(submit, 1)))
    return done


def test_a_pipeline_and_a_notebooks_class_run_in_workers_and_end_in_a_table(home, tmp_path):
    svm = make_pipeline(TfidfVectorizer(), LinearSVC())
    result = wb.compare({"a_word": notebook_model("great"), "svm": svm}, PAIRS, [0, 1], [0, 2], workers=1)
    assert len(result.scores) == 16 and set(result.scores.method) == {"a_word", "svm"}
    pair = wb.Pair(*PAIRS[1], fold=2)
    own = result.scores.query("method == 'svm' and fold == 2 and seed == 0 and source == @pair.source.name")
    assert own.accuracy.item() == svm.fit(*pair.training).score(pair.target.texts, pair.target.labels)
    assert result.table.svm.str.endswith("†").all() and result.against("svm").table.a_word.str.endswith("‡").all()
    assert r"a\_word" in result.latex and "seeds [0, 1]" in result.latex
    titles = [table.attrs["about"] for table in (result.scores, result.accuracies, result.differences, result.table)]
    assert all(title.endswith("2 source → target pairs") for title in [*titles, " ".join(result.chart.title.text)])
    result.save(tmp_path / "out")
    made = json.loads((tmp_path / "out" / "provenance.json").read_text())
    assert (made["seeds"], made["folds"], len(made["pairs"])) == ([0, 1], [0, 2], 2)
    assert "wb.compare(" in made["commands"][0]
    assert (tmp_path / "out" / "chart.pdf").read_bytes().startswith(b"%PDF")


def test_it_resumes_and_fits_again_only_what_was_edited(fits):
    def accuracy(word, seeds):
        result = wb.compare({"mine": notebook_model(word), "usual": "no-da"}, PAIRS[:1], seeds)
        return result.scores.query("method == 'mine'").accuracy.iloc[0]

    first = accuracy("great", [0])
    assert accuracy("great", [0, 1]) == first and len(fits) == 4
    assert accuracy("sturdy", [0]) != first and len(fits) == 5
    assert accuracy("great", [0]) == first and len(fits) == 5


def test_every_seed_reaches_the_model_and_the_provenance(fits):
    result = wb.compare({"mine": wb.AESCL(n_pivots=5, dim=4)}, PAIRS[:1], seeds=[0, 1])
    assert result.provenance["parameters"]["mine"]["random_state"] == [0, 1] and result.scores.auc.nunique() == 2


def test_a_failed_fit_leaves_its_cells_empty(fits):
    with pytest.warns(UserWarning, match="9999 pivots"):
        result = wb.compare({"usual": "no-da", "greedy": wb.AESCL(n_pivots=9999)}, PAIRS[:1])
    assert result.table.greedy.tolist() == [""] and result.differences.empty


def test_with_one_run_the_paired_test_is_the_exact_one(fits):
    pair = wb.Pair(*SYNTHETIC, fold=3)
    result = wb.compare({"usual": "no-da", "other": "tfidf"}, [pair])
    counts = pd.crosstab(pair.correct("tfidf"), pair.correct("no-da"))
    assert result.differences.p.iloc[0] == pytest.approx(mcnemar(counts, exact=True).pvalue)
    assert set(result.scores.fold) == {3}


def test_labels_match_by_value_whatever_their_type(fits, domains):
    source, target = (replace(side, labels=[int(label == "positive") for label in side.labels]) for side in domains)
    floats = replace(source, labels=list(map(float, source.labels)))
    assert wb.compare({"usual": "no-da"}, [wb.Pair(floats, target)]).scores.accuracy.item() > 0.6


def test_the_interval_covers_the_luck_of_texts_and_of_seeds():
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        easy = rng.random(200)
        first = rng.random((4, 200)) < 0.6 + 0.2 * easy + rng.normal(0, 0.03, (4, 1)) + 0.02
        second = rng.random((4, 200)) < 0.8 - 0.2 * easy
        _, low, high, _ = difference_over_runs([Runs("target", first - second.astype(float), np.arange(200))])
        held.append(low < 0.02 < high)
    assert 0.93 < np.mean(held) < 0.999


@pytest.mark.parametrize(("size", "accuracy"), [(20, 0.7), (20, 0.99), (60, 0.95), (200, 0.995)])
def test_small_test_sets_and_near_perfect_models_get_honest_intervals(size, accuracy):
    """Exactly, over every outcome: intervals cover, and a true tie is marked at most 5% of the time."""
    right = np.arange(size + 1)
    intervals = [accuracy_interval(np.arange(size) < count) for count in right]
    covered = [one.low <= accuracy <= one.high for one in intervals]
    assert stats.binom.pmf(right, size, accuracy) @ covered >= 0.95 and intervals[-1].low < 1

    disagree = accuracy * (1 - accuracy)
    marked = 0
    for wins, losses in itertools.product(range(min(size // 2, 14) + 1), repeat=2):
        difference = paired_difference(np.arange(size) < wins, np.arange(size)[::-1] < losses)
        assert (difference.p < 0.05) == (not difference.low <= 0 <= difference.high)
        chance = stats.multinomial.pmf(
            [wins, losses, size - wins - losses], size, [disagree, disagree, 1 - 2 * disagree]
        )
        marked += chance * (difference.p < 0.05)
    assert marked <= 0.05


def test_a_sweep_has_a_column_for_each_parameter_and_warns_of_tuning(fits):
    result = wb.sweep(wb.NoDA(), {"C": [0.01, 1.0], "min_df": [2, 40]}, PAIRS[:1], seeds=[0])
    pair = wb.Pair(*SYNTHETIC)
    assert (
        result.scores.query("C == 1 and min_df == 40").accuracy.item() == pair.correct(wb.NoDA(C=1.0, min_df=40)).mean()
    )
    assert len(result.curve) == 4 and result.curve.eval("low < accuracy < high").all()
    assert "tuning on the test set" in str(result) and "tuning on the test set" in str(result.chart.to_dict())


def test_a_report_is_of_the_data_that_was_last_run(fits, domains):
    def accuracy(domain):
        wb.keep_domain(domain)
        wb.run(methods=["no-da"], pairs=[(SYNTHETIC[0], "mine")], folds=[0])
        return wb.report("quick").scores.accuracy.item()

    first = replace(domains[1], name="mine")
    scores = [accuracy(domain) for domain in (first, replace(first, labels=first.labels[::-1]), first)]
    assert scores[0] == scores[2] == pytest.approx(1 - scores[1]) and len(fits) == 2


def test_a_result_of_unknown_code_is_computed_again(fits, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-1", tmp_path / "run")
    run = wb.run(methods=["no-da"], pairs=[SYNTHETIC], folds=[0], name=folder)
    assert len(fits) == len(run.given) == len(wb.report(folder).scores) == 1
