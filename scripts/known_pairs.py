"""Pairs of many kinds whose true labels are known, on which the advice was developed and its ranges are calibrated.

A domain's name here may have a suffix. "twitter@0.25" has a quarter of its texts in the last class,
"news[sports,science]" has only those classes, and "sms/2" is made from the pool of sms, so that nothing shifts.
"""

import functools
import re
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.corpora import download, preparation
from workbench.corpora.catalogue import load_domain
from workbench.corpora.domain import Domain
from workbench.corpora.public import CORPORA
from workbench.corpora.revealed import labeled_pool

Names = tuple[str, str]
SIZE = 1500  # labeled texts, and as many in the pool, of a domain that is not one of the six
WHOLE = ("sms", "youtube", "airline", "semeval", "hotel", "takeaway")  # these are used as they are
TOPICS = {
    "news": ("ag", {"0": "politics", "1": "sports", "2": "business", "3": "science"}),
    "questions": ("yahoo", {"1": "politics", "6": "sports", "7": "business", "2": "science", "5": "science"}),
}
MEDIA = {
    "on disc": {"book": "books", "film": "movies-and-tv", "music": "cds-and-vinyl", "game": "video-games"},
    "online": {"book": "kindle-store", "film": "amazon-instant-video", "music": "digital-music"},
}
AIRLINES = {"complaints-1": ["United", "Delta", "Virgin America"], "complaints-2": ["US Airways", "Southwest"]}
_NAME = re.compile(r"(?P<plain>.+?)(?P<half>/2)?(?:@(?P<share>[\d.]+))?(?:\[(?P<classes>.+)\])?")


def _files(corpus: str) -> list[Path]:
    return [download.fetch(download.manifest()[path]) for path in CORPORA[corpus].files]


def _halved(table: pd.DataFrame) -> pd.DataFrame:
    """Distinct texts in random order. The first half, at most `SIZE`, is labeled, and as many more are the pool."""
    table = table.drop_duplicates("text").sample(frac=1, random_state=0).head(2 * SIZE)
    return table.assign(in_pool=np.arange(len(table)) >= len(table) // 2)


def _topics(name: str) -> pd.DataFrame:
    corpus, classes = TOPICS[name]
    paths = {path.name: path for path in _files(corpus)}
    texts = paths["train_texts.txt"].read_text(encoding="utf-8").splitlines()
    numbers = paths["train_labels.txt"].read_text(encoding="utf-8").split()
    table = pd.DataFrame({"text": map(preparation.strip_web_addresses, texts), "label": map(classes.get, numbers)})
    return _halved(table.dropna())


def _media(name: str) -> pd.DataFrame:
    """Reviews, labeled with the kind of product."""
    parts = []
    for kind, category in MEDIA[name].items():
        reviews = load_domain(f"amazon/{category}").texts
        parts.append(pd.DataFrame({"text": reviews[:500], "label": kind}))
    return _halved(pd.concat(parts))


def _complaints(name: str) -> pd.DataFrame:
    """Negative tweets to some airlines, labeled with one of ten reasons."""
    tweets = pd.read_csv(_files("airline")[0], usecols=["text", "airline", "negativereason"]).dropna()
    tweets = tweets[tweets.airline.isin(AIRLINES[name])].head(2000)
    texts = tweets.text.map(preparation.mask_mentions).str.strip()
    return _halved(pd.DataFrame({"text": texts, "label": tweets.negativereason}))


def _built_in(name: str) -> pd.DataFrame:
    whole = load_domain(name)
    pool_texts, pool_labels = labeled_pool(name)
    labeled = pd.DataFrame({"text": whole.texts, "label": whole.labels, "in_pool": False})
    pool = pd.DataFrame({"text": pool_texts, "label": pool_labels, "in_pool": True})
    if name in WHOLE:
        return pd.concat([labeled, pool])
    return pd.concat([labeled.sample(frac=1, random_state=0).head(SIZE), pool.head(SIZE)])


@functools.cache
def _plain_rows(name: str) -> pd.DataFrame:
    if name in TOPICS:
        return _topics(name)
    if name in MEDIA:
        return _media(name)
    if name in AIRLINES:
        return _complaints(name)
    return _built_in(name)


def _resampled(table: pd.DataFrame, share: float) -> pd.DataFrame:
    """Rows of two classes, thinned at random until about `share` of them are of the second."""
    is_second = table.label == table.label.max()
    chance = np.where(is_second, share / is_second.mean(), (1 - share) / (1 - is_second.mean()))
    return table[np.random.default_rng(0).random(len(table)) < chance / chance.max()]


def rows(name: str) -> pd.DataFrame:
    """Every text of a domain: its `text`, its true `label`, and whether it is `in_pool`."""
    parts = _NAME.fullmatch(name)
    if parts is None:
        raise ValueError("A domain's name cannot be empty.")
    table = _plain_rows(parts["plain"])
    if parts["half"]:
        table = _halved(table[table.in_pool])
    if parts["classes"]:
        table = table[table.label.isin(parts["classes"].split(","))]
    if parts["share"]:
        table = table.groupby("in_pool", group_keys=False)[list(table)].apply(_resampled, float(parts["share"]))
    return table


def domain(name: str) -> Domain:
    """The domain of that name, with the labels of its pool left out."""
    table = rows(name)
    labeled = table[~table.in_pool]
    return Domain(name, list(labeled.text), list(labeled.label), list(table.text[table.in_pool]))
