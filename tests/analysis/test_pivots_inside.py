"""The pivot profiles against a slow version of their recipe, their exact parts, and the inside of the autoencoder."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

import workbench as wb
from workbench.analysis.vocabulary import as_written
from workbench.corpora.synthetic import PLANTED

PROFILES = wb.PivotProfiles(n_pivots=12)


def test_the_profiles_equal_a_slow_version_of_the_recipe(pair):
    model = pair.model(PROFILES)
    counter = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", vocabulary=model.names_)
    counts = [counter.transform(side.unlabeled).toarray() for side in pair.domains]
    rows = TfidfTransformer(sublinear_tf=True).fit_transform(np.vstack(counts))
    for column, pivot in enumerate(model.pivots_):
        surprise = []
        for pool in counts:
            lengths = (pool > 0).sum(axis=1)
            stands_out = (pool[:, model.names_.index(pivot)] > 0) / np.sqrt(lengths + 1)
            surprise += list(stands_out - np.polyval(np.polyfit(np.log1p(lengths), stands_out, 2), np.log1p(lengths)))
        profile = []
        for name, holders in zip(model.names_, np.vstack(counts).T > 0, strict=True):
            gives_away = name != pivot and set(name.split()) & set(pivot.split())
            profile.append(0 if gives_away else np.sum(surprise, where=holders) / holders.sum() ** (2 / 3))
        np.testing.assert_allclose(model.profiles_[:, column], profile / (rows @ profile).std(), atol=2e-3)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("times", [1, 6], ids=["small pools", "ample pools"])
def test_the_parts_of_a_weight_add_up_to_it(n_classes, times, domains):
    def changed(side):
        labels = [label if row % 5 or n_classes == 2 else "neutral" for row, label in enumerate(side.labels)]
        return replace(side, labels=labels, unlabeled=side.unlabeled * times)

    pair = wb.Pair(*map(changed, domains))
    words = wb.lexicon(pair, PROFILES).set_index("n-gram").iloc[::40]
    paths = wb.word_paths(pair, PROFILES, list(words.index), top=None)
    np.testing.assert_allclose(paths.groupby("n-gram").part.sum()[words.index], words.adapted, atol=1e-5)
    assert len(paths) == 12 * len(words) and words.direct.any() == (times == 1)


def test_each_planted_words_largest_part_is_its_pivots(pair):
    planted = {word: pivot for triples in PLANTED.values() for pivot, *words in triples for word in words}
    paths = wb.word_paths(pair, PROFILES, list(planted), top=1)
    assert dict(zip(paths["n-gram"], paths["pivot"], strict=True)) == planted


@pytest.mark.parametrize("name", ["pivot-profiles", "ae-scl-sr"])
def test_planted_words_are_sure_and_fillers_get_no_path(name, small, pair):
    words = wb.lexicon(pair, small(name)).set_index("n-gram")
    fillers = words[words.index.str.fullmatch(r"(word|novel|gadget)\d+")]
    assert words.sure[[triple[2] for triples in PLANTED.values() for triple in triples]].all()
    assert fillers.sure.mean() < 0.03 and not fillers.through[~fillers.sure].any()
    unsure = fillers.index[~fillers.sure][0]
    paths = wb.word_paths(pair, small(name), [unsure, "sturdy"])
    assert set(paths["n-gram"]) == {"sturdy"} and f"No path for “{unsure}”" in paths.attrs["about"]
    assert ("part" in paths) == (name == "pivot-profiles") != ("occur with" in paths.attrs["about"])
    pivots = set(pair.model(small(name)).pivots_)
    assert list(words["holds pivot"]) == [bool(pivots & {one, *one.split()}) for one in words.index]
    on_map = wb.word_map(pair, small(name), "pca").set_index("n-gram")[["domain", "leans", "sure"]]
    assert on_map.values.tolist() == words.reindex(on_map.index)[list(on_map)].values.tolist()


def test_an_importance_equals_a_real_refit(pair):
    table = wb.pivot_importance(pair, PROFILES)
    pivots = list(table["n-gram"])
    for place in (0, 5, 11):
        lists = {"alone": [pivots[place]], "without": pivots[:place] + pivots[place + 1 :]}
        for column, own in (lists | {"up to here": pivots[: place + 1]}).items():
            refit = pair.accuracies(wb.PivotProfiles(pivots=own)).accuracy
            assert [table[f"source {column}"][place], table[column][place]] == list(refit)
    assert set(table["tested on"]) == {"target"} and "analysis only" in table.attrs["about"]
    blind = wb.pivot_importance(wb.Pair(pair.source, replace(pair.target, texts=[], labels=[])), PROFILES)
    assert set(blind["tested on"]) == {"source"} and list(blind.alone) == list(table["source alone"])


@pytest.mark.parametrize("name", ["scl-mi", "ae-scl", "ae-scl-sr"])
def test_the_control_has_no_input_that_holds_a_pivot(name, small, pair):
    usual, control = (pair.model(small(name, floor=3, pivot_bigrams=keep)) for keep in (True, False))
    holding = {one for one in usual.non_pivots_ if set(one.split()) & set(usual.pivots_)}
    assert holding and set(control.non_pivots_) == set(usual.non_pivots_) - holding


def test_each_epoch_is_the_model_that_stops_there(small, pair):
    table = wb.by_epoch(pair, small("ae-scl", max_epochs=4))
    assert list(table.epoch) == [1, 2, 3, 4] and table.kept.sum() == 1
    for epochs in (1, 3):
        stopped = small("ae-scl", max_epochs=epochs)
        row = table.iloc[epochs - 1]
        assert [row["source accuracy"], row["target accuracy"]] == list(pair.accuracies(stopped).accuracy)
        assert row["validation loss"] == pair.model(stopped).history_[-1]["validation"]
    assert row["domains mix"] == wb.text_map(pair, stopped, layout="pca").attrs["measures"][-1]["domains mix"]


def test_a_hidden_unit_is_described_by_what_was_planted_in_it(small, pair):
    model = pair.model(small("ae-scl"))
    words = np.array(model.non_pivots_)
    encoder = model.weights_["encoder"]
    encoder[:, 0] = np.char.find(words, " ") < 0
    encoder[:, 1] = np.char.startswith(words, "gadget")
    encoder[:, 2] = np.isin(words, PLANTED["positive"]) - 1.0 * np.isin(words, PLANTED["negative"])
    units = wb.hidden_units(pair, model)
    assert list(units.follows[:3]) == ["length", "domain", "class"] and len(units) == 16
    assert set(units.words[2].split(", ")) <= set(np.ravel(PLANTED["positive"]))
    assert units["class"][2] == pytest.approx(
        np.corrcoef(model.transform(pair.training[0])[:, 2], pair.problem().y)[0, 1], abs=1e-5
    )


def test_an_n_gram_is_shown_with_its_apostrophe():
    pool = ["I don't know", "it's easy and it works", "it works, I can’t stop", "I can see it", "I can go"] * 3
    pair = wb.Pair(wb.Domain("a", ["x", "y"], [0, 1], pool), wb.Domain("b", [], [], pool[::-1]), None)
    names = ["don t", "t", "don", "s easy", "it s", "it works", "can", "can t"]
    assert as_written(pair, names) == ["don’t", "’t", "don’", "’s easy", "it’s", "it works", "can", "can’t"]


def test_a_bigram_that_is_written_without_an_apostrophe_gets_none():
    pool = ["I don't know", "it isn't here", "we can't go", "they won't know", "see t.co", "a plain t shirt"] * 3
    pair = wb.Pair(wb.Domain("a", ["x", "y"], [0, 1], pool), wb.Domain("b", [], [], pool[::-1]), None)
    assert as_written(pair, ["t", "t know", "t co", "plain t"]) == ["’t", "’t know", "t co", "plain t"]
