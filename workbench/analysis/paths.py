"""Figure 1 of Ziser & Reichart with real numbers: from a word, by way of the pivots, to a class."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.analysis import leaning
from workbench.analysis.contributions import contributions
from workbench.analysis.lexicon import strongest_links, studied
from workbench.features.text import split_text
from workbench.pair.models import ModelLike
from workbench.pair.pair import Pair

WORDS_OF_TEXT = 5


def word_paths(
    pair: Pair, model: ModelLike, words: str | Sequence[str] = (), *, text: str | None = None
) -> pd.DataFrame:
    """The pivots through which some words got their weights. `figures.paths` draws it.

    Parameters
    ----------
    pair : Pair
    model : str or estimator
        A model with pivots.
    words : str or list of str
        Words or pairs of words.
    text : str, optional
        In place of `words`: the five n-grams of this text that got the most weight through the pivots.

    Returns
    -------
    DataFrame
        A row for each link: the `n-gram` and its `weight`, the `pivot`, how many `times as likely` the pivot is in
        the pools' texts that have the n-gram as in all of them, the pivot's `polarity` in the source's
        labels (see `pivot_table`), and the class that it `leans` to.
    """
    named = pair.models.get(model)
    beliefs, links = studied(pair, named.model)
    if links is None:
        raise ValueError(f"{named.title} has no pivots. SCL-MI, AE-SCL and AE-SCL-SR have them.")
    row_of = {name: row for row, name in enumerate(beliefs.names)}
    weights = leaning.leads(beliefs.direct + beliefs.adapted)
    if text is None:
        typed = [words] if isinstance(words, str) else list(words)
        names = [word if word in row_of else " ".join(split_text(word, named.tokenizer)) for word in typed]
    else:
        in_text = [name for name in contributions(named.model, [text]).of_text(0).index if name in row_of]
        linked = [name for name in in_text if links.strength[row_of[name]].any()]
        names = sorted(linked, key=lambda name: -abs(weights[row_of[name]]))[:WORDS_OF_TEXT]

    holds = sparse.vstack(beliefs.pools, format="csc")
    base_rates = links.holds_pivots.mean(axis=0)
    pivot_leads = leaning.leads(links.log_rates)
    rows = []
    for name in names:
        if name not in row_of:
            raise ValueError(f"{named.title} has no weight for “{name}”: it is too rare in {pair}.")
        row = row_of[name]
        label = named.model.classes_[np.argmax(beliefs.direct[row] + beliefs.adapted[row])]
        [columns] = strongest_links(links.strength[[row]])
        for column in columns:
            rate = links.holds_pivots[holds[:, [row]].indices][:, [column]].mean()
            rows.append(
                (name, weights[row], links.pivots[column], rate / base_rates[column], pivot_leads[column], label)
            )
    table = pd.DataFrame(rows, columns=["n-gram", "weight", "pivot", "times as likely", "polarity", "leans"])
    return pair.about(table, "Paths through the pivots", named)
