"""Exercises: why a model answers as it does, and on which texts it gains."""

import numpy as np

from workbench.course.checking import Exercise


def effective_weights(direct: np.ndarray, encoder: np.ndarray, of_hidden: np.ndarray) -> np.ndarray:
    """What each n-gram adds to the classifier's score, in all.

    `direct` has the classifier's weight for each n-gram. `encoder` is n-grams × dim, so that h̃ = x @ encoder.
    `of_hidden` has the classifier's weight for each dimension of h̃.
    """
    return direct + encoder @ of_hidden


def slice_gains(slices: list[str], first_right: np.ndarray, second_right: np.ndarray) -> dict[str, float]:
    """For each slice: the first model's accuracy on its texts, minus the second's.

    `slices` names each text's slice. Each array is True for the texts that its model gets right.
    """
    gains = {}
    for name in set(slices):
        inside = np.array(slices) == name
        gains[name] = first_right[inside].mean() - second_right[inside].mean()
    return gains


def _counts(slices: list[str], first_right: np.ndarray, second_right: np.ndarray) -> dict[str, float]:
    gains = slice_gains(slices, first_right, second_right)
    return {name: gain * slices.count(name) for name, gain in gains.items()}


EXERCISES = [
    Exercise(
        effective_weights,
        notebook="03",
        difficulty=2,
        minutes=10,
        examples=[(np.array([0.5, 0.0]), np.array([[1.0, 2.0], [3.0, -1.0]]), np.array([0.5, 0.25]))],
        draw=lambda rng, n: tuple(rng.normal(size=shape).round(1) for shape in (n, (n, 2), 2)),
        hints=[
            "The score is `x @ direct + (x @ encoder) @ of_hidden`. Take x outside the brackets.",
            "`encoder @ of_hidden` has one number for each n-gram: what it adds by way of h̃.",
        ],
        mistakes={
            "leaving out the direct weight.": lambda direct, encoder, of_hidden: encoder @ of_hidden,
            "leaving out the path through h̃.": lambda direct, *rest: direct,
            "multiplying the two paths. Their scores are added.": lambda direct, encoder, of_hidden: (
                direct * (encoder @ of_hidden)
            ),
        },
    ),
    Exercise(
        slice_gains,
        notebook="03",
        difficulty=1,
        minutes=10,
        examples=[(["short", "short", "long"], np.array([True, True, False]), np.array([False, True, True]))],
        draw=lambda rng, n: (rng.choice(["short", "long"], n).tolist(), *(rng.random((2, n)) < 0.6)),
        hints=[
            "`np.array(slices) == name` is True for the texts of one slice.",
            "The mean of an array of True and False is the share that is True.",
        ],
        mistakes={
            "swapping the two models.": lambda slices, first, second: slice_gains(slices, second, first),
            "counting texts. Divide by the size of the slice.": _counts,
            "dividing by all the texts, and not by those of the slice.": lambda slices, *right: {
                name: count / len(slices) for name, count in _counts(slices, *right).items()
            },
        },
    ),
]
