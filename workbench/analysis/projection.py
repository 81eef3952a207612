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

from workbench.aliases import Matrix
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.features.compiling import umap
from workbench.features.problem import as_texts
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair
from workbench.storage.cache import stage

MAX_POINTS = 2000  # of each domain
NEAREST = 10  # the neighbours by which a space is measured
NO_LABEL = "no label"
TYPED = "typed"
FORMULAS = {  # of the measures, from each text's ten nearest neighbours by cosine
    "domains mix": "the share of a text's neighbours that are from the other domain ÷ that share among all texts. "
    "At 0 the domains lie apart, and at 1 they are fully mixed",
    "classes separate": "the share of a text's neighbours that are of its own class",
    "classes carry over": "the same for a target text, with neighbours from the source alone",
    "map is faithful": "1 − the mean excess rank, in the full space, of a text's neighbours on the map ÷ its worst "
    "possible value (trustworthiness: Venna & Kaski 2001)",
}


@stage
def project(vectors: Matrix, seed: int = 0, neighbours: int = 15, min_distance: float = 0.1) -> np.ndarray:
    """Rows × 2, by cosine distance."""
    distances = cosine_distances(vectors).astype(np.float32)
    if len(distances) < 5:  # too few for a graph of neighbours: each point stands at its distances from the first two
        return np.pad(distances, ((0, 0), (0, 1)))[:, :2]
    return umap(distances, seed, neighbours, min_distance)


def _principal(vectors: Matrix) -> np.ndarray:
    unit = normalize(vectors.astype(float))
    if min(unit.shape) < 3:
        return np.pad(unit.toarray() if sparse.issparse(unit) else unit, ((0, 0), (0, 1)))[:, :2]
    return PCA(2, random_state=0).fit_transform(unit)


def held_out_texts(pair: Pair, points: int) -> pd.DataFrame:
    """No text that a model was trained on: on those it is right too often, and its classes lie too far apart."""
    parts = []
    for side, (texts, labels), pool in [
        ("source", pair.development, pair.source.unlabeled),
        ("target", (pair.target.texts, pair.target.labels), pair.target.unlabeled),
    ]:
        part = pd.DataFrame({"domain": side, "text": texts or pool, "class": list(map(str, labels)) or NO_LABEL})
        part = part[first_copies(exact_groups(part.text.tolist()))]  # a copy would be its twin's nearest neighbour
        parts.append(part.sample(min(points, MAX_POINTS, len(part)), random_state=0))
    return pd.concat(parts, ignore_index=True)


def measure(vectors: Matrix, table: pd.DataFrame, places: np.ndarray | None = None) -> dict[str, float]:
    """The `FORMULAS` for the `held_out_texts` in a table. Without their `places` on a map, all but the last."""
    distances = cosine_distances(vectors)
    k = min(NEAREST, (len(table) - 1) // 2)
    others = distances + np.diag(np.full(len(table), np.inf))
    nearest = np.argsort(others, axis=1, kind="stable")[:, :k]
    is_target = (table.domain == "target").to_numpy()
    classes = table["class"].to_numpy()
    foreign = (is_target[nearest] != is_target[:, None]).mean(axis=1)
    by_chance = np.where(is_target, (~is_target).sum(), is_target.sum()) / (len(table) - 1)
    measures = {"domains mix": pd.Series(foreign / by_chance).groupby(is_target).mean().mean()}
    if (classes != NO_LABEL).all():
        across = np.argsort(others[is_target][:, ~is_target], axis=1, kind="stable")[:, :k]
        measures["classes separate"] = (classes[nearest] == classes[:, None]).mean()
        measures["classes carry over"] = (classes[~is_target][across] == classes[is_target, None]).mean()
    if places is None:
        return measures
    return measures | {"map is faithful": trustworthiness(distances, places, n_neighbors=k, metric="precomputed")}


def text_map(
    pair: Pair,
    model: ModelLike = "ae-scl-sr",
    points: int = 600,
    seed: int = 0,
    neighbours: int = 15,
    min_distance: float = 0.1,
    *,
    before: ModelLike = "no-da",
    layout: str = "umap",
    typed: str | Sequence[str] = (),
) -> pd.DataFrame:
    """Distinct held-out texts of both domains on a plane, under two models. `figures.umap` draws it.

    Parameters
    ----------
    pair : Pair
    model, before : str or estimator
        The two models whose representations are compared.
    points : int
        The most texts of each domain.
    seed, neighbours, min_distance
        Of UMAP.
    layout : str
        "umap" or "pca".
    typed : str or list of str
        Texts of your own. Each moves no other, and stands among the three that are nearest to it.

    Returns
    -------
    DataFrame
        `domain`, `text`, `class`, what the model `predicted`, its `outcome` (right or wrong), the text's place under
        the model (`x`, `y`), and under `before` (`x0`, `y0`).
    """
    if layout not in ("umap", "pca"):
        raise ValueError(f"layout must be 'umap' or 'pca', not {layout!r}.")
    first, second = pair.models.get_all([before, model])
    sample = held_out_texts(pair, points)
    own = as_texts([typed] if isinstance(typed, str) else typed, "typed")
    if sample.domain.nunique() < 2 or len(sample) < 3:
        raise ValueError(f"A map needs texts of both domains that no model was trained on, and {pair} has too few.")
    table = sample.copy()
    if own:
        table = pd.concat([sample, pd.DataFrame({"domain": TYPED, "text": own, "class": NO_LABEL})], ignore_index=True)
    measures: list[Any] = []
    for columns, view in ((["x", "y"], second), (["x0", "y0"], first)):
        vectors = view.represent(sample.text)
        places = project(vectors, seed, neighbours, min_distance) if layout == "umap" else _principal(vectors)
        measures.insert(0, {"model": view.title, **measure(vectors, sample, places)})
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


def measures(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each model of a `text_map`, with the measures that `FORMULAS` defines. Its legend gives them too."""
    measured = pd.DataFrame(table.attrs["measures"])
    measured.attrs = {name: table.attrs[name] for name in ("pair", "about")}
    definitions = [f"“{name}” is {formula}." for name, formula in FORMULAS.items() if name in measured]
    measured.attrs["legend"] = " ".join(["A text's neighbours are its ten nearest by cosine.", *definitions])
    return measured


def within(table: pd.DataFrame, box: dict[str, list[float]]) -> pd.DataFrame:
    """The texts whose coordinates lie in a box such as {"x": [0, 2], "y": [-1, 3]}."""
    inside = np.all([table[column].between(*sorted(ends)) for column, ends in box.items()] or [table.index < 0], axis=0)
    return table.loc[inside, ["domain", "class", "predicted", "text"]]
