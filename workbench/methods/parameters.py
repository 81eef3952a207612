"""A method's fields become its constructor, its help and its checks."""

import inspect
import re
import textwrap
from collections.abc import Callable
from numbers import Integral, Real

from workbench.storage.code import in_workbench

SHARED = {
    "C": "The classifier's inverse penalty: the smaller it is, the closer its weights stay to zero.",
    "min_df": "The classifier reads the n-grams that occur in at least this many labeled texts.",
    "pivots": "A list of n-grams, a function that scores them, or the name of a rule in `features.pivots.RULES`.\n"
    "By default, the n-grams with the most mutual information with the label.",
    "n_pivots": "How many pivots a rule picks. A list of pivots is taken whole.",
    "floor": "A rule's pivots occur in this many unlabeled texts of both domains, and non-pivots of one domain.",
    "pivot_bigrams": "As in the paper, a bigram that holds a pivot is an input, and gives that pivot away.\n"
    "False leaves those out. It is a control: what is still gained is due to correspondence.",
    "class_shares": "{label: share}, if you know them. The model then gives each class that share of the target pool.",
    "tokenizer": 'A function from a text to its tokens, or one of "words", "negation", "social" and "thesis".',
    "device": 'Such as "cpu" or "cuda". "auto" takes a GPU if there is one.',
    "random_state": "The seed of every random step.",
}
_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\S|\Z)", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"^(\w+).*\n((?: +.*\n?)+)", re.MULTILINE)


def fields(kind: type) -> dict[str, type]:
    """The names that a class or its ancestors annotate, each with the class that did so first."""
    owners: dict[str, type] = {}
    for ancestor in reversed(kind.__mro__):
        for name, annotation in inspect.get_annotations(ancestor).items():
            if "ClassVar" not in str(annotation) and not name.endswith("_"):
                owners.setdefault(name, ancestor)
    return owners


def constructor(kind: type) -> Callable[..., None]:
    """An `__init__` that only stores. It takes each field by keyword, with the class's attribute as its default."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for name in fields(kind):
        parameters.append(inspect.Parameter(name, keyword, default=getattr(kind, name, inspect.Parameter.empty)))

    def __init__(self: object, **given: object) -> None:
        call = inspect.signature(__init__).bind(self, **given)
        call.apply_defaults()
        vars(self).update(call.kwargs)

    vars(__init__)["__signature__"] = inspect.Signature(parameters)
    return __init__


def check_numbers(model: object, may_be_zero: tuple[str, ...]) -> None:
    """The numbers of our own methods are positive. What a field of the user's may be is for their code to say."""
    for name, owner in fields(type(model)).items():
        usual = getattr(owner, name, None)
        if not in_workbench(owner.__module__) or name == "random_state" or type(usual) not in (int, float):
            continue
        value = getattr(model, name)
        is_whole = type(usual) is int
        is_number = isinstance(value, Integral if is_whole else Real)
        if is_number and (value > 0 or (value == 0 and name in may_be_zero)):
            continue
        wanted = "a positive whole number" if is_whole else "a positive number"
        if name in may_be_zero:
            wanted = f"zero or {wanted}"
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def _described(kind: type) -> dict[str, str]:
    """What the section "Parameters" of a class's own docstring says of each name."""
    section = _SECTION.search(inspect.cleandoc(vars(kind).get("__doc__") or ""))
    if not section:
        return {}
    return {name: textwrap.dedent(text).strip() for name, text in _ENTRY.findall(section[1])}


def with_all_parameters(kind: type) -> str:
    """The class's docstring, with a section "Parameters" that has every argument of its constructor."""
    descriptions = {
        name: SHARED.get(name, "") for name, owner in fields(kind).items() if in_workbench(owner.__module__)
    }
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
