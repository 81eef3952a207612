import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import mutual_info_classif

import workbench as wb
from workbench.corpora.synthetic import PLANTED
from workbench.features.pivots import mutual_information, split_features
from workbench.features.problem import Problem
from workbench.features.text import inverse_frequencies, ngrams, tfidf, tokenize, words
from workbench.features.vectors import rewrite

LIKE_OURS = {"ngram_range": (1, 2), "token_pattern": r"\w+"}


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text("abÉé1 .\n", max_size=25), max_size=8), st.integers(1, 2), st.integers(1, 3))
def test_counts_equal_scikit_learns(texts, floor, longest):
    texts = [*texts, "a b", "a b"]
    theirs = CountVectorizer(min_df=floor, **LIKE_OURS | {"ngram_range": (1, longest)}).fit(texts)
    ours = ngrams(texts, longest=longest)
    assert ours.frequent(floor) == list(theirs.get_feature_names_out())
    assert (ours.tally(ours.frequent(floor)) != theirs.transform(texts)).nnz == 0
    assert ours.binary(["unseen", "a unseen", "unseen a"]).nnz == 0


def test_tfidf_equals_scikit_learns(domains):
    texts = domains[0].texts
    counts = ngrams(texts).tally(ngrams(texts).frequent(2))
    theirs = TfidfVectorizer(min_df=2, sublinear_tf=True, **LIKE_OURS).fit_transform(texts)
    assert abs(tfidf(counts, inverse_frequencies(counts)) - theirs).max() < 1e-6


@pytest.mark.parametrize("n_classes", [2, 3])
def test_mutual_information_equals_scikit_learns(n_classes):
    rng = np.random.default_rng(0)
    features, y = (rng.random((80, 12)) < np.linspace(0, 1, 12)).astype(int), rng.integers(n_classes, size=80)
    expected = mutual_info_classif(features, y, discrete_features=True)
    np.testing.assert_allclose(mutual_information(sparse.csr_array(features), y), expected, atol=1e-12)


def test_the_planted_pivots_are_found_and_each_domains_synonyms_are_non_pivots(domains):
    source, target = domains
    y = (np.array(source.labels) == "positive").astype(int)
    pivots, others = split_features(
        Problem(source.texts, y, source.unlabeled, target.unlabeled, None), wb.AESCL(n_pivots=12), 0
    )
    triples = [triple for side in PLANTED.values() for triple in side]
    assert len({triple[0] for triple in triples} & set(pivots)) >= 10
    assert {word for triple in triples for word in triple[1:]} <= set(others)
    assert set(pivots).isdisjoint(others)


def test_the_papers_bigram_rewriting():
    tokens = tokenize(["It was a very good book", "", "very", "good book very good"])
    assert rewrite(tokens, ["very good", "not seen"]) == [
        ["it", "was", "a", "very", "very good", "good", "book"],
        [],
        ["very"],
        ["good", "book", "very", "very good", "good"],
    ]


def test_words_of_other_scripts():
    assert words("Cafe\u0301 ХОРОШО अच्छा 很好 ok") == ["café", "хорошо", "अच्छा", "很", "好", "ok"]
