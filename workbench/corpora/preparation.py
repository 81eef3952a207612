"""The data preparation of Bakker (2019, section 4.1), as functions that also suit the full-size public files."""

import html
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

WEB_ADDRESS = re.compile(
    r"(?:https?://|www\.)\S+|(?<![\w@.-])(?:[\w-]{1,63}\.){1,5}(?:com|org|net|edu|gov)\b(?:/\S*)?", re.IGNORECASE
)
MENTION = re.compile(r"(?<!\w)@\w+")
REPEATS = re.compile(r"(.)\1{2,}")
SPLIT_CONTRACTION = re.compile(r"(?<=\w) (n't|'(?:s|m|d|re|ve|ll))\b")
TOKEN = regex.compile(
    r"""(?V1) <(?:url|mention)>
    | (?: [:;=]['\-^]?[()\[\]dpo/\\|*]{1,2} | </?3+ | \^_*\^ | -_+- )(?!\w)    # emoticons
    | (?P<number> \d+(?:[.,:]\d+)*(?!\w) )
    | [\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]                                # scripts without spaces
    | [\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+ (?:'\p{L}+)*            # words, contractions whole
    | (?P<mark> \S )(?P=mark)?""",
    regex.VERBOSE,
)


def thesis_tokens(text: str) -> list[str]:
    """Lower-cased words, emoticons and punctuation, with addresses, mentions and numbers as special tokens.

    >>> thesis_tokens("@sam I can't WAIT sooooo 2 days :)")
    ['<mention>', 'i', "can't", 'wait', 'soo', '<number>', 'days', ':)']
    """
    text = MENTION.sub(" <mention> ", WEB_ADDRESS.sub(" <url> ", text.lower().replace("’", "'")))
    text = SPLIT_CONTRACTION.sub(r"\1", REPEATS.sub(r"\1\1", text))
    return ["<number>" if match["number"] else match[0] for match in TOKEN.finditer(text)]


def mask_mentions(text: str) -> str:
    """A tweet with nobody's handle in it."""
    return re.sub(r"@\w+", "@user", html.unescape(text))


def strip_web_addresses(text: str) -> str:
    """Remove addresses such as www.spacescience.com, which give a topic away."""
    return " ".join(WEB_ADDRESS.sub(" ", text).split())


def is_short(text: str, limit: int = 30) -> bool:
    """Whether a text has fewer than `limit` tokens."""
    return len(thesis_tokens(text)) < limit


def stars_to_class(stars: float) -> str | None:
    """Ratings below three are negative and those above are positive; three stars have no class."""
    return None if stars == 3 else "positive" if stars > 3 else "negative"


def is_trivially_easy(texts: Sequence[str], labels: Sequence[Any], confidence: float = 0.99) -> np.ndarray:
    """A mask of the texts that logistic regression on the top 1,000 tokens gets right with this confidence."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    counts = CountVectorizer(analyzer=thesis_tokens, max_features=1000).fit_transform(texts)
    model = LogisticRegression(max_iter=1000).fit(counts, labels)
    return model.predict_proba(counts)[np.arange(len(texts)), np.searchsorted(model.classes_, labels)] >= confidence
