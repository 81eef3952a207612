"""Every domain that can be asked for by name."""

import difflib

from workbench import progress
from workbench.corpora import download, shelf, synthetic
from workbench.corpora.domain import Domain, combine
from workbench.corpora.public import CORPORA, Built
from workbench.storage.cache import remember
from workbench.storage.identity import fingerprint

BUILT_IN = (*CORPORA, *synthetic.NAMES)
VERSION = 1


def build(name: str) -> Built:
    """A built-in domain, with the labels that its pool's files reveal."""
    if name in synthetic.NAMES:
        return synthetic.draw(name, 400, 1500, seed=0)
    if name not in CORPORA:
        known = [*BUILT_IN, *shelf.names()]
        guess = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"Did you mean {guess[0]!r}?" if guess else f"Choose from {', '.join(known)}."
        raise ValueError(f"There is no domain called {name!r}. {hint} For a file of your own, use read_domain.")
    entries = [download.manifest()[path] for path in CORPORA[name].files]
    paths = [download.fetch(entry) for entry in entries]
    progress.announce(f"Reading {name}")
    key = fingerprint("domain", VERSION, name, [entry.sha256 for entry in entries])
    return remember("domain", key, lambda: CORPORA[name].build(name, paths))


def load_domain(name: str) -> Domain:
    """A public corpus, downloaded on first use, or a domain that you kept. "books+dvd" combines two.

    >>> load_domain("rotten-tomatoes").labels.count("positive")
    1000
    """
    if name in shelf.names():
        return shelf.get(name)
    if "+" in name:
        return combine([load_domain(part) for part in name.split("+")])
    return build(name)[0]


def keep_domain(domain: Domain) -> None:
    """Store a domain under its name, for `load_domain` and the picker of every notebook."""
    if domain.name in BUILT_IN or not domain.name.strip():
        raise ValueError(f"The name {domain.name!r} is empty or belongs to a built-in domain. Choose another name.")
    shelf.put(domain)


def available_domains() -> list[str]:
    """The domains that can be loaded now, given the mirror and the network."""
    public = [name for name, corpus in CORPORA.items() if download.obtainable(corpus.files)]
    return [*shelf.names(), *public, *synthetic.NAMES]
