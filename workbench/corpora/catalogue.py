"""Every domain that can be asked for by name."""

import difflib

from workbench import progress
from workbench.corpora import download, shelf, synthetic
from workbench.corpora.domain import Domain, combine
from workbench.corpora.public import CORPORA, Built
from workbench.storage.cache import remember
from workbench.storage.identity import identity

BUILT_IN = (*CORPORA, *synthetic.NAMES)


class Seen:
    """Whether this process has worked on a domain of the user's own. From then on, a notebook saves nothing of ours."""

    own_data = False

    @classmethod
    def note(cls, *domains: Domain) -> None:
        cls.own_data = cls.own_data or not all(map(is_built_in, domains))


def build(name: str) -> Built:
    """A built-in domain, with the labels that its pool's files reveal."""
    if name in synthetic.NAMES:
        key = identity(synthetic.draw, name)
        return remember("public-domain", key, lambda: synthetic.draw(name, 400, 1500, seed=0))
    if name not in CORPORA:
        known = [*BUILT_IN, *shelf.names()]
        guesses = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"Did you mean {guesses[0]!r}?" if guesses else f"Choose from {', '.join(known)}."
        raise ValueError(f"There is no domain called {name!r}. {hint} For a file of your own, use read_domain.")
    corpus = CORPORA[name]
    entries = [download.manifest()[path] for path in corpus.files]
    paths = [download.fetch(entry) for entry in entries]
    progress.announce(f"Reading {name}")
    key = identity(corpus.build, name, [entry.sha256 for entry in entries])
    return remember("public-domain", key, lambda: corpus.build(name, paths))


def load_domain(name: str) -> Domain:
    """A public corpus, downloaded on first use, or a domain that you kept.

    Parameters
    ----------
    name : str
        Such as "books", "amazon/baby" or "synthetic/novels". "books+dvd" combines two domains.

    Examples
    --------
    >>> load_domain("rotten-tomatoes").labels.count("positive")
    1000
    """
    if name in shelf.names():
        Seen.own_data = True
        return shelf.get(name)
    if "+" in name:
        return combine([load_domain(part) for part in name.split("+")])
    return build(name)[0]


def as_domain(domain: Domain | str) -> Domain:
    if isinstance(domain, str):
        return load_domain(domain)
    Seen.note(domain)
    return domain


def keep_domain(domain: Domain) -> None:
    """Store a domain under its name, for `load_domain` and the picker of every notebook.

    Parameters
    ----------
    domain : Domain
        It replaces a kept domain of the same name. The name of a built-in domain is refused, and so is a label or
        a cell that would not come back as it is.
    """
    if domain.name in BUILT_IN or not domain.name.strip():
        raise ValueError(f"The name {domain.name!r} is empty or belongs to a built-in domain. Choose another name.")
    shelf.put(domain)


def is_here(name: str) -> bool:
    """Whether a domain can be loaded without a download."""
    return name not in CORPORA or all(download.location(path).exists() for path in CORPORA[name].files)


def is_built_in(domain: Domain) -> bool:
    """Whether a domain is made of the public or synthetic texts that its name promises. Nothing is downloaded."""
    texts: set[str] = set()
    for name in domain.name.split("+"):
        if name not in BUILT_IN or not is_here(name):
            return False
        built = build(name)[0]
        texts.update(built.texts, built.unlabeled)
    return domain.origin is None and texts.issuperset(domain.texts) and texts.issuperset(domain.unlabeled)


def available_domains() -> list[str]:
    """The domains that can be loaded now, given the mirror and the network."""
    public = [name for name, corpus in CORPORA.items() if download.obtainable(corpus.files)]
    return [*shelf.names(), *public, *synthetic.NAMES]
