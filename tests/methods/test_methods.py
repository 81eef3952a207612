"""The bag-of-words methods against independent answers."""

import gc
import itertools

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline

import workbench as wb
from workbench.corpora.revealed import labeled_pool, resample_pool
from workbench.features.text import tokenize
from workbench.features.vectors import rows_for, word2vec
from workbench.methods import base, msda, msda_dan, pseudo_labels, scl, training
from workbench.methods.shares import bias_for_shares, fit_clusters, predicted_shares, shares_between_clusters
from workbench.methods.training import train
from workbench.storage import cache

RNG = np.random.default_rng(0)
BINARY = (RNG.random((40, 6)) < 0.4).astype(float)


def test_no_da_is_scikit_learns_pipeline(domains):
    source, target = domains
    vectorizer = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", binary=True, min_df=5)
    theirs = make_pipeline(vectorizer, LogisticRegression(C=0.1, tol=1e-8)).fit(source.texts, source.labels)
    ours = wb.NoDA().fit(source.texts, source.labels)
    np.testing.assert_allclose(ours.predict_proba(target.texts), theirs.predict_proba(target.texts), atol=5e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_gram_shortcut_gives_the_same_classifier(n_classes):
    blocks, y = [sparse.csr_array(BINARY), RNG.normal(size=(40, 90))], np.arange(40) % n_classes
    joined = np.hstack([BINARY, blocks[1]])
    expected = LogisticRegression(C=0.1, tol=1e-9).fit(joined, y).predict_proba(joined)
    np.testing.assert_allclose(base.probabilities(blocks, *base.fit_logistic(blocks, y, 0.1)), expected, atol=2e-3)


def test_the_sparse_product_and_its_gradient_equal_the_dense_ones():
    rows, weights = np.vstack([BINARY, np.zeros(6)]), torch.randn(6, 3, requires_grad=True)
    results = [training.product(sparse.csr_array(rows), weights), torch.tensor(rows).float() @ weights]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(result.square().sum(), weights)[0] for result in results))


def test_the_four_representations_follow_appendix_a(pair):
    texts, usual = pair.target.texts[:20], pair.model("ae-scl", n_pivots=12, dim=16)
    x = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", binary=True, vocabulary=usual.non_pivots_).transform(
        texts
    )
    w = usual.weights_
    h = expit(x @ w["encoder"] + w["encoder_bias"])
    expected = {
        "h_tilde": x @ w["encoder"],
        "h": h,
        "decoded": h @ w["decoder"].T,
        "r": expit(h @ w["decoder"].T + w["decoder_bias"]),
    }
    for name, vectors in expected.items():
        model = pair.model("ae-scl", n_pivots=12, dim=16, representation=name)
        np.testing.assert_allclose(model.transform(texts), vectors, atol=1e-4)
        assert model.features_ == pair.model("no-da").features_
        assert len(model.coef_) == len(model.features_) + vectors.shape[1]


def test_the_decoder_of_ae_scl_sr_stays_at_the_word_vectors(pair):
    model = pair.model("ae-scl-sr")
    corpora = [tokenize(side.unlabeled) for side in (pair.source, pair.target)]
    assert (model.weights_["decoder"] == rows_for(model.pivots_, *word2vec(corpora, model.pivots_, 100, seed=0))).all()


def test_training_stops_at_the_first_rise_of_validation_loss(pair):
    losses = [epoch["validation"] for epoch in pair.model("ae-scl").history_]
    assert losses[:-1] == sorted(losses[:-1], reverse=True)
    assert losses[-1] >= losses[-2]


def test_the_papers_schedule_learns(pair):
    history = pair.model("ae-scl", n_pivots=12, dim=8, schedule="paper", max_epochs=2).history_
    assert history[1]["training"] < history[0]["training"]


def test_a_new_c_refits_only_the_classifier(pair):
    pair.model("ae-scl-sr")
    with cache.ledger() as book:
        changed = pair.model("ae-scl-sr", C=3.0)
    assert book.computed == []
    assert abs(changed.coef_).sum() > abs(pair.model("ae-scl-sr").coef_).sum()


def test_scl_predictors_approach_scikit_learns_modified_huber():
    rng = np.random.default_rng(1)
    x = (rng.random((60_000, 8)) < 0.3).astype(np.float32)
    pivots = (rng.random((60_000, 2)) < expit(x @ rng.normal(size=(8, 2)) - 1)).astype(np.float32)
    ours = scl.fit_linear_predictors(sparse.csr_array(x), sparse.csr_array(pivots), 0.01, 50, seed=0)
    theirs = [SGDClassifier(loss="modified_huber", alpha=0.01, random_state=0).fit(x, y).coef_[0] for y in pivots.T]
    assert np.corrcoef(ours.ravel(), np.ravel(theirs, "F"))[0, 1] > 0.9
    scores, present = torch.tensor([-3.0, 0.0, 2.0, 0.5]), torch.tensor([1.0, 1, 1, 0])
    assert scl.modified_huber(scores, present).tolist() == [12, 1, 0, 2.25]


def test_scl_projects_with_u_sigma():
    weights = RNG.normal(size=(30, 8))
    u, sigma, _ = np.linalg.svd(weights, full_matrices=False)
    np.testing.assert_allclose(abs(scl.scaled_left_vectors(weights, 3)), abs(u[:, :3] * sigma[:3]), atol=1e-9)


def least_squares_over_all_masks(inputs, wanted, noise):
    masks = np.array(list(itertools.product([0, 1], repeat=inputs.shape[1])))
    roots = np.sqrt(np.where(masks, 1 - noise, noise).prod(axis=1))
    left = np.vstack(
        [root * np.c_[inputs * mask, np.ones(len(inputs))] for mask, root in zip(masks, roots, strict=True)]
    )
    return np.linalg.lstsq(left, np.vstack([root * wanted for root in roots]))[0]


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_msda_equals_least_squares_over_all_64_masks(kind):
    expected = least_squares_over_all_masks(BINARY, BINARY, 0.3)
    np.testing.assert_allclose(msda.block_denoiser(kind(BINARY), 6, 0.3, seed=0), expected, atol=1e-5)


def test_msda_blocks_average_before_the_tanh():
    blocks = np.split(np.random.default_rng(5).permutation(6), 2)
    outputs = [
        np.c_[BINARY[:, b], np.ones(40)] @ least_squares_over_all_masks(BINARY[:, b], BINARY[:, :3], 0.5)
        for b in blocks
    ]
    first, second = msda.stack(sparse.csr_array(BINARY), 3, 2, 0.5, seed=5)
    np.testing.assert_allclose(hidden := msda.apply_layer(BINARY, first), np.tanh(np.mean(outputs, axis=0)), atol=1e-5)
    np.testing.assert_allclose(second, least_squares_over_all_masks(hidden, hidden, 0.5), atol=1e-4)


def test_dans_gradient_is_that_of_ganins_algorithm():
    network, inputs, strength = msda_dan.DAN(6, 2, 4, 2), (sparse.csr_array(BINARY), RNG.normal(size=(40, 2))), 0.3
    source, target = network(inputs, np.array([0])), network(inputs, np.array([1]))
    network.loss(source, torch.tensor([1]), target, strength).backward()
    with torch.no_grad():
        u, hs, ht = network.domain.weight[0], source[0], target[0]
        on_source, on_target = torch.sigmoid(network.domain(hs)), torch.sigmoid(network.domain(ht)) - 1
        label = (network.label(hs).softmax(0) - torch.tensor([0, 1])) @ network.label.weight
        expected = (label - strength * on_source * u) * hs * (1 - hs) - strength * on_target * u * ht * (1 - ht)
    torch.testing.assert_close(network.bias.grad, expected)
    torch.testing.assert_close(network.domain.weight.grad[0], on_source * hs + on_target * ht)


def test_no_text_is_rescored_by_a_student_that_trained_on_it():
    def student(rows, labels, weights):
        np.testing.assert_allclose(np.bincount(labels, weights) / weights.sum(), [0.3, 0.7])
        logits = RNG.normal(size=(90, 2))
        logits[rows] = np.nan
        return None, logits

    rounds = list(pseudo_labels.self_train(RNG.normal(size=(90, 2)), student, np.array([0.3, 0.7]), 2, 0.8, seed=0))
    assert len(rounds) == 2
    assert all(np.isfinite(result.scores).all() for result in rounds)


def test_a_bias_gives_each_class_its_share():
    logits, shares = RNG.normal(size=(3000, 3)), np.array([0.1, 0.2, 0.7])
    np.testing.assert_allclose(predicted_shares(logits + bias_for_shares(logits, shares)), shares, atol=0.01)


@pytest.mark.parametrize("sizes", [(3000, 3000), (900, 5100), (1000, 2000, 3000)])
def test_the_threshold_lies_between_the_clusters_whatever_their_sizes(sizes):
    centres = 3 * np.eye(len(sizes))
    scores = np.repeat(centres, sizes, axis=0) + np.random.default_rng(0).normal(size=(sum(sizes), len(sizes)))
    nearest = np.bincount(scores.argmax(axis=1)) / sum(sizes)
    biased = scores + 1.5 * np.eye(len(sizes))[0]
    assert abs(predicted_shares(biased) - nearest).max() > 0.05
    found = shares_between_clusters(biased, np.full(len(sizes), 1 / len(sizes)))
    np.testing.assert_allclose(found, nearest, atol=0.015)


def test_self_training_learns_from_the_sources_pool(domains):
    source, target = domains
    marked = [
        f"{text} {'hooray' if label == 'positive' else 'alas'}"
        for text, label in zip(*labeled_pool(source.name), strict=True)
    ]
    pool = [*target.unlabeled[:50], *["hooray", "alas"] * 2]
    model = wb.SelfTraining(teacher="tfidf").fit(source.texts, source.labels, marked, pool)
    anchor = model.rounds_[-1][0]["weights"][:, 1]
    assert anchor[model.features_.index("hooray")] > 0 > anchor[model.features_.index("alas")]


def test_self_training_does_not_drift_to_the_pools_majority_unless_asked(domains):
    source, target = domains
    pool = resample_pool(target.name, 0.85)

    def fitted(**options):
        model = wb.SelfTraining(teacher=[wb.AESCL(n_pivots=12), "tfidf"], **options)
        return model.fit(source.texts, source.labels, source.unlabeled, pool)

    assert 0.35 < np.mean(fitted().predict(target.texts) == "positive") < 0.6
    assert np.mean(fitted(class_shares={"positive": 0.9}).predict(pool) == "positive") == pytest.approx(0.9, abs=0.002)


@pytest.mark.parametrize("size", [1, 3, 30])
def test_self_training_on_a_tiny_pool_goes_on_without_its_teacher(domains, size):
    source, target = domains
    with pytest.warns(UserWarning, match="too few frequent words for Pivot profiles"):
        model = wb.SelfTraining().fit(source.texts, source.labels, None, target.unlabeled[:size])
    assert model.score(source.texts, source.labels) > 0.7


@pytest.mark.parametrize("n_classes", [2, 3, 9])
def test_the_clusters_are_those_of_scikit_learns_own_mixture(n_classes, monkeypatch):
    rng = np.random.default_rng(n_classes)
    scores = rng.normal(size=(900, n_classes)) + 2 * np.eye(n_classes)[rng.integers(n_classes, size=900)]
    ours = fit_clusters(scores)
    monkeypatch.setattr("workbench.methods.shares._TiedMixture", GaussianMixture)
    for found, expected in zip(ours, fit_clusters(scores), strict=True):
        assert found == pytest.approx(expected, abs=1e-9)


def test_an_epoch_keeps_no_tensor_for_each_of_its_steps():
    network = torch.nn.Linear(1, 1)
    alive = []

    def losses(epoch):
        for step in range(301):
            if step % 300 == 0:
                alive.append(sum(type(thing) is torch.Tensor for thing in gc.get_objects()))
            yield 0 * network(torch.ones(1)).sum() + step

    optimizer = torch.optim.SGD(network.parameters(), lr=0.1)
    history = train("", network, optimizer, losses, lambda: 1.0, max_epochs=1, patience=1)
    assert history[0]["training"] == 150
    assert alive[1] - alive[0] < 10
