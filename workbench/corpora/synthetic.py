"""Two made-up domains with a known answer: planted pivots, and planted synonyms that never meet."""

import numpy as np

from workbench.corpora.domain import Domain

CLASSES = ("negative", "positive")
# Each pivot is shared by both domains, and has one synonym that only novels use and one that only gadgets use.
PLANTED = {
    "negative": [
        ("awful", "plotless", "defective"),
        ("poor", "wordy", "flimsy"),
        ("boring", "predictable", "sluggish"),
        ("annoying", "preachy", "noisy"),
        ("waste", "unreadable", "overpriced"),
        ("worst", "derivative", "leaky"),
    ],
    "positive": [
        ("excellent", "gripping", "sturdy"),
        ("great", "moving", "reliable"),
        ("lovely", "lyrical", "sleek"),
        ("clever", "witty", "intuitive"),
        ("perfect", "unforgettable", "seamless"),
        ("best", "masterful", "powerful"),
    ],
}
NAMES = ("synthetic/novels", "synthetic/gadgets")


def draw(name: str, n_labeled: int, n_unlabeled: int, seed: int) -> tuple[Domain, list[str | None]]:
    """One synthetic domain, and the true classes of its pool."""
    side = NAMES.index(name)
    rng = np.random.default_rng([seed, side])
    fillers = [f"word{i}" for i in range(150)] + [f"{('novel', 'gadget')[side]}{i}" for i in range(60)]

    def document(label: str) -> str:
        phrases = list(rng.choice(fillers, rng.integers(6, 12)))
        for _ in range(3):
            tone = label if rng.random() < 0.92 else CLASSES[1 - CLASSES.index(label)]
            pivot, *synonyms = PLANTED[tone][rng.integers(len(PLANTED[tone]))]
            phrases.append(f"{synonyms[side]} {rng.choice(fillers)} {pivot}" if rng.random() < 0.3 else synonyms[side])
        return " ".join(rng.permutation(phrases))

    labels = [CLASSES[i % 2] for i in range(n_labeled)]
    hidden = [CLASSES[i] for i in rng.integers(2, size=n_unlabeled)]
    return Domain(name, list(map(document, labels)), labels, list(map(document, hidden))), list(hidden)


def synthetic_pair(n_labeled: int = 400, n_unlabeled: int = 1500, seed: int = 0) -> tuple[Domain, Domain]:
    """A source and a target in which most opinions are given in words that the other domain never uses."""
    source, target = (draw(name, n_labeled, n_unlabeled, seed)[0] for name in NAMES)
    return source, target
