"""Files as forms, trackers and labelling tools write them: each is read rightly, or gets a question."""

import datetime
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

import workbench as wb
from workbench.corpora.origin import file_rows
from workbench.features.text import split_text
from workbench.features.vectors import look_up
from workbench.reading import files

TEXTS = ["a fine film", "a dull plot, I thought", "what a good cast", "too long by half"]
QUESTION = "In your own words, what did you think of the film that you watched with us last night? Please be frank."


@pytest.fixture
def read(tmp_path):
    def call(name, content, **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return wb.read_domain(tmp_path / name, **options)

    return call


def lines(labels, pattern):
    return "\n".join(pattern.format(label=label, text=text) for label, text in zip(labels, TEXTS, strict=True))


@pytest.mark.parametrize("dress", ["{}", "{}\n\n\n", "Films that we saw\n\n{}"])
@pytest.mark.parametrize(
    "labels", [[1, 0, 1, 0], ["LOC:city", "NUM:date", "LOC:other", "HUM:ind"], ["spam", "ham"] * 2]
)
def test_a_label_at_the_start_of_a_line(read, labels, dress):
    domain = read("a.txt", dress.format(lines(labels, "{label} {text}")))
    assert domain.texts == TEXTS and list(map(str, domain.labels)) == [str(label).lower() for label in labels]
    assert read("a.txt", dress.format(lines(labels, "{label} {text}")), label=False).unlabeled == TEXTS


def test_first_words_that_may_be_labels_get_a_question(read):
    content = "\n".join(f"{topic} item number {i} of today" for i in range(15) for topic in ("sport", "money"))
    with pytest.raises(ValueError, match='label="first word"'):
        read("a.txt", content)
    assert set(read("a.txt", content, label="first word").labels) == {"sport", "money"}
    assert read("a.txt", content, label=False).unlabeled[0].startswith("sport ")
    assert not read("a.txt", "1 buy milk\n2 call home\n3 pay rent").labels


@pytest.mark.parametrize("separator", ";|\t")
@pytest.mark.parametrize("name", ["a.txt", "a.dat", "a.csv"])
def test_a_table_whatever_its_extension(read, name, separator):
    domain = read(name, lines(["joy", "anger"] * 2, f"{{text}}{separator}{{label}}"))
    assert (domain.texts, domain.labels) == (TEXTS, ["joy", "anger"] * 2)


def test_cells_in_apostrophes(read):
    domain = read("a.csv", "sport;'He said; no'\nmoney;'It didn't pay'\nsport;'A \"fair\" match'\nmoney;'Rates rose'")
    assert domain.texts == ["He said; no", "It didn't pay", 'A "fair" match', "Rates rose"]


@pytest.mark.parametrize("heading", [QUESTION, QUESTION.replace("?", ".")])
def test_a_long_question_is_a_heading(read, heading):
    body = "\n".join(f'2026-01-0{day} 10:00,"{text}"' for day, text in enumerate(TEXTS, 1))
    assert read("a.csv", f'Timestamp,"{heading}"\n{body}').unlabeled == TEXTS


def test_json_with_a_list_for_each_split(read):
    rows = [[text, label] for text, label in zip(TEXTS, ["good", "bad"] * 2, strict=True)]
    content = {"train": rows * 2, "test": [["not for me", "bad"]]}
    assert read("a.json", content, split="test").texts == ["not for me"]
    assert read("a.json", content, split="train").labels == ["good", "bad"] * 4


def test_two_columns_of_language_are_joined_on_request(read, tmp_path, home):
    content = "title,body,label\nNo sound,the speaker died in a week,bug\nDark mode,,wish\n"
    content += "Slow start,it takes a minute to open,bug"
    with pytest.raises(ValueError, match=r"text=\['title', 'body'\]"):
        read("a.csv", content)
    domain = read("a.csv", content, text=["title", "body"])
    assert domain.texts[:2] == ["No sound\nthe speaker died in a week", "Dark mode"] and file_rows(domain) == [2, 3, 4]
    wb.keep_domain(domain)
    assert wb.load_domain("a").origin.texts() == domain.texts and file_rows(wb.load_domain("a")) == [2, 3, 4]


def test_an_issue_trackers_empty_and_sparse_columns_are_not_taken(read):
    rows = [
        f"K-{i},the {i}th thing fails to open,{['Bug', 'Task'][i % 2]},,{'seen it too' * (i == 3)}" for i in range(9)
    ]
    content = "\n".join(["Key,Summary,Type,Labels,Comment", *rows])
    with pytest.raises(ValueError, match="'Labels' is empty, and 'Type' may hold the labels"):
        read("a.csv", content)
    assert len(read("a.csv", content, label="Type").texts) == 9


@pytest.mark.parametrize("classes", [["+", "-"], ["NA", "EU"], ["1.1", "1.10"]])
def test_distinct_classes_stay_distinct(read, classes):
    domain = read("a.csv", "label;text\n" + lines(classes * 2, "{label};{text}"))
    assert domain.labels == [label.lower() for label in classes] * 2


def test_ratings_are_read_on_their_own_scale(read):
    ratings = ["4/10", "5つ星のうち1.0", "8 out of 10", "4.0 out of 5 stars"]
    domain = read("a.csv", "stars;text\n" + lines(ratings, "{label};{text}"), stars=True)
    assert domain.labels == ["negative", "negative", "positive", "positive"]
    with pytest.raises(ValueError, match="not a rating"):
        read("a.csv", "stars;text\n5 (was 1);fine\n2;poor", stars=True)


def test_label_studios_flat_export_and_its_taxonomies(read):
    def annotation(task, number, topic):
        return {
            "id": task,
            "text": TEXTS[task],
            "topic": topic,
            "annotator": number,
            "annotation_id": 9 * task + number,
        }

    cat, dog = ([{"taxonomy": [["Animal", kind]]}] for kind in ("Cat", "Dog"))
    votes = [(0, cat), (0, cat), (0, dog), (1, dog), (2, cat), (2, dog)]
    domain = read("a.json", [annotation(task, number, topic) for number, (task, topic) in enumerate(votes)])
    assert (domain.labels, domain.unlabeled) == (["animal > cat", "animal > dog"], [TEXTS[2]])
    full = [{"data": {"text": TEXTS[0]}, "annotations": [{"result": [{"value": cat[0]}]}]}]
    assert read("b.json", full).labels == ["animal > cat"]


def test_turkish_case_and_scripts_without_spaces():
    assert split_text("İYİ") == split_text("iyi")
    assert all(len(split_text(text)) > 2 for text in ("ខ្ញុំស្រឡាញ់អ្នក", "ຂ້ອຍຮັກເຈົ້າ", "ကျွန်တော်ကျောင်းသွားတယ်"))


@pytest.mark.parametrize("header", ["", "2 2\n"])
def test_word_vectors_from_a_file(tmp_path, header):
    (tmp_path / "words.vec").write_text(f"{header}good 1 0\nbad 0 2\n")
    np.testing.assert_array_equal(look_up(["bad", "good"], str(tmp_path / "words.vec")), [[0, 2], [1, 0]])


def workbook(path, *rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)
    return path


def test_a_far_cell_costs_no_memory(tmp_path):
    pytest.importorskip("resource")
    path = workbook(tmp_path / "a.xlsx", ["text", "label"], ["a fine film", "good"], XFD1048576="stray")
    script = "import resource, sys, workbench as wb; resource.setrlimit(resource.RLIMIT_DATA, (3 << 30,) * 2)"
    script += "; print(wb.read_domain(sys.argv[1]).texts)"
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, timeout=60)
    assert done.stdout.strip() == "['a fine film']"


def test_a_workbook_is_held_to_the_limit_when_unpacked(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", ["text"], ["a fine film"])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2 << 20))
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="limit of 1 MB"):
        wb.read_domain(path)


def test_a_date_stays_a_date_and_a_changed_cell_is_named(tmp_path, home, pair):
    day = datetime.datetime(2026, 3, 1)
    wb.keep_domain(wb.read_domain(workbook(tmp_path / "a.xlsx", ["text", "day"], ["+1 great", day]), label=False))
    table = wb.predict_table(pair.model("no-da"), wb.load_domain("a"))
    wb.save_table(table, tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(io.BytesIO((tmp_path / "out.xlsx").read_bytes())).active["B2"].value == day
    with pytest.warns(UserWarning, match="apostrophe"):
        wb.save_table(table, tmp_path / "out.csv")
    with pytest.warns(UserWarning, match="cuts longer ones"):
        wb.save_table(table.assign(text="x" * 40_000), tmp_path / "out.xlsx")
