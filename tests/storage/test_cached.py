"""A cached result is the one that would have been computed, whatever was fitted before."""

import pickle

import numpy as np
import pytest

import workbench as wb
from workbench.storage import cache

OTHER = {  # for parameters whose other value cannot be derived from their own
    "pivots": "frequency",
    "vectors": "shuffled",
    "tokenizer": lambda text: text.split()[1:],
    "teacher": "no-da",
    "teacher_options": {"C": 0.01},
    "class_shares": {"negative": 0.2, "positive": 0.8},
    "prefix": "word1 ",
    "question": "word1",
    "answers": {"negative": "bad", "positive": "good"},
    "max_tokens": 4,
    "max_length": 4,
    "max_features": 160,
    "max_pool": 60,
    "learning_rate": 0.03,
    "epoch_steps": 8,
    "min_count": 12,
    "random_state": 1,
}
SAME = ("device", "size", "model", "schedule")  # another value needs a GPU, a download or a minute
# A subclass shares its parent's keys, so it varies only the parameters that it adds.
PARENTS = {"ae-scl-sr": "ae-scl", "msda-dan": "msda"}
PARENTS |= dict.fromkeys(["pretrained-self-training", "co-training", "adapted-encoder"], "pretrained")
PARENTS |= dict.fromkeys(["dann", "aan", "deep-coral", "prediction-propagation"], "source-only")


def changes(name, model):
    inherited = wb.METHODS[PARENTS[name]]().get_params() if name in PARENTS else {}
    for key, value in model.get_params().items():
        if key in SAME or (key in inherited and key != "random_state"):
            continue
        if key in model.choices:
            yield {key: next(other for other in model.choices[key] if other != value)}
        elif isinstance(value, bool):
            yield {key: not value}
        else:
            yield {key: OTHER[key] if key in OTHER else value + 1 if isinstance(value, int) else value / 2}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", wb.METHODS)
def test_cached_equals_uncached_as_each_parameter_varies(name, small, monkeypatch):
    source, target = wb.synthetic_pair(n_labeled=100, n_unlabeled=250)
    short = {"max_epochs": 2} if "max_epochs" in small(name).get_params() else {}

    def probabilities(change):
        return (
            small(name, **short | change).fit(source.texts, source.labels, source, target).predict_proba(target.texts)
        )

    every = [{}, *changes(name, small(name, **short))]
    cached = [probabilities(change) for change in every]
    monkeypatch.setenv("WORKBENCH_CACHE", "off")
    for change, found in zip(every, cached, strict=True):
        np.testing.assert_allclose(
            found, probabilities(change), 0, 1e-4 * hasattr(wb.METHODS[name], "max_tokens"), err_msg=str(change)
        )


def test_an_entry_that_todays_libraries_cannot_load_is_computed_again(home, monkeypatch):
    old = type("Old", (), {"__module__": "pickle"})
    monkeypatch.setattr(pickle, "Old", old, raising=False)
    assert isinstance(cache.remember("stage", "key", old), old)
    monkeypatch.delattr(pickle, "Old")
    assert cache.remember("stage", "key", lambda: "new") == "new"
    assert cache.remember("stage", "key", lambda: "newer") == "new"
