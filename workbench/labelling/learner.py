"""The model of the label loop: the advised model, blended with one that also learns from the target's labels."""

import copy
import warnings
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from workbench.advice.advising import EncoderChoice, advise, choose_encoder
from workbench.aliases import Label
from workbench.corpora.domain import Domain
from workbench.features.problem import as_texts, encode_labels
from workbench.features.sentences import Encoder
from workbench.methods.base import Method, checksums
from workbench.methods.blend import Blend, log_probabilities
from workbench.methods.char_ngrams import CharNGrams
from workbench.methods.co_training import CoTraining
from workbench.methods.logistic import spread
from workbench.methods.pseudo_labels import balancing_weights
from workbench.methods.shares import bias_for_shares, none_ruled_out, predicted_shares

N_GROUPS = 40  # of similar texts
TARGET_WEIGHT = 10  # of a label in the target
SOURCE_WEIGHT = 1000  # of all the source's labels together, at most; one of them weighs a half at most
SHARPEN = 3  # the teacher is less sure than it is right, so its scores are scaled by this to estimate the class shares
HALF_WAY = 30  # with this many labels, the advised model and the learner have the same say
HALF_WAY_ALIKE = 3  # the same, if the advised model is of the learner's kind, and so knows little that it does not
ROUNDS = 2  # of self-training on the pool. The labels tell the class shares, so no rounds go into finding them
MOST_TAUGHT = 20  # classes; with more, self-training on the pool is slow and gains nothing
Reader = CharNGrams | CoTraining
Given = tuple[tuple[str, Label], ...]  # texts with their labels, in a form that a cache can hold


class Learner:
    """Reads the source and a `sample` of the target's pool once, and then fits a model for any set of labels."""

    def __init__(self, source: Domain, target: Domain, sample: list[str], encoder: Encoder | None, seed: int) -> None:
        self.source = source
        self.target = target
        self.encoder = encoder
        self.seed = seed
        self._offered = sample
        self.teacher = lru_cache(1)(self._teacher)
        self.model = lru_cache(1)(self._model)

    @cached_property
    def choice(self) -> EncoderChoice:
        return choose_encoder(self.source, self.target, self.encoder)

    @cached_property
    def sample(self) -> list[str]:
        """The texts that are read, and from which the next to label are chosen."""
        return self._offered[: (self.choice.method or CharNGrams()).max_pool]

    @cached_property
    def start(self) -> Method | None:
        """The advised model, or None if the source has too few classes for one."""
        if len(set(self.source.labels)) < 2:
            return None
        pool_only = replace(self.target, texts=[], labels=[])
        encoder = self.choice.method and self.choice.method.model  # asked again, the hub might answer otherwise
        with warnings.catch_warnings(action="ignore"):  # about methods that were tried and not chosen
            return advise(self.source, pool_only, encoder=encoder).model

    @cached_property
    def _start_scores(self) -> np.ndarray:
        assert self.start
        return log_probabilities(self.start, self.sample)

    @cached_property
    def _read(self) -> tuple[Reader, sparse.csr_array, sparse.csr_array]:
        reader = copy.copy(self.choice.method or CharNGrams()).set_params(random_state=self.seed)
        return reader, *reader.read(as_texts(self.source.texts), self.sample)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """For each `text` of the sample: its k-means `group`, that group's `size`, and the `distance` to its centre."""
        reader, _, pool = self._read
        features = reader.transform_rows(pool)
        vectors = normalize(randomized_svd(features, 30, n_iter=2, random_state=self.seed)[0])
        with warnings.catch_warnings(action="ignore"):  # texts that are alike may leave some groups empty
            distances = KMeans(min(N_GROUPS, len(vectors)), n_init=1, random_state=self.seed).fit_transform(vectors)
        group = distances.argmin(axis=1)
        sizes = np.bincount(group)[group]
        return pd.DataFrame({"text": self.sample, "group": group, "size": sizes, "distance": distances.min(axis=1)})

    def can_learn(self, labels: dict[str, Label]) -> bool:
        return len({*self.source.labels, *labels.values()}) > 1

    def _teacher(self, given: Given) -> tuple[Reader, np.ndarray]:
        """A classifier of the source and the `given` labels, and its scores of the sample."""
        labels = dict(given)
        reader, rows, pool = self._read
        model = copy.copy(reader)
        model.classes_, y = encode_labels([*self.source.labels, *labels.values()])
        n_source = len(self.source.texts)
        equal = np.full(len(model.classes_), 1 / len(model.classes_))
        source_weights = min(SOURCE_WEIGHT / max(n_source, 1), 0.5) * balancing_weights(y[:n_source], equal)
        target_weights = TARGET_WEIGHT * np.sqrt(balancing_weights(y[n_source:], equal))
        if labels:
            rows = sparse.vstack([rows, model.count(list(labels))], format="csr")
        return model, model.learn_labels(rows, y, np.append(source_weights, target_weights), pool, len(labels))

    def _model(self, given: Given) -> Method:
        """With no labels it is the advised model. The more there are, the less say that has."""
        labels = dict(given)
        if not self.can_learn(labels):
            raise ValueError("A model needs labels of two classes. Label some more texts first.")
        if not labels and self.start:
            return self.start
        teacher, scores = self.teacher(given)
        learner = copy.copy(teacher)
        pool = self._read[2]
        start = self.start if self.start and len(self.start.classes_) == len(learner.classes_) else None
        half_way = HALF_WAY_ALIKE if type(start) is type(learner) else HALF_WAY
        say = len(labels) / (len(labels) + half_way) if start else 1.0
        shares = softmax(SHARPEN * scores, axis=1).mean(axis=0)
        if start:
            shares = say * shares + (1 - say) * predicted_shares(self._start_scores)
        shares = none_ruled_out(shares)
        learner.set_params(rounds=ROUNDS if len(learner.classes_) <= MOST_TAUGHT else 0)
        learner.adapt(pool, scores, shares, self.seed)

        model: Method = learner
        if start:
            learned = np.log(softmax(learner.scores(pool), axis=1) + 1e-4)
            weights = [(1 - say) * spread(learned) / spread(self._start_scores), say]
            joint = weights[0] * self._start_scores + weights[1] * learned
            model = Blend.of([start, learner], weights, bias_for_shares(joint, shares))
        model.trained_on_ = checksums([*self.source.texts, *labels])
        return model
