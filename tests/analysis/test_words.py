"""Word vectors, the map, the correspondences and the checks on pivots, against independent answers."""

import itertools
import re
import xml.etree.ElementTree as xml

import numpy as np
import pandas as pd
import pytest
from conftest import SMALL
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, normalize
from statsmodels.stats.contingency_tables import Table2x2
from statsmodels.stats.proportion import proportion_confint

import workbench as wb
from workbench.analysis import correspondences, pivot_checks, pivots, word_comparison, words
from workbench.charts import word_figures as charts
from workbench.charts.maps import place_labels
from workbench.charts.theme import text_width
from workbench.corpora.synthetic import PLANTED
from workbench.export import saving as export
from workbench.features.sequences import UNKNOWN
from workbench.methods.sequence import SIZES
from workbench.studies import thesis

TRIPLES = [triple for side in PLANTED.values() for triple in side]


@pytest.fixture(scope="module")
def model(pair):
    return pair.model("ae-scl", n_pivots=20, dim=32)


def rewritten(domain, change, name=None, relabel=lambda text, label: label):
    labels = list(map(relabel, domain.texts, domain.labels))
    return wb.Domain(name or domain.name, list(map(change, domain.texts)), labels, list(map(change, domain.unlabeled)))


@pytest.mark.parametrize(
    "method, rows",
    [
        ("ae-scl", lambda m: (m.non_pivots_, m.weights_["encoder"])),
        ("scl-mi", lambda m: (m.non_pivots_, m.projection_)),
        ("msda", lambda m: (m.inputs_, m.layers_[0][:-1])),
        ("dann", lambda m: (m.vocabulary_[2:], m.weights_["embedding.weight"][2:])),
    ],
)
def test_the_vectors_are_the_models_own_rows_and_every_view_takes_them(pair, method, rows):
    model = pair.model(method, **SMALL[method])
    vectors, (names, matrix) = wb.word_vectors(pair, model), rows(model)
    assert vectors.index_to_key == names and np.array_equal(vectors.vectors, matrix)
    assert vectors.get_vecattr("sturdy", "target texts") == sum("sturdy" in t.split() for t in pair.target.unlabeled)
    vectors.vectors[:] = 0  # a copy
    assert np.array_equal(wb.word_vectors(pair, model).vectors, matrix)
    assert len(wb.word_map(pair, model, "pca", words=50)) == 50
    assert set(correspondences.counterparts(pair, model, "gripping").domain) == {"target"}


def test_word2vec_is_what_the_frozen_decoder_is_cut_from(pair):
    model = pair.model("ae-scl-sr", dim=16)
    assert np.array_equal(wb.word_vectors(pair, "word2vec", dim=16)[model.pivots_], model.weights_["decoder"])


def test_a_users_pipeline_or_vectors_have_words_and_other_models_say_that_they_have_none(pair):
    lsa = pair.model(make_pipeline(TfidfVectorizer(), TruncatedSVD(8, random_state=0), LogisticRegression()))
    assert np.allclose(wb.word_vectors(pair, lsa)["gripping"], lsa[1].components_[:, lsa[0].vocabulary_["gripping"]])
    own = {"gripping": [1, 0], "sturdy": [2, 0.1], "leaky": [-1, 0], "great": [0, 1]}
    assert list(correspondences.counterparts(pair, own, "gripping", by="weights")["n-gram"]) == ["sturdy", "leaky"]
    assert wb.word_vectors(pair, own | {"elsewhere": [1, 1]}).index_to_key == list(own)
    with pytest.raises(ValueError, match="lower case"):
        wb.word_vectors(pair, {"GREAT": [1, 1]})
    for model in ("tfidf", make_pipeline(TfidfVectorizer(), LogisticRegression())):
        with pytest.raises(ValueError, match="has no word vectors"):
            wb.word_vectors(pair, model)


def test_words_are_found_inside_a_pipeline_and_counted_after_its_first_steps(pair):
    rename = FunctionTransformer(lambda texts: [text.replace("witty", "wry") for text in texts])
    ours = wb.AESCL(n_pivots=12, dim=4, max_epochs=1)
    for steps in ([ours], [TfidfVectorizer(), TruncatedSVD(4)]):
        model = pair.model(make_pipeline(rename, *steps, LogisticRegression()))
        table = wb.word_neighbours(pair, model, "gripping", top=200, seeds=2).set_index("n-gram")
        assert table.support["wry"] == sum("witty" in text.split() for text in pair.source.unlabeled)


@pytest.mark.parametrize("inside", [lambda model: [model], lambda model: [make_union(model), LogisticRegression()]])
def test_every_view_finds_the_same_pivots_in_a_pipeline(pair, inside):
    ours = wb.AESCL(pivots=["great", "awful", "poor", "best"], dim=4, max_epochs=1)
    model = pair.model(make_pipeline(FunctionTransformer(list), *inside(ours)))
    words = wb.lexicon(pair, model)
    in_map = wb.word_map(pair, model, "pca")
    found = [
        wb.pivot_table(pair, model),
        wb.pivot_polarity(pair, model),
        *(t[t.domain == "pivot"] for t in (words, in_map)),
    ]
    assert [set(table["n-gram"]) for table in found[:2] + found[3:]] == [set(ours.pivots)] * 3
    assert set(found[2]["n-gram"]) <= set(ours.pivots) and words.through.any()
    assert list(wb.try_pivots(pair, {"two": ["great", "awful"]}, model).pivots) == [2, 2]


def test_a_search_is_retrained_as_it_chose_and_pivots_of_another_origin_are_not_called_stable(pair):
    search = pair.model(GridSearchCV(wb.AESCL(n_pivots=12, max_epochs=1), {"dim": [3]}, cv=2))
    table = wb.try_pivots(pair, {"two": ["great", "poor"]}, search)
    assert table.accuracy.iloc[-1] == pair.correct(wb.AESCL(pivots=["great", "poor"], max_epochs=1, dim=3)).mean()
    search.best_estimator_.pivots_.reverse()
    with pytest.raises(ValueError, match="cannot be picked again"):
        wb.pivot_stability(pair, search)


def test_a_model_that_is_fitted_again_is_not_shown_as_it_was(pair):
    model = wb.AESCL(n_pivots=12, dim=4, max_epochs=1)
    for size in (300, 600):
        model.fit(*pair.training, pair.source.unlabeled[:size], pair.target.unlabeled[:size])
        assert np.array_equal(wb.word_vectors(pair, model).vectors, model.weights_["encoder"])


@pytest.mark.parametrize("method", ["ae-scl", "ae-scl-sr"])
def test_the_planted_counterpart_is_among_the_20_nearest_in_both_directions(pair, method):
    vectors = wb.word_vectors(pair, method)
    for _, *twins in TRIPLES:
        for word, twin in (twins, twins[::-1]):
            assert twin in dict(vectors.most_similar(word, topn=20))
            assert twin in list(correspondences.counterparts(pair, method, word, top=5)["n-gram"])


def test_support_and_stability_tell_the_planted_word_from_the_rest(pair, model):
    table = correspondences.counterparts(pair, model, " Gripping ", top=12, seeds=2).set_index("n-gram")
    assert table.index[0] == "sturdy" and table.score.is_monotonic_decreasing
    assert table.support["sturdy"] == sum("sturdy" in text.split() for text in pair.target.unlabeled)
    assert table.stability["sturdy"] == 1 and table.stability.iloc[-1] < 0.8
    assert table["seeds of 2"]["sturdy"] == 2
    pivot, *synonyms = next(triple for triple in TRIPLES if triple[0] in model.pivots_)
    assert list(pivots.predictors(pair, model, pivot, top=1)["n-gram"]) == synonyms
    of_pivot = correspondences.counterparts(pair, model, pivot, top=1)
    assert list(of_pivot["n-gram"]) == synonyms[1:] and "is a pivot" in of_pivot.attrs["note"]
    assert pivots.telling_word(pair, model) in [triple[1] for triple in TRIPLES]


def test_a_rare_word_needs_a_higher_cosine_than_a_common_one(domains):
    source, target = domains
    pair = wb.Pair(source, wb.Domain("rare", [], [], [*target.unlabeled, "fluke", "fluke"]))
    table = correspondences.counterparts(
        pair, {"gripping": [1, 0], "fluke": [1, 0], "sturdy": [1, 1]}, "gripping", by="weights"
    )
    assert list(table["n-gram"]) == ["sturdy", "fluke"] and table.cosine.is_monotonic_increasing


def test_prediction_propagation_ties_the_planted_target_words_to_their_classes(pair):
    model = pair.model("prediction-propagation", **SMALL["prediction-propagation"])
    table = thesis.target_only_polarity(pair, model, top=3)
    assert len(table) == 6 and all(row.word in [t[2] for t in PLANTED[row.leans]] for row in table.itertuples())
    of_y_hat = model.weights_["embedding.weight"][:, SIZES[model.size].m :]
    polarity = pd.Series(of_y_hat[:, 1] - of_y_hat[:, 0], model.vocabulary_).iloc[UNKNOWN + 1 :]
    assert np.allclose(table.polarity, polarity[table.word] - polarity.median(), atol=1e-5)


def test_the_map_is_a_pca_or_the_cosines_with_typed_axes(pair, model):
    vectors = wb.word_vectors(pair, model, by="usage")
    table = wb.word_map(pair, model, "pca", words=100)
    assert set(table.domain) == {"source", "target", "pivot", "both"}
    expected = PCA(2).fit_transform(normalize(vectors[table["n-gram"]]))
    assert np.allclose(abs(table[["x", "y"]]), abs(expected), atol=1e-3)
    absent = next(word for word in vectors.index_to_key if word not in set(table["n-gram"]))
    more = wb.word_map(pair, model, "pca", words=100, include=[absent]).set_index("n-gram")
    assert len(more) == 101 and np.allclose(more.x[table["n-gram"]], table.x, atol=1e-5)

    table = wb.word_map(pair, model, ("Gripping + sturdy − leaky", "novel1-gadget1")).set_index("n-gram")
    for axis, plus, minus in [("x", ["gripping", "sturdy"], ["leaky"]), ("y", ["novel1"], ["gadget1"])]:
        cosines = pd.Series(vectors.most_similar(plus, minus, topn=None), vectors.index_to_key)
        assert np.allclose(table[axis], cosines[table.index], atol=1e-5)
    assert table.leans[["sturdy", "leaky"]].tolist() == ["positive", "negative"]
    assert table.sure[["sturdy", "leaky"]].all() and table.sure.filter(like="gadget").mean() < 0.1
    assert "sturdy" in set(wb.word_map(pair, model, "pca", words=5, around="gripping")["n-gram"])


@pytest.mark.parametrize(
    "options, message",
    [
        ({"projection": "tsne"}, "projection is"),
        ({"projection": ("sturdy -", "leaky")}, "An axis is"),
        ({"projection": ("", "leaky")}, "An axis is"),
        ({"projection": ("sturdy - sturdy", "leaky")}, "cancel out"),
        ({"include": ["sturdi"]}, "Did you mean sturdy"),
        ({"include": [" "]}, "Type a word"),
        ({"include": ["one two three"]}, "too long"),
        ({"words": 10**6}, "words must be"),
        ({"by": "rows"}, "by must be"),
    ],
)
def test_a_bad_request_names_its_cause(pair, model, options, message):
    with pytest.raises(ValueError, match=message):
        wb.word_map(pair, model, **{"projection": "pca"} | options)


def test_no_view_but_the_polarity_check_reads_the_targets_labels(pair, model):
    blind = wb.Pair(pair.source, wb.Domain(pair.target.name, [], [], pair.target.unlabeled))
    for view in (lambda p: wb.word_map(p, model, "pca"), lambda p: correspondences.word_neighbours(p, model, "witty")):
        pd.testing.assert_frame_equal(view(blind), view(pair))
    assert set(pivot_checks.try_pivots(blind, {"all": model.pivots_}, model)["tested on"]) == {"source"}
    with pytest.raises(ValueError, match="no labeled texts"):
        pivot_checks.pivot_polarity(blind, model)


def test_three_classes_and_the_models_own_tokeniser(domains):
    def relabel(text, label):
        return 2 if re.search("witty|intuitive", text) else int(label == "positive")

    pair = wb.Pair(*(rewritten(d, lambda text: text.replace("lovely", "can't"), None, relabel) for d in domains))
    model = pair.model("ae-scl", n_pivots=20, dim=32, tokenizer="social")
    table = wb.word_map(pair, model, ("Can't - leaky", "witty")).set_index("n-gram")
    assert table.leans[["leaky", "sturdy", "witty"]].tolist() == ["0", "1", "2"]
    assert table["target texts"]["can't"] == sum("can't" in text for text in pair.target.unlabeled)
    assert pivot_checks.pivot_polarity(pair, model).set_index("n-gram")["class"]["clever"] == "2"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.text("imW好 ", min_size=1, max_size=9), st.floats(5, 200), st.floats(0, 60)), min_size=1))
def test_labels_never_touch_or_leave_the_plot(words):
    aligned = place_labels([w[0] for w in words], np.array([w[1:] for w in words]), (400, 60), most=8)
    boxes = [
        (x + 5, x + 5 + text_width(name), y) if align == "left" else (x - 5 - text_width(name), x - 5, y)
        for (name, x, y), align in zip(words, aligned, strict=True)
        if align
    ]
    assert aligned[0] and len(boxes) <= 8 and all(0 <= left < right <= 400 for left, right, _ in boxes)
    assert not any(a[0] < b[1] and b[0] < a[1] and abs(a[2] - b[2]) < 11 for a, b in itertools.combinations(boxes, 2))


def test_every_figure_saves_and_joins_and_the_searched_word_is_labeled(pair, model):
    table = wb.word_map(pair, model, "pca")
    last = table["n-gram"].iloc[-1]
    drawn = {
        last: charts.word_map(table, ring=last, labels=1) | charts.word_map(table, "polarity"),
        "neighbours in common, of 10": charts.word_overlap(word_comparison.word_overlap(pair, model, "ae-scl")),
        pivot_checks.LOOKS_AT_ANSWERS: charts.pivot_polarity(pivot_checks.pivot_polarity(pair, model)),
        "random": charts.rule_overlap(pivot_checks.rule_overlap(pair, model)),
        "on 5 of 5 folds": charts.pivot_stability(pivot_checks.pivot_stability(pair, model)),
    }
    for text, chart in drawn.items():
        assert text in list(xml.fromstring(export.chart_bytes(chart, "svg", size=None)).itertext())


def test_saved_vectors_read_back(pair, model, tmp_path):
    vectors = wb.word_vectors(pair, model)
    assert any(" " in key for key in vectors.index_to_key)
    for name in ("words.txt", "words.BIN"):
        [path] = wb.save_vectors(vectors, tmp_path / name)
        again = KeyedVectors.load_word2vec_format(path, binary=name.endswith("BIN"))
        assert again.index_to_key == [key.replace(" ", "_") for key in vectors.index_to_key]
        assert np.array_equal(again.vectors, vectors.vectors)
    numbers, metadata = wb.save_vectors(vectors, tmp_path / "words.tsv")
    assert np.array_equal(np.loadtxt(numbers, np.float32), vectors.vectors)
    assert pd.read_csv(metadata, sep="\t").set_index("name").domain["sturdy"] == "target"
    with pytest.raises(ValueError, match="extension"):
        wb.save_vectors(vectors, tmp_path / "words.csv")

    bare = KeyedVectors(1)
    bare.add_vectors(["a b", "a_b"], [[1], [2]])
    assert wb.save_vectors(bare, tmp_path / "bare.tsv")[1].read_text() == "a b\na_b\n"  # one column has no header
    assert (
        len(set(KeyedVectors.load_word2vec_format(wb.save_vectors(bare, tmp_path / "bare.vec")[0]).index_to_key)) == 2
    )


def test_texts_with_tabs_and_line_breaks_keep_one_line_each(domains, model, tmp_path):
    pair = wb.Pair(*(rewritten(domain, lambda text: text.replace(" ", '\t"\r\n\u2028', 1)) for domain in domains))
    vectors = words.text_vectors(pair, model)
    assert np.allclose(vectors["target-3"], model.transform([pair.target.texts[3]])[0])
    lines = wb.save_vectors(vectors, tmp_path / "texts.tsv")[1].read_text(encoding="utf-8").splitlines()
    assert len(lines) == 801 and {line.count("\t") for line in lines} == {4}
    assert words.text_vectors(pair, "no-da").vectors.shape == (800, 100)


def test_overlap_is_that_of_gensims_neighbours(pair, model):
    table = word_comparison.word_overlap(pair, model, "ae-scl", top=5, words=80, by="weights")
    assert len(table) == 80 and table.overlap.is_monotonic_increasing
    table = word_comparison.word_overlap(pair, model, "ae-scl", top=5, words=80)
    spaces = [wb.word_vectors(pair, m, by="usage").vectors_for_all(table["n-gram"]) for m in (model, "ae-scl")]
    for word, overlap in zip(table["n-gram"], table.overlap, strict=True):
        first, second = (dict(space.most_similar(word, topn=5)) for space in spaces)
        assert overlap == len(first.keys() & second.keys()) / 5
    with pytest.raises(ValueError, match="two different"):
        word_comparison.word_overlap(pair, "ae-scl", "ae-scl")


def test_gathering_sees_words_that_were_put_together_and_not_random_ones(pair):
    model = pair.model("ae-scl", pivots=[triple[0] for triple in TRIPLES], dim=16)
    tone = {word: label == "positive" for label, side in PLANTED.items() for triple in side for word in triple[1:]}
    noise = np.random.default_rng(0).normal(size=(24, 50))
    gaps = []
    for pull in (0, 3):
        own = {word: row + pull * (tone[word] - 0.5) for word, row in zip(tone, noise, strict=True)}
        table = word_comparison.pivot_gathering(pair, model, own, size=2)
        summary = word_comparison.gathering_summary(table)
        gaps.append(-summary[summary.model == "the given vectors"].percentile.diff().iloc[-1])
    assert abs(gaps[0]) < 25 and gaps[1] > 35
    followers = dict(zip(table["pivot"], table["its non-pivots"], strict=True))
    assert all(set(followers[pivot].split(", ")) == set(own) for pivot, *own in TRIPLES if pivot in followers)
    assert "<svg" in export.chart_bytes(charts.pivot_gathering(table), "svg").decode()


def test_a_planted_flip_is_found_with_statsmodels_odds_ratio(domains):
    source, target = wb.synthetic_pair(n_labeled=1200)
    swap = {"great": "poor", "poor": "great"}
    pair = wb.Pair(source, rewritten(target, lambda text: " ".join(swap.get(word, word) for word in text.split())))
    table = pivot_checks.pivot_polarity(pair, "ae-scl", pivots=[t[0] for t in TRIPLES], dim=4, max_epochs=1)
    assert set(table["n-gram"][table.verdict == "flips"]) == set(table["n-gram"][:2]) == set(swap)
    counts = pd.crosstab(np.array(["great" in text.split() for text in pair.target.texts]), pair.answers) + 0.5
    found = table.set_index("n-gram")["target polarity"]["great"]
    assert found == pytest.approx(np.log2(Table2x2(counts.to_numpy()).oddsratio))


def test_rules_and_folds_are_those_of_models_really_fitted(pair, model):
    quick = clone(model).set_params(max_epochs=1, dim=2)
    shared = pivot_checks.rule_overlap(pair, model).set_index(["rule", "other"]).shared
    picked = {rule: set(pair.model(quick, pivots=rule).pivots_) for rule in ("frequency", "random")}
    assert shared["frequency", "random"] == len(picked["frequency"] & picked["random"])
    assert shared["mutual-information", "random"] == len(set(model.pivots_) & picked["random"])
    folds = [wb.Pair(pair.source, pair.target, fold).model(quick).pivots_ for fold in range(5)]
    table = pivot_checks.pivot_stability(pair, model).set_index("n-gram")
    assert table.folds.to_dict() == pd.Series(sum(folds, [])).value_counts().to_dict()
    with pytest.raises(ValueError, match="has no pivots"):
        pivot_checks.rule_overlap(pair, "no-da")


def test_a_worse_list_of_pivots_moves_the_accuracy_beyond_its_interval(pair, model):
    lists = {"planted": [triple[0] for triple in TRIPLES], "fillers": ["word1", "word2"]}
    row = pivot_checks.try_pivots(pair, lists, model).iloc[-1]
    first, second = (pair.correct(pair.model(model, pivots=pivots)) for pivots in lists.values())
    assert (row.accuracy, row.change) == pytest.approx((second.mean(), second.mean() - first.mean()))
    assert (row.low, row.high) == pytest.approx(proportion_confint(second.sum(), len(second), method="beta"))
    assert row["change low"] < row.change < row["change high"] < 0
