"""A guess stands only if nothing else could be meant, and no file or row that holds text is left out."""

import csv
import io
import json
import random

import pandas as pd
import pytest

import workbench as wb
from workbench.corpora.origin import file_rows

A, B, C, D, E, F = TEXTS = ["good tea here", "the soup was cold", "a fine cake", "we waited long", "so so", "not bad"]
SPAM = list(zip(TEXTS, ["spam", "ham"] * 3, strict=True))


@pytest.fixture
def write(tmp_path):
    def call(name, content):
        for path, part in content.items() if isinstance(content, dict) else [("", content)]:
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(part, encoding="utf-8")
        return tmp_path / name

    return call


def rows(domain):
    return dict(zip(domain.texts, domain.labels, strict=True)) | dict.fromkeys(domain.unlabeled)


def table(*lines, **dialect):
    csv.writer(buffer := io.StringIO(), lineterminator="\n", **dialect).writerows(lines)
    return buffer.getvalue()


def lines(*texts):
    return "\n".join(texts)


@pytest.mark.parametrize("options", [{}, {"label": "spam"}, {"text": "text", "label": "spam"}])
@pytest.mark.parametrize(("name", "above"), [("a.csv", ""), ("a.csv", "My mail\n\n"), ("a.txt", "")])
def test_a_column_may_be_named_after_its_class(write, name, above, options):
    domain = wb.read_domain(write(name, above + table(["text", "spam"], *SPAM)), **options)
    assert rows(domain) == dict(SPAM) and file_rows(domain)[0] == 2 + above.count("\n")


@pytest.mark.parametrize("first", [("sms", "spam"), ("what a lovely evening", "rare")])
def test_a_first_row_that_may_be_either_gets_a_question(write, first):
    path = write("a.csv", table(first, *SPAM))
    with pytest.raises(ValueError, match=f"{first[0]}.*header=True.*header=False"):
        wb.read_domain(path)
    assert rows(wb.read_domain(path, header=True)) == rows(wb.read_domain(path, label=first[1])) == dict(SPAM)
    assert rows(wb.read_domain(path, header=False)) == dict([first, *SPAM])


CLASS_FILES = {
    "neu": (["pos.txt", "neg.txt", "neu.txt"], ["pos", "neg", "neu"]),
    "endings": (["rt-polarity.pos", "rt-polarity.neg", "rt-polarity.mixed"], ["pos", "neg", "mixed"]),
    "no ending": (["review_positive", "review_negative", "review_unlabeled"], ["positive", "negative", None]),
    "negated": (["spam.txt", "not_spam.txt", "unsure.txt"], ["spam", "not_spam", "unsure"]),
    "splits": (["train_pos.txt", "train_neg.txt", "test_pos.txt"], ["pos", "neg", "pos"]),
    "domains": (["books_pos.txt", "books_neg.txt", "pots_neg.txt"], ["pos", "neg", "neg"]),
}


@pytest.mark.parametrize("case", CLASS_FILES)
def test_every_file_beside_that_of_a_known_class_is_a_class(write, case):
    names, classes = CLASS_FILES[case]
    content = {name: lines(*TEXTS[2 * i : 2 * i + 2]) for i, name in enumerate(names)}
    domain = wb.read_domain(write("data", content | {"README.md": "about it"}))
    assert rows(domain) == {text: classes[i // 2] for i, text in enumerate(TEXTS)}
    assert domain.notes["files that are no data, left out: README.md"] == 1


def test_a_class_in_a_name_outweighs_a_guess_but_not_a_label_column(write):
    content = {"pos.csv": table(["text", "shop"], [A, "x"], [B, "y"], [C, "x"]), "neg.csv": f"text,shop\n{D},y"}
    assert rows(wb.read_domain(write("classes", content))) == {A: "pos", B: "pos", C: "pos", D: "neg"}
    content = {
        "spam_train.csv": table(["text", "kind"], *SPAM[:3]),
        "spam_test.csv": table(["text", "kind"], *SPAM[3:]),
    }
    assert rows(wb.read_domain(write("about spam", content))) == dict(SPAM)


def test_files_that_may_hold_one_text_or_many_get_a_question(write):
    folder = write("data", {"food.txt": lines(A, B, C), "service.txt": lines(D, E, F)})
    with pytest.raises(ValueError, match='food.txt, service.txt.*text="file".*text="line".*label="domain"'):
        wb.read_domain(folder)
    assert wb.read_domain(folder, text="file").unlabeled == [lines(A, B, C), lines(D, E, F)]
    assert wb.read_domain(folder, text="line").unlabeled == TEXTS
    assert wb.read_domain(folder, text="line", label="domain").labels == ["food"] * 3 + ["service"] * 3


def test_long_files_in_folders_of_splits_get_that_question_too(write):
    content = {f"{split}/{name}": lines(*TEXTS) for split in ("train", "test") for name in ("seq.in", "seq.out")}
    with pytest.raises(ValueError, match='seq.in.*text="line"'):
        wb.read_domain(write("data", content))


def test_a_folder_whose_name_ends_in_a_split_is_no_class(write):
    content = {f"mail-{['train', 'test'][i // 4]}/{['a', 'b'][i % 2]}/{i}": text for i, text in enumerate(TEXTS)}
    assert rows(wb.read_domain(write("data", content), split="mail-test")) == {E: "a", F: "b"}


def test_numbered_files_are_single_texts_whatever_their_names(write):
    content = {f"{label}/{label}_{i}.txt": lines(text, text, text, text) for i, (text, label) in enumerate(SPAM[:4])}
    assert rows(wb.read_domain(write("data", content))) == {lines(*[text] * 4): label for text, label in SPAM[:4]}


@pytest.mark.parametrize("stray", ["more.txt", "more.csv"])
def test_a_file_with_text_beside_the_classes_is_not_left_out_unasked(write, stray):
    content = {f"{label}/{i}.txt": text for i, (text, label) in enumerate(SPAM[:5])} | {"scores.dat": "1\n2"}
    assert rows(wb.read_domain(write("data", content))) == dict(SPAM[:5])
    folder = write("data", {stray: F})
    with pytest.raises(ValueError, match=f'{stray}.*text="file"'):
        wb.read_domain(folder)
    domain = wb.read_domain(folder, text="file")
    assert rows(domain) == dict(SPAM[:5]) and stray in str(domain.notes)


def test_a_file_with_text_beside_tables_is_not_left_out(write):
    folder = write("data", {"train.csv": table(["text", "label"], *SPAM[:4]), "extra.txt": lines(E, F)})
    with pytest.raises(ValueError, match='extra.txt.*text="line"'):
        wb.read_domain(folder)
    assert rows(wb.read_domain(folder, text="line")) == dict(SPAM[:4]) | {E: None, F: None}


@pytest.mark.parametrize("pool", [lines(E, F), f"1\t{E}\n0\t{F}"])
def test_tables_of_any_extension_with_their_splits_pools_and_domains(write, pool):
    parts = {"train": f"1\t{A}\n0\t{B}\n1\t{C}", "test": f"0\t{D}\n1\tlovely\n0\tawful", "unlabel": pool}
    folder = write("tasks", {f"toys.task.{name}": part for name, part in parts.items()})
    test = {D: 0, "lovely": 1, "awful": 0}
    assert rows(wb.read_domain(folder)) == {A: 1, B: 0, C: 1, E: None, F: None} | test
    assert rows(wb.read_domain(folder, split="test", pool="unlabel")) == test | {E: None, F: None}
    write("tasks", {"sports_outdoors.task.train": "1\ta fine ball\n0\ta torn net\n0\tit broke"})
    domains = wb.read_domains(folder, split="train")
    assert {name: domain.labels for name, domain in domains.items()} == {
        "toys": [1, 0, 1],
        "sports_outdoors": [1, 0, 0],
    }


def test_tables_are_known_by_their_separators(write):
    content = {"cafe.dat": table(*SPAM[:3], delimiter="\t"), "bar.dat": table(*SPAM[3:], delimiter="\t")}
    assert rows(wb.read_domain(write("data", content), domain="cafe")) == dict(SPAM[:3])


@pytest.mark.parametrize("kind", ["csv", "json"])
@pytest.mark.parametrize("columns", [["text", "label"], ["text"]])
def test_a_folder_for_each_language_gives_domains(write, kind, columns):
    frame = pd.DataFrame(SPAM, columns=["text", "label"])[columns]
    parts = {"en/train": frame[:2], "en/test": frame[2:4], "de/train": frame[4:]}
    content = {f"{name}.{kind}": getattr(part, f"to_{kind}")() for name, part in parts.items()}
    folder = write("data", content)
    expected = dict(SPAM) if "label" in columns else dict.fromkeys(TEXTS)
    assert rows(wb.read_domain(folder, domain="de")) == {text: expected[text] for text in (E, F)}
    domains = wb.read_domains(folder, split="train")
    assert {name: list(rows(domain)) for name, domain in domains.items()} == {"de": [E, F], "en": [A, B]}
    assert "rows of the domains de, en, read together" in str(wb.read_domain(folder).notes)


MARKUP = {
    "parse": lambda text: f"(ROOT (S (NP (DT {text}) (NN {text})) (VP (VBZ {text}))))",
    "binary parse": lambda text: f"( ( {text} ) ( ( {text} ) ( {text} . ) ) )",
    "json": lambda text: json.dumps({"said": text, "note": "a remark of several words " * 3}),
    "record": lambda text: {"said": text, "note": "a remark of several words " * 3},
    "tokens": lambda text: text.split() * 5,
}


@pytest.mark.parametrize("kind", MARKUP)
def test_markup_is_never_the_text(kind):
    frame = pd.DataFrame(
        {"sentence1_parse": map(MARKUP[kind], TEXTS), "sentence1": TEXTS, "gold_label": ["a", "b"] * 3}
    )
    assert wb.read_domain(frame).texts == TEXTS


def test_a_second_column_of_prose_gets_a_question_however_short_it_is():
    frame = pd.DataFrame({"passage": [f"{text}, and so on " * 9 for text in TEXTS], "claim": TEXTS})
    with pytest.raises(ValueError, match="'passage', 'claim' all hold language"):
        wb.read_domain(frame)
    assert wb.read_domain(frame.assign(claim=["Home and Garden", "Toys and Games"] * 3), label=False).unlabeled


def test_lists_of_texts_under_the_names_of_shops(write):
    shops = {"cafe": {"reviews": [A, B]}, "bar": {"reviews": [C, D, E]}}
    path = write("a.json", json.dumps(shops))
    assert wb.read_domain(path).unlabeled == TEXTS[:5] and wb.read_domains(path)["bar"].unlabeled == [C, D, E]
    path = write("b.json", json.dumps({"train": [{"text": A, "label": 1}], "unlabeled": [B, C]}))
    assert rows(wb.read_domain(path)) == {A: 1, B: None, C: None}


SHOPS = pd.DataFrame({"shop": ["Blue Cafe", "Red Bar"], "reviews": [[A, B], [C, D]]})
UNSTACKED = {
    "lists.jsonl": SHOPS.to_json(orient="records", lines=True),
    "printed.csv": SHOPS.to_csv(index=False),
    "unknown name.csv": SHOPS.to_csv(index=False, header=["shop", "opinions"]),
    "with a city.json": json.dumps({"cafe": {"city": "Rome", "reviews": [A, B]}}),
    "ragged.json": json.dumps({"cafe": [A, B], "bar": [C]}),
    "columns.csv": table(["Cafe", "Bar", "Inn"], [A, B, C], [D, E, F]),
    "a short column.csv": table(["Cafe", "Bar"], [A, F], *([text, ""] for text in (B, C, D, E))),
}


@pytest.mark.parametrize("name", UNSTACKED)
def test_texts_side_by_side_get_a_message_that_says_to_stack_them(write, name):
    with pytest.raises(ValueError, match="stack them in one column"):
        wb.read_domain(write(name, UNSTACKED[name]))


def test_a_sheet_with_texts_is_not_left_out_but_a_note_is(tmp_path):
    def workbook(*second):
        with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
            pd.DataFrame(SPAM, columns=["text", "label"]).to_excel(book, sheet_name="old", index=False)
            pd.Series(second).to_excel(book, sheet_name="new", index=False, header=False)
        return tmp_path / "a.xlsx"

    assert rows(wb.read_domain(workbook("Exported in May"))) == dict(SPAM)
    with pytest.raises(ValueError, match="'old', 'new'. Name one with sheet="):
        wb.read_domain(workbook("Opinion", A, B))


QUOTED = [
    '"Plus" tariff gets cheaper',
    "He said; no",
    "It's 'fine'; really",
    '"Open to all',
    '"A" and "B"',
    "plain words",
]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_double_quote_is_text_among_cells_in_apostrophes(write, name):
    for seed in range(30):
        pairs = random.Random(seed).sample([(["web", "sport"][i % 2], text) for i, text in enumerate(QUOTED)], 6)
        domain = wb.read_domain(write(name, table(*pairs, delimiter=";", quotechar="'")))
        assert list(zip(domain.labels, domain.texts, strict=True)) == pairs


def test_a_cell_may_start_with_a_quoted_word(write):
    content = 'text,label\n"Plus" tariff gets cheaper,web\n"He said, ""no""",sport\n'
    assert wb.read_domain(write("a.csv", content)).texts == ['"Plus" tariff gets cheaper', 'He said, "no"']


def test_a_first_line_with_an_odd_label_is_not_dropped_as_a_title(write):
    path = write("a.txt", lines(f"other {A}", *(f"{label} {text}" for text, label in SPAM[1:])))
    with pytest.raises(ValueError, match='blank line.*label="first word"'):
        wb.read_domain(path)
    assert rows(wb.read_domain(path, label="first word")) == dict(SPAM) | {A: "other"}


def test_long_lines_without_spaces_are_read_at_once(write):
    texts = [f"{'很好' * 3000}{i}.,{'太差' * 3000}." for i in range(3)]
    assert wb.read_domain(write("a.txt", lines(*texts))).unlabeled == texts
