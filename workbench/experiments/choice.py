"""Which pair a notebook opens on: the last one picked, or the best that can be had."""

import json
from contextlib import suppress

from workbench.corpora.catalogue import available_domains
from workbench.storage.folders import user_path
from workbench.storage.writing import write_atomically

USUAL, OFFLINE = ("books", "kitchen"), ("imdb", "rotten-tomatoes")


def remember_pair(source: str, target: str) -> None:
    write_atomically(user_path("", "pair", ".json"), json.dumps([source, target]).encode())


def opening_pair() -> tuple[tuple[str, str], str]:
    """The pair, and one line to say if the benchmark's reviews are out of reach."""
    available, wanted = set(available_domains()), [USUAL, OFFLINE]
    with suppress(OSError, ValueError):
        source, target = json.loads(user_path("", "pair", ".json").read_bytes())
        wanted.insert(0, (source, target))
    pair = next(pair for pair in wanted if set(pair) <= available)
    note = "No network and no mirror (WORKBENCH_DATA), so the product reviews are not among the domains."
    return pair, "" if set(USUAL) <= available else note
