"""Maps of the same texts under two models, with the numbers that keep such a picture honest."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize

from workbench.analysis.compiled import umap
from workbench.features.problem import as_texts
from workbench.pair.pair import Pair
from workbench.storage.cache import stage

MAX_POINTS = 2000  # of each domain
NEAREST = 10  # the neighbours by which a space is measured
NO_LABEL, TYPED = "no label", "typed"


@stage
def project(vectors: Any, seed: int = 0, neighbours: int = 15, min_distance: float = 0.1) -> np.ndarray:
    """Rows × 2, by cosine distance."""
    distances = cosine_distances(vectors).astype(np.float32)
    if len(distances) < 5:  # too few for a graph of neighbours: each point stands at its distances from the first two
        return np.pad(distances, ((0, 0), (0, 1)))[:, :2]
    return umap(distances, seed, neighbours, min_distance)


def _principal(vectors: Any) -> np.ndarray:
    unit = normalize(vectors.astype(float))
    if min(unit.shape) < 3:
        return np.pad(unit.toarray() if sparse.issparse(unit) else unit, ((0, 0), (0, 1)))[:, :2]
    return PCA(2, random_state=0).fit_transform(unit)


def _sample(pair: Pair, points: int) -> pd.DataFrame:
    """No text that a model was trained on: on those it is right too often, and its classes lie too far apart."""
    parts = []
    for side, (texts, labels), pool in [
        ("source", pair.development, pair.source.unlabeled),
        ("target", (pair.target.texts, pair.target.labels), pair.target.unlabeled),
    ]:
        part = pd.DataFrame({"domain": side, "text": texts or pool, "class": list(map(str, labels)) or NO_LABEL})
        parts.append(part.sample(min(points, MAX_POINTS, len(part)), random_state=0))
    return pd.concat(parts, ignore_index=True)


def _measure(vectors: Any, places: np.ndarray, table: pd.DataFrame) -> dict[str, float]:
    distances = cosine_distances(vectors)
    k = min(NEAREST, (len(table) - 1) // 2)
    others = distances + np.diag(np.full(len(table), np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, :k]
    is_target, classes = (table.domain == "target").to_numpy(), table["class"].to_numpy()
    foreign = (is_target[nearest] != is_target[:, None]).mean(axis=1)
    by_chance = np.where(is_target, (~is_target).sum(), is_target.sum()) / (len(table) - 1)
    measures = {"domains mix": pd.Series(foreign / by_chance).groupby(is_target).mean().mean()}
    if (classes != NO_LABEL).all():
        across = np.argsort(others[is_target][:, ~is_target], axis=1, kind="stable")[:, :k]
        measures["classes separate"] = (classes[nearest] == classes[:, None]).mean()
        measures["classes carry over"] = (classes[~is_target][across] == classes[is_target, None]).mean()
    return measures | {"map is faithful": trustworthiness(distances, places, n_neighbors=k, metric="precomputed")}


def text_map(
    pair: Pair,
    model: Any = "ae-scl-sr",
    points: int = 600,
    seed: int = 0,
    neighbours: int = 15,
    min_distance: float = 0.1,
    *,
    before: Any = "no-da",
    layout: str = "umap",
    typed: str | Sequence[str] = (),
) -> pd.DataFrame:
    """Held-out texts of both domains, placed by the model's representation (x, y) and by that of `before` (x0, y0).

    `layout` is "umap" or "pca". A `typed` text moves no other: it stands among the three that are nearest to it.
    """
    if layout not in ("umap", "pca"):
        raise ValueError(f"layout must be 'umap' or 'pca', not {layout!r}.")
    first, second = pair.models.get_all([before, model])
    sample, own = _sample(pair, points), as_texts([typed] if isinstance(typed, str) else typed, "typed")
    if sample.domain.nunique() < 2 or len(sample) < 3:
        raise ValueError(f"A map needs texts of both domains that no model was trained on, and {pair} has too few.")
    table = pd.concat([sample, pd.DataFrame({"domain": TYPED, "text": own, "class": NO_LABEL})][: 1 + bool(own)])
    table = table.reset_index(drop=True)
    measures: list[Any] = []
    for columns, view in ((["x", "y"], second), (["x0", "y0"], first)):
        vectors = view.represent(sample.text)
        places = project(vectors, seed, neighbours, min_distance) if layout == "umap" else _principal(vectors)
        measures.insert(0, {"model": view.title, **_measure(vectors, places, sample)})
        if own:
            distances = cosine_distances(view.represent(own), vectors)
            nearest = np.argsort(distances, axis=1, kind="stable")[:, :3]
            weights = normalize(1 / (np.take_along_axis(distances, nearest, 1) + 1e-6), "l1")
            places = np.vstack([places, (weights[:, :, None] * places[nearest]).sum(axis=1)])
        table[columns] = places
    table.insert(3, "predicted", list(map(str, second.predict(table.text))))
    right = np.where(table["class"] == table.predicted, "right", "wrong")
    table.insert(4, "outcome", np.where(table["class"] == NO_LABEL, NO_LABEL, right))
    sizes = sample.domain.value_counts()
    table.attrs = {
        "first": first.title,
        "method": second.title,
        "layout": layout.upper(),
        "sample": f"{sizes['source']:,} held-out source texts and {sizes['target']:,} target texts",
        "measures": measures,
    }
    return pair.about(table, "Map", first, second)


umap_table = text_map  # as released notebooks call it


def measures(table: pd.DataFrame) -> pd.DataFrame:
    """Of a `text_map`, from each text's ten nearest neighbours by cosine. All but the last are of the full space.

    domains mix         Neighbours from the other domain, against chance: 0 is apart, and 1 is fully mixed.
    classes separate    The share of neighbours of the text's own class.
    classes carry over  The same for a target text, among the source's texts alone.
    map is faithful     Trustworthiness (Venna & Kaski 2001): 1 if neighbours on the map are so in the full space.
    """
    found = pd.DataFrame(table.attrs["measures"])
    found.attrs = {name: table.attrs[name] for name in ("pair", "about")}
    return found


def within(table: pd.DataFrame, box: dict[str, list[float]]) -> pd.DataFrame:
    """The texts whose coordinates lie in a box such as {"x": [0, 2], "y": [-1, 3]}."""
    inside = np.all([table[column].between(*sorted(ends)) for column, ends in box.items()] or [table.index < 0], axis=0)
    return table.loc[inside, ["domain", "class", "predicted", "text"]]
