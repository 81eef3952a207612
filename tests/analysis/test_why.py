"""Explanations add up to a model's own scores, and lead to the planted words and pivots."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, Normalizer, StandardScaler
from sklearn.svm import LinearSVC
from statsmodels.stats.contingency_tables import mcnemar

import workbench as wb
from workbench.analysis import projection
from workbench.corpora.synthetic import PLANTED
from workbench.export.saving import chart_bytes

PIPELINES = {
    "tf-idf": make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression()),
    "Bayes": make_pipeline(CountVectorizer(), MultinomialNB()),
    "SVD": make_pipeline(TfidfVectorizer(), TruncatedSVD(9, random_state=0), LogisticRegression()),
}
LINEAR = ["no-da", "tfidf", "pivot-profiles", "scl-mi", "ae-scl", "ae-scl-sr", "char-ngrams", "self-training"]
LINEAR += PIPELINES


@pytest.fixture(scope="module")
def three_classes(domains):
    def with_neutral(side):
        texts = [text if row % 4 else f"so so {text[:30]}" for row, text in enumerate(side.texts)]
        return replace(side, texts=texts, labels=[y if row % 4 else "neutral" for row, y in enumerate(side.labels)])

    return wb.Pair(*map(with_neutral, domains))


@pytest.mark.parametrize("name", LINEAR)
def test_contributions_add_up_to_the_models_probabilities(name, small, pair, three_classes):
    for one in (pair, three_classes):
        model = one.model(PIPELINES[name] if name in PIPELINES else small(name))
        texts = [*one.target.texts[:40], "", "nothing known"]
        why = wb.explain(one, model, texts)
        sums = why.groupby("text")[list(model.classes_)].sum()
        assert why.attrs["exact"]
        np.testing.assert_allclose(softmax(sums.to_numpy(), axis=1), model.predict_proba(texts), atol=1e-4)


def test_another_model_is_explained_by_deletion_and_says_so(pair):
    forest = make_pipeline(CountVectorizer(), RandomForestClassifier(20, random_state=0))
    why = wb.explain(pair, forest, ["word1 awful word2"]).set_index("n-gram")
    assert "not exact" in why.attrs["about"] and why.negative.drop("(intercept)").idxmax() == "awful"


@pytest.mark.parametrize("name", ["ae-scl", "ae-scl-sr", "scl-mi"])
def test_every_planted_target_word_leans_right_and_leads_to_its_pivot(name, small, pair):
    words = wb.lexicon(pair, small(name)).set_index("n-gram")
    np.testing.assert_allclose(words.weight, words.direct + words.adapted, atol=1e-9)
    for label, triples in PLANTED.items():
        for pivot, _, word in triples:
            row = words.loc[word]
            assert (row.domain, row.leans, row.direct, row.through.split(", ")[0]) == ("target", label, 0, pivot)
    planted = {triple[2] for triples in PLANTED.values() for triple in triples}
    assert len(planted & set(words[words.domain == "target"].index[:12])) >= 11


def test_a_weight_is_what_the_word_adds_and_no_target_label_is_read(small, pair):
    model = pair.model(small("ae-scl-sr"))
    with_word, without = np.log(model.predict_proba(["sturdy", ""])) @ [-1, 1]
    words = wb.lexicon(pair, model)
    assert words.set_index("n-gram").weight["sturdy"] == pytest.approx(with_word - without, abs=1e-4)
    reversed_labels = wb.Pair(pair.source, replace(pair.target, labels=pair.target.labels[::-1]))
    pd.testing.assert_frame_equal(wb.lexicon(reversed_labels, model), words)


def test_the_gain_is_of_the_planted_words_and_goes_with_them(small, pair):
    model = small("ae-scl-sr")
    gain = wb.explain_gain(pair, model, "no-da")
    first, second = pair.correct(model), pair.correct("no-da")
    assert list(gain.fixed.text) == list(np.array(pair.target.texts)[first & ~second])
    assert len(gain.broken) == (second & ~first).sum()
    assert set(gain.words["n-gram"][:8]) <= {triple[2] for triples in PLANTED.values() for triple in triples}
    left = gain.intervention(top=12).set_index("removed").gain
    assert left["top n-grams"] < 0.05 < 0.12 < left["random n-grams"]


@pytest.mark.parametrize("by", ["length", "pivots", "unknown words", "negation", "confidence", "class", len])
def test_slices_part_the_test_set_and_add_up(by, pair):
    table = wb.slices(pair, "tfidf", "no-da", by=by)
    assert table.texts.sum() == len(pair.target.texts)
    assert np.average(table.tfidf, weights=table.texts) == pytest.approx(pair.correct("tfidf").mean())
    assert table.eval("low <= gain <= high").all()


def test_a_slice_by_a_column_agrees_with_the_exact_test(small, pair):
    rows = pd.DataFrame({"text": pair.target.texts, "label": pair.target.labels, "shop": ["east", "west"] * 200})
    own = wb.Pair(pair.source, wb.read_domain(pd.concat([rows, pd.DataFrame({"text": pair.target.unlabeled})])))
    east = wb.slices(own, small("ae-scl"), "no-da", by="shop").iloc[0]
    counts = pd.crosstab(own.correct(small("ae-scl"))[::2], own.correct("no-da")[::2])
    assert (east["slice"], east.texts, east.low > 0) == ("east", 200, mcnemar(counts).pvalue < 0.05)


def test_the_search_finds_a_planted_failure_and_scores_it_on_other_texts(small, pair):
    other = {"positive": "negative", "negative": "positive"}
    texts = [f"{text} sarcasm" if row % 5 == 0 else text for row, text in enumerate(pair.target.texts)]
    labels = [other[label] if row % 5 == 0 else label for row, label in enumerate(pair.target.labels)]
    worst = wb.slices(wb.Pair(pair.source, replace(pair.target, texts=texts, labels=labels)), small("ae-scl"), "no-da")
    assert worst["slice"][1] == "has “sarcasm”" and worst["ae-scl"][1] < 0.3 and worst.texts[1] < 60


def test_every_figure_draws_and_keeps_text_as_text(small, pair):
    model = pair.model(small("ae-scl-sr"))
    charts = {
        "sturdy": wb.figures.lexicon(wb.lexicon(pair, model), top=6),
        "helps": wb.explain_gain(pair, model, "no-da").chart,
        "words": wb.figures.slices(wb.slices(pair, model, "no-da", by="length")),
        "excellent": wb.figures.paths(wb.word_paths(pair, model, text="sturdy but leaky")),
        "&lt;": wb.figures.highlighted_text(wb.explain_text(pair, model, "<b>sturdy</b>")),
    }
    for word, chart in charts.items():
        assert word in chart_bytes(chart, "svg").decode()


@pytest.mark.parametrize("name", ["a.b", "a[0]", "a:b", "it's", "if"])
def test_any_name_of_a_column_or_a_class_is_drawn(name):
    table = pd.DataFrame({name: [1.0, 2.0], f"{name} y": [3.0, 4.0], "kind": name, "low": [0, 1], "high": [7.0, 8.0]})
    line = chart_bytes(wb.figures.lines(table, name, f"{name} y", "kind", "A title"), "svg").decode()
    bars = chart_bytes(wb.figures.bars(table.assign(row=["x", "y"]), "row", name, "kind", "A title"), "svg").decode()
    assert "line mark" in line and "NaN" not in line and "area mark" in line and ">8<" in line
    drawn = bars.partition("mark-rect role-mark")[2].partition("</g>")[0]
    assert drawn.count("<path") == 2 and "NaN" not in drawn


def test_a_word_that_no_text_of_a_rare_class_has_does_not_lean_to_it(domains):
    source, target = domains
    rows = [row for row, label in enumerate(source.labels) if label == "negative" or row < 12]
    texts = [source.texts[row] + " useless" * (row % 90 == 20) for row in rows]
    lopsided = wb.Domain("lopsided", texts, [source.labels[row] for row in rows], [*source.unlabeled, "useless"])
    table = wb.pivot_table(wb.Pair(lopsided, replace(target, unlabeled=["useless"]), None), pivots=["useless"])
    assert (table.leans[0], table.polarity[0] < 0) == ("negative", True)


def test_stability_does_not_depend_on_top_and_a_map_counts_a_text_once(small, pair):
    few, many = (wb.counterparts(pair, small("ae-scl"), ["gripping"], top=top) for top in (3, 60))
    assert list(few.stability) == list(many.stability[:3]) and set(few.word) == {"gripping"}
    repeated = replace(pair.target, texts=pair.target.texts[:50] * 4, labels=pair.target.labels[:50] * 4)
    table = projection.text_map(wb.Pair(pair.source, repeated), "tfidf", layout="pca")
    assert (table.domain == "target").sum() == 50


class Tempered(LogisticRegression):
    def predict_proba(self, counts):
        return softmax(np.tanh(self.decision_function(counts))[:, None] * [-1, 1], axis=1)


class Squashed(wb.AESCL):
    def _encode(self, counts):
        return np.tanh(super()._encode(counts))


DENSE = FunctionTransformer(lambda counts: counts.toarray())
STEPS = {
    "margin": [
        [SGDClassifier(loss="modified_huber", random_state=0)],
        [RidgeClassifier()],
        [TfidfTransformer(), TruncatedSVD(5), Normalizer(), LinearSVC()],
    ],
    "log-odds": [
        [MaxAbsScaler(), SelectKBest(chi2, k=50), LogisticRegression()],
        [TruncatedSVD(5), StandardScaler(), LinearDiscriminantAnalysis()],
        [BernoulliNB()],
    ],
    "deletion": [
        [MaxAbsScaler(clip=True), LogisticRegression()],
        [DENSE, StandardScaler(), LogisticRegression()],
        [DENSE, GaussianNB()],
        [TruncatedSVD(5), StandardScaler(), Normalizer(), LogisticRegression()],
        [Tempered()],
    ],
}


@pytest.mark.parametrize(("unit", "steps"), [(unit, steps) for unit, lists in STEPS.items() for steps in lists])
def test_a_pipeline_is_exact_only_if_each_step_is_known_to_be_linear(unit, steps, pair):
    model = pair.model(make_pipeline(CountVectorizer(), *steps))
    texts = [*pair.target.texts[:5], "great " * 30, ""]
    why = wb.explain(pair, model, texts)
    sums = why.groupby("text")[list(model.classes_)].sum().to_numpy()
    assert why.attrs["exact"] == (unit != "deletion")
    if unit == "margin":
        np.testing.assert_allclose(sums @ [-1, 1], model.decision_function(texts), atol=1e-6)
    else:
        np.testing.assert_allclose(softmax(sums, axis=1), model.predict_proba(texts), atol=1e-6)


def test_a_subclass_that_answers_in_its_own_way_inherits_no_claim_to_be_exact(pair):
    assert not wb.explain(pair, Squashed(n_pivots=12, dim=4, max_epochs=1), "great").attrs["exact"]


@pytest.mark.parametrize("length", [300, 3000])
def test_deletion_reaches_the_last_word_and_says_what_it_left_out(length, pair):
    forest = make_pipeline(CountVectorizer(), RandomForestClassifier(5, random_state=0))
    why = wb.explain(pair, forest, " ".join([*(f"x{n}" for n in range(length)), "awful"])).set_index("n-gram")
    assert why.negative.drop("(intercept)").idxmax() == "awful" and why.negative["awful"] > 0
    assert ("in passages" in why.attrs["about"]) == (length > 1000)
    gain = wb.explain_gain(pair, wb.PivotProfiles(n_pivots=12), forest)
    assert "a sample of 40 of the" in gain.words.attrs["about"]
