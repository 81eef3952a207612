"""AE-SCL on books → kitchen, from raw text to accuracy, beside the paper's recipe taken literally.

The literal recipe takes about five minutes an epoch. `--lazy` takes the same SGD steps on sparse rows: it gives
the recipe's losses, stopping epoch and accuracy in minutes, but not its time.
"""

import sys
from typing import Any

import numpy as np
from measure import cold

import workbench as wb

RATE, MOMENTUM, DECAY = 0.1, 0.9, 1e-5


def ours(texts: list[str], labels: list[str], source: list[str], target: wb.Domain) -> float:
    return wb.AESCL().fit(texts, labels, source, target.unlabeled).score(target.texts, target.labels)


def lazy_epoch(network: Any, velocities: list[np.ndarray], inputs: Any, wanted: np.ndarray, rows: list[int]) -> None:
    """A feature's weights only decay and coast while it is absent, so those steps are taken at once when it returns."""
    first, *rest = (parameter.detach().numpy() for parameter in network.parameters())
    encoder, powers = np.stack([first.T, velocities[0].T], axis=1), [np.eye(2)]  # features × (weight, velocity) × dim
    for _ in rows:
        powers.append(np.array([[1 - RATE * DECAY, -RATE * MOMENTUM], [DECAY, MOMENTUM]]) @ powers[-1])
    coast, done = np.array(powers, np.float32), np.zeros(len(encoder), int)
    for step, row in enumerate(rows):
        present = inputs.indices[inputs.indptr[row] : inputs.indptr[row + 1]]
        state = coast[step - done[present]] @ encoder[present]
        h = 1 / (1 + np.exp(-state[:, 0].sum(axis=0) - rest[0]))
        error = (1 / (1 + np.exp(-rest[1] @ h - rest[2])) - wanted[row]) / wanted.shape[1]
        back = error @ rest[1] * h * (1 - h)
        gradients = [back, back, np.outer(error, h), error]
        for weights, velocity, gradient in zip(
            [state[:, 0], *rest], [state[:, 1], *velocities[1:]], gradients, strict=True
        ):
            velocity[:] = MOMENTUM * velocity + gradient + DECAY * weights
            weights -= RATE * velocity
        encoder[present], done[present] = state, step + 1
    first.T[:], velocities[0].T[:] = (coast[len(rows) - done] @ encoder).swapaxes(0, 1)


def literal(texts: list[str], labels: list[str], source: list[str], target: wb.Domain, lazy: bool) -> float:
    """Dense matrices, one document a step, SGD with momentum, until the validation loss first rises."""
    import torch
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.feature_selection import mutual_info_classif
    from sklearn.linear_model import LogisticRegression

    def vectorizer(**options: object) -> CountVectorizer:
        return CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+", binary=True, dtype=np.float32, **options)

    def dense(documents: list[str], names: list[str]) -> torch.Tensor:
        return torch.from_numpy(vectorizer(vocabulary=names).transform(documents).toarray())

    in_source, in_target = (set(vectorizer(min_df=10).fit(pool).vocabulary_) for pool in (source, target.unlabeled))
    shared = sorted(in_source & in_target)
    information = mutual_info_classif(dense(texts, shared).numpy().astype(int), labels, discrete_features=True)
    pivots = [shared[i] for i in np.argsort(-information)[:100]]
    others, pool = sorted((in_source | in_target) - set(pivots)), source + target.unlabeled
    inputs, wanted = vectorizer(vocabulary=others).transform(pool) if lazy else dense(pool, others), dense(pool, pivots)

    torch.manual_seed(0)
    held = torch.rand(len(pool)) < 0.2
    network = torch.nn.Sequential(torch.nn.Linear(len(others), 100), torch.nn.Sigmoid(), torch.nn.Linear(100, 100))
    optimizer = torch.optim.SGD(network.parameters(), lr=RATE, momentum=MOMENTUM, weight_decay=DECAY)
    velocities = [np.zeros(parameter.shape, np.float32) for parameter in network.parameters()]
    loss, best, rows = torch.nn.BCEWithLogitsLoss(), np.inf, (~held).nonzero()[:, 0]
    held_inputs = torch.from_numpy(inputs[held.numpy()].toarray()) if lazy else inputs[held]
    while True:
        order = rows[torch.randperm(len(rows))].tolist()
        if lazy:
            lazy_epoch(network, velocities, inputs, wanted.numpy(), order)
        for row in [] if lazy else order:
            optimizer.zero_grad()
            loss(network(inputs[row]), wanted[row]).backward()
            optimizer.step()
        with torch.no_grad():
            validation = loss(network(held_inputs), wanted[held]).item()
        print(f"literal: validation loss {validation:.4f}", flush=True)
        if validation >= best:
            break
        best, encoder = validation, network[0].weight.detach().clone()

    original = sorted(vectorizer(min_df=5).fit(texts).vocabulary_)

    def features(documents: list[str]) -> np.ndarray:
        return torch.cat([dense(documents, original), dense(documents, others) @ encoder.T], dim=1).numpy()

    classifier = LogisticRegression(C=0.1, max_iter=1000).fit(features(texts), labels)
    return classifier.score(features(target.texts), target.labels)


if __name__ == "__main__":
    pair = wb.Pair("books", "kitchen")
    arguments = (*pair.training, pair.source.unlabeled, pair.target)
    if "--lazy" in sys.argv:
        print("the literal recipe's accuracy:", cold(literal, *arguments, True)["result"])
    else:
        print("workbench:", fast := cold(ours, *arguments), flush=True)
        print("literal:", slow := cold(literal, *arguments, False))
        print(f"{slow['seconds'] / fast['seconds']:.0f} times faster")
