"""Files as labelling tools, surveys, hubs and spreadsheets write them."""

import csv
import io
import json
import random

import openpyxl
import pandas as pd
import pytest

import workbench as wb

A, B, C, D = "Great film", "Overall, a dull film", "Loved the cast", "Too long by far"


@pytest.fixture
def read(tmp_path):
    def call(name, content=None, **options):
        for path, part in content.items() if isinstance(content, dict) else [("", content)] if content else []:
            (file := tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(part if isinstance(part, bytes) else part.encode())
        return wb.read_domain(tmp_path / name, **options)

    return call


def rows(domain):
    return [*zip(domain.texts, domain.labels, strict=True), *((text, None) for text in domain.unlabeled)]


def noted(domain, *parts):
    return any(all(part in note for part in parts) for note in domain.notes)


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


def task(text, *choices):
    annotations = [{"result": [{"type": "choices", "value": {"choices": list(choice)}}]} for choice in choices]
    return {"id": 1, "data": {"text": text}, "annotations": annotations}


def workbook(*table):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


FOUR = [(A, 1), (B, 0), (C, 1), (D, 0)]
FRAME = pd.DataFrame(FOUR, columns=["text", "label"])
POOLED = [(A, "pos"), (B, "neg"), (C, None)]
READ = {
    "headerless.tsv": (f"{A}\t1\n{B}\t0\n{C}\t1\n{D}\t0\n", FOUR),
    "two rows.tsv": (f"{A}\t1\n{B}\t0\n", None),
    "headerless.csv": (f"{A};1\n{B};0\n{C};1\n{D};0\n", FOUR),
    "a text that is a name.csv": (
        f"{A},1\nOverall,0\n{C},1\nReview,0",
        [(A, 1), ("Overall", 0), (C, 1), ("Review", 0)],
    ),
    "a rare first label.tsv": (f"{A}\t2\n{C}\t1\n{D}\t1\n", [(A, 2), (C, 1), (D, 1)]),
    "no first label.tsv": (f"{A}\t\n{C}\t1\n{B}\t0\n{D}\t0", [(C, 1), (B, 0), (D, 0), (A, None)]),
    "n-a first.tsv": (f"{A}\tn/a\n{C}\t1\n{B}\t0\n{D}\t0", [(C, 1), (B, 0), (D, 0), (A, None)]),
    "totals.csv": (FRAME.to_csv(index=False) + "Total,2", FOUR),
    "fenced.csv": (f"```csv\n{FRAME.to_csv(index=False)}```", FOUR),
    "accents.csv": (f"text,label\n{A},é\n{C},e\u0301\n{D},é", [(A, "é"), (C, "é"), (D, "é")]),
    "quotes.tsv": (f'"{A}\t1\n{B}\t0\n{C}"\t1\n{D}\t0\n', [(f'"{A}', 1), (B, 0), (f'{C}"', 1), (D, 0)]),
    "quotes last.tsv": (f'label\ttext\n1\t"{A}\n0\t{B}\n1\t{C}"\n', [(f'"{A}', 1), (B, 0), (f'{C}"', 1)]),
    "title.csv": (f"Reviews\navis;note\n{A};1\n{B};0\n{C};1\n{D};0\n", FOUR),
    "spaced.csv": (f'label, text\n1, "{A}"\n0, "{B}"\n', FOUR[:2]),
    "commas.txt": (FRAME.to_csv(index=False), FOUR),
    "columns.json": (FRAME.to_json(), FOUR),
    "index.json": (FRAME.to_json(orient="index"), FOUR),
    "split.json": (FRAME.to_json(orient="split", indent=2), FOUR),
    "wrapped.json": (FRAME.to_json(orient="table"), FOUR),
    "fasttext.train": (f"__label__pos {A}\n{B} __label__neg\n{C}\n", POOLED),
    "doccano.jsonl": (json_lines(*({"text": t, "label": [c] if c else []} for t, c in POOLED)), POOLED),
    "lists.csv": (f"text,labels\n{A},['pos']\n\"{B}\",['neg']\n{C},[]", POOLED),
    "spacy.jsonl": (
        json_lines(*({"text": t, "cats": {"POS": float(c == "pos"), "NEG": float(c == "neg")}} for t, c in POOLED)),
        POOLED,
    ),
    "label studio.json": (
        json.dumps(
            [task(A, ["Pos"]), task(B, ["Neg"], ["Pos"], ["Neg"]), task(C), task(D, ["Pos"], ["Neg"])], indent=1
        ),
        [*POOLED, (D, None)],
    ),
    "prodigy.jsonl": (
        json_lines(
            *({"text": t, "label": "BUG", "answer": a} for t, a in [(A, "accept"), (B, "reject"), (C, "ignore")])
        ),
        [(A, "bug"), (B, "not bug"), (C, None)],
    ),
    "prodigy choices.jsonl": (
        json_lines(*({"text": t, "accept": [c or "pos"], "answer": "accept" if c else "reject"} for t, c in POOLED)),
        POOLED,
    ),
    "aspects.csv": (f"text,label\n{A},FOOD#PRICE\n{C},BAR#PRICE", [(A, "food#price"), (C, "bar#price")]),
    "languages.csv": (f"text,label\n{A},C#\n{C},C", [(A, "c#"), (C, "c")]),
    "heading.csv": (f"Customer feedback\n{A}\n{B}\n", [(A, None), (B, None)]),
    "heading.txt": (f"text\n{A}\n{B}\n", [(A, None), (B, None)]),
    "question.csv": (f"What could we do better?\n{A}\n{B}\n", [(A, None), (B, None)]),
    "questions.csv": ("Is it out?\nWho is in it?\n", [("Is it out?", None), ("Who is in it?", None)]),
    "fasttext commas.txt": (f"__label__1 , {A}\n__label__0 , {B}\n", FOUR[:2]),
    "no heading.csv": (f"{A}\n{C}\n", [(A, None), (C, None)]),
    "chinese.csv": ("很好\n太差了\n", [("很好", None), ("太差了", None)]),
    "breaks.xlsx": (workbook(["text", "label"], ["two_x000D_\nlines", 1], [A, "#N/A"]), [("two\nlines", 1), (A, None)]),
}


@pytest.mark.parametrize("name", READ)
def test_files_give_the_rows_that_their_makers_meant(read, name):
    content, expected = READ[name]
    assert rows(read(name, content, **({} if expected else {"label": "2"}))) == (expected or FOUR[:2])


REFUSED = {
    "weka.arff": ("@relation r\n@attribute text string\n@attribute class {a,b}\n@data\n'fine',a\n", "ARFF"),
    "positive.review": ("great:2 not_good:1 #label#:positive\n", "Blitzer's processed.*unprocessed"),
    "paper.pdf": ("%PDF-1.4\n1 0 obj\n", "formatted document"),
    "reviews.zip": (workbook(), "an archive. Unpack"),
    "lists.jsonl": (json_lines({"text": A, "label": ["a", "b"]}), "multi-label"),
    "cats.jsonl": (json_lines({"text": A, "cats": {"a": 1, "b": 1}}), "multi-label"),
    "studio.json": (json.dumps([task(A, ["a", "b"])]), "multi-label"),
    "hash.csv": (f"text,label\n{A},a#b\n{C},a\n", "multi-label"),
    "commas.csv": (f'text,label\n{A},"a, b"\n{C},a\n{D},b\n', "multi-label"),
    "fasttext.txt": (f"__label__a __label__b {A}\n", "multi-label"),
    "spans.jsonl": (json_lines({"text": A, "label": [[0, 5, "PER"]]}), "not a class of a whole text"),
    "dates.csv": ("id,date,label\n1,2024-01-02 10:00,pos\n2,2024-01-03 11:00,neg\n", "No column seems to hold texts"),
    "long dates.csv": ("id,when,y\nu1,Mon Apr 06 22:19:45 2009,1\nu2,Tue Apr 07 10:00:00 2009,0", "No column seems"),
    "error.xlsx": (workbook(["text", "label"], [A, "pos"], [B, "#VALUE!"]), "'#VALUE!' is a spreadsheet's error"),
    "formula.xlsx": (workbook(["text", "label"], [A, "pos"], [B, "=B2"]), "never calculated"),
    "parallel": ({"train_text.txt": A, "train_labels.txt": "1"}, "labels in files of their own"),
    "other table": ({"train.csv": FRAME.to_csv(), "sample.csv": "id,label\n1,0"}, "In sample.csv: No column"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_named(read, name):
    content, message = REFUSED[name]
    with pytest.raises(ValueError, match=message):
        read(name, content)


def test_the_arguments_that_messages_name_settle_them(read):
    assert rows(read("a.xlsx", REFUSED["error.xlsx"][0], unlabeled="#VALUE!")) == [(A, "pos"), (B, None)]
    assert read("a.jsonl", REFUSED["lists.jsonl"][0], label=False).unlabeled == [A]
    assert noted(read("a.csv", f"What went wrong\n{A}\n"), "header=True")
    assert read("a.csv", header=True).unlabeled == [A]
    assert noted(read("b.csv", f"Superb\n{A}\n"), "'Superb'", "header=False")
    assert read("b.csv", header=False).unlabeled == ["Superb", A]


@pytest.mark.parametrize("separator", "\t;,")
def test_any_row_may_come_first_in_a_file_with_no_header(read, separator):
    texts = [A, B, C, "Overall", "Text, text", "Score; none", "Review", "Class act", 'a 5" disc', "y"]
    for seed in range(20):
        table = random.Random(seed).sample([(text, i % 2) for i, text in enumerate(texts)], len(texts))
        csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(table)
        assert rows(read("a.csv", buffer.getvalue())) == table


def test_qualtrics_further_headers_are_no_documents(read):
    top = [["StartDate", "ResponseId", "Q1"], ["Start Date", "Response ID", "Review"]]
    body = [["2024-05-01 10:00", f"R_{i}", text] for i, text in enumerate([A, B, C])]
    csv.writer(buffer := io.StringIO()).writerows([*top, [json.dumps({"ImportId": name}) for name in top[0]], *body])
    for domain in (read("a.csv", buffer.getvalue()), read("a.xlsx", workbook(*top, *body))):
        assert domain.unlabeled == [A, B, C] and noted(domain, "Qualtrics")


def test_guesses_and_doubtful_labels_are_noted(read):
    table = pd.DataFrame({"text": [f"question {i}" for i in range(770)], "kind": [f"c{i // 10}" for i in range(770)]})
    for name in ("kind", "intent"):
        domain = read("a.csv", table.to_csv(index=False, header=["text", name]))
        assert len(set(domain.labels)) == 77 and noted(domain, f"column '{name}'", "label=False")
    assert noted(read("b.csv", f"id,avis\n1,{A}\n2,{C}"), "texts guessed", "'avis'")
    assert noted(read("c.csv", f"text,label\n{A},positive\n{C},positive."), "'positive.' kept apart from 'positive'")


HUB = pd.DataFrame(
    {
        "text": [A, B, C, D, "Leaks", "Sturdy"],
        "label": [1, 0, -1, 0, 0, 1],
        "split": ["train", "train", "train", "test", "test", "train"],
        "domain": ["films"] * 4 + ["Pots", "pots"],
    }
)


def test_a_table_in_the_shape_of_a_hub():
    whole = wb.read_domain(HUB)
    assert noted(whole, "unlabeled=-1") and noted(whole, "train, test", "split=") and noted(whole, "read_domains")
    assert not noted(wb.read_domain(HUB[HUB.label != 0]), "unlabeled=-1")
    domains = wb.read_domains(HUB, name="shop", unlabeled=-1)
    assert {key: domain.name for key, domain in domains.items()} == {"films": "shop/films", "Pots": "shop/Pots"}
    assert rows(domains["films"]) == [(A, 1), (B, 0), (D, 0), (C, None)]
    official = wb.read_domain(HUB, domain="films", split="test", pool="train")
    assert rows(official) == [(D, 0), (A, None), (B, None), (C, None)] and not official.notes
    assert wb.read_domains(HUB, "split")["test"].texts == [D, "Leaks"]
    with pytest.raises(ValueError, match="no split called 'dev'. Its splits are train, test"):
        wb.read_domain(HUB, split="dev")


def test_a_share_of_a_labeled_file_can_be_the_pool():
    table = pd.DataFrame([(f"text {i % 50}", i % 2) for i in range(100)], columns=["text", "label"])
    domain = wb.read_domain(table, pool=0.4)
    assert (len(domain.texts), len(domain.unlabeled)) == (60, 40) and set(domain.texts).isdisjoint(domain.unlabeled)


TRAIN, TEST = f'text,label\n{A},pos\n"{B}",neg\n', f"text,label\n{C},pos\n{D},neg\n"
CLASSES = {"train/pos/1.txt": A, "train/neg/2.txt": B, "test/pos/3.txt": C, "test/neg/4.txt": D}
FOLDERS = {
    "classes": CLASSES | {"README": "about", "imdb.vocab": "the", "train/urls_pos.txt": "an address"},
    "wrapped": {f"archive/{name}": text for name, text in CLASSES.items()},
    "tables": {"train.csv": TRAIN, "test.csv": TEST.replace("text,", "Review,"), "README.md": "about"},
    "shards": {"data/train-00000-of-00001.csv": TRAIN, "data/test-00000-of-00001.csv": TEST},
    "lines": {"train.txt": f"__label__pos {A}\n__label__neg {B}", "test.txt": f"__label__pos {C}\n__label__neg {D}"},
    "files of classes": {"train/pos.txt": A, "train/neg.txt": B, "test/pos.txt": C, "test/neg.txt": D},
}


@pytest.mark.parametrize("name", FOLDERS)
def test_folders_of_splits(read, name):
    whole = read(name, FOLDERS[name])
    assert dict(rows(whole)) == {A: "pos", B: "neg", C: "pos", D: "neg"} and noted(whole, "split=")
    assert dict(rows(read(name, split="test", pool="train"))) == {A: None, B: None, C: "pos", D: "neg"}


def test_folders_of_domains(read, tmp_path):
    read("shop", {"books/pos/1.txt": A, "books/neg/1.txt": B, "pots/pos/1.txt": C})
    found = {name: dict(rows(domain)) for name, domain in wb.read_domains(tmp_path / "shop").items()}
    assert found == {"books": {A: "pos", B: "neg"}, "pots": {C: "pos"}}


@pytest.mark.parametrize(("encoding", "text"), [("gbk", "味道很好"), ("cp1251", "Хороший фильм")])
def test_an_encoding_is_obeyed_or_named(read, encoding, text):
    with pytest.raises(ValueError, match='Line 2 of a.txt cannot be read as utf-8.*encoding="cp1252"'):
        read("a.txt", f"so far, so good\n{text}".encode(encoding))
    given = read("a.txt", encoding=encoding)
    assert given.unlabeled[1] == text and not given.notes
    with pytest.raises(ValueError, match="no encoding called 'none such'"):
        read("a.txt", encoding="none such")
