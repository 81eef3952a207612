"""Are these good pivots? Other lists tried, other rules, other folds, and what the target's labels say of them."""

import itertools
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.base import clone

from workbench.aliases import Classifier
from workbench.analysis.significance import accuracy_interval, paired_difference
from workbench.analysis.vocabulary import as_written, log_rates
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.features.folds import N_FOLDS
from workbench.features.ngrams import ngrams
from workbench.features.pivots import RULES, candidates, is_list, split_features
from workbench.features.problem import encode_labels, label_array
from workbench.methods import estimators
from workbench.methods.base import tokenizer_of
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held

LOOKS_AT_ANSWERS = "Uses the target's labels: for analysis only"
FALSE_DISCOVERIES = 0.05


def _seed(model: Classifier) -> int:
    seed = getattr(model, "random_state", 0)
    return seed if isinstance(seed, int) else 0


def by_rule(pair: Pair, model: Classifier, rule: str, n_pivots: int) -> list[str]:
    """The pivots that one of `RULES` would pick, with a fitted model's tokeniser, floor and seed."""
    return candidates(pair.problem(tokenizer_of(model)), getattr(model, "floor", 10), rule, _seed(model))[:n_pivots]


def with_list(named: NamedModel, pivots: Sequence[str]) -> Classifier:
    """An unfitted copy with other pivots, wherever in it they are. A search stays as it chose."""
    model = estimators.chosen(named.model)
    settings = model.get_params()
    path = next((f"{name}__pivots" for name, value in settings.items() if value is named.part), "pivots")
    if path not in settings:
        raise ValueError(f"{named.title} cannot be given other pivots: it has no parameter `pivots`.")
    return clone(model).set_params(**{path: list(pivots)})


def try_pivots(
    pair: Pair, lists: Mapping[str, Sequence[str]], model: ModelLike = "ae-scl", **parameters: object
) -> pd.DataFrame:
    """The model trained with each list of pivots: its accuracy, and its change from the first list.

    Parameters
    ----------
    pair : Pair
    lists : dict
        Lists of pivots, by the names to show.
    model : str or estimator
        It must have a parameter `pivots`. Further keywords change its other settings.

    Returns
    -------
    DataFrame
        `list`, its number of `pivots`, `tested on` (source or target), `accuracy` from `low` to `high`, and the paired
        `change` from `change low` to `change high`. The 95% intervals cover the choice of texts, and not the seed.
    """
    base = pair.models.with_pivots(model, **parameters)
    first: dict[str, np.ndarray] = {}
    rows = []
    for name, pivots in lists.items():
        if not len(pivots):
            raise ValueError(f"The list “{name}” is empty. A model needs at least one pivot.")
        fitted = base if list(pivots) == base.pivots else pair.models.get(with_list(base, pivots))
        for side, (texts, labels) in pair.tests().items():
            right = fitted.predict(texts) == label_array(labels)
            copies = exact_groups(texts)
            accuracy = accuracy_interval(right, copies)
            change = paired_difference(right, first.setdefault(side, right), copies)
            rows.append((name, len(fitted.pivots), side, *accuracy[:3], *change[:3]))
    columns = ["list", "pivots", "tested on", "accuracy", "low", "high", "change", "change low", "change high"]
    return pair.about(pd.DataFrame(rows, columns=columns), "Accuracy by list of pivots", base)


def _log_odds(held: sparse.csr_array, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each n-gram, the log odds ratio between having it and being of its class, and the variance of that.

    Both arguments are texts × n-grams. The half text that is added to a cell grows with the size of its class.
    """
    has = held.toarray() > 0
    share = np.clip(members.mean(axis=0), 1 / len(has), 1 - 1 / len(has))
    inside_with = (members & has).sum(axis=0) + share
    inside_without = (members & ~has).sum(axis=0) + share
    outside_with = (~members & has).sum(axis=0) + 1 - share
    outside_without = (~members & ~has).sum(axis=0) + 1 - share
    log_odds = np.log(inside_with / inside_without) - np.log(outside_with / outside_without)
    return log_odds, 1 / inside_with + 1 / inside_without + 1 / outside_with + 1 / outside_without


def _q_values(z: np.ndarray) -> np.ndarray:
    return stats.false_discovery_control(2 * stats.norm.sf(abs(z)))


def pivot_polarity(pair: Pair, model: ModelLike = "ae-scl", **parameters: object) -> pd.DataFrame:
    """Does each pivot mean in the target what it means in the source? The surest difference comes first.

    This reads the target's labels, so it explains a result and must never choose pivots.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        A model with pivots. Further keywords change its settings.

    Returns
    -------
    DataFrame
        `n-gram`; the `class`, which is the last of two or else the one that it leans to in the source; its log₂ odds
        ratio for that class as `source polarity` and `target polarity`; and the labeled `source texts` and `target
        texts` that have it. The `verdict` is "differs" if `q`, the false discovery rate of the difference, is at most
        5%. It is "flips" if the two signs are opposite too, and each is significant itself.
    """
    answers = pair.answers
    fitted = pair.models.with_pivots(model, **parameters)
    names = fitted.pivots
    problem = pair.problem(fitted.tokenizer)
    in_source = problem.labeled_ngrams.binary(names)
    distinct = first_copies(exact_groups(pair.target.texts))
    in_target = ngrams(pair.target.texts, fitted.tokenizer).binary(names)[distinct]
    classes, _ = encode_labels(pair.training[1])
    chosen = log_rates(in_source, problem.y).argmax(axis=1) if len(classes) > 2 else np.ones(len(names), int)
    target_y = np.array([classes.tolist().index(label) for label in answers[distinct].tolist()])

    source, source_variance = _log_odds(in_source, problem.y[:, None] == chosen)
    target, target_variance = _log_odds(in_target, target_y[:, None] == chosen)
    z = (target - source) / np.sqrt(source_variance + target_variance)
    q = _q_values(z)
    differs = q <= FALSE_DISCOVERIES
    has_sure_signs = np.minimum(source**2 / source_variance, target**2 / target_variance) > stats.norm.isf(0.025) ** 2
    flips = differs & has_sure_signs & (source * target < 0)
    table = pd.DataFrame(
        {
            "n-gram": names,
            "class": list(map(str, classes[chosen])),
            "source polarity": source / np.log(2),
            "target polarity": target / np.log(2),
            "verdict": np.select([flips, differs], ["flips", "differs"], "no clear change"),
            "q": q,
            "source texts": in_source.sum(axis=0).astype(int),
            "target texts": in_target.sum(axis=0).astype(int),
            "written": as_written(pair, names),
        }
    )
    table = table.iloc[np.argsort(-abs(z), kind="stable")].reset_index(drop=True)
    return pair.about(table, "The polarity of the pivots", fitted, note=LOOKS_AT_ANSWERS)


def rule_overlap(pair: Pair, model: ModelLike = "ae-scl", **parameters: object) -> pd.DataFrame:
    """How many pivots each two rules share, when each picks as many as the model has. Its own list is among them.

    The columns are the `rule`, the `other` rule, the number `shared`, and those `n-grams`.
    """
    fitted = pair.models.with_pivots(model, **parameters)
    own = fitted.pivots
    lists = {rule: by_rule(pair, fitted.part, rule, len(own)) for rule in RULES}
    if own not in lists.values():
        lists = {f"{fitted.title}'s own": own} | lists
    rows = [(a, b, [name for name in lists[a] if name in lists[b]]) for a, b in itertools.combinations(lists, 2)]
    table = pd.DataFrame(
        [(a, b, len(shared), ", ".join(as_written(pair, shared))) for a, b, shared in rows],
        columns=["rule", "other", "shared", "n-grams"],
    )
    return pair.about(table, "Rules for the pivots", fitted, note=f"Each rule picks {len(own):,}")


def pivot_stability(pair: Pair, model: ModelLike = "ae-scl", **parameters: object) -> pd.DataFrame:
    """Every n-gram that the model's rule picks on some fold of the source: on how many, and its best and worst rank.

    The columns are `n-gram`, `folds`, `best rank`, `worst rank`, and whether it is `in this model`.
    """
    return _stability(pair, pair.models.with_pivots(model, **parameters)).copy()


@held
def _stability(pair: Pair, fitted: NamedModel) -> pd.DataFrame:
    def pick(fold: Pair) -> list[str]:
        with warnings.catch_warnings(action="ignore"):  # the fit has already said them
            return split_features(fold.problem(fitted.tokenizer), fitted.part, _seed(fitted.part))[0]

    if not {"pivots", "n_pivots", "floor"} <= set(fitted.part.get_params()) or pick(pair) != fitted.pivots:
        raise ValueError(
            f"The pivots of {fitted.title} are not those that its `pivots`, `n_pivots` and `floor` pick on {pair}, "
            "so they cannot be picked again on other folds."
        )
    lists = [pick(Pair(pair.source, pair.target, fold)) for fold in range(N_FOLDS)]
    ranks = [pd.Series(range(1, len(picked) + 1), picked) for picked in lists]
    table = pd.concat(ranks).groupby(level=0).agg(**{"folds": "size", "best rank": "min", "worst rank": "max"})
    table = table.sort_values(["folds", "worst rank"], ascending=[False, True]).rename_axis("n-gram").reset_index()
    table["in this model"] = table["n-gram"].isin(fitted.pivots)
    table["written"] = as_written(pair, table["n-gram"])
    always = (table.folds[table["in this model"]] == N_FOLDS).sum()
    note = f"{always:,} of its {len(fitted.pivots):,} pivots are picked on all {N_FOLDS} folds"
    if is_list(fitted.part.pivots):
        note = "Its pivots are a given list, which no fold changes"
    return pair.about(table, "The stability of the pivots", fitted, note=note)
