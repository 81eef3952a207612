"""Any encoder, frozen or adapted. All but the last test use a tiny one that is built here."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import USERS_ENVIRONMENT
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import workbench as wb
from workbench.features import encoders, hub, languages, masking, vector_store
from workbench.storage import cache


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
    assert encoders.facts_of(loaded).prefix == "query: "
    with pytest.raises(ValueError, match="max_tokens must be from 3 to 512"):
        fit(wb.Pretrained(model=loaded, max_tokens=9999), domains)


def test_each_text_is_encoded_once(encoder_folder, domains, monkeypatch):
    model = fit(wb.Pretrained(model=encoder_folder), domains)
    first = model.transform(["great word1", "awful"])
    monkeypatch.setattr(wb.Pretrained, "encoder", None)
    assert (model.transform(["awful", "great word1", "awful"]) == first[[1, 0, 1]]).all()


def test_stored_vectors_count_once_towards_the_cost_of_a_fit():
    vectors = {"first": np.ones(2), "second": np.zeros(2)}
    with cache.ledger() as encoding:
        vector_store.write("an encoder", vectors, seconds=200)
        vector_store.read("an encoder", vectors)
    with cache.ledger() as reusing:
        vector_store.read("an encoder", ["first", "unknown"])
        vector_store.read("an encoder", ["first"])
    assert sum(encoding.saved.values()) == 0
    assert sum(reusing.saved.values()) == 100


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


def test_the_language_chooses_the_encoder():
    english = ["The parcel came late, and the box was open."] * 30
    assert languages.encoder_for(english) == languages.ENGLISH
    assert languages.encoder_for(english, ["Das Paket kam spät und war offen."] * 30) == languages.MULTILINGUAL


def test_pivots_are_hidden_whole_and_about_half_of_the_time(loaded):
    [example] = masking.make_examples(loaded.tokenizer, ["word1 great word2 word3 awful"], 9, ["great", "word2 word3"])
    assert example.answers.tolist() == [0, 0, 1, 2, 2, 0, 0]
    rng = np.random.default_rng(0)
    hidden = np.array([masking.hide(example, -1, rng)[0] == -1 for _ in range(2000)])
    assert (hidden[:, 3] == hidden[:, 4]).all()
    np.testing.assert_allclose(hidden.mean(axis=0), [0, 0.02, 0.5, 0.5, 0.5, 0.02, 0], atol=0.03)


@pytest.mark.parametrize("mask", ["pivots", "words"])
def test_adapting_lowers_the_loss_and_leaves_the_given_encoder_alone(mask, loaded, domains):
    before = encoders.facts_of(loaded).weights
    model = fit(wb.AdaptedEncoder(model=loaded, mask=mask, n_pivots=12, epochs=3, learning_rate=2e-3), domains)
    assert model.history_[-1]["training"] < model.history_[0]["training"]
    assert encoders.facts_of(loaded).weights == before != encoders.facts_of(model.encoder()).weights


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
