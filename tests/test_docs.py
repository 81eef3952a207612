"""The manual's examples run, with the synthetic pair in place of each pair of corpora, and its links lead somewhere."""

import re
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
STAND_INS = {
    "books|dvd|sms": "synthetic/novels",
    "kitchen|electronics|youtube": "synthetic/gadgets",
    "boring": "gripping",
}


def examples(page):
    return re.findall(r"(?s)```python\n(.*?)```", page.read_text(encoding="utf-8"))


def write_the_files_that_they_read(source, target):
    pd.DataFrame({"text": source.texts, "label": source.labels}).to_csv("reviews.csv", index=False)
    pd.DataFrame({"text": target.texts}).to_excel("tickets.xlsx", index=False)
    parts = [pd.DataFrame({"text": one.texts, "label": one.labels, "domain": one.name}) for one in (source, target)]
    pd.concat(parts).assign(split=["train", "train", "test", "test"] * 200).to_parquet("all.parquet", index=False)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
def test_the_examples_run(page, domains, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    write_the_files_that_they_read(*domains)
    namespace = {"wb": wb}
    for code in examples(page):
        code = code.replace(', "dvd:electronics"], seeds=[0, 1]', "], workers=1")
        for names, stand_in in STAND_INS.items():
            code = re.sub(rf'(?<=[":])({names})(?=[":])', stand_in, code)
        exec(code, namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_has_its_file_and_its_heading(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / file if file else page
        assert linked.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.+)", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], anchor
