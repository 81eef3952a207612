"""Are these good pivots? Other lists tried, other rules, other folds, and what the target's labels say of them."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from workbench.analysis.significance import bootstrap_means
from workbench.analysis.word_space import word_step
from workbench.features.folds import N_FOLDS
from workbench.features.ngrams import ngrams
from workbench.features.pivots import RULES, candidates, split_features
from workbench.features.problem import label_array
from workbench.methods import estimators
from workbench.methods.base import tokenizer_of
from workbench.pair.models import NamedModel
from workbench.pair.pair import Pair

LOOKS_AT_ANSWERS = "Uses the target's labels: for analysis only"
FALSE_DISCOVERIES = 0.05
VERDICTS = ("no clear change", "differs", "flips")


def with_pivots(pair: Pair, model: Any, **parameters: Any) -> NamedModel:
    fitted = pair.models.get(model, **parameters)
    fitted = replace(fitted, model=estimators.chosen(fitted.model))
    if not hasattr(fitted.model, "pivots_"):
        if hasattr(step := word_step(fitted.model)[0], "pivots_"):
            raise ValueError(
                f"{fitted.title} is a pipeline. To work on its pivots, add its {estimators.title(step)} alone."
            )
        raise ValueError(f"{fitted.title} has no pivots. AE-SCL, AE-SCL-SR and SCL-MI have them.")
    return fitted


def _about(pair: Pair, fitted: NamedModel, table: pd.DataFrame, what: str, note: str = "") -> pd.DataFrame:
    caption = pair.about(table, what, fitted).attrs["about"] + f". {note}" * bool(note)
    table.attrs |= {"about": caption, "model": fitted.title, "note": note}
    return table


def _seed(model: Any) -> int:
    return seed if isinstance(seed := getattr(model, "random_state", 0), int) else 0


def by_rule(pair: Pair, model: Any, rule: str, n_pivots: int) -> list[str]:
    """The pivots that one of `RULES` would pick, with a fitted model's tokeniser, floor and seed."""
    return candidates(pair.problem(tokenizer_of(model)), getattr(model, "floor", 10), rule, _seed(model))[:n_pivots]


def try_pivots(
    pair: Pair, lists: Mapping[str, Sequence[str]], model: Any = "ae-scl", **parameters: Any
) -> pd.DataFrame:
    """The model trained with each list of pivots: its accuracy, and its change from the first list.

    The 95% intervals are Wilson's and, for the change, a paired bootstrap over the texts. They leave out the seed.
    """
    tests = {"source": pair.development, "target": (pair.target.texts, pair.target.labels)}
    first: dict[str, Any] = {}
    rows, base = [], with_pivots(pair, model, **parameters)
    if "pivots" not in base.model.get_params():
        raise ValueError(f"{base.title} cannot be given other pivots: it has no parameter `pivots`.")
    for name, pivots in lists.items():
        if not len(pivots):
            raise ValueError(f"The list “{name}” is empty. A model needs at least one pivot.")
        fitted = base if list(pivots) == list(base.model.pivots_) else pair.models.get(base.model, pivots=list(pivots))
        for side, (texts, labels) in tests.items():
            if texts:
                right = (fitted.predict(texts) == label_array(labels)).astype(int)
                interval = stats.binomtest(right.sum(), len(right)).proportion_ci(method="wilson")
                change = right - first.setdefault(side, right)
                moved = change.mean(), *np.quantile(bootstrap_means(change), [0.025, 0.975])
                rows.append((name, len(fitted.model.pivots_), side, right.mean(), *interval, *moved))
    columns = ["list", "pivots", "tested on", "accuracy", "low", "high", "change", "change low", "change high"]
    return _about(pair, base, pd.DataFrame(rows, columns=columns), "Accuracy by list of pivots")


def _log_odds(held: Any, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log odds ratio between holding each n-gram and being of its class, and its variance. Both: texts × n."""
    held = held.toarray() > 0
    cells = np.array([(a & b).sum(axis=0) for a in (held, ~held) for b in (members, ~members)]) + 0.5
    return np.log(cells[0] * cells[3] / (cells[1] * cells[2])), (1 / cells).sum(axis=0)


def pivot_polarity(pair: Pair, model: Any = "ae-scl", **parameters: Any) -> pd.DataFrame:
    """Each pivot's log₂ odds ratio for a class in the source and in the target, the surest difference first.

    This reads the target's labels, so it explains a result and must never choose pivots. The class is the last of
    two, or else the one that the pivot leans to in the source. A pivot "differs" at a false discovery rate of 5%,
    and "flips" if its sign changes too.
    """
    answers, fitted = pair.answers, with_pivots(pair, model, **parameters)
    names, tokenizer, classes = fitted.model.pivots_, fitted.tokenizer, fitted.model.classes_
    held = pair.problem(tokenizer).labeled_ngrams.binary(names), ngrams(pair.target.texts, tokenizer).binary(names)
    sides = zip(held, (label_array(pair.training[1]), answers), strict=True)
    # sides × classes × (log odds, variance) × pivots
    odds = np.array([[_log_odds(x, np.array([[a == c] for a in labels])) for c in classes] for x, labels in sides])
    chosen = odds[0, :, 0].argmax(axis=0) if len(classes) > 2 else np.ones(len(names), int)
    (source, source_variance), (target, target_variance) = odds[:, chosen, :, np.arange(len(names))].transpose(1, 2, 0)
    z = (target - source) / np.sqrt(source_variance + target_variance)
    q = stats.false_discovery_control(2 * stats.norm.sf(abs(z)))
    table = pd.DataFrame({"n-gram": names, "class": list(map(str, classes[chosen]))})
    table["source polarity"], table["target polarity"] = source / np.log(2), target / np.log(2)
    table["verdict"] = np.array(VERDICTS)[(q <= FALSE_DISCOVERIES) * (1 + (source * target < 0))]
    table["q"], table["source texts"], table["target texts"] = q, *(x.sum(axis=0).astype(int) for x in held)
    table = table.iloc[np.argsort(-abs(z), kind="stable")].reset_index(drop=True)
    return _about(pair, fitted, table, "The polarity of the pivots", LOOKS_AT_ANSWERS)


def rule_overlap(pair: Pair, model: Any = "ae-scl", **parameters: Any) -> pd.DataFrame:
    """How many pivots each two rules share, when each picks as many as the model has. Its own list is among them."""
    fitted = with_pivots(pair, model, **parameters)
    own = list(fitted.model.pivots_)
    lists = {rule: by_rule(pair, fitted.model, rule, len(own)) for rule in RULES}
    if own not in lists.values():
        lists = {f"{fitted.title}'s own": own} | lists
    rows = [(a, b, [name for name in lists[a] if name in lists[b]]) for a, b in itertools.combinations(lists, 2)]
    table = pd.DataFrame(
        [(a, b, len(shared), ", ".join(shared)) for a, b, shared in rows],
        columns=["rule", "other", "shared", "n-grams"],
    )
    return _about(pair, fitted, table, "Rules for the pivots", f"Each rule picks {len(own):,}")


def pivot_stability(pair: Pair, model: Any = "ae-scl", **parameters: Any) -> pd.DataFrame:
    """Every n-gram that the model's rule picks on some fold of the source: on how many, and its best and worst rank."""
    fitted = with_pivots(pair, model, **parameters)

    def pick(fold: Pair) -> list[str]:
        with warnings.catch_warnings(action="ignore"):  # the fit has already said them
            return split_features(fold.problem(fitted.tokenizer), fitted.model, _seed(fitted.model))[0]

    if not {"pivots", "n_pivots", "floor"} <= set(fitted.model.get_params()) or pick(pair) != list(
        fitted.model.pivots_
    ):
        raise ValueError(
            f"The pivots of {fitted.title} are not those that its `pivots`, `n_pivots` and `floor` pick on {pair}, "
            "so they cannot be picked again on other folds."
        )
    lists = [pick(Pair(pair.source, pair.target, fold)) for fold in range(N_FOLDS)]
    ranks = [pd.Series(range(1, len(picked) + 1), picked) for picked in lists]
    table = pd.concat(ranks).groupby(level=0).agg(**{"folds": "size", "best rank": "min", "worst rank": "max"})
    table = table.sort_values(["folds", "worst rank"], ascending=[False, True]).rename_axis("n-gram").reset_index()
    table["in this model"] = table["n-gram"].isin(fitted.model.pivots_)
    always = (table.folds[table["in this model"]] == N_FOLDS).sum()
    note = f"{always:,} of its {len(fitted.model.pivots_):,} pivots are picked on all {N_FOLDS} folds"
    if not (fitted.model.pivots is None or isinstance(fitted.model.pivots, str) or callable(fitted.model.pivots)):
        note = "Its pivots are a given list, which no fold changes"
    return _about(pair, fitted, table, "The stability of the pivots", note)
