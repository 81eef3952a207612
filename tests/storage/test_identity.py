"""The one rule: whatever is edited, a result that is reused equals a fresh one."""

import os
import shutil
import stat
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline

import workbench as wb
from workbench.storage.cache import stage
from workbench.storage.folders import PACKAGE
from workbench.storage.identity import fingerprint
from workbench.storage.writing import write_atomically

CLASS = """
from sklearn.base import BaseEstimator, ClassifierMixin
import numpy as np
def helper(number):
    return number * {factor}
class Model(ClassifierMixin, BaseEstimator):
    def __init__(self, value, words):
        self.value, self.words = value, words
    def fit(self, texts, labels):
        self.answer_ = repr([helper(2), self.value, open(self.words).read(), texts[0]])
        return self
    def predict(self, texts):
        return np.array([self.answer_] * len(texts))
"""
EDITS = st.tuples(st.sampled_from([1, 1.0, True, "1", 2, (1,), [1]]), *[st.sampled_from([1, 2])] * 3)


@stage
def answer_of(model, texts):
    return model.fit(texts, None).answer_


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(EDITS, min_size=2, max_size=6))
@example([(1, 1, 1, 1), (1.0, 1, 1, 1), (1, 2, 1, 1), (1, 1, 2, 1), (1, 1, 1, 2)])
def test_after_any_edit_of_a_parameter_the_code_a_file_or_the_data_reuse_equals_fresh(tmp_path_factory, domains, edits):
    words = tmp_path_factory.mktemp("words") / "list.txt"
    source, target = domains
    pairs = {n: wb.Pair(replace(source, texts=[f"text {n}", *source.texts[1:]]), target, None) for n in (1, 2)}
    for value, factor, word, text in edits:
        exec(CLASS.format(factor=factor), names := {"__name__": "__main__"})
        words.write_text(str(word))
        texts = pairs[text].training[0]
        fresh = names["Model"](value, str(words)).fit(texts, None).answer_
        assert pairs[text].model(names["Model"](value, str(words))).answer_ == fresh
        assert answer_of(names["Model"](value, str(words)), texts) == fresh


def test_an_edit_of_the_package_is_seen_by_the_cache(home, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "workbench", ignore=shutil.ignore_patterns("results", "__pycache__"))
    script = "import workbench as wb; print(wb.Pair('synthetic/novels', 'synthetic/gadgets').correct('no-da').mean())"

    def accuracy():
        return float(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path))

    before = accuracy()
    text = tmp_path / "workbench" / "features" / "text.py"
    text.write_text(text.read_text("utf-8").replace(".decode().split()", ".decode().split()[:2]"), "utf-8")
    assert accuracy() < before - 0.05


def test_a_model_that_was_fitted_elsewhere_keeps_its_own_name_and_answers(domains):
    source, target = domains
    pair = wb.Pair(source, target)
    pair.add("mine", make_pipeline(TfidfVectorizer(), LogisticRegression()))
    elsewhere = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(source.texts, source.labels)
    table = pair.accuracies(elsewhere)
    assert "mine" not in set(table.method) and list(table["tested on"]) == ["target"]
    strict = FixedThresholdClassifier(elsewhere, threshold=0.6).fit(source.texts, source.labels)
    assert list(wb.predict_table(strict, target).predicted) == list(strict.predict(target.texts + target.unlabeled))


def test_a_domain_of_shuffled_series_is_the_same_domain(domains):
    source, target = domains
    index = np.random.default_rng(0).permutation(len(source.texts))
    shuffled = wb.Domain("blog", pd.Series(source.texts, index), pd.Series(source.labels, index), source.unlabeled)
    assert (wb.Pair(shuffled, target).correct("no-da") == wb.Pair(source, target).correct("no-da")).all()


def test_saving_keeps_a_files_mode_and_clears_what_a_killed_writer_left(tmp_path):
    write_atomically(tmp_path / "file", b"first")
    (tmp_path / "file").chmod(0o600)
    left = tmp_path / f".elsewhere-1-{'0' * 32}.partial"
    left.touch()
    os.utime(left, (0, 0))
    write_atomically(tmp_path / "file", b"second")
    assert stat.S_IMODE((tmp_path / "file").stat().st_mode) == 0o600 and not left.exists()


def test_a_home_that_cannot_be_written_stops_nothing_and_predicting_stores_nothing(home, domains, monkeypatch):
    source, target = domains
    model = wb.Tfidf().fit(source.texts, source.labels)
    before = set(home.rglob("*"))
    model.predict(target.unlabeled)
    assert set(home.rglob("*")) == before
    (home / "a file").touch()
    monkeypatch.setenv("WORKBENCH_HOME", str(home / "a file"))
    assert (wb.Tfidf().fit(source.texts, source.labels).coef_ == model.coef_).all()


def test_removing_a_domain_leaves_none_of_its_words(home, domains):
    source, target = domains
    wb.keep_domain(wb.Domain("mine", [], [], [f"{text} qzxvk" for text in target.unlabeled]))
    wb.Pair(source, "mine").model("self-training", teacher="tfidf", rounds=1)

    def holders():
        return [path for path in home.rglob("*") if path.is_file() and b"qzxvk" in path.read_bytes()]

    assert len(holders()) > 1
    wb.remove_domain("mine")
    assert holders() == []


def test_every_method_has_the_same_identity_in_a_new_process():
    """Or nothing would be reused after a restart, and a run could not resume."""
    script = """
import workbench as wb
from workbench.experiments.worker import evaluate
from workbench.storage.identity import fingerprint
for name, method in wb.METHODS.items():
    print(name, fingerprint(method(), evaluate))
"""
    environments = [os.environ | {"PYTHONHASHSEED": seed} for seed in "12"]
    first, second = (subprocess.check_output([sys.executable, "-c", script], env=one) for one in environments)
    assert first.splitlines() == second.splitlines() and len(first.splitlines()) == len(wb.METHODS)


def test_the_working_folders_files_are_no_part_of_the_workbenchs_code(tmp_path, monkeypatch):
    """The code mentions "README.md" and "pivots", but means neither a user's README nor their folder."""
    monkeypatch.chdir(tmp_path)
    classes = list(wb.METHODS.values())
    before = fingerprint(classes)
    for name in ["README.md", "pivots", "words", "auto", "tfidf", "ae-scl-sr"]:
        (tmp_path / name).write_text("mine")
    assert fingerprint(classes) == before
