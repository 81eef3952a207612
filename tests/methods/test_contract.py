"""What every method in the registry promises."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import workbench as wb
from workbench import progress

every_method = pytest.mark.parametrize("name", wb.METHODS)


def fit(model, domains, labels=None):
    source, target = domains
    return model.fit(
        source.texts, labels or source.labels, source_unlabeled=source.unlabeled, target_unlabeled=target.unlabeled
    )


@every_method
def test_it_learns_and_predicts_each_text_on_its_own(name, small, domains):
    model, texts = small(name), [*domains[1].texts[:30], "", "zzz qqq", "word1 " * 500]
    with pytest.raises(NotFittedError):
        model.predict(texts)
    before = model.get_params()
    assert fit(model, domains) is model
    assert model.get_params() == before == clone(model).get_params()
    assert all(key.endswith("_") for key in vars(model).keys() - before.keys())
    held_out = wb.synthetic_pair(n_unlabeled=0, seed=1)[0]
    assert model.score(held_out.texts, held_out.labels) > 0.75
    together = model.predict_proba(texts)
    np.testing.assert_allclose(together.sum(axis=1), 1)
    assert model.predict(texts).tolist() == model.classes_[together.argmax(axis=1)].tolist()
    np.testing.assert_allclose(
        np.vstack([model.predict_proba([text]) for text in texts[-5:]]), together[-5:], atol=1e-5
    )
    vectors = model.transform(texts)
    assert vectors.shape[0] == len(texts)
    assert np.isfinite(vectors.data if sparse.issparse(vectors) else vectors).all()
    assert model.predict_proba([]).shape == (0, 2)


@every_method
def test_three_classes_of_any_hashable_type_and_no_source_pool(name, small, domains, tmp_path):
    source, target = domains
    labels = [
        ("odd", 1) if "witty" in text else 0 if label == "negative" else "good"
        for text, label in zip(source.texts, source.labels, strict=True)
    ]
    model = small(name).fit(source.texts, labels, target_unlabeled=target.unlabeled[:400])
    assert set(model.classes_) == {("odd", 1), 0, "good"}
    assert np.mean([a == b for a, b in zip(model.predict(source.texts), labels, strict=True)]) > 0.55
    wb.save(model, tmp_path / "model")
    assert wb.load(tmp_path / "model").predict(target.texts).tolist() == model.predict(target.texts).tolist()


def test_a_new_process_loads_every_method_and_refits_to_the_same_result(small, domains, tmp_path):
    names = [name for name, method in wb.METHODS.items() if method.available()]
    for name in names:
        wb.save(model := fit(small(name), domains), tmp_path / name)
        np.save(tmp_path / f"{name}.npy", model.predict_proba(domains[1].texts))
    script = f"""
import os, numpy as np, workbench as wb
from sklearn.base import clone
source, target = wb.synthetic_pair()
for name in {names}:
    assert (wb.load(name).predict_proba(target.texts) == np.load(name + ".npy")).all(), name
os.environ["WORKBENCH_CACHE"] = "off"
again = clone(wb.load("ae-scl-sr")).fit(source.texts, source.labels, source.unlabeled, target.unlabeled)
assert (again.predict_proba(target.texts) == np.load("ae-scl-sr.npy")).all()
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("name", ["scl-mi", "msda", "msda-dan", "ae-scl", "ae-scl-sr", "self-training"])
def test_adaptation_recovers_the_planted_synonyms(name, small, domains):
    unadapted, adapted = (
        fit(model, domains).score(domains[1].texts, domains[1].labels) for model in (wb.NoDA(), small(name))
    )
    assert adapted > unadapted + (0 if "msda" in name else 0.05)  # the synonyms were planted beside pivots


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": ["a"] * 400}, "only one class"),
        ({"labels": ["a", "b"]}, "400 texts but 2 labels"),
        ({"labels": ["a", None] * 200}, "labels are missing"),
        ({"target_unlabeled": []}, "pool is empty"),
        ({"target_unlabeled": ["ничего общего"] * 50}, "no shared vocabulary"),
        ({"target_unlabeled": ["word1 word2"] * 5}, "fewer than the 100 pivots"),
        ({"target_unlabeled": ["fine", float("nan")]}, r"target_unlabeled\[1\] is nan"),
        ({"texts": "one string"}, "must be a list"),
    ],
)
def test_bad_input_gets_a_message_with_the_cause(domains, change, message):
    arguments = {"texts": domains[0].texts, "labels": domains[0].labels, "target_unlabeled": domains[1].unlabeled}
    with pytest.raises((ValueError, TypeError), match=message):
        wb.AESCL().fit(**arguments | change)


@pytest.mark.parametrize("setting", [{"dim": 0}, {"dim": 2.5}, {"C": -1}, {"representation": "x"}])
def test_bad_parameters_are_named(domains, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        fit(wb.AESCL(**setting), domains)


def test_the_same_domain_twice(domains, small):
    with pytest.warns(UserWarning, match="same domain"):
        fit(small("msda"), (domains[0], domains[0]))
    with pytest.raises(ValueError, match="same domain"):
        wb.Pair(domains[0], domains[0])


def test_an_interrupt_leaves_the_model_as_it_was(domains, small):
    model = fit(small("ae-scl"), domains)
    before = model.predict_proba(domains[1].texts)

    def interrupt(step):
        if step.task == "Encoder" and step.done:
            raise KeyboardInterrupt

    with progress.listen(interrupt), pytest.raises(KeyboardInterrupt):
        fit(model, domains[::-1])
    assert (model.predict_proba(domains[1].texts) == before).all()


def test_a_few_target_labels_help(domains):
    source, target = domains
    examples = target.texts[:100], target.labels[:100]
    plain, helped = (wb.Tfidf().fit(source.texts, source.labels, target_examples=given) for given in (None, examples))
    assert (
        helped.score(target.texts[100:], target.labels[100:])
        > plain.score(target.texts[100:], target.labels[100:]) + 0.05
    )


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, workbench as wb; assert 'numpy' not in sys.modules; wb.METHODS; "
    script += "assert not {'torch', 'gensim', 'umap'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
