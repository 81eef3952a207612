"""What a model believes of every n-gram, above all of the target's own words, and which pivots stand behind that.

Nothing here reads a label of the target.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.aliases import Classifier, recorded
from workbench.analysis import spans
from workbench.analysis.contributions import (
    BY_DELETION,
    class_columns,
    linear_scores,
    scores_in_batches,
    unit_by_deletion,
)
from workbench.analysis.explain import say_if_exact
from workbench.analysis.vocabulary import Vocabulary, as_written, association, contrasts, leads, log_rates, pool_texts
from workbench.features.ngrams import ngrams
from workbench.features.pivots import hold_a_pivot
from workbench.features.text import split_text
from workbench.methods import estimators
from workbench.methods.logistic import centred
from workbench.methods.pivot_profiles import PivotProfiles
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair, held

SURE = 3  # standard errors, for the pools' texts to support an n-gram's sign
CLEAR = 2  # standard errors, for an n-gram to count as occurring with a pivot
N_THROUGH = 3  # pivots that are named for an n-gram
WORDS_OF_TEXT = 5
DELETED_WORDS = 150  # of each pool, for a model that is not linear
PASSAGES = 6  # that each of those words is deleted from
REACH = 8  # words on either side of it in a passage
OCCURS_WITH = "the pivots of its class that it occurs with most. That says nothing of how the model got its weight"


@dataclass(frozen=True)
class Beliefs:
    """A model's weights for some n-grams, and what the pools' texts say to them."""

    words: Vocabulary
    direct: np.ndarray  # n-grams × classes: what each adds to a text that has it, on average
    adapted: np.ndarray
    scores: list[np.ndarray]  # for each pool, texts × classes
    unit: str
    caveat: str = ""  # why the weights are not exact

    @cached_property
    def weights(self) -> np.ndarray:
        return self.direct + self.adapted

    @cached_property
    def winners(self) -> np.ndarray:
        """The number of the class that each n-gram speaks for."""
        return self.weights.argmax(axis=1)

    @cached_property
    def evidence(self) -> np.ndarray:
        """By how many standard errors the texts that have an n-gram lean to its class, without its own weight."""
        surprise = self.words.surprise(self.scores)
        support = self.words.support
        own = self.weights * (support * (1 - support / len(surprise)))[:, None]
        of_the_rest = self.words.holds.T @ surprise - (0 if self.caveat else own)
        errors = np.sqrt(np.outer(support, surprise.var(axis=0))) + 1e-9
        return np.take_along_axis(of_the_rest / errors, self.winners[:, None], axis=1).ravel()

    @cached_property
    def is_sure(self) -> np.ndarray:
        return (self.evidence > SURE) & self.weights.any(axis=1)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows, the most telling first: a large weight, in many texts, whose other words lean the same way."""
        support = np.maximum(self.words.support, 1)
        confirmed = np.clip((self.evidence - 1) / np.sqrt(support), 0.01, 1)
        return np.argsort(-np.abs(leads(self.weights)) * support**0.25 * confirmed, kind="stable")


def lexicon(pair: Pair, model: ModelLike = "ae-scl-sr") -> pd.DataFrame:
    """The weight that a model gives each n-gram, the most telling first.

    A weight is what the n-gram adds, on average, to a text of the pools that has it. The largest weights belong to rare
    n-grams and are mostly noise. So an n-gram ranks high if its weight is large, many texts have it, and the rest of
    those texts leans the same way.

    A model that is not linear in the n-grams is asked about some of the commonest words, by deleting each from a few
    passages. That is not exact, and the caption says so.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        Whatever `pair.model` takes.

    Returns
    -------
    DataFrame
        `n-gram`. `domain`: "source" or "target" if that pool uses it over three times as often as the other, else
        "both", or "pivot". `leans`: the class that it speaks for. `weight`: with two classes, positive for the last;
        with more, its class's lead over the next. `direct` and `adapted`: the parts of the weight that come from the
        source's labels, and through the representation. `support`: the pools' texts that have it. `sure`: whether the
        rest of those texts leans its way, by three standard errors. `holds pivot`: whether it is or contains one.
        `through`: for a sure n-gram, the pivots that it occurs with most or, under the pivot profiles, those with the
        largest parts of its weight. `written`: the n-gram with its apostrophes.

    Examples
    --------
    >>> words = lexicon(Pair("synthetic/novels", "synthetic/gadgets"), "no-da")
    >>> float(words.adapted.abs().max())
    0.0
    """
    return _lexicon(pair, pair.models.get(model)).copy()


@held
def _lexicon(pair: Pair, named: NamedModel) -> pd.DataFrame:
    beliefs = beliefs_of(pair, named)
    names = beliefs.words.names
    signs = contrasts(beliefs.weights)
    table = pd.DataFrame(
        {
            "n-gram": names,
            "domain": beliefs.words.domains(named.pivots),
            "leans": class_columns(named.model).to_numpy()[beliefs.winners],
            "weight": (beliefs.weights * signs).sum(axis=1),
            "direct": (beliefs.direct * signs).sum(axis=1),
            "adapted": (beliefs.adapted * signs).sum(axis=1),
            "support": beliefs.words.support,
            "sure": beliefs.is_sure,
            "holds pivot": hold_a_pivot(names, named.pivots),
            "through": "",
            "written": as_written(pair, names),
        }
    )
    if named.pivots:
        rows = np.flatnonzero(beliefs.is_sure & (table.domain != "pivot"))
        pivots = np.array(as_written(pair, named.pivots), object)
        table.loc[rows, "through"] = [
            ", ".join(pivots[best]) for best in _strongest(_links(pair, named, rows), N_THROUGH)
        ]
        meaning = "the pivots with the largest parts of its weight" if has_parts(named) else OCCURS_WITH
        recorded(table, legend=f"“through” names {meaning}.")
    table = pair.about(table.iloc[beliefs.order].reset_index(drop=True), "The lexicon", named)
    return say_if_exact(table, beliefs.unit, beliefs.caveat)


@held
def beliefs_of(pair: Pair, named: NamedModel) -> Beliefs:
    """Exact for a linear model, and otherwise by deletion."""
    return exact_beliefs(pair, named) or _by_deletion(pair, named.model)


@held
def exact_beliefs(pair: Pair, named: NamedModel) -> Beliefs | None:
    """None for a model that is not linear."""
    source, target = (linear_scores(named.model, texts) for texts in pool_texts(pair))
    if source is None or target is None:
        return None
    words = Vocabulary(source.names, [source.presence(), target.presence()])
    direct, adapted = np.zeros((2, len(words.names), len(source.intercept)))
    for in_source, in_target in zip(source.terms, target.terms, strict=True):
        values = mean_values(words, [in_source.values, in_target.values])
        part = adapted if in_source.adapted else direct
        part += values[:, None] * in_source.weights
    return Beliefs(words, direct, adapted, [source.scores(), target.scores()], source.unit)


def mean_values(words: Vocabulary, values: list[sparse.csr_array]) -> np.ndarray:
    """Each n-gram's mean value in the pools' texts that have it. One that none has gets what is usual for the rest."""
    totals = np.sum([pool.sum(axis=0, dtype=float) for pool in values], axis=0)
    n_entries = sum(pool.nnz for pool in values)
    usual = totals.sum() / n_entries if n_entries else 1.0
    return np.where(words.support > 0, totals / np.maximum(words.support, 1), usual)


# From a word, by way of the pivots, to a class


def has_parts(named: NamedModel) -> bool:
    """Whether an n-gram's adapted weight is a sum with one part for each pivot."""
    return type(named.part) is PivotProfiles and named.part is estimators.chosen(named.model)


def _parts(pair: Pair, named: NamedModel, rows: np.ndarray) -> np.ndarray:
    """Some rows of the vocabulary × pivots: the parts of their `adapted` weights in the lexicon."""
    beliefs = beliefs_of(pair, named)
    model = named.part
    rows_in_model = np.minimum(rows, len(model.names_) - 1)  # n-grams that only tf-idf reads come last
    per_unit = model.profiles_[rows_in_model] * (contrasts(beliefs.weights[rows]) @ model.coef_.T)
    return mean_tfidf(pair, named)[rows, None] * per_unit


@held
def mean_tfidf(pair: Pair, named: NamedModel) -> np.ndarray:
    """For each n-gram in the lexicon of the profiles, what its profile is multiplied by in a text, on average."""
    words = beliefs_of(pair, named).words
    values = [named.part.linear_terms(texts)[0].values for texts in pool_texts(pair)]
    for pool in values:
        pool.resize(pool.shape[0], len(words.names))
    return mean_values(words, values) * (np.arange(len(words.names)) < len(named.part.names_))


@held
def _pivots_in(pair: Pair, named: NamedModel) -> tuple[list[sparse.csr_array], sparse.csr_array]:
    """Texts × the model's pivots: for each pool, and for the source's labeled texts."""
    in_pools = [ngrams(texts, named.tokenizer).binary(named.pivots) for texts in pool_texts(pair)]
    return in_pools, pair.problem(named.tokenizer).labeled_ngrams.binary(named.pivots)


def _links(pair: Pair, named: NamedModel, rows: np.ndarray) -> np.ndarray:
    """Some rows of the vocabulary × pivots: above 0 where the pivot stands behind the n-gram's class.

    Under the profiles that is its part. Otherwise it is how far the two occur together, in standard errors, times how
    clearly the source's labels tie the pivot to that class.
    """
    beliefs = beliefs_of(pair, named)
    if has_parts(named):
        return _parts(pair, named, rows) * np.sign(leads(beliefs.weights[rows]))[:, None]
    in_pools, labeled = _pivots_in(pair, named)
    surprise = beliefs.words.surprise([pool.toarray() for pool in in_pools])
    together = association(beliefs.words.holds[:, rows], surprise)
    classes = np.eye(len(named.model.classes_), dtype=np.float32)[pair.problem().y]
    pull = np.sqrt(np.maximum(association(labeled, classes - classes.mean(axis=0)) - 1, 0))
    return np.where(together > CLEAR, together, 0) * pull.T[beliefs.winners[rows]]


def _strongest(links: np.ndarray, top: int | None) -> list[np.ndarray]:
    """For each row, the columns of its `top` largest values above 0."""
    best_first = np.argsort(-links, axis=1, kind="stable")[:, :top]
    return [columns[:count] for columns, count in zip(best_first, (links > 0).sum(axis=1), strict=True)]


def word_paths(
    pair: Pair, model: ModelLike, words: str | Sequence[str] = (), *, text: str | None = None, top: int | None = 3
) -> pd.DataFrame:
    """The pivots behind some words' weights. `figures.paths` draws it, as Figure 1 of Ziser & Reichart.

    Under the pivot profiles, these are the exact parts of a weight. For any other model they are only the pivots that a
    word occurs with, which would be the same for an untrained model. A word that is not `sure` in the lexicon gets no
    path, and the caption names it.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        A model with pivots.
    words : str or list of str
        Words or pairs of words.
    text : str, optional
        In place of `words`: the five sure n-grams of this text that have the most weight, and hold no pivot.
    top : int or None
        The most pivots for each word. Under the profiles, None gives the whole sum, even for an unsure word: its parts
        add up to its `adapted` weight in the lexicon.

    Returns
    -------
    DataFrame
        A row for each link: the `n-gram` and its `weight`, the `pivot`, how many `times as likely` the pivot is in
        the pools' texts that have the n-gram as in all of them, the pivot's `polarity` in the source's
        labels (see `pivot_table`), and the class that the n-gram `leans` to. The profiles add the pivot's `part`.
        `written` and `pivot written` are the two with their apostrophes.
    """
    named = pair.models.with_pivots(model)
    beliefs = beliefs_of(pair, named)
    rows = _rows_of(pair, named, words) if text is None else _telling_rows(beliefs, named, text)
    is_whole_sum = top is None and has_parts(named)
    unsure = [] if is_whole_sum else [beliefs.words.names[row] for row in rows[~beliefs.is_sure[rows]]]
    rows = rows if is_whole_sum else rows[beliefs.is_sure[rows]]
    links = _links(pair, named, rows)
    chosen_columns = list(np.argsort(-links, axis=1, kind="stable")) if is_whole_sum else _strongest(links, top)
    place = np.repeat(np.arange(len(rows)), list(map(len, chosen_columns)))  # of each link's n-gram in `rows`
    column = np.concatenate([np.arange(0), *chosen_columns])

    in_pools, labeled = _pivots_in(pair, named)
    holds_pivots = sparse.vstack(in_pools, format="csr")
    together = (beliefs.words.holds[:, rows].T @ holds_pivots).toarray()
    expected = np.outer(beliefs.words.support[rows], holds_pivots.mean(axis=0))
    table = pd.DataFrame(
        {
            "n-gram": [beliefs.words.names[row] for row in rows[place]],
            "weight": leads(beliefs.weights[rows])[place],
            "pivot": [named.pivots[one] for one in column],
            "times as likely": (together / np.maximum(expected, 1e-9))[place, column],
            "polarity": leads(log_rates(labeled, pair.problem().y))[column],
            "leans": class_columns(named.model).to_numpy()[beliefs.winners[rows[place]]],
        }
    )
    if has_parts(named):
        table.insert(3, "part", _parts(pair, named, rows)[place, column])
    table["written"] = as_written(pair, table["n-gram"])
    table["pivot written"] = as_written(pair, table["pivot"])
    what = "Each pivot's part in the weights" if has_parts(named) else "The pivots that occur with some words"
    note = f"No path for {', '.join(f'“{name}”' for name in unsure)}: the pools' texts do not support the sign"
    return pair.about(table, what, named, note=note if unsure else "")


def _rows_of(pair: Pair, named: NamedModel, words: str | Sequence[str]) -> np.ndarray:
    index = beliefs_of(pair, named).words.index
    rows = []
    for word in [words] if isinstance(words, str) else words:
        name = word if word in index else " ".join(split_text(word, named.tokenizer))
        if name not in index:
            raise ValueError(f"{named.title} has no weight for “{name}”: it is too rare in {pair}.")
        rows.append(index[name])
    return np.array(rows, int)


def _telling_rows(beliefs: Beliefs, named: NamedModel, text: str) -> np.ndarray:
    names = [name for name in ngrams([text], named.tokenizer).frequent(1) if name in beliefs.words.index]
    rows = np.array([beliefs.words.index[name] for name in names], int)
    rows = rows[beliefs.is_sure[rows] & ~hold_a_pivot(names, named.pivots)]
    return rows[np.argsort(-np.abs(leads(beliefs.weights[rows])), kind="stable")[:WORDS_OF_TEXT]]


# Models that are not linear


def _by_deletion(pair: Pair, model: Classifier) -> Beliefs:
    """Such a model may be slow, so it is tf-idf that says which way the pools' texts lean."""
    pools = pool_texts(pair)
    counts = [ngrams(texts) for texts in pools]
    names = [word for word in dict.fromkeys(counts[0].frequent(3) + counts[1].frequent(3)) if " " not in word]
    common = Vocabulary(names, [count.binary(names) for count in counts])
    table = pd.DataFrame({"word": names, "support": common.support, "domain": common.domains([])})
    names = table.sort_values("support", ascending=False).groupby("domain").head(DELETED_WORDS).word.tolist()

    passages = _passages(pools[1] + pools[0], names)
    names = [word for word in names if passages[word]]
    owners = [word for word in names for _ in passages[word]]
    if not owners:
        raise ValueError("No word occurs in three texts of a pool, so there is none to ask the model about.")
    whole = ["".join(pieces) for word in names for pieces in passages[word]]
    shortened = [spans.without(pieces, word) for word in names for pieces in passages[word]]
    with_word, without_word = np.split(scores_in_batches(model, whole + shortened, 2 * len(owners)), 2)
    lost = pd.DataFrame(with_word - without_word).groupby(np.array(owners), sort=False).mean().to_numpy()
    words = Vocabulary(names, [count.binary(names) for count in counts])
    judge = pair.models.get("tfidf").model
    scores = [centred(estimators.scores(judge, texts)) for texts in pools]
    return Beliefs(words, lost, np.zeros_like(lost), scores, unit_by_deletion(model), BY_DELETION)


def _passages(texts: list[str], words: list[str]) -> dict[str, list[list[str]]]:
    """For each word, a few short passages around it, each from another text, as `spans.cut` cuts them."""
    passages: dict[str, list[list[str]]] = defaultdict(list)
    wanted = set(words)
    for text in texts:
        pieces = spans.cut(text)
        place_of = {pieces[place].lower(): place for place in range(1, len(pieces), 2)}
        for word in wanted & place_of.keys():
            place = place_of[word]
            passages[word].append(pieces[max(place - 2 * REACH, 0) : place + 2 * REACH + 1])
            if len(passages[word]) == PASSAGES:
                wanted.remove(word)
        if not wanted:
            break
    return passages
