"""The user's own experiment, and what a run remembers."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import SYNTHETIC
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench.analysis.significance import mean_over_runs
from workbench.experiments import runner
from workbench.experiments.jobs import evaluate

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
        return pool.submit(evaluate, job, *more)

    done, pool = [], ThreadPoolExecutor(1)
    monkeypatch.setattr(runner, "_local", lambda workers: nullcontext((submit, 1)))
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


def test_with_one_run_the_paired_interval_is_the_t_tests(fits):
    pair = wb.Pair(*SYNTHETIC)
    row = wb.compare({"usual": "no-da", "other": "tfidf"}, [pair]).differences.iloc[0]
    test = stats.ttest_rel(pair.correct("tfidf").astype(float), pair.correct("no-da").astype(float))
    np.testing.assert_allclose([row.low, row.high], test.confidence_interval(), atol=1e-3)


def test_the_interval_covers_the_luck_of_texts_and_of_seeds():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        values = 0.02 + rng.normal(0, 0.3, (1, 200)) + rng.normal(0, 0.03, (4, 1)) + rng.normal(0, 0.2, (4, 200))
        _, low, high, _ = mean_over_runs([("target", values, np.arange(200))])
        held.append(low < 0.02 < high)
    assert 0.92 < np.mean(held) < 0.99


def test_a_report_is_of_the_data_that_was_last_run(fits, domains):
    def accuracy(domain):
        wb.keep_domain(domain)
        wb.run(methods=["no-da"], pairs=[(SYNTHETIC[0], "mine")], folds=[0])
        return wb.report("quick").scores.accuracy.item()

    first = replace(domains[1], name="mine")
    scores = [accuracy(domain) for domain in (first, replace(first, labels=first.labels[::-1]), first)]
    assert scores[0] == scores[2] == pytest.approx(1 - scores[1]) and len(fits) == 2


def test_a_run_of_format_1_resumes_although_methods_have_new_fields(fits, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-1", tmp_path / "run")
    run = wb.run(methods=["no-da"], pairs=[SYNTHETIC], folds=[0], name=folder)
    assert fits == [] and len(run.given) == 1
