"""Whatever a user edits, a result that is reused is the one that a fresh fit would give."""

import importlib
import sys
from dataclasses import replace

import numpy as np
import pytest

import workbench as wb
from workbench.corpora.synthetic import PLANTED
from workbench.storage.cache import stage
from workbench.storage.identity import fingerprint

OPINIONS = " ".join(word for triples in PLANTED.values() for triple in triples for word in triple)
TOKENISERS = """
import functools, glob
from pathlib import Path
LANG = "en"
STOP = set()
def without(stop, text):
    return [word for word in text.split() if word not in stop]
def by_a_formatted_name(text):
    return without(open(f"stop_{LANG}.txt").read().split(), text)
def beside_its_module(text):
    return without((Path(__file__).parent / "stop_en.txt").read_text().split(), text)
def from_a_folder(text):
    return without(" ".join(open(name).read() for name in glob.glob("lists/*")).split(), text)
@functools.cache
def _stop():
    return open("stop_" + LANG + ".txt").read().split()
def read_once(text):
    return without(_stop(), text)
def by_a_global(text):
    return without(STOP, text)
"""


@pytest.fixture
def mine(home, tmp_path, monkeypatch):
    """A module of the user's, in their working folder."""
    (tmp_path / "my_tokenisers.py").write_text(TOKENISERS)
    (tmp_path / "stop_en.txt").write_text("word1")
    (tmp_path / "lists").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("my_tokenisers")
    del sys.modules["my_tokenisers"]


def edit(mine, folder):
    (folder / "stop_en.txt").write_text(OPINIONS)
    (folder / "lists" / "more").write_text(OPINIONS)
    mine._stop.cache_clear()


def fresh_accuracy(model, pair):
    return model.fit(*pair.training).score(pair.target.texts, pair.target.labels)


@pytest.mark.parametrize(
    "name", ["by_a_formatted_name", "beside_its_module", "from_a_folder", "read_once", "by_a_global"]
)
def test_a_pair_notices_a_file_or_a_global_that_a_tokeniser_reads(name, mine, tmp_path, domains):
    pair = wb.Pair(*domains)
    model = wb.Tfidf(tokenizer=getattr(mine, name))
    pair.add("mine", model)
    before = pair.correct("mine").mean()
    assert pair.models.get("mine").model is pair.models.get(model).model
    edit(mine, tmp_path)
    mine.STOP.update(OPINIONS.split())
    after = pair.correct("mine").mean(), pair.correct(model).mean()
    assert after == (fresh_accuracy(model, pair),) * 2 and after[0] < before - 0.1
    assert "great" not in pair.model("mine").features_


def test_compare_notices_the_file_and_fits_nothing_else_again(mine, tmp_path, domains):
    models = {name: wb.Tfidf(tokenizer=getattr(mine, name)) for name in ("by_a_formatted_name", "read_once")}

    def run():
        result = wb.compare(models | {"plain": "tfidf"}, [domains], folds=[0, 1], workers=1)
        return {(one.job["method"], one.job["fold"]): one for one in result.results}

    first, again = run(), run()
    edit(mine, tmp_path)
    edited = run()
    for (name, fold), result in edited.items():
        times = [one[name, fold].record["finished"] for one in (first, again, edited)]
        assert times[0] == times[1] and (times[1] == times[2]) == (name == "plain")
        assert result.right.mean() == fresh_accuracy(models.get(name, wb.Tfidf()), wb.Pair(*domains, fold))


def test_a_stage_of_the_users_is_not_stored_without_the_file_that_it_opened(mine, tmp_path):
    from workbench.storage import code

    tokens = stage(mine.by_a_formatted_name)
    assert tokens("great word1") == ["great"]
    code.files_read.clear()  # as in a new kernel
    edit(mine, tmp_path)
    assert tokens("great word1") == ["word1"]


def test_only_a_declared_path_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper").mkdir()
    models = [wb.AESCL(schedule="paper"), wb.AESCLSR(vectors="shuffled"), wb.AESCLSR(vectors="mine.vec")]
    models.append(wb.SelfTraining(teacher="ae-scl-sr", teacher_options={"vectors": "mine.vec"}))
    keys = []
    for content in ("first", "second"):
        for name in ("paper/draft.tex", "shuffled", "mine.vec"):
            (tmp_path / name).write_text(content)
        keys.append(list(map(fingerprint, models)))
    assert list(np.equal(*keys)) == [True, True, False, False]


def test_a_pool_that_is_extended_in_place_gets_new_models(domains):
    source, target = domains
    pair = wb.Pair(source, replace(target, unlabeled=target.unlabeled[:300]))
    pair.add("mine", wb.PivotProfiles(n_pivots=12))
    before = wb.lexicon(pair, "mine")
    pair.target.unlabeled.extend(target.unlabeled[300:])
    fresh = wb.Pair(source, target)
    assert np.array_equal(pair.model("mine").coef_, fresh.model("pivot-profiles", n_pivots=12).coef_)
    assert wb.lexicon(pair, "mine").support.sum() > before.support.sum()


@pytest.mark.parametrize("seeds", [None, [7]])
def test_a_report_never_averages_two_versions_of_a_model(seeds, home, domains):
    wb.compare({"mine": wb.NoDA(C=1e-5)}, [domains, domains[::-1]], workers=1)
    latest = wb.compare({"mine": wb.NoDA(C=1.0)}, [domains], seeds=seeds, workers=1)
    with pytest.warns(UserWarning, match="Left out: [12] fits of mine"):
        report = wb.report("compare")
    assert list(report.scores.accuracy) == list(latest.scores.accuracy) == list(report.tables["Means"].accuracy)
