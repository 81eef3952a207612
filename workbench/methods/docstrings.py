"""Complete a method's docstring, so that `help` lists the parameters that it inherits or shares with other methods."""

import inspect
import re
import textwrap

SHARED = {
    "C": "The classifier's inverse penalty: the smaller it is, the closer its weights stay to zero.",
    "min_df": "The classifier reads the n-grams that occur in at least this many labeled texts.",
    "pivots": "A list of n-grams, a function that scores them, or the name of a rule in `features.pivots.RULES`.\n"
    "By default, the n-grams with the most mutual information with the label.",
    "n_pivots": "How many pivots a rule picks. A list of pivots is taken whole.",
    "floor": "A rule's pivots occur in this many unlabeled texts of both domains, and non-pivots of one domain.",
    "class_shares": "{label: share}, if you know them. The model then gives each class that share of the target pool.",
    "tokenizer": 'A function from a text to its tokens, or one of "words", "negation", "social" and "thesis".',
    "device": 'Such as "cpu" or "cuda". "auto" takes a GPU if there is one.',
    "random_state": "The seed of every random step.",
}
_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\S|\Z)", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"^(\w+).*\n((?: +.*\n?)+)", re.MULTILINE)


def _described(kind: type) -> dict[str, str]:
    """What the section "Parameters" of a class's own docstring says of each name."""
    section = _SECTION.search(inspect.cleandoc(vars(kind).get("__doc__") or ""))
    if not section:
        return {}
    return {name: textwrap.dedent(text).strip() for name, text in _ENTRY.findall(section[1])}


def with_all_parameters(kind: type) -> str:
    """The class's docstring, with a section "Parameters" that has every argument of its constructor."""
    descriptions = dict(SHARED)
    for ancestor in reversed(kind.__mro__):
        descriptions |= _described(ancestor)
    lines = ["Parameters", "----------"]
    for name, parameter in inspect.signature(kind).parameters.items():
        lines.append(f"{name} : default={parameter.default!r}")
        lines.append(textwrap.indent(descriptions.get(name, ""), "    "))
    section = "\n".join(lines)
    own = inspect.cleandoc(kind.__doc__ or "")
    if _SECTION.search(own):
        return _SECTION.sub(lambda _: section, own)
    summary, heading, examples = own.partition("\n\nExamples\n")
    return f"{summary}\n\n{section}{heading}{examples}"
