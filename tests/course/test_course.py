"""The lessons: their demonstrations show what the prose says, and the student's functions really run."""

import re
from collections import Counter

import ipywidgets as w
import numpy as np
import pandas as pd
import pytest
import screen
from scipy.spatial.distance import cdist

import workbench as wb
from workbench import course
from workbench.course import plane, series
from workbench.course.exercises import everything, find
from workbench.widgets.parts import Code
from workbench.widgets.picker import as_picker

PARTS = ("forward", "pivot_loss", "train_epoch", "kept_epoch")
SMALL = {"n_pivots": 12, "dim": 16, "learning_rate": 0.01, "max_epochs": 6}


def solutions(*names):
    return [find(name).solution for name in names]


def test_the_notebooks_hold_each_exercise_once_as_its_stub():
    cells = [(path.name[:2], cell) for path in series.paths() for cell in series.read(path).cells]
    found = [(number, cell.source) for number, cell in cells if "exercise" in cell.metadata.get("tags", [])]
    assert sorted(found) == sorted((exercise.notebook, exercise.cell()) for exercise in everything())
    assert len(found) >= 20 and all(Counter(number for number, _ in found)[f"0{n}"] >= 2 for n in range(1, 6))


@pytest.mark.parametrize("path", series.paths(), ids=lambda path: path.stem)
def test_a_lesson_has_working_links_and_each_cell_reads_the_picker(path):
    cells = series.read(path).cells
    for cell in cells:
        if cell.cell_type == "markdown":
            assert all((path.parent / link).exists() for link in re.findall(r"\]\((\S+\.(?:ipynb|md))\)", cell.source))
        elif "exercise" not in cell.metadata.get("tags", []):
            code = re.sub(r'"[^"{]*"', "", cell.source)
            assert not re.search(r"(?<![\w.])pair\b", code) or "pair = picker.pair" in code
            assert not re.search(r"(?<![\w.])model[.,)]", code) or re.search(r"\bmodel (=|in) ", code)


def test_the_six_sentences_come_out_as_the_notebooks_work_them_by_hand():
    counted = course.six_sentences_counted().set_index("word")
    assert counted["mutual information"][["great", "gripping", "really"]].round(3).tolist() == [0.216, 0.693, 0]
    assert set(counted.index[counted["pivot"]]) == {"great", "awful"}
    profiles, sentences = course.six_sentences_profiled()
    assert profiles.set_index("word").loc[["gripping", "sturdy", "story"]].to_numpy().tolist() == [
        [0.25, -0.25],
        [0.5, -0.5],
        [0, 0],
    ]
    assert np.sign(sentences.great - sentences.awful).tolist() == [1, 1, -1, -1, 1, -1]
    weights, sentences = course.six_sentences_encoded()
    assert weights.weight.tolist() == [1, -1, 0, 0, 1, -1, 0] and sentences["h̃"].tolist() == [1, 1, -1, -1, 1, -1]


@pytest.mark.parametrize("seed", range(3))
def test_each_remedy_cures_its_own_kind_of_shift_and_no_other(seed):
    gained = {}
    for kind in plane.KINDS:
        none, *others = course.shifted(kind, 0.7, seed).accuracies()["target accuracy"]
        gained[kind] = [other - none > 0.05 for other in others]  # weights, EM, and the ceiling
    assert gained == {"covariate": [True, False, True], "label": [False, True, True], "concept": [False, False, True]}


@pytest.mark.parametrize("kind", plane.KINDS)
def test_the_drawn_border_is_where_the_classes_are_equally_likely(kind):
    scene = course.shifted(kind, 0.7)
    for (x, y), border in zip((scene.source, scene.target), scene.borders, strict=True):
        nearest = np.argsort(cdist(x, border).min(axis=1))[:150]
        assert y[nearest].mean() == pytest.approx(0.5, abs=0.12)


def test_aligning_cures_a_move_harms_a_lopsided_target_and_misses_a_turn():
    moved, lopsided, turned = (course.alignment_terms(*case) for case in [(2, 0.5, 0), (0, 0.9, 0), (0, 0.5, 180)])
    assert np.diff(moved["target error"]) < -0.3 and np.diff(lopsided["target error"]) > 0.2
    assert (turned["½ distance"] < 0.1).all() and (turned["target error"] > 0.9).all()
    assert all((table["target error"] <= table.bound + 1e-6).all() for table in (moved, lopsided, turned))


def test_the_bound_holds_on_texts_and_sees_flipped_labels_in_lambda_alone(domains):
    source, target = domains
    flipped = wb.Domain("flipped", target.texts, target.labels[::-1], target.unlabeled)
    usual, other = (course.bound(wb.Pair(source, side), wb.AESCL(**SMALL)).iloc[0] for side in (target, flipped))
    assert usual["target error"] <= usual.bound and other["target error"] <= other.bound
    assert other["target error"] == pytest.approx(1 - usual["target error"])
    assert other["joint error λ"] > usual["joint error λ"] + 0.2 and other["source error"] == usual["source error"]


def test_the_demonstrations_follow_their_controls_and_their_code_gives_what_they_show(monkeypatch):
    monkeypatch.setattr("workbench.widgets.parts.picture", lambda chart: w.Image())  # drawing is most of the time
    picker = as_picker(wb.Pair("synthetic/gadgets", "synthetic/novels"))
    for panel, settings, expected in [
        (course.shift_demo(), {"kind": "concept"}, "Concept shift of strength 0.7"),
        (course.weighting_demo(), {"power": 0.3}, "the power 0.3"),
        (course.alignment_demo(), {"align": True}, "turned 0°, aligned"),
        (course.bound_explorer(picker), {"model": "tfidf"}, "tf-idf"),
    ]:
        for name, value in settings.items():
            panel.controls[name].value = value
        if panel.button.description:
            panel.button.click()
        exec(screen.parts(panel, Code)[0].text, made := {})
        shown, table = screen.tables(panel)[0].frame, made["table"]
        assert not screen.problems(panel) and expected in shown.attrs["about"]
        np.testing.assert_allclose(shown.iloc[: len(table), 1:], table.iloc[:, 1:])
    assert shown.case.tolist() == ["synthetic/gadgets → synthetic/novels", "synthetic/novels → synthetic/gadgets"]


def test_the_students_rule_picks_the_packages_pivots(pair):
    chosen = course.your_pivots(pair, *solutions("mutual_information", "choose_pivots"), n=20)
    assert chosen == list(wb.pivot_table(pair, n_pivots=20)["n-gram"])
    rarest = course.your_pivots(pair, lambda counts: -counts[1].sum(), *solutions("choose_pivots"), n=20)
    assert len(rarest) == 20 and len(set(rarest) & set(chosen)) < 10


@pytest.mark.parametrize(("method", "more"), [("ae-scl", []), ("ae-scl-sr", ["frozen_decoder"])])
def test_the_students_autoencoder_learns_the_packages_weights(method, more, domains):
    pair, (right, *others), texts = wb.Pair(*domains), solutions(*PARTS, *more), []

    def forward(x, *weights):
        texts.append(len(x))
        return right(x, *weights)

    mine, ours = pair.add("mine", course.your_autoencoder(forward, *others, **SMALL)), pair.model(method, **SMALL)
    assert sum(texts) > len(pair.target.unlabeled)
    for name, weights in ours.weights_.items():
        np.testing.assert_allclose(mine.weights_[name], weights, atol=0.01)
    assert wb.class_gains(pair, "mine", ours).texts.sum() <= 4


def test_the_students_round_learns_words_that_only_the_target_has(domains):
    pair = wb.Pair(*domains)
    mine = pair.add("mine", course.your_self_training(*solutions("self_training_round")))
    assert mine.predict(["sturdy sleek", "flimsy leaky"]).tolist() == ["positive", "negative"]


def test_the_computed_sentences_follow_their_tables():
    phases = pd.DataFrame({"phase": [1, 2, 3, 4, 5], "accuracy": [np.nan, 0.6, 0.6, 0.59, 0.65]})
    assert "gain is in phase 5." in course.read_phases(phases) and "phase 4 by -1.0" in course.read_phases(phases)
    assert "no phase gains" in course.read_phases(phases.assign(accuracy=0.5))
    table = pd.DataFrame({"method": ["no-da", "x"], "tested on": "target", "accuracy": [0.8, 0.75], "texts": 100})
    assert "No-DA scores 80.0% on the target (±7.8" in course.read_accuracies(table)
    assert "x is 5.0 points below it" in course.read_accuracies(table)


def test_a_claim_is_judged_by_its_interval_and_a_ranking_by_its_means():
    rows = [("up", 3, 0.02, 0.01, 0.03), ("down", 3, -0.02, -0.03, -0.01), ("either", 3, 0.02, -0.01, 0.05)]
    table = pd.DataFrame(rows, columns=["task", "seeds", "difference", "low", "high"])
    assert course.read_intervals(table).startswith("Clearly above zero: up. Clearly below zero: down. Of the 3 inter")
    verdicts = [course.read_claim("it gains", table, task).split(":")[0] for task in table.task]
    assert verdicts == [f"The claim that it gains {end}" for end in ("holds", "is contradicted", "is not shown")]
    rows = [("msda", 0.78, 0.79), ("target-labels", 0.9, np.nan), ("scl-mi", 0.8, 0.74)]
    assert course.read_means(pd.DataFrame(rows, columns=["method", "accuracy", "published"])) == (
        "SCL-MI leads with 80.0%: mSDA is 2.0 points below it. "
        "In the paper mSDA leads. Here mSDA fell short of the published mean."
    )


def test_what_a_lesson_measures_names_its_pair_and_needs_no_labels_where_it_can(domains):
    source, target = domains[::-1]
    pair, unlabeled = wb.Pair(source, target), wb.Pair(source, wb.Domain("mine", [], [], target.unlabeled))
    accuracies = pair.accuracies("no-da", "tfidf")
    assert course.read_accuracies(accuracies).startswith("synthetic/gadgets → synthetic/novels: No-DA scores")
    assert "no labels" in course.read_accuracies(unlabeled.accuracies("no-da"))
    table = course.neighbourhoods(unlabeled, *solutions("nearest", "agreement"), "no-da")
    assert "gadgets → mine" in table.attrs["about"] and list(table) == ["model", "domains mix"]
    on_the_map = wb.text_map(unlabeled, "tfidf", layout="pca").attrs["measures"][0]["domains mix"]
    assert table["domains mix"][0] == pytest.approx(on_the_map, abs=0.02) and on_the_map < 0.7


@pytest.mark.parametrize(
    ("mine", "is_beaten"),
    [([0.81, 0.81], True), ([0.805, 0.805], False), ([0.9, 0.79], False), ([0.9, np.nan], False)],
)
def test_a_project_must_lead_in_every_run_and_by_a_point(mine, is_beaten):
    scores = {"method": ["mine"] * 2 + ["tfidf"] * 2, "fold": [0, 1] * 2, "accuracy": [*mine, 0.8, 0.8]}
    said = course.standing(pd.DataFrame(scores).assign(source="a", target="b", seed=0))
    assert said.startswith("a → b: tf-idf is beaten" if is_beaten else "a → b: tf-idf is not beaten")
