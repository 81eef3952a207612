"""What the lessons measure on a real pair."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize

from workbench.aliases import Matrix
from workbench.analysis import cosine, gains, projection, shift
from workbench.course.desk import answer
from workbench.course.plane import bound_row
from workbench.methods import supported
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair
from workbench.results import stored


def seed_table(
    pair: Pair, first: str = "ae-scl-sr", second: str = "ae-scl", seeds: Sequence[int] = (0, 1, 2)
) -> pd.DataFrame:
    """Two methods' accuracies and McNemar's p-value for each seed, on the same texts."""
    rows = []
    for seed in seeds:
        models = [pair.models.get(method, **supported(method, random_state=seed)) for method in (first, second)]
        rows.append([seed, *gains.tests(gains.outcomes(pair, *models)).iloc[0, 2:]])
    titles = [pair.models.get(method).title for method in (first, second)]
    return pair.about(pd.DataFrame(rows, columns=["seed", *titles, "p (McNemar)"]), "The same comparison, seed by seed")


def rank_medians(pair: Pair, first: ModelLike, *others: ModelLike) -> pd.DataFrame:
    """For each other model: the median rank difference against `first`, in each group of pairs of texts."""
    rows = []
    for model in pair.models.get_all(others):
        medians = cosine.summary(cosine.cosine_pairs(pair, first, model)).set_index("group")["median"]
        similar, _, dissimilar = medians.reindex(cosine.GROUPS)
        rows.append({"model": model.title, **medians, "similar minus dissimilar": similar - dissimilar})
    return pair.about(
        pd.DataFrame(rows), f"Median rank difference against {pair.models.get(first).title}, % of all pairs"
    )


def neighbourhoods(pair: Pair, nearest: Callable, agreement: Callable, *models: ModelLike) -> pd.DataFrame:
    """Two measures of a `text_map`, on the same held-out texts, by your functions."""
    nearest, agreement = answer(nearest, agreement)
    texts = projection.held_out_texts(pair)
    rows = []
    for model in pair.models.get_all(models):
        distances = cosine_distances(model.represent(texts.text))
        neighbours = np.asarray(nearest(distances, projection.n_neighbours(texts)))
        foreign = 1 - agreement(neighbours, texts.domain.to_numpy())
        rows.append({"model": model.title, "domains mix": foreign / projection.foreign_by_chance(texts)})
        if pair.target.labels:
            rows[-1]["classes separate"] = agreement(neighbours, texts["class"].to_numpy())
    return pair.about(pd.DataFrame(rows), f"Measures of {len(texts):,} held-out texts, by your functions")


def _stacked(*parts: Any) -> Matrix:
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)


def _terms(pair: Pair, represent: Callable) -> dict[str, float]:
    answers = pair.answers.astype(str)
    learn, test = np.array_split(np.random.default_rng(0).permutation(len(answers)), 2)
    x, held, target = (
        normalize(represent(texts)) for texts in (pair.training[0], pair.development[0], pair.target.texts)
    )
    y, held_y = (np.array(list(map(str, labels))) for labels in (pair.training[1], pair.development[1]))
    source_only = LogisticRegression(C=10, max_iter=1000).fit(x, y)
    evenly = np.repeat([1, len(y) / len(learn)], [len(y), len(learn)])
    joint = LogisticRegression(C=10, max_iter=1000).fit(_stacked(x, target[learn]), [*y, *answers[learn]], evenly)

    def measured(features: Matrix, truth: np.ndarray) -> tuple[float, float, float]:
        """The error of each classifier, and how often the two disagree."""
        by_source = source_only.predict(features)
        by_joint = joint.predict(features)
        return np.mean(by_source != truth), np.mean(by_joint != truth), np.mean(by_source != by_joint)

    source_error, joint_on_source, split_on_source = measured(held, held_y)
    target_error, joint_on_target, split_on_target = measured(target[test], answers[test])
    # The distance is a maximum over pairs of classifiers, so each pair that is tried gives a lower bound on it.
    told_apart = 1 - 2 * shift.separability(_stacked(held, target[test[: len(held_y)]]), len(held_y))
    distance = max(told_apart, abs(split_on_source - split_on_target))
    return bound_row(source_error, distance, joint_on_source + joint_on_target, target_error)


def bound(pair: Pair, *models: ModelLike) -> pd.DataFrame:
    """Ben-David's terms for a linear classifier on each model's representation alone, in rows of unit length.

    λ needs the target's labels: half of them train a joint classifier, and the other half score. It chooses nothing.
    """
    if len(pair.answers) < 10 or len(pair.development[0]) < 5:
        raise ValueError(f"The bound needs 10 labeled target texts and 5 held-out source texts, and {pair} has fewer.")
    rows = [{"case": model.title} | _terms(pair, model.represent) for model in pair.models.get_all(models or ["no-da"])]
    return pair.about(pd.DataFrame(rows), "Ben-David's bound")


def baselines(source: str, target: str) -> pd.DataFrame:
    """What the project has to beat: stored accuracies on the first three folds of one of the 12 review pairs."""
    scores = stored("defaults").query("source == @source and target == @target")
    if scores.empty:
        raise ValueError(f"There are no stored scores for {source} → {target}. wb.compare computes them.")
    table = scores[scores.fold < 3].pivot_table("accuracy", "method", "fold").add_prefix("fold ")
    table = table.assign(mean=table.mean(axis=1)).loc[["tfidf", "ae-scl-sr", "self-training"]].reset_index()
    table.attrs["about"] = f"Accuracy of the baselines, {source} → {target} (stored scores)"
    return table


def shift_blame(scores: pd.DataFrame) -> pd.DataFrame:
    """From the stored `label-shift` study: how much of each network's AUC against Source only is due to the shift."""
    means = scores.pivot_table("auc", "method", "target_share").drop("ae-scl-sr", errors="ignore")
    lead, most = (means - means.loc["source-only"]).drop("source-only"), max(means.columns)
    columns = {"lead at 50%": lead[0.5], f"lead at {most:.0%}": lead[most], "due to the shift": lead[most] - lead[0.5]}
    table = pd.DataFrame(columns).reset_index()
    table.attrs["about"] = "AUC minus that of Source only, by the pool's share of positives (stored scores)"
    return table
