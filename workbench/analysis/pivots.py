"""Pivots up close: what they are, how they are used, and which words they tie together."""

import itertools
from numbers import Integral

import numpy as np
import pandas as pd
import regex
from sklearn.preprocessing import normalize

from workbench.aliases import Classifier
from workbench.analysis import vocabulary
from workbench.analysis.correspondences import Words, by_mean, for_each, over_seeds
from workbench.analysis.vocabulary import as_written, log_rates
from workbench.analysis.word_space import WordSpace, word_space
from workbench.features.pivots import Pivots, candidates, is_list, listed, mutual_information
from workbench.features.problem import Problem, encode_labels
from workbench.features.text import Tokenizer, excerpt, split_text
from workbench.methods import estimators
from workbench.methods.sklearn_models import main_part
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair


def _describe(pair: Pair, problem: Problem, names: list[str]) -> pd.DataFrame:
    features = problem.labeled_ngrams.binary(names)
    rates = log_rates(features, problem.y)
    classes, _ = encode_labels(pair.training[1])
    return pd.DataFrame(
        {
            "n-gram": names,
            "mutual information": mutual_information(features, problem.y),
            "leans": classes[rates.argmax(axis=1)],
            "polarity": vocabulary.leads(rates),
            "source texts": problem.source_ngrams.frequency(names),
            "target texts": problem.target_ngrams.frequency(names),
            "written": as_written(pair, names),
        }
    )


def decoder_of(model: Classifier) -> np.ndarray:
    """Pivots × dimensions, of a fitted model that predicts its pivots."""
    part = main_part(model)
    if not hasattr(part, "predict_pivots"):
        raise ValueError(f"{estimators.title(model)} has no decoder, with vectors for pivots. AE-SCL and AE-SCL-SR do.")
    return part.weights_["decoder"]


def pivot_table(
    pair: Pair,
    model: ModelLike | None = None,
    floor: int | None = None,
    *,
    n_pivots: int | None = None,
    pivots: Pivots = None,
    tokenizer: Tokenizer = None,
) -> pd.DataFrame:
    """A model's pivots in their order, with their polarity and their frequency in both pools.

    Parameters
    ----------
    pair : Pair
    model : str or estimator, optional
        With no model, nothing is fitted: the pivots are those that the other arguments would choose.
    floor, n_pivots, pivots, tokenizer
        As in `AESCL`.

    Returns
    -------
    DataFrame
        `n-gram`; its `mutual information` with the source's labels, in nats; the class that it `leans` to; and how
        many unlabeled `source texts` and `target texts` have it. `polarity` is log₂ of how many times as common it is
        in the last of two classes as in the first or, with more classes, in its own as in the next. `written` is
        the n-gram with its apostrophes.
    """
    if isinstance(model, Integral):
        raise TypeError(f"The second argument is a model. For a number of pivots, write n_pivots={model}.")
    if model is not None:
        settings = {"floor": floor, "n_pivots": n_pivots, "pivots": pivots, "tokenizer": tokenizer}
        given = {name: value for name, value in settings.items() if value is not None}
        named = pair.models.with_pivots(model, **given)
        return pair.about(_describe(pair, pair.problem(named.tokenizer), named.pivots), "Pivots", named)

    problem = pair.problem(tokenizer)
    problem.check_adaptable()
    if is_list(pivots):
        return pair.about(_describe(pair, problem, listed(problem, pivots)), "The listed pivots")
    floor = floor or 10
    names = candidates(problem, floor, pivots)
    if not names:
        raise ValueError(f"No n-gram occurs in {floor} texts of both domains. Lower the floor.")
    rule = estimators.brief(pivots or "mutual information")
    return pair.about(_describe(pair, problem, names[: n_pivots or 100]), f"Pivots by {rule}, floor {floor}")


def failed_pivots(
    pair: Pair, floor: int = 10, top: int = 15, *, model: ModelLike | None = None, tokenizer: Tokenizer = None
) -> pd.DataFrame:
    """The `top` most informative n-grams that are too rare in one domain to be pivots, as in `pivot_table`.

    A `model` brings its own floor and tokeniser.
    """
    if model is not None:
        named = pair.models.with_pivots(model)
        floor = getattr(named.part, "floor", floor)
        tokenizer = named.tokenizer
    problem = pair.problem(tokenizer)
    table = _describe(pair, problem, problem.labeled_ngrams.frequent(3))
    is_rare = table[["source texts", "target texts"]].min(axis=1) < floor
    best = table[is_rare].nlargest(top, "mutual information").reset_index(drop=True)
    return pair.about(best, f"Informative n-grams under the floor of {floor}")


def _locate(text: str, ngram: str, tokenizer: Tokenizer) -> tuple[int, int]:
    """Where an n-gram stands: by its spelling or, if the tokeniser changes that, by the words that give it."""
    spelled = r"\W*".join(map(regex.escape, ngram.split()))
    match = regex.search(rf"(?i)(?<!\w){spelled}(?!\w)", text)
    if match:
        return match.span()
    words = list(regex.finditer(r"\S+", text))
    for first, last in itertools.chain(zip(words, words, strict=True), itertools.pairwise(words)):
        piece = text[first.start() : last.end()]
        if f" {ngram} " not in f" {' '.join(split_text(piece, tokenizer))} ":
            continue
        match = regex.search(spelled, piece, regex.IGNORECASE)
        if match and len(piece) > 30:  # a script without spaces
            return first.start() + match.start(), first.start() + match.end()
        return first.start(), last.end()
    return 0, 0


def in_use(
    pair: Pair,
    ngram: str,
    top: int = 6,
    reach: int = 70,
    *,
    model: ModelLike | None = None,
    tokenizer: Tokenizer = None,
) -> pd.DataFrame:
    """An n-gram in `top` unlabeled texts of each domain, as the tokeniser, or a model's, finds it.

    Returns
    -------
    DataFrame
        `domain`, and the `n-gram` as it is written, with up to `reach` characters `before` and `after` it.
    """
    problem = pair.problem(tokenizer if model is None else pair.models.get(model).tokenizer)
    rows = []
    for domain, texts, counts in [
        (pair.source, problem.source, problem.source_ngrams),
        (pair.target, problem.target, problem.target_ngrams),
    ]:
        for row in counts.binary([ngram]).nonzero()[0][:top]:
            text = texts[row]
            start, end = _locate(text, ngram, problem.tokenizer)
            before = excerpt(text[:start][::-1], reach)[::-1]  # cut from the left
            rows.append((domain.name, before, text[start:end], excerpt(text[end:], reach)))
    return pair.about(pd.DataFrame(rows, columns=["domain", "before", "n-gram", "after"]), f"Uses of “{ngram}”")


def neighbours(model: Classifier, pivot: str, top: int = 8) -> pd.DataFrame:
    """Each `pivot` nearest to one in a fitted model's decoder, with its `cosine`. AE-SCL-SR's rows are word vectors."""
    vectors = normalize(decoder_of(model))
    part = main_part(model)
    if pivot not in part.pivots_:
        pivot = " ".join(split_text(pivot, part.tokenizer))
    if pivot not in part.pivots_:
        raise ValueError(f"{pivot!r} is not a pivot of this model. Its `pivots_` lists them.")
    position = part.pivots_.index(pivot)
    table = pd.DataFrame({"pivot": part.pivots_, "cosine": vectors @ vectors[position]})
    return table.drop(position).nlargest(top, "cosine").reset_index(drop=True)


def predictors(
    pair: Pair, model: ModelLike, pivot: Words, top: int = 10, giveaways: bool = False, seeds: int = 1
) -> pd.DataFrame:
    """Each domain's own words in whose texts a pivot's logit is highest, with the hidden units at their steepest.

    `giveaways` adds the bigrams, with those that hold a pivot word.
    """
    if not isinstance(pivot, str):
        return for_each(pivot, lambda one: predictors(pair, model, one, top, giveaways, seeds))

    def listing(space: WordSpace) -> pd.DataFrame:
        decoder = decoder_of(space.model)
        name = space.spelling(pivot)
        if name not in space.model.pivots_:
            raise ValueError(f"{pivot!r} is not a pivot of this model. Try one such as {space.model.pivots_[0]!r}.")
        decoder_row = decoder[space.model.pivots_.index(name)]
        logits = np.concatenate(space.summed(space.weights @ decoder_row / 4))  # the sigmoid's slope is at most 1/4
        usable = giveaways | space.single
        table = pd.concat([by_mean(space, logits, usable & space.within(side), top) for side in ("source", "target")])
        table.insert(2, "holds a pivot", space.gives_away[table.index])
        return table.assign(written=as_written(pair, table["n-gram"]))

    space = word_space(pair, model)
    return space.about(over_seeds(space, seeds, listing), f"Words that predict “{pivot}”")


def telling_word(pair: Pair, model: ModelLike) -> str:
    """The source's own word that says most about the label, among the words of `model` on `pair`.

    It is a good one to find `counterparts` for.
    """
    space = word_space(pair, model)
    problem = pair.problem(space.tokenizer)
    words = space.table[space.usable(bigrams=False)]
    information = mutual_information(problem.labeled_ngrams.binary(list(words["n-gram"])), problem.y)
    return words["n-gram"].iloc[np.lexsort([information, words.domain == "source"])[-1]]
