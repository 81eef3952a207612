"""From a text to its tokens, and from many texts to one stream of word ids."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import regex

from workbench.corpora.preparation import SPLIT_CONTRACTION, thesis_tokens
from workbench.storage.cache import stage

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


Tokenizer: TypeAlias = Callable[[str], Iterable[str]] | str | None  # a function, a name, or the method's default
FEW = 100  # so few texts are quicker to process again than to look up

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # scripts in which each character is a token
WORD = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]+|[{UNSPACED}]")
_UNSPACED_RUN = regex.compile(rf"[{UNSPACED} ]+")
_SOCIAL = regex.compile(
    r"""(?V1) (?<![:/]) (?: [:;=]['\-^]?[()\[\]dpo/\\|*] | </?3+ | \^_*\^ | -_+- ) (?![\w/])   # emoticons
    | (?=[\p{Extended_Pictographic}\p{Regional_Indicator}]) \X                              # emoji, whole
    | [!?] """
    + rf"| [{UNSPACED}] | [\w--[{UNSPACED}]]+ (?:'\p{{L}}+)*",
    regex.VERBOSE,
)
_SYLLABLE = regex.compile(
    r"""(?V1)
      [\u1780-\u17b3] (?: \u17d2 [\u1780-\u17b3] | \p{M} )*                # Khmer: a letter, those under it, its marks
    | [\u0ec0-\u0ec4]? [\p{Lao}&&\p{L}] [\p{M}\u0eb0\u0eb2\u0eb3\u0ebd]*   # Lao: a letter, and the vowels around it
    | [\p{Myanmar}&&\p{L}]                                                 # Burmese: a letter, and then
      (?: \u1039 \p{L} | \p{M} | \p{L} (?= \u1037? [\u1039\u103a] ) )*     # those under it, marks, a final consonant
    """,
    regex.VERBOSE,
)
_TURKISH_WORD = regex.compile(r"\b(?=\w*[İıĞğŞş])\w+")
# For bytes.translate: letters become lower case, digits and the underscore stay, and all else becomes a space.
_ASCII_WORDS = bytes(ord(c.lower() if c.isalnum() or c == "_" else " ") for c in map(chr, range(128))).ljust(256)


def lower_case(text: str) -> str:
    """As `str.lower`, but a word that has a Turkish letter follows the Turkish rule: İ becomes i, and I becomes ı.

    >>> lower_case("İYİ IŞIK, I think")
    'iyi ışık, i think'
    """
    text = unicodedata.normalize("NFC", text)
    text = _TURKISH_WORD.sub(lambda word: word[0].replace("I", "ı").replace("İ", "i"), text)
    return text.lower().replace("i\N{COMBINING DOT ABOVE}", "i")  # what other programs make of İ


def _prepared(text: str) -> str:
    """In lower case, with spaces between the syllables of Khmer, Lao and Burmese, which are written without any."""
    if text.isascii():
        return text
    return _SYLLABLE.sub(r" \g<0> ", lower_case(text))


def _split_words(text: str) -> list[str]:
    if text.isascii():  # the same tokens, several times sooner
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return WORD.findall(unicodedata.normalize("NFC", text).lower())


def _split_social(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return _SOCIAL.findall(SPLIT_CONTRACTION.sub(r"\1", plain))


def words(text: str) -> list[str]:
    """Lower-cased runs of letters and digits.

    In Chinese, Japanese and Thai each character is a token, and in Khmer, Lao and Burmese each syllable.
    """
    return _split_words(_prepared(text))


def negation_words(text: str) -> list[str]:
    """As `words`, but those that follow an English negation are other words than they are elsewhere.

    >>> negation_words("It didn't work. Good box!")
    ['it', 'didn', 't', 'not_work', 'good', 'box']
    """
    return with_negation_marked(_prepared(text), _split_words)


def social_words(text: str) -> list[str]:
    """As `words`, but contractions stay whole, and emoji, emoticons, ! and ? are tokens too.

    >>> social_words("Don't buy it!? :-( 👎🏽")
    ["don't", 'buy', 'it', '!', '?', ':-(', '👎🏽']
    """
    return _split_social(_prepared(text))


def thesis_words(text: str) -> list[str]:
    """The tokens of Bakker (2019): punctuation stays, and addresses, mentions and numbers become special tokens."""
    return thesis_tokens(_prepared(text))


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {
    "words": words,
    "negation": negation_words,
    "social": social_words,
    "thesis": thesis_words,
}
# A model that was saved in format 1 goes on reading texts as it did when it was fitted.
FORMAT_1_TOKENIZERS = {"words-1": _split_words, "social-1": _split_social, "thesis-1": thesis_tokens}


def _splitter(tokenizer: Tokenizer) -> Callable[[str], list[str]]:
    if not callable(tokenizer):
        named = TOKENIZERS | FORMAT_1_TOKENIZERS
        name = tokenizer or "words"
        if name not in named:
            raise ValueError(f"tokenizer must be a function or one of {tuple(TOKENIZERS)}, not {tokenizer!r}.")
        return named[name]

    def split(text: str) -> list[str]:
        tokens = tokenizer(text)
        if isinstance(tokens, str):
            raise TypeError("The tokenizer returned one string. It must return a list of tokens.")
        without_spaces = ["_".join(str(token).split()) for token in tokens]
        return [token for token in without_spaces if token]

    return split


def split_text(text: str, tokenizer: Tokenizer = None) -> list[str]:
    """One text's tokens. None of them holds a space, which is what joins the words of an n-gram."""
    return _splitter(tokenizer)(text)


def is_one_word(ngram: str) -> bool:
    """Whether an n-gram is written without a space. In Chinese, two tokens are.

    >>> is_one_word("junk"), is_one_word("of junk"), is_one_word("干 净")
    (True, False, True)
    """
    return " " not in ngram or (not ngram.isascii() and bool(_UNSPACED_RUN.fullmatch(ngram)))


def excerpt(text: str, length: int = 200) -> str:
    """The start of a text, cut between words where it has spaces.

    >>> excerpt("It broke within days", 12)
    'It broke…'
    """
    if len(text) <= length:
        return text
    return regex.sub(r"\s\S{0,20}$", "", text[: length + 1]) + "…"


_is_predicting = ContextVar("is_predicting", default=False)


@contextmanager
def predicting() -> Iterator[None]:
    """Inside this block, no text's tokens or counts are written to the cache."""
    token = _is_predicting.set(True)
    try:
        yield
    finally:
        _is_predicting.reset(token)


def worth_caching(texts: Sequence[str], tokenizer: Tokenizer) -> bool:
    """Whether to keep what is made of these texts. A function is run every time: later stages go by its output."""
    return len(texts) >= FEW and not callable(tokenizer) and not _is_predicting.get()


@dataclass
class Tokens:
    """Text d is `ids[offsets[d]:offsets[d + 1]]`, and id i is the word `vocabulary[i]`."""

    vocabulary: list[str]
    ids: np.ndarray
    offsets: np.ndarray

    def pair_starts(self) -> np.ndarray:
        """The positions that have a next word in the same text."""
        is_last = np.zeros(len(self.ids) + 1, bool)
        is_last[self.offsets[1:] - 1] = True
        return np.flatnonzero(~is_last[:-1])


def numbered(texts: Iterable[list[str]]) -> Tokens:
    """Of each text's tokens."""
    id_of: defaultdict[str, int] = defaultdict()
    id_of.default_factory = id_of.__len__  # a new word gets the next id
    ids: list[int] = []
    offsets = [0]
    for tokens in texts:
        ids.extend(map(id_of.__getitem__, tokens))
        offsets.append(len(ids))
    return Tokens(list(id_of), np.fromiter(ids, np.int32, len(ids)), np.array(offsets))


def _tokens(texts: list[str], tokenizer: Tokenizer) -> Tokens:
    return numbered(map(_splitter(tokenizer), texts))


_cached_tokens = stage(_tokens)


def tokenize(texts: Sequence[str], tokenizer: Tokenizer = None) -> Tokens:
    """The tokens of all the texts, as one stream of word ids."""
    if worth_caching(texts, tokenizer):
        return _cached_tokens(list(texts), tokenizer)
    return _tokens(list(texts), tokenizer)
