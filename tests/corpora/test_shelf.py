"""A kept domain comes back as it was, and removing one deletes nothing of the user's."""

import enum
import hashlib
import pickle
import shutil
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench.corpora import shelf
from workbench.storage import cache

DAY = date(2024, 5, 1)
VALUES = [("a", (1, 2)), DAY, datetime(2024, 5, 1, 9), time(9), timedelta(2), pd.Timestamp("2024-05-01 09:00Z")]
VALUES += [Decimal("1.10"), b"\xff", frozenset({1}), True, 2**70, 0.5, None]


def test_labels_come_back_with_their_types(home):
    wb.keep_domain(wb.Domain("mine", ["a text"] * (len(VALUES) + 1), [*VALUES, np.int64(3)]))
    labels = wb.load_domain("mine").labels
    assert labels == [*VALUES, 3] and all(map(isinstance, labels, map(type, VALUES)))


def test_the_table_comes_back_with_its_cells_names_and_index(home):
    cells = [*VALUES, {"$date": "no date", 1: [DAY]}, [("x",)], pd.NA, pd.NaT]
    frame = pd.DataFrame({"text": "a text", DAY: pd.Series(cells, dtype=object)})
    two_levels = pd.MultiIndex.from_product([[DAY], range(len(frame))], names=["day", "n"])
    for table in (frame[3:], frame.set_axis(two_levels)):
        wb.keep_domain(wb.read_domain(table, name="mine", text="text", label=False))
        kept = wb.load_domain("mine").origin.table
        assert repr(kept.to_numpy().tolist()[5:]) == repr(table.to_numpy().tolist()[5:])
        assert list(kept) == ["text", DAY] and kept.index.equals(table.index) and kept.index.names == table.index.names


@pytest.mark.parametrize("label", [enum.IntEnum("Tone", "GOOD").GOOD, pd.Interval(0, 1), ("a", object())])
def test_what_would_not_come_back_is_refused_before_writing(home, label):
    wb.keep_domain(earlier := wb.Domain("mine", ["a"], [1]))
    with pytest.raises(ValueError, match="was not kept.*into text"):
        wb.keep_domain(wb.Domain("mine", ["b"], [label]))
    assert wb.load_domain("mine") == earlier


def test_domains_that_release_0_3_kept_open(home):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "home-0.3", home)
    assert wb.load_domain("tuples") == wb.Domain("tuples", ["a", "b"], [("x", 1), DAY], ["c"])
    domain = wb.load_domain("table")
    assert (domain.labels, domain.unlabeled, domain.origin.spellings["bad"]) == (["bad", "good"], ["Hm"], "Bad")
    assert domain.origin.table.day.tolist() == [DAY, None, datetime(2024, 5, 2, 9)]
    assert domain.origin.table.meta.tolist() == [{"shop": 1}, [1, 2], None]


@pytest.mark.parametrize("clear", ["remove", "trim"])
def test_only_our_own_files_leave_the_cache(home, monkeypatch, clear):
    cache.remember("stage", "key", lambda: "a private text")
    theirs = ["notes.txt", "my_embeddings/vectors.npy", f"my_embeddings/{hashlib.sha256().hexdigest()}", "stage/m.pkl"]
    ours = ["vectors.sqlite", "joblib/workbench/cache/_stored/output.pkl"]
    for name in theirs + ours:
        (cache.folder() / name).parent.mkdir(parents=True, exist_ok=True)
        (cache.folder() / name).write_bytes(pickle.dumps(wb.Tfidf()))
    if clear == "remove":
        wb.keep_domain(wb.Domain("mine", ["a"], [1]))
        wb.remove_domain("mine")
    else:
        monkeypatch.setattr(cache, "SIZE_LIMIT", 0)
        cache.trim()
    left = [path for path in cache.folder().rglob("*") if path.is_file() and path.parent.name != "locks"]
    assert sorted(path.relative_to(cache.folder()).as_posix() for path in left) == sorted(theirs)


def test_removing_a_domain_names_every_label_file_with_its_texts(home, domains):
    wb.keep_domain(wb.Domain("mine", [], [], ['Très "bon"', "Poor"]))
    comments = wb.LabelLoop(domains[0], "mine", name="comments")
    comments.label({0: "positive"})
    wb.LabelLoop(*domains, name="not mine").label({0: "positive"})
    with pytest.warns(UserWarning, match="comments.json"):
        assert wb.remove_domain("mine") == [comments.path]
    assert comments.path.exists()


def test_a_damaged_domain_can_be_removed(home):
    wb.keep_domain(wb.Domain("mine", ["a"], [1]))
    (home / "domains" / "mine.json").write_text("{")
    assert wb.remove_domain("mine") == [] and shelf.names() == []
