"""The label loop played against hidden labels: what choosing them is worth, and what the source is."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench import progress
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.labelling import audit
from workbench.labelling.loop import LabelLoop

BUDGETS = (0, 20, 50, 100, 300)
STRATEGIES = {  # (whether the loop chooses the texts, whether it has the source)
    "chosen, with the source": (True, True),
    "random, with the source": (False, True),
    "chosen, target only": (True, False),
    "random, target only": (False, False),
}


def play(loop: LabelLoop, answers: Sequence[Any], budgets: Sequence[int], chosen: bool = True) -> Iterator[int]:
    """Label in batches of ten, larger after the first hundred, and pause at each budget that the pool allows."""
    order, done = np.random.default_rng([loop.seed, 1]).permutation(len(answers)), 0
    for budget in (budget for budget in sorted(budgets) if budget <= len(answers)):
        while done < budget:
            size = min(10 if done < 100 else done // 3, budget - done)
            loop.label({row: answers[row] for row in (loop.next(size).index if chosen else order[done : done + size])})
            done += size
        yield budget


def simulate_labels(
    source: Domain,
    target: Domain,
    budgets: Sequence[int] = BUDGETS,
    seeds: Sequence[int] = (0, 1),
    answers: Sequence[Any] | None = None,
) -> pd.DataFrame:
    """Accuracy and macro-F1 on the target's labeled texts after each budget of labels, for each of four strategies.

    `answers` are the labels of `target.unlabeled`. Without them, half of the labeled texts serve as the pool.
    """
    name = f"{source.name} → {target.name}"
    if answers is None:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(first_copies(exact_groups(target.texts))))
        texts, labels, half = [target.texts[row] for row in rows], [target.labels[row] for row in rows], len(rows) // 2
        target, answers = Domain(target.name, texts[:half], labels[:half], texts[half:]), labels[half:]
    if len(target.texts) < 20 or len(answers) != len(target.unlabeled):
        raise ValueError(
            f"A simulation needs 40 labeled texts of {target.name}, or an answer for each text of its pool."
        )
    scores, runs = [], list(itertools.product(seeds, STRATEGIES.items()))

    @functools.lru_cache(2)
    def loop_for(seed: int, adapted: bool) -> LabelLoop:
        return LabelLoop(source if adapted else Domain("nothing", [], []), target, seed=seed)

    for done, (seed, (strategy, (chosen, adapted))) in enumerate(runs):
        progress.announce("Simulating labels", done, len(runs))
        while (loop := loop_for(seed, adapted)).undo():  # it has read the texts already
            pass
        for budget in play(loop, answers, budgets, chosen):
            if classes := loop.classes:
                predicted = loop.model.predict(target.texts).tolist() if classes[1:] else classes * len(target.texts)
                counts = audit.confusions(target.labels, predicted, list(dict.fromkeys(classes + target.labels)))
                scores.append((strategy, seed, budget, counts.trace() / counts.sum(), audit.macro_f1(counts)))
    table = pd.DataFrame(scores, columns=["strategy", "seed", "labels", "accuracy", "macro-F1"])
    table.attrs = {"pair": name, "about": f"Simulated labelling, {name}"}
    return table
