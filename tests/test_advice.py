from dataclasses import replace

import pytest

import workbench as wb
from workbench.corpora.revealed import resample_pool


def test_advice_needs_no_target_labels(domains):
    source, target = domains
    pool = resample_pool(target.name, 0.8, 400)
    advice = wb.advise(source, wb.Domain("mine", [], [], pool), methods=["no-da", "ae-scl", "scl-mi"])
    assert advice.shares.set_index("class")["estimated share"]["positive"] == pytest.approx(0.8, abs=0.15)
    assert advice.ranking["typical error"].notna().any()
    assert "too small for ae-scl" in " ".join(advice.warnings) and "scl-mi could not be fitted" in advice.warnings[0]
    plain, corrected = (advice.predict(pool, flag).predicted.eq("positive").mean() for flag in (False, True))
    assert corrected > plain
    twin = replace(wb.synthetic_pair(seed=1)[1], name="twin")
    assert list(wb.rank_sources([source, twin], target).source) == ["twin", source.name]
