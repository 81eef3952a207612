"""Every figure that we ship, at every size, on a pair with long names and three classes."""

import inspect
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from measuring import CM, assert_fit_to_print, marks, pixels, place, svg, texts, words

import workbench as wb
from scripts.draw_pictures import gallery_page
from workbench.analysis import projection
from workbench.charts import basic, diagrams, figures, theme, word_figures
from workbench.export.saving import chart_data
from workbench.studies import gallery

CALLS = gallery.STORED | gallery.OF_A_PAIR
# The first figure of each function. The rest differ from it only in their numbers, but for these.
FIRST = {lines[-1].partition("(")[0]: name for name, lines in reversed(CALLS.items())}
NAMES = sorted(
    {*FIRST.values(), "03-parts", "03-worst-slices", "05-classes", "05-errors", "11-words"} - {"10-polarity"}
)
CLASSES = {"negative": "would not buy it again", "positive": "recommends it to a friend"}


@pytest.fixture(scope="module")
def long_pair(domains):
    def renamed(domain, name):
        def spelled(text):
            return text.replace("sturdy", "indestructible").replace("poor", "isn't").replace("leaky", "cracked")

        labels = [
            "undecided" if re.search("witty|intuitive", text) else CLASSES[label]
            for text, label in zip(domain.texts, domain.labels, strict=True)
        ]
        return wb.Domain(name, list(map(spelled, domain.texts)), labels, list(map(spelled, domain.unlabeled[:800])))

    return wb.Pair(*map(renamed, domains, ["reviews of contemporary novels", "amazon/home-and-kitchen-gadgets"]))


@pytest.fixture(scope="module")
def figure(long_pair):
    with pytest.MonkeyPatch.context() as patch:  # UMAP takes a minute to compile
        patch.setattr(projection, "project", lambda vectors, *_: projection._principal(vectors))
        everything = gallery.from_stored_scores() | gallery.from_models(long_pair)
        yield cache(lambda name: everything[name]())


def with_long_names(chart):
    series = {name for scale in theme.series_scales(chart, "color") for name in scale["domain"]}
    return figures.restyle(chart, names={name: f"{name}, by a considerably longer name" for name in series})


@pytest.mark.parametrize("name", NAMES)
def test_every_figure_is_fit_to_print(figure, name):
    chart = figure(name)
    assert_fit_to_print(chart, "acl-column", 7.7 * CM)
    assert_fit_to_print(chart, "acl-page", 16 * CM, font="serif")
    assert_fit_to_print(chart, "slide", 30 * CM)
    assert_fit_to_print(with_long_names(chart), "acl-column", 7.7 * CM, greyscale=True)


def test_the_gallery_has_every_figure_and_its_page_is_up_to_date():
    called = {call.rpartition(".")[2] for call in FIRST}
    modules = {module.__name__: module for module in (figures, word_figures, diagrams)}
    public = {
        name
        for module in modules.values()
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ in modules and not name.startswith("_")
    }
    assert public - called == set()
    docs = Path(__file__).parents[2] / "docs"
    assert (docs / "gallery.md").read_text(encoding="utf-8") == gallery_page(), "run: make pictures"
    assert {path.stem for path in (docs / "gallery").iterdir()} == set(CALLS)


def ink_shares(chart, size, **options):
    """Of the groups in the first plot of a map: each one's share of the darkness."""
    groups = getattr(chart, "concat", [chart])[0].data.wb_series.to_numpy()
    root = svg(chart, size, **options)
    points = np.array(marks(root, "symbol")[: len(groups)] + [None], object)[:-1]
    drawn = [pixels(root, set(points[groups == name])).astype(float) for name in sorted(set(groups))]
    inks = np.array([((255 - one[..., 0]) * one[..., 1]).sum() for one in drawn])
    return inks / inks.sum()


@pytest.mark.parametrize("name", ["05-domains", "05-classes", "05-errors", "06-words"])
def test_each_group_of_a_map_has_the_share_of_the_ink_that_it_has_on_screen(figure, name):
    on_screen = ink_shares(figure(name), None)
    for size in ("acl-column", "acl-page", "slide"):
        assert ink_shares(figure(name), size) == pytest.approx(on_screen, abs=0.05)
    assert ink_shares(figure(name), "acl-column", greyscale=True) == pytest.approx(on_screen, abs=0.12)


def test_errors_have_their_share_of_a_map_and_are_the_darker_in_greyscale(figure):
    chart = figure("05-errors")
    is_wrong = (chart.concat[0].data.outcome == "wrong").to_numpy()
    root = svg(chart, greyscale=True)
    points = np.array(marks(root, "symbol")[: len(is_wrong)] + [None], object)[:-1]
    right, wrong = (pixels(root, set(points[rows]))[..., 1].sum() for rows in (~is_wrong, is_wrong))
    assert wrong / (right + wrong) == pytest.approx(is_wrong.mean(), abs=0.08)
    assert points[is_wrong][0].get("fill") < points[~is_wrong][0].get("fill")


@pytest.mark.parametrize("name", ["03-paths", "03-parts"])
def test_the_paths_keep_every_number_and_no_line_runs_through_a_word(figure, name):
    links = chart_data(figure(name))
    root = svg(figure(name))
    numbers = links.part.map("{:+.3f}".format) if name == "03-parts" else links["times as likely"].map("×{:.1f}".format)
    assert sorted(text.text for text in texts(root) if text.text in set(numbers)) == sorted(numbers) != []
    assert ("occurs with" in words(root), "part in its weight" in words(root)) == ("part" not in links, "part" in links)
    lines, letters = (pixels(root, set(some))[..., 1] for some in (marks(root, "rule"), texts(root)))
    assert lines.any() and not np.minimum(lines, letters).any()


def test_the_lexicon_shows_sure_words_without_pivots_unless_asked():
    table = pd.DataFrame(
        [("sturdy", True, False), ("t buy", True, True), ("gripping", False, False), ("don t", True, True)],
        columns=["n-gram", "sure", "holds pivot"],
    ).assign(
        weight=1.0, leans="a", domain=["target"] * 3 + ["pivot"], written=["sturdy", "’t buy", "gripping", "don’t"]
    )

    def shown(*arguments, **options):
        return set(words(svg(figures.lexicon(*arguments, **options))).split()) & {"sturdy", "’t", "gripping", "don’t"}

    assert shown(table) == {"sturdy"} and shown(table, "pivot") == {"don’t"}
    assert shown(table, unsure=True) == {"sturdy", "gripping"} and shown(table, with_pivots=True) == {"sturdy", "’t"}
    with_bigram = table.assign(**{"holds pivot": False})
    assert shown(with_bigram) == {"sturdy"} and shown(with_bigram, bigrams=True) == {"sturdy", "’t"}
    assert "unsure=True," in words(svg(figures.lexicon(table.assign(sure=False))))
    assert chart_data(figures.lexicon(table, "pivot"))[["n-gram", "written"]].values.tolist() == [["don t", "don’t"]]


def test_flips_stand_out_and_are_named_and_a_rare_pivot_is_not():
    rows = [("rare", 4, -2, "differs", 2), ("really", -0.8, 0.5, "flips", 240), ("or", -0.7, 0.45, "flips", 500)]
    rows += [("bad", -6, -6, "no clear change", 90)]
    table = pd.DataFrame(rows, columns=["n-gram", "source polarity", "target polarity", "verdict", "target texts"])
    table = table.assign(**{"source texts": 100, "class": "positive"})
    table.attrs = {"models": ["mine"], "pair": "a → b", "note": ""}
    root = svg(word_figures.pivot_polarity(table))
    assert {text.text for text in marks(root, "text")} == {"really", "or", "bad"}
    assert {point.get("opacity") for point in marks(root, "symbol")} == {"1"}


def test_the_worst_slices_are_drawn_by_accuracy_and_the_gap_by_the_target_alone(figure, long_pair):
    worst = wb.slices(long_pair)
    drawn = chart_data(figure("03-worst-slices"))
    assert drawn.accuracy.tolist() == [*worst["ae-scl-sr"], *worst["no-da"]]
    home = wb.Pair(long_pair.target, long_pair.source)
    expected = [long_pair.correct("no-da").mean(), home.model("no-da").score(*home.development)]
    assert chart_data(figure("00-problem")).accuracy.tolist() == expected
    with pytest.raises(ValueError, match="other way round"):
        figures.domain_gap(long_pair.accuracies("no-da"), long_pair.accuracies("no-da"))


def test_the_targets_accuracy_is_marked_even_without_a_title_and_so_is_the_kept_epoch(figure, long_pair):
    for name in ("01-importance", "02-epochs"):
        assert "for analysis only" in words(svg(figure(name), title=False))
    table = wb.by_epoch(long_pair)
    root = svg(figures.by_epoch(table))
    assert words(root).count("validation loss") == 1  # its colour and its shape are one entry of the legend
    first, *_, last = re.findall(r"[ML]([\d.]+),", marks(root, "line")[0].get("d"))
    kept = np.interp(table.epoch[table.kept].item(), [1, len(table)], [float(first), float(last)])
    assert [place(rule)[0] for rule in marks(root, "rule")] == pytest.approx([kept] * 3, abs=1)


@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [("هذا رائع iPhone Pro جدا", "جدا iPhone Pro رائع هذا"), ("it says رائع جدا to me", "it says جدا رائع to me")],
)
def test_each_script_runs_its_own_way_in_a_highlighted_text(text, from_the_left):
    table = pd.DataFrame({"piece": re.split("( )", text), "leans": "a", "weight": 1.0})
    drawn = sorted(marks(svg(figures.highlighted_text(table)), "text"), key=place)
    assert " ".join(word.text for word in drawn) == from_the_left


def test_a_long_text_of_wide_letters_and_long_words_fits():
    pieces = re.split("( )", "WWW mmm 酒店很好 " * 30 + "x" * 90)
    table = pd.DataFrame({"piece": pieces, "leans": "a", "weight": 1.0})
    root = assert_fit_to_print(figures.highlighted_text(table), "acl-column", 7.7 * CM)
    assert "".join(word.text for word in marks(root, "text")) == "".join(pieces).replace(" ", "")


def test_an_empty_text_and_no_paths_are_empty_figures():
    assert not marks(svg(figures.highlighted_text(pd.DataFrame({"piece": [], "leans": [], "weight": []}))), "text")
    links = pd.DataFrame(dict.fromkeys(["n-gram", "weight", "pivot", "part", "polarity", "leans"], []))
    assert "No pivot goes" in words(svg(figures.paths(links)))


def test_a_maps_models_can_be_renamed(figure):
    shown = words(svg(figures.restyle(figure("05-classes"), names={"ae-scl-sr": "Ours"})))
    assert shown.count("Ours") == 2 and "AE-SCL-SR" not in shown


def test_no_name_breaks_within_a_word():
    table = pd.DataFrame({"name": ["internationalisation of AE-SCL-SR", "clothing-shoes-and-jewelry"], "value": 1})
    lines = [line.text for line in svg(basic.bars(table, "name", "value", "name", ""), "5cm").findall(".//{*}tspan")]
    assert lines == ["internationalisation", "of AE-SCL-SR", "clothing-shoes-", "and-jewelry"]
