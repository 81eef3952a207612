import csv
import gzip
import io
import json

import pandas as pd
import pytest

import workbench as wb
from workbench.reading import files

ROWS = [
    ("Très bon café, “vraiment”; merci", "positive"),
    ('Two\nlines, and a "quote"', "negative"),
    ("N/A", "negative"),
    ("null", "positive"),
    ("=1+1 <script>alert(1)</script>", "positive"),
    ("not labeled yet", ""),
]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])


def delimited(separator=",", rows=ROWS, header=("text", "label"), above="", ending="\n"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator=ending).writerows([header, *rows] if header else rows)
    return above + buffer.getvalue()


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return wb.read_domain(tmp_path / name, **options)


def assert_clean(domain):
    assert list(zip(domain.texts, domain.labels, strict=True)) == ROWS[:-1]
    assert domain.unlabeled == ["not labeled yet"]


JSON_LINES = "\n".join(json.dumps({"text": text} | ({"label": label} if label else {})) for text, label in ROWS)
FILES = {
    "clean.csv": delimited(),
    "semicolons.CSV": delimited(";"),
    "tabs.tsv": delimited("\t"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.csv": delimited("\t").encode("utf-16"),
    "windows.csv": delimited(";").replace("\n", "\r\n").encode("utf-8-sig"),
    "blank.csv": delimited(ending="\n\n,\n"),
    "title.csv": delimited(above="Reviews, as exported in May\n\n"),
    "padded title.csv": delimited(";", above="Reviews;\n;\n"),
    "case.csv": delimited(
        rows=[(t, label.title() + " " if i % 2 else label) for i, (t, label) in enumerate(ROWS)],
        header=(" TEXT", "Label "),
    ),
    "unknown names.csv": delimited(header=("avis", "note")),
    "no header.csv": delimited(header=None),
    "more columns.csv": delimited(
        rows=[(i, *row[::-1], "x") for i, row in enumerate(ROWS)], header=("id", "sentiment", "review", "who")
    ),
    "lines.jsonl": JSON_LINES,
    "dump.json.gz": gzip.compress(JSON_LINES.encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_ordinary_files_read_as_the_clean_one(tmp_path, name):
    assert_clean(read(tmp_path, name, FILES[name]))


def test_frames_parquet_and_excel(tmp_path):
    assert_clean(wb.read_domain(FRAME))
    FRAME.to_parquet(tmp_path / "a.parquet")
    assert_clean(wb.read_domain(tmp_path / "a.parquet"))
    wb.save_table(pd.DataFrame([("", ""), FRAME.columns, *ROWS], columns=["My reviews", ""]), tmp_path / "a.xlsx")
    assert_clean(wb.read_domain(tmp_path / "a.xlsx"))


def test_numbers_merge_and_everything_dropped_is_reported(tmp_path):
    domain = read(tmp_path, "a.csv", "text;label\none;+1\ntwo;1,0\nthree;−1\n;1\nOne!;\nfour;N/A\n")
    assert (domain.labels, domain.unlabeled) == ([1, 1, -1], ["four"])
    assert domain.notes["label '1,0' read as 1"] == domain.notes["rows with no text, dropped"] == 1
    assert domain.notes["copies of labeled texts, removed from the pool"] == 1


def test_stars_in_an_old_amazon_dump(tmp_path):
    dump = "\n".join(repr({"reviewText": f"text {n}", "summary": "s", "overall": float(n)}) for n in range(1, 6))
    domain = read(tmp_path, "a.json", dump, stars=True)
    assert domain.labels == ["negative", "negative", "positive", "positive"]
    assert domain.notes == {"three-star reviews, dropped": 1}
    assert read(tmp_path, "a.json", dump).labels == [1, 2, 3, 4, 5]


def test_one_column_and_plain_text_keep_their_commas(tmp_path):
    lines = ["well, fine", "好, 很好", "bad, very bad"]
    assert read(tmp_path, "a.txt", "\r\n\r\n".join(lines)).unlabeled == lines
    assert read(tmp_path, "a.csv", "\n".join(["text", *lines])).unlabeled == lines
    assert read(tmp_path, "a.csv", "Feedback\nvery nice\nnot so nice\n").unlabeled == ["very nice", "not so nice"]


def test_a_folder_for_each_class(tmp_path):
    for name in ("Good/1.txt", "Good/.DS_Store", "bad/2.txt", "unlabeled/3.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"text\n{name[-5]}")
    domain = wb.read_domain(tmp_path)
    assert (domain.texts, domain.labels, domain.unlabeled) == (["text\n1", "text\n2"], ["good", "bad"], ["text\n3"])


def test_a_clone_of_ziser_and_reicharts_repository(tmp_path):
    books, blog = tmp_path / "data/books", tmp_path / "data/blog"
    books.mkdir(parents=True)
    blog.mkdir()
    for name in ("negative.parsed", "positive.parsed", "booksUN.txt"):
        (books / name).write_text(f"<reviews>\r\n<review>\tTitle\r\n{name} &amp; more\r\n</review></reviews>")
    (blog / "training.txt").write_text('1\t"So good\n0\tso bad\n1\tsaid "hi" twice\n')
    (blog / "blogUN.txt").write_text('" a line\n')
    domain = wb.read_domain(tmp_path, name="books")
    assert (domain.labels, domain.unlabeled) == (["negative", "positive"], ["Title\nbooksUN.txt & more"])
    assert wb.read_domain(blog) == wb.Domain("blog", ['"So good', "so bad", 'said "hi" twice'], [1, 0, 1], ['" a line'])
    with pytest.raises(ValueError, match="holds the domains blog, books"):
        wb.read_domain(tmp_path)


def test_blitzers_reviews_with_bare_ampersands(tmp_path):
    review = "<review>\n<rating>\n{}\n</rating>\n<title>\nR&D\n</title>\n"
    review += "<review_text>\ncut&copy < 3\n</review_text>\n</review>\n"
    domain = read(tmp_path, "all.review", review.format("5.0") + review.format("1.0"))
    assert (domain.texts, domain.labels) == (["R&D\ncut&copy < 3"] * 2, ["positive", "negative"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "first,second\nsome words here,other words there\nmore words,yet more words\n",
            "'first', 'second'.*text=",
        ),
        ("a.csv", "text,label,sentiment\nfine,1,1\n", "More than one column.*label="),
        ("a.csv", "text,label\nfine,1\nwell, fine,1\n", "Line 3.*quotes"),
        ("a.csv", 'text,label\n"open,1\nnext,0\n', "line 2.*quote"),
        ("a.csv", "text,label\na,1\nb,0\nc,1\nd,0\ne,#DIV/0!\n", "numbers, except for '#DIV/0!'"),
        ("a.csv", "", "no documents"),
        ("a.csv", b"\x89PNG\0\0", "not text"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "Line 2"),
        ("a.jsonl.gz", gzip.compress(JSON_LINES.encode())[:-20], "cut short"),
        ("a.xlsx", "text", "not an Excel workbook"),
        ("a.parquet", "text", "not a Parquet"),
        ("a.review", "<review>a</review><review>b", "closing tag"),
        ("a.txt", "x" * 1_000_001, "limit of 1,000,000"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_files_get_a_message_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, content)


def test_the_size_limit_also_holds_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="more than the limit"):
        read(tmp_path, "a.txt.gz", gzip.compress(b"a\n" * 1000))
