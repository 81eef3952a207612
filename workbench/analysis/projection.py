"""Maps of the same texts under several models, with the numbers that keep such a picture honest."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.metrics.pairwise import cosine_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from workbench import progress
from workbench.aliases import Matrix, recorded
from workbench.analysis.regions import HELD_OUT, NO_LABEL, TRAINED_ON, Texts, all_texts, labeled
from workbench.corpora.duplicates import exact_groups, first_copies
from workbench.features.compiling import umap
from workbench.features.problem import as_texts
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held
from workbench.storage.cache import stage

POINTS = 600  # held-out texts of each domain, on which a space is measured
MAX_POINTS = 2000
LANDMARKS = 1500  # texts of each domain that UMAP lays out. The others are placed among them
ANCHORS = 8  # the landmarks by which a text is placed
NEAREST = 10  # the neighbours by which a space is measured
TYPED = "typed"
CHANGES = {"wrong right": "fixed", "right wrong": "broken", "wrong wrong": "still wrong", "right right": "still right"}
FORMULAS = {  # of the measures, from each text's ten nearest neighbours by cosine
    "domains mix": "the share of neighbours that are from the other domain ÷ the share that chance would give. "
    "At 0 the domains lie apart, and at 1 they are fully mixed",
    "classes separate": "the share of neighbours that are of the text's own class",
    "classes carry over": "the same for a target text, with neighbours from the source alone",
    "map is faithful": "1 − the mean excess rank, in the full space, of a text's neighbours on the map ÷ its worst "
    "possible value (trustworthiness: Venna & Kaski 2001)",
    "texts move": "the median distance from a text's place on the map before, in radii of the map. The first model's "
    "is the control: its texts are laid out again, and only the seed is new",
}


# Measures


def held_out_texts(pair: Pair, points: int = POINTS) -> pd.DataFrame:
    """No text that a model was trained on: on those it is right too often, and its classes lie too far apart."""
    parts = []
    for side, (texts, labels), pool in [
        ("source", pair.development, pair.source.unlabeled),
        ("target", (pair.target.texts, pair.target.labels), pair.target.unlabeled),
    ]:
        part = labeled(side, HELD_OUT if texts else "pool", texts or pool, labels)
        part = part[first_copies(exact_groups(part.text.tolist()))]  # a copy would be its twin's nearest neighbour
        parts.append(part.sample(min(points, MAX_POINTS, len(part)), random_state=0))
    return pd.concat(parts, ignore_index=True)


def n_neighbours(table: pd.DataFrame) -> int:
    return min(NEAREST, (len(table) - 1) // 2)


def foreign_by_chance(table: pd.DataFrame) -> float:
    """The share of neighbours that would be from the other domain, if they were drawn at random."""
    return 2 * table.domain.value_counts().prod() / len(table) / (len(table) - 1)


def nearest(among: Matrix, vectors: Matrix | None, k: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of the vectors, the cosine distances and the rows of its k nearest. With None, for each of `among`."""
    with config_context(working_memory=64):  # megabytes of distances at a time
        return NearestNeighbors(metric="cosine").fit(among).kneighbors(vectors, min(k, among.shape[0]))


def _of_each_text(vectors: Matrix, table: pd.DataFrame) -> pd.DataFrame:
    k = n_neighbours(table)
    near = nearest(vectors, None, k)[1].T
    is_target = (table.domain == "target").to_numpy()
    classes = table["class"].to_numpy()
    measures = pd.DataFrame({"domains mix": (is_target[near] != is_target).mean(0) / foreign_by_chance(table)})
    if NO_LABEL not in classes:
        across = nearest(vectors[~is_target], vectors[is_target], k)[1].T
        measures["classes separate"] = (classes[near] == classes).mean(0)
        measures.loc[is_target, "classes carry over"] = (classes[~is_target][across] == classes[is_target]).mean(0)
    return measures


def measure(vectors: Matrix, table: pd.DataFrame) -> dict[str, float]:
    """Those `FORMULAS` that need no map, for the `held_out_texts` in a table."""
    return _of_each_text(vectors, table).mean().to_dict()


# Layouts


@stage
def project(
    vectors: Matrix, seed: int = 0, neighbours: int = 15, min_distance: float = 0.1, start: np.ndarray | None = None
) -> np.ndarray:
    """Rows × 2, by cosine distance. The points set out from `start`, or else from random places."""
    distances = cosine_distances(vectors).astype(np.float32)
    if len(distances) < 5:  # too few for a graph of neighbours: each point stands at its distances from the first two
        return np.pad(distances, ((0, 0), (0, 1)))[:, :2]
    return umap(distances, seed, neighbours, min_distance, start)


def _principal(vectors: Matrix) -> np.ndarray:
    unit = normalize(vectors.astype(np.float32))
    if min(unit.shape) < 3:
        return np.pad(unit.toarray() if sparse.issparse(unit) else unit, ((0, 0), (0, 1)))[:, :2]
    return PCA(2, random_state=0).fit_transform(unit)


_cached_nearest = stage(nearest)


def placed(vectors: Matrix, landmarks: Matrix, places: np.ndarray) -> np.ndarray:
    """Each row at a weighted mean of the `places` of its nearest landmarks. One that lies far from the rest counts for
    little, or the row would land in the gap between two clusters.
    """
    distances, anchors = _cached_nearest(landmarks, vectors, ANCHORS)
    around = places[anchors]
    astray = ((around - np.median(around, axis=1, keepdims=True)) ** 2).sum(axis=2)
    weights = normalize((distances[:, -1:] - distances + 1e-6) / (1 + 4 * astray), "l1")
    return (weights[:, :, None] * around).sum(axis=1)


class Settings(NamedTuple):
    """As in `text_map`."""

    points: int | None = POINTS
    seed: int = 0
    neighbours: int = 15
    min_distance: float = 0.1
    layout: str = "umap"


@held
def _texts(pair: Pair, points: int | None) -> Texts:
    return all_texts(pair) if points is None else Texts(pair, held_out_texts(pair, points))


class Layout:
    """The texts of a map under one model. It has its centre at 0, and a root mean square radius of 1.

    One that `follows` another sets out from that one's places, and is turned to match it. So a text moves between the
    two because the model has changed, and hardly because UMAP starts at random.
    """

    def __init__(self, pair: Pair, model: NamedModel, settings: Settings, follows: "Layout | None" = None) -> None:
        if settings.layout not in ("umap", "pca"):
            raise ValueError(f"layout must be 'umap' or 'pca', not {settings.layout!r}.")
        sample = held_out_texts(pair, settings.points or POINTS)
        if sample.domain.nunique() < 2 or len(sample) < 3:
            raise ValueError(f"A map needs texts of both domains that no model was trained on, and {pair} has too few.")
        self.model = model
        self.settings = settings
        self.follows = follows
        self.texts = _texts(pair, settings.points)
        table = self.texts.table
        progress.announce(f"Laying out {len(table):,} texts under {model.title}")
        self.landmarks = table.sample(frac=1, random_state=0).groupby("domain").head(LANDMARKS).index.to_numpy()
        self.vectors = model.represent(table.text.tolist())
        self.places = self._laid_out(follows)

        measured = self.texts.rows(sample.text)
        vectors = self.vectors[measured]
        measures = _of_each_text(vectors, sample)
        faithful = trustworthiness(vectors, self.places[measured], n_neighbors=n_neighbours(sample), metric="cosine")
        self.measures = {**measures.mean(), "map is faithful": faithful}
        self.table = self._columns(table, self.places).join(self.texts.regions(self.places))
        self.table.loc[measured, "mix"] = measures["domains mix"].to_numpy()

    def _laid_out(self, follows: "Layout | None") -> np.ndarray:
        _, seed, neighbours, min_distance, method = self.settings
        landmarks = self.vectors[self.landmarks]
        start = follows.places[self.landmarks] if follows else _principal(landmarks)
        if method == "pca":
            places = _principal(self.vectors)
        else:
            laid = _centred(project(landmarks, seed + bool(follows), neighbours, min_distance, start))
            places = placed(self.vectors, landmarks, laid)
            places[self.landmarks] = laid
        places = _centred(places)
        return places @ orthogonal_procrustes(places, follows.places)[0] if follows else places

    def _columns(self, table: pd.DataFrame, places: np.ndarray) -> pd.DataFrame:
        predicted = self.model.predict(table.text.tolist()).astype(str)
        cases = [table["class"] == NO_LABEL, table.part == TRAINED_ON, table["class"] == predicted]
        outcome = np.select(cases, [NO_LABEL, TRAINED_ON, "right"], "wrong")
        return pd.DataFrame({"predicted": predicted, "outcome": outcome, "x": places[:, 0], "y": places[:, 1]})

    @cached_property
    def moved(self) -> float:
        """How far the median text lies from where it lay before. A first layout is laid out again, as the control."""
        steps = self.places - (self.follows.places if self.follows else self._laid_out(self))
        return np.median(np.linalg.norm(steps, axis=1)).round(4)

    def with_typed(self, typed: pd.DataFrame) -> pd.DataFrame:
        """The table, and under it the rows of further texts."""
        if typed.empty:
            return self.table
        vectors = self.model.represent(typed.text.tolist())
        places = placed(vectors, self.vectors[self.landmarks], self.places[self.landmarks])
        return pd.concat([self.table, self._columns(typed, places)], ignore_index=True)

    def neighbours(self, text: str, domain: str, top: int) -> list[int]:
        """The rows of a domain that are nearest to a text in the full space, the nearest first."""
        rows = np.flatnonzero(self.texts.table.domain == domain)
        return rows[nearest(self.vectors[rows], self.model.represent([text]), top)[1][0]].tolist()


def _centred(places: np.ndarray) -> np.ndarray:
    places = places - places.mean(axis=0)
    return places / (np.sqrt(places.var(axis=0).sum()) or 1)


_layout = held(Layout)


def layouts(pair: Pair, models: Sequence[NamedModel], settings: Settings) -> list[Layout]:
    """One for each model, each following the one before."""
    made: list[Layout] = []
    for model in models:
        made.append(_layout(pair, model, settings, *made[-1:]))
    return made


# Tables


def map_table(pair: Pair, first: Layout, second: Layout, typed: Sequence[str] = ()) -> pd.DataFrame:
    """What `text_map` returns."""
    texts = first.texts.table
    sizes = texts.domain.value_counts()
    own = labeled(TYPED, TYPED, as_texts(typed, "typed"))
    table = pd.concat([texts, own], ignore_index=True) if len(own) else texts
    table = table.join(second.with_typed(own)).join(first.with_typed(own).add_suffix("0"))
    table["change"] = (table.outcome0 + " " + table.outcome).map(CHANGES).fillna(table.outcome)
    kind = "held-out " if first.settings.points else ""
    note = f"{first.settings.layout.upper()} of {sizes['source']:,} source and {sizes['target']:,} target {kind}texts"
    recorded(table, measures=[one.measures | {"texts move": one.moved} for one in (first, second)])
    return pair.about(table, "Map", first.model, second.model, note=note)


def text_map(
    pair: Pair,
    model: ModelLike = "ae-scl-sr",
    points: int | None = POINTS,
    seed: int = 0,
    neighbours: int = 15,
    min_distance: float = 0.1,
    *,
    before: ModelLike = "no-da",
    layout: str = "umap",
    typed: str | Sequence[str] = (),
) -> pd.DataFrame:
    """Distinct texts of both domains on a plane with named regions, under two models. `figures.umap` draws it.

    Parameters
    ----------
    pair : Pair
    model, before : str or estimator
        The two models whose representations are compared. The layout under `model` is aligned with the other.
    points : int or None
        The most held-out texts of each domain, up to 2,000. None takes every text, also those of the pools and the
        training set, up to 500,000. The measures are of held-out texts either way.
    seed, neighbours, min_distance
        Of UMAP.
    layout : str
        "umap" or "pca".
    typed : str or list of str
        Texts of your own. Each moves no other, and stands among those that are nearest to it.

    Returns
    -------
    DataFrame
        `domain`, `text`, `class`, its `part` ("held out", "trained on" or "pool") and its `length` in words. Under the
        model: what it `predicted`, the `outcome` (right or wrong, for a held-out text), the place (`x`, `y`), the names
        of the `region`, `subregion` and `spot` where there are any, and the text's own `mix` of the domains if it was
        measured. The same under `before`, ending in 0: `x0`, `region0`. `change` says if it was "fixed" or "broken".
    """
    settings = Settings(points, seed, neighbours, min_distance, layout)
    first, second = layouts(pair, pair.models.get_all([before, model]), settings)
    return map_table(pair, first, second, [typed] if isinstance(typed, str) else typed)


def measures(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each model of a `text_map`, with the measures that `FORMULAS` defines. Its legend gives them too."""
    measured = pd.DataFrame(table.attrs["measures"], pd.Index(table.attrs["models"], name="model")).reset_index()
    definitions = [f"“{name}” is {formula}." for name, formula in FORMULAS.items() if name in measured]
    legend = " ".join(["A held-out text's neighbours are its ten nearest by cosine.", *definitions])
    return recorded(measured, **table.attrs, legend=legend)


def what_moved(table: pd.DataFrame) -> pd.DataFrame:
    """What adaptation did to the texts of each region of a `text_map`. `figures.what_moved` draws it.

    Returns
    -------
    DataFrame
        The `region` under the second model, its `texts`, and their `target share`. How far the domains mix around
        its held-out texts under the first model (`mix before`) and under the second (`mix after`). If the target has
        labels: how many of its test texts there were `fixed`, `broken`, `still wrong` and `still right`.
        The region whose mixing rose most comes first.
    """
    table = table[table.domain != TYPED]
    is_target = table.domain == "target"
    regions = table.region.fillna("unnamed")
    shares = pd.DataFrame({"target share": is_target, "mix before": table.mix0, "mix after": table.mix})
    moved = shares.groupby(regions).mean()
    moved.insert(0, "texts", regions.value_counts())
    if any(is_target & (table.part == HELD_OUT)):
        counts = {change: is_target & (table.change == change) for change in CHANGES.values()}
        moved = moved.join(pd.DataFrame(counts).groupby(regions).sum())
    moved = moved.loc[(moved["mix before"] - moved["mix after"]).sort_values().index].reset_index()
    about = f"What moved from {' to '.join(table.attrs['models'])}, {table.attrs['pair']}"
    return recorded(moved, **table.attrs | {"about": about})
