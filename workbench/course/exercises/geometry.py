"""Exercises: which texts, and which words, stand near each other."""

import numpy as np

from workbench.course.checking import Exercise


def cosines(vectors: np.ndarray) -> np.ndarray:
    """Texts × texts: the cosine between each two rows. A row of zeros has cosine 0 with every row, itself included."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    unit = vectors / np.where(lengths > 0, lengths, 1)
    return unit @ unit.T


def cosine_rank(similarity: np.ndarray, i: int, j: int) -> float:
    """The rank of the pair (i, j) among all pairs of different texts. The most similar is 1; ties share their mean."""
    pairs = similarity[np.triu_indices(len(similarity), 1)]
    return float(np.sum(pairs > similarity[i, j]) + (np.sum(pairs == similarity[i, j]) + 1) / 2)


def nearest(distances: np.ndarray, k: int) -> np.ndarray:
    """Texts × k: the row numbers of each text's k nearest other texts, the nearest first."""
    to_others = np.where(np.eye(len(distances)), np.inf, distances)
    return np.argsort(to_others, axis=1)[:, :k]


def agreement(neighbours: np.ndarray, groups: np.ndarray) -> float:
    """The share of all neighbours that are in their own text's group. `neighbours` is what `nearest` returns."""
    return float(np.mean(groups[neighbours] == groups[:, None]))


def contexts(ids: list[int], k: int) -> list[list[int]]:
    """For each word, the k ids before it and the k after it, without the word itself. Past either end, use 0."""
    padded = [0] * k + ids + [0] * k
    return [padded[i : i + k] + padded[i + k + 1 : i + 2 * k + 1] for i in range(len(ids))]


def _symmetric(upper: list[float] | np.ndarray, n: int, diagonal: float) -> np.ndarray:
    matrix = np.zeros((n, n))
    matrix[np.triu_indices(n, 1)] = upper
    return matrix + matrix.T + diagonal * np.eye(n)


def _rank(values: np.ndarray, value: float) -> float:
    return float(np.sum(values > value) + (np.sum(values == value) + 1) / 2)


def _neighbours(rng: np.random.Generator, n: int) -> tuple[np.ndarray, int]:
    return _symmetric(1 + rng.permutation(n * (n - 1) // 2), n, 0), 1 + n // 3


EXERCISES = [
    Exercise(
        cosines,
        notebook="04",
        difficulty=1,
        minutes=5,
        examples=[(np.array(rows, float),) for rows in ([[3, 4]], [[3, 4], [1, 0]], [[1, 2], [0, 0]])],
        draw=lambda rng, n: (rng.choice([-2.0, -1.0, 1.0, 2.0, 3.0], (n, 3)),),
        hints=[
            "Divide each row by its length. The cosines are then one matrix product.",
            "`np.linalg.norm(vectors, axis=1, keepdims=True)` is a column of lengths. Replace a 0 by 1.",
        ],
        mistakes={
            "taking dot products without dividing by the lengths.": lambda v: v @ v.T,
            "dividing a row of zeros by its length.": lambda v: v @ v.T / np.outer(*[np.linalg.norm(v, axis=1)] * 2),
            "dividing by the length of the whole matrix: `axis=1` is missing.": lambda v: v @ v.T / np.sum(v**2),
            "the cosine distance, which is 1 minus the cosine.": lambda v: 1 - cosines(v),
            "comparing the columns, and not the rows.": lambda v: cosines(v.T),
        },
    ),
    Exercise(
        cosine_rank,
        notebook="04",
        difficulty=2,
        minutes=10,
        examples=[
            (_symmetric([0.9, 0.2, 0.5], 3, 1), 0, 1),
            (_symmetric([0.9, 0.2, 0.5], 3, 1), 2, 0),
            (_symmetric([0.5, 0.2, 0.5], 3, 1), 0, 1),
        ],
        draw=lambda rng, n: (
            _symmetric(rng.integers(-4, 5, n * (n - 1) // 2) / 5, n, 1),
            *rng.permutation(n)[:2].tolist(),
        ),
        hints=[
            "Each pair is once above the diagonal: `similarity[np.triu_indices(len(similarity), 1)]`.",
            "If a pairs are more similar and t are tied, this one included, it is a + (t + 1) / 2.",
        ],
        mistakes={
            "ranking from 0.": lambda s, i, j: cosine_rank(s, i, j) - 1,
            "ranking the least similar first.": lambda s, i, j: cosine_rank(-s, i, j),
            "counting each text paired with itself.": lambda s, i, j: _rank(s[np.triu_indices(len(s))], s[i, j]),
            "ranking the whole matrix, with each pair twice and the diagonal.": lambda s, i, j: _rank(s, s[i, j]),
            "giving tied pairs their best rank, and not their mean.": lambda s, i, j: (
                1 + np.sum(s[np.triu_indices(len(s), 1)] > s[i, j])
            ),
        },
    ),
    Exercise(
        nearest,
        notebook="05",
        difficulty=1,
        minutes=10,
        examples=[(_symmetric([1], 2, 0), 1), (_symmetric([3, 1, 2], 3, 0), 2), (_symmetric([0, 1, 2], 3, 0), 1)],
        draw=_neighbours,
        hints=[
            "`np.argsort(distances, axis=1)` orders every row, the nearest first.",
            "A text is at distance 0 from itself, but so is its copy. Set the diagonal to infinity before you sort.",
        ],
        mistakes={
            "counting a text as its own neighbour.": lambda d, k: np.argsort(d, axis=1)[:, :k],
            "dropping the first of each row. When a text has a copy, that may be the copy.": lambda d, k: np.argsort(
                d, axis=1
            )[:, 1 : k + 1],
            "taking the farthest.": lambda d, k: nearest(-d, k),
            "returning the distances, and not the row numbers.": lambda d, k: np.take_along_axis(d, nearest(d, k), 1),
        },
    ),
    Exercise(
        agreement,
        notebook="05",
        difficulty=1,
        minutes=5,
        examples=[(np.array([[1], [0], [1]]), np.array(["source", "source", "target"]))],
        draw=lambda rng, n: (nearest(*_neighbours(rng, n)), rng.choice(["source", "target"], n)),
        hints=[
            "`groups[neighbours]` has the shape of `neighbours`, and holds each neighbour's group.",
            "Compare it with the column `groups[:, None]`, and take the mean.",
        ],
        mistakes={
            "the share in another group.": lambda near, groups: 1 - agreement(near, groups),
            "looking at the nearest neighbour only.": lambda near, groups: agreement(near[:, :1], groups),
            "dividing by the number of texts, and not of neighbours.": lambda near, groups: (
                agreement(near, groups) * near.shape[1]
            ),
            "comparing with a row. Make `groups` a column: `groups[:, None]`.": lambda near, groups: np.mean(
                groups[near] == groups
            ),
        },
    ),
    Exercise(
        contexts,
        notebook="10",
        difficulty=2,
        minutes=10,
        examples=[([7], 1), ([7, 8], 1), ([7, 8, 7], 1), ([7, 8, 9], 2)],
        draw=lambda rng, n: (rng.integers(1, 10, n).tolist(), n // 3),
        hints=[
            "Pad first: `[0] * k + ids + [0] * k`. Word i is then at position i + k.",
            "Join two slices of length k, one that ends before that position and one that starts after it.",
        ],
        mistakes={
            "leaving the word in its own context, where the model would only copy it.": lambda ids, k: [
                [*around[:k], word, *around[k:]] for word, around in zip(ids, contexts(ids, k), strict=True)
            ],
            "not padding, so that the contexts at the ends are shorter.": lambda ids, k: [
                [word for word in around if word] for around in contexts(ids, k)
            ],
            "letting a negative index wrap round to the end of the text.": lambda ids, k: [
                [ids[j] if j < len(ids) else 0 for j in range(i - k, i + k + 1) if j != i] for i in range(len(ids))
            ],
        },
    ),
]
