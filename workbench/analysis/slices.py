"""Where a model fails: two models' accuracies on slices of the target's test texts."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from scipy.special import softmax

from workbench.analysis.outcomes import Outcomes
from workbench.corpora.origin import cell, rows_of
from workbench.features.ngrams import ngrams
from workbench.features.pivots import candidates
from workbench.features.text import split_text
from workbench.methods import estimators
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held

N_BINS = 4  # for a number that has more values than this
MOST_SLICES = 12  # the rarer values of a column share one slice
N_WORST = 5
SMALLEST = 15  # texts of a slice that the search considers
NEGATION = regex.compile(r"(?i)\b(?:not|no|never|nothing|nobody|neither|nor|cannot|hardly|without)\b|n['’ ]t\b|[不没]")
By = Hashable | Callable[[str], object]
COLUMNS = ("slice", "texts", "gain", "low", "high")


def _length(pair: Pair, model: NamedModel) -> pd.Series:
    return pd.Series([len(split_text(text)) for text in pair.target.texts], name="words")


def _pivots(pair: Pair, model: NamedModel) -> pd.Series:
    """The model's own pivots, or else the paper's."""
    names = model.pivots or candidates(pair.problem(model.tokenizer), floor=10)[:100]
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
    by: By = "worst",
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
    both = Outcomes.of(pair, *models)
    names = [model.name for model in models]
    if by == "worst":
        table = _worst(pair, models[0], both, names)
        return pair.about(table, "The worst slices, checked on texts that were not searched. Accuracy", *models)
    groups = _grouped(_values(pair, models[0], by))
    table = pd.DataFrame([_scored(name, members, both, names) for name, members in groups])
    return pair.about(table, f"By {estimators.brief(by)}, the accuracy", *models)


def slice_texts(pair: Pair, first: ModelLike, by: By, name: str) -> pd.DataFrame:
    """The `class` and `text` of every test text in one row of `slices`, which is named in its column `slice`."""
    model = pair.models.get(first)
    if by == "worst":
        names, members = _candidates(pair, model)
        inside = members[:, [names.index(name)]].toarray().ravel() > 0
    else:
        inside = dict(_grouped(_values(pair, model, by)))[name]
    table = pd.DataFrame({"class": pair.answers, "text": pair.target.texts})
    return pair.about(table[inside], f"The slice: {name}")


def file_columns(pair: Pair) -> pd.DataFrame:
    """For each test text, the other cells of its own row in the target's file."""
    rows = rows_of(pair.target, others=True).head(len(pair.target.texts))
    return rows.loc[:, ~rows.columns.duplicated()]


def _values(pair: Pair, model: NamedModel, by: By) -> pd.Series:
    """A value for each test text. A column of the user's goes before a measure of the same name."""
    if callable(by):
        return pd.Series([by(text) for text in pair.target.texts], dtype=object)
    columns = file_columns(pair)
    if by in columns:
        return columns[by].replace("", None).rename(None)
    name = str(by).replace("_", " ").replace("-", " ")
    if name in ("unknown", *MEASURES):
        return MEASURES.get(name, _unknown_words)(pair, model)
    choices = ", ".join(map(repr, ["worst", *MEASURES, *columns]))
    raise ValueError(f"Texts cannot be sliced by {by!r}. Give a function of a text, or one of {choices}.")


def _grouped(values: pd.Series) -> list[tuple[str, np.ndarray]]:
    """The name of each slice, and which texts are in it. Every text is in exactly one."""
    written = values.map(cell).where(values.notna())
    numbers = pd.to_numeric(written, errors="coerce")
    are_numbers = numbers.nunique() == written.nunique() and numbers.count() == written.count()
    groups = _ranges(numbers, written, str(values.name or "")) if are_numbers else _categories(written)
    return groups + ([("(empty)", values.isna().to_numpy())] if values.isna().any() else [])


def _ranges(numbers: pd.Series, written: pd.Series, unit: str) -> list[tuple[str, np.ndarray]]:
    """Each cut lies between two values, as near to a quartile as it can. A few values each get their own slice."""
    sizes = numbers.value_counts().sort_index()
    cuts = sizes.index[:-1]
    if len(sizes) > N_BINS + 1:
        below = sizes.cumsum().to_numpy()[:-1] / sizes.sum()
        cuts = cuts[sorted({np.abs(below - quarter / N_BINS).argmin() for quarter in range(1, N_BINS)})]
    bins = pd.Series(np.searchsorted(cuts, numbers)).where(numbers.notna())
    groups = []
    for number, members in numbers.groupby(bins):
        ends = dict.fromkeys(written[[members.idxmin(), members.idxmax()]])
        groups.append((f"{' to '.join(ends)} {unit}".strip(), (bins == number).to_numpy()))
    return groups


def _categories(names: pd.Series) -> list[tuple[str, np.ndarray]]:
    common = names.value_counts().index[:MOST_SLICES]
    groups = [(name, (names == name).to_numpy()) for name in sorted(common)]
    is_rare = names.notna() & ~names.isin(common)
    return groups + ([("(all others)", is_rare.to_numpy())] if is_rare.any() else [])


def _scored(name: str, members: np.ndarray, both: Outcomes, models: list[str]) -> dict[str, object]:
    gain = both.gain(members)
    accuracies = dict(zip(models, (both.first_right[members].mean(), both.second_right[members].mean()), strict=True))
    return {"slice": name, "texts": members.sum(), **accuracies, "gain": gain.mean, "low": gain.low, "high": gain.high}


def _worst(pair: Pair, model: NamedModel, both: Outcomes, models: list[str]) -> pd.DataFrame:
    """Of thousands of slices, some look bad by chance. So they are found on one half, and scored on the other."""
    names, members = _candidates(pair, model)
    is_searched = both.in_first_half & both.is_distinct
    is_scored = ~both.in_first_half
    sizes = is_searched @ members
    errors = (is_searched & ~both.first_right) @ members
    # The errors beyond those expected, in units that grow as chance does.
    excess = (errors - sizes * errors[0] / sizes[0]) / np.sqrt(np.maximum(sizes, 1))
    is_eligible = (sizes >= SMALLEST) & (is_scored @ members > 0) & (excess > 0)
    worst = np.flatnonzero(is_eligible)[np.argsort(-excess[is_eligible], kind="stable")[:N_WORST]]
    rows = []
    for column in [0, *worst]:
        inside = members[:, [column]].toarray().ravel() > 0
        row = _scored(names[column], inside & is_scored, both, models)
        rows.append(row | {"accuracy where found": 1 - errors[column] / sizes[column]})
    return pd.DataFrame(rows)


@held
def _candidates(pair: Pair, model: NamedModel) -> tuple[list[str], sparse.csc_array]:
    """Names, and texts × slices. Confidence is left out: that unsure answers are often wrong is no finding."""
    groups = {"all texts": np.ones(len(pair.target.texts), bool)}
    for measure in (_length, _pivots, _unknown_words, _negation):
        groups.update(_grouped(measure(pair, model)))
    counts = ngrams(pair.target.texts)
    words = [word for word in counts.frequent(2 * SMALLEST) if " " not in word]
    members = sparse.hstack([np.column_stack(list(groups.values())).astype(float), counts.binary(words)], format="csc")
    return [*groups, *(f"has “{word}”" for word in words)], members
