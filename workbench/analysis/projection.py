"""Two-dimensional UMAP views of a representation, beside the unadapted features."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import cosine_distances

from workbench import progress
from workbench.cache import stage
from workbench.methods.base import Method
from workbench.pair import Pair

MAX_POINTS = 2000  # of each domain
NO_LABEL = "no label"


@stage(version=1)
def project(vectors: Any, seed: int = 0, neighbours: int = 15, min_distance: float = 0.1) -> np.ndarray:
    """Rows × 2, by cosine distance."""
    distances = cosine_distances(vectors).astype(np.float32)
    if len(distances) < 5:  # too few for a graph of neighbours: each point stands at its distances from the first two
        return np.pad(distances, ((0, 0), (0, 1)))[:, :2]
    progress.announce("UMAP (the first one also compiles it)")
    with warnings.catch_warnings(action="ignore"):  # about threads, and about features that are not used here
        from umap import UMAP

        options = {"n_neighbors": min(neighbours, len(distances) - 1), "min_dist": min_distance, "random_state": seed}
        return UMAP(metric="precomputed", init="random", n_epochs=200, **options).fit_transform(distances)


def umap_table(
    pair: Pair, model: Method, points: int = 600, seed: int = 0, neighbours: int = 15, min_distance: float = 0.1
) -> pd.DataFrame:
    """A sample of each domain's texts, placed by the model's representation (x, y) and by No-DA's (x0, y0)."""
    parts = []
    for side, domain in (("source", pair.source), ("target", pair.target)):
        texts = domain.texts or domain.unlabeled
        part = pd.DataFrame({"domain": side, "text": texts, "class": list(map(str, domain.labels)) or NO_LABEL})
        parts.append(part.sample(min(points, MAX_POINTS, len(part)), random_state=0))
    table = pd.concat(parts, ignore_index=True)
    table["predicted"] = list(map(str, model.predict(table.text)))
    right = np.where(table["class"] == table.predicted, "right", "wrong")
    table["outcome"] = np.where(table["class"] == NO_LABEL, NO_LABEL, right)
    views = {("x", "y"): model, ("x0", "y0"): pair.model("no-da")}
    for columns, view in views.items():
        table[list(columns)] = project(view.transform(table.text), seed, neighbours, min_distance)
    total = sum(len(domain.texts or domain.unlabeled) for domain in (pair.source, pair.target))
    table.attrs = {"method": model.title, "pair": str(pair), "sample": f"{len(table):,} of {total:,} texts"}
    return table


def within(table: pd.DataFrame, box: dict[str, list[float]]) -> pd.DataFrame:
    """The texts whose coordinates lie in a box such as {"x": [0, 2], "y": [-1, 3]}."""
    inside = np.all([table[column].between(*sorted(ends)) for column, ends in box.items()] or [table.index < 0], axis=0)
    return table.loc[inside, ["domain", "class", "predicted", "text"]]
