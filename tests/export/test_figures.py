"""Saved figures, measured from the files: their width, their type, their colours, and what they give away."""

import io
import itertools
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
from measuring import CM, assert_fit_to_print, marks, page_width, place, svg, words
from PIL import Image, ImageCms
from statsmodels.stats.proportion import proportion_confint

import workbench as wb
from workbench.analysis.cosine import GROUPS
from workbench.analysis.regions import LEVELS
from workbench.charts import basic, figures, theme
from workbench.export import saving as export
from workbench.studies import benchmark, gallery, reports

STORED = gallery.from_stored_scores()
RANDOM = np.random.default_rng(0)
CLOUD = pd.DataFrame(RANDOM.normal(size=(90, 3)), columns=list("xyz")).assign(
    kind=list("abc") * 30, domain=[f"domain {number % 7}" for number in range(90)]
)
DOTS = alt.Chart(CLOUD).mark_circle().encode(x="x", y="y", color="kind")
needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and poppler-utils"
)


def accuracies(*names):
    rows = [(name, side, RANDOM.uniform(0.6, 0.9), 400) for name in names for side in ("source", "target")]
    return figures.accuracies(pd.DataFrame(rows, columns=["method", "tested on", "accuracy", "texts"]), "a → b")


def curves(names):
    table = pd.DataFrame([(name, x, x + at) for at, name in enumerate(names) for x in range(3)], columns=list("kxy"))
    return basic.lines(table, "x", "y", "k", "Curves")


def text_map(count, **columns):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(count, 4)), columns=["x", "y", "x0", "y0"])
    table = table.assign(domain=["source", "target"] * (count // 2), text="a private remark", predicted="a", **columns)
    measures = [{"domains mix": mix, "classes separate": 0.5, "map is faithful": 0.9} for mix in (0.1, 0.2)]
    table.attrs = {"models": ["svm", "mine"], "pair": "a → b", "note": "PCA of all texts", "measures": measures}
    return table.assign(**{"class": "a"}, **{level + end: None for level in LEVELS for end in ("", "0")})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "make",
    [
        lambda: accuracies("no-da") | accuracies("a name " * 12, "酒店评论" * 8),
        lambda: figures.umap(text_map(40)) & figures.umap(text_map(40), "class"),
        lambda: DOTS.facet(column="domain"),
        lambda: DOTS.transform_fold(list("xyz")).encode(y="key:N", x="value:Q", facet=alt.Facet("kind", columns=3)),
        lambda: (
            DOTS.transform_calculate(side="datum.z > 0")
            .encode(row="side:N", column="kind")
            .properties(title="A long title " * 9)
        ),
        lambda: DOTS.encode(x=alt.X(alt.repeat("column"), type="quantitative")).repeat(column=list("xyz")),
        lambda: curves([f"{number} {'long ' * 20}" for number in range(3)]).properties(width=900),
    ],
)
def test_joined_faceted_and_changed_charts_fill_a_column(make):
    assert_fit_to_print(make(), "acl-column", 7.7 * CM)


def test_type_that_is_too_small_is_raised():
    chart = (DOTS + DOTS.mark_text().encode(text="kind", size=alt.value(4))).configure_axis(labelFontSize=5)
    assert_fit_to_print(chart, "acl-column", 7.7 * CM, texts_may_touch=True)


def test_joined_and_faceted_charts_fill_a_page_in_a_papers_style():
    for chart in (STORED["07-pivots"]() | STORED["09-auc"](), DOTS.facet(column="domain")):
        assert_fit_to_print(chart, "acl-page", 16 * CM, font="serif", greyscale=True, title=False)


@pytest.mark.parametrize(
    ("size", "width"),
    [("column", 7.7 * CM), ("acl-page", 16 * CM), ("neurips", 396), ("ieee-column", 252), ("slide", 30 * CM)]
    + [("3.3in", 237.6), (8.5, 8.5 * CM)],
)
def test_a_pdf_has_the_width_of_its_venue_and_holds_its_fonts(size, width, tmp_path):
    wb.save_chart(accuracies("no-da"), tmp_path / "a.pdf", size)
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert page_width(pdf) == pytest.approx(width, abs=0.01)
    assert pdf.count(b"/FontFile") == pdf.count(b"/Type /FontDescriptor") > 0


def test_what_cannot_be_saved_is_refused_and_leaves_no_file(tmp_path):
    for options, message in [({"size": "acl"}, "acl-column"), ({"size": 240}, "unit"), ({"font": "comic"}, "serif")]:
        with pytest.raises(ValueError, match=message):
            wb.save_chart(DOTS, tmp_path / "a.pdf", **options)
    with pytest.raises(ValueError, match="wider size"):
        wb.save_chart(DOTS.facet(row="kind", column="domain"), tmp_path / "a.pdf", "4cm")
    with pytest.raises(ValueError, match="data frame"):
        wb.save_chart(alt.Chart(str(tmp_path / "rows.csv")).mark_point(), tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())


def test_a_width_that_the_user_set_is_kept(tmp_path):
    widths, usual = [], curves("ab")
    for chart in (usual, usual.properties(width=basic.WIDTH), usual.properties(width=basic.WIDTH + 100)):
        wb.save_chart(chart, tmp_path / "a.pdf")
        widths.append(page_width((tmp_path / "a.pdf").read_bytes()))
    assert widths[0] == pytest.approx(7.7 * CM, abs=0.01) and widths[1] > 330 and widths[2] - widths[1] == 75


def test_joined_charts_keep_their_colours_and_take_the_users_theme():
    joined = curves(["negative", "positive"]) | curves(["source", "target"])
    joined.to_dict()  # Altair finds it valid
    strokes = [line.get("stroke") for line in marks(svg(joined, "acl-page"), "line")]
    assert strokes == [theme.COLOURS[name] for name in ("negative", "positive", "source", "target")]
    alt.theme.register("mine", enable=False)(lambda: {"config": {"font": "Courier", "background": "#ffeedd"}})
    with alt.theme.enable("mine"):
        root, live = svg(joined), theme.styled(joined).to_dict()["config"]
        assert "Times" in svg(joined, font="serif").find(".//{*}text").get("font-family")
    assert root.find("{*}rect").get("fill") == "#ffeedd" and root.find(".//{*}text").get("font-family") == "Courier"
    assert live["font"] == "Courier" and live["legend"]["orient"] == "bottom"
    with alt.theme.enable("dark"):
        assert svg(joined).find("{*}rect").get("fill") == "#333"


def test_without_its_title_a_figure_still_explains_its_marks():
    assert (
        "published, with" in (text := words(svg(STORED["07-published"](), title=False))) and "ours against" not in text
    )
    assert "mine" in (text := words(svg(figures.umap(text_map(10)), title=False))) and "a → b" not in text


def test_in_greyscale_marks_differ_by_shape_dash_or_hatching():
    names = list("abcde")
    lines = svg(curves(names), greyscale=True)
    bars = svg(basic.bars(pd.DataFrame({"n": names, "v": 1, "k": names}), "n", "v", "k", ""), greyscale=True)
    assert len({line.get("stroke-dasharray") for line in marks(lines, "line")}) == 5
    assert len({point.get("d") for point in marks(lines, "symbol")}) == 5
    assert len({point.get("d") for point in marks(svg(DOTS, greyscale=True), "symbol")}) == 3
    assert len({bar.get("fill") for bar in marks(bars, "rect")}) == 5
    backwards = basic.bars(pd.DataFrame({"n": names, "v": 1, "k": names})[::-1], "n", "v", "k", "")
    fills = [[bar.get("fill") for bar in marks(root, "rect")] for root in (bars, svg(backwards, greyscale=True))]
    assert fills[0] == fills[1][::-1]
    for chart in (STORED["07-gains"](), STORED["02-model"](), DOTS.mark_circle(stroke="red")):
        pixels = np.array(Image.open(io.BytesIO(export.chart_bytes(chart, "png", greyscale=True))).convert("RGB"))
        assert np.ptp(pixels, axis=2).max() == 0


@pytest.mark.parametrize(
    "names",
    [
        ["negative", "neutral", "positive", "no label"],
        [*theme.TITLES.values(), "mine", "yours"],
        [f"class {number}" for number in range(30)],
    ],
)
def test_colours_stay_apart_however_many_there_are(names):
    strip = Image.new("RGB", (len(names), 1))
    strip.putdata([tuple(bytes.fromhex(shade[1:])) for shade in theme.shades(names)])
    lab = ImageCms.profileToProfile(strip, *map(ImageCms.createProfile, ("sRGB", "LAB")), outputMode="LAB")
    lab = np.dstack([np.array(band, float) for band in lab.split()])[0] * [100 / 255, 1, 1]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(lab, 2)) > 18


def test_no_two_of_hundreds_of_classes_share_a_colour():
    assert len(set(theme.shades(list(map(str, range(300)))))) == 300


def test_a_method_has_its_colour_beside_any_other():
    titles = [title for title in theme.TITLES.values() if title in theme.COLOURS]
    assert theme.shades([*titles, "mine"])[:-1] == [theme.COLOURS[title] for title in titles]


def test_any_name_or_word_is_drawn():
    root = svg(accuracies("mine: 50%", "constructor", 7, "no-da"))
    assert (
        all(name in words(root) for name in ("mine: 50%", "constructor", "No-DA")) and len(marks(root, "symbol")) == 8
    )
    table = pd.DataFrame({"word": ["ok", "ok", "constructor"], "weight": 1.0, "leans": [0, 1, 2]})
    bars = marks(svg(figures.polar_words(table, "Three classes")), "rect")
    assert len({bar.get("fill") for bar in bars}) == len({bar.get("d") for bar in bars}) == 3
    assert all(bar.get("d").startswith("M0,") for bar in bars)  # none is stacked on another


def test_each_of_many_models_is_drawn_at_its_own_value():
    names = ["no-da", "No-DA", "a.b[0]", 'it\'s "x" \\ {y}', "50% & #1", *"abcdef"]
    table = pd.DataFrame({"pair": "a → b", "method": names, "difference": np.arange(11) / 100})
    alone = svg(basic.dots(table, "pair", "difference", "method", "One pair"), title=False)
    labels = {text.text: place(text)[1] for text in alone.findall(".//{*}text")}
    points = np.array([place(point) for point in marks(alone, "symbol")])
    assert np.ptp([labels[name] for name in names] - points[:, 1]) < 1 and (np.diff(points, axis=0) > 3).all()
    table = pd.concat(table.assign(pair=pair) for pair in "abcd")
    root = svg(basic.dots(table, "pair", "difference", "method", "Four pairs"), "slide")
    points = marks(root, "symbol")
    assert all(name in words(root) for name in names) and np.diff([place(point)[1] for point in points]).min() > 5
    assert len({point.get("fill") for point in points}) == 11 and len({point.get("d") for point in points}) == 8


def test_an_accuracy_has_the_exact_interval():
    table = pd.DataFrame({"method": ["a", "b"], "tested on": "target", "accuracy": [1, 0.8], "texts": 20})
    drawn = export.chart_data(chart := figures.accuracies(table, "a → b"))
    assert np.allclose(drawn[["low", "high"]].T, proportion_confint([20, 16], 20, method="beta"))
    assert "at home" not in chart.title.text[0]


def test_only_the_means_are_points_and_not_the_ends_of_a_band_or_a_dashed_line():
    table = pd.DataFrame({"x": [1, 2], "y": 1, "low": 0, "high": 2, "k": "a"})
    chart = basic.lines(table, "x", "y", "k", "", marks=pd.DataFrame({"x": [1], "k": "b"}))
    assert len(marks(svg(chart), "symbol")) == len(marks(svg(chart, greyscale=True), "symbol")) == 2


def test_class_gains_have_a_bar_for_each_class_and_model():
    cells = itertools.product(["mine", "tfidf"], [10, 2, 1])
    table = pd.DataFrame(cells, columns=["only right", "class"]).assign(percent=range(1, 7))
    root = svg(figures.class_gains(table, "a → b"))
    bars = sorted(tuple(map(float, re.findall(r"[\d.]+", bar.get("d"))[1:3])) for bar in marks(root, "rect"))
    assert "1 2 10" in words(root) and [round(width / bars[4][1]) for _, width in bars] == [3, 6, 2, 5, 1, 4]


def test_a_table_with_no_rows_is_an_empty_chart():
    table = pd.DataFrame({"word": [], "weight": [], "leans": []})
    assert "Nothing" in words(svg(figures.polar_words(table, "Nothing")))


def test_control_characters_do_not_abort_the_renderer(tmp_path):
    """In a process of its own, because the fault kills it."""
    code = r"""
import altair as alt, pandas as pd, workbench as wb
from workbench.analysis.regions import LEVELS
from workbench.charts import basic
text = "a" + "".join(map(chr, [*range(32), 0x7F, 0x85, 0x2028, 0xFFFE, 0xFFFF])) + "z"
table = pd.DataFrame({"word": [text], "value": 1, "kind": text})
basic.bars(table, "word", "value", "kind", text).save("ours.png")
own = alt.Chart(table, title=text + "\ud83d").mark_text().encode(y="word", text="kind")
for kind in ("svg", "pdf", "png"):
    wb.save_chart(own, f"own.{kind}")
wb.widgets.show(own)
assert alt.renderers.active == "default"
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "a z" in words(ElementTree.parse(tmp_path / "own.svg").getroot())


def test_a_saved_map_keeps_its_brush_and_is_small_and_private():
    table = text_map(4000)
    chart = figures.umap(table, box={"x0": [0.60005, 0.20005], "y0": [0.10005, 0.50005]})
    inside = table.x0.between(0.20005, 0.60005) & table.y0.between(0.10005, 0.50005)
    assert export.chart_data(chart).brushed.sum() == inside.sum()
    points = marks(root := svg(chart), "symbol")
    assert sum(point.get("opacity") == "0.7" for point in points) == 2 * inside.sum()
    assert b"private" not in ElementTree.tostring(root)
    assert 4000 * np.pi * float(points[0].get("d")[1:].split(",")[0]) ** 2 < 120**2 * 0.7  # less ink than panel
    assert len(export.chart_bytes(chart, "pdf")) < 300_000


def test_a_map_names_its_models_layout_and_measures_and_numbers_the_typed_texts():
    table = text_map(20, outcome="right")
    table.loc[:2, ["domain", "text"]] = "typed", "my own"
    table.loc[:2, ["x0", "y0", "x", "y"]] = [[0.1] * 4, [0.9] * 4, [0.11, 0.1, 0.5, 0.5]]
    text = words(root := svg(chart := figures.umap(table)))
    assert re.search("svm domains mix: 0.10 .* mine domains mix: 0.20", text) and "3: “my own”" in text
    assert "PCA" in text and "UMAP" not in text and len(export.chart_data(chart)) == 20
    assert sorted(mark.text for mark in marks(root, "text") if not mark.get("stroke")) == list("112233")
    assert_fit_to_print(chart, "acl-column", 7.7 * CM)
    assert "svm and mine, by whether the second is right" in figures.umap(table, "outcome").title.text[0]
    with pytest.raises(ValueError, match="domain"):
        figures.umap(table, "colour")


def test_labels_that_would_overlap_give_way_to_earlier_ones():
    table = pd.DataFrame({"x": [0, 0.12, 1], "word": ["firstword", "secondword", "third"]})
    chart = alt.Chart(table, width=900).mark_text(style="label").encode(x="x", text="word")
    assert [label.text for label in marks(svg(chart, None), "text")] == list(table.word)
    assert [label.text for label in marks(svg(chart), "text")] == ["firstword", "third"]


def test_the_ranks_show_their_medians_in_order_and_the_rounds_their_teacher():
    histogram = pd.DataFrame(
        [(group, x, 0.5, median) for group, median in zip(GROUPS, (4, 2, -1), strict=True) for x in (-8, 8)],
        columns=["group", "percent", "share", "median"],
    )
    histogram.attrs["models"] = ["mine", "yours"]
    root = svg(figures.rank_differences(histogram, "a → b"))
    assert "under mine minus that under yours" in words(root)
    assert f"{GROUPS[0]} (median +4.0) {GROUPS[1]} (median +2.0) {GROUPS[2]} (median -1.0)" in words(root)
    assert len(marks(root, "rule")) == 3
    rounds = pd.DataFrame({"round": [1, 2], "accuracy": [0.8, 0.9], "teacher: tf-idf": 0.7})
    root = svg(figures.rounds(rounds, "a → b"))
    teacher, first, second = (place(mark)[1] for mark in marks(root, "rule") + marks(root, "symbol"))
    assert "teacher: tf-idf" in words(root) and teacher - first == pytest.approx(first - second, abs=1)


def test_a_chart_saves_its_data(tmp_path):
    wb.save_chart(STORED["11-ladder"]() | DOTS, tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv")
    assert np.allclose(table[table["plot"] == 2].x, CLOUD.x) and "AE-SCL-SR" in set(table.method)


def test_a_users_heights_and_the_rows_of_all_their_layers_are_kept():
    rows = alt.Chart(CLOUD, height=alt.Step(40)).mark_bar().encode(x="x", y="kind")
    assert float(svg(rows).get("height")) > 120
    assert len(export.chart_data(DOTS + DOTS.properties(data=CLOUD.head(5).assign(x=9)))) == 95


def typeset(folder, body, tidy=True):
    """A page in the ACL's format. Returns the boxes of its words, and fails if anything sticks out of a column."""
    (folder / "page.tex").write_text(
        r"\documentclass[11pt,a4paper,twocolumn]{article}\usepackage[margin=2.5cm,columnsep=0.6cm]{geometry}"
        rf"\usepackage{{graphicx}}\parindent0pt\begin{{document}}{body}\end{{document}}"
    )
    log = subprocess.run(["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=folder, capture_output=True)
    assert log.returncode == 0 and not (tidy and b"Overfull" in log.stdout), log.stdout[-1500:]
    pages = subprocess.check_output(["pdftotext", "-bbox", "page.pdf", "-"], cwd=folder, text=True).split("<page ")[1:]
    form = r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.+?)<'
    return [[(word, *map(float, box)) for *box, word in re.findall(form, page)] for page in pages]


@needs_latex
def test_a_two_column_page_takes_figures_and_tables_as_they_were_saved(tmp_path):
    names = ["02-model", "07-means", "07-pivots", "07-time", "09-auc", "11-ladder"]
    for name in names:
        wb.save_chart(STORED[name](), tmp_path / f"{name}.pdf", "acl-column", title=False, font="serif")
    tables = reports.stored_report("standard").tables
    tables["Table 1"].attrs["legend"] = benchmark.LEGEND
    wb.save_table(tables["Table 1"], tmp_path / "wide.tex")
    wb.save_table(tables["Means"], tmp_path / "narrow.tex", "acl-column")
    body = "".join(rf"\includegraphics{{{name}.pdf}}\par\medskip " for name in names)
    pages = typeset(tmp_path, rf"\twocolumn[{{\input{{wide}}\medskip}}]{body}\input{{narrow}}")
    interval_start = f"[{tables['Means'].low.iloc[0]:.3f},"
    assert {"AE-SCL-SR", "(McNemar,", interval_start, "published,", "non-pivots"} <= {
        word for page in pages for word, *_ in page
    }
    for page in pages:
        for (a, *one), (b, *other) in itertools.combinations((box for box in page if box[0].isascii()), 2):
            shared = [min(one[2 + side], other[2 + side]) - max(one[side], other[side]) for side in (0, 1)]
            assert min(shared) < 2, (a, b)


@needs_latex
def test_a_table_of_the_users_models_stays_inside_its_column(tmp_path):
    pairs = ["synthetic/novels → synthetic/gadgets", "mean of 2"]
    for number, names in enumerate([["No-DA", "low", "a.b[0]"], ["酒店评论"], ["WWW_MMM #1", "WWW_MMM #2", "MMM"]]):
        table = pd.DataFrame({"pair": pairs if number != 2 else "a → b"} | dict.fromkeys(names, ["0.410‡", "0.700"]))
        wb.save_table(table, tmp_path / f"{number}.tex", "acl-column")
    [page] = typeset(tmp_path, r"\input{0}\par\input{1}\par\input{2}")
    assert [word for word, *_ in page].count("0.700") == 7


@needs_latex
@pytest.mark.parametrize("classes", [["negative", "positive"], ["negative", "neutral", "positive"]])
def test_the_accuracies_fit_a_column_unscaled_however_many_measures_they_have(classes, tmp_path):
    measures = ["AUC", *(f"predicted: {name}" for name in classes)]
    if len(classes) > 2:
        measures += ["macro-F1", *(f"recall: {name}" for name in classes), "majority baseline"]
    rows = itertools.product(["no-da", "ae-scl-sr"], ["source", "target"], [0.812], [2000])
    table = pd.DataFrame(rows, columns=["method", "tested on", "accuracy", "texts"])
    wb.save_table(table.assign(**dict.fromkeys(measures, 0.456)), tmp_path / "a.tex", "acl-column")
    [page] = typeset(tmp_path, r"\let\resizebox\undefined\input{a}")
    assert [word for word, *_ in page].count("0.456") == 4 * len(measures)
    assert [word for word, *_ in page].count("method") == (2 if len(classes) == 2 else 4)


@needs_latex
def test_pdflatex_sets_any_text_and_any_headings(tmp_path):
    texts = ["café ŷ h̃ σ ą ð 😀 酒店 \x00\ud83d", r"[1] *x \input{x} $ % & # _ ^ ~ -- <|>", "a long text " * 40]
    texts += ["".join(map(chr, range(start, start + 8))) for start in range(32, 0x250, 8)]
    wb.save_table(pd.DataFrame({"[text]": pd.Series(texts[:30], dtype=object)}), tmp_path / "a.tex", "acl-column")
    wb.save_table(pd.DataFrame({"more": texts[30:]}), tmp_path / "b.tex", 7.7)
    wb.save_table(CLOUD.groupby("kind")[["x", "y"]].agg(["mean", "std"]), tmp_path / "c.tex", "acl-column")
    pages = typeset(tmp_path, r"\input{c}\par\input{a}\newpage\input{b}", tidy=False)
    found = " ".join(word for page in pages for word, *_ in page)
    assert "[U+1F600]" in found and r"\input{x}" in found and "mean std" in found


@pytest.mark.parametrize("letter", "ilrt")
def test_a_title_that_just_fills_its_line_still_fits(letter):
    """Thin letters fill the line to the last pixel, and some of them grow by a fifth in bold."""
    table = pd.DataFrame({"word": ["a", "b"], "weight": [1, 2], "leans": ["x", "y"]})
    for length in range(1, 8):
        text = " ".join([letter * length, *[letter * 3] * 40])
        chart = basic.bars(table, "word", "weight", "leans", text, subtitle=text)
        assert_fit_to_print(chart, "acl-column", 7.7 * CM)
