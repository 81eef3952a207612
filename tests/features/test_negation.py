import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.analysis import spans
from workbench.features.text import split_text

PIECES = st.lists(st.sampled_from(["not", "never", "good", "very", "café", ",", "!"]), max_size=12)


@given(PIECES)
def test_a_word_is_marked_if_a_negation_stands_up_to_three_words_before_it_in_its_clause(pieces):
    expected = []
    for position, piece in enumerate(pieces):
        if piece in ",!":
            continue
        before = " ".join(pieces[:position]).replace("!", ",").split(",")[-1].split()[-3:]
        expected.append(f"not_{piece}" if {"not", "never"} & set(before) else piece)
    assert split_text(" ".join(pieces), "negation") == expected


def test_a_negated_word_is_drawn_with_its_own_weight_and_not_with_that_of_the_plain_one():
    text = "Good pan, but the lid isn't very good"
    marked = spans.spread(text, pd.DataFrame([1.0, -3.0], ["good", "not_good"]))[1::2, 0]
    assert marked == pytest.approx([1, 0, 0, 0, 0, 0, 0, 0, -3])
    plain = spans.spread(text, pd.DataFrame([1.0], ["good"]))[1::2, 0]
    assert plain == pytest.approx([0.5, 0, 0, 0, 0, 0, 0, 0, 0.5])


@given(st.text(max_size=30))
def test_any_text_can_be_drawn(text):
    assert spans.spread(f"not good {text}", pd.DataFrame([1.0], ["not_good"])).sum() == pytest.approx(1)


def test_self_training_sees_a_negation_that_is_too_far_off_for_its_ngrams_and_remembers_how_it_read(tmp_path):
    rng = np.random.default_rng(0)
    fillers = [f"filler{number}" for number in range(400)]

    def reviews(count):
        is_negated, is_praise = rng.random((2, count)) < 0.5
        starts = np.where(is_negated, "not", "so")
        ends = np.where(is_praise, "good", "bad")
        texts = [" ".join([start, *rng.choice(fillers, 2), end]) for start, end in zip(starts, ends, strict=True)]
        return texts, is_praise != is_negated

    source, pool, (texts, truth) = reviews(200), reviews(200)[0], reviews(200)
    model = wb.SelfTraining(teacher=[]).fit(*source, target_unlabeled=pool)
    plain = wb.SelfTraining(teacher=[], tokenizer="words").fit(*source, target_unlabeled=pool)
    wb.save(model, tmp_path / "model")
    assert wb.load(tmp_path / "model").score(texts, truth) > 0.95
    assert plain.score(texts, truth) < 0.7
