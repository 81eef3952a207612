"""Where n-grams stand in a text, so that their contributions can be drawn on its words."""

import itertools
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd
import regex

from workbench.features.text import UNSPACED, with_negation_marked

# A word, an emoticon, or any other sign.
WORD = regex.compile(rf"(?V1)([\w--[{UNSPACED}]]+(?:['’]\w+)*|[:;=]-?[()]|(?=\S)\X)")
TOKEN = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]+|[{UNSPACED}]")
OPENS, CLOSES, SPACE = "‹", "›", "␣"


def cut(text: str) -> list[str]:
    """Pieces that join to the text again. Words stand at the odd positions, and what lies between at the even.

    >>> cut("Don't buy!")
    ['', "Don't", ' ', 'buy', '', '!', '']
    """
    return WORD.split(text)


def distinct_words(pieces: list[str]) -> list[str]:
    """The words of a cut text in lower case, in the order of their first use."""
    return list(dict.fromkeys(word.lower() for word in pieces[1::2]))


def without(pieces: list[str], word: str) -> str:
    """A cut text, with a space wherever it had this word."""
    return "".join(" " if piece.lower() == word else piece for piece in pieces)


def character_name(characters: str) -> str:
    """A run of characters, written so that it cannot be taken for a word.

    >>> character_name(" un")
    '‹␣un›'
    """
    return OPENS + characters.replace(" ", SPACE) + CLOSES


def is_characters(name: str) -> bool:
    """Whether `character_name` wrote this name."""
    return len(name) > 2 and name.startswith(OPENS) and name.endswith(CLOSES)


class Finder:
    """Finds the characters of one text that an n-gram stands for, whichever tokeniser made it.

    `names` are all the n-grams that will be asked for. If they hold "not_good", then a negated "good" goes by that.
    """

    def __init__(self, text: str, names: Iterable[str]) -> None:
        self.lowered = "".join(character.lower()[0] for character in text)  # as long as the text
        self.blanked = " " + regex.sub(r"\s", " ", self.lowered) + " "
        self.zeroed = regex.sub(r"\d", "0", self.blanked)
        self.tokens = list(TOKEN.finditer(self.lowered))
        named = set(" ".join(names).split(" "))
        marked = with_negation_marked(self.lowered, TOKEN.findall)
        self.words = [word if word in named else token[0] for word, token in zip(marked, self.tokens, strict=True)]
        self.uses = defaultdict(list)
        for position, word in enumerate(self.words):
            self.uses[word].append(position)

    def find(self, name: str) -> list[int]:
        """The positions of the n-gram's characters, in all of its uses. Empty if it cannot be found."""
        name = name.lower()
        if is_characters(name):
            run = name[1:-1].replace(SPACE, " ")
            return self._run(run, self.blanked) or self._run(run, self.zeroed)
        words = TOKEN.findall(name)
        positions = self._phrase(words) if words else self._run(name, self.blanked)
        if positions:
            return positions
        # Stop words may have been dropped between its words, or the words cut to their stems.
        return [at for word in words for at in self._phrase([word]) or self._run(" " + word, self.blanked)]

    def _phrase(self, words: list[str]) -> list[int]:
        positions: list[int] = []
        for start in self.uses.get(words[0], []):
            if self.words[start : start + len(words)] == words:
                tokens = self.tokens[start : start + len(words)]
                positions.extend(itertools.chain.from_iterable(range(*token.span()) for token in tokens))
        return positions

    @staticmethod
    def _run(run: str, padded: str) -> list[int]:
        positions: list[int] = []
        start = padded.find(run)
        while start >= 0:
            positions.extend(at - 1 for at in range(start, start + len(run)) if padded[at] != " ")
            start = padded.find(run, start + 1)
        return positions


def spread(text: str, contributions: pd.DataFrame) -> np.ndarray:
    """Pieces of `cut(text)` × classes: each n-gram's contribution, shared equally among its characters.

    So "great" gets most of "a great", and a word that stands twice gets half in each place. `contributions` is
    n-grams × classes. An n-gram that cannot be found in the text is left out.
    """
    pieces = cut(text)
    piece_at = np.repeat(np.arange(len(pieces)), [len(piece) for piece in pieces])
    shares = np.zeros((len(pieces), contributions.shape[1]))
    finder = Finder(text, contributions.index)
    for name, contribution in zip(contributions.index, contributions.to_numpy(), strict=True):
        positions = finder.find(name)
        if positions:
            np.add.at(shares, piece_at[positions], contribution / len(positions))
    return shares
