"""Downloads of models and of corpus files, from a server on loopback that fails in the ways that real ones do."""

import errno
import hashlib
import http.server
import json
import shutil
import socket
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest

import workbench as wb
from workbench import progress
from workbench.corpora import download
from workbench.features import hub

COMMIT = "a" * 40
NAME = "owner/encoder"
CORPUS = b"a line of a corpus\n" * 20_000


class Handler(http.server.BaseHTTPRequestHandler):
    """As much of Hugging Face's interface as its client needs. `server.faults` is {part of a path: what goes wrong}."""

    def do_GET(self):
        path = unquote(urlparse(self.path).path)
        files = self.server.files
        self.server.asked.append((self.command, path))
        fault = next((fault for part, fault in self.server.faults.items() if part in path), None)
        if fault == "silence":
            return None
        if fault == "gated":
            return self.answer(401, b"", {"X-Error-Code": "GatedRepo"})
        if isinstance(fault, int):
            return self.answer(fault, b"")
        if path.startswith("/corpus"):
            return self.answer(200, CORPUS, is_cut=fault == "cut")
        if self.server.name not in path:
            return self.answer(401, b"", {"X-Error-Code": "RepoNotFound"})
        if "/tree/" in path:
            listing = [
                {"type": "file", "path": name, "size": len(files[name]), "oid": etag(files[name])} for name in files
            ]
            folders = [{"type": "directory", "path": "1_Pooling", "oid": COMMIT}]
            return self.answer(200, json.dumps(folders + listing).encode())
        if path.startswith("/api/"):
            return self.answer(200, json.dumps({"id": self.server.name, "sha": COMMIT}).encode())
        content = files.get(path.split("/", 5)[-1])
        if content is None:
            return self.answer(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT})
        return self.answer(200, content, {"ETag": etag(content), "X-Repo-Commit": COMMIT}, is_cut=fault == "cut")

    do_HEAD = do_GET

    def answer(self, status, content, headers=None, is_cut=False):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def log_message(self, *arguments):
        pass


def etag(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def server(home, monkeypatch):
    look_up = socket.getaddrinfo

    def only_loopback(host, *more, **options):
        assert host == "127.0.0.1", host
        return look_up(host, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # the clients wait before they try again
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.address = f"http://127.0.0.1:{running.server_port}"
        running.name, running.files, running.faults, running.asked = NAME, {}, {}, []
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def published(encoder_folder, tmp_path_factory):
    """The files of an encoder that declares its prefix in its card, as E5 does, and has a Dense module in a .bin."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    folder = tmp_path_factory.mktemp("published")
    encoder = SentenceTransformer(encoder_folder).append(Dense(256, 8))
    encoder.save(str(folder), create_model_card=False)
    (folder / "2_Dense" / "model.safetensors").unlink()
    encoder[2].save(str(folder / "2_Dense"), safe_serialization=False)
    (folder / "README.md").write_text('Start each text with "query: " or "passage: ".')
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    return files | {"pytorch_model.bin": b"the same again", "onnx/config.json": b"{}"}


@pytest.fixture
def the_hub(server, published, tmp_path, monkeypatch):
    from huggingface_hub import constants, hf_api

    server.files = published
    monkeypatch.setattr(constants, "ENDPOINT", server.address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(hf_api.api, "endpoint", server.address)
    monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)  # it would keep an earlier address
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    yield server
    hub._completed.cache_clear()


def fitted(name=NAME):
    return wb.Pretrained(model=name).fit(["great", "awful"], ["positive", "negative"])


def is_whole(model):
    return model.encoder_["prefix"] == "query: " and model.transform(["great"]).shape == (1, 8)


def fetched(server):
    return [path.split("/", 5)[-1] for command, path in server.asked if command == "GET" and "/resolve/" in path]


def test_a_model_is_downloaded_once_without_its_other_formats_and_then_needs_no_network(the_hub):
    steps = []
    with progress.listen(steps.append):
        assert is_whole(fitted())
    assert steps[0].task.startswith(f"Downloading {NAME} (")
    assert "2_Dense/pytorch_model.bin" in fetched(the_hub)
    assert not {"pytorch_model.bin", "onnx/config.json"} & set(fetched(the_hub))
    the_hub.asked.clear()
    hub._completed.cache_clear()
    assert is_whole(fitted()) and hub.why_unavailable(NAME) is None and the_hub.asked == []


@pytest.mark.parametrize("name", ["sentence-transformers/short", "short"])
def test_a_name_without_an_owner(name, the_hub):
    the_hub.name = f"/{name}" if "/" in name else "models/short"
    assert hub._find("short") == name


def test_the_copy_that_automodel_leaves_is_completed_and_never_used_as_it_is(the_hub):
    from transformers import AutoModel, AutoTokenizer

    AutoTokenizer.from_pretrained(NAME)
    AutoModel.from_pretrained(NAME)
    the_hub.faults = {"": "silence"}
    with pytest.raises(hub.EncoderUnavailable, match="connection failed"):
        fitted()
    the_hub.faults = {}
    assert is_whole(fitted()) and fetched(the_hub).count("model.safetensors") == 1


@pytest.mark.parametrize("file", ["main/model.safetensors", "2_Dense/pytorch_model.bin", "modules.json"])
def test_a_download_that_stopped_half_way_goes_on(file, the_hub):
    the_hub.faults = {file: "cut"}
    with pytest.raises(hub.EncoderUnavailable, match="connection failed"):
        fitted()
    done = fetched(the_hub)[0]
    the_hub.faults = {}
    assert is_whole(fitted()) and fetched(the_hub).count(done) == 1


def test_a_file_that_a_whole_copy_has_lost_is_fetched_again(the_hub):
    (hub.folder(NAME) / "modules.json").unlink()
    hub._completed.cache_clear()
    assert is_whole(fitted())


def test_the_copy_that_an_earlier_release_downloaded_still_works_without_a_network(the_hub, tmp_path, monkeypatch):
    without_list = shutil.ignore_patterns("trees")  # that release stored no list of the model's files
    shutil.copytree(hub.folder(NAME).parents[2], tmp_path / "earlier", ignore=without_list)
    monkeypatch.setenv("SENTENCE_TRANSFORMERS_HOME", str(tmp_path / "earlier"))
    hub._completed.cache_clear()
    the_hub.faults = {"": "silence"}
    assert hub.why_unavailable(NAME) is None
    with pytest.warns(UserWarning, match="connection failed.*unchecked"):
        assert is_whole(fitted())


CAUSES = [
    (403, r"refused it \(HTTP 403\)"),
    ("gated", r"refused it \(HTTP 401\)"),
    (429, r"too many requests from this network \(HTTP 429\)"),
    (500, r"has a fault \(HTTP 500\)"),
    (503, r"has a fault \(HTTP 503\)"),
    ("silence", "the connection failed"),
]


@pytest.mark.parametrize("stage", ["/api/", "/tree/", "model.safetensors"])
@pytest.mark.parametrize(("fault", "cause"), CAUSES)
def test_the_error_names_its_true_cause_and_is_not_remembered(fault, cause, stage, the_hub):
    the_hub.faults = {stage: fault}
    with pytest.raises(hub.EncoderUnavailable, match=cause) as raised:
        hub.folder(NAME)
    if stage == "/api/":
        assert hub.why_unavailable(NAME) == str(raised.value)
    the_hub.faults = {}
    assert hub.why_unavailable(NAME) is None and (hub.folder(NAME) / "model.safetensors").exists()


@pytest.mark.parametrize("name", ["owner/another", "another", "no/such/folder"])
def test_only_a_missing_model_is_called_missing(name, the_hub):
    with pytest.raises(hub.EncoderUnavailable, match="no public model of that name"):
        wb.Prompted(model=name, answers={1: "good", 0: "bad"}).fit()


def test_a_model_that_has_only_weights_of_other_formats_is_named(the_hub):
    the_hub.files = {"README.md": b"A card", "model.gguf": b"weights"}
    with pytest.raises(hub.EncoderUnavailable, match="no weights that PyTorch reads"):
        hub.folder(NAME)


def test_a_full_disk_is_not_blamed_on_the_network(the_hub, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", full)
    with pytest.raises(hub.EncoderUnavailable, match="No space left"):
        hub.folder(NAME)


# Corpus files


@pytest.fixture
def entries(server, monkeypatch):
    monkeypatch.delenv("WORKBENCH_DATA")
    digest = hashlib.sha256(CORPUS).hexdigest()
    return [download.Entry(f"owner/{name}", digest, f"{server.address}/corpus/{name}") for name in ("first", "second")]


@pytest.mark.parametrize("by_user", [False, True])
def test_an_interrupted_corpus_keeps_its_finished_files_and_no_part_of_another(by_user, server, entries, home):
    def interrupt(step):
        if by_user and step.task.endswith("second"):
            raise KeyboardInterrupt

    server.faults = {} if by_user else {"second": "cut"}
    with progress.listen(interrupt), pytest.raises(KeyboardInterrupt if by_user else download.CorpusUnavailable):
        list(map(download.fetch, entries))
    assert [path.name for path in home.rglob("*") if path.is_file()] == ["first"]
    server.faults = {}
    assert [download.fetch(entry).read_bytes() for entry in entries] == [CORPUS, CORPUS]
    assert [Path(path).name for _, path in server.asked] == ["first", "second", "second"]


@pytest.mark.parametrize(("fault", "cause"), CAUSES)
def test_a_corpus_names_the_same_causes(fault, cause, server, entries):
    server.faults = {"": fault}
    with pytest.raises(download.CorpusUnavailable, match=cause):
        download.fetch(entries[0])
