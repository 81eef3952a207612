"""Exercises: two ways to make the domains' features alike."""

from collections.abc import Callable

from torch import Tensor

from workbench.course.checking import Exercise
from workbench.course.exercises.autoencoder import NO_GRADIENT, gradient, tensor


def reverse_gradient(features: Tensor, strength: float) -> Tensor:
    """The same values as `features`. But a gradient that comes back through them is multiplied by −strength."""
    return features.detach() - strength * (features - features.detach())


def coral_loss(source: Tensor, target: Tensor) -> Tensor:
    """‖C_s − C_t‖²_F / 4d², where each C is the covariance, over n − 1, of a batch of texts × d features."""
    difference = source.T.cov() - target.T.cov()
    return difference.square().sum() / (4 * source.shape[1] ** 2)


def _both_ways(function: Callable, features: Tensor, strength: float) -> dict[str, object]:
    output = function(features.requires_grad_(), strength)
    squares = output**2 if isinstance(output, Tensor) else None
    return {"output": output, "gradient of Σ output² for the features": gradient(squares, features)[0]}


def _loss(function: Callable, source: Tensor, target: Tensor) -> dict[str, object]:
    loss = function(source.requires_grad_(), target.requires_grad_())
    reached = [
        name
        for name, found in zip(("source", "target"), gradient(loss, source, target), strict=True)
        if found is not None
    ]
    return {"loss": loss, "what its gradient reaches": reached}


def _with(covariance: Callable[[Tensor], Tensor]) -> Callable:
    return lambda s, t: (covariance(s) - covariance(t)).square().sum() / (4 * s.shape[1] ** 2)


EXERCISES = [
    Exercise(
        reverse_gradient,
        notebook="09",
        difficulty=3,
        minutes=15,
        examples=[(tensor([3]), 1.0), (tensor([3]), 0.5), (tensor([3]), 0.0)],
        draw=lambda rng, n: (tensor(rng.normal(size=(n, 2))), round(rng.uniform(0.1, 2), 1)),
        hints=[
            "`features.detach()` has the features' values and no gradient.",
            "`features - features.detach()` is 0, and has their gradient. Combine the two.",
            "Or write a `torch.autograd.Function` whose `backward` returns −strength times the gradient.",
        ],
        mistakes={
            "changing the values too. Only the way back may change.": lambda f, strength: -strength * f,
            "leaving the gradient as it is.": lambda f, strength: f,
            "scaling the gradient without reversing it.": lambda f, strength: reverse_gradient(f, -strength),
            "ignoring `strength`.": lambda f, strength: reverse_gradient(f, 1.0),
            "stopping the gradient, and not reversing it.": lambda f, strength: f.detach(),
        },
        observe=_both_ways,
    ),
    Exercise(
        coral_loss,
        notebook="09",
        difficulty=2,
        minutes=15,
        examples=[(tensor([[0, 0], [2, 4]]), tensor([[1, 1], [1, 3]]))],
        draw=lambda rng, n: (tensor(rng.integers(-3, 6, (n, 3))), tensor(rng.integers(-2, 3, (n + 2, 3)))),
        hints=[
            "Subtract each column's mean. For the centred batch x, the covariance is `x.T @ x / (len(x) - 1)`.",
            "The squared Frobenius norm is the sum of the squared entries. The batches may differ in length.",
        ],
        mistakes={
            "dividing the covariances by n, and not by n − 1.": _with(lambda x: x.T.cov(correction=0)),
            "not subtracting the means.": _with(lambda x: x.T @ x / (len(x) - 1)),
            "covariances between texts: `torch.cov` wants the features as rows.": _with(lambda x: x.cov()),
            "leaving out the 4 of 4d².": lambda s, t: coral_loss(s, t) * 4,
            "not squaring the norm.": lambda s, t: coral_loss(s, t).sqrt() / (2 * s.shape[1]),
            NO_GRADIENT: lambda s, t: coral_loss(s, t).item(),
        },
        observe=_loss,
    ),
]
