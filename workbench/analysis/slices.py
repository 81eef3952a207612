"""Where a model fails: two models' accuracies on slices of the target's test texts."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from scipy.special import softmax

from workbench.analysis import pipelines
from workbench.analysis.significance import paired_difference
from workbench.corpora.duplicates import exact_groups
from workbench.features.ngrams import ngrams
from workbench.features.pivots import candidates
from workbench.features.text import split_text
from workbench.methods import estimators
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair

N_BINS = 4  # for a number that has more values than this
MOST_SLICES = 12  # the rarer values of a column share one slice
N_WORST = 5
SMALLEST = 15  # texts of a slice that the search considers
NEGATION = regex.compile(r"(?i)\b(?:not|no|never|nothing|nobody|neither|nor|cannot|hardly|without)\b|n['’ ]t\b|[不没]")
COLUMNS = ("slice", "texts", "gain", "low", "high")


def _length(pair: Pair, model: NamedModel) -> pd.Series:
    return pd.Series([len(split_text(text)) for text in pair.target.texts], name="words")


def _pivots(pair: Pair, model: NamedModel) -> pd.Series:
    """The model's own pivots, or else the paper's."""
    part = pipelines.part_with_pivots(model.model)
    names = list(part.pivots_) if part else candidates(pair.problem(model.tokenizer), floor=10)[:100]
    return pd.Series(ngrams(pair.target.texts, model.tokenizer).binary(names).sum(axis=1).astype(int), name="pivots")


def _unknown_words(pair: Pair, model: NamedModel) -> pd.Series:
    """The percentage of a text's words that no labeled source text has."""
    known = set(pair.problem().labeled_ngrams.vocabulary)
    shares = [np.mean([word not in known for word in split_text(text)] or [False]) for text in pair.target.texts]
    return pd.Series(np.round(100 * np.array(shares)).astype(int), name="% unknown words")


def _negation(pair: Pair, model: NamedModel) -> pd.Series:
    return pd.Series(["negation" if NEGATION.search(text) else "no negation" for text in pair.target.texts])


def _confidence(pair: Pair, model: NamedModel) -> pd.Series:
    surest = softmax(estimators.scores(model.model, pair.target.texts), axis=1).max(axis=1)
    return pd.Series(np.round(100 * surest).astype(int), name="% confidence")


def _class(pair: Pair, model: NamedModel) -> pd.Series:
    return pd.Series(map(str, pair.answers))


MEASURES = {
    "length": _length,
    "pivots": _pivots,
    "unknown words": _unknown_words,
    "negation": _negation,
    "confidence": _confidence,
    "class": _class,
}


def slices(
    pair: Pair,
    first: ModelLike = "ae-scl-sr",
    second: ModelLike = "no-da",
    by: Hashable | Callable[[str], object] = "worst",
) -> pd.DataFrame:
    """Both models' accuracies, and the gain of the first, on each slice of the target's test texts.

    Parameters
    ----------
    pair : Pair
        Its target must have labels.
    first, second : str or estimator
    by : str or function
        "length", "pivots" (how many a text has), "unknown words" (the share that no labeled source text has),
        "negation" (in English or Chinese), "confidence" (of the first model), "class", a column of the target's file,
        or a function of a text. Numbers are cut into quarters.
        "worst" searches half of the texts for the slices on which the first model fails most, by those measures and
        by single words, and reports them on the other half.

    Returns
    -------
    DataFrame
        `slice`, its number of `texts`, each model's accuracy under its name, the `gain`, and the gain's paired 95%
        interval from `low` to `high`. "worst" adds the first model's `accuracy where found`, which is too low.

    Examples
    --------
    >>> pair = Pair("synthetic/novels", "synthetic/gadgets")
    >>> slices(pair, "tfidf", "no-da", by="class")[["slice", "texts"]].values.tolist()
    [['negative', 200], ['positive', 200]]
    """
    models = pair.models.get_all([first, second], taken=COLUMNS)
    right = pd.DataFrame({named.name: pair.correct(named) for named in models})
    copies = np.asarray(exact_groups(pair.target.texts))
    if by == "worst":
        table = _worst(pair, models[0], right, copies)
        return pair.about(table, "The worst slices, checked on texts that were not searched. Accuracy", *models)
    groups = _grouped(_values(pair, models[0], by))
    table = pd.DataFrame([_scored(name, members, right, copies) for name, members in groups.items()])
    return pair.about(table, f"By {estimators.brief(by)}, the accuracy", *models)


def _values(pair: Pair, model: NamedModel, by: Hashable | Callable[[str], object]) -> pd.Series:
    """A value for each test text. A column of the user's goes before a measure of the same name."""
    if callable(by):
        return pd.Series([by(text) for text in pair.target.texts])
    columns = pair.with_columns(pd.DataFrame({"text": pair.target.texts})).drop(columns="text")
    if by in columns:
        values = columns[by].replace("", None).rename(None)
        numbers = pd.to_numeric(values, errors="coerce")
        return numbers if numbers.count() == values.count() else values
    name = str(by).replace("_", " ").replace("-", " ")
    if name in ("unknown", *MEASURES):
        return MEASURES.get(name, _unknown_words)(pair, model)
    choices = ", ".join(map(repr, ["worst", *MEASURES, *columns]))
    raise ValueError(f"Texts cannot be sliced by {by!r}. Give a function of a text, or one of {choices}.")


def _grouped(values: pd.Series) -> dict[str, np.ndarray]:
    """The name of each slice, and which texts are in it. Every text is in one."""
    is_number = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    groups = _ranges(values) if is_number else _categories(values)
    if values.isna().any():
        groups["(empty)"] = values.isna().to_numpy()
    return groups


def _ranges(numbers: pd.Series) -> dict[str, np.ndarray]:
    bins = numbers
    if numbers.nunique() > N_BINS + 1:
        edges = numbers.quantile(np.arange(1, N_BINS) / N_BINS, interpolation="lower")
        bins = pd.Series(np.searchsorted(edges, numbers)).where(numbers.notna())
    groups = {}
    for number, members in numbers.groupby(bins):
        ends = dict.fromkeys(f"{end:.10g}" for end in (members.min(), members.max()))
        groups[f"{' to '.join(ends)} {numbers.name or ''}".strip()] = (bins == number).to_numpy()
    return groups


def _categories(values: pd.Series) -> dict[str, np.ndarray]:
    names = values.map(str, na_action="ignore")
    common = names.value_counts().index[:MOST_SLICES]
    groups = {name: (names == name).to_numpy() for name in sorted(common)}
    is_rare = names.notna() & ~names.isin(common)
    if is_rare.any():
        groups["(all others)"] = is_rare.to_numpy()
    return groups


def _scored(name: str, members: np.ndarray, right: pd.DataFrame, copies: np.ndarray) -> dict[str, object]:
    first, second = right[members].to_numpy().T
    gain = paired_difference(first, second, copies[members])
    accuracies = right[members].mean().to_dict()
    return {"slice": name, "texts": len(first), **accuracies, "gain": gain.mean, "low": gain.low, "high": gain.high}


def _worst(pair: Pair, model: NamedModel, right: pd.DataFrame, copies: np.ndarray) -> pd.DataFrame:
    """Of thousands of slices, some look bad by chance. So they are found on one half, and scored on the other."""
    names, members = _candidates(pair, model)
    groups = pd.factorize(copies)[0]
    is_searched = (np.random.default_rng(0).permutation(groups.max() + 1) % 2 == 0)[groups]
    is_wrong = ~right[model.name].to_numpy()
    sizes = is_searched @ members
    errors = (is_searched & is_wrong) @ members
    # The errors beyond those expected, in units that grow as chance does.
    excess = (errors - sizes * is_wrong[is_searched].mean()) / np.sqrt(np.maximum(sizes, 1))
    is_eligible = (sizes >= SMALLEST) & (~is_searched @ members > 0) & (excess > 0)

    rows = [_scored("all texts", ~is_searched, right, copies)]
    rows[0]["accuracy where found"] = 1 - is_wrong[is_searched].mean()
    for column in np.flatnonzero(is_eligible)[np.argsort(-excess[is_eligible], kind="stable")[:N_WORST]]:
        inside = members[:, [column]].toarray().ravel() > 0
        row = _scored(names[column], inside & ~is_searched, right, copies)
        rows.append(row | {"accuracy where found": 1 - errors[column] / sizes[column]})
    return pd.DataFrame(rows)


def _candidates(pair: Pair, model: NamedModel) -> tuple[list[str], sparse.csc_array]:
    """Names, and texts × slices. Confidence is left out: that unsure answers are often wrong is no finding."""
    groups: dict[str, np.ndarray] = {}
    for measure in (_length, _pivots, _unknown_words, _negation):
        groups |= _grouped(measure(pair, model))
    counts = ngrams(pair.target.texts)
    words = [word for word in counts.frequent(2 * SMALLEST) if " " not in word]
    members = sparse.hstack([np.column_stack(list(groups.values())).astype(float), counts.binary(words)], format="csc")
    return [*groups, *(f"has “{word}”" for word in words)], members
