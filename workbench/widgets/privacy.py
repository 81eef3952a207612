"""What a saved notebook may hold once it has shown a domain of the user's own.

People commit and mail notebooks. So from then on, what is saved holds figures, and no text, word or cell of theirs.
"""

import re

import pandas as pd

from workbench.corpora.catalogue import is_built_in
from workbench.corpora.domain import Domain

# The columns of words that are the workbench's own, or that name a model, a domain or a class.
OWN_COLUMNS = {
    "method",
    "model",
    "tested on",
    "only right",
    "measure",
    "strategy",
    "removed",
    "pair",
    "source",
    "target",
}
OWN_COLUMNS |= {"domain", "class", "leans", "predicted", "group", "rule", "low", "high"}
TEXT_COLUMNS = {"text", "label", "text A", "text B"}
QUOTED = re.compile(r"“[^”]*”|&#x27;.*?&#x27;|&quot;.*?&quot;")


class Privacy:
    """The state of this kernel."""

    has_own_data = False
    keeps_texts = False
    headings: set[str] = set()  # of the user's files


def is_on() -> bool:
    return Privacy.has_own_data and not Privacy.keeps_texts


def keep_texts(keep: bool = True) -> None:
    """Let the saved notebook hold the texts and cells of your own files, from now on. By default it holds figures."""
    Privacy.keeps_texts = keep


def protect(*domains: Domain) -> None:
    """Note that these domains are about to be shown. The built-in ones need no protection."""
    for domain in domains:
        if domain.origin is not None:
            Privacy.headings.update(map(str, domain.origin.table.columns))
        if not is_built_in(domain):
            Privacy.has_own_data = True


def savable_table(table: pd.DataFrame) -> pd.DataFrame:
    """Only the columns that the saved notebook may hold."""
    if not is_on():
        return table
    has_rows_of_file = not TEXT_COLUMNS.isdisjoint(map(str, table.columns))
    kept = []
    for position, (name, kind) in enumerate(table.dtypes.items()):
        heading = str(name)
        is_of_file = heading.endswith(" (file)") or (
            heading in Privacy.headings and (has_rows_of_file or "predicted" in table)
        )
        if not is_of_file and (pd.api.types.is_numeric_dtype(kind) or heading in OWN_COLUMNS):
            kept.append(position)
    return table.iloc[:, kept]


def savable_html(page: str) -> str:
    """Our sentences put quotes around whatever they take from a text or a file."""
    return QUOTED.sub("“…”", page) if is_on() else page
