"""Plans of experiments: which methods, on which pairs, over which grids, and which tables come of it."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from workbench.aliases import Fields
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.experiments.jobs import CONDITION, Job
from workbench.experiments.worker import Result

Names = tuple[str, str]  # of a source and a target
Grid = list[Fields]
Tables = dict[str, pd.DataFrame]


def grid(**options: Sequence[object]) -> Grid:
    return [dict(zip(options, values, strict=True)) for values in itertools.product(*options.values())]


@dataclass(frozen=True)
class Block:
    """Each method on each pair, fold and seed. A method without a grid keeps its defaults."""

    methods: Sequence[str]
    pairs: Sequence[Names]
    folds: Sequence[int | None] = (0,)
    seeds: Sequence[int] = (0,)
    grids: dict[str, Grid] = field(default_factory=dict)
    conditions: Fields = field(default_factory=dict)  # further fields of each Job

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


def parse_pair(pair: str | Names) -> Names:
    names = pair.replace("→", ":").replace("->", ":").split(":") if isinstance(pair, str) else list(pair)
    if len(names) != 2:
        raise ValueError(f"Write a pair as source:target, such as books:kitchen, not {pair!r}.")
    return names[0].strip(), names[1].strip()


def means(data: Tables) -> Tables:
    """The table that suits any run: each method's mean under each variant and condition."""
    scores = data["scores"]
    varied = [name for name in ["variant", *CONDITION, "target_labels"] if scores[name].nunique(dropna=False) > 1]
    groups = scores.groupby([*varied, "method"], dropna=False)
    return {"Means": groups.agg(accuracy=("accuracy", "mean"), auc=("auc", "mean"), fits=("auc", "size")).reset_index()}


@dataclass(frozen=True)
class Study:
    """`measure` takes what the scores leave out from the results, and `tables` arranges both. `load` gives a domain."""

    blocks: list[Block]
    tables: Callable[[Tables], Tables] = means
    measure: Callable[[list[Result]], Tables] = lambda results: {}
    load: Callable[[str], Domain] = load_domain

    def plan(
        self,
        methods: Sequence[str] | None = None,
        pairs: Sequence[str | Names] | None = None,
        folds: Sequence[int] | None = None,
        seeds: Sequence[int] | None = None,
    ) -> list[Job]:
        """Its jobs. Methods and pairs that it has select among its blocks; anything else given replaces its own."""

        def choose(wanted: Sequence[object] | None, own: Sequence[object], part: str) -> Sequence[Any]:
            known = [item for block in self.blocks for item in getattr(block, part)]
            return [item for item in wanted if item in own or item not in known] if wanted else own

        jobs = [
            job
            for block in self.blocks
            for job in replace(
                block,
                methods=choose(methods, block.methods, "methods"),
                pairs=choose([parse_pair(pair) for pair in pairs or []], block.pairs, "pairs"),
                folds=folds or block.folds,
                seeds=seeds or block.seeds,
            ).jobs()
        ]
        return list({repr(job): job for job in jobs}.values())
