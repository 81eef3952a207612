"""What a model believes of every n-gram, above all of the target's own words, which no label ever touched.

Nothing here reads a label of the target.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.aliases import Classifier
from workbench.analysis import leaning, pipelines, spans
from workbench.analysis.contributions import LinearScores, class_columns, linear_scores, scores_in_batches
from workbench.analysis.explain import say_if_exact
from workbench.analysis.shift import sample
from workbench.analysis.word_use import association, beyond_length, domains_of, log_rates
from workbench.features.ngrams import ngrams
from workbench.methods.base import tokenizer_of
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair
from workbench.storage.identity import identity

MOST_TEXTS = 20_000  # of each pool
HELD = 2  # models whose beliefs stay in memory
N_THROUGH = 3  # pivots that are named for an n-gram
CLEAR = 2  # standard errors, for an n-gram to count as going with a pivot
DELETED_WORDS = 150  # of each pool, for a model that is not linear
PASSAGES = 6  # that each of those words is deleted from
REACH = 8  # words on either side of it in a passage


@dataclass(frozen=True)
class Beliefs:
    """A model's weights for n-grams, and where the two pools use them."""

    names: list[str]
    direct: np.ndarray  # n-grams × classes
    adapted: np.ndarray
    pools: list[sparse.csr_array]  # the source's and the target's texts × n-grams
    scores: list[np.ndarray] | None  # their texts × classes; None where the weights come from deletion
    unit: str


_held: dict[str | None, tuple[Beliefs, "Links | None"]] = {}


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
        source's labels, and through the representation. `support`: the pools' texts that have it. `through`: the
        pivots of its class that it predicts best.

    Examples
    --------
    >>> words = lexicon(Pair("synthetic/novels", "synthetic/gadgets"), "no-da")
    >>> float(words.adapted.abs().max())
    0.0
    """
    named = pair.models.get(model)
    beliefs, links = studied(pair, named.model)
    weights = beliefs.direct + beliefs.adapted
    contrasts = leaning.contrasts(weights)
    winners = weights.argmax(axis=1)
    has_pivots = pipelines.part_with_pivots(named.model)
    pivots = list(has_pivots.pivots_) if has_pivots else []
    table = pd.DataFrame(
        {
            "n-gram": beliefs.names,
            "domain": domains_of(beliefs.pools, pd.Index(beliefs.names).isin(pivots)),
            "leans": class_columns(named.model).to_numpy()[winners],
            "weight": (weights * contrasts).sum(axis=1),
            "direct": (beliefs.direct * contrasts).sum(axis=1),
            "adapted": (beliefs.adapted * contrasts).sum(axis=1),
            "support": np.sum([pool.sum(axis=0) for pool in beliefs.pools], axis=0).astype(int),
            "through": _through(links, len(beliefs.names)),
        }
    )
    telling = table.weight.abs() * table.support**0.25 * _confirmed(beliefs, winners)
    table = table.iloc[np.argsort(-telling.to_numpy(), kind="stable")].reset_index(drop=True)
    table = pair.about(table, "The lexicon", named)
    table.attrs["unit"] = beliefs.unit
    return say_if_exact(table, beliefs.scores is not None)


def studied(pair: Pair, model: Classifier) -> tuple[Beliefs, "Links | None"]:
    """The last few are held, so that a click in an explorer need not read the pools again."""
    key = identity(model, pool_texts(pair), pair.training)
    if key in _held:
        return _held[key]
    beliefs = beliefs_of(pair, model)
    result = beliefs, links_of(pair, model, beliefs)
    if key is not None:
        _held[key] = result
    for old in list(_held)[:-HELD]:
        del _held[old]
    return result


def pool_texts(pair: Pair) -> list[list[str]]:
    """The source's and the target's unlabeled texts. A target without any gives its test texts instead."""
    return [sample(pool, MOST_TEXTS) for pool in (pair.problem().source, pair.target.unlabeled or pair.target.texts)]


def beliefs_of(pair: Pair, model: Classifier) -> Beliefs:
    """Exact for a linear model, and otherwise by deletion."""
    source, target = pool_texts(pair)
    linear = linear_scores(model, source + target)
    if linear is None:
        return _by_deletion(model, [source, target])
    present = linear.presence().astype(np.float32)
    direct, adapted = _mean_contributions(linear, present.sum(axis=0))
    pools = [present[: len(source)], present[len(source) :]]
    return Beliefs(linear.names, direct, adapted, pools, np.split(linear.scores(), [len(source)]), linear.unit)


def _mean_contributions(linear: LinearScores, support: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direct and the adapted part. An n-gram that no text has gets the value that is usual for the others."""
    direct = np.zeros((len(linear.names), len(linear.intercept)))
    adapted = np.zeros_like(direct)
    for term, places in zip(linear.terms, linear.places, strict=True):
        n_texts = support[places]
        usual = term.values.data.mean() if term.values.nnz else 1.0
        mean_values = np.where(n_texts > 0, term.values.sum(axis=0) / np.maximum(n_texts, 1), usual)
        part = adapted if term.adapted else direct
        part[places] += mean_values[:, None] * term.weights
    return direct, adapted


def _confirmed(beliefs: Beliefs, winners: np.ndarray) -> np.ndarray:
    """From 0 to 1: how clearly the texts that have an n-gram lean to its class, even without its own weight."""
    if beliefs.scores is None:
        return np.ones(len(winners))
    holds = sparse.vstack(beliefs.pools, format="csr")
    surprise = np.vstack([beyond_length(*each) for each in zip(beliefs.pools, beliefs.scores, strict=True)])
    support = np.maximum(holds.sum(axis=0), 1)
    rows = np.arange(len(winners))
    mean_lean = (holds.T @ surprise)[rows, winners] / support
    of_the_rest = mean_lean - (beliefs.direct + beliefs.adapted)[rows, winners]
    in_deviations = of_the_rest / (surprise.std(axis=0)[winners] + 1e-9)
    return np.clip(in_deviations - 1 / np.sqrt(support), 0.01, 1)  # less its standard error


# Pivots


@dataclass(frozen=True)
class Links:
    """What ties n-grams to classes by way of the pivots."""

    pivots: list[str]
    log_rates: np.ndarray  # pivots × classes, in the source's labeled texts
    holds_pivots: sparse.csr_array  # the texts of both pools × pivots
    strength: np.ndarray  # n-grams × pivots; 0 where the pivot is not of the n-gram's class, or does not go with it


def links_of(pair: Pair, model: Classifier, beliefs: Beliefs) -> Links | None:
    """None for a model without pivots.

    The encoder learns to predict a pivot from the n-grams that go with it in the pools. So a link is as strong as that
    association, in standard errors, times how clearly the source's labels tie the pivot to the n-gram's class.
    """
    part = pipelines.part_with_pivots(model)
    if part is None:
        return None
    pivots = list(part.pivots_)
    in_pools = [ngrams(texts, tokenizer_of(part)).binary(pivots) for texts in pool_texts(pair)]
    surprise = [beyond_length(pool, held.toarray()) for pool, held in zip(beliefs.pools, in_pools, strict=True)]
    goes_with = association(sparse.vstack(beliefs.pools, format="csr"), np.vstack(surprise).astype(np.float32))

    weights = beliefs.direct + beliefs.adapted
    problem = pair.problem(tokenizer_of(part))
    labeled = problem.labeled_ngrams.binary(pivots)
    classes = np.eye(problem.y.max() + 1, dtype=np.float32)[problem.y]
    pull = np.sqrt(np.maximum(association(labeled, classes - classes.mean(axis=0)) - 1, 0))
    gained = beliefs.adapted if beliefs.scores is not None else weights
    strength = np.where(goes_with > CLEAR, goes_with, 0) * pull.T[weights.argmax(axis=1)]
    strength[~gained.any(axis=1) | pd.Index(beliefs.names).isin(pivots)] = 0
    return Links(pivots, log_rates(labeled, problem.y), sparse.vstack(in_pools, format="csr"), strength)


def strongest_links(strength: np.ndarray) -> list[list[int]]:
    """For each row, the columns of its `N_THROUGH` largest values above 0."""
    best = np.argsort(-strength, axis=1, kind="stable")[:, :N_THROUGH]
    n_linked = (strength > 0).sum(axis=1)
    return [columns[:count] for columns, count in zip(best.tolist(), n_linked, strict=True)]


def _through(links: Links | None, n_names: int) -> list[str]:
    if links is None:
        return [""] * n_names
    return [", ".join(links.pivots[column] for column in columns) for columns in strongest_links(links.strength)]


# Models that are not linear


def _by_deletion(model: Classifier, pools: list[list[str]]) -> Beliefs:
    counts = [ngrams(texts) for texts in pools]
    vocabulary = [word for word in dict.fromkeys(counts[0].frequent(3) + counts[1].frequent(3)) if " " not in word]
    all_held = [count.binary(vocabulary) for count in counts]
    table = pd.DataFrame({"word": vocabulary, "support": sum(held.sum(axis=0) for held in all_held)})
    table["domain"] = domains_of(all_held, np.zeros(len(vocabulary), bool))
    words = table.sort_values("support", ascending=False).groupby("domain").head(DELETED_WORDS).word.tolist()

    passages = _passages(pools[1] + pools[0], words)
    words = [word for word in words if passages[word]]
    whole = ["".join(pieces) for word in words for pieces in passages[word]]
    shortened = [spans.without(pieces, word) for word in words for pieces in passages[word]]
    if not whole:
        raise ValueError("No word occurs in three texts of a pool, so there is none to ask the model about.")
    with_word, without_word = np.split(scores_in_batches(model, whole + shortened), 2)
    owners = [word for word in words for _ in passages[word]]
    lost = pd.DataFrame(with_word - without_word).groupby(np.array(owners), sort=False).mean().to_numpy()
    unit = "log-odds" if hasattr(model, "predict_proba") else "margin"
    return Beliefs(words, lost, np.zeros_like(lost), [count.binary(words) for count in counts], None, unit)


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
