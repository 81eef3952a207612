"""The processor time of a round of the label loop with 77 classes: ten labels, a new fit, and the next ten texts.

The task is made from reviews, which are dealt to the classes and given a word of their class. No encoder is used.
"""

import time

import numpy as np

import workbench as wb

N_CLASSES = 77
ROUNDS = 5


def task(name: str, size: int) -> tuple[list[str], list[str]]:
    reviews = wb.load_domain(name).unlabeled[:size]
    labels = [f"topic{row % N_CLASSES}" for row in range(len(reviews))]
    return [f"{review[:70]} {label}" for review, label in zip(reviews, labels, strict=True)], labels


def main() -> None:
    pool, hidden = task("kitchen", 3000)
    loop = wb.LabelLoop(wb.Domain("source", *task("books", 3000)), wb.Domain("target", [], [], pool), encoder=None)
    batch = loop.next(10)
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        loop.label({row: hidden[row] for row in batch.index})
        batch = loop.next(10)
        times.append(time.process_time() - started)
    print(f"A round takes {np.median(times):.1f} s")


if __name__ == "__main__":
    main()
