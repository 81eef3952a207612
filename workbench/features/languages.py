"""Which pretrained encoder suits the language of some texts."""

from collections.abc import Iterable

import numpy as np

ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

SAMPLE = 600  # texts whose language is identified
TOGETHER = 10  # neighbouring texts that are read as one passage, since a few words say little about their language
ENOUGH_ENGLISH = 0.9


def english_share(texts: Iterable[str]) -> float:
    """The share of the texts that is in English, estimated from passages spread evenly over them."""
    import py3langid

    texts = list(texts)
    if not texts:
        return 1.0
    starts = np.unique(np.linspace(0, max(len(texts) - TOGETHER, 0), SAMPLE // TOGETHER, dtype=int))
    passages = [" ".join(text[:200] for text in texts[start : start + TOGETHER]) for start in starts]
    languages = [py3langid.classify(passage.lower().encode(errors="replace"))[0] for passage in passages]
    return languages.count("en") / len(languages)


def encoder_for(*collections: Iterable[str]) -> str:
    """The name of an encoder that can read all the texts. It downloads nothing.

    Parameters
    ----------
    *collections : iterable of str
        The texts of each domain, such as the source's labeled texts and the target's pool.

    Returns
    -------
    str
        `ENGLISH` if every collection is in English, and otherwise `MULTILINGUAL`.
    """
    if all(english_share(texts) >= ENOUGH_ENGLISH for texts in collections):
        return ENGLISH
    return MULTILINGUAL
