"""The pools reach a model inside any scikit-learn wrapper, whole, and a parameter is obeyed or refused."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

import workbench as wb
from workbench.methods import pools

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
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_pool_as_long_as_the_labeled_texts_arrives_whole_and_as_a_list(name, domains):
    source, target = domains
    pool = target.unlabeled[: len(source.texts)]
    SEEN.clear()
    pools.fit(WRAPPERS[name](), source.texts, source.labels, [], pool).predict(target.texts)
    assert SEEN and all(isinstance(seen, list) and seen == pool for seen in SEEN)


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: GridSearchCV(model, {}, cv=2)])
def test_a_pool_passes_through_the_steps_before_the_one_that_wants_it(wrap, domains):
    source, target = domains
    SEEN.clear()
    pools.fit(wrap(make_pipeline(TfidfVectorizer(), Theirs())), source.texts, source.labels, [], target.unlabeled)
    assert SEEN and all(seen.shape[0] == len(target.unlabeled) and seen.ndim == 2 for seen in SEEN)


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
