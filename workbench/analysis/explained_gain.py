"""Why one model beats another: how much of the gain is a moved threshold, and which words made the rest.

This reads the target's labels. It explains a result, and must not choose a model.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from workbench.analysis.contributions import contributions, linear_scores
from workbench.analysis.explain import say_if_exact
from workbench.analysis.outcomes import Outcomes, at_true_shares
from workbench.analysis.significance import paired_difference
from workbench.analysis.vocabulary import as_written
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair

if TYPE_CHECKING:
    import altair as alt

MOST_DELETED = 40  # changed texts that are explained, if a model is not linear
N_DRAWS = 20  # of random words, in the intervention
ALIKE = 20  # a random word is one of this many that are nearest in frequency
BY_THRESHOLD = "(the threshold)"


@dataclass(frozen=True, repr=False)
class ExplainedGain:
    """What `explain_gain` returns.

    Attributes
    ----------
    parts : DataFrame
        The `gain` in accuracy in two `part`s, each with a 95% interval from `low` to `high`. "ranking" is what is left
        when both models' thresholds give each class its true share of the test texts. "threshold" is the rest.
    fixed, broken : DataFrame
        The distinct test texts that only the first model gets right, and those that only the second does: `text`,
        `class`, the `wrong answer`, and the `words` that moved the text most, unless it was the threshold.
    words : DataFrame
        The ranking part, by `n-gram`, the most helpful first. Take the texts that change sides even at equal
        thresholds. `credit` adds up how much harder the n-gram pulls them towards their true class under the first
        model than under the second. `fixed` and `broken` count those of them that have it.
    """

    parts: pd.DataFrame
    fixed: pd.DataFrame
    broken: pd.DataFrame
    words: pd.DataFrame
    pair: Pair
    first: NamedModel
    second: NamedModel
    pushes: pd.DataFrame  # of `_pushes`

    def __repr__(self) -> str:
        whole = Outcomes.of(self.pair, self.first, self.second).gain()
        ranking, threshold = self.parts.itertuples()
        return (
            f"On {self.pair}, {self.first.title} gains {ranking.gain:+.3f} in accuracy over {self.second.title} by how "
            f"it ranks the texts (95% interval {ranking.low:+.3f} to {ranking.high:+.3f}). Its threshold adds "
            f"{threshold.gain:+.3f} ({threshold.low:+.3f} to {threshold.high:+.3f}). That makes {whole.mean:+.3f} in "
            f"all ({whole.low:+.3f} to {whole.high:+.3f}). It fixes {len(self.fixed):,} distinct texts, and breaks "
            f"{len(self.broken):,}."
        )

    @property
    def chart(self) -> "alt.TopLevelMixin":
        """The n-grams that help and harm most."""
        from workbench.charts.figures import gain_words

        return gain_words(self.words)

    def intervention(self, top: int = 50) -> pd.DataFrame:
        """Check the explanation: take the weights of the top n-grams out of the first model, and see what gain is left.

        The n-grams are ranked on one half of the test texts and removed on the other, both ways round. The control
        removes as many random n-grams of like frequency, and is the mean of 20 draws.

        Returns
        -------
        DataFrame
            `removed` ("nothing", "top n-grams" or "random n-grams"), the first model's `accuracy`, its `gain`, and the
            part of that which is a `ranking gain`.
        """
        pair = self.pair
        linear = linear_scores(self.first.model, pair.target.texts)
        if linear is None:
            raise ValueError(f"{self.first.title} is not linear in the n-grams, so it has no weights to remove.")
        both = Outcomes.of(pair, self.first, self.second)
        frequencies = linear.presence().sum(axis=0)
        by_frequency = np.argsort(frequencies, kind="stable")[np.sum(frequencies == 0) :]
        rng = np.random.default_rng(0)
        whole = linear.scores()
        n_versions = {"nothing": 1, "top n-grams": 1, "random n-grams": N_DRAWS}
        scores = {name: np.tile(whole, (count, 1, 1)) for name, count in n_versions.items()}
        for half in (both.in_first_half, ~both.in_first_half):
            credit = self.pushes[~half[self.pushes.row]].groupby("n-gram").push.sum()
            best = pd.Index(linear.names).get_indexer(credit[credit.index.isin(linear.names)].nlargest(top).index)
            draws = [best, *(_like(best, by_frequency, rng) for _ in range(N_DRAWS))]
            for columns, left in zip(draws, [*scores["top n-grams"], *scores["random n-grams"]], strict=True):
                for term in linear.terms:
                    left[half] -= (term.values[:, columns] @ term.weights[columns])[half]

        rival = Outcomes.at_true_shares(pair, self.first, self.second).second_right.mean()
        rows = []
        for name, versions in scores.items():
            accuracy = np.mean(self.first.model.classes_[versions.argmax(axis=2)] == both.labels)
            ranked = np.mean([at_true_shares(pair, self.first, version) == both.labels for version in versions])
            rows.append((name, accuracy, accuracy - both.second_right.mean(), ranked - rival))
        table = pd.DataFrame(rows, columns=["removed", "accuracy", "gain", "ranking gain"])
        return pair.about(table, f"The gain of {self.first.title} over {self.second.title} without {top} n-grams")


def explain_gain(pair: Pair, first: ModelLike = "ae-scl-sr", second: ModelLike = "no-da") -> ExplainedGain:
    """The gain of `first` over `second` on the target: its parts, the texts that change, and the words that did it.

    Parameters
    ----------
    pair : Pair
        Its target must have labels.
    first, second : str or estimator
        If either is not linear in the n-grams, the words come from deletion in 40 of the texts, which is not exact.

    Returns
    -------
    ExplainedGain
        With `.parts`, `.fixed`, `.broken`, `.words`, `.chart` and `.intervention()`.

    Examples
    --------
    >>> gain = explain_gain(Pair("synthetic/novels", "synthetic/gadgets"), "tfidf", "no-da")
    >>> list(gain.parts.part), list(gain.fixed)
    (['ranking', 'threshold'], ['text', 'class', 'wrong answer', 'words'])
    """
    better, worse = pair.models.get_two(first, second)
    actual = Outcomes.of(pair, better, worse)
    ranked = Outcomes.at_true_shares(pair, better, worse)
    gain_of = f"gain of {better.title} over {worse.title}"
    pushes, unit, caveat = _pushes(pair, better, worse, ranked)
    is_fixed = ranked.is_fixed[pushes.row]

    deciding = pushes.assign(push=np.where(is_fixed, pushes.push, -pushes.push)).sort_values("push", ascending=False)
    deciding = deciding[deciding.push > 0].groupby("row").head(3)
    texts = pd.DataFrame({"text": pair.target.texts, "class": actual.labels})
    texts["wrong answer"] = np.where(actual.first_right, actual.by_second, actual.by_first)
    deciding["written"] = as_written(pair, deciding["n-gram"])
    texts["words"] = deciding.groupby("row").written.agg(", ".join).astype(str).reindex(texts.index, fill_value="")
    texts.loc[(actual.is_fixed != ranked.is_fixed) | (actual.is_broken != ranked.is_broken), "words"] = BY_THRESHOLD
    fixed = pair.about(texts[actual.is_fixed], f"Texts that {better.title} gets right, and not {worse.title}")
    broken = pair.about(texts[actual.is_broken], f"Texts that {worse.title} gets right, and not {better.title}")

    groups = pushes.assign(fixed=is_fixed, broken=~is_fixed).groupby("n-gram")
    words = groups.agg(credit=("push", "sum"), fixed=("fixed", "sum"), broken=("broken", "sum"))
    words = words.sort_values("credit", ascending=False, kind="stable").reset_index()
    words["written"] = as_written(pair, words["n-gram"])
    words = say_if_exact(pair.about(words, f"The n-grams behind the ranking {gain_of}"), unit, caveat)
    parts = pair.about(_parts(actual, ranked), f"The {gain_of}, in two parts")
    return ExplainedGain(parts, fixed, broken, words, pair, better, worse, pushes)


def _parts(actual: Outcomes, ranked: Outcomes) -> pd.DataFrame:
    whole, ranking = (both.first_right.astype(float) - both.second_right for both in (actual, ranked))
    rows = [("ranking", *ranked.gain()[:3]), ("threshold", *paired_difference(whole, ranking, actual.copies)[:3])]
    return pd.DataFrame(rows, columns=["part", "gain", "low", "high"])


def _pushes(pair: Pair, first: NamedModel, second: NamedModel, both: Outcomes) -> tuple[pd.DataFrame, str, str]:
    """For each changed text (`row`) and `n-gram`, the `push`. Then their unit, and why they may not be exact.

    A push is the n-gram's part in the true class's lead over the wrong answer: the first model's less the second's.
    """
    changed = np.flatnonzero(both.is_fixed | both.is_broken)
    if not len(changed):
        return pd.DataFrame({"row": changed, "n-gram": pd.array([], "str"), "push": np.zeros(0)}), "log-odds", ""
    sampled = ""
    is_exact = all(linear_scores(named.model, [""]) for named in (first, second))
    if not is_exact and len(changed) > MOST_DELETED:
        sampled = f"; from a sample of {MOST_DELETED} of the {len(changed):,} texts that change"
        changed = np.random.default_rng(0).choice(changed, MOST_DELETED, replace=False)
    wrong_answers = np.where(both.first_right, both.by_second, both.by_first)
    parts = []
    caveat = ""
    for named, sign in ((first, 1), (second, -1)):
        added = contributions(named.model, [pair.target.texts[row] for row in changed])
        caveat = caveat or added.caveat
        entries = np.flatnonzero(added.columns)  # the intercept is no word
        rows = changed[added.rows[entries]]
        number_of = {label: number for number, label in enumerate(named.model.classes_.tolist())}
        true, wrong = ([number_of[label] for label in labels[rows]] for labels in (both.labels, wrong_answers))
        leads = added.amounts[entries, true] - added.amounts[entries, wrong]
        names = np.array(added.names, object)[added.columns[entries]]
        parts.append(pd.DataFrame({"row": rows, "n-gram": names, "push": sign * leads}))
    return pd.concat(parts).groupby(["row", "n-gram"], as_index=False).push.sum(), added.unit, caveat + sampled


def _like(columns: np.ndarray, by_frequency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of the columns, another that stands near it in `by_frequency`."""
    is_taken = np.isin(by_frequency, columns)
    free = by_frequency[~is_taken].tolist()
    places = np.flatnonzero(is_taken)
    drawn = []
    for place in (places - np.arange(len(places)))[::-1][: len(free)]:  # where it would stand in `free`
        start = max(min(place - ALIKE // 2, len(free) - ALIKE), 0)
        drawn.append(free.pop(rng.integers(start, min(start + ALIKE, len(free)))))
    return np.array(drawn, int)
