"""The character n-grams, and class shares that the user knows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

import workbench as wb
from workbench.corpora.revealed import resample_pool
from workbench.methods.char_ngrams import character_counts, chunks
from workbench.methods.shares import parse_shares, share_vector


def test_the_counts_are_those_of_cutting_up_each_text():
    texts = ["Win WIN £250 now!!", "", "好吃，很好 ok 👍", "a"]
    names, counts = character_counts(texts, 3)
    slow = CountVectorizer(analyzer="char_wb", ngram_range=(1, 3), vocabulary=names)
    assert (counts != slow.transform([" ".join(chunks(text)) for text in texts])).nnz == 0
    assert {"£00", "!! ", "👍", " 好 "} <= set(names)


def test_it_reads_signs_that_have_no_word_in_them():
    rng = np.random.default_rng(0)

    def texts(words):
        return [" ".join([*rng.choice(words, 3), "😡!!" if i % 2 else "😊"]) for i in range(100)]

    labels, pool = ["glad", "cross"] * 50, texts(list("的一是不了人"))
    assert wb.CharNGrams().fit(texts(["a", "b", "c"]), labels, target_unlabeled=pool).score(pool, labels) == 1


def test_a_handful_of_texts_does_not_move_the_threshold(domains):
    source = domains[0]
    model = wb.CharNGrams().fit(source.texts[:200], source.labels[:200], target_unlabeled=source.texts[201:240:2])
    assert np.mean(model.predict(source.texts[201:240:2]) == "positive") >= 0.8


@pytest.mark.parametrize("share", [0.15, 0.8])
def test_known_shares_are_fixed_in_the_model_and_saved(share, domains, tmp_path):
    source, pool = domains[0], resample_pool(domains[1].name, share, 400)
    data, shares = (source.texts, source.labels, None, pool), {"Positive": share}
    plain = wb.Tfidf().fit(*data)
    before = plain.predict_proba(pool)
    for model in (wb.CharNGrams(class_shares=shares).fit(*data), wb.with_shares(plain, pool, shares)):
        wb.save(model, tmp_path / "model")
        predicted = wb.load(tmp_path / "model").predict(pool)
        assert np.mean(predicted == "positive") == pytest.approx(share, abs=0.02)
        assert model.predict(pool[:1])[0] == predicted[0]
    assert (plain.predict_proba(pool) == before).all()
    assert (model.fit(*data).predict_proba(pool) == before).all()  # a new fit forgets them


def test_shares_as_they_are_typed():
    assert share_vector(parse_shares("1=20%; 2: .5"), np.array([0, 1, 2])) == pytest.approx([0.3, 0.2, 0.5])
    for typed in ("spam", "spam=0,1", "spam=1, spam=2", "spam=-1"):
        with pytest.raises(ValueError, match="no class share"):
            parse_shares(typed)
    assert share_vector({"a": 0}, np.array(["a", "b"])).tolist() == [0, 1]
    for shares in ({"a": 10}, {"a": 0.5, "c": 0.5}, {"a": 0.9, "b": 0.9}, {"a": 0.2, "b": 0.2, "c": 0.6}, {}):
        with pytest.raises(ValueError, match="class_shares"):
            share_vector(shares, np.array(["a", "b"]))


@given(st.lists(st.text("ab Z7é😀好\t.", max_size=12), max_size=5), st.integers(1, 6))
@settings(max_examples=60, deadline=None, derandomize=True)
def test_the_counts_equal_scikit_learns(texts, longest):
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(1, longest))
    expected = theirs.fit_transform([" ".join(chunks(text)) for text in [*texts, "a"]]).toarray()
    names, counts = character_counts([*texts, "a"], longest)
    assert names == list(theirs.get_feature_names_out()) and (counts.toarray() == expected).all()
    again = character_counts([*texts, ""], longest, ["never", *names])[1].toarray()
    assert (again[:-1, 1:] == expected[:-1]).all() and not again[:, 0].any() and not again[-1].any()
