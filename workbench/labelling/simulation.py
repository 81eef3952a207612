"""The label loop played against hidden labels: what choosing them is worth, and what the source is."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from workbench import progress
from workbench.aliases import Label
from workbench.corpora.domain import Domain
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.features.folds import take
from workbench.features.sentences import Encoder
from workbench.labelling import audit
from workbench.labelling.loop import LabelLoop

BUDGETS = (0, 20, 50, 100, 300)
STRATEGIES = {  # (whether the loop chooses the texts, whether it has the source)
    "chosen, with the source": (True, True),
    "random, with the source": (False, True),
    "chosen, target only": (True, False),
    "random, target only": (False, False),
}


def play(loop: LabelLoop, answers: Sequence[Label], budgets: Sequence[int], chosen: bool = True) -> Iterator[int]:
    """Label in batches of ten, larger after the first hundred, and pause at each budget that the pool allows."""
    order = np.random.default_rng([loop.seed, 1]).permutation(len(answers))
    done = 0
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
    answers: Sequence[Label] | None = None,
    *,
    encoder: Encoder | None = "auto",
) -> pd.DataFrame:
    """Accuracy and macro-F1 on the target's labeled texts after each budget of labels, for each of four strategies.

    Parameters
    ----------
    source, target : Domain
    budgets, seeds : lists of int
    answers : list, optional
        The labels of `target.unlabeled`. Without them, half of the labeled texts serve as the pool.
    encoder : optional
        As in `advise`.

    Returns
    -------
    DataFrame
        `strategy`, `seed`, the number of `labels`, `accuracy` and `macro-F1`.
    """
    name = f"{source.name} → {target.name}"
    if answers is None:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(first_copies(exact_groups(target.texts))))
        test_rows, pool_rows = np.split(rows, [len(rows) // 2])
        pool, answers = take(target, pool_rows)
        target = Domain(target.name, *take(target, test_rows), pool)
    if len(target.texts) < 20 or len(answers) != len(target.unlabeled):
        raise ValueError(
            f"A simulation needs 40 labeled texts of {target.name}, or an answer for each text of its pool."
        )
    scores = []
    runs = list(itertools.product(seeds, STRATEGIES.items()))

    @functools.lru_cache(2)
    def loop_for(seed: int, adapted: bool) -> LabelLoop:
        return LabelLoop(source if adapted else Domain("nothing", [], []), target, seed=seed, encoder=encoder)

    for done, (seed, (strategy, (chosen, adapted))) in enumerate(runs):
        progress.announce("Simulating labels", done, len(runs))
        loop = loop_for(seed, adapted)
        while loop.undo():  # it has read the texts already
            pass
        for budget in play(loop, answers, budgets, chosen):
            classes = loop.classes
            if classes:
                predicted = loop.model.predict(target.texts).tolist() if classes[1:] else classes * len(target.texts)
                counts = audit.confusions(target.labels, predicted, list(dict.fromkeys(classes + target.labels)))
                scores.append((strategy, seed, budget, counts.trace() / counts.sum(), audit.macro_f1(counts)))
    table = pd.DataFrame(scores, columns=["strategy", "seed", "labels", "accuracy", "macro-F1"])
    table.attrs = {"pair": name, "about": f"Simulated labelling, {name}"}
    return table
