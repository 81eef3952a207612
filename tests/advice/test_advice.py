"""The advice, its ranges and its widgets."""

import re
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
from workbench.advice.advising import DISTANCE, ESTIMATE, SHARE
from workbench.corpora.revealed import resample_pool
from workbench.corpora.synthetic import NAMES, PLANTED, draw
from workbench.features import hub
from workbench.methods.base import checksums
from workbench.methods.shares import parse_shares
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


def with_recipes(source, n):
    rng = np.random.default_rng(0)
    recipes = [" ".join(f"recipe{number}" for number in rng.integers(30, size=20)) for _ in range(n)]
    return wb.Domain("three classes", source.texts + recipes, source.labels + ["recipe"] * n, source.unlabeled)


def test_a_class_that_the_target_lacks_is_not_forced_on_it(domains):
    source, target = with_recipes(domains[0], 40), domains[1]
    advised = wb.advise(source, wb.Domain("gadgets", [], [], target.unlabeled), encoder=None).model
    assert np.mean(advised.predict(target.texts) == "recipe") < 0.02
    plain = wb.Tfidf().fit(source.texts, source.labels)
    assert advised.score(target.texts, target.labels) >= plain.score(target.texts, target.labels) - 0.01


def test_a_small_balanced_source_gets_a_model_that_beats_no_adaptation():
    source, target = draw(NAMES[0], 200, 0, 0)[0], draw(NAMES[1], 300, 600, 0)[0]
    advice = wb.advise(source, target, encoder=None)
    assert advice.model.score(target.texts, target.labels) > advice.pair.correct("no-da").mean() + 0.05


def test_the_pool_is_called_small_only_for_the_advised_method():
    assert "too small for ae-scl to help" in repr(wb.advise(SOURCE, TARGET, ["ae-scl"]))
    assert "ae-scl" not in repr(wb.advise(SOURCE, TARGET, ["char-ngrams", "ae-scl"], {"positive": 0.2}))


class Fickle(DummyClassifier):
    """It never predicts the first class after a fold, and never the last after all the labels."""

    def fit(self, texts, labels):
        self.kept_ = slice(1, 3) if len(texts) < 300 else slice(0, 2)
        return super().fit(texts, labels)

    def predict(self, texts):
        return np.resize(self.classes_[self.kept_], len(texts))


def test_the_warnings_are_of_the_model_that_is_handed_over():
    advice = wb.advise(with_recipes(SOURCE, 100), TARGET, {"fickle": Fickle()})
    assert set(advice.model.predict(TARGET.unlabeled)) == {"negative", "positive"}
    assert re.findall(r"lack the class (\w+).*fickle gives it (\d+)%", repr(advice)) == [("recipe", "0")]
    advice = wb.advise(SOURCE, TARGET, {"plain": "no-da", "lazy": DummyClassifier()})
    assert advice.ranking.method[0] == "plain" and "lazy" not in repr(advice)


def test_the_cure_for_a_seldom_class_works():
    source = with_recipes(SOURCE, 100)
    [cure] = re.findall(r"class share (\S+=0)", repr(wb.advise(source, TARGET, QUICK)))
    advice = wb.advise(source, TARGET, QUICK, class_shares=parse_shares(cure.title()))
    assert advice.model.predict_proba(source.texts)[:, 2].max() == 0 and "seldom" not in repr(advice)
    assert "recipe" not in set(advice.predict_target(correct_shares=True).predicted)
    shares = advice.shares.set_index("class")
    assert shares.loc["recipe", [SHARE, "low", "high"]].tolist() == [0, 0, 0]
    assert shares.low["positive"] < 0.5 < shares.high["positive"] and shares[SHARE].sum() == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:.*also labeled")
def test_the_sources_texts_in_the_pool_change_no_estimate_and_are_predicted():
    clean = wb.advise(SOURCE, pool_only(TARGET.unlabeled[:60]), QUICK)
    mixed = pool_only(TARGET.unlabeled[:60] + [text.upper() for text in SOURCE.texts])
    for advice in (wb.advise(SOURCE, mixed, QUICK), wb.advise(wb.Pair(SOURCE, mixed), methods=QUICK)):
        pd.testing.assert_frame_equal(advice.ranking, clean.ranking)
        assert advice.predict_target().text.tolist() == mixed.unlabeled
    assert "200 texts of the pool are also labeled" in repr(wb.advise(SOURCE, mixed, ["no-da"]))
    pd.testing.assert_frame_equal(wb.rank_sources([SOURCE], mixed), wb.rank_sources([SOURCE], clean.pair.target))
    with pytest.raises(ValueError, match="pool is empty"):
        wb.advise(SOURCE, pool_only(SOURCE.texts))


def test_a_targets_labels_are_never_guessed_by_their_values():
    source = replace(SOURCE, labels=[int(label == "positive") for label in SOURCE.labels])
    table = pd.DataFrame({"text": TARGET.unlabeled, "is_reply": [0, 1, None] * 100})
    target = wb.read_domain(table)
    pair = wb.Pair(source, target)
    pair.add("mine", wb.NoDA())
    for advice in (wb.advise(source, target, ["no-da"]), wb.advise(pair, methods=["mine"])):
        found = advice.predict_target()
        assert found.predicted.tolist() == advice.model.predict(table.text).tolist() and "labeled by" not in found
        assert found.is_reply.equals(table.is_reply) and "name it with label=" in repr(advice)
    named = wb.advise(source, wb.read_domain(table, label="is_reply"), ["no-da"]).predict_target()
    assert named["labeled by"].tolist() == ["you", "you", "model"] * 100


def test_sources_whose_distances_tie_share_a_rank_in_the_order_given():
    twins = [replace(draw(NAMES[0], 100, 0, seed)[0], name=f"novels {seed}") for seed in (1, 2, 3)]
    near = replace(draw(NAMES[1], 100, 0, 1)[0], name="gadgets")
    for given in (twins, twins[::-1]):
        table = wb.rank_sources([*given, near], TARGET)
        assert list(table.source) == ["gadgets", *(source.name for source in given)]
        assert table["rank"].tolist() == [1, 2, 2, 2] and "tie" in table.attrs["about"]
    assert table[DISTANCE][1:].nunique() > 1


def test_the_verdict_names_an_encoder_only_if_the_model_has_it(monkeypatch):
    def broken(texts):
        raise ValueError("It cannot read these.")

    def telling(texts):
        good = {word for words in PLANTED["positive"] for word in words}
        return [[len(good & set(text.split())), 1.0] for text in texts]

    monkeypatch.setattr("workbench.advice.advising.CANDIDATES", ["no-da"])
    advice = wb.advise(SOURCE, TARGET, encoder=telling)
    assert isinstance(advice.model, wb.CoTraining) and "Your own encoder was used" in advice.verdict
    advice = wb.advise(SOURCE, TARGET, encoder=broken)
    assert isinstance(advice.model, wb.NoDA) and "It has no encoder" in advice.verdict
    assert "It cannot read these" in advice.warnings[0]
    monkeypatch.setattr(hub, "why_unavailable", lambda name: "the hub answered 429")
    assert "No encoder was used, because the hub answered 429" in wb.advise(SOURCE, TARGET).verdict


def test_a_failed_download_stops_the_advice(monkeypatch):
    def refuse(name):
        raise hub.EncoderUnavailable("the hub answered 503")

    monkeypatch.setattr("workbench.advice.advising.CANDIDATES", ["no-da"])
    monkeypatch.setattr(hub, "why_unavailable", lambda name: None)
    monkeypatch.setattr(hub, "folder", refuse)
    with pytest.raises(OSError, match="503"):
        wb.advise(SOURCE, TARGET)
