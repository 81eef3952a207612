"""The advice, its ranges and its widgets."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench.advice.advising import ESTIMATE, SHARE
from workbench.corpora.revealed import resample_pool
from workbench.corpora.synthetic import NAMES, draw
from workbench.methods.base import checksums
from workbench.studies import beyond_reviews

SOURCE, TARGET = wb.synthetic_pair(200, 300)
QUICK = ["no-da", "tfidf", "char-ngrams"]


def pool_only(texts):
    return wb.Domain("mine", [], [], texts)


def test_advice_needs_no_target_labels(domains):
    pool = resample_pool(TARGET.name, 0.8, 400)
    advice = wb.advise(domains[0], pool_only(pool), methods=["no-da", "ae-scl", wb.Tfidf(min_df=999)])
    positive = advice.shares.set_index("class").loc["positive"]
    assert positive.low <= 0.8 <= positive.high and advice.shares[SHARE].sum() == pytest.approx(1)
    assert advice.ranking["typical error"].notna().all()
    assert "too small for ae-scl" in " ".join(advice.warnings) and "tf-idf could not be fitted" in advice.warnings[0]
    corrected = advice.predict(pool, correct_shares=True).predicted.eq("positive").mean()
    assert corrected == pytest.approx(positive[SHARE], abs=0.06) and corrected > 0.55
    twin = replace(wb.synthetic_pair(200, 0, seed=1)[1], name="twin")
    three = replace(SOURCE, name="three", labels=["odd"] * 20 + SOURCE.labels[20:])
    table = wb.rank_sources([three, SOURCE, twin], TARGET)
    assert list(table.source) == ["twin", SOURCE.name, "three"]
    assert table["not ranked"].notna().tolist() == table.low.isna().tolist() == [False, False, True]


def test_the_range_is_narrow_on_the_same_kind_of_text_and_wide_on_another():
    twin = replace(draw(NAMES[0], 400, 400, seed=1)[0], name="twin")
    near, far = (wb.advise(draw(NAMES[0], 1000, 0, 0)[0], target, QUICK) for target in (twin, TARGET))
    for advice in (near, far):
        first, target = advice.ranking.iloc[0], advice.pair.target
        assert first.low <= advice.model.score(target.texts, target.labels) <= first.high
        assert type(advice.model) is wb.METHODS[first.method] and advice.ranking[ESTIMATE].is_monotonic_decreasing
        assert np.isin(checksums(advice.pair.source.texts), advice.model.trained_on_).all()
    assert (near.ranking.high - near.ranking.low)[0] < 0.15 < 0.25 < (far.ranking.high - far.ranking.low)[0]
    assert "cannot be known" in far.verdict and "LabelLoop" in far.verdict and "cannot be known" not in near.verdict
    assert far.ranking[ESTIMATE][0] == round(far.ranking[ESTIMATE][0], 1)


def test_the_targets_labels_change_nothing():
    plain, flipped = (wb.advise(SOURCE, replace(TARGET, labels=TARGET.labels[::step]), QUICK) for step in (1, -1))
    pd.testing.assert_frame_equal(plain.ranking, flipped.ranking)


def test_it_warns_of_one_class_ties_the_majority_and_unknown_words():
    source = replace(SOURCE, labels=["positive"] * 80 + SOURCE.labels[80:])
    lazy = {"first": DummyClassifier(), "second": DummyClassifier(strategy="most_frequent")}
    advice = wb.advise(source, pool_only([*TARGET.unlabeled, "ничего"]), lazy)
    for warning in ("calls 100% of the pool positive", "beat the majority", "first and second apart", "1 of 301"):
        assert warning in repr(advice)
    assert advice.predict(["ничего", "word1"]).warning.tolist() == ["no known word", ""]
    assert advice.predict_target().warning.eq("no known word").tolist() == [False] * 300 + [True]
    truth, first = advice.pair.development[1], advice.ranking.iloc[0]
    assert first["source macro-F1"] == pytest.approx(metrics.f1_score(truth, ["positive"] * 40, average="macro"))
    assert first["source majority baseline"] == first["source accuracy"] == truth.count("positive") / 40
    assert advice.shares["source recall"].tolist() == [0, 1]


def test_known_shares_go_into_the_model_or_a_warning():
    pool = resample_pool(TARGET.name, 0.2, 300)
    for methods in (QUICK, ["tfidf"]):
        advice = wb.advise(SOURCE, pool_only(pool), methods, class_shares={"positive": 0.2})
        assert np.mean(advice.model.predict(pool) == "positive") == pytest.approx(0.2, abs=0.02)
    svm = make_pipeline(TfidfVectorizer(), LinearSVC())
    advice = wb.advise(SOURCE, pool_only(pool), {"svm": svm}, class_shares={"positive": 0.2})
    assert "svm cannot hold class shares" in repr(advice) and list(advice.predict(pool)) == ["text", "predicted"]
    assert advice.predict(pool, True).predicted.eq("positive").mean() == pytest.approx(0.2, abs=0.02)


@pytest.mark.filterwarnings("ignore")
def test_tiny_data_gets_a_model_and_no_promise():
    source = wb.Domain("few", ["很好吃", "真好", "太差了", "很差", "还行吧"], [1, 1, 0, 0, 2])
    advice = wb.advise(source, pool_only(["好吃", "差"]))
    assert advice.predict(["好吃", "太差"]).predicted.tolist() == [1, 0]
    assert advice.ranking.loc[0, ["low", "high"]].tolist() == [0, 1] and "nothing could be checked" in repr(advice)
    with pytest.raises(ValueError, match="pool is empty"):
        wb.advise(SOURCE, replace(TARGET, unlabeled=[]))


def test_the_stored_ranges_hold_on_families_that_the_calibration_left_out():
    advised = beyond_reviews.held_out_ranges().query("advised")
    assert advised.held.mean() >= 0.85 and advised.width.mean() <= 0.45


def test_a_class_that_the_target_lacks_is_not_forced_on_it(domains):
    source, target = domains
    rng = np.random.default_rng(0)
    recipes = [" ".join(f"recipe{number}" for number in rng.integers(30, size=20)) for _ in range(40)]
    source = wb.Domain("three classes", source.texts + recipes, source.labels + ["recipe"] * 40, source.unlabeled)
    advised = wb.advise(source, wb.Domain("gadgets", [], [], target.unlabeled), encoder=None).model
    assert np.mean(advised.predict(target.texts) == "recipe") < 0.02
    plain = wb.Tfidf().fit(source.texts, source.labels)
    assert advised.score(target.texts, target.labels) >= plain.score(target.texts, target.labels) - 0.01
