"""Word vectors to take away, and the map of them."""

import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import PCA, TruncatedSVD

from workbench.aliases import recorded
from workbench.analysis.projection import placed, project
from workbench.analysis.vocabulary import as_written
from workbench.analysis.word_space import WordSource, WordSpace, word_space
from workbench.features.text import excerpt
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair
from workbench.storage.writing import write_atomically

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

MAX_WORDS = 4000  # on one map
SPARSE_DIM = 100
AXIS_WORDS = 200  # the commonest, among which the ends of an axis are sought
VECTOR_FORMATS = ("tsv", "txt", "vec", "bin")


def _keyed(keys: Sequence[str], rows: np.ndarray, about: pd.DataFrame) -> "KeyedVectors":
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(rows.shape[1])
    vectors.add_vectors(list(keys), np.array(rows, np.float32))
    vectors.expandos |= {name: column.to_numpy(copy=True) for name, column in about.items()}
    return vectors


def word_vectors(
    pair: Pair, model: WordSource = "ae-scl-sr", by: str = "weights", **parameters: object
) -> "KeyedVectors":
    """The model's own rows or, `by="usage"`, the mean over each word's texts, which the pivots have too.

    `get_vecattr(word, name)` gives a word's "domain", "source texts", "target texts" and their sum, "count".
    """
    space = word_space(pair, model, **parameters)
    rows = space.weights if by == "weights" else space.vectors(by)
    about = space.table.assign(count=space.support)[: len(rows)]
    return _keyed(about.pop("n-gram"), rows, about)


def text_vectors(pair: Pair, model: ModelLike = "ae-scl-sr", **parameters: object) -> "KeyedVectors":
    """The representation of each domain's labeled texts, or else its pool, under keys such as "target-17".

    Each has its "domain", "class", "predicted" and the start of its "text". A sparse representation, with a column
    for each n-gram, is first reduced to 100 dimensions by a truncated SVD.
    """
    fitted = pair.models.get(model, **parameters)
    parts = []
    for side, domain in (("source", pair.source), ("target", pair.target)):
        part = {"domain": side, "class": list(map(str, domain.labels)) or "", "text": domain.texts or domain.unlabeled}
        parts.append(pd.DataFrame(part).rename(index=f"{side}-{{}}".format))
    about = pd.concat(parts)
    rows = fitted.represent(list(about.text))
    if sparse.issparse(rows):
        rows = TruncatedSVD(min(SPARSE_DIM, *rows.shape), random_state=0).fit_transform(rows)
    about.insert(2, "predicted", list(map(str, fitted.predict(list(about.text)))))
    return _keyed(about.index, rows, about.assign(text=about.text.map(excerpt)))


def vector_files(vectors: "KeyedVectors", name: str) -> dict[str, bytes]:
    """The files that `save_vectors` writes, by name."""
    path = Path(name)
    kind = path.suffix[1:].lower()
    if kind not in VECTOR_FORMATS:
        raise ValueError(
            f"Vectors save as .tsv for the Embedding Projector, or as .txt, .vec or .bin in word2vec's format, "
            f"not as {path.suffix or name!r}. Change the file's extension."
        )
    keys = list(map(str, vectors.index_to_key))
    if kind == "tsv":
        about = {"name": keys} | {name: column[: len(keys)] for name, column in vectors.expandos.items()}
        # The Projector knows no quoting, and takes the first line for a header only if it has several columns.
        lines = list(zip(*about.values(), strict=True))
        if len(about) > 1:
            lines.insert(0, tuple(about))
        metadata = "".join("\t".join(" ".join(str(cell).split()) for cell in line) + "\n" for line in lines)
        numbers = "\t".join(["%.9g"] * vectors.vector_size) + "\n"
        return {
            path.name: "".join(numbers % tuple(row) for row in vectors.vectors.tolist()).encode(),
            f"{path.stem}_metadata{path.suffix}": metadata.encode(errors="replace"),
        }
    joined: dict[str, None] = {}  # the format ends a word at the first space
    for key in keys:
        key = re.sub(r"\s", "_", key)
        while key in joined:
            key += "_"
        joined[key] = None
    plain = _keyed(list(joined), vectors.vectors, pd.DataFrame({"count": range(len(keys), 0, -1)}))
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder) / "vectors"
        plain.save_word2vec_format(os.fspath(written), binary=kind == "bin")
        return {path.name: written.read_bytes()}


def save_vectors(vectors: "KeyedVectors", path: str | Path) -> list[Path]:
    """`words.tsv`, with `words_metadata.tsv` beside it, is for the Embedding Projector.

    `.txt` and `.vec` are word2vec's text format and `.bin` its binary one, in which "very good" is "very_good".
    """
    path = Path(path).expanduser()
    files = {path.with_name(name): content for name, content in vector_files(vectors, path.name).items()}
    for file, content in files.items():
        write_atomically(file, content)
    return list(files)


def _terms(space: WordSpace, formula: str) -> list[tuple[int, int]]:
    """The sign and the row of each word in a sum such as "excellent + great - awful"."""
    formula = re.sub("[−–]", "-", formula).strip()
    spaced = re.search(r"\s[+-]\s", formula) or formula.lower() in space.index  # then a hyphen may be part of a word
    pieces = re.split(r"(?:^|\s)([+-])\s" if spaced else r"([+-])", formula)
    terms = list(zip(["+", *pieces[1::2]], pieces[::2], strict=True))[not pieces[0].strip() :]
    if not terms or not all(word.strip() for _, word in terms):
        raise ValueError(f"An axis is a word, or words joined by + and -, such as great - awful, and not “{formula}”.")
    return [(1 if sign == "+" else -1, space.find(word)) for sign, word in terms]


def _direction(unit: np.ndarray, terms: list[tuple[int, int]]) -> np.ndarray:
    total = np.sum([sign * unit[row] for sign, row in terms], axis=0)
    length = np.linalg.norm(total)
    if length < 1e-6:
        raise ValueError("The words of an axis cancel out. Use different words on its two sides.")
    return total / length


def usual_axes(pair: Pair, model: WordSource) -> tuple[str, str]:
    """Axes to start from: one class's most telling words against another's, and a second that is unlike the first.

    No axis of words separates the domains, because a word's usage is taken without its domain's mean. So the second
    axis joins the two common words that lie furthest apart once the first axis is taken out.
    """
    space = word_space(pair, model)
    table = space.table.join(space.leanings).assign(support=space.support)[space.usable(False) & space.single]
    telling = table[table.sure].sort_values("evidence", ascending=False).drop_duplicates("leans")
    ends = telling.head(2).sort_values("leans", ascending=False)
    first = " - ".join(ends["n-gram"]) or table["n-gram"].iloc[0]

    unit = space.unit_vectors("usage")
    along = _direction(unit, _terms(space, first))
    common = table[table.domain.isin(["source", "target"])].nlargest(AXIS_WORDS, "support")
    if len(common) < 2:
        common = table.nlargest(AXIS_WORDS, "support")
    across = unit[common.index] - np.outer(unit[common.index] @ along, along)
    spread = across @ np.linalg.svd(across - across.mean(axis=0), full_matrices=False)[2][0]
    return first, " - ".join(sorted(common["n-gram"].iloc[[spread.argmax(), spread.argmin()]]))


def commonest(space: WordSpace, n: int, bigrams: bool = False) -> np.ndarray:
    """The rows of `n` words: the commonest of each kind in turn, so that no domain crowds out the other."""
    if not 3 <= n <= MAX_WORDS:
        raise ValueError(f"words must be from 3 to {MAX_WORDS:,}, not {n:,}.")
    table = space.table.assign(support=space.support)[space.usable(bigrams)]
    turn = table.groupby("domain").support.rank(method="first", ascending=False)
    return (turn * np.where(table.domain == "both", 2, 1)).sort_values(kind="stable").index[:n].to_numpy()


def word_map(
    pair: Pair,
    model: WordSource = "ae-scl-sr",
    projection: str | Sequence[str] = "umap",
    words: int = 800,
    by: str = "usage",
    include: Iterable[str] = (),
    around: str | Sequence[str] | None = None,
    bigrams: bool = False,
    seed: int = 0,
    neighbours: int = 15,
    min_distance: float = 0.1,
    **parameters: object,
) -> pd.DataFrame:
    """Each domain's own words, the pivots and the shared words at `x` and `y`, the most telling of each kind first.

    `projection` is "umap", "pca", or two axes such as ("excellent - awful", "broke - recipe"), along which a word
    stands at its cosine. It is made for the commonest `words`, or for those nearest to the word `around`. The words
    in `include` are then added, and move no other.

    Parameters
    ----------
    pair, model, by, bigrams
        As in `counterparts`. `by` is "usage" or "weights".
    seed, neighbours, min_distance
        Of UMAP.

    Returns
    -------
    DataFrame
        `n-gram`, its `domain`, the `source texts` and `target texts` that have it, the class that it `leans` to, the
        `evidence` for that in standard errors, whether it is `sure` (all as in `lexicon`), `x` and `y`.
        `word_figures.word_map` draws it.
    """
    space = word_space(pair, model, **parameters)
    unit = space.unit_vectors(by)
    rows = commonest(space, words, bigrams)
    if around is not None:
        around = [around] if isinstance(around, str) else list(around)
        centres = list(map(space.find, around))
        nearness = (unit @ unit[centres].T).max(axis=1) * np.sqrt(space.reliability)
        scores = np.where(space.usable(bigrams), nearness, -np.inf)
        rows = pd.unique(np.append(centres, np.argsort(-scores, kind="stable")))[: len(rows)]
    if len(rows) < 3:
        raise ValueError(f"{space.title} has vectors for only {len(rows)} of the words of {pair}: too few to map.")
    typed = [_terms(space, axis) for axis in projection] if not isinstance(projection, str) else []
    wanted = [*map(space.find, [include] if isinstance(include, str) else include), *(r for t in typed for _, r in t)]
    added = np.setdiff1d(np.array(wanted, int), rows)
    everyone = np.append(rows, added)
    if len(typed) == 2:
        points = unit[everyone] @ np.column_stack([_direction(unit, terms) for terms in typed])
        axes = [f"cosine with {axis.strip()}" for axis in projection]
    elif projection == "pca":
        flat = np.pad(unit[everyone], ((0, 0), (0, 1)))  # so that even one dimension gives two components
        pca = PCA(2, random_state=0).fit(flat[: len(rows)])
        points = pca.transform(flat)
        axes = [f"PC {i + 1} ({share:.0%} of the variance)" for i, share in enumerate(pca.explained_variance_ratio_)]
    elif projection == "umap":
        points = project(unit[rows], seed, neighbours, min_distance)
        axes = ["UMAP 1", "UMAP 2"]
        if len(added):
            points = np.vstack([points, placed(unit[added], unit[rows], points)])
    else:
        raise ValueError(f'projection is "umap", "pca" or two axes such as ("good - bad", "book"), not {projection!r}.')
    table = space.table.join(space.leanings).loc[everyone].assign(x=points[:, 0], y=points[:, 1])
    turn = table.groupby("domain").evidence.rank(method="first", ascending=False).mask(table.index.isin(wanted), 0)
    table = table.loc[turn.sort_values(kind="stable").index].reset_index(drop=True)
    which = (
        f"{len(rows):,} commonest words" if around is None else f"{len(rows):,} words nearest to “{', '.join(around)}”"
    )
    how = "their rows in the model" if by == "weights" else "the texts that use them, less each domain's mean"
    if by == "weights" and len(space.weights) < len(unit):
        how += ", and the pivots, which have none, by their texts"
    if space.judge is not space.fitted:
        how += f". Polarity is that under {space.judge.title}"
    table["written"] = as_written(pair, table["n-gram"])
    return space.about(recorded(table, axes=axes), "Words", f"The {which}, placed by {how}")
