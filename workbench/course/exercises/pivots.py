"""Exercises: features, and the choice of pivots."""

import numpy as np

from workbench.course.checking import Exercise

WORDS = ["good", "bad", "not", "very", "plot", "lid", "dull", "sharp", "great"]


def text_features(words: list[str]) -> set[str]:
    """A text's unigrams and bigrams. For ["not", "good"] they are {"not", "good", "not good"}."""
    return set(words) | {f"{first} {second}" for first, second in zip(words, words[1:], strict=False)}


def mutual_information(counts: np.ndarray) -> float:
    """In nats. Row 0 of `counts` is the texts without the feature, row 1 those with it; each column is a class."""
    joint = counts / counts.sum()
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
    seen = joint > 0  # 0 · log 0 counts as 0
    return float(np.sum(joint[seen] * np.log(joint[seen] / independent[seen])))


def choose_pivots(
    scores: dict[str, float], in_source: dict[str, int], in_target: dict[str, int], floor: int, n: int
) -> list[str]:
    """The `n` highest-scoring n-grams that are in at least `floor` texts of each domain, the best first.

    `in_source` and `in_target` count texts, and leave out the n-grams that the domain never uses.
    """
    shared = [name for name in scores if min(in_source.get(name, 0), in_target.get(name, 0)) >= floor]
    return sorted(shared, key=lambda name: -scores[name])[:n]


def one_sidedness(counts: np.ndarray) -> float:
    """Add 0.5 to every count. Take each class's log odds, ln(with / without). Return the largest minus the smallest."""
    log_odds = np.log((counts[1] + 0.5) / (counts[0] + 0.5))
    return float(log_odds.max() - log_odds.min())


def _terms(counts: np.ndarray) -> np.ndarray:
    joint = counts / counts.sum()
    return joint * np.log(joint / (joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)))


def _counts(rng: np.random.Generator, n: int) -> tuple[np.ndarray]:
    return (rng.integers(1, 3 * n, (2, 2 + n // 7)),)


def _candidates(rng: np.random.Generator, n: int) -> tuple:
    scores = dict(zip(WORDS, (rng.permutation(n) / 10 + 0.1).round(1).tolist(), strict=False))
    sides = [{name: int(rng.integers(1, 9)) for name in scores if rng.random() < 0.9} for _ in range(2)]
    return scores, *sides, 3, n // 2


TABLES = [
    (np.array(table),)
    for table in ([[3, 1], [1, 3]], [[1, 3], [3, 1]], [[2, 0], [0, 2]], [[2, 2], [1, 1]], [[3, 2], [0, 0]])
]

EXERCISES = [
    Exercise(
        text_features,
        notebook="00",
        difficulty=1,
        minutes=5,
        examples=[([],), (["good"],), (["not", "good"],), (["not", "very", "good"],)],
        draw=lambda rng, n: (rng.choice(WORDS, n).tolist(),),
        hints=["`zip(words, words[1:])` walks over the neighbouring pairs.", "`a | b` is the union of two sets."],
        mistakes={
            "leaving out the bigrams.": set,
            "leaving out the single words.": lambda words: text_features(words) - set(words),
            "keeping a bigram as a tuple. Join its words with a space.": lambda words: (
                set(words) | set(zip(words, words[1:], strict=False))
            ),
            "stepping by two. Bigrams overlap: every word but the last starts one.": lambda words: (
                set(words) | set(map(" ".join, zip(words[::2], words[1::2], strict=False)))
            ),
        },
    ),
    Exercise(
        mutual_information,
        notebook="01",
        difficulty=2,
        minutes=10,
        examples=TABLES,
        draw=_counts,
        hints=[
            "Divide the counts by their total: that is p(f, y). Its row sums are p(f), and its column sums p(y).",
            "Two loops, over the rows and the columns, will do. Skip each cell whose count is 0.",
        ],
        mistakes={
            "taking log₂, which gives bits. Nats need the natural logarithm.": lambda c: (
                mutual_information(c) / np.log(2)
            ),
            "summing over the texts with the feature only. Its absence is evidence too.": lambda c: np.nansum(
                _terms(c)[1]
            ),
            "taking the logarithm of an empty cell. 0 · log 0 counts as 0, so skip it.": lambda c: _terms(c).sum(),
            "weighting each term by its count, and not by its probability.": lambda c: mutual_information(c) * c.sum(),
            "turning the ratio upside down, or adding entropy's minus sign.": lambda c: -mutual_information(c),
            "stopping after two classes. There may be more.": lambda c: np.nansum(_terms(c)[:, :2]),
        },
    ),
    Exercise(
        choose_pivots,
        notebook="01",
        difficulty=1,
        minutes=10,
        examples=[
            ({"good": 0.1}, {"good": 2}, {"good": 2}, 2, 1),
            ({"plot": 0.3}, {"plot": 5}, {"plot": 1}, 2, 1),
            ({"lid": 0.3}, {"lid": 1}, {"lid": 5}, 2, 1),
            ({"good": 0.1, "plot": 0.3}, {"good": 3, "plot": 5}, {"good": 3}, 2, 1),
            ({"good": 0.1, "bad": 0.2}, {"good": 4, "bad": 3}, {"good": 4, "bad": 3}, 2, 2),
        ],
        draw=_candidates,
        hints=[
            "First filter, then sort, then cut. `in_target.get(name, 0)` is 0 for an n-gram that is not there.",
            "`sorted(names, key=scores.get, reverse=True)` puts the best first.",
        ],
        mistakes={
            "asking for more than `floor` texts. Reaching it is enough.": lambda s, a, b, floor, n: choose_pivots(
                s, a, b, floor + 1, n
            ),
            "looking at the source only. A pivot must be frequent in both domains.": lambda s, a, b, floor, n: (
                choose_pivots(s, a, a, floor, n)
            ),
            "accepting an n-gram that is frequent in either domain.": lambda s, a, b, floor, n: choose_pivots(
                s, either := {name: max(a.get(name, 0), b.get(name, 0)) for name in s}, either, floor, n
            ),
            "putting the lowest score first.": lambda s, *rest: choose_pivots({k: -v for k, v in s.items()}, *rest),
            "cutting to `n` before applying the floor, which leaves too few.": lambda s, a, b, floor, n: choose_pivots(
                {name: s[name] for name in sorted(s, key=s.get)[-n:]}, a, b, floor, n
            ),
            "looking up an n-gram that a domain never uses. Try `.get(name, 0)`.": lambda s, a, b, floor, n: (
                choose_pivots({name: s[name] for name in s if a[name] >= floor and b[name] >= floor}, a, b, floor, n)
            ),
        },
    ),
    Exercise(
        one_sidedness,
        notebook="01",
        difficulty=1,
        minutes=5,
        examples=TABLES,
        draw=_counts,
        hints=["`counts[1]` and `counts[0]` have a number for each class.", "`np.ptp` is the largest minus the least."],
        mistakes={
            "forgetting to add 0.5, which keeps an empty cell from giving infinity.": lambda c: one_sidedness(c - 0.5),
            "keeping the sign. A word that marks the first class is as one-sided.": lambda c: float(
                np.diff(np.log((c[1] + 0.5) / (c[0] + 0.5)))[0]
            ),
            "taking log₂, and not the natural logarithm.": lambda c: one_sidedness(c) / np.log(2),
            "dividing by all of a class's texts. Odds divide by those without the feature.": lambda c: np.ptp(
                np.log((c[1] + 0.5) / (c.sum(axis=0) + 1))
            ),
        },
    ),
]
