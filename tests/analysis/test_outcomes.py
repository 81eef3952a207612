"""Every view of two models counts the same texts, and a slice loses none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

import workbench as wb
from workbench.analysis import gains
from workbench.analysis.outcomes import Outcomes

PROFILES = wb.PivotProfiles(n_pivots=12)


def with_columns(domains, **columns):
    """The target, read from a table whose rows are repeated as often as the columns need."""
    source, target = domains
    times = len(next(iter(columns.values()))) // len(target.texts)
    rows = pd.DataFrame({"text": target.texts * times, "label": target.labels * times, **columns})
    return wb.Pair(source, wb.read_domain(rows, text="text", label="label", pool=0))


def test_copies_are_no_evidence_in_any_view(domains):
    source, target = domains
    targets = [replace(target, texts=target.texts[:60] * n, labels=target.labels[:60] * n) for n in (1, 10)]
    once, repeated = (wb.Pair(source, one) for one in targets)
    gain = wb.explain_gain(repeated, PROFILES, "no-da")
    whole = wb.slices(repeated, PROFILES, "no-da", by=lambda text: "all").iloc[0]
    assert f"{whole.low:+.3f} to {whole.high:+.3f}" in str(gain)
    assert str(gain) == str(wb.explain_gain(once, PROFILES, "no-da"))
    counts = wb.class_gains(repeated, PROFILES, "no-da").groupby("only right").texts.sum()
    assert (len(gain.fixed), len(gain.broken)) == (counts["pivot-profiles"], counts["no-da"])
    halves = Outcomes.of(repeated, gain.first, gain.second).in_first_half.reshape(10, 60)
    assert (halves == halves[0]).all() and halves[0].sum() == 30
    pd.testing.assert_frame_equal(gain.intervention(5), wb.explain_gain(once, PROFILES, "no-da").intervention(5))


def test_a_text_that_two_shops_have_is_in_both_slices(domains):
    pair = with_columns(domains, shop=["UK"] * 400 + ["US"] * 400)
    assert wb.slices(pair, "tfidf", "no-da", by="shop")[["slice", "texts"]].values.tolist() == [
        ["UK", 400],
        ["US", 400],
    ]
    assert set(pair.with_columns(pd.DataFrame({"text": domains[1].texts})).shop) == {"UK, US"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            [90000000001, 90000000002, 90000000003, 90000000003],
            {"90000000001": 100, "90000000002": 100, "90000000003": 200},
        ),
        ([*range(1, 10), *[10] * 91], {"1 to 9": 36, "10": 364}),
        (["007", "7", "07", None], {"007": 100, "07": 100, "7": 100, "(empty)": 100}),
        (range(8), {"0 to 1": 100, "2 to 3": 100, "4 to 5": 100, "6 to 7": 100}),
    ],
)
def test_a_column_of_numbers_loses_no_row(values, expected, domains):
    pair = with_columns(domains, kind=list(values) * (400 // len(values)))
    table = wb.slices(pair, "tfidf", "no-da", by="kind")
    assert dict(zip(table["slice"], table.texts, strict=True)) == expected


def test_a_balanced_target_is_scored_as_fully_as_a_lopsided_source(domains):
    source, target = domains
    rows = [row for row, label in enumerate(source.labels) if label == "negative" or row < 120]
    pair = wb.Pair(replace(source, texts=np.take(source.texts, rows), labels=np.take(source.labels, rows)), target)
    model = pair.model("tfidf")
    row = pair.accuracies("tfidf").iloc[-1]
    predicted = model.predict(target.texts)
    assert row["macro-F1"] == pytest.approx(f1_score(target.labels, predicted, average="macro"))
    assert row["AUC"] == pytest.approx(roc_auc_score(target.labels, model.predict_proba(target.texts)[:, 1]))
    assert row["predicted: positive"] == np.mean(predicted == "positive") < 0.3


def test_an_added_column_changes_no_count(pair):
    table = gains.outcomes(pair, "tfidf", "no-da")
    wider = table.merge(pd.DataFrame({"text": table.text, "long": True, "words": 9}))
    pd.testing.assert_frame_equal(wb.class_gains(wider), wb.class_gains(table))
    assert len(gains.cell_texts(wider, "tfidf", "positive")) == wb.class_gains(table).texts[1] > 0
    assert list(gains.tests(wider)) == ["pair", "distinct texts", "tfidf", "no-da", "p (McNemar)"]


def test_a_moved_threshold_is_no_credit_to_any_word(pair):
    model = pair.model(PROFILES)
    moved = wb.with_shares(model, pair.target.unlabeled, {"positive": 0.15})
    gain = wb.explain_gain(pair, model, moved)
    whole = pair.correct(model).mean() - pair.correct(moved).mean()
    assert list(gain.parts.gain) == [0, pytest.approx(whole)] and gain.parts.low[1] > 0.1
    assert gain.words.empty and set(gain.fixed.words) == {"(the threshold)"}


def test_the_ranking_part_equals_both_models_cut_at_the_median(pair):
    parts = wb.explain_gain(pair, PROFILES, "tfidf").parts.set_index("part").gain
    scores = [pair.model(model).predict_proba(pair.target.texts)[:, 1] for model in (PROFILES, "tfidf")]
    first, second = (np.mean((one > np.median(one)) == (pair.answers == "positive")) for one in scores)
    assert parts["ranking"] == pytest.approx(first - second)
    assert parts.sum() == pytest.approx(pair.correct(PROFILES).mean() - pair.correct("tfidf").mean())
