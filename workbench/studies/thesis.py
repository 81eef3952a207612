"""Bakker (2019): its experiments, and Tables 4.2 to 4.6 with the controls that it omits."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from workbench.aliases import Classifier, Fields
from workbench.analysis import shift
from workbench.analysis.correspondences import by_mean
from workbench.analysis.significance import mean_interval, over_seeds
from workbench.analysis.vocabulary import pool_texts
from workbench.analysis.word_space import word_space
from workbench.corpora.catalogue import load_domain
from workbench.corpora.revealed import resample_pool
from workbench.experiments import scores as scoring
from workbench.experiments.plans import Block, Grid, Study, Tables, grid, means, variants
from workbench.experiments.worker import Result
from workbench.features.sequences import word_lists
from workbench.methods import estimators
from workbench.pair.pair import Pair
from workbench.results import published
from workbench.studies.benchmark import in_order

THESIS_METHODS = ["source-only", "dann", "aan", "deep-coral", "prediction-propagation"]
NATURAL_SHARES = {"amazon/books": 0.93, "amazon/movies-and-tv": 0.91, "amazon/clothing-shoes-and-jewelry": 0.86}
SHORT_PAIRS = [("amazon", "twitter"), ("twitter", "amazon"), ("ag", "yahoo"), ("yahoo", "ag")]
CATEGORY_PAIRS = list(itertools.permutations(NATURAL_SHARES, 2))
DEVELOPMENT_PAIR = ("amazon/toys-and-games", "amazon/beauty")
SHIFT_PAIR = ("amazon/books", "amazon/clothing-shoes-and-jewelry")
SHIFT_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
OURS = "prediction-propagation"


def _tasks(table: pd.DataFrame) -> pd.Series:
    source, target = (table[side].str.replace("amazon/", "").str.split("-").str[0] for side in ("source", "target"))
    return source + " → " + target


def _with_error(values: pd.Series) -> str:
    if not values.count():
        return ""
    mean = f"{values.mean():.3f}"
    if values.count() == 1:
        return f"{mean} (1 seed)"
    if values.nunique() == 1:
        return mean
    return f"{mean} ± {values.sem():.3f}"


def auc_table(scores: pd.DataFrame, balanced: bool = True) -> pd.DataFrame:
    """Table 4.2, or 4.3: AUC with the standard error over seeds, and under each task the thesis' own row."""
    scores = scores[scores.target_share.isna() == balanced]
    if scores.empty:
        return pd.DataFrame()
    ours = scores.assign(task=_tasks(scores)).groupby(["task", "method"]).auc.agg(_with_error).unstack()
    theirs = published("bakker")
    theirs = theirs[theirs.target_labels == ("balanced" if balanced else "unbalanced")]
    theirs = theirs.assign(
        task=_tasks(theirs), cell=theirs.auc.map("{:.3f} ± ".format) + theirs["sem"].map("{:.3f}".format)
    )
    both = pd.concat(
        {"ours": ours, "thesis": theirs.pivot(index="task", columns="method", values="cell")}, names=["from"]
    )
    tasks = [task for task in dict.fromkeys([*theirs.task, *ours.index]) if task in ours.index]
    return both.swaplevel().loc[tasks, in_order(both.columns)].fillna("").reset_index()


def _by_task(scores: pd.DataFrame, measure: str = "auc") -> pd.DataFrame:
    """A column for each method, and a row for each kind of pool, task and seed."""
    pools = np.where(scores.target_share.isna(), "balanced", "unbalanced")
    return scores.assign(task=_tasks(scores), pool=pools).pivot_table(measure, ["pool", "task", "seed"], "method")


def paired_differences(scores: pd.DataFrame, first: str = OURS, second: str = "source-only") -> pd.DataFrame:
    """AUC of `first` minus `second` on the same seeds, with a 95% t-interval over seeds, by task and on average."""
    table = _by_task(scores)
    differences = (table[first] - table[second]).dropna()
    rows = [(*key, len(part), *mean_interval(part.to_numpy())) for key, part in differences.groupby(["pool", "task"])]
    for pool, part in differences.groupby("pool"):
        by_seed = part.unstack("seed").dropna(axis=1)
        if len(by_seed) > 1:
            rows.append((pool, f"mean of {len(by_seed)}", by_seed.shape[1], *mean_interval(by_seed.mean().to_numpy())))
    return pd.DataFrame(rows, columns=["pool", "task", "seeds", "difference", "low", "high"])


def against_rivals(scores: pd.DataFrame) -> pd.DataFrame:
    table = _by_task(scores)
    return over_seeds(
        {
            f"{OURS} minus {rival}, {pool} tasks": part[OURS] - part[rival]
            for pool, part in table.groupby("pool")
            for rival in in_order(table.columns.drop(OURS))
        }
    )


def phase_gains(scores: pd.DataFrame) -> pd.DataFrame:
    """What each phase adds, on average over the tasks."""
    after = {phase: _by_task(scores, f"auc after phase {phase}")[OURS] for phase in range(2, 6)}
    return over_seeds(
        {
            f"phase {phase} minus phase {phase - 1}, {pool} tasks": part
            for phase in range(3, 6)
            for pool, part in (after[phase] - after[phase - 1]).groupby("pool")
        }
    )


def shift_losses(scores: pd.DataFrame) -> pd.DataFrame:
    """From `label-shift`: what each method loses when the pool is at its most lopsided, either way."""
    table = scores.pivot_table("auc", "seed", ["method", "target_share"])
    return over_seeds(
        {
            f"{method} at {share:.0%} positive minus at 50%": table[method, share] - table[method, 0.5]
            for share in (scores.target_share.max(), scores.target_share.min())
            for method in in_order(scores.method)
        }
    )


def table_4_4(ablations: pd.DataFrame) -> pd.DataFrame:
    settings = ablations.variant.str.extract(r"k=(?P<k>\d+), global_dim=(?P<l>\d+)").dropna().astype(int)
    return (
        settings.join(ablations.auc).groupby(["k", "l"]).auc.agg(_with_error).unstack().add_prefix("l = ").reset_index()
    )


def stop_gradient(ablations: pd.DataFrame) -> pd.DataFrame:
    table = ablations.pivot_table("auc", "seed", "variant")
    whole, stopped = table["k=3, global_dim=8"], table["stop_gradient=True"]
    aucs = {"with the gradient": whole, "with it stopped": stopped, "the first minus the second": whole - stopped}
    return over_seeds(aucs).rename(columns={"difference": "ours"}).assign(thesis=[0.766, 0.731, 0.035])


def table_4_5(scores: pd.DataFrame, source: str = "amazon", target: str = "twitter") -> pd.DataFrame:
    runs = scores[(scores.method == OURS) & (scores.source == source) & (scores.target == target)]
    rows = []
    for phase in range(1, 6):
        row: Fields = {"phase": phase}
        for measure in ("accuracy", "auc", "word accuracy"):
            row[measure] = _with_error(runs.get(f"{measure} after phase {phase}", pd.Series()))
        rows.append(row)
    return pd.DataFrame(rows)


def phases(pair: Pair, model: Any) -> pd.DataFrame:
    """Table 4.5 for one model, as far as it has been trained. For display: no phase is chosen by it."""
    table = pd.DataFrame({"word accuracy": model.measurements_.values()}, index=range(1, len(model.measurements_) + 1))
    stages = model.staged_predict_proba(pair.target.texts) if pair.target.texts else {}
    for name, probabilities in stages.items():
        phase = int(name.removeprefix("phase "))
        scored = pd.DataFrame(probabilities, columns=[f"p({label})" for label in model.classes_])
        scored["label"] = pair.answers.astype(str)
        table.loc[phase, "accuracy"] = np.mean(model.classes_[probabilities.argmax(axis=1)] == pair.answers)
        table.loc[phase, "auc"] = scoring.auc(scored)
    return pair.about(table.rename_axis("phase").reset_index(), f"Phases of {estimators.title(model, settings=True)}")


def _target_only(source: list[str], pool: list[str], max_length: int) -> set[str]:
    source_words, pool_words = (
        {word for text in word_lists(side, max_length) for word in text} for side in (source, pool)
    )
    return pool_words - source_words


def target_only_polarity(pair: Pair, model: Classifier, top: int = 12) -> pd.DataFrame:
    """For each class, the words that no labeled source text has and that Prediction Propagation ties to it.

    `polarity` is what the embedding's ŷ columns say: for two classes, the last less the first, and for more, the
    word's class less the mean of the others. That alone is mostly noise, so a word is chosen by how far ŷ leans the
    same way in the pool's texts that hold it.
    """
    space = word_space(pair, model)
    model = space.model
    if not space.fitted or not hasattr(model, "fill_blank"):
        raise ValueError(f"{space.title} learns no polarity for a word. Prediction Propagation does.")
    n = len(model.classes_)
    columns = space.weights[:, -n - model.global_dim :][:, :n]
    learned = (columns - columns.mean(axis=1, keepdims=True)) * n / (n - 1)
    learned -= np.median(learned, axis=0)
    seen = {word for text in word_lists(pair.training[0], model.max_length, model.tokenizer) for word in text}
    unseen = ~space.table["n-gram"].isin(seen).to_numpy()
    y_hat = space.surprise([space.fitted.model.predict_proba(texts) for texts in pool_texts(pair)])
    parts = []
    for column, label in reversed(list(enumerate(model.classes_))):
        words = by_mean(space, y_hat[:, column], unseen & (learned.argmax(axis=1) == column), top)
        words = words.assign(weight=learned[words.index, column], domain=str(label)).sort_values("weight")
        parts.append(words.assign(weight=-words.weight) if n == 2 and column == 0 else words[::-1])
    names = {"n-gram": "word", "weight": "polarity", "domain": "leans"}
    table = pd.concat(parts, ignore_index=True).rename(columns=names)[[*names.values(), "support", "stability"]]
    return space.about(table, "The polarity of words that no labeled text has")


def blank_candidates(model: Any, sentence: str, y_hat: float, top: int = 10) -> pd.DataFrame:
    """The likeliest words for the "_" in a sentence, when the last class has probability `y_hat`."""
    if sentence.count("_") != 1:
        raise ValueError("Mark the one word to reconstruct with an underscore, as in: this is a _ product")
    rest = len(model.classes_) - 1
    before, after = sentence.split("_")
    words = model.fill_blank(before, after, [(1 - y_hat) / rest] * rest + [y_hat])
    return words.head(top).rename_axis("word").reset_index(name="probability")


def table_4_6(results: Sequence[Result], source: str = "amazon", target: str = "twitter") -> pd.DataFrame:
    """AUC on the test texts that hold a word which the target's pool has and the source's labeled texts lack."""
    chosen = []
    for result in results:
        if (result.job["source"], result.job["target"], result.job["variant"]) == (source, target, ""):
            chosen.append(result)
    if not chosen:
        return pd.DataFrame()
    texts = load_domain(target).texts
    new = _target_only(load_domain(source).texts, load_domain(target).unlabeled, 30)
    has_new = np.array([not new.isdisjoint(words) for words in word_lists(texts, 30)])
    subsets = {f"all {len(texts):,}": has_new | True, f"{has_new.sum():,} with unseen words": has_new}
    rows = [
        (name, result.record["job"]["method"], scoring.auc(result.predictions[mask]))
        for name, mask in subsets.items()
        for result in chosen
    ]
    table = pd.DataFrame(rows, columns=["test texts", "method", "auc"])
    table = table.groupby(["test texts", "method"], sort=False).auc.agg(_with_error).unstack(sort=False)
    return table[in_order(table.columns)].reset_index()


def error_floor(source_share: float = 0.5) -> pd.DataFrame:
    """What hiding the domain costs (section 2.2 and appendix A), for each share of positives in the target.

    Features that hide the domain make a classifier call the same share positive in both, so its two errors add up
    to at least the difference in shares. And features that keep the label let an adversary beat chance.
    """
    shares = np.linspace(0, 1, 21)
    gap = abs(shares - source_share)
    curves = {
        "least source + target error, if the domain is hidden": gap,
        "adversary's accuracy, if the label is kept": 0.5 + gap / 2,
    }
    return pd.DataFrame({"share": shares, **curves}).melt("share", var_name="bound")


def erasure(pair: Pair, share: float) -> pd.DataFrame:
    """DANN with its reversed gradient off and on, with the target's pool at a share of positives."""
    pool = resample_pool(pair.target.name, share)
    shifted = Pair(pair.source, replace(pair.target, unlabeled=pool))
    source = pair.development[0]
    rows = []
    for adversary, adaptation in (("off", 0.0), ("on", 1.0)):
        model = shifted.model("dann", adaptation=adaptation)
        features = model.transform(source + shift.sample(pool, len(source)))
        rows.append(
            {
                "adversary": adversary,
                "pool called positive": np.mean(model.predict(pool) == model.classes_[-1]),
                "target accuracy": np.mean(model.predict(pair.target.texts) == pair.answers),
                "proxy A-distance": shift.proxy_a_distance(shift.separability(features, len(source))),
            }
        )
    return pair.about(pd.DataFrame(rows), f"DANN on a pool that is {share:.0%} {model.classes_[-1]}")


def _as_far_as_run(scores: pd.DataFrame, makers: dict[str, Callable[[pd.DataFrame], pd.DataFrame]]) -> Tables:
    """A run may be unfinished, or leave out a method that a table needs."""
    tables = {}
    for name, make in makers.items():
        with suppress(KeyError):
            tables[name] = make(scores)
    return tables


def _task_tables(data: Tables) -> Tables:
    makers: Fields = {
        "Table 4.2": auc_table,
        "Table 4.3": lambda scores: auc_table(scores, balanced=False),
        "Gain over source-only": paired_differences,
        "Against the rivals": against_rivals,
        "Gain of each phase": phase_gains,
        "Table 4.5": table_4_5,
    }
    return _as_far_as_run(data["scores"], makers) | {"Table 4.6": data.get("unseen-words", pd.DataFrame())}


def _ablation_tables(data: Tables) -> Tables:
    return means(data) | _as_far_as_run(data["scores"], {"Stopped gradient": stop_gradient, "Table 4.4": table_4_4})


def _shift_tables(data: Tables) -> Tables:
    by_share = data["scores"].pivot_table("auc", "target_share", "method").reset_index()
    return {"Means": by_share} | _as_far_as_run(data["scores"], {"Losses under shift": shift_losses})


def _tuned(max_length: int) -> dict[str, Grid]:
    """Each sequence model with one of its three `_TUNING` settings. docs/results.md says how sure that choice is."""
    return {
        "source-only": grid(max_length=[max_length], learning_rate=[1e-3]),
        "prediction-propagation": grid(max_length=[max_length], learning_rate=[2e-3], keep_labels=[False]),
        "dann": grid(max_length=[max_length], adaptation=[1.0]),
        "aan": grid(max_length=[max_length], adaptation=[0.4]),
        "deep-coral": grid(max_length=[max_length], adaptation=[10_000.0]),
    }


# The short tasks have the thesis' limit of 30 tokens. The categories have too few reviews that short.
_THESIS = Block(["tfidf", *THESIS_METHODS], SHORT_PAIRS[:1], [None], range(3), _tuned(30))
_CATEGORIES = replace(_THESIS, pairs=CATEGORY_PAIRS, grids=_tuned(60))
_TUNING = {
    "source-only": grid(learning_rate=[1e-3, 2e-3, 5e-3]),
    "prediction-propagation": grid(learning_rate=[1e-3, 2e-3, 5e-3], keep_labels=[False]),
    "dann": grid(adaptation=[0.1, 0.3, 1.0]),
    "aan": grid(adaptation=[0.1, 0.4, 1.0]),
    "deep-coral": grid(adaptation=[1.0, 100.0, 10_000.0]),
}


STUDIES = {
    "thesis": Study(
        [
            replace(_THESIS, pairs=SHORT_PAIRS),
            _CATEGORIES,
            *(
                replace(_CATEGORIES, pairs=[pair], conditions={"target_share": NATURAL_SHARES[pair[1]]})
                for pair in CATEGORY_PAIRS
            ),
        ],
        _task_tables,
        lambda results: {"unseen-words": table_4_6(results)},
    ),
    "thesis-ablations": Study(
        variants(
            replace(_THESIS, methods=["prediction-propagation"]),
            [{"stop_gradient": True}, *grid(k=[1, 3, 5], global_dim=[0, 4, 8, 16])],
        ),
        _ablation_tables,
    ),
    "thesis-tuning": Study(
        [
            block
            for method, settings in _TUNING.items()
            for block in variants(replace(_THESIS, methods=[method], pairs=[DEVELOPMENT_PAIR], seeds=[0]), settings)
        ]
    ),
    "label-shift": Study(
        [
            replace(
                _CATEGORIES,
                methods=[*THESIS_METHODS, "ae-scl-sr"],
                pairs=[SHIFT_PAIR],
                conditions={"target_share": share, "pool_size": 1300},
            )
            for share in SHIFT_SHARES
        ],
        _shift_tables,
    ),
}
