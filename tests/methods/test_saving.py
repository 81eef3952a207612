import json
import zipfile
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest

import workbench as wb
from workbench.features import sentences
from workbench.methods import saving

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPECTED = json.loads((FIXTURES / "models-1" / "expected.json").read_text())


def letter_shares(task, texts, *_):
    """Stands in for a sentence encoder, whose weights are no part of a saved model."""
    assert all(text.startswith("query: ") for text in texts)
    texts = [text.removeprefix("query: ") for text in texts]
    shares = np.array([[text.count(letter) / max(len(text), 1) for letter in ascii_lowercase] for text in texts])
    return np.column_stack([shares, np.zeros(len(texts))])  # none is cut


def test_a_model_of_format_1_with_gensims_quick_recipe_names_one_that_exists():
    model = wb.AESCLSR(word2vec="gensim-quick")
    saving.from_format_1(model)
    assert model.word2vec == wb.AESCLSR().word2vec


def test_every_method_of_format_1_has_a_saved_model():
    later = {"co-training", "adapted-encoder", "pivot-profiles", "prompted"}
    assert set(wb.METHODS) - set(EXPECTED["probabilities"]) == later


@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_models_of_format_1_still_predict_the_same(name, monkeypatch):
    monkeypatch.setattr(sentences, "once", letter_shares)
    monkeypatch.setattr(sentences, "identity_of", lambda _: None)
    monkeypatch.setattr(sentences, "facts_of", lambda _: sentences.Facts("", "", 512, 512))
    model = wb.load(FIXTURES / "models-1" / name)
    assert type(model) is wb.METHODS[name]
    np.testing.assert_allclose(model.predict_proba(EXPECTED["texts"]), EXPECTED["probabilities"][name], atol=1e-4)


def test_a_run_of_format_1_still_opens():
    scores = wb.report(FIXTURES / "run-1").scores
    assert scores[["method", "source", "fold"]].to_numpy().tolist() == [["no-da", "synthetic/novels", 0]]
    assert scores.accuracy[0] == EXPECTED["run accuracy"]


@pytest.fixture
def saved(pair, tmp_path):
    wb.save(pair.model("no-da"), tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-30], lambda b: b"", lambda b: b[:-400] + bytes([b[-400] ^ 1]) + b[-399:]]
)
def test_a_damaged_file_is_named(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match="model is damaged"):
        wb.load(saved)


def test_a_newer_file_asks_for_an_upgrade(saved):
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("model.json", '{"format": 3}')
    with pytest.raises(ValueError, match="newer workbench"):
        wb.load(saved)


def test_a_failed_save_keeps_the_old_file(saved, pair, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="disk is full"):
        wb.save(pair.model("tfidf"), saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_a_custom_tokeniser_is_used_and_must_be_given_to_load(domains, tmp_path):
    source, target = domains

    def stems(text):
        return [word[:4] + " stem" for word in text.split()]

    model = wb.Tfidf(tokenizer=stems).fit(source.texts, source.labels)
    assert "grip_stem" in model.features_
    wb.save(model, tmp_path / "model")
    with pytest.raises(ValueError, match="tokenizer="):
        wb.load(tmp_path / "model")
    assert (
        wb.load(tmp_path / "model", tokenizer=stems).predict_proba(target.texts) == model.predict_proba(target.texts)
    ).all()


def test_a_model_of_format_1_keeps_its_tokens():
    from workbench.features.text import split_text

    assert split_text("İYİ") == ["iyi"] != split_text("İYİ", wb.load(FIXTURES / "models-1" / "no-da").tokenizer)


@pytest.mark.parametrize("name", ["tfidf", "ae-scl-sr", "self-training", "char-ngrams", "source-only", "msda"])
def test_what_only_one_text_has_is_not_saved(name, small, domains, tmp_path):
    source, target = domains
    secret = " qzxvk 5550187" * 12
    texts = [source.texts[0] + secret, *source.texts[1:]]
    pool = [
        target.unlabeled[0] + secret.replace("q", "j").replace("zxvk", "ybfh").replace("5550187", ""),
        *target.unlabeled[1:300],
    ]
    wb.save(small(name).fit(texts, source.labels, source.unlabeled[:500], pool), tmp_path / "model")
    held = zipfile.ZipFile(tmp_path / "model").read("model.json").decode()
    assert "word1" in held and not any(part in held for part in ("qzxv", '"5550187', "jybf"))
