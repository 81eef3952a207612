"""The author's own colours, order and names, Altair's calls on our figures, and panels."""

import re

import altair as alt
import pandas as pd
import pytest
from measuring import CM, assert_fit_to_print, marks, place, svg, texts, words

from workbench.charts import figures, theme

SCORES = pd.DataFrame(
    {"method": ["no-da"] * 2 + ["ae-scl"] * 2, "tested on": ["source", "target"] * 2, "accuracy": [0.6, 0.7, 0.8, 0.9]}
).assign(texts=400)
WORDS = pd.DataFrame({"n-gram": ["positive", "bad"], "weight": [1.0, -1.0], "leans": ["positive", "negative"]})
LINKS = WORDS.assign(pivot=["great", "awful"], polarity=1.0, part=0.5)


def accuracies():
    return figures.accuracies(SCORES, "a → b")


def curves(*names, title="Curves"):
    table = pd.DataFrame([(name, x, x + at) for at, name in enumerate(names) for x in range(3)], columns=list("kxy"))
    return figures.lines(table, "x", "y", "k", title)


def fills(chart, kind="symbol"):
    return [mark.get("fill") for mark in marks(svg(chart, "acl-page"), kind)]


def test_restyle_sets_colours_order_and_names_and_leaves_the_figure_as_it_was():
    chart = accuracies()
    before = chart.to_dict()
    own = figures.restyle(chart, colours={"target": "green"}, order=["ae-scl", "target"], names={"no-da": "Plain"})
    own = figures.restyle(own, names={"target": "kitchen"})
    root = svg(own)
    from_the_top = sorted(marks(root, "symbol"), key=lambda point: place(point)[1])
    assert [point.get("fill") for point in from_the_top] == ["green", theme.COLOURS["source"]] * 2
    assert sorted(from_the_top, key=place, reverse=True) == from_the_top  # 0.9, 0.8, 0.7, 0.6
    assert "AE-SCL Plain" in words(root) and "kitchen source" in words(root) and "target" not in words(root)
    assert chart.to_dict() == before


def test_a_word_is_not_renamed_with_the_class_of_its_name_and_paths_follow_the_order():
    own = {"names": {"positive": "good"}, "order": ["positive"], "colours": {"positive": "green"}}
    bars = words(svg(figures.restyle(figures.polar_words(WORDS, "Words"), **own)))
    assert "positive bad" in bars and "good negative" in bars
    root = svg(figures.restyle(figures.paths(LINKS), **own))
    heights = {text.text: place(text)[1] for text in texts(root)}
    assert heights["good"] < heights["negative"] and marks(root, "rule")[0].get("stroke") == "green"


@pytest.mark.parametrize("wish", [{"colours": {"No-DA": "red"}}, {"order": ["svm"]}, {"names": {"svm": "SVM"}}])
def test_a_name_that_the_figure_lacks_is_refused(wish):
    with pytest.raises(ValueError, match="'source', 'target'"):
        figures.restyle(accuracies(), **wish)


@pytest.mark.parametrize("make", [accuracies, lambda: curves("a", "b"), lambda: curves("a", "b") | curves("a")])
def test_configure_range_reaches_our_colours(make):
    assert set(fills(make().configure_range(category=["red", "green"]))) == {"red", "green"}


def test_encode_reaches_every_layer_and_an_added_layer_keeps_its_own_channels():
    chart = accuracies().encode(color=alt.Color("method:N").scale(range=["red", "green"]))
    assert fills(chart) == [rule.get("stroke") for rule in marks(svg(chart), "rule")] == ["green"] * 2 + ["red"] * 2
    root = svg(accuracies().encode(x=alt.X("accuracy:Q", title="Mine").scale(domain=[0, 1])))
    assert "0.0" in words(root) and "Mine" in words(root)
    line = alt.Chart(pd.DataFrame({"at": [0.75]})).mark_rule(color="pink").encode(x="at:Q")
    root = svg(accuracies() + line)
    assert marks(root, "rule")[-1].get("stroke") == "pink" and "Accuracy on" in words(root)


def test_panels_are_lettered_level_and_aligned_and_keep_their_names_without_a_title():
    parts = [accuracies(), curves("a", title="A long title " * 8), curves("b"), figures.polar_words(WORDS, "Words")]
    root = assert_fit_to_print(figures.panels(*parts), "acl-page", 16 * CM, title=False)
    assert all(name in words(root) for name in ["(a) Accuracy", "(b) A long", "(c) Curves", "(d) Words"])
    assert "95%" not in words(root)
    groups = [group[0] for group in root.iter() if re.search(r"concat_\d_group", group.get("class", ""))]
    a, b, c, d = map(place, groups)
    assert (a[1], c[1], a[0], b[0]) == (b[1], d[1], c[0], d[0])
    assert groups[0][0].get("d") == groups[1][0].get("d")  # the two plots have one size
    titles = [place(next(one for one in group.iter() if "role-title" in one.get("class", ""))[0]) for group in groups]
    assert titles[0] == pytest.approx(titles[1], abs=1)


def test_joined_figures_keep_their_names_without_a_title():
    assert "Curves" in words(svg(curves("a") | accuracies(), "acl-page", title=False))


def test_in_panels_a_colour_has_one_meaning_and_a_shared_legend_is_shown_once():
    same = figures.panels(curves("mine", "yours"), curves("yours", "mine"))
    mixed = figures.panels(curves("mine", "yours"), curves("msda-ish", "target", "mSDA"), curves("yours", "mine"))
    for chart in (same, mixed):
        assert words(svg(chart, "acl-page")).count("yours") == 1
    strokes = [line.get("stroke") for line in marks(svg(mixed, "acl-page"), "line")]
    assert len(set(strokes[:5])) == 5 and strokes[5:] == strokes[1::-1]
    own = figures.panels(figures.restyle(curves("a"), colours={"a": "green"}), alt.Chart(WORDS).mark_point())
    assert fills(own)[0] == "green"


def test_a_domain_a_class_and_a_verdict_never_share_a_colour():
    kinds = [["source", "target", "pivot"], ["negative", "positive"], ["ham", "spam"], ["differs", "flips"]]
    domains, *others = (set(theme.shades(names)) for names in kinds)
    assert all(not domains & other for other in others) and not others[2] & (others[0] | others[1])
