"""Mark the words that a negation reaches, so that "not very good" does not count as praise. It knows only English."""

import re
from collections.abc import Callable

NEGATIONS = frozenset({"not", "no", "never", "cannot", "t"})  # "don't" is split into "don" and "t"
REACH = 3  # words, if the clause does not end sooner
MARK = "not_"
CLAUSE_END = re.compile(r"[.,;:!?]")


def with_negation_marked(text: str, split: Callable[[str], list[str]]) -> list[str]:
    """The words that `split` finds in a text, with `MARK` before those that follow a negation.

    >>> with_negation_marked("not very good, but cheap", str.split)
    ['not', 'not_very', 'not_good', 'but', 'cheap']
    """
    tokens: list[str] = []
    for clause in CLAUSE_END.split(text):
        words = split(clause)
        tokens += words if NEGATIONS.isdisjoint(words) else _marked(words)
    return tokens


def _marked(words: list[str]) -> list[str]:
    marked = []
    reach = 0
    for word in words:
        marked.append(MARK + word if reach > 0 else word)
        reach = REACH if word in NEGATIONS else reach - 1
    return marked
