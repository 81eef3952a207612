"""Pivots: frequent in both domains, and chosen by a rule or listed by the user (Ziser & Reichart 2017, section 4).

A rule scores each column of a binary matrix of the labeled texts, as scikit-learn's SelectKBest expects:
`rule(features, labels)`. If it has arguments named `source`, `target` or `seed`, it also gets the same columns for the
two unlabeled pools, and the model's seed.
"""

import inspect
import itertools
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import xlogy

from workbench.aliases import Fields
from workbench.features.problem import Problem
from workbench.features.text import split_text

Pivots = Iterable[str] | Callable[..., Any] | str | None  # a list, a rule, a name in RULES, or the paper's rule


class TooFewPivots(ValueError, UserWarning):
    """The domains share fewer frequent n-grams than there are to be pivots."""


def class_counts(features: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """Features × classes: the documents of each class that hold each binary feature."""
    return features.T @ np.eye(y.max() + 1)[y]


def mutual_information(features: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Between each column and the label, in nats (Blitzer, Dredze & Pereira 2007)."""
    y = pd.factorize(labels)[0]
    present = class_counts(features, y)
    joint = np.stack([present, np.bincount(y) - present]) / len(y)  # present or not × features × classes
    independent = joint.sum(axis=2, keepdims=True) * joint.sum(axis=0)
    information = (xlogy(joint, joint) - xlogy(joint, independent)).sum(axis=(0, 2))
    return np.maximum(information, 0).round(12)  # rounded, so that equal scores tie


def frequency(
    features: sparse.csr_array, labels: np.ndarray, source: sparse.csr_array, target: sparse.csr_array
) -> np.ndarray:
    """The share of texts that hold it, in the domain that uses it less (Blitzer, McDonald & Pereira 2006)."""
    return np.minimum(source.mean(axis=0), target.mean(axis=0))


def domain_independence(
    features: sparse.csr_array, labels: np.ndarray, source: sparse.csr_array, target: sparse.csr_array
) -> np.ndarray:
    """The less it tells which domain a text is from, the better (after Pan, Ni, Sun, Yang & Chen 2010)."""
    domains = np.repeat([0, 1], [source.shape[0], target.shape[0]])
    return -mutual_information(sparse.vstack([source, target], format="csr"), domains)


def at_random(features: sparse.csr_array, labels: np.ndarray, seed: int) -> np.ndarray:
    """The control: any n-gram that is frequent in both domains."""
    return np.random.default_rng(seed).random(features.shape[1])


RULES: dict[str, Callable[..., np.ndarray]] = {
    "mutual-information": mutual_information,
    "frequency": frequency,
    "domain-independence": domain_independence,
    "random": at_random,
}


def candidates(problem: Problem, floor: int, rule: Pivots = None, seed: int = 0) -> list[str]:
    """The n-grams in at least `floor` documents of both domains, the highest score first."""
    if not callable(rule):
        if (rule or "mutual-information") not in RULES:
            raise ValueError(f"pivots must be a list of n-grams, a function or one of {tuple(RULES)}, not {rule!r}.")
        rule = RULES[str(rule or "mutual-information")]
    source = problem.source_ngrams
    target = problem.target_ngrams
    shared = sorted(set(source.frequent(floor)) & set(target.frequent(floor)))
    if not shared:
        return []
    asked = inspect.signature(rule).parameters
    extras: Fields = {}
    if "source" in asked:
        extras["source"] = source.binary(shared)
    if "target" in asked:
        extras["target"] = target.binary(shared)
    if "seed" in asked:
        extras["seed"] = seed
    labels = problem.y if problem.classes is None else problem.classes[problem.y]
    scores = rule(problem.labeled_ngrams.binary(shared), labels, **extras)
    scores = np.asarray(scores[0] if isinstance(scores, tuple) else scores, float).ravel()  # chi2 adds p-values
    if len(scores) != len(shared):
        raise ValueError(f"A pivot rule must score each of its {len(shared):,} columns, and this gave {len(scores):,}.")
    return [shared[column] for column in np.argsort(-scores, kind="stable")]  # NaN sorts last


def is_list(pivots: Pivots) -> TypeGuard[Iterable[str]]:
    return not (pivots is None or isinstance(pivots, str) or callable(pivots))


def listed(problem: Problem, names: Iterable[str]) -> list[str]:
    """The user's own pivots, in their order, spelled as the tokeniser spells them."""
    if isinstance(names, pd.DataFrame):  # such as some rows of `pivot_table`
        names = names.get("n-gram", names.iloc[:, 0])
    names = sorted(names) if isinstance(names, set | frozenset) else list(names)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f'Each pivot is a string, such as "very good", and {name!r} is not.')
    pools = {"source": problem.source_ngrams, "target": problem.target_ngrams}
    uses = pools["source"].frequency(names) + pools["target"].frequency(names)
    as_typed = {}  # by the tokeniser's spelling
    for name, n_uses in zip(names, uses, strict=True):
        spelling = name if n_uses else " ".join(split_text(name, problem.tokenizer))
        as_typed[spelling] = name

    counts = pd.DataFrame({side: pool.frequency(list(as_typed)) for side, pool in pools.items()}, list(as_typed))
    used = counts[counts.any(axis=1)]
    absent = f"{[name for pivot, name in as_typed.items() if pivot not in used.index]} (a pivot has one or two words)"
    if used.empty:
        raise ValueError(f"Neither domain's unlabeled text holds any of the listed pivots: {absent}.")
    if len(used) < len(counts):
        message = f"Left out of the pivots, since neither domain's unlabeled text holds them: {absent}."
        warnings.warn(message, stacklevel=2)
    for side in pools:
        lacking = [as_typed[pivot] for pivot in used.index[used[side] == 0]]
        if lacking:
            warnings.warn(f"The {side} never uses these pivots, so they link nothing: {lacking}.", stacklevel=2)
    return list(used.index)


def hold_a_pivot(names: Iterable[str], pivots: Iterable[str]) -> np.ndarray:
    """For each n-gram, whether it is a pivot or one of its words is.

    >>> hold_a_pivot(["great product", "easy to", "easy"], ["great", "easy to"]).tolist()
    [True, True, False]
    """
    wanted = set(pivots)
    return np.array([name in wanted or not wanted.isdisjoint(name.split(" ")) for name in names], bool)


def split_features(problem: Problem, model: Any, seed: int) -> tuple[list[str], list[str]]:
    """The pivots, by the model's `pivots`, `n_pivots` and `floor`, and the non-pivots.

    Those are all other n-grams in at least `floor` documents of their own domain.
    """
    frequent = {*problem.source_ngrams.frequent(model.floor), *problem.target_ngrams.frequent(model.floor)}
    if not is_list(model.pivots):
        ranked = candidates(problem, model.floor, model.pivots, seed)
        pivots = ranked[: model.n_pivots]
        if len(ranked) < model.n_pivots:
            shortage = (
                f"Only {len(ranked)} n-grams occur in at least {model.floor} documents of both domains, fewer than "
                f"the {model.n_pivots} pivots asked for."
            )
            pivots = ranked[: len(frequent) // 2]  # as many must be left to predict them from
            if not pivots or model.n_pivots != type(model).n_pivots:  # only the default gives way
                raise TooFewPivots(f"{shortage} Lower n_pivots or floor, or add unlabeled text.")
            warnings.warn(TooFewPivots(f"{shortage} Using {len(pivots)}."), stacklevel=2)
    else:
        pivots = listed(problem, model.pivots)
    others = sorted(frequent - set(pivots))
    if not getattr(model, "pivot_bigrams", True):
        others = list(itertools.compress(others, ~hold_a_pivot(others, pivots)))
    if not others:
        raise ValueError("Every frequent n-gram is a pivot, so nothing is left to predict them from. Use fewer pivots.")
    return pivots, others
