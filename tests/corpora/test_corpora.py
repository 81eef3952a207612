import hashlib
import http.server
import itertools
import threading
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench import progress
from workbench.corpora import download, preparation, public
from workbench.corpora.duplicates import copy_groups, essence
from workbench.corpora.revealed import labeled_pool, resample_pool
from workbench.experiments.choice import opening_pair, remember_pair

CONTENT = b"a line of a corpus\n" * 10_000


@pytest.fixture
def server(home, monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA")
    asked = Counter()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path] += 1
            if self.path == "/refused" or (self.path == "/busy" and asked[self.path] == 1):
                self.send_response(429)
                self.send_header("Retry-After", "7" if self.path == "/busy" else "3600")
                return self.end_headers()
            if self.path == "/flaky" and asked[self.path] == 1:
                return None
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            cut = self.path == "/cut"
            self.wfile.write(CONTENT[:100] if cut else CONTENT.upper() if self.path == "/wrong" else CONTENT)

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        address, digest = f"http://127.0.0.1:{running.server_port}", hashlib.sha256(CONTENT).hexdigest()
        yield (lambda name: download.Entry(f"owner/{name}", digest, f"{address}/{name}")), asked
        running.shutdown()


@pytest.mark.parametrize(("name", "requests"), [("good", 1), ("flaky", 2)])
def test_a_file_is_downloaded_once_with_progress(server, name, requests):
    entry, asked = server
    steps = []
    with progress.listen(steps.append):
        assert download.fetch(entry(name)).read_bytes() == CONTENT
        download.fetch(entry(name))
    assert asked[f"/{name}"] == requests
    assert steps[-1].done == steps[-1].total == len(CONTENT)


@pytest.mark.parametrize(
    ("name", "cause", "requests"), [("wrong", "checksum", 1), ("cut", "connection", 1), ("missing", "404", 1)]
)
def test_a_failed_download_names_its_cause_and_leaves_no_file(server, home, name, cause, requests):
    entry, asked = server
    with pytest.raises(download.CorpusUnavailable, match=f"{cause}.*WORKBENCH_DATA"):
        download.fetch(entry(name))
    assert asked[f"/{name}"] == requests
    assert not [path for path in home.rglob("*") if path.is_file()]


def test_a_busy_server_is_waited_for_or_named(server, monkeypatch):
    (entry, asked), waits = server, []
    monkeypatch.setattr("time.sleep", waits.append)
    assert download.fetch(entry("busy")).read_bytes() == CONTENT and 7 <= sum(waits) < 10
    with pytest.raises(download.CorpusUnavailable, match="too many requests.*429.*WORKBENCH_DATA"):
        download.fetch(entry("refused"))
    assert asked["/refused"] <= 5 and download.reachable(entry("refused").url)


def test_a_download_is_as_readable_as_any_new_file(server, tmp_path):
    (tmp_path / "new").touch()
    assert download.fetch(server[0]("good")).stat().st_mode == (tmp_path / "new").stat().st_mode


def test_domains_that_cannot_be_had_say_how_to_get_them():
    with pytest.raises(OSError, match="is missing. Copy it there from https"):
        wb.load_domain("books")
    with pytest.raises(ValueError, match="Did you mean 'kitchen'"):
        wb.load_domain("kitchn")


def test_without_the_reviews_notebooks_fall_back_and_say_so(home):
    remember_pair("dvd", "kitchen")
    names, note = opening_pair()
    assert names == ("imdb", "rotten-tomatoes")
    assert "No network and no mirror" in note


def test_the_movie_snippets_are_balanced_and_apart_from_their_pool():
    domain = wb.load_domain("rotten-tomatoes")
    assert Counter(domain.labels) == {"negative": 1000, "positive": 1000}
    assert len(domain.unlabeled) > 6000
    assert set(map(essence, domain.texts)).isdisjoint(map(essence, domain.unlabeled))


def test_the_pool_loses_copies_of_labeled_reviews_and_counts_them(tmp_path):
    body = "the handle came off on the second day and nobody at the shop would help"
    (tmp_path / "negative.parsed").write_text(f"<reviews><review>\tBad\r\n{body}\r\n</review></reviews>")
    (tmp_path / "review_positive").write_text(f"{body.upper()}!\nfish &amp; chips\nFish, chips\nsomething else\n")
    domain, revealed = public.CORPORA["books"].build("books", sorted(tmp_path.iterdir()))
    assert sorted(domain.unlabeled) == ["fish & chips", "something else"]
    assert domain.notes["copies of labeled texts, removed from the pool"] == domain.notes["repeats, removed"] == 1
    assert revealed == ["positive"] * 2


@pytest.mark.parametrize("seed", range(5))
def test_copy_groups_match_a_comparison_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    story = [f"w{i}" for i in rng.integers(40, size=400)]
    texts = [" ".join(story[start : start + rng.integers(0, 30)]) for start in rng.integers(370, size=40)]
    grams = [{tuple(words[i : i + 4]) for i in range(len(words) - 3)} for words in map(str.split, texts)]
    expected = np.arange(len(texts))
    for i, j in itertools.combinations(range(len(texts)), 2):
        shared = len(grams[i] & grams[j])
        if texts[i] == texts[j] or (shared >= 6 and 2 * shared >= min(len(grams[i]), len(grams[j]))):
            expected[expected == expected[j]] = expected[i]
    found = copy_groups(texts)
    assert 1 < len(set(found)) < len(texts)
    assert ((found[:, None] == found) == (expected[:, None] == expected)).all()


def test_a_resampled_pool_has_the_share_asked_for():
    truth = dict(zip(*labeled_pool("synthetic/gadgets"), strict=True))
    pool = resample_pool("synthetic/gadgets", 0.85, 400)
    assert len(set(pool)) == 400
    assert Counter(map(truth.get, pool))["positive"] == 340


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Sooooo GOOD!!!!", ["soo", "good", "!!"]),
        ("I do n't know :-( can’t say <3", ["i", "don't", "know", ":-(", "can't", "say", "<3"]),
        ("@sam see http://a.b/c at 10:30, mp3", ["<mention>", "see", "<url>", "at", "<number>", ",", "mp3"]),
    ],
)
def test_the_thesis_tokeniser(text, tokens):
    assert preparation.thesis_tokens(text) == tokens


def test_the_thesis_preparation():
    assert preparation.strip_web_addresses("see www.spacescience.com or nasa.gov/moon now") == "see or now"
    assert [preparation.stars_to_class(stars) for stars in (1, 3, 4)] == ["negative", None, "positive"]
    assert preparation.is_short("word " * 29) and not preparation.is_short("word " * 30)
    assert preparation.mask_mentions("@someone &amp; @other") == "@user & @user"
    texts = ["fine fine fine"] * 200 + ["poor poor poor"] * 200 + ["fine poor"] * 2
    easy = preparation.is_trivially_easy(texts, [1] * 200 + [0] * 200 + [0, 1])
    assert easy.tolist() == [True] * 400 + [False] * 2


def test_kept_and_combined_domains(home):
    wb.keep_domain(mine := wb.Domain("a/../b", ["x", "y"], [1, 2], ["z"]))
    assert wb.load_domain("a/../b") == mine
    assert wb.combine([mine, wb.Domain("c", ["z", "w"], [2, 1], ["v"])]).unlabeled == ["v"]
    with pytest.raises(ValueError, match="built-in"):
        wb.keep_domain(wb.Domain("books", [], []))
    with pytest.raises(ValueError, match="name their classes differently"):
        wb.combine([mine, wb.Domain("c", ["z", "w"], ["no", "yes"])])


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=127) | st.sampled_from("éЖ中"), max_size=30))
def test_a_texts_essence_is_its_letters_and_digits_in_any_script(text):
    assert essence(text) == ("".join(filter(str.isalnum, text.lower())) or text.strip())
