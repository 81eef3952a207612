"""The protocol, and the runner with real processes."""

import itertools
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import SYNTHETIC

import workbench as wb
from workbench import progress
from workbench.experiments.jobs import Job, prepare
from workbench.experiments.runner import execute
from workbench.experiments.runs import Run
from workbench.experiments.worker import evaluate
from workbench.features.folds import split
from workbench.storage.identity import fingerprint
from workbench.studies.reports import stored_report, study

PART = {"methods": ["no-da", "char-ngrams"], "pairs": [SYNTHETIC], "folds": range(5)}
COMMAND = [sys.executable, "-c", "from workbench.cli import main; main()", "run", "--methods", "no-da,char-ngrams"]
COMMAND += ["--pairs", ":".join(SYNTHETIC), "--folds", "0,1,2,3,4", "--workers", "1"]


def predictions(run):
    cells = {(result.job["method"], result.job["fold"]): result.predictions for result in run.results()}
    return pd.concat(cells).sort_index()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return wb.run(**PART, name=tmp_path_factory.mktemp("run"), workers=2)


def test_folds_are_balanced_disjoint_and_keep_copies_together():
    source = wb.synthetic_pair(n_labeled=2000, n_unlabeled=0)[0]
    source.texts[100:160] = [text.upper() for text in source.texts[:60]]
    held = [split(source, fold)[1] for fold in range(5)]
    assert sorted(np.concatenate(held)) == list(range(2000))
    for rows in held:
        assert Counter(source.labels[row] for row in rows) == {"negative": 200, "positive": 200}
        assert {row + 100 for row in rows if row < 60} <= set(rows)
    with pytest.raises(ValueError, match="too few distinct documents of the class 'negative'"):
        split(wb.Domain("tiny", source.texts[:8], source.labels[:8]), 0)


def test_the_presets_cover_the_papers_protocol():
    assert len(study("standard").plan()) == 16 * 5 * 8
    sizes = {job.method: len(job.grid) for job in study("paper").plan(pairs=["books:kitchen"], folds=[0])}
    assert [sizes[name] for name in ("ae-scl", "ae-scl-sr", "msda", "msda-dan")] == [15, 15, 75, 27]
    assert len(study("thesis").plan(methods=["dann"])) == 16 * 3
    with pytest.raises(ValueError, match="source:target"):
        study("quick").plan(pairs=["books"])


def test_tuning_follows_source_accuracy_and_target_labels_never_reach_the_worker():
    job = Job("no-da", *SYNTHETIC, grid=[{"min_df": 72}, {"min_df": 2}, {"min_df": 2}])
    inputs, _ = prepare(job)
    assert evaluate(job.grid, job.candidates(), inputs).record["chosen"] == 1

    def with_target_labels_reversed(name):
        domain = wb.load_domain(name)
        return replace(domain, labels=domain.labels[::-1]) if name == job.target else domain

    assert prepare(job, with_target_labels_reversed)[0] == inputs


def test_revealed_target_labels_and_the_ceiling_never_train_on_test_texts():
    few, ceiling = (
        prepare(job)[0] for job in (Job("tfidf", *SYNTHETIC, target_labels=50), Job("target-labels", *SYNTHETIC))
    )
    assert len(few.target_examples[0]) == 50 and set(few.target_examples[0]).isdisjoint(few.test)
    assert len(ceiling.test) == 80 and set(ceiling.training[0]).isdisjoint(ceiling.test)


def test_a_run_keeps_its_provenance_and_reports_the_papers_table(reference):
    record = next(result.record for result in reference.results() if result.job["method"] == "no-da")
    assert record["warnings"] == []
    assert record["versions"]["numpy"] == np.__version__ and record["parameters"]["C"] == 0.1
    assert record["checksums"]["test"] == fingerprint(wb.load_domain(SYNTHETIC[1]).texts)
    report, pair = wb.report(reference), wb.Pair(*SYNTHETIC)
    assert (
        report.scores.query("method == 'no-da' and fold == 0").accuracy.item()
        == pair.correct(pair.model("no-da")).mean()
    )
    assert "†" not in report.tables["Table 1"]["char-ngrams"][0]  # here it does not beat No-DA on every fold
    assert "†" in stored_report("standard").tables["Table 1"].set_index("pair").loc["books → kitchen", "ae-scl-sr"]
    assert report.tables["Means"].eval("low < accuracy < high").all()


def test_a_killed_run_resumes(home, reference):
    run = Run.named("quick")
    process = subprocess.Popen(COMMAND, start_new_session=True)
    while len(list(run.folder.glob("*.parquet"))) < 2:
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    kept = {path: path.stat().st_mtime_ns for path in run.folder.glob("*.parquet")}
    said = subprocess.run(COMMAND, check=True, capture_output=True, text=True).stderr
    assert f"{10 - len(kept)} fits in {10 - len(kept)} jobs to do" in said
    assert re.search(r"Jobs.*<\d\d:\d\d", said), said
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    pd.testing.assert_frame_equal(predictions(run), predictions(reference))


def test_two_processes_share_a_store(home, reference):
    assert [process.wait() for process in [subprocess.Popen(COMMAND) for _ in range(2)]] == [0, 0]
    pd.testing.assert_frame_equal(predictions(Run.named("quick")), predictions(reference))


def test_processes_that_want_the_same_stage_compute_it_once(home, tmp_path):
    script = """
import os, time
from workbench.storage.cache import remember
def compute():
    open(str(os.getpid()), "w").close()
    time.sleep(2)
    return os.getpid()
print(remember("stage", "key", compute))
"""
    (folder := tmp_path / "computed").mkdir()
    processes = [subprocess.Popen([sys.executable, "-c", script], cwd=folder, stdout=subprocess.PIPE) for _ in range(3)]
    answers = {int(process.communicate()[0]) for process in processes}
    assert len(answers) == 1 and answers == {int(path.name) for path in folder.iterdir()}


def test_damaged_cache_entries_and_results_are_recomputed(home, reference):
    damages = itertools.cycle([lambda b: b[: len(b) // 2], lambda b: b[:-60] + bytes(8) + b[-52:]])
    run = wb.run(**PART, workers=1)
    entries = [path for path in (home / "cache").glob("*/*") if path.parent.name != "locks"]
    assert entries
    for path in entries:
        path.write_bytes(next(damages)(path.read_bytes()))
    for path in run.folder.iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    with pytest.warns(UserWarning, match="damaged"):
        assert not wb.run(**PART, workers=1).failures
    pd.testing.assert_frame_equal(predictions(run), predictions(reference))


def test_a_failed_fit_is_reported_and_the_rest_go_on(home):
    run = execute([Job("scl-mi", *SYNTHETIC, grid=[{"n_pivots": 9999}]), Job("no-da", *SYNTHETIC)], "run", workers=1)
    assert [result.record["job"]["method"] for result in run.results()] == ["no-da"]
    assert "fewer than the 9999 pivots" in run.failures["scl-mi, synthetic/novels → synthetic/gadgets, fold 0, seed 0"]


def test_a_full_disk_gives_a_clear_error_and_harms_nothing(home):
    resource = pytest.importorskip("resource")
    run = wb.run(**PART | {"folds": [0]}, workers=1)
    before = {path: path.read_bytes() for path in run.folder.iterdir()}
    done = subprocess.run(
        COMMAND,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert done.returncode == 1 and "disk is full" in done.stderr and "Traceback" not in done.stderr
    assert before == {path: path.read_bytes() for path in run.folder.iterdir()}


def test_a_cluster_that_loses_a_worker_gives_the_local_results(home, reference, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    elsewhere = {"WORKBENCH_HOME": str(tmp_path / "workers")}
    with distributed.LocalCluster(n_workers=2, env=elsewhere, **options) as cluster:
        victim, once = cluster.workers[0].pid, threading.Lock()

        def kill(step):
            if step.task == "Jobs" and step.done and once.acquire(blocking=False):
                os.kill(victim, signal.SIGKILL)

        with progress.listen(kill):
            run = wb.run(**PART, scheduler=cluster.scheduler_address)
    assert once.locked() and not run.failures
    assert (tmp_path / "workers" / "cache").exists() and not (tmp_path / "workers" / "runs").exists()
    pd.testing.assert_frame_equal(predictions(run), predictions(reference))
