"""The labels that some pool files give away. For simulations only: no method may import this module."""

from collections import Counter

import numpy as np

from workbench.corpora.catalogue import BUILT_IN, build


def labeled_pool(name: str) -> tuple[list[str], list[str]]:
    """Those texts of a built-in domain's pool whose labels are known, and the labels."""
    if name not in BUILT_IN:
        raise ValueError(f"The pool of {name} has no known labels. Choose a built-in domain for this simulation.")
    domain, labels = build(name)
    known = [(text, label) for text, label in zip(domain.unlabeled, labels, strict=True) if label is not None]
    return [text for text, _ in known], [label for _, label in known]


def resample_pool(name: str, share: float, size: int | None = None, seed: int = 0) -> list[str]:
    """`size` distinct pool texts, or as many as there can be, of which `share` are positive (the last class)."""
    texts, labels = labeled_pool(name)
    counts = Counter(labels)
    if len(counts) != 2 or not 0 < share < 1:
        raise ValueError(f"Resampling needs a share between 0 and 1 and a pool with known labels; {name} has {counts}.")
    wanted = dict(zip(sorted(counts), (1 - share, share), strict=True))
    most = int(min(counts[label] / part for label, part in wanted.items()))
    rng = np.random.default_rng(seed)
    rows = [
        rng.permutation(np.flatnonzero(np.array(labels) == label))[: round(part * min(size or most, most))]
        for label, part in wanted.items()
    ]
    return [texts[row] for row in rng.permutation(np.concatenate(rows))]
