"""Any encoder, frozen or adapted. All but the last test use a tiny one that is built here."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import USERS_ENVIRONMENT
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import workbench as wb
from workbench.features import hub, masking, sentences
from workbench.storage import cache

RELEASED = Path(__file__).parent.parent / "fixtures" / "encoders-2"


@pytest.fixture
def loaded(encoder_folder):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(encoder_folder, device="cpu")


def letters(texts):
    return [[text.count(letter) for letter in "aefglprstuwy"] for text in texts]


def fit(model, domains, size=120):
    source, target = domains
    return model.fit(source.texts[:size], source.labels[:size], source.unlabeled[:300], target.unlabeled[:300])


def test_every_kind_of_encoder_gives_the_same_model(encoder_folder, loaded, domains):
    texts = domains[0].texts[:120] + domains[1].texts[:20]
    vectors = loaded.encode(texts, normalize_embeddings=True)
    kinds = [
        loaded,
        lambda given: loaded.encode(given, normalize_embeddings=True),
        dict(zip(texts, vectors, strict=True)),
    ]
    by_folder = fit(wb.Pretrained(model=encoder_folder), domains)
    np.testing.assert_allclose(by_folder.transform(texts), vectors, atol=5e-3)  # whatever shares a text's batch
    for kind in kinds:
        model = fit(wb.Pretrained(model=kind), domains)
        np.testing.assert_allclose(model.predict_proba(texts), by_folder.predict_proba(texts), atol=2e-2)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ({"another text": [1.0]}, "missing 120 of these texts"),
        (lambda texts: [1.0] * len(texts), "one row for each"),
        (lambda texts: [[np.nan]] * len(texts), "NaN"),
    ],
)
def test_bad_vectors_get_a_clear_error(encoder, message, domains):
    with pytest.raises(ValueError, match=message):
        fit(wb.Pretrained(model=encoder), domains)


def test_a_function_is_not_saved_and_loading_asks_for_it(domains, tmp_path):
    model = fit(wb.Pretrained(model=letters), domains)
    wb.save(model, tmp_path / "model")
    with pytest.raises(ValueError, match=r"load\(path, model=\.\.\.\)"):
        wb.load(tmp_path / "model")
    assert (wb.load(tmp_path / "model", model=letters).predict_proba(["great"]) == model.predict_proba(["great"])).all()


def test_other_weights_under_the_same_name_are_refused_or_encoded_afresh(loaded, encoder_folder, domains, tmp_path):
    folder = str(shutil.copytree(encoder_folder, tmp_path / "mine"))
    first = fit(wb.Pretrained(model=folder), domains)
    before = first.transform(["great word1"])
    wb.save(first, tmp_path / "model")
    next(loaded.parameters()).data.neg_()
    loaded.save(folder)
    with pytest.raises(ValueError, match="mine has other weights"):
        wb.load(tmp_path / "model")
    assert not np.allclose(fit(wb.Pretrained(model=folder), domains).transform(["great word1"]), before, atol=0.01)


def test_the_encoder_is_asked_for_its_prefix_and_its_length(loaded, domains, tmp_path):
    loaded.max_seq_length = 4
    loaded.save(str(tmp_path / "e5-in-name-only"))
    usual = fit(wb.Pretrained(model=tmp_path / "e5-in-name-only"), domains)
    longer = fit(wb.Pretrained(model=tmp_path / "e5-in-name-only", max_tokens=9), domains)
    texts = ["word1 word2 great", "word1 word2 awful"]
    assert usual.encoder_["prefix"] == ""
    assert np.allclose(*usual.transform(texts)) and not np.allclose(*longer.transform(texts), atol=1e-3)
    loaded.prompts = {"query": "query: "}
    assert sentences.facts_of(loaded).prefix == "query: "
    with pytest.raises(ValueError, match="max_tokens must be from 3 to 512"):
        fit(wb.Pretrained(model=loaded, max_tokens=9999), domains)


def test_each_text_is_encoded_once(encoder_folder, domains, monkeypatch):
    model = fit(wb.Pretrained(model=encoder_folder), domains)
    first = model.transform(["great word1", "awful"])
    monkeypatch.setattr(wb.Pretrained, "encoder", lambda self: pytest.fail("The encoder was opened."))
    assert (model.transform(["awful", "great word1", "awful"]) == first[[1, 0, 1]]).all()


def counted(asked):
    """A row for each text, from a function that notes the texts which it gets."""

    def compute(texts):
        asked.extend(texts)
        return [[len(text), 0] for text in texts]

    return lambda texts: sentences.once("Counting", texts, "a key", compute, {}).tolist()


def test_stored_vectors_count_once_towards_the_cost_of_a_fit(home, monkeypatch):
    asked = []
    monkeypatch.setattr(time, "process_time", lambda: 100 * len(asked))
    rows_of = counted(asked)
    with cache.ledger() as encoding:
        rows_of(["first", "second"])
        rows_of(["first", "second"])
    with cache.ledger() as reusing:
        rows_of(["first", "unknown"])
        rows_of(["first"])
    assert sum(encoding.saved.values()) == 0
    assert sum(reusing.saved.values()) == 100


def changed_by(statement):
    def damage(path):
        with sqlite3.connect(path) as store:
            store.execute(statement)
        store.close()

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"no database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x")),
        changed_by("ALTER TABLE vectors DROP COLUMN checksum"),
        changed_by("UPDATE vectors SET vector = x'0000000000000000'"),
        changed_by("UPDATE vectors SET vector = NULL"),
    ],
)
def test_a_damaged_store_heals(damage, home):
    asked = []
    rows_of = counted(asked)
    rows_of(["a", "bb"])
    damage(cache.folder() / "vectors.sqlite")
    assert rows_of(["a", "bb"]) == rows_of(["a", "bb"]) == [[1, 0], [2, 0]]
    assert asked == ["a", "bb"] * 2


def test_texts_that_are_encoded_without_storing_evict_no_others(home, monkeypatch):
    monkeypatch.setattr(sentences, "MAX_VECTORS", 2)
    asked = []
    rows_of = counted(asked)
    rows_of(["a", "bb"])
    with sentences.without_storing():
        rows_of(["a", "x", "yy", "zzz"])
    rows_of(["a", "bb"])
    assert asked == ["a", "bb", "x", "yy", "zzz"]
    rows_of(["x"])
    rows_of(["a"])
    assert asked[5:] == ["x", "a"]


def test_a_second_fit_is_charged_for_each_text_that_the_first_encoded(encoder_folder, domains):
    fit(wb.Pretrained(model=encoder_folder), domains)
    with cache.ledger() as second:
        fit(wb.Pretrained(model=encoder_folder), domains)
    assert np.count_nonzero(list(second.saved.values())) >= len(set(domains[0].texts[:120]))


def test_without_the_extra_everything_says_so(domains, monkeypatch):
    monkeypatch.setattr(hub, "installed", lambda: False)
    assert "pretrained" not in wb.methods.available_methods()
    with pytest.raises(ImportError, match="pip install sentence-transformers"):
        fit(wb.Pretrained(), domains)
    assert "No encoder was used, because sentence-transformers is not installed" in wb.advise(*domains).verdict


ENGLISH = ["The parcel came late, and the box was open.", "lol ok", "Works as described", "gr8 thx", "5 stars"]


@pytest.mark.parametrize("foreign", ["Das Paket kam spät.", "Nicht zu empfehlen", "包装很差"])
@pytest.mark.parametrize(("share", "expected"), [(0.02, hub.ENGLISH), (0.2, hub.MULTILINGUAL), (0.4, hub.MULTILINGUAL)])
def test_the_language_chooses_the_encoder_however_the_texts_are_mixed(foreign, share, expected):
    english = ENGLISH * 40
    n_foreign = round(share * len(english))
    pool = [foreign] * n_foreign + english[n_foreign:]
    shuffled = np.random.default_rng(0).permutation(pool).tolist()
    assert hub.encoder_for(ENGLISH, pool) == hub.encoder_for(shuffled, []) == expected


def with_pooling(encoder, **settings):
    from sentence_transformers.sentence_transformer.modules import Pooling

    encoder[1] = Pooling(encoder.get_embedding_dimension(), **settings)
    return encoder


def test_a_pooler_that_is_random_at_each_load_is_no_other_encoder(loaded, domains, tmp_path, monkeypatch):
    network = loaded.transformers_model
    network.pooler = None  # as in the checkpoint of FacebookAI/roberta-base
    network.save_pretrained(tmp_path / "plain")
    loaded.tokenizer.save_pretrained(tmp_path / "plain")
    model = fit(wb.Pretrained(model=tmp_path / "plain"), domains)
    expected = model.predict_proba(["great word1"])
    wb.save(model, tmp_path / "model")
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "another machine"))
    sentences._load.cache_clear()
    np.testing.assert_allclose(wb.load(tmp_path / "model").predict_proba(["great word1"]), expected, atol=1e-5)


@pytest.mark.parametrize("settings", [{"pooling_mode": "cls"}, {"include_prompt": False}])
def test_the_same_weights_with_another_pooling_are_refused(settings, loaded, domains, tmp_path):
    wb.save(fit(wb.Pretrained(model=loaded), domains), tmp_path / "model")
    with pytest.raises(ValueError, match="another pooling"):
        wb.load(tmp_path / "model", model=with_pooling(loaded, **settings))


@pytest.mark.parametrize("name", ["pretrained", "adapted-encoder", "without-pooler"])
def test_models_that_release_0_3_saved_predict_as_they_did(name, tmp_path):
    from pretrained_models import counting_encoder

    encoder = counting_encoder(tmp_path, has_pooler=name != "without-pooler")
    found = wb.load(RELEASED / name, model=encoder).predict_proba(["great word2", "word1 word1 awful"])
    expected = json.loads((RELEASED / "expected.json").read_bytes())[name]
    np.testing.assert_allclose(found, expected, atol=0.03 if sentences.has_fast_bfloat16("cpu") else 1e-5)
    if name != "without-pooler":  # whose digest was random, and so says nothing
        next(encoder.parameters()).data.neg_()
        with pytest.raises(ValueError, match="other weights"):
            wb.load(RELEASED / name, model=encoder)


def test_a_prefix_that_the_encoder_keeps_out_of_its_mean_stays_out(loaded, domains):
    encoder = with_pooling(loaded, include_prompt=False)
    expected = encoder.encode(["great"], prompt="word1 word2 ", normalize_embeddings=True)
    assert not np.allclose(expected, encoder.encode(["word1 word2 great"], normalize_embeddings=True), atol=2e-2)
    model = fit(wb.Pretrained(model=encoder, prefix="word1 word2 "), domains)
    np.testing.assert_allclose(model.transform(["great"]), expected, atol=5e-3)


def test_a_cut_is_told_and_located(loaded, domains):
    loaded.max_seq_length = 5  # three words, between the tokens that open and close a text
    texts = ["great word1,  word2 awful", "great word1 word2", ""]
    with pytest.warns(UserWarning, match="only the first 5 tokens"):
        model = fit(wb.Pretrained(model=loaded), domains)
    with pytest.warns(UserWarning, match="only the first 5 tokens"):
        model.predict(domains[0].texts[:1])  # from the store
    assert model.characters_read(texts) == [len("great word1,"), len(texts[1]), 0]
    with warnings.catch_warnings(action="error", category=UserWarning):
        model.predict(texts[1:])
        chosen = fit(wb.Pretrained(model=loaded, max_tokens=6, prefix="word1 word1 "), domains)
    assert chosen.characters_read(texts) == [len("great word1"), len("great word1"), 0]
    np.testing.assert_allclose(*chosen.transform([texts[0], "great word1"]), atol=1e-6)
    assert fit(wb.Pretrained(model=letters), domains).characters_read(texts) == list(map(len, texts))


def test_deletion_stops_at_the_cut_and_says_so_and_stores_nothing(loaded, pair, monkeypatch):
    model = pair.models.get(wb.Pretrained(model=loaded, max_tokens=5))
    texts = ["great word1 word2 awful", "poor"]
    model.predict(texts)
    asked = []
    once = sentences.once
    monkeypatch.setattr(sentences, "once", lambda *given: asked.extend(given[1]) or once(*given))
    monkeypatch.setattr(sentences, "_write", lambda *_: pytest.fail("a shortened text was stored"))
    why = wb.explain(pair, model, texts)
    assert set(why["n-gram"]) == {"(intercept)", "great", "word1", "word2", "poor"}
    assert "stops reading" in why.attrs["about"]
    assert "stops reading" not in wb.explain(pair, model, "poor").attrs["about"]
    assert len(asked) > 5 and all(map(str.strip, asked))


def test_pivots_are_hidden_whole_and_about_half_of_the_time(loaded):
    [example] = masking.make_examples(loaded.tokenizer, ["word1 great word2 word3 awful"], 9, ["great", "word2 word3"])
    assert example.answers.tolist() == [0, 0, 1, 2, 2, 0, 0]
    rng = np.random.default_rng(0)
    hidden = np.array([masking.hide(example, -1, rng)[0] == -1 for _ in range(2000)])
    assert (hidden[:, 3] == hidden[:, 4]).all()
    np.testing.assert_allclose(hidden.mean(axis=0), [0, 0.02, 0.5, 0.5, 0.5, 0.02, 0], atol=0.03)


@pytest.mark.parametrize("mask", ["pivots", "words"])
def test_adapting_lowers_the_loss_and_leaves_the_given_encoder_alone(mask, loaded, domains):
    before = sentences.facts_of(loaded).digest
    model = fit(wb.AdaptedEncoder(model=loaded, mask=mask, n_pivots=12, epochs=3, learning_rate=2e-3), domains)
    assert model.history_[-1]["training"] < model.history_[0]["training"]
    assert sentences.facts_of(loaded).digest == before != sentences.facts_of(model.encoder()).digest


@pytest.mark.parametrize("precision", ["half", "bfloat16"])
def test_a_checkpoint_in_16_bits_is_trained_as_its_copy_in_32_is(precision, loaded, domains, tmp_path):
    getattr(loaded, precision)().save(str(tmp_path / "short"))
    loaded.float().save(str(tmp_path / "long"))
    settings = {"n_pivots": 12, "max_pool": 50, "finetune": True}
    short, long = (fit(wb.AdaptedEncoder(model=tmp_path / name, **settings), domains) for name in ("short", "long"))
    np.testing.assert_allclose(short.predict_proba(domains[1].texts[:9]), long.predict_proba(domains[1].texts[:9]))


def test_fine_tuning_needs_no_pool_and_learns_what_no_frozen_mean_can(loaded):
    """The class is whether two words agree, which is no sum over the words."""
    texts = ["great awful", "great word1", "poor awful", "poor word1"] * 32
    labels = ["same", "other", "other", "same"] * 32
    before = sentences.facts_of(loaded).digest
    settings = {"mask": None, "finetune": True, "epochs": 8, "learning_rate": 3e-3}
    model = wb.AdaptedEncoder(model=loaded, **settings).fit(texts, labels)
    assert model.history_[-1]["training"] < 0.1 and model.predict_proba(texts).max(axis=1).min() > 0.8
    assert model.score(texts, labels) == 1 and sentences.facts_of(loaded).digest == before
    assert wb.Pretrained(model=loaded).fit(texts, labels).predict_proba(texts).max() < 0.6


def test_fine_tuning_goes_on_from_the_masked_encoder(small, domains, tmp_path, home):
    def fitted(**settings):
        with cache.ledger() as book:
            model = fit(small("adapted-encoder", max_pool=50, **settings), domains)
        return model, book.computed.count("encoder")

    masked, _ = fitted()
    both, n_trained = fitted(finetune=True)
    tuned, _ = fitted(finetune=True, mask=None)
    masked.encoder().save(str(tmp_path / "masked"))
    in_two_steps, _ = fitted(finetune=True, mask=None, model=tmp_path / "masked")
    wb.save(both, tmp_path / "model")
    texts = domains[1].texts[:9]
    assert n_trained == 1 and not np.allclose(both.transform(texts), tuned.transform(texts), atol=1e-3)
    np.testing.assert_allclose(wb.load(tmp_path / "model").transform(texts), in_two_steps.transform(texts), atol=1e-5)


@pytest.mark.parametrize("settings", [{"mask": None}, {"mask": None, "finetune": True, "pivots": ["great"]}])
def test_a_setting_that_would_train_nothing_is_refused(settings, small, domains):
    with pytest.raises(ValueError, match="mask=None"):
        fit(small("adapted-encoder", **settings), domains)


def test_every_view_takes_an_encoder(small, pair):
    model = small("pretrained")
    union = make_pipeline(make_union(small("ae-scl-sr"), model), LogisticRegression())
    assert pair.correct(union).mean() > 0.8
    assert len(wb.class_gains(pair, model, "no-da")) == 4 and len(wb.slices(pair, model, "no-da", by="length")) > 1
    assert len(wb.text_map(pair, model, points=30, layout="pca")) == 60
    assert set(wb.counterparts(pair, model, "gripping").domain) == {"target"}
    for table in (wb.explain(pair, model, ["great word1"]), wb.lexicon(pair, model)):
        assert not table.attrs["exact"] and "not exact" in table.attrs["about"]


REAL = """
import workbench as wb
texts = ["I loved it", "A wonderful story", "Superb acting", "I hated it", "A dreadful story", "Poor acting"]
model = wb.Pretrained().fit(texts, ["+"] * 3 + ["-"] * 3)
print(repr(model.encoder_["prefix"]), *model.predict(["This kettle is excellent", "This kettle is terrible"]))
"""


def test_the_default_encoder_carries_sentiment_to_other_words(tmp_path):
    environment = USERS_ENVIRONMENT | {"WORKBENCH_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", REAL], env=environment, capture_output=True, text=True, timeout=600)
    if "EncoderUnavailable" in done.stderr and not environment.get("CI"):
        pytest.skip("Hugging Face cannot be reached")
    assert done.stdout.strip() == "'query: ' + -", done.stderr
