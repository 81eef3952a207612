"""Notebook 10's importers, without a browser and in one."""

import re

import ipywidgets as w
import pandas as pd
import pytest
from browser import expect, needs_chromium, save
from screen import parts, problems, said

import workbench as wb
from workbench import widgets
from workbench.corpora import shelf
from workbench.experiments.choice import remember_pair
from workbench.storage.folders import forget
from workbench.widgets.parts import Code
from workbench.widgets.upload import LIMIT


@pytest.fixture
def picker(home, pair):
    return widgets.pair_picker(pair)


def give(panel, name, table, **settings):
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    panel.controls["upload"].value = ({"name": name, "content": content},)
    return choose(panel, **settings)


def choose(panel, **settings):
    for name, value in settings.items():
        panel.controls[name].value = value
    return panel


def press(panel, start="Keep"):
    next(button for button in parts(panel, w.Button) if button.description.startswith(start)).click()


def labeled(domain, size=60, classes=("negative", "positive")):
    labels = [classes[label == "positive"] for label in domain.labels[:size]]
    return pd.DataFrame({"text": domain.texts[:size], "label": labels})


def test_messages_name_the_controls_that_settle_them(picker, domains):
    panel = give(widgets.importer(picker, "source"), "a.csv", labeled(domains[0]).assign(**{"class": "one"}))
    assert "with the “Label column” box." in problems(panel)[0] and "=" not in said(panel)
    assert "only the class 'one'" in problems(choose(panel, label="class"))[0] and not parts(panel.body, w.Button)
    assert not problems(choose(panel, label="label"))
    give(panel, "b.csv", "text,kind\nхорошо,a\nплохо,b\nтак,a".encode("cp1251"))
    assert "Line 2" in problems(panel)[0] and "entries of the “Encoding” box" in problems(panel)[0]
    assert "too few" in problems(choose(panel, encoding="cp1251"))[0]


def test_a_target_takes_no_other_column_for_its_labels(picker, domains):
    table = pd.DataFrame({"airline": ["Delta", "United", None] * 4, "text": domains[1].unlabeled[:12]})
    panel = give(widgets.importer(picker, "target"), "tweets.csv", table)
    press(panel)
    assert picker.pair.target.unlabeled == list(table.text) and "every row is in the pool" in said(panel)
    press(give(panel, "one.csv", table[["text"]].set_axis(["What went wrong"], axis=1), header=True))
    assert picker.pair.target.unlabeled == list(table.text) and picker.pair.target.name == "one"


def test_a_folder_and_first_words_are_settled_with_the_menus(picker, domains, tmp_path):
    (tmp_path / "mail").mkdir()
    for name, texts in {"work": domains[0].texts[:20], "home": domains[0].texts[20:40]}.items():
        (tmp_path / "mail" / f"{name}.txt").write_text("\n".join(texts))
    panel = choose(widgets.importer(picker, "source"), path=str(tmp_path / "mail"))
    assert "add “line” in the “Text column” box, and “domain” in the “Label column” box" in problems(panel)[0]
    assert not problems(choose(panel, text="line", label="domain")) and "Read mail as mail" in said(panel)
    give(panel, "a.txt", "\n".join(f"{('work', 'home')[i % 2]} {text}" for i, text in enumerate(texts)).encode())
    assert "“first word” in the “Label column” box" in problems(panel)[0]
    assert not problems(choose(panel, label="first word"))


def test_a_fully_labeled_target_gives_half_or_all_of_its_rows_to_the_pool(picker, domains, tmp_path):
    labeled(domains[1]).to_csv(tmp_path / "mine.csv")
    panel = choose(widgets.importer(picker, "target"), path=f'"{tmp_path / "mine.csv"}"')
    press(panel)
    assert len(picker.pair.target.texts) == len(picker.pair.target.unlabeled) == 30 and "Every row has" in said(panel)
    exec(parts(panel, Code)[0].text, names := {})
    assert names["target"] == picker.pair.target
    choose(panel, label=False)
    labeled(domains[1], 50).to_csv(tmp_path / "mine.csv")
    press(panel, "Read it again")
    press(panel, "Replace")
    assert picker.pair.target.unlabeled == domains[1].texts[:50]


def test_two_sheets_are_two_domains_and_each_keep_reaches_the_results(picker, domains, tmp_path):
    with pd.ExcelWriter(tmp_path / "both.xlsx") as book:
        labeled(domains[0], classes=("spam", "ham")).to_excel(book, sheet_name="old")
        pd.DataFrame({"text": domains[1].unlabeled[:40]}).to_excel(book, sheet_name="new")
    result = picker.follow(lambda pair: ["an accuracy"], button="Adapt")
    result.button.click()
    source, target = (
        give(widgets.importer(picker, side), "both.xlsx", (tmp_path / "both.xlsx").read_bytes())
        for side in ("source", "target")
    )
    assert "Name one with the “Sheet” box." in said(source)
    press(choose(source, sheet="old"))
    assert "Out of date: the source is now both/old" in said(result) and "a target next" in said(source)
    press(choose(target, sheet="new", name="both/old"), "Replace")
    assert "another name" in problems(target)[0] and wb.load_domain("both/old").labels
    press(choose(target, name=""))
    assert "Using both/old → both/new" in said(picker) and "an accuracy" not in said(result)
    press(give(target, "both.csv", pd.DataFrame({"text": domains[1].unlabeled[:9]})))
    assert picker.pair.target.name == "both"


def test_a_kept_domain_is_removed_from_the_picker_too(picker, domains, monkeypatch):
    monkeypatch.setattr("workbench.experiments.choice.USUAL", (domains[1].name, domains[0].name))
    remover = widgets.kept_domains(picker)
    press(give(widgets.importer(picker, "source"), "imdb.csv", labeled(domains[0])))
    press(choose(remover, name="imdb 2"), "Remove")
    assert shelf.names() == [] and "imdb 2" not in picker.source.options and picker.pair.source == domains[1]
    assert "Removed imdb 2" in said(remover) and not problems(remover)


@needs_chromium
def test_upload_large_files_adapt_and_download_the_table(notebook, domains, tmp_path):
    texts = ["=1+1 <img src=x onerror=alert(1)> $x$", "", *domains[1].unlabeled[:200]]
    table = pd.DataFrame({"id": [f"{row:03}" for row in range(len(texts))], "Review": texts})
    table.to_csv(tmp_path / "mine.csv", sep=";", index=False)
    pd.DataFrame({"text": [f"{row} {'long ' * 2120}" for row in range(1000)]}).to_csv(tmp_path / "large.csv")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(LIMIT + 1)
    page = notebook("uploads", "importer(picker, 'target')", "adapter(picker)", "kept_domains(picker)")
    expect(page.get_by_role("button", name="Remove")).to_be_visible()

    def shown(text):
        return page.get_by_text(text).locator("visible=true").first

    for name, answer in [("huge", "over the limit of 100 MB"), ("large", "Read large.csv"), ("mine", "Read mine.csv")]:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name=re.compile(r"Upload \(")).last.click()
        chooser.value.set_files(tmp_path / f"{name}.csv")
        expect(shown(answer)).to_be_visible()
        if name == "large":
            expect(page.get_by_role("row", name=re.compile("unlabeled 1,?000"))).to_be_visible()
    expect(page.get_by_role("cell", name=texts[0])).to_have_text(texts[0])
    page.get_by_role("button", name="Keep as the target").click()
    expect(shown("Using synthetic/novels → mine")).to_be_visible()
    page.get_by_role("button", name="Adapt", exact=True).click()
    buttons = page.locator(".jp-Cell", has=page.get_by_role("button", name="Adapt", exact=True))
    buttons = buttons.locator(".wb-save", has_text="apostrophe")
    expect(buttons.get_by_text("Download the predictions as")).to_be_visible()  # with no menu to open first
    for button, first in [("CSV", f"'{texts[0]}"), ("Exact copy", texts[0])]:
        found = pd.read_csv(save(buttons, button).path(), dtype=str, keep_default_na=False)
        assert list(found.id) == list(table.id) and list(found.Review) == [first, *texts[1:]]
        assert found.predicted[1] == "" and set(found.predicted[2:]) == {"negative", "positive"}


@needs_chromium
def test_a_column_of_noughts_and_ones_is_not_taken_for_the_targets_labels(notebook, domains, tmp_path, request):
    wb.keep_domain(wb.read_domain(labeled(domains[0], classes=(0, 1)), name="ones"))
    wb.keep_domain(wb.Domain("earlier", [], [], domains[1].unlabeled[:40]))
    request.addfinalizer(lambda: [forget("domains", name, ".json") for name in ("ones", "earlier", "replies")])
    remember_pair("ones", "earlier")
    pd.DataFrame({"text": domains[1].unlabeled[:40], "is_reply": [0, 1] * 20}).to_csv(tmp_path / "replies.csv")
    page = notebook("replies", "importer(picker, 'target')")
    page.get_by_label("or path").fill(str(tmp_path / "replies.csv"))
    page.get_by_label("or path").press("Enter")
    page.get_by_role("button", name="Keep as the target").click()
    expect(page.get_by_text("Using ones → replies").locator("visible=true").first).to_be_visible()
    assert wb.load_domain("replies").unlabeled == domains[1].unlabeled[:40]
