import numpy as np
import pytest
import torch
from gensim.models import Word2Vec
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import mutual_info_classif

import workbench as wb
from workbench.corpora.synthetic import PLANTED
from workbench.features import cbow
from workbench.features.ngrams import _count, inverse_frequencies, ngrams, tfidf
from workbench.features.pivots import mutual_information, split_features
from workbench.features.problem import Problem
from workbench.features.text import Tokens, tokenize, words
from workbench.features.vectors import rewrite, rows_for, word2vec
from workbench.storage import cache

LIKE_OURS = {"ngram_range": (1, 2), "token_pattern": r"\w+"}


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text("abBÉé1_ .\n\x1c", max_size=25), max_size=8), st.integers(1, 2), st.integers(1, 3))
def test_counts_equal_scikit_learns(texts, floor, longest):
    texts = [*texts, "a b", "a b"]
    theirs = CountVectorizer(min_df=floor, **LIKE_OURS | {"ngram_range": (1, longest)}).fit(texts)
    ours = ngrams(texts, longest=longest)
    assert ours.frequent(floor) == list(theirs.get_feature_names_out())
    assert (ours.tally(ours.frequent(floor)) != theirs.transform(texts)).nnz == 0
    assert ours.binary(["unseen", "a unseen", "unseen a", "", "a b " * 40]).nnz == 0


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


def test_counts_stay_right_when_a_code_and_its_row_do_not_fit_one_number():
    vocabulary = list(map(str, range(50_000)))  # four of these words take all 63 bits
    ids = np.array([0, 1, 2, 3, *[49_999] * 5, 0, 1, 2, 3, *[49_999] * 4], np.int32)
    counts = _count(Tokens(vocabulary, ids, np.array([0, 4, 9, 9, 13, 17])), 4)
    found = counts.tally(["0 1 2 3", "49999 49999 49999 49999"])
    assert found.T.toarray().tolist() == [[1, 0, 0, 1, 0], [0, 2, 0, 0, 1]]


@pytest.mark.parametrize("frozen", [0, 6])
def test_a_step_of_word2vec_is_the_gradient_of_its_loss(frozen):
    inputs, outputs = np.random.default_rng(0).normal(size=(2, 7, 5)).astype(np.float32) / 2
    w_in, w_out = torch.tensor(inputs, requires_grad=True), torch.tensor(outputs, requires_grad=True)
    scores = w_out[[1, 3, 4]] @ w_in[[0, 6]].mean(dim=0)  # word 1 between 0 and 6, against 3 and 4 but not itself
    torch.nn.functional.logsigmoid(scores * torch.tensor([1, -1, -1])).sum().backward()
    # As in the original program and gensim, each neighbour takes the whole gradient of their mean.
    expected = inputs + 0.2 * w_in.grad.numpy() * (np.arange(7) >= frozen)[:, None]
    expected_outputs = outputs + 0.1 * w_out.grad.numpy() * (not frozen)
    ids, negatives = np.array([0, 1, 6], np.int32), np.array([[3, 1, 4]] * 3, np.int32)
    cbow.descend(ids, np.array([0, 0, 2]), np.array([1, 3, 3]), negatives, np.float32(0.1), inputs, outputs, frozen)
    np.testing.assert_allclose([inputs, outputs], [expected, expected_outputs], atol=1e-6)


@pytest.fixture(scope="module")
def topics():
    """Each text has the words of one of eight topics."""
    rng = np.random.default_rng(0)
    return [tokenize([" ".join(f"t{row % 8}w{n}" for n in rng.integers(12, size=40)) for row in range(2000)])]


def nearest_topics(names, words, vectors):
    plain = [word for word in words if " " not in word]
    rows = rows_for(plain, words, vectors)
    cosines = rows_for(names, words, vectors) @ rows.T / np.linalg.norm(rows, axis=1)
    return [{plain[i][:2] for i in np.argsort(-row)[:10]} for row in cosines]


def test_the_compiled_word2vec_finds_the_topics_at_the_scale_of_gensims(topics):
    names = ["t0w0", "t5w3", "t2w1 t2w2"]
    ours = word2vec(topics, names, 16, 0)
    theirs = Word2Vec(rewrite(topics[0], names[2:]), vector_size=16, negative=3, alpha=0.05, epochs=5, workers=1).wv
    assert set(ours[0]) == set(theirs.index_to_key)
    assert nearest_topics(names, *ours) == [{"t0"}, {"t5"}, {"t2"}]
    assert np.linalg.norm(ours[1]) == pytest.approx(np.linalg.norm(theirs.vectors), rel=0.1)


def test_a_further_bigram_lands_in_its_topic_and_moves_no_other_vector(topics):
    usual, names = ["t2w1 t2w2", "t0w0 t1w0"], ["t2w1 t2w2", "t6w1 t6w2", "t0w1 t1w1"]
    before, after = word2vec(topics, usual, 16, 0), word2vec(topics, names, 16, 0, usual=usual)
    assert set(after[0]) - set(before[0]) == {"t6w1 t6w2"}
    assert (rows_for(before[0], *after) == before[1]).all()
    assert nearest_topics(["t6w1 t6w2"], *after) == [{"t6"}]


@pytest.mark.filterwarnings("ignore:The .* never uses these pivots")
def test_an_edit_of_the_pivots_trains_only_the_encoder_again(pair):
    usual = pair.model("ae-scl-sr")
    bigram = next(name for name in usual.non_pivots_ if " " in name)
    with cache.ledger() as book:
        edited = pair.model("ae-scl-sr", pivots=[*usual.pivots_[1:], bigram])
    assert book.computed == ["fit_autoencoder"]
    assert (edited.weights_["decoder"][:-1] == usual.weights_["decoder"][1:]).all()
    assert edited.weights_["decoder"][-1].any()
