"""Exercises: the three methods that need only linear algebra."""

from collections.abc import Callable

import numpy as np

from workbench.course.checking import Exercise


def pivot_profiles(words: np.ndarray, pivots: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """Words × pivots: each pivot's mean surprise in the texts that hold the word.

    `words` is texts × words, and `pivots` texts × pivots, both of 0s and 1s. A pivot's surprise in a text is its 0 or
    1, minus its share among the texts of that domain.
    """
    usual = np.where(is_target[:, None], pivots[is_target].mean(axis=0), pivots[~is_target].mean(axis=0))
    return words.T @ (pivots - usual) / words.sum(axis=0)[:, None]


def _texts_of_two_domains(rng: np.random.Generator, n: int) -> tuple[np.ndarray, ...]:
    words = np.vstack([np.ones(3), rng.integers(2, size=(n + 2, 3))])
    return words, rng.integers(2, size=(n + 3, 2)).astype(float), np.arange(n + 3) >= 2


def scl_projection(weights: np.ndarray, dim: int) -> np.ndarray:
    """Non-pivots × dim: U·Σ for the `dim` largest singular values of `weights`, which is non-pivots × pivots."""
    u, singular_values, _ = np.linalg.svd(weights, full_matrices=False)
    return u[:, :dim] * singular_values[:dim]


def msda_weights(x: np.ndarray, noise: float) -> np.ndarray:
    """Features × features: the W = Q⁻¹P for which x̃ @ W is nearest to x, on average over all erasures x̃ of x.

    `x` is texts × features, and each entry is erased with probability `noise`. There is no bias and no ridge.
    """
    keep, scatter = 1 - noise, x.T @ x
    q = scatter * keep**2
    np.fill_diagonal(q, scatter.diagonal() * keep)
    return np.linalg.solve(q, scatter * keep)


def _unsigned(function: Callable, **case: object) -> dict[str, object]:
    result = function(*case.values())
    if np.ndim(result) != 2:
        return {"result": result}
    columns = np.asarray(result)
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return {"result": columns * np.sign(largest)}


EXERCISES = [
    Exercise(
        pivot_profiles,
        notebook="02",
        difficulty=2,
        minutes=10,
        examples=[(np.array([[1.0], [0.0], [1.0]]), np.array([[1.0], [0.0], [1.0]]), np.array([False, False, True]))],
        draw=_texts_of_two_domains,
        hints=[
            "`pivots[is_target].mean(axis=0)` is each pivot's share in the target. Subtract it from the target's rows.",
            "With `surprise` as texts × pivots, `words.T @ surprise` adds it up over each word's texts.",
        ],
        mistakes={
            "taking one share for both domains.": lambda words, pivots, _: (
                words.T @ (pivots - pivots.mean(axis=0)) / words.sum(axis=0)[:, None]
            ),
            "leaving the usual share in.": lambda words, pivots, _: words.T @ pivots / words.sum(axis=0)[:, None],
            "a sum, and not a mean.": lambda words, *rest: pivot_profiles(words, *rest) * words.sum(axis=0)[:, None],
        },
    ),
    Exercise(
        scl_projection,
        notebook="02",
        difficulty=2,
        minutes=10,
        examples=[(np.array([[3.0, 0.0], [0.0, 1.0], [4.0, 0.0]]), 1)],
        draw=lambda rng, n: (rng.normal(size=(n + 1, 3)).round(2), 2),
        hints=[
            "`u, s, vt = np.linalg.svd(weights, full_matrices=False)` gives the singular values largest first.",
            "Keep the first `dim` columns of `u`, and multiply each by its singular value.",
        ],
        mistakes={
            "returning U without Σ, so that weak directions count as much as strong ones.": lambda w, dim: (
                np.linalg.svd(w)[0][:, :dim]
            ),
            "taking V, which has a row for each pivot.": lambda w, dim: scl_projection(w.T, dim),
            "keeping every direction.": lambda w, dim: scl_projection(w, w.shape[1]),
            "centring the weights first, as PCA does.": lambda w, dim: scl_projection(w - w.mean(axis=0), dim),
        },
        observe=_unsigned,
        setting="A column's sign is free, so each is shown with its largest entry positive.",
    ),
    Exercise(
        msda_weights,
        notebook="07",
        difficulty=3,
        minutes=20,
        examples=[(np.array([[1.0, 1.0]]), 0.25), (np.array([[1.0, 1.0], [1.0, 0.0]]), 0.25)],
        draw=lambda rng, n: (np.vstack([np.ones(3), rng.integers(2, size=(n, 3))]), float(rng.choice([0.2, 0.4, 0.7]))),
        hints=[
            "Let S = xᵀx and q = 1 − noise. In P only one of the two factors can be erased, so P = q·S.",
            "In Q two different features must both survive, with chance q². A feature meets itself with chance q.",
            "Fill the diagonal with `np.fill_diagonal`, and finish with `np.linalg.solve(Q, P)`.",
        ],
        mistakes={
            "using q² on the diagonal too. A feature survives with itself with chance q.": lambda x, noise: (
                np.linalg.solve(x.T @ x * (1 - noise) ** 2, x.T @ x * (1 - noise))
            ),
            "taking `noise` for the chance to survive.": lambda x, noise: msda_weights(x, 1 - noise),
            "leaving the factor q out of P.": lambda x, noise: msda_weights(x, noise) / (1 - noise),
            "P·Q⁻¹, which is for texts as columns. Here they are rows.": lambda x, noise: msda_weights(x, noise).T,
        },
    ),
]
