"""Named experiments: which methods, on which pairs, over which grids."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from workbench.cache import fingerprint
from workbench.corpora.public import REVIEW_DOMAINS
from workbench.experiments.folds import N_FOLDS
from workbench.experiments.jobs import CEILING, Job

Pair = tuple[str, str]
Grid = list[dict[str, Any]]

REVIEW_PAIRS = list(itertools.permutations(REVIEW_DOMAINS, 2))
BLOG_PAIRS = [(source, "blog") for source in REVIEW_DOMAINS]
RING = [("books", "kitchen"), ("kitchen", "dvd"), ("dvd", "electronics"), ("electronics", "books")]
PAPER_METHODS = ["no-da", "scl-mi", "msda", "msda-dan", "ae-scl", "ae-scl-sr"]

THESIS_METHODS = ["source-only", "dann", "aan", "deep-coral", "prediction-propagation"]
NATURAL_SHARES = {"amazon/books": 0.93, "amazon/movies-and-tv": 0.91, "amazon/clothing-shoes-and-jewelry": 0.86}
SHORT_PAIRS = [("amazon", "twitter"), ("twitter", "amazon"), ("ag", "yahoo"), ("yahoo", "ag")]
CATEGORY_PAIRS = list(itertools.permutations(NATURAL_SHARES, 2))
DEVELOPMENT_PAIR = ("amazon/toys-and-games", "amazon/beauty")
SHIFT_PAIR = ("amazon/books", "amazon/clothing-shoes-and-jewelry")
SHIFT_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)


def grid(**options: Sequence[Any]) -> Grid:
    return [dict(zip(options, values, strict=True)) for values in itertools.product(*options.values())]


@dataclass(frozen=True)
class Block:
    """Each method on each pair, fold and seed. A method without a grid keeps its defaults."""

    methods: Sequence[str]
    pairs: Sequence[Pair]
    folds: Sequence[int | None] = (0,)
    seeds: Sequence[int] = (0,)
    grids: dict[str, Grid] = field(default_factory=dict)
    conditions: dict[str, Any] = field(default_factory=dict)  # further fields of each Job

    def jobs(self) -> list[Job]:
        return [
            Job(method, *pair, fold, seed, grid=self.grids.get(method, [{}]), **self.conditions)
            for pair, fold, seed, method in itertools.product(self.pairs, self.folds, self.seeds, self.methods)
        ]


def variants(block: Block, settings: Grid) -> list[Block]:
    """The block once for each setting, which is scored on its own and not chosen among the others."""
    return [
        replace(
            block,
            grids={method: [block.grids.get(method, [{}])[0] | setting] for method in block.methods},
            conditions=block.conditions | {"variant": ", ".join(f"{name}={value}" for name, value in setting.items())},
        )
        for setting in settings
    ]


_TABLE_1 = Block(["tfidf", *PAPER_METHODS, CEILING], REVIEW_PAIRS + BLOG_PAIRS, range(N_FOLDS))
_AUTOENCODERS = ["ae-scl", "ae-scl-sr"]
_STANDARD = {
    **dict.fromkeys(_AUTOENCODERS, grid(n_pivots=[100, 300])),
    "scl-mi": grid(dim=[50, 100], scale=[5.0, 10.0]),
    "msda": grid(n_layers=[1, 3]),
    "msda-dan": grid(adaptation=[0.01, 0.1]),
}
_PAPER = {
    **dict.fromkeys(_AUTOENCODERS, grid(n_pivots=[100, 200, 300, 400, 500], dim=[100, 300, 500])),
    "scl-mi": grid(n_pivots=[1000], dim=[50, 100, 150], scale=[5.0, 10.0]),
    # The deepest stack first: the others then come from the cache.
    "msda": grid(n_reconstructed=[500, 1000, 2000, 5000, 10000], noise=[0.1, 0.2, 0.3, 0.4, 0.5], n_layers=[5, 3, 1]),
    "msda-dan": grid(adaptation=np.logspace(-2, 0, 9).round(4).tolist(), hidden=[50, 100, 200]),
}


def _tuned(max_length: int) -> dict[str, Grid]:
    """Each sequence model with the best of its three `_TUNING` settings."""
    return {
        "source-only": grid(max_length=[max_length], learning_rate=[1e-3]),
        "prediction-propagation": grid(max_length=[max_length], learning_rate=[2e-3]),
        "dann": grid(max_length=[max_length], adaptation=[1.0]),
        "aan": grid(max_length=[max_length], adaptation=[0.4]),
        "deep-coral": grid(max_length=[max_length], adaptation=[10_000.0]),
    }


# The short tasks have the thesis' limit of 30 tokens. The categories have too few reviews that short.
_THESIS = Block(["tfidf", *THESIS_METHODS], SHORT_PAIRS[:1], [None], range(3), _tuned(30))
_CATEGORIES = replace(_THESIS, pairs=CATEGORY_PAIRS, grids=_tuned(60))
_TUNING = {
    **dict.fromkeys(["source-only", "prediction-propagation"], grid(learning_rate=[1e-3, 2e-3, 5e-3])),
    "dann": grid(adaptation=[0.1, 0.3, 1.0]),
    "aan": grid(adaptation=[0.1, 0.4, 1.0]),
    "deep-coral": grid(adaptation=[1.0, 100.0, 10_000.0]),
}


def _pools(size: int, share: float) -> dict[str, Any]:
    return {"pool_size": size, "source_share": share, "target_share": share}


PRESETS: dict[str, list[Block]] = {
    "quick": [replace(_TABLE_1, pairs=RING[::2], folds=[0])],
    "standard": [replace(_TABLE_1, grids=_STANDARD)],
    "paper": [replace(_TABLE_1, grids=_PAPER)],
    "defaults": [Block(["no-da", "tfidf", *_AUTOENCODERS], REVIEW_PAIRS, range(N_FOLDS))],
    "sensitivity": variants(
        Block(_AUTOENCODERS, RING[::2]), grid(n_pivots=[25, 100, 300, 500]) + grid(dim=[25, 100, 300])
    ),
    "pool-size": [
        Block(["no-da", "tfidf", *_AUTOENCODERS, "self-training"], RING, conditions={"pool_size": size})
        for size in (250, 1000, 2000, 4000)
    ],
    "positive-pool": [Block(["msda", *_AUTOENCODERS], RING, conditions=_pools(3000, share)) for share in (0.5, 0.85)],
    # Bakker (2019)
    "thesis": [
        replace(_THESIS, pairs=SHORT_PAIRS),
        _CATEGORIES,
        *(
            replace(_CATEGORIES, pairs=[pair], conditions={"target_share": NATURAL_SHARES[pair[1]]})
            for pair in CATEGORY_PAIRS
        ),
    ],
    "thesis-ablations": variants(
        replace(_THESIS, methods=["prediction-propagation"]),
        [{"stop_gradient": True}, *grid(k=[1, 3, 5], global_dim=[0, 4, 8, 16])],
    ),
    "thesis-tuning": [
        block
        for method, settings in _TUNING.items()
        for block in variants(replace(_THESIS, methods=[method], pairs=[DEVELOPMENT_PAIR], seeds=[0]), settings)
    ],
    "label-shift": [
        replace(
            _CATEGORIES,
            methods=[*THESIS_METHODS, "ae-scl-sr"],
            pairs=[SHIFT_PAIR],
            conditions={"target_share": share, "pool_size": 1300},
        )
        for share in SHIFT_SHARES
    ],
    # Beyond the papers
    "beyond": [Block(["self-training", "pretrained", "pretrained-self-training"], REVIEW_PAIRS, range(N_FOLDS))],
    "small-pool": [
        Block(["no-da", "tfidf", "ae-scl-sr", "self-training"], REVIEW_PAIRS, conditions=_pools(2000, 0.85))
    ],
    "target-labels": [
        Block(["tfidf", "self-training"], RING[::2], conditions={"target_labels": count}) for count in (0, 50, 200, 800)
    ],
    "multi-source": [
        Block(["tfidf", "self-training"], [("+".join(s for s in REVIEW_DOMAINS if s != t), t) for t in REVIEW_DOMAINS])
    ],
}


def parse_pair(pair: str | Pair) -> Pair:
    names = pair.replace("→", ":").replace("->", ":").split(":") if isinstance(pair, str) else list(pair)
    if len(names) != 2:
        raise ValueError(f"Write a pair as source:target, such as books:kitchen, not {pair!r}.")
    return names[0].strip(), names[1].strip()


def plan(
    preset: str,
    methods: Sequence[str] | None = None,
    pairs: Sequence[str | Pair] | None = None,
    folds: Sequence[int] | None = None,
    seeds: Sequence[int] | None = None,
) -> list[Job]:
    """A preset's jobs. Pairs that it has select among its blocks; anything else given replaces its own."""
    if preset not in PRESETS:
        raise ValueError(f"There is no preset called {preset!r}. Choose from {', '.join(PRESETS)}.")
    blocks = PRESETS[preset]

    def choose(wanted: Sequence[Any] | None, own: Sequence[Any], part: str) -> Sequence[Any]:
        known = [item for block in blocks for item in getattr(block, part)]
        return [item for item in wanted if item in own or item not in known] if wanted else own

    jobs = [
        job
        for block in blocks
        for job in replace(
            block,
            methods=choose(methods, block.methods, "methods"),
            pairs=choose([parse_pair(pair) for pair in pairs or []], block.pairs, "pairs"),
            folds=folds or block.folds,
            seeds=seeds or block.seeds,
        ).jobs()
    ]
    return list({fingerprint(vars(job)): job for job in jobs}.values())
