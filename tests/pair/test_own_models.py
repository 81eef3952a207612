"""The user's own pivots, vectors and classifiers, in every view."""

import doctest
import importlib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import SYNTHETIC
from gensim.models import KeyedVectors
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import chi2
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench import widgets
from workbench.analysis import gains, pivots, projection
from workbench.features.pivots import RULES
from workbench.features.text import split_text
from workbench.pair import kept
from workbench.storage.identity import fingerprint

PACKAGE = Path(wb.__file__).parent
PIVOTS = ["great", "awful", "poor", "excellent"]


@pytest.fixture
def pair(home):
    return wb.Pair(*SYNTHETIC)


def cell(source, **names):
    """What a notebook cell defines."""
    exec(source, names := {"__name__": "__main__", "wb": wb, "np": np, **names})
    return names


class Longest(ClassifierMixin, BaseEstimator):
    """It has labels and nothing else."""

    def fit(self, texts, labels):
        self.classes_ = np.unique(labels)
        return self

    def predict(self, texts):
        return self.classes_[[len(text) % 2 for text in texts]]


def test_every_name_that_is_offered_exists():
    assert all(getattr(package, name) for package in (wb, widgets) for name in package.__all__)


def test_the_docstrings_examples_run():
    files = [path for path in PACKAGE.rglob("*.py") if ">>> " in path.read_text(encoding="utf-8")]
    names = [".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in files]
    results = {name: doctest.testmod(importlib.import_module(name.removesuffix(".__init__"))) for name in names}
    assert len(results) > 3 and [name for name, result in results.items() if result.failed] == []


# Pivots and vectors


@pytest.mark.parametrize("method", [wb.SCLMI, wb.AESCL, wb.AESCLSR])
def test_listed_pivots_keep_their_order_and_a_missing_one_is_named(pair, method):
    with pytest.warns(UserWarning, match="zebra"):
        model = pair.add("mine", method(pivots=["Great", "zebra", *PIVOTS[1:]], dim=4))
    assert model.pivots_ == PIVOTS == wb.pivot_table(pair, "mine")["n-gram"].tolist()
    assert set(PIVOTS).isdisjoint(model.non_pivots_)


def test_a_scoring_function_picks_what_scikit_learn_ranks_first(pair, tmp_path):
    model = pair.add("chi2", wb.AESCL(pivots=chi2, n_pivots=5, dim=4))
    counter = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", binary=True, min_df=10)
    shared = sorted(set.intersection(*(set(counter.fit(side.unlabeled).vocabulary_) for side in pair.domains)))
    scores = chi2(counter.set_params(vocabulary=shared).fit_transform(pair.training[0]), pair.training[1])[0]
    assert model.pivots_ == pd.Series(scores, shared).nlargest(5).index.tolist()
    wb.save(model, tmp_path / "model")
    assert wb.load(tmp_path / "model").pivots_ == model.pivots_


def test_the_shipped_rules_differ(pair):
    chosen = {rule: tuple(wb.pivot_table(pair, n_pivots=12, pivots=rule)["n-gram"]) for rule in RULES}
    assert len(set(chosen.values())) == len(RULES) == 4 and set(PIVOTS) <= set(chosen["mutual-information"])


def test_only_the_default_number_of_pivots_gives_way(pair):
    with pytest.warns(UserWarning, match="fewer than the 500 pivots"):
        assert 100 < len(pair.model("scl-mi").pivots_) < 500
    with pytest.raises(ValueError, match="fewer than the 499 pivots"):
        pair.model("scl-mi", n_pivots=499)


def test_given_vectors_set_the_width_and_the_model_loads_without_them(pair, tmp_path):
    vectors = KeyedVectors(3)
    vectors.add_vectors([*PIVOTS, "word1"], np.random.default_rng(0).normal(size=(5, 3)))
    bigram = next(name for name in pair.problem().source_ngrams.frequent(2) if name.startswith("word1 "))
    vectors.add_vector(bigram.split()[1], np.ones(3)) if bigram.split()[1] not in vectors else None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = pair.add("mine", wb.AESCLSR(pivots=[*PIVOTS, bigram, "boring"], vectors=vectors))
    assert any("boring" in str(warning.message) for warning in caught)
    np.testing.assert_allclose(model.weights_["decoder"][:5], [*vectors[PIVOTS], vectors[bigram.split()].mean(axis=0)])
    wb.save(model, tmp_path / "model")
    texts = pair.target.texts
    assert (wb.load(tmp_path / "model").predict_proba(texts) == model.predict_proba(texts)).all()


def test_the_social_tokeniser_reaches_the_pivot_views_and_the_saved_model(domains, tmp_path):
    assert split_text("Don't go!! :-) 😀?", "social") == ["don't", "go", "!", "!", ":-)", "😀", "?"]

    def reworded(domain):
        texts, pool = ([text.replace("awful", "don't") for text in part] for part in (domain.texts, domain.unlabeled))
        return wb.Domain(domain.name, texts, domain.labels, pool)

    pair = wb.Pair(*map(reworded, domains))
    model = pair.add("social", wb.AESCL(tokenizer="social", n_pivots=12, dim=4))
    row = wb.pivot_table(pair, "social").set_index("n-gram").loc["don't"]
    assert row["target texts"] == sum("don't" in text for text in pair.target.unlabeled)
    assert set(pivots.in_use(pair, "don't", model="social")["n-gram"]) == {"don't"}
    wb.save(model, tmp_path / "model")
    assert wb.load(tmp_path / "model").tokenizer == "social"


# Any classifier


def test_a_pipeline_is_in_every_view(pair):
    pair.add("svm", make_pipeline(TfidfVectorizer(), LinearSVC()))
    theirs = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(*pair.training)
    right = theirs.predict(pair.target.texts) == np.array(pair.target.labels)
    assert pair.accuracies("svm").accuracy.iloc[-1] == right.mean()
    table = wb.class_gains(pair, "svm", "no-da")
    assert table[table["only right"] == "svm"].texts.sum() == (right & ~pair.correct("no-da")).sum()
    assert "rank: svm" in wb.cosine_pairs(pair, "no-da", "svm", n_pivots=12)
    points = wb.text_map(pair, "svm", layout="pca")
    assert (points.predicted == theirs.predict(points.text)).all()


def test_a_view_that_needs_more_than_labels_says_so(pair):
    pair.add("longest", Longest())
    assert len(wb.class_gains(pair, "longest", "no-da")) == 4
    for view, lack in [(wb.text_map, "no representation"), (wb.pivot_table, "no pivots")]:
        with pytest.raises(ValueError, match=f"longest has {lack}"):
            view(pair, "longest")


def test_a_kept_model_is_there_in_the_next_notebook_until_it_is_removed(pair):
    pair.keep("weak", "no-da", C=0.001)
    pair.keep("weaker", "weak", min_df=9)
    later = wb.Pair(*SYNTHETIC)
    assert (later.model("weaker").C, later.model("weaker").min_df) == (0.001, 9)
    assert wb.Pair(*SYNTHETIC[::-1]).own_names() == []
    later.remove("weak")
    assert pair.own_names() == ["weaker"]


def test_a_model_that_was_kept_with_gensims_quick_recipe_is_still_fitted(pair):
    kept.change(
        str(pair), "quick", kept.Settings(method="ae-scl-sr", parameters={"word2vec": "gensim-quick", "dim": 8})
    )
    assert np.array_equal(pair.model("quick").coef_, pair.model("ae-scl-sr", dim=8).coef_)


def test_two_settings_of_one_method_and_a_subclass_are_told_apart(pair):
    subclass = cell("class Strong(wb.NoDA):\n    C = 9.0")["Strong"]
    table = pair.accuracies(wb.NoDA(C=0.001), wb.NoDA(C=5.0), subclass())
    assert table.method.unique().tolist() == ["No-DA (C=0.001)", "No-DA (C=5.0)", "Strong"]


# Nothing stale


def test_an_edited_rule_never_gives_the_old_result(pair):
    source = "def rule(features, labels):\n    return SIGN * features.sum(axis=0)"
    versions = [cell(source, SIGN=1), cell(source, SIGN=-1), cell(source.replace("SIGN *", "0 * SIGN *"), SIGN=1)]
    chosen = [pair.add("mine", wb.AESCL(pivots=one["rule"], n_pivots=5, dim=4)).pivots_ for one in versions]
    assert len(set(map(tuple, chosen))) == 3


def test_a_subclass_of_a_sequence_method_does_not_get_its_parents_weights(pair):
    subclass = cell("class Lazy(wb.SourceOnly):\n    def _train(self, network, data, rng):\n        return []")["Lazy"]
    assert pair.model("source-only", max_epochs=1).history_ and not pair.model(subclass(max_epochs=1)).history_


def test_large_tables_that_print_alike_have_different_fingerprints():
    first = pd.DataFrame({"x": range(1000)})
    second = first.replace(500, 0)
    assert repr(first) == repr(second) and fingerprint(first) != fingerprint(second)


def test_changing_a_returned_model_changes_no_view(pair):
    before = pair.correct("no-da")
    model = pair.model("no-da").set_params(C=1e-6)
    model.coef_ *= -1
    assert (pair.correct("no-da") == before).all() and pair.model("no-da").C == 0.1


# Nothing too good to be true


def test_a_source_loses_its_copies_of_the_targets_test_texts(domains):
    with pytest.warns(UserWarning, match="400 of its labeled texts"):
        pair = wb.Pair("+".join(SYNTHETIC), SYNTHETIC[1])
    assert set(pair.source.texts + pair.source.unlabeled).isdisjoint(pair.target.texts)
    assert pair.source.texts == domains[0].texts


def test_the_map_shows_no_text_that_the_model_was_trained_on(pair):
    points = wb.text_map(pair, "tfidf", layout="pca")
    source = points[points.domain == "source"]
    assert set(source.text).isdisjoint(pair.training[0])
    assert (source.outcome == "right").mean() == pytest.approx(pair.accuracies("tfidf").accuracy[0])


def test_the_maps_measures_equal_a_count_by_hand(pair):
    points = wb.text_map(pair, "tfidf", points=40, layout="pca", typed="a great one")
    typed, points = points.iloc[-1], points.iloc[:-1]
    vectors = pair.model("tfidf").transform(points.text).toarray()
    same = []
    for i, vector in enumerate(vectors):
        nearest = sorted((j for j in range(len(points)) if j != i), key=lambda j: -vectors[j] @ vector)[:10]
        same += [points["class"][j] == points["class"][i] for j in nearest]
    assert projection.measures(points)["classes separate"][1] == pytest.approx(np.mean(same), abs=0.01)
    assert typed.domain == "typed" and points.x.min() <= typed.x <= points.x.max()


def test_gains_accuracies_and_the_test_count_the_same_texts(domains):
    source, target = domains
    pair = wb.Pair(
        source, wb.Domain("repeats", target.texts + target.texts[:9] * 40, target.labels + target.labels[:9] * 40)
    )
    outcomes = gains.outcomes(pair, "tfidf", "no-da")
    only, test = wb.class_gains(outcomes).groupby("only right").texts.sum(), gains.tests(outcomes).iloc[0]
    assert test["distinct texts"] == 400
    assert only["tfidf"] - only["no-da"] == round(400 * (test["tfidf"] - test["no-da"]))


# Bad input


@pytest.mark.parametrize("shape", [lambda labels: [[label] for label in labels], lambda labels: np.c_[labels]])
def test_a_column_of_labels_is_taken_as_a_list(domains, shape):
    assert wb.NoDA().fit(domains[0].texts, shape(domains[0].labels)).classes_.tolist() == ["negative", "positive"]


def test_several_labels_a_text_and_a_class_spelled_twice_are_named(domains):
    source, target = domains
    with pytest.raises(ValueError, match="label"):
        wb.NoDA().fit(source.texts, [[label, "x"] for label in source.labels])
    with pytest.raises(ValueError, match="Positive"):
        wb.NoDA().fit(source.texts, source.labels, target_examples=(target.texts[:2], ["negative", "Positive"]))


def test_a_domain_stays_whole_in_cross_validation(domains):
    source, target = domains
    pool, sizes = target.unlabeled[: len(source.texts)], []

    class Watching(wb.NoDA):
        def _fit(self, problem, seed):
            sizes.append(len(problem.target))
            super()._fit(problem, seed)

    cross_val_score(
        Watching(), source.texts, source.labels, cv=2, params={"target_unlabeled": wb.Domain("", [], [], pool)}
    )
    assert sizes == [400, 400]
