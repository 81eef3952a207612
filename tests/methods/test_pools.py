"""The pools reach a model inside any scikit-learn wrapper, whole, and a parameter is obeyed or refused."""

import pickle
import zipfile

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union

import workbench as wb
from workbench.methods import pools
from workbench.methods.base import Method

SEEN = []


class Ours(wb.NoDA):
    def _fit(self, problem, seed):
        SEEN.append(problem.target)
        super()._fit(problem, seed)


class Theirs(ClassifierMixin, BaseEstimator):
    def fit(self, texts, labels, target_unlabeled):
        SEEN.append(target_unlabeled)
        self.classes_ = np.unique(labels)
        return self

    def predict(self, texts):
        return self.classes_[[0] * (texts.shape[0] if hasattr(texts, "shape") else len(texts))]


WRAPPERS = {
    "vote": lambda: VotingClassifier([("a", Ours()), ("b", wb.Tfidf())], voting="soft"),
    "stack": lambda: StackingClassifier([("a", Ours())], cv=2),
    "union": lambda: make_pipeline(make_union(Ours(), TfidfVectorizer()), LogisticRegression()),
    "calibration": lambda: CalibratedClassifierCV(Ours(), cv=2),
    "search": lambda: GridSearchCV(Ours(), {"C": [0.1, 1.0]}, cv=2),
    "search of the user's class": lambda: GridSearchCV(Theirs(), {}, cv=2),
    "search that swaps a step": lambda: GridSearchCV(Pipeline([("clf", DummyClassifier())]), {"clf": [Ours()]}, cv=2),
    "search over a stack": lambda: GridSearchCV(StackingClassifier([("a", Ours())], cv=2), {"a__C": [1.0]}, cv=2),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_pool_as_long_as_the_labeled_texts_arrives_whole_and_as_a_list(name, domains):
    source, target = domains
    pool = target.unlabeled[: len(source.texts)]
    SEEN.clear()
    model = pools.fit(WRAPPERS[name](), source.texts, source.labels, [], pool)
    assert len(model.predict(target.texts)) == 400 and b"_WithPools" not in pickle.dumps(model)
    assert SEEN and all(isinstance(seen, list) and seen == pool for seen in SEEN)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: GridSearchCV(model, {}, cv=2)])
def test_a_pool_passes_through_the_steps_before_the_one_that_wants_it(wrap, domains):
    source, target = domains
    SEEN.clear()
    pools.fit(wrap(make_pipeline(TfidfVectorizer(), Theirs())), source.texts, source.labels, [], target.texts)
    assert SEEN and all(seen.shape[0] == len(source.texts) and seen.ndim == 2 for seen in SEEN)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BaggingClassifier(Theirs()), "cannot hand the pools on"),
        (StackingClassifier([("a", Ours())], final_estimator=Theirs()), "cannot hand the pools on"),
        (MultinomialNB(), "Put a vectoriser before it"),
        (GridSearchCV(MultinomialNB(), {}), "Put a vectoriser before it"),
    ],
)
def test_a_model_that_would_miss_the_pools_or_the_texts_is_refused_before_any_fit(model, message, pair):
    SEEN.clear()
    with pytest.raises(ValueError, match=message):
        pair.model(model)
    assert not SEEN


@pytest.mark.parametrize("name", ["char-ngrams", "self-training", "co-training"])
def test_a_class_is_ruled_out_without_the_shares_of_the_others(name, small, domains):
    source, target = domains
    labels = [label if row % 3 else "neutral" for row, label in enumerate(source.labels)]
    model = small(name, class_shares={"Neutral": 0}).fit(source.texts, labels, None, target.unlabeled[:300])
    assert set(model.predict(target.texts)) == {"negative", "positive"}


def test_a_subclass_has_fields_of_any_kind_with_their_own_help(pair):
    class Mine(wb.PivotProfiles):
        pivots = ["great", "awful"]
        verbose: int = 0
        shift: float = -1.0

    class Unrelated(Method):
        floor: int = 3

    assert pair.model(Mine(shift=-2.0)).pivots_ == ["great", "awful"]
    assert "pivots" not in Unrelated.__doc__ and "unlabeled texts of both domains" in Mine.__doc__
    with pytest.raises(TypeError, match="verbos"):
        Mine(verbos=1)


def test_no_dictionary_of_vectors_is_saved_however_deep_it_lies(domains, tmp_path):
    source, target = domains
    vectors = {text: [len(text), text.count("e")] for text in source.texts + target.unlabeled}
    model = wb.SelfTraining(teacher="pretrained", teacher_options={"model": vectors}, rounds=1)
    wb.save(model.fit(source.texts, source.labels, None, target), tmp_path / "model")
    assert source.texts[0].encode() not in zipfile.ZipFile(tmp_path / "model").read("model.json")
    assert list(wb.load(tmp_path / "model").predict(target.texts)) == list(model.predict(target.texts))


@pytest.mark.parametrize("name", ["char-ngrams", "self-training", "pretrained-self-training", "co-training"])
@pytest.mark.parametrize("share", [0.1, 0])
def test_class_shares_mean_the_share_of_the_pool(name, share, small, domains):
    source, target = domains
    pool = target.unlabeled[:300]
    model = small(name, class_shares={"positive": share}).fit(source.texts, source.labels, None, pool)
    assert np.mean(model.predict(pool) == "positive") == pytest.approx(share, abs=0.004)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.85])
def test_co_training_finds_the_class_shares_of_a_pool_whose_vectors_have_moved(share):
    rng = np.random.default_rng(0)
    labels = rng.random(1000) < np.repeat([0.5, share], [200, 800])
    vectors = rng.normal(size=(1000, 8))
    vectors[:, 0] += 4 * labels
    vectors[200:, 0] += 1  # so the source's threshold is wrong for the target
    texts = [f"text {number}" for number in rng.permutation(1000)]
    model = wb.CoTraining(model=dict(zip(texts, vectors, strict=True)))
    model.fit(texts[:200], labels[:200], target_unlabeled=texts[200:])
    assert model.predict(texts[200:]).mean() == pytest.approx(labels[200:].mean(), abs=0.03)


def test_the_papers_schedule_refuses_a_learning_rate(pair):
    with pytest.raises(ValueError, match="sets learning_rate to 0.1"):
        pair.model("ae-scl", schedule="paper", learning_rate=0.5)


@pytest.mark.parametrize("name", wb.METHODS)
def test_help_describes_every_parameter(name):
    method = wb.METHODS[name]
    for parameter in method().get_params():
        assert method.__doc__.split(f"\n{parameter} : default=")[1].split("\n")[1].strip(), parameter
