"""Why one model beats another: the texts that it fixes and breaks, and the words that did it.

This reads the target's labels. It explains a result, and must not choose a model.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from workbench.analysis.contributions import Contributions, contributions, linear_scores
from workbench.analysis.explain import say_if_exact
from workbench.analysis.significance import paired_difference
from workbench.pair.models import ModelLike, NamedModel
from workbench.pair.pair import Pair

MOST_DELETED = 40  # changed texts that are explained, if a model is not linear
N_DRAWS = 20  # of random words, in the intervention
ALIKE = 20  # a random word is one of this many that are nearest in frequency


@dataclass(frozen=True, repr=False)
class ExplainedGain:
    """What `explain_gain` returns.

    Attributes
    ----------
    fixed, broken : DataFrame
        The test texts that only the first model gets right, and those that only the second does: `text`, `class`,
        the `wrong answer`, and the `words` that moved the text most.
    words : DataFrame
        A row for each `n-gram` of those texts, the most helpful first. `credit` adds up how much further it pushes
        them towards their true class under the first model than under the second. `fixed` and `broken` count the
        texts that have it.
    """

    fixed: pd.DataFrame
    broken: pd.DataFrame
    words: pd.DataFrame
    pair: Pair
    first: NamedModel
    second: NamedModel

    def __repr__(self) -> str:
        gain = paired_difference(self.pair.correct(self.first), self.pair.correct(self.second))
        return (
            f"On {self.pair}, {self.first.title} fixes {len(self.fixed):,} of the errors of {self.second.title} and "
            f"breaks {len(self.broken):,} of its right answers: a gain in accuracy of {gain.mean:+.3f} "
            f"(95% interval {gain.low:+.3f} to {gain.high:+.3f})."
        )

    @property
    def chart(self) -> Any:
        """The n-grams that help and harm most."""
        from workbench.charts.explanations import gain_words

        return gain_words(self.words)

    def intervention(self, top: int = 50) -> pd.DataFrame:
        """Check the explanation: take the weights of the top n-grams out of the first model, and see what gain is left.

        The n-grams are ranked on one half of the test texts and removed on the other, both ways round. The control
        removes as many random n-grams of like frequency, and is the mean of 20 draws.

        Returns
        -------
        DataFrame
            `removed` ("nothing", "top n-grams" or "random n-grams"), the first model's `accuracy`, and its `gain`.
        """
        texts = self.pair.target.texts
        linear = linear_scores(self.first.model, texts)
        if linear is None:
            raise ValueError(f"{self.first.title} is not linear in the n-grams, so it has no weights to remove.")
        added = linear.contributions()
        truth = _numbers(self.first, self.pair.answers)
        pushes = _pushes(self.pair, self.first, self.second)[0]
        by_frequency = np.argsort(np.bincount(added.columns, minlength=len(added.names)), kind="stable")
        by_frequency = by_frequency[np.isin(by_frequency, added.columns)]
        rng = np.random.default_rng(0)
        halves = rng.permutation(len(texts)) % 2
        right = {"top n-grams": np.zeros(len(texts)), "random n-grams": np.zeros(len(texts))}
        for half in (0, 1):
            credit = pushes[halves[pushes.row] != half].groupby("n-gram").push.sum()
            best = pd.Index(added.names).get_indexer(credit[credit.index.isin(added.names)].nlargest(top).index)
            draws = [_like(best, by_frequency, rng) for _ in range(N_DRAWS)]
            for name, lists in {"top n-grams": [best], "random n-grams": draws}.items():
                outcomes = [_scores_without(added, columns).argmax(axis=1) == truth for columns in lists]
                right[name][halves == half] = np.mean(outcomes, axis=0)[halves == half]
        right = {"nothing": self.pair.correct(self.first)} | right
        table = pd.DataFrame({"removed": list(right), "accuracy": [np.mean(each) for each in right.values()]})
        table["gain"] = table.accuracy - self.pair.correct(self.second).mean()
        return self.pair.about(table, f"The gain of {self.first.title} over {self.second.title} without {top} n-grams")


def explain_gain(pair: Pair, first: ModelLike = "ae-scl-sr", second: ModelLike = "no-da") -> ExplainedGain:
    """The target's test texts that `first` fixes and breaks, compared with `second`, and the words that did it.

    Parameters
    ----------
    pair : Pair
        Its target must have labels.
    first, second : str or estimator
        If either is not linear in the n-grams, the words come from deletion in 40 of the texts, which is not exact.

    Returns
    -------
    ExplainedGain
        With `.fixed`, `.broken`, `.words`, `.chart` and `.intervention()`.

    Examples
    --------
    >>> gain = explain_gain(Pair("synthetic/novels", "synthetic/gadgets"), "tfidf", "no-da")
    >>> list(gain.fixed)
    ['text', 'class', 'wrong answer', 'words']
    """
    if first is second or first == second:
        raise ValueError("Pick two different methods to compare.")
    better, worse = pair.models.get_all([first, second])
    changed = _changed(pair, better, worse)
    pushes, is_exact = _pushes(pair, better, worse)
    is_fixed = changed.is_fixed[pushes.row].to_numpy()

    deciding = pushes.assign(push=np.where(is_fixed, pushes.push, -pushes.push)).sort_values("push", ascending=False)
    changed["words"] = deciding[deciding.push > 0].groupby("row").head(3).groupby("row")["n-gram"].agg(", ".join)
    changed["words"] = changed.words.fillna("")
    shown = ["text", "class", "wrong answer", "words"]
    fixed = pair.about(
        changed.loc[changed.is_fixed, shown], f"Texts that {better.title} gets right, and not {worse.title}"
    )
    broken = pair.about(
        changed.loc[~changed.is_fixed, shown], f"Texts that {worse.title} gets right, and not {better.title}"
    )

    groups = pushes.assign(fixed=is_fixed, broken=~is_fixed).groupby("n-gram")
    words = groups.agg(credit=("push", "sum"), fixed=("fixed", "sum"), broken=("broken", "sum"))
    words = words.sort_values("credit", ascending=False, kind="stable").reset_index()
    words = pair.about(words, f"The n-grams behind the gain of {better.title} over {worse.title}")
    return ExplainedGain(fixed, broken, say_if_exact(words, is_exact), pair, better, worse)


def _changed(pair: Pair, first: NamedModel, second: NamedModel) -> pd.DataFrame:
    """The test texts that one model gets right and the other wrong, under their positions in the test set."""
    texts = pair.target.texts
    answers = pair.answers
    by_first = first.predict(texts)
    by_second = second.predict(texts)
    is_fixed = by_first == answers
    wrong = np.where(is_fixed, by_second, by_first)
    table = pd.DataFrame({"text": texts, "class": answers, "wrong answer": wrong, "is_fixed": is_fixed})
    return table[is_fixed != (by_second == answers)].copy()


def _numbers(model: NamedModel, labels: Any) -> np.ndarray:
    classes = model.model.classes_.tolist()
    return np.array([classes.index(label) for label in labels], int)


def _pushes(pair: Pair, first: NamedModel, second: NamedModel) -> tuple[pd.DataFrame, bool]:
    """For each changed text (`row`) and `n-gram`, the `push`, and whether those are exact.

    A push is the n-gram's part in the true class's lead over the wrong answer: the first model's less the second's.
    """
    changed = _changed(pair, first, second)
    if changed.empty:
        return pd.DataFrame({"row": np.arange(0), "n-gram": pd.array([], "str"), "push": np.zeros(0)}), True
    is_exact = all(linear_scores(named.model, list(changed.text[:5])) for named in (first, second))
    if not is_exact:
        changed = changed.sample(min(MOST_DELETED, len(changed)), random_state=0)
    parts = []
    for named, sign in ((first, 1), (second, -1)):
        added = contributions(named.model, list(changed.text))
        true = _numbers(named, changed["class"])[added.rows]
        wrong = _numbers(named, changed["wrong answer"])[added.rows]
        entries = np.arange(len(added.rows))
        leads = added.totals[entries, true] - added.totals[entries, wrong]
        names = np.array(added.names, object)[added.columns]
        parts.append(pd.DataFrame({"row": changed.index[added.rows], "n-gram": names, "push": sign * leads}))
    return pd.concat(parts).groupby(["row", "n-gram"], as_index=False).push.sum(), is_exact


def _scores_without(added: Contributions, columns: np.ndarray) -> np.ndarray:
    scores = added.intercepts.copy()
    kept = ~np.isin(added.columns, columns)
    np.add.at(scores, added.rows[kept], added.totals[kept])
    return scores


def _like(columns: np.ndarray, by_frequency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of the columns, another that stands near it in `by_frequency`."""
    places = np.flatnonzero(np.isin(by_frequency, columns))
    free = np.flatnonzero(~np.isin(by_frequency, columns))
    drawn = []
    for place in places[: len(free)]:
        choice = rng.choice(np.argsort(np.abs(free - place), kind="stable")[:ALIKE])
        drawn.append(by_frequency[free[choice]])
        free = np.delete(free, choice)
    return np.array(drawn, int)
