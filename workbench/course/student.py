"""The student's own functions at work on real texts, as models that every view takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional as F

from workbench import progress
from workbench.aliases import Matrix
from workbench.course.desk import answer
from workbench.features.pivots import class_counts, split_features
from workbench.features.problem import Problem
from workbench.methods.ae_scl import AESCL, AESCLSR, initial_weights
from workbench.methods.base import Method
from workbench.methods.baselines import Tfidf
from workbench.methods.training import batches, hold_out, seeded, weights_of
from workbench.pair.pair import Pair

EDGE = 1e-7  # r is kept this far from 0 and 1, where a plain logarithm is infinite


def your_pivots(pair: Pair, score: Callable, choose_pivots: Callable, floor: int = 10, n: int = 100) -> list[str]:
    """The pivots that your rule picks. `score` is any function of a table of counts, as `mutual_information` is."""
    score, choose_pivots = answer(score, choose_pivots)
    problem = pair.problem()
    names = problem.labeled_ngrams.frequent(3)
    present = class_counts(problem.labeled_ngrams.binary(names), problem.y).astype(int)
    tables = np.stack([np.bincount(problem.y) - present, present], axis=1)  # n-grams × without and with × classes
    distinct, which = np.unique(tables, axis=0, return_inverse=True)
    scores = np.array([float(score(table.copy())) for table in distinct]).round(12)[which.ravel()]
    in_source, in_target = (
        {name: count for name, count in zip(names, pool.frequency(names).tolist(), strict=True) if count}
        for pool in (problem.source_ngrams, problem.target_ngrams)
    )
    return list(choose_pivots(dict(zip(names, scores.tolist(), strict=True)), in_source, in_target, floor, n))


def _train(model: Any, problem: Problem, seed: int) -> None:
    """As `methods.ae_scl.fit_autoencoder`, with the same pivots, first weights and batches, but from their `parts`."""
    forward, pivot_loss, train_epoch, kept_epoch, *freeze = model.parts
    model.pivots_, model.non_pivots_ = split_features(problem, model, seed)
    x_np, x_p = problem.in_pools(model.non_pivots_), problem.in_pools(model.pivots_)
    vectors = model._frozen_decoder(problem, seed)
    layer = None if vectors is None else freeze[0](torch.tensor(vectors))
    with seeded(seed) as rng:
        training, validation = hold_out(np.repeat([0, 1], [len(problem.source), len(problem.target)]), 0.2, rng)
        dim = model.dim if vectors is None else vectors.shape[1]
        w = initial_weights(x_np.shape[1], x_p[training].mean(axis=0), dim, vectors)
        if layer is not None:
            layer.bias.data = w["decoder_bias"].data
            w["decoder"], w["decoder_bias"] = layer.weight, layer.bias

        def loss_of(rows: np.ndarray) -> torch.Tensor:
            batch: sparse.csr_array = x_np[rows]
            used = np.unique(batch.indices)  # x is dense, so it has only the columns that these texts use
            x, w_h = torch.tensor(batch[:, used].toarray()), F.embedding(torch.tensor(used), w["encoder"]).T
            r = forward(x, w_h, w["encoder_bias"], w["decoder"], w["decoder_bias"])[1]
            return pivot_loss(r.clamp(EDGE, 1 - EDGE), torch.tensor(x_p[rows].toarray()))

        optimizer = torch.optim.Adam(w.parameters(), lr=model.learning_rate, fused=True)
        model.history_, held_out = [], np.array_split(validation, -(-len(validation) // model.batch_size))
        for epoch in range(1, model.max_epochs + 1):
            loss = torch.as_tensor(train_epoch(batches(training, model.batch_size, rng), loss_of, optimizer)).item()
            with torch.no_grad():
                scores = {"training": loss, "validation": float(np.mean([loss_of(rows) for rows in held_out]))}
            model.history_.append({"epoch": epoch, **scores})
            progress.announce("Your encoder", epoch, model.max_epochs, **scores)
            if kept_epoch([row["validation"] for row in model.history_]) < epoch:
                break
            model.weights_ = weights_of(w)
    model._fit_classifier(problem, model.C, model.min_df)


class YourAESCL(AESCL):
    title = "Your AE-SCL"
    parts: tuple[Callable, ...] = ()
    _fit = _train


class YourAESCLSR(AESCLSR):
    title = "Your AE-SCL-SR"
    parts: tuple[Callable, ...] = ()
    _fit = _train


def your_autoencoder(
    forward: Callable,
    pivot_loss: Callable,
    train_epoch: Callable,
    kept_epoch: Callable,
    frozen_decoder: Callable | None = None,
    **parameters: Any,
) -> AESCL:
    """An AE-SCL that your functions will train or, with a `frozen_decoder`, an AE-SCL-SR. Give it to `pair.add`."""
    parts = answer(forward, pivot_loss, train_epoch, kept_epoch, *filter(None, [frozen_decoder]))
    return (YourAESCLSR if frozen_decoder else YourAESCL)(parts=tuple(parts), **parameters)


class YourSelfTraining(Method):
    """One round, with tf-idf as both teacher and student. At most `share` of the pool is kept."""

    title = "Your self-training"
    one_round: Any = None
    share: float = 0.6

    def _fit(self, problem: Problem, seed: int) -> None:
        def train(texts: list[str], labels: list[int]) -> Tfidf:
            return Tfidf().fit(texts, labels)

        keep = int(self.share * len(problem.target) / len(self.classes_))
        self.student_ = self.one_round(train, list(problem.texts), problem.y.tolist(), list(problem.target), keep)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        return self.student_.predict_proba(texts)

    def _represent(self, texts: list[str]) -> Matrix:
        return self.student_.transform(texts)


def your_self_training(self_training_round: Callable, share: float = 0.6) -> YourSelfTraining:
    """A model that your round will train. Give it to `pair.add`."""
    return YourSelfTraining(one_round=answer(self_training_round)[0], share=share)
