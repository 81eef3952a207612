import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import expit
from sklearn.metrics.pairwise import cosine_similarity
from statsmodels.stats.contingency_tables import mcnemar

import workbench as wb
from scripts.estimates import thresholded_confidence
from workbench.analysis import cosine, explain, gains, pivots, projection, shift, significance
from workbench.corpora.synthetic import PLANTED
from workbench.experiments import scores
from workbench.experiments.jobs import Job
from workbench.experiments.worker import Result


@pytest.mark.parametrize("seed", range(6))
def test_mcnemar_equals_statsmodels(seed):
    a, b = np.random.default_rng(seed).random((2, 40 * seed + 3)) < [[0.8], [0.7]]
    table = [[(a & b).sum(), (a & ~b).sum()], [(~a & b).sum(), (~a & ~b).sum()]]
    assert significance.mcnemar(a, b) == pytest.approx(mcnemar(table, exact=True).pvalue)
    assert significance.mcnemar(a, a) == 1


def test_intervals_equal_scipys():
    values = np.random.default_rng(0).integers(6, size=800) / 5
    np.testing.assert_allclose(
        significance.mean_interval(values[:3])[1:], stats.ttest_1samp(values[:3], 0).confidence_interval()
    )


def test_a_difference_counts_only_if_it_holds_in_every_fold():
    def result(method, fold, wrong):
        table = pd.DataFrame({"row": range(100), "label": "a", "predicted": ["b"] * wrong + ["a"] * (100 - wrong)})
        return Result({"job": vars(Job(method, "s", "t", fold))}, table.assign(copy=range(len(table))))

    def significant(last):
        results = [result(m, fold, n) for fold in range(5) for m, n in (("x", 10), ("y", last if fold == 4 else 30))]
        return scores.comparisons(results).set_index("first").significant.to_dict()

    assert significant(30) == {"x": True, "y": False}
    assert significant(12) == significant(0) == {"x": False, "y": False}


def test_class_gains_count_the_texts_that_can_be_read(pair):
    table = gains.outcomes(pair, "no-da", "ae-scl")
    cells = gains.class_gains(table)
    assert [len(gains.cell_texts(table, *row[:2])) for row in cells.itertuples(index=False)] == list(cells.texts)
    assert cells.texts[2:].sum() - cells.texts[:2].sum() == table["ae-scl"].sum() - table["no-da"].sum() > 0


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n", [3, 60])
def test_ranks_equal_scipys_with_ties_duplicates_and_empty_texts(n, kind, monkeypatch):
    monkeypatch.setattr(cosine, "BLOCK", 400)
    vectors = np.random.default_rng(n).integers(-1, 2, size=(n, 3)).astype(np.float32)
    vectors[0] = 0
    first, second = np.triu_indices(n, 1)
    expected = stats.rankdata(-cosine_similarity(vectors.astype(float))[first, second].round(9))
    np.testing.assert_array_equal(cosine.pair_ranks(kind(vectors), first, second), expected)


def test_the_groups_of_pairs_are_what_they_say(pair):
    table = cosine.cosine_pairs(pair, wb.AESCL(n_pivots=12, dim=16), wb.AESCLSR(n_pivots=12, dim=16))
    assert set(table.group) == set(cosine.GROUPS)
    assert ((pair.answers[table["first"]] == pair.answers[table["second"]]) == (table.group != cosine.GROUPS[1])).all()
    assert all(
        set(a.split(", ")).isdisjoint(b.split(", "))
        for a, b in zip(table["first pivots"], table["second pivots"], strict=True)
    )
    similarity = table.groupby("group")["pivot similarity"]
    assert similarity.max()[cosine.GROUPS[2]] < similarity.min()[cosine.GROUPS[0]]


def test_the_planted_correspondences_are_visible(pair):
    model = pair.model("ae-scl", n_pivots=20, dim=32)
    triples = [triple for side in PLANTED.values() for triple in side if triple[0] in model.pivots_]
    found = [target in list(wb.counterparts(pair, model, source, 2)["n-gram"]) for _, source, target in triples]
    assert np.mean(found) > 0.8
    pivot, *synonyms = triples[0]
    assert list(pivots.predictors(pair, model, pivot, top=1)["n-gram"]) == synonyms
    assert set(pivots.failed_pivots(pair, top=8)["n-gram"]) <= {t[1] for side in PLANTED.values() for t in side}
    assert set(pivots.in_use(pair, pivot).domain) == {pair.source.name, pair.target.name}
    assert list(pivots.pivot_table(pair, n_pivots=20)["n-gram"]) == model.pivots_


@pytest.mark.parametrize("n", [1, 3, 5, 30])
def test_umap_survives_few_empty_and_repeated_points(n):
    points = projection.project(np.tile([[0.0, 0], [1, 2], [1, 2], [2, 0]], (8, 1))[:n])
    assert points.shape == (n, 2) and np.isfinite(points).all()


@pytest.mark.parametrize("share", [0.1, 0.5, 0.8])
def test_the_estimators_are_right_under_pure_label_shift(share):
    rng = np.random.default_rng(0)

    def draw(share):
        y = (rng.random(20_000) < share).astype(int)
        overconfident = expit(6 * rng.normal(2 * y - 1))
        return np.c_[1 - overconfident, overconfident], y

    (source, y), (target, truth) = draw(0.5), draw(share)
    for estimator in (shift.em_shares, shift.black_box_shares):
        assert estimator(source, y, target)[1] == pytest.approx(share, abs=0.02)
    for estimator in (shift.mean_confidence, thresholded_confidence):
        assert estimator(source, y, target) == pytest.approx(np.mean(target.argmax(axis=1) == truth), abs=0.02)


def test_proxy_a_distance_tells_two_domains_from_one(domains):
    source, target = (domain.unlabeled for domain in domains)
    assert shift.proxy_a_distance(shift.domain_error(source, target)) > 1.8
    assert shift.proxy_a_distance(shift.domain_error(source[:700], source[700:])) < 0.2


def test_an_explanation_finds_the_word_and_the_pivot_behind_it(pair):
    model = pair.model("ae-scl", n_pivots=20, dim=32)
    pivot, _, synonym = next(triple for triple in PLANTED["positive"] if triple[0] in model.pivots_)
    words = explain.explain_text(pair, model, f"word1, {synonym.title()} word2!")
    assert words.word[words.weight.idxmax()] == synonym
    assert explain.inferred_pivots(model, synonym).iloc[0][["inferred pivot", "supports"]].tolist() == [
        pivot,
        "positive",
    ]


def test_an_explanation_says_when_no_word_is_known(pair):
    unknown, known = (explain.explain_text(pair, "tfidf", text) for text in ("zzz yyy", "zzz awful"))
    assert "knows none" in unknown.attrs["about"] and "knows none" not in known.attrs["about"]
