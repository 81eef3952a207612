"""For each method, a check of its defining idea, and a way to take that idea out. The check must then fail."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from sklearn.metrics.pairwise import cosine_similarity
from torch import nn

import workbench as wb
from workbench.corpora.synthetic import PLANTED
from workbench.features import sentences
from workbench.features.problem import Problem
from workbench.methods import (
    adapted_encoder,
    adversarial,
    msda,
    msda_dan,
    pivot_profiles,
    propagation,
    pseudo_labels,
    sequence,
    training,
)

SOURCE, TARGET = wb.synthetic_pair(300, 700)


def fit(model):
    return model.fit(SOURCE.texts, SOURCE.labels, SOURCE.unlabeled, TARGET.unlabeled)


def wrap(patch, owner, name, change):
    """Replace a function by `change(the function, its arguments)`."""
    original = getattr(owner, name)
    patch.setattr(owner, name, lambda *given, **options: change(original, *given, **options))


# The checks. Each gets a function that makes the method, small.


def counts_presence_not_frequency(make):
    once, thrice = fit(make()).predict_proba(["great zzz", "great zzz great zzz great"])
    assert once == pytest.approx(thrice) and once[1] > 0.5


def weighs_rare_words_more(make):
    model = fit(make())
    weights = dict(zip(model.features_, model.transform(["gripping zzz excellent"]).toarray()[0], strict=True))
    assert weights["excellent"] > 1.1 * weights["gripping"]  # the pivot is in a third as many texts


def joins_synonyms_that_never_meet(make, margin=0.15):
    novels, gadgets = ([words[side] for tone in PLANTED.values() for words in tone] for side in (1, 2))
    vectors = fit(make()).transform(novels + gadgets)
    vectors = [part - part.mean(axis=0) for part in np.split(vectors, 2)]
    same_tone = np.kron(np.eye(2), np.ones((6, 6))) > 0
    cosines = cosine_similarity(*vectors)
    assert cosines[same_tone].mean() > cosines[~same_tone].mean() + margin


def keeps_the_given_decoder(make):
    vectors = {words[0]: np.random.default_rng(i).normal(size=4) for i, words in enumerate(PLANTED["positive"])}
    model = fit(make(pivots=list(vectors), vectors=vectors))
    assert np.allclose(model.weights_["decoder"][:, :4], list(vectors.values()), atol=1e-6)


def hides_the_domain_from_its_adversary(make, **settings):
    def adversarys_loss(model):
        features = torch.tensor(model.transform(SOURCE.texts + TARGET.texts)).float()
        scores = model._restore(model.weights_)[0].cpu().adversary(features)
        domains = torch.tensor([0.0, 1.0]).repeat_interleave(len(SOURCE.texts))
        return nn.functional.binary_cross_entropy_with_logits(scores[:, 0], domains).item()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_CACHE", "off")
        patch.setattr(adversarial, "reverse_gradient", lambda features, strength: features.detach())
        unopposed = adversarys_loss(fit(make(adaptation=1.0, **settings)))
    opposed = adversarys_loss(fit(make(adaptation=1.0, **settings)))
    assert unopposed < 0.67 and opposed > unopposed + 0.03  # a coin has 0.69


def is_moved_by_its_adversary(make):
    """In which direction, test_methods checks against Ganin's algorithm."""
    first, second = (fit(make(adaptation=strength, max_epochs=2)).transform(TARGET.texts) for strength in (0.0, 1.0))
    assert not np.allclose(first, second, atol=1e-3)


def matches_the_covariances(make):
    def gap(model):
        source, target = (model.transform(side.texts) for side in (SOURCE, TARGET))
        return np.linalg.norm(np.cov(source.T) - np.cov(target.T))

    assert gap(fit(make(adaptation=1e4))) < 0.5 * gap(fit(make(adaptation=0.0)))


def reads_the_order_of_words(make):
    first, second = fit(make()).transform(["word1 great word2 awful", "awful word2 great word1"])
    assert not np.allclose(first, second, atol=1e-5)


def learns_the_targets_words(make):
    blank = fit(make()).fill_blank("sturdy gadget1", "gadget2 reliable", [0, 1])
    assert blank[blank.index.str.startswith("gadget")].sum() > 0.02


def learns_from_its_own_labels(make):
    model = fit(make())
    low, high = (model.predict_proba([words[2] for words in tone])[:, 1] for tone in PLANTED.values())
    assert high.mean() > low.mean() + 0.025  # words that only the target has


def classifies_by_the_encoder(make):
    assert fit(make()).score(SOURCE.texts, SOURCE.labels) > 0.75


def needs_no_labels(make):
    model = make(answers={"negative": "bad", "positive": "good"}, max_tokens=99).fit()
    assert model.score(TARGET.texts, TARGET.labels) > 0.75


def is_moved_by_the_pool(make):
    first, second = (make().fit(SOURCE.texts, SOURCE.labels, None, TARGET.unlabeled[i::4]) for i in (0, 1))
    assert not np.allclose(first.coef_, second.coef_, rtol=1e-3)


def reads_misspelled_words(make):
    low, high = fit(make()).predict_proba(["plotlesss unreadablee", "grippping masterfull"])[:, 1]
    assert high > low + 0.1


def is_moved_by_both_views(make):
    model = fit(make())
    assert model.characters_.student_.any() and model.coef_.any()


def changes_the_encoder(make):
    adapted = fit(make())
    frozen = fit(wb.Pretrained(model=adapted.model))
    assert not np.allclose(adapted.transform(TARGET.texts[:9]), frozen.transform(TARGET.texts[:9]), atol=1e-4)


# The ways to take an idea out.


def count_repeats(patch):
    wrap(patch, wb.NoDA, "_probabilities", lambda f, self, texts: f(self, texts) ** np.c_[list(map(len, texts))])


def flatten_idf(patch):
    wrap(patch, wb.Tfidf, "_represent", lambda f, self, texts: f(self, texts).sign())


def part_pivots_from_their_texts(patch):
    rng = np.random.default_rng(0)
    wrap(patch, Problem, "in_pools", lambda f, *given: (rows := f(*given))[rng.permutation(rows.shape[0])])


def thaw_the_decoder(patch):
    wrap(patch, nn.Parameter, "requires_grad_", lambda f, self, *_: f(self, True))


def corrupt_nothing(patch):
    wrap(patch, msda, "block_denoiser", lambda f, inputs, size, noise, *more, **o: f(inputs, size, 1e-9, *more, **o))


def zero(owner, name):
    return lambda patch: wrap(patch, owner, name, lambda f, *given: 0 * f(*given))


def sort_the_words(patch):
    wrap(patch, sequence, "word_lists", lambda f, *given: list(map(sorted, f(*given))))


def leave_out_the_target(patch):
    wrap(
        patch, propagation, "run_phase", lambda f, n, p, data, *more: f(n, p, replace(data, target=data.source), *more)
    )


def label_the_pool_at_random(patch):
    rng = np.random.default_rng(0)
    wrap(
        patch,
        pseudo_labels,
        "self_train",
        lambda f, scores, s, shares, rounds, *more, **o: f(rng.permutation(scores), s, shares, 1, *more, **o),
    )


def blank_the_encoder(patch):
    patch.setattr(sentences, "once", lambda task, texts, *_: np.zeros((len(texts), 4), np.float32))


def skip_the_rounds(patch):
    patch.setattr(pseudo_labels, "self_train", lambda *_, **options: [])


def keep_to_whole_words(patch):
    patch.setattr(wb.CharNGrams, "_fit", lambda self, problem, seed: setattr(self, "words_", fit(wb.Tfidf())))
    patch.setattr(wb.CharNGrams, "_probabilities", lambda self, texts: self.words_.predict_proba(texts))


def teach_nobody(patch):
    patch.setattr(wb.CoTraining, "_add_students", lambda *_: None)


def take_no_step(patch):
    patch.setattr(adapted_encoder, "_step", lambda *_: 0.0)


def shuffle_the_surprise(patch):
    patch.setattr(pivot_profiles, "beyond_length", lambda _, values: np.random.default_rng(0).permutation(values))


def leave_out_the_text(patch):
    patch.setattr(wb.Prompted, "characters_read", lambda self, texts: [0] * len(texts))


IDEAS = {
    "pivot-profiles": (joins_synonyms_that_never_meet, shuffle_the_surprise),
    "prompted": (needs_no_labels, leave_out_the_text),
    "co-training": (is_moved_by_both_views, teach_nobody),
    "adapted-encoder": (changes_the_encoder, take_no_step),
    "no-da": (counts_presence_not_frequency, count_repeats),
    "tfidf": (weighs_rare_words_more, flatten_idf),
    "scl-mi": (partial(joins_synonyms_that_never_meet, margin=1), part_pivots_from_their_texts),
    "ae-scl": (joins_synonyms_that_never_meet, part_pivots_from_their_texts),
    "ae-scl-sr": (keeps_the_given_decoder, thaw_the_decoder),
    "msda": (joins_synonyms_that_never_meet, corrupt_nothing),
    "msda-dan": (is_moved_by_its_adversary, zero(msda_dan, "domain_loss")),
    "source-only": (reads_the_order_of_words, sort_the_words),
    "dann": (
        partial(hides_the_domain_from_its_adversary, batch_size=8, max_epochs=3),
        zero(adversarial, "domain_loss"),
    ),
    "aan": (hides_the_domain_from_its_adversary, zero(adversarial, "domain_loss")),
    "deep-coral": (matches_the_covariances, zero(adversarial, "coral_loss")),
    "prediction-propagation": (learns_the_targets_words, leave_out_the_target),
    "self-training": (learns_from_its_own_labels, label_the_pool_at_random),
    "pretrained": (classifies_by_the_encoder, blank_the_encoder),
    "pretrained-self-training": (is_moved_by_the_pool, skip_the_rounds),
    "char-ngrams": (reads_misspelled_words, keep_to_whole_words),
}


@pytest.mark.parametrize("name", wb.METHODS)
def test_its_idea_is_at_work_and_the_check_fails_without_it(name, small, monkeypatch):
    check, take_out = IDEAS[name]
    check(lambda **settings: small(name, **settings))
    monkeypatch.setenv("WORKBENCH_CACHE", "off")
    take_out(monkeypatch)
    with pytest.raises(AssertionError):
        check(lambda **settings: small(name, **settings))


@pytest.mark.parametrize(("warm_up", "kept"), [(0, 1), (1, 3)])
def test_training_ends_with_the_weights_of_its_best_epoch(warm_up, kept):
    network, validation = nn.ParameterList([torch.zeros(())]), iter([1.0, 5.0, 2.0, 3.0, 4.0, 0.0])
    optimizer = torch.optim.SGD(network.parameters(), lr=1)  # so the weight counts the epochs
    options = {"max_epochs": 9, "patience": 2, "warm_up": warm_up}
    history = training.train("", network, optimizer, lambda _: [-network[0]], validation.__next__, **options)
    assert network[0].item() == kept and len(history) == kept + 2


def test_the_last_phase_keeps_three_classes_apart():
    def labels(domain):
        said = zip(domain.texts, domain.labels, strict=True)
        return ["neutral" if i % 3 == 0 else label for i, (_, label) in enumerate(said)]

    def texts(domain):
        opinions = {word for tone in PLANTED.values() for words in tone for word in words}
        plain = [" ".join("okay" if word in opinions else word for word in text.split()) for text in domain.texts]
        return [plain[i] if i % 3 == 0 else text for i, text in enumerate(domain.texts)]

    model = wb.PredictionPropagation(max_epochs=6, k=1, learning_rate=0.02)
    model.fit(texts(SOURCE), labels(SOURCE), None, texts(TARGET))
    held = wb.synthetic_pair(300, 0, seed=1)[0]
    staged = model.staged_predict_proba(texts(held))
    before, after = (np.mean(model.classes_[staged[f"phase {n}"].argmax(axis=1)] == labels(held)) for n in (4, 5))
    assert after > max(before - 0.05, 0.7)
