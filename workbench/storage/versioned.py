"""The one reader of the JSON files that carry a format version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


def read_versioned(content: bytes, path: Path, newest: int, build: Callable[[dict[str, Any]], T], remedy: str) -> T:
    """Parse `content`, the JSON of the file at `path`, and return what `build` makes of its fields.

    The field "format" holds the file's version. `build` must understand every version up to `newest`, and a later one
    is refused. If `build` trips over a missing or wrong field, the error calls the file damaged and ends with `remedy`.
    """
    try:
        fields = json.loads(content)
        if fields["format"] <= newest:
            return build(fields)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path} is damaged. {remedy}") from error
    raise ValueError(f"{path} was written by a newer workbench. Upgrade to open it.")
