"""The map of all texts, the names of its regions, and what sets texts apart."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import workbench as wb
from workbench.analysis import cosine, projection, regions
from workbench.analysis.outcomes import Outcomes
from workbench.features.text import tokenize
from workbench.features.vectors import context_vectors

TOPICS = {topic: [f"{topic}{n}" for n in range(6)] for topic in ("sea", "sky", "ore", "elm", "ink")}


def planted(name, seed, words=TOPICS, joint=" "):
    """Each text has words of one topic, among words that all use."""
    rng = np.random.default_rng(seed)

    def text(label):
        own = rng.choice(list(words.values())[rng.integers(len(words))], 4, replace=False)
        return joint.join(rng.permutation([*own, *(f"w{n}" for n in rng.integers(200, size=5)), label, "don't"]))

    labels = ["good", "bad"] * 100
    return wb.Domain(name, list(map(text, labels)), labels, list(map(text, labels * 3)))


@pytest.fixture(scope="module")
def topics():
    return wb.Pair(planted("a", 0), planted("b", 1))


@pytest.fixture(scope="module")
def whole(topics):
    with pytest.MonkeyPatch.context() as patch:  # so that most texts are placed, and not laid out
        patch.setattr(projection, "LANDMARKS", 250)
        return wb.text_map(topics, "tfidf", points=None)


def test_every_text_is_there_once_and_only_held_out_ones_are_scored_and_measured(topics, whole):
    sides = (topics.source, topics.target)
    assert sorted(whole.text) == sorted(text for side in sides for text in side.texts + side.unlabeled)
    scored = whole[whole.outcome.isin(["right", "wrong"])]
    assert set(scored.text) == {*topics.development[0], *topics.target.texts} == set(whole.text[whole.mix.notna()])
    assert (whole.length == 12).all() and whole.length.dtype.kind == "i"
    sample = wb.text_map(topics, "tfidf", layout="pca")
    for name in ("domains mix", "classes separate"):
        assert list(projection.measures(whole)[name]) == pytest.approx(list(projection.measures(sample)[name]))


def test_the_regions_find_the_planted_topics_and_name_them(whole):
    topic = whole.text.str.extract(f"({'|'.join(TOPICS)})")[0]
    named = whole.region.str[:3]
    assert (named == topic).mean() > 0.95 and set(named.dropna()) == set(TOPICS)


def test_a_region_of_nothing_in_particular_has_no_name(topics):
    texts = regions.all_texts(topics)
    names = texts.regions(np.random.default_rng(0).normal(size=(len(texts.table), 2)))
    assert names.isna().all(axis=None)


def test_a_word_that_only_the_choosing_half_has_names_nothing(topics):
    def names(rows_with_the_word):
        texts = [f"w{row} w{row % 7}x" + " zebra" * (row in rows_with_the_word) for row in range(240)]
        places = np.repeat([[0.0, 0], [9, 0], [0, 9], [9, 9]], 60, axis=0) + np.arange(240)[:, None] / 999
        return set(regions.Texts(topics, pd.DataFrame({"text": texts})).regions(places).region.dropna())

    assert names(range(60)) == {"zebra"} and names(range(0, 60, 2)) == set()


def test_the_same_model_hardly_moves_a_text_and_that_is_the_control(topics, whole):
    again = wb.text_map(topics, "tfidf", before="tfidf")
    steps = np.hypot(again.x - again.x0, again.y - again.y0)
    assert list(projection.measures(again)["texts move"]) == pytest.approx([steps.median()] * 2, abs=1e-4)
    vectors = topics.model("tfidf").transform(again.text)
    unaligned = np.subtract(*(projection._centred(projection.project(vectors, seed)) for seed in (0, 1)))
    assert 0 < steps.median() < 0.5 * np.median(np.linalg.norm(unaligned, axis=1))
    flat = wb.text_map(topics, "tfidf", layout="pca")
    turn = flat[["x", "y"]].to_numpy().T @ flat[["x0", "y0"]].to_numpy()
    assert turn == pytest.approx(turn.T, abs=0.01) and np.linalg.eigvalsh(turn).min() > 0  # no turn would fit better


def test_a_typed_text_lands_in_its_topic_and_moves_no_other(topics, whole):
    table = wb.text_map(topics, "tfidf", points=None, typed="sky1 sky2 sky3 good")
    typed = table.iloc[-1]
    assert "sky" in whole.text[np.hypot(whole.x - typed.x, whole.y - typed.y).idxmin()] and typed.predicted == "good"
    assert table.x[:-1].equals(whole.x)


def test_what_moved_counts_the_fixed_and_the_broken_and_does_without_labels(pair):
    table = wb.text_map(pair, "pivot-profiles", points=None, layout="pca")
    moved = wb.what_moved(table)
    both = Outcomes.of(pair, *pair.models.get_all(["pivot-profiles", "no-da"]))
    assert (moved.fixed.sum(), moved.broken.sum()) == (both.is_fixed.sum(), both.is_broken.sum())
    first = table[table.region.fillna("unnamed") == moved.region[0]]
    assert (moved.texts[0], moved["mix after"][0]) == (len(first), pytest.approx(first.mix.mean()))
    unlabeled = wb.Pair(pair.source, replace(pair.target, texts=[], labels=[]))
    moved = wb.what_moved(wb.text_map(unlabeled, "tfidf", points=None, layout="pca"))
    assert "fixed" not in moved and wb.figures.what_moved(moved).to_dict()


def test_describe_equals_a_g_test_and_takes_any_texts(topics, whole):
    inside = whole.text.str.contains("sea")
    table = wb.describe(topics, whole[inside]).set_index("n-gram")
    assert set(table.index[:6]) == set(TOPICS["sea"]) and table.sure[:6].all()
    assert not table.sure[~table.index.str.contains("sea")].any()
    has = whole.text.str.contains("sea1")
    counts = [(has & inside).sum(), (has & ~inside).sum()]
    expected = stats.power_divergence(counts, has.sum() * np.array([inside.mean(), 1 - inside.mean()]), lambda_=0)
    row = table.loc["sea1"]
    assert row.evidence**2 == pytest.approx(expected.statistic, rel=1e-4)
    assert row.share == pytest.approx(has[inside].mean()) and row.low < row["times as common"] < row.high
    foreign = wb.describe(topics, [f"a zebra, number {n}" for n in range(20)] * 2)
    assert "zebra" in set(foreign["n-gram"][foreign.sure]) and "these 20 texts" in foreign.attrs["about"]
    for texts in ([], whole):
        with pytest.raises(ValueError, match="Give some texts"):
            wb.describe(topics, texts)


def test_long_texts_are_not_set_apart_by_every_word(topics):
    rng = np.random.default_rng(0)
    long = [" ".join(rng.choice(topics.source.unlabeled, 8)) for _ in range(150)]
    table = wb.describe(topics, long)
    assert not table.sure[~table["n-gram"].str.contains(" ")].any()


def test_the_domains_are_described_by_their_own_words_and_the_pivots_are_marked(pair):
    table = wb.describe(pair).set_index("n-gram")
    assert list(table.domain[["gripping", "sturdy", "word7"]]) == ["source", "target", "both"]
    assert table["target share"]["gripping"] == 0 < table["source share"]["gripping"] and table.low["sturdy"] > 5
    assert set(table.index[table["is pivot"]]) == set(pair.model("pivot-profiles").pivots_)
    assert table.evidence.is_monotonic_decreasing


def test_words_are_whole_in_english_and_in_chinese(topics):
    written = set(wb.describe(topics, model="no-da").written)
    assert "don’t" in written and not [word for word in written if word[0] == "’" or word[-1] == "’"]
    words = {"room": ["房间", "前台", "早餐", "酒店"], "meal": ["米饭", "外卖", "味道", "好吃"]}
    chinese = wb.Pair(planted("a", 0, words, "，"), planted("b", 1, words, "，"))
    rooms = [text for text in chinese.target.unlabeled if "房间" in text]
    assert set(wb.describe(chinese, rooms).written[:4]) == set(words["room"])
    texts = regions.all_texts(chinese)
    assert list(texts.having("房间")) == list(np.flatnonzero(texts.table.text.str.contains("房间")))


def test_too_many_texts_are_refused_before_any_is_counted(domains, monkeypatch):
    monkeypatch.setattr(regions, "MAX_TEXTS", 1000)
    with pytest.raises(ValueError, match="3,800 texts, and the limit is 1,000"):
        wb.text_map(wb.Pair(*domains), "tfidf", points=None)


def test_pivots_that_stand_among_the_same_words_get_like_vectors():
    texts = [f"a b c so {word} today x y" for word in ("fine", "very good")] + ["d e f it broke again u v"]
    fine, good, broke = context_vectors([tokenize(texts * 50)], ["fine", "very good", "broke"])
    assert np.corrcoef(fine, good)[0, 1] > 0.2 > 0 > np.corrcoef(fine, broke)[0, 1]


def test_an_example_of_a_cosine_pair_has_its_texts_its_ranks_and_its_rule(pair):
    svm = make_pipeline(TfidfVectorizer(), LinearSVC())
    models = pair.models.get_all([svm, wb.PivotProfiles(n_pivots=12)])
    examples = cosine.examples(wb.cosine_pairs(pair, *models))
    assert "gets one text wrong" in examples.attrs["legend"] and "most similar pivots" in examples.attrs["legend"]
    row = examples.iloc[0]
    both = cosine.side_by_side(pair, models, row).set_index("what")
    assert list(both.loc["text"]) == [pair.target.texts[row["first"]], pair.target.texts[row["second"]]]
    vectors = models[0].represent(pair.target.texts).toarray()
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    rank = stats.rankdata(-np.append(cosines, vectors[row["first"]] @ vectors[row["second"]]).round(9))[-1] - 0.5
    assert both["text A"][f"under {models[0].title}"].endswith(f"rank {rank:,.0f}")
